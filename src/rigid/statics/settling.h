/* Finds the corrections c of an assembly row at which its gaps miss by nothing, a trial at a time. The misses r(c) are
 * the true gaps less those that the solver expected, so dr/dc = -I but for what the parts' turning adds. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

typedef enum tp_settling_stage {
    TP_CHORD,    /* c + r follows c, for as long as that converges fast */
    TP_RESTART,  /* c leaves the gaps as they are */
    TP_PROBE,    /* c is a hair from the base, to find a column of dr/dc */
    TP_BACKTRACK /* c is on Newton's step from the base */
} tp_settling_stage;

typedef struct tp_settling {
    int n;
    double *corrections; /* of the next trial [m/s] */
    double *misses;      /* for the caller to fill after it */
    double *unmoved;     /* likewise: the corrections that would leave the gaps as they are */

    tp_settling_stage stage;
    double size;        /* what |r| is to stay below: the chord method's bound, and then |r| at the base */
    double hair, share; /* a probe's length, and how much of Newton's step is tried */
    int probes, newton_steps;
    double *base, *base_misses, *step, *left; /* the last is what the step leaves of those misses, to first order */
    double *directions, *effects;             /* the probes' z, and -dr/dc z; the latter are orthonormal */
} tp_settling;

tp_settling tp_settling_create(int points, tp_arena *arena); /* the arena tells of a failure */
void tp_settling_start(tp_settling *settling, double hair);
/* Chooses the next corrections. A trial that was not `solved` has no misses. False if there is no seat to reach. */
bool tp_settle_further(tp_settling *settling, bool solved);
