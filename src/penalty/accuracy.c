/* What the tolerance is relative to: each body's own speed and size, and the indentation of its contacts. */
#include "penalty/crowd/writer.h"

#include <float.h>
#include <math.h>

/* The estimate is the error of the pair's lower order, and the step goes on with the higher. With this many tolerances
 * allowed for it, the error of one whole Hertz impact is about the tolerance, or less. */
static const double ESTIMATE_ALLOWED = 3;
/* A position is known to this share of the lengths that it is added to; no error need be smaller. */
static const double ROUNDING = 16 * DBL_EPSILON;
/* A body's translation and rotation each count as at least this share of the other, and of the fastest body's speed. */
static const double OF_OWN_SPEED = 1e-2, OF_FASTEST = 1e-4;
/* No velocity error exceeds this share of the speed within which a body's friction changes sign. */
static const double OF_FRICTION_WIDTH = 0.02;
/* The most that a closed contact sinks in a step, as a share of its shapes' least size. */
static const double MOST_SINKING = 0.4;

static tp_expr allowed_share(const tp_writer *w) { return tp_scale(ESTIMATE_ALLOWED, w->ode->def.tolerance); }

/* How well the points of a body are known [m]. */
static tp_expr rounding_of(const tp_writer *w, const tp_scene_body *body) {
    tp_expr reach = body->length;
    for (int k = 0; k < 3; k++) reach = tp_add(reach, tp_abs(body->pose.shift.at[k]));
    if (body->rotation >= 0 && w->scene->model.dimensions == 2 && w->in_gaps[body->rotation])
        reach = tp_fma(body->length, tp_abs(w->scene->state[body->rotation]), reach);
    return tp_scale(ROUNDING, reach);
}

tp_expr tp_allowed_at(const tp_writer *w, const tp_scene_point *point, tp_expr size) {
    tp_expr allowed = tp_mul(allowed_share(w), size);
    for (int side = 0; side < 2; side++)
        if (!w->scene->model.bodies[point->body[side]].fixed)
            allowed = tp_add(allowed, rounding_of(w, &w->scene->bodies[point->body[side]]));
    return allowed;
}

static tp_expr running_peak(tp_writer *w, tp_expr value) { return tp_fading_peak(w->ode, value, 1); }

bool tp_find_indentations(tp_writer *w) {
    const tp_scene *scene = w->scene;
    tp_expr *depths = TP_TAKE(w->build->arena, tp_expr, scene->model.n_contacts);
    if (!depths) return false;
    for (int c = 0; c < scene->model.n_contacts; c++) depths[c] = tp_number_in(w->ode, 0);
    for (int i = 0; i < scene->n_points; i++) {
        const tp_scene_point *point = &scene->points[i];
        tp_expr *depth = &depths[point->contact];
        *depth = tp_when_closed(point, &w->latches[i], tp_max(tp_neg(point->touch.gap), *depth), *depth);
    }
    for (int c = 0; c < scene->model.n_contacts; c++)
        depths[c] = tp_fading_peak(w->ode, depths[c], TP_INDENTATION_MEMORY);
    w->indentations = depths;
    return true;
}

/* Lowers each body's length to the indentation of each contact that now presses on it. */
static void lower_to_indentations(const tp_writer *w, tp_expr *lengths) {
    for (int i = 0; i < 2 * w->scene->n_points; i++) {
        const tp_scene_point *point = &w->scene->points[i / 2];
        if (point->is_brake) continue; /* its depth is constant, or another's */
        tp_expr *length = &lengths[point->body[i % 2]];
        *length = tp_when_closed(point, &w->latches[i / 2], tp_min(w->indentations[point->contact], *length), *length);
    }
}

/* Sums of the squares of variables' parts. */
typedef tp_error_parts squares;

static void add_squares(const tp_writer *w, squares *sum, int state) {
    if (w->variable_of[state] < 0 || w->unread[state]) return;
    const tp_variable *v = &w->ode->variables[w->variable_of[state]];
    for (int k = 0; k < TP_ERROR_PARTS; k++) sum->of[k] = tp_fma(v->error.of[k], v->error.of[k], sum->of[k]);
}

static squares no_squares(const tp_writer *w) {
    tp_expr zero = tp_number_in(w->ode, 0);
    return (squares){{zero, zero, zero, zero}};
}

static void add_weighted(squares *total, tp_expr weight, const squares *sum, int n_sums) {
    for (int k = 0; k < n_sums; k++) total->of[k] = tp_fma(weight, sum->of[k], total->of[k]);
}

typedef struct body_scales {
    tp_expr length;   /* that its position is held to [m] */
    tp_expr speed[2]; /* squares of its peak speed, and of its peak spin times its own length [m^2/s^2] */
    tp_expr fastest;  /* the greatest of those in the scene */
    tp_narrowest friction;
    bool gaps_feel_turns; /* its rotation moves contact points */
} body_scales;

static tp_expr position_weight(const tp_writer *w, tp_expr length, tp_expr noise) {
    return tp_inverse(tp_square(tp_fma(allowed_share(w), length, noise)));
}

static void add_position_errors(const tp_writer *w, const tp_scene_body *body, const body_scales *scales, tp_expr noise,
                                squares *total) {
    squares shift = no_squares(w), turn = no_squares(w);
    for (int k = 0; k < 3; k++)
        if (body->position[k] >= 0) add_squares(w, &shift, body->position[k]);
    bool planar = w->scene->model.dimensions == 2;
    for (int k = 0; body->rotation >= 0 && k < (planar ? 1 : 4); k++) add_squares(w, &turn, body->rotation + k);
    tp_expr per_turn = tp_like(noise, planar ? 1 : 4); /* a quaternion holds half angles */
    /* In a plane, the error of an angle that moves no gap is below its spin's times the step, which is held already. */
    if (scales->gaps_feel_turns)
        add_weighted(&shift, tp_mul(per_turn, tp_square(body->length)), &turn, TP_RATE_CHANGE);
    else if (!planar)
        add_weighted(total, tp_div(per_turn, tp_square(allowed_share(w))), &turn, TP_RATE_CHANGE);
    squares swing = no_squares(w);
    for (int k = 0; k < 3 && body->axis >= 0; k++) add_squares(w, &swing, body->axis_position + k);
    add_weighted(&shift, tp_square(body->length), &swing, TP_RATE_CHANGE);
    add_weighted(total, position_weight(w, body->axis >= 0 ? body->length : scales->length, noise), &shift,
                 TP_RATE_CHANGE);
}

static tp_expr error_of(const tp_writer *w, int state, int sum) {
    if (state < 0 || w->variable_of[state] < 0) return tp_number_in(w->ode, 0);
    return w->ode->variables[w->variable_of[state]].error.of[sum];
}

/* Of a body that is followed by its axis: the largest squared error that it brings to a closed gap. Only that is held
 * to the indentation. */
static tp_expr gap_error(const tp_writer *w, int index, const tp_contact_latch *latches, int sum) {
    const tp_scene *scene = w->scene;
    const tp_scene_body *body = &scene->bodies[index];
    tp_expr worst = tp_number_in(w->ode, 0);
    for (int i = 0; i < 2 * scene->n_points; i++) {
        const tp_scene_point *point = &scene->points[i / 2];
        if (point->body[i % 2] != index) continue;
        tp_expr offset = scene->model.shapes[point->shape[i % 2]].at.at[body->axis];
        tp_vec centre;
        for (int k = 0; k < 3; k++)
            centre.at[k] =
                tp_fma(offset, error_of(w, body->axis_position + k, sum), error_of(w, body->position[k], sum));
        tp_expr error = tp_max(tp_square(tp_dot(point->touch.normal, centre)), worst);
        worst = tp_when_near(point, tp_when(latches[i / 2].closed, error, worst), worst);
    }
    return worst;
}

/* A velocity error that moves the body by less than rounding in this step is none. */
static void add_velocity_errors(const tp_writer *w, const tp_scene_body *body, const body_scales *scales, tp_expr noise,
                                squares *total) {
    tp_expr h2 = tp_square(w->ode->out->step.value);
    for (int part = 0; part < 2; part++) {
        squares sum = no_squares(w);
        for (int k = 3 * part; k < 3 * part + 3; k++)
            if (body->velocity[k] >= 0) add_squares(w, &sum, w->scene->n_positions + body->velocity[k]);
        tp_expr floor = tp_max(tp_scale(OF_OWN_SPEED * OF_OWN_SPEED, scales->speed[1 - part]),
                               tp_scale(OF_FASTEST * OF_FASTEST, scales->fastest));
        tp_expr scale = tp_sqrt(tp_max(scales->speed[part], floor));
        for (int k = 3 * part; k < 3 * part + 3; k++) {
            int variable = body->velocity[k] < 0 ? -1 : w->variable_of[w->scene->n_positions + body->velocity[k]];
            if (variable >= 0) w->ode->variables[variable].scale = part ? tp_div(scale, body->length) : scale;
        }
        tp_expr allowed = tp_mul(tp_square(allowed_share(w)), tp_max(scales->speed[part], floor));
        if (scales->friction.speed[part])
            allowed = tp_min(tp_square(tp_scale(OF_FRICTION_WIDTH, scales->friction.speed[part])), allowed);
        allowed = tp_fma(allowed, h2, tp_square(noise));
        tp_expr weight = tp_div(part ? tp_mul(tp_square(body->length), h2) : h2, allowed);
        add_weighted(total, weight, &sum, TP_ERROR_PARTS);
    }
}

static squares weigh_bodies(tp_writer *w, const tp_contact_latch *latches) {
    const tp_scene *scene = w->scene;
    int n_bodies = scene->model.n_bodies;
    squares total = no_squares(w);
    body_scales *scales = TP_TAKE(w->build->arena, body_scales, n_bodies);
    tp_expr *lengths = TP_TAKE(w->build->arena, tp_expr, n_bodies), fastest = tp_number_in(w->ode, 0);
    const tp_narrowest *friction = tp_narrowest_friction(scene);
    if (!scales || !lengths || !friction) return total;

    for (int b = 0; b < n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        lengths[b] = body->length;
        scales[b].speed[0] = running_peak(w, tp_dot(body->linear, body->linear));
        scales[b].speed[1] = running_peak(w, tp_mul(tp_square(body->length), tp_dot(body->angular, body->angular)));
        scales[b].gaps_feel_turns = body->rotation >= 0 && w->in_gaps[body->rotation];
        if (!tp_is_value(scales[b].speed[0], 0))
            fastest = tp_is_value(fastest, 0) ? scales[b].speed[0] : tp_max(scales[b].speed[0], fastest);
    }
    lower_to_indentations(w, lengths);
    for (int b = 0; b < n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        scales[b].length = lengths[b];
        scales[b].fastest = fastest;
        scales[b].friction = friction[b];
        if (w->crowd) tp_narrow_by_crowd(w->crowd, b, &scales[b].length, &scales[b].friction);
        tp_expr noise = rounding_of(w, body);
        add_position_errors(w, body, &scales[b], noise, &total);
        for (int k = 0; k < TP_RATE_CHANGE && body->axis >= 0; k++)
            total.of[k] = tp_fma(position_weight(w, lengths[b], noise), gap_error(w, b, latches, k), total.of[k]);
        add_velocity_errors(w, body, &scales[b], noise, &total);
    }
    return total;
}

/* A contact that is too soft to be felt must not carry a shape through another in one step, past the check of depth. */
static tp_expr weigh_sinking(const tp_writer *w, const tp_contact_latch *latches) {
    tp_expr fastest = tp_number_in(w->ode, 0); /* [sizes/s] */
    for (int i = 0; i < w->scene->n_points; i++) {
        const tp_scene_point *point = &w->scene->points[i];
        if (!point->touch.size || tp_is_never(point->touch.too_deep)) continue;
        tp_expr rate = tp_mul(tp_abs(point->gap_rate), tp_inverse(point->touch.size));
        fastest = tp_when_closed(point, &latches[i], tp_max(rate, fastest), fastest);
    }
    if (tp_is_value(fastest, 0)) return fastest;
    return tp_tenth_power(tp_mul(tp_scale(1 / MOST_SINKING, w->ode->out->step.value), fastest));
}

tp_expr tp_weigh_points(tp_writer *w, tp_expr limit) {
    tp_expr sinking = weigh_sinking(w, w->latches);
    if (!tp_is_value(sinking, 0)) limit = tp_is_value(limit, 0) ? sinking : tp_max(sinking, limit);
    return tp_watch_search(w, tp_weigh_compressions(w, limit));
}

tp_ode_control tp_weigh_motion(tp_writer *w) {
    return (tp_ode_control){.squares = weigh_bodies(w, w->latches),
                            .limit = tp_weigh_points(w, tp_weigh_unread_turns(w, allowed_share(w))),
                            .longest_step = w->response->longest_step,
                            .may_be_stiff = tp_spin_allows_implicit(w, allowed_share(w))};
}
