"""The trained model that users hold."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from ..datamodules.batching import group
from ..datamodules.examples import Examples
from ..datamodules.graph_source import as_list
from ..datamodules.info import DataInfo
from ..diffusion.errors import InputError, require_int
from ..diffusion.likelihood import Bound, variational_bound
from ..diffusion.sampling import Sampler
from ..diffusion.seeds import stream
from ..models.acceleration import Accelerated
from ..models.lanes import lanes
from ..steering.request import Request
from .building import build_batching, build_d3pm, factory
from .checkpoint import KEY, read_checkpoint, write_checkpoint
from .hardware import named_device
from .team import Team

_MAX_SIZE = 1024


class Drawn(NamedTuple):
    """Decoded samples, and some steps `(t, decoded)` of the first."""

    request: Request
    sampler: Sampler
    samples: list[Any]
    frames: list[tuple[int, Any]]


class TrainedModel:
    """A diffusion model with its averaged weights. `catdiff.fit` and `catdiff.load` return one."""

    def __init__(
        self, checkpoint: dict[str, Any], device: torch.device, team: Team | None = None
    ) -> None:
        self._checkpoint, self._device, self._team = checkpoint, device, team or Team()
        self._config = checkpoint[KEY]["config"]
        self._info = DataInfo.from_plain(checkpoint[KEY]["info"])
        self._d3pm = build_d3pm(self._config, self._info).to(device)
        self._gpu = device.type == "cuda"
        self._batching = build_batching(self._config, scaled=self._gpu)
        with torch.random.fork_rng(devices=[]):
            self._denoiser = factory(self._config, "model")(self._info).eval()
        weights = checkpoint["state_dict"].items()
        self._denoiser.load_state_dict({k[4:]: v for k, v in weights if k.startswith("ema.")})
        self._denoiser.to(device)

    def sample(
        self,
        num_samples: int = 1,
        *,
        seed: int | None = None,
        size: int | None = None,
        label: Any = None,
        guidance: float | None = None,
        given: Any = None,
        open_pairs: Sequence[Sequence[Any]] | str | None = None,
        hole: str | None = None,
        constraints: Any = None,
        steps: int | None = None,
        spacing: float | None = None,
        window: tuple[float, float] | None = None,
        focus: float | None = None,
        renoise: float | None = None,
        argmax: bool | None = None,
    ) -> list[Any]:
        """Draw examples of the kind that was fitted. An invalid molecule is `None`.

        Args:
            seed: The same seed and arguments give the same samples. By default, they are new.
            size: The number of nodes, atoms or tokens. By default, a training size with room.
            label: A class or a number. A list of them is used in turn.
            guidance: 0 ignores the label, 1 is the conditional model, and more is stronger.
            given: A graph, SMILES, prefix, template or file that every sample starts with.
            open_pairs: Pairs of `given`'s nodes that the model decides, or `"absent"`.
            hole: What marks a token of `given` that the model decides. By default `_`.
            constraints: `planar`, `acyclic`, `connected`, `max_degree:N`, `valence`, or predicates
                on a networkx graph that stay true when an edge is removed.
            steps, spacing, window, focus, renoise, argmax: Replace the stored sampler settings.
        """
        sampler = self._sampler(
            steps=steps, spacing=spacing, window=window, focus=focus, renoise=renoise, argmax=argmax
        )
        if seed is None:
            seed = int(np.random.default_rng().integers(2**62))
        request = self._request(
            num_samples,
            seed,
            size=size,
            label=label,
            guidance=guidance,
            given=given,
            open_pairs=open_pairs,
            hole=hole,
            constraints=constraints,
        )
        return list(map(self._info.space.present, self._draw(request, sampler).samples))

    def nll(self, examples: Any, *, seed: int = 0, num_times: int | None = 64) -> list[float]:
        """The variational bound on each example's negative log-likelihood, in nats.

        It is an unbiased estimate from `num_times` stratified times, or from all if that is `None`.
        A graph is scored in its given node order, and without its self-loops. Labels are not used.
        """
        encoded = self._info.space.encode(as_list(examples))
        for index in np.flatnonzero(~self._info.covers(encoded)):
            size = int(encoded.sizes[index])
            if size not in self._info.sizes:
                raise InputError(
                    f"Example {index} has size {size}, which the model never saw, so its "
                    f"likelihood is 0. It saw the sizes {list(self._info.sizes)}."
                )
            raise InputError(f"Example {index} has a class that the model never saw in training.")
        return self._bound(encoded, seed, num_times).total.tolist()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a checkpoint for `catdiff.load` and `catdiff-sample`, replacing any file there."""
        write_checkpoint(self._checkpoint, Path(path).expanduser())

    def __repr__(self) -> str:
        weights = sum(weight.numel() for weight in self._denoiser.parameters())
        return f"<TrainedModel: {type(self._denoiser).__name__} of {weights:,} weights>"

    def _sampler(self, **settings: Any) -> Sampler:
        changed = {key: value for key, value in settings.items() if value is not None}
        sampler = replace(factory(self._config, "sampler")(), **changed)
        return replace(sampler, steps=len(sampler.times(self._d3pm.timesteps)) - 1)

    def _request(self, count: int, seed: int, **steering: Any) -> Request:
        if steering.get("label") is not None and steering.get("guidance") is None:
            steering["guidance"] = self._config.get("guidance")
        limit = getattr(self._denoiser, "max_size", max(_MAX_SIZE, *self._info.sizes))
        return Request(self._info, count, seed, limit, **steering)

    def _draw(self, request: Request, sampler: Sampler, frames: int = 0) -> Drawn:
        space, device, sizes = self._info.space, self._device, request.sizes
        times = sampler.times(self._d3pm.timesteps)
        shown = {times[round(i)] for i in np.linspace(0, len(times) - 1, frames)}
        bfloat16 = self._gpu and self._checkpoint[KEY].get("bfloat16", False)
        denoiser = request.guide(Accelerated(self._denoiser, bfloat16))

        def work(rows: np.ndarray, advance: Callable[[], None]) -> Any:
            generator = stream(request.seed, "sample", int(rows[0]), device=device)
            like = space.blank(sizes[rows], request.codes(rows)).to(device)
            hooks, kept = request.hooks(self._d3pm, device), []
            for t, state in sampler.trajectory(self._d3pm, denoiser, like, generator, hooks):
                advance()
                if t in shown and 0 in rows:
                    first = int(rows.argmin())
                    kept.append((t, state.select(slice(first, first + 1))))
            return space.decode(state), [(t, space.decode(first)[0]) for t, first in kept]

        drawn = Drawn(request, sampler, [None] * len(sizes), [])
        for rows, (samples, kept) in self._in_batches(work, sizes, "Sampling", len(times)):
            drawn.frames.extend(kept)
            for row, sample in zip(rows, samples, strict=True):
                drawn.samples[row] = sample
        return drawn

    def _bound(self, examples: Examples, seed: int, num_times: int | None) -> Bound:
        require_int("seed", seed, 0)
        if num_times is not None:
            require_int("num_times", num_times, 1)

        def work(rows: np.ndarray, advance: Callable[[], None]) -> torch.Tensor:
            bound = variational_bound(
                self._d3pm,
                self._denoiser,
                self._info.space.collate(examples.select(rows)).to(self._device),
                size_nll=self._info.size_nll(examples.sizes[rows]),
                num_times=num_times,
                generator=stream(seed, "bound", int(rows[0]), device=self._device),
            )
            advance()
            return torch.stack(bound).cpu()

        terms = torch.zeros(len(Bound._fields), len(examples), dtype=torch.float64)
        for rows, part in self._in_batches(work, examples.sizes, "Scoring", 1):
            terms[:, torch.from_numpy(rows)] = part
        return Bound(*terms)

    def _in_batches(
        self,
        work: Callable[[np.ndarray, Callable[[], None]], Any],
        sizes: np.ndarray,
        title: str,
        steps: int,
    ) -> list[tuple[np.ndarray, Any]]:
        """Each batch's rows and result, from all ranks. `work` calls back at each of its `steps`.

        The batches do not depend on the number of cores, so neither do the random numbers.
        """
        team, shards = self._team, 1 if self._gpu else self._batching.shards
        budget = self._batching.max_variables // shards
        most = -(-len(sizes) // max(shards, team.size))
        batches = group(self._info.space.variables(sizes), budget, most)[team.rank :: team.size]
        abandoned = threading.Event()

        def advance() -> None:
            if abandoned.is_set():
                raise InterruptedError
            bar.update()

        layout, total = "{l_bar}{bar}| {elapsed}<{remaining}", steps * len(batches)
        with (
            tqdm(
                desc=title,
                total=total,
                bar_format=layout,
                delay=1e9 if team.rank else 1,
                leave=False,
            ) as bar,
            lanes(min(shards, len(batches)), self._device) as run,
        ):
            try:
                done = list(run(lambda rows: (rows, work(rows, advance)), batches))
            finally:
                abandoned.set()
        return [batch for part in team.gather(done) for batch in part]


def load(
    path: str | os.PathLike[str], *, trust: bool = False, device: str | torch.device = "cpu"
) -> TrainedModel:
    """Load a checkpoint. `trust=True` lets it name, and so run, classes that are not catdiff's."""
    target, checkpoint = named_device(device), read_checkpoint(Path(path).expanduser(), trust)
    try:
        return TrainedModel(checkpoint, target)
    except (LookupError, TypeError, RuntimeError) as error:
        raise InputError(f"{path} is damaged, or does not fit its model: {error!r}") from None
