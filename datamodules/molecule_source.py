"""The user's own molecules."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..diffusion.errors import InputError, require_int
from .dataset import Dataset, split_rows
from .examples import Example, Examples
from .files import files_at, read_splits
from .graph_source import as_list
from .molecule_parsing import Parsed, parse, parse_file
from .molecule_readers import SUFFIXES, read_labels
from .molecule_space import MoleculeSpace
from .raw_graphs import MAX_NODES


def molecules(
    path: Any,
    smiles_column: str | int | None = None,
    max_nodes: int = MAX_NODES,
    split_seed: int = 0,
    held_out: float = 0.1,
    label: str | None = None,
    label_type: str = "auto",
) -> Dataset:
    """Molecules from a file or a folder, or from a list of SMILES."""
    require_int("data.max_nodes", max_nodes, 1)
    notes: list[str] = []
    labels: list[Any] = []
    items: list[Any] = []

    def read(source: Any) -> list[Parsed]:
        if isinstance(source, Path):
            files = files_at(source, SUFFIXES, notes)
            # Labels first, so that a wrong name is refused before the slow parsing.
            by_line = [read_labels(file, smiles_column, str(label)) for file in files if label]
            parts = [parse_file(file, smiles_column, max_nodes) for file in files]
            for part, known in zip(parts, by_line, strict=False):
                labels.extend(map(known.get, part.lines.tolist()))
            return parts
        if label:
            raise InputError("data.label names a column. For a list of SMILES, pass labels=.")
        first = len(items)
        items.extend(as_list(source))
        return [parse(enumerate(items[first:], first), "the list", "item", max_nodes, [])]

    found = read_splits(path, read, notes)
    splits = list(found.values()) if isinstance(found, dict) else [found]
    lengths = [sum(len(part.smiles) for part in split) for split in splits]
    rows = split_rows(lengths, split_seed, held_out)
    parts = [part for split in splits for part in split]
    names = sorted({name for part in parts for name in part.names})
    top = max(int(part.bonds[:, 2].max(initial=1)) for part in parts)
    space = MoleculeSpace("atom", "bond", names, list(range(1, top + 1)))
    examples = Examples.collect(
        (example for part in parts for example in _encode(part, space)), space.classes
    )
    notes += [note for part in parts for note in part.notes]
    smiles = [each for part in parts for each in part.smiles]
    origins = np.concatenate([part.lines for part in parts]) if items else None
    dataset = Dataset(space, examples, rows, notes, smiles, origins)
    return dataset.labelled(str(label), labels, label_type) if label else dataset


def _encode(part: Parsed, space: MoleculeSpace) -> Iterable[Example]:
    numbers = np.array([space.node_classes.index(name) for name in part.names])
    atoms, bonds = iter(numbers[part.atoms].tolist()), zip(*part.bonds.T.tolist(), strict=True)
    for size, bond_count in part.counts.tolist():
        nodes = dict(zip(range(size), atoms, strict=False))
        own = zip(range(bond_count), bonds, strict=False)
        edges = {space.pair_index(u, v): order for _, (u, v, order) in own}
        yield Example(size, {"nodes": nodes, "edges": edges})
