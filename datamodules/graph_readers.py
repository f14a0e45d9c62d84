"""Reading graphs from files and folders."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import networkx as nx
from networkx.readwrite.graph6 import data_to_n
from networkx.readwrite.graphml import GraphMLReader

from ..diffusion.errors import InputError
from .edge_lists import read_edge_list
from .files import files_at, numbered_lines, read_text, suffix_of
from .raw_graphs import MAX_NODES, ORIGIN, require_size
from .tu import read_tu, tu_files

SUFFIXES = (".g6", ".graph6", ".s6", ".sparse6", ".jsonl", ".graphml", ".gml", ".csv", ".tsv")


@dataclass
class GraphReader:
    """Reads graphs as their files have them, with any self-loops and parallel edges."""

    edge_attr: str | None = None
    directed: bool | None = None
    max_nodes: int = MAX_NODES
    notes: list[str] = field(default_factory=list)
    label: str | None = None

    def read(self, path: Path) -> list[nx.Graph]:
        """The graphs of a file, a TU folder or a folder of files."""
        tu = tu_files(path)
        graphs = read_tu(tu, self.notes, self.label) if tu else []
        for file in [] if tu else files_at(path, SUFFIXES, self.notes):
            found = list(self._read_file(file))
            if not found:
                raise InputError(f"{file}: the file holds no graph.")
            graphs += found
        if self.directed is not None and any(g.is_directed() != self.directed for g in graphs):
            raise InputError(f"data.directed is for edge lists, and {path} says otherwise itself.")
        return graphs

    def _read_file(self, path: Path) -> Iterator[nx.Graph]:
        suffix = suffix_of(path)
        if suffix in (".csv", ".tsv"):
            yield from read_edge_list(path, self.edge_attr, self.directed, self.notes, self.label)
        elif suffix in (".graphml", ".gml"):
            text = read_text(path).strip()
            with _parsing(str(path), suffix[1:]):
                graphs = _graphml(text) if suffix == ".graphml" else _gml(text)
            for number, graph in enumerate(graphs, start=1):
                graph.graph[ORIGIN] = f"{path}, graph {number}"
                yield graph
        else:
            for number, line in numbered_lines(path):
                where = f"{path}, line {number}"
                with _parsing(where, "node-link JSON" if suffix == ".jsonl" else "graph6"):
                    graph = _node_link(line) if suffix == ".jsonl" else self._graph6(where, line)
                graph.graph[ORIGIN] = where
                yield graph

    def _graph6(self, where: str, line: str) -> nx.Graph:
        line = re.sub(r"^>>(graph|sparse)6<<", "", line)
        if not re.fullmatch(r":?[?-~]+", line):
            raise ValueError("it has characters that the format never uses")
        data = line.encode()
        # A few bytes can declare billions of nodes, so the size is checked before they are made.
        size, _ = data_to_n([byte - 63 for byte in data.removeprefix(b":")[:8]])
        require_size(where, size, self.max_nodes)
        return nx.from_sparse6_bytes(data) if line[0] == ":" else nx.from_graph6_bytes(data)


@contextmanager
def _parsing(where: str, form: str) -> Iterator[None]:
    """networkx's parsers fail on a broken file with whatever error they run into."""
    try:
        yield
    except InputError:
        raise
    except (
        nx.NetworkXException,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        SyntaxError,
    ) as e:
        cause = f"{e} is missing" if isinstance(e, KeyError) else e
        raise InputError(f"{where}: not valid {form}: {cause}.") from None


def _node_link(line: str) -> nx.Graph:
    data = json.loads(line)
    edges = "links" if "links" in data and "edges" not in data else "edges"
    # Read as a multigraph, so that parallel edges are counted instead of overwritten.
    graph = nx.node_link_graph(
        data | {"multigraph": True, "graph": dict(data.get("graph") or {})},
        edges=edges,
        key="key" if data.get("multigraph") else ORIGIN,
    )
    if len(graph) != len(data["nodes"]):
        raise ValueError("a node is listed twice, or an edge names a node that is not listed")
    return graph


def _graphml(text: str) -> list[nx.Graph]:
    """`nx.read_graphml` would return the first graph alone, and ignore default values."""
    text = text.replace("<graphml>", f'<graphml xmlns="{GraphMLReader.NS_GRAPHML}">', 1)
    graphs = list(GraphMLReader(force_multigraph=True)(string=text)) if text else []
    for graph in graphs:
        for name, parts in (("node_default", graph.nodes), ("edge_default", graph.edges)):
            for attr, value in graph.graph.pop(name, {}).items():
                for data in parts.values():
                    data.setdefault(attr, value)
    return graphs


def _gml(text: str) -> list[nx.Graph]:
    return [nx.parse_gml(text, label=None)] if text else []
