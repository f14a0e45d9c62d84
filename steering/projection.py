"""Binds the final sample to the constraints, keeping what the model is surest of."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import torch
from torch import Tensor

from ..datamodules.graph_space import GraphSpace
from ..diffusion.errors import InputError
from ..diffusion.sampling import Hook, Step
from ..diffusion.state import State
from .constraints import Constraints
from .draft import Draft, Options
from .given import Given

_TRIES = 30

Arrays = dict[str, np.ndarray]


class Projector:
    """Finds a graph near a drawn one that keeps `given` and meets the constraints.

    It starts from the given edges, adds a spanning tree if one is needed, and then the drawn edges
    that fit, all in the order of the model's odds. Where that search fails, the tree is that of a
    witness: a graph that was found to meet everything before sampling began.
    """

    def __init__(
        self,
        space: GraphSpace,
        counts: dict[str, list[int]],
        constraints: Constraints,
        given: Given | None,
    ) -> None:
        self.constraints = constraints
        self._space, self._given = space, given or Given(0, {})
        self._seen = {name: np.array(seen) > 0 for name, seen in counts.items()}
        self._seen["edges"] |= not self._seen["edges"][1:].any()
        self._seen["edges"][0] = True
        self._witness = cache(self._find_witness)

    def can_hold(self, size: int) -> bool:
        return self._witness(size) is not None

    def refusal(self, sizes: str) -> InputError:
        if size := self._given.size:
            allowed = self._allowed(size)
            fixed = ~allowed["edges"][:, 0] * allowed["edges"].argmax(1)
            graph = self._space.graph_of(self._roomiest(allowed["nodes"], 0), fixed)
            if broken := self.constraints.broken_by(graph):
                return InputError(f"given itself breaks the constraint {broken}.")
        wanted = ", ".join(self.constraints.names) + (" and given" if size else "")
        return InputError(f"constraints: found no way for {wanted} to hold together at {sizes}.")

    def project(self, drawn: Arrays, beliefs: Arrays) -> Arrays:
        """`beliefs` are the model's log-probabilities `(D, K)` for each field."""
        nodes, edges = drawn["nodes"], drawn["edges"]
        if self.constraints.hold(self._space.graph_of(nodes, edges)):
            return drawn
        allowed = self._allowed(len(nodes))
        odds = np.logaddexp.reduce(beliefs["edges"][:, 1:], axis=1) - beliefs["edges"][:, 0]
        order = np.lexsort((-odds, edges == 0))

        def choices(name: str, index: int) -> list[int]:
            ranked = np.argsort(-beliefs[name][index], kind="stable").tolist()
            return [drawn[name][index], *(k for k in ranked if allowed[name][index, k])]

        def options(pair: int) -> list[int]:
            return [k for k in dict.fromkeys(choices("edges", pair)) if k]

        def no_higher(pair: int) -> list[int]:
            ordered = self.constraints.valences is not None
            return [k for k in options(pair) if k == edges[pair] or (ordered and k < edges[pair])]

        def skeletons() -> Iterator[Draft | None]:
            yield self._skeleton(nodes, allowed, order, options)
            yield self._skeleton(self._roomiest(allowed["nodes"], nodes), allowed, order, options)
            witness = self._witness(len(nodes))
            yield witness and Draft(self._space, self.constraints, witness.nodes, witness.edges)

        draft = next(filter(None, skeletons()))
        for node in np.flatnonzero(draft.nodes != nodes).tolist():
            any(draft.offer_node(node, k) for k in choices("nodes", node))
        draft.admit(order[((edges > 0) & (edges != draft.edges))[order]].tolist(), no_higher)
        return {"nodes": draft.nodes, "edges": draft.edges}

    def _allowed(self, size: int) -> Arrays:
        allowed = {}
        for name, width in self._space.widths(size).items():
            allowed[name] = np.tile(self._seen[name], (width, 1))
            if (rows := self._given.allowed.get(name)) is not None:
                allowed[name][: len(rows)] &= rows
        return allowed

    def _roomiest(self, allowed: np.ndarray, fallback: np.ndarray | int) -> np.ndarray:
        """For each node the allowed class of highest valence, and among equals the fallback."""
        classes = np.arange(allowed.shape[1])
        rank = 2 * np.array(self.constraints.valences or 0) + (classes == np.c_[fallback])
        return np.where(allowed, rank, -1).argmax(1)

    def _skeleton(
        self, nodes: np.ndarray, allowed: Arrays, order: np.ndarray, options: Options
    ) -> Draft | None:
        """The edges that must be there, each of the lowest bond order, and a spanning tree."""

        def thrifty(pair: int) -> list[int]:
            return options(pair) if self.constraints.valences is None else sorted(options(pair))

        edges = np.zeros(len(order), dtype=np.int64)
        for pair in np.flatnonzero(~allowed["edges"][:, 0]).tolist():
            edges[pair] = thrifty(pair)[0]
        draft = Draft(self._space, self.constraints, nodes, edges)
        if self.constraints.broken_by(draft.graph):
            return None
        free = order[allowed["edges"][order, 1:].any(1)].tolist()
        joined = not self.constraints.connected or draft.join(free, thrifty, self._given.size)
        return draft if joined else None

    def _find_witness(self, size: int) -> Draft | None:
        rng, allowed = np.random.default_rng(0), self._allowed(size)

        def options(pair: int) -> list[int]:
            return rng.permutation(np.flatnonzero(allowed["edges"][pair, 1:]) + 1).tolist()

        for attempt in range(_TRIES):
            nodes = (rng.random(allowed["nodes"].shape) + allowed["nodes"]).argmax(1)
            nodes = nodes if attempt % 2 else self._roomiest(allowed["nodes"], nodes)
            order = rng.permutation(len(allowed["edges"]))
            if draft := self._skeleton(nodes, allowed, order, options):
                return draft
        return None


class Projection(Hook):
    """Projects one batch at its last step, and adds each sample's count of changes to `changed`."""

    def __init__(self, projector: Projector, changed: list[int]) -> None:
        self._projector, self._changed = projector, changed
        self._beliefs: dict[str, Tensor] = {}

    def step(self, state: State, step: Step) -> State:
        for name, log_clean in step.log_clean.items():
            # Absorbing noise settles a variable for good. Its odds are then the last before that.
            undecided = log_clean.isfinite().sum(-1, keepdim=True) > 1
            self._beliefs[name] = log_clean.where(undecided, self._beliefs.get(name, log_clean))
        return state if step.s else self._project(state)

    def _project(self, state: State) -> State:
        values = {name: state[name].values.cpu().numpy().copy() for name in ("nodes", "edges")}
        beliefs = {name: np.zeros((*rows.shape, 1)) for name, rows in values.items()}
        beliefs |= {name: b.clamp(min=-1e4).cpu().numpy() for name, b in self._beliefs.items()}
        for row in range(state.batch_size):
            widths = {name: int(state[name].mask[row].sum()) for name in values}
            drawn, believed = (
                {name: arrays[name][row, :width] for name, width in widths.items()}
                for arrays in (values, beliefs)
            )
            bound = self._projector.project(drawn, believed)
            self._changed.append(sum(int((bound[name] != drawn[name]).sum()) for name in drawn))
            for name, view in drawn.items():
                view[:] = bound[name]
        return state.with_values(
            {name: torch.from_numpy(rows).to(state.device) for name, rows in values.items()}
        )
