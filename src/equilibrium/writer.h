/* What the files that write the search's programs share. Those that give a bool give false without memory. */
#pragma once

#include "equilibrium/system.h"
#include "mechanics/details.h"

typedef struct tp_rest_writer {
    tp_build *build;
    tp_scene *scene;
    tp_equilibrium *out;
    bool is_compliant;
    tp_expr zero;
    tp_map *still; /* takes expressions to rest at t = 0 */
    int pose;      /* the slots of the accepted positions */

    tp_expr *size; /* of each body: its longest arm [m], per row */
    tp_expr *load; /* of each body: the sum of the sizes of what acts on it [N] */
    tp_expr span;  /* the size of the terms that a position is a sum of [m] */
    /* Of each velocity. */
    int *body_of;
    tp_expr *arm;   /* the length for a unit of it */
    tp_expr *mass;  /* its entry in M */
    tp_expr *force; /* along it, the viscous one aside */
    tp_expr *step;  /* in slots, from `step_slot` */
    tp_expr *way;   /* from the anchor; NULL without friction */
    int step_slot;

    tp_expr *pressing; /* of each point: its normal force for a whole share [N]; if rigid, negative while it is open */
    tp_expr violation; /* the greatest stretch of a spring that stands for something rigid [m] */
    int n_springs;
    struct tp_shear_spring *springs; /* of the points that have friction */
    tp_quat *turns;                  /* of each body, from the anchor */
} tp_rest_writer;

static inline tp_expr tp_held(const tp_rest_writer *w, int slot) {
    return tp_slot(w->build->compiler, slot, TP_PER_STEP);
}

/* A new slot, which `program` sets to `value`. */
static inline int tp_give(const tp_rest_writer *w, tp_program *program, tp_expr value) {
    int slot = tp_reserve(w->build->compiler, 1);
    tp_assign(program, slot, value);
    return slot;
}

/* In `commit`, sets a slot where the search's flag in the slot `flag` is 1. */
static inline void tp_commit_where(const tp_rest_writer *w, int flag, int slot, tp_expr value) {
    tp_assign(w->out->commit, slot, tp_select(tp_truth(tp_held(w, flag)), value, tp_held(w, slot)));
}

static inline tp_expr tp_if_filled(const tp_scene_point *point, tp_expr value, tp_expr otherwise) {
    return point->touch.is_used ? tp_when(point->touch.is_used, value, otherwise) : value;
}

/* What a vector over the velocities has of a body's translation, from direction 0, or of its turn, from 3. */
static inline tp_vec tp_body_part(const tp_rest_writer *w, const tp_expr *of, int body, int first) {
    const int *velocity = w->scene->bodies[body].velocity + first;
    tp_vec part;
    for (int k = 0; k < 3; k++) part.at[k] = velocity[k] >= 0 ? of[velocity[k]] : w->zero;
    return part;
}

/* statics.c. Fills in all from `size` on. */
bool tp_write_statics(tp_rest_writer *w);
/* The derivative along a displacement, which has a number for each velocity. Friction is held as it is. */
tp_map *tp_derivative_along(const tp_scene *scene, const tp_expr *step);
/* Minus those derivatives of the forces: n by n for n velocities, with NULL for 0. NULL without memory.
 */
tp_expr *tp_stiffness_matrix(const tp_rest_writer *w);

/* increments.c */
bool tp_write_anchor(tp_rest_writer *w);
/* How far the material at the end of one of a point's arms has come from the anchor. */
tp_vec tp_way_of_material(const tp_rest_writer *w, const tp_scene_point *point, int side);

/* friction.c. Adds it to the loads, and writes `weigh` and `rub`, if the scene has any. */
bool tp_write_friction(tp_rest_writer *w, tp_load *loads);
/* Adds the tangential springs to a stiffness matrix. */
void tp_add_shear_stiffness(const tp_rest_writer *w, tp_expr *matrix);
/* Adds what friction gains with the normal forces, which is not symmetric. */
void tp_add_friction_coupling(const tp_rest_writer *w, tp_expr *matrix);
/* step' matrix step, for each of those two parts. */
tp_expr tp_shear_stiffness_along(const tp_rest_writer *w, const tp_expr *step);
tp_expr tp_friction_coupling_along(const tp_rest_writer *w, const tp_expr *step);
/* The step over the share of it at which the first point that slides would turn back. */
tp_expr tp_over_first_reversal(const tp_rest_writer *w, const tp_expr *step);
/* The greatest turn from the anchor of a body on which a contact's friction acts [rad]. */
tp_expr tp_turn_under_friction(const tp_rest_writer *w);
/* Sets the points' part of the build's `rest`, and has `finish` fill its slots. */
void tp_hand_on_friction(const tp_rest_writer *w, tp_expr *of_points);

/* preload.c. Sets the preloads in the build's `rest`, and writes `release`. */
void tp_hand_on_preloads(const tp_rest_writer *w, tp_expr *of_contacts, tp_expr *of_points);

/* bounds.c. The share of a step that passes through nothing; and what else ends or checks the search. */
tp_expr tp_longest_share(const tp_rest_writer *w, const tp_expr *step);
void tp_write_faults(const tp_rest_writer *w);
bool tp_write_groups(const tp_rest_writer *w);
tp_expr tp_body_reason(const tp_rest_writer *w, int body, const char *what);
