"""What is particular to structured noise. test_d3pm.py puts it through the common tests."""

import math

import networkx as nx
import numpy as np
import pytest
import torch
from examples import TINY, random_graph
from oracles import state_of, times

import catdiff
from catdiff.diffusion import rates, schedules, transitions
from catdiff.diffusion.d3pm import D3PM
from catdiff.diffusion.likelihood import variational_bound
from catdiff.diffusion.losses import HybridLoss


def band(classes):
    return (-nx.laplacian_matrix(nx.path_graph(classes)).toarray()).tolist()


def test_the_rates_of_marginal_noise_give_marginal_noise():
    schedule, m = schedules.cosine(8), torch.tensor([0.5, 0.1, 0.4], dtype=torch.float64)
    ours = rates.from_rates(schedule, m, (7 * (m - torch.eye(3))).tolist())
    s, t = torch.triu_indices(9, 9, 1)
    rows = torch.eye(3, dtype=torch.float64).expand(len(s), 3, 3)
    assert torch.allclose(ours.push(rows, s, t), transitions.marginal(schedule, m).push(rows, s, t))


def test_tiny_chances_are_right_in_their_leading_digits():
    """A chain that only steps up, at rate 1, moves by a Poisson number of classes."""
    upwards = np.eye(12, k=1) - np.diag([1.0] * 11 + [0])
    schedule = schedules.Schedule([0.02, 0.9])
    noise = rates.from_rates(schedule, torch.ones(12), upwards.tolist())
    found = noise.push(torch.eye(12, dtype=torch.float64)[None], times(0, 1), times(1, 1))[0, 0]
    tau = -math.log(0.98)
    poisson = [math.exp(-tau) * tau**n / math.factorial(n) for n in range(11)]
    assert np.allclose(found[:11], poisson, rtol=1e-9, atol=0) and poisson[-1] < 1e-23


@pytest.mark.parametrize("noise", [rates.gaussian, lambda *a: rates.from_rates(*a, band(256))])
def test_far_classes_give_no_nan_at_the_limit(noise):
    d3pm = D3PM(schedules.polynomial(1000, 4), noise, {"x": [1] * 256})
    generator, t = torch.Generator().manual_seed(0), torch.tensor([1, 2, 30, 300, 999, 1000])
    x_0 = state_of(torch.randint(256, (6, 20), generator=generator))
    logits = (5 * torch.randn(6, 20, 256, generator=generator)).requires_grad_()
    x_t = d3pm.noise(x_0, t, generator)
    HybridLoss()(d3pm, lambda *_: {"x": logits}, x_0, x_t, t)["loss"].backward()
    assert logits.grad.isfinite().all()
    clean = d3pm.predict(lambda *_: {"x": logits}, x_t, t)["x"].exp()
    law = d3pm.fields["x"].reverse(clean, x_t["x"].values, t // 2, t)
    assert torch.allclose(law.sum(-1), torch.ones(()), atol=1e-4)
    bound = variational_bound(d3pm, lambda *_: {"x": logits}, x_0, num_times=4, generator=generator)
    assert bound.total.isfinite().all() and bound.prior.abs().max() < 1e-6


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[-1, 1], [1, -1], [0, 0]], "not square"),
        ([[1, -1], [1, -1]], "negative rate from 0 to 1"),
        ([[-1, 1], [0.5, -1]], "row 1 sums to -0.5"),
        ([[0, 0], [0, 0]], "all zero"),
        ([[-1, 1], [math.nan, 0]], r"rates\[1\]\[0\]"),
        (band(3), "3 rows, but there are 2 classes"),
        ([1, 2], "list of rows"),
    ],
)
def test_bad_rate_matrices_are_refused(matrix, message):
    with pytest.raises(catdiff.InputError, match=message):
        rates.from_rates(schedules.cosine(5), torch.ones(2), matrix)


def test_too_many_classes_are_refused():
    with pytest.raises(catdiff.InputError, match="at most 256 classes"):
        rates.gaussian(schedules.cosine(5), torch.ones(30_000))


def test_each_field_has_its_own_noise_and_a_checkpoint_needs_no_file(tmp_path):
    file = tmp_path / "rates.csv"
    file.write_text("My rates\n\n-0,5;0,5;0\n1;-2;1\n0;1;-1\n")
    own = ["+transition@transitions.nodes=rates", f"transitions.nodes.rates={file}"]
    overrides = [*TINY, "data.node_attr=role", "transition=absorbing", *own]
    catdiff.fit([random_graph(9, 0)], overrides=overrides).save(tmp_path / "model.ckpt")
    file.unlink()
    model = catdiff.load(tmp_path / "model.ckpt")
    assert model._config["transitions"]["nodes"]["rates"][0] == [-0.5, 0.5, 0]
    nodes, edges = (model._d3pm.fields[name].transition for name in ("nodes", "edges"))
    assert (nodes.num_states - nodes.num_classes, edges.num_states - edges.num_classes) == (0, 1)
    assert {role for _, role in model.sample(seed=0)[0].nodes(data="role")} <= set("abc")
