#include "study/rows.h"

#include "expr/transform.h"
#include "sampling/derived.h"
#include "sampling/sampler.h"

#include <math.h>

typedef struct walk {
    const tp_plan *plan;
    tp_expr *nodes; /* arguments first */
    int count;
    bool by_replicate; /* some draw in it changes within a sweep point */
    double *values;    /* by node id */
} walk;

static void list_node(void *context, tp_expr node) {
    walk *w = context;
    w->nodes[w->count++] = node;
    if (node->op != TP_OP_INPUT) return;
    int parameter = w->plan->design.draws[node->input.index].parameter;
    w->by_replicate |= w->plan->parameters[parameter].role != TP_ROLE_SWEPT;
}

static double evaluate(const walk *w, const tp_pack *draws, int lane) {
    tp_evaluate_in_row(w->nodes, w->count, draws, lane, w->values);
    return w->values[w->nodes[w->count - 1]->id];
}

static walk start_walk(tp_reader *r, tp_expr x) {
    walk w = {r->plan, TP_SCRATCH(r, tp_expr, x->id + 1), .values = TP_SCRATCH(r, double, x->id + 1)};
    tp_visit(&x, 1, list_node, &w);
    return w;
}

/* Over `count` rows, `stride` apart. */
static double largest_of(tp_reader *r, const walk *w, int64_t count, int64_t stride) {
    tp_pack *draws = TP_SCRATCH(r, tp_pack, r->plan->design.n_draws);
    tp_isa isa;
    tp_sampler *sampler = NULL;
    if (tp_isa_choose(&isa, &r->error) != TP_OK || tp_sampler_create(r->plan, isa, &sampler, &r->error) != TP_OK)
        longjmp(r->escape, 1);
    double largest = 0;
    for (int64_t first = 0; first < count; first += TP_LANES) {
        int64_t rows[TP_LANES];
        for (int lane = 0; lane < TP_LANES; lane++) rows[lane] = (first + lane) % count * stride;
        tp_sampler_draw(sampler, NULL, rows, draws);
        for (int lane = 0; lane < TP_LANES; lane++) {
            double value = evaluate(w, draws, lane);
            if (isfinite(value) && value > largest) largest = value;
        }
    }
    tp_sampler_destroy(sampler);
    return largest;
}

double tp_largest_over_rows(tp_reader *r, tp_origin at, const char *key, tp_expr x) {
    if (tp_is_constant(x)) return fmax(0, x->value);
    const tp_design *design = &r->plan->design;
    walk w = start_walk(r, x);
    int64_t stride = w.by_replicate ? 1 : design->replicates, count = design->rows / stride;
    if ((double)count > TP_MAX_SEARCHED_ROWS)
        TP_REJECT(r, at,
                  "'%s' varies over more than the limit of %.0f rows; make it constant, and end rows with 'stop'", key,
                  TP_MAX_SEARCHED_ROWS);
    return largest_of(r, &w, count, stride);
}
