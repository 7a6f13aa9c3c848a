/* The programs of Newton's method, with Levenberg's damping: (K + mu M) step = F. M has the bodies' masses, so a step
 * has no part in a direction along which nothing changes. mu is the greatest acceleration over the radius, so it fades
 * as the forces come to balance. */
#include "equilibrium/writer.h"
#include "expr/early.h"
#include "mechanics/lengths.h"
#include "mechanics/resting.h"
#include "mechanics/sparse.h"

#include <float.h>

/* Forces balance to this share of the loads on their body, or to what the rounding of the positions makes of them. */
static const double BALANCE = 1e-11, ROUNDING = 8 * DBL_EPSILON;
/* A body counts as under this share of the greatest load, so that one which is all but loose need not find its gap. */
static const double LEAST_LOAD = 1e-3;
/* Joints and rigid contacts hold to this share of the scene's span. */
static const double CLOSURE = 1e-12;
/* A negative stiffness is neutral below this share of a body's load over its size, as that of a bearing's balls along
 * their race is. The second is the rounding of a pivot, as a share of its diagonal. */
static const double NEUTRAL = 1e-3, PIVOT_NOISE = 1e-13;
/* The most that an increment turns a body [rad]. Under a contact's friction it is the second, which leaves the slip
 * wrong by 4e-4 of the way at most. */
static const double MOST_TURN = 1, MOST_RUBBING_TURN = 0.05;
/* The derivatives of larger models would take seconds to write. */
enum { MOST_VELOCITIES = 2000, MOST_PAIRS = 4096 };

typedef tp_rest_writer writer;

/* The force along a velocity, less the viscous one. */
static tp_expr unbalanced(const writer *w, int j) {
    if (!w->way) return w->force[j];
    return tp_fms(tp_mul(tp_held(w, w->out->viscosity), w->mass[j]), w->way[j], w->force[j]);
}

static tp_expr is_balanced(const writer *w, const tp_expr *stiffness, tp_expr viscosity) {
    int n = w->scene->n_velocities;
    tp_expr all = tp_boolean(w->build->graph, true), least = w->zero;
    for (int b = 0; b < w->scene->model.n_bodies; b++)
        if (tp_count_free(&w->scene->bodies[b])) least = tp_max(w->load[b], least);
    least = tp_scale(LEAST_LOAD, least);
    for (int i = 0; i < n; i++) {
        tp_expr sum = tp_div(tp_mul(viscosity, w->mass[i]), w->arm[i]);
        for (int j = 0; j < n; j++)
            if (stiffness[i * n + j]) sum = tp_fma(tp_abs(stiffness[i * n + j]), tp_inverse(w->arm[j]), sum);
        tp_expr allowed = tp_mul(tp_scale(BALANCE, w->arm[i]), tp_max(w->load[w->body_of[i]], least));
        all = tp_and(all, tp_le(tp_abs(unbalanced(w, i)), tp_fma(tp_scale(ROUNDING, w->span), sum, allowed)));
    }
    return all;
}

static tp_expr greatest_pull(const writer *w) {
    tp_expr most = tp_like(w->zero, TP_TINY);
    for (int i = 0; i < w->scene->n_velocities; i++)
        most = tp_max(tp_mul(tp_abs(unbalanced(w, i)), tp_div(w->arm[i], tp_mul(w->mass[i], w->size[w->body_of[i]]))),
                      most);
    return most;
}

/* Tells the search how far the increment has gone, and gives its viscosity. */
static tp_expr write_increment(const writer *w, tp_expr pull) {
    tp_equilibrium *out = w->out;
    tp_expr moved = w->zero, turn = w->zero;
    for (int j = 0; j < w->scene->n_velocities; j++)
        moved = tp_max(tp_mul(tp_abs(w->way[j]), tp_div(w->arm[j], w->size[w->body_of[j]])), moved);
    for (int b = 0; b < w->scene->model.n_bodies; b++) turn = tp_max(tp_norm(tp_body_part(w, w->way, b, 3)), turn);
    out->pull = tp_give(w, out->newton, pull);
    out->moved = tp_give(w, out->newton, moved);
    out->turned =
        tp_give(w, out->newton,
                tp_max(tp_scale(1 / MOST_TURN, turn), tp_scale(1 / MOST_RUBBING_TURN, tp_turn_under_friction(w))));
    tp_expr given = tp_held(w, out->viscosity), own = tp_max(tp_div(pull, tp_held(w, out->reach)), given);
    tp_expr viscosity = tp_select(tp_truth(tp_held(w, out->at_anchor)), own, given);
    tp_assign(out->start, out->viscosity, w->zero);
    tp_assign(out->newton, out->viscosity, viscosity);
    return viscosity;
}

typedef struct pivoting {
    const writer *w;
    tp_expr unstable; /* 0, or the reason that names the body of the first pivot that is not positive */
    tp_expr sign;     /* of the determinant */
} pivoting;

static tp_expr note_pivot(void *context, int row, tp_expr pivot, tp_expr noise) {
    (void)noise;
    pivoting *p = context;
    tp_expr is_positive = tp_gt(pivot, p->w->zero), is_first = tp_eq(p->unstable, p->w->zero);
    tp_expr reason = tp_body_reason(p->w, p->w->body_of[row],
                                    "is balanced where it could fall either way; start it a little to one side");
    p->unstable = tp_select(tp_and(tp_not(is_positive), is_first), reason, p->unstable);
    p->sign = tp_select(is_positive, p->sign, tp_neg(p->sign));
    return tp_boolean(pivot->graph, false);
}

/* NULL without memory. */
static tp_expr *solve(const writer *w, const tp_expr *entries, bool is_symmetric, pivoting *p) {
    int n = w->scene->n_velocities;
    tp_sparse *matrix =
        (is_symmetric ? tp_sparse_create : tp_sparse_create_unsymmetric)(w->build->arena, w->build->graph, n);
    tp_expr *step = TP_TAKE(w->build->arena, tp_expr, n);
    if (!matrix || !step) return NULL;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < (is_symmetric ? i + 1 : n); j++)
            if (entries[i * n + j]) tp_sparse_set(matrix, i, j, entries[i * n + j]);
        step[i] = unbalanced(w, i);
    }
    *p = (pivoting){w, w->zero, tp_like(w->zero, 1)};
    if (!tp_sparse_factor(matrix, note_pivot, p)) return NULL;
    tp_sparse_solve(matrix, step);
    return step;
}

/* Once the forces balance, the same factors test the rest's stability. */
static void damp(const writer *w, tp_expr *stiffness, tp_expr mu, tp_expr balanced) {
    for (int i = 0, n = w->scene->n_velocities; i < n; i++) {
        int body = w->body_of[i];
        tp_expr own = stiffness[i * n + i] ? stiffness[i * n + i] : w->zero;
        tp_expr neutral = tp_mul(tp_div(tp_scale(NEUTRAL, tp_square(w->arm[i])), w->size[body]), w->load[body]);
        tp_expr shift = tp_select(balanced, tp_offset(neutral, TP_TINY), tp_mul(mu, w->mass[i]));
        stiffness[i * n + i] = tp_add(tp_fma(tp_like(own, PIVOT_NOISE), tp_abs(own), own), shift);
    }
}

static tp_expr descent_along(const writer *w, const tp_expr *step) {
    tp_expr sum = w->zero;
    for (int j = 0; j < w->scene->n_velocities; j++) sum = tp_fma(unbalanced(w, j), step[j], sum);
    return sum;
}

/* Friction makes K unsymmetric, and gains with the normal forces. This has the step foresee both, and gives the work of
 * that gain along it. Where the determinant is negative, as for a locked wedge that slides out, it would point uphill.
 * Positive pivots show stability too, where the symmetric part alone does not. NULL without memory. */
static tp_expr couple_friction(const writer *w, const tp_expr *stiffness, tp_expr balanced, tp_expr *step,
                               tp_expr *unstable) {
    pivoting p;
    const tp_expr *coupled = solve(w, stiffness, false, &p);
    if (!coupled) return NULL;
    tp_expr gain = tp_neg(tp_friction_coupling_along(w, coupled)), descent = tp_add(descent_along(w, coupled), gain);
    tp_expr serves = tp_and(tp_gt(p.sign, w->zero), tp_and(tp_gt(descent, w->zero), tp_is_finite(descent)));
    for (int j = 0; j < w->scene->n_velocities; j++) step[j] = tp_select(serves, coupled[j], step[j]);
    *unstable = tp_select(tp_and(tp_eq(p.unstable, w->zero), tp_or(serves, balanced)), w->zero, *unstable);
    return tp_select(serves, gain, w->zero);
}

/* NULL without memory. */
static tp_expr *symmetric_part(const writer *w, const tp_expr *matrix) {
    int n = w->scene->n_velocities;
    tp_expr *part = TP_TAKE(w->build->arena, tp_expr, n * n);
    for (int i = 0; part && i < n; i++)
        for (int j = 0; j <= i; j++) {
            tp_expr a = matrix[i * n + j], b = matrix[j * n + i];
            part[i * n + j] = part[j * n + i] = a == b ? a : tp_scale(0.5, a && b ? tp_add(a, b) : a ? a : b);
        }
    return part;
}

/* Gives that work. NULL without memory. */
static tp_expr write_newton(const writer *w) {
    tp_equilibrium *out = w->out;
    tp_expr *coupled = tp_stiffness_matrix(w);
    if (coupled) tp_add_shear_stiffness(w, coupled);
    tp_expr *stiffness = coupled ? symmetric_part(w, coupled) : NULL;
    if (!stiffness) return NULL;
    tp_add_friction_coupling(w, coupled);
    tp_expr pull = greatest_pull(w), viscosity = w->way ? write_increment(w, pull) : w->zero;
    tp_expr balanced = is_balanced(w, w->way ? coupled : stiffness, viscosity);
    tp_expr mu = tp_add(tp_div(pull, tp_held(w, out->radius)), viscosity);
    damp(w, stiffness, mu, balanced);
    damp(w, coupled, mu, balanced);
    pivoting p;
    tp_expr *step = solve(w, stiffness, true, &p);
    tp_expr gain = !step ? NULL : w->way ? couple_friction(w, coupled, balanced, step, &p.unstable) : w->zero;
    if (!gain) return NULL;
    for (int j = 0; j < w->scene->n_velocities; j++) tp_assign(out->newton, w->step_slot + j, step[j]);
    out->unstable = tp_give(w, out->newton, p.unstable);
    out->balanced = tp_give(w, out->newton, tp_number(balanced));
    out->violation = tp_give(w, out->newton, tp_div(w->violation, tp_scale(CLOSURE, w->span)));
    out->descent = tp_give(w, out->newton, tp_add(descent_along(w, step), gain));
    out->longest = tp_give(w, out->newton, tp_longest_share(w, step));
    return gain == w->zero ? gain : tp_held(w, tp_give(w, out->newton, gain));
}

static bool write_line_search(const writer *w, tp_expr gain) {
    const tp_scene *scene = w->scene;
    tp_equilibrium *out = w->out;
    tp_expr *part = TP_TAKE(w->build->arena, tp_expr, scene->n_velocities), along = tp_held(w, out->along);
    for (int j = 0; part && j < scene->n_velocities; j++) part[j] = tp_mul(along, w->step[j]);
    const tp_expr *moved = part ? tp_scene_displaced(scene, part) : NULL;
    if (!moved) return false;
    tp_map *from_pose = tp_substitution(w->build->graph, NULL, NULL);
    for (int i = 0; i < scene->n_positions; i++) tp_map_set(from_pose, scene->state[i], tp_held(w, w->pose + i));
    for (int i = 0; i < scene->n_positions; i++)
        tp_assign(out->move, scene->state_slot + i,
                  tp_select(tp_gt(along, w->zero), tp_map_get(from_pose, moved[i]), tp_held(w, w->pose + i)));
    tp_expr slope = descent_along(w, w->step);
    out->slope = tp_give(w, out->probe, tp_add(slope, gain));
    out->curvature =
        tp_give(w, out->bend,
                tp_sub(tp_shear_stiffness_along(w, w->step), tp_map_get(tp_derivative_along(scene, w->step), slope)));
    return true;
}

/* A joint's count of turns follows its angle, in the state too, which must be the same whatever other lanes do. */
static void write_start_and_commit(const writer *w) {
    const tp_scene *scene = w->scene;
    const tp_equilibrium *out = w->out;
    tp_assign(out->start, out->verdict, w->build->invalid);
    tp_assign(out->start, out->along, w->zero);
    for (int i = 0; i < scene->n_positions; i++) {
        tp_assign(out->start, w->pose + i, scene->initial_state[i]);
        tp_assign(out->start, scene->state_slot + i, scene->initial_state[i]);
        tp_commit_where(w, out->accepts, w->pose + i, scene->state[i]);
    }
    for (int j = 0; j < scene->model.n_joints; j++) {
        int counter = scene->details->turn_position[j];
        if (counter < 0) continue;
        tp_expr angle = tp_map_get(w->still, tp_joint_coordinate(scene, j, true).violation);
        tp_commit_where(w, out->accepts, w->pose + counter, angle);
        tp_commit_where(w, out->accepts, scene->state_slot + counter, angle);
    }
}

static tp_scene *create_scene(tp_build *build) {
    const tp_plan *plan = build->plan;
    int64_t pairs = 0;
    for (int c = 0; c < plan->model.n_contacts; c++) pairs += plan->model.contacts[c].n_pairs;
    tp_scene *scene = pairs <= MOST_PAIRS ? tp_scene_create(build, NULL) : NULL;
    if (pairs > MOST_PAIRS || (scene && scene->n_velocities > MOST_VELOCITIES))
        tp_refuse(build, plan->analysis.origin,
                  "this model is too large for the search for equilibrium; let it settle from the given pose");
    return tp_build_status(build, NULL) == TP_OK ? scene : NULL;
}

static bool hand_on(const writer *w) {
    tp_build *build = w->build;
    int n_positions = w->scene->n_positions, first_point = n_positions + w->scene->model.n_contacts;
    int count = first_point + TP_RESTING_SIZE * w->scene->n_points;
    tp_expr *rest = TP_TAKE(build->arena, tp_expr, count);
    if (!rest) return false;
    for (int i = 0; i < count; i++)
        rest[i] = i < n_positions
                      ? tp_slot(build->compiler, tp_give(w, w->out->finish, tp_held(w, w->pose + i)), TP_PER_ROW)
                      : w->zero;
    tp_hand_on_friction(w, rest + first_point);
    tp_hand_on_preloads(w, rest + n_positions, rest + first_point);
    build->rest = rest;
    w->out->set_up = tp_end_early_programs(build->compiler);
    build->invalid = tp_select(tp_eq(build->invalid, w->zero), tp_slot(build->compiler, w->out->verdict, TP_PER_ROW),
                               build->invalid);
    return tp_build_status(build, NULL) == TP_OK;
}

const tp_equilibrium *tp_write_equilibrium(tp_build *build) {
    tp_equilibrium *out = TP_TAKE(build->arena, tp_equilibrium, 1);
    writer w = {build,
                out ? create_scene(build) : NULL,
                out,
                build->plan->analysis.type == TP_ANALYSIS_PENALTY,
                tp_constant(build->graph, 0),
                .still = tp_substitution(build->graph, NULL, NULL)};
    if (!w.scene) return NULL;
    out->scene = w.scene;
    tp_program **programs[] = {&out->start, &out->newton, &out->move,  &out->probe,
                               &out->bend,  &out->commit, &out->finish};
    for (int i = 0; i < TP_COUNT(programs); i++) *programs[i] = tp_program_begin(build->compiler);
    int *slots[] = {&out->radius, &out->hardness,  &out->along,     &out->accepts, &out->updates, &out->anchors,
                    &out->reach,  &out->at_anchor, &out->viscosity, &out->verdict, &out->loading};
    for (int i = 0; i < TP_COUNT(slots); i++) *slots[i] = tp_reserve(build->compiler, 1);
    w.pose = tp_reserve(build->compiler, w.scene->n_positions);
    out->memory = tp_reserve(build->compiler, TP_POINT_MEMORY * w.scene->n_points);
    out->contradiction =
        tp_add_reason(build, TP_ROW_JAMMED, "no rest: no pose keeps every joint%s",
                      w.is_compliant ? "" : ", and every rigid gap open; use the analysis 'penalty' for a press fit");
    out->not_finite = tp_add_reason(build, TP_ROW_NON_FINITE, "no rest: a force or its slope is not finite");
    tp_expr gain = tp_write_statics(&w) && tp_write_groups(&w) ? write_newton(&w) : NULL;
    if (!gain || !write_line_search(&w, gain)) return NULL;
    tp_write_faults(&w);
    write_start_and_commit(&w);
    return hand_on(&w) ? out : NULL;
}
