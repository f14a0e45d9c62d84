# @package _global_
defaults:
  - override /hydra/sweeper: optuna

split: val
hydra:
  sweeper:
    direction: minimize
    n_trials: 20
    n_jobs: 1
    sampler:
      seed: 0 # so that a search that is started again asks for the same trials
