/* Motion along a switch with which a force or a state's rate jumps. While the rates on both sides point at its level,
 * whatever reads the switch is Filippov's mix of the two,
 *
 *     value = A + beta (B - A),    0 < beta < 1,
 *
 * with the beta that holds the level at 0. That is a mode of its own, whose start and end are located. beta is a
 * register, which is solved for before each stage, so accelerations and reactions follow from it as from any force. */
#pragma once

#include "ode/boundaries.h"
#include "ode/details.h"

/* In tolerances of a level's terms: how far it may be from 0, and how far from another, to count as on it. */
#define TP_SLIDING_BAND 100

typedef struct tp_slide {
    int boundary;
    bool is_signed; /* the equations test both sides of it, as sign() does, so its 0 is a case of its own */
    bool moves_bodies;
    tp_register slides, mix; /* a mask; and beta less that of the latched side */
    tp_expr beta;
    tp_expr mix_slope;  /* NULL, or the register in which a client that gauges the mix has its derivative */
    tp_expr solved_mix; /* NULL, or the mix as a function of the state */
} tp_slide;

typedef struct tp_sliding {
    tp_boundaries *boundaries;
    int count, n_forces;
    tp_slide *slides;
    tp_expr *forces; /* the parts of them that are mixed */
} tp_sliding;

static inline const tp_boundary *tp_boundary_of(const tp_sliding *all, const tp_slide *slide) {
    return &all->boundaries->of[slide->boundary];
}

/* sliding.c. Mixes the integrands, which start no slide of their own. */
void tp_mix_integrands(tp_ode_writer *w);

/* Of a slide whose level the mix can steer. */
typedef struct tp_slide_equation {
    tp_slide *slide;
    const tp_boundary *on;
    tp_map *by_mix;
    int order;
    tp_expr derivative[3]; /* of the level, from order 0 */
    tp_expr size;          /* of the level, for `observe` */
    tp_register steer;     /* what the whole jump adds to the last derivative; NaN if that is of no use */
    tp_expr *moves;        /* and what it adds to each state's rate */
    /* NULL, or a mask: a contact holds the level whatever the mix; and the change of the mix that is then due. */
    tp_expr is_blocked, relief;
    tp_register has_left; /* without a value, or a mask: it has ended, and no time has passed since */
} tp_slide_equation;

typedef struct tp_slide_equations {
    tp_ode_writer *w;
    tp_mixing *out;
    int count;
    tp_slide_equation *of;
    /* The LU factors of the last derivatives' slopes by the mixes, with the pivots inverted. */
    tp_expr *factors;
} tp_slide_equations;

static inline tp_expr tp_is_sliding(const tp_slide_equation *e) { return e->slide->slides.value; }

static inline tp_expr tp_last_derivative(const tp_slide_equation *e) { return e->derivative[e->order]; }

/* sliding_equations.c. Finds them, and writes `solve`. False if there are none, or without memory. */
bool tp_write_mix_equations(tp_slide_equations *s);
/* From what each last derivative has too much, to the changes of the mixes that cancel it. */
void tp_cancel_by_mixes(const tp_slide_equations *s, tp_expr *x);
