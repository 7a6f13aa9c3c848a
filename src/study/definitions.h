/* Named values, which may be written in any order. Parameters, outputs and series share one set of names. */
#pragma once

#include "study/entries.h"

typedef enum tp_definition_kind {
    TP_DEFINES_PARAMETER,
    TP_DEFINES_OUTPUT,
    TP_DEFINES_SERIES,
    TP_DEFINES_SIGNAL,
    TP_DEFINES_STATE,
    TP_DEFINES_TABLE
} tp_definition_kind;

typedef struct tp_definition {
    const char *name;
    tp_origin origin;
    tp_yaml node;
    tp_definition_kind kind;
    tp_operand value; /* NULL until it is resolved */
    tp_operand (*read)(tp_reader *r, struct tp_definition *definition);
    void *context; /* for `read` */
    int depth;     /* while it is being read: its place in the chain of those that wait, from 1 */
    struct tp_definition *wanted_by;
} tp_definition;

/* Refuses a name that is taken. */
tp_definition *tp_define(tp_reader *r, const tp_entry *entry, tp_definition_kind kind);
/* Reads its value unless that is known, and refuses a cycle. `at` is where it is used. */
void tp_resolve(tp_reader *r, tp_definition *definition, tp_origin at);

/* The SI unit of a dimension, kept with the plan; "" if it is unknown. */
const char *tp_unit_label(tp_reader *r, tp_dimension dimension);
/* Whether a text is an SI unit with an electrical or thermal part. Such a one labels a value, and has no dimension. */
bool tp_is_foreign_unit(const char *text);
/* The dimension that a map's `unit` gives, which must suit `found`; without one, `found`. */
tp_dimension tp_read_unit(tp_reader *r, tp_yaml map, tp_dimension found);
