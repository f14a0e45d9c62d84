import json

import networkx as nx
import numpy as np
import pytest
import torch
from examples import QUIET, TINY
from rdkit import Chem
from torch_geometric.data import Data

import catdiff
from catdiff.datamodules.graph_source import graphs
from catdiff.datamodules.labels import Labels
from catdiff.datamodules.molecule_source import molecules
from catdiff.datamodules.sequence_source import sequences


def labels_of(dataset):
    labels, codes = dataset.labels, dataset.examples.labels
    if labels.classes:
        return [None if np.isnan(code) else labels.classes[int(code)] for code in codes]
    return [None if np.isnan(c) else round(c * labels.std + labels.mean, 6) for c in codes]


@pytest.mark.parametrize("network", ["pair", "mlp", "rnn"])
def test_one_model_samples_with_and_without_the_label(network):
    data = [nx.complete_graph(5), nx.empty_graph(5), nx.empty_graph(3), nx.empty_graph(3)]
    overrides = [*QUIET, f"model={network}", "trainer.max_steps=200", "batch.shards=1"]
    overrides += ["schedule=cosine", "loss=ce", "sampler.steps=20", "batch.epoch_size=4096"]
    overrides += ["loss.label_dropout=0.3"] + ["model.blocks=1"] * (network == "pair")
    model = catdiff.fit(data, labels=["full", "bare", "bare", None], overrides=overrides)
    full, bare, free = (model.sample(60, seed=0, label=label) for label in ("full", "bare", None))
    assert np.mean([graph.size() for graph in full]) > 9
    assert np.mean([graph.size() for graph in bare]) < 1
    edges = [graph.size() for graph in free if len(graph) == 5]
    assert min(edges.count(0), edges.count(10)) > len(edges) / 10  # in the data, half of each
    assert set(map(len, full)) == {5} and set(map(len, bare)) == {3, 5}
    unguided = model.sample(60, seed=0, label="full", guidance=0)
    assert all(map(nx.utils.graphs_equal, unguided, free))


def test_sizes_follow_a_numeric_label_and_its_range_is_watched(tmp_path):
    sizes = [3, 5, 7] * 30
    model = catdiff.fit(list(map(nx.path_graph, sizes)), labels=np.array(sizes) / 2, overrides=TINY)
    model.save(tmp_path / "model.ckpt")
    model = catdiff.load(tmp_path / "model.ckpt")
    assert list(map(len, model.sample(4, label=[1.5, 3.5]))) == [3, 7, 3, 7]
    with pytest.warns(UserWarning, match="outside the training range.*1.5 to 3.5"):
        assert len(model.sample(label=9)[0]) == 7
    with pytest.raises(catdiff.InputError, match="must be a number"):
        model.sample(label="long")


def test_the_report_compares_requested_and_obtained_labels(command, refusal, tmp_path):
    with open(tmp_path / "own.jsonl", "w") as file:
        for index in range(20):
            graph = nx.wheel_graph(6) if index % 2 else nx.path_graph(4)
            graph.graph = {"kind": "planar" if index % 2 else "tree"}
            print(json.dumps(nx.node_link_data(graph, edges="edges")), file=file)
    folder = command("train", "experiment=graphs", "data.path=own.jsonl", "data.label=kind", *TINY)
    assert {"labels.png", "labels_obtained.png"} <= {p.name for p in (folder / "figures").iterdir()}
    ckpt = f"ckpt={folder}/checkpoints/last.ckpt"
    asked = command(
        "sample", ckpt, "label=tree", "guidance=2", "split=val", "out=t.g6", "num_samples=40"
    )
    metrics, samples = json.loads((asked / "metrics.json").read_text()), nx.read_graph6("t.g6")
    assert 0 < metrics["label_accuracy"] == np.mean(list(map(nx.is_tree, samples))) < 1
    assert (metrics["protocol"]["label"], metrics["protocol"]["guidance"]) == ("tree", 2)
    assert "It knows planar, tree" in refusal("sample", ckpt, "label=ring")
    assert "guidance" in refusal("sample", ckpt, "label=tree", "guidance=-1")


@pytest.mark.parametrize(
    "text",
    [
        "smiles,logP\nCCO,-0.5\nnonsense,7\nCCN,\nCCC,1.25\n",
        "My data\n\nSMILES;LOGP\r\nCCO;-0,5\r\nnonsense;7\r\n;\r\nCCN;NA\r\nCCC; +1,25 \r\n",
        "logp\tsmiles\n-5e-1\tCCO\n7\tnonsense\nnan\tCCN\n1.25\tCCC\n",
    ],
)
def test_a_column_stays_with_its_molecules(tmp_path, text):
    (tmp_path / "own.csv").write_text(text)
    for _ in ("parsed", "cached"):
        dataset = molecules(tmp_path / "own.csv", label="logp")
        assert labels_of(dataset) == [-0.5, None, 1.25]
    assert "Examples with no label, used without one: 1." in dataset.summary()


def test_labels_of_a_list_pass_over_what_is_left_out():
    model = catdiff.fit(["CCO", "nonsense", "CCCCN"], labels=["x", "y", "z"], overrides=TINY)
    assert model._info.labels.classes == ["x", "z"]
    assert model._info.labels.sizes == [{3: 1}, {5: 1}]


def test_each_format_brings_its_labels(tmp_path):
    (tmp_path / "e.csv").write_text("graph,source,target,Group\n1,a,b,u\n1,b,c,\n2,a,b,v\n3,a,b,\n")
    assert labels_of(graphs(tmp_path / "e.csv", label="group")) == ["u", "v", None]

    (tu := tmp_path / "tu").mkdir()
    for name, text in {
        "A": "1,2\n2,1",
        "graph_indicator": "1\n1\n2",
        "graph_labels": "6\n-1",
    }.items():
        (tu / f"D_{name}.txt").write_text(text)
    assert labels_of(graphs(tu, label="label")) == [6, -1]

    data = [Data(num_nodes=2, y=y) for y in (torch.tensor([1]), None, torch.tensor([[0]]))]
    assert labels_of(graphs(data, label="y")) == [1, None, 0]

    with Chem.SDWriter(str(tmp_path / "m.sdf")) as writer:
        for smiles, active in (("CCO", "yes"), ("CCN", "no")):
            (mol := Chem.MolFromSmiles(smiles)).SetProp("Active", active)
            writer.write(mol)
    assert labels_of(molecules(tmp_path / "m.sdf", label="active")) == ["yes", "no"]

    (tmp_path / "s.fa").write_text(">one host=cat\nACGT\nA\n>two\nGG\n")
    assert labels_of(sequences(tmp_path / "s.fa", chunk=4, label="host")) == ["cat", "cat", None]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("smiles,y\nCC,1\n", {"label": "z"}, r"no column 'z', only \['smiles', 'y'\]"),
        ("CC,1\nCO,2\n", {}, "no header"),
        ("smiles,y\nCC,\nCO,\n", {}, "no training example has a label"),
        ("smiles,y\nCC,1.5\nCO,2\nCN,>10\n", {}, "not numbers: '>10'"),
        ("smiles;y\nCC;1,500\nCO;2\n", {}, "line 2: the comma in 1,500"),
        ("smiles,y\nCC,1,5\nCO,2\nCN,3\n", {}, "line 2: there are more cells"),
        ("smiles,y\nCC,a\n", {"label_type": "number"}, "not numbers"),
        ("smiles,y\nCC,a\n", {"label_type": "text"}, "label_type"),
    ],
)
def test_bad_label_columns_are_named(tmp_path, text, options, message):
    (tmp_path / "own.csv").write_text(text)
    with pytest.raises(catdiff.InputError, match=message):
        molecules(tmp_path / "own.csv", **{"label": "y"} | options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": [1]}, "1 labels for 2 examples"),
        ({"labels": [[1, 2], [3, 4]]}, "one class or one finite number"),
        ({"labels": [1.5, float("inf")]}, "finite"),
        ({"overrides": ["data.label=age"]}, "no graph has the attribute 'age'"),
    ],
)
def test_bad_labels_are_refused(options, message):
    with pytest.raises(catdiff.InputError, match=message):
        catdiff.fit([nx.path_graph(3)] * 2, **options)


def test_a_checkpoint_with_no_entry_for_labels_loads(tmp_path):
    model = catdiff.fit([nx.path_graph(4)], overrides=TINY)
    del model._checkpoint["catdiff"]["info"]["labels"]
    for key in ("guidance", "transitions"):
        del model._checkpoint["catdiff"]["config"][key]
    model.save(tmp_path / "model.ckpt")
    loaded = catdiff.load(tmp_path / "model.ckpt")
    assert nx.utils.graphs_equal(*(each.sample(seed=0)[0] for each in (model, loaded)))


def test_classes_that_differ_only_in_spelling_are_pointed_out():
    names = ["ring", "Ring.", "caf\u00e9", "cafe\u0301", "tree"]
    summary = Labels.of("kind", names, np.ones(5, int), "auto").summary()
    alike = summary.partition("look alike")[2]
    assert [repr(name) in alike for name in names] == [True] * 4 + [False]
