"""The user's own graphs."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx

from ..diffusion.errors import InputError, require_flag, require_int
from .dataset import Dataset
from .files import read_splits
from .graph_readers import GraphReader
from .graph_sets import graph_dataset
from .pyg import PygReader, is_pyg
from .raw_graphs import MAX_NODES
from .tu import LABEL, tu_files


def graphs(
    path: Any,
    node_attr: str | None = "auto",
    edge_attr: str | None = "auto",
    directed: bool | None = None,
    max_nodes: int = MAX_NODES,
    split_seed: int = 0,
    held_out: float = 0.1,
    label: str | None = None,
    label_type: str = "auto",
) -> Dataset:
    """Graphs from a file or folder, or from networkx or torch-geometric objects.

    An attribute `auto` is a TU folder's labels or a `Data` object's one-hot rows, and else none.
    """
    require_int("data.max_nodes", max_nodes, 1)
    if directed is not None:
        require_flag("data.directed", directed)
    attrs = {"node": node_attr, "edge": edge_attr}
    named = {part: None if attr in ("auto", None) else str(attr) for part, attr in attrs.items()}
    label = None if label is None else str(label)
    reader = GraphReader(named["edge"], directed, max_nodes, label=label)

    def read(source: Any) -> list[Any]:
        if not isinstance(source, Path):
            return as_list(source)
        for part, attr in attrs.items():
            if attr == "auto" and f"{part}_labels" in tu_files(source):
                named[part] = LABEL
        return reader.read(source)

    found = read_splits(path, read, reader.notes)
    everything = [g for part in found.values() for g in part] if isinstance(found, dict) else found
    pyg = None
    if everything and all(map(is_pyg, everything)):
        pyg = PygReader(everything, node_attr, edge_attr, directed, max_nodes, reader.notes, label)
        named = pyg.attrs
        if isinstance(found, dict):
            found = {name: list(map(pyg.to_networkx, part)) for name, part in found.items()}
        else:
            found = list(map(pyg.to_networkx, found))
    elif strangers := [item for item in everything if not isinstance(item, nx.Graph)]:
        raise InputError(
            "Expected all networkx graphs or all torch-geometric Data objects, but found a "
            f"{type(strangers[0]).__name__}. For SMILES, use experiment=molecules."
        )
    dataset = graph_dataset(
        found,
        named["node"],
        named["edge"],
        max_nodes,
        split_seed,
        held_out,
        reader.notes,
        label,
        label_type,
    )
    return replace(dataset, space=pyg.space(dataset.space)) if pyg else dataset


def as_list(source: Any) -> list[Any]:
    """A collection of examples as a list, and a single example as a list of one."""
    single = isinstance(source, nx.Graph | str) or is_pyg(source)
    if single or not (isinstance(source, Iterable) or hasattr(source, "__getitem__")):
        return [source]
    return list(source)
