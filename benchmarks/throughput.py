"""Milliseconds for each 64-node graph, beside DeFoG's network at its Planar size.

Ours are whole steps: batching, noise, loss, clipping, optimiser and weight average, or the reverse
step. DeFoG's are its network alone, without its features or optimiser, in whichever of two ways of
using the cores is faster. All are timed in turns, and the medians are reported.

Needs: pip install -r benchmarks/requirements.txt
"""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode
from torch_molecule.generator.defog.model import GraphTransformer

from catdiff.datamodules.module import DiffusionData
from catdiff.diffusion.state import State
from catdiff.models.lanes import lanes
from catdiff.models.module import DiffusionModule
from catdiff.runner.allocator import keep_freed_memory
from catdiff.runner.building import build_batching, build_d3pm, factory
from catdiff.runner.config import compose_training

ROUNDS, STEPS, NODES = 11, 8, 64
CPU = torch.device("cpu")
config = compose_training(["experiment=planar"])
dataset, batching = factory(config, "data")(), build_batching(config)
d3pm = build_d3pm(config, dataset.info)
PER_LANE = batching.max_variables // batching.shards // dataset.space.variables(NODES)


class NoNetwork(nn.Module):
    """Leaves only the data and the diffusion arithmetic to be timed."""

    residual = True

    def __init__(self) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(2, 1, 1))

    def forward(self, state: State, _: Any) -> dict[str, Tensor]:
        return {"edges": self.logits.expand(2, *state["edges"].values.shape).permute(1, 2, 0)}


def batches() -> Iterator[State]:
    for loader in cycle([DiffusionData(dataset, batching, 0).train_dataloader()]):
        yield from loader


def our_training(network: nn.Module, update: bool = True) -> Callable[[], float]:
    optimization, source = factory(config, "optimizer")(), batches()
    optimizer = optimization.build(network, 10_000)[0]

    def timed() -> float:
        with lanes(batching.shards, CPU) as run:
            loss = factory(config, "loss")()
            module = DiffusionModule(d3pm, network, loss, optimization, 0, batching.shards, run)
            module.log_dict = lambda *_, **__: None  # there is no Trainer
            start = time.perf_counter()
            for step in range(STEPS):
                optimizer.zero_grad()
                module.training_step(next(source), step).backward()
                if update:
                    nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                    module.optimizer_step(0, step, optimizer)
            return (time.perf_counter() - start) / (STEPS * batching.size)

    return timed


def trajectories(network: nn.Module) -> list[float]:
    """The seconds that each lane takes for its batch."""
    sampler = factory(config, "sampler")(steps=2 * STEPS)

    def timed(like: State) -> float:
        start = time.perf_counter()
        list(sampler.trajectory(d3pm, network, like))
        return time.perf_counter() - start

    with lanes(batching.shards, CPU) as run:
        return list(run(timed, [dataset.space.blank([NODES] * PER_LANE)] * batching.shards))


def our_sampling(network: nn.Module) -> float:
    return max(trajectories(network)) / (2 * STEPS * PER_LANE * batching.shards)


def share_outside(network: nn.Module) -> float:
    """The share of whole sampling steps that passes outside the network."""
    marks: list[float] = []
    with (
        network.register_forward_pre_hook(lambda *_: marks.append(-time.perf_counter())),
        network.register_forward_hook(lambda *_: marks.append(time.perf_counter())),
    ):
        whole = sum(trajectories(network))
    return 1 - sum(marks) / whole


def defog_pass(network: nn.Module, learn: bool, shards: int) -> float:
    def work(batch: int) -> None:
        nodes, edges = torch.rand(batch, NODES, 13), torch.rand(batch, NODES, NODES, 14)
        mask = torch.ones(batch, NODES, dtype=torch.bool)
        with torch.set_grad_enabled(learn):
            out = network(nodes, edges + edges.transpose(1, 2), torch.rand(batch, 6), mask).E
        if learn:
            torch.autograd.grad(out.square().mean(), list(network.parameters()), allow_unused=True)

    with lanes(shards, CPU) as run:
        start = time.perf_counter()
        list(run(work, [2 // shards] * shards))
        return (time.perf_counter() - start) / 2


def matrix_product() -> float:
    """Seconds for each floating-point operation."""
    matrix = torch.rand(2048, 2048)
    start = time.perf_counter()
    torch.mm(matrix, matrix)
    return (time.perf_counter() - start) / (2 * 2048**3)


def operations(network: nn.Module, learn: bool) -> int:
    state, now = dataset.space.blank([NODES]), d3pm.schedule.time(torch.tensor([1]))
    with FlopCounterMode(display=False) as counter:
        logits = network(state, now)["edges"]
        if learn:
            logits.sum().backward()
    return counter.get_total_flops()


def main() -> None:
    keep_freed_memory()
    ours = factory(config, "model")(dataset.info)
    defog = GraphTransformer(  # the sizes in configs/experiment/planar.yaml of its repository
        n_layers=10,
        input_dims={"X": 13, "E": 14, "y": 6},
        hidden_mlp_dims={"X": 128, "E": 64, "y": 128},
        hidden_dims={"dx": 256, "de": 64, "dy": 64, "n_head": 8, "dim_ffX": 256, "dim_ffE": 64},
        output_dims={"X": 1, "E": 2, "y": 0},
        act_fn_in=nn.ReLU(),
        act_fn_out=nn.ReLU(),
    )
    timers: dict[tuple[str, str], Callable[[], float]] = {
        ("training", "ours"): our_training(ours),
        ("training", "rest"): our_training(NoNetwork(), update=False),
        ("sampling", "ours"): partial(our_sampling, ours),
        ("sampling", "rest"): partial(our_sampling, NoNetwork()),
        ("sampling", "outside"): partial(share_outside, ours),
        ("machine", "peak"): matrix_product,
    }
    for stage in ("training", "sampling"):
        for shards in (1, 2):

            def timed(stage: str = stage, shards: int = shards) -> float:
                return defog_pass(defog.train(stage == "training"), stage == "training", shards)

            timers[stage, f"defog{shards}"] = timed
    rounds = [{key: timer() for key, timer in timers.items()} for _ in range(ROUNDS + 1)][1:]
    median = {key: statistics.median(each[key] for each in rounds) for key in timers}

    for name, network in (("ours", ours), ("DeFoG", defog)):
        print(f"{name}: {sum(w.numel() for w in network.parameters()) / 1e6:.2f} M parameters")
    print(f"matrix-product peak: {1e-9 / median['machine', 'peak']:.0f} GFLOP/s")
    print("| | DeFoG, ms | ours, ms | speed-up | share of peak | with no network |")
    print("|---|---|---|---|---|---|")
    for stage in ("training", "sampling"):
        own, theirs = median[stage, "ours"], min(median[stage, f"defog{n}"] for n in (1, 2))
        peak = operations(ours, stage == "training") * median["machine", "peak"] / own
        print(
            f"| {stage} | {1e3 * theirs:.0f} | {1e3 * own:.1f} | {theirs / own:.1f}× | {peak:.0%} "
            f"| {median[stage, 'rest'] / own:.1%} |"
        )
    print(f"outside the network, in whole sampling steps: {median['sampling', 'outside']:.1%}")


main()
