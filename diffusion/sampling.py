"""The reverse process."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from .d3pm import D3PM, draw
from .errors import InputError, require_flag, require_int, require_number
from .state import Denoiser, State


class Step(NamedTuple):
    """A reverse step from `x_t` to time `s`, with the prediction that it was drawn under."""

    s: int
    t: int
    x_t: State
    log_clean: Mapping[str, Tensor]
    generator: torch.Generator | None


class Hook:
    """May change each state of a trajectory, just after it is drawn."""

    def start(self, state: State, generator: torch.Generator | None) -> State:
        return state

    def step(self, state: State, step: Step) -> State:
        return state


@dataclass(frozen=True)
class Sampler:
    """Ancestral sampling. The defaults give exactly the model's reverse chain.

    Attributes:
        steps: Network calls, at most T. `None` means T.
        spacing: Steps lie at `t = T · u^spacing` for evenly spaced `u`.
        window: The range of `t / T` in which structure is decided.
        focus: The share of the steps that is taken out of `spacing` and spread over the window.
        renoise: The chance, at each step in the window, that a variable forgets its value and is
            noised afresh from the prediction. It lets mistakes heal, at some cost in fidelity.
        argmax: Take the likeliest class at the last step, instead of drawing one.
    """

    steps: int | None = None
    spacing: float = 1.0
    window: Sequence[float] = (0.0, 1.0)
    focus: float = 0.0
    renoise: float = 0.0
    argmax: bool = False

    def __post_init__(self) -> None:
        if self.steps is not None:
            require_int("sampler.steps", self.steps, 1)
        require_number("sampler.spacing", self.spacing, "(0, inf)")
        if not isinstance(self.window, list | tuple) or len(self.window) != 2:
            raise InputError(f"sampler.window must be [low,high], not {self.window!r}.")
        require_number("The low end of sampler.window", self.window[0], "[0, 1)")
        require_number("The high end of sampler.window", self.window[1], f"({self.window[0]}, 1]")
        require_number("sampler.focus", self.focus, "[0, 1)")
        require_number("sampler.renoise", self.renoise, "[0, 1]")
        require_flag("sampler.argmax", self.argmax)

    def times(self, timesteps: int) -> list[int]:
        """`steps + 1` distinct times, from T down to 0."""
        steps = self.steps or timesteps
        if steps > timesteps:
            raise InputError(
                f"sampler.steps is {steps}, but the schedule has only {timesteps} steps "
                "(schedule.timesteps)."
            )
        low, high = self.window

        def share_up_to(t: int) -> float:
            fraction = (t + 0.5) / timesteps
            inside = min(max((fraction - low) / (high - low), 0), 1)
            return (1 - self.focus) * fraction ** (1 / self.spacing) + self.focus * inside

        times = [0]
        for step in range(1, steps + 1):
            wanted = bisect_left(range(timesteps), step / steps, key=share_up_to)
            times.append(min(max(wanted, times[-1] + 1), timesteps - (steps - step)))
        return times[::-1]

    @torch.no_grad()
    def trajectory(
        self,
        d3pm: D3PM,
        denoiser: Denoiser,
        like: State,
        generator: torch.Generator | None = None,
        hooks: Sequence[Hook] = (),
    ) -> Iterator[tuple[int, State]]:
        """Yield `(t, x_t)` from pure noise to a sample, with the masks of `like`."""
        times = self.times(d3pm.timesteps)
        state = d3pm.draw_prior(like, generator)
        for hook in hooks:
            state = hook.start(state, generator)
        yield times[0], state
        for now, then in pairwise(times):
            t, s = (torch.full((like.batch_size,), n, device=like.device) for n in (now, then))
            step, values = Step(then, now, state, d3pm.predict(denoiser, state, t), generator), {}
            for name, log_clean in step.log_clean.items():
                process, clean = d3pm.fields[name], log_clean.exp()
                law = process.reverse(clean, state[name].values, s, t)
                if self.renoise and self.window[0] <= now / d3pm.timesteps <= self.window[1]:
                    law = law.lerp(process.renoise(clean, s), self.renoise)
                likeliest = self.argmax and then == 0  # by max: argmax is slow on strided rows
                values[name] = law.max(-1).indices if likeliest else draw(law, generator)
            state = state.with_values(values)
            for hook in hooks:
                state = hook.step(state, step)
            yield then, state
