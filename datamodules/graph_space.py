"""Graphs as two fields, `nodes` and `edges`.

The pair `j < i` is stored once, at `i(i−1)/2 + j`, so a small graph is a prefix of a padded one.
A directed pair is two adjacent variables, `i → j` and then `j → i`. Edge class 0 is "no edge".
"""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import networkx as nx
import numpy as np

from ..diffusion.errors import InputError
from ..diffusion.state import State
from .examples import Example
from .space import Space


@dataclass(frozen=True)
class GraphSpace(Space):
    """Graphs whose nodes and edges may each have one categorical attribute."""

    kind: ClassVar[str] = "graphs"

    node_attr: str | None = None
    edge_attr: str | None = None
    node_classes: list[Any] = field(default_factory=lambda: [None])
    edge_classes: list[Any] = field(default_factory=lambda: [None])
    directed: bool = False

    @property
    def classes(self) -> dict[str, list[Any]]:
        edges = self.edge_classes if self.edge_attr else ["edge"]
        return {"nodes": self.node_classes, "edges": ["no edge", *edges]}

    def widths(self, size: Any) -> dict[str, Any]:
        return {"nodes": size, "edges": size * (size - 1) // (1 if self.directed else 2)}

    def pair_index(self, source: int, target: int) -> int:
        high, low = (source, target) if source > target else (target, source)
        index = high * (high - 1) // 2 + low
        return 2 * index + (source < target) if self.directed else index

    def ends(self, size: int) -> np.ndarray:
        """The source and target of each pair, as `(P, 2)`."""
        return _ends(size, self.directed)

    def as_graph(self, item: Any) -> nx.Graph:
        """One of the user's items as a networkx graph."""
        if not isinstance(item, nx.Graph):
            raise InputError(f"Expected a networkx graph, not a {type(item).__name__}.")
        if item.is_directed() != self.directed:
            kind = "directed" if self.directed else "undirected"
            raise InputError(f"The model knows {kind} graphs only.")
        return item

    def encode_one(self, item: Any) -> Example:
        graph = self.as_graph(item)
        number = {node: index for index, node in enumerate(graph)}
        nodes = {number[node]: self.class_of("node", data) for node, data in graph.nodes(data=True)}
        edges = {
            self.pair_index(number[u], number[v]): 1 + self.class_of("edge", data)
            for u, v, data in graph.edges(data=True)
            if u != v
        }
        return Example(len(graph), {"nodes": nodes, "edges": edges})

    def decode(self, state: State) -> list[nx.Graph]:
        nodes, edges = (state[name].values.cpu().numpy() for name in ("nodes", "edges"))
        sizes = state["nodes"].mask.sum(1).tolist()
        return [self.graph_of(nodes[row, :size], edges[row]) for row, size in enumerate(sizes)]

    def graph_of(self, nodes: np.ndarray, edges: np.ndarray) -> nx.Graph:
        """Where absorbing noise still masks them, a node's class is None and a pair is no edge."""
        graph = nx.DiGraph() if self.directed else nx.Graph()
        graph.add_nodes_from(enumerate(self.node_data[k] for k in nodes))
        present = np.flatnonzero((edges > 0) & (edges <= len(self.edge_classes)))
        pairs = zip(self.ends(len(nodes))[present].tolist(), edges[present], strict=True)
        graph.add_edges_from((u, v, self.edge_data[k - 1]) for (u, v), k in pairs)
        return graph

    @cached_property
    def node_data(self) -> list[dict[str, Any]]:
        return _attributes(self.node_attr, [*self.node_classes, None])

    @cached_property
    def edge_data(self) -> list[dict[str, Any]]:
        return _attributes(self.edge_attr, self.edge_classes)

    @cached_property
    def _numbers(self) -> dict[str, dict[Any, int]]:
        names = {"node": self.node_classes, "edge": self.edge_classes}
        return {part: {name: k for k, name in enumerate(names[part])} for part in names}

    def class_of(self, part: str, data: dict[str, Any]) -> int:
        attr = self.node_attr if part == "node" else self.edge_attr
        if attr is None:
            return 0
        if attr not in data:
            raise InputError(f"One {part} has no attribute {attr!r}, which the model needs.")
        try:
            return self._numbers[part][data[attr]]
        except (KeyError, TypeError):
            raise InputError(
                f"The model never saw the {part} class {attr}={data[attr]!r}. "
                f"It knows {list(self._numbers[part])}."
            ) from None


@lru_cache(maxsize=16)
def _ends(size: int, directed: bool) -> np.ndarray:
    ends = np.stack(np.tril_indices(size, -1), axis=1)
    return np.stack([ends, ends[:, ::-1]], axis=1).reshape(-1, 2) if directed else ends


def _attributes(attr: str | None, classes: list[Any]) -> list[dict[str, Any]]:
    return [{attr: name} if attr else {} for name in classes]
