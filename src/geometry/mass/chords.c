#include "geometry/mass/chords.h"

/* A place is on a face within this share of the rounding. A line is along an axis within the second [rad]. */
static const double ON_FACE = 1e-9, ALONG = 1e-12;
/* A root is sought to this share of its range. */
static const double FOUND = 1e-13;
enum { MOST_STEPS = 60 };

static const tp_span NONE = {INFINITY, -INFINITY};

static tp_span common_to(tp_span a, tp_span b) { return (tp_span){tp_most(a.low, b.low), tp_least(a.high, b.high)}; }

static tp_span hull_of(tp_span a, tp_span b) {
    return b.low < b.high ? (tp_span){tp_least(a.low, b.low), tp_most(a.high, b.high)} : a;
}

/* Where low <= x + t rate <= high. */
static tp_span in_slab(double x, double rate, double low, double high) {
    if (rate == 0) return x >= low && x <= high ? (tp_span){-INFINITY, INFINITY} : NONE;
    double first = (low - x) / rate, second = (high - x) / rate;
    return (tp_span){tp_least(first, second), tp_most(first, second)};
}

/* Where |from + t way| <= radius. */
static tp_span in_ball(tp_triple from, tp_triple way, double radius) {
    double square = tp_inner(way, way);
    if (square < ALONG * ALONG * tp_inner(from, from) / (radius * radius) || square == 0)
        return in_slab(tp_length(from), 0, 0, radius);
    double middle = -tp_inner(from, way) / square;
    tp_triple nearest = tp_plus(from, middle, way);
    double half = (radius * radius - tp_inner(nearest, nearest)) / square;
    return half > 0 ? (tp_span){middle - sqrt(half), middle + sqrt(half)} : NONE;
}

static tp_span in_capsule(const tp_line *line, const tp_triple end[2], double radius) {
    tp_triple from = tp_minus(line->from, end[0]), edge = tp_minus(end[1], end[0]);
    double length = tp_length(edge);
    if (!(length > 0)) return in_ball(from, line->way, radius);
    edge = tp_times(1 / length, edge);
    tp_span span = in_ball(tp_across(from, edge), tp_across(line->way, edge), radius);
    if (!(span.low < span.high)) return NONE;
    span = hull_of(NONE, common_to(span, in_slab(tp_inner(from, edge), tp_inner(line->way, edge), 0, length)));
    for (int k = 0; k < 2; k++) span = hull_of(span, in_ball(tp_minus(line->from, end[k]), line->way, radius));
    return span;
}

/* Whether a point of a side's plane is over the core's face there. */
static bool is_over_face(const tp_lump *lump, tp_triple point, const tp_bounding_plane *side) {
    point = tp_plus(point, -lump->rounding, side->normal);
    for (const tp_bounding_plane *other = lump->sides; other < lump->sides + lump->n_sides; other++)
        if (tp_inner(other->normal, point) > other->offset + ON_FACE * lump->rounding) return false;
    return true;
}

/* A line enters a rounded one where it does the planes of its faces, or else through a rounded edge or corner. */
static tp_span in_polytope(const tp_lump *lump, const tp_line *line) {
    tp_span span = {-INFINITY, INFINITY}, rounded = NONE;
    const tp_bounding_plane *first = lump->sides, *last = first;
    for (const tp_bounding_plane *side = lump->sides; side < lump->sides + lump->n_sides; side++) {
        tp_span own = in_slab(tp_inner(side->normal, line->from), tp_inner(side->normal, line->way), -INFINITY,
                              side->offset + lump->rounding);
        if (own.low > span.low) span.low = own.low, first = side;
        if (own.high < span.high) span.high = own.high, last = side;
        if (!(span.low < span.high)) return NONE;
    }
    if (!(lump->rounding > 0)) return span;
    bool enters = is_over_face(lump, tp_plus(line->from, span.low, line->way), first);
    bool leaves = is_over_face(lump, tp_plus(line->from, span.high, line->way), last);
    for (int i = 0; i < lump->n_edges && !(enters && leaves); i++)
        rounded = hull_of(rounded, in_capsule(line, lump->edges[i], lump->rounding));
    return (tp_span){enters ? span.low : rounded.low, leaves ? span.high : rounded.high};
}

static tp_span in_oval(const tp_lump *lump, tp_line line) {
    for (int k = 0; k < 3; k++) line.from.at[k] /= lump->high.at[k], line.way.at[k] /= lump->high.at[k];
    return in_ball(line.from, line.way, 1);
}

/* c[0] + c[1] t + ... */
static double value_at(const double *c, int degree, double t) {
    double sum = c[degree];
    while (degree--) sum = sum * t + c[degree];
    return sum;
}

/* Newton's method, held within a bracket. */
static double root_between(const double *c, const double *slope, int degree, tp_span range, bool rises) {
    double t = (range.low + range.high) / 2, least = FOUND * (range.high - range.low);
    for (int i = 0; i < MOST_STEPS; i++) {
        double value = value_at(c, degree, t), step = value / value_at(slope, degree - 1, t);
        if (!(fabs(step) > least) || range.high - range.low < least) break;
        *((value > 0) == rises ? &range.high : &range.low) = t;
        t = t - step > range.low && t - step < range.high ? t - step : (range.low + range.high) / 2;
    }
    return t;
}

/* Of a polynomial of up to the fourth degree, in order: one at most lies between each two of its derivative's. */
static int roots_of(const double *c, int degree, tp_span range, double *roots) {
    if (degree == 1) return (*roots = -c[0] / c[1]) > range.low && *roots < range.high;
    double slope[4], turns[4];
    for (int k = 0; k < degree; k++) slope[k] = (k + 1) * c[k + 1];
    int count = 0, n_turns = roots_of(slope, degree - 1, range, turns);
    for (int i = 0; i <= n_turns; i++) {
        tp_span own = {i ? turns[i - 1] : range.low, i < n_turns ? turns[i] : range.high};
        bool rises = value_at(c, degree, own.high) > 0;
        if (rises != (value_at(c, degree, own.low) > 0)) roots[count++] = root_between(c, slope, degree, own, rises);
    }
    return count;
}

static double radius_at(const tp_rise *rise, double z) {
    double up = z - rise->level;
    return rise->centre +
           (rise->side ? rise->side * sqrt(tp_most((rise->radius - up) * (rise->radius + up), 0)) : rise->slope * up);
}

/* Up to four places, among which are all where the line crosses the surface that a rise sweeps. */
static int find_crossings(const tp_rise *rise, const tp_line *line, double *cuts) {
    const double *p = line->from.at, *d = line->way.at;
    const double r2[] = {p[0] * p[0] + p[1] * p[1], 2 * (p[0] * d[0] + p[1] * d[1]), d[0] * d[0] + d[1] * d[1]};
    double up = p[2] - rise->level, c = rise->centre;
    if (rise->z.high - rise->z.low <= ALONG * (rise->r.high - rise->r.low)) return (*cuts = -up / d[2], d[2] != 0);
    if (r2[2] < ALONG * ALONG) {
        double out = sqrt(r2[0]) - c, half = sqrt(tp_most((rise->radius - out) * (rise->radius + out), 0));
        if (!(sqrt(r2[0]) > rise->r.low && sqrt(r2[0]) < rise->r.high)) return 0;
        *cuts = ((!rise->side                                    ? out / rise->slope
                  : rise->z.low + rise->z.high > 2 * rise->level ? half
                                                                 : -half) -
                 up) /
                d[2];
        return 1;
    }
    tp_span range = common_to(line->range, in_slab(p[2], d[2], rise->z.low, rise->z.high));
    if (!(range.low < range.high)) return 0;
    double margin = ON_FACE * (line->range.high - line->range.low); /* for a crossing at its very end */
    range = (tp_span){range.low - margin, range.high + margin};
    if (!rise->side) {
        double r = c + rise->slope * up, rate = rise->slope * d[2];
        return roots_of((const double[]){r2[0] - r * r, r2[1] - 2 * r * rate, r2[2] - rate * rate}, 2, range, cuts);
    }
    /* (r^2 + up^2 + c^2 - radius^2)^2 = 4 c^2 r^2 */
    const double s[] = {r2[0] + up * up + (c - rise->radius) * (c + rise->radius), r2[1] + 2 * up * d[2], 1};
    if (fabs(c) < ON_FACE * rise->radius) return roots_of(s, 2, range, cuts);
    const double quartic[] = {s[0] * s[0] - 4 * c * c * r2[0], 2 * s[0] * s[1] - 4 * c * c * r2[1],
                              s[1] * s[1] + 2 * s[0] - 4 * c * c * r2[2], 2 * s[1], 1};
    return roots_of(quartic, 4, range, cuts);
}

/* The way out from a point crosses the outline an odd number of times if it starts inside. */
static bool is_in_outline(const tp_lump *lump, tp_triple p) {
    double r = sqrt(p.at[0] * p.at[0] + p.at[1] * p.at[1]), z = p.at[2];
    bool is_inside = false;
    for (const tp_rise *rise = lump->rises; rise < lump->rises + lump->n_rises; rise++)
        is_inside ^= z >= rise->z.low && z < rise->z.high && r < radius_at(rise, z);
    return is_inside;
}

static int in_turned(const tp_lump *lump, const tp_line *line, tp_span *spans) {
    double *cuts = lump->cuts, found[4];
    int n_cuts = 1, count = 0;
    cuts[0] = line->range.low;
    for (const tp_rise *rise = lump->rises; rise < lump->rises + lump->n_rises; rise++)
        for (int k = find_crossings(rise, line, found); k--;) {
            if (!(found[k] > line->range.low && found[k] < line->range.high)) continue;
            int place = n_cuts++;
            for (; cuts[place - 1] > found[k]; place--) cuts[place] = cuts[place - 1];
            cuts[place] = found[k];
        }
    cuts[n_cuts] = line->range.high;
    for (int i = 0; i < n_cuts; i++) {
        if (!is_in_outline(lump, tp_plus(line->from, (cuts[i] + cuts[i + 1]) / 2, line->way))) continue;
        if (!count || spans[count - 1].high < cuts[i]) spans[count++].low = cuts[i];
        spans[count - 1].high = cuts[i + 1];
    }
    return count;
}

int tp_chords_of(const tp_lump *lump, tp_line line, tp_span *spans) {
    line.from = tp_turned(&lump->frame, tp_minus(line.from, lump->frame.shift));
    line.way = tp_turned(&lump->frame, line.way);
    if (lump->kind == TP_TURNED_LUMP) return in_turned(lump, &line, spans);
    *spans = common_to(line.range, lump->kind == TP_OVAL_LUMP ? in_oval(lump, line) : in_polytope(lump, &line));
    return spans->low < spans->high;
}
