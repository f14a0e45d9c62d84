"""How time and memory grow with the size of the graphs, and with their number."""

import sys
import tempfile
import time
from pathlib import Path

from measure import python

CASES = [(32, 100), (64, 100), (128, 100), (256, 100), (512, 100), (64, 1000)]


def run_case(size: int, count: int) -> None:
    import numpy as np

    from catdiff.datamodules.graph_sets import graph_dataset
    from catdiff.datamodules.synthetic import planar_graph
    from catdiff.runner.allocator import keep_freed_memory
    from catdiff.runner.config import compose_training
    from catdiff.runner.model import load
    from catdiff.runner.training import train

    keep_freed_memory()
    rng = np.random.default_rng(0)
    graphs = [planar_graph(rng, size) for _ in range(count)]
    start = time.perf_counter()
    dataset = graph_dataset(graphs)
    encoding = time.perf_counter() - start

    config = compose_training(["experiment=graphs", "logger=csv", "batch.val_size=1"])
    batch = max(1, config["batch"]["max_variables"] // dataset.space.variables(size))
    config["trainer"]["max_steps"] = steps = 20 if size < 256 else 6
    with tempfile.TemporaryDirectory() as scratch:
        metrics = train(config, dataset, Path(scratch), results=False)
        model = load(Path(scratch, "checkpoints", "last.ckpt"))
    start = time.perf_counter()
    model.sample(2 * batch, steps=4)
    sampling = (time.perf_counter() - start) / (8 * batch)
    training = metrics["train_seconds"] / (steps * batch)
    print(f"\n{encoding:.2f} | {1e3 * training:.0f} | {1e3 * sampling:.1f}")


if len(sys.argv) > 1:
    run_case(*map(int, sys.argv[1:]))
else:
    print("| nodes | graphs | encoding, s | training, ms | sampling, ms | peak GB |")
    print("|---|---|---|---|---|---|")
    for size, count in CASES:
        cost = python(__file__, size, count)
        row = cost.output.splitlines()[-1]
        print(f"| {size} | {count:,} | {row} | {cost.gigabytes:.2f} |", flush=True)
