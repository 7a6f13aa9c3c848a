/* What the commands share. A command is one file, and one row of CLI_COMMANDS. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

/* In the order of `tippe --help`. A row (name, summary) stands for `int cli_NAME(int argc, char **argv)`, whose argv[0]
 * is the command's name and which returns the exit status. */
// clang-format off
#define CLI_COMMANDS(X) \
    X(run, "run a study, or resume it") \
    X(summary, "print a result's statistics") \
    X(verify, "compare the solver's error with the sampling error") \
    X(report, "write a page of plots that needs no other file") \
    X(export, "write a result as CSV") \
    X(check, "validate a study, and show what was understood") \
    X(example, "list the built-in studies, or print one") \
    X(replay, "run one row again, recording every signal") \
    X(status, "show how far an unfinished run is") \
    X(merge, "turn the shards' journals into the result file") \
    X(solve, "solve complementarity problems from files") \
    X(bench, "measure this machine's throughput") \
    /* end of the commands */
// clang-format on

#define CLI_DECLARE(name, summary) int cli_##name(int argc, char **argv);
CLI_COMMANDS(CLI_DECLARE)

enum {
    CLI_DONE = 0,
    CLI_UNFINISHED = 1, /* disk full, no memory, interrupted */
    CLI_BAD_INPUT = 2,  /* nothing was written */
    CLI_SOME_FAILED = 3 /* written, but some rows failed or some problems are not solved */
};

/* Prints the error, and gives the exit status that goes with it. */
int cli_fail(const tp_error *err);
int cli_out_of_memory(void);
/* Prints "tippe: ..." and a newline on standard error. */
__attribute__((format(printf, 1, 2))) void cli_say(const char *format, ...);
/* The same, and gives CLI_BAD_INPUT. */
__attribute__((format(printf, 1, 2))) int cli_refuse(const char *format, ...);

/* `path` without its folder and extension, and with `extension`, as in ".h5". The caller frees it. NULL if no memory.
 */
char *cli_default_output(const char *path, const char *extension);
/* Refuses an output that is the file `input`, under any name. */
tp_status cli_check_distinct(const char *input, const char *output, tp_error *err);
