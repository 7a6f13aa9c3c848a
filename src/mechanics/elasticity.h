/* The elastic part of a penalty contact point: what it does at its overlap, before damping and friction. */
#pragma once

#include "mechanics/compliant.h"

/* A mask that puts a row out of the model, and why. */
typedef struct tp_limit {
    tp_expr broken;
    const char *cause;
} tp_limit;

/* All of it is meant for a closed point, and none of it is masked. */
typedef struct tp_elasticity {
    tp_expr depth, power;  /* d [m], not negative; and d^n */
    tp_expr stiffness;     /* K: the force over d^n */
    tp_expr force, energy; /* along the normal [N], and stored [J] */
    /* The load on the point, over `force`: the derivative of the dent's energy by its depth. Damping and friction go by
     * it. */
    tp_expr share_of_load;
    tp_expr normal_stiffness; /* n K d^(n - 1) [N/m] */
    /* Where K varies along the surface, the rest of the energy's gradient [N]: on side A, at the round side's centre.
     */
    tp_vec centre_force;
    /* By Hertz's theory, and NaN where it has none: the patch's half axes in the plane and across it [m], and the peak
     * pressure over the cube root of the force. */
    tp_expr half_axis[2], pressure_factor;
    bool is_line;               /* then that is the square root */
    tp_pose_gradient hardening; /* of ln K, in a slot whose K changes as it moves; else NULLs */
    tp_pair_load rest;          /* of the gradient, where the law is that of overlaps.h; else NULLs */
    tp_expr shown_stiffness;    /* the signal: K, which an open point has too */
    tp_limit limits[4];         /* past any of them the force stays finite, so that a step gets that far */
} tp_elasticity;

/* That of its contact, unless it is a slice of a line. */
tp_expr tp_point_exponent(const tp_scene *scene, const tp_scene_point *point);

/* The share of a point's force that it is damped and rubs with. It is that of its energy, unless dents merge. */
tp_expr tp_share_of_load(const tp_scene *scene, const tp_scene_point *point);

/* Also requires what Hertz's theory needs of the contact. `latches` has each point's, or is NULL at rest. */
tp_elasticity tp_point_elasticity(const tp_scene *scene, const tp_scene_point *point, const tp_contact_latch *latches);

/* d^n, in a form whose derivative is finite at d = 0. */
tp_expr tp_depth_power(tp_expr depth, tp_expr exponent);
