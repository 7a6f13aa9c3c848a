/* One thread's state in a rigid scene, and the parts that attend to single rows. */
#pragma once

#include "events/laws/impact.h"
#include "events/system.h"

/* One lane of a frame. */
typedef struct tp_lane {
    tp_pack *frame;
    int64_t index;
} tp_lane;

static inline double *tp_at(tp_lane lane, int slot) { return &lane.frame[slot].lane[lane.index]; }
static inline bool tp_holds(tp_lane lane, tp_register mask) { return lane.frame[mask.slot].bits[lane.index] != 0; }
static inline void tp_set_mask(tp_lane lane, tp_register mask, bool holds) {
    lane.frame[mask.slot].bits[lane.index] = holds ? -1 : 0;
}

/* A point, and the lanes in which it is listed. */
typedef struct tp_listed_point {
    int index;
    tp_lane_set lanes;
} tp_listed_point;

/* How a row's events have come of late. */
typedef struct tp_event_pace {
    int events, stalls; /* since each of the next two times */
    double since, stalled_at;
    double last_span;      /* the time that the last such count of events took */
    int steps_left, burst; /* of time steps; and how many it takes the next time that events are too thick */
    double jolted_at;
    int trials; /* since the next time */
    double tried_at;
} tp_event_pace;

typedef struct tp_rigid_work {
    const tp_rigid_system *system;
    tp_cluster cluster;
    tp_problems *problems;
    tp_chain *chain;
    struct tp_features *features; /* NULL if no pair is searched */
    double *x;                    /* one for each velocity */

    int n_listed, n_left; /* the second are a lane's points that are not yet in a cluster */
    tp_listed_point *listed;
    int *left, *parent, *velocity_of, *column_of, *joint_of;

    /* Lanes that are to have an event once their switches have settled; that have had none; that take time steps; that
     * are to have an impact without a collision; and whose clusters no longer suit their modes. */
    tp_lane_set pending, fresh, stepping, jolting, stale;
    tp_lane_set creeping;              /* some slip in space is not yet under way */
    tp_lane_set lacks_memory, cleared; /* the second are idle, and have no points */
    tp_event_pace pace[TP_LANES];
} tp_rigid_work;

static inline tp_lane_set tp_lanes_with(const tp_rigid_work *work, const tp_pack *frame, tp_register mask) {
    return tp_flagged(work->system->ode, frame, mask.slot);
}

/* clusters.c. Notes which points are listed in these lanes, and gives the lanes that have any. */
tp_lane_set tp_list_points(tp_rigid_work *work, const tp_pack *frame, tp_lane_set lanes, bool with_seated);
/* Starts on a lane's clusters. False if it has too many points. */
bool tp_begin_clusters(tp_rigid_work *work, tp_lane lane);
/* Fills the work's cluster with the next, whose joints are then eliminated; or gives false. At an event their rank is
 * found, and the cluster gets its blocks. */
bool tp_next_cluster(tp_rigid_work *work, tp_lane lane, bool at_event);
/* Writes a vector in the axes of the points' rows to the slots of its velocities. It spoils `x`. */
void tp_put_motion(const tp_rigid_work *work, tp_lane lane, double *x, int first_slot);

/* smooth.c. Writes a point's forces, its levels and what it hands on of its slip. */
void tp_put_results(const tp_rigid_work *work, tp_lane lane, const tp_cluster_point *p);
void tp_refresh_forces(const void *system, void *work, tp_pack *frame, tp_lane_set lanes, const int *rows);
void tp_differentiate_forces(const void *system, void *work, tp_pack *frame, tp_lane_set lanes);
void tp_conclude_forces(const void *system, void *work, tp_pack *frame, tp_lane_set lanes, const int *rows);

/* event.c. Gives these lanes their impacts and their next modes, and unsettles them. */
void tp_take_events(tp_rigid_work *work, tp_feed *feed, tp_lane_set lanes, tp_instant *instant);
/* Takes away a point's mode and forces. */
void tp_open_point(const tp_point_slots *point, tp_lane lane);
/* The length of a time step whose error is within the tolerance [s]. */
double tp_time_step(const tp_rigid_system *system, tp_lane lane);
