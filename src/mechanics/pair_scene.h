/* A scene of one compliant pair, whose bodies' motion is given. It stands for all the pairs of one kind in a crowd. */
#pragma once

#include "mechanics/neighbours.h"
#include "mechanics/solids.h"

/* All that a pair needs to know of one side. */
typedef struct tp_pair_side {
    tp_shape shape;
    tp_pose pose;
    tp_vec linear, angular;
    tp_vec acceleration, alpha;
    tp_vec origin;       /* of the fixed bodies' solid, if the shape is part of that */
    tp_expr length;      /* as a scene's body has it */
    tp_expr mobility;    /* at the start [1/kg] */
    tp_expr island_mass; /* NULL unless the body is free */
    bool is_fixed;
    bool is_convex; /* its solid has one part */
    /* Of a faceted side that is searched, else 0: its region's. Its shape then needs no vertices. */
    int n_shapes, n_vertices, most_corners;
    /* As its region has them. A side that meets all by its contour has the type of a profile, and no outline. */
    tp_lobes lobes;
    unsigned forms;
    tp_surroundings surroundings;
} tp_pair_side;

/* The side that a shape of `scene` is. `acceleration` is of each velocity. */
tp_pair_side tp_side_of_shape(const tp_scene *scene, int shape, bool is_searched, const tp_expr *acceleration,
                              tp_expr island_mass);
/* Its group, if it has one, must be lent its solids. NULL on a failure. */
tp_scene *tp_compliant_pair(tp_build *build, const tp_pair_side side[2], const tp_contact *contact);
/* Gives a map the rates of a side's pose, and of its velocity too if `accelerates`. */
void tp_set_side_rates(tp_map *rates, const tp_pair_side *side, bool accelerates);
/* Adds what the contacts that are left out of a scene put on a body. */
void tp_add_outside_load(tp_scene *scene, int body, tp_load load);
