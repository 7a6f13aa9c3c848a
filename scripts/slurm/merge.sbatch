#!/bin/bash
# Writes the result of a job array. If rows are missing it fails, and its log names their shards.
#   sbatch --dependency=afterany:ARRAY_JOB merge.sbatch OUT.h5
#SBATCH --job-name=tippe-merge
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append

exec "${TIPPE:-tippe}" merge "$@"
