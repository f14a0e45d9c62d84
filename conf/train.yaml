defaults:
  - command
  - data: karate
  - model: rnn
  - schedule: linear
  - transition: uniform
  - loss: hybrid
  - sampler: ancestral
  - optimizer: adam
  - evaluation: exact_match
  - logger: wandb
  - _self_
  - trainer: cpu
  - experiment: karate
  - launcher: null
  - search: null

name: ???
seed: 0
num_samples: 50 # drawn and scored after training; 0 for none
split: test # what they are scored against: val or test
guidance: 1.0 # the model's default, where a label is asked for
objective: val_loss # what a sweeper is given; any other figure needs split=val
ckpt: null # continue from this file; last is the output folder's own, if it has one
checkpoint_seconds: 60
compile: false
transitions: {} # by field, as in +transition@transitions.edges=absorbing

nll:
  examples: 64
  times: 16

batch:
  scale: 1 # multiplies size, max_variables and epoch_size
  size: 32
  max_variables: 130000
  shards: 1
  epoch_size: 384
  val_size: 32

# Used unless trainer.max_steps or trainer.max_epochs is set.
preset_length:
  max_steps: null
  max_epochs: null
