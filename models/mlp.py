"""The smallest useful denoiser, and the example to copy when adding one."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..datamodules.info import DataInfo
from ..diffusion.errors import require_int
from ..diffusion.state import State, Time
from .label_embedding import LabelEmbedding


class MLPDenoiser(nn.Module):
    """Sees all variables at once, each in its own place: it is not equivariant."""

    reads_labels = True

    def __init__(self, info: DataInfo, hidden: int = 256) -> None:
        super().__init__()
        require_int("model.hidden", hidden, 1)
        self.shapes = {name: (info.widths[name], k) for name, k in info.num_classes.items()}
        self.max_size = max(info.sizes)
        # One more class on the way in than out: the mask of absorbing noise.
        inputs = 2 + sum(width * (k + 1) for width, k in self.shapes.values())
        self.body = nn.Sequential(
            nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU()
        )
        self.heads = nn.ModuleDict(
            {name: nn.Linear(hidden, width * k) for name, (width, k) in self.shapes.items()}
        )
        self.label = LabelEmbedding(info.labels, hidden)

    def forward(self, state: State, time: Time) -> dict[str, Tensor]:
        inputs = [time.fraction[:, None], time.alpha_bar[:, None]]
        for name, (width, k) in self.shapes.items():
            values, mask = state[name]
            rows = F.one_hot(values, k + 1) * mask[..., None]
            inputs.append(F.pad(rows, (0, 0, 0, width - values.shape[1])).flatten(1))
        hidden = self.body[1:](self.body[0](torch.cat(inputs, dim=1)) + self.label(state))
        return {
            name: self.heads[name](hidden).unflatten(1, shape)[:, : state[name].values.shape[1]]
            for name, shape in self.shapes.items()
        }
