"""Kills and resumes a run at 20 random moments, and compares it with one never stopped."""

import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from measure import command

KILLS = 20
SHARED = ["logger=csv", "trainer.enable_progress_bar=false", "num_samples=4", "sampler.steps=8"]
RUNS = {
    "Karate Club": ["trainer.max_epochs=10"],
    "graphs, Muon and EMA": [
        *["experiment=sbm", "model.blocks=1", "trainer.max_steps=200"],
        *["batch.epoch_size=1", "batch.val_size=2", "nll.examples=2", "nll.times=2"],
    ],
}


def kill_once(folder: Path, overrides: list[str], number: int, delay: float) -> int:
    """Signal a run some time after its first save. Returns the step that it had saved."""
    last = folder / "checkpoints" / "last.ckpt"
    before = last.exists() and last.stat().st_mtime_ns
    train = [sys.executable, "-m", "catdiff.train", *overrides, f"hydra.run.dir={folder}"]
    process = subprocess.Popen(train, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None and (last.exists() and last.stat().st_mtime_ns) == before:
        time.sleep(0.01)
    time.sleep(delay)
    process.send_signal(number)
    if process.wait() not in (-number, 128 + number):
        sys.exit(f"The run ended with status {process.returncode}, and not by the signal.")
    return torch.load(last, weights_only=True)["global_step"]


def outcome(folder: Path) -> tuple[list[bytes], str, str]:
    weights = torch.load(folder / "checkpoints" / "last.ckpt", weights_only=True)["state_dict"]
    samples, curves = ((folder / name).read_text() for name in ("samples.jsonl", "metrics.csv"))
    return [weight.numpy().tobytes() for weight in weights.values()], samples, curves


rng = random.Random(0)
for name, own in RUNS.items():
    with tempfile.TemporaryDirectory() as scratch:
        whole, broken = Path(scratch, "whole"), Path(scratch, "broken")
        seconds = command("train", whole, *SHARED, *own)[1]["train_seconds"]
        again = [*SHARED, *own, "ckpt=last", "checkpoint_seconds=0.3"]
        signals = [signal.SIGTERM, signal.SIGKILL] * (KILLS // 2)
        steps = [kill_once(broken, again, n, rng.uniform(0, seconds / KILLS / 2)) for n in signals]
        command("train", broken, *again)
        same = outcome(whole) == outcome(broken)
    print(f"{name}: resumed from {steps}; same weights, samples and curves: {same}", flush=True)
