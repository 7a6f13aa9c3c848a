#include "geometry/outline/formula.h"

#include "expr/packs.h"
#include "expr/scalar.h"
#include "expr/transform.h"

/* A turn is fitted in at least so many parts, and checked at so many angles, so that no feature of a degree goes
 * unseen. */
enum { PARTS = 18, CHECKS = 360, RESULTS = 4 };
static const double SPACING = 2 * M_PI / CHECKS;

/* The values are the numbers, and then each operation's. */
struct tp_formula {
    int n_numbers, count;
    tp_node *operations;
    int (*arguments)[3];
    int results[RESULTS];
};

typedef struct writing {
    tp_arena *arena;
    tp_formula *formula;
    tp_expr *numbers;
    int *index; /* of each node: among the numbers from 1, or among the operations from -1 down */
} writing;

static void note_number(writing *w, tp_expr node) {
    if (!node || node->variation == TP_PER_STEP || w->index[node->id]) return;
    tp_expr *numbers = tp_arena_grow(w->arena, w->numbers, (size_t)w->formula->n_numbers, sizeof(tp_expr));
    if (!numbers) return;
    (w->numbers = numbers)[w->formula->n_numbers] = node;
    w->index[node->id] = ++w->formula->n_numbers;
}

static void note_node(void *context, tp_expr node) {
    writing *w = context;
    if (node->variation != TP_PER_STEP) return;
    for (int k = 0; k < 3; k++) note_number(w, node->arg[k]);
    w->index[node->id] = -++w->formula->count;
}

static int place_of(const writing *w, tp_expr node) {
    int index = node ? w->index[node->id] : 1;
    return index > 0 ? index - 1 : w->formula->n_numbers - index - 1;
}

static void write_node(void *context, tp_expr node) {
    const writing *w = context;
    if (node->variation != TP_PER_STEP) return;
    int index = -w->index[node->id] - 1;
    w->formula->operations[index] = *node;
    for (int k = 0; k < 3; k++) w->formula->arguments[index][k] = place_of(w, node->arg[k]);
}

const tp_formula *tp_formula_create(tp_arena *arena, tp_vec point, tp_vec tangent, tp_shape *shape) {
    const tp_expr results[RESULTS] = {point.at[0], point.at[1], tangent.at[0], tangent.at[1]};
    tp_arena scratch = {0};
    tp_formula *f = TP_TAKE(arena, tp_formula, 1);
    writing w = {arena, f, .index = f ? TP_TAKE(&scratch, int, tp_graph_size(results[0]->graph)) : NULL};
    if (w.index) {
        tp_visit(results, RESULTS, note_node, &w);
        for (int k = 0; k < RESULTS; k++) note_number(&w, results[k]);
        f->operations = TP_TAKE(arena, tp_node, f->count);
        f->arguments = tp_arena_take(arena, (size_t)f->count, sizeof *f->arguments);
    }
    bool is_made = w.index && !arena->failed && tp_graph_status(results[0]->graph, NULL) == TP_OK;
    if (is_made) {
        tp_visit(results, RESULTS, write_node, &w);
        for (int k = 0; k < RESULTS; k++) f->results[k] = place_of(&w, results[k]);
        shape->numbers = w.numbers;
        shape->n_numbers = f->n_numbers;
    }
    tp_arena_free(&scratch);
    return is_made ? f : NULL;
}

typedef struct evaluation {
    const tp_formula *formula;
    double *values;
    tp_tracer *tracer;
} evaluation;

/* What tells the smooth pieces of an operation apart. */
static uint64_t branch_of(tp_op op, double a, double b) {
    switch (op) {
    case TP_OP_LT:
    case TP_OP_MIN: return a < b;
    case TP_OP_LE:
    case TP_OP_MAX: return a <= b;
    case TP_OP_ABS: return a < 0;
    case TP_OP_ATAN2: return a < 0 && b < 0;
    case TP_OP_FLOOR: return fabs(a) < 1e9 ? (uint64_t)(int64_t)floor(a) : 0;
    default: return 0;
    }
}

static tp_curve_point evaluate(void *context, double u) {
    const evaluation *e = context;
    const tp_formula *f = e->formula;
    double *values = e->values;
    uint64_t branch = 0;
    for (int i = 0; i < f->count; i++) {
        const tp_node *node = &f->operations[i];
        double a = values[f->arguments[i][0]], b = values[f->arguments[i][1]], c = values[f->arguments[i][2]];
        values[f->n_numbers + i] = node->op == TP_OP_INPUT  ? u
                                   : node->op == TP_OP_CALL ? node->function(a, b, c)
                                                            : tp_scalar_apply(node->op, a, b, c);
        branch = branch * 0x9e3779b97f4a7c15U + branch_of(node->op, a, b);
    }
    const int *r = f->results;
    return (tp_curve_point){{values[r[0]], values[r[1]]}, {values[r[2]], values[r[3]]}, branch};
}

/* In the follower's frame, a cam's tangent points backwards where the roller's centre is below the axis. */
static tp_curve_point evaluate_cam(void *context, double u) {
    const evaluation *e = context;
    tp_curve_point found = evaluate(context, u);
    if (tp_xy_turned(tp_xy_at_angle(u), found.tangent).x < 0) tp_note_flaw(e->tracer, TP_BELOW_AXIS, found.point, u);
    return found;
}

/* The points at all the checks, a pack at a time. NULL without memory. */
static const tp_xy *find_checks(const tp_formula *f, const double *numbers, tp_arena *arena) {
    enum { PACKS = CHECKS / TP_LANES + 1 };
    tp_xy *checks = TP_TAKE(arena, tp_xy, PACKS * TP_LANES);
    tp_pack *values = TP_TAKE(arena, tp_pack, f->n_numbers + f->count);
    if (!checks || !values) return NULL;
    for (int i = 0; i < f->n_numbers * TP_LANES; i++) values[i / TP_LANES].lane[i % TP_LANES] = numbers[i / TP_LANES];
    for (int first = 0; first <= CHECKS; first += TP_LANES) {
        for (int i = 0; i < f->count; i++) {
            const tp_node *node = &f->operations[i];
            const tp_pack *a = values + f->arguments[i][0], *b = values + f->arguments[i][1];
            const tp_pack *c = values + f->arguments[i][2];
            tp_pack *result = values + f->n_numbers + i;
            if (node->op != TP_OP_INPUT && node->op != TP_OP_CALL) {
                tp_apply_to_packs(node->op, result, a, b, c);
                continue;
            }
            for (int k = 0; k < TP_LANES; k++)
                result->lane[k] = node->op == TP_OP_INPUT ? (first + k) * SPACING
                                                          : node->function(a->lane[k], b->lane[k], c->lane[k]);
        }
        for (int k = 0; k < TP_LANES; k++)
            checks[first + k] = (tp_xy){values[f->results[0]].lane[k], values[f->results[1]].lane[k]};
    }
    return checks;
}

void tp_trace_formula(tp_tracer *t, const tp_formula *formula, const double *numbers, bool is_envelope) {
    evaluation e = {formula, TP_TAKE(t->arena, double, formula->n_numbers + formula->count), t};
    const tp_xy *checks = find_checks(formula, numbers, t->arena);
    if (!e.values || !checks) {
        tp_note_flaw(t, TP_NO_ROOM_TO_TRACE, t->place, NAN);
        return;
    }
    for (int i = 0; i < formula->n_numbers; i++) e.values[i] = numbers[i];
    const tp_curve curve = {is_envelope ? evaluate_cam : evaluate, &e, is_envelope, SPACING, checks};
    tp_xy start = curve.at(&e, 0).point;
    t->size = 1e-3 * tp_xy_length(start); /* which keeps the fit above rounding */
    for (int i = 1; i < PARTS; i++)
        t->size = tp_higher(tp_xy_distance(curve.at(&e, 2 * M_PI * i / PARTS).point, start) / 2, t->size);
    tp_trace_curve(t, &curve, 0, 2 * M_PI, PARTS);
    if (t->count) tp_bridge_to(t, &curve, t->arcs->end[0], 2 * M_PI);
    tp_close_loop(t);
}
