/* Coulomb's friction on a point that sticks elastically: a spring of Mindlin's stiffness, in series with a slider.
 *
 * Without damping, the friction on side A is -mu f rho, with |rho| <= 1. The spring's stiffness is k = kappa n K d^(n -
 * 1), and it holds the energy (mu K d^n rho)^2 / (2 k). As the depth changes k, rho changes so that this energy is just
 * the work done on the spring. Cycles of load can then ratchet the point along, so one that has crept a little shakes
 * down: its spring splits into a core that stays stuck, and an annulus with the rest of k. docs/mechanics.md derives
 * the equations. */
#pragma once

#include "mechanics/scene.h"

/* What a closed point remembers of its friction. */
typedef struct tp_grip {
    tp_expr slides; /* a mask */
    /* While it sticks, rho d [m], which unlike rho is smooth at the touch; while it slides, rho. It is in world axes,
     * or in a plane its first part is along the tangent, and the others are 0. */
    tp_vec shear;
    /* A mask: it has shaken down; and the d at which k has since been least. */
    tp_expr is_shaken_down, core_depth;
    tp_vec core_lead; /* how much further its core is stretched than the shear says, on that scale */
} tp_grip;

/* The normal force of a closed point. */
typedef struct tp_pressing {
    tp_expr depth;     /* d, not negative */
    tp_expr stiffness; /* K */
    tp_expr force;     /* K d^n */
    tp_expr gain;      /* f / (K d^n) */
    tp_expr damping;   /* alpha [s/m] */
} tp_pressing;

typedef struct tp_sticking {
    tp_vec force;     /* on side A, in the shear's axes */
    tp_expr energy;   /* of the spring [J] */
    tp_vec rate;      /* of the shear */
    tp_vec lead_rate; /* of the core's lead, once it has shaken down */
    tp_expr excess;   /* positive where the point should slide: beyond the limit [m], or the slider's speed [m/s] */
    tp_vec turned;    /* the shear with which the point starts to slide, or to stick, now */
    tp_expr scale;    /* a change in the shear that matters about as much as the point's whole motion */
    tp_vec turning;   /* the spin of the shear's axes [rad/s] */
    tp_vec
        creep_rate; /* of a stuck point that has not shaken down: its motion that is no shear, on the shear's scale */
    tp_expr pace;   /* |d'| over d times the contact's frequency */
} tp_sticking;

/* Whether the contact has this friction, rather than a smooth law or none. */
bool tp_sticks(const tp_contact *contact);
/* kappa */
tp_expr tp_stiffness_ratio(const tp_scene *scene, const tp_scene_point *point);
tp_sticking tp_stick(const tp_scene *scene, const tp_scene_point *point, const tp_grip *grip,
                     const tp_pressing *normal);
/* The `slides` and `shear` of a point that has only just touched, and has been at `gain` since. */
tp_grip tp_grip_at_touch(const tp_scene *scene, const tp_scene_point *point, tp_expr gain);
