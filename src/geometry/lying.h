/* A rounded corner has a ball's K, and crossing edges have that of two cylinders, only while the patch stays on them.
 * An edge or a face that lies nearly flat draws it out. Where the touch knows the whole of that edge, it is stiffer by
 * a factor; docs/convex.md has the equations. Elsewhere its `most_force` is lowered to where that sets in. */
#pragma once

#include "geometry/slot.h"

/* One over the overlap at which an edge takes too much of its corner's load [1/m]. It leaves the corner at the sine
 * `lean` to the other surface, and the corner at its far end is higher by `rise`. Those of several edges add up. */
tp_expr tp_lying_of_edge(tp_expr rounding, tp_expr lean, tp_expr rise);
/* The same, where the far corner is a point only while it leans by less than `most_lean`. */
tp_expr tp_lying_of_listed_edge(tp_expr rounding, tp_expr lean, tp_expr length, double most_lean);
void tp_limit_by_lying(tp_hertz *hertz, tp_expr lying);

/* That sum, of a touch's own edges. */
tp_expr tp_lying_of_touch(const tp_touch *touch);

/* The law of a touch that has edges, at this overlap. Adds to the gradient of ln K. */
tp_elastic_law tp_law_with_edges(const tp_touch *touch, tp_expr depth, tp_pose_gradient *hardening);

/* Of a slot that has the registers of search/lying_edges.h. */
void tp_give_slot_edges(const tp_slot_def *def, tp_touch *touch);
