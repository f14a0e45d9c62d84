"""The error in logP, and validity, against the guidance weight.

Usage: python benchmarks/guidance.py CKPT qm9_logp.csv OUT.png SPLIT SEED [WEIGHT...]

The targets are the labels of 500 molecules of the split. At weight 0 the samples ignore them.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from rdkit import Chem
from rdkit.Chem import Crippen

import catdiff
from catdiff.datamodules.molecule_source import molecules
from catdiff.runner.allocator import keep_freed_memory

COUNT = 500


def logp(smiles: str) -> float:
    return Crippen.MolLogP(Chem.MolFromSmiles(smiles))


keep_freed_memory()
checkpoint, table, picture, split, seed = sys.argv[1:6]
weights = [float(weight) for weight in sys.argv[6:]] or [0, 0.5, 1, 2, 4]
model, dataset = catdiff.load(checkpoint), molecules(table, label="logp")
real = dataset.split(split)
chosen = real.select(np.random.default_rng(0).permutation(len(real))[:COUNT])
graphs = dataset.space.decode(dataset.space.collate(chosen))
targets = [logp(dataset.space.present(graph)) for graph in graphs]

errors, validities = [], []
print("| guidance | mean absolute error | valid |\n|---|---|---|")
for weight in weights:
    samples = model.sample(COUNT, seed=int(seed), label=targets, guidance=weight)
    misses = [abs(logp(s) - wanted) for s, wanted in zip(samples, targets, strict=True) if s]
    errors.append(np.mean(misses))
    validities.append(100 * len(misses) / COUNT)
    print(f"| {weight:g} | {errors[-1]:.2f} | {validities[-1]:.1f}% |", flush=True)

figure = Figure(figsize=(8, 2.8), layout="constrained")
left, right = figure.subplots(1, 2)
left.plot(weights, errors, "o-")
left.set(xlabel="guidance", ylabel="mean absolute error in logP", ylim=(0, None))
right.plot(weights, validities, "o-")
right.set(xlabel="guidance", ylabel="valid, %", ylim=(min(90, min(validities) - 1), 100.5))
figure.savefig(picture, dpi=100)
