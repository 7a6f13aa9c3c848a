/* A rare event's margins. Its alternatives become branches, which are searched one by one, so that a likely one is not
 * lost behind another that is nearer at first. */
#include "study/goals.h"
#include "study/undefined.h"

#include <float.h>
#include <math.h>

/* Beyond so many margins, what is left of the event is taken whole. */
enum { MOST_SPLIT = 256, MOST_COMPARISONS = 4096 };

typedef struct finder {
    tp_reader *r;
    const char *name;
    tp_origin at;
    tp_margin_term *terms;
    int count, n_branches, visits;
} finder;

/* A mask, or its opposite. */
typedef struct condition {
    tp_expr mask;
    bool is_denied;
} condition;

static condition part_of(finder *f, condition c, int k) {
    if (++f->visits > MOST_COMPARISONS)
        TP_REJECT(f->r, f->at, "'%s' passes the limit of %d comparisons", f->name, MOST_COMPARISONS / 2);
    c.mask = k < 0 ? c.mask : c.mask->arg[k];
    for (; c.mask->op == TP_OP_NOT; c.mask = c.mask->arg[0]) c.is_denied = !c.is_denied;
    return c;
}

static bool is_any(condition c) { return c.mask->op == (c.is_denied ? TP_OP_AND : TP_OP_OR); }
static bool is_all(condition c) { return c.mask->op == (c.is_denied ? TP_OP_OR : TP_OP_AND); }
static bool is_order(condition c) { return c.mask->op == TP_OP_LT || c.mask->op == TP_OP_LE; }

static tp_expr margin_of(finder *f, condition c) {
    if (is_any(c) || is_all(c)) {
        tp_expr a = margin_of(f, part_of(f, c, 0)), b = margin_of(f, part_of(f, c, 1));
        return is_all(c) ? tp_max(a, b) : tp_select(tp_is_nan(b), a, tp_min(a, b));
    }
    tp_expr holds = tp_where_true(f->r, tp_number(c.is_denied ? tp_not(c.mask) : c.mask));
    tp_expr apart = tp_constant(f->r->graph, 1);
    if (is_order(c) || c.mask->op == TP_OP_EQ || c.mask->op == TP_OP_NE)
        apart = tp_abs(
            tp_apply(TP_OP_SUB, tp_as_compared(f->r, c.mask->arg[0]), tp_as_compared(f->r, c.mask->arg[1]), NULL));
    return tp_select(holds, tp_neg(tp_max(apart, tp_like(apart, DBL_MIN))), apart);
}

static void add_terms(finder *f, condition c) {
    if (is_all(c) && f->count < MOST_SPLIT) {
        add_terms(f, part_of(f, c, 0));
        add_terms(f, part_of(f, c, 1));
        return;
    }
    TP_APPEND(f->r, f->r->kept, tp_margin_term, f->terms, f->count, ((tp_margin_term){margin_of(f, c), f->n_branches}));
}

/* c < max(a, b), c < |a| and min(a, b) < c are alternatives too. */
static bool split_order(condition c, condition parts[2]) {
    for (int side = 0; is_order(c) && side < 2; side++) {
        tp_expr x = c.mask->arg[side];
        bool is_greater = side != c.is_denied;
        if (is_greater ? x->op != TP_OP_MAX && x->op != TP_OP_ABS : x->op != TP_OP_MIN) continue;
        for (int k = 0; k < 2; k++) {
            tp_expr sides[2] = {c.mask->arg[0], c.mask->arg[1]};
            sides[side] = k && x->op == TP_OP_ABS ? tp_neg(x->arg[0]) : x->arg[k];
            parts[k] = (condition){tp_apply(c.mask->op, sides[0], sides[1], NULL), c.is_denied};
        }
        return true;
    }
    return false;
}

static void add_branches(finder *f, condition c) {
    condition parts[2];
    if (f->count < MOST_SPLIT && (is_any(c) || split_order(c, parts))) {
        for (int k = 0; k < 2; k++) add_branches(f, is_any(c) ? part_of(f, c, k) : part_of(f, parts[k], -1));
        return;
    }
    add_terms(f, c);
    f->n_branches++;
}

void tp_find_margins(tp_reader *r, tp_expr event, const char *name, tp_origin at) {
    finder f = {r, name, .at = at};
    tp_expr mask = tp_truth(event);
    if (tp_number(mask) != event && !(tp_is_value(event, 0) || tp_is_value(event, 1)))
        TP_REJECT(
            r, at,
            "the event '%s' has no margin to follow: it must compare numbers, or join such comparisons with 'and' "
            "and 'or'. Give the number an output of its own, as in peak: {max: hit.force}, and then write "
            "%s: peak > 2 kN",
            name, name);
    add_branches(&f, part_of(&f, (condition){mask, false}, -1));
    r->plan->margins = f.terms;
    r->plan->n_margins = f.count;
}
