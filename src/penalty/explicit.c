/* Dormand and Prince's 5(4) pair with Shampine's dense output, written out for one scene's variables. */
#include "penalty/writer.h"

#include <math.h>

enum { N_RATES = TP_STAGES + 1, DENSE_DEGREE = 4 };
/* Five copies of rates with more operations than this would crowd the instruction cache. */
enum { MOST_FUSED = 300 };

// clang-format off
/* Row s gives the state at which rate s is taken; the last is the step's result. */
static const double A[N_RATES][N_RATES] = {
    {0},
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}};
static const double C[N_RATES] = {0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1};
static const double ERROR[N_RATES] = {71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40};
/* Row p has the weights of theta^(p + 1). */
static const double DENSE[DENSE_DEGREE][N_RATES] = {
    {1},
    {-8048581381.0 / 2820520608, 0, 131558114200.0 / 32700410799, -1754552775.0 / 470086768,
     127303824393.0 / 49829197408, -282668133.0 / 205662961, 40617522.0 / 29380423},
    {8663915743.0 / 2820520608, 0, -68118460800.0 / 10900136933, 14199869525.0 / 1410260304,
     -318862633887.0 / 49829197408, 2019193451.0 / 616988883, -110615467.0 / 29380423},
    {-12715105075.0 / 11282082432, 0, 87487479700.0 / 32700410799, -10690763975.0 / 1880347072,
     701980252875.0 / 199316789632, -1453857185.0 / 822651844, 69997945.0 / 29380423}};
// clang-format on

/* Sums of weights that are whole numbers in exact arithmetic. */
static double snap(double x) { return fabs(x - round(x)) < 1e-13 ? round(x) : x; }

static tp_expr stored_rate(const tp_writer *w, const tp_variable *v, int stage) {
    return tp_register_at(w, v->stage_slot + stage).value;
}

/* Where the newest rate is found; those before it are in their stages' slots. */
typedef struct newest {
    int stage;
    enum { IN_STAGE_SLOT, IN_RATE_SLOT, NOT_YET_STORED } where;
} newest;

static tp_expr rate_at(const tp_writer *w, const tp_variable *v, int stage, newest last) {
    if (stage == 0 || stage < last.stage || last.where == IN_STAGE_SLOT) return stored_rate(w, v, stage);
    return last.where == NOT_YET_STORED ? v->rate : tp_register_at(w, v->rate_slot).value;
}

static double total_of(const double *weights) {
    double total = 0;
    for (int j = 0; j < N_RATES; j++) total += weights[j];
    return snap(total);
}

static tp_expr combine_own(const tp_writer *w, const tp_variable *v, const double *weights, newest last) {
    if (v->stage_slot < 0) return tp_scale(total_of(weights), v->rate);
    tp_expr sum = tp_number_in(w, 0);
    for (int j = 0; j <= last.stage; j++) sum = tp_fma(tp_like(sum, weights[j]), rate_at(w, v, j, last), sum);
    return sum;
}

/* The sum of weights[j] rate_j. A position's rates are its velocity's stages, v + h sum_k A[j][k] a_k. */
static tp_expr combine(const tp_writer *w, const tp_variable *v, const double *weights, newest last) {
    if (v->velocity < 0) return combine_own(w, v, weights, last);
    const tp_variable *velocity = &w->variables[v->velocity];
    double second[N_RATES] = {0};
    for (int k = 0; k < N_RATES; k++) {
        for (int j = 0; j < N_RATES; j++) second[k] += weights[j] * A[j][k];
        second[k] = snap(second[k]);
    }
    tp_expr coasting = tp_scale(total_of(weights), velocity->start.value);
    return tp_fma(w->out->step.value, combine_own(w, velocity, second, last), coasting);
}

static tp_expr time_of(const tp_writer *w, int rate) {
    const tp_penalty *out = w->out;
    return C[rate] == 1 ? out->end.value : tp_fma(tp_number_in(w, C[rate]), out->step.value, out->start.value);
}

static tp_expr state_of(const tp_writer *w, const tp_variable *v, int rate, newest last) {
    return tp_fma(w->out->step.value, combine(w, v, A[rate], last), v->start.value);
}

static tp_program *write_stage(tp_writer *w, newest last) {
    tp_program *program = tp_program_begin(w->build->compiler);
    int stage = last.stage;
    bool is_last = stage == TP_STAGES - 1;
    if (is_last || w->rates_read_time) tp_assign(program, w->build->time_slot, time_of(w, stage + 1));
    for (const tp_variable *v = w->variables; v < w->variables + w->n_staged; v++) {
        if (stage > 0 && v->stage_slot >= 0 && last.where == IN_RATE_SLOT)
            tp_assign(program, v->stage_slot + stage, tp_register_at(w, v->rate_slot).value);
        if (is_last ? v >= w->variables + w->n_variables : !v->feeds_rates) continue;
        tp_expr value = state_of(w, v, stage + 1, last);
        /* A step of 0 has no rates to go by. */
        tp_assign(program, v->now.slot, is_last ? tp_select(w->moving, value, v->start.value) : value);
    }
    return program;
}

/* The same operations as `stage` and then `rates`, with the state in between kept out of memory. */
static tp_program *write_fused_stage(tp_writer *w, int stage) {
    if (stage == TP_STAGES - 1) return write_stage(w, (newest){stage, IN_STAGE_SLOT});
    tp_program *program = tp_program_begin(w->build->compiler);
    tp_map *at_stage = tp_substitution(w->build->graph, NULL, NULL);
    tp_map_set(at_stage, w->build->time, time_of(w, stage + 1));
    for (const tp_variable *v = w->variables; v < w->variables + w->n_staged; v++)
        if (v->feeds_rates)
            tp_map_set(at_stage, v->now.value, state_of(w, v, stage + 1, (newest){stage, IN_STAGE_SLOT}));
    for (const tp_variable *v = w->variables; v < w->variables + w->n_staged; v++)
        if (v->stage_slot >= 0) tp_assign(program, v->stage_slot + stage + 1, tp_map_get(at_stage, v->rate));
    return program;
}

static void write_interpolation(tp_writer *w) {
    tp_penalty *out = w->out;
    out->interpolate = tp_program_begin(w->build->compiler);
    tp_expr theta = out->fraction.value, elapsed = tp_mul(theta, out->step.value);
    tp_assign(out->interpolate, w->build->time_slot, tp_add(out->start.value, elapsed));
    for (const tp_variable *v = w->variables; v < w->variables + w->n_coordinates; v++) {
        tp_expr sum = tp_like(theta, 0);
        for (int p = DENSE_DEGREE - 1; p >= 0; p--)
            sum = tp_fma(theta, sum, combine(w, v, DENSE[p], (newest){TP_STAGES, IN_RATE_SLOT}));
        tp_assign(out->interpolate, v->now.slot,
                  tp_select(w->moving, tp_fma(elapsed, sum, v->start.value), v->start.value));
    }
}

/* The last two rates are taken at one time, so their difference over that of their states estimates the largest
 * eigenvalue: h lambda = |k7 - k6| / |sum (A[6][j] - A[5][j]) k_j|. */
static void write_stiffness_terms(tp_writer *w, tp_variable *v) {
    double apart[N_RATES];
    for (int j = 0; j < N_RATES; j++) apart[j] = A[TP_STAGES][j] - A[TP_STAGES - 1][j];
    v->rate_change = tp_sub(v->rate, stored_rate(w, v, TP_STAGES - 1));
    v->state_change = combine_own(w, v, apart, (newest){TP_STAGES, NOT_YET_STORED});
}

void tp_write_explicit(tp_writer *w) {
    tp_penalty *out = w->out;
    for (int stage = 0; stage < TP_STAGES; stage++) out->stage[stage] = write_stage(w, (newest){stage, IN_RATE_SLOT});
    for (int stage = 0; w->rates_size <= MOST_FUSED && stage < TP_STAGES; stage++)
        out->fused[stage] = write_fused_stage(w, stage);
    write_interpolation(w);
    for (tp_variable *v = w->variables; v < w->variables + w->n_staged; v++) {
        v->error_rate = combine(w, v, ERROR, (newest){TP_STAGES, NOT_YET_STORED});
        v->implicit_error = v->rate_change = v->state_change = tp_number_in(w, 0);
        if (v->stage_slot < 0) continue;
        write_stiffness_terms(w, v);
        tp_assign(out->rates, v->rate_slot, v->rate);
        tp_assign(out->observe, v->rate_slot, v->rate);
        tp_update(w, tp_register_at(w, v->stage_slot), out->accepted.value, tp_register_at(w, v->rate_slot).value);
    }
}
