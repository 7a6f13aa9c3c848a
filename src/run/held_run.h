/* A run into memory that ends at its goals, if it has any. It can go on after an interruption. */
#pragma once

#include "run/run.h"
#include "store/image.h"

typedef struct tp_held_run tp_held_run;

/* `*run` is NULL at first, and after TP_ERR_INTERRUPTED holds the finished rows, to be given again. Otherwise it is
 * NULL afterwards. `result` starts empty. The team has no ranks. */
tp_status tp_run_to_arrays(const tp_runner *runner, const tp_team *team, tp_held_run **run, tp_array_list *result,
                           tp_error *err);
/* It need not have its plan any more. */
void tp_held_run_destroy(tp_held_run *run);
