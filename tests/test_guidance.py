"""Guidance and completion under an exact denoiser, against enumeration."""

import itertools

import numpy as np
import pytest
import torch
from oracles import TRANSITIONS, Dense, exact_denoiser, state_of
from test_d3pm import assert_frequencies, seeded

from catdiff.diffusion.completion import Completion
from catdiff.diffusion.guidance import Guided, drop_labels
from catdiff.diffusion.sampling import Sampler
from catdiff.diffusion.state import Field, State

COUNT = 20_000


def labelled(width, code, count=COUNT):
    label = Field(torch.full((count, 1), float(code)), torch.ones(count, 1, dtype=torch.bool))
    return State(**state_of(np.zeros((count, width), int)), label=label)


def histogram(dense, denoiser, like, hooks=()):
    *_, (_, last) = Sampler().trajectory(dense.d3pm, denoiser, like, seeded(), hooks)
    width = like["x"].values.shape[1]
    index = last["x"].values @ dense.S ** torch.arange(width).flip(0)
    return np.bincount(index, minlength=dense.S**width)


@pytest.mark.parametrize("transition", TRANSITIONS)
@pytest.mark.parametrize("weight", [0, 1, 2.5])
def test_guidance_matches_the_enumerated_chain(transition, weight):
    dense = Dense(transition, "cosine", [5, 1, 3], 5)
    first, second = np.random.default_rng(0).dirichlet(np.full(9, 2), 2)
    mixed = 0.7 * first + 0.3 * second
    free, steered = (exact_denoiser(dense, [law], 2) for law in (mixed, second))

    def blend(state, time):
        a, b = free(state, time)["x"].exp(), steered(state, time)["x"].exp()
        return {"x": (b * (b / a).nan_to_num(1) ** (weight - 1)).log()}

    expected = dense.chain({0: free, 1: steered}.get(weight, blend), 2, range(5, -1, -1))
    guided = Guided(exact_denoiser(dense, [first, second, mixed], 2), weight)
    assert_frequencies(histogram(dense, guided, labelled(2, 1)), expected)


def test_labels_are_dropped_at_the_stated_rate():
    codes, known = drop_labels(labelled(1, 3), 0.2, seeded())["label"]
    assert known.float().mean() == pytest.approx(0.8, abs=0.01)
    assert torch.equal(codes, 3.0 * known)


@pytest.mark.parametrize(
    ("transition", "distance"), [("uniform", 0.20), ("marginal", 0.17), ("absorbing", 0.0)]
)
def test_completion_is_as_far_from_the_conditional_as_the_docs_say(transition, distance):
    """Three bits that like to agree, of which the first is given as its rarer value."""
    bits = np.array(list(itertools.product(range(2), repeat=3)))
    law = np.where(bits.min(1) == bits.max(1), 8.0, 1.0) * 0.7 ** bits.sum(1)
    law /= law.sum()
    dense = Dense(transition, "cosine", (law @ np.eye(2)[bits[:, 0]]).tolist(), 100)
    hook = Completion(dense.d3pm, {"x": torch.tensor([[False, True]])})
    like = state_of(np.zeros((2 * COUNT, 3), int))
    found = histogram(dense, exact_denoiser(dense, [law], 3), like, [hook])
    found = found[bits @ dense.S ** np.arange(3)[::-1]] / (2 * COUNT)
    assert found[4:].sum() == pytest.approx(1)
    truth, ignoring = law[4:] / law[4:].sum(), law[:4] + law[4:]
    assert np.abs(ignoring - truth).sum() / 2 == pytest.approx(0.45, abs=0.005)
    assert np.abs(found[4:] - truth).sum() / 2 == pytest.approx(distance, abs=0.012)


@pytest.mark.parametrize("transition", TRANSITIONS)
def test_a_given_class_survives_a_denoiser_that_rules_it_out(transition):
    dense = Dense(transition, "cosine", [5, 1, 3], 6)
    logits = {"x": torch.tensor([0, -1e6, -1e6]).expand(200, 3, 3)}
    allowed = torch.tensor([[False, False, True], [False, True, True]])
    hooks = [Completion(dense.d3pm, {"x": allowed})]
    like = state_of(np.zeros((200, 3), int))
    sampler = Sampler(renoise=0.5, argmax=True)
    *_, (_, last) = sampler.trajectory(dense.d3pm, lambda *_: logits, like, seeded(), hooks)
    assert [column.unique().tolist() for column in last["x"].values.T] == [[2], [1, 2], [0]]
