/* What a search needs of a scene's shapes, row by row: their solids, their poses and their motion in a step. */
#pragma once

#include "geometry/manifold.h"
#include "mechanics/groups.h"

typedef struct tp_sides {
    const tp_scene *scene;
    tp_program *measure; /* fills the slots, from the state */
    int *first_slot;     /* of each shape; 0 if it has none */
    int tolerance;       /* a slot [m] */
} tp_sides;

/* A side's frame, and how far its origin moves and it turns in the step, in world axes. */
typedef struct tp_moving_frame {
    tp_pose pose;
    tp_vec shift, turn;
} tp_moving_frame;

/* NULL without memory. */
tp_sides *tp_sides_create(const tp_scene *scene);
/* Gives a shape its slots. `step` is what its body does in a step: the shift and the turn. False without memory. */
bool tp_add_side(tp_sides *sides, int shape, const tp_vec step[2], tp_moving_frame *frame);

typedef struct tp_row_solids tp_row_solids; /* one thread's */

tp_row_solids *tp_row_solids_create(const tp_sides *sides, tp_arena *arena); /* NULL without memory */
void tp_row_solids_destroy(tp_row_solids *solids);
/* Makes the solids of lanes that hold a new row. Gives those for which there is no memory. */
tp_lane_set tp_make_row_solids(tp_row_solids *solids, const tp_pack *frame, tp_lane_set lanes);

/* A shape in one row, as `measure` has left it. Its frame's origin is at `start` plus the pose's shift. */
typedef struct tp_moving_side {
    tp_side side;
    tp_triple start;
    tp_motion pose;
    tp_triple shift, turn; /* in the step */
    double tolerance;
} tp_moving_side;

void tp_read_side(const tp_row_solids *solids, const tp_pack *frame, int lane, int shape, tp_moving_side *side);
/* Of two sides, or two shapes, in the order of the search. It has no slack. */
tp_encounter tp_encounter_between(const tp_moving_side *a, const tp_moving_side *b);
tp_encounter tp_encounter_of(const tp_row_solids *solids, const tp_pack *frame, int lane, const int shape[2]);

/* The lanes in which some search had each finding. */
typedef struct tp_findings {
    tp_lane_set of[TP_SWALLOWED + 1];
} tp_findings;

#define TP_NO_MEMORY_FOR_SOLIDS "there was no memory for the row's solids"
#define TP_NO_ROOM_IN_MANIFOLD                                                                                         \
    "two bodies touch at more points at once than a contact has room for; give their parts contacts of their own"

/* Copies a slot's numbers into one lane of its registers. */
void tp_store_numbers(const double *numbers, int count, tp_pack *registers, int lane);

/* These write one lane of a group's slots: a point of its manifold, or none; and the sides' nearest points, for which
 * `known` may be NULL. */
void tp_fill_slot(const tp_group *group, int slot, const tp_manifold_point *point, tp_pack *frame, int lane);
void tp_vacate_slot(const tp_group *group, int slot, tp_pack *frame, int lane);
void tp_fill_witness(const tp_group *group, const tp_encounter *e, const tp_manifold *known, tp_pack *frame, int lane);
static inline int tp_numbers_slot(const tp_group *group, int slot) {
    return group->numbers_slot + slot * group->slot_size;
}
