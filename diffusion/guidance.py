"""Classifier-free guidance (Ho and Salimans 2022), on the predicted clean state."""

from collections.abc import Mapping

import torch
from torch import Tensor

from .state import LABEL, Denoiser, Field, State, Time


def drop_labels(state: State, chance: float, generator: torch.Generator | None) -> State:
    """Hide each example's label with this chance, so that one network learns both predictions."""
    if LABEL not in state:
        return state
    kept = torch.rand(state.batch_size, 1, generator=generator, device=state.device) >= chance
    return _labelled_where(state, kept)


class Guided:
    """The denoiser `p̂ ∝ p̂(x_0 | x_t)^(1 − weight) · p̂(x_0 | x_t, label)^weight`."""

    def __init__(self, denoiser: Denoiser, weight: float) -> None:
        self._denoiser, self._weight = denoiser, weight
        # The exponents sum to 1, so evidence that is added to both is added once to the blend.
        self.residual = getattr(denoiser, "residual", False)

    def __call__(self, state: State, time: Time) -> Mapping[str, Tensor]:
        if self._weight == 1:
            return self._denoiser(state, time)
        plain = self._denoiser(_labelled_where(state, False), time)
        if self._weight == 0:
            return plain
        blend = {}
        for name, logits in self._denoiser(state, time).items():
            free, steered = plain[name].float(), logits.float()
            possible = free.isfinite() & steered.isfinite()
            blend[name] = free.lerp(steered, self._weight).where(possible, -torch.inf)
        return blend


def _labelled_where(state: State, kept: Tensor | bool) -> State:
    values, known = state[LABEL]
    return State(**{**state, LABEL: Field(values * kept, known & kept)})
