"""Charts. None goes through pyplot, so the caller's backend and figures are left alone."""

import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

_MAX_LABELLED = 12


def save(figure: Figure, path: Path) -> Path:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # users' names may be in any script
        figure.savefig(path, dpi=100)
    return path


def literal(text: object, most: int = 24) -> str:
    """A user's text, shortened, that matplotlib will neither typeset nor hide from a legend."""
    shown = str(text) if len(str(text)) <= most else str(text)[: most - 1] + "…"
    return (" " * shown.startswith("_") + shown).replace("$", r"\$")


def schedule(beta: np.ndarray, alpha_bar: np.ndarray, path: Path) -> Path:
    """`beta` is for `t = 1..T`, and `alpha_bar` for `t = 0..T`."""
    figure = Figure(figsize=(11, 3), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(np.arange(1, len(beta) + 1), beta)
    left.set(xlabel="t", title="β: the noise that one step adds")
    left.set_yscale("log" if beta.max() > 1000 * beta.min() else "linear")
    right.plot(alpha_bar)
    right.set(xlabel="t", title="ᾱ: the signal that is left", ylim=(-0.02, 1.02))
    return save(figure, path)


def transitions(
    matrices: Mapping[str, np.ndarray], times: Sequence[int], names: Sequence[object], path: Path
) -> Path:
    """A row of heat maps for each named stack of matrices `(times, S, S)`."""
    figure = Figure(figsize=(11, 2.2 * len(matrices)), layout="constrained")
    grid = figure.subplots(len(matrices), len(times), squeeze=False, sharex=True, sharey=True)
    small = len(names) <= _MAX_LABELLED
    for row, (title, stack) in zip(grid, matrices.items(), strict=True):
        row[0].set_ylabel(title)
        for axes, t, matrix in zip(row, times, stack, strict=True):
            image = axes.imshow(matrix, vmin=0, vmax=1, cmap="Blues")
            axes.set_title(f"t = {t}", fontsize=10)
            if small:
                turn = 90 if len(names) > 4 else 0
                axes.set_xticks(range(len(names)), map(literal, names), fontsize=8, rotation=turn)
                axes.set_yticks(range(len(names)), map(literal, names), fontsize=8)
            for (i, j), value in np.ndenumerate(matrix) if len(names) <= 4 else ():
                colour = "white" if value > 0.6 else "black"
                axes.text(j, i, f"{value:.4f}", ha="center", va="center", color=colour, size=7)
    figure.colorbar(image, ax=grid, shrink=0.8)
    return save(figure, path)


def losses(curves: Mapping[str, list[tuple[int, float]]], path: Path) -> Path:
    """A panel for each term of `curves`, whose keys are such as `train/kl` and `val/kl`."""
    terms = [term for term in ("loss", "kl", "ce") if f"val/{term}" in curves]
    figure = Figure(figsize=(11, 3), layout="constrained")
    for axes, term in zip(figure.subplots(1, len(terms), squeeze=False)[0], terms, strict=True):
        for stage, style in (("train", "-"), ("val", "o-")):
            if points := curves.get(f"{stage}/{term}"):
                alpha = 0.5 if stage == "train" else 1
                axes.plot(*np.array(points).T, style, label=stage, ms=3, lw=1, alpha=alpha)
        titles = {"loss": "loss", "kl": "T · KL", "ce": "cross-entropy"}
        axes.set(xlabel="step", title=f"{titles[term]}, nats per variable")
        values = [value for _, value in curves[f"val/{term}"] + curves.get(f"train/{term}", [])]
        if max(values) > 30 * min(values):
            axes.set_yscale("symlog", linthresh=1e-6)
        axes.legend(frameon=False)
    return save(figure, path)


def descriptors(sets: Mapping[str, Mapping[str, np.ndarray]], path: Path) -> Path:
    """The mean of each graph descriptor, for each named set."""
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    panels = figure.subplot_mosaic(
        [["degree", "clustering", "orbit"], ["spectral", "wavelet", "wavelet"]]
    )
    spans = {"clustering": (0, 1), "spectral": (0, 2), "wavelet": (0, 12)}
    labels = {
        "degree": ("degree", "share of nodes"),
        "clustering": ("clustering coefficient", "share of nodes"),
        "orbit": ("orbit", "mean count for a node"),
        "spectral": ("Laplacian eigenvalue", "share"),
        "wavelet": ("wavelet energy, filter by filter", "share"),
    }
    for key, axes in panels.items():
        for name, described in sets.items():
            mean = described[key].mean(0)
            if key in spans:
                axes.plot(np.linspace(*spans[key], len(mean)), mean, label=name, lw=1, alpha=0.8)
            else:
                axes.plot(mean, "o-", label=name, ms=3, lw=1, alpha=0.8)
        axes.set(xlabel=labels[key][0], ylabel=labels[key][1])
    panels["orbit"].set_yscale("symlog", linthresh=0.1)
    panels["degree"].legend(frameon=False)
    return save(figure, path)


def histograms(sets: Mapping[str, Mapping[str, Sequence[float]]], path: Path) -> Path:
    """A panel for each property, with a histogram for each named set."""
    properties = list(next(iter(sets.values())))
    figure = Figure(figsize=(11, 2.8), layout="constrained")
    for axes, key in zip(
        figure.subplots(1, len(properties), squeeze=False)[0], properties, strict=True
    ):
        pooled = np.array([value for values in sets.values() for value in values[key]])
        whole = pooled.dtype.kind == "i"
        bins = np.arange(pooled.max() + 2) - 0.5 if whole else np.histogram_bin_edges(pooled, 30)
        for name, values in sets.items():
            if values[key]:
                axes.hist(values[key], bins, density=True, alpha=0.5, label=name)
        axes.set(xlabel={"logp": "logP", "qed": "QED"}.get(key, key), yticks=[])
    figure.axes[0].legend(frameon=False)
    return save(figure, path)


def bars(names: Sequence[str], sets: Mapping[str, Sequence[float]], path: Path) -> Path:
    """A bar for each name and each set."""
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(names))
    for index, (label, heights) in enumerate(sets.items()):
        axes.bar(
            places + 0.8 * (index + 0.5) / len(sets) - 0.4, heights, 0.8 / len(sets), label=label
        )
    axes.set_xticks(
        places, [literal(name.replace(" ", "␣")) for name in names], rotation=90, size=8
    )
    axes.set_ylabel("share")
    axes.legend(frameon=False)
    return save(figure, path)


def confusion(pairs: Sequence[tuple[Any, Any]], name: str, path: Path) -> Path:
    """Counts of `(requested, obtained)` classes. `None` is a sample that has no class."""
    rows = list(dict.fromkeys(wanted for wanted, _ in pairs))
    columns = list(dict.fromkeys([*rows, *(got for _, got in pairs)]))
    counts = np.zeros((len(rows), len(columns)), dtype=int)
    for wanted, got in pairs:
        counts[rows.index(wanted), columns.index(got)] += 1
    figure = Figure(figsize=(5.5, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.imshow(counts, cmap="Blues", vmin=0)
    axes.set_xticks(range(len(columns)), ["none" if c is None else literal(c) for c in columns])
    axes.set_yticks(range(len(rows)), map(literal, rows))
    axes.set(xlabel=f"{literal(name)} obtained", ylabel="requested")
    for i, j in zip(*counts.nonzero(), strict=True) if len(rows) <= 20 else ():
        colour = "white" if counts[i, j] > 0.6 * counts.max() else "black"
        axes.text(j, i, counts[i, j], ha="center", va="center", color=colour, size=8)
    return save(figure, path)


def agreement(pairs: Sequence[tuple[float, float]], name: str, path: Path) -> Path:
    """`(requested, obtained)` numbers, beside the line on which they are equal."""
    figure = Figure(figsize=(5.5, 4.5), layout="constrained")
    axes = figure.subplots()
    if pairs:
        requested, obtained = np.array(pairs).T
        axes.scatter(requested, obtained, s=12, alpha=0.4, linewidths=0)
        axes.axline((pairs[0][0], pairs[0][0]), slope=1, color="grey", lw=1)
    axes.set(xlabel=f"{literal(name)} requested", ylabel="obtained")
    return save(figure, path)


def spreads(
    labels: Sequence[str],
    figures: Mapping[str, Sequence[tuple[float, float | None] | None]],
    path: Path,
) -> Path:
    """A panel for each figure, with its `(mean, standard deviation)` for each label."""
    columns, height = min(3, len(figures)), min(0.9 + 0.24 * len(labels), 30)
    rows = math.ceil(len(figures) / columns)
    figure = Figure(figsize=(11, rows * height), layout="constrained")
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, (name, values) in zip(panels, figures.items(), strict=False):
        points = [(place, each[0], each[1] or 0) for place, each in enumerate(values) if each]
        places, means, errors = np.array(points).T
        axes.errorbar(means, places, xerr=errors, fmt="o", ms=4, capsize=2)
        axes.set_title(name, fontsize=10)
        axes.locator_params("x", nbins=4)
        axes.grid(axis="y", alpha=0.3)
        axes.tick_params("y", labelsize=8)
    for axes in panels[len(figures) :]:
        axes.set_axis_off()
    panels[0].set_yticks(range(len(labels)), [literal(label, 48) for label in labels])
    panels[0].set_ylim(len(labels) - 0.5, -0.5)
    return save(figure, path)
