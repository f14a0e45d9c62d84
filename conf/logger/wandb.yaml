_target_: catdiff.runner.tracking.wandb_tracker
mode: offline # online needs an account
project: catdiff
entity: null
name: null
group: null
log_model: false # also keep last.ckpt as an artifact
