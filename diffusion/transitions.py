"""One field's noise. `Q(s→t)[i, j] = q(x_t = j | x_s = i)`, and distributions are rows."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from .schedules import Schedule

_VECTOR = 16  # floats in the widest CPU register


class Transition(nn.Module, ABC):
    """The two operations from which `D3PM` derives everything else. `s` and `t` are `(B,)`."""

    def __init__(self, num_classes: int, num_states: int) -> None:
        super().__init__()
        self.num_classes = num_classes
        self.num_states = num_states

    @abstractmethod
    def push(self, v: Tensor, s: Tensor, t: Tensor) -> Tensor:
        """`v Q(s→t)`, for rows `v (B, D, S)` that need not sum to 1."""

    @abstractmethod
    def likelihood(
        self, x_t: Tensor, s: Tensor, t: Tensor, dtype: torch.dtype = torch.float32
    ) -> Tensor:
        """Column `x_t` of `Q(s→t)`, as `(B, D, S)`."""


class _Resampling(Transition):
    """`Q(s→t) = a I + (1 − a) 1 mᵀ` with `a = ᾱ_t / ᾱ_s`: keep the class, or redraw it from `m`."""

    _stationary: Tensor

    def __init__(self, schedule: Schedule, stationary: Tensor, num_classes: int) -> None:
        super().__init__(num_classes, len(stationary))
        self._schedule = schedule
        self.register_buffer("_stationary", stationary / stationary.sum(), persistent=False)

    def push(self, v: Tensor, s: Tensor, t: Tensor) -> Tensor:
        keep, noise = self._weights(s, t, v.dtype)
        redrawn = noise * self._stationary.to(v.dtype)
        return (keep * v).addcmul_(v.sum(-1, keepdim=True), redrawn)

    def likelihood(
        self, x_t: Tensor, s: Tensor, t: Tensor, dtype: torch.dtype = torch.float32
    ) -> Tensor:
        keep, noise = self._weights(s, t, dtype)
        redrawn = noise * self._stationary.to(dtype).take(x_t)[..., None]
        return one_hot(x_t, self.num_states, dtype).mul_(keep).add_(redrawn)

    def _weights(self, s: Tensor, t: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        keep, noise = self._schedule.between(s, t)
        return keep.to(dtype).view(-1, 1, 1), noise.to(dtype).view(-1, 1, 1)


def uniform(schedule: Schedule, frequencies: Tensor) -> Transition:
    """Noise redraws a variable from all classes alike (Hoogeboom et al. 2021)."""
    return _Resampling(schedule, torch.ones_like(frequencies), len(frequencies))


def marginal(schedule: Schedule, frequencies: Tensor) -> Transition:
    """Noise redraws a variable from the data's class frequencies (Vignac et al. 2023)."""
    return _Resampling(schedule, frequencies, len(frequencies))


def absorbing(schedule: Schedule, frequencies: Tensor) -> Transition:
    """Noise replaces a variable by a mask, class K, which is an input only (Austin et al. 2021)."""
    mask = torch.cat([torch.zeros_like(frequencies), frequencies.new_ones(1)])
    return _Resampling(schedule, mask, len(frequencies))


def one_hot(values: Tensor, width: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """Rows `(B, D, width)`, stored so that arithmetic on them is fast."""
    if width >= _VECTOR:
        rows = torch.zeros(*values.shape, width, dtype=dtype, device=values.device)
        return rows.scatter_(-1, values[..., None], 1)
    # A comparison within one dtype is vectorised, and a scatter is not.
    classes = torch.arange(width, dtype=dtype, device=values.device)[:, None]
    columns = classes.new_empty(len(values), width, values.shape[1])
    return torch.eq(values.to(dtype)[:, None], classes, out=columns).mT


def arrange(rows: Tensor) -> Tensor:
    """The same `(B, D, K)` tensor, stored class by class if K is too short to vectorise over."""
    return rows.mT.contiguous().mT if rows.shape[-1] < _VECTOR else rows
