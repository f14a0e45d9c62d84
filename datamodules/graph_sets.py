"""From networkx graphs to a `Dataset`: checks, classes, and notes on what is left out."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np

from ..diffusion.errors import InputError, abridge, require_int
from .dataset import SPLITS, Dataset, split_rows
from .graph_space import GraphSpace
from .raw_graphs import MAX_NODES, ORIGIN, require_size

MAX_CLASSES = 1000

_RESERVED = {"node": ("id",), "edge": ("source", "target")}


def graph_dataset(
    graphs: Sequence[nx.Graph] | Mapping[str, Sequence[nx.Graph]],
    node_attr: str | None = None,
    edge_attr: str | None = None,
    max_nodes: int = MAX_NODES,
    split_seed: int = 0,
    held_out: float = 0.1,
    notes: Sequence[str] = (),
    label: str | None = None,
    label_type: str = "auto",
) -> Dataset:
    """A data set from a list of graphs, split at random, or from `{train, val, test}` lists."""
    splits = [graphs[name] for name in SPLITS] if isinstance(graphs, Mapping) else [graphs]
    rows = split_rows([len(split) for split in splits], split_seed, held_out)
    graphs = [graph for split in splits for graph in split]
    space = graph_space(graphs, node_attr, edge_attr, max_nodes)
    dataset = Dataset(space, space.encode(graphs), rows, [*notes, *_left_out(graphs, space, label)])
    if label is None:
        return dataset
    if label not in (known := _graph_attributes(graphs)):
        raise InputError(
            f"data.label: no graph has the attribute {label!r}. "
            f"They have: {abridge(known) or 'none'}."
        )
    return dataset.labelled(label, [graph.graph.get(label) for graph in graphs], label_type)


def graph_space(
    graphs: Sequence[nx.Graph], node_attr: str | None, edge_attr: str | None, max_nodes: int
) -> GraphSpace:
    """The space that holds these graphs."""
    require_int("data.max_nodes", max_nodes, 1)
    if not graphs:
        raise InputError("There are no graphs.")
    for index, graph in enumerate(graphs):
        require_size(_where(graphs, index), len(graph), max_nodes)
        if graph.is_directed() != graphs[0].is_directed():
            one, other = (index, 0) if graph.is_directed() else (0, index)
            raise InputError(
                f"{_where(graphs, one)} is directed, but {_where(graphs, other)} is undirected. "
                "A data set must be one or the other."
            )
    nodes, edges = _classes(graphs, "node", node_attr), _classes(graphs, "edge", edge_attr)
    return GraphSpace(node_attr, edge_attr, nodes, edges, graphs[0].is_directed())


def _where(graphs: Sequence[nx.Graph], index: int) -> str:
    return graphs[index].graph.get(ORIGIN, f"graph {index}")


def _parts(graph: nx.Graph, part: str) -> list[tuple[Any, dict[str, Any]]]:
    if part == "node":
        return list(graph.nodes(data=True))
    return [((u, v), data) for u, v, data in graph.edges(data=True) if u != v]


def _attribute_names(graphs: Sequence[nx.Graph], part: str) -> list[str]:
    names = {str(name) for graph in graphs for _, data in _parts(graph, part) for name in data}
    return sorted(names - {ORIGIN})


def _graph_attributes(graphs: Sequence[nx.Graph]) -> list[str]:
    return sorted({str(name) for graph in graphs for name in graph.graph} - {ORIGIN})


def _classes(graphs: Sequence[nx.Graph], part: str, attr: str | None) -> list[Any]:
    if attr is None:
        return [None]
    key, known = f"data.{part}_attr", _attribute_names(graphs, part)
    if attr not in known:
        raise InputError(
            f"{key}: no {part} has the attribute {attr!r}, from {_where(graphs, 0)} on. "
            f"They have: {abridge(known) or 'none'}."
        )
    if attr in _RESERVED[part]:
        raise InputError(f"{key}: sample files need the name {attr!r}. Rename the attribute.")
    found = set()
    for index, graph in enumerate(graphs):
        seen: dict[Any, Any] = {}
        for name, data in _parts(graph, part):
            value = data.get(attr)
            value = value.item() if isinstance(value, np.generic) else value
            problem = _unfit(value)
            if not problem and seen.setdefault(name, value) != value:
                problem = f"is both {seen[name]!r} and {value!r} on parallel edges"
            if problem:
                where = data.get(ORIGIN, _where(graphs, index))
                raise InputError(f"{where}: {key}={attr} {problem} at {part} {name!r}.")
            found.add(value)
    if len(found) > MAX_CLASSES:
        raise InputError(f"{key}={attr} has {len(found):,} classes; the limit is {MAX_CLASSES:,}.")
    return sorted(found, key=lambda value: (isinstance(value, str), value))


def _unfit(value: object) -> str | None:
    """Why a value cannot name a class."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "is missing"
    if type(value) not in (str, int, bool, float):
        return f"must be text or a whole number, but is a {type(value).__name__}"
    if isinstance(value, float) and not value.is_integer():
        return f"must be a class, but is continuous (bin it first): {value}"
    return None


def _left_out(graphs: Sequence[nx.Graph], space: GraphSpace, label: str | None) -> list[str]:
    notes = ["The graphs are directed."] if space.directed else []
    for part, attr in (("node", space.node_attr), ("edge", space.edge_attr)):
        if others := [name for name in _attribute_names(graphs, part) if name != attr]:
            notes.append(f"Attributes of {part}s not modelled: {abridge(others)}.")
    if others := [name for name in _graph_attributes(graphs) if name != label]:
        notes.append(f"Attributes of graphs not modelled: {abridge(others)}.")
    if loops := sum(map(nx.number_of_selfloops, graphs)):
        notes.append(f"Self-loops left out: {loops:,}.")
    pairs = ([pair for pair, _ in _parts(g, "edge")] for g in graphs if g.is_multigraph())
    if parallel := sum(len(listed) - len(set(listed)) for listed in pairs):
        notes.append(f"Parallel edges merged: {parallel:,}.")
    return notes
