/* Running a study's rows: into a result file, into the caller's memory, or one at a time. */
#pragma once

#include "engine/engine.h"
#include "engine/version.h"
#include "run/job.h"
#include "store/result_writer.h"

/* A plan with its engine. */
typedef struct tp_runner {
    const tp_plan *plan;
    const tp_engine *engine;
    tp_isa isa;
    struct tp_growth *growth; /* set by a run that ends at its goals */
} tp_runner;

tp_status tp_run_to_file(const tp_runner *runner, const tp_job_options *options, tp_job_report *report, tp_error *err);
/* Gives `sink` the records, tp_row_bytes each, of `rows`, which the study must have. The team has no ranks. */
tp_status tp_run_to_sink(const tp_runner *runner, const tp_team *team, tp_span rows, const tp_sink *sink,
                         tp_error *err);
tp_status tp_run_selection(const tp_runner *runner, const tp_team *team, const tp_selection *rows, int64_t done_before,
                           const tp_sink *sink, tp_error *err);
/* Computes row->index in place. Of `watch`, all but `claim` and `finish` is used. */
tp_status tp_run_row(tp_worker *worker, tp_row *row, const tp_row_stream *watch, tp_error *err);

typedef struct tp_merge_options {
    const char *output;
    bool partial, force;
    tp_isa isa;
    tp_hooks hooks;
} tp_merge_options;

typedef struct tp_merge_report {
    bool already;    /* the result was whole before */
    int64_t missing; /* not 0 also when gaps made the merge fail */
} tp_merge_report;

/* Writes a study's result from its journals alone. */
tp_status tp_run_merge(const tp_merge_options *options, tp_merge_report *report, tp_error *err);

/* The engine's texts, in an array that the caller frees. NULL if there is no memory. */
const char **tp_run_reasons(const tp_engine *engine);
/* `*writer` is NULL if it fails. */
tp_status tp_run_start_result(const tp_runner *runner, const tp_merge *merge, tp_result_place place,
                              tp_result_writer **writer, tp_error *err);
/* Stands for a merge, where this process holds the rows and there are no journals. */
tp_merge tp_run_own_merge(const tp_runner *runner, const tp_stamp *stamp, const tp_team *team);
/* The writer of a runner's result file. */
tp_writer tp_run_writer(const tp_runner *runner);
