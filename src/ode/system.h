/* Equations with events, compiled: the programs, and the slots through which they talk to the code that attends to
 * single lanes.
 *
 * One trial step runs `stage[0]`, `rates`, ..., the last `stage`, `project`, `observe`, and then `commit`. Between the
 * last two, the few lanes that `observe` flagged get scalar attention: switches are located and peaks queued. A step of
 * size 0 evaluates a state afresh, at the start of a row and after a switch that changes the equations. */
#pragma once

#include "driver/driver.h"
#include "kernels/integrate/crossings.h"
#include "kernels/integrate/integrate.h"
#include "ode/method.h"

/* A reserved slot, and the expression that reads it. */
typedef struct tp_register {
    int slot;
    tp_expr value;
} tp_register;

/* A part of a system may be dormant: it then costs nothing, and its registers go stale. It is awake where all masks
 * hold, of which each implies those before. Any may lack a value, and then holds. What wakes it must unsettle. */
typedef struct tp_wake {
    tp_register outer, inner;
    tp_register innermost; /* of a state alone, which seldom wakes */
} tp_wake;

static inline const tp_register *tp_awake(const tp_wake *wake) {
    if (wake->innermost.value) return &wake->innermost;
    return wake->inner.value ? &wake->inner : wake->outer.value ? &wake->outer : NULL;
}

/* A function of time at both ends of the trial step: [0] is the start. */
typedef struct tp_course {
    tp_register value[2], slope[2];
} tp_course;

/* What a function's enclosure says of the trial step. In a tie, two sides of a comparison, or both ends of a signal,
 * are equal to within the tolerance. */
typedef enum tp_doubt {
    TP_CLEAR,       /* nothing is hidden in it */
    TP_CLOSE_TIE,   /* nothing that is more than rounding, in a tie */
    TP_DOUBTED_TIE, /* something may be, in a tie */
    TP_DOUBTED      /* something may be */
} tp_doubt;

typedef struct tp_bound {
    int verdict_slot; /* -1 if there is never any doubt */
    int ties_slot;    /* how many steps a tie has held down */
} tp_bound;

/* How a switch's latched value relates to its level. */
typedef enum tp_switch_kind {
    TP_COMPARISON, /* a mask: the level is negative */
    TP_STAIR,      /* the whole number below the level */
    TP_SIGN,       /* -1, 0 or 1, or TP_PASSING */
    TP_OPAQUE      /* a mask with no level, whose changes are found by bisection */
} tp_switch_kind;

/* A sign at the instant at which its level passes through 0. */
#define TP_PASSING 0.5

/* What a register is set to when a switch changes. */
typedef enum tp_edge_kind { TP_RISES = 1, TP_FALLS = 2, TP_RISES_OR_FALLS = 3 } tp_edge_kind;
typedef struct tp_reset {
    tp_edge_kind on;
    int slot, value_slot;
    tp_expr value;
} tp_reset;

/* Something that stays fixed during a step and changes at a located instant. */
typedef struct tp_switch {
    tp_switch_kind kind;
    tp_expr live, level; /* its true value in the present state, and the continuous function behind that */
    tp_register latched; /* the value that the equations use */
    bool hard;           /* the equations jump with it, so the state is evaluated afresh */
    bool hard_rise;      /* likewise, but only as it becomes true */
    bool is_mode;        /* its level depends on its latched value */
    bool is_trigger;     /* it is never latched: its rise has the client make a jump */
    bool is_slide;       /* it is the mode of sliding along another switch */
    bool drives;         /* the equations read it, and not outputs alone */
    bool timed;          /* something depends on the instant, so `depth` is not enough */
    /* Without a value, or how far past 0 its level may be found. The equations are then continuous with it. */
    tp_register depth;
    bool fades;             /* they stay right if it is true for too long, so its fall needs no locating unless timed */
    tp_register timed_rise; /* without a value, or a mask: something depends on the instant at which it becomes true */
    /* Without a value, or the step to try after it rises [s]. The step from before is taken up again when it falls. */
    tp_register first_step;
    /* While it is true, a rate goes as a fractional power of its level. An error estimate sees a hundredth of what that
     * does to a step which ends near 0, so steps are kept in proportion to their distance from there. */
    bool is_graded;
    tp_wake wake;
    tp_register held; /* without a value, or a mask: the motion slides along its level, so it is not watched */
    int n_resets;
    tp_reset *resets;

    bool is_started; /* the set-up program gives it its value; others start as 0 */
    int live_slot;
    int flag_slot;     /* a mask: the lanes that need a closer look, if their step passes */
    int due_slot[2];   /* of each `at_change`: a mask of the lanes that need it, or 0 if none ever does */
    int rounding_slot; /* of a sign: the size below which its level is rounding */
    const tp_course *course;
    tp_bound bound;
    /* Without values, or its changes since its level was last more than noise; and the noise that chatter has shown. */
    tp_register flips, noise;
} tp_switch;

/* After so many flips, a switch that only outputs read is taken at the ends of steps, until it is more than noise. */
enum { TP_NOISY_FLIPS = 8 };

/* A `max`, or a `min` with its sign turned. */
typedef struct tp_extreme {
    int output;
    tp_expr signal;
    tp_expr holds_end, holds_step; /* masks: its window holds the trial step's end, and all of the step */
    const tp_course *course;
    int flag_slot;     /* a mask: there may be a peak in the step */
    int doubt_slot;    /* a mask: the verdict is not clear */
    int rounding_slot; /* -1, or how much of the value at the step's end may be magnified rounding */
    tp_bound bound;
    tp_register best; /* over the ends of steps; peaks between them go straight to the row */
    int probe_slot;   /* its value, then its slope, from the `peaks` program */
} tp_extreme;

/* The Rosenbrock method, for lanes in which stability would limit explicit steps. */
typedef struct tp_implicit {
    const tp_rosenbrock *method;
    tp_program *rewind;  /* the state to the step's start */
    tp_program *tangent; /* the Jacobian times the seed */
    tp_program *load[TP_MOST_STAGES],
        *advance[TP_MOST_STAGES]; /* a stage's right side, and the state after its solution */
    tp_program *interpolate;
    int n, n_columns;       /* the integrals come last, and nothing depends on them */
    int n_read;             /* the columns that exist without a trace */
    int seed_slot;          /* n_columns, then time's */
    int tangent_slot;       /* n; after the Jacobian they hold df/dt */
    int stage_slot;         /* n for each stage */
    int diagonal_slot;      /* 1 / (gamma h) */
    const int *awake_slots; /* of each variable: the mask that holds while it is awake, or -1 */
    int n_steady;           /* the columns that exist without a trace, and are never dormant */
    const bool *is_cyclic;  /* of each state: no rate reads it, so its column is 0 */
    bool reads_time;
} tp_implicit;

/* The slots of a switch that the motion may slide along: a mask that holds while it does; the mix of its sides; and for
 * a client that gauges that, its derivative and room to keep it. */
typedef struct tp_slide_slots {
    int slides, mix, slope, kept;
} tp_slide_slots;

typedef struct tp_mixing {
    int count;
    const tp_slide_slots *slides;
    tp_program *solve; /* sets the mixes; or corrects them where `acts` holds, if they are gauged */
    tp_program *hold;  /* where `acts` holds, puts the state on the levels; with `leaves`, ready to leave them */
    int acts_slot, leaves_slot;
    /* NULL unless the client's forces answer to the mixes. It sets the first `n_gauged` slots, whose slopes by each mix
     * follow at the stride. */
    tp_program *gauge;
    int gauged_slot, n_gauged, stride;
} tp_mixing;

/* What a client whose state may jump is told after a trial step, and what it answers. */
typedef struct tp_instant {
    tp_lane_set triggered, driven; /* a trigger has risen; another switch that the equations read has changed */
    tp_lane_set jumped;            /* the client answers for the progress of these, so their changes are no chatter */
    tp_lane_set failed;
    int reason[TP_LANES];
} tp_instant;

/* What a client does outside the programs, with a workspace of its own in each thread. */
typedef struct tp_ode_hooks {
    void *(*create)(const void *data, tp_arena *arena); /* NULL without memory */
    void (*destroy)(void *work);
    void (*start)(const void *data, void *work, tp_pack *frame, tp_lane_set fresh);
    /* After switches have changed, and before `commit`. It may change registers, and must then unsettle the lane. */
    void (*attend)(const void *data, void *work, tp_pack *frame, tp_lane_set busy);
    /* Sets the registers that are functions of the state, after `measure`. In a frame of probes, `rows` has the lane of
     * each one's row; else it is NULL. */
    void (*refresh)(const void *data, void *work, tp_pack *frame, tp_lane_set lanes, const int *rows);
    /* The rest are of a client with triggers, which has no `attend`. The first takes the place of `measure` and
     * `refresh` wherever slopes are read: at a step's end, and in the search for a peak. */
    void (*conclude)(const void *data, void *work, tp_pack *frame, tp_lane_set lanes, const int *rows);
    /* May refuse the steps that still stand once switches are located. Gives the lanes whose state may yet jump. */
    tp_lane_set (*vet)(const void *data, void *work, tp_pack *frame, tp_lane_set busy);
    /* After switches have changed, and before `commit`. It may change the state, and must then unsettle the lane. */
    void (*jump)(const void *data, void *work, tp_feed *feed, tp_instant *instant);
    /* Sets the derivatives of what `refresh` gives, along the implicit method's seed. */
    void (*differentiate)(const void *data, void *work, tp_pack *frame, tp_lane_set lanes);
    /* Two rows change lanes. Without this, none does. */
    void (*exchange)(const void *data, void *work, int a, int b);
} tp_ode_hooks;

typedef struct tp_ode_client {
    const tp_ode_hooks *hooks; /* NULL if it has none */
    const void *data;
    const tp_program *measure; /* NULL if nothing needs refreshing */
    bool rates_need_refresh;
    /* NULL, or the part of `refresh` that the rates need. */
    void (*refresh_rates)(const void *data, void *work, tp_pack *frame, tp_lane_set lanes, const int *rows);
    /* What else `refresh` and `conclude` need in a frame of probes: the programs that they run, and a run of slots. */
    const tp_program *programs[4];
    int first_slot, n_slots;
} tp_ode_client;

/* Further systems, outside the frame, that take each row's steps with it and act on it through slots. */
typedef struct tp_satellite_hooks {
    void *(*create)(const void *data, tp_arena *arena); /* NULL without memory */
    void (*destroy)(void *work);
    void (*start)(void *work, tp_lane_set fresh);
    /* After `stage[stage]`, they fill the slots that the rates read; after the last, those that `observe` does too. */
    void (*load)(void *work, tp_pack *frame, tp_lane_set busy, int stage);
    /* After `observe`, they may refuse a step, or lower the next. Gives the lanes whose state they may yet change. */
    tp_lane_set (*judge)(void *work, tp_pack *frame, tp_lane_set busy);
    /* Fills those slots in a frame of probes, whose rows are in the lanes `rows`, and are still in that step. */
    void (*probe)(void *work, tp_pack *frame, int count, const int *rows, bool with_slopes);
    void (*commit)(void *work, tp_pack *frame, tp_lane_set busy); /* just before the rows' */
} tp_satellite_hooks;

typedef struct tp_satellites {
    const tp_satellite_hooks *hooks; /* NULL if there are none */
    const void *data;
    const tp_program *programs[2]; /* that `probe` runs */
} tp_satellites;

typedef struct tp_ode {
    const tp_plan *plan;
    const tp_integrate_kernels *kernels;
    const tp_crossing_kernels *crossings;
    const tp_runge_kutta *method;
    tp_program *stage[TP_MOST_STAGES], *rates, *project, *observe, *commit;
    /* What switches need only as they change, and only as they rise; NULL if none does. In one program, what a point's
     * touch shares with its grip would run for every point. */
    tp_program *at_change[2];
    tp_program
        *fused[TP_MOST_STAGES]; /* in a small system, `stage[s]` and any `rates` after it, while no lane is implicit */
    tp_program *interpolate, *peaks, *series, *trace; /* the first sets the state at `fraction` of the step */
    tp_implicit implicit;                             /* n is 0 if it is never used */
    tp_mixing mixing;
    tp_ode_client client;
    tp_satellites satellites;
    /* NULL, or the client's attention to the lanes whose step of 0 has left every switch up to date. */
    void (*refresh)(const void *context, tp_pack *frame, tp_lane_set lanes);
    const void *refresh_context;

    /* The trial step runs from `start` to `end`, over `step`; `wish` is what error control would take. */
    tp_register start, end, step, wish, fraction;
    /* `observe` sets these four, and scalar attention may change them. */
    tp_register accepted;  /* a mask */
    tp_register next_wish; /* for the next trial */
    tp_register cap;       /* on the next trial, to land on a switch */
    tp_register unsettled; /* a mask: a hard switch has changed */
    /* From `commit`: a mask of rows that are over, and why: a reason, or 0. */
    tp_register over, reason, steps;
    tp_register last_transient; /* the `latched` slot of the last switch with a `first_step` that has risen, or 0 */
    bool may_switch_method;
    tp_register is_implicit, wants_trial; /* masks */
    tp_register stiff_steps, patience;    /* steps that stability has limited, and how many make a lane look stiff */
    tp_register next_look;                /* the count of steps after which stiffness is looked for */
    tp_register blind_trial; /* the count of steps at which the implicit method is tried whatever the look */
    tp_register series_time, series_due; /* of the next point; a mask */
    int tolerance_slot, duration_slot;   /* per row */

    int series_slot, trace_slot;
    bool has_kinks; /* the client's to set: its rates often have one that no switch marks */
    int chatter_reason, stall_reason;
    int n_switches, n_extremes;
    tp_switch **switches;
    int n_wakes;
    int *wake_slots; /* of every mask that wakes a dormant part */
    tp_extreme *extremes;
} tp_ode;

/* Of an implicit step, in explicit ones. */
double tp_implicit_cost(double n_states);

static inline tp_lane_set tp_lane_bit(int64_t lane) { return (tp_lane_set)1 << lane; }

static inline tp_lane_set tp_flagged(const tp_ode *ode, const tp_pack *frame, int slot) {
    return ode->kernels->lanes_where(frame + slot);
}

/* sliding_lanes.c. The lanes that slide along some switch. */
tp_lane_set tp_sliding_lanes(const tp_ode *p, const tp_pack *frame);
/* For a client whose forces answer to the mixes, and which `respond` sets in some lanes. Finds the mixes of lanes that
 * slide, after which the forces are due once more. */
typedef void (*tp_responder)(void *context, tp_pack *frame, tp_lane_set lanes);
void tp_gauge_mixes(const tp_ode *p, tp_pack *frame, tp_lane_set lanes, tp_responder respond, void *context);
/* Before and after it finds them at a state nearby: the second sets their derivatives, and takes them back. */
void tp_keep_mixes(const tp_ode *p, tp_pack *frame);
void tp_difference_mixes(const tp_ode *p, tp_pack *frame, const tp_pack *per_length);

/* These give b if a is NaN. */
static inline double tp_lesser(double a, double b) { return a < b ? a : b; }
static inline double tp_greater(double a, double b) { return a > b ? a : b; }
