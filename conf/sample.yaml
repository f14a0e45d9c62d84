defaults:
  - command
  - _self_
  - launcher: null

ckpt: ???
out: null # the suffix picks the format; by default samples.jsonl in the output folder
overwrite: false
num_samples: 100
seed: 0
size: null # nodes, atoms or tokens; by default drawn from the training sizes
split: null # val or test: also score the samples, which needs the data
objective: null # what a sweeper is given; it needs split=val
device: cpu
trust: false # let the checkpoint name classes that are not catdiff's own

label: null # a class or a number; a list is used in turn
guidance: null # 0 ignores the label, 1 is conditional, more is stronger
given: null # a file, SMILES, a prefix or a template that every sample starts with
open_pairs: null # pairs of given's nodes that the model decides, or absent
hole: null # marks a token of given that the model decides; by default _
constraints: null # such as [planar,connected,max_degree:4]

data:
  path: null # where the data is now, if it has moved

sampler: # null keeps the setting stored in the checkpoint
  steps: null
  spacing: null
  window: null
  focus: null
  renoise: null
  argmax: null
