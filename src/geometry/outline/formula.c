#include "geometry/outline/formula.h"

#include "expr/packs.h"
#include "expr/scalar.h"
#include "expr/transform.h"
#include "geometry/outline/bounds.h"
#include "plan/lookup.h"

/* A turn is fitted in at least so many parts, and checked at so many angles. Bounds tell where those are too few. */
enum { PARTS = 18, CHECKS = 360, MOST_CHECKS = 16 * CHECKS, SPARE = 2 + TP_LANES, RESULTS = 5, GIVEN = 2 };

/* The values are the numbers, and then each operation's. */
struct tp_formula {
    int n_numbers, count;
    int n_given; /* the first operations, which are all that the given lengths need */
    bool has_table;
    tp_node *operations;
    int (*arguments)[3];
    int results[RESULTS], given[GIVEN];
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
    if (node->variation != TP_PER_STEP || w->index[node->id]) return;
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
    w->formula->has_table |= node->op == TP_OP_PIECE;
    for (int k = 0; k < 3; k++) w->formula->arguments[index][k] = place_of(w, node->arg[k]);
}

const tp_formula *tp_formula_create(tp_arena *arena, const tp_expr given[2], tp_vec point, tp_vec tangent,
                                    tp_shape *shape) {
    const tp_expr results[RESULTS] = {point.at[0], point.at[1], tangent.at[0], tangent.at[1], tangent.at[2]};
    tp_arena scratch = {0};
    tp_formula *f = TP_TAKE(arena, tp_formula, 1);
    writing w = {arena, f, .index = f ? TP_TAKE(&scratch, int, tp_graph_size(results[0]->graph)) : NULL};
    if (w.index) {
        tp_visit(given, GIVEN, note_node, &w);
        f->n_given = f->count;
        tp_visit(results, RESULTS, note_node, &w);
        for (int k = 0; k < RESULTS; k++) note_number(&w, results[k]);
        for (int k = 0; k < GIVEN; k++) note_number(&w, given[k]);
        f->operations = TP_TAKE(arena, tp_node, f->count);
        f->arguments = tp_arena_take(arena, (size_t)f->count, sizeof *f->arguments);
    }
    bool is_made = w.index && !arena->failed && tp_graph_status(results[0]->graph, NULL) == TP_OK;
    if (is_made) {
        tp_visit(given, GIVEN, write_node, &w);
        tp_visit(results, RESULTS, write_node, &w);
        for (int k = 0; k < GIVEN; k++) f->given[k] = place_of(&w, given[k]);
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
    tp_bounded *bounds; /* of the numbers and the given lengths' operations */
    double **levels;    /* on the grid, what decides the branch of each of those operations that has any */
    int checks;
    double spacing;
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
        case TP_OP_INPUT: IN_EACH(u + (first + k) * e->spacing);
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
            if (node->op == TP_OP_PIECE && !((const tp_lookup *)tp_as_address(*b))->is_cubic)
                for (int k = 0; k < count; k++) note_branch(TP_OP_FLOOR, result[k] + 0.5, 0, &points[k]);
        }
    }
    const tp_pack *r[RESULTS];
    for (int n = 0; n < RESULTS; n++) r[n] = e->values + f->results[n];
    for (int k = 0; k < count; k++) {
        points[k].point = (tp_xy){r[0]->lane[k], r[1]->lane[k]};
        points[k].tangent = (tp_xy){r[2]->lane[k], r[3]->lane[k]};
        if (r[4]->lane[k] < 0 && first + k >= 0 && first + k <= e->checks)
            tp_note_flaw(e->tracer, TP_BELOW_AXIS, points[k].point, u + (first + k) * e->spacing);
    }
#undef IN_EACH
}

static tp_curve_point point_at(void *context, double u) {
    tp_curve_point point;
    evaluate(context, 0, u, 1, &point);
    return point;
}

/* Bounds cannot tell that of a level that crosses its threshold flatly, as a polynomial rise does. */
static bool is_one_way(const evaluation *e, const double *level, double from, double to) {
    if (!level) return false;
    int first = (int)(from / e->spacing), last = (int)tp_lower(to / e->spacing, e->checks - 1) + 3;
    bool rises = true, falls = true;
    for (int i = first < e->checks ? first : e->checks - 1; i < last && (rises || falls); i++)
        rises &= level[i + 1] > level[i], falls &= level[i + 1] < level[i];
    return rises || falls;
}

static double unseen_in(void *context, double from, double to, double gap) {
    const evaluation *e = context;
    const tp_formula *f = e->formula;
    tp_bounded *all = e->bounds;
    for (int i = 0; i < f->n_given; i++) {
        const int *of = f->arguments[i];
        tp_op op = f->operations[i].op;
        all[f->n_numbers + i] = op == TP_OP_INPUT ? (tp_bounded){{from, to}, .slope = {1, 1}}
                                                  : tp_bound_operation(op, all + of[0], all + of[1], all + of[2], gap,
                                                                       is_one_way(e, e->levels[i], from, to));
    }
    double unseen = 0;
    for (int k = 0; k < GIVEN; k++) {
        const tp_bounded *x = all + f->given[k];
        double height = x->value.high - x->value.low, bow = (x->slope.high - x->slope.low) * (to - from) / 4;
        if (x->hides) unseen += x->hides == TP_HIDES_BUMP ? tp_lower(bow, height) : height;
    }
    return unseen;
}

/* Gives whether the grid shows all, whatever its levels. A table's knots are cheaper to sample on a finer one than one
 * by one. */
static bool choose_grid(evaluation *e) {
    for (e->checks = CHECKS; e->checks <= (e->formula->has_table ? MOST_CHECKS : CHECKS); e->checks *= 2)
        if (unseen_in(e, 0, 2 * M_PI, 2 * M_PI / e->checks) == 0) return true;
    e->checks = CHECKS;
    return false;
}

/* Its points, from the parameter 0; it has one more at each end. They are in `usual`, if that has room. NULL without
 * memory. */
static const tp_curve_point *lay_grid(evaluation *e, tp_arena *arena, bool needs_levels, tp_curve_point *usual) {
    const tp_formula *f = e->formula;
    e->spacing = 2 * M_PI / e->checks;
    int room = e->checks + SPARE;
    tp_curve_point *grid = e->checks == CHECKS ? usual : TP_TAKE(arena, tp_curve_point, room);
    for (int i = 0; needs_levels && i < f->n_given; i++)
        if (has_branches(f->operations[i].op)) e->levels[i] = TP_TAKE(arena, double, room);
    if (!grid || arena->failed) return NULL;
    for (int first = 0; first < e->checks + 3; first += TP_LANES) {
        evaluate(e, first - 1, 0, TP_LANES, grid + first);
        for (int i = 0; needs_levels && i < f->n_given; i++) {
            const double *a = e->values[f->arguments[i][0]].lane, *b = e->values[f->arguments[i][1]].lane;
            bool has_two = f->operations[i].arg[1];
            for (int k = 0; e->levels[i] && k < TP_LANES; k++) e->levels[i][first + k] = has_two ? a[k] - b[k] : a[k];
        }
    }
    return grid + 1;
}

void tp_trace_formula(tp_tracer *t, const tp_formula *formula, const double *numbers, bool is_envelope) {
    evaluation e = {formula, TP_TAKE(t->arena, tp_pack, formula->n_numbers + formula->count),
                    TP_TAKE(t->arena, tp_bounded, formula->n_numbers + formula->n_given),
                    TP_TAKE(t->arena, double *, formula->n_given + 1), .tracer = t};
    bool has_memory = e.values && e.bounds && e.levels;
    for (int i = 0; has_memory && i < formula->n_numbers; i++) {
        for (int k = 0; k < TP_LANES; k++) e.values[i].lane[k] = numbers[i];
        e.bounds[i] = (tp_bounded){.value = {numbers[i], numbers[i]}};
    }
    bool shows_all = has_memory && choose_grid(&e);
    tp_curve_point usual[CHECKS + SPARE];
    const tp_curve_point *grid = has_memory ? lay_grid(&e, t->arena, !shows_all, usual) : NULL;
    if (!grid) {
        tp_note_flaw(t, TP_NO_ROOM_TO_TRACE, t->place, NAN);
        return;
    }
    shows_all = shows_all || unseen_in(&e, 0, 2 * M_PI, e.spacing) == 0;
    const tp_curve curve = {point_at, &e, is_envelope, e.spacing, grid, shows_all ? NULL : unseen_in};
    t->size = 1e-3 * tp_xy_length(grid->point); /* which keeps the fit above rounding */
    for (int i = 1; i < PARTS; i++)
        t->size = tp_higher(tp_xy_distance(grid[i * e.checks / PARTS].point, grid->point) / 2, t->size);
    tp_trace_curve(t, &curve, 0, 2 * M_PI, PARTS);
    if (t->count) tp_bridge_to(t, &curve, t->arcs->end[0], 2 * M_PI);
    tp_close_loop(t);
}
