/* The check of the step's error that ends a `timestep` run. */
#pragma once

#include "run/run.h"
#include "store/result_writer.h"

/* Runs some rows again at a shorter step, and gives them to `writer`. Which rows depends on the plan alone; `merge`
 * must know how many are missing. It does nothing in other analyses. */
tp_status tp_check_step(const tp_runner *runner, const tp_merge *merge, tp_result_writer *writer, tp_error *err);
