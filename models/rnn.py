"""A recurrent denoiser that reads each field in chunks, in both directions."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..datamodules.info import DataInfo
from ..diffusion.errors import InputError, require_int
from ..diffusion.state import Field, State, Time
from .label_embedding import LabelEmbedding

_BIAS_GAIN = 30


class RecurrentDenoiser(nn.Module):
    """One bidirectional LSTM for each field. Variables have fixed places: it is not equivariant.

    Args:
        hidden: The units of a layer, half of them in each direction.
        chunks: The steps along the longest field. A shorter field has fewer, but at least two.
    """

    reads_labels = True

    def __init__(self, info: DataInfo, hidden: int = 128, layers: int = 2, chunks: int = 7) -> None:
        super().__init__()
        for key, value in (("hidden", hidden), ("layers", layers), ("chunks", chunks)):
            require_int(f"model.{key}", value, 1)
        if hidden % 2:
            raise InputError(f"model.hidden must be even, not {hidden}.")
        self.max_size = max(info.sizes)
        length = math.ceil(max(info.widths.values()) / chunks)
        self.fields = nn.ModuleDict(
            {
                name: _FieldNetwork(info.widths[name], classes, hidden, layers, length)
                for name, classes in info.num_classes.items()
            }
        )
        self.label = LabelEmbedding(info.labels, hidden)

    def forward(self, state: State, time: Time) -> dict[str, Tensor]:
        clock = torch.stack([time.fraction, time.alpha_bar], dim=1)
        label = self.label(state)
        return {name: network(state[name], clock, label) for name, network in self.fields.items()}


class _FieldNetwork(nn.Module):
    """Each chunk has its own weights in and out: a shared head cannot tell the chunks apart."""

    def __init__(self, width: int, classes: int, hidden: int, layers: int, length: int) -> None:
        super().__init__()
        self.classes = classes
        self.length = min(length, math.ceil(width / 2)) or 1
        self.chunks = max(1, math.ceil(width / self.length))
        inputs, outputs = self.length * (classes + 1), self.length * classes
        self.read = nn.Parameter(torch.randn(self.chunks, inputs, hidden) * 0.01)
        self.clock = nn.Linear(2, hidden)
        self.lstm = nn.LSTM(hidden, hidden // 2, layers, bidirectional=True)
        self.write = nn.Parameter(torch.zeros(self.chunks, hidden, outputs))
        self.bias = nn.Parameter(torch.zeros(self.chunks, 1, outputs))

    def forward(self, field: Field, clock: Tensor, label: Tensor) -> Tensor:
        batch, width = field.values.shape
        # Centred, or what all states have in common would drown what tells them apart.
        rows = F.one_hot(field.values, self.classes + 1).to(clock.dtype)
        rows = (rows - F.pad(rows.new_ones(self.classes), (0, 1)) / self.classes) * field.mask[
            ..., None
        ]
        rows = F.pad(rows, (0, 0, 0, self.chunks * self.length - width))
        chunks = rows.view(batch, self.chunks, -1).transpose(0, 1)
        read = chunks @ self.read + self.clock(clock) + label
        # In full precision: few CPUs have an LSTM in bfloat16.
        with torch.autocast("cuda" if read.is_cuda else "cpu", enabled=False):
            hidden, _ = self.lstm(read.to(self.read.dtype))
        # The bias learns fast. Else the LSTM saturates to stand in for it, and stops listening.
        logits = torch.baddbmm(self.bias, hidden, self.write, beta=_BIAS_GAIN)
        return logits.transpose(0, 1).reshape(batch, -1, self.classes)[:, :width]
