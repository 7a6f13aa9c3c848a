/* The programs of the search for rest, and the slots through which search.c steers each lane. */
#pragma once

#include "equilibrium/equilibrium.h"
#include "mechanics/details.h"

struct tp_equilibrium {
    tp_program *start;
    tp_program *newton; /* at the accepted pose: judges it, and gives a step */
    tp_program *move;   /* to the share `along` of that step */
    tp_program *probe;  /* there: the work of the forces along it */
    tp_program *bend;   /* and the rate at which that falls */
    tp_program *commit; /* where `accepts` or `updates` is 1: takes the pose, or the multipliers */
    /* Set by the search. */
    int radius;   /* the step of a body that nothing resists, in its own sizes */
    int hardness; /* of the springs that stand for joints and rigid contacts [N/m] */
    int along, accepts, updates;
    /* From `newton`. */
    int balanced;  /* 1 or 0 */
    int unstable;  /* 0 if the matrix is positive definite; else the reason that names a body */
    int violation; /* of the joints and rigid contacts, in what is allowed */
    int descent;   /* the forces times the step [J] */
    int longest;   /* the share of the step that passes through nothing */
    int fault;     /* 0, or the reason why the search cannot go on */
    int wanderer;  /* the reason that names the body which has gone the furthest */
    /* From `probe` and `bend`. */
    int slope, curvature;
    int n_positions, pose, answer; /* the accepted positions, and where the set-up program reads them */
    int verdict;                   /* where it reads 0, or the reason why there is no rest */
    int contradiction, not_finite; /* reasons */
};

/* The forces on a scene at rest at t = 0, as expressions of its positions. */
typedef struct tp_statics {
    tp_scene *scene;
    tp_map *still;   /* takes expressions there */
    tp_expr *size;   /* of each body: its longest arm [m], per row */
    tp_expr *load;   /* of each body: the sum of the sizes of what acts on it [N] */
    tp_expr *force;  /* for each velocity */
    tp_expr *normal; /* of each point [N] */
    /* Each joint row, and then each point if contact is rigid, is a spring beside a multiplier that is in a slot. */
    int n_multipliers, multiplier_slot;
    tp_expr *carried;       /* by both */
    tp_expr violation;      /* the greatest stretch of a spring [m] */
    tp_expr first_hardness; /* per row */
} tp_statics;

/* statics.c. False without memory. */
bool tp_write_statics(tp_scene *scene, tp_expr hardness, tp_statics *statics);
/* The derivative along a displacement, which has a number for each velocity. */
tp_map *tp_derivative_along(const tp_scene *scene, const tp_expr *step);
/* Minus the derivatives of the forces, made symmetric: n by n for n velocities, with NULL for 0. NULL without memory.
 */
const tp_expr *tp_stiffness_matrix(const tp_statics *statics);
