# @package _global_
defaults:
  - graphs
  - override /data: planar
  - override /loss: ce_lowest_noise
  - override /sampler: planar
  - override /evaluation: planar
  - _self_

name: Planar
batch:
  size: 8
preset_length:
  max_steps: 10000
