"""The pictures that every training run has: its losses and its noise."""

import csv
from collections import defaultdict
from pathlib import Path

import torch

from ..datamodules.space import Space
from ..diffusion.d3pm import D3PM
from ..evaluation import plots
from ..evaluation.base import Picture

_MAX_DRAWN_CLASSES = 64


def loss_pictures(log: str, figures: Path) -> list[Picture]:
    curves = defaultdict(list)
    for row in csv.DictReader(log.splitlines()):
        for name, value in row.items():
            if value and "/" in name:
                curves[name].append((int(row["step"]), float(value)))
    if "val/loss" not in curves:
        return []
    caption = "The loss and its terms. Validation uses the averaged weights and fixed noise."
    return [Picture(plots.losses(curves, figures / "loss.png"), caption)]


def noise_pictures(d3pm: D3PM, space: Space, figures: Path) -> list[Picture]:
    schedule, last, device = d3pm.schedule, d3pm.timesteps, next(d3pm.buffers()).device
    t = torch.arange(last + 1, device=device)
    beta, alpha_bar = schedule.between(t[:-1], t[1:])[1], schedule.time(t).alpha_bar
    path = plots.schedule(beta.cpu().numpy(), alpha_bar.cpu().numpy(), figures / "schedule.png")
    pictures = [Picture(path, "The noise schedule.")]
    t = torch.tensor([1, last / 10, last / 4, last / 2, last]).ceil().long().unique().to(device)
    for name, process in d3pm.fields.items():
        states = process.transition.num_states
        if states <= _MAX_DRAWN_CLASSES:
            identity = torch.eye(states, device=device).expand(len(t), -1, -1)
            matrices = {
                "one step": process.transition.push(identity, t - 1, t).cpu().numpy(),
                "cumulative": process.renoise(identity, t).cpu().numpy(),
            }
            names = [*space.classes[name], "mask"][:states]
            path = plots.transitions(
                matrices, t.tolist(), names, figures / f"transitions_{name}.png"
            )
            caption = f"Transition matrices of the {name}, from the row's class to the column's."
            pictures.append(Picture(path, caption))
    return pictures
