_target_: catdiff.datamodules.molecule_source.molecules
path: null
smiles_column: null # a name, or a number from 0
max_nodes: 512
split_seed: 0
held_out: 0.1 # the share for val, and again for test, unless the path has its own splits
label: null # a column to condition on
label_type: auto # class or number
