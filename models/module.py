"""The one LightningModule: a diffusion, a denoiser and a loss."""

import copy
import math
from collections.abc import Callable
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn

from ..diffusion.d3pm import D3PM
from ..diffusion.errors import InputError
from ..diffusion.guidance import drop_labels
from ..diffusion.losses import HybridLoss, count_variables, stratified_times
from ..diffusion.seeds import derive_seed, stream
from ..diffusion.state import State
from .acceleration import Accelerated
from .lanes import Map, with_gradients
from .optimizers import Optimization


class DiffusionModule(LightningModule):
    """Trains `denoiser`, and keeps in `ema` the average of its weights that is sampled and scored.

    Every rank noises the whole batch alike and takes its own rows of it, so the gradient does not
    depend on the number of ranks. A rank cuts its rows into its part of the `shards`, which the map
    `run` may work through side by side.

    Attributes:
        batches_seen: With the seed, it fixes the next batch and its noise.
    """

    def __init__(
        self,
        d3pm: D3PM,
        denoiser: nn.Module,
        loss: HybridLoss,
        optimization: Optimization,
        seed: int,
        shards: int = 1,
        run: Map = map,
        bfloat16: bool = False,
        compiled: bool = False,
    ) -> None:
        super().__init__()
        self.d3pm = d3pm
        self.denoiser = denoiser
        self.ema = copy.deepcopy(denoiser).requires_grad_(False).eval()
        self.batches_seen = 0
        self._learner = Accelerated(denoiser, bfloat16, compiled)
        self._average = Accelerated(self.ema, bfloat16)
        self._loss = loss
        self._optimization = optimization
        self._seed = seed
        self._shards = shards
        self._run = run
        self._weights = [weight for weight in denoiser.parameters() if weight.requires_grad]
        self._sources: list[Tensor] = list(denoiser.parameters())
        self._averages: list[Tensor] = list(self.ema.parameters())

    def training_step(self, batch: State, index: int) -> Tensor:
        count = count_variables(self.d3pm, batch)

        def learn(x_0: State, x_t: State, t: Tensor) -> tuple[dict[str, Tensor], Any]:
            terms = self._loss(self.d3pm, self._learner, x_0, x_t, t)
            # DDP averages the ranks' gradients, where their sum is wanted.
            share = terms["loss"] * self._ranks / count
            grads = torch.autograd.grad(share, self._weights, materialize_grads=True)
            return {name: term.detach() for name, term in terms.items()}, grads

        # For a network with dropout.
        key = (self._seed, "network", self.batches_seen, self.global_rank)
        torch.default_generator.manual_seed(derive_seed(*key))
        shards = self._each_shard(learn, batch, "train", self.batches_seen)
        self.batches_seen += 1
        means = self._means([terms for terms, _ in shards], count)
        # On a GPU this would stall the queue, so there it is left to the next checkpoint.
        if self.device.type == "cpu" and not means["loss"].isfinite():
            raise InputError(
                f"The loss is {means['loss']} at step {self.global_step}. Try a lower optimizer.lr."
            )
        self.log_dict({f"train/{name}": mean for name, mean in means.items()}, prog_bar=True)
        total = shards[0][1] if shards else [torch.zeros_like(w) for w in self._weights]
        for _, other in shards[1:]:
            total = torch._foreach_add(total, other)
        return with_gradients(means["loss"], self._weights, total)

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        weight = 1 - self._optimization.ema_decay(self.global_step)
        super().optimizer_step(*args, **kwargs)
        with torch.no_grad():
            torch._foreach_lerp_(self._averages, self._sources, weight)
            for average, buffer in zip(self.ema.buffers(), self.denoiser.buffers(), strict=True):
                average.copy_(buffer)

    def validation_step(self, batch: State, index: int) -> None:
        @torch.no_grad()
        def score(x_0: State, x_t: State, t: Tensor) -> dict[str, Tensor]:
            return self._loss(self.d3pm, self._average, x_0, x_t, t)

        # The noise is the same in every epoch, so that epochs can be compared.
        count = count_variables(self.d3pm, batch)
        means = self._means(self._each_shard(score, batch, "val", index), count)
        self.log_dict({f"val/{name}": mean for name, mean in means.items()}, batch_size=int(count))

    def configure_optimizers(self) -> Any:
        steps = int(self.trainer.estimated_stepping_batches)
        optimizer, self._scheduler = self._optimization.build(self.denoiser, steps)
        return [optimizer], [{"scheduler": self._scheduler, "interval": "step"}]

    def on_train_start(self) -> None:
        self._optimization.reapply(self._scheduler)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["batches_seen"] = self.batches_seen

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.batches_seen = checkpoint.get("batches_seen", checkpoint["global_step"])

    @property
    def _ranks(self) -> int:
        return self._trainer.world_size if self._trainer else 1

    def _each_shard(
        self, work: Callable[[State, State, Tensor], Any], x_0: State, stage: str, step: int
    ) -> list[Any]:
        generator = stream(self._seed, stage, step, device=self.device)
        t = stratified_times(x_0.batch_size, 1, self.d3pm.timesteps, self.device, generator)
        x_t = drop_labels(self.d3pm.noise(x_0, t, generator), self._loss.label_dropout, generator)
        shards = self._ranks * math.ceil(self._shards / self._ranks)
        starts = range(self.global_rank, min(shards, x_0.batch_size), self._ranks)
        parts = [slice(start, None, shards) for start in starts]
        return list(
            self._run(lambda rows: work(x_0.select(rows), x_t.select(rows), t[rows]), parts)
        )

    def _means(self, shards: list[dict[str, Tensor]], count: Tensor) -> dict[str, Tensor]:
        """Each term for each variable of the whole batch. A rank may have had no rows of it."""
        names = self._loss.terms
        sums = torch.zeros(len(names), device=self.device)
        for terms in shards:
            sums += torch.stack([terms[name] for name in names])
        if self._ranks > 1:
            torch.distributed.all_reduce(sums)
        return dict(zip(names, sums / count, strict=True))
