#include "sampling/derived.h"

#include "expr/scalar.h"

void tp_evaluate_in_row(const tp_expr *nodes, int count, const tp_pack *draws, int lane, double *values) {
    for (int i = 0; i < count; i++) {
        tp_expr node = nodes[i];
        double x[3], *value = &values[node->id];
        for (int k = 0; k < 3; k++) x[k] = node->arg[k] ? values[node->arg[k]->id] : 0;
        switch (node->op) {
        case TP_OP_CONSTANT: *value = node->value; break;
        case TP_OP_INPUT: *value = draws[node->input.index].lane[lane]; break;
        case TP_OP_CALL: *value = node->function(x[0], x[1], x[2]); break;
        default: *value = tp_scalar_apply(node->op, x[0], x[1], x[2]);
        }
    }
}

struct tp_deriver {
    const tp_plan *plan;
    void **work; /* of each derivation */
    double *values, *inputs, *results;
};

static int greater(int a, int b) { return a > b ? a : b; }

tp_deriver *tp_deriver_create(const tp_plan *plan, tp_arena *arena) {
    tp_deriver *made = TP_TAKE(arena, tp_deriver, 1);
    void **work = TP_TAKE(arena, void *, plan->n_derivations);
    if (!made || !work) return NULL;
    int n_values = 0, n_inputs = 0;
    for (int d = 0; d < plan->n_derivations; d++) {
        const tp_derivation *own = &plan->derivations[d];
        work[d] = own->create_work(own->data, arena);
        for (int i = 0; i < own->n_inputs; i++) n_values = greater(own->inputs[i]->id + 1, n_values);
        n_inputs = greater(own->n_inputs, n_inputs);
    }
    *made = (tp_deriver){plan, work, TP_TAKE(arena, double, n_values), TP_TAKE(arena, double, n_inputs),
                         TP_TAKE(arena, double, plan->n_derived)};
    return arena->failed ? NULL : made;
}

void tp_derive(const tp_deriver *deriver, tp_pack *draws, int count) {
    tp_pack *derived = draws + deriver->plan->design.n_draws;
    for (int d = 0; d < deriver->plan->n_derivations; d++) {
        const tp_derivation *own = &deriver->plan->derivations[d];
        for (int lane = 0; lane < count; lane++) {
            tp_evaluate_in_row(own->nodes, own->n_nodes, draws, lane, deriver->values);
            for (int i = 0; i < own->n_inputs; i++) deriver->inputs[i] = deriver->values[own->inputs[i]->id];
            own->work_out(own->data, deriver->work[d], deriver->inputs, deriver->results);
            for (int i = 0; i < own->n_results; i++) derived[i].lane[lane] = deriver->results[i];
        }
        derived += own->n_results;
    }
}
