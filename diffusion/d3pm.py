"""The forward process, the posterior and the reverse step, for any transition."""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .schedules import Schedule
from .state import Denoiser, State
from .transitions import Transition, arrange, one_hot

# Below this, a float32 probability has lost digits and its reciprocal may overflow.
_UNDERFLOW = 1e-30


class FieldProcess(nn.Module):
    """The diffusion of one field. Values are `(B, D)`, distributions `(B, D, S)`, times `(B,)`."""

    frequencies: Tensor

    def __init__(self, transition: Transition, frequencies: Tensor) -> None:
        super().__init__()
        self.transition = transition
        self.register_buffer("frequencies", frequencies, persistent=False)

    def forward_law(self, x_0: Tensor, t: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """`q(x_t | x_0)`."""
        return self.renoise(one_hot(x_0, self.transition.num_states, dtype), t)

    def renoise(self, clean: Tensor, t: Tensor) -> Tensor:
        """`clean Q̄_t`: a distribution of `x_0`, pushed to time `t`."""
        return self.transition.push(self._widen(clean), torch.zeros_like(t), t)

    def prior(self, last: Tensor) -> Tensor:
        """`p(x_T)`, as `(B, 1, S)`: the data's class frequencies pushed to `last = T`.

        Unlike the stationary law, this keeps the bound finite under absorbing noise with `ᾱ_T > 0`.
        """
        return self.renoise(self.frequencies.expand(len(last), 1, -1), last)

    def evidence(self, x_t: Tensor, t: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        """`q(x_t | x_0)` as a function of `x_0`."""
        return self.transition.likelihood(x_t, torch.zeros_like(t), t, dtype)

    def reverse(self, clean: Tensor, x_t: Tensor, s: Tensor, t: Tensor) -> Tensor:
        """`Σ q(x_s | x_t, x_0) clean(x_0)` over `x_0`, in O(K), for any `s < t`.

        `clean` must give no weight to a class that cannot have led to `x_t`.
        """
        evidence = self.evidence(x_t, t, clean.dtype)
        weights = self._widen(clean) / _ones_for_zeros(evidence)
        return self.transition.likelihood(x_t, s, t, clean.dtype) * self.renoise(weights, s)

    def posterior(
        self, x_0: Tensor, x_t: Tensor, s: Tensor, t: Tensor, dtype: torch.dtype = torch.float32
    ) -> Tensor:
        """`q(x_s | x_t, x_0)`."""
        return self.reverse(one_hot(x_0, self.transition.num_states, dtype), x_t, s, t)

    def step_kl(self, log_clean: Tensor, x_0: Tensor, x_t: Tensor, t: Tensor) -> Tensor:
        """`KL(q(x_{t−1} | x_t, x_0) ‖ p(x_{t−1} | x_t))` for each variable.

        At `t = 1` this is the reconstruction term `−log p(x_0 | x_1)`.
        """
        q = self.posterior(x_0, x_t, t - 1, t, log_clean.dtype)
        p = self.reverse(log_clean.exp(), x_t, t - 1, t)
        # p is a mixture that holds q with weight p̂(x_0). If p underflows, that term stands for it.
        sound = p > _UNDERFLOW
        log_ratio = _ones_for_zeros(q).log() - p.where(sound, 1).log()
        return (q * log_ratio.where(sound, cross_entropy(log_clean, x_0)[..., None])).sum(-1)

    def _widen(self, clean: Tensor) -> Tensor:
        missing = self.transition.num_states - clean.shape[-1]
        return F.pad(clean.mT, (0, 0, 0, missing)).mT if missing else clean


class D3PM(nn.Module):
    """Independent noise on each field of a state.

    Args:
        schedule: Shared by all fields.
        transition: Builds a field's transition from the schedule and its class frequencies.
        overrides: The same, for the fields that have a transition of their own.
        counts: How often each class of each field occurs in the data. A field with one class
            holds no information, and is left as it is.
    """

    def __init__(
        self,
        schedule: Schedule,
        transition: Callable[[Schedule, Tensor], Transition],
        counts: Mapping[str, Sequence[float]],
        overrides: Mapping[str, Callable[[Schedule, Tensor], Transition]] | None = None,
    ) -> None:
        super().__init__()
        self.schedule = schedule
        self.timesteps = schedule.timesteps
        self.fields: dict[str, FieldProcess] = {}
        for name, seen in counts.items():
            if len(seen) > 1:
                weights = torch.tensor(seen if any(seen) else [1] * len(seen), dtype=torch.float64)
                frequencies = weights / weights.sum()
                build = (overrides or {}).get(name, transition)
                self.fields[name] = FieldProcess(build(schedule, frequencies), frequencies)
        self._registered = nn.ModuleList(self.fields.values())

    def noise(self, x_0: State, t: Tensor, generator: torch.Generator | None = None) -> State:
        """Draw from `q(x_t | x_0)`."""
        laws = {name: p.forward_law(x_0[name].values, t) for name, p in self.fields.items()}
        return x_0.with_values({name: draw(law, generator) for name, law in laws.items()})

    def draw_prior(self, like: State, generator: torch.Generator | None = None) -> State:
        """Draw from `p(x_T)`, with the masks of `like`."""
        last = torch.full((like.batch_size,), self.timesteps, device=like.device)
        values = {
            name: draw(process.prior(last).expand(*like[name].values.shape, -1), generator)
            for name, process in self.fields.items()
        }
        return like.with_values(values)

    def predict(
        self, denoiser: Denoiser, x_t: State, t: Tensor, dtype: torch.dtype = torch.float32
    ) -> dict[str, Tensor]:
        """`log p̂(x_0 | x_t)`, with `−inf` on classes that cannot have led to `x_t`.

        A denoiser with a true attribute `residual` has `log q(x_t | x_0)` added to its logits,
        so that it only has to learn what the other variables say.
        """
        logits = denoiser(x_t, self.schedule.time(t))
        residual = getattr(denoiser, "residual", False)
        log_clean = {}
        for name, process in self.fields.items():
            evidence = process.evidence(x_t[name].values, t, dtype)
            # Padding holds class 0, which may be impossible at t.
            evidence = evidence[..., : process.transition.num_classes] + ~x_t[name].mask[..., None]
            scores = (evidence if residual else evidence.sign()).log() + logits[name].to(dtype)
            log_clean[name] = _log_softmax(arrange(scores))
        return log_clean


def cross_entropy(log_clean: Tensor, x_0: Tensor) -> Tensor:
    """`−log p̂(x_0)` for each variable."""
    return -log_clean.gather(-1, x_0[..., None])[..., 0]


def draw(weights: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """One class for each row of `weights (B, D, S)`, by its inverse CDF. Never one of weight 0."""
    uniform = torch.rand(
        *weights.shape[:-1], 1, generator=generator, device=weights.device, dtype=weights.dtype
    )
    if weights.shape[-1] == 2:
        below, total = weights[..., :1], weights.sum(-1, keepdim=True)
    else:
        below, total = weights.cumsum(-1).tensor_split([-1], dim=-1)
    return (below < (1 - uniform) * total).sum(-1)


def _log_softmax(scores: Tensor) -> Tensor:
    """Along whichever axis is slower in memory, so that the result is stored as `scores` is."""
    return scores.log_softmax(-1) if scores.is_contiguous() else scores.mT.log_softmax(-2).mT


def _ones_for_zeros(probabilities: Tensor) -> Tensor:
    return probabilities + (1 - probabilities.sign())
