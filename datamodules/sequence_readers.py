"""Reading sequences from text, FASTA, tables and JSON lines."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from ..diffusion.errors import InputError
from .files import numbered_lines, read_text, suffix_of
from .tables import HEAD, find_column, label_column, read_rows, typed_labels, unguard

FASTA = (".fasta", ".fa", ".fna", ".faa", ".fas")
TEXT = (".txt", ".text", ".md", ".seq", "")
SUFFIXES = (*TEXT, *FASTA, ".csv", ".tsv", ".jsonl")

_COLUMNS = ("sequence", "seq", "text")


class Record(NamedTuple):
    where: str
    item: Any
    label: Any = None


def read_sequences(
    path: Path, column: Any, label: str | None, whole: bool, notes: list[str]
) -> list[Record]:
    """The records of one file. With `whole`, a text file is one record, line ends included."""
    suffix = suffix_of(path)
    if suffix in FASTA:
        records = _fasta(path, label, notes)
    elif suffix in (".csv", ".tsv"):
        records = _table(path, column, label, notes)
    elif suffix == ".jsonl":
        records = [_json(f"{path}, line {n}", line, label) for n, line in numbered_lines(path)]
    elif label:
        raise InputError(f"data.label: {path} has no columns. Use CSV, FASTA or JSON lines.")
    else:
        records = _text(path, whole, notes)
    if not records:
        raise InputError(f"{path}: the file holds no sequence.")
    return records


def _text(path: Path, whole: bool, notes: list[str]) -> list[Record]:
    text = read_text(path)
    if re.match(r"\s*>.*\n\s*[A-Za-z*-]+[ \t]*(\n|$)", text):
        raise InputError(f"{path} looks like FASTA. Give it the suffix .fasta.")
    if whole:
        return [Record(str(path), text)] if text.strip() else []
    lines = [(n, line) for n, line in enumerate(text.split("\n"), start=1) if line.strip()]
    if padded := sum(line != line.strip() for _, line in lines):
        notes.append(f"Lines stripped of white space at their ends, in {path}: {padded:,}.")
    return [Record(f"{path}, line {n}", line.strip()) for n, line in lines]


def _fasta(path: Path, label: str | None, notes: list[str]) -> list[Record]:
    """A label is a `name=value` word of the header."""
    entries: list[tuple[int, str, list[str]]] = []
    for number, line in numbered_lines(path):
        if line.startswith(">"):
            entries.append((number, line, []))
        elif not line.startswith(";"):
            if not entries:
                raise InputError(f"{path}, line {number}: FASTA starts with a > header.")
            entries[-1][2].extend(line.split())
    texts = ["".join(parts) for _, _, parts in entries]
    if lower := sum(text != text.upper() for text in texts):
        notes.append(f"Sequences put in upper case, in {path}: {lower:,}.")
    pattern = re.compile(rf"(?i)(?<!\w){re.escape(label or '')}=([^\s|;\]]*)")
    cells = [(n, "".join(pattern.findall(head)[:1]) if label else "") for n, head, _ in entries]
    return [
        Record(f"{path}, line {n}", text.upper(), value)
        for (n, _), text, value in zip(cells, texts, typed_labels(path, cells), strict=True)
    ]


def _table(path: Path, column: Any, label: str | None, notes: list[str]) -> list[Record]:
    rows = read_rows(path)
    width = max(len(row.cells) for row in rows[:HEAD])
    if type(column) is int and 0 <= column < width and not label:
        return [Record(f"{path}, line {row.line}", unguard(row.cell(column))) for row in rows]
    for position, header in enumerate(rows[:HEAD]):
        index = find_column(path, header, _COLUMNS if column is None else [column])
        if index is None:
            continue
        if position:
            notes.append(f"Rows above the header of {path}, skipped: {position}.")
        body = [row for row in rows[position + 1 :] if row.cells != header.cells]
        for row in body:
            if any(row.cells[len(header.cells) :]):
                raise InputError(
                    f"{path}, line {row.line}: there are more cells than columns. "
                    "Put text that holds the separator in quotes."
                )
        labels = label_column(path, header, body, label)[1] if label else [None] * len(body)
        return [
            Record(f"{path}, line {row.line}", unguard(row.cell(index)), value)
            for row, value in zip(body, labels, strict=True)
        ]
    header = max(rows[:HEAD], key=lambda row: sum(map(bool, row.cells)))
    raise InputError(
        f"{path}, line {header.line}: no column is named {column or ' or '.join(_COLUMNS)}, among "
        f"{header.cells}. Set data.column to a name or, if there is no header, a number from 0."
    )


def _json(where: str, line: str, label: str | None) -> Record:
    try:
        data = json.loads(line)
        return Record(where, data["sequence"], data.get(label))
    except (ValueError, LookupError, TypeError):
        raise InputError(f'{where}: expected a JSON object with a "sequence".') from None
