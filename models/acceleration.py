"""Lower precision and compilation for the network alone. The diffusion arithmetic gets neither."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ..diffusion.state import State, Time


class Accelerated:
    """A denoiser under bfloat16 autocast, compiled, both or neither."""

    def __init__(self, network: nn.Module, bfloat16: bool = False, compiled: bool = False) -> None:
        self.residual = getattr(network, "residual", False)
        self._network = torch.compile(network) if compiled else network
        self._bfloat16 = bfloat16

    def __call__(self, state: State, time: Time) -> Mapping[str, Tensor]:
        if not self._bfloat16:
            return self._network(state, time)
        with torch.autocast(state.device.type, torch.bfloat16):
            return self._network(state, time)
