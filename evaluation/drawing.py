"""Pictures of graphs and molecules."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image
from rdkit import Chem, rdBase

from .base import Picture
from .plots import literal, save

_MASKED = "(masked)"
_NODE_COLOURS = [colormaps["tab20"](i) for i in [*range(0, 20, 2), *range(1, 20, 2)]]
_EDGE_COLOURS = ["#8a8f98", "#c2185b", "#00897b", "#5e35b1", "#f9a825", "#3e2723"]


def layout(graph: nx.Graph) -> dict[Any, Any]:
    plain = nx.Graph(graph)
    if len(plain) > 2 and nx.is_connected(plain):
        start = nx.spectral_layout(plain, weight=None) if len(plain) < 500 else None
        jitter = np.random.default_rng(0).normal(scale=0.01, size=(len(plain), 2))
        start = start and dict(zip(start, np.array(list(start.values())) + jitter, strict=True))
        return nx.kamada_kawai_layout(plain, pos=start, weight=None)
    return nx.spring_layout(plain, seed=0, weight=None)


def graph_grid(
    groups: Mapping[str, Sequence[nx.Graph]],
    place: Callable[[nx.Graph], dict[Any, Any]],
    path: Path,
) -> Path:
    """Four graphs a row, each titled with its group, coloured by class."""
    panels = [
        (f"{literal(name)} ({i + 1})", g)
        for name, graphs in groups.items()
        for i, g in enumerate(graphs)
    ]
    rows = math.ceil(len(panels) / 4)
    figure = Figure(figsize=(11, 2.7 * rows + 0.4), layout="constrained")
    palette = _Palette(graph for _, graph in panels)
    for index, (title, graph) in enumerate(panels):
        axes = figure.add_subplot(rows, 4, index + 1)
        _draw_graph(axes, graph, place(graph), palette)
        axes.set_title(title, fontsize=10)
    if handles := palette.legend():
        figure.legend(handles=handles, loc="outside lower center", ncols=8, frameon=False)
    return save(figure, path)


def emerging_graph(
    frames: Sequence[tuple[int, nx.Graph]], positions: dict[Any, Any], folder: Path
) -> Picture:
    palette = _Palette(graph for _, graph in frames)

    def paint(axes: Axes, t: int, graph: nx.Graph) -> None:
        _draw_graph(axes, graph, positions, palette, scale=2.5)
        axes.set_title(f"t = {t}    {graph.number_of_edges()} edges", family="monospace")

    path = animate(frames, paint, (5.6, 4.2), folder / "reverse.gif")
    return Picture(path, "The first sample, emerging from noise in a fixed layout.")


def animate(
    frames: Sequence[tuple[int, Any]],
    paint: Callable[[Axes, int, Any], None],
    inches: tuple[float, float],
    path: Path,
) -> Path:
    """A GIF of `(t, sample)` frames, which rests on the last."""
    figure, images = Figure(figsize=inches, dpi=90), []
    canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0.01, 0.01, 0.98, 0.89))
    for t, sample in frames:
        axes.clear()
        paint(axes, t, sample)
        canvas.draw()
        image = Image.fromarray(np.array(canvas.buffer_rgba())).convert("RGB")
        images.append(image.quantize(48, Image.Quantize.FASTOCTREE))
    durations = [120] * (len(images) - 1) + [2000]
    images[0].save(path, save_all=True, append_images=images[1:], duration=durations, loop=0)
    return path


def molecule_grid(groups: Mapping[str, Sequence[str | None]], path: Path) -> Path:
    from rdkit.Chem.Draw import rdMolDraw2D

    names = [name for name, group in groups.items() for _ in group]
    samples = [smiles for group in groups.values() for smiles in group]
    wide = len(groups) > 1 or max(len(s or "") for s in samples) > 25
    columns = min(len(samples), 4 if wide else 6)
    width, height = 1140 // max(columns, 4), 190
    canvas = rdMolDraw2D.MolDraw2DCairo(
        width * columns, height * math.ceil(len(samples) / columns), width, height
    )
    canvas.drawOptions().drawMolsSameScale = False
    canvas.drawOptions().padding = 0.1
    legends = [(s if len(s) < 30 else s[:27] + "...") if s else "invalid" for s in samples]
    legends = [f"{name}   {text}".strip() for name, text in zip(names, legends, strict=True)]
    with rdBase.BlockLogs():
        canvas.DrawMolecules([Chem.MolFromSmiles(s or "*") for s in samples], legends=legends)
    canvas.FinishDrawing()
    path.write_bytes(canvas.GetDrawingText())
    return path


class _Palette:
    """A colour for each class that occurs in some graphs."""

    def __init__(self, graphs: Iterable[nx.Graph]) -> None:
        nodes, edges = set(), set()
        for graph in graphs:
            nodes |= {_name(data) for _, data in graph.nodes(data=True)}
            edges |= {_name(data) for _, _, data in graph.edges(data=True)}
        self.nodes = _assign(nodes - {_MASKED}, _NODE_COLOURS)
        self.edges = _assign(edges, _EDGE_COLOURS)

    def legend(self) -> list[Line2D]:
        dots: list[Any] = [(name, colour, "o", "") for name, colour in self.nodes.items()]
        lines = [(name, colour, "", "-") for name, colour in self.edges.items()]
        return [
            Line2D([], [], color=colour, marker=marker, linestyle=style, label=literal(name))
            for name, colour, marker, style in dots[: len(_NODE_COLOURS)]
            + lines[: len(_EDGE_COLOURS)]
            if name
        ]


def _assign(names: set[str], colours: Sequence[Any]) -> dict[str, Any]:
    return {name: colours[i % len(colours)] for i, name in enumerate(sorted(names))}


def _name(data: dict[str, Any]) -> str:
    return ", ".join(_MASKED if value is None else str(value) for value in data.values())


def _draw_graph(
    axes: Axes, graph: nx.Graph, positions: dict[Any, Any], palette: _Palette, scale: float = 1.0
) -> None:
    points = np.array([positions[node] for node in graph])
    ends = np.array([(positions[u], positions[v]) for u, v in graph.edges]).reshape(-1, 2, 2)
    colours = [palette.edges[_name(data)] for _, _, data in graph.edges(data=True)]
    if graph.is_directed() and colours:
        tails, steps = ends[:, 0].T, 0.92 * (ends[:, 1] - ends[:, 0]).T
        axes.quiver(
            *tails,
            *steps,
            color=colours,
            angles="xy",
            scale_units="xy",
            scale=1,
            width=0.004,
            headwidth=7,
            headlength=9,
            headaxislength=8,
        )
    else:
        axes.add_collection(LineCollection(list(ends), colors=colours, linewidths=0.7, alpha=0.8))
    fills = [palette.nodes.get(_name(data), "#d0d0d0") for _, data in graph.nodes(data=True)]
    size = scale * min(45, 1100 / len(graph))
    axes.scatter(
        points[:, 0], points[:, 1], s=size, c=fills, edgecolors="white", linewidths=0.4, zorder=2
    )
    low, high = points.min(0) - 0.08, points.max(0) + 0.08
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
