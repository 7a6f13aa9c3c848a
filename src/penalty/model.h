/* A scene compiled for the penalty integrator: its programs, and the slots through which they talk to the code that
 * attends to single lanes.
 *
 * One trial step runs `stage[0]`, `rates`, ..., `stage[5]`, `project`, `observe`, and then `commit`. Between the last
 * two, the few lanes that `observe` flagged get scalar attention: switches are located and peaks queued. A step of size
 * 0 evaluates a state afresh, at the start of a row and after a switch that changes the equations. */
#pragma once

#include "kernels/integrate/integrate.h"
#include "mechanics/driver.h"

enum { TP_STAGES = 6 };

/* A reserved slot, and the expression that reads it. */
typedef struct tp_register {
    int slot;
    tp_expr value;
} tp_register;

/* A function of time at both ends of the trial step: [0] is the start. */
typedef struct tp_course {
    tp_register value[2], slope[2];
    int flag; /* a mask slot: the lanes that need a closer look */
} tp_course;

/* Something that stays fixed during a step and changes at a located instant: a comparison, a floor, a touch. */
typedef struct tp_switch {
    tp_expr live;        /* its true value in the present state */
    tp_register latched; /* the value that the equations use */
    int live_slot;
    tp_course margin; /* not negative while the latched value is right */
    bool hard;        /* the equations jump with it, so the state is evaluated afresh */
    bool timed;       /* an output or an equation depends on the instant. A touch alone needs only a small depth */
    bool timed_onset; /* an output depends on the instant at which a touch begins, but not on that at which it ends */
    bool displaces;   /* a body's prescribed position may jump with it */
    int contact;      /* of a touch, else -1 */
    /* Of a touch whose shapes both end, else without a value: a part of the way through them [m], per row. If either is
     * driven, also their greatest relative acceleration at the step's ends [m/s^2]. */
    tp_register thickness, surge;
    tp_register damping; /* a touch's latched damping; slot -1 if that is constant */
    int new_damping_slot;
} tp_switch;

/* The work done on a pair of polygons or boxes, against the elastic energy that it holds. */
typedef struct tp_account {
    tp_register scale, carried, unbalanced; /* as in tp_contact_latch */
    tp_register work;                       /* of the elastic forces, since the pair closed [J] */
    tp_register level, phase;               /* what the work has stayed near [J], and for how long [rad] */
    /* The most energy at stake since the pair closed, and in the row; and its last steady load times its size [J]. */
    tp_register stake, row_stake, steady_stake;
    tp_register in_use; /* a mask: there is something to settle */
    int flag;           /* a mask slot: that, or the pair is closed */
    int integral, step_work_slot;
    int energy_slot, load_slot, power_slot; /* its tp_strain */
    tp_expr closed, next_stake;             /* in `observe` */
    int next_stake_slot;
    /* Per row: the pair's reduced mass, the greatest load that is light for it, and its smaller shape's size. */
    tp_register mass;
    int light_load_slot, size_slot;
} tp_account;

/* A `max`, or a `min` with its sign turned. */
typedef struct tp_extreme {
    int output;
    tp_expr signal;
    tp_expr holds_end, holds_step; /* masks: its window holds the trial step's end, and all of the step */
    tp_course course;
    tp_register best; /* over the ends of steps; peaks between them go straight to the row */
    int probe_slot;   /* its value, then its slope, from the `peaks` program */
} tp_extreme;

/* The Rosenbrock method, for lanes in which stability would limit explicit steps. */
typedef struct tp_implicit {
    tp_program *rewind;                               /* the state to the step's start */
    tp_program *tangent;                              /* the Jacobian times the seed */
    tp_program *load[TP_STAGES], *advance[TP_STAGES]; /* a stage's right-hand side, and the state after its solution */
    tp_program *interpolate;
    int n, n_columns;  /* the integrals come last, and nothing depends on them */
    int n_read;        /* the columns that exist without a trace */
    int seed_slot;     /* n_columns, then time's */
    int tangent_slot;  /* n; after the Jacobian they hold df/dt */
    int stage_slot;    /* TP_STAGES times n */
    int diagonal_slot; /* 1 / (gamma h) */
    bool reads_time;
} tp_implicit;

typedef struct tp_penalty {
    const tp_plan *plan;
    const tp_integrate_kernels *kernels;
    tp_program *stage[TP_STAGES], *rates, *project, *observe, *commit;
    tp_program *fused[TP_STAGES]; /* in a small model, `stage[s]` and any `rates` after it, while no lane is implicit */
    tp_program *interpolate, *peaks, *series, *trace; /* the first sets the state at `fraction` of the step */
    tp_implicit implicit;                             /* n is 0 if it is never used */

    /* The trial step runs from `start` to `end`, over `step`; `wish` is what error control would take. */
    tp_register start, end, step, wish, fraction;
    /* `observe` sets these four, and scalar attention may change them. */
    tp_register accepted;  /* a mask */
    tp_register next_wish; /* for the next trial */
    tp_register cap;       /* on the next trial, to land on a switch */
    tp_register unsettled; /* a mask: a hard switch has changed */
    /* From `commit`: a mask of rows that are over, and why: a reason, or 0. */
    tp_register over, reason, steps;
    bool may_switch_method;
    tp_register is_implicit, looks_stiff; /* masks */
    tp_register stiff_steps, patience;    /* steps that stability has limited, and how many make a lane look stiff */
    tp_register next_look;                /* the count of steps after which stiffness is looked for */
    tp_register series_time, series_due;  /* of the next point; a mask */
    /* Per row. */
    int tolerance_slot, duration_slot;
    int depth_slot;  /* the overlap within which a touch counts as located [m] */
    int impact_slot; /* two a contact: the first step of an impact at 1 m/s, and the power of the speed in it */

    int series_slot, trace_slot;
    int chatter_reason;
    int n_switches, n_extremes;
    tp_switch *switches;
    tp_extreme *extremes;

    int n_accounts;
    tp_account *accounts;
    int most_mass_slot;    /* per row: that of the heaviest free body */
    tp_register displaced; /* a mask: bodies have been put where they are, so the accounts take their energy as given */
} tp_penalty;

/* Of an implicit step, in explicit ones. */
double tp_implicit_cost(const tp_penalty *p);

void tp_penalty_compile(tp_build *build, const tp_driver_options *options, tp_compiled *compiled);
