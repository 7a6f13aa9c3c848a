/* A finished row, and the rules that one can break. */
#pragma once

#include "plan/node.h"
#include "tippe.h"

#define TP_OUTCOME_COUNT (TP_ROW_OUT_OF_MODEL + 1)

typedef struct tp_row {
    int64_t index;
    int64_t steps;
    double residual;
    int32_t outcome; /* a tp_outcome */
    int32_t reason;  /* an index into the engine's reasons; 0, the empty text, for a row that is ok */
    double values[]; /* the parameters that vary, the outputs, each series' history, then the margins; in the plan's
                        order */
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
