/* One thread's state in the integrator, and the parts that attend to single lanes. */
#pragma once

#include "ode/system.h"

/* A cubic on [0, 1], by its values and slopes at the ends. */
typedef struct tp_cubic {
    double value[2], rise[2];
} tp_cubic;

/* The switches that change at the end of a trial step that stands. */
typedef struct tp_change {
    const tp_switch *of;
    tp_lane_set lanes;
} tp_change;

typedef struct tp_events {
    tp_trials trials;
    tp_pack margins[4];          /* values and slopes, of a switch that is no comparison */
    tp_lane_set retried, missed; /* lanes that may have retries, and misses */
    tp_lane_set bracketed;       /* lanes that know a time by which some switch has changed */
    double bracket[TP_LANES];
    int retries[TP_LANES];  /* trials in a row that were cut short for a switch */
    int halvings[TP_LANES]; /* steps since it was set, each over half of what was left of it */
    int misses[TP_LANES];   /* brackets in a row whose end came with no change */
    int chatter[TP_LANES];  /* changes in a row with no time between them */
    double changed_at[TP_LANES];
    tp_lane_set passing;                           /* a sign is TP_PASSING */
    tp_lane_set eased;                             /* steps are growing back after a doubt */
    double eased_step[TP_LANES], easing[TP_LANES]; /* the longest step for now [s], and its next growth */
    /* A transient starts when a switch with a `first_step` rises: the lanes in which one has in this step, and the step
     * that error control would have taken before the last [s]. */
    tp_lane_set in_transient;
    double step_before[TP_LANES];
    int n_changes;
    tp_change *changes;
} tp_events;

typedef struct tp_kinks {
    tp_lane_set ahead, refused; /* lanes that near one, and those whose last trial had too much error */
    double before[TP_LANES];    /* the time by which it comes */
} tp_kinks;

/* A look inside a step. Probes wait in a frame of their own, with copies of their steps, until there is a pack. */
typedef struct tp_probe {
    tp_row *row;
    int64_t index;   /* of the extreme, or of the series' point */
    double theta[2]; /* the part of the step that holds the peak */
    tp_cubic cubic;  /* the signal over that part */
    double best, tolerance;
    double rounding; /* to be taken off what is found */
} tp_probe;

typedef struct tp_probes {
    tp_pack *frame;
    tp_probe probes[TP_LANES];
    int lanes[TP_LANES]; /* of their rows */
    void *client, *satellites;
    int count;
    bool any_implicit;
    const int *slots;
    int n_slots[2]; /* that an explicit and an implicit step need */
} tp_probes;

/* How a lane's present run of implicit steps compares with explicit ones. */
typedef struct tp_method_trial {
    double explicit_step, longest_step; /* [s] */
    double credit, gain;                /* explicit steps saved: lately, and in all */
    int64_t steps;
    bool is_blind;
} tp_method_trial;

/* Each row's time is looked at after every so many of its trial steps. */
enum { TP_PROGRESS_PERIOD = 2048 };
typedef struct tp_progress {
    int phase;                           /* of the present trial step */
    tp_lane_set due[TP_PROGRESS_PERIOD]; /* by phase */
    int started[TP_LANES];               /* the phase at which each row did */
    double time[TP_LANES];               /* at the last look [s] */
} tp_progress;

/* regrouping.c must know of whatever a lane keeps here from one step to the next. */
typedef struct tp_ode_work {
    tp_events events;
    tp_kinks kinks;
    tp_instant instant;
    tp_progress progress;
    tp_probes peaks, series;
    int64_t next_point[TP_LANES];
    tp_lane_set untraced; /* rows whose start is not yet recorded */
    double traced_at[TP_LANES];
    tp_lane_set implicit, retesting; /* the second are implicit lanes that try one explicit step */
    tp_method_trial trials[TP_LANES];
    tp_pack *matrix;
    /* The variables in the matrix: those that are awake in some implicit lane. The first `n_awake_states` have columns.
     */
    int *awake, n_awake, n_awake_states;
    int n_slots; /* of the frame */
    tp_pack *side;
    tp_lane_set *woken;  /* for each of the wakes, while the Jacobian is taken: the lanes in which it holds */
    tp_lane_set sliding; /* in this trial step */
    tp_lane_set asleep;  /* idle lanes in which nothing is awake */
    double *signals;
    const tp_ode_hooks *hooks;
    void *client; /* its workspace */
    const tp_satellite_hooks *satellite_hooks;
    void *satellites; /* theirs, or NULL */
} tp_ode_work;

/* step.c. Forgets what these lanes held before. */
void tp_ode_start_lanes(const tp_ode *p, tp_ode_work *work, tp_pack *frame, tp_lane_set fresh);

static inline void tp_refresh(const tp_ode *p, void *client, tp_pack *frame, tp_lane_set lanes, const int *rows) {
    if (!p->client.hooks || !p->client.measure) return;
    tp_run(p->client.measure, frame);
    p->client.hooks->refresh(p->client.data, client, frame, lanes, rows);
}

static inline void tp_refresh_rates(const tp_ode *p, void *client, tp_pack *frame, tp_lane_set lanes) {
    if (p->client.refresh_rates)
        p->client.refresh_rates(p->client.data, client, frame, lanes, NULL);
    else if (p->client.rates_need_refresh)
        tp_refresh(p, client, frame, lanes, NULL);
}

static inline void tp_refresh_with_slopes(const tp_ode *p, void *client, tp_pack *frame, tp_lane_set lanes,
                                          const int *rows) {
    if (p->client.hooks && p->client.hooks->conclude)
        p->client.hooks->conclude(p->client.data, client, frame, lanes, rows);
    else
        tp_refresh(p, client, frame, lanes, rows);
}

/* A client that gauges the mixes does so as it refreshes. */
static inline void tp_mix(const tp_ode *p, tp_pack *frame, tp_lane_set sliding) {
    if (sliding && !p->mixing.gauge) tp_run(p->mixing.solve, frame);
}

/* sliding_lanes.c */
void tp_hold_on_levels(const tp_ode *p, tp_pack *frame, tp_lane_set lanes, bool may_leave);

static inline void tp_run_rates(const tp_ode *p, const tp_ode_work *work, tp_pack *frame, tp_lane_set lanes) {
    tp_refresh_rates(p, work->client, frame, lanes);
    tp_mix(p, frame, work->sliding);
    tp_run(p->rates, frame);
}

static inline tp_cubic tp_cubic_of(const tp_ode *p, const tp_course *course, const tp_pack *frame, int64_t lane) {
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

/* events.c. Takes back the steps that passed a switch by too much, and aims the next ones. */
void tp_locate_switches(const tp_ode *p, tp_events *events, tp_pack *frame, tp_lane_set busy);
/* Then latches what changed in the steps that stand, and gives the lanes in which a switch chatters. */
tp_lane_set tp_apply_changes(const tp_ode *p, tp_events *events, tp_pack *frame);

/* kinks.c. After that, caps the next steps. `lanes` are explicit ones in which no switch has changed, and `passed`
 * those that error control has let through. */
void tp_mind_kinks(const tp_ode *p, tp_kinks *kinks, tp_pack *frame, tp_lane_set lanes, tp_lane_set passed);

/* probes.c */
bool tp_probes_create(const tp_ode *p, tp_probes *probes, const tp_program *program, const tp_compiler *compiler,
                      tp_arena *arena);
void tp_queue_peaks(const tp_ode *p, tp_ode_work *work, tp_feed *feed, tp_lane_set accepted);
void tp_queue_series(const tp_ode *p, tp_ode_work *work, tp_feed *feed, tp_lane_set valid);
void tp_flush_probes(const tp_ode *p, tp_ode_work *work);

/* regrouping.c. Between steps, it may move rows to other lanes. */
void tp_regroup(const tp_ode *p, tp_ode_work *work, tp_feed *feed);

/* mixed.c */
void tp_take_mixed_stages(const tp_ode *p, tp_ode_work *work, tp_pack *frame, tp_lane_set busy);

/* stiffness.c */
/* After `commit`; `advanced` is each lane's progress in that step [s], and is read in implicit and retesting lanes. */
void tp_choose_methods(const tp_ode *p, tp_ode_work *work, tp_feed *feed, const double *advanced);
