"""A label as a vector, for any denoiser."""

import torch
from torch import Tensor, nn

from ..datamodules.labels import Labels
from ..diffusion.state import LABEL, State


class LabelEmbedding(nn.Module):
    """`(B, width)`, which is 0 for an example with no label. Without `labels` it has no weights."""

    def __init__(self, labels: Labels | None, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(len(labels.classes), width) if labels and labels.classes else None
        self.line = nn.Linear(1, width) if labels and not labels.classes else None

    def forward(self, state: State) -> Tensor:
        if LABEL in state:
            codes, known = state[LABEL]
            if self.table is not None:
                return self.table(codes[:, 0].long()) * known
            if self.line is not None:
                return self.line(codes.to(self.line.weight.dtype)) * known
        return torch.zeros((), device=state.device)
