/* The edges about a pair of rounded features that may come to lie on the other side: see geometry/lying.h. */
#pragma once

#include "geometry/feature_pair.h"

/* An edge can lie on a ridge within this cosine. Beyond it, the ridge's own curvature keeps the patch short. */
#define TP_ALONG_RIDGE 0.87

/* The registers that follow the fences of a compliant slot of rounded solids: the flattest edges that leave its point,
 * each with a length of 0 if there is none, and whole if both its ends are over a face; and how long the patch may be.
 */
enum {
    TP_LYING_SIDE,
    TP_LYING_DIRECTION,
    TP_LYING_LENGTH = TP_LYING_DIRECTION + 3,
    TP_LYING_IS_WHOLE,
    TP_LYING_EDGE_SIZE
};
enum { TP_LYING_EDGES = 3, TP_LYING_ROOM = TP_LYING_EDGES * TP_LYING_EDGE_SIZE, TP_LYING_SIZE };

void tp_write_lying(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b,
                    double numbers[TP_LYING_SIZE]);
