/* Writing a text file that is made from a result. Its name only ever holds the whole of it. */
#pragma once

#include "cli/view.h"

#include <stdio.h>

typedef tp_status cli_writer(const cli_view *view, FILE *out, tp_error *err);

/* Refuses a `path` that is the result itself, or that exists unless `replace`. */
tp_status cli_write_document(const cli_view *view, cli_writer *writer, const char *path, bool replace, tp_error *err);
