/* The points of a crowded scene that are within reach, row by row. Each has a block, whose numbers lie
 * together in the row's own memory. What a step found is remembered for the next, and for the signals. */
#pragma once

#include "rigid/manifolds.h"
#include "rigid/stepper.h"

typedef struct tp_near tp_near; /* one thread's */

/* What few studies need of a point. */
typedef struct tp_near_place {
    double kept[TP_KEPT_NUMBERS]; /* if a signal asks for a force */
    tp_contact_site site;         /* if its pair has siblings */
} tp_near_place;

typedef struct tp_near_point {
    const tp_crowd_kind *kind;
    int pair;        /* in the crowd; a row's points are in this order */
    int index, name; /* among its kind's points; and in its manifold, if it has one */
    bool sticks;     /* known only if a signal asks for a slip */
    double impulse[3],
        load[3]; /* the next step starts from the first; the signals read the second, after any sharing */
    tp_near_place *place;
} tp_near_point;

typedef struct tp_near_faults {
    tp_lane_set not_finite, no_room;
    tp_findings findings;
} tp_near_faults;

tp_near *tp_near_create(const tp_stepper *stepper, tp_arena *arena); /* NULL without memory */
void tp_near_destroy(tp_near *near);
/* Readies lanes that hold a new row. Gives those for which there is no memory. */
tp_lane_set tp_near_start(tp_near *near, const tp_pack *frame, tp_lane_set lanes);
tp_manifolds *tp_near_manifolds(const tp_near *near); /* NULL if no pair is searched */

/* Lists the points, for the present leeways, and adds to the flags that are `raised`. */
tp_near_faults tp_near_list(tp_near *near, tp_pack *frame, tp_lane_set lanes, tp_lane_set raised[TP_FLAGS]);
/* Lists a row's blocks, and gives their number. They last until the next call. */
int tp_near_blocks(tp_near *near, int lane, tp_listed *listed);
/* Gives more leeway to the bodies that the answer took beyond theirs. Gives the lanes in which that brings a point
 * within reach which the answer would close. */
tp_lane_set tp_near_widen(tp_near *near, tp_pack *frame, tp_lane_set lanes);

/* Multiplies the impulses that a row's next step starts from. */
void tp_near_scale(tp_near *near, int lane, double factor);
/* These end a step that was solved: the first before its loads are shared, and the second after. */
void tp_near_keep_impulses(tp_near *near, tp_lane_set lanes);
void tp_near_remember(tp_near *near, const tp_pack *frame, tp_lane_set lanes);
/* Exchanges the impulses that the signals see, at each remembered point, with `loads`. */
void tp_near_swap_loads(tp_near *near, int lane, double (*loads)[3]);
const tp_near_point *tp_near_remembered(const tp_near *near, int lane, int *count);
