"""What a model needs to know of its training data."""

from dataclasses import asdict, dataclass
from typing import Any, cast

import numpy as np
import torch

from .array_space import ArraySpace
from .examples import Examples
from .graph_space import GraphSpace
from .labels import Labels
from .molecule_space import MoleculeSpace
from .pyg import PygSpace
from .sequence_space import SequenceSpace
from .space import Space

_SPACES: dict[str, type[Space]] = {
    space.kind: space for space in (GraphSpace, PygSpace, MoleculeSpace, SequenceSpace, ArraySpace)
}


@dataclass(frozen=True)
class DataInfo:
    """The space, how often each class of each field occurs, and how often each size does."""

    space: Space
    counts: dict[str, list[int]]
    sizes: dict[int, int]
    labels: Labels | None = None

    @classmethod
    def of(cls, space: Space, train: Examples, labels: Labels | None = None) -> "DataInfo":
        counts = {}
        for name, widths in space.widths(train.sizes).items():
            seen = np.bincount(train.fields[name].data, minlength=len(space.classes[name]))
            seen[0] = widths.sum() - seen[1:].sum()
            counts[name] = seen.tolist()
        sizes, times = np.unique(train.sizes, return_counts=True)
        return cls(space, counts, dict(zip(sizes.tolist(), times.tolist(), strict=True)), labels)

    @property
    def num_classes(self) -> dict[str, int]:
        """K for each field that is diffused, which is each with more than one class."""
        return {name: len(seen) for name, seen in self.counts.items() if len(seen) > 1}

    @property
    def widths(self) -> dict[str, int]:
        """The most variables that each field has in a training example."""
        return self.space.widths(max(self.sizes))

    def size_nll(self, sizes: np.ndarray) -> torch.Tensor:
        """`−log p(size)`."""
        seen = torch.tensor([self.sizes.get(n, 0) for n in sizes.tolist()], dtype=torch.float64)
        return (sum(self.sizes.values()) / seen).log()

    def covers(self, examples: Examples) -> np.ndarray:
        """For each example, whether its size and all its classes occur in the training data."""
        covered = np.isin(examples.sizes, list(self.sizes))
        for name, widths in self.space.widths(examples.sizes).items():
            matrix, unseen = examples.fields[name], np.array(self.counts[name]) == 0
            stored = np.diff(matrix.indptr)
            covered[np.repeat(np.arange(len(examples)), stored)[unseen[matrix.data]]] = False
            if unseen[0]:
                covered &= stored == widths
        return covered

    def to_plain(self) -> dict[str, Any]:
        space = {"kind": self.space.kind, **asdict(cast(Any, self.space))}
        labels = self.labels and asdict(self.labels)
        return {"space": space, "counts": self.counts, "sizes": self.sizes, "labels": labels}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "DataInfo":
        space = dict(plain["space"])
        labels = Labels(**plain["labels"]) if plain.get("labels") else None
        return cls(_SPACES[space.pop("kind")](**space), plain["counts"], plain["sizes"], labels)
