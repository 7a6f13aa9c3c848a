#!/bin/bash
# One study over the MPI ranks of one job. If the job ends early, submit it again: it resumes.
#   sbatch --ntasks=8 --cpus-per-task=16 --time=4:00:00 mpi.sbatch STUDY [OPTION OF tippe run...]
# TIPPE names the program, if it is not on the PATH.
#SBATCH --job-name=tippe
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=USR1@30

# Some versions of srun do not inherit --cpus-per-task. A rank runs a thread on each CPU that it is bound to.
exec srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" "${TIPPE:-tippe}" run "$@"
