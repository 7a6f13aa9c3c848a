/* Hairer and Wanner's RODAS: a stiffly accurate, L-stable Rosenbrock pair of orders 4 and 3, with dense output. Like
 * the explicit pair it takes six rates a step, so lanes of both kinds share every evaluation. With the exact Jacobian
 * J, (I / (gamma h) - J) u_s = f(t + C[s] h, y + sum_j A[s][j] u_j) + sum_j COUPLING[s][j] u_j / h + h DRIFT[s] df/dt.
 */
#include "penalty/writer.h"

// clang-format off
/* The last row is the step's result, and the last stage its error. */
static const double A[TP_STAGES + 1][TP_STAGES] = {
    {0},
    {1.544},
    {0.9466785280815826, 0.2557011698983284},
    {3.314825187068521, 2.896124015972201, 0.9986419139977817},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950, 1},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950, 1, 1}};
static const double COUPLING[TP_STAGES][TP_STAGES] = {
    {0},
    {-5.6688},
    {-2.430093356833875, -0.2063599157091915},
    {-0.1073529058151375, -9.594562251023355, -20.47028614809616},
    {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.70890893206160},
    {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136, -6.058818238834054}};
static const double C[TP_STAGES + 1] = {0, 0.386, 0.21, 0.63, 1, 1, 1};
static const double DRIFT[TP_STAGES] = {0.25, -0.1043, 0.1035, -0.0362};
static const double DENSE[2][TP_STAGES] = {
    {10.12623508344586, -7.487995877610167, -34.80091861555747, -7.992771707568823, 1.025137723295662},
    {-0.6762803392801253, 6.087714651680015, 16.43084320892478, 24.76722511418386, -6.594389125716872}};
// clang-format on
static const double GAMMA = 0.25;

static tp_register stage_of(const tp_writer *w, int stage, int variable) {
    return tp_register_at(w, w->out->implicit.stage_slot + stage * w->n_variables + variable);
}

static tp_expr combine(const tp_writer *w, int variable, const double *weights) {
    tp_expr sum = tp_number_in(w, 0);
    for (int j = 0; j < TP_STAGES; j++) sum = tp_fma(tp_like(sum, weights[j]), stage_of(w, j, variable).value, sum);
    return sum;
}

static tp_expr stage_rate(const tp_writer *w, const tp_variable *v, int stage) {
    if (v->stage_slot < 0) return v->rate;
    return tp_register_at(w, stage ? v->rate_slot : v->stage_slot).value;
}

static void write_jacobian(tp_writer *w) {
    tp_compiler *compiler = w->build->compiler;
    tp_implicit *implicit = &w->out->implicit;
    implicit->rewind = tp_program_begin(compiler);
    implicit->tangent = tp_program_begin(compiler);
    implicit->diagonal_slot = tp_result(w, implicit->rewind, tp_inverse(tp_scale(GAMMA, w->out->step.value))).slot;
    tp_map *along_seed = tp_derivative(w->build->graph);
    tp_assign(implicit->rewind, w->build->time_slot, w->out->start.value);
    tp_map_set(along_seed, w->build->time, tp_register_at(w, implicit->seed_slot + w->n_coordinates).value);
    for (int i = 0; i < w->n_coordinates; i++) {
        tp_assign(implicit->rewind, w->variables[i].now.slot, w->variables[i].start.value);
        tp_map_set(along_seed, w->variables[i].now.value, tp_register_at(w, implicit->seed_slot + i).value);
    }
    for (int i = 0; i < w->n_variables; i++) {
        /* Where a rate has no derivative, as sqrt(x) at 0, error control makes up for a 0. */
        tp_expr slope = tp_map_get(along_seed, w->variables[i].rate);
        tp_assign(implicit->tangent, implicit->tangent_slot + i,
                  tp_select(tp_is_finite(slope), slope, tp_like(slope, 0)));
    }
}

static void write_stage(tp_writer *w, int stage) {
    tp_penalty *out = w->out;
    tp_program *load = out->implicit.load[stage] = tp_program_begin(w->build->compiler);
    tp_program *advance = out->implicit.advance[stage] = tp_program_begin(w->build->compiler);
    tp_expr h = out->step.value, mine = tp_and(out->is_implicit.value, w->moving);
    tp_expr time = C[stage + 1] == 1 ? out->end.value : tp_fma(tp_like(h, C[stage + 1]), h, out->start.value);
    tp_assign(advance, w->build->time_slot, tp_select(mine, time, w->build->time));
    for (int i = 0; i < w->n_variables; i++) {
        const tp_variable *v = &w->variables[i];
        tp_expr side = tp_fma(tp_inverse(h), combine(w, i, COUPLING[stage]), stage_rate(w, v, stage));
        tp_expr drift = tp_register_at(w, out->implicit.tangent_slot + i).value;
        if (w->rates_read_time) side = tp_fma(tp_scale(DRIFT[stage], h), drift, side);
        tp_assign(load, stage_of(w, stage, i).slot, side);
        tp_assign(advance, v->now.slot,
                  tp_select(mine, tp_add(v->start.value, combine(w, i, A[stage + 1])), v->now.value));
    }
}

/* y(theta) = y0 + theta (y1 - y0 + (1 - theta) (d0 + theta d1)) */
static void write_interpolation(tp_writer *w) {
    tp_penalty *out = w->out;
    tp_program *program = out->implicit.interpolate = tp_program_begin(w->build->compiler);
    tp_expr theta = out->fraction.value, mine = tp_and(out->is_implicit.value, w->moving);
    for (int i = 0; i < w->n_coordinates; i++) {
        const tp_variable *v = &w->variables[i];
        tp_expr bend = tp_fma(theta, combine(w, i, DENSE[1]), combine(w, i, DENSE[0]));
        tp_expr chord = tp_fma(tp_sub(tp_like(theta, 1), theta), bend, combine(w, i, A[TP_STAGES]));
        tp_assign(program, v->now.slot, tp_select(mine, tp_fma(theta, chord, v->start.value), v->now.value));
    }
}

void tp_write_implicit(tp_writer *w) {
    tp_compiler *compiler = w->build->compiler;
    tp_implicit *implicit = &w->out->implicit;
    implicit->n = w->n_variables;
    implicit->n_columns = w->n_coordinates;
    implicit->n_read = w->n_read;
    implicit->reads_time = w->rates_read_time;
    implicit->seed_slot = tp_reserve(compiler, w->n_coordinates + 1);
    implicit->tangent_slot = tp_reserve(compiler, w->n_variables);
    implicit->stage_slot = tp_reserve(compiler, TP_STAGES * w->n_variables);
    write_jacobian(w);
    for (int stage = 0; stage < TP_STAGES; stage++) write_stage(w, stage);
    write_interpolation(w);
    for (int i = 0; i < w->n_variables; i++) w->variables[i].implicit_error = stage_of(w, TP_STAGES - 1, i).value;
}
