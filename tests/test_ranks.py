import signal
import socket

import networkx as nx
import pytest
import torch
from runs import assert_same_run, checkpoint_in, metrics_in, start, wait_for, wandb_parts

# One graph is so large that it is a batch alone, which leaves a rank with nothing.
SIZES = [4, 5, 5, 6, 6, 5, 4, 14]
SMALL = ["experiment=graphs", "model.blocks=1", "batch.size=3", "batch.epoch_size=1"]
SMALL += ["batch.val_size=5", "num_samples=5", "sampler.steps=3", "nll.examples=4", "nll.times=2"]
SMALL += ["trainer.enable_progress_bar=false", "trainer.accelerator=cpu", "trainer.max_steps=24"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for seed, name in enumerate(["train", "val", "test"]):
        graphs = [nx.gnp_random_graph(n, 0.4, seed + i) for i, n in enumerate(SIZES)]
        (folder / f"{name}.g6").write_bytes(b"".join(map(nx.to_graph6_bytes, graphs)))
    return [*SMALL, f"data.path={folder}"]


@pytest.fixture(scope="module")
def one_rank(small, tmp_path_factory):
    import catdiff

    folder = tmp_path_factory.mktemp("one")
    catdiff.fit(overrides=small[1:], experiment="graphs", output_dir=folder)
    return folder


def assert_like_one_rank(folder, one_rank):
    """The optimiser's moments would show a gradient of the wrong scale, which the weights hide."""
    ours, theirs = checkpoint_in(folder), checkpoint_in(one_rank)
    torch.testing.assert_close(ours["state_dict"], theirs["state_dict"], atol=1e-4, rtol=0)
    moments = [each["optimizer_states"][0]["state"] for each in (ours, theirs)]
    torch.testing.assert_close(*moments, atol=1e-6, rtol=1e-2)
    assert (folder / "samples.jsonl").read_text() == (one_rank / "samples.jsonl").read_text()
    for name in ("val_loss", "nll", "unique"):
        assert metrics_in(folder)[name] == pytest.approx(metrics_in(one_rank)[name], rel=1e-4)


def test_two_torchrun_nodes_match_one_rank_and_two_local_ranks_resume(
    small, one_rank, command, tmp_path
):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1"]
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    nodes = [
        start(
            *small,
            "trainer=ddp",
            "trainer.devices=1",
            "trainer.num_nodes=2",
            f"hydra.run.dir={whole}",
            launcher=[*torchrun, f"--master-port={port}", f"--node-rank={node}"],
            OMP_NUM_THREADS="1",
        )
        for node in range(2)
    ]
    outputs = [node.communicate(timeout=300)[0] for node in nodes]
    assert [node.returncode for node in nodes] == [0, 0], outputs
    assert ["Results are in" in output for output in outputs] == [True, False]
    assert len(list(whole.glob("wandb/offline-*"))) == len(wandb_parts(whole, "exit")) == 1
    assert_like_one_rank(whole, one_rank)

    again = [*small, "trainer=ddp", "logger=csv", "ckpt=last", f"hydra.run.dir={broken}"]
    process = start(*again, "checkpoint_seconds=0", OMP_NUM_THREADS="2")
    wait_for((broken / "checkpoints" / "last.ckpt").exists)
    process.send_signal(signal.SIGTERM)
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 143, output
    assert checkpoint_in(broken)["global_step"] < 24
    ckpt = f"ckpt={broken}/checkpoints/last.ckpt"
    assert_like_one_rank(command("train", *small, "logger=csv", ckpt), one_rank)
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        command("train", *again)
    finally:
        torch.set_num_threads(threads)
    assert_same_run(broken, whole)
