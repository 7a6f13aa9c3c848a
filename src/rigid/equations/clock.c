/* A step's length, and the times at its ends. */
#include "rigid/equations/stages.h"

static const double ROUNDING = 1e-12; /* of the duration */

tp_expr tp_divide_duration(tp_step_writer *writer, double refinement, tp_expr duration) {
    const tp_plan *plan = writer->build->plan;
    tp_expr longest = tp_scale(1 / refinement, tp_map_get(writer->build->per_row, plan->analysis.step));
    tp_expr ratio = tp_apply(TP_OP_DIV, duration, longest, NULL);
    tp_expr count = tp_neg(tp_floor(tp_scale(ROUNDING - 1, ratio)));
    tp_expr uneven = tp_lt(tp_scale(1 + ROUNDING, ratio), count);
    writer->step = plan->n_controls ? longest : tp_select(uneven, tp_apply(TP_OP_DIV, duration, count, NULL), longest);
    writer->stepper->total = -1;
    if (!plan->n_controls) return count;
    count = tp_select(uneven, ratio, count);
    writer->stepper->total = tp_keep(writer, NULL, count);
    return tp_select(uneven, tp_scale(1 - ROUNDING, count), count);
}

void tp_write_lengths(tp_step_writer *writer) {
    tp_stepper *stepper = writer->stepper;
    stepper->fraction = tp_reserve(writer->build->compiler, 1);
    tp_assign(tp_setup_program(writer->build->compiler), stepper->fraction, tp_like(writer->step, 1));
    tp_expr fraction = tp_read(writer, stepper->fraction), half = tp_scale(0.5, writer->step);
    writer->h = tp_mul(fraction, writer->step);
    writer->lead = tp_like(half, 0);
    stepper->lead = writer->moreau ? -1 : tp_reserve(writer->build->compiler, 1);
    if (!writer->moreau) {
        tp_expr given = tp_read(writer, stepper->lead), lead = tp_mul(half, tp_sub(tp_offset(fraction, 1), given));
        writer->lead = tp_select(tp_gt(given, writer->lead), lead, writer->lead);
    }
    writer->aim = tp_fma(fraction, half, writer->lead);
}

tp_step_times tp_write_times(tp_step_writer *writer, tp_expr count, tp_expr duration) {
    const tp_stepper *stepper = writer->stepper;
    tp_expr elapsed = tp_read(writer, stepper->elapsed), next = tp_add(elapsed, tp_read(writer, stepper->fraction));
    return (tp_step_times){.start = tp_mul(elapsed, writer->step),
                           .end = tp_select(tp_ge(next, count), duration, tp_mul(next, writer->step)),
                           .length = writer->h,
                           .duration = duration,
                           .total_steps = count};
}
