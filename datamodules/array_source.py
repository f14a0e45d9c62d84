"""The user's own integer arrays, and scikit-learn's digits."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..diffusion.errors import InputError, require_int
from .array_space import ArraySpace
from .dataset import Dataset, split_rows
from .examples import Examples
from .files import files_at, read_splits
from .sequence_source import MAX_LENGTH, MAX_VOCABULARY


def arrays(
    path: Any, max_length: int = MAX_LENGTH, split_seed: int = 0, held_out: float = 0.1
) -> Dataset:
    """Arrays or tensors of one shape, from a list or from `.npy` files with an example a row."""
    require_int("data.max_length", max_length, 1)
    notes: list[str] = []

    def read(source: Any) -> list[Any]:
        if isinstance(source, Path):
            return [row for file in files_at(source, [".npy"], notes) for row in read_npy(file)]
        return list(source)

    found = read_splits(path, read, notes)
    splits = list(found.values()) if isinstance(found, dict) else [found]
    items = [item for split in splits for item in split]
    stack = _stack(items, max_length)
    low, high = int(stack.min()), int(stack.max())
    if not 0 < high - low < MAX_VOCABULARY:
        raise InputError(
            f"The values run from {low} to {high}. There must be 2 to {MAX_VOCABULARY:,} levels."
        )
    space = ArraySpace(
        list(stack.shape[1:]), low, high, stack.dtype.name, torch.is_tensor(items[0])
    )
    stack = stack.astype(np.int64)
    sizes = np.full(len(stack), stack[0].size)
    examples = Examples.end_to_end("cells", sizes, stack.ravel() - low)
    rows = split_rows([len(split) for split in splits], split_seed, held_out)
    return Dataset(space, examples, rows, notes, list(stack))


def digits(threshold: int | None = None, split_seed: int = 0, held_out: float = 0.1) -> Dataset:
    """1,797 images of 8 × 8 cells and 17 grey levels (Alpaydin and Kaynak 1998), with labels.

    With `threshold`, a cell is 1 from that level up, and else 0.
    """
    from sklearn.datasets import load_digits

    bundled = load_digits()
    images = bundled.images
    if threshold is not None:
        require_int("data.threshold", threshold, 1, 16)
        images = images >= threshold
    dataset = arrays(images.astype(np.int64), split_seed=split_seed, held_out=held_out)
    return dataset.labelled("digit", bundled.target)


def read_npy(path: Path) -> np.ndarray:
    try:
        stored = np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} is not a readable .npy file of numbers: {error}") from None
    if getattr(stored, "ndim", 0) < 2:
        raise InputError(f"{path} must hold one array, with an example along its first axis.")
    return stored


def _stack(items: list[Any], max_length: int) -> np.ndarray:
    if not items:
        raise InputError("There are no arrays.")
    shape = tuple(np.shape(items[0]))
    if not shape or not 1 <= np.prod(shape) <= max_length:
        raise InputError(
            f"An example has the shape {shape}. It must be an array of 1 to {max_length:,} cells "
            "(data.max_length)."
        )
    for index, item in enumerate(items):
        if tuple(np.shape(item)) != shape:
            raise InputError(
                f"Array {index} has the shape {tuple(np.shape(item))}, but array 0 has {shape}. "
                "For sequences of different lengths, use experiment=sequences."
            )
    stack = np.stack([np.asarray(item) for item in items])
    whole = stack.dtype.kind == "f" and np.isfinite(stack).all() and (stack == stack.round()).all()
    if stack.dtype.kind not in "biu" and not whole:
        raise InputError("Arrays must hold whole numbers. Quantise other values first.")
    return stack
