/* A finished row, and the rules that one can break. */
#pragma once

#include "plan/node.h"

/* The values are those stored in result files: add to the end. */
#define TP_OUTCOMES(X)                                                                                                 \
    X(OK, ok)                                                                                                          \
    X(INVALID_PARAMETERS, invalid_parameters) X(STEP_LIMIT, step_limit) X(NON_FINITE, non_finite)                      \
        X(UNSOLVED_CONTACT, unsolved_contact) X(JAMMED, jammed) X(NOT_RUN, not_run) X(OUT_OF_MODEL, out_of_model)
#define TP_OUTCOME_ENUM(upper, lower) TP_ROW_##upper,
typedef enum tp_outcome { TP_OUTCOMES(TP_OUTCOME_ENUM) TP_OUTCOME_COUNT } tp_outcome;

static inline const char *tp_outcome_name(tp_outcome outcome) {
#define TP_OUTCOME_NAME(upper, lower) #lower,
    static const char *const names[] = {TP_OUTCOMES(TP_OUTCOME_NAME)};
    return (unsigned)outcome < TP_OUTCOME_COUNT ? names[outcome] : "unknown";
}

typedef struct tp_row {
    int64_t index;
    int64_t steps;
    double residual;
    int32_t outcome; /* a tp_outcome */
    int32_t reason;  /* an index into the engine's reasons; 0, the empty text, for a row that is ok */
    double values[]; /* the parameters that vary, the outputs, then each series' history; all in the plan's order */
} tp_row;

/* A place in the study file, from 1. */
typedef struct tp_origin {
    int line, column;
} tp_origin;

typedef struct tp_rule {
    tp_expr broken;   /* a mask; written so that NaN breaks it */
    const char *text; /* as in "body 'ball': mass must be positive" */
    tp_origin origin;
} tp_rule;
