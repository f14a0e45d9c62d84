"""A split of a data set, stored compactly."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse


class Example(NamedTuple):
    """One encoded example: its size and, for each field, its variables that are not class 0."""

    size: int
    fields: Mapping[str, Mapping[int, int]]


@dataclass(frozen=True)
class Examples:
    """Encoded examples: their sizes, and a sparse matrix a field with a row for each example.

    `labels` are codes, with NaN for an example that has none.
    """

    sizes: np.ndarray
    fields: Mapping[str, sparse.csr_array]
    labels: np.ndarray | None = None

    @classmethod
    def collect(cls, examples: Iterable[Example], names: Iterable[str]) -> "Examples":
        sizes = []
        parts: dict[str, tuple[list[int], list[int], list[int]]] = {
            name: ([], [], [0]) for name in names
        }
        for example in examples:
            sizes.append(example.size)
            for name, (values, positions, ends) in parts.items():
                values.extend(example.fields[name].values())
                positions.extend(example.fields[name])
                ends.append(len(values))
        fields = {}
        for name, part in parts.items():
            shape = (len(sizes), max(part[1], default=0) + 1)
            fields[name] = sparse.csr_array(part, shape=shape, dtype=np.int32)
            fields[name].eliminate_zeros()
            fields[name].sort_indices()
        return cls(np.array(sizes, dtype=np.int64), fields)

    @classmethod
    def end_to_end(cls, name: str, sizes: np.ndarray, values: np.ndarray) -> "Examples":
        """Examples of one field, whose variables follow each other in `values`."""
        ends = np.concatenate([[0], sizes.cumsum()])
        positions = np.arange(len(values)) - np.repeat(ends[:-1], sizes)
        shape = (len(sizes), sizes.max(initial=1))
        matrix = sparse.csr_array((values.astype(np.int32), positions, ends), shape=shape)
        matrix.eliminate_zeros()
        return cls(sizes.astype(np.int64), {name: matrix})

    def __len__(self) -> int:
        return len(self.sizes)

    def select(self, rows: Sequence[int] | np.ndarray) -> "Examples":
        rows = np.asarray(rows, dtype=np.int64)
        fields = {name: matrix[rows] for name, matrix in self.fields.items()}
        labels = None if self.labels is None else self.labels[rows]
        return Examples(self.sizes[rows], fields, labels)

    def dense(self, name: str, width: int) -> np.ndarray:
        """One field as `(examples, width)`, padded with class 0."""
        matrix = self.fields[name]
        parts = (matrix.data, matrix.indices, matrix.indptr)
        return sparse.csr_array(parts, shape=(len(self), max(width, 1))).toarray()[:, :width]

    def digest(self) -> str:
        arrays = [self.sizes]
        for matrix in self.fields.values():
            arrays += [matrix.indptr, matrix.indices, matrix.data]
        if self.labels is not None:  # in float32, since a mean's last digits depend on the machine
            arrays.append(self.labels.astype(np.float32).view(np.int32))
        return hashlib.sha256(np.concatenate(arrays).astype("<i8").tobytes()).hexdigest()
