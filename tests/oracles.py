"""Independent truths: dense matrix products and enumeration, sharing no code with the package."""

import itertools
import math
from functools import partial

import numpy as np
import torch
from scipy.linalg import expm

from catdiff.diffusion import rates, schedules, transitions
from catdiff.diffusion.d3pm import D3PM
from catdiff.diffusion.state import Field, State

TRANSITIONS = ["uniform", "marginal", "absorbing", "gaussian", "rates"]
SCHEDULES = ["linear", "cosine", "polynomial"]


def state_of(values):
    values = torch.as_tensor(np.asarray(values))
    return State(x=Field(values, torch.ones_like(values, dtype=torch.bool)))


def times(t, count):
    return torch.full((count,), t)


class Dense:
    """A diffusion as explicit matrices, beside the package's own in `d3pm`."""

    def __init__(self, transition, schedule, counts, timesteps):
        self.T, self.K = timesteps, len(counts)
        u = np.arange(timesteps + 1) / timesteps
        if schedule == "linear":
            built, betas = schedules.linear(timesteps, 0.05, 0.6), np.linspace(0.05, 0.6, timesteps)
        else:
            bar = (
                1 - u**2
                if schedule == "polynomial"
                else np.cos((u + 0.008) / 1.008 * math.pi / 2) ** 2
            )
            bar[-1] = 0
            built, betas = getattr(schedules, schedule)(timesteps), 1 - bar[1:] / bar[:-1]
        self.marginal = np.array(counts) / sum(counts)
        structured = transition in ("gaussian", "rates")
        noise = (self._structured if structured else self._resampling)(transition, betas)
        self.d3pm = D3PM(built, noise, {"x": counts})
        self.process = self.d3pm.fields["x"]
        self.S = len(self.steps[0])

    def _structured(self, transition, betas):
        """The rates are lopsided, so that a wrong transpose shows."""
        i, j = np.indices((self.K, self.K))
        if transition == "gaussian":
            R = np.exp(-((i - j) ** 2) / (2 * 1.5**2))
        else:
            R = (1.0 + i) * (j == (i + 1) % self.K) + 0.3 * (j == i - 1) + 0.05
        R -= np.diag(R.sum(1))
        gap = np.sort(-np.linalg.eigvals(R).real)[1]
        tau = -np.log(np.cumprod([1, *(1 - betas)]).clip(min=math.exp(-40))) / gap
        self.steps = [expm(R * span) for span in np.diff(tau)]
        if transition == "gaussian":
            return partial(rates.gaussian, width=1.5)
        return partial(rates.from_rates, rates=R.tolist())

    def _resampling(self, transition, betas):
        m = {
            "uniform": np.full(self.K, 1 / self.K),
            "marginal": self.marginal,
            "absorbing": np.eye(self.K + 1)[-1],
        }[transition]
        self.steps = [(1 - b) * np.eye(len(m)) + b * np.outer(np.ones(len(m)), m) for b in betas]
        return getattr(transitions, transition)

    def Q(self, s, t):
        product = np.eye(self.S)
        for step in self.steps[s:t]:
            product = product @ step
        return product

    def posterior(self, x_0, x_t, s, t):
        return self.Q(0, s)[x_0] * self.Q(s, t)[:, x_t] / self.Q(0, t)[x_0, x_t]

    def reverse(self, clean, x_t, s, t):
        possible = [k for k in range(self.K) if self.Q(0, t)[k, x_t] > 0]
        mixture = sum(clean[k] * self.posterior(k, x_t, s, t) for k in possible)
        return mixture / sum(clean[k] for k in possible)

    def prior(self):
        return self.marginal @ self.Q(0, self.T)[: self.K]

    def states(self, width):
        return list(itertools.product(range(self.S), repeat=width))

    def predictions(self, denoiser, width, t):
        states = self.states(width)
        logits = denoiser(state_of(states), self.d3pm.schedule.time(times(t, len(states))))
        return logits["x"].double().softmax(-1).numpy()

    def chain(self, denoiser, width, path, renoised=()):
        """The law over all states after the reverse chain has visited the times in `path`."""
        states = self.states(width)
        law = joint([self.prior()] * width)
        for t, s in itertools.pairwise(path):
            after, renoise = np.zeros(len(states)), dict(renoised).get(t, 0)
            for chance, state, clean in zip(
                law, states, self.predictions(denoiser, width, t), strict=True
            ):
                if chance > 0:
                    rows = []
                    for p, x in zip(clean, state, strict=True):
                        fresh = self.reverse(p, x, 0, t) @ self.Q(0, s)
                        rows.append((1 - renoise) * self.reverse(p, x, s, t) + renoise * fresh)
                    after += chance * joint(rows)
            law = after
        return law

    def bound(self, denoiser, x_0):
        """The prior term and then the terms of t = 1..T, with every x_t enumerated."""
        terms = [sum(kl(self.Q(0, self.T)[x], self.prior()) for x in x_0)]
        for t in range(1, self.T + 1):
            term, chances = 0.0, joint(self.Q(0, t)[list(x_0)])
            predictions = self.predictions(denoiser, len(x_0), t)
            for chance, state, clean in zip(
                chances, self.states(len(x_0)), predictions, strict=True
            ):
                for x, x_t, p in zip(x_0, state, clean, strict=True) if chance > 0 else ():
                    term += chance * kl(
                        self.posterior(x, x_t, t - 1, t), self.reverse(p, x_t, t - 1, t)
                    )
            terms.append(term)
        return terms


def joint(rows):
    law = np.ones(1)
    for row in rows:
        law = np.kron(law, row)
    return law


def kl(q, p):
    return sum(a * math.log(a / b) for a, b in zip(q, p, strict=True) if a > 0)


def arbitrary_denoiser(states, classes, width, seed=0):
    """A fixed, poor denoiser that depends on every variable and on the time."""
    generator = torch.Generator().manual_seed(seed)
    table = torch.randn(states**width, width, classes, generator=generator)

    def denoiser(state, time):
        index = (state["x"].values * states ** torch.arange(width)).sum(1)
        return {"x": table[index] * (0.5 + time.fraction[:, None, None])}

    return denoiser


def independent_denoiser(marginal, stationary, field="x"):
    """Bayes' rule for independent variables: the perfect denoiser of such data."""
    marginal, stationary = torch.tensor(marginal), torch.tensor(stationary)

    def denoiser(state, time):
        x_t = state[field].values[..., None]
        kept = time.alpha_bar[:, None, None] * (x_t == torch.arange(len(marginal)))
        return {field: (marginal * (kept + time.noise[:, None, None] * stationary[x_t])).log()}

    return denoiser


def exact_denoiser(dense, laws, width):
    """Bayes' rule by enumeration. `laws`, over clean states, are one per label and then none."""
    clean = np.array(list(itertools.product(range(dense.K), repeat=width)))
    table = np.zeros((len(laws), dense.T + 1, dense.S**width, width, dense.K))
    for t in range(1, dense.T + 1):
        chances = np.array([joint(dense.Q(0, t)[x_0]) for x_0 in clean])
        table[:, t] = np.einsum("lc,cs,cdk->lsdk", laws, chances, np.eye(dense.K)[clean])
    table[table.sum(-1) == 0] = 1
    table = torch.tensor(table / table.sum(-1, keepdims=True)).log()

    def denoiser(state, time):
        index = state["x"].values @ dense.S ** torch.arange(width).flip(0)
        label = -1
        if "label" in state:
            label = state["label"].values.long().where(state["label"].mask, -1)[:, 0]
        return {"x": table[label, (time.fraction * dense.T).round().long(), index]}

    return denoiser
