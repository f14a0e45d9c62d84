# @package _global_
defaults:
  - override /data: sequences
  - override /model: transformer
  - override /schedule: cosine
  - override /transition: absorbing
  - override /loss: ce
  - override /optimizer: muon
  - override /sampler: sequences
  - override /evaluation: sequences

name: sequences
num_samples: 100
nll:
  examples: 256
batch:
  size: 64
  max_variables: 2048
  shards: 2
  epoch_size: 4096
  val_size: 256
preset_length:
  max_steps: 1000
