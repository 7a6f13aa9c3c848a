/* The forces of a step, which are its impulses over its length. */
#include "rigid/equations/writer.h"

#include "mechanics/details.h"

#include <math.h>

typedef struct own_signals {
    tp_scene *scene;
    const tp_point_result *points;
    const tp_response *response;
    tp_expr jammed;
    tp_expr stepped; /* a mask: the response is that of a step that has been taken, and not a preview of the first */
} own_signals;

/* A point that carried load in the step has touched, though it may have left again by the step's end. */
static tp_expr touching_gap(const own_signals *own, const tp_signal *gap) {
    tp_expr zero = tp_like(own->jammed, 0), least = tp_scene_signal(own->scene, NULL, gap), load = zero;
    for (int i = 0; i < own->scene->n_points; i++) {
        if (own->scene->points[i].contact != gap->item) continue;
        load = tp_add(load, own->points[i].impulse[0]);
    }
    return tp_select(tp_and(own->stepped, tp_gt(load, zero)), tp_min(least, zero), least);
}

/* A point's normal impulse, or a component of its force. */
static tp_expr part_of(const own_signals *own, const tp_signal *signal, int i) {
    tp_expr impulse = own->points[i].impulse[0], zero = tp_like(impulse, 0);
    if (signal->quantity == TP_SIGNAL_IMPULSE) return impulse;
    tp_expr normal = tp_mul(own->response->normal_force[i], own->points[i].normal.at[signal->component]);
    return tp_add(tp_select(tp_gt(impulse, zero), normal, zero), own->response->friction[i].at[signal->component]);
}

/* `sum`, and the parts of the signal's points among these. Most of a turned pair's have no load, and are skipped. */
static tp_expr add_parts(const own_signals *own, const tp_signal *signal, int first, int end, tp_expr sum) {
    tp_expr before = sum, any = tp_boolean(sum->graph, false);
    for (int i = first; i < end && i < own->scene->n_points; i++) {
        const tp_scene_point *point = &own->scene->points[i];
        if (point->contact != signal->item) continue;
        bool may_skip = point->touch.is_fenced && signal->quantity != TP_SIGNAL_IMPULSE;
        tp_expr counts = may_skip ? tp_gt(own->points[i].impulse[0], tp_like(sum, 0)) : tp_boolean(sum->graph, true);
        sum = tp_when(counts, tp_add(sum, part_of(own, signal, i)), sum);
        any = tp_or(any, counts);
    }
    return tp_when(any, sum, before);
}

/* A contact's force lies along the normals that the step used, so that its integral is the change of momentum. */
static tp_expr own_signal(void *context, const tp_signal *signal) {
    const own_signals *own = context;
    if (signal->quantity == TP_SIGNAL_JAMMED) return own->jammed;
    bool impulse = signal->quantity == TP_SIGNAL_IMPULSE;
    if (own->scene->tallies) return NULL;
    if (signal->quantity == TP_SIGNAL_GAP) return touching_gap(own, signal);
    const tp_signal room = {.owner = TP_OF_CONTACT, .item = tp_stops_of(own->scene, signal), .quantity = TP_SIGNAL_GAP};
    if (room.item >= 0) return tp_at_stop(own->scene, signal, tp_le(touching_gap(own, &room), tp_like(own->jammed, 0)));
    if (signal->owner != TP_OF_CONTACT || !(impulse || signal->quantity == TP_SIGNAL_FORCE_VECTOR)) return NULL;
    tp_expr sum = tp_like(own->jammed, 0);
    for (int i = 0; i < own->scene->n_points; i += TP_POINTS_A_TEST)
        sum = add_parts(own, signal, i, i + TP_POINTS_A_TEST, sum);
    return impulse ? tp_select(own->stepped, sum, tp_like(sum, 0)) : sum;
}

/* The normal of a point without load may be stale. */
static tp_vec friction_of(int dimensions, const tp_point_result *point, tp_expr per_time) {
    tp_vec tangents[2], none = tp_vec_zero(per_time->graph), force = none;
    tp_tangents(dimensions, point->normal, tangents);
    for (int k = 0; k < dimensions - 1; k++)
        force = tp_vec_fma(tp_mul(point->impulse[1 + k], per_time), tangents[k], force);
    return tp_vec_select(tp_gt(point->impulse[0], none.at[0]), force, none);
}

/* A mask: the step left the point loaded and not sliding. At the step's end pose its velocity is off by O(h). */
static tp_expr sticks(const tp_step_writer *writer, const tp_block *block) {
    const tp_stepper *stepper = writer->stepper;
    tp_expr mask =
        tp_and(tp_boolean(writer->build->graph, block->rows > 1), tp_gt(writer->steps, tp_like(writer->h, 0)));
    tp_expr allowed = tp_mul(tp_read(writer, stepper->scale), tp_read(writer, stepper->tolerance));
    for (int k = 1; k < block->rows; k++) {
        tp_expr rate = tp_read(writer, block->q[k]);
        for (int j = 0; j < block->width; j++)
            rate = tp_fma(tp_read(writer, block->g[k][j]), tp_read(writer, stepper->change + block->velocity[j]), rate);
        mask = tp_and(mask, tp_le(tp_abs(rate), allowed));
    }
    return tp_and(mask, tp_gt(tp_read(writer, block->impulse), tp_like(allowed, 0)));
}

static const tp_expr *read_all(tp_step_writer *writer, int first, int count) {
    tp_expr *values = TP_TAKE(writer->build->arena, tp_expr, count);
    for (int i = 0; values && i < count; i++) values[i] = tp_read(writer, first + i);
    return values;
}

static void note_choice(void *is_piecewise, tp_expr node) {
    bool chooses =
        node->op == TP_OP_SELECT || node->op == TP_OP_WHEN || node->op == TP_OP_FLOOR || node->op == TP_OP_PIECE;
    *(bool *)is_piecewise |= chooses && node->variation == TP_PER_STEP;
}

/* The change of each prescribed velocity in the last step that the accelerations at its ends cannot explain, over its
 * length. */
static const tp_expr *drive_jumps(const tp_step_writer *writer) {
    const tp_scene *scene = writer->scene;
    tp_expr *jumps = TP_TAKE(writer->build->arena, tp_expr, TP_DIRECTIONS * scene->model.n_bodies);
    tp_expr zero = tp_like(writer->step, 0);
    tp_map *earlier = tp_substitution(writer->build->graph, NULL, NULL);
    tp_expr began = tp_sub(tp_read(writer, writer->stepper->elapsed), tp_read(writer, writer->stepper->fraction));
    tp_map_set(earlier, writer->build->time, tp_mul(began, writer->step));
    for (int i = 0; jumps && i < TP_DIRECTIONS * scene->model.n_bodies; i++) {
        tp_expr speed = tp_velocity_along(&scene->bodies[i / TP_DIRECTIONS], i % TP_DIRECTIONS);
        bool is_piecewise = false;
        tp_visit(&speed, 1, note_choice, &is_piecewise);
        jumps[i] = zero;
        if (!is_piecewise) continue;
        tp_expr now = tp_map_get(scene->coasting, speed), before = tp_map_get(earlier, now);
        tp_expr mean = tp_div(tp_sub(speed, tp_map_get(earlier, speed)), writer->h);
        tp_expr unexplained = tp_fms(tp_like(zero, 0.5), tp_add(now, before), mean);
        tp_expr is_jump = tp_and(tp_gt(writer->steps, zero), tp_gt(tp_abs(unexplained), tp_abs(tp_sub(now, before))));
        jumps[i] = tp_select(is_jump, unexplained, zero);
    }
    return jumps;
}

bool tp_write_response(tp_step_writer *writer, int accelerations, int joint_forces, tp_step_results *results) {
    const tp_scene *scene = writer->scene;
    tp_arena *arena = writer->build->arena;
    tp_expr *normal_force = TP_TAKE(arena, tp_expr, scene->n_points);
    tp_expr *sticking = TP_TAKE(arena, tp_expr, scene->n_points);
    tp_vec *friction = TP_TAKE(arena, tp_vec, scene->n_points);
    own_signals *own = TP_TAKE(arena, own_signals, 1);
    results->response = (tp_response){.acceleration = read_all(writer, accelerations, scene->n_velocities),
                                      .joint_force = read_all(writer, joint_forces, scene->n_joint_rows),
                                      .drive_jumps = drive_jumps(writer),
                                      .normal_force = normal_force,
                                      .friction = friction,
                                      .sticks = sticking,
                                      .own_signal = own_signal,
                                      .context = own};
    if (arena->failed || !tp_write_spring_response(writer, &results->response)) return false;
    tp_expr per_time = tp_inverse(writer->h);
    for (int i = 0; i < scene->n_points; i++) {
        normal_force[i] = tp_mul(writer->points[i].impulse[0], per_time);
        friction[i] = friction_of(scene->model.dimensions, &writer->points[i], per_time);
        sticking[i] = sticks(writer, &writer->blocks[writer->stepper->n_bilateral + i]);
    }
    results->jammed = tp_reserve_zeros(writer, 1);
    *own = (own_signals){writer->scene, writer->points, &results->response, tp_read(writer, results->jammed),
                         tp_gt(writer->steps, tp_like(per_time, 0))};
    return true;
}
