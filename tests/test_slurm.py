"""Submits real jobs, so it runs only with CATDIFF_TEST_SLURM=1.

Give pytest a `--basetemp` that the compute nodes can see.
"""

import os
import subprocess
from pathlib import Path

import pytest
import runs
from runs import assert_same_run, checkpoint_in, start

pytestmark = pytest.mark.skipif(
    os.environ.get("CATDIFF_TEST_SLURM") != "1", reason="set CATDIFF_TEST_SLURM=1 to submit jobs"
)
RUN = ["trainer.max_epochs=40", "model.hidden=16", "num_samples=0", "logger=csv"]


def wait_for(condition):
    runs.wait_for(condition, seconds=900, pause=1)


def slurm(*command):
    return subprocess.check_output(command, text=True).strip()


def state(job, field):
    return slurm("squeue", "--noheader", "--states=all", f"--jobs={job}", f"--Format={field}")


def interrupt_twice(job, folder, warning):
    """First as at the time limit, and then as on pre-emption."""
    last, steps = folder / "checkpoints" / "last.ckpt", [0]
    for restarts, command in enumerate(
        [("scancel", f"--signal={warning}"), ("scontrol", "requeue")]
    ):
        wait_for(lambda: last.exists() and checkpoint_in(folder)["global_step"] > steps[-1])
        slurm(*command, job)
        wait_for(
            lambda n=restarts: (
                (state(job, "RestartCnt"), state(job, "State")) == (str(n + 1), "PENDING")
            )
        )
        steps.append(checkpoint_in(folder)["global_step"])
    assert 0 < steps[1] < steps[2] < 480
    wait_for(lambda: state(job, "State") in ("COMPLETED", "FAILED"))
    assert state(job, "State") == "COMPLETED"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    train = ["catdiff-train", *RUN, "trainer.enable_progress_bar=false", f"hydra.run.dir={folder}"]
    slurm("srun", "--cpus-per-task=1", *train)
    return folder


def test_sbatch(whole, tmp_path):
    script = Path(__file__).parents[1] / "cluster" / "train.sbatch"
    options = ["--parsable", "--cpus-per-task=1", "--time=20", f"--chdir={tmp_path}"]
    job = slurm("sbatch", *options, script, *RUN, "checkpoint_seconds=1").split(";")[0]
    interrupt_twice(job, tmp_path / "outputs" / f"slurm-{job}", "USR1")
    assert_same_run(tmp_path / "outputs" / f"slurm-{job}", whole)


def test_submitit(whole, tmp_path):
    options = ["launcher=slurm", "hydra.launcher.cpus_per_task=1", "hydra.launcher.timeout_min=20"]
    process = start("-m", *RUN, "checkpoint_seconds=1", *options, f"hydra.sweep.dir={tmp_path}")
    wait_for(lambda: list(tmp_path.glob(".submitit/*/*_log.out")))
    interrupt_twice(
        next(tmp_path.glob(".submitit/*/*_log.out")).parent.name, tmp_path / "0", "USR2"
    )
    output = process.communicate(timeout=600)[0]
    assert process.returncode == 0, output
    assert_same_run(tmp_path / "0", whole)
