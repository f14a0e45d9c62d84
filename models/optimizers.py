"""AdamW, with Muon for the hidden matrices, under a warm-up and a decay."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from ..diffusion.errors import require_flag, require_number


@dataclass(frozen=True)
class Optimization:
    """How the weights are fitted.

    Attributes:
        muon: Use Muon on what the denoiser's `hidden_matrices()` returns, if it has that method.
        warmup: The share of all steps over which the rate rises from zero.
        decay: The share of all steps, at the end, over which it falls to zero.
        ema: The decay of the weight average that is used for all sampling and scoring.
    """

    lr: float
    muon: bool = False
    weight_decay: float = 0.0
    warmup: float = 0.0
    decay: float = 0.0
    ema: float = 0.0

    def __post_init__(self) -> None:
        require_number("optimizer.lr", self.lr, "(0, inf)")
        require_flag("optimizer.muon", self.muon)
        require_number("optimizer.weight_decay", self.weight_decay, "[0, inf)")
        require_number("optimizer.warmup", self.warmup, "[0, 1]")
        require_number("optimizer.decay", self.decay, "[0, 1]")
        require_number("optimizer.ema", self.ema, "[0, 1)")

    def build(self, denoiser: nn.Module, steps: int) -> tuple[torch.optim.Optimizer, LambdaLR]:
        matrices: list[Tensor] = getattr(denoiser, "hidden_matrices", list)() if self.muon else []
        chosen = set(map(id, matrices))
        groups = [
            {"params": [p for p in denoiser.parameters() if id(p) not in chosen], "muon": False},
            {"params": matrices, "muon": True},
        ]
        optimizer = _MuonAdamW(
            groups, self.lr, (0.9, 0.98), weight_decay=self.weight_decay, fused=True
        )

        def factor(step: int) -> float:
            rise = (step + 1) / max(self.warmup * steps, 1)
            fall = (steps - step) / max(self.decay * steps, 1)
            return max(0.0, min(rise, fall, 1.0))

        return optimizer, LambdaLR(optimizer, factor)

    def reapply(self, scheduler: LambdaLR) -> None:
        """A checkpoint brings the rates of its own run, which may have been shorter."""
        scheduler.base_lrs = [self.lr] * len(scheduler.base_lrs)
        for group, factor in zip(
            scheduler.optimizer.param_groups, scheduler.lr_lambdas, strict=True
        ):
            group["lr"] = self.lr * factor(scheduler.last_epoch)
            group["weight_decay"] = self.weight_decay

    def ema_decay(self, step: int) -> float:
        """Lower at first, so that the average soon forgets the random initial weights."""
        return min(self.ema, (1 + step) / (10 + step))


class _MuonAdamW(torch.optim.AdamW):
    """Muon (Jordan et al. 2024) on the groups marked `muon`, scaled to share AdamW's rate (Liu et
    al. 2025).

    `torch.optim.Muon` works matrix by matrix in bfloat16, which is slow on most CPUs, and a second
    optimizer would make Lightning count each step twice.
    """

    _MOMENTUM = 0.95

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = None if closure is None else closure()
        for group in self.param_groups:
            if group["muon"]:
                by_shape = defaultdict(list)
                for weight in group["params"]:
                    if weight.grad is not None:
                        by_shape[weight.shape].append(weight)
                for weights in by_shape.values():
                    self._muon(weights, group["lr"], group["weight_decay"])
        super().step()
        return loss

    @torch.no_grad()
    def _muon(self, weights: list[Any], lr: float, weight_decay: float) -> None:
        for weight in weights:
            if not self.state[weight]:
                # AdamW's `load_state_dict` expects a step in every state.
                self.state[weight] = {"momentum": torch.zeros_like(weight), "step": torch.zeros(())}
        grads = [weight.grad for weight in weights]
        momenta = [self.state[weight]["momentum"] for weight in weights]
        torch._foreach_lerp_(momenta, grads, 1 - self._MOMENTUM)
        update = _orthogonalize(torch.stack(grads).lerp_(torch.stack(momenta), self._MOMENTUM))
        torch._foreach_mul_(weights, 1 - lr * weight_decay)
        torch._foreach_add_(
            weights, update.unbind(), alpha=-0.2 * lr * max(update.shape[1:]) ** 0.5
        )
        for weight in weights:
            weight.grad = None  # so that AdamW passes it over


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Bring each matrix's singular values near 1, by Muon's quintic Newton–Schulz iteration."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x.mT if tall else x
