/* The plain, immutable data that a study compiles to. A parameter's name stands for its expression, so expressions here
 * have no inputs but draws, t, signals and reduced values, and constants are folded. */
#pragma once

#include "plan/lookup.h"
#include "plan/model.h"
#include "plan/signal.h"

#include <stddef.h>

typedef enum tp_role { TP_ROLE_CONSTANT, TP_ROLE_DERIVED, TP_ROLE_SWEPT, TP_ROLE_RANDOM, TP_ROLE_TABLE } tp_role;

typedef struct tp_parameter {
    const char *name, *unit; /* the unit is "" if unknown, here and below */
    const char *description; /* for people, as in "normal, mean 10 mm, sd 0.05 mm" */
    tp_role role;            /* TP_ROLE_CONSTANT ones are not in a tp_row */
    tp_expr value;
} tp_parameter;

/* One number that the sampler gives each row, in the order that the parameters are written. */
typedef struct tp_draw {
    int parameter;
    /* Random: a probability strictly between 0 and 1. Swept: levels[k], or k itself where `levels` is NULL.
     * From a table: levels[replicate]. */
    int64_t n_levels;
    const double *levels;
} tp_draw;

typedef enum tp_method {
    TP_METHOD_RANDOM,
    TP_METHOD_LHS,
    TP_METHOD_SOBOL,
    TP_METHOD_SALTELLI,
    TP_METHOD_TABLE,
    TP_METHOD_RARE
} tp_method;

typedef struct tp_correlation {
    int draw[2];
    double value;
    tp_origin origin;
} tp_correlation;

/* An output whose mean is wanted to this relative half-width of its 95% interval, at every point. */
typedef struct tp_goal {
    int output;
    double precision;
} tp_goal;

/* A number that is negative where one comparison of a rare event holds. The event holds where all margins of some
 * branch are. */
typedef struct tp_margin_term {
    tp_expr value; /* over reduced values */
    int branch;    /* they ascend */
} tp_margin_term;

/* Row = point * replicates + replicate. Of the sweeps that make a point, the first varies slowest. */
typedef struct tp_design {
    tp_method method;
    tp_origin origin;
    uint64_t seed;
    int64_t samples;
    int64_t replicates; /* `samples`; in saltelli, that many groups A, B, AB_1, ... of (random draws + 2) rows */
    int64_t points, rows;
    int n_draws, n_correlations;
    const tp_draw *draws;
    const tp_correlation *correlations;
    /* With goals, a run ends once it has met them, and `samples` is its cap. That of `rare` is its event. */
    int n_goals;
    const tp_goal *goals;
    const struct tp_proposals *proposals; /* NULL, or those that a finished run of `rare` found */
    uint64_t identity;                    /* a checksum of what the study's text says, but for where a run ends */
} tp_design;

typedef enum tp_analysis_type {
    TP_ANALYSIS_NONE,
    TP_ANALYSIS_PENALTY,
    TP_ANALYSIS_TIMESTEP,
    TP_ANALYSIS_FORCES,
    TP_ANALYSIS_ASSEMBLY,
    TP_ANALYSIS_RIGID
} tp_analysis_type;
/* Whether its steps are of any length, and end on located events. */
static inline bool tp_locates_events(tp_analysis_type type) {
    return type == TP_ANALYSIS_PENALTY || type == TP_ANALYSIS_RIGID;
}

typedef enum tp_integrator { TP_INTEGRATOR_AUTO, TP_INTEGRATOR_EXPLICIT, TP_INTEGRATOR_IMPLICIT } tp_integrator;
typedef enum tp_scheme { TP_SCHEME_STEWART_TRINKLE, TP_SCHEME_MOREAU } tp_scheme;

typedef struct tp_analysis {
    tp_analysis_type type;
    tp_origin origin;
    tp_expr duration; /* 0 in `forces` and `assembly` */
    tp_expr tolerance, step, gap_tolerance;
    tp_expr max_step, max_steps; /* NULL if not given */
    tp_expr stop;                /* a mask over t and signals, or NULL */
    tp_expr outside;             /* NULL, or the part of `stop` that holds where a table is left */
    int stop_watch;              /* as a tp_output's `watch` */
    tp_expr pause;               /* NULL, or a control: a time at which a step of `penalty` must end */
    tp_integrator integrator;
    tp_scheme scheme;
    int facets; /* 0 for the exact cone */
    bool stop_on_jam;
    bool starts_at_rest; /* from the equilibrium that is nearest the given pose */
    bool is_static;      /* the study's type is `equilibrium`: `penalty` from there, for no time */
} tp_analysis;

typedef enum tp_reducer {
    TP_REDUCE_NONE, /* a plain expression */
    TP_REDUCE_FINAL,
    TP_REDUCE_INITIAL,
    TP_REDUCE_MAX,
    TP_REDUCE_MIN,
    TP_REDUCE_MEAN,
    TP_REDUCE_RMS,
    TP_REDUCE_INTEGRAL,
    TP_REDUCE_FIRST,
    TP_REDUCE_COUNT,
    TP_REDUCE_DURATION,
    TP_REDUCE_EVENT /* the value as a condition comes to hold */
} tp_reducer;

/* How a watch fails its row. */
typedef enum tp_watch_rule {
    TP_FAILS_NEVER,
    TP_FAILS_OUTSIDE,  /* if it is the number of a table, from 1 */
    TP_FAILS_IN_IMPACT /* if it is NaN: it integrates the rate of the state whose name it has */
} tp_watch_rule;
#define TP_OUTSIDE_TABLE                                                                                               \
    "the table '%s' is read outside its range, %.10g to %.10g; extend it, or give it 'outside: hold' or 'repeat'"

typedef struct tp_output {
    const char *name, *unit;
    const char *description; /* as in "max of hit.force" */
    tp_origin origin;
    tp_reducer reducer;
    /* Over t and signals, and a mask in first, count and duration. A plain expression is over reduced values. */
    tp_expr value;
    tp_expr from, to; /* NULL for the start and the end */
    int watch;        /* 0, or the index of the `first` that finds when this one's condition is undefined */
    /* Of an event: its mask, and which one counts, from 1; NULL for the last. The time of an nth follows its watch. */
    tp_expr when, nth;
    tp_watch_rule fails;
    bool is_of_model; /* a watch that a session needs too */
} tp_output;

typedef struct tp_series {
    const char *name, *unit;
    tp_expr value;
} tp_series;

/* All that it takes to make the plan again, with no other file. */
typedef struct tp_source {
    const char *path;
    const char *text; /* UTF-8, as written */
    int n_settings;
    const char *const *settings; /* NAME=EXPR, from --set */
    int64_t samples;             /* from --samples; 0 if not given */
    bool has_seed;
    uint64_t seed;
    const char *table; /* the design table as UTF-8, or NULL */
    /* The data files that the study names, or NULL. Each is a line with its length in bytes and its name, and then its
     * text. */
    const char *files;
    /* The parameters that take a caller's values, as from a design table. */
    int n_given;
    const char *const *given;
    const double *values; /* n_given x samples */
    /* Of a run that ended at its goals: its samples, else 0; and the numbers of its proposals. */
    int64_t reached, n_proposed;
    const double *proposed;
} tp_source;

/* Numbers of a row that plain code works out from others, where expressions would be too many. */
struct tp_arena;
typedef struct tp_derivation {
    int n_nodes, n_inputs, n_results;
    const tp_expr *nodes; /* all that the inputs are made of, arguments first */
    const tp_expr *inputs;
    const void *data;
    void *(*create_work)(const void *data, struct tp_arena *arena); /* one thread's; NULL without memory */
    void (*work_out)(const void *data, void *work, const double *inputs, double *results);
} tp_derivation;

typedef struct tp_plan {
    tp_source source;
    const char *title; /* "" if none */
    tp_design design;
    tp_model model;
    tp_analysis analysis;
    /* Their results are draws, which follow the design's own in this order. Only the model reads them. */
    int n_derivations, n_derived;
    tp_derivation *derivations;
    int n_parameters, n_varying, n_rules, n_signals, n_outputs, n_series, n_warnings, n_unused;
    const tp_parameter *parameters;
    const tp_rule *rules;     /* per-row ranges; the first that a row breaks makes it invalid_parameters */
    const tp_signal *signals; /* all that this model has in this analysis, used or not */
    const tp_output *outputs; /* followed by n_watches that are reduced, but not stored */
    int n_watches, n_tables, n_margins;
    const tp_margin_term *margins;
    const tp_lookup *tables;
    const tp_series *series;
    double every;    /* series are at t = k every, for k below n_times */
    int64_t n_times; /* 0 without series */
    /* Numbers that can be changed between steps, by the values that they start a row with. A study has none. */
    int n_controls;
    const tp_expr *controls;
    const char *const *warnings; /* whole lines, with their place in the study */
    const char *const *unused;   /* keys that are valid, but have no effect in this study */
} tp_plan;

static inline int tp_outputs_and_watches(const tp_plan *plan) { return plan->n_outputs + plan->n_watches; }

/* Its place among a row's values. */
static inline size_t tp_first_margin(const tp_plan *plan) {
    return (size_t)plan->n_varying + (size_t)plan->n_outputs + (size_t)plan->n_series * (size_t)plan->n_times;
}
static inline size_t tp_row_bytes(const tp_plan *plan) {
    return sizeof(tp_row) + (tp_first_margin(plan) + (size_t)plan->n_margins) * sizeof(double);
}
static inline double *tp_row_outputs(const tp_plan *plan, tp_row *row) { return row->values + plan->n_varying; }
static inline double *tp_row_series(const tp_plan *plan, tp_row *row, int series) {
    return tp_row_outputs(plan, row) + plan->n_outputs + series * plan->n_times;
}
