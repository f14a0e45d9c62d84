defaults:
  - ancestral
  - _self_

steps: 256
spacing: 1.2
window: [0.32, 0.57]
focus: 0.8
renoise: 0.1
argmax: true
