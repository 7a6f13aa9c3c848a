/* The levels across which the rates of some states jump. Where the rates on both sides point at one, as those
 * of an integrator that stops at a limit do, the states slide along it at Filippov's mix of the two:
 *
 *     rate = rate_A + beta (rate_B - rate_A),    d level / dt = 0,    0 < beta < 1.
 *
 * Like the builders of expressions, nothing here fails but through the build. */
#pragma once

#include "driver/build.h"
#include "expr/enclosure.h"
#include "expr/notes.h"

typedef struct tp_boundary {
    /* The client's. Side A is where a comparison's level is negative, or where an equality fails. */
    tp_expr choice, value[2]; /* the node that picks the side, and what it is on A and on B */
    tp_expr level;
    tp_expr on_b; /* 1 or 0 */
    bool is_equality;
    void *client;

    tp_expr sense;     /* the sign of the level on A */
    tp_expr *gradient; /* of the level, by each state */
    tp_expr size;      /* of the level's terms */
    tp_map *to_side[2];
    tp_expr *jump; /* B's less A's, of each rate */
    tp_expr steer; /* what those add to the level's rate */
} tp_boundary;

typedef struct tp_boundaries {
    tp_build *build;
    int n_states, count;
    const tp_expr *states;
    tp_expr band; /* two levels are one if they agree to this share of their terms */
    tp_boundary *of;
    tp_map **by_state;
    tp_encloser *sizes;
    tp_notes of_state; /* its entry in `by_state` */
} tp_boundaries;

/* NULL without memory. */
tp_boundaries *tp_boundaries_create(tp_build *build, const tp_expr *states, int n_states, tp_expr band);
/* Says that an input varies, so that it counts in the size of a level; and as at least `least`, which may be NULL. */
void tp_size_input(tp_boundaries *all, tp_expr input, tp_expr least);
/* Does nothing unless the level reads the states. Comparisons on one level, however they are written, change sides
 * together; so each must be added before the jump of anything that reads it is asked for. */
void tp_add_boundary(tp_boundaries *all, tp_boundary given);
/* Sets each one's `jump` and `steer`. The states' rates come first. False without memory. */
bool tp_find_jumps(const tp_boundaries *all, const tp_expr *rates, int count);

/* Whether two levels are written as the same difference, but for its sign; or as one thing less two constants. */
bool tp_are_one_level(tp_expr a, tp_expr b);
bool tp_are_apart(tp_expr a, tp_expr b);
/* A mask: a comparison's level is that of `b`, however it is written. */
tp_expr tp_is_twin(const tp_boundaries *all, const tp_boundary *b, const tp_boundary *twin);

static inline tp_expr tp_jump_across(const tp_boundary *b, tp_expr value) {
    return tp_sub(tp_map_get(b->to_side[1], value), tp_map_get(b->to_side[0], value));
}

/* A mask: the jump brings the level back from either side, if it is great enough. */
static inline tp_expr tp_steers_back(const tp_boundary *b) {
    return tp_gt(tp_mul(b->sense, b->steer), tp_like(b->steer, 0));
}

/* `sum` plus what a change of the states adds to the level. */
tp_expr tp_along_gradient(const tp_boundaries *all, const tp_boundary *b, const tp_expr *change, tp_expr sum);
/* A mask, for a level that is within `reach` of 0: what `value` gains across it goes to 0 with it, as at a kink. */
tp_expr tp_is_continuous(const tp_boundaries *all, const tp_boundary *b, tp_expr value, tp_expr reach);
