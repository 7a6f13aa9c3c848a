/* Constraints as rows over scaled velocities. With W = C C' the inverse mass matrix, velocities change by C x, and a
 * row J becomes G = J C. The mass matrix is then the identity, and the normal matrix is G G'. */
#pragma once

#include "kernels/cone/contact.h"
#include "mechanics/scene.h"

/* A body's block of C. */
typedef struct tp_mass_root {
    tp_vec linear; /* the diagonal */
    tp_mat angular;
    tp_expr mobility; /* per row: about the largest inverse mass that a force on the body meets [1/kg] */
} tp_mass_root;

/* A velocity and a spin, or any other pair with a body's six directions; in world axes. */
typedef struct tp_twist {
    tp_vec linear, angular;
} tp_twist;

typedef struct tp_scaled_row {
    int width;
    int velocity[TP_BLOCK_WIDTH]; /* every free velocity of the two bodies, ascending */
    tp_expr g[TP_BLOCK_WIDTH];
} tp_scaled_row;

tp_mass_root tp_body_mass_root(const tp_scene *scene, int body);
/* Whether a body's inertia is the same about every axis that it can turn about, in every row. */
bool tp_is_isotropic(const tp_scene *scene, int body);

/* `roots` has one for each body, here and below. */
tp_scaled_row tp_scale_row(const tp_scene *scene, const tp_mass_root *roots, const tp_constraint *constraint);
/* G G' of one row. */
tp_expr tp_row_weight(tp_graph *graph, const tp_scaled_row *row);
/* C x, one for each velocity, from the build's arena. NULL without memory. */
tp_expr *tp_unscale(const tp_scene *scene, const tp_mass_root *roots, const tp_expr *x);

/* The body's part of a vector over the free velocities; 0 in its other directions. */
tp_twist tp_body_twist(const tp_scene *scene, int body, const tp_expr *velocities);
/* The reverse: writes the free directions of `twist`. */
void tp_set_body_twist(const tp_scene *scene, int body, tp_twist twist, tp_expr *velocities);
tp_twist tp_twist_sum(tp_twist a, tp_twist b);
/* `factor` times the accelerations that a force and a torque give a body. */
tp_twist tp_respond(const tp_scene_body *body, tp_expr factor, tp_vec force, tp_vec torque);
/* A constraint's rate if the bodies move at `twists`, one for each. */
tp_expr tp_rate_at(const tp_constraint *constraint, const tp_twist *twists);
