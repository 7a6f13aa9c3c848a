/* What `forces` and `assembly` share: the scene's constraints at its initial state, worked out over lanes; their way
 * into a contact set, a row at a time; and the way of the answer back into signals. */
#pragma once

#include "rigid/jacobian.h"
#include "rigid/record.h"
#include "rigid/slots.h"
#include "rigid/statics/contact_set.h"

/* Where a number of the initial state is: in a slot, or here if all rows have the same. */
typedef struct tp_snapshot_cell {
    int slot; /* -1 for a constant */
    double value;
} tp_snapshot_cell;

static inline double tp_cell_value(tp_snapshot_cell cell, const tp_pack *frame, int lane) {
    return cell.slot < 0 ? cell.value : frame[cell.slot].lane[lane];
}

/* A joint row is closed, or open if it is redundant. */
typedef enum tp_standing { TP_ABSENT, TP_OPEN, TP_CLOSED } tp_standing;

/* A tp_condition but for its row, as expressions of time and state. */
typedef struct tp_row_terms {
    tp_expr standing; /* of a point */
    tp_expr offset, noise;
} tp_row_terms;

typedef struct tp_snapshot_row {
    int width, velocity[TP_BLOCK_WIDTH];
    tp_snapshot_cell g[TP_BLOCK_WIDTH], size, standing, offset, noise;
    int point, load; /* a point's index in the scene, and the slot of its load */
} tp_snapshot_row;

typedef struct tp_snapshot {
    tp_scene *scene;
    tp_map *initially;
    tp_mass_root *roots;
    tp_slotting *slotting;               /* NULL if no pair is searched */
    tp_program *fill;                    /* the cells that depend on the search */
    int no_memory, no_room, starts_deep; /* its reasons */

    int n_points; /* those that take part in some row */
    tp_snapshot_row *joints, *points;
    tp_snapshot_cell allowance;
    tp_expr fault; /* the reason why a row is not to be solved, or 0 */
    tp_snapshot_cell fault_cell;
    int reasons[TP_TROUBLE_COUNT];

    /* The answer: slots of x and G'p, and as expressions the change of each velocity and the loads, in SI units. */
    int change_slot, applied_slot;
    tp_expr *change, *point_load;
    const tp_expr *joint_load;
    tp_vec *no_friction; /* of each point */

    tp_recorder recorder;
    const tp_program *observe, *trace;
    int signal_slot;
} tp_snapshot;

/* Compiling, in this order. Those that give a bool give false on a failure, which the build tells. */
bool tp_snapshot_begin(tp_snapshot *snapshot, tp_build *build);
/* Fails the rows in which the mask `broken` holds at the start, unless an earlier fault does. */
void tp_snapshot_fault(tp_snapshot *snapshot, tp_expr broken, int reason);
/* The fault that the state, or one of `free_motion` (a value for each velocity), is not finite. */
void tp_snapshot_require_finite(tp_snapshot *snapshot, const tp_expr *free_motion);
/* `joints` has the terms of each joint row, and `points` those of each point, whose `allowance` is per row. */
bool tp_snapshot_pose(tp_snapshot *snapshot, const tp_row_terms *joints, const tp_row_terms *points, tp_expr allowance);
void tp_snapshot_watch(tp_snapshot *snapshot, const tp_response *response, tp_expr step,
                       const tp_driver_options *options, tp_compiled *compiled);

/* Keeps an expression's value at the start of each row. */
tp_snapshot_cell tp_snapshot_keep(const tp_snapshot *snapshot, tp_expr value);
/* The size of the terms in a constraint's rate at `twists`, however the bodies are turned. */
tp_expr tp_rate_size(const tp_scene *scene, const tp_constraint *constraint, const tp_twist *twists);
/* What the applied forces do to the body's free velocities in unit time; the gyroscopic term is left out. */
tp_twist tp_applied_acceleration(const tp_scene_body *body);

/* One thread's. */
typedef struct tp_snapshot_work {
    tp_contact_set set;
    tp_slotter *slotter;
    tp_findings findings;
    tp_lane_set lacks_memory;
    double *entries, *signals;
    int *load_slot; /* of each point in the set */
    int64_t next_time[TP_LANES];
    int reason[TP_LANES];
} tp_snapshot_work;

/* The arena tells of a failure. */
tp_snapshot_work tp_snapshot_work_create(const tp_snapshot *snapshot, tp_arena *arena);
/* Searches the lanes, which hold new rows, and fills their cells. */
void tp_snapshot_search(const tp_snapshot *snapshot, tp_snapshot_work *work, tp_pack *frame, tp_lane_set lanes);
/* Fills the set from a lane. Gives 0, or the reason why the row cannot be solved. */
int tp_snapshot_take(const tp_snapshot *snapshot, tp_snapshot_work *work, const tp_pack *frame, int lane);
/* Puts the set's answer in the lane, with `loads` on the closed points; NULL for none. */
void tp_snapshot_put(const tp_snapshot *snapshot, const tp_snapshot_work *work, const double *loads, tp_pack *frame,
                     int lane);
/* Hands the set's LCP to the feed, if it wants problems. This spoils the set's answer. */
void tp_snapshot_list(tp_snapshot_work *work, const tp_feed *feed, int lane);
/* Takes in the present state of the lanes whose reason is 0. */
void tp_snapshot_observe(const tp_snapshot *snapshot, tp_snapshot_work *work, tp_feed *feed);
