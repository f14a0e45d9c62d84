defaults:
  - cpu
  - _self_

accelerator: auto # GPUs if there are any
devices: 2 # on each node
