/* From rows in the caller's memory to their result file. */
#pragma once

#include "run/run.h"

/* See tp_study_save_rows. */
tp_status tp_save_rows(const tp_runner *runner, const tp_team *team, const tp_rows_def *rows, const char *output,
                       tp_error *err);
