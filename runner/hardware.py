"""The devices and the precision that a run asks for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from ..diffusion.errors import InputError, require_int

_PRECISIONS = {"32": False, "32-true": False, "bf16": True, "bf16-mixed": True}
_STRATEGIES = ("auto", "ddp", "ddp_spawn")


@dataclass(frozen=True)
class Hardware:
    """`devices` is for each node."""

    gpu: bool
    devices: int
    nodes: int
    bfloat16: bool

    @classmethod
    def of(cls, trainer: Mapping[str, Any]) -> "Hardware":
        accelerator, devices = trainer.get("accelerator", "cpu"), trainer.get("devices", 1)
        if accelerator not in ("cpu", "gpu", "cuda", "auto"):
            raise InputError(f"trainer.accelerator must be cpu, gpu or auto, not {accelerator!r}.")
        gpu = torch.cuda.is_available() if accelerator == "auto" else accelerator != "cpu"
        if devices in ("auto", -1):
            devices = max(1, torch.cuda.device_count()) if gpu else 1
        count = len(devices) if gpu and isinstance(devices, list) else devices
        require_int("trainer.devices", count, 1, 1024)
        require_int("trainer.num_nodes", trainer.get("num_nodes", 1), 1)
        if gpu:
            _require_gpus(f"trainer.accelerator={accelerator}", count, "trainer=cpu")
        precision = str(trainer.get("precision", 32))
        if precision not in _PRECISIONS:
            raise InputError(f"trainer.precision must be 32-true or bf16-mixed, not {precision}.")
        if trainer.get("strategy", "auto") not in _STRATEGIES:
            raise InputError(f"trainer.strategy must be one of {', '.join(_STRATEGIES)}.")
        return cls(gpu, count, trainer.get("num_nodes", 1), _PRECISIONS[precision])

    @property
    def ranks(self) -> int:
        return self.devices * self.nodes


def named_device(name: str | torch.device) -> torch.device:
    try:
        device = torch.device("cuda" if name == "gpu" else name)
    except (RuntimeError, TypeError):
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise InputError(f"device must be cpu, cuda or cuda:N, not {name!r}.")
    if device.type == "cuda":
        _require_gpus(f"device={name}", (device.index or 0) + 1, "device=cpu")
    return device


def _require_gpus(key: str, count: int, instead: str) -> None:
    if (present := torch.cuda.device_count()) < count:
        build = "" if torch.version.cuda or torch.version.hip else " It is a build for CPUs only."
        raise InputError(
            f"{key} needs {count} GPU(s), and torch {torch.__version__} finds {present}.{build} "
            f"Use {instead}, or a machine or job that has them."
        )
