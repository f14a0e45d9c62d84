defaults:
  - command
  - _self_

samples: ???
reference: ???
train: null # adds novelty and the MMD ratio
out: null # by default metrics.json in the output folder
overwrite: false
kind: null # graphs, molecules or sequences; by default as the suffix of samples suggests
validity: null # planar or tree
fcd: false

data:
  node_attr: null # classes that count towards uniqueness and novelty
  edge_attr: null
  directed: null
  smiles_column: null
  column: null
  tokens: characters
  max_nodes: 512
