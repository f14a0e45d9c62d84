"""What the runner asks of an evaluation, and what all evaluations share."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

Item = TypeVar("Item")
Judge = Callable[[Any], Any]
"""Computes a sample's label, or gives `None` where the sample has none."""


class Picture(NamedTuple):
    """An image, or a `.txt` file that is shown as text."""

    path: Path
    caption: str


class Evaluation(ABC):
    """Scores and draws samples. It is built once, from `reference` and `train` examples."""

    small_pictures = False

    @abstractmethod
    def score(self, samples: Sequence[Any]) -> dict[str, Any]:
        """Flat headline figures, with `intervals` and `protocol` beside them."""

    @abstractmethod
    def draw(self, samples: Sequence[Any], folder: Path) -> list[Picture]: ...

    @abstractmethod
    def grid(self, groups: Mapping[str, Sequence[Any]], stem: Path) -> Path:
        """Show named groups of samples, in a file that is `stem` with some suffix."""

    @abstractmethod
    def emerge(self, frames: Sequence[tuple[int, Any]], folder: Path) -> Picture:
        """Show one sample at the times `t` of its frames `(t, decoded)`."""

    def judge(self, name: str, classes: Sequence[Any], codes: np.ndarray) -> Judge | None:
        """How to compute the label of that name, if that is known. `codes` are those of `train`."""
        return None


def property_judge(name: str, properties: Mapping[str, Judge]) -> Judge | None:
    """The property that a label is named after, whatever its letter case and punctuation."""
    return properties.get(re.sub(r"[\W_]", "", name).lower())


def thin(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many items, evenly spaced."""
    kept = np.linspace(0, len(items) - 1, min(len(items), most)).round()
    return [items[int(index)] for index in kept]


def repeats(samples: Sequence[Hashable], train: Collection[Hashable] | None) -> dict[str, Any]:
    """The outcomes `unique` and, given a training set, `novel`."""
    first = {sample: index for index, sample in reversed(list(enumerate(samples)))}
    outcomes = {"unique": [first[sample] == index for index, sample in enumerate(samples)]}
    return outcomes if train is None else outcomes | {"novel": [s not in train for s in samples]}


def shares(outcomes: dict[str, Iterable[bool]]) -> dict[str, Any]:
    """Each share of true outcomes, with its 95% Wilson interval. No outcomes give no share."""
    metrics: dict[str, Any] = {}
    intervals = {}
    z = 1.959964
    for name, each in outcomes.items():
        flags = list(each)
        if flags:
            n, p = len(flags), sum(flags) / len(flags)
            centre, half = p + z**2 / (2 * n), z * math.sqrt(p * (1 - p) / n + z**2 / (4 * n**2))
            low, high = ((centre + sign * half) / (1 + z**2 / n) for sign in (-1, 1))
            metrics[name], intervals[name] = p, [max(0.0, min(low, p)), min(1.0, max(high, p))]
    return metrics | {"intervals": intervals}


def mean_interval(values: Sequence[float]) -> list[float]:
    """The 95% Student interval of the mean of two or more values that cannot be negative."""
    from scipy.special import stdtrit

    n, mean = len(values), sum(values) / len(values)
    error = math.sqrt(sum((value - mean) ** 2 for value in values) / (n * (n - 1)))
    return [max(0.0, mean + float(stdtrit(n - 1, tail)) * error) for tail in (0.025, 0.975)]
