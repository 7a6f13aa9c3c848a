/* A rare event's margins. Its alternatives become branches, which are searched one by one, so that a likely one is not
 * lost behind another that is nearer at first. */
#include "study/goals.h"
#include "study/parameters.h"
#include "study/undefined.h"

#include <float.h>
#include <math.h>

/* Beyond so many margins, what is left of the event is taken whole. */
enum { MOST_SPLIT = 256, MOST_COMPARISONS = 8192 };
/* How many nodes of a comparison's sides are looked through for alternatives. */
enum { MOST_LOOKS = 2048 };
/* A choice's value is seldom if it has less than this part of an even share. */
static const double SELDOM = 0.05;

typedef struct finder {
    tp_reader *r;
    const char *name;
    tp_origin at;
    tp_margin_term *terms;
    int count, n_branches, visits, looks, waiting;
} finder;

/* A mask, or its opposite. */
typedef struct condition {
    tp_expr mask;
    bool is_denied;
} condition;

static condition part_of(finder *f, condition c, int k) {
    if (++f->visits > MOST_COMPARISONS)
        TP_REJECT(f->r, f->at, "multiplied out, '%s' passes the limit of %d comparisons", f->name,
                  MOST_COMPARISONS / 2);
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

static bool is_drawn(const tp_plan *plan, tp_expr x) {
    for (int d = 0; d < plan->design.n_draws; d++)
        if (plan->parameters[plan->design.draws[d].parameter].value == x) return true;
    return false;
}

/* Whether x is the greater, or else the lesser, of two parts, as a max or an abs is, through sums and constant factors.
 * A sum of two such would have too many. */
static bool split_number(finder *f, tp_expr x, bool is_greater, tp_expr parts[2]) {
    if (x->op == TP_OP_INPUT || tp_is_constant(x) || ++f->looks > MOST_LOOKS || is_drawn(f->r->plan, x)) return false;
    /* A study's max and min pass a NaN on. */
    if (x->op == TP_OP_SELECT && tp_not(x->arg[0]) == tp_is_nan(x->arg[2])) x = x->arg[1];
    if (is_greater ? x->op == TP_OP_MAX || x->op == TP_OP_ABS : x->op == TP_OP_MIN) {
        parts[0] = x->arg[0], parts[1] = x->op == TP_OP_ABS ? tp_neg(x->arg[0]) : x->arg[1];
        return true;
    }
    int found = 0, side = 0;
    tp_expr inner[2][2];
    for (int k = 0; k < 2 && x->arg[k]; k++) {
        tp_expr other = x->arg[!k];
        bool is_scaled = (x->op == TP_OP_MUL || (x->op == TP_OP_DIV && !k)) && tp_is_constant(other);
        bool falls = is_scaled ? other->value < 0 : x->op == TP_OP_NEG || (x->op == TP_OP_SUB && k);
        if ((is_scaled || x->op == TP_OP_ADD || x->op == TP_OP_SUB || x->op == TP_OP_NEG) &&
            split_number(f, x->arg[k], is_greater != falls, inner[k]))
            found++, side = k;
    }
    for (int k = 0; found == 1 && k < 2; k++)
        parts[k] = tp_apply(x->op, side ? x->arg[0] : inner[0][k], side ? inner[1][k] : x->arg[1], NULL);
    return found == 1;
}

static bool split(finder *f, condition c, condition parts[2]) {
    for (int k = 0; is_any(c) && k < 2; k++) parts[k] = part_of(f, c, k);
    for (int side = 0; is_order(c) && side < 2; side++) {
        tp_expr numbers[2];
        f->looks = 0;
        if (!split_number(f, c.mask->arg[side], side != c.is_denied, numbers)) continue;
        for (int k = 0; k < 2; k++) {
            tp_expr mask =
                tp_apply(c.mask->op, side ? c.mask->arg[0] : numbers[k], side ? numbers[k] : c.mask->arg[1], NULL);
            parts[k] = part_of(f, (condition){mask, c.is_denied}, -1);
        }
        return true;
    }
    return is_any(c);
}

/* Conditions that must all hold. */
typedef struct clause {
    condition first;
    const struct clause *rest;
} clause;

static void add_term(finder *f, tp_expr margin) {
    TP_APPEND(f->r, f->r->kept, tp_margin_term, f->terms, f->count, ((tp_margin_term){margin, f->n_branches}));
}

/* Multiplies `open` out, into a branch for each way in which it can hold together with `taken`. */
static void add_branches(finder *f, const clause *open, const clause *taken) {
    condition parts[2] = {{0}};
    if (open && (open->first.is_denied ? tp_is_always(open->first.mask) : tp_is_never(open->first.mask))) return;
    if (!open) {
        for (; taken; taken = taken->rest) add_term(f, margin_of(f, taken->first));
        f->n_branches++;
    } else if (is_all(open->first)) {
        const clause second = {part_of(f, open->first, 1), open->rest};
        add_branches(f, &(clause){part_of(f, open->first, 0), &second}, taken);
    } else if (f->count + f->waiting < MOST_SPLIT && split(f, open->first, parts)) {
        f->waiting++;
        add_branches(f, &(clause){parts[0], open->rest}, taken);
        f->waiting--;
        add_branches(f, &(clause){parts[1], open->rest}, taken);
    } else {
        add_branches(f, open->rest, &(clause){open->first, taken});
    }
}

/* The first `n_terms` again, for the rows whose draw lies in this part of its range. */
static void add_branches_within(finder *f, int n_terms, tp_expr draw, tp_expr low, tp_expr width) {
    tp_expr half = tp_scale(0.5, width), off = tp_abs(tp_sub(draw, tp_add(low, half)));
    for (int k = 0; k < n_terms; k++) {
        add_term(f, f->terms[k].value);
        if (k + 1 < n_terms && f->terms[k + 1].branch == f->terms[k].branch) continue;
        add_term(f, tp_log(tp_div(off, half)));
        f->n_branches++;
    }
}

/* No margin leads to a value that is seldom chosen, such as a faulty part's, so the event is sought with each too. */
static void add_seldom_values(finder *f) {
    const tp_plan *plan = f->r->plan;
    int n_terms = f->count;
    for (int d = 0; d < plan->design.n_draws; d++) {
        const tp_definition *named =
            tp_names_find(&f->r->definitions, plan->parameters[plan->design.draws[d].parameter].name);
        const tp_parameter_source *source = named->context;
        tp_expr total = tp_constant(f->r->graph, 0), before = total;
        for (int k = 0; k < source->n_weights; k++) total = tp_add(total, source->weights[k]);
        for (int k = 0; k < source->n_weights && f->count < MOST_SPLIT; before = tp_add(before, source->weights[k++])) {
            tp_expr share = tp_div(source->weights[k], total);
            if (tp_is_constant(share) && (share->value == 0 || share->value * source->n_weights >= SELDOM)) continue;
            add_branches_within(f, n_terms, tp_input_node(f->r->graph, TP_INPUT_DRAW, d, TP_PER_ROW),
                                tp_div(before, total), share);
        }
    }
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
    add_branches(&f, &(clause){part_of(&f, (condition){mask, false}, -1), NULL}, NULL);
    add_seldom_values(&f);
    if (!f.count) add_term(&f, tp_constant(r->graph, 1));
    r->plan->margins = f.terms;
    r->plan->n_margins = f.count;
}
