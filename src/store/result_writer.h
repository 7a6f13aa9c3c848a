/* Writing a study's result file, and the file of one replayed row. */
#pragma once

#include "store/attributes.h"
#include "store/image.h"
#include "store/pages.h"
#include "store/step_check.h"

/* What a run that ended at its goals has to say. */
typedef struct tp_run_findings {
    int n_notes;
    const char **notes;
    /* After `rare`, else NULL: for each sweep point, its rows' weights, and its tp_finding. */
    const double *const *weights;
    int64_t n_found;
    const double *found;
} tp_run_findings;

enum { TP_MARGIN_NAME_SIZE = 32 };
const char *tp_margin_name(const tp_plan *plan, int margin, char room[TP_MARGIN_NAME_SIZE]);

typedef struct tp_result_writer tp_result_writer;

/* A file, for whose `folder` see tp_staged_open; or else an empty list. */
typedef struct tp_result_place {
    const char *path, *folder;
    tp_array_list *list;
} tp_result_place;

tp_status tp_result_writer_create(tp_result_place place, const tp_plan *plan, const tp_provenance *provenance,
                                  tp_result_writer **writer, tp_error *err);
/* Takes every page once. A row that is not present becomes not_run. */
tp_status tp_result_writer_add(tp_result_writer *writer, const tp_page *page, tp_error *err);
void tp_result_writer_add_check(tp_result_writer *writer, const tp_step_check *check);
void tp_result_writer_add_findings(tp_result_writer *writer, const tp_run_findings *findings);
/* Frees the writer, and gives the file its name if all is TP_OK. Takes NULL. */
tp_status tp_result_writer_finish(tp_result_writer *writer, tp_status so_far, tp_error *err);

/* Starts the file of one row, with room for `n_times` moments. Finish it even after a failure. */
tp_status tp_replay_writer_create(const char *path, const tp_plan *plan, const tp_provenance *provenance,
                                  const tp_row *row, int64_t n_times, tp_result_writer **writer, tp_error *err);
/* Takes all of plan->signals at the next moment. */
void tp_replay_writer_add(tp_result_writer *writer, double time, const double *signals);
