/* Tables of keys, which drive reading, range checks and suggestions alike. */
#pragma once

#include "study/values.h"

typedef enum tp_form {
    TP_BY_HAND,   /* the table only knows the key; its owner reads it */
    TP_NUMBER,    /* to a tp_expr */
    TP_VECTOR,    /* to a tp_vec, like those below */
    TP_DIRECTION, /* normalised */
    TP_AXIAL      /* a number about z in a plane, and a vector in space */
} tp_form;

typedef enum tp_presence {
    TP_OPTIONAL, /* if left out, the target stays as it is */
    TP_DEFAULTED,
    TP_REQUIRED
} tp_presence;

/* A table ends in a row without a key. */
typedef struct tp_field {
    const char *key;
    tp_presence presence;
    tp_form form;
    size_t offset; /* in the target */
    const char *unit;
    tp_range range;
    double fallback; /* of a number; a vector's is zero */
    tp_scope scope;
    int dimensions;      /* 2 or 3 if only such models have it */
    const char *instead; /* what the other models have */
} tp_field;

/* Refuses a map with a key that neither table has, or without one that they require. Then fills `target`. `noun` names
 * the map in messages, as in "a circle". `more` may be NULL. */
void tp_read_fields(tp_reader *r, tp_yaml map, const char *noun, const tp_field *fields, const tp_field *more,
                    void *target);
const tp_field *tp_find_field(const tp_field *fields, const char *key);

/* One of the things that a map's `type` can name. A table of them ends in a row without a name. */
typedef struct tp_kind {
    const char *name;
    int code;
    int dimensions; /* as in a field */
    const tp_field *fields;
    void (*finish)(tp_reader *r, tp_yaml map, void *target); /* reads what is TP_BY_HAND; may be NULL */
    const char *instead;
} tp_kind;

const tp_kind *tp_read_kind(tp_reader *r, tp_yaml map, const tp_kind *kinds);
/* "a circle" */
const char *tp_kind_noun(tp_reader *r, const tp_kind *kind);

/* An axis and an angle, as in {axis: [0, 0, 1], angle: 30 deg}. */
typedef struct tp_turn {
    tp_vec axis;
    tp_expr angle;
} tp_turn;
tp_turn tp_read_turn(tp_reader *r, tp_yaml map, const char *key, tp_scope angle_scope);
