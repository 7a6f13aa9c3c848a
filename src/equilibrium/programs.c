/* The programs of Newton's method, with Levenberg's damping: (K + mu M) step = F. M has the bodies' masses, so a step
 * has no part in a direction along which nothing changes. mu is the greatest acceleration over the radius, so it fades
 * as the forces come to balance. */
#include "equilibrium/system.h"

#include "mechanics/lengths.h"
#include "mechanics/sparse.h"

#include <float.h>

/* Forces balance to this share of the loads on their body, or to what the rounding of the positions makes of them. */
static const double BALANCE = 1e-11, ROUNDING = 8 * DBL_EPSILON;
/* Joints and rigid contacts hold to this share of the scene's span. */
static const double CLOSURE = 1e-12;
/* A negative stiffness is neutral below this share of a body's load over its size, as that of a bearing's balls along
 * their race is. The second is the rounding of a pivot, as a share of its diagonal. */
static const double NEUTRAL = 1e-3, PIVOT_NOISE = 1e-13;
/* The most that a step turns a body [rad], or takes a point beyond its gap, in sizes of its pair. */
static const double LONGEST_STEP = 0.25;
/* A body has run away after so many spans of the scene, or so many radians. */
static const double FARTHEST = 1e6, MOST_TURN = 1e3;
/* A point with friction may slide under load by this share of its smaller body's length. */
static const double LONGEST_SLIDE = 0.25;
/* The derivatives of larger models would take seconds to write. */
enum { MOST_VELOCITIES = 300, MOST_PAIRS = 4096 };

typedef struct writer {
    tp_build *build;
    tp_scene *scene;
    tp_equilibrium *out;
    tp_statics statics;
    tp_expr zero;
    tp_expr span;  /* the size of the terms that a position is a sum of [m] */
    int *body_of;  /* of each velocity, like the next three */
    tp_expr *arm;  /* the length for a unit of it */
    tp_expr *mass; /* its entry in M */
    tp_expr *step; /* in slots, from `step_slot` */
    int step_slot;
} writer;

static tp_expr in_slot(const writer *w, int slot) { return tp_slot(w->build->compiler, slot, TP_PER_STEP); }

static int result(const writer *w, tp_program *program, tp_expr value) {
    int slot = tp_reserve(w->build->compiler, 1);
    tp_assign(program, slot, value);
    return slot;
}

static tp_expr body_reason(const writer *w, int body, const char *what) {
    return tp_like(w->zero, tp_add_reason(w->build, TP_ROW_OUT_OF_MODEL, "no stable rest: body '%s' %s",
                                          w->scene->model.bodies[body].name, what));
}

static bool describe_velocities(writer *w) {
    const tp_scene *scene = w->scene;
    w->body_of = TP_TAKE(w->build->arena, int, scene->n_velocities);
    tp_expr **lists[] = {&w->arm, &w->mass, &w->step};
    for (int i = 0; i < TP_COUNT(lists); i++) *lists[i] = TP_TAKE(w->build->arena, tp_expr, scene->n_velocities);
    if (w->build->arena->failed) return false;
    w->step_slot = tp_reserve(w->build->compiler, scene->n_velocities);
    w->span = tp_like(w->zero, TP_TINY);
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        if (!tp_count_free(body)) continue;
        tp_expr size = w->statics.size[b],
                span = tp_add(tp_add(tp_norm(body->pose.start), tp_norm(body->pose.shift)), size);
        if (scene->model.dimensions == 2) span = tp_fma(size, tp_abs(body->angle), span);
        w->span = tp_max(tp_map_get(w->statics.still, span), w->span);
        tp_expr mass = scene->model.bodies[b].mass;
        if (!mass) mass = tp_div(scene->model.bodies[b].inertia.row[2].at[2], tp_square(size));
        for (int k = 0; k < TP_DIRECTIONS; k++) {
            int j = body->velocity[k];
            if (j < 0) continue;
            w->body_of[j] = b;
            w->arm[j] = k < 3 ? tp_like(size, 1) : size;
            w->mass[j] = tp_mul(mass, tp_square(w->arm[j]));
            w->step[j] = in_slot(w, w->step_slot + j);
        }
    }
    return true;
}

static tp_expr is_balanced(const writer *w, const tp_expr *stiffness) {
    int n = w->scene->n_velocities;
    tp_expr all = tp_boolean(w->build->graph, true);
    for (int i = 0; i < n; i++) {
        tp_expr sum = w->zero;
        for (int j = 0; j < n; j++)
            if (stiffness[i * n + j]) sum = tp_fma(tp_abs(stiffness[i * n + j]), tp_inverse(w->arm[j]), sum);
        tp_expr allowed = tp_mul(tp_scale(BALANCE, w->arm[i]), w->statics.load[w->body_of[i]]);
        all = tp_and(all, tp_le(tp_abs(w->statics.force[i]), tp_fma(tp_scale(ROUNDING, w->span), sum, allowed)));
    }
    return all;
}

typedef struct pivoting {
    const writer *w;
    tp_expr unstable;
} pivoting;

static tp_expr note_pivot(void *context, int row, tp_expr pivot, tp_expr noise) {
    (void)noise;
    pivoting *p = context;
    tp_expr is_first = tp_and(tp_not(tp_gt(pivot, p->w->zero)), tp_eq(p->unstable, p->w->zero));
    tp_expr reason = body_reason(p->w, p->w->body_of[row],
                                 "is balanced where it could fall either way; start it a little to one side");
    p->unstable = tp_select(is_first, reason, p->unstable);
    return tp_boolean(pivot->graph, false);
}

/* Once the forces balance, the same factors test the rest's stability. NULL without memory. */
static const tp_expr *solve_step(const writer *w, const tp_expr *stiffness, tp_expr balanced) {
    const tp_statics *s = &w->statics;
    int n = w->scene->n_velocities;
    tp_sparse *matrix = tp_sparse_create(w->build->arena, w->build->graph, n);
    tp_expr *step = TP_TAKE(w->build->arena, tp_expr, n), mu = tp_like(w->zero, TP_TINY);
    if (!matrix || !step) return NULL;
    for (int i = 0; i < n; i++)
        mu = tp_max(tp_mul(tp_abs(s->force[i]), tp_div(w->arm[i], tp_mul(w->mass[i], s->size[w->body_of[i]]))), mu);
    mu = tp_div(mu, in_slot(w, w->out->radius));
    for (int i = 0; i < n; i++) {
        int body = w->body_of[i];
        for (int j = 0; j < i; j++)
            if (stiffness[i * n + j]) tp_sparse_set(matrix, i, j, stiffness[i * n + j]);
        tp_expr own = stiffness[i * n + i] ? stiffness[i * n + i] : w->zero;
        tp_expr neutral = tp_mul(tp_div(tp_scale(NEUTRAL, tp_square(w->arm[i])), s->size[body]), s->load[body]);
        tp_expr shift = tp_select(balanced, tp_offset(neutral, TP_TINY), tp_mul(mu, w->mass[i]));
        tp_sparse_set(matrix, i, i, tp_add(tp_fma(tp_like(own, PIVOT_NOISE), tp_abs(own), own), shift));
        step[i] = s->force[i];
    }
    pivoting p = {w, w->zero};
    if (!tp_sparse_factor(matrix, note_pivot, &p)) return NULL;
    tp_sparse_solve(matrix, step);
    w->out->unstable = result(w, w->out->newton, p.unstable);
    return step;
}

/* What a step does to one of a body's two vectors, from its first direction. */
static tp_vec part_of(const writer *w, const tp_expr *step, int body, int first) {
    const int *velocity = w->scene->bodies[body].velocity + first;
    tp_vec part;
    for (int k = 0; k < 3; k++) part.at[k] = velocity[k] >= 0 ? step[velocity[k]] : w->zero;
    return part;
}

/* How far a step moves a point's first side against its second. */
static tp_vec slip_of(const writer *w, const tp_expr *step, const tp_scene_point *point) {
    tp_vec of[2];
    for (int side = 0; side < 2; side++)
        of[side] = tp_vec_add(part_of(w, step, point->body[side], 0),
                              tp_cross(part_of(w, step, point->body[side], 3), point->touch.arm[side]));
    return tp_map_vec(w->statics.still, tp_vec_sub(of[0], of[1]));
}

static tp_expr smaller_length(const writer *w, const tp_scene_point *point) {
    const tp_scene_body *a = &w->scene->bodies[point->body[0]], *b = &w->scene->bodies[point->body[1]];
    return !tp_count_free(a) ? b->length : !tp_count_free(b) ? a->length : tp_min(a->length, b->length);
}

/* No shape passes through a flat or a joint's stop, however deep it goes. */
static tp_expr longest_share(const writer *w, const tp_expr *step) {
    const tp_scene *scene = w->scene;
    tp_expr most = tp_like(w->zero, 1);
    for (int b = 0; b < scene->model.n_bodies; b++)
        if (tp_turns_freely(&scene->bodies[b]))
            most = tp_max(tp_scale(1 / LONGEST_STEP, tp_norm(part_of(w, step, b, 3))), most);
    for (const tp_scene_point *point = scene->points; point < scene->points + scene->n_points; point++) {
        if (point->inner) continue;
        const tp_touch *touch = &point->touch;
        tp_vec slip = slip_of(w, step, point);
        bool is_flat = tp_has_surface(&scene->model.shapes[point->shape[0]], TP_SURFACE_HALF_SPACE) ||
                       tp_has_surface(&scene->model.shapes[point->shape[1]], TP_SURFACE_HALF_SPACE);
        tp_expr way = is_flat ? tp_neg(tp_dot(slip, touch->normal)) : tp_norm(slip);
        tp_expr room = tp_fma(tp_like(way, LONGEST_STEP), touch->size ? touch->size : smaller_length(w, point),
                              tp_max(touch->gap, w->zero));
        most = tp_max(tp_map_get(w->statics.still, tp_div(way, room)), most);
    }
    return tp_inverse(most);
}

static tp_expr descent_along(const writer *w, const tp_expr *step) {
    tp_expr sum = w->zero;
    for (int j = 0; j < w->scene->n_velocities; j++) sum = tp_fma(w->statics.force[j], step[j], sum);
    return sum;
}

static bool write_newton(writer *w) {
    tp_equilibrium *out = w->out;
    const tp_expr *stiffness = tp_stiffness_matrix(&w->statics);
    if (!stiffness) return false;
    tp_expr balanced = is_balanced(w, stiffness);
    const tp_expr *step = solve_step(w, stiffness, balanced);
    if (!step) return false;
    for (int j = 0; j < w->scene->n_velocities; j++) tp_assign(out->newton, w->step_slot + j, step[j]);
    out->balanced = result(w, out->newton, tp_number(balanced));
    out->violation = result(w, out->newton, tp_div(w->statics.violation, tp_scale(CLOSURE, w->span)));
    out->descent = result(w, out->newton, descent_along(w, step));
    out->longest = result(w, out->newton, longest_share(w, step));
    return true;
}

static bool write_line_search(writer *w) {
    const tp_scene *scene = w->scene;
    tp_equilibrium *out = w->out;
    tp_expr *part = TP_TAKE(w->build->arena, tp_expr, scene->n_velocities), along = in_slot(w, out->along);
    for (int j = 0; part && j < scene->n_velocities; j++) part[j] = tp_mul(along, w->step[j]);
    const tp_expr *moved = part ? tp_scene_displaced(scene, part) : NULL;
    if (!moved) return false;
    tp_map *from_pose = tp_substitution(w->build->graph, NULL, NULL);
    for (int i = 0; i < scene->n_positions; i++) tp_map_set(from_pose, scene->state[i], in_slot(w, out->pose + i));
    for (int i = 0; i < scene->n_positions; i++)
        tp_assign(out->move, scene->state_slot + i,
                  tp_select(tp_gt(along, w->zero), tp_map_get(from_pose, moved[i]), in_slot(w, out->pose + i)));
    tp_expr slope = descent_along(w, w->step);
    out->slope = result(w, out->probe, slope);
    out->curvature = result(w, out->bend, tp_neg(tp_map_get(tp_derivative_along(scene, w->step), slope)));
    return true;
}

/* The sum over the accepted steps of what a whole step gives, this one included. */
static tp_expr total_of(const writer *w, tp_expr value) {
    int slot = result(w, w->out->start, w->zero);
    tp_expr before = in_slot(w, slot), after = tp_fma(in_slot(w, w->out->along), value, before);
    after = tp_select(tp_truth(in_slot(w, w->out->accepts)), after, before);
    tp_assign(w->out->commit, slot, after);
    return before;
}

/* The search has no friction. So it stops where that would have held a part far from the answer. */
static tp_expr fault_at_points(const writer *w, tp_expr fault) {
    const tp_scene *scene = w->scene;
    for (int i = 0; i < scene->n_points; i++) {
        const tp_scene_point *point = &scene->points[i];
        const tp_contact *contact = &scene->model.contacts[point->contact];
        tp_expr sinks = tp_map_get(w->statics.still, tp_and(point->touch.exists, point->touch.too_deep));
        if (!tp_is_never(sinks))
            fault = tp_select(
                sinks,
                tp_like(fault, tp_add_reason(w->build, TP_ROW_OUT_OF_MODEL,
                                             "no stable rest: contact '%s' is pressed deeper than its shapes can model",
                                             contact->name)),
                fault);
        if (tp_is_value(contact->friction.coulomb, 0) || point->inner) continue;
        tp_vec across = tp_cross(tp_map_vec(w->statics.still, point->touch.normal), slip_of(w, w->step, point));
        tp_expr rubs = tp_gt(tp_mul(contact->friction.coulomb, w->statics.normal[i]), w->zero);
        tp_expr slid = total_of(w, tp_select(rubs, tp_norm(across), w->zero));
        int reason =
            tp_add_reason(w->build, TP_ROW_OUT_OF_MODEL,
                          "contact '%s' slides far on the way to rest, and the search for that has no friction "
                          "to hold it; start nearer the rest, or from the given pose",
                          contact->name);
        fault =
            tp_select(tp_gt(slid, tp_scale(LONGEST_SLIDE, smaller_length(w, point))), tp_like(fault, reason), fault);
    }
    return fault;
}

static void write_faults(const writer *w) {
    const tp_scene *scene = w->scene;
    tp_expr span = tp_map_get(tp_initial_state_map(scene), w->span), furthest = tp_like(span, -1), wanderer = w->zero;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        if (!tp_count_free(&scene->bodies[b])) continue;
        tp_expr way = total_of(w, tp_fma(tp_norm(part_of(w, w->step, b, 0)), tp_inverse(tp_scale(FARTHEST, span)),
                                         tp_scale(1 / MOST_TURN, tp_norm(part_of(w, w->step, b, 3)))));
        wanderer = tp_select(tp_gt(way, furthest), body_reason(w, b, "runs away"), wanderer);
        furthest = tp_max(way, furthest);
    }
    w->out->wanderer = result(w, w->out->newton, wanderer);
    tp_expr fault = fault_at_points(w, tp_select(tp_gt(furthest, tp_like(span, 1)), wanderer, w->zero));
    w->out->fault = result(w, w->out->newton, tp_select(tp_eq(w->build->invalid, w->zero), fault, w->build->invalid));
}

static void write_start_and_commit(const writer *w) {
    const tp_scene *scene = w->scene;
    const tp_equilibrium *out = w->out;
    tp_expr accepts = tp_truth(in_slot(w, out->accepts)), updates = tp_truth(in_slot(w, out->updates));
    tp_assign(out->start, out->hardness, w->statics.first_hardness);
    for (int i = 0; i < scene->n_positions; i++) {
        tp_assign(out->start, out->pose + i, scene->initial_state[i]);
        tp_assign(out->start, scene->state_slot + i, scene->initial_state[i]);
        tp_assign(out->commit, out->pose + i, tp_select(accepts, scene->state[i], in_slot(w, out->pose + i)));
    }
    for (int j = 0; j < scene->model.n_joints; j++) {
        int counter = scene->details->turn_position[j];
        if (counter < 0) continue;
        tp_expr angle = tp_map_get(w->statics.still, tp_joint_coordinate(scene, j, true).violation);
        tp_assign(out->commit, out->pose + counter, tp_select(accepts, angle, in_slot(w, out->pose + counter)));
    }
    for (int i = 0; i < w->statics.n_multipliers; i++) {
        int slot = w->statics.multiplier_slot + i;
        tp_assign(out->start, slot, w->zero);
        tp_assign(out->commit, slot, tp_select(updates, w->statics.carried[i], in_slot(w, slot)));
    }
}

static tp_scene *create_scene(tp_build *build) {
    const tp_plan *plan = build->plan;
    int64_t pairs = 0;
    for (int c = 0; c < plan->model.n_contacts; c++) pairs += plan->model.contacts[c].n_pairs;
    tp_scene *scene = pairs <= MOST_PAIRS ? tp_scene_create(build, NULL) : NULL;
    if (pairs > MOST_PAIRS || (scene && (scene->tallies || scene->n_velocities > MOST_VELOCITIES)))
        tp_refuse(build, plan->analysis.origin,
                  "this model is too large for the search for equilibrium; let it settle from the given pose");
    for (int i = 0; scene && i < scene->n_points; i++) {
        const tp_contact *contact = &scene->model.contacts[scene->points[i].contact];
        if (scene->points[i].touch.is_used)
            tp_refuse(build, contact->origin,
                      "contact '%s': the search for equilibrium takes a polygon or a box only alone on a line or a "
                      "plane; use points and round shapes, or let it settle from the given pose",
                      contact->name);
    }
    return tp_build_status(build, NULL) == TP_OK ? scene : NULL;
}

static bool hand_on(const writer *w) {
    tp_build *build = w->build;
    tp_equilibrium *out = w->out;
    tp_expr *rest = TP_TAKE(build->arena, tp_expr, out->n_positions);
    for (int i = 0; rest && i < out->n_positions; i++) rest[i] = tp_slot(build->compiler, out->answer + i, TP_PER_ROW);
    build->rest = rest;
    build->invalid =
        tp_select(tp_eq(build->invalid, w->zero), tp_slot(build->compiler, out->verdict, TP_PER_ROW), build->invalid);
    return tp_build_status(build, NULL) == TP_OK;
}

const tp_equilibrium *tp_write_equilibrium(tp_build *build) {
    tp_equilibrium *out = TP_TAKE(build->arena, tp_equilibrium, 1);
    writer w = {build, out ? create_scene(build) : NULL, out, .zero = tp_constant(build->graph, 0)};
    if (!w.scene) return NULL;
    tp_program **programs[] = {&out->start, &out->newton, &out->move, &out->probe, &out->bend, &out->commit};
    for (int i = 0; i < TP_COUNT(programs); i++) *programs[i] = tp_program_begin(build->compiler);
    int *slots[] = {&out->radius, &out->hardness, &out->along, &out->accepts, &out->updates, &out->verdict};
    for (int i = 0; i < TP_COUNT(slots); i++) *slots[i] = tp_reserve(build->compiler, 1);
    out->n_positions = w.scene->n_positions;
    out->pose = tp_reserve(build->compiler, out->n_positions);
    out->answer = tp_reserve(build->compiler, out->n_positions);
    out->contradiction =
        tp_add_reason(build, TP_ROW_JAMMED, "no rest: no pose keeps every joint, and every rigid gap open");
    out->not_finite = tp_add_reason(build, TP_ROW_NON_FINITE, "no rest: a force or its slope is not finite");
    if (!tp_write_statics(w.scene, in_slot(&w, out->hardness), &w.statics) || !describe_velocities(&w) ||
        !write_newton(&w) || !write_line_search(&w))
        return NULL;
    write_faults(&w);
    write_start_and_commit(&w);
    return hand_on(&w) ? out : NULL;
}
