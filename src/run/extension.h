/* Growing a finished result: its rows go into the journals of the longer run, which then lacks only the new ones. */
#pragma once

#include "run/run.h"
#include "store/result.h"

typedef struct tp_extension {
    const tp_plan *plan;
    tp_result *old;
    int64_t replicates; /* of the old result */
} tp_extension;

/* Opens the result at `path`, and refuses one that the runner's study does not continue. Close it even after a failure.
 */
tp_status tp_extension_open(tp_extension *extension, const tp_runner *runner, const char *path, tp_error *err);
void tp_extension_close(tp_extension *extension);
/* As a job's `inherit`. */
tp_status tp_extension_copy(void *extension, tp_span rows, const tp_sink *sink, tp_error *err);
