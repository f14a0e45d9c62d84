"""Reading molecules from `.smi`, `.csv`, `.tsv` and `.sdf` files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rdkit import Chem, rdBase

from ..diffusion.errors import InputError
from .files import numbered_lines, read_text, suffix_of
from .molecule_space import parse_smiles
from .tables import HEAD, Row, column_key, find_column, label_column, read_rows, typed_labels

SUFFIXES = (".smi", ".csv", ".tsv", ".sdf")


def read_smiles(path: Path, column: Any, notes: list[str]) -> Iterator[tuple[int, str]]:
    """Each record's line number and SMILES, which is empty or broken if the record is."""
    if suffix_of(path) == ".sdf":
        for line, record in _sdf_records(path):
            with rdBase.BlockLogs():
                mol = Chem.MolFromMolBlock(record)
            yield line, "" if mol is None else Chem.MolToSmiles(mol)
        return
    rows, start, index = _table(path, column)
    if start > 1:
        notes.append(f"Rows above the header of {path}, skipped: {start - 1}.")
    for row in rows[start:]:
        yield row.line, row.cell(index)


def read_labels(path: Path, column: Any, label: str) -> dict[int, Any]:
    """Each record's label, from a column or an SDF data item, by the record's line number."""
    if suffix_of(path) == ".sdf":
        items = {
            line: {column_key(k): v.strip() for k, v in re.findall(r"(?m)^>.*<(.+)>.*\n(.*)", text)}
            for line, text in _sdf_records(path)
        }
        if column_key(label) not in (known := set().union(*items.values())):
            raise InputError(f"data.label: {path} has no item {label!r}, only {sorted(known)}.")
        cells = [(line, data.get(column_key(label), "")) for line, data in items.items()]
        return dict(zip(items, typed_labels(path, cells), strict=True))
    rows, start, _ = _table(path, column)
    if start == 0 and find_column(path, rows[0], [label]) is None:
        raise InputError(f"data.label: {path} has no header with a column {label!r}.")
    header, body = rows[max(start, 1) - 1], rows[max(start, 1) :]
    _, labels = label_column(path, header, body, label)
    return dict(zip((row.line for row in body), labels, strict=True))


def _table(path: Path, column: Any) -> tuple[list[Row], int, int]:
    if suffix_of(path) == ".smi":
        rows = [Row(n, re.split(r"[\s,;]+", line)) for n, line in numbered_lines(path)]
    else:
        rows = read_rows(path)
    if not rows:
        raise InputError(f"{path}: the file is empty.")
    return rows, *_smiles_column(path, rows[:HEAD], column)


def _smiles_column(path: Path, head: list[Row], column: Any) -> tuple[int, int]:
    """The first row of data, and the column of SMILES."""

    def parses(rows: list[Row], index: int) -> list[bool]:
        return [parse_smiles(row.cell(index)) is not None for row in rows]

    width = max(len(row.cells) for row in head)
    if type(column) is int and 0 <= column < width:
        return 0, column
    named = []
    for position, row in enumerate(head):
        index = find_column(path, row, ["smiles" if column is None else column])
        if index is not None:
            named.append((position, index))
    # A title can hold the word too, so take the last such row that no molecule stands above.
    named = [
        (position, index) for position, index in named if not any(parses(head[:position], index))
    ]
    if named:
        return named[-1][0] + 1, named[-1][1]
    if column is None:
        likely = [i for i in range(width) if 2 * sum(parses(head, i)) >= len(head)]
        if len(likely) == 1 or width == 1 or suffix_of(path) == ".smi":
            return 0, likely[0] if likely else 0
    header = max(head, key=lambda row: sum(map(bool, row.cells)))
    problem = (
        "cannot tell which column has the SMILES" if column is None else f"no column {column!r}"
    )
    raise InputError(
        f"{path}, line {header.line}: {problem}. The columns are {header.cells}. "
        "Set data.smiles_column to a name, or to a number from 0."
    )


def _sdf_records(path: Path) -> Iterator[tuple[int, str]]:
    line = 1
    for record in re.split(r"(?m)^\$\$\$\$.*\n?", read_text(path)):
        if record.strip():
            yield line, record
        line += record.count("\n") + 1
