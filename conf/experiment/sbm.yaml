# @package _global_
defaults:
  - graphs
  - override /data: sbm
  - override /model: pair_shallow
  - override /sampler: sbm
  - _self_

name: SBM
batch:
  size: 4
  max_variables: 20000
  epoch_size: 512
  val_size: 32
preset_length:
  max_steps: 6000
