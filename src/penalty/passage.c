/* A shape that goes right through another in one step has a gap that grows at both ends, as if it had drawn away.
 *
 * Its path is both gaps and the way through. Under a steady acceleration, twice that path is rise[1] - rise[0], the
 * change in the gap's rate times the step. Under any acceleration up to a, it is at most a h^2 - 2 rise[0]. A step is
 * cut if about half of either covers the path. */
#include "penalty/writer.h"

/* The share of a pair's least size that counts as the way through, which leaves room for a path near the rim. */
static const double THICKNESS = 0.25;

static tp_vec rate_of(const tp_writer *w, tp_vec v) { return tp_map_vec(w->slope, v); }

static tp_expr sum_of_sizes(tp_vec v) { return tp_add(tp_add(tp_abs(v.at[0]), tp_abs(v.at[1])), tp_abs(v.at[2])); }

/* Whether a drive or a force element varies its acceleration along the three directions from `first`. */
static bool is_driven(const tp_writer *w, const tp_scene_body *body, int first) {
    tp_vec load = first ? body->torque : body->force, velocity = first ? body->angular : body->linear;
    for (int k = 0; k < 3; k++) {
        tp_expr cause = body->velocity[first + k] >= 0 ? load.at[k] : tp_map_get(w->slope, velocity.at[k]);
        if (cause->variation == TP_PER_STEP) return true;
    }
    return false;
}

/* NULL if neither side is driven. */
static tp_expr relative_acceleration(const tp_writer *w, const tp_scene_point *point) {
    const tp_scene_body *sides[2] = {&w->scene->bodies[point->body[0]], &w->scene->bodies[point->body[1]]};
    bool driven = false;
    tp_expr most = sum_of_sizes(tp_vec_sub(rate_of(w, sides[0]->linear), rate_of(w, sides[1]->linear)));
    for (int side = 0; side < 2; side++) {
        driven |= is_driven(w, sides[side], 0);
        if (!is_driven(w, sides[side], 3)) continue;
        driven = true;
        tp_expr extent = tp_shape_extent(&w->scene->model.shapes[point->shape[side]]);
        if (extent) most = tp_fma(extent, sum_of_sizes(rate_of(w, sides[side]->angular)), most);
    }
    return driven ? most : NULL;
}

static tp_register greater_of_ends(tp_writer *w, tp_expr value) {
    tp_register at_start = tp_memory(w, tp_like(value, 0));
    tp_update(w, at_start, w->out->accepted.value, tp_result(w, w->out->observe, value).value);
    tp_expr greater = tp_max(at_start.value, value);
    return (tp_register){tp_result(w, w->out->observe, greater).slot, greater};
}

void tp_measure_passages(tp_writer *w, tp_switch *touches) {
    const tp_scene *scene = w->scene;
    tp_expr last = NULL;
    tp_register surge = {0};
    for (int i = 0; i < scene->n_points && !w->build->arena->failed; i++) {
        const tp_scene_point *point = &scene->points[i];
        const tp_shape *shapes = scene->model.shapes;
        if (!tp_is_bounded(&shapes[point->shape[0]]) || !tp_is_bounded(&shapes[point->shape[1]])) continue;
        tp_expr thickness = tp_scale(THICKNESS, point->touch.size), acceleration = relative_acceleration(w, point);
        touches[i].thickness = (tp_register){tp_memory(w, thickness).slot, thickness};
        if (!acceleration) continue;
        if (acceleration != last) surge = greater_of_ends(w, acceleration);
        last = acceleration;
        touches[i].surge = surge;
    }
}

tp_expr tp_may_have_passed(const tp_writer *w, const tp_switch *touch, const tp_step_course *gap) {
    tp_expr reach = gap->rise[1];
    if (touch->surge.value) reach = tp_max(tp_mul(tp_square(w->out->step.value), touch->surge.value), reach);
    return tp_gt(tp_sub(reach, gap->rise[0]), tp_add(tp_add(gap->value[0], gap->value[1]), touch->thickness.value));
}
