/* The shapes of a body that run into each other where no search makes one surface of them. */
#pragma once

#include "mechanics/scene.h"

/* In the body's frame, or in the world's if that is fixed. */
typedef struct tp_neighbour {
    tp_expr index; /* among the scene's shapes */
    tp_expr leads; /* 1 if a dent that lies on both is its own, else 0 */
    tp_vec at;
    tp_expr slack;  /* within which a point is on it [m] */
    tp_expr radius; /* NULL unless it is a ball */
    int n_sides;
    struct tp_plane *sides;               /* of a half-space or a `convex`, as seen from `at` */
    const struct tp_catalogue *catalogue; /* in place of those, of a sharp one that is fine */
    tp_shape *shape;                      /* itself, with no vertices; NULL for a ball or a half-space */
    bool is_for_turned; /* only a turned shape, which meets each part by itself, would count a dent twice */
    bool is_floor;      /* it is a half-space, beside another or a faceted shape */
} tp_neighbour;

/* Of one shape, or of the region that it leads. */
typedef struct tp_surroundings {
    int n_neighbours, n_strangers;
    tp_neighbour *neighbours;
    tp_expr *strangers; /* the indices of its partners' neighbours that it does not meet */
    bool is_in_world;   /* its body is fixed */
} tp_surroundings;

/* Of each shape, in `penalty`. NULL without memory. */
const tp_surroundings *tp_find_surroundings(const tp_scene *scene);

/* In a rigid analysis: the parts that may bury its edges, if the scene has turned shapes. */
tp_surroundings tp_covers_of(const tp_scene *scene, int shape);
/* For a crowd's pair. The source gets copies of its own, since a pattern's numbers are replaced. */
struct tp_pair_source;
void tp_add_surroundings(struct tp_pair_source *source, tp_surroundings *own);

/* With its place and its surface alone. */
tp_neighbour tp_surface_of_shape(const tp_scene *scene, const tp_shape *shape);

/* heights.c. How far a place is outside it, near its surface [m]. The arena tells of a failure. */
tp_expr tp_height_over_neighbour(tp_arena *arena, const tp_neighbour *n, tp_vec place);
/* A mask: the shape on the other side of the pair meets it. */
tp_expr tp_is_met_by(const tp_surroundings *mate, const tp_neighbour *n);
/* Of a shape that meets `mate` by zones. NULL if it is alone, or without memory. */
const struct tp_rest_of_solid *tp_rest_beside(const tp_scene *scene, const tp_shape *shape, const tp_surroundings *own,
                                              const tp_shape *mate, const tp_surroundings *of_mate);

/* seams.c. Gives the touches of a pair their shares of the dents that they have in common with neighbours, or marks
 * them as miscounted. They are the slots of `group`, unless that is NULL. */
struct tp_group;
void tp_merge_dents(const tp_scene *scene, int contact, const tp_pair *pair, const struct tp_group *group,
                    tp_touch *touches, int count);
/* By a factor that has no gradient. */
void tp_scale_share(tp_touch *touch, tp_expr factor);
