/* What is asked of the BLAS library itself. Any but OpenBLAS answers "unknown", and keeps its own thread count. */
#pragma once

const char *tp_blas_version(void);
/* The type of CPU whose kernels are in use, on which results' bits depend. */
const char *tp_blas_core(void);
/* Gives the count that held before. It is the whole process's, and leaves OpenMP's default as it was. */
int tp_blas_set_threads(int threads);
