"""A command as one of Hydra's jobs, alone or in a sweep. Runs first: it imports nothing heavy."""

import gc
import json
import math
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from ..diffusion.errors import InputError
from .allocator import keep_freed_memory
from .config import plain
from .folders import last_checkpoint, require_fresh, require_writable_folder, starting_checkpoint
from .ranks import is_first

RECORD = "job.json"
_PLAN = "sweep.json"  # Hydra's own multirun.yaml is not written by every sweeper

# The folder of the sweep that this process is running. Hydra gives it to callbacks alone, and calls
# none of them once a launcher has failed.
_sweep: list[Path] = []


def launch(job: Callable[[], None]) -> None:
    """Run a Hydra application, and summarise it if it was a sweep."""
    _sweep.clear()
    failure = None
    try:
        job()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        if _sweep:
            from .sweeps import summarise

            with _one_line_errors():
                failure = summarise(_sweep.pop())
    if failure:
        sys.exit(f"error: {failure}")


def run_command(name: str, config: DictConfig) -> Any:
    """Run the command of that name in Hydra's output folder."""
    keep_freed_memory()
    hydra = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)

    def command(settings: dict[str, Any]) -> Any:
        commands = import_module(".commands", __package__)  # late, so that --help is quick
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: print(f"warning: {text}", file=sys.stderr)
            return getattr(commands, name)(settings, folder)

    if hydra.mode != RunMode.MULTIRUN:
        with _one_line_errors():
            return command(plain(config))
    objective = _run_in_sweep(command, config, folder, list(hydra.overrides.task))
    gc.collect()
    if objective is None and (direction := hydra.sweeper.get("direction")):
        return -math.inf if str(direction).endswith("maximize") else math.inf
    return objective


def _run_in_sweep(
    command: Callable[[dict[str, Any]], Any], config: DictConfig, folder: Path, overrides: list[str]
) -> Any:
    """Skip a job that has finished. A failure is recorded, and the sweep goes on."""

    def record(status: str, **more: Any) -> None:
        _write_json(folder / RECORD, {"overrides": overrides, "status": status} | more)

    earlier = json.loads((folder / RECORD).read_text()) if (folder / RECORD).exists() else None
    if earlier and _identity(earlier["overrides"]) != _identity(overrides):
        sys.exit(f"error: {folder} holds an earlier run of other settings: {earlier['overrides']}.")
    if earlier and earlier["status"] == "finished":
        print(f"Skipped, as finished: {folder}")
        return earlier["objective"]
    try:
        record("unfinished")
        objective = command(_for_sweep(plain(config), folder, overrides, bool(earlier)))
        record("finished", objective=objective)
        return objective
    except Exception as error:
        known = isinstance(error, InputError)
        print(f"error: {error}" if known else traceback.format_exc(), file=sys.stderr)
        record("failed", error=str(error) if known else repr(error))
        return None


def _for_sweep(
    config: dict[str, Any], folder: Path, overrides: list[str], again: bool
) -> dict[str, Any]:
    if "trainer" not in config:
        return config | {"overwrite": True} if again and not config["out"] else config
    if config["ckpt"] is None or last_checkpoint(folder).exists():
        config["ckpt"] = "last"
    sweep = next((each for each in folder.parents if (each / _PLAN).exists()), folder.parent)
    planned = OverridesParser.create().parse_overrides(_planned(sweep) or [])
    common = {each.get_key_element() for each in planned if not each.is_sweep_override()}
    varied = [each for each in overrides if each.partition("=")[0] not in common]
    names = {"name": " ".join(varied) or None, "group": "/".join(sweep.parts[-2:])[-120:]}
    for key, name in names.items():
        if config["logger"].get(key, "") is None:
            config["logger"][key] = name
    return config


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")


class GuardFolder(Callback):
    """Checks the output folder before Hydra writes its own files there.

    It exits, since Hydra turns a callback's exceptions into warnings.
    """

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        with _one_line_errors():
            ckpt = config.ckpt if "trainer" in config else None
            starting_checkpoint(Path(str(config.hydra.run.dir)), ckpt, "hydra.run.dir")

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        folder, key = Path(str(config.hydra.sweep.dir)).absolute(), "hydra.sweep.dir"
        overrides = cast(list[str], OmegaConf.to_container(config.hydra.overrides.task))
        with _one_line_errors():
            require_writable_folder(folder, key)
            if (earlier := _planned(folder)) is None or _identity(earlier) != _identity(overrides):
                for each in (folder, *filter(Path.is_dir, folder.glob("*"))):
                    if (each / RECORD).exists():
                        raise InputError(
                            f"{folder} holds an earlier run of another sweep. Repeat that "
                            f"command to continue it, or choose another {key}."
                        )
                    require_fresh(each, key)
            _write_json(folder / _PLAN, overrides)
        _sweep.append(folder)


def _write_json(path: Path, value: Any) -> None:
    from ..datamodules.files import write_text

    if is_first():
        write_text(path, json.dumps(value))


def _planned(sweep: Path) -> list[str] | None:
    """The overrides of the sweep that was started in this folder, as they were typed."""
    return json.loads((sweep / _PLAN).read_text()) if (sweep / _PLAN).exists() else None


def _identity(overrides: list[str]) -> list[str]:
    """A sweep may be continued under another launcher."""
    return [each for each in overrides if not each.startswith("launcher=")]
