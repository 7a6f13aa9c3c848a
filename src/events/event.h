/* What the rounds of an event share. */
#pragma once

#include "events/work.h"

/* A slip stops within a few `still` of 0; so many times that is a standstill. */
#define TP_STANDSTILL 4
/* The share of a time step whose loads set off an impact without a collision. */
#define TP_JOLT_STEP 1e-2

typedef struct tp_event {
    tp_rigid_work *work;
    const tp_rigid_system *system;
    tp_feed *feed;
    tp_instant *instant;
    tp_lane_set lanes; /* that go on */
    tp_lane lane;      /* in hand */
} tp_event;

static inline double tp_event_value(const tp_event *e, tp_register of) { return *tp_at(e->lane, of.slot); }
static inline tp_lane_set tp_event_bit(const tp_event *e) { return tp_lane_bit(e->lane.index); }
static inline double tp_event_tolerance(const tp_event *e) { return *tp_at(e->lane, e->system->ode->tolerance_slot); }
static inline double tp_event_time(const tp_event *e) { return tp_event_value(e, e->system->ode->end); }
static inline bool tp_is_first_event(const tp_event *e) { return e->work->fresh & tp_event_bit(e); }

static inline const tp_contact_slots *tp_contact_of(const tp_event *e, const tp_cluster_point *p) {
    return &e->system->contacts[e->system->scene->points[p->index].contact];
}

/* event.c. With `on_jam: stop`, a jam ends the row normally, in its present state. */
void tp_fail_event(tp_event *e, int reason);
bool tp_event_is_solved(tp_event *e, tp_cone_verdict verdict); /* else the row fails */
/* Runs `attend` on each cluster of the listed points in these lanes. */
void tp_for_clusters(tp_event *e, tp_lane_set lanes, void (*attend)(tp_event *e));
/* Has an open point touch again this share of the skin further in, at the latest. */
void tp_let_part(const tp_event *e, const tp_cluster_point *p, double share);

/* separation.c. Undoes overlap, and lists the points that touch. */
void tp_separate(tp_event *e);

/* striking.c. After a cluster's impact, if it has one, brings the points that are all but at rest to rest. They alone
 * stay listed. */
void tp_change_velocities(tp_event *e);

/* choice.c. Gives those points their modes, or the forces of a time step. */
void tp_give_modes(tp_event *e);
