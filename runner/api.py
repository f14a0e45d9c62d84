"""`catdiff.fit`."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..datamodules.dataset import SPLITS
from ..datamodules.files import suffix_of
from ..datamodules.graph_source import as_list
from ..datamodules.molecule_space import parse_smiles
from ..datamodules.scored_sets import kind_of
from ..diffusion.errors import InputError
from .building import factory
from .config import compose_training
from .folders import last_checkpoint
from .hardware import Hardware
from .model import TrainedModel, load
from .training import train


def fit(
    data: Any = None,
    *,
    labels: Any = None,
    experiment: str | None = None,
    overrides: Sequence[str] = (),
    output_dir: str | os.PathLike[str] | None = None,
) -> TrainedModel:
    """Train a model in this process.

    Args:
        data: networkx graphs, torch-geometric `Data` objects or a data set of them, SMILES,
            strings, lists of tokens, integer arrays, or a path; or a dict of `train`, `val` and
            `test` of those. `None` uses the preset's own.
        labels: A class, a number or `None` for each example, in the shape of `data`.
        experiment: The preset. By default `graphs`, `molecules`, `sequences` or `arrays`, whichever
            suits the data.
        overrides: As on the command line, such as `trainer.max_steps=500`. wandb is off unless
            they have `logger=wandb`.
        output_dir: Keep the run here, with samples, metrics and report. By default nothing is kept.
    """
    if isinstance(overrides, str):
        raise InputError(f"overrides must be a list, such as [{overrides!r}].")
    data = {k: _listed(v) for k, v in data.items()} if isinstance(data, dict) else _listed(data)
    config = compose_training(
        [f"experiment={experiment or _preset(data)}", "logger=csv", *overrides]
    )
    if data is not None:
        if "path" not in config["data"]:
            raise InputError(f"experiment={experiment} brings its own data, and takes no other.")
        config["data"]["path"] = os.fspath(data) if _is_path(data) else None
    dataset = factory(config, "data")(**({} if data is None else {"path": data}))
    if labels is not None:
        values = np.fromiter(_aligned(data, labels), dtype=object)
        values = values if dataset.origins is None else values[dataset.origins]
        dataset = dataset.labelled("label", list(values), config["data"].get("label_type", "auto"))
    with tempfile.TemporaryDirectory(prefix="catdiff-") as scratch:
        folder = Path(scratch if output_dir is None else output_dir).expanduser()
        train(config, dataset, folder, results=output_dir is not None)
        device = "cuda" if Hardware.of(config["trainer"]).gpu else "cpu"
        return load(last_checkpoint(folder), trust=True, device=device)


def _aligned(data: Any, labels: Any) -> list[Any]:
    """The labels of all splits, end to end."""
    if isinstance(data, dict) and isinstance(labels, dict) and set(labels) == set(SPLITS):
        return [label for name in SPLITS for label in _aligned(data[name], labels[name])]
    if not isinstance(data, list) or isinstance(labels, dict | str):
        raise InputError(
            "labels needs a list of examples, or train, val and test in both it and data. "
            "For a file, name a column or attribute with data.label."
        )
    if len(listed := as_list(labels)) != len(data):
        raise InputError(f"There are {len(listed):,} labels for {len(data):,} examples.")
    return listed


def _is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def _listed(data: Any) -> Any:
    return data if data is None or _is_path(data) else as_list(data)


def _preset(data: Any) -> str:
    if isinstance(data, Mapping):
        data = data.get("train")
    if _is_path(data):
        return "arrays" if suffix_of(Path(data)) == ".npy" else kind_of(Path(data))
    head = (data or [])[:200]
    if texts := [item for item in head if isinstance(item, str)]:
        parsed = sum(parse_smiles(text) is not None for text in texts)
        return "molecules" if 2 * parsed >= len(texts) else "sequences"
    if head and isinstance(head[0], np.ndarray | torch.Tensor):
        return "arrays"
    return "sequences" if head and isinstance(head[0], list | tuple) else "graphs"
