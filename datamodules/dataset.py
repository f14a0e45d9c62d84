"""What a data source returns."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..diffusion.errors import InputError, abridge, require_int, require_number
from .batching import group
from .examples import Examples
from .info import DataInfo
from .labels import Labels, plain_label
from .space import Space

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Dataset:
    """Encoded examples, split three ways.

    Attributes:
        rows: Which of `examples` each of `train`, `val` and `test` holds.
        notes: What was left out or changed while reading.
        originals: The examples as `space.scored` would give them, where that saves time.
        origins: Which of the items that were passed in each example is from, unless each is one.
    """

    space: Space
    examples: Examples
    rows: Mapping[str, np.ndarray]
    notes: Sequence[str] = field(default_factory=list)
    originals: Sequence[Any] | None = None
    origins: np.ndarray | None = None
    labels: Labels | None = None

    def labelled(self, name: str, values: Sequence[Any], kind: str = "auto") -> "Dataset":
        """With a label for each example. `None`, NaN and empty text are no label."""
        values = [plain_label(v, f"The {name} of example {i}") for i, v in enumerate(values)]
        train = self.rows["train"]
        labels = Labels.of(name, [values[row] for row in train], self.examples.sizes[train], kind)
        if not labels.classes and (texts := [v for v in values if isinstance(v, str)]):
            raise InputError(f"data.label={name} is a number in training, but {texts[0]!r} too.")
        codes, notes = labels.codes(values), [labels.summary()]
        if missing := values.count(None):
            notes.append(f"Examples with no label, used without one: {missing:,}.")
        if unseen := int(np.isnan(codes).sum()) - missing:
            notes.append(f"Held-out examples with a label that training lacks: {unseen:,}.")
        examples = replace(self.examples, labels=codes)
        return replace(self, examples=examples, labels=labels, notes=[*notes, *self.notes])

    def with_label(self, value: Any) -> "Dataset":
        """Each split cut down to one class, if all three have it."""
        if self.labels is None or self.examples.labels is None or not self.labels.classes:
            return self
        chosen = self.examples.labels == self.labels.classes.index(value)
        rows = {name: rows[chosen[rows]] for name, rows in self.rows.items()}
        return replace(self, rows=rows) if all(map(len, rows.values())) else self

    def split(self, name: str) -> Examples:
        return self.examples.select(self.rows[name])

    def items(self, name: str | None = None) -> Iterator[Any]:
        """A split's examples, or all of them, as they are modelled: for scoring."""
        rows = self.rows[name] if name else np.arange(len(self.examples))
        if self.originals is not None:
            yield from (self.originals[row] for row in rows.tolist())
            return
        decoded: dict[int, Any] = {}
        for part in group(self.space.variables(self.examples.sizes[rows]), 1 << 20, len(rows)):
            state = self.space.collate(self.examples.select(rows[part]))
            decoded |= zip(part.tolist(), self.space.decode(state), strict=True)
        yield from map(decoded.pop, range(len(rows)))

    @cached_property
    def info(self) -> DataInfo:
        return DataInfo.of(self.space, self.split("train"), self.labels)

    @property
    def fingerprint(self) -> str:
        """Identifies the training split and the meaning of its classes."""
        identity = repr(self.space.classes) + self.split("train").digest()
        identity += repr(self.labels.classes) if self.labels else ""
        return hashlib.sha256(identity.encode()).hexdigest()

    def summary(self) -> list[str]:
        sizes = self.examples.sizes
        parts = ", ".join(f"{len(self.rows[name]):,} {name}" for name in SPLITS)
        lines = [f"Examples: {len(sizes):,} ({parts}), of size {sizes.min()} to {sizes.max()}."]
        for name in self.info.num_classes:
            counts = zip(self.space.classes[name], self.info.counts[name], strict=True)
            listed = abridge([f"{_shown(label)} ({count:,})" for label, count in counts])
            lines.append(f"Classes of {name} in training: {listed}.")
        if np.array_equal(self.rows["train"], self.rows["val"]):
            lines.append("Too few examples to hold any out: val and test are the training set.")
        return [*lines, *self.notes]


def random_split(count: int, seed: int = 0, held_out: float = 0.1) -> dict[str, np.ndarray]:
    """Hold out a share for `val` and the same for `test`. Under five examples, hold out none."""
    require_int("data.split_seed", seed, 0)
    require_number("data.held_out", held_out, "(0, 0.4]")
    if count < 5:
        return dict.fromkeys(SPLITS, np.arange(count))
    order, held = np.random.default_rng(seed).permutation(count), math.ceil(count * held_out)
    if count <= 2 * held:
        raise InputError(f"data.held_out={held_out} leaves none of {count} examples to train on.")
    parts = order[2 * held :], order[:held], order[held : 2 * held]
    return dict(zip(SPLITS, map(np.sort, parts), strict=True))


def split_rows(lengths: Sequence[int], seed: int, held_out: float) -> dict[str, np.ndarray]:
    """The rows of three splits that are stored one after the other, or a random split of one."""
    if len(lengths) == 1:
        return random_split(lengths[0], seed, held_out)
    if 0 in lengths:
        raise InputError(f"The {SPLITS[list(lengths).index(0)]} split is empty.")
    return dict(zip(SPLITS, np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:2]), strict=True))


def _shown(name: Any) -> str:
    """White space and control characters in quotes, so that they can be seen."""
    return str(name) if str(name).strip() and str(name).isprintable() else repr(name)
