/* Writing a study's result file, and the file of one replayed row. */
#pragma once

#include "store/attributes.h"
#include "store/pages.h"
#include "store/step_check.h"

typedef struct tp_result_writer tp_result_writer;

/* See tp_staged_open for `folder`. */
tp_status tp_result_writer_create(const char *path, const char *folder, const tp_plan *plan,
                                  const tp_provenance *provenance, tp_result_writer **writer, tp_error *err);
/* Takes every page once. A row that is not present becomes not_run. */
tp_status tp_result_writer_add(tp_result_writer *writer, const tp_page *page, tp_error *err);
void tp_result_writer_add_check(tp_result_writer *writer, const tp_step_check *check);
/* Frees the writer, and gives the file its name if all is TP_OK. Takes NULL. */
tp_status tp_result_writer_finish(tp_result_writer *writer, tp_status so_far, tp_error *err);

/* Starts the file of one row, with room for `n_times` moments. Finish it even after a failure. */
tp_status tp_replay_writer_create(const char *path, const tp_plan *plan, const tp_provenance *provenance,
                                  const tp_row *row, int64_t n_times, tp_result_writer **writer, tp_error *err);
/* Takes all of plan->signals at the next moment. */
void tp_replay_writer_add(tp_result_writer *writer, double time, const double *signals);
