"""The checkpoint format: tensors and plain data, with Lightning's keys and one of our own."""

import copy
import pickle
import secrets
import zipfile
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import torch
from omegaconf import OmegaConf

from ..datamodules.dataset import Dataset
from ..datamodules.files import write_bytes
from ..diffusion.errors import InputError

FORMAT = 1
KEY = "catdiff"
_BUILT = ("model", "schedule", "transition", "sampler", "data", "evaluation", "loss", "optimizer")
_STORED = (*_BUILT, "transitions", "batch", "seed", "guidance")


def describe_run(config: Mapping[str, Any], dataset: Dataset, bfloat16: bool) -> dict[str, Any]:
    """What a checkpoint holds under `KEY`."""
    stored = {key: copy.deepcopy(config[key]) for key in _STORED}
    if isinstance(stored["data"].get("path"), str):
        stored["data"]["path"] = str(Path(stored["data"]["path"]).expanduser().absolute())
    return {
        "format": FORMAT,
        "config": stored,
        "info": dataset.info.to_plain(),
        "fingerprint": dataset.fingerprint,
        "bfloat16": bfloat16,
        "run_id": secrets.token_hex(6),
    }


def write_checkpoint(checkpoint: Mapping[str, Any], path: Path) -> None:
    write_bytes(path, lambda file: torch.save(checkpoint, file))


def read_checkpoint(path: Path, trust: bool = False) -> dict[str, Any]:
    """Read and check a checkpoint. Unless `trust` is set, it may name built-in classes only."""
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint file.")
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except PermissionError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, OSError):
        raise InputError(f"{path} is cut short, damaged or not a checkpoint.") from None
    except (pickle.UnpicklingError, RuntimeError):
        checkpoint = None
    run = checkpoint.get(KEY) if isinstance(checkpoint, dict) else None
    if not isinstance(run, dict) or not isinstance(run.get("format"), int):
        raise InputError(f"{path} is not a catdiff checkpoint.")
    if run["format"] > FORMAT:
        raise InputError(
            f"{path} has the newer format {run['format']}; this catdiff reads up to {FORMAT}. "
            "Upgrade catdiff."
        )
    if not trust and (foreign := list(_foreign_code(run.get("config")))):
        raise InputError(
            f"{path} would run code that is not catdiff's own: {foreign[0]}. "
            "If you trust the file, pass trust=true."
        )
    return checkpoint


def _foreign_code(node: Any) -> Iterator[str]:
    if isinstance(node, Mapping):
        if "_target_" in node and str(node["_target_"]) not in _own_targets():
            yield str(node["_target_"])
        node = list(node.values())
    if isinstance(node, list | tuple):
        for child in node:
            yield from _foreign_code(child)
    elif isinstance(node, str) and "${" in node:
        yield node  # an interpolation can call a resolver, which can build a target


@cache
def _own_targets() -> set[str]:
    """The targets that the packaged configs name. A prefix would also admit what they import."""
    conf = resources.files("catdiff.conf")
    files = [file for key in _BUILT for file in (conf / key).iterdir()]
    options: list[Any] = [
        OmegaConf.create(f.read_text("utf-8")) for f in files if f.name.endswith(".yaml")
    ]
    return {option["_target_"] for option in options if "_target_" in option}
