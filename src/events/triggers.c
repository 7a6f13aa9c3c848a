/* What ends a smooth phase, and what else the points ask of a step. */
#include "events/laws/forces.h"
#include "events/writer.h"
#include "geometry/chain.h"
#include "mechanics/lengths.h"

/* A touch is found within this share of the skin; and the end of a mode within this share of its margin. */
static const double TOUCH_DEPTH = 1.0 / 64, LEVEL_DEPTH = 0.5;
/* On contours, a trigger's level is raised by this share of its depth, so that it rises only past 0. */
static const double GRAZE = 0.5;
/* A gap that has grown to so many times its offset no longer needs it. */
static const double PAST_OFFSET = 4;
/* The slip across a friction's direction does not add up from step to step, so it may be so many tolerances. */
static const double LAG_ALLOWED = 10;
/* A step may take a ball past a pocket by its gap and this share of the pair's size. */
static const double POCKET_TRAVEL = 0.25;

static tp_interval no_bow(void *context, int index, const tp_step_course *course) {
    (void)context, (void)index;
    return tp_just(tp_like(course->value[1], 0));
}

static tp_interval bow_of_gap(void *context, int index, const tp_step_course *gap) {
    const tp_rigid_writer *w = context;
    const tp_scene_point *point = &w->scene->points[index];
    const tp_shape *shapes = w->scene->model.shapes;
    tp_interval bow = tp_cubic_bow(NULL, 0, gap);
    if (point->touch.is_used) return bow;
    tp_swerve swerve = tp_swerve_in_chain(
        (const tp_shape *[]){&shapes[point->shape[0]], &shapes[point->shape[1]]},
        (const tp_pose *[]){&w->scene->bodies[point->body[0]].pose, &w->scene->bodies[point->body[1]].pose},
        w->ode->slope);
    return swerve.acceleration ? tp_bow_with_swerve(bow, swerve, w->ode->out->step.value) : bow;
}

/* The gap of a slot or a pocket has too many branches to be enclosed, so its steps are short enough for a cubic. */
static void watch_touch(tp_rigid_writer *w, int index, tp_register depth) {
    const tp_touch *touch = &w->scene->points[index].touch;
    const tp_point_slots *slots = &w->out->points[index];
    tp_ode_writer *ode = w->ode;
    tp_expr gap = touch->gap, offset = slots->offset.value;
    if (touch->is_used) gap = tp_when(touch->is_used, gap, tp_like(gap, 1));
    if (touch->is_used || !touch->is_smooth) tp_ode_bound_by(ode, gap, bow_of_gap, w, index);
    /* A tooth comes into mesh with no speed, and its gap then stays at 0 but for rounding. */
    tp_expr level = tp_add(gap, offset);
    tp_ode_add_trigger(ode, touch->room ? tp_fma(tp_like(gap, GRAZE), depth.value, level) : level, depth);
    tp_expr is_clear = tp_result(ode, ode->out->observe, tp_gt(gap, tp_scale(PAST_OFFSET, offset))).value;
    tp_update(ode, slots->offset, tp_and(tp_settled(ode), is_clear), tp_like(gap, 0));
}

/* A point on contours passes to other arcs at an event, as its force may jump with their curvature. */
static void watch_room(tp_rigid_writer *w, int index) {
    const tp_touch *touch = &w->scene->points[index].touch;
    tp_ode_bound_by(w->ode, touch->room, tp_cubic_bow, NULL, 0);
    tp_ode_add_trigger(w->ode, tp_add(touch->room, tp_scale(GRAZE, w->out->band.value)), w->out->band);
    w->out->points[index].has_left =
        tp_result(w->ode, w->ode->out->observe, tp_not(tp_ge(touch->room, tp_like(touch->room, 0))));
}

static void watch_level(tp_rigid_writer *w, const tp_point_slots *slots, int result, tp_register depth) {
    tp_expr level = tp_in_slot(w, slots->results + result);
    level = tp_when(slots->watched.value, level, tp_like(level, 1));
    tp_ode_bound_by(w->ode, level, tp_cubic_bow, NULL, 0);
    tp_switch *s = tp_ode_add_trigger(w->ode, level, depth);
    if (s) s->wake.outer = slots->watched;
}

/* Rows that repeat others are not held themselves, nor are points that touch without load. They drift if a drive or a
 * curvature does not suit all. */
static void watch_drift(tp_rigid_writer *w, tp_register depth) {
    const tp_rigid_system *out = w->out;
    tp_expr worst = tp_number_in(w->ode, 0), per_band = tp_inverse(out->band.value);
    tp_expr per_speed = tp_inverse(tp_mul(tp_scale(TP_DRIFT_SPEED, w->ode->def.tolerance), out->speed.value));
    for (int i = 0; i < w->scene->n_points; i++) {
        const tp_point_slots *slots = &out->points[i];
        const tp_rigid_rows *rows = &w->rows[i];
        tp_expr slip = tp_like(worst, 0);
        for (int k = 1; k < rows->count; k++) slip = tp_max(tp_abs(rows->rate[k]), slip);
        tp_expr speed = tp_max(tp_select(slots->sticks.value, slip, tp_like(slip, 0)), tp_abs(rows->rate[0]));
        tp_expr sunk = tp_mul(tp_sub(slots->rest.value, w->scene->points[i].touch.gap), per_band);
        tp_expr own = tp_select(slots->watched.value, tp_max(tp_mul(speed, per_speed), tp_neg(sunk)), tp_like(sunk, 0));
        worst = tp_of_point(w, i, slots->bears, tp_max(own, worst), worst);
        worst = tp_of_point(w, i, slots->watched, tp_max(sunk, worst), worst);
    }
    tp_expr level = tp_sub(tp_like(worst, 1), worst);
    tp_map_set(w->ode->slope, level, tp_like(level, 0));
    tp_ode_bound_by(w->ode, level, no_bow, NULL, 0);
    tp_ode_add_trigger(w->ode, level, depth);
}

/* A slip in space hands this on with its direction. */
static void watch_planar_slip(tp_rigid_writer *w, int index) {
    const tp_point_slots *slots = &w->out->points[index];
    tp_ode_writer *ode = w->ode;
    tp_expr is_fast = tp_gt(tp_abs(w->rows[index].rate[1]), tp_scale(1 + TP_UNDER_WAY, w->out->still.value));
    int mark = tp_mark(ode);
    is_fast = tp_result(ode, ode->out->observe, is_fast).value;
    tp_sleep_with(ode, &(tp_wake){.outer = slots->watched}, mark);
    tp_gate_slots(w->build->compiler, slots->stop, 1, slots->watched.value);
    tp_update(ode, tp_register_at(ode, slots->stop), tp_and(tp_settled(ode), is_fast),
              tp_number_in(ode, TP_BEFORE_STOP));
}

void tp_add_triggers(tp_rigid_writer *w) {
    tp_ode_writer *ode = w->ode;
    tp_register touch = tp_result(ode, ode->out->observe, tp_scale(TOUCH_DEPTH, w->out->skin.value));
    touch.value = tp_scale(TOUCH_DEPTH, w->out->skin.value);
    tp_register level = tp_memory(ode, tp_number_in(ode, LEVEL_DEPTH));
    for (int i = 0; i < w->scene->n_points; i++) watch_touch(w, i, touch);
    for (int i = 0; i < w->scene->n_points; i++)
        if (w->scene->points[i].touch.room) watch_room(w, i);
    for (int i = 0; i < w->scene->n_points; i++)
        for (int k = TP_LOAD_LEVEL; k < TP_RESULTS; k++)
            if (tp_has_result(&w->out->points[i], k)) watch_level(w, &w->out->points[i], k, level);
    for (int i = 0; i < w->scene->n_points; i++)
        if (w->rows[i].count == 2) watch_planar_slip(w, i);
    watch_drift(w, level);
    tp_ode_stop_at(ode, w->out->until.value);
}

static tp_expr at_start(tp_rigid_writer *w, tp_expr value) {
    tp_register kept = tp_memory(w->ode, tp_like(value, 0));
    tp_update(w->ode, kept, w->ode->out->accepted.value, tp_result(w->ode, w->ode->out->observe, value).value);
    return kept.value;
}

/* The way that a ball goes past a pocket in the step, over what it may. */
static tp_expr travel_past(tp_rigid_writer *w, const tp_scene_point *point) {
    const tp_scene_body *ball = &w->scene->bodies[point->body[point->touch.round_side]];
    tp_vec rolling =
        tp_cross(ball->angular, tp_vec_scale(point->touch.back[point->touch.round_side], point->touch.normal));
    tp_vec way = tp_vec_fma(tp_like(ball->mass, point->touch.round_side ? -1 : 1), rolling, point->relative_velocity);
    tp_vec hoop = point->touch.hoop;
    tp_expr speed = tp_size(hoop.at[0] ? tp_vec_fma(tp_neg(tp_dot(way, hoop)), hoop, way) : way);
    tp_expr room = tp_fma(tp_like(speed, POCKET_TRAVEL), point->touch.size, tp_abs(at_start(w, point->touch.gap)));
    return tp_div(tp_mul(w->ode->out->step.value, tp_max(at_start(w, speed), speed)), room);
}

tp_expr tp_weigh_rigid_points(tp_rigid_writer *w) {
    tp_expr lag = tp_number_in(w->ode, 0), travel = lag;
    for (int i = 0; i < w->scene->n_points; i++) {
        const tp_point_slots *slots = &w->out->points[i];
        const tp_scene_point *point = &w->scene->points[i];
        if (slots->rows.rows == 3)
            lag = tp_when(slots->watched.value, tp_max(tp_in_slot(w, slots->lag_error), lag), lag);
        const tp_shape *shapes = w->scene->model.shapes;
        bool is_on_plane = tp_has_surface(&shapes[point->shape[0]], TP_SURFACE_HALF_SPACE) ||
                           tp_has_surface(&shapes[point->shape[1]], TP_SURFACE_HALF_SPACE);
        if (!point->touch.is_smooth && point->touch.size && !is_on_plane)
            travel = tp_max(travel_past(w, point), travel);
    }
    lag = tp_div(lag, tp_mul(tp_scale(LAG_ALLOWED, w->ode->def.tolerance), w->out->speed.value));
    lag = tp_square(tp_square(lag));
    return tp_is_value(travel, 0) ? lag : tp_max(tp_tenth_power(travel), lag);
}
