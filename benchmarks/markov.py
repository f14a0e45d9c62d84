"""The bound on fresh sequences from a known Markov chain, beside their true entropy."""

import sys

import numpy as np

import catdiff

LENGTH, LETTERS = 16, "ACGT"
MOVES = np.array(
    [[0.7, 0.2, 0.05, 0.05], [0.1, 0.1, 0.7, 0.1], [0.3, 0.05, 0.05, 0.6], [0.4, 0.3, 0.2, 0.1]]
)
rng = np.random.default_rng(0)


def draw(count: int) -> list[str]:
    states = [rng.integers(len(LETTERS), size=count)]
    while len(states) < LENGTH:
        states.append(rng.multinomial(1, MOVES[states[-1]]).argmax(1))
    return ["".join(LETTERS[k] for k in row) for row in zip(*states, strict=True)]


law, entropy = np.full(len(LETTERS), 1 / len(LETTERS)), np.log(len(LETTERS))
for _ in range(LENGTH - 1):
    law, entropy = law @ MOVES, entropy - law @ (MOVES * np.log(MOVES)).sum(1)

train, fresh = draw(50_000), draw(3000)
print(f"True entropy: {entropy:.2f} nats")
for noise in ("uniform", "absorbing"):
    settings = ["model=transformer_small", f"transition={noise}", "trainer.max_steps=600"]
    model = catdiff.fit(train, experiment="sequences", overrides=[*settings, *sys.argv[1:]])
    bounds = np.array(model.nll(fresh, num_times=16))
    mean, error = bounds.mean(), bounds.std(ddof=1) / len(bounds) ** 0.5
    print(f"\n{noise}: {mean:.2f} ± {error:.2f} nats, {mean / entropy - 1:+.1%}", flush=True)
