/* Expressions over the stored columns of a result, in the language of a study's plain outputs. */
#pragma once

#include "base/arena.h"
#include "expr/graph.h"

typedef struct tp_stored_name {
    const char *name, *unit; /* one without a name is passed over */
    bool is_first;           /* NaN says that it never came */
    bool is_constant;
    double value; /* of a constant */
} tp_stored_name;

typedef struct tp_formula {
    const char *name, *unit, *text;
    tp_expr value; /* over the inputs TP_INPUT_REDUCED, whose index is a stored name's */
} tp_formula;

typedef struct tp_formulas {
    tp_arena arena;
    tp_graph *graph;
    int count, n_warnings;
    tp_formula *formulas;
    const char *const *warnings;
} tp_formulas;

/* Each text is NAME = EXPRESSION, and may use the others. Free `formulas` whatever the status. */
tp_status tp_read_formulas(const tp_stored_name *stored, int n_stored, const char *const *texts, int count,
                           tp_formulas *formulas, tp_error *err);
void tp_formulas_free(tp_formulas *formulas);
