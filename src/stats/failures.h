/* The rows that are not ok: how many, why, and where in the parameters they lie. */
#pragma once

#include "sampling/intervals.h"
#include "stats/reader.h"

enum { TP_MAX_PLACES = 3, TP_LOCATED_CAUSES = 16 };

/* A parameter that tells one cause's rows from the others. */
typedef struct tp_failure_place {
    const tp_column *parameter;
    tp_interval failed, ok; /* its range in those rows, and in the rows that are ok; NaN if there are none */
    double explained;       /* the share of the variance of failing that it accounts for, from 0 to 1 */
} tp_failure_place;

typedef struct tp_failure {
    int outcome;        /* a tp_outcome */
    const char *status; /* its name */
    const char *reason; /* the rule that was broken, or "" */
    int64_t count, first_row;
    double share; /* of all rows, or of their weight */
    int n_places; /* the most telling first; none for not_run, or beyond the TP_LOCATED_CAUSES commonest causes */
    tp_failure_place places[TP_MAX_PLACES];
} tp_failure;

/* Lists the causes in `arena`, the commonest first. */
tp_status tp_find_failures(tp_arena *arena, tp_reader *reader, const tp_failure **failures, int *count, tp_error *err);
