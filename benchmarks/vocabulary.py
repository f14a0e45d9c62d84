"""How time and memory grow with the number of classes K, for 256 tokens and the transformer."""

import sys
import timeit

from measure import python


def run_case(transition: str, classes: int) -> None:
    import psutil
    import torch

    from catdiff.datamodules.sequence_source import sequences
    from catdiff.runner.allocator import keep_freed_memory
    from catdiff.runner.building import build_d3pm, factory
    from catdiff.runner.config import compose_training

    keep_freed_memory()
    words = [[str((row * 32 + i) % classes) for i in range(32)] for row in range(1000)]
    dataset = sequences({"train": words, "val": words[:8], "test": words[:8]})
    config = compose_training(["experiment=sequences", f"transition={transition}", "loss=hybrid"])
    d3pm, loss = build_d3pm(config, dataset.info), factory(config, "loss")()
    sampler = factory(config, "sampler")(steps=1)
    batch, t = dataset.space.collate(dataset.split("val")), torch.arange(1, 9) * 100
    before = psutil.Process().memory_info().rss
    network = factory(config, "model")(dataset.info)
    steps = (
        lambda: loss(d3pm, network, batch, d3pm.noise(batch, t), t)["loss"].backward(),
        lambda: list(sampler.trajectory(d3pm, network, batch)),
    )
    print(*(min(timeit.repeat(step, number=1, repeat=4)) for step in steps), before)


if len(sys.argv) > 1:
    run_case(sys.argv[1], int(sys.argv[2]))
else:
    print("| noise | K | training step, ms | sampling step, ms | added memory, GB |")
    print("|---|---|---|---|---|")
    for noise in ("uniform", "absorbing"):
        for count in (3000, 10_000, 30_000):
            cost = python(__file__, noise, count)
            training, sampling, base = map(float, cost.output.split()[-3:])
            times = f"{1e3 * training:.0f} | {1e3 * sampling:.0f}"
            print(f"| {noise} | {count:,} | {times} | {cost.gigabytes - base / 1e9:.2f} |")
