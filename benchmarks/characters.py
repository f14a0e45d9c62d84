"""A character model's forward and backward pass, beside `nn.TransformerEncoder` of the same size.

Both get the same batch and padding mask, cross-entropy, and no dropout. They are timed in turns.
"""

import statistics
import string
import timeit

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from catdiff.datamodules.sequence_source import sequences
from catdiff.runner.allocator import keep_freed_memory
from catdiff.runner.building import build_d3pm, factory
from catdiff.runner.config import compose_training

LENGTH, BATCH = 128, 16


class Plain(nn.Module):
    def __init__(self, classes: int, blocks: int, width: int, heads: int) -> None:
        super().__init__()
        self.tokens, self.out = nn.Embedding(classes + 1, width), nn.Linear(width, classes)
        self.places = nn.Parameter(torch.zeros(LENGTH, width))
        layer = nn.TransformerEncoderLayer(
            width, heads, 4 * width, dropout=0, batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, blocks, nn.LayerNorm(width), False)

    def forward(self, values: Tensor, real: Tensor) -> Tensor:
        return self.out(self.encoder(self.tokens(values) + self.places, None, ~real))


keep_freed_memory()
letters = np.random.default_rng(0).choice([*string.ascii_lowercase], (BATCH, LENGTH))
dataset = sequences(["".join(row) for row in letters])
config = compose_training(["experiment=sequences"])
state = dataset.space.collate(dataset.examples)
((field, (values, real)),) = state.items()
time = build_d3pm(config, dataset.info).schedule.time(torch.arange(1, BATCH + 1))
ours = factory(config, "model")(dataset.info)
plain = Plain(26, *(config["model"][key] for key in ("blocks", "width", "heads")))
passes = {
    "ours": lambda: F.cross_entropy(ours(state, time)[field].mT, values).backward(),
    "TransformerEncoder": lambda: F.cross_entropy(plain(values, real).mT, values).backward(),
}
rounds = [{name: timeit.timeit(f, number=1) for name, f in passes.items()} for _ in range(60)]
for name, network in zip(passes, (ours, plain), strict=True):
    rate = LENGTH * BATCH / statistics.median(each[name] for each in rounds)
    print(f"{name}: {sum(w.numel() for w in network.parameters()):,} weights, {rate:,.0f} tokens/s")
