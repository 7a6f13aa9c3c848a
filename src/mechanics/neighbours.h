/* In `penalty`, the shapes of a body whose dents may run into each other where no search makes one surface of them. */
#pragma once

#include "mechanics/scene.h"

/* In the body's frame, or in the world's if that is fixed. */
typedef struct tp_neighbour {
    tp_expr index; /* among the scene's shapes */
    tp_vec at;
    tp_expr slack;  /* within which a point is on it [m] */
    tp_expr radius; /* NULL unless it is a ball */
    int n_sides;
    struct tp_plane *sides; /* of a half-space or a `convex`, as seen from `at` */
    tp_shape *shape;        /* itself, with no vertices; NULL for a ball or a half-space */
    bool is_for_turned;     /* only a turned shape, which meets each part by itself, would count a dent twice */
    bool is_floor;          /* it is a half-space, beside another or a faceted shape */
} tp_neighbour;

/* Of one shape, or of the region that it leads. */
typedef struct tp_surroundings {
    int n_neighbours, n_strangers;
    tp_neighbour *neighbours;
    tp_expr *strangers; /* the indices of its partners' neighbours that it does not meet */
} tp_surroundings;

/* Of each shape. NULL without memory. */
const tp_surroundings *tp_find_surroundings(const tp_scene *scene);

/* seams.c. Gives the touches of a pair their shares of the dents that they have in common with neighbours, or marks
 * them as miscounted. They are the slots of `group`, unless that is NULL. */
struct tp_group;
void tp_merge_dents(const tp_scene *scene, int contact, const tp_pair *pair, const struct tp_group *group,
                    tp_touch *touches, int count);
