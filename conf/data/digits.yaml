_target_: catdiff.datamodules.array_source.digits
threshold: null # 8 gives black and white
split_seed: 0
held_out: 0.1
