/* Shares make one dent of those that merge, but not where convex edges meet in an inside corner, or where a seam of two
 * regions ends in a pit. The energy that the pairs hold is compared there with that of the merged dents. */
#pragma once

#include "geometry/feature_pair.h"

enum { TP_MOST_DENTS = 16 };

typedef struct tp_dent {
    const tp_feature_pair *pair; /* NULL on a plane, which needs no slot */
    const tp_face *face;         /* of side 1, or NULL */
    tp_pair_state state;
} tp_dent;

/* The closed pairs that have the same feature of side `mate` as the pair `first`, deepest first. */
typedef struct tp_dents {
    const tp_feature_pair *first;
    int mate, count;
    tp_dent of[TP_MOST_DENTS];
} tp_dents;

typedef enum tp_dent_count { TP_DENTS_ARE_APART, TP_DENTS_MAY_MERGE, TP_DENTS_ARE_MISCOUNTED } tp_dent_count;

/* Whether a feature of side `mate` could be at such a place, in this pair. */
bool tp_may_be_miscounted(const tp_feature_pair *pair, int mate);
/* Takes in a closed pair, if it has the same feature. */
void tp_add_dent(tp_dents *dents, const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b);
/* The sides are those of the first pair. */
tp_dent_count tp_count_dents(tp_dents *dents, const tp_side side[2], const tp_motion *a_to_b);
