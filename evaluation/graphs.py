"""Scores for graphs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from ..diffusion.errors import InputError
from . import drawing, plots
from .base import Evaluation, Judge, Picture, mean_interval, property_judge, shares, thin
from .isomorphism import GraphSet
from .mmd import FOLD, MMD, SIGMAS, describe, ratio

# The kernel's cost is quadratic, so a larger set is thinned to this many graphs, evenly.
_MAX_COMPARED = 2000
_VALIDITY: dict[str, Callable[[nx.Graph], bool]] = {
    "planar": lambda graph: nx.is_connected(graph) and nx.is_planar(graph),
    "tree": nx.is_tree,
}
_PROPERTIES: dict[str, Judge] = {
    "nodes": len,
    "edges": nx.number_of_edges,
    "density": nx.density,
    "clustering": lambda graph: nx.average_clustering(nx.Graph(graph)),
}


class _GraphPictures(Evaluation):
    def grid(self, groups: Mapping[str, Sequence[nx.Graph]], stem: Path) -> Path:
        return drawing.graph_grid(groups, self._layout, stem.with_suffix(".png"))

    def emerge(self, frames: Sequence[tuple[int, nx.Graph]], folder: Path) -> Picture:
        return drawing.emerging_graph(frames, self._layout(frames[-1][1]), folder)

    def judge(self, name: str, classes: Sequence[Any], codes: np.ndarray) -> Judge | None:
        if not classes or not set(classes) <= set(_VALIDITY):
            return property_judge(name, _PROPERTIES)
        kinds = [kind for kind in ("tree", "planar") if kind in classes]  # a tree is planar too
        return lambda graph: next((k for k in kinds if _VALIDITY[k](nx.Graph(graph))), None)

    def _layout(self, graph: nx.Graph) -> dict[Any, Any]:
        return drawing.layout(graph)


class GraphSetEvaluation(_GraphPictures):
    """Valid, unique and novel shares, and MMDs. Without `train` there is no novelty or ratio."""

    def __init__(
        self,
        reference: Iterable[nx.Graph],
        train: Iterable[nx.Graph] | None = None,
        validity: str | None = None,
    ) -> None:
        if validity not in (None, *_VALIDITY):
            raise InputError(f"validity must be {', '.join(_VALIDITY)} or null, not {validity!r}.")
        self._validity = validity
        self._reference = thin(list(reference), _MAX_COMPARED)
        self._train = None if train is None else list(train)

    def score(self, samples: Sequence[nx.Graph]) -> dict[str, Any]:
        outcomes = {}
        if self._validity:
            outcomes["valid"] = [_VALIDITY[self._validity](nx.Graph(g)) for g in samples]
        seen = GraphSet()
        outcomes["unique"] = [seen.add(graph) for graph in samples]
        if self._train is not None:
            shapes = set(map(_shape, samples))
            known = GraphSet(graph for graph in self._train if _shape(graph) in shapes)
            outcomes["novel"] = [graph not in known for graph in samples]
            if self._validity:
                outcomes["vun"] = list(map(all, zip(*outcomes.values(), strict=True)))
        metrics = shares({**outcomes})

        mmd = MMD(describe(self._reference))
        folds = mmd.folds(describe(samples))
        figures = {f"mmd_{name}": [fold[name] for fold in folds] for name in SIGMAS}
        if self._train is not None:
            baseline = mmd(describe(thin(self._train, _MAX_COMPARED)))
            ratios = [ratio(fold, baseline) for fold in folds]
            figures["mmd_ratio"] = [value for value in ratios if value is not None]
        for name, values in figures.items():
            if values:
                metrics[name] = float(np.mean(values))
            if len(values) > 1:
                metrics["intervals"][name] = mean_interval(values)
        metrics["protocol"] = {
            "validity": self._validity,
            "reference_graphs": len(self._reference),
            "mmd_folds": len(folds),
            "mmd_fold_size": min(FOLD, len(samples)),
        }
        return metrics

    def draw(self, samples: Sequence[nx.Graph], folder: Path) -> list[Picture]:
        name, real = (
            ("training", thin(self._train, _MAX_COMPARED))
            if self._train
            else ("reference", self._reference)
        )
        rows = {f"{name} graph": real[:4], "sample": samples[:8]}
        curves = {name: describe(real), "samples": describe(samples)}
        return [
            Picture(
                self.grid(rows, folder / "samples"),
                f"The first {name} graphs and the first samples, none picked or repaired.",
            ),
            Picture(
                plots.descriptors(curves, folder / "descriptors.png"),
                "The descriptors behind the MMDs, averaged over each set.",
            ),
        ]


class ExactMatch(_GraphPictures):
    """For data with fixed node identities: the share of samples that equal a reference graph in
    every pair and every class."""

    def __init__(self, reference: Iterable[nx.Graph], train: object = None) -> None:
        self._reference = list(reference)

    def score(self, samples: Sequence[nx.Graph]) -> dict[str, Any]:
        matches = [any(nx.utils.graphs_equal(g, r) for r in self._reference) for g in samples]
        return shares({"exact_match": matches}) | {"protocol": {}}

    def draw(self, samples: Sequence[nx.Graph], folder: Path) -> list[Picture]:
        rows = {"real graph": self._reference[:1], "sample": samples[:7]}
        path = self.grid(rows, folder / "samples")
        return [Picture(path, "The real graph beside the first samples, all in its layout.")]

    def _layout(self, graph: nx.Graph) -> dict[Any, Any]:
        first = self._reference[0]
        return drawing.layout(first if len(first) == len(graph) else graph)


def _shape(graph: nx.Graph) -> tuple[int, int]:
    return len(graph), graph.number_of_edges()
