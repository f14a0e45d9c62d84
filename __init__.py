"""Discrete diffusion for graphs, molecules, sequences and arrays.

The names below are the Python API. They load on first use, so that the commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from catdiff.diffusion.errors import InputError
    from catdiff.runner.api import fit
    from catdiff.runner.model import TrainedModel, load

__all__ = ["InputError", "TrainedModel", "fit", "load"]

_MODULES = {
    "InputError": "diffusion.errors",
    "TrainedModel": "runner.model",
    "fit": "runner.api",
    "load": "runner.model",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'catdiff' has no attribute {name!r}")
    return getattr(import_module(f"catdiff.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
