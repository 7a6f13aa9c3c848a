#include "geometry/outline/formula.h"

#include "expr/packs.h"
#include "expr/scalar.h"
#include "expr/transform.h"

/* A turn is fitted in at least so many parts, and checked at so many angles, so that no feature of a degree goes
 * unseen. */
enum { PARTS = 18, CHECKS = 360, RESULTS = 5 };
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
    const tp_expr results[RESULTS] = {point.at[0], point.at[1], tangent.at[0], tangent.at[1], tangent.at[2]};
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
    tp_pack *values;
    tp_tracer *tracer;
} evaluation;

/* Notes which smooth piece of an operation a point is on, and how far it is from the next. */
static inline void note_branch(tp_op op, double a, double b, tp_curve_point *point) {
    uint64_t branch = a < b;
    double margin = fabs(a - b);
    if (op == TP_OP_LE || op == TP_OP_MAX) branch = a <= b;
    if (op == TP_OP_ABS || op == TP_OP_ATAN2) branch = a < 0 && (op == TP_OP_ABS || b < 0), margin = fabs(a);
    if (op == TP_OP_FLOOR) branch = fabs(a) < 1e9 ? (uint64_t)(int64_t)floor(a) : 0, margin = fabs(a - round(a));
    point->branch = point->branch * 0x9e3779b97f4a7c15U + branch;
    point->margin = tp_lower(margin, point->margin);
}

static bool has_branches(tp_op op) {
    return op == TP_OP_LT || op == TP_OP_LE || op == TP_OP_MIN || op == TP_OP_MAX || op == TP_OP_ABS ||
           op == TP_OP_ATAN2 || op == TP_OP_FLOOR;
}

/* At `count` parameters, which are 1 or a pack, a spacing apart from the `first` times that, or else from `u`. */
static inline __attribute__((always_inline)) void evaluate(const evaluation *e, int first, double u, int count,
                                                           tp_curve_point *points) {
#define IN_EACH(value)                                                                                                 \
    for (int k = 0; k < count; k++) result[k] = (value);                                                               \
    break
    const tp_formula *f = e->formula;
    for (int k = 0; k < count; k++) points[k] = (tp_curve_point){.margin = INFINITY};
    for (int i = 0; i < f->count; i++) {
        const tp_node *node = &f->operations[i];
        const tp_pack *packs[] = {e->values + f->arguments[i][0], e->values + f->arguments[i][1],
                                  e->values + f->arguments[i][2]};
        const double *a = packs[0]->lane, *b = packs[1]->lane, *c = packs[2]->lane;
        double *restrict result = e->values[f->n_numbers + i].lane;
        switch (node->op) {
        case TP_OP_INPUT: IN_EACH(u + (first + k) * SPACING);
        case TP_OP_CALL: IN_EACH(node->function(a[k], b[k], c[k]));
        case TP_OP_ADD: IN_EACH(a[k] + b[k]);
        case TP_OP_SUB: IN_EACH(a[k] - b[k]);
        case TP_OP_MUL: IN_EACH(a[k] * b[k]);
        case TP_OP_DIV: IN_EACH(a[k] / b[k]);
        case TP_OP_FMA: IN_EACH(a[k] * b[k] + c[k]);
        case TP_OP_NEG: IN_EACH(-a[k]);
        case TP_OP_SQRT: IN_EACH(sqrt(a[k]));
        case TP_OP_SELECT: IN_EACH(packs[0]->bits[k] ? b[k] : c[k]);
        default:
            if (count == 1)
                *result = tp_scalar_apply(node->op, *a, *b, *c);
            else
                tp_apply_to_packs(node->op, &e->values[f->n_numbers + i], packs[0], packs[1], packs[2]);
            for (int k = has_branches(node->op) ? count : 0; k--;) note_branch(node->op, a[k], b[k], &points[k]);
        }
    }
    const tp_pack *r[RESULTS];
    for (int n = 0; n < RESULTS; n++) r[n] = e->values + f->results[n];
    for (int k = 0; k < count; k++) {
        points[k].point = (tp_xy){r[0]->lane[k], r[1]->lane[k]};
        points[k].tangent = (tp_xy){r[2]->lane[k], r[3]->lane[k]};
        if (r[4]->lane[k] < 0 && first + k <= CHECKS)
            tp_note_flaw(e->tracer, TP_BELOW_AXIS, points[k].point, u + (first + k) * SPACING);
    }
#undef IN_EACH
}

static tp_curve_point point_at(void *context, double u) {
    tp_curve_point point;
    evaluate(context, 0, u, 1, &point);
    return point;
}

void tp_trace_formula(tp_tracer *t, const tp_formula *formula, const double *numbers, bool is_envelope) {
    evaluation e = {formula, TP_TAKE(t->arena, tp_pack, formula->n_numbers + formula->count), t};
    if (!e.values) {
        tp_note_flaw(t, TP_NO_ROOM_TO_TRACE, t->place, NAN);
        return;
    }
    for (int i = 0; i < formula->n_numbers; i++)
        for (int k = 0; k < TP_LANES; k++) e.values[i].lane[k] = numbers[i];
    tp_curve_point grid[CHECKS + TP_LANES];
    for (int first = 0; first <= CHECKS; first += TP_LANES) evaluate(&e, first, 0, TP_LANES, grid + first);
    const tp_curve curve = {point_at, &e, is_envelope, SPACING, grid};
    t->size = 1e-3 * tp_xy_length(grid->point); /* which keeps the fit above rounding */
    for (int i = 1; i < PARTS; i++)
        t->size = tp_higher(tp_xy_distance(grid[i * CHECKS / PARTS].point, grid->point) / 2, t->size);
    tp_trace_curve(t, &curve, 0, 2 * M_PI, PARTS);
    if (t->count) tp_bridge_to(t, &curve, t->arcs->end[0], 2 * M_PI);
    tp_close_loop(t);
}
