"""The one LightningDataModule."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from lightning import LightningDataModule
from torch.utils.data import DataLoader, Sampler

from ..diffusion.seeds import derive_seed
from ..diffusion.state import State
from .batching import Batching, group
from .dataset import Dataset


class DiffusionData(LightningDataModule):
    """Serves any `Dataset` as batches of `State`, in an order that the seed fixes.

    `position` says how many training batches have been used, so a resumed run goes on mid-epoch.
    """

    def __init__(
        self, dataset: Dataset, batching: Batching, seed: int, position: Callable[[], int] = int
    ) -> None:
        super().__init__()
        self._position = position
        self._dataset = dataset
        self._batching = batching
        self._seed = seed

    def train_dataloader(self) -> DataLoader:
        rows = self._dataset.rows["train"]
        return self._loader(np.tile(rows, math.ceil(self._batching.epoch_size / len(rows))), True)

    def val_dataloader(self) -> DataLoader:
        """Leaves out examples of a size or class that training lacks: they have no likelihood."""
        rows = self._dataset.rows["val"]
        covered = rows[self._dataset.info.covers(self._dataset.split("val"))]
        rows = covered if len(covered) else self._dataset.rows["train"]
        shuffled = np.random.default_rng(0).permutation(rows)
        return self._loader(np.resize(shuffled, self._batching.val_size), False)

    def _loader(self, rows: np.ndarray, shuffle: bool) -> DataLoader:
        variables = self._dataset.space.variables(self._dataset.examples.sizes)
        plan = _Plan(
            rows, variables, self._batching, self._seed if shuffle else None, self._position
        )
        return DataLoader(_Batches(self._dataset), sampler=plan, batch_size=None, collate_fn=_same)  # type: ignore[arg-type]


class _Plan(Sampler[np.ndarray]):
    """The rows of each batch. Every epoch has the same number of batches."""

    def __init__(
        self,
        rows: np.ndarray,
        variables: np.ndarray,
        batching: Batching,
        seed: int | None,
        position: Callable[[], int],
    ) -> None:
        self._rows, self._variables, self._batching, self._seed = rows, variables, batching, seed
        self._position = position
        self._length = len(self._cut(rows))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[np.ndarray]:
        if self._seed is None:
            yield from self._cut(self._rows)
            return
        epoch, start = divmod(self._position(), self._length)
        yield from self._epoch(self._seed, epoch)[start:]
        if start:  # Lightning's epochs are out of step with these, as after a change of batch size
            yield from self._epoch(self._seed, epoch + 1)[:start]

    def _epoch(self, seed: int, epoch: int) -> list[np.ndarray]:
        rng = np.random.default_rng(derive_seed(seed, "batches", epoch))
        batches = self._cut(rng.permutation(self._rows))
        return [batches[index] for index in rng.permutation(len(batches))]

    def _cut(self, rows: np.ndarray) -> list[np.ndarray]:
        groups = group(self._variables[rows], self._batching.max_variables, self._batching.size)
        return [rows[positions] for positions in groups]


class _Batches:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def __getitem__(self, rows: np.ndarray) -> State:
        return self._dataset.space.collate(self._dataset.examples.select(rows))


def _same(state: State) -> State:
    return state
