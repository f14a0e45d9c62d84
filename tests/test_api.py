import logging
import os
import random

import networkx as nx
import numpy as np
import pytest
import torch
from examples import QUIET, SMILES, TINY, random_graph, same_graph
from hydra import compose, initialize_config_dir
from rdkit import Chem
from torch_geometric.data import Data

import catdiff

ATTRS = ["data.node_attr=role", "data.edge_attr=kind"]


@pytest.fixture(scope="module")
def graphs():
    return [random_graph(4 + seed % 2, seed, directed=True) for seed in range(12)]


@pytest.fixture(scope="module")
def model(graphs):
    return catdiff.fit(graphs, overrides=[*TINY, *ATTRS])


def test_samples_have_the_users_attributes_and_direction(model):
    samples = model.sample(20, seed=0)
    assert {len(graph) for graph in samples} == {4, 5}
    assert all(graph.is_directed() for graph in samples)
    assert {role for graph in samples for _, role in graph.nodes(data="role")} == {"a", "b", "c"}
    assert {kind for graph in samples for *_, kind in graph.edges(data="kind")} == {"x", "y"}
    assert [list(graph) for graph in model.sample(2, size=7)] == [list(range(7))] * 2


def test_a_saved_model_gives_the_same_samples_and_bounds(model, graphs, tmp_path):
    model.save(tmp_path / "model.ckpt")
    loaded = catdiff.load(tmp_path / "model.ckpt")
    assert all(map(same_graph, model.sample(5, seed=1), loaded.sample(5, seed=1)))
    assert not all(map(same_graph, model.sample(5, seed=1), loaded.sample(5, seed=2)))
    assert model.nll(graphs[:3], num_times=4) == loaded.nll(graphs[:3], num_times=4)


def test_the_bound_of_an_untrained_model_is_that_of_independent_pairs():
    graphs = [nx.gnm_random_graph(n, m, seed=0) for n, m in ((12, 20), (12, 20), (12, 20), (6, 3))]
    model = catdiff.fit(graphs, overrides=[*TINY, "optimizer.lr=1e-9", "schedule.timesteps=10"])
    density = 63 / (3 * 66 + 15)
    expected = -np.log(1 / 4) - 3 * np.log(density) - 12 * np.log(1 - density)
    assert np.mean(model.nll(graphs[-1:] * 1000)) == pytest.approx(expected, rel=0.04)


def test_nll_names_what_the_model_never_saw(model):
    with pytest.raises(catdiff.InputError, match="size 9, which the model never saw"):
        model.nll([random_graph(9, 0, directed=True)])
    with pytest.raises(catdiff.InputError, match="never saw the node class role='z'"):
        model.nll([random_graph(4, 0, directed=True, roles="z")])


def test_torch_geometric_in_torch_geometric_out():
    ring = torch.tensor([[0, 1, 1, 2, 2, 0], [1, 0, 2, 1, 0, 2]])
    data = Data(
        x=torch.eye(4)[[0, 2, 2]], edge_index=ring, edge_attr=torch.eye(2)[[0, 0, 1, 1, 1, 1]]
    )
    model = catdiff.fit([data, data], overrides=TINY)
    for sample in model.sample(5, seed=0):
        assert sample.validate() and sample.is_undirected()
        assert sample.x.shape == (3, 4) and sample.x[:, [0, 2]].sum() == 3
        assert sample.edge_attr.shape == (sample.num_edges, 2)
    assert 0 < model.nll(data, num_times=4)[0] < np.inf


def test_smiles_in_smiles_out():
    model = catdiff.fit(SMILES, overrides=TINY)
    samples = model.sample(60, seed=0)
    assert None in samples
    assert all(Chem.CanonSmiles(smiles) == smiles for smiles in samples if smiles is not None)
    with pytest.raises(catdiff.InputError, match="never saw the node class atom='S'"):
        model.nll(["CCS"])


@pytest.mark.parametrize("transition", ["uniform", "marginal", "absorbing"])
@pytest.mark.parametrize(
    "odd",
    [
        [nx.empty_graph(1)],
        [nx.empty_graph(4), nx.empty_graph(1)],
        [nx.complete_graph(3), nx.complete_graph(4)],
        [
            nx.path_graph(2),
            nx.empty_graph(1),
            nx.disjoint_union(nx.path_graph(3), nx.empty_graph(2)),
        ],
    ],
)
def test_degenerate_graphs_train_and_score(odd, transition):
    model = catdiff.fit(odd, overrides=[*TINY, f"transition={transition}", "loss=hybrid"])
    assert np.isfinite(model.nll(odd, num_times=2)).all()
    assert {len(graph) for graph in model.sample(4)} <= set(map(len, odd))


def test_fit_leaves_the_caller_as_it_was(graphs, tmp_path, monkeypatch):
    import wandb

    def snapshot():
        root = logging.getLogger()
        states = (
            random.getstate(),
            np.random.get_state()[1].tolist(),
            torch.get_rng_state().tolist(),
        )
        return (
            os.getcwd(),
            os.listdir(),
            root.level,
            root.handlers[:],
            torch.get_num_threads(),
            states,
        )

    (tmp_path / "own.yaml").write_text("answer: 42")
    monkeypatch.chdir(tmp_path)
    with (
        wandb.init(dir=tmp_path, mode="offline") as run,
        initialize_config_dir(str(tmp_path), version_base=None),
    ):
        before = snapshot()
        first, second = (
            catdiff.fit(graphs, overrides=[*TINY, f"logger={name}"]) for name in ("csv", "wandb")
        )
        assert snapshot() == before
        assert compose("own").answer == 42
        assert wandb.run is run
        run.log({"still": 1})
        assert "train/loss" not in run.summary._as_dict()
    assert first.nll(graphs[:1], num_times=2) == second.nll(graphs[:1], num_times=2)


def test_shards_give_the_weights_of_the_whole_batch(graphs):
    whole, cut = (
        catdiff.fit(graphs, overrides=[*TINY, "optimizer=adam", f"batch.shards={n}"])._denoiser
        for n in (1, 3)
    )
    for a, b in zip(whole.parameters(), cut.parameters(), strict=True):
        assert torch.allclose(a, b, atol=1e-3)


def test_the_recurrent_network_uses_its_input():
    """One graph proves little: a network that ignored its input would mix these two."""
    common, rare = (nx.gnm_random_graph(34, 78, seed) for seed in (0, 1))
    # Longer than the preset, which is sized for one graph and leaves the two shares to chance.
    length = ["trainer.max_epochs=60", "trainer.check_val_every_n_epoch=20"]
    overrides = [*QUIET, "data=graphs", *length]
    model = catdiff.fit([common] * 3 + [rare], experiment="karate", overrides=overrides)
    samples = model.sample(200, seed=0)
    found = [sum(nx.utils.graphs_equal(g, real) for g in samples) for real in (common, rare)]
    assert sum(found) >= 180
    assert found[1] >= 20


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "no graphs"),
        ([1, 2], {}, "found a int"),
        (None, {}, "data.path is not set"),
        ("missing.g6", {}, "missing.g6: no such file"),
        ([nx.path_graph(3)], {"experiment": "karate"}, "brings its own data"),
        ([nx.path_graph(3)], {"overrides": ["model.nope=1"]}, "model.nope"),
        ({"train": [nx.path_graph(3)], "val": [], "test": []}, {}, "val split is empty"),
    ],
)
def test_bad_arguments_are_refused(data, options, message):
    with pytest.raises(catdiff.InputError, match=message):
        catdiff.fit(data, **options)
