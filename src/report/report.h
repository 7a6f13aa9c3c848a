/* A file that Tippe wrote, as one page of HTML that needs nothing else: under 5 MB, and made in fixed memory. */
#pragma once

#include "stats/summary.h"

#include <stdio.h>

#define TP_REPORTED_KINDS (TP_FILE_RESULT | TP_FILE_REPLAY | TP_FILE_SOLVE | TP_FILE_BENCH)

/* `out` must be able to tell its position. The caller checks it for errors. `chosen` is for a result alone. */
tp_status tp_write_report(const tp_result *file, const tp_chosen_levels *chosen, FILE *out, tp_error *err);

/* Whether the file at `path` is a report. */
bool tp_is_report(const char *path);
