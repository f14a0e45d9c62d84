# @package _global_
defaults:
  - sequences
  - override /data: arrays
  - override /model: transformer_small
  - override /transition: marginal
  - override /evaluation: arrays
  - _self_

name: arrays
