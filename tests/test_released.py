"""Files that a release wrote must open whole in every later one. Never rewrite those in `released`.

Each run there has its checkpoint, and samples that it drew. `run.json` has its examples, labels and
overrides, and the examples' bounds as that release computed them.
"""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import catdiff
from catdiff.runner.building import factory
from catdiff.runner.config import compose_training

RUNS = sorted(Path(__file__).with_name("released").glob("format*/*/run.json"))
READ = {"graphs": nx.node_link_graph, "molecules": str, "sequences": str, "arrays": np.array}


@pytest.fixture(params=RUNS, ids=lambda path: "-".join(path.parts[-3:-1]))
def run(request):
    run, folder = json.loads(request.param.read_text()), request.param.parent
    examples = [READ[folder.name](example) for example in run["examples"]]
    return run | {"folder": folder, "kind": folder.name, "examples": examples}


def test_each_kind_of_data_is_here():
    assert {path.parent.name for path in RUNS} == set(READ)


def test_a_checkpoint_gives_the_same_bounds_and_samples_by_label(run):
    model = catdiff.load(run["folder"] / "last.ckpt")
    assert model.nll(run["examples"], num_times=None) == pytest.approx(run["nll"], rel=1e-3)
    assert len(model.sample(2, label=run["labels"][0])) == 2


def test_a_checkpoint_can_be_continued(run, capsys):
    more = [f"ckpt={run['folder'] / 'last.ckpt'}", "trainer.max_steps=41", "num_samples=0"]
    catdiff.fit(
        run["examples"],
        labels=run["labels"],
        experiment=run["kind"],
        overrides=run["overrides"] + more,
    )
    assert "Continuing from step 40" in capsys.readouterr().out


def test_a_sample_file_opens(run):
    (path,) = run["folder"].glob("samples.*")
    config = compose_training([f"experiment={run['kind']}", *run["overrides"]])
    dataset = factory(config, "data")(path=path)
    assert dataset.examples.sizes.tolist() == run["sample_sizes"]
