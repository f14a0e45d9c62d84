"""A bidirectional transformer, for sequences and arrays."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..datamodules.info import DataInfo
from ..diffusion.errors import InputError, require_int
from ..diffusion.state import State, Time
from .heads import frequency_head
from .label_embedding import LabelEmbedding


class TransformerDenoiser(nn.Module):
    """Pre-norm blocks with rotary positions (Su et al. 2021), and a learnt vector for each place.

    Time, length and label enter as one vector that is added to every token.
    """

    residual = True
    reads_labels = True

    _turns: Tensor

    def __init__(self, info: DataInfo, blocks: int = 4, width: int = 128, heads: int = 4) -> None:
        super().__init__()
        if len(info.counts) != 1:
            raise InputError("model=transformer is for sequences and arrays.")
        for key, value in (("blocks", blocks), ("width", width), ("heads", heads)):
            require_int(f"model.{key}", value, 1)
        if width % (2 * heads):
            raise InputError(f"model.width must be a multiple of twice model.heads, not {width}.")
        ((self.field, counts),) = info.counts.items()
        self.max_size = max(info.sizes)
        self.tokens = nn.Embedding(len(counts) + 1, width)
        nn.init.normal_(self.tokens.weight, std=0.3)
        self.places = nn.Parameter(torch.randn(self.max_size, width) * 0.1)
        self.clock = nn.Linear(3, width)
        self.label = LabelEmbedding(info.labels, width)
        self.condition = nn.Linear(width, width)
        self.blocks = nn.ModuleList(_Block(width, heads) for _ in range(blocks))
        self.norm = nn.LayerNorm(width)
        self.out = frequency_head(width, counts)

        speeds = (2.0 * self.max_size) ** -torch.linspace(0, 1, width // heads // 2)
        angles = torch.arange(self.max_size)[:, None, None] * speeds
        turns = torch.stack([angles.cos(), angles.sin()], dim=-1)
        self.register_buffer("_turns", turns, persistent=False)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [weight for weight in self.blocks.parameters() if weight.ndim == 2]

    def forward(self, state: State, time: Time) -> dict[str, Tensor]:
        values, real = state[self.field]
        length, share = real.shape[1], real.sum(1) / self.max_size
        clock = torch.stack([1 - 2 * time.noise, (time.noise + 0.001).log() / 3, share], dim=1)
        condition = self.clock(clock.to(self.places.dtype)) + self.label(state)
        x = self.tokens(values) + self.places[:length] + self.condition(F.silu(condition))[:, None]
        turns = torch.view_as_complex(self._turns[:length])
        for block in self.blocks:
            x = block(x, turns, real[:, None, None])
        return {self.field: self.out(self.norm(x))}


class _Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.match, self.value = nn.Linear(width, 2 * width), nn.Linear(width, width)
        self.mix = nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        for layer in (self.mix, self.down):
            nn.init.zeros_(layer.weight)

    def forward(self, x: Tensor, turns: Tensor, real: Tensor) -> Tensor:
        own = self.norms[0](x)
        value = self.value(own).unflatten(2, (self.heads, -1))
        planes = self.match(own).to(turns.dtype.to_real()).unflatten(2, (2 * self.heads, -1, 2))
        turned = torch.view_as_real(torch.view_as_complex(planes) * turns).flatten(3)
        query, key = turned.to(value.dtype).chunk(2, dim=2)
        seen = F.scaled_dot_product_attention(
            query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), real
        )
        x = x + self.mix(seen.transpose(1, 2).flatten(2))
        return x + self.down(F.relu(self.up(self.norms[1](x))))
