"""From the plain data of a config or a checkpoint to objects."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from ..datamodules.batching import Batching
from ..datamodules.info import DataInfo
from ..datamodules.tables import read_matrix
from ..diffusion.d3pm import D3PM
from ..diffusion.errors import InputError


def factory(config: Mapping[str, Any], key: str) -> Callable[..., Any]:
    """The `_target_` of `config[key]`, with its other entries bound as arguments.

    Calling it outside Hydra lets an `InputError` reach the user as it is.
    """
    try:
        bound = instantiate(config[key], _partial_=True, _convert_="all")
        inspect.signature(bound.func).bind_partial(**bound.keywords)
    except (InstantiationException, TypeError, AttributeError) as error:
        raise InputError(f"{key}: {str(error).splitlines()[0].rstrip(', ')}") from None
    return bound


def build_d3pm(config: Mapping[str, Any], info: DataInfo) -> D3PM:
    own = config.get("transitions", {})
    if unknown := [name for name in own if name not in info.num_classes]:
        raise InputError(
            f"transitions.{unknown[0]}: the fields that are noised are {list(info.num_classes)}."
        )
    overrides = {name: factory(own, name) for name in own}
    schedule = factory(config, "schedule")()
    return D3PM(schedule, factory(config, "transition"), info.counts, overrides)


def build_batching(config: Mapping[str, Any], scaled: bool = True) -> Batching:
    settings = config["batch"] | {"_target_": Batching}
    scale = settings.pop("scale", 1)
    return factory({"batch": settings}, "batch")().scaled(scale if scaled else 1)


def with_rates_read(config: dict[str, Any]) -> dict[str, Any]:
    """With each rate matrix in place of its file's name, so that a checkpoint needs no file."""

    def read(transition: Any) -> Any:
        rates = transition.get("rates") if isinstance(transition, dict) else None
        if not isinstance(rates, str):
            return transition
        return transition | {"rates": read_matrix(Path(rates).expanduser())}

    own = {name: read(transition) for name, transition in config["transitions"].items()}
    return config | {"transition": read(config["transition"]), "transitions": own}
