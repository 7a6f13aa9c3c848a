#include "rigid/equations/writer.h"

#include <string.h>

int tp_keep(tp_step_writer *writer, tp_program *program, tp_expr value) {
    tp_build *build = writer->build;
    if (value->id >= writer->n_kept) {
        int count = 2 * tp_graph_size(build->graph);
        struct tp_kept *kept = TP_TAKE(build->arena, struct tp_kept, count);
        if (!kept) return 0;
        if (writer->kept) memcpy(kept, writer->kept, (size_t)writer->n_kept * sizeof *kept);
        writer->kept = kept;
        writer->n_kept = count;
    }
    if (value->variation != TP_PER_STEP && !writer->batched) program = tp_setup_program(build->compiler);
    struct tp_kept *kept = &writer->kept[value->id];
    if (kept->program != program) {
        *kept = (struct tp_kept){program, tp_reserve(build->compiler, 1)};
        tp_assign(program, kept->slot, value);
    }
    return kept->slot;
}

int tp_keep_mask(tp_step_writer *writer, tp_program *program, tp_expr mask) {
    return tp_is_never(mask) ? -1 : tp_keep(writer, program, mask);
}

tp_expr tp_kept(tp_step_writer *writer, tp_program *program, tp_expr value) {
    return value->variation == TP_PER_STEP ? tp_read(writer, tp_keep(writer, program, value)) : value;
}

/* What two points leave to one region is joined there. */
static tp_expr either(tp_expr a, tp_expr b) {
    if (a->op != TP_OP_WHEN || b->op != TP_OP_WHEN || a->arg[0] != b->arg[0]) return tp_or(a, b);
    return tp_when(a->arg[0], tp_or(a->arg[1], b->arg[1]), tp_or(a->arg[2], b->arg[2]));
}

void tp_raise(tp_step_writer *writer, tp_flag flag, tp_expr mask) {
    writer->flags[flag] = writer->flags[flag] ? either(writer->flags[flag], mask) : mask;
}

int tp_reserve_zeros(tp_step_writer *writer, int count) {
    tp_build *build = writer->build;
    int first = tp_reserve(build->compiler, count);
    for (int i = 0; i < count; i++)
        tp_assign(tp_setup_program(build->compiler), first + i, tp_constant(build->graph, 0));
    return first;
}

void tp_list_slots(tp_step_writer *writer, tp_slot_list *list, int first, int count) {
    for (int slot = first; slot < first + count; slot++) {
        int *at = tp_arena_grow(writer->build->arena, list->at, (size_t)list->count, sizeof *at);
        if (!at) return;
        list->at = at;
        at[list->count++] = slot;
    }
}

tp_expr tp_curvature(const tp_step_writer *writer, const tp_constraint *constraint) {
    tp_constraint turning = *constraint;
    for (int side = 0; side < tp_count_sides(constraint); side++) {
        turning.linear[side] = tp_map_vec(writer->coasting_rate, constraint->linear[side]);
        turning.angular[side] = tp_map_vec(writer->coasting_rate, constraint->angular[side]);
    }
    return tp_rate_at(&turning, writer->twists[TP_BEFORE]);
}

tp_expr tp_over_lead(const tp_step_writer *writer, tp_expr acceleration) {
    tp_expr zero = tp_like(acceleration, 0), added = tp_mul(writer->lead, acceleration);
    if (tp_is_value(added, 0)) return zero;
    return tp_when(tp_ne(writer->lead, zero), tp_select(tp_is_finite(added), added, zero), zero);
}

tp_expr tp_speed_of(tp_twist twist, tp_expr radius) {
    tp_expr linear = tp_like(radius, 0), angular = linear;
    for (int k = 0; k < 3; k++) {
        linear = tp_add(linear, tp_abs(twist.linear.at[k]));
        angular = tp_add(angular, tp_abs(twist.angular.at[k]));
    }
    return tp_fma(radius, angular, linear);
}

tp_expr tp_rounded_length(const tp_scene *scene, const int body[2]) {
    const tp_scene_body *a = &scene->bodies[body[0]], *b = &scene->bodies[body[1]];
    return tp_add(tp_speed_of((tp_twist){a->pose.shift, b->pose.shift}, tp_like(a->length, 1)),
                  tp_min(a->length, b->length));
}

void tp_coasting_step(const tp_step_writer *writer, int body, tp_vec step[2]) {
    tp_expr h = tp_select(writer->projecting, tp_like(writer->h, 0), writer->h);
    step[0] = tp_vec_scale(h, writer->twists[TP_BEFORE][body].linear);
    step[1] = tp_vec_scale(h, writer->twists[TP_BEFORE][body].angular);
}

/* An impact gives a body at most twice the speed of the fastest, but through a lever. */
bool tp_write_step_slotting(tp_step_writer *writer) {
    const tp_scene *scene = writer->scene;
    if (!scene->groups->count) return true;
    tp_vec(*steps)[2] = tp_arena_take(writer->build->arena, (size_t)scene->model.n_bodies, sizeof *steps);
    if (!steps) return false;
    tp_expr fastest = tp_like(writer->h, 0);
    for (int body = 0; body < scene->model.n_bodies; body++) {
        tp_coasting_step(writer, body, steps[body]);
        fastest = tp_max(tp_speed_of(writer->twists[TP_AFTER][body], scene->bodies[body].length), fastest);
    }
    /* A projection has no speeds, and moves the bodies about as far as they have just gone. */
    fastest = tp_select(writer->projecting, tp_read(writer, writer->stepper->speed), fastest);
    tp_slotting *slotting =
        tp_write_slotting(scene, (const tp_vec(*)[2])steps, tp_mul(tp_scale(2, writer->h), fastest));
    if (slotting) slotting->blocks = writer->blocks + writer->stepper->n_bilateral;
    return (writer->stepper->slotting = slotting);
}
