/* A peer's command line: PROGRAM INPUTS OUTPUTS TOLERANCE. Both files are rows of raw doubles. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

enum { MOST_COLUMNS = 16 };

static inline int run_rows(int argc, char **argv, int n_inputs, int n_outputs,
                           void (*run_row)(const double *inputs, double tolerance, double *outputs)) {
    if (argc != 4) return 2;
    FILE *from = fopen(argv[1], "rb"), *to = fopen(argv[2], "wb");
    double inputs[MOST_COLUMNS], outputs[MOST_COLUMNS], tolerance = strtod(argv[3], NULL);
    int failed = !from || !to;
    while (!failed && fread(inputs, sizeof(double), (size_t)n_inputs, from) == (size_t)n_inputs) {
        run_row(inputs, tolerance, outputs);
        failed = fwrite(outputs, sizeof(double), (size_t)n_outputs, to) != (size_t)n_outputs;
    }
    if (from) fclose(from);
    return (to && fclose(to) != 0) || failed;
}
