/* The lengths, speeds and accelerations that the tolerance is relative to. */
#include "events/writer.h"

#include <float.h>

/* A hop below this share of the tolerance times the length is none. The time that such hops would have lasted goes as
 * the root of their height, hence the small share; and no tolerance counts as coarser than the second number. */
static const double SKIN_SHARE = 1e-2, COARSEST = 1e-6;
/* A gap is known to this share of the lengths that it is a sum of. */
static const double ROUNDING = 256 * DBL_EPSILON;
/* Shapes touch within the default `gap_tolerance`, but within no more than the first share of the length; within no
 * less than so many skins; and than what is left of a step's error once it is projected, in squared tolerances. */
static const double WIDEST_BAND = 1e-7, SKINS = 4, AFTER_PROJECTION = 30;
/* Before anything moves, the speed is this share of the length over the duration, or over a second. */
static const double FIRST_SPEED = 1e-6;

static bool is_free(const tp_scene_body *body) {
    for (int k = 0; k < TP_DIRECTIONS; k++)
        if (body->velocity[k] >= 0) return true;
    return false;
}

static tp_expr least_length(const tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    tp_expr least = NULL;
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++)
        if (is_free(body)) least = least ? tp_min(body->length, least) : body->length;
    if (!least) least = tp_number_in(w->ode, 1);
    for (int i = 0; i < scene->n_points; i++) {
        tp_expr size = scene->points[i].touch.size;
        if (size && size->variation < TP_PER_STEP) least = tp_min(size, least);
    }
    return least;
}

static tp_expr sum_of_sizes(tp_vec v) { return tp_add(tp_add(tp_abs(v.at[0]), tp_abs(v.at[1])), tp_abs(v.at[2])); }

/* The size of the terms of any gap [m]. */
static tp_expr span_of(const tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    tp_expr fixed = tp_number_in(w->ode, 0), moving = fixed;
    for (const tp_scene_point *point = scene->points; point < scene->points + scene->n_points; point++) {
        tp_expr sum = sum_of_sizes(
            tp_vec_sub(scene->bodies[point->body[0]].pose.start, scene->bodies[point->body[1]].pose.start));
        for (int side = 0; side < 2; side++) {
            const tp_shape *shape = &scene->model.shapes[point->shape[side]];
            tp_expr extent = tp_shape_extent(shape);
            sum = tp_add(sum, extent ? extent : sum_of_sizes(shape->at));
        }
        fixed = tp_max(sum, fixed);
    }
    for (const tp_scene_body *body = scene->bodies; body < scene->bodies + scene->model.n_bodies; body++) {
        tp_expr sum = sum_of_sizes(body->pose.shift);
        if (scene->model.dimensions == 2 && body->angle->variation == TP_PER_STEP)
            sum = tp_fma(tp_scale(1.0 / 16, body->length), tp_abs(body->angle), sum);
        moving = tp_max(sum, moving);
    }
    return tp_add(fixed, moving);
}

static tp_expr skin_of(const tp_rigid_writer *w) {
    tp_expr share = tp_scale(SKIN_SHARE, tp_min(w->ode->def.tolerance, tp_number_in(w->ode, COARSEST)));
    return tp_max(tp_scale(ROUNDING, span_of(w)), tp_mul(share, least_length(w)));
}

static tp_expr band_of(const tp_rigid_writer *w) {
    tp_expr given = tp_map_get(w->build->per_row, w->build->plan->analysis.gap_tolerance), length = least_length(w);
    if (w->out->is_instant) return given;
    tp_expr left = tp_mul(tp_scale(AFTER_PROJECTION, tp_square(w->ode->def.tolerance)), length);
    return tp_max(tp_scale(SKINS, skin_of(w)), tp_max(left, tp_min(given, tp_scale(WIDEST_BAND, length))));
}

tp_expr tp_squared_speed(const tp_scene_body *body, bool of_spin) {
    return of_spin ? tp_mul(tp_square(body->length), tp_dot(body->angular, body->angular))
                   : tp_dot(body->linear, body->linear);
}

static tp_expr greatest_speed(const tp_rigid_writer *w) {
    tp_expr most = tp_number_in(w->ode, 0);
    for (int i = 0; i < 2 * w->scene->model.n_bodies; i++) {
        tp_expr square = tp_squared_speed(&w->scene->bodies[i / 2], i % 2);
        if (!tp_is_value(square, 0)) most = tp_is_value(most, 0) ? square : tp_max(square, most);
    }
    return tp_sqrt(most);
}

void tp_add_scales(tp_rigid_writer *w) {
    tp_rigid_system *out = w->out;
    tp_ode_writer *ode = w->ode;
    tp_expr length = least_length(w), zero = tp_like(length, 0);
    tp_expr speed = tp_div(tp_scale(FIRST_SPEED, length), tp_max(ode->def.duration, tp_like(zero, 1)));
    out->length = tp_memory(ode, length);
    out->speed = tp_memory(ode, speed);
    out->still = tp_memory(ode, speed);
    out->slack = tp_memory(ode, speed).slot;
    out->scale = tp_memory(ode, speed).slot;
    out->present_speed = tp_memory(ode, speed).slot;
    out->skin = tp_memory(ode, tp_map_get(w->initial, skin_of(w)));
    out->band = tp_memory(ode, tp_map_get(w->initial, band_of(w)));
    out->reach = tp_memory(ode, zero);
    out->acceleration = tp_new_register(ode);
    tp_expr observed = tp_result(ode, ode->out->observe, greatest_speed(w)).value;
    tp_update(ode, out->speed, tp_settled(ode), tp_max(observed, out->speed.value));
}

void tp_survey_scales(tp_rigid_writer *w) {
    const tp_rigid_system *out = w->out;
    const tp_scene *scene = w->scene;
    tp_expr most = tp_number_in(w->ode, 0), decides = out->decides.value;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        tp_vec linear = tp_vec_add(w->free[b].linear, tp_map_vec(scene->coasting, body->linear));
        tp_vec angular = tp_vec_add(w->free[b].angular, tp_map_vec(scene->coasting, body->angular));
        most = tp_max(tp_fma(body->length, sum_of_sizes(angular), sum_of_sizes(linear)), most);
    }
    tp_assign(out->survey, out->acceleration.slot, most);
    tp_assign(out->survey, out->speed.slot,
              tp_select(decides, tp_max(greatest_speed(w), out->speed.value), out->speed.value));
    tp_assign(out->survey, out->present_speed,
              tp_select(decides, greatest_speed(w), tp_in_slot(w, out->present_speed)));
    tp_assign(out->survey, out->skin.slot, tp_select(decides, skin_of(w), out->skin.value));
    tp_assign(out->survey, out->band.slot, tp_select(decides, band_of(w), out->band.value));
    /* The points are listed by the new band. */
    tp_expr reach = tp_max(out->reach.value, band_of(w));
    for (int i = 0; i < scene->n_points; i++) {
        const tp_touch *touch = &scene->points[i].touch;
        tp_expr near = tp_and(touch->exists, tp_le(touch->gap, reach));
        if (touch->is_used) near = tp_when(touch->is_used, near, tp_boolean(near->graph, false));
        tp_assign(out->survey, out->points[i].listed.slot, tp_select(decides, near, out->points[i].listed.value));
    }
}
