"""Structured noise: `Q(s→t) = exp((τ_t − τ_s) R)` for a rate matrix R (Austin et al. 2021, A.4).

`τ_t = −log ᾱ_t / gap`, where `gap` is the slowest rate at which R forgets. So R's scale does not
matter, and the last trace of the data fades as `ᾱ_t`, as under every other transition.
"""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from .errors import InputError, require_number
from .schedules import Schedule
from .transitions import Transition, one_hot

MAX_CLASSES = 256

_TERMS = 32  # of the series for at most one expected jump; the next is below 1e-35
_BASE = 32
_LEAST_LOG_SIGNAL = -40.0  # stands for ᾱ = 0
# A rarer move from the clean state counts as impossible:
# the reverse step divides by its chance, in float32.
_NEGLIGIBLE = 1e-30


class _Rates(Transition):
    """O(K²) for each variable.

    The reverse step divides by entries of Q, so even tiny ones must be right in their leading
    digits, which rules out an eigendecomposition. Here every term and factor is non-negative: the
    expected number of jumps is split into a fraction, for a Poisson series in the jump matrix, and
    digits, which pick stored powers.
    """

    _jumps: Tensor
    _series: Tensor
    _powers: Tensor

    def __init__(self, schedule: Schedule, rates: Tensor) -> None:
        super().__init__(len(rates), len(rates))
        rates = rates / -rates.diagonal().min()
        decays = -torch.linalg.eigvals(rates).real
        t = torch.arange(schedule.timesteps + 1)
        log_signal = schedule.between(torch.zeros_like(t), t)[0].log()
        jumps = -log_signal.clamp(min=_LEAST_LOG_SIGNAL) / decays[decays > 1e-9].min()
        self.register_buffer("_jumps", jumps, persistent=False)

        identity = torch.eye(len(rates), dtype=torch.float64)
        self.register_buffer("_series", _powers(identity + rates, _TERMS), persistent=False)
        unit = self._within_a_jump(jumps.new_ones(1))[0]
        tables: list[Tensor] = []
        while _BASE ** len(tables) <= max(jumps[-1], 1):
            tables.append(_powers(unit, _BASE))
            unit = tables[-1][-1] @ unit
            unit = unit / unit.sum(1, keepdim=True)
        self.register_buffer("_powers", torch.stack(tables), persistent=False)

    def push(self, v: Tensor, s: Tensor, t: Tensor) -> Tensor:
        rows = v.double()
        for factor in self._factors(s, t):
            rows = rows @ factor
        return rows.to(v.dtype)

    def likelihood(
        self, x_t: Tensor, s: Tensor, t: Tensor, dtype: torch.dtype = torch.float32
    ) -> Tensor:
        columns = one_hot(x_t, self.num_states, torch.float64)
        for factor in self._factors(s, t):
            columns = columns @ factor.mT
        return columns.where(columns > _NEGLIGIBLE * (s == 0)[:, None, None], 0).to(dtype)

    def _factors(self, s: Tensor, t: Tensor) -> Iterator[Tensor]:
        """Matrices `(B, K, K)` that commute, and whose product is `Q(s→t)`."""
        jumps = self._jumps[t] - self._jumps[s]
        yield self._within_a_jump(jumps.frac())
        for place, table in enumerate(self._powers):
            yield table[jumps.long() // _BASE**place % _BASE]

    def _within_a_jump(self, jumps: Tensor) -> Tensor:
        n = torch.arange(_TERMS, dtype=torch.float64, device=jumps.device)
        poisson = (n.xlogy(jumps[:, None]) - jumps[:, None] - (n + 1).lgamma()).exp()
        return torch.tensordot(poisson, self._series, dims=1)


def gaussian(schedule: Schedule, frequencies: Tensor, width: float = 1.0) -> Transition:
    """Noise moves a variable from class i to j at a rate `∝ exp(−(i − j)² / 2 width²)`."""
    require_number("transition.width", width, "[0.1, inf)")
    _require_few(len(frequencies))
    places = torch.arange(len(frequencies), dtype=torch.float64)
    return _Rates(schedule, _balanced(torch.exp(-(((places[:, None] - places) / width) ** 2) / 2)))


def from_rates(
    schedule: Schedule, frequencies: Tensor, rates: Sequence[Sequence[float]] | None
) -> Transition:
    """Noise moves a variable from class i to j at the rate `rates[i][j]`."""
    _require_few(len(frequencies))
    if not isinstance(rates, list | tuple) or not all(isinstance(r, list | tuple) for r in rates):
        raise InputError("transition.rates must be a list of rows, or a CSV file of them.")
    for i, row in enumerate(rates):
        if len(row) != len(rates):
            raise InputError(
                f"transition.rates is not square: it has {len(rates)} rows, and row {i} has "
                f"{len(row)} entries."
            )
        for j, rate in enumerate(row):
            require_number(f"transition.rates[{i}][{j}]", rate, "(-inf, inf)")
            if i != j and rate < 0:
                raise InputError(f"transition.rates has a negative rate from {i} to {j}: {rate}.")
        if abs(math.fsum(row)) > 1e-5 * abs(row[i]):
            raise InputError(f"transition.rates: row {i} sums to {math.fsum(row):g}, not to 0.")
    if len(rates) != len(frequencies):
        raise InputError(
            f"transition.rates has {len(rates)} rows, but there are {len(frequencies)} classes."
        )
    if not any(map(any, rates)):
        raise InputError("transition.rates is all zero, so it adds no noise.")
    return _Rates(schedule, _balanced(torch.tensor(rates, dtype=torch.float64)))


def _require_few(classes: int) -> None:
    if classes > MAX_CLASSES:
        raise InputError(
            f"This transition takes at most {MAX_CLASSES} classes, and there are {classes:,}. "
            "Use uniform, marginal or absorbing noise."
        )


def _balanced(rates: Tensor) -> Tensor:
    """With the diagonal that makes each row sum to 0."""
    moves = rates.clone().fill_diagonal_(0)
    return moves - moves.sum(1).diag()


def _powers(matrix: Tensor, count: int) -> Tensor:
    powers = [torch.eye(len(matrix), dtype=matrix.dtype)]
    while len(powers) < count:
        powers.append(powers[-1] @ matrix)
    return torch.stack(powers)
