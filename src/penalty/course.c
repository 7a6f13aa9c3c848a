#include "penalty/writer.h"

tp_step_course tp_follow(tp_writer *w, tp_expr value, tp_course *course) {
    tp_penalty *out = w->out;
    tp_expr slope = tp_map_get(w->slope, value);
    course->value[0] = tp_new_register(w);
    course->slope[0] = tp_new_register(w);
    course->value[1] = tp_result(w, out->observe, value);
    course->slope[1] = tp_result(w, out->observe, slope);
    tp_update(w, course->value[0], out->accepted.value, course->value[1].value);
    tp_update(w, course->slope[0], out->accepted.value, course->slope[1].value);

    tp_expr h = out->step.value, third = tp_like(h, 1.0 / 3), first = course->value[0].value;
    tp_step_course span = {
        .value = {first, value}, .rise = {tp_mul(h, course->slope[0].value), tp_mul(h, slope)}, .end_slope = slope};
    tp_expr inner[2] = {tp_fma(third, span.rise[0], first), tp_fms(third, span.rise[1], value)};
    span.bulges = tp_gt(tp_max(inner[0], inner[1]), tp_max(first, value));
    span.dips = tp_lt(tp_min(inner[0], inner[1]), tp_min(first, value));
    return span;
}

static void mark_slot(void *context, tp_expr node) {
    if (tp_is_slot(node)) ((bool *)context)[node->input.index] = true;
}

const bool *tp_slots_read(tp_writer *w, const tp_expr *roots, int count) {
    bool *read = TP_TAKE(w->build->arena, bool, tp_reserve(w->build->compiler, 0));
    if (read) tp_visit(roots, count, mark_slot, read);
    return read;
}
