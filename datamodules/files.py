"""Finding, reading and safely writing the user's files."""

import gzip
import io
import os
import uuid
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

from ..diffusion.errors import InputError, abridge
from .dataset import SPLITS

Item = TypeVar("Item")

_SPLIT_NAMES = {name: name for name in SPLITS} | {"valid": "val", "validation": "val"}


def suffix_of(path: Path) -> str:
    """The suffix that names the format: in lower case, and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def require_suffix(path: Path, known: Collection[str]) -> str:
    if suffix_of(path) not in known:
        raise InputError(
            f"{path}: unknown suffix {path.suffix!r}. Use one of {', '.join(filter(None, known))}."
        )
    return suffix_of(path)


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, which may be gzipped."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.strip():
            yield number, line.strip()


def entries(folder: Path) -> list[Path]:
    """What a folder holds, hidden files aside."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def files_at(path: Path, known: Collection[str], notes: list[str]) -> list[Path]:
    """The file at `path`, or the files of known formats in the folder there."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if not path.is_dir():
        require_suffix(path, known)
        return [path]
    found = entries(path)
    files = [entry for entry in found if entry.is_file() and suffix_of(entry) in known]
    if not files:
        raise InputError(
            f"{path}: the folder holds no file of type {', '.join(filter(None, known))}."
        )
    if others := sorted(set(found) - set(files)):
        notes.append(f"Not read in {path}: {abridge([entry.name for entry in others])}.")
    return files


def read_splits(
    source: object, read: Callable[[object], Item], notes: list[str]
) -> Item | dict[str, Item]:
    """Read a source whole, or split by split if it is a dict or a folder of splits."""
    if source is None:
        raise InputError("data.path is not set. Point it at a file or a folder.")
    if isinstance(source, str | os.PathLike):
        source = Path(source).expanduser()
        source = (source.is_dir() and _split_paths(source, notes)) or source
    if not isinstance(source, dict):
        return read(source)
    if set(source) != set(SPLITS):
        raise InputError(f"Splits must be named train, val and test, not {list(source)}.")
    parts = {name: source[name] for name in SPLITS}
    return {
        name: read(Path(part).expanduser() if isinstance(part, str | os.PathLike) else part)
        for name, part in parts.items()
    }


def _split_paths(folder: Path, notes: list[str]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    others = []
    for entry in entries(folder):
        name = _SPLIT_NAMES.get(entry.name.lower().partition(".")[0])
        if name is None:
            others.append(entry.name)
        elif paths.setdefault(name, entry) != entry:
            raise InputError(f"{paths[name]} and {entry} both claim to be the {name} split.")
    if paths:
        for name in SPLITS:
            if name not in paths:
                missing = folder / (name + "".join(next(iter(paths.values())).suffixes))
                raise InputError(f"{missing} is missing. Splits must be train, val and test.")
        if others:
            notes.append(f"Not read in {folder}: {abridge(others)}.")
    return paths


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path beside `path` to write to, and move it into place only if that succeeds."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def write_bytes(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """Save what `write` puts into a buffer atomically, gzipped if the name ends in `.gz`.

    The buffer keeps a full disk from showing up as some library's own obscure error.
    """
    buffer = io.BytesIO()
    write(buffer)
    data = buffer.getbuffer()
    with replacing(path) as partial:
        partial.write_bytes(gzip.compress(data) if path.suffix.lower() == ".gz" else data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, lambda file: file.write(text.encode()))


def remove_partial_files(folder: Path) -> None:
    """Those that `replacing` left when its process was killed."""
    for partial in folder.glob(".*.partial"):
        partial.unlink()
