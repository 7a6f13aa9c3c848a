/* Solves one row of an assembly study: the impulses with which the closed points all end the step touching. */
#pragma once

#include "rigid/statics/contact_set.h"

typedef enum tp_seating {
    TP_SEATED,
    TP_NEEDS_PULL,  /* the contacts close only if one pulls, or with another in overlap */
    TP_CANNOT_CLOSE /* no motion closes them all */
} tp_seating;

enum { TP_NO_FINGER = -1 };

typedef struct tp_closing {
    /* Given: for each point of the set that belongs to a finger, that finger's first closed point. A finger advances as
     * that point needs, and takes its other points with it. */
    int *lead;

    tp_seating seating;
    bool form_closure;
    double *impulses; /* of each closed point: the least non-negative ones if seated, else those of `any_sign` */
    double *any_sign; /* the least impulses that close the contacts */
    /* Once the contacts can close, the first rows of the set's `loads` are the equations on the impulses, and its
     * `bounds` the inequalities: p >= 0 for each closed point, then the open points that p can move. */
    int n_bounds;
    int blocked; /* an open point that ends in overlap whatever the impulses, or -1 */

    int *indices; /* scratch */
    double *entries, *dense;
} tp_closing;

/* For up to so many points, of which so many are closed. The arena tells of a failure. */
tp_closing tp_closing_create(int points, int closed, tp_arena *arena);
/* Leaves the motion in the set, which closes the independent contacts if not all can close. */
tp_trouble tp_close_contacts(tp_closing *closing, tp_contact_set *set);
