defaults:
  - transformer
  - _self_

blocks: 3
width: 64
