"""Sampling with a part of the state given."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from .d3pm import D3PM, FieldProcess, draw
from .sampling import Hook, Step
from .state import State

_UNLIKELY = -1e4


class Completion(Hook):
    """Holds the first variables of each field to their allowed classes.

    From the first step on, a variable with one allowed class is shown to the network clean. Under
    absorbing noise that is exact conditioning. Under other noise the network trusts it only as far
    as it trusts any value at that time. A variable with several allowed classes is stepped with the
    prediction cut down to them.

    Args:
        allowed: For each field, `(D, K)` booleans for its first D variables.
    """

    def __init__(self, d3pm: D3PM, allowed: Mapping[str, Tensor]) -> None:
        self._d3pm = d3pm
        self._allowed = {name: rows for name, rows in allowed.items() if name in d3pm.fields}

    def start(self, state: State, generator: torch.Generator | None) -> State:
        last = torch.full((state.batch_size,), self._d3pm.timesteps, device=state.device)

        def law(name: str, process: FieldProcess, allowed: Tensor) -> Tensor:
            clean = _restrict(process.frequencies.log().float(), allowed)
            return process.renoise(clean.expand(len(last), -1, -1), last)

        return self._redraw(state, law, generator)

    def step(self, state: State, step: Step) -> State:
        s, t = (torch.full((state.batch_size,), n, device=state.device) for n in (step.s, step.t))

        def law(name: str, process: FieldProcess, allowed: Tensor) -> Tensor:
            clean = _restrict(step.log_clean[name][:, : len(allowed)], allowed)
            law = process.reverse(clean, step.x_t[name].values[:, : len(allowed)], s, t)
            held = process.renoise(clean, torch.zeros_like(s))
            return held.where(allowed.sum(-1, keepdim=True) == 1, law)

        return self._redraw(state, law, step.generator)

    def _redraw(
        self,
        state: State,
        law: Callable[[str, FieldProcess, Tensor], Tensor],
        generator: torch.Generator | None,
    ) -> State:
        changed = {}
        for name, allowed in self._allowed.items():
            drawn = draw(law(name, self._d3pm.fields[name], allowed), generator)
            head, tail = state[name].values.tensor_split([len(allowed)], dim=1)
            changed[name] = torch.cat([head.where(allowed.all(-1), drawn), tail], dim=1)
        return state.with_values(changed)


def _restrict(log_weights: Tensor, allowed: Tensor) -> Tensor:
    """The floor keeps a given class possible, even if the network rules it out."""
    return log_weights.clamp(min=_UNLIKELY).where(allowed, -torch.inf).softmax(-1)
