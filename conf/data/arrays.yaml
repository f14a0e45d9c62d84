_target_: catdiff.datamodules.array_source.arrays
path: null # a .npy file with an example along its first axis
max_length: 2048 # cells
split_seed: 0
held_out: 0.1 # the share for val, and again for test, unless the path has its own splits
