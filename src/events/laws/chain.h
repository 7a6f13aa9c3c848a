/* What the files that follow an impact at several points share. */
#pragma once

#include "events/laws/impact.h"
#include "events/laws/substep.h"

enum { TP_CHAIN_ORDER = 5 };

/* A state is x, and then these of each point. The second is the rate at which its approach grows. */
enum { TP_DEPTH, TP_HASTENING, TP_IMPULSES, TP_POINT_STATES = TP_IMPULSES + 3 };

/* What a point remembers, as of the step's start. */
typedef struct tp_link {
    double approach, slack, rebound; /* as in tp_compression */
    double rate;                     /* of its gap, in the substep */
} tp_link;

struct tp_chain {
    tp_cluster *c;
    double allowed;
    double wish;                /* the step that error control would take */
    int length;                 /* of a state */
    int order;                  /* of the last trial */
    bool is_stiff;              /* it takes the damping implicitly */
    bool is_tight, has_plastic; /* the first: its substeps take Newton's method */
    double holding, creeping;   /* the damper that holds a point [kg]; the creep of one that sticks, over the substep */
    double fastest;             /* the approach at the start [m/s] */
    tp_link *links;
    tp_blow *blows, *kept_blows;
    bool *was_loaded;
    double *state, *table[TP_CHAIN_ORDER]; /* the trial's result is the table's first row */
};

static inline double *tp_point_state(const tp_chain *s, double *state, int i) {
    return state + s->c->size + TP_POINT_STATES * i;
}

/* The law at one depth and approach speed: the force is elastic max(0, 1 + damping approach). */
typedef struct tp_pressure {
    double elastic, damping;
    double drag; /* the force's slope by the approach, or 0 if that is less [kg/s] */
    double lack; /* by how much the square of the impact's speed is below its floor */
} tp_pressure;

/* compression.c */
tp_pressure tp_pressure_at(const tp_cluster_point *p, const tp_link *link, double depth, double approach);
/* The speed that the work stored in a point would give it. */
double tp_stored_speed(const tp_cluster_point *p, double depth);
/* Brings a point's memory up to the chain's state. `before` is its depth a step ago. */
void tp_remember_compression(const tp_chain *s, int i, double before);
/* The share of the trial step at which some law has a kink that would spoil it; above 1 if that lies ahead. */
double tp_share_to_kink(const tp_chain *s, double h);
