import os
import sys
from pathlib import Path

import pytest

os.environ["WANDB_MODE"] = "offline"
os.environ["WANDB_ERROR_REPORTING"] = "false"
os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("platformdirs.user_cache_path", lambda *_, **__: folder)
        for name in ("WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR", "XDG_CACHE_HOME"):
            patch.setenv(name, str(folder))
        yield folder


@pytest.fixture(scope="session")
def public_data():
    """The public data sets, which are not part of the project."""
    folder = Path(os.environ.get("CATDIFF_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set CATDIFF_DATA to a folder of the public data sets (docs/results.md)")
    return folder


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder, and returns its output folder."""
    from importlib import import_module

    monkeypatch.chdir(tmp_path)
    runs = iter(range(1000))

    def run(name, *arguments):
        folder = tmp_path / f"{name}{next(runs)}"
        own = any(str(argument).startswith("hydra.") for argument in arguments)
        where = [] if own else [f"hydra.run.dir={folder}"]
        quiet = ["hydra/job_logging=none", "hydra/hydra_logging=none"]
        monkeypatch.setattr("sys.argv", [name, *map(str, arguments), *where, *quiet])
        import_module(f"catdiff.{name}").main()
        return folder

    return run


@pytest.fixture
def refusal(command, capsys):
    """Runs a command that must be refused, and returns its one message."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            command(*arguments)
        assert "Traceback" not in capsys.readouterr().err
        assert stop.value.code.startswith("error: ")
        return stop.value.code

    return run
