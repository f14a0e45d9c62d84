"""The training objective."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .d3pm import D3PM, cross_entropy
from .errors import InputError, require_number
from .state import Denoiser, State


@dataclass(frozen=True)
class HybridLoss:
    """`kl_weight · T · KL_t + ce_weight · w_t · CE(x_0, p̂)` (Austin et al. 2021, eq. 5).

    With `t` uniform, `T · KL_t` is an unbiased estimate of the bound without its prior term.
    `w_t = (1.15 − ᾱ_t)^(−low_noise_power)` stresses the times when little noise is left.
    `label_dropout` is the share of examples that are shown without their label.
    """

    kl_weight: float = 1.0
    ce_weight: float = 1.0
    low_noise_power: float = 0.0
    label_dropout: float = 0.1

    def __post_init__(self) -> None:
        require_number("loss.kl_weight", self.kl_weight, "[0, inf)")
        require_number("loss.ce_weight", self.ce_weight, "[0, inf)")
        require_number("loss.low_noise_power", self.low_noise_power, "[0, 10]")
        require_number("loss.label_dropout", self.label_dropout, "[0, 1)")
        if self.kl_weight == self.ce_weight == 0:
            raise InputError("loss.kl_weight and loss.ce_weight are both 0: nothing would train.")

    @property
    def terms(self) -> tuple[str, ...]:
        return ("loss", "ce", "kl") if self.kl_weight else ("loss", "ce")

    def __call__(
        self, d3pm: D3PM, denoiser: Denoiser, x_0: State, x_t: State, t: Tensor
    ) -> dict[str, Tensor]:
        """Each of `terms`, summed over valid variables."""
        ce = kl = torch.zeros(len(t), device=t.device)
        for name, log_clean in d3pm.predict(denoiser, x_t, t).items():
            clean, mask = x_0[name]
            ce = ce + cross_entropy(log_clean, clean).where(mask, 0).sum(1)
            if self.kl_weight:
                step = d3pm.fields[name].step_kl(log_clean, clean, x_t[name].values, t)
                # Rounding can leave a perfect prediction's KL just below 0.
                kl = kl + d3pm.timesteps * step.where(mask, 0).sum(1).clamp(min=0)
        stress = (0.15 + d3pm.schedule.time(t).noise) ** -self.low_noise_power
        terms = {"loss": self.kl_weight * kl + self.ce_weight * stress * ce, "ce": ce, "kl": kl}
        return {name: terms[name].sum() for name in self.terms}


def count_variables(d3pm: D3PM, state: State) -> Tensor:
    """What a loss is divided by: the number of valid variables that are noised, or 1 if none."""
    return torch.stack([state[name].mask.sum() for name in d3pm.fields]).sum().clamp(min=1)


def stratified_times(
    count: int, first: int, last: int, device: torch.device, generator: torch.Generator | None
) -> Tensor:
    """`count` times in random order, each uniform on `first..last`, and together evenly spread."""
    slot = torch.randperm(count, generator=generator, device=device)
    span = last - first + 1
    within = torch.randint(span, (count,), generator=generator, device=device)
    return first + (slot * span + within) // count
