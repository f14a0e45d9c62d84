"""Planar's training speed on one CPU rank, on two, and on a GPU if there is one."""

import tempfile
from pathlib import Path

import torch
from measure import python

STEPS = 60
CASES = {
    "one rank, one core": (["trainer=cpu"], 1),
    "two ranks, a core each": (["trainer=ddp", "trainer.accelerator=cpu"], 2),
    "one rank, two cores": (["trainer=cpu"], 2),
}
GPU_CASES = {"GPU": (["trainer=gpu"], 2), "GPU, compiled": (["trainer=gpu", "compile=true"], 2)}
TRAIN = """
import sys
from pathlib import Path
from catdiff.runner.allocator import keep_freed_memory
from catdiff.runner.building import build_batching, factory
from catdiff.runner.config import compose_training
from catdiff.runner.training import train

keep_freed_memory()
config = compose_training(["experiment=planar", "logger=csv", "batch.val_size=2", *sys.argv[2:]])
metrics = train(config, factory(config, "data")(), Path(sys.argv[1]), results=False)
print("", config["trainer"]["max_steps"] * build_batching(config).size / metrics["train_seconds"])
"""

cases = CASES | GPU_CASES if torch.cuda.is_available() else CASES
print("| | graphs a second |\n|---|---|")
for name, (overrides, threads) in cases.items():
    length = f"trainer.max_steps={STEPS * (50 if name in GPU_CASES else 1)}"
    with tempfile.TemporaryDirectory() as scratch:
        cost = python("-c", TRAIN, Path(scratch), length, *overrides, OMP_NUM_THREADS=str(threads))
    print(f"| {name} | {float(cost.output.split()[-1]):.1f} |", flush=True)
if cases is CASES:
    print("No GPU was found, so its rows were skipped.")
