"""The share of Planar's training time that goes to checkpoints and logging, over one epoch.

The calls are timed inside one run, since two runs differ by more than this share.
"""

import time
from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any

from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import TQDMProgressBar
from lightning.pytorch.trainer.connectors.logger_connector import logger_connector

import catdiff
from catdiff.runner.allocator import keep_freed_memory

spent: Counter[str] = Counter()


def clock(owner: type, method: str, heading: str) -> None:
    function: Callable[..., Any] = getattr(owner, method)

    @wraps(function)
    def timed(*arguments: Any, **keywords: Any) -> Any:
        start = time.perf_counter_ns()
        try:
            return function(*arguments, **keywords)
        finally:
            spent[heading] += time.perf_counter_ns() - start

    setattr(owner, method, timed)


clock(Trainer, "fit", "training")
clock(Trainer, "save_checkpoint", "checkpoints")
clock(LightningModule, "log_dict", "logging")
clock(logger_connector._LoggerConnector, "log_metrics", "logging")
clock(TQDMProgressBar, "on_train_batch_end", "logging")
keep_freed_memory()
catdiff.fit(experiment="planar", overrides=["trainer.max_epochs=1", "logger=wandb"])
whole = spent.pop("training")
shares = ", ".join(f"{heading} {part / whole:.2%}" for heading, part in spent.items())
print(f"\nOf {whole / 1e9:.0f} s: {shares}")
