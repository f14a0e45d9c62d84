"""The processes that share one run."""

from typing import Any

import torch
from torch import distributed


class Team:
    """One process, or with `joined` all of torch's process group. Messages stay off the GPU."""

    def __init__(self, joined: bool = False) -> None:
        self._group = distributed.new_group(backend="gloo") if joined else None
        self.rank = distributed.get_rank() if joined else 0
        self.size = distributed.get_world_size() if joined else 1

    def gather(self, own: Any) -> list[Any]:
        everyone = [own] * self.size
        if self.size > 1:
            distributed.all_gather_object(everyone, own, self._group)
        return everyone

    def highest(self, *own: int) -> list[int]:
        if self.size == 1:
            return list(own)
        numbers = torch.tensor(own, dtype=torch.long)
        distributed.all_reduce(numbers, distributed.ReduceOp.MAX, self._group)
        return numbers.tolist()
