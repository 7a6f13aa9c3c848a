/* `forces` near a singular pose of a closed loop, where its own equations lose their digits. See mechanics/branch.h. */
#pragma once

#include "rigid/statics/snapshot.h"

typedef struct tp_singular {
    const tp_program *mend, *judge; /* NULL if no loop has such a pose */
    int reason;                     /* a slot */
} tp_singular;

/* Mends `response`. `free` has the accelerations if neither joints nor contacts acted, and `points` each point's terms.
 * False without memory. */
bool tp_write_singular(tp_snapshot *snapshot, const tp_expr *free, const tp_row_terms *points, tp_response *response,
                       tp_singular *singular);
/* Once the answers of `lanes` are in the frame. Gives a reason to each that has none, and must fail. */
void tp_mend_singular(const tp_singular *singular, tp_pack *frame, tp_lane_set lanes, int *reasons);
