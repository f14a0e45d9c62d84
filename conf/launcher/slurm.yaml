# @package _global_
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    timeout_min: 240
    signal_delay_s: 120 # how long before the limit a job saves and requeues
    max_num_timeout: 100
    cpus_per_task: 2
    nodes: ${oc.select:trainer.num_nodes,1}
    tasks_per_node: ${oc.select:trainer.devices,1}
