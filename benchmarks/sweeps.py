"""A 12-job sweep under two launchers beside its jobs run alone, and memory over 50 jobs."""

import json
import os
import re
import tempfile
from pathlib import Path

from measure import command, python

SHORT = ["trainer.max_steps=6", "num_samples=2", "sampler.steps=4", "nll.examples=2", "nll.times=2"]
GRID = ["transition=uniform,marginal", "schedule=linear,cosine", "seed=0,1,2"]
WATCHED = """
import psutil
from catdiff import train
from catdiff.runner import commands

def watched(*arguments, job=commands.train):
    print(f"resident {psutil.Process().memory_info().rss}")
    return job(*arguments)

commands.train = watched
train.main()
"""


def figures(folder: Path) -> tuple[dict[str, object], str]:
    metrics = json.loads((folder / "metrics.json").read_text()) | {"train_seconds": None}
    return metrics, (folder / "samples.jsonl").read_text()


def compare_launchers(scratch: Path) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # as in joblib's workers: rounding depends on it
    launchers = {"basic": [], "joblib": ["launcher=joblib"]}
    for name, launcher in launchers.items():
        sweep = [*SHORT, *GRID, *launcher, f"hydra.sweep.dir={scratch / name}"]
        python("-m", "catdiff.train", "-m", *sweep)
    jobs = [str(job) for job in range(12)]
    for job in jobs:
        overrides = json.loads((scratch / "basic" / job / "job.json").read_text())["overrides"]
        command("train", scratch / "alone" / job, *overrides, "logger=csv")
    for name in launchers:
        same = sum(figures(scratch / name / j) == figures(scratch / "alone" / j) for j in jobs)
        runs = {file.name for file in (scratch / name).glob("*/wandb/offline-*/*.wandb")}
        print(f"{name}: {same} of 12 jobs as when run alone, {len(runs)} wandb runs", flush=True)


def watch_memory(scratch: Path) -> None:
    sweep = [*SHORT, "seed=range(51)", f"hydra.sweep.dir={scratch / 'many'}"]
    resident = re.findall(r"resident (\d+)", python("-c", WATCHED, "-m", *sweep).output)
    for jobs in (1, 5, 10, 20, 30, 40, 50):
        print(f"after {jobs} jobs: {int(resident[jobs]) / 1e9:.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        compare_launchers(Path(folder))
        watch_memory(Path(folder))
