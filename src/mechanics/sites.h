/* Where shapes lie in their solids, for what is decided once for a study. */
#pragma once

#include "mechanics/scene.h"

/* A shape in its body's frame, or in the world's if that is fixed. */
typedef struct tp_shape_site {
    const tp_shape *shape;
    int owner; /* its body; -1 for all that are fixed */
    tp_mat rotation;
    tp_vec at, centre; /* the latter of its bound */
    tp_expr radius;    /* of its bound; infinite if it has no end */
} tp_shape_site;

/* burial.c */
tp_shape_site tp_site_of_shape(const tp_scene *scene, const tp_shape *shape);
/* NaN if it depends on the row. */
double tp_known_distance(tp_vec a, tp_vec b);

static inline bool tp_is_ball(const tp_shape *s) { return tp_has_surface(s, TP_SURFACE_BALL) && !tp_shape_is_point(s); }
static inline bool tp_is_flat(const tp_shape *s) { return tp_has_surface(s, TP_SURFACE_HALF_SPACE); }
static inline tp_vec tp_normal_at_site(const tp_shape_site *s) { return tp_mat_vec(s->rotation, s->shape->direction); }
