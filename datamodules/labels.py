"""What a model knows of its examples' labels."""

import math
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..diffusion.errors import InputError, abridge

MAX_CLASSES = 1000

_MOST_WHOLE_CLASSES = 20
_MAX_BINS, _MIN_BIN = 64, 20


@dataclass(frozen=True)
class Labels:
    """A label is a class or a number. Its code is the class's index, or the standardised number.

    Attributes:
        classes: Empty for numbers.
        quantiles: For numbers, the ends of bins that hold equally many training examples.
        sizes: The histogram of sizes for each class or bin.
    """

    name: str
    classes: list[Any]
    mean: float
    std: float
    quantiles: list[float]
    sizes: list[dict[int, int]]

    @classmethod
    def of(cls, name: str, values: Sequence[Any], sizes: np.ndarray, kind: str) -> "Labels":
        """From the training examples' labels, among which `None` is no label."""
        known = [value for value in values if value is not None]
        if not known:
            raise InputError(f"data.label: no training example has a label {name!r}.")
        sizes = sizes[[value is not None for value in values]]
        if _is_numeric(name, known, kind):
            numbers = np.array(known, dtype=np.float64)
            bins = min(_MAX_BINS, max(1, len(known) // _MIN_BIN))
            ends = np.quantile(numbers, np.linspace(0, 1, bins + 1), method="nearest").tolist()
            labels = cls(name, [], float(numbers.mean()), float(numbers.std()) or 1.0, ends, [])
            groups = labels._bin(numbers)
        else:
            classes = sorted(set(known), key=lambda value: (isinstance(value, str), value))
            if len(classes) > MAX_CLASSES:
                raise InputError(
                    f"data.label={name} has {len(classes):,} classes; the limit is {MAX_CLASSES:,}."
                )
            labels = cls(name, classes, 0.0, 1.0, [], [])
            groups, bins = labels.codes(known).astype(int), len(classes)
        labels.sizes.extend(dict(Counter(sizes[groups == k].tolist())) for k in range(bins))
        return labels

    def codes(self, values: Sequence[Any]) -> np.ndarray:
        """NaN stands for no label, and for a class that training lacks."""
        if self.classes:
            numbers = {name: k for k, name in enumerate(self.classes)}
            return np.array([numbers.get(value, np.nan) for value in values], dtype=np.float64)
        return (np.array(values, dtype=np.float64) - self.mean) / self.std

    def requested(self, values: Sequence[Any]) -> list[Any]:
        """Check labels that a user asks for. The command line cannot tell `1` from `"1"`."""
        values = [plain_label(value, "label") for value in values]
        if self.classes:
            names = {str(name): name for name in self.classes} | {n: n for n in self.classes}
            for value in values:
                if value not in names and str(value) not in names:
                    raise InputError(
                        f"label: the model knows no {self.name} {value!r}. "
                        f"It knows {abridge(self.classes, 50)}."
                    )
            return [names[value if value in names else str(value)] for value in values]
        low, high = self.quantiles[0], self.quantiles[-1]
        span = f"In training, {self.name} ran from {low:g} to {high:g}."
        for value in values:
            if type(value) not in (int, float):
                raise InputError(f"label must be a number, not {value!r}. {span}")
        if outside := [value for value in values if not low <= value <= high]:
            warnings.warn(f"label={outside[0]} is outside the training range. {span}", stacklevel=2)
        return values

    def sizes_of(self, value: Any) -> dict[int, int]:
        if self.classes:
            return self.sizes[self.classes.index(value)]
        return self.sizes[self._bin(np.clip(value, self.quantiles[0], self.quantiles[-1]))]

    def typical(self) -> list[Any]:
        """Every class, or five numbers from the middle four fifths of the training range."""
        if self.classes:
            return self.classes
        numbers = np.quantile(self.quantiles, [0.1, 0.3, 0.5, 0.7, 0.9])
        digits = 2 - math.floor(math.log10(self.std))
        rounded = numbers.round(digits).clip(self.quantiles[0], self.quantiles[-1])
        return np.unique(rounded).tolist()

    def summary(self) -> str:
        if not self.classes:
            low, high = self.quantiles[0], self.quantiles[-1]
            return f"Label {self.name}: a number from {low:.4g} to {high:.4g} in training."
        counts = (sum(sizes.values()) for sizes in self.sizes)
        listed = [f"{name} ({n:,})" for name, n in zip(self.classes, counts, strict=True)]
        looks = Counter(map(_look, self.classes))
        alike = [repr(name) for name in self.classes if looks[_look(name)] > 1]
        doubt = f" These look alike, and are kept apart: {abridge(alike)}." if alike else ""
        return f"Label {self.name}: the classes {abridge(listed)} in training.{doubt}"

    def _bin(self, numbers: Any) -> Any:
        """Each bin's upper end is a training label, so that no bin that can be reached is empty."""
        return np.searchsorted(self.quantiles[1:], numbers)


def plain_label(value: Any, where: str) -> Any:
    """A label as text, a finite number or a boolean, or `None` if it is missing."""
    if hasattr(value, "item") and math.prod(value.shape) == 1:
        value = value.item()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if type(value) not in (str, int, float, bool) or value in (math.inf, -math.inf):
        raise InputError(f"{where} must be one class or one finite number, not {value!r}.")
    return None if value == "" else value


def _look(name: Any) -> str:
    return unicodedata.normalize("NFKC", str(name)).casefold().strip(" .")


def _is_numeric(name: str, values: Sequence[Any], kind: str) -> bool:
    if kind not in ("auto", "class", "number"):
        raise InputError(f"data.label_type must be auto, class or number, not {kind!r}.")
    if kind == "class":
        return False
    numbers = {value for value in values if type(value) in (int, float)}
    measured = len(numbers) > _MOST_WHOLE_CLASSES or any(number % 1 for number in numbers)
    if (measured or kind == "number") and (others := set(values) - numbers):
        listed = abridge(sorted(map(repr, others)), 5)
        raise InputError(
            f"data.label={name} has values that are not numbers: {listed}. "
            "Correct or empty them, or set data.label_type=class."
        )
    return measured or kind == "number"
