/* The gradient of ln K with the poses, without which a K that changes as its point moves would do work. */
#pragma once

#include "expr/transform.h"
#include "geometry/geometry.h"

/* With its poses set and the rest 0, it is ready. A map takes room for all of its graph's nodes, so the derivatives are
 * taken in a graph of their own. */
typedef struct tp_hardener {
    const tp_pose *pose[2];
    bool has_begun;
    tp_graph *graph;
    tp_map *in, *out;
    tp_map *shift[3], *turn[2][3]; /* along each axis, and about it */
} tp_hardener;

/* `slope` is as in tp_oblique_hertz. The gradient is 0 where the mask holds. */
tp_pose_gradient tp_hardening_of(tp_hardener *h, const tp_curvature_tensor of[2], tp_curvature_tensor slope,
                                 tp_expr is_void);
/* False if it ran out of memory. */
bool tp_end_hardener(tp_hardener *h);
