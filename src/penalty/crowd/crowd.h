/* The contacts of a crowded scene, compiled. Its pairs are sorted into kinds. Each kind is a system of equations of its
 * own, in whose frames a lane is a pair: its bodies' motion is copied in from the row, and its loads are added up. */
#pragma once

#include "mechanics/envelopes.h"
#include "mechanics/solids.h"
#include "ode/system.h"

/* Whose totals a pair adds to: its sources', and its row's. */
enum { TP_OF_ITS_ROW = TP_PAIR_SOURCES, TP_PAIR_TARGETS };
/* When a number is known: at the row's start, at each stage, or once the loads at a step's end are. */
typedef enum tp_timing { TP_AT_SET_UP, TP_AT_STAGE, TP_AT_END, TP_TIMINGS } tp_timing;

/* What is added up over pairs. A body has the first six, along its directions, and the row has the energy. */
typedef enum tp_total {
    TP_SUM_FORCE = TP_DIRECTIONS,
    TP_SUM_VECTOR,
    TP_SUM_FRICTION = TP_SUM_VECTOR + 3,
    TP_SUM_POINTS = TP_SUM_FRICTION + 3,
    TP_SUM_ENERGY,
    TP_MOST_FORCE,
    TP_MOST_PRESSURE,
    TP_MOST_DEPTH,
    TP_MOST_NEARNESS, /* -gap */
    TP_NEAREST_POINT_SLIP,
    TP_NEAREST_POINT_STIFFNESS,
    TP_TOTALS
} tp_total;

/* The totals of all bodies, then of the contacts, then of the row, are one array. Each is followed by its slope. */
static inline int tp_total_index(int owner, int total) { return 2 * (owner * TP_TOTALS + total); }

typedef struct tp_pair_input {
    int slot, source, place; /* the last is among the source's numbers of that timing */
} tp_pair_input;

typedef struct tp_pair_output {
    int slot, target, place; /* the last is in the target's totals */
    /* Unless it is summed, it counts only in the pair with the greatest value in this slot, which is kept in that
     * place. Else -1. */
    int leader_slot, leader_place;
} tp_pair_output;

typedef struct tp_pair_system {
    const tp_compiler *compiler;
    const tp_program *set_up;
    const tp_ode *ode;
    const struct tp_group *group; /* NULL unless its pairs are searched */
    int n_inputs[TP_TIMINGS], n_outputs[TP_TIMINGS];
    tp_pair_input *inputs[TP_TIMINGS];
    tp_pair_output *outputs[TP_TIMINGS];
    /* If the study reads a gap: how near the pair may have come within the trial step, if nearer than at its start, as
     * -gap; and when [s]. */
    int dip_slot, dip_time_slot;
    int n_points;
    int *closed_slots;    /* of each point */
    int depth_slot;       /* the greatest of a closed point, or -1 m */
    int indentation_slot; /* an input: its contact's, before this step [m] */
    int invalid_slot;     /* from its set-up program: a reason, or 0 */
} tp_pair_system;

/* A slot of the row that gets a total, which starts from `empty`. */
typedef struct tp_delivery {
    int index, slot;
    double empty;
} tp_delivery;

typedef struct tp_pair_crowd {
    const tp_ode *ode; /* the rows' */
    const tp_model *model;
    const tp_solids *solids;
    const tp_kinds *sorted;
    tp_pair_system *kinds;

    /* The sources' numbers are adjacent slots of the row, by timing. These programs fill those of the last two. */
    tp_program *measure[TP_TIMINGS];
    int numbers_slot, first_number[TP_TIMINGS + 1];
    int (*first_of_source)[TP_TIMINGS];
    int n_deliveries[TP_TIMINGS];
    tp_delivery *deliveries[TP_TIMINGS];
    bool is_observed; /* the study reads more of the contacts than the motion that they cause */

    const bool *needs_nearest; /* NULL, or of each contact: the study reads its nearest pair, however far apart */

    const tp_envelopes *envelopes;
    tp_program *envelop;
    tp_register skin;     /* how far a shape may move while its row's list of pairs holds [m] */
    int speed_slot;       /* of each envelope's centre, at most [m/s] */
    int indentation_slot; /* of each body: the least recent indentation of the contacts that press on it [m] */
    tp_register failure;  /* a reason, or 0 */
    int memory_reason;
} tp_pair_crowd;

/* listing.c. The lanes to leave idle, so that a thread has room for its rows' pairs once they lie in a pile. */
tp_lane_set tp_lanes_beyond_memory(const tp_pair_crowd *crowd);

/* stepping.c. Their data is a tp_pair_crowd. */
extern const tp_satellite_hooks tp_crowd_hooks;
