"""Refuses a run that would not fit in memory, before it starts."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
import torch
from torch import Tensor, nn

from ..datamodules.batching import Batching
from ..datamodules.dataset import Dataset
from ..diffusion.d3pm import D3PM
from ..diffusion.errors import InputError
from ..diffusion.losses import HybridLoss

_PROBE_SIZE = 48
# Weights, gradients, two moments, the average, and a checkpoint's copy of four of those.
_BYTES_PER_WEIGHT = 4 * 9
# The backward pass and the allocator need room beyond what the forward pass keeps.
_HEADROOM = 1.5


def available_memory() -> int:
    """Free memory, or the limit of this process's container or cluster job if that is lower."""
    limits = [psutil.virtual_memory().available]
    with suppress(OSError):
        own = Path("/sys/fs/cgroup" + Path("/proc/self/cgroup").read_text().split(":")[-1].strip())
        files = [folder / "memory.max" for folder in (own, *own.parents)]
        stated = [file.read_text().strip() for file in files if file.exists()]
        limits += [int(text) for text in stated if text.isdigit()]
    return min(limits)


def require_room_for_weights(build: Callable[[], nn.Module]) -> None:
    """Counts the weights without allocating them, where the network's constructor allows that."""
    weights = 0
    with suppress(NotImplementedError, RuntimeError), torch.device("meta"):
        weights = sum(weight.numel() for weight in build().parameters())
    _require(weights * _BYTES_PER_WEIGHT, "Lower model.hidden or the other widths under model.")


def require_room_for_batches(
    d3pm: D3PM, denoiser: nn.Module, loss: HybridLoss, dataset: Dataset, batching: Batching
) -> None:
    """Measures what one small example keeps for the backward pass, and scales that up."""
    space, size = dataset.space, int(dataset.examples.sizes.max())
    size = getattr(denoiser, "max_size", size)
    probe = size if hasattr(denoiser, "max_size") else min(size, _PROBE_SIZE)
    kept: dict[int, int] = {}

    def note(tensor: Tensor) -> Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        blank = space.blank([probe])
        loss(d3pm, denoiser, blank, blank, torch.ones(1, dtype=torch.long))
    for weight in denoiser.parameters():
        kept.pop(weight.untyped_storage().data_ptr(), None)
    each = _HEADROOM * sum(kept.values()) / space.variables(probe)
    largest = space.variables(size)
    _require(
        each * largest,
        f"That is for one example of size {size}. Leave out the largest examples, or lower "
        "model.blocks or the widths under model.",
    )
    _require(
        each * min(batching.max_variables, batching.size * largest),
        "Lower batch.max_variables or batch.size.",
    )


def _require(needed: float, advice: str) -> None:
    if needed > (free := available_memory()):
        raise InputError(
            f"Training would need about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB "
            f"are available. {advice}"
        )
