/* Bounds over a step for what is not a plain expression of the state. Plain ones, such as the gaps of round shapes, are
 * enclosed operation by operation. */
#include "geometry/chain.h"
#include "penalty/writer.h"

/* The share of a pair's least size that counts as the way through it, which leaves room for a path near the rim. */
static const double THICKNESS = 0.25;
/* A turned shape's point nears a fence at no more than so many times the speed of the surfaces. */
static const double FASTEST_FENCE = 32;
/* A signal of more operations than this, such as a joint's force, has an enclosure that is costly and far too wide. */
enum { MOST_PLAIN_OPERATIONS = 150 };

static tp_vec rate_of(const tp_writer *w, tp_vec v) { return tp_map_vec(w->ode->slope, v); }

static tp_expr sum_of_sizes(tp_vec v) { return tp_add(tp_add(tp_abs(v.at[0]), tp_abs(v.at[1])), tp_abs(v.at[2])); }

/* Whether a drive or a force element varies its acceleration along the three directions from `first`. */
static bool is_driven(const tp_writer *w, const tp_scene_body *body, int first) {
    tp_vec load = first ? body->torque : body->force, velocity = first ? body->angular : body->linear;
    for (int k = 0; k < 3; k++) {
        tp_expr cause = body->velocity[first + k] >= 0 ? load.at[k] : tp_map_get(w->ode->slope, velocity.at[k]);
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

static tp_expr greater_of_ends(tp_ode_writer *ode, tp_expr value) {
    tp_register at_start = tp_memory(ode, tp_like(value, 0));
    tp_update(ode, at_start, ode->out->accepted.value, tp_result(ode, ode->out->observe, value).value);
    return tp_max(at_start.value, value);
}

/* The distance of two convex shapes that pass each other is convex, however sharp its turn, so it lies above both ends'
 * tangents. */
static tp_interval bow_of_distance(void *context, int index, const tp_step_course *distance) {
    tp_interval cubic = tp_cubic_bow(context, index, distance);
    return (tp_interval){tp_add(cubic.low, tp_min(cubic.high, tp_like(cubic.low, 0))), cubic.high};
}

/* A shape that goes right through another in one step has a gap that grows at both ends, as if it had drawn away. Its
 * path is both gaps and the way through. Under a steady acceleration, twice that path is rise[1] - rise[0]; under any
 * acceleration up to a, it is at most a h^2 - 2 rise[0]. If about half of either covers the path, the bow reaches 0. */
static tp_interval bow_of_gap(void *context, int index, const tp_step_course *gap) {
    const tp_writer *w = context;
    const tp_scene_point *point = &w->scene->points[index];
    const tp_shape *shapes = w->scene->model.shapes;
    tp_interval bow = bow_of_distance(context, index, gap);
    tp_swerve swerve = tp_swerve_in_chain(
        (const tp_shape *[]){&shapes[point->shape[0]], &shapes[point->shape[1]]},
        (const tp_pose *[]){&w->scene->bodies[point->body[0]].pose, &w->scene->bodies[point->body[1]].pose},
        w->ode->slope);
    if (swerve.acceleration) {
        swerve.acceleration = greater_of_ends(w->ode, swerve.acceleration);
        bow = tp_bow_with_swerve(bow, swerve, w->ode->out->step.value);
    }
    if (!tp_is_bounded(&shapes[point->shape[0]]) || !tp_is_bounded(&shapes[point->shape[1]])) return bow;
    tp_expr reach = gap->rise[1], acceleration = relative_acceleration(w, point);
    if (acceleration)
        reach = tp_max(tp_mul(tp_square(w->ode->out->step.value), greater_of_ends(w->ode, acceleration)), reach);
    tp_expr path = tp_fma(tp_like(reach, THICKNESS), point->touch.size, tp_add(gap->value[0], gap->value[1]));
    bow.low = tp_select(tp_gt(tp_sub(reach, gap->rise[0]), path), tp_min(tp_scale(-4, path), bow.low), bow.low);
    return bow;
}

typedef struct survey {
    tp_notes touches; /* by their latched values */
    int operations;
    bool is_piecewise;
} survey;

static void survey_node(void *context, tp_expr node) {
    survey *s = context;
    if (node->variation != TP_PER_STEP) return;
    s->operations += !tp_is_slot(node);
    s->is_piecewise |= node->op == TP_OP_LT || node->op == TP_OP_LE || tp_note(&s->touches, node);
}

static bool has_slots(const tp_writer *w, int contact) {
    const tp_groups *groups = w->scene->groups;
    for (int g = 0; g < groups->count; g++)
        if (groups->of[g].contact == contact) return true;
    return false;
}

/* Of a planar body's angle, if a gap that is enclosed has them. */
static void carry_sine(void *context, tp_expr node) {
    if ((node->op == TP_OP_SIN || node->op == TP_OP_COS) && node->variation == TP_PER_STEP && tp_is_slot(node->arg[0]))
        tp_ode_carry(context, node);
}

static void carry_sines(tp_writer *w) {
    tp_expr *gaps = TP_TAKE(w->build->arena, tp_expr, w->scene->n_points);
    for (int i = 0; gaps && i < w->scene->n_points; i++) {
        const tp_touch *touch = &w->scene->points[i].touch;
        gaps[i] = touch->is_smooth && !touch->level ? tp_watched_gap(&w->scene->points[i]) : NULL;
    }
    if (gaps) tp_visit(gaps, w->scene->n_points, carry_sine, w->ode);
}

/* A fence may follow a point that has no one place, as on a level rim. The rate of its level is then noise, which would
 * hold down the steps. */
static void limit_rate_of_level(tp_writer *w, const tp_scene_point *point) {
    tp_expr most = tp_norm(point->relative_velocity), level = point->touch.level;
    for (int side = 0; side < 2; side++) {
        tp_expr extent = tp_shape_extent(&w->scene->model.shapes[point->shape[side]]);
        if (extent) most = tp_fma(extent, tp_norm(w->scene->bodies[point->body[side]].angular), most);
    }
    most = tp_scale(FASTEST_FENCE, most);
    tp_map_set(w->ode->slope, level, tp_max(tp_min(tp_map_get(w->ode->slope, level), most), tp_neg(most)));
}

void tp_bound_signals(tp_writer *w) {
    survey s = {0};
    carry_sines(w);
    for (int i = 0; i < w->scene->n_points; i++) {
        const tp_scene_point *point = &w->scene->points[i];
        tp_set_note(&s.touches, w->build->arena, w->latches[i].closed, w->touches[i]);
        int mark = tp_mark(w->ode);
        if (point->touch.is_fenced && point->touch.level) limit_rate_of_level(w, point);
        if (point->touch.level) tp_ode_bound_by(w->ode, point->touch.level, bow_of_distance, w, i);
        if (point->touch.room) tp_ode_bound_by(w->ode, point->touch.room, tp_cubic_bow, NULL, 0);
        tp_sleep_with(w->ode, &w->touches[i]->wake, mark);
        /* A scene of one pair has no state whose dense output would bound a gap. */
        if (point->touch.is_smooth && w->scene->state) continue;
        tp_ode_bound_by(w->ode, tp_watched_gap(point), bow_of_gap, w, i);
        tp_ode_bound_by(w->ode, point->touch.distance, bow_of_distance, w, i);
    }
    for (int i = 0; i < w->n_signals; i++) {
        const tp_signal *read = w->signals[i].signal;
        tp_expr signal = w->signals[i].value->op == TP_OP_NEG ? w->signals[i].value->arg[0] : w->signals[i].value;
        if (read->quantity == TP_SIGNAL_GAP || read->quantity == TP_SIGNAL_DEPTH) {
            if (has_slots(w, read->item))
                tp_ode_bound_by(w->ode, signal, read->quantity == TP_SIGNAL_GAP ? bow_of_distance : tp_cubic_bow, NULL,
                                0);
            continue;
        }
        s = (survey){.touches = s.touches};
        tp_visit(&signal, 1, survey_node, &s);
        if (s.is_piecewise || s.operations > MOST_PLAIN_OPERATIONS)
            tp_ode_bound_by(w->ode, signal, tp_cubic_bow, NULL, 0);
    }
}
