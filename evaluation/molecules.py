"""Scores for molecules. A molecule is canonical SMILES, and an invalid sample is `None`."""

import importlib.util
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import QED, Crippen, Descriptors, rdMolDescriptors

from ..diffusion.errors import InputError, require_flag
from . import drawing, plots
from .base import Evaluation, Judge, Picture, property_judge, repeats, shares, thin

# Properties and FCD are slow, so a larger reference set is thinned to this many, evenly.
_MAX_REFERENCE = 10_000
_PROPERTIES = {
    "weight": Descriptors.MolWt,
    "logp": Crippen.MolLogP,
    "qed": QED.qed,
    "rings": rdMolDescriptors.CalcNumRings,
}


class MoleculeEvaluation(Evaluation):
    """`valid` and `valid_connected` are shares of all samples, `unique` and `novel` of valid."""

    def __init__(
        self, reference: Iterable[str], train: Iterable[str] | None = None, fcd: bool = False
    ) -> None:
        require_flag("fcd", fcd)
        if fcd and importlib.util.find_spec("fcd_torch") is None:
            raise InputError('FCD needs an extra. In a checkout, run: pip install ".[fcd]"')
        self._fcd = fcd
        self._reference = thin(list(reference), _MAX_REFERENCE)
        self._train = None if train is None else set(train)

    def score(self, samples: Sequence[str | None]) -> dict[str, Any]:
        from scipy.stats import wasserstein_distance

        valid = [smiles for smiles in samples if smiles]
        outcomes = {
            "valid": [bool(smiles) for smiles in samples],
            "valid_connected": [bool(smiles and "." not in smiles) for smiles in samples],
        }
        metrics = shares(outcomes | repeats(valid, self._train))
        if valid:
            for name, values in _properties(valid).items():
                metrics[f"w1_{name}"] = float(wasserstein_distance(values, self._expected[name]))
        if self._fcd and min(len(valid), len(self._reference)) > 1:
            metrics["fcd"] = _frechet_distance(self._reference, valid)
        return metrics | {"protocol": {"reference_molecules": len(self._reference)}}

    def draw(self, samples: Sequence[str | None], folder: Path) -> list[Picture]:
        values = {"reference": self._expected, "samples": _properties([s for s in samples if s])}
        return [
            Picture(
                self.grid({"": samples[:24]}, folder / "samples"),
                "The first samples, none picked or repaired.",
            ),
            Picture(
                plots.histograms(values, folder / "properties.png"),
                "Properties of the valid samples and of the reference molecules.",
            ),
        ]

    def grid(self, groups: Mapping[str, Sequence[str | None]], stem: Path) -> Path:
        return drawing.molecule_grid(groups, stem.with_suffix(".png"))

    def emerge(self, frames: Sequence[tuple[int, Any]], folder: Path) -> Picture:
        return drawing.emerging_graph(frames, drawing.layout(frames[-1][1]), folder)

    def judge(self, name: str, classes: Sequence[Any], codes: np.ndarray) -> Judge | None:
        compute = property_judge(name, _PROPERTIES)
        return compute and (lambda smiles: compute(Chem.MolFromSmiles(smiles)) if smiles else None)

    @cached_property
    def _expected(self) -> dict[str, list[float]]:
        return _properties(self._reference)


def _properties(smiles: Sequence[str]) -> dict[str, list[float]]:
    with rdBase.BlockLogs():
        rows = [[f(mol) for f in _PROPERTIES.values()] for mol in map(Chem.MolFromSmiles, smiles)]
    return {name: [row[i] for row in rows] for i, name in enumerate(_PROPERTIES)}


def _frechet_distance(reference: list[str], samples: list[str]) -> float:
    """Fréchet ChemNet Distance (Preuer et al. 2018)."""
    from fcd_torch import FCD

    with warnings.catch_warnings(action="ignore"):
        return float(FCD(device="cpu", n_jobs=1, canonize=False)(reference, samples))
