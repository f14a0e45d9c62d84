"""The loss by step, as the text of `metrics.csv`."""

from collections.abc import Mapping
from typing import Any

from lightning.pytorch.loggers import Logger

_COLUMNS = [f"{stage}/{term}" for stage in ("train", "val") for term in ("loss", "ce", "kl")]


class Curves(Logger):
    """A checkpoint holds the text so far, so a resumed run's file has each step once."""

    def __init__(self) -> None:
        super().__init__()
        self.lines = [",".join(["step", "epoch", *_COLUMNS])]

    @property
    def name(self) -> str:
        return ""

    @property
    def version(self) -> str:
        return ""

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        pass

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        values = [f"{metrics[name]:.6g}" if name in metrics else "" for name in _COLUMNS]
        self.lines.append(",".join([str(step), str(metrics.get("epoch", "")), *values]))

    def text(self) -> str:
        return "\n".join(self.lines) + "\n"
