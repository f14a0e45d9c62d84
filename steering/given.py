"""The part of a sample that the user gives: a graph, a scaffold, a prefix or a template."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from ..datamodules import graph_readers, molecule_readers, sequence_readers
from ..datamodules.array_source import read_npy
from ..datamodules.array_space import ArraySpace
from ..datamodules.files import require_suffix, suffix_of
from ..datamodules.graph_space import GraphSpace
from ..datamodules.info import DataInfo
from ..datamodules.molecule_space import MoleculeSpace
from ..datamodules.raw_graphs import require_size
from ..datamodules.sequence_space import SequenceSpace, tokenise
from ..diffusion.errors import InputError, abridge

_MAX_SIZE = 4096


@dataclass(frozen=True)
class Given:
    """The classes that the first variables of each field may take, as `(D, K)` booleans."""

    size: int
    allowed: dict[str, np.ndarray]

    @property
    def has_holes(self) -> bool:
        return any((rows.sum(1) > 1).any() for rows in self.allowed.values())


def read_given(info: DataInfo, given: Any, open_pairs: Any, hole: str | None) -> Given:
    space = info.space
    if open_pairs is not None and not isinstance(space, GraphSpace):
        raise InputError("open_pairs is for graphs and molecules.")
    if hole is not None and not isinstance(space, SequenceSpace):
        raise InputError("hole is for sequences.")
    if isinstance(space, GraphSpace):
        found = _of_graph(space, _graph(space, given), open_pairs)
    elif isinstance(space, SequenceSpace):
        found = _of_sequence(space, given, hole)
    else:
        assert isinstance(space, ArraySpace)
        found = _of_array(space, given)
    for name, rows in found.allowed.items():
        unseen = np.array(info.counts[name]) == 0
        if len(stuck := rows[~(rows & ~unseen).any(1)]):
            raise InputError(
                f"given: among the {name} of its training split, the model never saw the class "
                f"{space.classes[name][stuck[0].argmax()]!r}."
            )
    return found


def _rows(classes: list[int | None], count: int) -> np.ndarray:
    numbers = np.array([-1 if k is None else k for k in classes], dtype=np.int64)[:, None]
    return (numbers == np.arange(count)) | (numbers < 0)


def _file(given: Any, suffixes: tuple[str, ...]) -> Path | None:
    """A path object, or text that ends in a known suffix."""
    named = isinstance(given, str) and suffix_of(Path(given)) in set(suffixes) - {""}
    return Path(given).expanduser() if named or isinstance(given, os.PathLike) else None


def _only(path: Path, found: list[Any]) -> Any:
    if len(found) != 1:
        raise InputError(f"given: {path} must hold one example, and holds {len(found)}.")
    return found[0]


def _graph(space: GraphSpace, given: Any) -> nx.Graph:
    if isinstance(space, MoleculeSpace):
        path = _file(given, (*molecule_readers.SUFFIXES, *graph_readers.SUFFIXES))
        if path is not None and suffix_of(path) in molecule_readers.SUFFIXES:
            given = _only(path, list(molecule_readers.read_smiles(path, None, [])))[1]
        elif path is not None:
            given = path
        if isinstance(given, str):
            graph = space.as_graph(given)
            for data in graph.nodes.values():
                if data["atom"] == "*":
                    data["atom"] = None
            return graph
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        directed = space.directed if suffix_of(path) in (".csv", ".tsv") else None
        given = _only(path, graph_readers.GraphReader(space.edge_attr, directed).read(path))
    return space.as_graph(given)


def _of_graph(space: GraphSpace, graph: nx.Graph, open_pairs: Any) -> Given:
    require_size("given", len(graph), _MAX_SIZE)
    if nx.number_of_selfloops(graph):
        raise InputError("given has a self-loop, which no sample can have.")
    for part, attr in (("node", space.node_attr), ("edge", space.edge_attr)):
        parts = list(getattr(graph, f"{part}s").values())
        if attr and parts and not any(attr in data for data in parts):
            warnings.warn(f"No {part} of given has {attr!r}, so the model draws it.", stacklevel=2)

    def class_of(part: str, attr: str | None, data: dict[str, Any]) -> int | None:
        return None if attr and data.get(attr) is None else space.class_of(part, data)

    classes = [class_of("node", space.node_attr, data) for data in graph.nodes.values()]
    number = {node: index for index, node in enumerate(graph)}
    edges = np.zeros((space.widths(len(graph))["edges"], len(space.classes["edges"])), dtype=bool)
    edges[:, 0] = True
    for u, v, data in graph.edges(data=True):
        pair, k = space.pair_index(number[u], number[v]), class_of("edge", space.edge_attr, data)
        row = np.concatenate([[False], _rows([k], len(space.edge_classes))[0]])
        if not edges[pair, 0] and (edges[pair] != row).any():
            raise InputError(f"given has parallel edges of different classes from {u!r} to {v!r}.")
        edges[pair] = row
    edges[edges[:, 0] if open_pairs == "absent" else _pairs(space, number, open_pairs)] = True
    return Given(len(graph), {"nodes": _rows(classes, len(space.node_classes)), "edges": edges})


def _pairs(space: GraphSpace, number: dict[Any, int], open_pairs: Any) -> list[int]:
    """Nodes also match by their text: a file's node `"3"` is `3` on the command line."""
    names, pairs = {str(node): index for node, index in number.items()}, []
    for pair in () if open_pairs is None else open_pairs:
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"open_pairs must be absent or a list of pairs, not {open_pairs!r}.")
        u, v = (names.get(str(node)) for node in pair)
        if u is None or v is None or u == v:
            raise InputError(
                f"open_pairs: {pair!r} is not two of given's nodes: {abridge(list(number))}."
            )
        pairs.append(space.pair_index(u, v))
    return pairs


def _of_sequence(space: SequenceSpace, given: Any, hole: str | None) -> Given:
    if path := _file(given, sequence_readers.SUFFIXES):
        given = _only(path, sequence_readers.read_sequences(path, None, None, False, [])).item
    if isinstance(given, int | float):
        raise InputError(f"given is the number {given}. Keep it text with quotes: given='\"…\"'.")
    tokens = tokenise(given, space.form)
    if not 1 <= len(tokens) <= _MAX_SIZE * 16:
        raise InputError(f"given has {len(tokens):,} tokens.")
    if hole is None and "_" in space.tokens and "_" in tokens and isinstance(given, str):
        raise InputError("given: _ marks a hole, but is a token too. Name another mark with hole=.")
    mark = ("_" if isinstance(given, str) else None) if hole is None else str(hole)
    classes = [None if token is None or token == mark else space.number(token) for token in tokens]
    return Given(len(tokens), {"tokens": _rows(classes, len(space.tokens))})


def _of_array(space: ArraySpace, given: Any) -> Given:
    """A hole is NaN, or masked in a masked array."""
    if isinstance(given, str | os.PathLike):
        require_suffix(path := Path(given).expanduser(), [".npy"])
        given = _only(path, list(read_npy(path)))
    try:
        cells = np.ma.asarray(given, dtype=np.float64).filled(np.nan)
    except (TypeError, ValueError):
        raise InputError("given must be an array of numbers, with NaN in its holes.") from None
    known = space.encode_one(np.nan_to_num(cells, nan=space.low)).fields["cells"]
    classes = [None if np.isnan(cell) else known[i] for i, cell in enumerate(cells.flat)]
    return Given(cells.size, {"cells": _rows(classes, len(space.classes["cells"]))})
