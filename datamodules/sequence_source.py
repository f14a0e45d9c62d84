"""The user's own sequences."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ..diffusion.errors import InputError, abridge, require_int
from .dataset import Dataset, split_rows
from .examples import Examples
from .files import files_at, read_splits
from .graph_source import as_list
from .sequence_readers import SUFFIXES, Record, read_sequences
from .sequence_space import SequenceSpace, tokenise

MAX_LENGTH = 2048
MAX_VOCABULARY = 65_536


def sequences(
    path: Any,
    tokens: str = "characters",
    column: str | int | None = None,
    chunk: int | None = None,
    max_length: int = MAX_LENGTH,
    split_seed: int = 0,
    held_out: float = 0.1,
    label: str | None = None,
    label_type: str = "auto",
) -> Dataset:
    """Sequences from a file or a folder, or from a list of strings or of lists of tokens."""
    if tokens not in ("characters", "words"):
        raise InputError(f"data.tokens must be characters or words, not {tokens!r}.")
    require_int("data.max_length", max_length, 1)
    if chunk is not None:
        require_int("data.chunk", chunk, 1, max_length)
    label = None if label is None else str(label)
    notes: list[str] = []

    def read(source: Any) -> list[Record]:
        if isinstance(source, Path):
            files = files_at(source, SUFFIXES, notes)
            return [
                r for file in files for r in read_sequences(file, column, label, bool(chunk), notes)
            ]
        if label:
            raise InputError("data.label names a column. For a list of sequences, pass labels=.")
        return [Record(f"sequence {index}", item) for index, item in enumerate(as_list(source))]

    found = read_splits(path, read, notes)
    splits = list(found.values()) if isinstance(found, dict) else [found]
    records = list(chain(*splits))
    form = _form(records, tokens)
    windows, origins = _cut(records, form, chunk, max_length, notes)
    ends = np.searchsorted(origins, np.cumsum([len(split) for split in splits]))
    rows = split_rows(np.diff(ends, prepend=0).tolist(), split_seed, held_out)

    space = SequenceSpace(_vocabulary(windows), form)
    sizes = np.array([len(window) for window in windows])
    values = np.fromiter(map(space.number, chain(*windows)), np.int32, sizes.sum())
    examples = Examples.end_to_end("tokens", sizes, values)
    dataset = Dataset(space, examples, rows, notes, windows, origins)
    if label:
        return dataset.labelled(label, [records[index].label for index in origins], label_type)
    return dataset


def _form(records: Sequence[Record], tokens: str) -> str:
    texts = [isinstance(record.item, str) for record in records]
    if any(texts) and not all(texts):
        odd = records[texts.index(not texts[0])]
        raise InputError(f"{odd.where}: sequences must be all text or all lists of tokens.")
    return tokens if all(texts) else "list"


def _cut(
    records: Sequence[Record], form: str, chunk: int | None, max_length: int, notes: list[str]
) -> tuple[list[Any], np.ndarray]:
    """Each example's tokens, and which record it is from. A last, shorter window is kept."""
    windows, origins, empty = [], [], []
    for index, (where, item, _) in enumerate(records):
        row = tokenise(item, form)
        if chunk is None and len(row) > max_length:
            raise InputError(
                f"{where}: {len(row):,} tokens are past the limit of {max_length:,}. Cut it into "
                "windows with data.chunk, or raise data.max_length; time grows with its square."
            )
        if form == "list" and (odd := [t for t in row if type(t) not in (str, int, bool)]):
            raise InputError(f"{where}: a token must be text or a whole number, not {odd[0]!r}.")
        if not row:
            empty.append(where)
        row, width = row if isinstance(row, str) else tuple(row), chunk or max_length
        for start in range(0, len(row), width):
            windows.append(row[start : start + width])
            origins.append(index)
    if not windows:
        raise InputError("There are no sequences, or all are empty.")
    if empty:
        notes.append(f"Empty sequences left out: {len(empty):,} ({abridge(empty, 5)}).")
    return windows, np.array(origins)


def _vocabulary(windows: Sequence[Any]) -> list[Any]:
    found = set(chain(*windows))
    if len(found) > MAX_VOCABULARY:
        raise InputError(
            f"There are {len(found):,} different tokens; the limit is {MAX_VOCABULARY:,}. "
            "Use data.tokens=characters, or merge rare words first."
        )
    if len(found) == 1:
        raise InputError(f"The only token is {found.pop()!r}, so there is nothing to learn.")
    return sorted(found, key=lambda token: (isinstance(token, str), token))
