"""Integer arrays of one shape as one field, `cells`, in row-major order."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch

from ..diffusion.errors import InputError
from ..diffusion.state import State
from .examples import Example
from .space import Space


@dataclass(frozen=True)
class ArraySpace(Space):
    """The classes are all whole numbers from `low` to `high`, so that neighbours stay neighbours.

    A decoded array is of int64. Where absorbing noise still masks it, it holds `high + 1`.
    """

    kind: ClassVar[str] = "arrays"

    shape: list[int]
    low: int
    high: int
    dtype: str = "int64"
    tensors: bool = False

    @property
    def classes(self) -> dict[str, list[Any]]:
        return {"cells": list(range(self.low, self.high + 1))}

    def widths(self, size: Any) -> dict[str, Any]:
        return {"cells": size}

    def encode_one(self, item: Any) -> Example:
        array = np.asarray(item)
        if list(array.shape) != self.shape:
            raise InputError(f"The model knows the shape {tuple(self.shape)}, not {array.shape}.")
        if len(unseen := array[~np.isin(array, self.classes["cells"])]):
            raise InputError(
                f"The model never saw the value {unseen[0]}. It knows {self.low} to {self.high}."
            )
        numbers = array.astype(np.int64).ravel() - self.low
        return Example(array.size, {"cells": dict(enumerate(numbers.tolist()))})

    def decode(self, state: State) -> list[np.ndarray]:
        return list(state["cells"].values.cpu().numpy().reshape(-1, *self.shape) + self.low)

    def present(self, decoded: np.ndarray) -> Any:
        array = decoded.astype(self.dtype)
        return torch.from_numpy(array) if self.tensors else array

    def require_size(self, size: int) -> None:
        if size != np.prod(self.shape):
            raise InputError(f"size cannot be chosen: every array is {tuple(self.shape)}.")
