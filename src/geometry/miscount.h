/* Shares make one dent of those that merge, but not at the very end of a ridge that runs into a face, or under an
 * ellipsoid in a notch. The energy that the pairs hold is compared there with that of the merged dents. */
#pragma once

#include "geometry/feature_pair.h"

enum { TP_MOST_DENTS = 16 };

/* The closed pairs that have the same feature of side `mate` as the pair `first`, deepest first. */
typedef struct tp_dents {
    const tp_feature_pair *first;
    int mate, count;
    tp_pair_state of[TP_MOST_DENTS];
} tp_dents;

/* Whether a pair that is closed could come to such a place before its list is made again. */
bool tp_has_loose_end(const tp_feature_pair *pair, const tp_side side[2]);
/* Whether such a pair is there now. */
bool tp_may_be_miscounted(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b);
/* Takes in a closed pair, if it has the same feature. */
void tp_add_dent(tp_dents *dents, const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b);
/* The sides are those of the first pair. */
bool tp_are_miscounted(const tp_dents *dents, const tp_side side[2]);
