#include "expr/lookup.h"

#include <math.h>

/* Ends that differ by less than this share of the values' span are meant to meet. */
static const double SAME_ENDS = 1e-9;

/* The equations for a spline's slopes s at the knots, of which each has three unknowns. */
typedef struct spline {
    int last;
    const double *x, *y;
    double *factors;
} spline;

/* own s[end] + next s[its neighbour] = side */
typedef struct end_condition {
    double own, next, side;
} end_condition;

static double width(const spline *s, int i) { return s->x[i + 1] - s->x[i]; }
static double chord(const spline *s, int i) { return (s->y[i + 1] - s->y[i]) / width(s, i); }

/* The right side of the equation that makes the curvature continuous between two pieces. */
static double side_between(const spline *s, int before, int after) {
    return 3 * (width(s, after) * chord(s, before) + width(s, before) * chord(s, after));
}

/* Thomas' algorithm, written out so that the bits are the same everywhere. The inner right sides count `load` times. */
static void solve(const spline *s, end_condition first, end_condition last, double load, double *slopes) {
    s->factors[0] = first.next / first.own;
    slopes[0] = first.side / first.own;
    for (int i = 1; i < s->last; i++) {
        double below = width(s, i), above = width(s, i - 1), pivot = 2 * (below + above) - below * s->factors[i - 1];
        s->factors[i] = above / pivot;
        slopes[i] = (load * side_between(s, i - 1, i) - below * slopes[i - 1]) / pivot;
    }
    slopes[s->last] = (last.side - last.next * slopes[s->last - 1]) / (last.own - last.next * s->factors[s->last - 1]);
    for (int i = s->last - 1; i >= 0; i--) slopes[i] -= s->factors[i] * slopes[i + 1];
}

/* The two pieces at an end are one cubic. Three knots give a parabola, and two a line. */
static end_condition not_a_knot(const spline *s, int outer, int inner) {
    if (s->last < 3) return (end_condition){1, s->last - 1, s->last * chord(s, outer)};
    double a = width(s, outer), b = width(s, inner);
    return (end_condition){b, a + b, ((3 * a + 2 * b) * b * chord(s, outer) + a * a * chord(s, inner)) / (a + b)};
}

/* The slopes are linear in the one that both ends share, which the equation across the ends then gives. */
static void solve_periodic(const spline *s, double *slopes, double *per_end) {
    end_condition flat = {1, 0, 0}, unit = {1, 0, 1};
    solve(s, flat, flat, 1, slopes);
    solve(s, unit, unit, 0, per_end);
    int back = s->last - 1;
    double a = width(s, 0), b = width(s, back);
    double shared = (side_between(s, back, 0) - a * slopes[back] - b * slopes[1]) /
                    (2 * (a + b) + a * per_end[back] + b * per_end[1]);
    for (int i = 0; i <= s->last; i++) slopes[i] += shared * per_end[i];
}

static double span_of(const double *y, int count) {
    double least = y[0], most = y[0];
    for (int i = 1; i < count; i++) least = fmin(least, y[i]), most = fmax(most, y[i]);
    return most - least;
}

/* The last piece carries on the one before it, and is there so that the last knot has exactly its value. */
static tp_table_piece piece_from(const spline *s, const double *slopes, int knot, double span) {
    int i = knot - (knot == s->last);
    double h = width(s, i), mean = chord(s, i);
    tp_table_piece piece = {{s->x[knot], s->y[knot], slopes ? slopes[knot] : mean}};
    piece.part[TP_KNOT_PER_WIDTH] = 1 / h;
    piece.part[TP_KNOT_STEEPNESS] = span > 0 ? fabs(mean) / span : 0;
    if (!slopes) return piece;
    double excess = (slopes[i] + slopes[i + 1] - 2 * mean) / h;
    piece.part[TP_KNOT_POWER + 2] = (mean - slopes[i]) / h + (knot == i ? -excess : 2 * excess);
    piece.part[TP_KNOT_POWER + 3] = excess / h;
    return piece;
}

bool tp_fit_lookup(tp_lookup *table, const double *x, const double *y, tp_arena *kept, tp_arena *scratch) {
    int count = table->count, last = count - 1;
    tp_table_piece *pieces = TP_TAKE(kept, tp_table_piece, count);
    int32_t *knots_before = TP_TAKE(kept, int32_t, count + 1);
    double *room = TP_TAKE(scratch, double, table->is_cubic ? 3 * count : 1), span = span_of(y, count);
    if (!pieces || !knots_before || !room) return false;
    spline s = {last, x, y, room};
    double *slopes = table->is_cubic ? room + count : NULL;
    if (slopes && table->outside == TP_OUTSIDE_REPEAT && fabs(y[last] - y[0]) <= SAME_ENDS * span)
        solve_periodic(&s, slopes, slopes + count);
    else if (slopes)
        solve(&s, not_a_knot(&s, 0, 1), not_a_knot(&s, last - 1, last - 2), 1, slopes);

    table->low = x[0];
    table->high = x[last];
    table->per_bin = count / (x[last] - x[0]);
    table->knots_before = knots_before;
    for (tp_piece_part part = 0; part < TP_KNOT_PARTS; part++) table->lists[part] = (tp_piece_list){pieces, last, part};
    for (int i = 0; i < count; i++) {
        pieces[i] = piece_from(&s, slopes, i, span);
        knots_before[tp_bin_of(table, x[i]) + 1]++;
    }
    for (int bin = 0; bin < count; bin++) knots_before[bin + 1] += knots_before[bin];
    return true;
}

static tp_expr read_from(tp_op op, tp_expr x, const void *address) {
    return tp_apply(op, x, tp_like(x, tp_as_number(address)), NULL);
}

tp_expr tp_piece_of(const tp_lookup *table, tp_expr x) { return read_from(TP_OP_PIECE, x, table); }

tp_expr tp_part_of(const tp_lookup *table, tp_piece_part part, tp_expr piece) {
    return read_from(TP_OP_PART, piece, &table->lists[part]);
}

static tp_expr past_knot(const tp_lookup *table, tp_expr piece, tp_expr x) {
    return tp_apply(TP_OP_SUB, x, tp_part_of(table, TP_KNOT_X, piece), NULL);
}

tp_expr tp_value_in_piece(const tp_lookup *table, tp_expr piece, tp_expr x) {
    int degree = table->is_cubic ? 3 : 1;
    tp_expr u = past_knot(table, piece, x), sum = tp_part_of(table, TP_KNOT_POWER + degree, piece);
    while (degree--) sum = tp_apply(TP_OP_FMA, sum, u, tp_part_of(table, TP_KNOT_POWER + degree, piece));
    return sum;
}

tp_expr tp_place_in_piece(const tp_lookup *table, tp_expr piece, tp_expr x) {
    return tp_fma(past_knot(table, piece, x), tp_part_of(table, TP_KNOT_PER_WIDTH, piece), piece);
}
