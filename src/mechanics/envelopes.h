/* The spheres and planes that hold a crowd's shapes, in the slots of a frame. */
#pragma once

#include "mechanics/kinds.h"

typedef struct tp_envelopes {
    int count, first_slot;
    tp_envelope *forms; /* of each shape, without its numbers. One that is in no pair may be anywhere */
    tp_expr *arms;      /* from each one's centre of mass to its centre [m]; NULL if it has none */
} tp_envelopes;

/* `program` is to fill the slots that change with the state. NULL without memory. */
const tp_envelopes *tp_write_envelopes(const tp_scene *scene, const tp_kinds *kinds, tp_program *program);
/* Those of one lane's row, for each shape. */
void tp_read_envelopes(const tp_envelopes *envelopes, const tp_pack *frame, int64_t lane, tp_envelope *read);
