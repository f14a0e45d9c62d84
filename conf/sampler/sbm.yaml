# Blocks form at high noise, so most steps lie there.
defaults:
  - ancestral
  - _self_

steps: 128
spacing: 0.5
window: [0.5, 1.0]
renoise: 0.1
