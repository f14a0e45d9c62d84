"""Edge lists as CSV or TSV, with an optional column that says which graph a row belongs to."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import networkx as nx

from ..diffusion.errors import InputError
from .raw_graphs import ORIGIN, is_symmetric, undirect
from .tables import HEAD, Row, column_key, find_column, format_rows, label_column, read_rows, typed

_ENDS = [("source", "target"), ("src", "dst"), ("from", "to"), ("node1", "node2"), ("u", "v")]
_GRAPH = ("graph", "graph_id")
_DIRECTION = {
    "directed": {"true": True, "false": False, "1": True, "0": False},
    "type": {"directed": True, "undirected": False},
}
RESERVED_COLUMNS = {column_key(name) for name in (*_ENDS[0], *_GRAPH, "directed")}


def read_edge_list(
    path: Path,
    edge_attr: str | None,
    directed: bool | None,
    notes: list[str],
    label: str | None = None,
) -> list[nx.Graph]:
    """The graphs of one file. `directed` is the user's word, for a file that has none."""
    header, rows, (source, target) = _find_header(path, read_rows(path), notes)
    group = find_column(path, header, _GRAPH)
    said, direction_column = _stated_direction(path, header, rows)
    label_index, labels = label_column(path, header, rows, label) if label else (None, [])
    columns = {
        edge_attr if edge_attr and column_key(name) == column_key(edge_attr) else name: index
        for index, name in enumerate(header.cells)
        if name and index not in (source, target, group, direction_column, label_index)
    }
    if edge_attr:
        find_column(path, header, [edge_attr])  # refuses two columns of that name
    values = {name: typed([row.cell(i) for row in rows]) for name, i in columns.items()}

    graphs: dict[str, nx.MultiDiGraph] = {}
    for position, row in enumerate(rows):
        where = f"{path}, line {row.line}"
        name = "" if group is None else row.cell(group)
        u, v = row.cell(source), row.cell(target)
        if len(row.cells) <= max(source, target) or any(row.cells[len(header.cells) :]):
            raise InputError(f"{where}: {row.cells} does not fit the columns {header.cells}.")
        if not u or (group is not None and not name):
            raise InputError(f"{where}: the {'graph' if u else 'source'} cell is empty.")
        if name not in graphs:
            graphs[name] = nx.MultiDiGraph(**{ORIGIN: where})
        if label and (value := labels[position]) is not None:
            earlier = graphs[name].graph.setdefault(label, value)
            if earlier != value:
                raise InputError(f"{where}: one graph has the labels {earlier!r} and {value!r}.")
        if v:
            data = {attr: column[position] for attr, column in values.items()}
            graphs[name].add_edges_from([(u, v, data | {ORIGIN: where})])
        else:
            graphs[name].add_node(u)
    if not graphs:
        raise InputError(f"{path}: there are no rows below the header.")
    if lone := sum(not row.cell(target) for row in rows):
        notes.append(f"Rows with no target, read as nodes, in {path}: {lone:,}.")
    if directed is None:
        directed = _is_directed(path, list(graphs.values()), notes) if said is None else said
    return [graph if directed else undirect(graph) for graph in graphs.values()]


def _find_header(
    path: Path, rows: list[Row], notes: list[str]
) -> tuple[Row, list[Row], tuple[int, int]]:
    for position, header in enumerate(rows[:HEAD]):
        keys = [column_key(cell) for cell in header.cells]
        for first, second in _ENDS:
            if first in keys and second in keys:
                for name in (first, second):
                    find_column(path, header, [name])  # refuses two columns of that name
                if position:
                    notes.append(f"Rows above the header of {path}, skipped: {position}.")
                body = [row for row in rows[position + 1 :] if row.cells != header.cells]
                return header, body, (keys.index(first), keys.index(second))
    # With no header, two columns are unambiguous if the first row is plainly an edge too.
    top = rows[0].cells
    later = {cell for row in rows[1:] for cell in row.cells}
    numbers = all(cell.isdigit() for cell in top)
    if len(top) == 2 and (numbers or later & set(top)):
        notes.append(f"{path} has no header: its first row is read as an edge.")
        return Row(0, ["source", "target"]), rows, (0, 1)
    widest = max(rows[:HEAD], key=lambda row: sum(map(bool, row.cells)))
    raise InputError(
        f"{path}, line {widest.line}: no columns named source and target among {widest.cells}. "
        "Add or rename them in a header. For SMILES, use experiment=molecules."
    )


def _stated_direction(path: Path, header: Row, rows: list[Row]) -> tuple[bool | None, int | None]:
    for name, meanings in _DIRECTION.items():
        column = find_column(path, header, [name])
        if column is None:
            continue
        said = [meanings.get(row.cell(column).lower()) for row in rows]
        if said and None not in said:
            if len(set(said)) > 1:
                line = rows[said.index(not said[0])].line
                raise InputError(f"{path}, line {line}: directed and undirected edges are mixed.")
            return said[0], column
    return None, None


def _is_directed(path: Path, graphs: list[nx.MultiDiGraph], notes: list[str]) -> bool:
    mutual = any(u != v and graph.has_edge(v, u) for graph in graphs for u, v in graph.edges())
    if mutual and not all(map(is_symmetric, graphs)):
        raise InputError(
            f"{path}: some edges are listed both ways and some one way. "
            "Say which is meant with data.directed=true or data.directed=false."
        )
    note = "Edge lists are read as undirected; data.directed=true keeps their direction."
    if note not in notes:
        notes.append(note)
    return False


def format_edge_list(graphs: Sequence[nx.Graph], edge_attr: str | None, separator: str) -> str:
    """A row for each edge, and one with no target for each isolated node."""
    attrs = [edge_attr] if edge_attr else []
    directed = ["true"] if graphs[0].is_directed() else []
    rows: list[list[Any]] = [["graph", "source", "target", *attrs, *["directed"] * len(directed)]]
    for index, graph in enumerate(graphs):
        for u, v, data in graph.edges(data=True):
            rows.append([index, u, v, *(data[attr] for attr in attrs), *directed])
        rows += [[index, node, "", *[""] * len(attrs), *directed] for node in nx.isolates(graph)]
    return format_rows(rows, separator)
