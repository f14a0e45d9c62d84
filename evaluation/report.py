"""A run's figures as text, and as one page that opens offline."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from .base import Picture

_SHARES = {
    "exact_match": "samples equal to the data in every pair and class",
    "valid": "samples that pass the validity test as drawn",
    "valid_connected": "valid, and in one piece",
    "unique": "not the same as an earlier sample",
    "novel": "not the same as a training example",
    "vun": "valid, unique and novel",
    "label_accuracy": "samples that have the label asked for",
    "label_measured": "samples whose label can be computed",
}
MEANINGS = _SHARES | {
    "mmd_degree": "MMD² of degree histograms",
    "mmd_clustering": "MMD² of clustering coefficients",
    "mmd_orbit": "MMD² of graphlet orbit counts",
    "mmd_spectral": "MMD² of Laplacian spectra",
    "mmd_wavelet": "MMD² of wavelet energies",
    "mmd_ratio": "the MMDs over those of the training set, averaged",
    "w1_weight": "Wasserstein distance of molecular weights",
    "w1_logp": "Wasserstein distance of logP",
    "w1_qed": "Wasserstein distance of QED",
    "w1_rings": "Wasserstein distance of ring counts",
    "fcd": "Fréchet ChemNet Distance",
    "tv_1gram": "total variation distance of token frequencies",
    "tv_2gram": "total variation distance of 2-gram frequencies",
    "tv_3gram": "total variation distance of 3-gram frequencies",
    "nearest_train": "Euclidean distance from a sample to the nearest training array",
    "nearest_train_held_out": "the same from a held-out array",
    "label_mae": "mean absolute error against the label asked for",
    "bits_per_token": "the bound in bits, for each token or cell",
    "nll": "bound on the negative log-likelihood, in nats per example",
    "val_loss": "validation loss at the end of training, per variable",
    "train_seconds": "time spent training",
}


def headline(metrics: Mapping[str, Any]) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if isinstance(value, int | float)}


def as_text(metrics: Mapping[str, Any]) -> str:
    lines = [
        f"  {name:<24}{value:>10}  {interval and f'({interval})'}".rstrip()
        for name, value, interval, _ in _rows(metrics)
    ]
    return "\n".join(filter(None, [_notice(metrics), *lines]))


def as_html(
    title: str,
    metrics: Mapping[str, Any],
    pictures: Sequence[Picture],
    summary: Sequence[str],
    config: str,
) -> str:
    images = [
        (caption, None, path.read_text("utf-8"))
        if path.suffix == ".txt"
        else (caption, _embedded(path), None)
        for path, caption in pictures
    ]
    return _render(
        "report.html",
        title=title,
        notice=_notice(metrics),
        rows=_rows(metrics),
        protocol=metrics.get("protocol", {}),
        images=images,
        summary=summary,
        config=config,
    )


def sweep_as_html(
    title: str,
    keys: Sequence[str],
    names: Sequence[str],
    rows: Sequence[Mapping[str, Any]],
    picture: Path | None,
) -> str:
    return _render(
        "sweep.html",
        title=f"sweep {title}",
        keys=keys,
        names=names,
        rows=rows,
        errors=[error for row in rows for error in row["errors"]],
        picture=picture and _embedded(picture),
        shown=_shown,
    )


def _render(template: str, **values: Any) -> str:
    pages = Environment(loader=PackageLoader(__package__, ""), autoescape=True)
    return pages.get_template(template).render(**values)


def _embedded(image: Path) -> str:
    return f"data:image/{image.suffix[1:]};base64,{base64.b64encode(image.read_bytes()).decode()}"


def _notice(metrics: Mapping[str, Any]) -> str | None:
    if not (bound := metrics.get("constraints")):
        return None
    return (
        f"Constrained: {', '.join(bound['names'])}. That changed {bound['changed_variables']:,} "
        f"variables in {bound['changed_samples']:,} of {metrics['protocol']['num_samples']:,} "
        "samples, so no score here is the model's own."
    )


def _shown(name: str, value: float) -> str:
    if name in _SHARES:
        return f"{value:.1%}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _rows(metrics: Mapping[str, Any]) -> list[tuple[str, str, str, str]]:
    rows = []
    for name, value in headline(metrics).items():
        interval = " to ".join(_shown(name, n) for n in metrics.get("intervals", {}).get(name, []))
        rows.append((name, _shown(name, value), interval, MEANINGS.get(name, "")))
    return rows
