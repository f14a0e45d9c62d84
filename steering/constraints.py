"""What each hard constraint means."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import networkx as nx

from ..datamodules.graph_space import GraphSpace
from ..datamodules.molecule_space import MoleculeSpace
from ..diffusion.errors import InputError

Predicate = Callable[[nx.Graph], bool]


class Constraints:
    """Predicates that stay true when an edge is removed, and perhaps connectedness.

    Attributes:
        max_degree, valences: The room at a node, which guides the search for a connected graph.
    """

    def __init__(self, space: GraphSpace, wanted: Any) -> None:
        self.names: list[str] = []
        self.connected = False
        self.max_degree = math.inf
        self.valences: list[int] | None = None
        self._predicates: list[tuple[str, Predicate]] = []
        for each in wanted if isinstance(wanted, list | tuple | set) else [wanted]:
            for one in (
                (f"{k}:{v}" for k, v in each.items()) if isinstance(each, Mapping) else [each]
            ):
                self._add(space, one)

    def broken_by(self, graph: nx.Graph) -> str | None:
        """The first predicate that fails. Connectedness is not one of them."""
        return next((name for name, holds in self._predicates if not holds(graph)), None)

    def hold(self, graph: nx.Graph) -> bool:
        joined = not self.connected or nx.is_connected(graph.to_undirected(as_view=True))
        return joined and self.broken_by(graph) is None

    def _add(self, space: GraphSpace, wanted: Any) -> None:
        name = getattr(wanted, "__name__", str(wanted))
        predicate: Predicate | None = None
        if callable(wanted):
            predicate = wanted
        elif name == "connected":
            self.connected = True
        elif name == "planar":
            predicate = nx.is_planar
        elif name == "acyclic":
            predicate = nx.is_directed_acyclic_graph if space.directed else _is_forest
        elif found := re.fullmatch(r"max_degree *[:=] *(\d+)", name):
            most = int(found[1])
            name, self.max_degree = f"max_degree:{most}", min(most, self.max_degree)
            predicate = lambda graph: all(degree <= most for _, degree in graph.degree)  # noqa: E731
        elif name == "valence" and isinstance(space, MoleculeSpace):
            self.valences = space.valences()
            predicate = lambda graph: space.scored(graph) is not None  # noqa: E731
        else:
            raise InputError(
                f"constraints: {wanted!r} is none of planar, acyclic, connected, max_degree:N and, "
                "for molecules, valence."
            )
        self.names.append(name)
        if predicate is not None:
            self._predicates.append((name, predicate))


def _is_forest(graph: nx.Graph) -> bool:
    return graph.number_of_edges() == len(graph) - nx.number_connected_components(graph)
