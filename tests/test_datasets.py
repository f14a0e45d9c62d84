import networkx as nx
import numpy as np
import pytest
from examples import random_graph

from catdiff.datamodules import synthetic
from catdiff.datamodules.batching import Batching, group
from catdiff.datamodules.dataset import random_split
from catdiff.datamodules.graph_sets import graph_dataset
from catdiff.datamodules.info import DataInfo
from catdiff.datamodules.karate import karate_club
from catdiff.datamodules.module import DiffusionData
from catdiff.steering.request import Request


def test_karate_club_is_networkxs():
    dataset, real = karate_club(), nx.karate_club_graph()
    graph = next(dataset.items("train"))
    assert dataset.info.counts == {"nodes": [17, 17], "edges": [561 - 78, 78]}
    assert dict(graph.nodes(data="club")) == dict(real.nodes(data="club"))
    assert nx.utils.edges_equal(graph.edges, real.edges)
    assert karate_club("y").space.node_classes == [0, 1, 2, 3]


def test_pairs_are_stored_once_in_triangular_order():
    dataset = graph_dataset([nx.Graph({0: [], 1: [], 2: [], 3: [1]}), nx.path_graph(2)])
    edges = dataset.space.collate(dataset.examples)["edges"]
    assert edges.values.tolist() == [[0, 0, 0, 0, 1, 0], [1, 0, 0, 0, 0, 0]]
    assert edges.mask.sum(1).tolist() == [6, 1]


def test_generated_sets_follow_their_definitions():
    planar, tree, sbm = synthetic.planar(), synthetic.tree(), synthetic.sbm()
    assert [len(rows) for rows in planar.rows.values()] == [128, 32, 40]
    assert (
        planar.fingerprint == synthetic.planar().fingerprint != synthetic.planar(seed=1).fingerprint
    )
    assert all(len(g) == 64 and nx.is_planar(g) and g.size() > 165 for g in planar.items("val"))
    assert all(len(g) == 64 and nx.is_tree(g) for g in tree.items("val"))
    assert 40 <= sbm.examples.sizes.min() < sbm.examples.sizes.max() <= 200
    assert np.mean([nx.density(g.subgraph(range(20))) for g in sbm.items("test")]) == pytest.approx(
        0.3, abs=0.02
    )


@pytest.mark.parametrize("count", [5, 6, 100])
def test_random_splits_are_seeded_partitions(count):
    rows = random_split(count, seed=1)
    assert sorted(np.concatenate(list(rows.values()))) == list(range(count))
    assert all(len(part) for part in rows.values())
    assert np.array_equal(rows["test"], random_split(count, seed=1)["test"])


def test_batches_keep_to_the_budget_and_hold_little_padding():
    variables = np.random.default_rng(0).integers(2, 120, 2000) ** 2
    batches = group(variables, 10_000, 32)
    assert sorted(np.concatenate(batches)) == list(range(2000))
    padded = [len(rows) * variables[rows].max() for rows in batches]
    assert all(
        len(rows) == 1 or (size <= 10_000 and len(rows) <= 32)
        for rows, size in zip(batches, padded, strict=True)
    )
    assert sum(padded) < 1.05 * variables.sum()


def test_batch_order_depends_on_the_seed_and_the_position_alone():
    dataset = graph_dataset([random_graph(5 + seed % 3, seed) for seed in range(30)])

    def epoch(seed, number):
        data = DiffusionData(dataset, Batching(size=4), seed, lambda: number * len(loader))
        loader = data.train_dataloader()
        batches = [batch["edges"].values.tolist() for batch in loader]
        assert (len(batches), sum(map(len, batches))) == (len(loader), 24)
        return batches

    assert epoch(0, 1) == epoch(0, 1)
    assert epoch(0, 2) != epoch(0, 1) != epoch(1, 1)


def test_sizes_follow_the_training_set():
    info = graph_dataset([nx.path_graph(n) for n in (3, 3, 3, 8)]).info
    assert DataInfo.from_plain(info.to_plain()) == info
    assert (Request(info, 4000, 0, 8).sizes == 8).mean() == pytest.approx(0.25, abs=0.03)
    assert info.size_nll(np.array([8])).item() == pytest.approx(np.log(4))
