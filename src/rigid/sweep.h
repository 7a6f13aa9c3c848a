/* Goes through a crowd's pairs, and runs their kinds' programs on those that are near, a pair to a lane. */
#pragma once

#include "rigid/manifolds.h"

/* Pairs of one kind. For `fill`, those of each row come in the crowd's order, from batch to batch too: once, or if
 * they are searched, once for each point of their manifold. */
typedef struct tp_batch {
    const tp_crowd_kind *kind;
    int count;
    int pair[TP_LANES], row[TP_LANES]; /* of each lane; a row is given by its own lane */
    int name[TP_LANES];                /* of a manifold's point */
    tp_contact_site site[TP_LANES];    /* of one whose pair has siblings */
} tp_batch;

static inline bool tp_has_siblings(const tp_crowd *crowd, int pair) {
    const int *shape = crowd->pairs[pair].shape;
    return crowd->capacities[pair] && (crowd->shapes[shape[0]].has_siblings || crowd->shapes[shape[1]].has_siblings);
}

typedef struct tp_sweep {
    tp_pack *frame;
    /* NULL to take the pairs that may touch within the step, and give them to `fill`. Else, for each contact, a slot
     * that `take` may lower: the pairs that may be no further apart go to `look`. The slot 0 stands for no pairs. */
    const int *within;
    void (*prepare)(void *context, const tp_batch *batch); /* before the program runs; may be NULL */
    void (*take)(void *context, const tp_batch *batch);    /* after */
    void *context;
    tp_manifolds *manifolds; /* NULL if no pair is searched */
    tp_findings *findings;   /* of the searches for `fill` */
} tp_sweep;

typedef struct tp_sweeper tp_sweeper; /* one thread's */

tp_sweeper *tp_sweeper_create(const tp_crowd *crowd, tp_arena *arena); /* NULL without memory */
void tp_sweep_rows(tp_sweeper *sweeper, const tp_sweep *sweep, tp_lane_set rows);
