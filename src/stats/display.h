/* How a column is shown to a reader: with the SI prefix that suits its values, as in `gap [um]`. */
#pragma once

#include "base/arena.h"
#include "store/result.h"

typedef struct tp_display {
    const char *label; /* the name, and the unit if there is one */
    double factor;     /* from SI to that unit */
} tp_display;

/* It looks at a few rows only. The label lives in `arena`; without memory it is the bare name, in SI. */
tp_display tp_display_of(tp_arena *arena, const tp_result *result, const tp_column *column);
