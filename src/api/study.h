/* What the public handle of a study holds. */
#pragma once

#include "engine/engine.h"
#include "store/attributes.h"

struct tp_study {
    tp_isa isa;
    tp_plan *plan;
    tp_engine *engine;
    double *values; /* that were given since the plan was read, or NULL */
    tp_arena arena;
    int n_attributes;
    const tp_attribute *attributes;
};

/* Refuses NULL for an argument that a public function needs. */
#define TP_NEED(argument)                                                                                              \
    do {                                                                                                               \
        if (!(argument)) return tp_fail(err, TP_ERR_INPUT, "%s: '%s' is NULL", __func__, #argument);                   \
    } while (0)
