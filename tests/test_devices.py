"""The GPU path: what can be checked on a CPU, and the rest where there is a GPU."""

import numpy as np
import pytest
import torch
from examples import SMILES, TINY, random_graph

import catdiff
from catdiff.diffusion.completion import Completion
from catdiff.diffusion.guidance import Guided, drop_labels
from catdiff.diffusion.losses import count_variables, stratified_times
from catdiff.models.acceleration import Accelerated
from catdiff.runner.building import build_batching, build_d3pm, factory
from catdiff.runner.config import compose_training

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
GRAPHS = [random_graph(size, size, directed=True) for size in (5, 6, 7)]
CASES = {
    "pair": (GRAPHS, ["experiment=graphs", "data.node_attr=role", "loss=hybrid"]),
    "molecules": (SMILES[:4], ["experiment=molecules", "transition=absorbing"]),
    "transformer": (["ACGT", "GGA", "TA"], ["experiment=sequences", "transition=gaussian"]),
    "rnn": (["ACGT", "GGA", "TA"], ["experiment=sequences", "model=rnn"]),
    "mlp": (GRAPHS, ["experiment=graphs", "model=mlp"]),
}


class Parts:
    def __init__(self, case, device):
        data, overrides = CASES[case]
        self.config = compose_training(overrides)
        dataset = factory(self.config, "data")(path=data).labelled(
            "y", [0, 1, None, 1][: len(data)]
        )
        self.d3pm = build_d3pm(self.config, dataset.info).to(device)
        torch.manual_seed(0)
        self.network = factory(self.config, "model")(dataset.info)
        for weight in self.network.parameters():
            torch.nn.init.normal_(weight, std=0.05)
        self.network.to(device)
        self.x_0 = dataset.space.collate(dataset.examples).to(device)
        self.allowed = {
            name: torch.eye(k, dtype=torch.bool)[1:2].to(device)
            for name, k in dataset.info.num_classes.items()
        }

    def learn(self, denoiser, generator=None):
        t = stratified_times(self.x_0.batch_size, 1, 1000, self.x_0.device, generator)
        x_t = drop_labels(self.d3pm.noise(self.x_0, t, generator), 0.1, generator)
        loss = factory(self.config, "loss")()(self.d3pm, denoiser, self.x_0, x_t, t)["loss"]
        loss = loss / count_variables(self.d3pm, self.x_0)
        grads = torch.autograd.grad(loss, list(self.network.parameters()), materialize_grads=True)
        return loss, torch.cat([grad.flatten() for grad in grads])

    def sample(self, denoiser):
        sampler, hooks = (
            factory(self.config, "sampler")(steps=2),
            [Completion(self.d3pm, self.allowed)],
        )
        return list(sampler.trajectory(self.d3pm, Guided(denoiser, 2), self.x_0, None, hooks))


@pytest.mark.parametrize("case", CASES)
def test_bfloat16_touches_the_network_alone(case):
    parts = Parts(case, "cpu")
    low = Accelerated(parts.network, bfloat16=True)
    time = parts.d3pm.schedule.time(torch.full((parts.x_0.batch_size,), 5))
    assert {logits.dtype for logits in low(parts.x_0, time).values()} == {torch.bfloat16}
    (loss, grads), (exact, truth) = (
        parts.learn(denoiser, torch.Generator().manual_seed(0)) for denoiser in (low, parts.network)
    )
    assert loss.dtype == grads.dtype == torch.float32
    assert loss.item() == pytest.approx(exact.item(), rel=0.02)
    assert torch.cosine_similarity(grads, truth, dim=0) > 0.98


@pytest.mark.parametrize("case", CASES)
def test_no_step_reads_a_value_back(case):
    """Meta tensors have no values, so whatever would wait for a GPU raises."""
    parts = Parts(case, "meta")
    assert parts.learn(parts.network)[1].is_meta
    assert parts.sample(parts.network)[-1][1].device.type == "meta"


def test_a_run_in_bfloat16_on_the_cpu():
    models = [
        catdiff.fit(GRAPHS, overrides=[*TINY, f"trainer.precision={precision}"])
        for precision in ("32-true", "bf16-mixed")
    ]
    exact, low = (model.nll(GRAPHS, num_times=4) for model in models)
    assert low == pytest.approx(exact, rel=0.02) and low != exact


def test_the_gpu_preset_scales_batches():
    cpu, gpu = (compose_training(["experiment=planar", f"trainer={t}"]) for t in ("cpu", "gpu"))
    assert (build_batching(cpu).size, build_batching(gpu).size) == (8, 64)
    assert gpu["trainer"]["precision"] == "bf16-mixed" and gpu["trainer"]["gradient_clip_val"] == 1


def test_a_missing_gpu_is_named(refusal, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert "finds 0" in refusal("train", "trainer=gpu")
    assert "device=cuda needs 1 GPU" in refusal("sample", "ckpt=any.ckpt", "device=cuda")


@needs_gpu
@pytest.mark.parametrize("case", CASES)
def test_no_step_waits_for_the_gpu(case):
    parts = Parts(case, "cuda")
    denoiser = Accelerated(parts.network, bfloat16=True)
    parts.learn(denoiser)  # builds the cached indices
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss, _ = parts.learn(denoiser)
        parts.sample(denoiser)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


@needs_gpu
@pytest.mark.parametrize("compiled", ["false", "true"])
def test_a_checkpoint_moves_between_gpu_and_cpu(tmp_path, compiled):
    on_gpu = [*TINY, "trainer=gpu", f"compile={compiled}"]
    model = catdiff.fit(GRAPHS, overrides=on_gpu, output_dir=tmp_path / "gpu")
    assert len(model.sample(3, constraints="connected")) == 3
    ckpt = f"ckpt={tmp_path}/gpu/checkpoints/last.ckpt"
    catdiff.fit(GRAPHS, overrides=[*TINY, ckpt, "trainer.max_steps=5"]).save(tmp_path / "cpu.ckpt")
    back = catdiff.fit(
        GRAPHS, overrides=[*on_gpu, f"ckpt={tmp_path}/cpu.ckpt", "trainer.max_steps=7"]
    )
    assert back._checkpoint["global_step"] == 7 and np.isfinite(back.nll(GRAPHS)).all()
