"""How well samples follow the labels that were asked for."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import plots
from .base import Evaluation, Judge, Picture, mean_interval, shares

_MAX_GROUPS = 20


def label_results(
    evaluation: Evaluation,
    judge: Judge | None,
    name: str,
    categorical: bool,
    requested: Sequence[Any],
    samples: Sequence[Any],
    folder: Path,
) -> tuple[dict[str, Any], list[Picture]]:
    groups = defaultdict(list)
    for label, sample in zip(requested, samples, strict=True):
        groups[f"{name} = {label}" if categorical else f"{name} = {label:.4g}"].append(sample)
    each = 4 if len(groups) > 1 and not evaluation.small_pictures else 16
    shown = {title: group[:each] for title, group in list(groups.items())[:_MAX_GROUPS]}
    caption = "The first samples for each label, none picked or repaired."
    pictures = [Picture(evaluation.grid(shown, folder / "labels"), caption)]
    if judge is None:
        return {}, pictures

    obtained, path = list(map(judge, samples)), folder / "labels_obtained.png"
    pairs = list(zip(requested, obtained, strict=True))
    if categorical:
        metrics = shares({"label_accuracy": [wanted == got for wanted, got in pairs]})
        plots.confusion(pairs, name, path)
    else:
        measured = [(wanted, got) for wanted, got in pairs if got is not None]
        metrics = shares({"label_measured": [got is not None for got in obtained]})
        if errors := [abs(wanted - got) for wanted, got in measured]:
            metrics["label_mae"] = sum(errors) / len(errors)
        if len(errors) > 1:
            metrics["intervals"]["label_mae"] = mean_interval(errors)
        plots.agreement(measured, name, path)
    caption = "The label that was asked for, against the one computed from the sample."
    return metrics, [*pictures, Picture(path, caption)]
