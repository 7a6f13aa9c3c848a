/* Without the law of overlaps.h, a dent that passes from a face to a rounded edge goes from one K to the other within
 * its own depth. Elastic bodies take the width of the patch, so the force along the surface would peak far too high. */
#pragma once

#include "mechanics/compliant.h"

/* A mask: that force matters in a group. The arrays have each point's energy for a whole share, and its force. */
tp_expr tp_is_pushed_by_blend(const tp_scene *scene, int group, const tp_contact_latch *latches, const tp_expr *energy,
                              const tp_expr *force);
