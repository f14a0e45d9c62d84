_target_: catdiff.datamodules.graph_source.graphs
path: null
node_attr: auto # a TU folder's labels or a Data object's one-hot x, else none
edge_attr: auto
directed: null # for edge lists that do not say
max_nodes: 512
split_seed: 0
held_out: 0.1 # the share for val, and again for test, unless the path has its own splits
label: null # a graph attribute or a column to condition on
label_type: auto # class or number
