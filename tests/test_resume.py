import errno
import os
import signal
from pathlib import Path

import networkx as nx
import pytest
import torch
from examples import QUIET, random_graph
from runs import assert_same_run, checkpoint_in, metrics_in, start, wait_for, wandb_parts

import catdiff
from catdiff.models.module import DiffusionModule

GRAPHS = [random_graph(4 + seed % 4, seed) for seed in range(12)]
SMALL = [*QUIET, "model.blocks=1", "data.node_attr=role", "batch.size=3", "batch.epoch_size=1"]
SMALL += ["batch.val_size=4", "trainer.log_every_n_steps=2"]
KARATE = ["trainer.max_epochs=3", "model.hidden=16", "num_samples=4", "sampler.steps=4"]
KARATE += ["nll.examples=2", "trainer.enable_progress_bar=false"]


class Killed(BaseException):
    pass


@pytest.fixture
def fit(monkeypatch):
    """Trains in a folder with no sampling, and ends abruptly where `kill` is true."""
    from catdiff.runner import training

    monkeypatch.setattr(training, "build_evaluation", lambda *_: None)

    def run(folder, *overrides, hook="on_train_batch_start", kill=lambda module: False):
        def die(module, *_):
            if kill(module):
                raise Killed

        with monkeypatch.context() as patch:
            patch.setattr(DiffusionModule, hook, die)
            return catdiff.fit(GRAPHS, overrides=[*SMALL, *overrides], output_dir=folder)

    return run


@pytest.mark.parametrize(
    "length",
    [
        ["trainer.max_epochs=2"],
        ["trainer.max_steps=6"],
        ["trainer.max_epochs=3", "trainer.check_val_every_n_epoch=3", "batch.size=5"],
        ["trainer.max_steps=5", "+trainer.accumulate_grad_batches=2"],
    ],
    ids=str,
)
def test_a_run_killed_after_every_step_ends_as_one_never_stopped(fit, tmp_path, length):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    fit(whole, *length)
    steps, kills = checkpoint_in(whole)["global_step"], 0
    for step in range(1, steps + 1):
        for hook in ("on_validation_start", "on_train_batch_start"):
            if hook == "on_validation_start" and step % 2 == 0 and step < steps:
                continue
            try:
                again = [*length, "ckpt=last", "checkpoint_seconds=0"]
                fit(broken, *again, hook=hook, kill=lambda m, step=step: m.global_step >= step)
            except Killed:
                kills += 1
    assert kills >= steps
    assert_same_run(whole, broken)
    assert (whole / "metrics.csv").read_text() == (broken / "metrics.csv").read_text()


def test_a_run_moves_to_a_new_folder_and_can_be_extended(fit, tmp_path, capsys):
    steady = ["optimizer.warmup=0", "optimizer.decay=0"]
    fit(tmp_path / "long", *steady, "trainer.max_steps=7")
    fit(tmp_path / "short", *steady, "trainer.max_steps=2")
    ckpt = f"ckpt={tmp_path}/short/checkpoints/last.ckpt"
    fit(tmp_path / "more", *steady, "trainer.max_steps=7", ckpt)
    assert_same_run(tmp_path / "more", tmp_path / "long")
    fit(tmp_path / "none", *steady, "trainer.max_steps=2", ckpt)
    assert_same_run(tmp_path / "none", tmp_path / "short")

    fit(tmp_path / "short", *steady, "trainer.max_steps=3", ckpt, "optimizer.lr=0.5")
    assert "optimizer.lr was 0.006 and is 0.5" in capsys.readouterr().out
    assert checkpoint_in(tmp_path / "short")["optimizer_states"][0]["param_groups"][0]["lr"] in (
        0,
        0.5,
    )
    moved = [
        checkpoint_in(tmp_path / f)["state_dict"]["denoiser.edge_out.bias"]
        for f in ("short", "none")
    ]
    assert (moved[0] - moved[1]).abs().max() > 0.05


def test_what_differs_is_named(fit, tmp_path):
    fit(tmp_path / "first", "trainer.max_steps=2")
    ckpt = f"ckpt={tmp_path}/first/checkpoints/last.ckpt"
    for change, message in (
        ("model.hidden=32", "model.hidden was 64 and is 32"),
        ("transition=uniform", "transition._target_ was .*marginal"),
        ("+transition@transitions.nodes=uniform", "transitions.nodes was None"),
        ("optimizer=adam", "optimizer.muon"),
        ("data.split_seed=1", r"training data \(data.split_seed was 0 and is 1\)"),
        ("trainer.max_steps=1", "has reached 2"),
    ):
        with pytest.raises(catdiff.InputError, match=message):
            fit(tmp_path / "second", ckpt, change)
    with pytest.raises(catdiff.InputError, match="its contents"):
        catdiff.fit(GRAPHS[::-1], overrides=[*SMALL, ckpt])
    with pytest.raises(catdiff.InputError, match="earlier run"):
        fit(tmp_path / "first", ckpt.replace("last", "best"))


def test_ctrl_c_in_fit_saves_and_is_a_keyboard_interrupt(fit, tmp_path):
    def interrupt(module):
        if module.global_step == 1:
            os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit(tmp_path, "trainer.max_steps=9", kill=interrupt)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert checkpoint_in(tmp_path)["global_step"] == 2


def test_a_full_disk_is_an_error_and_leaves_the_last_checkpoint(fit, tmp_path, monkeypatch):
    def full(self, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill(module):
        if module.global_step == 2:
            monkeypatch.setattr(Path, "write_bytes", full)

    with pytest.raises(catdiff.InputError, match=r"No space left.*last good checkpoint"):
        fit(tmp_path, "trainer.max_steps=9", "checkpoint_seconds=0", kill=fill)
    assert checkpoint_in(tmp_path)["global_step"] == 2


def test_real_signals(command, tmp_path):
    """The short form of benchmarks/interruptions.py."""
    whole, folder = command("train", *KARATE, "logger=csv"), tmp_path / "broken"
    last = folder / "checkpoints" / "last.ckpt"
    again = [*KARATE, "ckpt=last", f"hydra.run.dir={folder}"]
    for number, status in ((signal.SIGTERM, 143), (signal.SIGKILL, -9)):
        before = last.exists() and last.stat().st_mtime_ns
        process = start(
            *again, "checkpoint_seconds=0", f"logger={'wandb' if status > 0 else 'csv'}"
        )
        wait_for(lambda before=before: last.exists() and last.stat().st_mtime_ns != before)
        process.send_signal(number)
        output = process.communicate(timeout=120)[0]
        assert process.returncode == status, output
        assert status < 0 or f"ckpt={last}" in output
        assert checkpoint_in(folder)["global_step"] < 36
    command("train", *again)
    assert_same_run(folder, whole)
    assert (folder / "samples.jsonl").read_text() == (whole / "samples.jsonl").read_text()
    assert metrics_in(folder)["nll"] == metrics_in(whole)["nll"]
    assert [each.exit_code for each in wandb_parts(folder, "exit")] == [143, 0]
    assert len({run.run_id for run in wandb_parts(folder, "run")}) == 1


def test_dropout_repeats_after_a_resume(fit, tmp_path, monkeypatch):
    from catdiff.models import pair

    monkeypatch.setattr(pair, "_norm", lambda rows: torch.dropout(rows, 0.5, True))
    steady = ["optimizer.warmup=0", "optimizer.decay=0", "batch.shards=1", "ckpt=last"]
    for folder, steps in (("whole", 4), ("broken", 2), ("broken", 4)):
        model = fit(tmp_path / folder, *steady, f"trainer.max_steps={steps}")
    assert_same_run(tmp_path / "whole", tmp_path / "broken")
    assert isinstance(model.sample(steps=2)[0], nx.Graph)
