/* From rows in the caller's memory to their result. */
#pragma once

#include "run/run.h"
#include "store/result_writer.h"

/* See tp_study_save_rows. */
tp_status tp_save_rows(const tp_runner *runner, const tp_team *team, const tp_rows_def *rows, tp_result_place place,
                       tp_error *err);
