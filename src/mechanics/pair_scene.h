/* A scene of one compliant pair, whose bodies' motion is given. It stands for all the pairs of one kind in a crowd. */
#pragma once

#include "mechanics/solids.h"

/* A shape that another of its body may run into, where the two are not one solid. It is in the body's frame, or in
 * the world's if that is fixed. */
typedef struct tp_neighbour {
    tp_vec at;
    tp_expr slack;  /* within which a point is on it [m] */
    tp_expr radius; /* NULL unless it is a ball */
    int n_sides;
    struct tp_plane *sides; /* as seen from `at` */
    /* Where either is rounded, turned or an ellipsoid, or meets a turned shape: itself, with no vertices. Else NULL. */
    tp_shape *shape;
    bool is_for_turned; /* only against a turned shape, which meets each part of a solid by itself */
} tp_neighbour;

/* seams.c. A mask: the surface of a neighbour that has a `shape` is in the dent at `place`, and faces along `out`. */
tp_expr tp_shares_dent(tp_arena *arena, const tp_neighbour *n, const tp_touch *touch, tp_vec place, tp_vec out);

typedef struct tp_neighbours_of_shape {
    int count;
    tp_neighbour *of;
} tp_neighbours_of_shape;

/* burial.c: those that meet the shape `partner`; or, if that is -1, anything that `shape` meets. */
tp_neighbours_of_shape tp_find_neighbours(const tp_scene *scene, int shape, int partner);

/* Where another line or plane of its solid rises from one. The distance from there, along the surface, is
 * inward . x + offset, in the body's frame, or in the world's if that is fixed. */
typedef struct tp_flat_valley {
    tp_vec inward;
    tp_expr offset;
    tp_expr opening; /* the tangent of half its angle */
} tp_flat_valley;

typedef struct tp_flat_valleys {
    int count;
    tp_flat_valley *of;
} tp_flat_valleys;

/* flat_valleys.c: those in which dents can merge, and whose other side meets the shape `partner` too; or, if that is
 * -1, all that `shape` meets. */
tp_flat_valleys tp_find_flat_valleys(const tp_scene *scene, int shape, int partner);
/* Gives the touches of a pair their shares at those. */
void tp_share_at_flat_valleys(const tp_scene *scene, const tp_pair *pair, tp_touch *touches, int count);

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
    /* Of a faceted side that is searched, else 0: its region's. Its shape then needs no vertices. */
    int n_shapes, n_vertices, most_corners;
    /* As its region has them. A side that meets all by its contour has the type of a profile, and no outline. */
    tp_lobes lobes;
    unsigned forms;
    tp_neighbours_of_shape neighbours;
    tp_flat_valleys valleys;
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
