# Arguments of lightning.Trainer. Others can be added with +trainer.NAME=VALUE.
accelerator: cpu
devices: 1
num_nodes: 1
strategy: auto # DDP on several devices
precision: 32-true # bf16-mixed runs the network in bfloat16
max_steps: null # setting either lifts the preset's length
max_epochs: null
gradient_clip_val: 1.0
check_val_every_n_epoch: 1
log_every_n_steps: 5
num_sanity_val_steps: 0
enable_progress_bar: true
enable_model_summary: false
