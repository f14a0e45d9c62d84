"""Completion and constraints on untrained models, checked by networkx and RDKit."""

import itertools
import json

import networkx as nx
import numpy as np
import pytest
from examples import SMILES, TINY, random_graph
from rdkit import Chem

import catdiff
from catdiff.datamodules.graph_space import GraphSpace
from catdiff.steering.constraints import Constraints
from catdiff.steering.projection import Projector

ATTRS = ["data.node_attr=role", "data.edge_attr=kind"]


def no_link_between_two_a(graph):
    return not any(graph.nodes[u]["role"] == graph.nodes[v]["role"] == "a" for u, v in graph.edges)


def acyclic(graph):
    return not any(True for _ in nx.simple_cycles(graph))


TRUTHS = {
    "planar": nx.is_planar,
    "acyclic": acyclic,
    "connected": lambda graph: nx.is_connected(nx.Graph(graph)),
    "max_degree:2": lambda graph: max(dict(graph.degree).values()) <= 2,
    no_link_between_two_a: no_link_between_two_a,
}


def subsets(items):
    return [list(c) for n in range(len(items) + 1) for c in itertools.combinations(items, n)]


@pytest.fixture(
    scope="module",
    params=[("uniform", False), ("marginal", True), ("absorbing", False), ("gaussian", True)],
    ids=str,
)
def model(request):
    transition, directed = request.param
    graphs = [random_graph(size, size, directed) for size in (7, 9, 10, 13)]
    return catdiff.fit(graphs, overrides=[*TINY, *ATTRS, f"transition={transition}"])


@pytest.fixture(scope="module")
def plain():
    return catdiff.fit([random_graph(n, n) for n in (6, 7, 8)], overrides=[*TINY, *ATTRS])


@pytest.fixture(scope="module")
def molecules():
    return catdiff.fit([*SMILES, "FC(F)(F)F", "FC(F)(F)C(F)(F)F"] * 2, overrides=TINY)


def part(directed=False):
    """Three pieces that may not touch, with one class of a node and one of an edge open."""
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.add_nodes_from([("p", {"role": "b"}), ("q", {"role": "a"}), ("r", {})])
    graph.add_nodes_from([("s", {"role": "c"}), ("t", {"role": "a"})])
    graph.add_edges_from([("q", "p", {"kind": "y"}), ("r", "s", {"kind": None})])
    return graph


def assert_starts_with_part(sample):
    roles = [sample.nodes[node]["role"] for node in (0, 1, 3, 4)]
    assert roles == ["b", "a", "c", "a"] and len(sample) > 5
    head = sample.subgraph(range(5))
    assert head.size() == 2 and head.has_edge(2, 3) and head[1][0]["kind"] == "y"


@pytest.mark.parametrize("with_part", [False, True])
def test_every_combination_holds(model, with_part):
    given = {"given": part(model._info.space.directed), "size": 9} if with_part else {}
    for seed, names in enumerate(subsets(TRUTHS)):
        for sample in model.sample(5, seed=seed, constraints=names, **given):
            assert all(TRUTHS[name](sample) for name in names), names
            if with_part:
                assert_starts_with_part(sample)


def test_a_sample_that_meets_the_constraints_is_left_alone(plain):
    free, bound = (plain.sample(40, seed=0, constraints=names) for names in (None, "connected"))
    kept = [nx.utils.graphs_equal(a, b) for a, b in zip(free, bound, strict=True)]
    assert kept == list(map(nx.is_connected, free)) and 0 < sum(kept) < 40
    for before, after in zip(free, bound, strict=True):
        assert after.size() - before.size() == nx.number_connected_components(before) - 1


def test_refusals_agree_with_enumeration(plain):
    """Every graph on four nodes is given, and two more nodes must connect it with degree ≤ 2."""
    new_pairs = [(u, v) for v in (4, 5) for u in range(v)]
    for graph in (g for g in nx.graph_atlas_g() if len(g) == 4):
        nx.set_node_attributes(graph, "a", "role")
        nx.set_edge_attributes(graph, "x", "kind")
        whole = (nx.Graph([*graph.edges, *extra]) for extra in subsets(new_pairs))
        names = ["connected", "max_degree:2"]
        possible = any(len(g) == 6 and all(TRUTHS[name](g) for name in names) for g in whole)
        try:
            samples = plain.sample(3, given=graph, size=6, constraints=names)
        except catdiff.InputError:
            samples = []
        assert bool(samples) == possible
        assert all(TRUTHS[name](sample) for sample in samples for name in names)


def test_the_models_odds_choose_between_edges():
    space, odds = GraphSpace(), np.random.default_rng(0).normal(size=28)
    counts = {"nodes": [8], "edges": [5, 5]}
    projector = Projector(space, counts, Constraints(space, ["acyclic", "connected"]), None)
    drawn = {"nodes": np.zeros(8, int), "edges": (odds > 0.5).astype(int)}
    beliefs = {"nodes": np.zeros((8, 1)), "edges": np.stack([0 * odds, odds], axis=1)}
    ours = space.graph_of(**projector.project(drawn, beliefs))
    weighted = nx.Graph()
    weighted.add_weighted_edges_from(
        (u, v, odds[space.pair_index(u, v)]) for u, v in itertools.combinations(range(8), 2)
    )
    assert nx.utils.edges_equal(ours.edges, nx.maximum_spanning_tree(weighted).edges)


@pytest.mark.parametrize("scaffold", [None, "C1CC1", "CO.CF", "*C=O"])
def test_molecules_are_valid_and_keep_their_scaffold(molecules, scaffold):
    size = 8 if scaffold and "*" in scaffold else None
    for names in subsets(["connected", "planar", "max_degree:3"]):
        samples = molecules.sample(
            12, seed=0, given=scaffold, size=size, constraints=["valence", *names]
        )
        for smiles in samples:
            mol = Chem.MolFromSmiles(smiles)
            assert "connected" not in names or len(Chem.GetMolFrags(mol)) == 1
            assert "max_degree:3" not in names or max(a.GetDegree() for a in mol.GetAtoms()) <= 3
            Chem.Kekulize(mol, clearAromaticFlags=True)
            # An aromatic ring may rekekulise, and a bond to a metal may be dative.
            pattern = scaffold.replace("=", "=,-").replace("*", "*~") if scaffold else "*"
            assert mol.HasSubstructMatch(Chem.MolFromSmarts(pattern)), smiles


def test_open_pairs_give_link_prediction(plain):
    samples = plain.sample(30, seed=0, given=part(), open_pairs=[("p", "t")])
    assert {len(sample) for sample in samples} == {5}
    assert {frozenset(sample.edges) - {(0, 1), (2, 3)} for sample in samples} == {
        frozenset(),
        frozenset({(0, 4)}),
    }
    assert {sample.nodes[2]["role"] for sample in samples} == {"a", "b", "c"}
    assert {sample[2][3]["kind"] for sample in samples} == {"x", "y"}
    samples = plain.sample(30, seed=0, given=part(), open_pairs="absent", constraints="connected")
    assert all(nx.is_connected(s) and s.has_edge(0, 1) and s.has_edge(2, 3) for s in samples)


def test_a_whole_graph_grows_to_a_training_size_with_room(plain):
    assert {len(sample) for sample in plain.sample(30, seed=0, given=random_graph(6, 1))} == {7, 8}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"given": part(), "size": 4}, "larger than size=4"),
        ({"given": random_graph(8, 0)}, "no training example is larger"),
        ({"given": random_graph(3, 0, roles="z")}, "never saw the node class role='z'"),
        ({"given": part(True)}, "undirected graphs only"),
        ({"given": nx.Graph([(0, 0)])}, "self-loop"),
        ({"given": 3}, "networkx graph"),
        ({"given": "missing.gml"}, "no such file"),
        ({"given": part(), "open_pairs": [("p", "z")]}, "open_pairs"),
        ({"given": part(), "open_pairs": "all"}, "open_pairs must be"),
        ({"open_pairs": "absent"}, "need given"),
        ({"given": part(), "constraints": "max_degree:0"}, "itself breaks .* max_degree:0"),
        ({"given": part(), "size": 5, "constraints": "connected"}, "hold together at size 5"),
        ({"constraints": ["connected", {"max_degree": 1}]}, "hold together"),
        ({"constraints": lambda graph: False}, "hold together"),
        ({"constraints": "valence"}, "for molecules"),
        ({"constraints": ["round"]}, "none of planar"),
        ({"label": "a"}, "trained without labels"),
        ({"guidance": 2}, "needs a label"),
    ],
)
def test_bad_requests_are_refused(plain, options, message):
    with pytest.raises(catdiff.InputError, match=message):
        plain.sample(2, **options)


def test_bad_scaffolds_are_refused(molecules):
    with pytest.raises(catdiff.InputError, match="RDKit cannot read"):
        molecules.sample(given="C1CC")
    with pytest.raises(catdiff.InputError, match="never saw the node class atom='S'"):
        molecules.sample(given="CS")
    with pytest.raises(catdiff.InputError, match="hold together"):
        molecules.sample(given="FC(F)(F)F", constraints=["valence", "connected"])


def test_the_command_says_what_the_constraints_changed(command, tmp_path, capsys):
    (tmp_path / "own.g6").write_bytes(
        b"".join(nx.to_graph6_bytes(nx.wheel_graph(n)) for n in (6, 7))
    )
    (tmp_path / "part.csv").write_text("source,target\n1,2\n2,3\n")
    catdiff.fit("own.g6", overrides=TINY).save("model.ckpt")
    common = ["ckpt=model.ckpt", "num_samples=6", "given=part.csv", "size=7"]
    command("sample", *common, "out=free.g6")
    names = "constraints=[acyclic,max_degree:3]"
    folder = command("sample", *common, "out=bound.g6", "split=val", names)
    free, bound = nx.read_graph6("free.g6"), nx.read_graph6("bound.g6")
    changes = [nx.symmetric_difference(a, b).size() for a, b in zip(free, bound, strict=True)]
    assert all(set(graph.subgraph(range(3)).edges) == {(0, 1), (1, 2)} for graph in bound)
    assert json.loads((folder / "metrics.json").read_text())["constraints"] == {
        "names": ["acyclic", "max_degree:3"],
        "changed_variables": sum(changes),
        "changed_samples": sum(map(bool, changes)),
    }
    notice = f"Constrained: acyclic, max_degree:3. That changed {sum(changes)} variables"
    assert notice in (folder / "report.html").read_text() and notice in capsys.readouterr().out
