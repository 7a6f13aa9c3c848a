/* A Runge-Kutta pair and its dense output, written out for one system's variables. */
#include "ode/details.h"

#include <math.h>

enum { MOST_RATES = TP_MOST_STAGES + 1 };
/* A copy for each stage of rates with more operations than this would crowd the instruction cache. */
enum { MOST_FUSED = 300 };

/* Sums of weights that are whole numbers in exact arithmetic. */
static double snap(double x) { return fabs(x - round(x)) < 1e-12 ? round(x) : x; }

static tp_expr stored_rate(const tp_ode_writer *w, const tp_variable *v, int stage) {
    return tp_register_at(w, v->stage_slot + stage).value;
}

/* Where the newest rate is found; those before it are in their stages' slots. */
typedef struct newest {
    int stage;
    enum { IN_STAGE_SLOT, IN_RATE_SLOT, NOT_YET_STORED } where;
} newest;

static tp_expr rate_at(const tp_ode_writer *w, const tp_variable *v, int stage, newest last) {
    if (stage == 0 || stage < last.stage || last.where == IN_STAGE_SLOT) return stored_rate(w, v, stage);
    return last.where == NOT_YET_STORED ? v->rate : tp_register_at(w, v->rate_slot).value;
}

static double total_of(const double *weights) {
    double total = 0;
    for (int j = 0; j < MOST_RATES; j++) total += weights[j];
    return snap(total);
}

static tp_expr combine_own(const tp_ode_writer *w, const tp_variable *v, const double *weights, newest last) {
    if (v->stage_slot < 0) return tp_scale(total_of(weights), v->rate);
    tp_expr sum = tp_number_in(w, 0);
    for (int j = 0; j <= last.stage; j++) sum = tp_fma(tp_like(sum, weights[j]), rate_at(w, v, j, last), sum);
    return sum;
}

/* The sum of weights[j] rate_j. A position's rates are its velocity's stages, v + h sum_k a[j][k] k_k. */
static tp_expr combine(const tp_ode_writer *w, const tp_variable *v, const double *weights, newest last) {
    if (v->velocity < 0) return combine_own(w, v, weights, last);
    const tp_variable *velocity = &w->variables[v->velocity];
    double second[MOST_RATES] = {0};
    for (int k = 0; k < MOST_RATES; k++) {
        for (int j = 0; j < MOST_RATES; j++) second[k] += weights[j] * w->out->method->a[j][k];
        second[k] = snap(second[k]);
    }
    tp_expr coasting = tp_scale(total_of(weights), velocity->start.value);
    return tp_fma(w->out->step.value, combine_own(w, velocity, second, last), coasting);
}

static tp_expr time_of(const tp_ode_writer *w, int rate) {
    const tp_ode *out = w->out;
    return w->out->method->c[rate] == 1
               ? out->end.value
               : tp_fma(tp_number_in(w, w->out->method->c[rate]), out->step.value, out->start.value);
}

static tp_expr state_of(const tp_ode_writer *w, const tp_variable *v, int rate, newest last) {
    return tp_fma(w->out->step.value, combine(w, v, w->out->method->a[rate], last), v->start.value);
}

static tp_program *write_stage(tp_ode_writer *w, newest last) {
    tp_program *program = tp_program_begin(w->build->compiler);
    int stage = last.stage;
    bool is_last = stage == w->out->method->n_stages - 1;
    if (is_last || w->details->rates_read_time) tp_assign(program, w->build->time_slot, time_of(w, stage + 1));
    for (const tp_variable *v = w->variables; v && v < w->variables + w->n_staged; v++) {
        if (stage > 0 && v->stage_slot >= 0 && last.where == IN_RATE_SLOT)
            tp_assign(program, v->stage_slot + stage, tp_register_at(w, v->rate_slot).value);
        if (is_last ? v >= w->variables + w->n_variables : !v->feeds_rates) continue;
        tp_expr value = state_of(w, v, stage + 1, last);
        /* A step of 0 has no rates to go by. */
        tp_assign(program, v->now.slot, is_last ? tp_select(w->moving, value, v->start.value) : value);
    }
    return program;
}

/* The same operations as `stage` and then `rates`, with the state in between kept out of memory, while no lane slides.
 */
static tp_program *write_fused_stage(tp_ode_writer *w, int stage) {
    if (stage == w->out->method->n_stages - 1) return write_stage(w, (newest){stage, IN_STAGE_SLOT});
    tp_program *program = tp_program_begin(w->build->compiler);
    tp_map *at_stage = tp_substitution(w->build->graph, NULL, NULL);
    tp_map_set(at_stage, w->build->time, time_of(w, stage + 1));
    tp_take_no_slides(w, at_stage);
    for (const tp_variable *v = w->variables; v && v < w->variables + w->n_staged; v++)
        if (v->feeds_rates)
            tp_map_set(at_stage, v->now.value, state_of(w, v, stage + 1, (newest){stage, IN_STAGE_SLOT}));
    for (const tp_variable *v = w->variables; v && v < w->variables + w->n_staged; v++)
        if (v->stage_slot >= 0 && !(v->wake.outer.value && tp_is_never(tp_map_get(at_stage, v->wake.outer.value))))
            tp_assign(program, v->stage_slot + stage + 1, tp_map_get(at_stage, v->rate));
    return program;
}

static void write_interpolation(tp_ode_writer *w) {
    tp_ode *out = w->out;
    out->interpolate = tp_program_begin(w->build->compiler);
    tp_expr theta = out->fraction.value, elapsed = tp_mul(theta, out->step.value);
    tp_assign(out->interpolate, w->build->time_slot, tp_add(out->start.value, elapsed));
    for (const tp_variable *v = w->variables; v && v < w->variables + w->n_states; v++) {
        tp_expr sum = tp_like(theta, 0);
        for (int p = w->out->method->dense_degree - 1; p >= 0; p--)
            sum = tp_fma(theta, sum,
                         combine(w, v, w->out->method->dense[p], (newest){w->out->method->n_stages, IN_RATE_SLOT}));
        tp_assign(out->interpolate, v->now.slot,
                  tp_select(w->moving, tp_fma(elapsed, sum, v->start.value), v->start.value));
    }
}

/* The last two rates are taken at one time, so their difference over that of their states estimates the largest
 * eigenvalue: h lambda = |k7 - k6| / |sum (a[6][j] - a[5][j]) k_j|. */
static void write_stiffness_terms(tp_ode_writer *w, tp_variable *v) {
    double apart[MOST_RATES];
    for (int j = 0; j < MOST_RATES; j++)
        apart[j] = w->out->method->a[w->out->method->n_stages][j] - w->out->method->a[w->out->method->n_stages - 1][j];
    v->error.of[TP_RATE_CHANGE] = tp_sub(v->rate, stored_rate(w, v, w->out->method->n_stages - 1));
    v->error.of[TP_STATE_CHANGE] = combine_own(w, v, apart, (newest){w->out->method->n_stages, NOT_YET_STORED});
}

static double binomial(int n, int k) {
    double value = 1;
    for (int i = 1; i <= k; i++) value = value * (n - k + i) / i;
    return value;
}

/* The bow is -h sum_k theta^k sum_{p > k} dense[p] . k, which lies among its Bernstein coefficients. The outer two
 * follow from the ends' rates. */
tp_interval tp_explicit_bow(const tp_ode_writer *w, const tp_variable *v) {
    const tp_runge_kutta *method = w->out->method;
    tp_expr h = w->out->step.value, change = tp_sub(v->now.value, v->start.value);
    if (v->stage_slot < 0 && v->velocity < 0) return tp_just(tp_like(h, 0));
    const tp_variable *velocity = v->velocity < 0 ? NULL : &w->variables[v->velocity];
    if (velocity && velocity->stage_slot < 0) return tp_just(tp_mul(tp_scale(-0.5, velocity->rate), tp_square(h)));
    tp_expr first = velocity ? velocity->start.value : stored_rate(w, v, 0);
    tp_interval bow = tp_between(tp_fma(h, first, tp_neg(change)), tp_fms(h, v->rate, change));
    for (int degree = method->dense_degree - 2, i = 1; i < degree; i++) {
        double weights[MOST_RATES] = {0};
        for (int k = 0; k <= i; k++)
            for (int p = k + 1; p < method->dense_degree; p++)
                for (int j = 0; j < MOST_RATES; j++)
                    weights[j] -= binomial(i, k) / binomial(degree, k) * method->dense[p][j];
        bow = tp_hull(tp_just(tp_mul(h, combine(w, v, weights, (newest){method->n_stages, NOT_YET_STORED}))), bow);
    }
    return bow;
}

void tp_write_explicit(tp_ode_writer *w) {
    tp_ode *out = w->out;
    for (int stage = 0; stage < w->out->method->n_stages; stage++)
        out->stage[stage] = write_stage(w, (newest){stage, IN_RATE_SLOT});
    for (int stage = 0;
         w->details->rates_size <= MOST_FUSED && !out->satellites.hooks && stage < w->out->method->n_stages; stage++)
        out->fused[stage] = write_fused_stage(w, stage);
    write_interpolation(w);
    for (tp_variable *v = w->variables; v && v < w->variables + w->n_staged; v++) {
        for (int k = 0; k < TP_ERROR_PARTS; k++) v->error.of[k] = tp_number_in(w, 0);
        v->error.of[TP_ERROR_RATE] =
            combine(w, v, w->out->method->error, (newest){w->out->method->n_stages, NOT_YET_STORED});
        if (v->stage_slot < 0) continue;
        write_stiffness_terms(w, v);
        tp_assign(out->rates, v->rate_slot, v->rate);
        tp_assign(out->observe, v->rate_slot, v->rate);
        tp_update(w, tp_register_at(w, v->stage_slot), out->accepted.value, tp_register_at(w, v->rate_slot).value);
    }
}
