import json
import math

import numpy as np
import pytest
import torch
from examples import QUIET, TINY

import catdiff
from catdiff.datamodules.array_source import arrays, digits
from catdiff.datamodules.sequence_source import sequences
from catdiff.datamodules.writers import require_writable, write_samples
from catdiff.diffusion import schedules
from catdiff.evaluation.arrays import ArrayEvaluation
from catdiff.evaluation.sequences import SequenceEvaluation
from catdiff.models.transformer import TransformerDenoiser

DNA = ["ACGTAC", "GGA", "TTTACG", "CAGT"]


@pytest.fixture(scope="module")
def model():
    return catdiff.fit(DNA, overrides=TINY)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "ACGTAC\nGGA\nTTTACG\nCAGT"),
        ("a.TXT", "\ufeffACGTAC \r\n\r\nGGA\r\nTTTACG\r\n  \r\nCAGT\r\n"),
        ("a.fasta", ">1 x\nACG\nTAC\n\n>2\ngga\n;note\n>3\nTTT ACG\n>4\nCAGT\n"),
        ("a.csv", "id,sequence\n1,ACGTAC\n2,GGA\n3,TTTACG\n4,CAGT\n"),
        ("a.csv", 'Reads\n\nSEQ;n\n"ACGTAC";1\n;\nGGA ;2\nTTTACG;3\nCAGT;4\n'),
        ("a.tsv", "Text\nACGTAC\nGGA\nTTTACG\nCAGT\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    dataset = sequences(tmp_path / name)
    assert (
        list(dataset.items())
        == DNA
        == dataset.space.decode(dataset.space.collate(dataset.examples))
    )


@pytest.mark.parametrize("tokens", ["characters", "words"])
def test_chunks_lose_nothing(tmp_path, tokens):
    text = "one two\nthree é four five six seven\n"
    (tmp_path / "book.txt").write_text(text, encoding="utf-8")
    windows = list(sequences(tmp_path / "book.txt", tokens, chunk=5).items())
    assert [t for window in windows for t in window] == (
        text.split() if tokens == "words" else list(text)
    )
    assert {len(window) for window in windows[:-1]} == {5} and len(windows[-1]) < 5


@pytest.mark.parametrize("suffix", [".txt", ".fasta", ".csv", ".tsv", ".jsonl"])
def test_written_samples_read_back(tmp_path, suffix):
    texts = DNA if suffix == ".fasta" else ['=SUM(1;2), "x"', "-a b", "'+é"]
    write_samples(tmp_path / f"s{suffix}", sequences(texts).space, texts)
    assert list(sequences(tmp_path / f"s{suffix}").items()) == texts
    assert suffix != ".csv" or "'=SUM" in (tmp_path / "s.csv").read_text()


@pytest.mark.parametrize(
    ("texts", "name"), [(["a\nb"], "s.txt"), (["ab"], "s.fa"), ([["a b", "c"]], "s.csv")]
)
def test_a_format_that_would_lose_a_token_is_refused(tmp_path, texts, name):
    with pytest.raises(catdiff.InputError, match="cannot hold the token"):
        require_writable(tmp_path / name, sequences(texts).space, 1)


@pytest.mark.parametrize(
    ("name", "data", "options", "message"),
    [
        ("a.txt", b" \n", {}, "holds no sequence"),
        ("a.txt", b"caf\xe9", {}, "not UTF-8"),
        ("a.txt", b"ab\n" + b"a" * 2049, {}, "line 2: 2,049 tokens are past the limit of 2,048"),
        ("a.txt", b"aaa", {}, "only token is 'a'"),
        ("a.txt", b">one\nACGT\n", {}, "looks like FASTA"),
        ("a.txt", b"ab", {"chunk": 5000}, "data.chunk"),
        ("a.txt", b"ab", {"tokens": "bytes"}, "data.tokens"),
        ("a.fa", b"ACGT\n", {}, "line 1: FASTA starts with"),
        ("a.csv", b"id,dna\n1,AC\n", {}, r"among \['id', 'dna'\]"),
        ("a.csv", b"text\nwell, yes\n", {}, "line 2: there are more cells"),
        ("a.jsonl", b"[1]", {}, "line 1"),
    ],
)
def test_bad_files_are_named(tmp_path, name, data, options, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(catdiff.InputError, match=message):
        sequences(tmp_path / name, **options)


def test_a_vocabulary_past_the_limit_is_refused():
    with pytest.raises(catdiff.InputError, match="65,537 different tokens"):
        sequences([list(range(65_537))], chunk=100)


@pytest.mark.parametrize(
    ("data", "extra"),
    [
        (["the cat", "a hat"], ["transition=uniform", "loss=hybrid"]),
        (["the cat sat", "a cat"], ["data.tokens=words", "transition=marginal"]),
        ([["up", 3, "up"], [3, 4]], ["model=rnn"]),
    ],
)
def test_samples_are_of_the_kind_fitted(data, extra):
    tiny = [each for each in TINY if each != "model.blocks=1" or "model=rnn" not in extra]
    model = catdiff.fit(data, overrides=[*tiny, *extra])
    tokens = (lambda s: s.split()) if "data.tokens=words" in extra else list
    samples = model.sample(20, seed=0)
    assert {type(sample) for sample in samples} == {type(data[0])}
    assert {len(tokens(s)) for s in samples} == {len(tokens(s)) for s in data}
    assert {t for s in samples for t in tokens(s)} == {t for s in data for t in tokens(s)}
    assert np.isfinite(model.nll(data, num_times=2)).all()


def test_prefixes_and_templates(model):
    assert {(s[:4], len(s)) for s in model.sample(10, given="TTGA")} == {("TTGA", 6)}
    for options in (
        {"given": "A_G_"},
        {"given": "A?G?", "hole": "?"},
        {"given": ["A", None, "G", None]},
    ):
        samples = model.sample(30, seed=0, **options)
        assert {s[::2] for s in samples} == {"AG"} and set(map(len, samples)) == {4}
        assert {s[1] for s in samples} == set("ACGT")


def test_what_the_model_cannot_do_is_named(model):
    for call, message in (
        (lambda: model.sample(given="AXG"), "never saw the token 'X'"),
        (lambda: model.nll(["AXG"]), "never saw the token 'X'"),
        (lambda: model.sample(given="A" * 7), "limit of 6"),
        (lambda: model.sample(given=101), "quotes"),
        (lambda: model.sample(constraints="planar"), "for graphs"),
    ):
        with pytest.raises(catdiff.InputError, match=message):
            call()


def test_the_transformer_ignores_padding_and_reads_both_ways():
    dataset = sequences(DNA)
    torch.manual_seed(0)
    network = TransformerDenoiser(dataset.info, 2, 16, 2)
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)

    def logits(texts, t=3):
        state = dataset.space.collate(dataset.space.encode(texts))
        state["tokens"].values[~state["tokens"].mask] = 2
        return network(state, schedules.cosine(9).time(torch.full((len(texts),), t)))["tokens"][0]

    alone = logits(["GCA"])
    assert torch.allclose(alone, logits(["GCA", "ACGTAC"])[:3], atol=1e-5)
    for other in (logits(["GCT"]), logits(["TCA"]), logits(["GCA"], t=7)):
        assert (alone[1] - other[1]).abs().max() > 1e-3


@pytest.mark.parametrize("transition", ["uniform", "absorbing"])
def test_the_bound_nears_the_entropy_of_a_markov_chain(transition):
    """Eight bits, each equal to the last with chance 0.9."""
    rng = np.random.default_rng(0)
    bits = (rng.random((6000, 8)) < [0.5, *[0.1] * 7]).cumsum(1) % 2
    small = [
        "model.width=32",
        "model.blocks=2",
        "model.heads=2",
        "batch.shards=1",
        "batch.size=128",
    ]
    overrides = [*QUIET, *small, f"transition={transition}", "trainer.max_steps=200"]
    model = catdiff.fit(bits[:4000].tolist(), overrides=[*overrides, "schedule.timesteps=200"])
    flips = np.abs(np.diff(bits[4000:])).sum(1)
    truth = math.log(2) - flips * math.log(0.1) - (7 - flips) * math.log(0.9)
    gaps = np.array(model.nll(bits[4000:].tolist(), num_times=32)) - truth
    error = gaps.std() / len(gaps) ** 0.5
    assert -2 * error < gaps.mean() < 0.05 * truth.mean() + 2 * error


def test_sequence_metrics_by_hand():
    metrics = SequenceEvaluation(["abab"], ["aa"]).score(["aa", "aa", "abb"])
    assert (metrics["unique"], metrics["novel"]) == (2 / 3, 1 / 3)
    assert metrics["tv_1gram"] == pytest.approx(5 / 7 - 1 / 2)
    assert metrics["tv_2gram"] == pytest.approx(3 / 4)
    assert metrics["tv_3gram"] == 1


def test_text_from_a_path_stays_text_in_the_report(command, tmp_path):
    (tmp_path / "own.txt").write_text("<script> <b> $\\x$\n<b> <script>\n")
    folder = command(
        "train", "experiment=sequences", "data.path=own.txt", "data.tokens=words", *TINY
    )
    page, metrics = (
        (folder / "report.html").read_text(),
        json.loads((folder / "metrics.json").read_text()),
    )
    assert "&lt;script&gt;" in page and "<script" not in page and "<b> " not in page
    assert "░ ░" in page
    assert metrics["bits_per_token"] == pytest.approx(metrics["nll"] / 2.5 / math.log(2))
    sampled = command("sample", f"ckpt={folder}/checkpoints/last.ckpt", "out=s.txt", "split=test")
    scored = command("evaluate", "samples=s.txt", "reference=own.txt", "data.tokens=words")
    ours, theirs = (json.loads((f / "metrics.json").read_text()) for f in (sampled, scored))
    assert ours["tv_2gram"] == pytest.approx(theirs["tv_2gram"])


@pytest.mark.parametrize("wrap", [np.array, torch.tensor])
def test_arrays_come_back_as_they_went_in(wrap):
    data = wrap(np.random.default_rng(0).choice([-1, 0, 3], (8, 2, 3)).astype(np.int8))
    model = catdiff.fit(data, labels=[0, 1] * 4, overrides=[*TINY, "transition=gaussian"])
    assert model._info.space.classes["cells"] == [-1, 0, 1, 2, 3]
    given = np.array([[3, np.nan, -1], [np.nan, 0, np.nan]])
    for sample in model.sample(5, label=1, given=given):
        assert (type(sample), sample.dtype, sample.shape) == (type(data), data.dtype, (2, 3))
        assert sample.flatten()[::2].tolist() == [3, -1, 0]
    assert np.isfinite(model.nll(data[:2], num_times=2)).all()
    with pytest.raises(catdiff.InputError, match="every array is"):
        model.sample(size=4)
    with pytest.raises(catdiff.InputError, match="never saw the value 7"):
        model.nll([np.full((2, 3), 7)])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([np.zeros(2), np.ones(3)], r"Array 1 has the shape \(3,\)"),
        ([np.array([0.5, 1])], "whole numbers"),
        ([np.zeros((50, 50))], "max_length"),
        ([np.array([0, 10**9])], "levels"),
        ([np.zeros(3)], "levels"),
    ],
)
def test_bad_arrays_are_refused(data, message):
    with pytest.raises(catdiff.InputError, match=message):
        arrays(data)


def test_the_judge_of_digits_recognises_held_out_ones():
    dataset = digits()
    real = list(dataset.items("test"))
    evaluation = ArrayEvaluation(real, dataset.items("train"))
    judge = evaluation.judge("digit", dataset.labels.classes, dataset.split("train").labels)
    assert np.mean(list(map(judge, real)) == dataset.split("test").labels) > 0.97
    train = np.array(list(dataset.items("train")))
    nearest = [np.sqrt(((train - image) ** 2).sum((1, 2)).min()) for image in real]
    metrics = evaluation.score(list(train[:5]))
    assert metrics["nearest_train_held_out"] == pytest.approx(np.mean(nearest))
    assert metrics["nearest_train"] == metrics["novel"] == 0


@pytest.mark.parametrize(("preset", "levels"), [("digits", 17), ("binary_digits", 2)])
def test_the_digits_presets(command, preset, levels):
    folder = command("train", f"experiment={preset}", *TINY, "nll.examples=4")
    assert {"samples.png", "labels.png", "reverse.gif"} <= {
        p.name for p in (folder / "figures").iterdir()
    }
    command("sample", f"ckpt={folder}/checkpoints/last.ckpt", "label=7", "out=sevens.npy")
    assert np.load("sevens.npy").shape == (100, 8, 8)
    assert len(np.unique(np.load("sevens.npy"))) == levels
