"""A graph under construction, which takes a change only if the constraints survive it."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ..datamodules.graph_space import GraphSpace
from .constraints import Constraints

Options = Callable[[int], list[int]]
"""The edge classes to try at a pair, best first."""


class Draft:
    """Classes `nodes (N,)` and `edges (P,)`, with the networkx graph that predicates are shown."""

    def __init__(
        self, space: GraphSpace, constraints: Constraints, nodes: np.ndarray, edges: np.ndarray
    ) -> None:
        self._space, self._constraints = space, constraints
        self._ends = space.ends(len(nodes))
        self.nodes, self.edges = nodes.copy(), edges.copy()
        self.graph = space.graph_of(nodes, edges)

    def offer_node(self, node: int, k: int) -> bool:
        before = int(self.nodes[node])
        self._put_node(node, k)
        if not (sound := self._sound()):
            self._put_node(node, before)
        return sound

    def offer_edges(self, changes: Sequence[tuple[int, int]]) -> bool:
        """Set all of these `(pair, class)`, or none."""
        before = [(pair, int(self.edges[pair])) for pair, _ in changes]
        self._put_edges(changes)
        if not (sound := self._sound()):
            self._put_edges(before)
        return sound

    def admit(self, pairs: Sequence[int], options: Options) -> None:
        """Give each pair in turn its first option that fits.

        Whole runs of pairs are tried at once, so a nearly sound graph takes few checks.
        """
        if len(pairs) == 1:
            any(self.offer_edges([(pairs[0], k)]) for k in options(pairs[0]))
        elif pairs and not self.offer_edges([(pair, options(pair)[0]) for pair in pairs]):
            self.admit(pairs[: len(pairs) // 2], options)
            self.admit(pairs[len(pairs) // 2 :], options)

    def join(self, pairs: Sequence[int], options: Options, given: int) -> bool:
        """Connect the graph by Kruskal's algorithm over `pairs`, and say whether that worked.

        Under a limit on degree or valence, no step may leave a piece with no room to be joined.
        The first `given` nodes may be barred from joining each other, so the others must also keep
        room for one end of each join that is still needed.
        """
        ends, room = self._ends.tolist(), self._room()
        piece = np.arange(len(room))
        for u, v in self.graph.edges():
            piece[piece == piece[v]] = piece[u]
        left = len(set(piece.tolist())) - 1
        while left:
            before = left
            for pair in pairs:
                u, v = ends[pair]
                if piece[u] == piece[v] or min(room[u], room[v]) < 1:
                    continue
                both = (piece == piece[u]) | (piece == piece[v])
                fresh, spent = room[given:].sum(), (u >= given) + (v >= given)
                if left > 1 and (room[both].sum() <= 2 or left <= fresh < left - 1 + spent):
                    continue
                if any(self.offer_edges([(pair, k)]) for k in options(pair)):
                    room[[u, v]] -= 1
                    piece[both], left = piece[u], left - 1
                    if not left:
                        break
            if left == before:
                return False
        return True

    def _room(self) -> np.ndarray:
        """How many more edges each node can take."""
        size, ends = len(self.nodes), self._ends.ravel()
        degrees = np.bincount(ends, np.repeat(self.edges > 0, 2), size)
        room = np.minimum(self._constraints.max_degree - degrees, 2 * size)
        if self._constraints.valences is not None:
            orders = np.bincount(ends, np.repeat(self.edges, 2), size)
            room = np.minimum(room, np.array(self._constraints.valences)[self.nodes] - orders)
        return room.clip(min=0)

    def _sound(self) -> bool:
        return self._constraints.broken_by(self.graph) is None

    def _put_node(self, node: int, k: int) -> None:
        self.nodes[node] = k
        self.graph.nodes[node].update(self._space.node_data[k])

    def _put_edges(self, changes: Iterable[tuple[int, int]]) -> None:
        for pair, k in changes:
            u, v = self._ends[pair].tolist()
            if k:
                self.graph.add_edge(u, v, **self._space.edge_data[k - 1])
            elif self.edges[pair]:
                self.graph.remove_edge(u, v)
            self.edges[pair] = k
