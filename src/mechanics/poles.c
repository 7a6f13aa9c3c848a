/* Ending the rows in which a study reads a reaction that has no finite value. */
#include "mechanics/details.h"

typedef struct reading {
    const tp_scene *scene;
    tp_expr now;   /* a mask: the expression in hand is read at this time */
    tp_expr *read; /* of each signal: a mask, or NULL if it never is */
} reading;

bool tp_is_reaction(const tp_signal *signal) {
    if (signal->owner == TP_OF_JOINT)
        return signal->quantity >= TP_SIGNAL_DRIVE_FORCE && signal->quantity != TP_SIGNAL_ERROR;
    return signal->quantity == TP_SIGNAL_DRIVE_FORCE || signal->quantity == TP_SIGNAL_DRIVE_TORQUE;
}

static void note_signal(void *context, tp_expr node) {
    const reading *r = context;
    if (node->op != TP_OP_INPUT || node->input.kind != TP_INPUT_SIGNAL) return;
    tp_expr *read = &r->read[node->input.index];
    if (tp_is_reaction(&r->scene->build->plan->signals[node->input.index]))
        *read = *read ? tp_or(*read, r->now) : r->now;
}

static void note(reading *r, tp_expr value, tp_expr now) {
    r->now = now;
    if (value) tp_visit(&value, 1, note_signal, r);
}

static tp_expr is_read_now(const tp_build *build, const tp_output *output) {
    tp_expr time = build->time, duration = tp_map_get(build->per_row, build->plan->analysis.duration);
    if (!duration) return tp_boolean(build->graph, true); /* there is only the one instant */
    tp_expr from = output->from ? tp_map_get(build->per_row, output->from) : tp_like(time, 0);
    tp_expr to = output->to ? tp_min(tp_map_get(build->per_row, output->to), duration) : duration;
    if (output->reducer == TP_REDUCE_FINAL) from = to;
    if (output->reducer == TP_REDUCE_INITIAL) to = from;
    return tp_and(tp_le(from, time), tp_le(time, to));
}

int tp_check_reactions(tp_scene *scene, const tp_response *response, tp_expr at_pole, const tp_check **checks) {
    tp_build *build = scene->build;
    const tp_plan *plan = build->plan;
    reading r = {.scene = scene, .read = TP_TAKE(build->arena, tp_expr, plan->n_signals)};
    tp_check *made = TP_TAKE(build->arena, tp_check, plan->n_signals);
    *checks = made;
    if (!r.read || !made || tp_is_never(at_pole)) return 0;
    tp_expr always = tp_boolean(build->graph, true);
    note(&r, plan->analysis.stop, always);
    for (int i = 0; i < plan->n_series; i++) note(&r, plan->series[i].value, always);
    for (int i = 0; i < plan->model.n_states; i++) note(&r, plan->model.states[i].rate, always);
    for (const tp_output *output = plan->outputs; output < plan->outputs + tp_outputs_and_watches(plan); output++) {
        if (output->reducer != TP_REDUCE_NONE) note(&r, output->value, is_read_now(build, output));
        if (output->when) note(&r, output->when, is_read_now(build, output));
    }

    int count = 0;
    for (int i = 0; i < plan->n_signals; i++) {
        if (!r.read[i]) continue;
        tp_expr infinite = tp_not(tp_is_finite(tp_scene_signal(scene, response, &plan->signals[i])));
        int reason = tp_add_reason(build, TP_ROW_OUT_OF_MODEL,
                                   "'%s' has no finite value: the linkage is at a singular pose, where rigid joints "
                                   "cannot carry or share its load; put a bushing in place of one",
                                   plan->signals[i].name);
        made[count++] = (tp_check){tp_and(tp_and(at_pole, r.read[i]), infinite), reason};
    }
    return count;
}
