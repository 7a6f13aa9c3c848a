/* A strip tree (Ballard's) over arcs that follow one another, and a walk over what is near in two of them. */
#pragma once

#include "base/arena.h"
#include "geometry/contour/arc.h"

/* A strip, by the middle, the direction and half the length of its segment. A corner's lies across its mean normal. */
typedef struct tp_strip_node {
    tp_xy centre, axis;
    double half, radius;
} tp_strip_node;

/* Each node halves its run of arcs. Its first child follows it, and its second follows that one's descendants. */
typedef struct tp_strips {
    int count;
    const tp_arc *const *arcs;
    const tp_strip_node *nodes;
} tp_strips;

/* Keeps the list. Without memory it is empty, and the arena tells. */
tp_strips tp_strips_create(tp_arena *arena, const tp_arc *const *arcs, int count);

/* Negative inside. The second is of the root's strip. */
double tp_distance_from_strip(const tp_strip *strip, tp_xy p);
double tp_distance_from_tree(const tp_strips *tree, tp_xy p);

/* Visits the pairs of arcs whose bounds are within `reach`, with no more than their distance. The nearer branch comes
 * first, and a visit may lower the reach. */
typedef struct tp_strip_walk {
    const tp_strips *tree[2];
    tp_xy_motion motion; /* from the first tree's frame to the second's */
    double reach;
    void (*visit)(struct tp_strip_walk *walk, const tp_arc *const arc[2], double distance);
    void *context;
    double most_twist; /* if positive, arcs are passed over whose normals are further than this from opposite [rad] */
    bool has_passed_over;
} tp_strip_walk;
void tp_walk_strips(tp_strip_walk *walk);

/* The arc that is nearest to p, or NULL if there is none. */
const tp_arc *tp_nearest_arc(const tp_strips *tree, tp_xy p, tp_foot *foot);
