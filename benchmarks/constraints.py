"""Sampling time with and without constraints: `python benchmarks/constraints.py CKPT COUNT NAME...`

Both use the same seed, and so the same chain up to its last step.
"""

import sys
import timeit

import catdiff
from catdiff.runner.allocator import keep_freed_memory

keep_freed_memory()
model, count, names = catdiff.load(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
model.sample(count, steps=2)
free = timeit.timeit(lambda: model.sample(count, seed=0), number=1)
bound = timeit.timeit(lambda: model.sample(count, seed=0, constraints=names), number=1)
print(f"Unconstrained {free:.1f} s, constrained {bound:.1f} s: {bound / free:.2f}×")
