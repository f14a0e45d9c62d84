"""Keeps a run from overwriting an earlier one. Runs first, so it imports nothing heavy."""

import tempfile
from pathlib import Path

from ..diffusion.errors import InputError

_FINAL = ("metrics.json", "samples.jsonl", "figures", "report.html")
_RESULTS = ("checkpoints", "metrics.csv", *_FINAL)


def last_checkpoint(folder: Path) -> Path:
    return folder / "checkpoints" / "last.ckpt"


def require_writable_folder(folder: Path, key: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"Cannot write to the folder {folder} ({key}): {error.strerror}."
        ) from None


def require_fresh(folder: Path, key: str, results: tuple[str, ...] = _RESULTS) -> None:
    require_writable_folder(folder, key)
    if any((folder / name).exists() for name in results):
        resume = ", or train on with ckpt=last" if last_checkpoint(folder).exists() else ""
        raise InputError(
            f"{folder} holds the results of an earlier run. Choose another {key}{resume}."
        )


def starting_checkpoint(folder: Path, ckpt: object, key: str = "output_dir") -> Path | None:
    """What `ckpt=` names. Only a run that continues a folder's results may replace them."""
    own = last_checkpoint(folder)
    named = None if ckpt in (None, "last") else Path(str(ckpt)).expanduser()
    if own.exists() and (ckpt == "last" or (named and named.resolve() == own.resolve())):
        require_writable_folder(folder, key)
        return own
    require_fresh(folder, key, _FINAL if ckpt == "last" else _RESULTS)
    return named


def require_new_file(path: Path, overwrite: bool) -> None:
    require_writable_folder(path.parent, "out")
    if path.is_dir() or (path.exists() and overwrite is not True):
        raise InputError(f"{path} exists already. Choose another out, or pass overwrite=true.")
