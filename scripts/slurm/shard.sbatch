#!/bin/bash
# One task of a job array: the shard that has its number. submit-array submits these.
#   sbatch --array=0-99 shard.sbatch 100 STUDY OUT.h5 [OPTION OF tippe run...]
#SBATCH --job-name=tippe-shard
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@30

# The count is an argument, because SLURM_ARRAY_TASK_COUNT shrinks when only some shards are submitted again.
shards=${1:?the number of shards} study=${2:?the study} output=${3:?the result file}
exec "${TIPPE:-tippe}" run "$study" -o "$output" --shard "${SLURM_ARRAY_TASK_ID:?submit with --array}/$shards" "${@:4}"
