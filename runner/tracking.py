"""Where a run's figures are sent, besides its folder."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import Logger, WandbLogger

from ..diffusion.errors import InputError, require_flag
from ..evaluation.base import Picture
from ..evaluation.report import headline
from .folders import last_checkpoint
from .stops import Stopped


class Tracker:
    """Sends nothing anywhere."""

    def loggers(self) -> list[Logger]:
        return []

    def publish(
        self,
        metrics: Mapping[str, Any],
        pictures: Sequence[Picture] = (),
        samples: Sequence[str] = (),
    ) -> None:
        pass


class _WandbTracker(Tracker):
    def __init__(self, run: Any, checkpoint: Path | None) -> None:
        self._run, self._checkpoint = run, checkpoint

    def loggers(self) -> list[Logger]:
        self._run.define_metric("*", step_metric="trainer/global_step")
        return [WandbLogger(experiment=self._run)]

    def publish(
        self,
        metrics: Mapping[str, Any],
        pictures: Sequence[Picture] = (),
        samples: Sequence[str] = (),
    ) -> None:
        import wandb

        media: dict[str, Any] = {}
        for path, caption in pictures:
            if path.suffix == ".gif":
                media[f"figures/{path.stem}"] = wandb.Video(
                    str(path), caption=caption, format="gif"
                )
            elif path.suffix == ".png":
                media[f"figures/{path.stem}"] = wandb.Image(str(path), caption=caption)
        if samples:
            media["samples"] = wandb.Table(["index", "sample"], list(map(list, enumerate(samples))))
        self._run.log(media | headline(metrics))
        self._run.summary.update(headline(metrics))
        if self._checkpoint is not None:
            self._run.log_artifact(str(self._checkpoint), f"model-{self._run.id}", "model")


@contextmanager
def no_tracker(folder: Path, config: dict[str, Any], run_id: str) -> Iterator[Tracker]:
    yield Tracker()


@contextmanager
def wandb_tracker(
    folder: Path,
    config: dict[str, Any],
    run_id: str,
    mode: Any = "offline",
    log_model: bool = False,
    **init: Any,
) -> Iterator[Tracker]:
    """A wandb run of its own, beside any that the caller has. `init` goes to `wandb.init`."""
    if mode not in ("offline", "online", "disabled"):
        raise InputError(f"logger.mode must be offline, online or disabled, not {mode!r}.")
    require_flag("logger.log_model", log_model)
    # Offline mode alone would still send error reports.
    quiet = mode != "online" and "WANDB_ERROR_REPORTING" not in os.environ
    if quiet:
        os.environ["WANDB_ERROR_REPORTING"] = "false"
    try:
        import wandb

        if mode == "online":
            _require_key()
            init = {"resume": "allow"} | init
        settings = wandb.Settings(console="off", silent=mode != "online")
        init = {"id": run_id, "config": config | _provenance()} | init
        try:
            run = wandb.init(dir=folder, mode=mode, reinit="create_new", settings=settings, **init)
        except wandb.errors.Error as error:
            raise InputError(f"wandb did not start with logger.mode={mode}: {error}") from None
        exit_code = 1
        try:
            yield _WandbTracker(run, last_checkpoint(folder) if log_model else None)
            exit_code = 0
        except Stopped as stopped:
            exit_code = 128 + stopped.number
            raise
        finally:
            run.finish(exit_code)
    finally:
        if quiet:
            del os.environ["WANDB_ERROR_REPORTING"]


def _require_key() -> None:
    """Without one, wandb would wait at a prompt."""
    from requests.utils import get_netrc_auth

    settings = sys.modules["wandb"].setup().settings
    named = any(os.environ.get(name) for name in ("WANDB_API_KEY", "WANDB_IDENTITY_TOKEN_FILE"))
    if not (named or settings.api_key or get_netrc_auth(settings.base_url)):
        raise InputError(
            "logger.mode=online needs a wandb key. Run `wandb login` or set WANDB_API_KEY; or keep "
            "logger.mode=offline, and upload later with `wandb sync`."
        )


def _provenance() -> dict[str, str | None]:
    """catdiff's version, and the commit of the working directory's repository if there is one."""
    commit = None
    with suppress(OSError, subprocess.SubprocessError):
        found = subprocess.run(
            ["git", "rev-parse", "HEAD"], capture_output=True, check=True, timeout=10
        )
        commit = found.stdout.decode().strip()
    return {"catdiff_version": version("catdiff"), "git_commit": commit}
