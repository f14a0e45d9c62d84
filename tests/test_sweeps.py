import csv
import json
import statistics

import pytest
from omegaconf import OmegaConf
from runs import checkpoint_in, metrics_in, start, wandb_parts

from catdiff.models.module import DiffusionModule
from catdiff.runner import commands, training

SHORT = ["trainer.max_steps=2", "model=mlp", "model.hidden=4", "num_samples=0", "nll.examples=2"]
SHORT += ["nll.times=1", "trainer.enable_progress_bar=false"]


@pytest.fixture
def no_pictures(monkeypatch):
    for name in ("loss_pictures", "noise_pictures"):
        monkeypatch.setattr(f"catdiff.runner.results.{name}", lambda *_: [])


def summary_of(folder):
    return list(csv.DictReader((folder / "summary.csv").read_text().splitlines()))


def figures(folder):
    return [metrics_in(folder)[name] for name in ("val_loss", "nll")]


def test_jobs_are_independent_and_summarised(command, tmp_path, no_pictures):
    grid = [*SHORT, "transition=uniform,marginal", "seed=0,1"]
    command("train", "-m", *grid, "hydra.sweep.dir=sweeps/a")
    sweep = tmp_path / "sweeps" / "a"
    alone = command("train", *SHORT, "transition=marginal", "seed=1", "logger=csv")
    assert figures(sweep / "3") == figures(alone)

    runs = [wandb_parts(sweep / job, "run")[0] for job in "0123"]
    assert len({run.run_id for run in runs}) == 4
    assert {run.run_group for run in runs} == {"sweeps/a"}
    assert [run.display_name for run in runs[1:3]] == [
        "transition=uniform seed=1",
        "transition=marginal seed=0",
    ]

    rows = summary_of(sweep)
    assert [(row["transition"], row["jobs"], row["failed"]) for row in rows] == [
        ("uniform", "2", "0"),
        ("marginal", "2", "0"),
    ]
    losses = [metrics_in(sweep / job)["val_loss"] for job in "23"]
    assert float(rows[1]["val_loss_mean"]) == pytest.approx(statistics.mean(losses))
    assert float(rows[1]["val_loss_std"]) == pytest.approx(statistics.stdev(losses))
    assert "data:image/png" in (sweep / "summary.html").read_text()

    # joblib gives each job one thread.
    process = start("-m", *grid, "launcher=joblib", f"hydra.sweep.dir={tmp_path}/b")
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0, output
    for job in "0123":
        assert figures(tmp_path / "b" / job) == pytest.approx(figures(sweep / job), rel=1e-5)
        assert len(wandb_parts(tmp_path / "b" / job, "exit")) == 1


def test_a_failed_job_is_marked_and_a_second_start_finishes_the_sweep(
    command, refusal, tmp_path, monkeypatch, no_pictures, capsys
):
    def crash(module, *_):
        if module._seed == 1 and module.global_step == 1:
            raise RuntimeError("=<script>")

    sweep = ["train", "-m", *SHORT, "logger=csv", "checkpoint_seconds=0", "seed=0,1,2"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="1 of 3 jobs"):
        patch.setattr(DiffusionModule, "on_train_batch_start", crash)
        command(*sweep, "hydra.sweep.dir=s")
    (row,) = summary_of(tmp_path / "s")
    assert (row["failed"], row["errors"]) == ("1", "1: RuntimeError('=<script>')")
    assert "&lt;script" in (tmp_path / "s" / "summary.html").read_text()
    assert [checkpoint_in(tmp_path / "s" / job)["global_step"] for job in "012"] == [2, 1, 2]

    capsys.readouterr()
    command(*sweep, "hydra.sweep.dir=s")
    output = capsys.readouterr().out
    assert output.count("Skipped") == 2 and "Continuing from step 1" in output
    assert summary_of(tmp_path / "s")[0]["failed"] == "0"
    assert figures(tmp_path / "s" / "1") == figures(
        command("train", *SHORT, "logger=csv", "seed=1")
    )
    assert "another sweep" in refusal(*sweep[:-1], "seed=5,6", "hydra.sweep.dir=s")


def test_optuna_finds_a_known_optimum_past_failed_trials(command, tmp_path, monkeypatch):
    def bowl(config, dataset, folder):
        assert config["split"] == "val"
        trials.append(folder)
        if config["optimizer"]["lr"] > 0.7:
            raise commands.InputError("diverged")
        return {"val_loss": (config["optimizer"]["lr"] - 0.3) ** 2}

    trials = []
    monkeypatch.setattr(training, "train", bowl)
    monkeypatch.setattr(commands, "factory", lambda *_: dict)
    search = ["search=optuna", "optimizer.lr=interval(0.001,1)", "hydra.sweeper.n_trials=20"]
    for _ in range(2):
        with pytest.raises(SystemExit, match="of 20 jobs did not finish"):
            command("train", "-m", *search, "hydra.sweep.dir=s")
    assert len(trials) == 20 + sum(int(row["failed"]) for row in summary_of(tmp_path / "s"))
    best = OmegaConf.load(tmp_path / "s" / "optimization_results.yaml").best_params
    assert best["optimizer.lr"] == pytest.approx(0.3, abs=0.03)


def test_a_wandb_run_has_what_is_promised(command, tmp_path):
    import subprocess

    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "-m", "Start"], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    options = ["num_samples=2", "sampler.steps=2", "logger.log_model=true"]
    folder = command("train", *SHORT, *options, "trainer.log_every_n_steps=1")

    config = {i.key: i.value_json for run in wandb_parts(folder, "run") for i in run.config.update}
    assert json.loads(config["git_commit"]) == commit
    history = [
        {item.key or item.nested_key[0]: json.loads(item.value_json) for item in row.item}
        for row in wandb_parts(folder, "history")
    ]
    assert [row["trainer/global_step"] for row in history if "train/loss" in row] == [0, 1]
    summary = {i.key: i.value_json for s in wandb_parts(folder, "summary") for i in s.update}
    assert json.loads(summary["nll"]) == metrics_in(folder)["nll"]
    table = json.loads(next(folder.glob("wandb/offline-*/files/media/table/*.json")).read_text())
    assert [row[1] for row in table["data"]] == (folder / "samples.jsonl").read_text().splitlines()
    assert "model" in [artifact.type for artifact in wandb_parts(folder, "artifact")]


def test_online_with_no_key_says_what_to_do(refusal, monkeypatch, tmp_path):
    import wandb

    monkeypatch.setattr(wandb, "init", lambda **_: pytest.fail("wandb was started"))
    monkeypatch.setenv("NETRC", str(tmp_path / "none"))
    monkeypatch.setattr(wandb.setup().settings, "api_key", None)
    for name in ("WANDB_API_KEY", "WANDB_IDENTITY_TOKEN_FILE"):
        monkeypatch.delenv(name, raising=False)
    assert "wandb login" in refusal("train", *SHORT, "logger.mode=online")
