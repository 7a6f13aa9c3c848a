/* Finding what can switch in an expression, and freezing it for the length of a step.
 *
 * A jump is always a switch. A kink is one where a method would integrate across it; elsewhere enclosures take it as it
 * is. */
#include "expr/lookup.h"
#include "ode/details.h"

#include <float.h>
#include <math.h>

/* A kink in an integrand is located to this share of the tolerance times the greatest size that it has had. */
static const double KINK_DEPTH = 1e-2;

/* A table's knot is located to this share of the tolerance times the piece, or as rounding allows. */
static const double KNOT_DEPTH = 1e-2;

static bool is_integrated(tp_use use) { return use == TP_IN_EQUATION || use == TP_IN_INTEGRAND; }

static tp_expr latch(tp_ode_writer *w, tp_use use, tp_expr live, tp_switch_kind kind, tp_expr level) {
    tp_switch *s = live->variation == TP_PER_STEP ? tp_switch_on(w, live, kind, level) : NULL;
    if (!s) return live;
    s->timed = true;
    s->drives |= use == TP_IN_EQUATION;
    s->hard |= use != TP_IN_CONDITION || kind == TP_STAIR;
    return s->latched.value;
}

static tp_expr latch_comparison(tp_ode_writer *w, tp_use use, tp_expr live) {
    if (live->variation != TP_PER_STEP) return live;
    return latch(w, use, live, TP_COMPARISON, tp_sub(live->arg[0], live->arg[1]));
}

static tp_expr note_jump(tp_ode_writer *w, tp_use use, tp_expr live, tp_expr latched) {
    if (is_integrated(use) && latched != live) tp_set_note(&w->details->jumps, w->build->arena, latched, w);
    return latched;
}

/* `less` is the a < b on which `kink` turns. */
static tp_expr latch_kink(tp_ode_writer *w, tp_use use, tp_expr kink, tp_expr less) {
    if (use == TP_IN_EQUATION || less->variation != TP_PER_STEP) return latch_comparison(w, use, less);
    tp_switch *s = tp_switch_on(w, less, TP_COMPARISON, tp_sub(less->arg[0], less->arg[1]));
    if (!s) return less;
    s->hard |= s->fades;
    tp_expr size = tp_abs(kink);
    if (!s->depth.value)
        s->depth =
            tp_result(w, w->out->observe, tp_mul(tp_scale(KINK_DEPTH, w->def.tolerance), tp_fading_peak(w, size, 1)));
    return s->latched.value;
}

static tp_expr freeze_kink(tp_ode_writer *w, tp_use use, tp_expr node) {
    tp_expr a = node->arg[0], b = node->arg[1];
    if (!is_integrated(use)) return node;
    if (node->op == TP_OP_ABS) return tp_select(latch_kink(w, use, node, tp_negative(a)), tp_neg(a), a);
    return tp_select(latch_kink(w, use, node, node->op == TP_OP_MIN ? tp_lt(a, b) : tp_lt(b, a)), a, b);
}

/* A table's piece is a stair, whose level is the place within the latched piece. So no knot is stepped over. */
static tp_expr freeze_piece(tp_ode_writer *w, tp_use use, tp_expr piece) {
    const tp_lookup *table = tp_table_of(piece);
    tp_expr latched = latch(w, use, piece, TP_STAIR, NULL);
    w->has_steep_rates |= is_integrated(use);
    tp_switch *s = tp_note(&w->details->switches, piece);
    if (!s || s->level) return latched;
    s->level = tp_place_in_piece(table, latched, piece->arg[0]);
    s->depth =
        tp_memory(w, tp_max(tp_scale(KNOT_DEPTH, w->def.tolerance), tp_like(piece, 8 * DBL_EPSILON * table->count)));
    return latched;
}

/* A test for NaN has no level to bound, so the edges of the domains within it stand in. */
static void watch_domain(void *context, tp_expr node) {
    tp_ode_writer *w = context;
    tp_expr not_negative = tp_note(&w->details->domains, node);
    if (not_negative) latch_comparison(w, TP_IN_CONDITION, tp_negative(not_negative));
}

/* |x| and x^2 only touch 0, where x crosses it. */
static tp_expr signed_root(tp_expr x) {
    while (x->op == TP_OP_ABS || (x->op == TP_OP_MUL && x->arg[0] == x->arg[1])) x = x->arg[0];
    return x;
}

/* Equality is a sign of 0, so that it also holds at the instant at which one side crosses the other. */
static tp_expr freeze_equality(tp_ode_writer *w, tp_use use, tp_expr node) {
    tp_expr a = node->arg[0], b = node->arg[1], one = tp_like(a, 1);
    /* A half power makes this test, which is no event. Frozen, it would hide the power from the rules of derivatives.
     */
    if (tp_is_value(a, -INFINITY) || tp_is_value(b, -INFINITY)) return node;
    if (a == b) {
        tp_visit(&a, 1, watch_domain, w);
        return latch(w, use, node, TP_OPAQUE, NULL);
    }
    if (tp_is_value(b, 0)) a = signed_root(a);
    if (tp_is_value(a, 0)) b = signed_root(b);
    tp_expr otherwise = tp_select(tp_eq(a, b), tp_like(a, 0), tp_like(a, NAN));
    tp_expr live = tp_select(tp_lt(a, b), tp_neg(one), tp_select(tp_lt(b, a), one, otherwise));
    tp_expr size = tp_abs(note_jump(w, use, live, latch(w, use, live, TP_SIGN, tp_sub(a, b))));
    tp_expr holds = node->op == TP_OP_EQ ? tp_lt(size, one) : tp_le(one, size);
    return use == TP_IN_EQUATION ? holds : tp_compare_at_rest(w, tp_apply(node->op, a, b, NULL), holds);
}

static tp_expr freeze_comparison(tp_ode_writer *w, tp_use use, tp_expr node) {
    tp_expr latched = note_jump(w, use, node, latch_comparison(w, use, node));
    return use == TP_IN_CONDITION ? tp_compare_at_rest(w, node, latched) : latched;
}

/* Past its cut, the angle goes on beyond a half turn until the switch has changed. */
static tp_expr freeze_angle(tp_ode_writer *w, tp_use use, tp_expr angle) {
    tp_expr y = angle->arg[0], x = angle->arg[1], zero = tp_like(y, 0), turn = tp_like(y, 2 * M_PI);
    if (!is_integrated(use) || (tp_is_constant(x) && x->value > 0)) return angle;
    tp_expr was_below = latch_comparison(w, use, tp_negative(y));
    tp_expr shift = tp_sub(tp_select(tp_negative(y), turn, zero), tp_select(was_below, turn, zero));
    return tp_add(angle, tp_select(tp_negative(x), shift, zero));
}

/* A frozen branch is followed a little past its switch, where it may not exist, as in if(y < 0, (-y)^1.5, 0). There the
 * true value serves. */
static tp_expr guard_domain(tp_ode_writer *w, tp_expr frozen) {
    tp_expr live = tp_map_get(w->unfrozen, frozen);
    if (live == frozen) return frozen;
    tp_expr guarded = tp_when(tp_is_nan(frozen), live, frozen);
    tp_map_set(w->unfrozen, guarded, live);
    return guarded;
}

/* The edge of a domain is a switch, so that a step ends in even a brief stretch where the node is undefined. */
static tp_expr in_domain(tp_ode_writer *w, tp_use use, tp_expr node, tp_expr not_negative) {
    bool is_whole_power =
        node->op == TP_OP_POW && tp_is_constant(node->arg[1]) && node->arg[1]->value == round(node->arg[1]->value);
    if (!is_whole_power && !tp_is_never_negative(tp_map_get(w->unfrozen, not_negative)))
        tp_set_note(&w->details->domains, w->build->arena, node, (void *)not_negative);
    w->has_steep_rates |= is_integrated(use) && !is_whole_power;
    watch_domain(w, node);
    return guard_domain(w, node);
}

/* A condition's enclosure finds its pulses. */
static void note_sharp(tp_ode_writer *w, tp_use use, tp_expr argument, double scale) {
    tp_sharp sharp = {argument, scale};
    w->has_steep_rates |= is_integrated(use) && argument->variation == TP_PER_STEP;
    if (use != TP_IN_CONDITION && argument->variation == TP_PER_STEP)
        TP_APPEND(w, w->details->sharp, w->details->n_sharp, sharp);
}

static void note_sharp_arguments(tp_ode_writer *w, tp_use use, tp_expr node) {
    tp_expr a = node->arg[0], b = node->arg[1];
    switch (node->op) {
    case TP_OP_EXP:
    case TP_OP_EXPM1:
    case TP_OP_ERF:
    case TP_OP_TANH: note_sharp(w, use, a, 1); break;
    case TP_OP_POW:
        note_sharp(w, use, a, tp_is_constant(b) && b->value > 0);
        note_sharp(w, use, b, 1);
        break;
    case TP_OP_DIV: note_sharp(w, use, b, 0); break;
    case TP_OP_LOG:
    case TP_OP_LOG2:
    case TP_OP_LOG10: note_sharp(w, use, a, 0); break;
    case TP_OP_LOG1P: note_sharp(w, use, tp_offset(a, 1), 0); break;
    case TP_OP_TAN: note_sharp(w, use, tp_cos(a), 0); break;
    case TP_OP_ATAN2: note_sharp(w, use, tp_add(tp_square(a), tp_square(b)), 0); break;
    default: break;
    }
}

tp_expr tp_ode_freeze(tp_ode_writer *w, tp_use use, tp_expr node) {
    if (use == TP_AS_IT_IS || node->variation != TP_PER_STEP) return node;
    tp_expr a = node->arg[0];
    note_sharp_arguments(w, use, node);
    switch (node->op) {
    case TP_OP_LT:
    case TP_OP_LE: return freeze_comparison(w, use, node);
    case TP_OP_EQ:
    case TP_OP_NE: return freeze_equality(w, use, node);
    case TP_OP_FLOOR: return latch(w, use, node, TP_STAIR, a);
    case TP_OP_PIECE: return freeze_piece(w, use, node);
    case TP_OP_ABS:
    case TP_OP_MIN:
    case TP_OP_MAX: return guard_domain(w, freeze_kink(w, use, node));
    case TP_OP_ATAN2: return freeze_angle(w, use, node);
    case TP_OP_SQRT:
    case TP_OP_POW:
    case TP_OP_LOG:
    case TP_OP_LOG2:
    case TP_OP_LOG10: return in_domain(w, use, node, a);
    case TP_OP_LOG1P: return in_domain(w, use, node, tp_offset(a, 1));
    case TP_OP_ASIN:
    case TP_OP_ACOS: return in_domain(w, use, node, tp_fms(a, a, tp_like(a, 1)));
    case TP_OP_DIV:
    case TP_OP_SELECT:
    case TP_OP_MUL: return guard_domain(w, node); /* a half power is a product with a root */
    default: return node;
    }
}
