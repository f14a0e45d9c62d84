"""From SMILES to arrays of atoms and bonds, with a cache for files."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import rdkit
from rdkit import Chem, rdBase
from tqdm import tqdm

from ..diffusion.errors import InputError, abridge
from .files import replacing
from .molecule_readers import read_smiles
from .molecule_space import parse_smiles, simplify, take_apart, to_smiles
from .raw_graphs import require_size

# Raise this whenever a change to the code would change what a file parses to.
_CACHE_VERSION = 2
_ARRAYS = ("lines", "counts", "atoms", "bonds")
_REMARKS = {
    "unreadable": "Left out as unreadable",
    "stereo": "Stereochemistry dropped",
    "isotopes": "Isotopes dropped",
    "hydrogens": "Unusual hydrogen counts replaced by the usual ones",
}


@dataclass
class Parsed:
    """Molecules with their atoms and bonds end to end. A bond is `(atom, atom, order)`."""

    smiles: list[str]
    names: list[str]
    notes: list[str]
    lines: np.ndarray
    counts: np.ndarray
    atoms: np.ndarray
    bonds: np.ndarray


def parse(
    records: Iterable[tuple[int, Any]], source: str, unit: str, max_nodes: int, notes: list[str]
) -> Parsed:
    smiles, lines, counts, atoms, bonds = [], [], [], [], []
    names: dict[str, int] = {}
    remarks: dict[str, list[int]] = {kind: [] for kind in _REMARKS}
    for number, text in tqdm(records, "Reading", unit=" molecules", delay=2, leave=False):
        if not isinstance(text, str | None):
            raise InputError(f"{source}, {unit} {number}: expected SMILES, not {text!r}.")
        text = text or ""
        if len(text) > max_nodes:
            require_size(f"{source}, {unit} {number}", _heavy_atoms(text) or 1, max_nodes)
        mol = parse_smiles(text)
        # Without brackets, slashes and arrows, SMILES cannot say what the classes cannot hold.
        plain = not re.search(r"[\[/\\<>]", text)
        mol = mol if plain or mol is None else simplify(mol)
        wanted = None if mol is None else Chem.MolToSmiles(mol)
        parts = None if mol is None else take_apart(mol)
        held = parts and (wanted if plain else to_smiles(*parts))
        if not parts or not held:
            remarks["unreadable"].append(number)
            continue
        for kind, applies in (
            ("stereo", not plain and re.search(r"[@/\\]", text)),
            ("isotopes", not plain and re.search(r"\[\d", text)),
            ("hydrogens", held != wanted and held != Chem.CanonSmiles(wanted)),
        ):
            if applies:
                remarks[kind].append(number)
        smiles.append(held)
        lines.append(number)
        counts.append((len(parts[0]), len(parts[1])))
        atoms += [names.setdefault(name, len(names)) for name in parts[0]]
        bonds += [value for bond in parts[1] for value in bond]
    if not smiles:
        bad = remarks["unreadable"]
        cause = f"RDKit reads none of {unit}s {abridge(bad)}" if bad else "it is empty"
        raise InputError(f"{source} holds no molecule: {cause}.")
    for kind, numbers in remarks.items():
        if numbers:
            listed = abridge(numbers, 1000 if kind == "unreadable" else 5)
            notes.append(f"{_REMARKS[kind]}: {len(numbers):,} in {source} ({unit}s {listed}).")
    arrays = [np.array(values, dtype=np.int32) for values in (lines, counts, atoms, bonds)]
    arrays[-1] = arrays[-1].reshape(-1, 3)
    return Parsed(smiles, list(names), notes, *arrays)


def _heavy_atoms(text: str) -> int:
    """Quickly, with none of the ring perception that is slow on a huge molecule."""
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(text, sanitize=False)
    return 0 if mol is None else mol.GetNumHeavyAtoms()


def parse_file(path: Path, column: str | int | None, max_nodes: int) -> Parsed:
    """Parse a file, or fetch the result from a cache that is keyed by the file's bytes."""
    try:
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    key = repr((content, str(path), column, max_nodes, rdkit.__version__, _CACHE_VERSION))
    cached = (
        platformdirs.user_cache_path("catdiff") / f"{hashlib.sha256(key.encode()).hexdigest()}.npz"
    )
    try:
        with np.load(cached) as stored:
            texts = json.loads(stored["texts"].tobytes())
            return Parsed(**texts, **{name: stored[name] for name in _ARRAYS})
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        pass  # not there, or damaged
    notes: list[str] = []
    parsed = parse(read_smiles(path, column, notes), str(path), "line", max_nodes, notes)
    texts = json.dumps({"smiles": parsed.smiles, "names": parsed.names, "notes": parsed.notes})
    try:
        with replacing(cached) as partial, partial.open("wb") as out:
            raw = np.frombuffer(texts.encode(), dtype=np.uint8)
            np.savez(out, texts=raw, **{name: getattr(parsed, name) for name in _ARRAYS})
    except InputError as error:
        parsed.notes.append(f"Not cached. {error}")
    return parsed
