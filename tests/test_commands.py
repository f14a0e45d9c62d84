import json

import networkx as nx
import pytest
import torch
from examples import QUIET, SMILES, TINY, random_graph
from PIL import Image
from runs import metrics_in, wandb_records

from catdiff.datamodules.graph_sets import graph_dataset
from catdiff.datamodules.writers import write_samples

SHORT = [*QUIET, "trainer.max_steps=2", "model=mlp", "model.hidden=4", "num_samples=0"]


def test_the_default_run_regenerates_the_karate_club(command, capsys, tmp_path):
    folder = command("train", "sampler.steps=20")
    assert str(folder) in capsys.readouterr().out
    assert metrics_in(folder)["exact_match"] >= 0.99
    assert 0 <= metrics_in(folder)["nll"] < 1
    pictures = sorted((folder / "figures").iterdir())
    names = ["loss", "reverse", "samples", "schedule", "transitions_edges", "transitions_nodes"]
    assert [path.stem for path in pictures] == names
    assert Image.open(folder / "figures" / "reverse.gif").n_frames == 21
    page = (folder / "report.html").read_text()
    assert page.count('src="data:image/') == page.count("src=") == 6
    assert {"train/kl", "train/ce", "val/loss"} <= set(
        (folder / "metrics.csv").read_text().split()[0].split(",")
    )

    records = list(wandb_records(folder))
    config = {
        item.key: json.loads(item.value_json) for r in records for item in r.run.config.update
    }
    logged = {item.key or item.nested_key[0] for r in records for item in r.history.item}
    assert (config["schedule"]["timesteps"], config["trainer"]["max_epochs"]) == (360, 20)
    assert {"train/kl", "train/ce", "exact_match", "figures/reverse", "figures/samples"} <= logged

    command("sample", f"ckpt={folder}/checkpoints/last.ckpt", "out=club.jsonl", "num_samples=2")
    real = nx.karate_club_graph()
    for line in (tmp_path / "club.jsonl").read_text().splitlines():
        graph = nx.node_link_graph(json.loads(line), edges="edges")
        assert nx.utils.edges_equal(graph.edges, real.edges)
        assert dict(graph.nodes(data="club")) == dict(real.nodes(data="club"))


def test_a_preset_trains_samples_and_is_scored_alike_by_each_command(command, refusal, tmp_path):
    (tmp_path / "data").mkdir()
    for seed, name in enumerate(["train", "val", "test"]):
        trees = [nx.random_labeled_tree(n, seed=seed) for n in (6, 7, 7, 9)]
        (tmp_path / "data" / f"{name}.g6").write_bytes(b"".join(map(nx.to_graph6_bytes, trees)))
    folder = command("train", "experiment=tree", "data.path=data", *TINY, "transition=absorbing")
    assert {"vun", "mmd_ratio", "nll"} <= set(metrics_in(folder))
    checkpoint = torch.load(folder / "checkpoints" / "last.ckpt", weights_only=True)
    assert checkpoint["global_step"] == 3

    best = f"ckpt={folder}/checkpoints/best.ckpt"
    sampled = metrics_in(command("sample", best, "out=s.g6", "split=val", "num_samples=9"))
    assert sampled["protocol"]["sampler"]["steps"] == 3
    files = ["samples=s.g6", "reference=data/val.g6", "train=data/train.g6"]
    evaluated = metrics_in(command("evaluate", *files, "validity=tree"))
    for name in ("valid", "vun", "mmd_orbit", "mmd_ratio"):
        assert evaluated[name] == pytest.approx(sampled[name])

    command(
        "sample",
        "-m",
        best,
        "split=val",
        "num_samples=2",
        "sampler.renoise=0,0.5",
        "hydra.sweep.dir=m",
    )
    assert [metrics_in(tmp_path / "m" / job)["protocol"]["sampler"]["renoise"] for job in "01"] == [
        0,
        0.5,
    ]
    assert "earlier run" in refusal("sample", "-m", best, "seed=0,1", "hydra.sweep.dir=m")
    assert "s.g6 exists" in refusal("sample", best, "out=s.g6")
    assert "sampler.steps" in refusal("sample", best, "sampler.steps=1001")
    assert "size" in refusal("sample", best, "size=5000")
    assert "validity" in refusal("evaluate", *files, "validity=nice")
    (tmp_path / "data" / "train.g6").write_text("Bw\n")
    assert "not what" in refusal("sample", best, "split=val")


def test_class_names_stay_text_in_the_report(command, tmp_path):
    names = ("<script>x</script>", r"$\nope$", "_under")
    graphs = [random_graph(6, seed, directed=True, roles=names) for seed in range(6)]
    write_samples(tmp_path / "own.graphml", graph_dataset(graphs, "role").space, graphs)
    folder = command(
        "train", "experiment=graphs", "data.path=own.graphml", "data.node_attr=role", *TINY
    )
    page = (folder / "report.html").read_text()
    assert "&lt;script&gt;x" in page
    assert "<script" not in page


def test_molecules_from_a_path(command, tmp_path):
    (tmp_path / "own.smi").write_text("\n".join(SMILES))
    folder = command("train", "experiment=molecules", "data.path=own.smi", *TINY)
    assert len((folder / "samples.jsonl").read_text().splitlines()) == 3
    arguments = [
        f"ckpt={folder}/checkpoints/last.ckpt",
        "out=s.smi",
        "split=test",
        "num_samples=50",
    ]
    sampled = metrics_in(command("sample", *arguments))
    evaluated = metrics_in(command("evaluate", "samples=s.smi", "reference=own.smi"))
    lines = (tmp_path / "s.smi").read_text().splitlines()
    assert 0 < sampled["valid"] == evaluated["valid"] == sum(map(bool, lines)) / 50 < 1


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("schedule.beta_start=0", "schedule.beta_start"),
        ("schedule.beta_start=1", "schedule.beta_start"),
        ("schedule.beta_end=1.5", "schedule.beta_end"),
        ("schedule.timesteps=0", "schedule.timesteps"),
        ("sampler.steps=361", "sampler.steps"),
        ("sampler.renoise=much", "sampler.renoise"),
        ("loss.kl_weight=-1", "loss.kl_weight"),
        ("loss=ce loss.ce_weight=0", "both 0"),
        ("data.node_attr=age", "data.node_attr"),
        ("trainer.max_epochs=0", "trainer.max_epochs"),
        ("trainer.devices=0", "trainer.devices"),
        ("trainer.precision=16-mixed", "trainer.precision"),
        ("trainer.num_nodes=2", "srun or torchrun"),
        ("objective=nll", "split=val"),
        ("+transition@transitions.bonds=absorbing", "transitions.bonds"),
        ("transition=rates", "transition.rates"),
        ("+model.depth=3", "depth"),
        ("+batch.depth=3", "depth"),
        ("batch.size=0", "batch.size"),
        ("split=train", "split"),
        ("logger=wandb logger.mode=loud", "logger.mode"),
        ("model.hidden=3000000", "model.hidden"),
        (
            "model.hidden=64 batch.size=1000000000 batch.max_variables=1000000000000",
            "batch.max_variables",
        ),
    ],
)
def test_bad_settings_are_refused_before_training(refusal, tmp_path, arguments, named):
    assert named in refusal("train", *SHORT, *arguments.split())
    assert not list(tmp_path.rglob("*.ckpt"))


def test_output_folders_must_be_writable_and_unused(refusal, tmp_path):
    (tmp_path / "file").touch()
    assert "file/run" in refusal("train", *SHORT, "hydra.run.dir=file/run")
    (tmp_path / "old" / "checkpoints").mkdir(parents=True)
    assert "earlier run" in refusal("train", *SHORT, "hydra.run.dir=old")
    assert [path.name for path in (tmp_path / "old").iterdir()] == ["checkpoints"]


def test_a_nan_stops_the_run_and_leaves_the_last_good_checkpoint(refusal, monkeypatch, tmp_path):
    from catdiff.models.module import DiffusionModule

    def spoil(module, *_):
        if module.global_step == 15:
            next(module.denoiser.parameters()).data.fill_(torch.nan)

    monkeypatch.setattr(DiffusionModule, "on_train_batch_start", spoil)
    message = refusal("train", *SHORT, "trainer.max_steps=40")
    assert "nan at step 15" in message and "last.ckpt" in message
    saved = torch.load(next(tmp_path.rglob("last.ckpt")), weights_only=True)
    assert saved["global_step"] == 12
    assert all(weight.isfinite().all() for weight in saved["state_dict"].values())
