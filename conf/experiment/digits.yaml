# @package _global_
defaults:
  - arrays
  - override /data: digits
  - override /transition: gaussian
  - _self_

name: digits
num_samples: 200
guidance: 2.0
loss:
  label_dropout: 0.3
preset_length:
  max_steps: 3000
