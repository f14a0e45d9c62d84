"""Runs the Python on docs/steering.md, and draws that page's pictures."""

import re
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

import networkx as nx
from matplotlib.figure import Figure

DOCS = Path(__file__).absolute().parents[1] / "docs"
# For each picture, the page's variables, and how many of their nodes were given.
PICTURES = {
    "labels": {"new_trees": 0, "new_rings": 0},
    "completion": {"grown": 5, "mended": 10},
    "constraints": {"paths": 0, "sparse": 0},
}

names: dict[str, Any] = {}
with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
    for code in re.findall(r"(?s)```python\n(.*?)```", (DOCS / "steering.md").read_text("utf-8")):
        exec(code, names)
for picture, groups in PICTURES.items():
    figure = Figure(figsize=(10, 1.6), layout="constrained")
    parts = figure.subfigures(1, 2, squeeze=False)[0]
    for part, (name, given) in zip(parts, groups.items(), strict=True):
        part.suptitle(name, family="monospace", size=10)
        for axes, graph in zip(part.subplots(1, 4), names[name], strict=True):
            colours = ["tab:orange" if node < given else "tab:blue" for node in graph]
            nx.draw(graph, nx.kamada_kawai_layout(graph), axes, node_size=18, node_color=colours)
    figure.savefig(DOCS / f"{picture}.png", dpi=90)
