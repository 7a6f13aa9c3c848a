#include "rigid/impulsive.h"

#include "expr/deduce.h"
#include "expr/intern.h"
#include "expr/transform.h"

#include <math.h>

static bool is_impulsive(const tp_signal *signal) {
    switch (signal->quantity) {
    case TP_SIGNAL_ACCELERATION:
    case TP_SIGNAL_ALPHA:
    case TP_SIGNAL_DRIVE_FORCE:
    case TP_SIGNAL_DRIVE_TORQUE:
    case TP_SIGNAL_PEAK:
    case TP_SIGNAL_FRICTION:
    case TP_SIGNAL_FORCE:
    case TP_SIGNAL_FORCE_VECTOR:
    case TP_SIGNAL_TORQUE: return signal->owner != TP_OF_FORCE;
    default: return false;
    }
}

bool tp_jumps_in_impact(const tp_signal *signal) {
    switch (signal->quantity) {
    case TP_SIGNAL_VELOCITY:
    case TP_SIGNAL_SPIN:
    case TP_SIGNAL_ANGULAR_MOMENTUM:
    case TP_SIGNAL_SLIP:
    case TP_SIGNAL_SPEED:
    case TP_SIGNAL_KINETIC: return true;
    default: return false;
    }
}

typedef struct search {
    const tp_plan *plan;
    bool found;
} search;

static void note_impulsive(void *context, tp_expr node) {
    search *s = context;
    if (node->op == TP_OP_INPUT && node->input.kind == TP_INPUT_SIGNAL)
        s->found |= is_impulsive(&s->plan->signals[node->input.index]);
}

bool tp_reads_impulsive(const tp_plan *plan, tp_expr value) {
    search s = {plan, false};
    tp_visit(&value, 1, note_impulsive, &s);
    return s.found;
}

typedef struct growth {
    const tp_plan *plan;
    bool has_velocity;
} growth;

/* The node grows as this power of an impact's force. */
static double degree_of(void *context, tp_expr node, const double of[3]) {
    growth *g = context;
    switch (node->op) {
    case TP_OP_INPUT:
        if (node->input.kind != TP_INPUT_SIGNAL) return 0;
        g->has_velocity |= tp_jumps_in_impact(&g->plan->signals[node->input.index]);
        return is_impulsive(&g->plan->signals[node->input.index]);
    case TP_OP_MUL: return of[0] + of[1];
    case TP_OP_FMA: return fmax(of[0] + of[1], of[2]);
    case TP_OP_DIV: return of[0] - of[1];
    case TP_OP_SQRT: return of[0] / 2;
    case TP_OP_POW:
        if (node->arg[1] && tp_is_constant(node->arg[1])) return of[0] * node->arg[1]->value;
        return of[0] > 0 || of[1] > 0 ? INFINITY : 0;
    case TP_OP_EXP:
    case TP_OP_EXPM1: return of[0] > 0 ? INFINITY : 0;
    case TP_OP_SELECT:
    case TP_OP_WHEN: return fmax(of[1], of[2]);
    case TP_OP_LT:
    case TP_OP_LE:
    case TP_OP_EQ:
    case TP_OP_NE:
    case TP_OP_ATAN2:
    case TP_OP_ERF:
    case TP_OP_TANH: return 0;
    default: return fmax(of[0], node->arg[1] ? fmax(of[1], of[2]) : of[0]);
    }
}

tp_impact_effect tp_impact_effect_on(const tp_plan *plan, const tp_output *output, tp_arena *arena) {
    bool has_impacts = plan->analysis.type == TP_ANALYSIS_TIMESTEP || plan->analysis.type == TP_ANALYSIS_RIGID;
    if (!has_impacts || output->reducer == TP_REDUCE_NONE) return TP_IMPACT_HARMLESS;
    growth g = {plan, false};
    double degree = tp_deduce(output->value, degree_of, &g);
    arena->failed |= tp_graph_arena(output->value->graph)->failed;
    if (!(degree > 0)) return TP_IMPACT_HARMLESS;
    bool sums = output->reducer == TP_REDUCE_INTEGRAL || output->reducer == TP_REDUCE_MEAN;
    if (!sums || degree > 1) return TP_IMPACT_PEAK;
    return degree == 1 && g.has_velocity ? TP_IMPACT_WORK : TP_IMPACT_HARMLESS;
}

bool tp_watches_impacts(const tp_plan *plan, tp_arena *arena) {
    for (int i = 0; i < tp_outputs_and_watches(plan); i++)
        if (tp_needs_value(plan, &plan->outputs[i]) &&
            tp_impact_effect_on(plan, &plan->outputs[i], arena) != TP_IMPACT_HARMLESS)
            return true;
    return false;
}
