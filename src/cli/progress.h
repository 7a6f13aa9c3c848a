/* Progress on standard error: a bar on a terminal, and an occasional plain line in a log. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct cli_progress {
    const char *noun; /* as in "rows" */
    bool quiet, terminal, drawn;
    int64_t first; /* done before the first update, and so not part of the rate; -1 until then */
    double start, next;
} cli_progress;

cli_progress cli_progress_start(const char *noun, bool quiet);
/* Cheap enough to call thousands of times a second. Call it once before the work starts. */
void cli_progress_update(cli_progress *progress, int64_t done, int64_t total);
/* Takes the bar off the screen. */
void cli_progress_end(cli_progress *progress);

/* From here on TERM, INT and USR1 only set a flag. A second INT ends the process. */
void cli_catch_signals(void);
bool cli_interrupted(void);
/* Lets them end the process again. */
void cli_release_signals(void);
