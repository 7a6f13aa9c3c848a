/* Some rows of a `timestep` result, computed again at a shorter step, as its file keeps them. */
#pragma once

#include "base/arena.h"
#include "store/result.h"

typedef struct tp_step_check {
    int64_t least_rows; /* that a costly study needs to have a check; 0 in a file that knows of none */
    double refinement;  /* divides the step */
    int count;
    int64_t *rows; /* ascending */
    int8_t *outcomes;
    double *outputs; /* row by row */
} tp_step_check;

/* Takes the lists for check->count rows. False without memory. */
bool tp_step_check_take(tp_step_check *check, int n_outputs, tp_arena *arena);
/* The count is 0 if the file holds no check, or only a part of one, as a copy that was edited may. */
tp_status tp_read_step_check(const tp_result *result, int n_outputs, const tp_column *const *outputs, tp_arena *arena,
                             tp_step_check *check, tp_error *err);
