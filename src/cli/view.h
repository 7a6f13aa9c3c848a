/* What `summary`, `report` and `export` can be asked to show beyond what a result stores. */
#pragma once

#include "cli/options.h"
#include "stats/summary.h"

typedef struct cli_view {
    cli_words with, quantiles;
    tp_chosen_levels chosen; /* from `quantiles`, once it is open */
    tp_result *result;
} cli_view;

// clang-format off
#define CLI_WITH(view) \
    {.name = "with", .value = "NAME=EXPR", .help = "add an output over the stored columns; repeatable", .texts = &(view)->with}
#define CLI_QUANTILES(view) \
    {.name = "quantiles", .value = "LIST", .help = "more quantiles, with intervals, as in 0.1%,99.9%", .texts = &(view)->quantiles}
// clang-format on

tp_status cli_view_open(cli_view *view, const char *path, int kinds, tp_error *err);
/* Opened or not. Gives `exit_status`. */
int cli_view_close(cli_view *view, int exit_status);
