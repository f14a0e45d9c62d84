# @package _global_
defaults:
  - cpu@trainer
  - _self_

trainer:
  accelerator: gpu
  precision: bf16-mixed
  log_every_n_steps: 50
batch:
  scale: 8
