"""Scores for sequences. A sequence is a string of characters, or a tuple of tokens."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import plots
from .base import Evaluation, Judge, Picture, property_judge, repeats, shares

_ORDERS = (1, 2, 3)
_SHOWN_FRAMES = 14
_SHOWN_TOKENS = 400


class SequenceEvaluation(Evaluation):
    """Unique and novel shares, and the total variation distances of n-gram frequencies."""

    def __init__(self, reference: Iterable[Any], train: Iterable[Any] | None = None) -> None:
        self._reference = list(reference)
        self._train = None if train is None else list(train)

    def score(self, samples: Sequence[Any]) -> dict[str, Any]:
        metrics = shares(repeats(samples, None if self._train is None else set(self._train)))
        for order in _ORDERS:
            ours, theirs = _frequencies(samples, order), _frequencies(self._reference, order)
            if ours and theirs:
                shared = sum(min(share, theirs.get(gram, 0)) for gram, share in ours.items())
                metrics[f"tv_{order}gram"] = max(0.0, 1 - shared)
        return metrics | {"protocol": {"reference_sequences": len(self._reference)}}

    def draw(self, samples: Sequence[Any], folder: Path) -> list[Picture]:
        groups = {"reference": self._reference[:4], "samples": samples[:12]}
        sets = {"reference": self._reference, "samples": samples}
        common = _frequencies(self._reference, 2) or _frequencies(self._reference, 1)
        grams = sorted(common, key=common.__getitem__, reverse=True)[:40]
        bars = {}
        for name, sequences in sets.items():
            found = _frequencies(sequences, len(grams[0]))
            bars[name] = [found.get(gram, 0) for gram in grams]
        return [
            Picture(
                self.grid(groups, folder / "samples"),
                "The first reference sequences and the first samples, none picked or repaired.",
            ),
            Picture(
                plots.bars(list(map(_shown, grams)), bars, folder / "ngrams.png"),
                "How often the reference's commonest runs of tokens occur.",
            ),
        ]

    def grid(self, groups: Mapping[str, Sequence[Any]], stem: Path) -> Path:
        blocks = ("\n  ".join([name, *map(_shown, group[:12])]) for name, group in groups.items())
        stem.with_suffix(".txt").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
        return stem.with_suffix(".txt")

    def emerge(self, frames: Sequence[tuple[int, Any]], folder: Path) -> Picture:
        picks = np.unique(np.linspace(0, len(frames) - 1, _SHOWN_FRAMES).round().astype(int))
        lines = (f"t = {frames[i][0]:<5} {_shown(frames[i][1])}\n" for i in picks)
        (folder / "reverse.txt").write_text("".join(lines), encoding="utf-8")
        return Picture(folder / "reverse.txt", "The first sample, emerging from noise.")

    def judge(self, name: str, classes: Sequence[Any], codes: np.ndarray) -> Judge | None:
        return property_judge(name, {"length": len})


def _frequencies(sequences: Iterable[Any], order: int) -> dict[Any, float]:
    counts = Counter(
        each[i : i + order] for each in sequences for i in range(len(each) - order + 1)
    )
    total = counts.total()
    return {gram: count / total for gram, count in counts.items()}


def _shown(sequence: Any) -> str:
    head = sequence[:_SHOWN_TOKENS]
    text = head if isinstance(head, str) else " ".join(map(str, head))
    rest = f" … and {len(sequence) - len(head):,} more" if len(sequence) > len(head) else ""
    return text.replace("\n", "↵").replace("\t", "→") + rest
