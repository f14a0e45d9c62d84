"""What the three commands do, given a plain config and their output folder."""

from pathlib import Path
from typing import Any

from ..datamodules import scored_sets
from ..datamodules.writers import require_writable, write_samples
from ..diffusion.errors import InputError, require_flag
from ..evaluation import report
from ..evaluation.base import Evaluation
from ..evaluation.graphs import GraphSetEvaluation
from ..evaluation.molecules import MoleculeEvaluation
from ..evaluation.sequences import SequenceEvaluation
from . import results
from .building import factory
from .checkpoint import KEY
from .folders import require_new_file
from .model import load
from .ranks import is_first

_REQUEST = ("size", "label", "guidance", "given", "open_pairs", "hole", "constraints")


def train(config: dict[str, Any], folder: Path) -> float | None:
    """Returns the objective, for a sweeper."""
    _require_objective(config)
    dataset = factory(config, "data")()
    from . import training  # Lightning takes seconds to import, and only this command needs it

    metrics = training.train(config, dataset, folder)
    if not is_first():
        return None
    print(f"\n{report.as_text(metrics)}\n\nResults are in {folder}")
    return _objective(config, metrics)


def sample(config: dict[str, Any], folder: Path) -> float | None:
    _require_objective(config)
    require_flag("trust", config["trust"])
    model = load(str(config["ckpt"]), trust=config["trust"], device=config["device"])
    space, sampler = model._info.space, model._sampler(**config["sampler"])
    steering = {key: config[key] for key in _REQUEST}
    request = model._request(config["num_samples"], config["seed"], **steering)
    out = Path(str(config["out"])).expanduser() if config["out"] else folder / "samples.jsonl"
    require_writable(out, space, config["num_samples"])
    require_new_file(out, config["overwrite"])
    if split := config["split"]:
        moved = {key: value for key, value in config["data"].items() if value is not None}
        dataset = factory({"data": model._config["data"] | moved}, "data")()
        if dataset.fingerprint != model._checkpoint[KEY]["fingerprint"]:
            raise InputError(
                f"split={split}: the data is not what {config['ckpt']} was trained on. "
                "Point data.path at that, or use catdiff-evaluate."
            )
        whole = evaluation = results.build_evaluation(model._config, dataset, split)
        if request.labels and len(set(request.labels)) == 1:
            alike = dataset.with_label(request.labels[0])
            evaluation = results.build_evaluation(model._config, alike, split)

    drawn = model._draw(request, sampler)
    write_samples(out, space, drawn.samples)
    print(f"Wrote {len(drawn.samples):,} samples to {out}")
    metrics = results.how_drawn(drawn)
    if split:
        (figures := folder / "figures").mkdir(exist_ok=True)
        scores, pictures = results.assess(evaluation, drawn, dataset, figures)
        of_labels, more = results.assess_labels(whole, drawn, dataset, figures)
        metrics = results.merged({"protocol": {"split": split}}, metrics, scores, of_labels)
        results.write_report("samples", metrics, pictures + more, dataset, config, folder)
    else:
        results.write_metrics(metrics, folder / "metrics.json")
    if text := report.as_text(metrics):
        print(f"\n{text}\n\nResults are in {folder}")
    return _objective(config, metrics)


def evaluate(config: dict[str, Any], folder: Path) -> None:
    out = Path(str(config["out"])).expanduser() if config["out"] else folder / "metrics.json"
    require_new_file(out, config["overwrite"])
    paths = {
        key: Path(str(config[key])).expanduser()
        for key in ("samples", "reference", "train")
        if config[key] is not None
    }
    kind = config["kind"] or scored_sets.kind_of(paths["samples"])
    if kind not in scored_sets.READERS:
        raise InputError(f"kind must be one of {', '.join(scored_sets.READERS)}, not {kind!r}.")
    if config["validity"] and kind != "graphs":
        raise InputError(f"validity is for graphs, and these are {kind}.")
    sets, notes = scored_sets.READERS[kind](paths, config["data"])
    real = sets["reference"], sets.get("train")
    evaluation: Evaluation = {
        "graphs": lambda: GraphSetEvaluation(*real, config["validity"]),
        "molecules": lambda: MoleculeEvaluation(*real, config["fcd"]),
        "sequences": lambda: SequenceEvaluation(*real),
    }[kind]()
    metrics = evaluation.score(sets["samples"])
    metrics["protocol"] |= {"num_samples": len(sets["samples"])} | {
        k: str(p) for k, p in paths.items()
    }
    results.write_metrics(metrics, out)
    print(*notes, report.as_text(metrics), f"\nMetrics are in {out}", sep="\n")


def _require_objective(config: dict[str, Any]) -> None:
    name = config["objective"]
    if name is not None and name not in report.MEANINGS:
        raise InputError(f"objective must be one of {', '.join(report.MEANINGS)}, not {name!r}.")
    if name not in (None, "val_loss") and config["split"] != "val":
        raise InputError(f"objective={name} needs split=val: a search must not see the test split.")


def _objective(config: dict[str, Any], metrics: dict[str, Any]) -> float | None:
    name = config["objective"]
    if name is not None and name not in metrics:
        known = ", ".join(report.headline(metrics))
        raise InputError(f"objective={name} was not measured in this run. These were: {known}.")
    return name and metrics[name]
