#!/usr/bin/env bash
# Trains under Slurm, and continues by itself after a pre-emption or the time limit:
#
#     sbatch [Slurm's options] train.sbatch experiment=planar [other overrides]
#
#SBATCH --job-name=catdiff
#SBATCH --time=4:00:00
#SBATCH --cpus-per-task=2
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=USR1@120

# On pre-emption Slurm requeues the job itself. This script only has to outlast the save.
trap : TERM

# The folder is named by the job, which keeps its number when it is requeued.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" catdiff-train "$@" ckpt=last \
  trainer.enable_progress_bar=false hydra.run.dir="outputs/slurm-$SLURM_JOB_ID"
status=$?

if [ "$status" -eq $((128 + $(kill -l USR1))) ]; then
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
