"""Lightning's `Trainer`, set up from a run's `trainer` settings."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lightning import Callback, Trainer
from lightning.fabric.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.fabric.utilities.warnings import PossibleUserWarning
from lightning.pytorch.callbacks import TQDMProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.strategies import DDPStrategy

from ..diffusion.errors import InputError, require_int
from .callbacks import AtomicIO
from .hardware import Hardware
from .position import Position
from .ranks import in_slurm_step


def with_length(config: dict[str, Any]) -> dict[str, Any]:
    """The trainer's settings, with the preset's length unless the user gave one."""
    settings, keys = config["trainer"], ("max_steps", "max_epochs")
    if all(settings.get(key) is None for key in keys):
        settings = settings | config["preset_length"]
    length = {key: settings[key] for key in keys if settings.get(key) not in (None, -1)}
    if not length:
        raise InputError("Set trainer.max_steps or trainer.max_epochs to 1 or more.")
    for key, value in length.items():
        require_int(f"trainer.{key}", value, 1)
    return settings | dict.fromkeys(keys, -1) | length


def build_trainer(
    settings: dict[str, Any], hardware: Hardware, folder: Path, logger: Logger, callback: Callback
) -> Trainer:
    bars = [TQDMProgressBar(refresh_rate=10)] if settings.get("enable_progress_bar", True) else []
    several = hardware.ranks > 1
    settings = settings | {
        "accelerator": "cuda" if hardware.gpu else "cpu",
        "precision": "32-true",  # the module lowers the network's alone
        "strategy": DDPStrategy(broadcast_buffers=False) if several else "auto",
    }
    try:
        return Trainer(
            **settings,
            default_root_dir=folder,
            logger=logger,
            callbacks=[Position(), callback, *bars],
            plugins=[AtomicIO(), _environment(several)],
            enable_checkpointing=False,
            use_distributed_sampler=False,
            inference_mode=False,  # cached index tensors are shared with training
        )
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise InputError(f"trainer: {error}") from None


def _environment(several: bool) -> ClusterEnvironment:
    if several and TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    if several and in_slurm_step() and "LOCAL_RANK" not in os.environ:
        return SLURMEnvironment(auto_requeue=False)
    return LightningEnvironment()


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Hide Lightning's tips, and its advice on settings that are deliberate here."""
    names = [
        "pytorch.utilities.rank_zero",
        "fabric.utilities.rank_zero",
        "fabric.utilities.distributed",
    ]
    logs = [logging.getLogger(f"lightning.{name}") for name in names]
    levels = [log.level for log in logs]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=PossibleUserWarning)
            warnings.filterwarnings("ignore", ".*LeafSpec|You're resuming from a checkpoint")
            for log in logs:
                log.setLevel(logging.WARNING)
            yield
    finally:
        for log, level in zip(logs, levels, strict=True):
            log.setLevel(level)
