"""torch-geometric's `Data` objects, to graphs and back."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, cast

import networkx as nx
import torch
from torch import Tensor

from ..diffusion.errors import InputError
from .graph_space import GraphSpace
from .raw_graphs import is_symmetric, require_size, undirect
from .space import Space

_ONE_HOT = {"node": "x", "edge": "edge_attr"}


def is_pyg(item: object) -> bool:
    """Without importing torch-geometric, which is slow: whoever holds a `Data` has done so."""
    module = sys.modules.get("torch_geometric.data")
    return module is not None and isinstance(item, module.Data)


@dataclass(frozen=True)
class PygSpace(GraphSpace):
    """Graphs that the user holds as `Data`.

    A form is how an attribute was stored: `[width]` for one-hot rows, `[]` for a vector of
    classes, and `[0]` for a column of them.
    """

    kind: ClassVar[str] = "pyg"

    node_form: Sequence[int] = ()
    edge_form: Sequence[int] = ()

    def as_graph(self, item: Any) -> nx.Graph:
        if is_pyg(item):
            item = _to_networkx(item, self.node_attr, self.edge_attr)
            item = item if self.directed or not is_symmetric(item) else undirect(item)
        return super().as_graph(item)

    def present(self, decoded: nx.Graph) -> Any:
        from torch_geometric.data import Data

        arcs = decoded.to_directed()
        index = torch.tensor(sorted(arcs.edges), dtype=torch.long).view(-1, 2)
        data = Data(edge_index=index.T.contiguous(), num_nodes=len(arcs))
        if self.node_attr:
            classes = [arcs.nodes[node][self.node_attr] for node in arcs]
            data[self.node_attr] = _stored(classes, self.node_form)
        if self.edge_attr:
            classes = [arcs[u][v][self.edge_attr] for u, v in index.tolist()]
            data[self.edge_attr] = _stored(classes, self.edge_form)
        return data


class PygReader:
    """Settles the attributes and the direction of a whole set of `Data`, then converts each."""

    def __init__(
        self,
        items: Sequence[Any],
        node_attr: str | None,
        edge_attr: str | None,
        directed: bool | None,
        max_nodes: int,
        notes: list[str],
        label: str | None = None,
    ) -> None:
        if label is not None and all(item.get(label) is None for item in items):
            raise InputError(f"data.label: no graph has {label!r}. They have: {items[0].keys()}.")
        self._label = label
        for index, item in enumerate(items):
            require_size(f"graph {index}", item.num_nodes or 0, max_nodes)
        self.attrs: dict[str, str | None] = {}
        self._forms: dict[str, Any] = {}
        for part, attr in (("node", node_attr), ("edge", edge_attr)):
            if attr == "auto":
                attr = _ONE_HOT[part]
                attr = attr if all(_is_one_hot(item.get(attr)) for item in items) else None
            self.attrs[part] = attr
            self._forms[f"{part}_form"] = _form(items, part, attr) if attr else []
        one_way = (not is_symmetric(_to_networkx(item, None, None)) for item in items)
        self._directed = any(one_way) if directed is None else directed
        known = {"edge_index", "num_nodes", label, *self.attrs.values()}
        if others := sorted({key for item in items for key in item.to_dict()} - known):
            notes.append(f"Attributes not modelled: {', '.join(others)}.")

    def to_networkx(self, item: Any) -> nx.Graph:
        graph = _to_networkx(item, self.attrs["node"], self.attrs["edge"])
        if self._label is not None:
            graph.graph[self._label] = item.get(self._label)
        return graph if self._directed else undirect(graph)

    def space(self, space: Space) -> PygSpace:
        return PygSpace(**asdict(cast(GraphSpace, space)), **self._forms)


def _is_one_hot(rows: object) -> bool:
    if not isinstance(rows, Tensor) or rows.ndim != 2:
        return False
    return bool(((rows == 0) | (rows == 1)).all() and (rows.sum(1) == 1).all())


def _form(items: Sequence[Any], part: str, attr: str) -> list[int]:
    for index, item in enumerate(items):
        if not isinstance(item.get(attr), Tensor):
            raise InputError(f"data.{part}_attr: graph {index} has no tensor named {attr!r}.")
    shapes = {tuple(item[attr].shape[1:]) for item in items}
    if len(shapes) > 1:
        raise InputError(f"data.{part}_attr: the rows of {attr!r} differ in shape: {shapes}.")
    return [width if width > 1 else 0 for width in shapes.pop()]


def _classes(item: Any, attr: str | None, count: int) -> list[dict[str, Any]]:
    rows = item.get(attr) if attr else None
    if attr is None or rows is None:
        return [{}] * count
    if rows.ndim == 2 and rows.shape[1] > 1 and _is_one_hot(rows):
        rows = rows.long().argmax(1)
    if rows.numel() != count:
        raise InputError(
            f"The tensor {attr!r} of shape {tuple(rows.shape)} is neither {count} one-hot rows "
            f"nor {count} classes."
        )
    return [{attr: value} for value in rows.flatten().tolist()]


def _to_networkx(item: Any, node_attr: str | None, edge_attr: str | None) -> nx.MultiDiGraph:
    arcs = [] if item.edge_index is None else item.edge_index.T.tolist()
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(enumerate(_classes(item, node_attr, item.num_nodes)))
    classes = _classes(item, edge_attr, len(arcs))
    graph.add_edges_from((u, v, data) for (u, v), data in zip(arcs, classes, strict=True))
    if len(graph) != item.num_nodes:
        raise InputError(f"edge_index names a node outside 0..{item.num_nodes - 1}.")
    return graph


def _stored(classes: list[Any], form: Sequence[int]) -> Tensor:
    values = torch.tensor(classes, dtype=None if classes else torch.long)
    if not form:
        return values
    return torch.nn.functional.one_hot(values, form[0]).float() if form[0] else values[:, None]
