"""Folders in the format of the TU collection (Morris et al. 2020)."""

from pathlib import Path

import networkx as nx

from ..diffusion.errors import InputError
from .files import entries, numbered_lines
from .raw_graphs import ORIGIN, is_symmetric, undirect

LABEL = "label"
_GRAPH_LABEL = (LABEL, "graph_labels", "y")


def tu_files(folder: Path) -> dict[str, Path]:
    """`{"a": DS_A.txt, "node_labels": …}` for a TU folder or its `raw/`, else nothing."""
    for place in (folder, folder / "raw"):
        found = entries(place) if place.is_dir() else []
        prefixes = [p.name[:-5].lower() for p in found if p.name.lower().endswith("_a.txt")]
        if len(prefixes) > 1:
            raise InputError(f"{place} holds several TU data sets. Give each its own folder.")
        if prefixes:
            own = [p for p in found if p.name.lower().startswith(prefixes[0])]
            return {p.stem.lower().removeprefix(prefixes[0]): p for p in own}
    return {}


def read_tu(files: dict[str, Path], notes: list[str], label: str | None = None) -> list[nx.Graph]:
    """The graphs, with all three kinds of labels as `label`. Undirected if every arc has one back.

    torch-geometric's reader is not used: it renumbers labels and drops self-loops unannounced.
    """
    if "graph_indicator" not in files:
        raise InputError(f"{str(files['a'])[:-5]}graph_indicator.txt is missing.")
    owners = [row[0] for _, row in _integers(files["graph_indicator"], 1)]
    arcs = _integers(files["a"], 2)
    graphs = {
        owner: nx.MultiDiGraph(**{ORIGIN: f"{files['graph_indicator']}, graph {owner}"})
        for owner in sorted(set(owners))
    }
    for node, data in enumerate(_labels(files.get("node_labels"), len(owners)), start=1):
        graphs[owners[node - 1]].add_node(node, **data)
    for (line, (u, v)), data in zip(
        arcs, _labels(files.get("edge_labels"), len(arcs)), strict=True
    ):
        if min(u, v) < 1 or max(u, v) > len(owners) or owners[u - 1] != owners[v - 1]:
            raise InputError(f"{files['a']}, line {line}: {u} and {v} are not nodes of one graph.")
        graphs[owners[u - 1]].add_edge(u, v, **data)
    read = {"a", "graph_indicator", "node_labels", "edge_labels"}
    if label is not None and "graph_labels" in files:
        read.add("graph_labels")
        name = label if label in _GRAPH_LABEL else LABEL
        for graph, data in zip(
            graphs.values(), _labels(files["graph_labels"], len(graphs)), strict=True
        ):
            graph.graph[name] = data[LABEL]
    if unread := sorted(set(files) - read):
        notes.append(f"Not modelled: {', '.join(files[name].name for name in unread)}.")
    symmetric = all(map(is_symmetric, graphs.values()))
    return [undirect(graph) if symmetric else graph for graph in graphs.values()]


def _integers(path: Path, width: int) -> list[tuple[int, list[int]]]:
    rows = []
    for number, line in numbered_lines(path):
        cells = line.replace(",", " ").replace(";", " ").split()
        if len(cells) != width or not all(cell.removeprefix("-").isdecimal() for cell in cells):
            raise InputError(f"{path}, line {number}: expected {width} whole number(s): {line!r}.")
        rows.append((number, [int(cell) for cell in cells]))
    return rows


def _labels(path: Path | None, count: int) -> list[dict[str, int]]:
    if path is None:
        return [{}] * count
    rows = _integers(path, 1)
    if len(rows) != count:
        raise InputError(f"{path} has {len(rows):,} labels, but {count:,} are needed.")
    return [{LABEL: row[0]} for _, row in rows]
