# @package _global_
# The Bernoulli diffusion of Sohl-Dickstein et al. 2015.
defaults:
  - digits
  - override /transition: uniform
  - _self_

name: binary digits
data:
  threshold: 8
