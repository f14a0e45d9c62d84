"""One request for samples: its labels, its given part and its constraints."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..datamodules.graph_space import GraphSpace
from ..datamodules.info import DataInfo
from ..diffusion.completion import Completion
from ..diffusion.d3pm import D3PM
from ..diffusion.errors import InputError, abridge, require_int, require_number
from ..diffusion.guidance import Guided
from ..diffusion.sampling import Hook
from ..diffusion.seeds import stream
from ..diffusion.state import Denoiser
from .constraints import Constraints
from .given import read_given
from .projection import Projection, Projector

MAX_SAMPLES = 1_000_000


class Request:
    """Checks everything before sampling, and draws the sizes. See `TrainedModel.sample`.

    Attributes:
        labels: Each sample's label, if any was asked for.
        changed: Fills up while sampling: how many variables the constraints changed in a sample.
    """

    def __init__(
        self,
        info: DataInfo,
        count: int,
        seed: int,
        max_size: int,
        *,
        size: int | None = None,
        label: Any = None,
        guidance: float | None = None,
        given: Any = None,
        open_pairs: Any = None,
        hole: str | None = None,
        constraints: Any = None,
    ) -> None:
        require_int("num_samples", count, 1, MAX_SAMPLES)
        require_int("seed", seed, 0)
        if size is not None:
            require_int("size", size, 1, max_size)
            info.space.require_size(size)
        self.seed, self._info, self._size = seed, info, size
        self.labels = self._checked_labels(label, count)
        if guidance is not None and self.labels is None:
            raise InputError("guidance needs a label.")
        self._guidance = 1.0 if guidance is None else guidance
        require_number("guidance", self._guidance, "[0, 100]")

        if given is None and (open_pairs is not None or hole is not None):
            raise InputError("open_pairs and hole need given.")
        self._given = None if given is None else read_given(info, given, open_pairs, hole)
        if self._given and self._given.size > (size or max_size):
            limit = f"size={size}" if size else f"the model's limit of {max_size}"
            raise InputError(f"given has size {self._given.size}, which is larger than {limit}.")

        self._projector = None
        self.changed: list[int] = []
        if constraints is not None and constraints not in ([], ()):
            if not isinstance(info.space, GraphSpace):
                raise InputError("constraints are for graphs and molecules.")
            rules = Constraints(info.space, constraints)
            self._projector = Projector(info.space, info.counts, rules, self._given)
        self.sizes = self._draw_sizes(count)

    def codes(self, rows: np.ndarray) -> np.ndarray | None:
        if self.labels is None or self._info.labels is None:
            return None
        return self._info.labels.codes([self.labels[row] for row in rows])

    def guide(self, denoiser: Denoiser) -> Denoiser:
        return denoiser if self.labels is None else Guided(denoiser, self._guidance)

    def hooks(self, d3pm: D3PM, device: torch.device) -> list[Hook]:
        """New ones for each batch."""
        hooks: list[Hook] = []
        if self._given:
            allowed = self._given.allowed.items()
            hooks.append(Completion(d3pm, {k: torch.from_numpy(v).to(device) for k, v in allowed}))
        if self._projector:
            hooks.append(Projection(self._projector, self.changed))
        return hooks

    def describe(self) -> dict[str, Any]:
        """What `metrics.json` says of the request, once it is sampled."""
        protocol = {"num_samples": len(self.sizes), "seed": self.seed, "size": self._size}
        described: dict[str, Any] = {"protocol": protocol}
        if self.labels is not None:
            asked = list(dict.fromkeys(self.labels))
            label = asked[0] if len(asked) == 1 else abridge(asked)
            described["protocol"] |= {"label": label, "guidance": self._guidance}
        if self._given:
            protocol["given_size"] = self._given.size
        if self._projector:
            described["constraints"] = {
                "names": self._projector.constraints.names,
                "changed_variables": sum(self.changed),
                "changed_samples": sum(map(bool, self.changed)),
            }
        return described

    def _checked_labels(self, label: Any, count: int) -> list[Any] | None:
        if label is None:
            return None
        if self._info.labels is None:
            raise InputError("label: the model was trained without labels (data.label).")
        several = isinstance(label, list | tuple | range) or np.ndim(label) > 0
        asked = self._info.labels.requested(list(label) if several else [label])
        if not 1 <= len(asked) <= count:
            raise InputError(f"label lists {len(asked)} labels for {count} samples.")
        return [asked[index % len(asked)] for index in range(count)]

    def _draw_sizes(self, count: int) -> np.ndarray:
        labels, sizes = self._info.labels, np.zeros(count, dtype=np.int64)
        if labels is None or self.labels is None or self._guidance == 0:
            histograms = [self._info.sizes] * count
        else:
            known = {value: labels.sizes_of(value) for value in set(self.labels)}
            histograms = [known[value] for value in self.labels]
        groups: dict[int, list[int]] = {}
        for row, histogram in enumerate(histograms):
            groups.setdefault(id(histogram), []).append(row)
        generator = stream(self.seed, "sizes")
        for rows in groups.values():
            weights = self._with_room(histograms[rows[0]])
            chances = torch.tensor(list(weights.values()), dtype=torch.float64)
            picks = torch.multinomial(chances, len(rows), replacement=True, generator=generator)
            sizes[rows] = np.array(list(weights))[picks.numpy()]
        return sizes

    def _with_room(self, preferred: dict[int, int]) -> dict[int, int]:
        """The first choice of sizes at which the request can be met, with their weights."""
        least = self._given.size if self._given else 0
        choices: Sequence[dict[int, int]] = [
            {size: n for size, n in histogram.items() if size > least}
            for histogram in (preferred, self._info.sizes)
        ]
        if self._size:
            choices = [{self._size: 1}]
        elif self._given and self._given.has_holes:
            choices = [{least: 1}, *choices]
        elif not any(choices):
            raise InputError(
                f"given has size {least}, and no training example is larger. Choose a size."
            )
        for choice in choices:
            fit = {
                s: n
                for s, n in choice.items()
                if not self._projector or self._projector.can_hold(s)
            }
            if fit:
                return fit
        assert self._projector is not None
        tried = sorted({size for choice in choices for size in choice})
        raise self._projector.refusal(f"size {abridge(tried, 8)}")
