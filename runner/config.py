"""Hydra's configs as plain data, for the commands and for `catdiff.fit`."""

import copy
from collections.abc import Sequence
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.singleton import Singleton
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ..diffusion.errors import InputError


def compose_training(overrides: Sequence[str]) -> dict[str, Any]:
    """The training config. Whatever state the caller has in Hydra is put back afterwards."""
    state = Singleton.get_state()
    try:
        Singleton.set_state(copy.deepcopy(state))
        GlobalHydra.instance().clear()
        with initialize_config_module("catdiff.conf", version_base="1.3"):
            return plain(compose("train", list(overrides)))
    except HydraException as error:
        raise InputError(f"overrides: {error}") from None
    finally:
        Singleton.set_state(state)


def plain(config: DictConfig) -> Any:
    try:
        return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise InputError(str(error).splitlines()[0]) from None
