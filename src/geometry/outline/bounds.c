/* A narrow feature needs an operation whose argument outruns the samples: it changes between two by more than the scale
 * on which the operation is smooth, or passes a threshold and comes back. That test is blind to the feature's height,
 * so a slight one is not lost in the overestimate of a large smooth term. */
#include "geometry/outline/bounds.h"

#include "expr/scalar.h"
#include "geometry/contour/xy.h"
#include "plan/lookup.h"

/* An argument may change by so many of its operation's scales from one sample to the next, and a table's by so many of
 * its pieces: a bump at one knot spans two. */
static const double MOST_SCALES = 2, MOST_PIECES = 1.5;
/* A product or a power may have a slope of so many times its size for each gap. The nearest sample to the peak of
 * cos(u)^n then has a seventh of it. */
static const double MOST_GROWTH = 16;
/* Beyond this argument exp or its reciprocal, tanh and erf are flat to within the second number. */
static const double SATURATED = 30, NEGLIGIBLE = 1e-13;

static const tp_limits ALL = {-INFINITY, INFINITY};

static tp_limits just(double x) { return (tp_limits){x, x}; }
static tp_limits between(double a, double b) { return a <= b ? (tp_limits){a, b} : a > b ? (tp_limits){b, a} : ALL; }
static tp_limits hull(tp_limits a, tp_limits b) { return between(tp_lower(a.low, b.low), tp_higher(a.high, b.high)); }
static tp_limits negated(tp_limits x) { return (tp_limits){-x.high, -x.low}; }
static tp_limits sum(tp_limits a, tp_limits b) { return between(a.low + b.low, a.high + b.high); }
static double most_of(tp_limits x) { return tp_higher(-x.low, x.high); }
static double least_of(tp_limits x) { return tp_higher(tp_higher(x.low, -x.high), 0); }
static double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

static tp_limits product(tp_limits a, tp_limits b) {
    return hull(between(times(a.low, b.low), times(a.high, b.high)),
                between(times(a.low, b.high), times(a.high, b.low)));
}
static tp_limits square(tp_limits x) { return (tp_limits){least_of(x) * least_of(x), most_of(x) * most_of(x)}; }

static tp_limits inverse(tp_limits x) {
    if (x.low == 0) return (tp_limits){1 / fabs(x.high), INFINITY};
    return least_of(x) > 0 ? between(1 / x.low, 1 / x.high) : ALL;
}

/* Of a monotonic function. */
static tp_limits image(tp_op op, tp_limits x, double b) {
    return between(tp_scalar_apply(op, x.low, b, 0), tp_scalar_apply(op, x.high, b, 0));
}
static tp_limits held(tp_limits x, double low, double high) {
    return (tp_limits){tp_held_to(x.low, low, high), tp_held_to(x.high, low, high)};
}

static bool has_phase(tp_limits x, double phase, double period) {
    return floor((x.low - phase) / period) < floor((x.high - phase) / period);
}

static tp_limits wave(tp_op op, tp_limits x) {
    if (!(x.high - x.low < 2 * M_PI)) return (tp_limits){-1, 1};
    double crest = op == TP_OP_SIN ? M_PI_2 : 0;
    tp_limits ends = image(op, x, 0);
    return (tp_limits){has_phase(x, crest + M_PI, 2 * M_PI) ? -1 : ends.low,
                       has_phase(x, crest, 2 * M_PI) ? 1 : ends.high};
}

static tp_limits power(tp_limits x, double k) {
    if (k != floor(k)) x = held(x, 0, INFINITY);
    tp_limits ends = image(TP_OP_POW, x, k);
    return x.low <= 0 && x.high >= 0 && k != 0 ? (k > 0 ? hull(ends, just(0)) : ALL) : ends;
}

static tp_hidden worse(tp_hidden a, tp_hidden b) { return a > b ? a : b; }
static tp_hidden bump_unless(bool is_seen, tp_hidden own) { return is_seen ? own : worse(own, TP_HIDES_BUMP); }
static bool is_monotonic(tp_limits slope) {
    return tp_lower(-slope.low, slope.high) <= NEGLIGIBLE * tp_lower(most_of(slope), 1);
}

/* The most that it changes from one sample to the next. */
static double stride(const tp_bounded *a, double gap) {
    return tp_lower(a->value.high - a->value.low, most_of(a->slope) * gap);
}

/* A function of a, which is smooth on this scale. */
static tp_bounded chained(const tp_bounded *a, tp_limits value, tp_limits derivative, double scale, double gap) {
    return (tp_bounded){value, product(derivative, a->slope),
                        bump_unless(stride(a, gap) <= MOST_SCALES * scale, a->hides)};
}

static tp_bounded added(tp_bounded a, const tp_bounded *b) {
    return (tp_bounded){sum(a.value, b->value), sum(a.slope, b->slope), worse(a.hides, b->hides)};
}
static tp_bounded opposite(const tp_bounded *a) { return (tp_bounded){negated(a->value), negated(a->slope), a->hides}; }

static tp_bounded with_growth(tp_bounded f, double gap) {
    double size = most_of(f.value);
    f.hides = bump_unless(size < NEGLIGIBLE || most_of(f.slope) * gap <= MOST_GROWTH * size, f.hides);
    return f;
}

static tp_bounded multiplied(const tp_bounded *a, const tp_bounded *b, double gap) {
    tp_limits value = a == b ? square(a->value) : product(a->value, b->value);
    tp_limits slope = sum(product(a->slope, b->value), product(a->value, b->slope));
    return with_growth((tp_bounded){value, slope, worse(a->hides, b->hides)}, gap);
}

/* A root of what only rises or falls is steepest at a sample. */
static tp_bounded raised(const tp_bounded *a, double k, double gap) {
    bool is_plain = k >= 0 && (k == floor(k) || is_monotonic(a->slope));
    tp_limits x = k == floor(k) ? a->value : held(a->value, 0, INFINITY);
    tp_bounded f = chained(a, power(x, k), product(just(k), power(x, k - 1)), is_plain ? INFINITY : least_of(x), gap);
    return with_growth(f, gap);
}

static tp_bounded smooth(tp_op op, const tp_bounded *a, double gap) {
    tp_limits x = a->value, one = just(1), y;
    double scale = least_of(x) > SATURATED ? INFINITY : 1;
    switch (op) {
    case TP_OP_SIN: return chained(a, wave(op, x), wave(TP_OP_COS, x), 1, gap);
    case TP_OP_COS: return chained(a, wave(op, x), negated(wave(TP_OP_SIN, x)), 1, gap);
    case TP_OP_TAN:
        y = has_phase(x, M_PI_2, M_PI) ? ALL : image(op, x, 0);
        return chained(a, y, sum(one, square(y)), least_of(wave(TP_OP_COS, x)), gap);
    case TP_OP_EXP:
    case TP_OP_EXPM1: y = image(op, x, 0); return chained(a, y, sum(y, just(op == TP_OP_EXPM1)), scale, gap);
    case TP_OP_TANH: y = image(op, x, 0); return chained(a, y, sum(one, negated(square(y))), scale, gap);
    case TP_OP_ERF:
        y = product(just(M_2_SQRTPI), image(TP_OP_EXP, negated(square(x)), 0));
        return chained(a, image(op, x, 0), y, scale, gap);
    case TP_OP_ASIN:
    case TP_OP_ACOS:
        x = held(x, -1, 1);
        y = inverse(image(TP_OP_SQRT, sum(one, negated(square(x))), 0));
        scale = is_monotonic(a->slope) ? INFINITY : 1 - most_of(x);
        return chained(a, image(op, x, 0), op == TP_OP_ASIN ? y : negated(y), scale, gap);
    case TP_OP_LOG:
    case TP_OP_LOG1P:
    case TP_OP_LOG2:
    case TP_OP_LOG10:
        x = held(x, -(op == TP_OP_LOG1P), INFINITY);
        y = sum(x, just(op == TP_OP_LOG1P));
        scale = op == TP_OP_LOG2 ? M_LOG2E : op == TP_OP_LOG10 ? M_LOG10E : 1;
        return chained(a, image(op, x, 0), product(just(scale), inverse(y)), y.low, gap);
    default: return (tp_bounded){ALL, ALL, TP_HIDES_STEP};
    }
}

static tp_bounded angle_of(const tp_bounded *y, const tp_bounded *x, double gap) {
    tp_limits squared = sum(square(x->value), square(y->value)), value = {-M_PI, M_PI};
    tp_limits turning = sum(product(x->value, y->slope), negated(product(y->value, x->slope)));
    if (x->value.low > 0 || least_of(y->value) > 0)
        value = hull(image(TP_OP_ATAN2, y->value, x->value.low), image(TP_OP_ATAN2, y->value, x->value.high));
    else if (!is_monotonic(y->slope))
        return (tp_bounded){value, ALL, TP_HIDES_STEP};
    bool is_seen = stride(x, gap) + stride(y, gap) <= MOST_SCALES * sqrt(squared.low);
    return (tp_bounded){value, product(turning, inverse(squared)), bump_unless(is_seen, worse(x->hides, y->hides))};
}

/* A mask that is a number has all its bits set, or none. */
static tp_limits truth_of(const tp_bounded *mask) { return (tp_limits){mask->value.low != 0, mask->value.high != 0}; }

/* What is constant between the places where `level` passes a threshold. It hides a `jump` if that may come back. */
static tp_bounded stepped(tp_limits value, const tp_bounded *level, tp_hidden jump) {
    if (value.low == value.high) return (tp_bounded){.value = value};
    return (tp_bounded){value, .hides = level->hides || !is_monotonic(level->slope) ? worse(jump, level->hides) : 0};
}

static tp_bounded compared(tp_op op, const tp_bounded *a, const tp_bounded *b, tp_hidden jump) {
    tp_bounded lead = a == b ? (tp_bounded){0} : added(opposite(a), b);
    tp_limits x = lead.value, holds = {x.low > 0, x.high > 0};
    if (op == TP_OP_LE) holds = (tp_limits){x.low >= 0, x.high >= 0};
    if (op == TP_OP_EQ) holds = (tp_limits){most_of(x) == 0, least_of(x) == 0};
    if (op == TP_OP_NE) holds = (tp_limits){least_of(x) > 0, most_of(x) > 0};
    return stepped(holds, &lead, jump);
}

static tp_bounded chosen(const tp_bounded *mask, const tp_bounded *yes, const tp_bounded *no) {
    tp_limits holds = truth_of(mask);
    if (holds.low == holds.high) return holds.low ? *yes : *no;
    return (tp_bounded){hull(yes->value, no->value), hull(yes->slope, no->slope),
                        worse(mask->hides, worse(yes->hides, no->hides))};
}

static tp_bounded greater(tp_bounded a, tp_bounded b, tp_hidden kink) {
    tp_bounded is_less = compared(TP_OP_LT, &a, &b, kink), f = chosen(&is_less, &b, &a);
    f.value.low = tp_higher(a.value.low, b.value.low);
    return f;
}

static tp_bounded combined(tp_op op, const tp_bounded *a, const tp_bounded *b) {
    tp_limits p = truth_of(a), q = truth_of(b), holds = {p.low * q.low, p.high * q.high};
    if (op == TP_OP_OR) holds = (tp_limits){tp_higher(p.low, q.low), tp_higher(p.high, q.high)};
    if (op == TP_OP_NOT) holds = (tp_limits){1 - p.high, 1 - p.low};
    return (tp_bounded){holds, .hides = holds.low == holds.high ? 0 : worse(a->hides, b->hides)};
}

static tp_limits over_pieces(const tp_piece_list *list, tp_limits pieces) {
    tp_limits found = just(tp_part_at(list, pieces.low));
    for (int i = tp_index_within(pieces.low, list->last); i < tp_index_within(pieces.high, list->last); i++)
        found = hull(found, just(tp_part_at(list, i + 1)));
    return found;
}

static tp_bounded piece_of(const tp_lookup *table, const tp_bounded *x, double gap) {
    tp_limits pieces = {tp_piece_at(table, x->value.low), tp_piece_at(table, x->value.high)};
    double crossed = stride(x, gap) * over_pieces(&table->lists[TP_KNOT_PER_WIDTH], pieces).high;
    return (tp_bounded){pieces, .hides = bump_unless(crossed <= MOST_PIECES, x->hides)};
}

tp_bounded tp_bound_operation(tp_op op, const tp_bounded *a, const tp_bounded *b, const tp_bounded *c, double gap,
                              bool is_one_way) {
    tp_bounded f;
    tp_hidden kink = is_one_way ? TP_HIDES_NOTHING : TP_HIDES_BUMP,
              jump = is_one_way ? TP_HIDES_NOTHING : TP_HIDES_STEP;
    switch (op) {
    case TP_OP_ADD: return added(*a, b);
    case TP_OP_SUB: return added(opposite(b), a);
    case TP_OP_NEG: return opposite(a);
    case TP_OP_MUL: return multiplied(a, b, gap);
    case TP_OP_FMA: return added(multiplied(a, b, gap), c);
    case TP_OP_DIV:
        f = chained(b, inverse(b->value), negated(square(inverse(b->value))), least_of(b->value), gap);
        return multiplied(a, &f, gap);
    case TP_OP_SQRT: return raised(a, 0.5, gap);
    case TP_OP_POW:
        if (b->value.low == b->value.high) return raised(a, b->value.low, gap);
        f = smooth(TP_OP_LOG, a, gap);
        f = multiplied(&f, b, gap);
        return smooth(TP_OP_EXP, &f, gap);
    case TP_OP_ATAN2: return angle_of(a, b, gap);
    case TP_OP_ABS:
        f = greater(*a, opposite(a), kink);
        return (tp_bounded){held(f.value, 0, INFINITY), f.slope, f.hides};
    case TP_OP_MAX: return greater(*a, *b, kink);
    case TP_OP_MIN: f = greater(opposite(a), opposite(b), kink); return opposite(&f);
    case TP_OP_FLOOR: return stepped(image(op, a->value, 0), a, jump);
    case TP_OP_LT:
    case TP_OP_LE:
    case TP_OP_EQ:
    case TP_OP_NE: return compared(op, a, b, jump);
    case TP_OP_AND:
    case TP_OP_OR: return combined(op, a, b);
    case TP_OP_NOT: return combined(op, a, a);
    case TP_OP_SELECT:
    case TP_OP_WHEN: return chosen(a, b, c);
    case TP_OP_PIECE: return piece_of(tp_as_address(b->value.low), a, gap);
    case TP_OP_PART: return (tp_bounded){over_pieces(tp_as_address(b->value.low), a->value), .hides = a->hides};
    default: return smooth(op, a, gap);
    }
}
