"""One training run, from a plain config. The command and `catdiff.fit` both come here."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch

from ..datamodules.dataset import Dataset
from ..datamodules.files import remove_partial_files
from ..datamodules.module import DiffusionData
from ..diffusion.errors import InputError, require_flag, require_int, require_number
from ..diffusion.seeds import derive_seed
from ..models.lanes import lanes
from ..models.module import DiffusionModule
from ..steering.request import MAX_SAMPLES
from . import ranks
from .building import build_batching, build_d3pm, factory, with_rates_read
from .callbacks import Checkpoints
from .checkpoint import KEY, describe_run, read_checkpoint
from .folders import starting_checkpoint
from .hardware import Hardware
from .memory import require_room_for_batches, require_room_for_weights
from .model import TrainedModel
from .results import build_evaluation, finish_run
from .resume import check_resume
from .stops import Stops, stoppable
from .tracking import no_tracker
from .trainer import build_trainer, quiet_lightning, with_length


def train(
    config: dict[str, Any], dataset: Dataset, folder: Path, results: bool = True
) -> dict[str, Any]:
    """Check everything, train, and if `results` is set, sample, score and draw into `folder`.

    Returns the metrics, which on all ranks but the first are those of training alone.
    """
    hardware = Hardware.of(config["trainer"])
    with stoppable() as stops:
        if hardware.ranks == 1 or ranks.launched():
            return _train(config, dataset, folder, results, hardware, stops)
        if hardware.nodes > 1:
            raise InputError("trainer.num_nodes: start the processes with srun or torchrun.")
        work = partial(train, config, dataset, folder, results)
        return ranks.spawn(work, hardware.devices, torch.get_num_threads(), stops)


def _train(
    config: dict[str, Any],
    dataset: Dataset,
    folder: Path,
    results: bool,
    hardware: Hardware,
    stops: Stops,
) -> dict[str, Any]:
    say = partial(print, flush=True) if ranks.is_first() else lambda _: None
    say("\n".join(dataset.summary()))
    config = _checked(config)
    seed, info = config["seed"], dataset.info
    batching, d3pm = build_batching(config), build_d3pm(config, info)
    factory(config, "sampler")().times(d3pm.timesteps)
    loss, optimization = factory(config, "loss")(), factory(config, "optimizer")()
    evaluation = build_evaluation(config, dataset, config["split"]) if results else None
    network, open_tracker = factory(config, "model"), factory(config, "logger")
    run = describe_run(config, dataset, hardware.bfloat16)
    if start := starting_checkpoint(folder, config["ckpt"]):
        earlier = read_checkpoint(start, trust=True)  # its config is compared, never built
        say(check_resume(start, earlier, run, config["trainer"]))
        run["run_id"] = earlier[KEY].get("run_id", run["run_id"])
    checkpoints = Checkpoints(folder, run, config["checkpoint_seconds"], stops)

    with torch.random.fork_rng(devices=[]), quiet_lightning():
        require_room_for_weights(lambda: network(info))
        torch.default_generator.manual_seed(derive_seed(seed, "weights"))
        denoiser = network(info)
        if info.labels and not getattr(denoiser, "reads_labels", False):
            raise InputError(f"data.label: {type(denoiser).__name__} does not read labels.")
        trainer = build_trainer(
            config["trainer"], hardware, folder, checkpoints.curves, checkpoints
        )
        device, first = trainer.strategy.root_device, trainer.is_global_zero
        if not hardware.gpu:
            require_room_for_batches(d3pm, denoiser, loss, dataset, batching)
        if first:
            remove_partial_files(checkpoints.last.parent)

        with (open_tracker if first else no_tracker)(folder, config, run["run_id"]) as tracker:
            trainer.loggers = [*trainer.loggers, *tracker.loggers()]
            # Compiled code cannot be entered from several threads.
            shards = 1 if hardware.gpu or config["compile"] else batching.shards
            with (
                lanes(math.ceil(shards / hardware.ranks), device) as each,
                _naming(checkpoints.last),
            ):
                module = DiffusionModule(
                    d3pm,
                    denoiser,
                    loss,
                    optimization,
                    seed,
                    shards,
                    each,
                    hardware.bfloat16,
                    config["compile"],
                )
                data = DiffusionData(dataset, batching, seed, lambda: module.batches_seen)
                trainer.fit(module, data, ckpt_path=start, weights_only=True)
            metrics = {"val_loss": checkpoints.val_loss, "train_seconds": checkpoints.seconds}
            if evaluation is None:
                tracker.publish(metrics)
                return metrics
            last = read_checkpoint(checkpoints.last, trust=True) if first else None
            last = checkpoints.team.gather(last)[0]
            model = TrainedModel(last, device, checkpoints.team)
            curves = checkpoints.curves.text()
            return finish_run(model, dataset, evaluation, config, metrics, curves, folder, tracker)


def _checked(config: dict[str, Any]) -> dict[str, Any]:
    require_int("seed", config["seed"], 0)
    require_int("num_samples", config["num_samples"], 0, MAX_SAMPLES)
    require_int("nll.examples", config["nll"]["examples"], 2)
    require_int("nll.times", config["nll"]["times"], 1)
    require_number("guidance", config["guidance"], "[0, 100]")
    require_number("checkpoint_seconds", config["checkpoint_seconds"], "[0, inf)")
    require_flag("compile", config["compile"])
    return with_rates_read(config) | {"trainer": with_length(config)}


@contextmanager
def _naming(last: Path) -> Iterator[None]:
    """Add to an error during training what has been saved."""
    try:
        yield
    except InputError as error:
        saved = (
            f"The last good checkpoint is {last}." if last.exists() else "Nothing was saved yet."
        )
        raise InputError(f"{error} {saved}") from None
