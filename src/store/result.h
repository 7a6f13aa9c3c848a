/* Reading a file that Tippe wrote: a result, a replay, or the output of `solve` or `bench`. One thread at a time.
 *
 * A replay has the scale `time`, and over it a column for each signal, named as in a study (`ball.x`). Its row's
 * `sample`, parameters, outputs, `status`, `tippe_reason`, `steps` and `residual` are scalars. */
#pragma once

#include "base/error.h"
#include "plan/plan.h"
#include "store/kind.h"

typedef enum tp_column_role {
    TP_COLUMN_OTHER, /* scales, status, steps and the like */
    TP_COLUMN_PARAMETER,
    TP_COLUMN_CONSTANT,
    TP_COLUMN_OUTPUT,
    TP_COLUMN_SERIES,
    TP_COLUMN_SIGNAL
} tp_column_role;

/* A dataset of numbers in the root group. */
typedef struct tp_column {
    const char *name, *unit, *description; /* "" where there is none */
    tp_column_role role;
    int64_t rows, width; /* the first axis, and the product of the others; a scalar is 1 by 1 */
    int n_flags;
    const char *const *flags; /* the words of flag_meanings, by value */
    int64_t handle;
    const struct tp_formula *formula; /* NULL, unless it is worked out and not stored */
} tp_column;

typedef struct tp_result {
    const char *path;
    tp_file_kind kind;
    const char *version, *isa, *blas_core; /* of the program that wrote it; "" where there is none */
    int64_t engine_version;
    int n_columns;
    const tp_column *columns; /* in the order written: within a role, the plan's */
    bool by_name;             /* they are in the order of their names instead, as in a copy that lost the other */

    /* Of a result or a replay alone. */
    tp_source source; /* for tp_result_plan, which adds its `values` */
    int64_t rows;     /* 1 in a replay */
    int64_t n_times;  /* the length of `time`, or 0 */
    const tp_column *status, *reason;
    int n_reasons;
    const char *const *reasons; /* the texts that `reason` counts */
    int n_warnings;
    const char *const *warnings; /* of tp_result_add_outputs */
} tp_result;

/* Refuses, by name and as bad input, a file that is truncated, not Tippe's, newer, or of none of the `kinds`. */
tp_status tp_result_open(const char *path, int kinds, tp_result **result, tp_error *err);
/* The same for a result in memory, which must outlive it. */
tp_status tp_result_of_arrays(const tp_array *arrays, int32_t count, int kinds, tp_result **result, tp_error *err);
void tp_result_close(tp_result *result);

/* Appends outputs that are worked out from the columns, by texts such as "late = closes > 2 s". The file stays as it
 * is. Once, and before any column is looked up. */
tp_status tp_result_add_outputs(tp_result *result, const char *const *texts, int count, tp_error *err);

/* NULL if there is none. */
const tp_column *tp_result_find(const tp_result *result, const char *name);
/* `count` rows from `first` on, each of column->width values. Integers are converted. */
tp_status tp_result_read(const tp_result *result, const tp_column *column, int64_t first, int64_t count, double *values,
                         tp_error *err);
/* The tp_outcome of each row; in a `solve` file, each problem's status. */
tp_status tp_result_read_status(const tp_result *result, int64_t first, int64_t count, int8_t *status, tp_error *err);

/* Root attributes: NULL or NaN if there is none. The text lasts as long as the result. */
const char *tp_result_text(const tp_result *result, const char *name);
double tp_result_number(const tp_result *result, const char *name);
/* Attributes that are lists, with a count of 0 if there is none. Numbers are of `column`, or of the root without one.
 */
const char *const *tp_result_texts(const tp_result *result, const char *name, int *count);
const double *tp_result_numbers(const tp_result *result, const tp_column *column, const char *name, int *count);
/* Tells whether an attribute seemed to be absent for lack of memory. */
tp_status tp_result_status(const tp_result *result, tp_error *err);
