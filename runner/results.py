"""What follows sampling: scores, pictures and the report."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import OmegaConf

from ..datamodules.dataset import Dataset
from ..datamodules.files import write_text
from ..datamodules.writers import as_json, write_samples
from ..diffusion.errors import InputError
from ..diffusion.seeds import derive_seed
from ..evaluation import report
from ..evaluation.base import Evaluation, Picture, mean_interval
from ..evaluation.labels import label_results
from .building import factory
from .model import Drawn, TrainedModel
from .run_pictures import loss_pictures, noise_pictures
from .tracking import Tracker

_FRAMES = 40
_MAX_SHOWN_LABELS = 20
_TABLE_ROWS = 100


def build_evaluation(config: Mapping[str, Any], dataset: Dataset, split: str) -> Evaluation:
    if split not in ("val", "test"):
        raise InputError(f"split must be val or test, not {split!r}.")
    return factory(config, "evaluation")(dataset.items(split), dataset.items("train"))


def merged(*parts: Mapping[str, Any]) -> dict[str, Any]:
    """Metrics from several sources, with one `intervals` and one `protocol`."""
    metrics = {key: value for part in parts for key, value in part.items()}
    for key in ("intervals", "protocol"):
        metrics[key] = {k: v for part in parts for k, v in part.get(key, {}).items()}
    return metrics


def how_drawn(drawn: Drawn) -> dict[str, Any]:
    return merged(drawn.request.describe(), {"protocol": {"sampler": asdict(drawn.sampler)}})


def assess(
    evaluation: Evaluation, drawn: Drawn, dataset: Dataset, figures: Path
) -> tuple[dict[str, Any], list[Picture]]:
    samples = list(map(dataset.space.scored, drawn.samples))
    return evaluation.score(samples), evaluation.draw(samples, figures)


def assess_labels(
    evaluation: Evaluation, drawn: Drawn, dataset: Dataset, figures: Path
) -> tuple[dict[str, Any], list[Picture]]:
    """`evaluation` must have been built on all of `dataset`, not on one label's part."""
    labels, codes = dataset.labels, dataset.split("train").labels
    if labels is None or codes is None or drawn.request.labels is None:
        return {}, []
    samples = list(map(dataset.space.scored, drawn.samples))
    judge = evaluation.judge(labels.name, labels.classes, codes)
    return label_results(
        evaluation, judge, labels.name, bool(labels.classes), drawn.request.labels, samples, figures
    )


def write_metrics(metrics: Mapping[str, Any], path: Path) -> None:
    ordered = report.headline(metrics) | {k: v for k, v in metrics.items() if v is not None}
    write_text(path, json.dumps(ordered, indent=2, allow_nan=False) + "\n")


def write_report(
    title: str,
    metrics: Mapping[str, Any],
    pictures: list[Picture],
    dataset: Dataset,
    config: dict[str, Any],
    folder: Path,
) -> None:
    write_metrics(metrics, folder / "metrics.json")
    page = report.as_html(title, metrics, pictures, dataset.summary(), OmegaConf.to_yaml(config))
    write_text(folder / "report.html", page)


def finish_run(
    model: TrainedModel,
    dataset: Dataset,
    evaluation: Evaluation,
    config: dict[str, Any],
    training: dict[str, Any],
    curves: str,
    folder: Path,
    tracker: Tracker,
) -> dict[str, Any]:
    """All ranks sample, and then the first scores and writes."""
    seed, count, sampler = config["seed"], config["num_samples"], model._sampler()
    drawn = labelled = None
    if count:
        drawn = model._draw(model._request(count, seed), sampler, _FRAMES)
        if dataset.labels:
            shown = dataset.labels.typical()[: min(count, _MAX_SHOWN_LABELS)]
            request = model._request(count, derive_seed(seed, "labels"), label=shown)
            labelled = model._draw(request, sampler)
    bound = _bound(model, dataset, config)
    if model._team.rank:
        return training

    figures, space = folder / "figures", dataset.space
    figures.mkdir(exist_ok=True)
    parts: list[Mapping[str, Any]] = [{"protocol": {"split": config["split"], "seed": seed}}]
    pictures: list[Picture] = []
    table = []
    if drawn:
        write_samples(folder / "samples.jsonl", space, drawn.samples)
        scores, pictures = assess(evaluation, drawn, dataset, figures)
        pictures.append(evaluation.emerge(drawn.frames, figures))
        parts += [how_drawn(drawn), scores]
        for sample in drawn.samples[:_TABLE_ROWS]:
            text = space.present(sample)
            table.append(text if isinstance(text, str) else as_json(space, sample))
    if labelled:
        scores, more = assess_labels(evaluation, labelled, dataset, figures)
        parts += [scores, {"protocol": {"label_guidance": config["guidance"]}}]
        pictures += more
    metrics = merged(*parts, bound, training)
    pictures += loss_pictures(curves, figures) + noise_pictures(model._d3pm, space, figures)
    write_report(config["name"], metrics, pictures, dataset, config, folder)
    tracker.publish(metrics, pictures, table)
    return metrics


def _bound(model: TrainedModel, dataset: Dataset, config: Mapping[str, Any]) -> dict[str, Any]:
    """The mean bound over the split, with no label. An unseen size or class has none."""
    examples, most = replace(dataset.split(config["split"]), labels=None), config["nll"]["examples"]
    covered = np.flatnonzero(dataset.info.covers(examples))
    protocol = {"nll_unseen_examples": len(examples) - len(covered)}
    if len(covered) == 0:
        return {"protocol": protocol}
    rows = np.random.default_rng(0).permutation(covered)[:most]
    copies, times = most // len(rows), config["nll"]["times"]
    seed = derive_seed(config["seed"], "nll")
    bound = model._bound(examples.select(np.tile(rows, copies)), seed, times)
    each = bound.total.view(copies, -1).mean(0) if len(rows) > 1 else bound.total
    metrics: dict[str, Any] = {"nll": float(each.mean())}
    if len(examples.fields) == 1:
        metrics["bits_per_token"] = metrics["nll"] / examples.sizes[rows].mean() / math.log(2)
    return metrics | {
        "intervals": {"nll": mean_interval(each.tolist())},
        "nll_terms": {name: float(term.mean()) for name, term in bound._asdict().items()},
        "protocol": protocol | {"nll_examples": len(rows), "nll_times": copies * times},
    }
