"""Graphs as the text of each format, and what a format cannot hold."""

import io
import re
from collections.abc import Sequence

import networkx as nx
from networkx.readwrite.graphml import GraphMLWriter

from .edge_lists import RESERVED_COLUMNS, format_edge_list
from .graph_space import GraphSpace
from .molecule_space import MoleculeSpace
from .tables import column_key


def lost_of_graphs(suffix: str, space: GraphSpace, count: int) -> str | None:
    named = {space.node_attr: space.node_classes, space.edge_attr: space.edge_classes}
    attrs = [attr for attr in named if attr]
    types = [
        {type(name) for name in classes} for classes in (space.node_classes, space.edge_classes)
    ]
    lost = None
    if suffix == ".smi":
        lost = None if isinstance(space, MoleculeSpace) else "graphs that are not molecules"
    elif suffix.endswith("6"):
        lost = f"the classes {attrs}" if attrs else "direction" if space.directed else None
    elif suffix in (".csv", ".tsv"):
        if space.node_attr:
            lost = f"the node classes {space.node_attr!r}"
        elif column_key(space.edge_attr) in RESERVED_COLUMNS:
            lost = f"an attribute named {space.edge_attr!r}"
        elif space.edge_attr and types[1] == {str, int}:
            lost = "classes that mix text and numbers"
    elif suffix == ".gml":
        if count > 1:
            lost = "more than one graph"
        elif space.node_attr == "label" or not all(
            re.fullmatch(r"[A-Za-z]\w*", a, re.A) for a in attrs
        ):
            lost = f"attributes named {attrs}"
        elif bool in types[0] | types[1]:
            lost = "true and false"
    elif suffix == ".graphml" and any(len(found) > 1 for found in types):
        lost = "classes of mixed types"
    return lost


def format_graphs(suffix: str, space: GraphSpace, graphs: Sequence[nx.Graph]) -> str:
    if suffix == ".smi":
        return "".join(f"{space.present(graph) or ''}\n" for graph in graphs)
    if suffix.endswith("6"):
        encode = nx.to_graph6_bytes if suffix.startswith(".g") else nx.to_sparse6_bytes
        return b"".join(encode(graph, header=False) for graph in graphs).decode()
    if suffix == ".gml":
        return "\n".join(nx.generate_gml(graphs[0])) + "\n"
    if suffix == ".graphml":
        writer, out = GraphMLWriter(), io.BytesIO()
        writer.add_graphs(graphs)
        writer.dump(out)
        return out.getvalue().decode()
    return format_edge_list(graphs, space.edge_attr, "," if suffix == ".csv" else "\t")
