/* The section `tables`, and calls of them. */
#pragma once

#include "study/definitions.h"

/* The value at `argument`, of a table whose definition is resolved. `at` is the call's place in the parser's text. */
tp_operand tp_call_table(tp_reader *r, const tp_definition *table, tp_operand argument, tp_scope scope, const char *at);

/* A column that is asked of a file by its name. */
typedef struct tp_named_column {
    const char *name;
    const double *values;
    tp_dimension dimension;
} tp_named_column;

/* table.c. Reads two columns, of which the first must rise, and gives their length. */
int64_t tp_read_rising_columns(tp_reader *r, const char *path, const char *text, tp_named_column columns[2]);
/* The same of one column. If it has no name, it is the file's only one, or else that named `usual`. */
int64_t tp_read_measurements(tp_reader *r, const char *path, const char *text, const char *usual,
                             tp_named_column *wanted);
