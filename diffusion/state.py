"""What is diffused: named fields of categorical variables."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import torch
from torch import Tensor

LABEL = "label"
"""A field that conditions a model, and is not noised: float codes `(B, 1)`, masked if absent."""


class Field(NamedTuple):
    """Class indices `values (B, D)`, and a boolean `mask (B, D)` that is false on padding."""

    values: Tensor
    mask: Tensor


class State(Mapping[str, Field]):
    """An immutable batch of examples, such as `State(nodes=..., edges=...)`."""

    def __init__(self, **fields: Field) -> None:
        self._fields = fields

    def __getitem__(self, name: str) -> Field:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    @property
    def batch_size(self) -> int:
        return len(next(iter(self.values())).values)

    @property
    def device(self) -> torch.device:
        return next(iter(self.values())).values.device

    def with_values(self, values: Mapping[str, Tensor]) -> "State":
        """A copy with new values in some fields. Padding always holds class 0."""
        changed = {
            name: Field(new * self[name].mask, self[name].mask) for name, new in values.items()
        }
        return State(**{**self, **changed})

    def select(self, rows: Tensor | slice) -> "State":
        """The examples at `rows`."""
        return self._map(lambda tensor: tensor[rows])

    def to(self, device: torch.device | str, non_blocking: bool = False) -> "State":
        return self._map(lambda tensor: tensor.to(device, non_blocking=non_blocking))

    def _map(self, function: Callable[[Tensor], Tensor]) -> "State":
        return State(**{name: Field(*map(function, field)) for name, field in self.items()})


class Time(NamedTuple):
    """What a denoiser is told of the time, each `(B,)`: `t / T`, `ᾱ_t` and `1 − ᾱ_t`."""

    fraction: Tensor
    alpha_bar: Tensor
    noise: Tensor


Denoiser = Callable[[State, Time], Mapping[str, Tensor]]
"""Maps a noisy state to logits `(B, D, K)` of the clean state, for each field with K > 1."""
