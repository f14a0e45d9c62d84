"""Anyone's samples and reference sets, read from files so that they can be compared."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rdkit import Chem

from ..diffusion.errors import InputError
from .files import read_text, suffix_of
from .graph_readers import GraphReader
from .graph_sets import graph_dataset
from .molecule_readers import read_smiles
from .molecule_source import molecules
from .molecule_space import parse_smiles, simplify
from .sequence_readers import FASTA, read_sequences
from .sequence_space import tokenise

Sets = tuple[dict[str, list[Any]], list[str]]


def kind_of(path: Path) -> str:
    """What a file holds, as far as its suffix says."""
    suffix = suffix_of(path)
    if suffix in (".smi", ".sdf"):
        return "molecules"
    return "sequences" if suffix in (".txt", *FASTA) else "graphs"


def read_graph_sets(paths: Mapping[str, Path], options: Mapping[str, Any]) -> Sets:
    """Simple graphs with the named attributes only, and notes on what was left out."""
    sets, notes = {}, []
    for name, path in paths.items():
        reader = GraphReader(options["edge_attr"], options["directed"], options["max_nodes"])
        graphs = reader.read(path)
        dataset = graph_dataset(
            graphs,
            options["node_attr"],
            options["edge_attr"],
            options["max_nodes"],
            notes=reader.notes,
        )
        sets[name] = list(dataset.items())
        notes += [f"{name}: {note}" for note in dataset.notes]
    if len({graphs[0].is_directed() for graphs in sets.values()}) > 1:
        raise InputError(f"Some of {', '.join(map(str, paths.values()))} are directed, some not.")
    return sets, notes


def read_molecule_sets(paths: Mapping[str, Path], options: Mapping[str, Any]) -> Sets:
    """Canonical SMILES. A sample that is a blank line or does not parse counts, as `None`."""
    sets: dict[str, list[Any]] = {}
    notes: list[str] = []
    for name, path in paths.items():
        if name == "samples":
            if suffix_of(path) == ".smi":
                texts = [(line.split() or [""])[0] for line in read_text(path).splitlines()]
                texts = texts[1:] if texts and texts[0].lower() == "smiles" else texts
            else:
                texts = [text for _, text in read_smiles(path, None, notes)]
            if not texts:
                raise InputError(f"{path}: the file is empty.")
            sets[name] = [
                mol and Chem.MolToSmiles(simplify(mol)) for mol in map(parse_smiles, texts)
            ]
        else:
            dataset = molecules(path, options["smiles_column"], options["max_nodes"])
            sets[name] = list(dataset.items())
            notes += dataset.notes
    return sets, notes


def read_sequence_sets(paths: Mapping[str, Path], options: Mapping[str, Any]) -> Sets:
    if options["tokens"] not in ("characters", "words"):
        raise InputError(f"data.tokens must be characters or words, not {options['tokens']!r}.")
    sets = {}
    notes: list[str] = []
    for name, path in paths.items():
        records = read_sequences(path, options["column"], None, False, notes)
        sets[name] = [tuple(tokenise(record.item, options["tokens"])) for record in records]
    return sets, notes


READERS = {
    "graphs": read_graph_sets,
    "molecules": read_molecule_sets,
    "sequences": read_sequence_sets,
}
