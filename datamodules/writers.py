"""Writing samples, in the format that a suffix names."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from ..diffusion.errors import InputError
from .files import require_suffix, write_bytes, write_text
from .graph_readers import SUFFIXES as GRAPH_SUFFIXES
from .graph_space import GraphSpace
from .graph_writers import format_graphs, lost_of_graphs
from .sequence_readers import FASTA
from .sequence_space import SequenceSpace
from .space import Space
from .tables import format_rows


def require_writable(path: Path, space: Space, count: int) -> str:
    """The suffix of `path`, if its format holds `count` samples of this space with nothing lost."""
    lost = None
    if isinstance(space, GraphSpace):
        suffix = require_suffix(path, (*GRAPH_SUFFIXES, ".smi"))
        lost = lost_of_graphs(suffix, space, count)
    elif isinstance(space, SequenceSpace):
        suffix = require_suffix(path, (".jsonl", ".txt", *FASTA, ".csv", ".tsv"))
        lost = _lost_of_sequences(suffix, space)
    else:
        suffix = require_suffix(path, (".jsonl", ".npy"))
    if lost:
        raise InputError(f"{path}: a {suffix} file cannot hold {lost}. Write .jsonl instead.")
    return suffix


def write_samples(path: Path, space: Space, samples: Sequence[Any]) -> None:
    suffix = require_writable(path, space, len(samples))
    if suffix == ".jsonl":
        write_text(path, "".join(f"{as_json(space, sample)}\n" for sample in samples))
    elif isinstance(space, GraphSpace):
        write_text(path, format_graphs(suffix, space, samples))
    elif isinstance(space, SequenceSpace):
        write_text(path, _format_sequences(suffix, samples))
    else:
        stack = np.stack([space.present(sample) for sample in samples])
        write_bytes(path, lambda file: np.save(file, stack))


def as_json(space: Space, sample: Any) -> str:
    if isinstance(space, GraphSpace):
        data = nx.node_link_data(sample, edges="edges")
    elif isinstance(space, SequenceSpace):
        data = {"sequence": space.present(sample)}
    else:
        data = {"array": sample.tolist()}
    return json.dumps(data, ensure_ascii=False)


def _lost_of_sequences(suffix: str, space: SequenceSpace) -> str | None:
    if suffix == ".jsonl":
        return None
    if space.form != "characters":
        if suffix in FASTA:
            return "words"
        unfit = r"\s|^$"
    else:
        unfit = r"[a-z\s>;]" if suffix in FASTA else r"[\r\n]" if suffix == ".txt" else r"\r"
    return next((f"the token {t!r}" for t in space.tokens if re.search(unfit, str(t))), None)


def _format_sequences(suffix: str, samples: Sequence[Any]) -> str:
    texts = [each if isinstance(each, str) else " ".join(map(str, each)) for each in samples]
    if suffix in FASTA:
        return "".join(f">sample_{index}\n{text}\n" for index, text in enumerate(texts))
    if suffix == ".txt":
        return "".join(f"{text}\n" for text in texts)
    return format_rows([[text] for text in ["sequence", *texts]], "," if suffix == ".csv" else "\t")
