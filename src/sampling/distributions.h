/* The distributions of random parameters, as quantile functions. */
#pragma once

#include "expr/graph.h"

enum { TP_MAX_DISTRIBUTION_KEYS = 5, TP_MAX_DISTRIBUTION_RULES = 8 };

typedef struct tp_distribution_key {
    const char *name;
    bool optional;
    bool in_units; /* it has the parameter's own unit; otherwise it is a pure number */
} tp_distribution_key;

typedef struct tp_drawn {
    tp_expr value;
    int n_rules;
    struct {
        tp_expr broken;
        const char *text; /* as in "sd must not be negative" */
    } rules[TP_MAX_DISTRIBUTION_RULES];
} tp_drawn;

typedef struct tp_distribution {
    const char *name;
    tp_distribution_key keys[TP_MAX_DISTRIBUTION_KEYS + 1]; /* up to one without a name */
    /* `arguments` follow `keys`, with NULL for those left out. */
    tp_drawn (*quantile)(tp_expr probability, const tp_expr *arguments);
} tp_distribution;

/* Up to one without a name. `choice` and `empirical` take lists, and stand apart. */
extern const tp_distribution tp_distributions[];
tp_drawn tp_choice_quantile(tp_expr probability, int count, const tp_expr *values, const tp_expr *weights_or_null);
