"""When checkpoints are written, and how."""

import math
import time
from pathlib import Path
from typing import Any

from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO

from ..datamodules.files import write_text
from ..diffusion.errors import InputError
from .checkpoint import KEY, write_checkpoint
from .curves import Curves
from .folders import last_checkpoint
from .stops import Stopped, Stops
from .team import Team


class AtomicIO(TorchCheckpointIO):
    """Lightning's own save is not atomic across file systems, and can fail silently."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        write_checkpoint(checkpoint, Path(path))


class Checkpoints(Callback):
    """Writes `best.ckpt` at each new lowest validation loss, and `last.ckpt` after the first
    validation, every `interval` seconds, on a signal and at the end.

    Attributes:
        run: What a checkpoint holds under `KEY`.
        seconds: The time spent training, over all restarts, up to the last checkpoint.
    """

    def __init__(self, folder: Path, run: dict[str, Any], interval: float, stops: Stops) -> None:
        self.last, self.run, self.curves, self.team = last_checkpoint(folder), run, Curves(), Team()
        self.val_loss: float | None = None
        self.seconds = 0.0
        self._folder, self._interval, self._stops = folder, interval, stops
        self._best_path = self.last.with_name("best.ckpt")
        self._best = math.inf
        self._due = False
        self._gaps = {False: 0.0, True: 0.0}  # between two checks, by whether an epoch ends there
        self._saved_at = self._checked_at = self._counted_at = time.monotonic()

    def state_dict(self) -> dict[str, Any]:
        now = time.monotonic()
        self.seconds, self._counted_at = self.seconds + now - self._counted_at, now
        return {
            "val_loss": self.val_loss,
            "best": self._best,
            "seconds": self.seconds,
            "curves": self.curves.text(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.val_loss, self.seconds = state["val_loss"], state["seconds"]
        self.curves.lines = state["curves"].splitlines()
        if self.team.gather(self._best_path.exists())[0]:
            self._best = state["best"]

    def setup(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        self.team = Team(trainer.world_size > 1)

    def on_save_checkpoint(
        self, trainer: Trainer, module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint[KEY] = self.run

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        starts = self.team.gather((trainer.global_step, self.run["fingerprint"]))
        if len(set(starts)) > 1:
            raise InputError(
                "The ranks differ in their data or their checkpoint. Give all the same data.path "
                "and the same hydra.run.dir, on a shared file system."
            )
        self._stops.listen()  # Lightning has just put in its own handlers, which save nothing
        self._stops.deferred = True
        self._saved_at = self._checked_at = self._counted_at = time.monotonic()

    def on_train_batch_start(
        self, trainer: Trainer, module: LightningModule, batch: Any, index: int
    ) -> None:
        """Here the last step's logging and validation are over, so a save loses neither."""
        if index % trainer.accumulate_grad_batches:  # accumulated gradients are not saved
            return
        clock = time.monotonic()
        self._gaps[index == 0], self._checked_at = clock - self._checked_at, clock
        late = clock + self._gaps[trainer.is_last_batch] - self._saved_at >= self._interval
        signal, due = self.team.highest(self._stops.number, late or self._due)
        if signal or (due and trainer.global_step):
            self._save(trainer)
        self._stop(signal)

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        # Asked to stop, Lightning validates once more; at max_steps mid-epoch it would not.
        if trainer.global_step == trainer.max_steps:
            trainer.should_stop = True

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        self._due |= self.val_loss is None
        self.val_loss = float(trainer.callback_metrics["val/loss"])
        if not math.isfinite(self.val_loss):
            raise _diverged(trainer)
        if self.val_loss < self._best:
            self._best = self.val_loss
            trainer.save_checkpoint(self._best_path, weights_only=False)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._save(trainer)
        self._stops.deferred = False
        self._stop(*self.team.highest(self._stops.number))

    def _save(self, trainer: Trainer) -> None:
        if not all(weight.isfinite().all() for weight in trainer.lightning_module.parameters()):
            raise _diverged(trainer)
        trainer.save_checkpoint(self.last, weights_only=False)
        self._saved_at = self._checked_at = time.monotonic()
        self._due = False
        if trainer.is_global_zero:
            write_text(self._folder / "metrics.csv", self.curves.text())

    def _stop(self, signal: int) -> None:
        if signal:
            raise Stopped(signal, f"To continue, add ckpt={self.last} to the same command.")


def _diverged(trainer: Trainer) -> InputError:
    return InputError(
        f"The model gives NaN or infinity at step {trainer.global_step}. Try a lower optimizer.lr."
    )
