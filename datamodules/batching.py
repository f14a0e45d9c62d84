"""Groups examples of similar size under a budget, so that little of a batch is padding."""

from dataclasses import dataclass, replace

import numpy as np

from ..diffusion.errors import require_int

# No example shares a batch with one that has more than this many times its variables.
_MAX_SPREAD = 2


@dataclass(frozen=True)
class Batching:
    """How batches are made.

    Attributes:
        size: The most examples in a training batch.
        max_variables: The most variables in any batch, padding included; a graph has one for each
            pair and each node. An example larger than this is a batch of its own.
        shards: A batch is cut into this many parts, which the CPU's cores work on side by side.
        epoch_size: A smaller training set is repeated to fill an epoch of at least this many.
        val_size: The validation set is repeated or thinned to this many noisy copies.
    """

    size: int = 32
    max_variables: int = 40_000
    shards: int = 1
    epoch_size: int = 1
    val_size: int = 128

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            require_int(f"batch.{key}", value, 1)

    def scaled(self, scale: int) -> "Batching":
        require_int("batch.scale", scale, 1)
        return replace(
            self,
            size=self.size * scale,
            max_variables=self.max_variables * scale,
            epoch_size=self.epoch_size * scale,
        )


def group(variables: np.ndarray, max_variables: int, max_examples: int) -> list[np.ndarray]:
    """Positions in `variables`, cut into batches. Equal sizes keep their order."""
    order = np.argsort(-variables, kind="stable")
    descending = variables[order]
    batches, start = [], 0
    while start < len(order):
        largest = descending[start]
        room = min(max_examples, max(1, max_variables // largest))
        count = int((descending[start : start + room] * _MAX_SPREAD >= largest).sum())
        batches.append(order[start : start + count])
        start += count
    return batches
