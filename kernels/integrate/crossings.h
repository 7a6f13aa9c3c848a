/* Where switches' margins pass 0, in the trial steps of some lanes. */
#pragma once

#include "base/isa.h"
#include "base/pack.h"

#include <stdbool.h>

/* How a method's steps near a graded switch, where an acceleration goes as the time from it to the power 1.5. Before a
 * fall, let c be the change in speed that is to come, as a share of the speed. A step over the share G of the time left
 * has an error of about c G^8 times a constant, and one over all of it far more. */
typedef struct tp_grading {
    double first;         /* the share of the switch's `first_step` to take after a rise */
    double per_tolerance; /* the c G^8 that is allowed */
    double steepest;      /* the greatest G, but for the last step */
    double last;          /* the c that the last step may have, in tolerances */
} tp_grading;

/* Each lane's trial step, and what its switches ask of the next. */
typedef struct tp_trials {
    tp_pack resolution, window;      /* of t, and how late a switch may be found [s] */
    tp_pack retry;                   /* infinite, or the step to take in this one's place [s] */
    tp_pack earliest, latest;        /* how long before the step's end its timed changes came [s] */
    const tp_pack *step, *next_wish; /* the second is what error control would take after it [s] */
    const tp_pack *tolerance;
    tp_pack *cap; /* the most to take after it [s] */
} tp_trials;

/* A function that is not negative while a switch's latched value is right, at both ends of the step. */
typedef struct tp_margin {
    const tp_pack *value[2], *slope[2];
    const tp_pack *is_true;    /* NULL, or a mask: the margin is the negative of those */
    const tp_pack *depth;      /* NULL, or how far past 0 it may be found */
    const tp_pack *timed_rise; /* NULL, or a mask: it is timed unless it is true */
    bool timed;                /* its instant matters, whatever the depth */
    bool fades;                /* where it is true, no step need end on its change */
    const tp_grading *grading; /* NULL, or how steps close in on its change where it is true */
} tp_margin;

typedef struct tp_crossing_kernels {
    /* Sets the trials' packs, from where their steps end and what error control would take [s]. */
    void (*begin)(tp_trials *trials, const tp_pack *end, const tp_pack *wish);
    /* Caps the next step of lanes that near the switch. */
    void (*look_ahead)(tp_trials *trials, const tp_margin *margin, tp_lane_set lanes);
    /* Of lanes with a change to locate, gives those that passed it by too much, and lowers their `retry`. */
    tp_lane_set (*look_back)(tp_trials *trials, const tp_margin *margin, tp_lane_set lanes);
} tp_crossing_kernels;

TP_DECLARE_KERNELS(tp_crossing_kernels, tp_crossing);
