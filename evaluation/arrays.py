"""Scores and pictures for integer arrays of one shape."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import drawing, plots
from .base import Evaluation, Judge, Picture, mean_interval, repeats, shares, thin

_MAX_FITTED = 5000
_COLUMNS = 16


class ArrayEvaluation(Evaluation):
    """Unique and novel shares, and how near samples and held-out arrays lie to the training set."""

    small_pictures = True

    def __init__(self, reference: Iterable[np.ndarray], train: Iterable[np.ndarray]) -> None:
        self._reference, self._train = thin(list(reference), _MAX_FITTED), list(train)
        self._range = int(np.min(self._train)), int(np.max(self._train))

    def score(self, samples: Sequence[np.ndarray]) -> dict[str, Any]:
        known = {array.tobytes() for array in self._train}
        metrics = shares(repeats([array.tobytes() for array in samples], known))
        for name, arrays in (
            ("nearest_train", samples),
            ("nearest_train_held_out", self._reference),
        ):
            distances = self._nearest(arrays)
            metrics[name] = float(np.mean(distances))
            if len(distances) > 1:
                metrics["intervals"][name] = mean_interval(distances)
        return metrics | {"protocol": {"reference_arrays": len(self._reference)}}

    def draw(self, samples: Sequence[np.ndarray], folder: Path) -> list[Picture]:
        groups = {"training": thin(self._train, _COLUMNS), "samples": samples[: 4 * _COLUMNS]}
        distances = {
            name: {"distance to the nearest training array": self._nearest(arrays)}
            for name, arrays in (("held out", self._reference), ("samples", samples))
        }
        return [
            Picture(
                self.grid(groups, folder / "samples"),
                "Training arrays and the first samples, none picked or repaired.",
            ),
            Picture(
                plots.histograms(distances, folder / "nearest.png"),
                "A model that copied would lie nearer to its training set than held-out data does.",
            ),
        ]

    def grid(self, groups: Mapping[str, Sequence[np.ndarray]], stem: Path) -> Path:
        most = _COLUMNS * (4 if len(groups) < 3 else 1)
        rows = [
            ("" if start else name, group[start : start + _COLUMNS])
            for name, group in groups.items()
            for start in range(0, min(len(group), most), _COLUMNS)
        ]
        figure = Figure(figsize=(11, 0.6 * len(rows) + 0.1))
        figure.subplots_adjust(left=0.12, right=0.995, bottom=0.01, top=0.99, hspace=0.1)
        for axes, (name, arrays) in zip(
            figure.subplots(len(rows), squeeze=False)[:, 0], rows, strict=True
        ):
            tiles = np.hstack(
                [np.pad(_flat(a), ((0, 0), (0, 1)), constant_values=np.nan) for a in arrays]
            )
            self._show(axes, tiles)
            axes.set_xlim(-0.5, tiles.shape[1] / len(arrays) * _COLUMNS - 0.5)
            axes.set_ylabel(plots.literal(name), rotation=0, ha="right", va="center", size=9)
        return plots.save(figure, stem.with_suffix(".png"))

    def emerge(self, frames: Sequence[tuple[int, np.ndarray]], folder: Path) -> Picture:
        def paint(axes: Axes, t: int, array: np.ndarray) -> None:
            self._show(axes, _flat(array))
            axes.set_title(f"t = {t}", family="monospace")

        path = drawing.animate(frames, paint, (3, 3.2), folder / "reverse.gif")
        return Picture(path, "The first sample, emerging from noise.")

    def judge(self, name: str, classes: Sequence[Any], codes: np.ndarray) -> Judge | None:
        """A support vector classifier, fitted to the real training arrays."""
        from sklearn.svm import SVC

        rows = thin(np.flatnonzero(~np.isnan(codes)).tolist(), _MAX_FITTED)
        if not classes or len(set(codes[rows])) < 2:
            return None
        classifier = SVC().fit(_rows([self._train[row] for row in rows]), codes[rows].astype(int))
        return lambda array: classes[classifier.predict(_rows([array]))[0]]

    def _nearest(self, arrays: Sequence[np.ndarray]) -> list[float]:
        from sklearn.metrics import pairwise_distances_argmin_min

        return pairwise_distances_argmin_min(_rows(arrays), _rows(self._train))[1].tolist()

    def _show(self, axes: Axes, image: np.ndarray) -> None:
        """A cell that absorbing noise still masks lies above the range, and is blue."""
        colours = colormaps["gray_r"].with_extremes(over="#9ecae1", bad="white")
        axes.imshow(image, colours, vmin=self._range[0], vmax=self._range[1])
        axes.set_aspect("equal" if len(image) > 1 else "auto")
        axes.set(xticks=[], yticks=[], frame_on=False)


def _rows(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(arrays, dtype=np.float64).reshape(len(arrays), -1)


def _flat(array: np.ndarray) -> np.ndarray:
    """As a picture: further axes lie side by side."""
    return array.astype(np.float64).reshape(len(array) if array.ndim > 1 else 1, -1)
