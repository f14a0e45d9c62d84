"""Where a run stands among its epochs, in place of Lightning's own record of its loops.

Lightning infers from its counters which hook saved a checkpoint, and can then repeat or skip a
step, a validation or a row of the log.
"""

from typing import Any

from lightning import Callback, LightningModule, Trainer


class Position(Callback):
    """The steps taken, the epoch of the next batch, and its number there."""

    def __init__(self) -> None:
        self._step = self._epoch = self._batch = 0

    def state_dict(self) -> dict[str, Any]:
        return {"epoch": self._epoch, "batch": self._batch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._epoch, self._batch = state["epoch"], state["batch"]

    def on_load_checkpoint(
        self, trainer: Trainer, module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        self._step = checkpoint["global_step"]
        del checkpoint["loops"]

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if self._batch >= trainer.num_training_batches:
            self._epoch, self._batch = self._epoch + 1, 0
        epochs, batches = trainer.fit_loop, trainer.fit_loop.epoch_loop
        epochs.epoch_progress.reset()
        epochs.epoch_progress.increment_by(self._epoch)
        steps = batches.automatic_optimization.optim_progress.optimizer.step.total
        steps.ready = steps.completed = batches._batches_that_stepped = self._step
        if self._batch:
            batches.batch_progress.increment_by(self._batch)
            batches.restarting = True
            batches.update_restart_stage()

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        self._epoch, self._batch = trainer.current_epoch, index + 1
