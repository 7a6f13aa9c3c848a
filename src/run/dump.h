/* The complementarity problems of a study's first rows, as a file for `tippe solve`. */
#pragma once

#include "run/run.h"

/* Dumping ends at the first of these that is reached. */
enum { TP_DUMP_MOST_PROBLEMS = 100000, TP_DUMP_MOST_STEPS = 1000000, TP_DUMP_MOST_BYTES = 256 << 20 };

typedef struct tp_dump_report {
    int64_t problems, rows;
    bool capped;
} tp_dump_report;

/* Whether `path` is a dump beside a run that has yet to write `output`, so that resuming may write it again. */
bool tp_dump_is_from_unfinished_run(const char *path, const char *output);

/* Runs the rows again, one at a time and in order, so that the file is the same however the run was split. */
tp_status tp_run_dump(const tp_runner *runner, const char *path, const tp_hooks *hooks, tp_dump_report *report,
                      tp_error *err);
