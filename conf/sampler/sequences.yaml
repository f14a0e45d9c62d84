defaults:
  - ancestral
  - _self_

steps: 128
