#include "expr/enclosure.h"

#include "expr/derivative.h"
#include "expr/intern.h"
#include "expr/notes.h"
#include "expr/transform.h"

#include <math.h>

/* A mask's enclosure is in `range`: low holds if the mask does all along, and high if it may anywhere. */
typedef struct entry {
    tp_enclosure enclosure;
    bool is_leaf;
    tp_bend_source source; /* NULL once the enclosure is known */
    void *context;
    int index;
} entry;

struct tp_encloser {
    tp_arena *arena;
    tp_notes entries;
    tp_notes starts; /* of nodes that the caller knows there */
    tp_map *at_start, *magnitude, *travel;
};

static tp_enclosure still(tp_expr x) {
    return (tp_enclosure){{x, x}, NULL, tp_like(x, 0), tp_like(x, 0), tp_just(x), tp_just(x), .is_polynomial = true};
}

static bool is_still(tp_enclosure f) { return f.at[0] == f.at[1]; }
static tp_expr change_of(tp_enclosure f) { return f.change ? f.change : tp_sub(f.at[1], f.at[0]); }
static tp_expr most_bow(tp_enclosure f) { return tp_add(tp_abs(f.bend), f.spread); }
static tp_expr middle_of(tp_enclosure f) { return is_still(f) ? f.at[0] : tp_scale(0.5, tp_add(f.at[0], f.at[1])); }
static tp_interval bow_of(tp_enclosure f) { return (tp_interval){tp_sub(f.bend, f.spread), tp_add(f.bend, f.spread)}; }

static tp_expr rough_size(tp_enclosure f) {
    return f.rough_bow.low ? tp_max(tp_neg(f.rough_bow.low), f.rough_bow.high) : most_bow(f);
}

/* A vector's length is convex, so it passes its own chord by no more than the vector's bow. It falls short of it by at
 * most that and twice the vector's change. */
static tp_interval bow_of_length(tp_expr bow, tp_expr change) {
    return (tp_interval){tp_fms(tp_like(bow, 2), change, tp_neg(bow)), bow};
}

static void set_bow(tp_enclosure *f, tp_interval bow) {
    f->bend = tp_scale(0.5, tp_add(bow.low, bow.high));
    f->spread = tp_scale(0.5, tp_interval_width(bow));
}

/* s (1 - s) c passes the higher end by at most (c - |f(1) - f(0)|) / 4. */
static tp_interval range_of_bow(tp_enclosure f, tp_interval bow) {
    tp_expr zero = tp_like(f.at[0], 0), quarter = tp_like(zero, 0.25), change = tp_abs(change_of(f));
    tp_interval ends = tp_between(f.at[0], f.at[1]);
    return (tp_interval){tp_fma(quarter, tp_min(zero, tp_add(bow.low, change)), ends.low),
                         tp_fma(quarter, tp_max(zero, tp_sub(bow.high, change)), ends.high)};
}

static tp_enclosure tightened(tp_enclosure f) {
    f.range = tp_intersection(range_of_bow(f, bow_of(f)), f.range);
    return f;
}

static tp_enclosure negation(tp_enclosure f) {
    f.at[0] = tp_neg(f.at[0]);
    f.at[1] = tp_neg(f.at[1]);
    if (f.change) f.change = tp_neg(f.change);
    if (f.rough_bow.low) f.rough_bow = tp_interval_neg(f.rough_bow);
    f.bend = tp_neg(f.bend);
    f.range = tp_interval_neg(f.range);
    f.natural = tp_interval_neg(f.natural);
    return f;
}

static tp_enclosure of_two(tp_op op, tp_enclosure a, tp_enclosure b) {
    return (tp_enclosure){.at = {tp_apply(op, a.at[0], b.at[0], NULL), tp_apply(op, a.at[1], b.at[1], NULL)},
                          .is_polynomial = a.is_polynomial && b.is_polynomial && (op == TP_OP_ADD || op == TP_OP_MUL),
                          .may_have_pole = a.may_have_pole || b.may_have_pole};
}

/* A polynomial's bow bounds it well, so its terms' ranges need not be worked out. `ends` may be NULL. */
static tp_enclosure sum(tp_enclosure a, tp_enclosure b, const tp_expr *ends) {
    tp_enclosure f = of_two(TP_OP_ADD, a, b);
    for (int i = 0; ends && i < 2; i++) f.at[i] = ends[i];
    f.bend = tp_add(a.bend, b.bend);
    f.spread = tp_add(a.spread, b.spread);
    f.natural = tp_interval_add(a.natural, b.natural);
    bool is_shift = is_still(a) || is_still(b);
    f.range = f.is_polynomial && !is_shift ? f.natural : tp_interval_add(a.range, b.range);
    if (a.rough_bow.low && b.rough_bow.low) f.rough_bow = tp_interval_add(a.rough_bow, b.rough_bow);
    if (!is_shift) return tightened(f);
    const tp_enclosure *moving = is_still(a) ? &b : &a;
    f.rough_bow = moving->rough_bow;
    if (moving->is_polynomial) f.change = change_of(*moving);
    return f;
}

static tp_interval range_of_product(tp_enclosure a, tp_interval x, tp_enclosure b, tp_interval y) {
    return tp_interval_mul(a.is_polynomial ? x : tp_interval_finite(x), b.is_polynomial ? y : tp_interval_finite(y));
}

/* Of a product of two that move, from the sizes of the terms that `product` has. */
static tp_interval rough_bow_of_product(tp_enclosure a, tp_enclosure b) {
    if (!a.rough_bow.low || !b.rough_bow.low) return (tp_interval){0};
    const tp_enclosure *side[2] = {&a, &b};
    tp_expr terms[2];
    for (int i = 0; i < 2; i++) {
        tp_expr reach = tp_max(tp_abs(side[i]->at[0]), tp_abs(side[i]->at[1]));
        terms[i] = tp_mul(tp_fma(tp_like(reach, 0.125), rough_size(*side[i]), reach), rough_size(*side[!i]));
    }
    tp_expr size = tp_add(tp_add(terms[0], terms[1]), tp_abs(tp_mul(change_of(a), change_of(b))));
    return (tp_interval){tp_neg(size), size};
}

/* With L the chord and D its change, c = -D^2 + 2 cx L + s (1 - s) cx^2. */
static tp_enclosure square(tp_enclosure x) {
    tp_enclosure f = of_two(TP_OP_MUL, x, x);
    tp_expr most = most_bow(x), change = change_of(x), ends = tp_add(x.at[0], x.at[1]);
    f.bend = tp_fms(change, change, tp_mul(x.bend, ends));
    f.spread = tp_fma(x.spread, tp_abs(ends), tp_mul(most, tp_fma(tp_like(most, 0.25), most, tp_abs(change))));
    f.natural = tp_interval_square(x.natural);
    f.range = tp_interval_square(x.range);
    f.rough_bow = rough_bow_of_product(x, x);
    return f;
}

/* Likewise, c = -Da Db + ca Lb + cb La + s (1 - s) ca cb. */
static tp_enclosure product(tp_enclosure a, tp_enclosure b) {
    if (a.at[1] == b.at[1] && !is_still(a)) return square(a);
    tp_enclosure f = of_two(TP_OP_MUL, a, b);
    const tp_enclosure *side[2] = {&a, &b};
    tp_expr most[2], bend[2], spread[2];
    for (int i = 0; i < 2; i++) {
        tp_enclosure own = *side[i], other = *side[1 - i];
        most[i] = most_bow(own);
        bend[i] = tp_mul(own.bend, middle_of(other));
        spread[i] =
            tp_fma(own.spread, tp_abs(middle_of(other)), tp_mul(most[i], tp_scale(0.5, tp_abs(change_of(other)))));
    }
    f.bend = tp_fms(change_of(a), change_of(b), tp_add(bend[0], bend[1]));
    f.spread = tp_fma(tp_like(f.bend, 0.25), tp_mul(most[0], most[1]), tp_add(spread[0], spread[1]));
    f.natural = range_of_product(a, a.natural, b, b.natural);
    f.range = range_of_product(a, a.range, b, b.range);
    for (int i = 0; i < 2; i++)
        if (is_still(*side[i]) && side[1 - i]->rough_bow.low)
            f.rough_bow = tp_interval_mul(tp_just(side[i]->at[0]), side[1 - i]->rough_bow);
    if (is_still(a) || is_still(b)) return f;
    f.rough_bow = rough_bow_of_product(a, b);
    return tightened(f);
}

/* g(x), whose ends and ranges are set, from g' and g'' over the range of x: c = g' cx - Dx^2 g'' / 2. */
static tp_enclosure composition(tp_enclosure g, tp_enclosure x, tp_interval first, tp_interval second) {
    tp_interval own = tp_interval_mul(tp_just(tp_scale(-0.5, tp_square(change_of(x)))), second);
    set_bow(&g, tp_interval_add(tp_interval_mul(first, bow_of(x)), own));
    /* An infinite derivative times 0 may have been dropped. */
    tp_expr sizes = tp_add(tp_interval_width(first), tp_interval_width(second));
    g.spread = tp_fma(tp_like(sizes, 1), g.spread, tp_apply(TP_OP_SUB, sizes, sizes, NULL));
    g.may_have_pole |= x.may_have_pole;
    return g;
}

static tp_enclosure function(tp_op op, tp_enclosure x) {
    tp_enclosure g = {.at = {tp_apply(op, x.at[0], NULL, NULL), tp_apply(op, x.at[1], NULL, NULL)},
                      .range = tp_interval_apply(op, x.range),
                      .natural = tp_interval_apply(op, x.natural),
                      .may_have_pole = op == TP_OP_TAN || op == TP_OP_LOG || op == TP_OP_LOG1P || op == TP_OP_LOG2 ||
                                       op == TP_OP_LOG10};
    if (is_still(x)) return still(g.at[0]);
    tp_interval first, second;
    tp_interval_derivatives(op, x.range, g.range, &first, &second);
    return composition(g, x, first, second);
}

/* A sine or a cosine whose argument stays within `reach` of where it has `value`. NaN gives [-1, 1]. */
static tp_interval wave_about(tp_expr value, tp_expr reach) {
    return (tp_interval){tp_max(tp_sub(value, reach), tp_like(value, -1)),
                         tp_min(tp_add(value, reach), tp_like(value, 1))};
}

static tp_expr reach_from(tp_expr x, tp_interval range) { return tp_max(tp_sub(range.high, x), tp_sub(x, range.low)); }

/* Bounded about the path's end, where a rotation has its sine and cosine already. In c = g' cx - Dx^2 g'' / 2, both
 * derivatives stay as near to their values there as x does, and within 2. */
static tp_enclosure wave(tp_op op, tp_enclosure x, const tp_expr ends[2]) {
    tp_enclosure g = {.at = {ends[0], ends[1]}, .is_polynomial = x.is_polynomial, .may_have_pole = x.may_have_pole};
    if (is_still(x)) return still(g.at[0]);
    tp_expr slope = op == TP_OP_SIN ? tp_cos(x.at[1]) : tp_neg(tp_sin(x.at[1])), most = most_bow(x);
    tp_expr own = tp_scale(0.5, tp_square(change_of(x)));
    tp_expr reach = tp_min(tp_fma(tp_like(most, 0.25), most, tp_abs(change_of(x))), tp_like(most, 2));
    g.bend = tp_fma(slope, x.bend, tp_mul(own, g.at[1]));
    g.spread = tp_fma(reach, tp_add(most, own), tp_mul(tp_abs(slope), x.spread));
    if (x.rough_bow.low) g.rough_bow = (tp_interval){tp_neg(tp_add(rough_size(x), own)), tp_add(rough_size(x), own)};
    g.natural = wave_about(g.at[1], reach_from(x.at[1], x.natural));
    g.range = wave_about(g.at[1], reach_from(x.at[1], x.range));
    return tightened(g);
}

/* As the size of a quaternion is, by which its matrix is divided. */
static bool is_sum_of_squares(tp_expr x) {
    while (x->op == TP_OP_FMA && x->arg[0] == x->arg[1]) x = x->arg[2];
    return x->op == TP_OP_MUL && x->arg[0] == x->arg[1];
}

/* |c| <= |cx| / m^2 + Dx^2 / m^3, where x is at least m > 0. Else it is not finite. */
static tp_interval rough_bow_of_inverse(tp_enclosure x) {
    tp_expr bow = rough_size(x), least = tp_fms(tp_like(bow, 0.25), bow, tp_min(x.at[0], x.at[1]));
    tp_expr most = tp_inverse(tp_max(tp_like(bow, 0), least));
    tp_expr size = tp_mul(tp_square(most), tp_fma(most, tp_square(change_of(x)), bow));
    return (tp_interval){tp_neg(size), size};
}

static tp_enclosure inverse(tp_enclosure x) {
    if (is_still(x)) return still(tp_inverse(x.at[0]));
    tp_enclosure g = {.at = {tp_inverse(x.at[0]), tp_inverse(x.at[1])},
                      .range = tp_interval_inverse(x.range),
                      .natural = tp_interval_inverse(x.natural),
                      .may_have_pole = true};
    if (x.rough_bow.low && x.is_polynomial && is_sum_of_squares(x.at[1])) g.rough_bow = rough_bow_of_inverse(x);
    tp_interval square = tp_interval_square(g.range), cube = tp_interval_mul(square, g.range);
    return composition(g, x, tp_interval_neg(square), tp_interval_add(cube, cube));
}

static tp_enclosure fixed_power(tp_enclosure x, tp_enclosure exponent) {
    tp_expr k = exponent.at[0], less = tp_offset(k, -1);
    tp_enclosure g = of_two(TP_OP_POW, x, exponent);
    g.range = tp_interval_pow(x.range, k);
    g.natural = tp_interval_pow(x.natural, k);
    g.may_have_pole = !tp_is_constant(k) || k->value < 0;
    return composition(g, x, tp_interval_mul(tp_just(k), tp_interval_pow(x.range, less)),
                       tp_interval_mul(tp_just(tp_mul(k, less)), tp_interval_pow(x.range, tp_offset(k, -2))));
}

static tp_enclosure either(tp_expr mask, tp_enclosure yes, tp_enclosure no) {
    return (tp_enclosure){{tp_select(mask, yes.at[0], no.at[0]), tp_select(mask, yes.at[1], no.at[1])},
                          NULL,
                          tp_select(mask, yes.bend, no.bend),
                          tp_select(mask, yes.spread, no.spread),
                          tp_interval_select(mask, yes.range, no.range),
                          tp_interval_select(mask, yes.natural, no.natural),
                          .may_have_pole = yes.may_have_pole || no.may_have_pole};
}

/* A negative base has a power only while the exponent rests on a whole number. */
static tp_enclosure power(tp_enclosure x, tp_enclosure exponent) {
    if (is_still(exponent)) return fixed_power(x, exponent);
    tp_enclosure g = function(TP_OP_EXP, product(exponent, function(TP_OP_LOG, x)));
    if (tp_is_constant(x.at[1]) && x.at[1]->value > 0) return g;
    tp_expr rests = tp_eq(exponent.range.low, exponent.range.high);
    g = either(rests, fixed_power(x, still(exponent.at[1])), g);
    tp_expr may_rest = tp_and(tp_lt(x.range.low, tp_like(rests, 0)), tp_is_nan(exponent.spread));
    tp_interval all = {tp_like(rests, -INFINITY), tp_like(rests, INFINITY)};
    g.natural = g.range = tp_interval_select(may_rest, all, g.range);
    return g;
}

static tp_expr holds_zero(tp_interval x) {
    return tp_and(tp_le(x.low, tp_like(x.low, 0)), tp_ge(x.high, tp_like(x.low, 0)));
}

/* The angle is an arc tangent of y / x or of -x / y, and a constant, unless the path may meet the cut. */
static tp_enclosure angle(tp_enclosure y, tp_enclosure x) {
    tp_expr zero = tp_like(y.at[0], 0), one = tp_like(zero, 1), swap = holds_zero(x.range);
    tp_enclosure slope = product(either(swap, negation(x), y), inverse(either(swap, y, x)));
    tp_enclosure g = of_two(TP_OP_ATAN2, y, x);
    tp_interval first = tp_interval_inverse(tp_interval_add(tp_just(one), tp_interval_square(slope.range)));
    tp_interval half = tp_interval_mul(tp_interval_neg(slope.range), tp_interval_square(first));
    g = composition(g, slope, first, tp_interval_add(half, half));
    g.may_have_pole = false;

    g.natural = (tp_interval){tp_like(zero, -M_PI), tp_like(zero, M_PI)};
    tp_interval turn = {tp_atan2(slope.range.low, one), tp_atan2(slope.range.high, one)};
    turn = tp_interval_add(turn, tp_just(tp_sub(g.at[1], tp_atan2(slope.at[1], one))));
    tp_expr at_cut = tp_and(tp_lt(x.range.low, zero), tp_and(tp_lt(y.range.low, zero), tp_ge(y.range.high, zero)));
    tp_expr jumps = tp_or(at_cut, tp_and(swap, holds_zero(y.range)));
    tp_expr rests = tp_eq(tp_add(tp_interval_width(x.range), tp_interval_width(y.range)), zero);
    g.spread = tp_select(jumps, tp_like(zero, NAN), g.spread);
    g.range = tp_interval_select(rests, tp_just(g.at[1]), tp_interval_select(jumps, g.natural, turn));
    return g;
}

/* max(La, Lb) has its kink below its own chord, by a bow of at most |Da - Db|. */
static tp_enclosure greater(tp_enclosure a, tp_enclosure b) {
    tp_enclosure f = of_two(TP_OP_MAX, a, b), lead = sum(a, negation(b), NULL);
    tp_expr zero = tp_like(f.at[0], 0), crosses = tp_lt(tp_mul(lead.at[0], lead.at[1]), zero);
    tp_interval bow = tp_hull(bow_of(a), bow_of(b));
    bow.low = tp_sub(bow.low, tp_select(crosses, tp_abs(change_of(lead)), zero));
    bow.high = tp_add(bow.high, tp_apply(TP_OP_SUB, lead.spread, lead.spread, NULL)); /* NaN if either's is */
    bow = tp_interval_select(tp_le(lead.range.high, zero), bow_of(b), bow);
    set_bow(&f, tp_interval_select(tp_ge(lead.range.low, zero), bow_of(a), bow));
    f.range = (tp_interval){tp_max(a.range.low, b.range.low), tp_max(a.range.high, b.range.high)};
    f.natural = (tp_interval){tp_max(a.natural.low, b.natural.low), tp_max(a.natural.high, b.natural.high)};
    return is_still(a) || is_still(b) ? f : tightened(f);
}

static tp_enclosure size(tp_enclosure x) {
    tp_enclosure f = greater(x, negation(x));
    if (x.rough_bow.low) f.rough_bow = bow_of_length(rough_size(x), tp_abs(change_of(x)));
    f.range = tp_interval_apply(TP_OP_ABS, x.range);
    f.natural = tp_interval_apply(TP_OP_ABS, x.natural);
    return f;
}

static tp_enclosure steps(tp_enclosure x) {
    tp_enclosure f = function(TP_OP_FLOOR, x);
    f.bend = tp_like(x.at[0], 0);
    f.spread = tp_select(tp_eq(f.range.low, f.range.high), f.bend, tp_like(f.bend, NAN));
    return f;
}

/* A table's piece rises with its argument. Its parts are known while that is one piece. */
static tp_enclosure in_table(tp_expr node, tp_enclosure x) {
    tp_expr zero = tp_like(node, 0), table = node->arg[1];
    tp_interval ends = {tp_apply(node->op, x.range.low, table, NULL), tp_apply(node->op, x.range.high, table, NULL)};
    tp_interval all = {tp_like(node, -INFINITY), tp_like(node, INFINITY)};
    tp_expr stays = node->op == TP_OP_PIECE ? tp_eq(ends.low, ends.high) : tp_eq(x.range.low, x.range.high);
    tp_interval range = node->op == TP_OP_PIECE ? ends : tp_interval_select(stays, ends, all);
    return (tp_enclosure){
        .bend = zero, .spread = tp_select(stays, zero, tp_like(zero, NAN)), .range = range, .natural = range};
}

static tp_enclosure choice(tp_op op, tp_enclosure mask, tp_enclosure yes, tp_enclosure no) {
    tp_expr always = mask.range.low, perhaps = mask.range.high, open = tp_and(perhaps, tp_not(always));
    tp_enclosure f = {.may_have_pole = yes.may_have_pole || no.may_have_pole};
    tp_interval *ranges[2] = {&f.range, &f.natural};
    const tp_interval of[2][2] = {{yes.range, no.range}, {yes.natural, no.natural}};
    for (int i = 0; i < 2; i++) {
        tp_interval chosen = tp_interval_select(open, tp_hull(of[i][0], of[i][1]), of[i][0]);
        *ranges[i] = (tp_interval){tp_apply(op, perhaps, chosen.low, of[i][1].low),
                                   tp_apply(op, perhaps, chosen.high, of[i][1].high)};
    }
    f.bend = tp_apply(op, perhaps, yes.bend, no.bend);
    f.spread = tp_apply(op, perhaps, tp_select(open, tp_like(open, NAN), yes.spread), no.spread);
    return f;
}

static tp_interval test(tp_op op, const tp_expr ends[2], tp_enclosure a, tp_enclosure b) {
    if (op == TP_OP_NOT) return (tp_interval){tp_not(a.range.high), tp_not(a.range.low)};
    if (op == TP_OP_AND || op == TP_OP_OR)
        return (tp_interval){tp_apply(op, a.range.low, b.range.low, NULL),
                             tp_apply(op, a.range.high, b.range.high, NULL)};
    tp_interval seen = {tp_and(ends[0], ends[1]), tp_or(ends[0], ends[1])};
    if (a.at[1] == b.at[1]) return seen; /* a test for NaN */
    tp_interval lead = sum(a, negation(b), NULL).range;
    tp_expr zero = tp_like(lead.low, 0), meets = holds_zero(lead), stays = tp_eq(lead.low, lead.high);
    if (op == TP_OP_EQ) return (tp_interval){tp_and(seen.low, stays), tp_or(seen.high, meets)};
    if (op == TP_OP_NE) return (tp_interval){tp_and(seen.low, tp_not(meets)), tp_or(seen.high, tp_not(stays))};
    return (tp_interval){tp_and(seen.low, tp_apply(op, lead.high, zero, NULL)),
                         tp_or(seen.high, tp_apply(op, lead.low, zero, NULL))};
}

static tp_enclosure rule(tp_expr node, const tp_expr ends[2], const tp_enclosure x[3]) {
    if (tp_op_is_test(node->op)) return (tp_enclosure){.range = test(node->op, ends, x[0], x[1])};
    switch (node->op) {
    case TP_OP_ADD: return sum(x[0], x[1], ends);
    case TP_OP_SUB: return sum(x[0], negation(x[1]), ends);
    case TP_OP_MUL: return product(x[0], x[1]);
    case TP_OP_DIV: return product(x[0], inverse(x[1]));
    case TP_OP_FMA: return sum(product(x[0], x[1]), x[2], ends);
    case TP_OP_NEG: return negation(x[0]);
    case TP_OP_ABS: return size(x[0]);
    case TP_OP_MAX: return greater(x[0], x[1]);
    case TP_OP_MIN: return negation(greater(negation(x[0]), negation(x[1])));
    case TP_OP_FLOOR: return steps(x[0]);
    case TP_OP_PIECE:
    case TP_OP_PART: return in_table(node, x[0]);
    case TP_OP_SELECT:
    case TP_OP_WHEN: return choice(node->op, x[0], x[1], x[2]);
    case TP_OP_SIN:
    case TP_OP_COS: return wave(node->op, x[0], ends);
    case TP_OP_POW: return power(x[0], x[1]);
    case TP_OP_ATAN2: return angle(x[0], x[1]);
    case TP_OP_ROUGH_POW:
    case TP_OP_CALL: {
        tp_interval all = {tp_like(node, -INFINITY), tp_like(node, INFINITY)};
        return (tp_enclosure){.bend = tp_like(node, NAN), .spread = tp_like(node, NAN), .range = all, .natural = all};
    }
    default: return function(node->op, x[0]);
    }
}

static tp_enclosure known(tp_encloser *e, tp_expr node) {
    entry *found = tp_note(&e->entries, node);
    if (!found) return still(node);
    if (found->source) {
        tp_interval bow = found->source(found->context, found->index);
        tp_enclosure *f = &found->enclosure;
        set_bow(f, bow);
        f->range = f->natural = range_of_bow(*f, bow);
        f->rough_bow = bow;
        found->source = NULL;
    }
    return found->enclosure;
}

/* Sums over a vector's parts, of the sizes of their bows and of their changes. */
typedef struct excursion {
    tp_expr bow, change;
} excursion;

/* Without values, unless `squares` is a sum of squares of polynomials, no more than `depth` sums deep. */
static excursion excursion_of(tp_encloser *e, tp_expr squares, int depth) {
    tp_expr zero = tp_like(squares, 0);
    if (tp_is_constant(squares) && squares->value >= 0) return (excursion){zero, zero};
    excursion a = {0}, b = {zero, zero};
    if (squares->op == TP_OP_ADD && depth) {
        a = excursion_of(e, squares->arg[0], depth - 1);
        b = excursion_of(e, squares->arg[1], depth - 1);
    } else if ((squares->op == TP_OP_MUL || (squares->op == TP_OP_FMA && depth)) &&
               squares->arg[0] == squares->arg[1]) {
        tp_enclosure part = known(e, squares->arg[0]);
        if (part.is_polynomial) a = (excursion){rough_size(part), tp_abs(change_of(part))};
        if (squares->op == TP_OP_FMA) b = excursion_of(e, squares->arg[2], depth - 1);
    }
    return a.bow && b.bow ? (excursion){tp_add(a.bow, b.bow), tp_add(a.change, b.change)} : (excursion){0};
}

/* Adds to the enclosure of a root what holds if it is a vector's length. Its squares' bow bounds it from above about as
 * well as their ranges would, which then need not be worked out. */
static void bound_length(tp_encloser *e, tp_expr squares, tp_enclosure *root) {
    excursion x = excursion_of(e, squares, 3);
    if (!x.bow) return;
    tp_enclosure sum = known(e, squares);
    root->rough_bow = bow_of_length(x.bow, x.change);
    root->range.high = tp_sqrt(range_of_bow(sum, bow_of(sum)).high);
}

/* Gives the node at the path's start, and notes its enclosure on the way. */
static tp_expr enclose_node(void *context, tp_expr node, const tp_expr args[3]) {
    tp_encloser *e = context;
    if (args[0] == node->arg[0] && args[1] == node->arg[1] && args[2] == node->arg[2]) return node;
    tp_expr ends[2] = {node->op == TP_OP_CALL ? tp_call(node->function, args[0], args[1], args[2])
                                              : tp_apply(node->op, args[0], args[1], args[2]),
                       node};
    if (tp_note(&e->starts, node)) ends[0] = tp_note(&e->starts, node);
    entry *made = TP_TAKE(e->arena, entry, 1);
    if (!made) return ends[0];
    tp_enclosure x[3];
    for (int i = 0; i < 3; i++) x[i] = node->arg[i] ? known(e, node->arg[i]) : still(node);
    made->enclosure = rule(node, ends, x);
    if (node->op == TP_OP_SQRT && node->arg[0]) bound_length(e, node->arg[0], &made->enclosure);
    memcpy((void *)made->enclosure.at, (const void *)ends, sizeof ends);
    tp_set_note(&e->entries, e->arena, node, made);
    return ends[0];
}

/* The sum of |d node / d argument| times the argument's own size. A singular derivative counts as 0. */
static tp_expr passed_on(tp_expr node, const tp_expr sizes[3]) {
    tp_expr zero = tp_like(node, 0), terms[3] = {zero, zero, zero};
    if (tp_op_is_test(node->op)) return zero;
    for (int i = 0; i < 3; i++) {
        tp_expr d[3] = {zero, zero, zero};
        if (!tp_derivative_needs(node, i)) continue;
        d[i] = sizes[i];
        terms[i] = tp_abs(tp_derivative_rule(node, d));
    }
    tp_expr total = tp_add(tp_add(terms[0], terms[1]), terms[2]);
    return node->op > TP_OP_WHEN || node->op == TP_OP_SQRT || node->op == TP_OP_DIV
               ? tp_select(tp_is_finite(total), total, zero)
               : total;
}

static tp_expr travel_of(void *context, tp_expr node, const tp_expr args[3]) {
    const tp_encloser *e = context;
    return tp_note(&e->entries, node) ? passed_on(node, args) : tp_like(node, 0);
}

static tp_expr magnitude_of(void *context, tp_expr node, const tp_expr args[3]) {
    const tp_encloser *e = context;
    if (!tp_note(&e->entries, node) || tp_op_is_test(node->op)) return tp_like(node, 0);
    return tp_max(passed_on(node, args), tp_abs(node));
}

tp_encloser *tp_encloser_create(tp_graph *graph, tp_arena *arena) {
    tp_encloser *e = TP_TAKE(arena, tp_encloser, 1);
    if (!e) return NULL;
    *e = (tp_encloser){.arena = arena,
                       .at_start = tp_substitution(graph, enclose_node, e),
                       .magnitude = tp_substitution(graph, magnitude_of, e),
                       .travel = tp_substitution(graph, travel_of, e)};
    return e;
}

void tp_add_leaf(tp_encloser *e, tp_expr node, tp_expr at_start, tp_bend_source source, void *context, int index) {
    entry *made = e ? TP_TAKE(e->arena, entry, 1) : NULL;
    if (!made) return;
    *made = (entry){{.at = {at_start, node}, .is_polynomial = true}, true, source, context, index};
    tp_set_note(&e->entries, e->arena, node, made);
    tp_map_set(e->at_start, node, at_start);
    tp_map_set(e->magnitude, node, tp_max(tp_abs(at_start), tp_abs(node)));
    tp_map_set(e->travel, node, tp_abs(tp_sub(node, at_start)));
}

void tp_give_start(tp_encloser *e, tp_expr node, tp_expr at_start) {
    if (e) tp_set_note(&e->starts, e->arena, node, (void *)at_start);
}

void tp_raise_magnitude(tp_encloser *e, tp_expr leaf, tp_expr least) {
    if (e) tp_map_set(e->magnitude, leaf, tp_max(tp_map_get(e->magnitude, leaf), least));
}

bool tp_is_leaf_of(const tp_encloser *e, tp_expr node) {
    const entry *found = e ? tp_note(&e->entries, node) : NULL;
    return found && found->is_leaf;
}

tp_enclosure tp_enclose(tp_encloser *e, tp_expr node) {
    if (!e) return still(node);
    tp_map_get(e->at_start, node);
    return known(e, node);
}

tp_expr tp_magnitude(tp_encloser *e, tp_expr node) {
    tp_enclose(e, node);
    return e ? tp_map_get(e->magnitude, node) : node;
}

tp_expr tp_travel(tp_encloser *e, tp_expr node) {
    tp_enclose(e, node);
    return e ? tp_map_get(e->travel, node) : node;
}
