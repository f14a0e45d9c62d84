"""Tables as people save them: any common separator, empty rows, titles above the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..diffusion.errors import InputError
from .files import read_text

HEAD = 50
"""How many rows are searched for the separator and the header."""

_NUMBER = re.compile(r"-?(0|[1-9]\d*)?([.,]\d+)?(?<=\d)([eE][-+]?\d+)?")
_MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "-")
_FORMULA = r"'*[=+\-@\t\r]"


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_rows(path: Path) -> list[Row]:
    """The rows that are not empty, with their cells stripped."""
    text = read_text(path)

    def regularity(separator: str) -> tuple[int, int]:
        head = islice(_rows(path, text[:200_000], separator, strict=False), HEAD)
        widths = Counter(len(row.cells) for row in head if len(row.cells) > 1)
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
        return count, width

    # On a tie the comma loses: beside another separator it is usually a decimal mark.
    rows = list(_rows(path, text, max("\t;|,", key=regularity), strict=True))
    if not rows:
        raise InputError(f"{path}: the file is empty.")
    return rows


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            # An unclosed quote runs to the end of the file, and would swallow the rows on its way.
            if strict and reader.line_num > line and cells and text.endswith(cells[-1]):
                raise csv.Error("a quote is never closed")
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}, line {line}: {error}.") from None


def column_key(name: object) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", str(name)).casefold()


def find_column(path: Path, header: Row, names: Collection[object]) -> int | None:
    """The one column that has one of these names."""
    keys = {column_key(name) for name in names}
    found = [index for index, cell in enumerate(header.cells) if column_key(cell) in keys]
    if len(found) > 1:
        raise InputError(
            f"{path}, line {header.line}: the columns {[header.cells[i] for i in found]} "
            "mean the same. Rename one."
        )
    return found[0] if found else None


def typed(cells: list[str]) -> list[Any]:
    """A column as numbers if all of it is numbers, else as text. An empty cell is `None`."""
    filled = [cell for cell in cells if cell]
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", cell) for cell in filled):
        return [int(cell) if cell else None for cell in cells]
    if all(map(_NUMBER.fullmatch, filled)):
        return [float(cell.replace(",", ".")) if cell else None for cell in cells]
    return [unguard(cell) or None for cell in cells]


def label_column(path: Path, header: Row, rows: Sequence[Row], name: str) -> tuple[int, list[Any]]:
    """The column of that name, and its labels."""
    index = find_column(path, header, [name])
    if index is None:
        raise InputError(
            f"data.label: {path}, line {header.line} has no column {name!r}, only {header.cells}."
        )
    for row in rows:
        if any(row.cells[len(header.cells) :]):
            raise InputError(f"{path}, line {row.line}: there are more cells than columns.")
    return index, typed_labels(path, [(row.line, row.cell(index)) for row in rows])


def typed_labels(path: Path, cells: Sequence[tuple[int, str]]) -> list[Any]:
    """Labels from `(line, text)`. Among numbers, `NA` and its like are no label."""
    texts = ["" if text.lower() in _MISSING else text.removeprefix("+") for _, text in cells]
    numbers = [text for text in texts if _NUMBER.fullmatch(text)]
    if 2 * len(numbers) <= sum(map(bool, texts)):
        return typed([text for _, text in cells])
    commas = [text for text in numbers if "," in text]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) for text in commas):
        raise InputError(
            f"{path}, line {cells[texts.index(commas[0])][0]}: the comma in {commas[0]} could be a "
            "decimal or a thousands mark. Save the column with decimal points and no other mark."
        )
    values = iter(typed(numbers))
    return [next(values) if _NUMBER.fullmatch(text) else unguard(text) or None for text in texts]


def read_matrix(path: Path) -> list[list[float]]:
    """Rows of numbers alone. Titles and a header above them are passed over."""
    matrix = []
    for line, cells in read_rows(path):
        cells = " ".join(cells).split()
        numbers = [_NUMBER.fullmatch(cell.removeprefix("+").rstrip(".")) for cell in cells]
        if all(numbers):
            matrix.append([float(cell.replace(",", ".")) for cell in cells])
        elif matrix or 2 * numbers.count(None) < len(cells):
            odd = cells[numbers.index(None)]
            raise InputError(f"{path}, line {line}: {odd!r} is not a number.")
    if not matrix:
        raise InputError(f"{path}: no row holds numbers alone.")
    return matrix


def format_rows(rows: Iterable[Iterable[object]], separator: str) -> str:
    """CSV in which no text is a spreadsheet formula: such text gets an apostrophe before it."""
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell for cell in row]
        for row in rows
    )
    return out.getvalue()


def unguard(cell: str) -> str:
    """Undo the apostrophe of `format_rows`."""
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell
