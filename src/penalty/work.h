/* One thread's state in the penalty integrator, and the parts that attend to single lanes. */
#pragma once

#include "penalty/model.h"

/* A cubic on [0, 1], by its values and slopes at the ends. */
typedef struct tp_cubic {
    double value[2], rise[2];
} tp_cubic;

/* The switches that change at the end of a lane's trial step. */
typedef struct tp_change {
    int32_t index;
    tp_lane_set lanes;
} tp_change;

typedef struct tp_events {
    tp_lane_set bracketed; /* lanes that know a time by which some switch has changed */
    double bracket[TP_LANES];
    int retries[TP_LANES]; /* trials in a row that were cut short for a switch */
    int misses[TP_LANES];  /* brackets in a row whose end came with no change */
    int chatter[TP_LANES]; /* changes in a row with no time between them */
    double changed_at[TP_LANES];
    tp_lane_set touched; /* by this step */
    /* Each lane's last touch, and the step that error control would have taken before it [s]. */
    const tp_switch *last_touch[TP_LANES];
    double flight_step[TP_LANES];
    int n_changes;
    tp_change *changes;
} tp_events;

/* A look inside a step. Probes wait in a frame of their own, with copies of their steps, until there is a pack. */
typedef struct tp_probe {
    tp_row *row;
    int64_t index;   /* of the extreme, or of the series' point */
    double theta[2]; /* the part of the step that holds the peak */
    tp_cubic cubic;  /* the signal over that part */
    double best, tolerance;
} tp_probe;

typedef struct tp_probes {
    tp_pack *frame;
    tp_probe probes[TP_LANES];
    int count;
    bool any_implicit;
    const int *slots;
    int n_slots[2]; /* that an explicit and an implicit step need */
} tp_probes;

/* How a lane's present spell of implicit steps compares with explicit ones. */
typedef struct tp_spell {
    double explicit_step; /* [s] */
    double credit, gain;  /* explicit steps saved: lately, and in all */
} tp_spell;

typedef struct tp_penalty_work {
    tp_events events;
    tp_probes peaks, series;
    int64_t next_point[TP_LANES];
    tp_lane_set untraced; /* rows whose start is not yet recorded */
    double traced_at[TP_LANES];
    tp_lane_set implicit;
    tp_spell spells[TP_LANES];
    tp_pack *matrix;
    double implicit_cost; /* of a step, in explicit ones */
    double *signals;
} tp_penalty_work;

static inline tp_lane_set tp_lane_bit(int64_t lane) { return (tp_lane_set)1 << lane; }

static inline tp_lane_set tp_flagged(const tp_penalty *p, const tp_pack *frame, int slot) {
    return p->kernels->lanes_where(frame + slot);
}

static inline tp_cubic tp_cubic_of(const tp_penalty *p, const tp_course *course, const tp_pack *frame, int64_t lane) {
    double h = frame[p->step.slot].lane[lane];
    return (tp_cubic){{frame[course->value[0].slot].lane[lane], frame[course->value[1].slot].lane[lane]},
                      {h * frame[course->slope[0].slot].lane[lane], h * frame[course->slope[1].slot].lane[lane]}};
}

/* c[0] + c[1] x + c[2] x^2 + c[3] x^3 */
static inline void tp_cubic_powers(const tp_cubic *cubic, double c[4]) {
    double change = cubic->value[1] - cubic->value[0];
    c[0] = cubic->value[0];
    c[1] = cubic->rise[0];
    c[2] = 3 * change - 2 * cubic->rise[0] - cubic->rise[1];
    c[3] = cubic->rise[0] + cubic->rise[1] - 2 * change;
}

/* These give b if a is NaN. */
static inline double tp_lesser(double a, double b) { return a < b ? a : b; }
static inline double tp_greater(double a, double b) { return a > b ? a : b; }

/* events.c. Takes back the steps that passed a switch by too much, and aims the next ones. */
void tp_locate_switches(const tp_penalty *p, tp_events *events, tp_pack *frame, tp_lane_set busy);
/* Then latches what changed in the steps that stand, and gives the lanes in which a switch chatters. */
tp_lane_set tp_apply_changes(const tp_penalty *p, tp_events *events, tp_pack *frame);

/* balance.c. After the changes, in a model that has accounts. */
void tp_balance_accounts(const tp_penalty *p, tp_pack *frame, tp_lane_set busy);

/* probes.c */
bool tp_probes_create(const tp_penalty *p, tp_probes *probes, const tp_program *program, const tp_compiler *compiler,
                      tp_arena *arena);
void tp_queue_peaks(const tp_penalty *p, tp_penalty_work *work, tp_feed *feed, tp_lane_set accepted);
void tp_queue_series(const tp_penalty *p, tp_penalty_work *work, tp_feed *feed, tp_lane_set valid);
void tp_flush_probes(const tp_penalty *p, tp_penalty_work *work);

/* stiffness.c */
void tp_take_mixed_stages(const tp_penalty *p, tp_penalty_work *work, tp_pack *frame, tp_lane_set implicit);
/* After `commit`; `advanced` is each lane's progress in that step [s], and is read in implicit lanes alone. */
void tp_choose_methods(const tp_penalty *p, tp_penalty_work *work, tp_feed *feed, const double *advanced);
