_target_: catdiff.datamodules.sequence_source.sequences
path: null
tokens: characters # or words
column: null # a name, or a number from 0
chunk: null # cut each text into windows of this many tokens
max_length: 2048
split_seed: 0
held_out: 0.1 # the share for val, and again for test, unless the path has its own splits
label: null # a column, or a name=value word of the FASTA headers, to condition on
label_type: auto # class or number
