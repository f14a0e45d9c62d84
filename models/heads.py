"""The last layer of a residual denoiser."""

import torch
from torch import nn


def frequency_head(width: int, counts: list[int]) -> nn.Linear:
    """Starts at the log class frequencies: the best prediction from one variable alone."""
    head = nn.Linear(width, len(counts))
    nn.init.zeros_(head.weight)
    with torch.no_grad():
        head.bias.copy_((torch.tensor(counts) + 1.0).log().log_softmax(0))
    return head
