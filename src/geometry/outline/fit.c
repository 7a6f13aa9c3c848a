/* Fits arcs to a curve. Each is the polynomial, over its chord, that has the curve's place and slope at four points,
 * and is shortened until it agrees at three more. So neighbours meet without a kink. */
#include "geometry/outline/tracer.h"

/* The errors that a fit may have: in place, as a share of the size, and in slope. */
static const double PLACE_ERROR = 1e-10, SLOPE_ERROR = 1e-8;
/* A curve within this share of the size of a line or a circle is that. Its points are known to the second. */
static const double EXACT = 2e-13, ROUNDING = 1e-14;
/* Such a curve's chord halves the angle between its ends, to this share of the size. */
static const double SYMMETRIC = 1e-9;
/* A chord of less than this share of the size is taken as straight. */
static const double SHORTEST = 1e-7;
/* Gaps that count as none, and the longest along the curve that is bridged, as shares of the size. */
static const double NO_GAP = 1e-9, LONGEST_BRIDGE = 1e-4;
/* A curve that leaves its fit by this share of the size, between the fit's own samples, has a narrow feature there. */
static const double FEATURE = 1e-8;
/* A shorter span of the parameter is rounding. */
static const double FINEST = 1e-13;
/* The least cosine between an arc and its chord. */
static const double FLAT_ENOUGH = 0.97;
/* An arc's error goes with about the eighth power of its length. The next is tried at this share of the length that
 * would just do, and at most the second number of times as long. One that misses by more than the third is halved. */
static const double SAFETY = 0.93, MOST_GROWTH = 2, NEAR_MISS = 200;
enum { POINTS = 7, MOST_SAMPLES = 2000000, MOST_DEPTH = 200, SECANTS = 6, BISECTIONS = 60 };
/* A span with many breaks is halved after so many, which keeps the depth down. */
enum { BREAKS_A_HALVING = 12 };
static const double SHARES[POINTS] = {0, 0.13, 0.3, 0.5, 0.7, 0.87, 1};
/* A sample may stray from its share by this much, to where the curve is known already. */
static const double STRAY = 0.06;
/* Where none strays, they are less than this share of their span apart. */
static const double WIDEST_SHARE = 0.25;

typedef struct sample {
    double u;
    tp_xy point, tangent; /* the latter a unit, or 0 where the curve has none */
    uint64_t branch;
    double margin;
} sample;

/* The nearest parameter on the curve's grid up to `most`, if that has room for all the samples of a span; else u. */
static double on_grid(const tp_curve *curve, double u, double most, double span) {
    if (!(curve->spacing > 0) || span < (POINTS - 1) * curve->spacing) return u;
    int index = (int)(u / curve->spacing + 0.5);
    return (index - (index * curve->spacing > most)) * curve->spacing;
}

static sample sample_at(tp_tracer *t, const tp_curve *curve, double u) {
    int index = curve->spacing > 0 ? (int)(u / curve->spacing + 0.5) : 0;
    bool is_known = curve->spacing > 0 && index * curve->spacing == u;
    tp_curve_point at = is_known ? curve->grid[index] : curve->at(curve->context, u);
    if (++t->samples > MOST_SAMPLES) tp_note_flaw(t, TP_TOO_FINE, at.point, u);
    if (!isfinite(at.point.x + at.point.y)) tp_note_flaw(t, TP_NOT_FINITE_THERE, at.point, u);
    tp_xy tangent = tp_xy_unit(at.tangent);
    return (sample){u, at.point, isfinite(tangent.x + tangent.y) ? tangent : (tp_xy){0}, at.branch, at.margin};
}

void tp_bridge_to(tp_tracer *t, const tp_curve *curve, tp_xy point, double at) {
    if (t->flaw || t->count == t->first) return;
    const tp_arc *last = &t->arcs[t->count - 1];
    tp_xy gap = tp_xy_minus(point, last->end[1]);
    double ahead = tp_xy_cross(last->end_normal[1], gap), aside = fabs(tp_xy_dot(last->end_normal[1], gap));
    if (tp_xy_length(gap) <= NO_GAP * t->size) return;
    if (aside <= NO_GAP * t->size && ahead > 0 && ahead < LONGEST_BRIDGE * t->size)
        tp_trace_segment(t, last->end[1], point, 0);
    else
        tp_note_flaw(t, curve->is_envelope && aside < fabs(ahead) ? TP_KINKED : TP_OPEN, last->end[1], at);
}

static bool lies_on(const tp_tracer *t, const tp_arc *arc, const sample *s) {
    for (int i = 0; i < POINTS; i++) {
        tp_xy from = tp_xy_minus(s[i].point, arc->origin);
        tp_xy normal = arc->form == TP_ROUND ? tp_xy_times(arc->sense, tp_xy_unit(from)) : arc->normal;
        if (!(fabs(tp_xy_dot(from, normal) - arc->radius) <= EXACT * t->size) ||
            !(tp_xy_distance(tp_xy_left(normal), s[i].tangent) <= 1e-11))
            return false;
    }
    return true;
}

static bool is_off(const tp_tracer *t, const tp_arc *arc, tp_xy point) {
    tp_xy from = tp_xy_minus(point, arc->origin);
    double off = arc->form == TP_ROUND ? tp_xy_length(from) - fabs(arc->radius)
                                       : tp_xy_distance(tp_arc_at(arc, tp_xy_cross(arc->normal, from)).point, point);
    return !(fabs(off) <= FEATURE * t->size);
}

/* Samples a span more closely wherever it may hide something. Without an arc, it is to stay near its start. */
static bool finds_a_feature(tp_tracer *t, const tp_curve *curve, const tp_arc *arc, const sample *from, double to,
                            double gap) {
    if (!curve->unseen || t->flaw || to - from->u < FINEST ||
        curve->unseen(curve->context, from->u, to, tp_lower(to - from->u, gap)) <= FEATURE * t->size)
        return false;
    sample middle = sample_at(t, curve, (from->u + to) / 2);
    if (arc ? middle.branch != from->branch || is_off(t, arc, middle.point)
            : tp_xy_distance(middle.point, from->point) > SHORTEST * t->size)
        return true;
    return finds_a_feature(t, curve, arc, from, middle.u, gap) || finds_a_feature(t, curve, arc, &middle, to, gap);
}

static bool misses_a_feature(tp_tracer *t, const tp_curve *curve, const tp_arc *arc, const sample *s) {
    if (!(curve->spacing > 0)) return false;
    double to = s[POINTS - 1].u, own_gap = WIDEST_SHARE * (to - s->u);
    for (int i = 1 + (int)(s->u / curve->spacing); own_gap >= curve->spacing && i * curve->spacing < to; i++)
        if (curve->grid[i].branch != s->branch || is_off(t, arc, curve->grid[i].point)) return true;
    return finds_a_feature(t, curve, arc, s, to, tp_lower(own_gap, curve->spacing));
}

static bool add_if_exact(tp_tracer *t, const tp_curve *curve, const sample *s) {
    tp_xy chord = tp_xy_minus(s[POINTS - 1].point, s->point), sum = tp_xy_plus(s->tangent, 1, s[POINTS - 1].tangent);
    if (!(fabs(tp_xy_cross(chord, sum)) < SYMMETRIC * t->size)) return false;
    double turning = tp_xy_angle(s->tangent, s[POINTS - 1].tangent);
    tp_arc arc = fabs(turning) < 1e-3 ? tp_straight_arc(s->point, s[POINTS - 1].point)
                                      : tp_circular_arc(s->point, s[POINTS - 1].point, turning);
    if (!lies_on(t, &arc, s) || misses_a_feature(t, curve, &arc, s)) return false;
    tp_bridge_to(t, curve, s->point, s->u);
    tp_arc *last = t->count > t->first ? &t->arcs[t->count - 1] : NULL;
    if (last && last->form == TP_ROUND && arc.form == TP_ROUND && lies_on(t, last, s)) {
        last->range[1] += fabs(turning);
        tp_measure_arc(last);
    } else {
        tp_add_arc(t, &arc);
    }
    return true;
}

/* Hermite's, by divided differences, in x over half the chord. */
static void interpolate(const double *x, const double *f, const double *slope, double *terms) {
    double node[TP_SPLINE_TERMS], difference[TP_SPLINE_TERMS];
    for (int i = 0; i < TP_SPLINE_TERMS; i++) node[i] = x[i - i % 2], difference[i] = f[i - i % 2];
    for (int order = 1; order < TP_SPLINE_TERMS; order++)
        for (int i = TP_SPLINE_TERMS - 1; i >= order; i--)
            difference[i] =
                order == 1 && i % 2 ? slope[i - 1] : (difference[i] - difference[i - 1]) / (node[i] - node[i - order]);
    for (int i = 0; i < TP_SPLINE_TERMS; i++) terms[i] = 0;
    for (int i = TP_SPLINE_TERMS; i--;)
        for (int k = TP_SPLINE_TERMS; k--;) terms[k] = (k ? terms[k - 1] : difference[i]) - node[i] * terms[k];
}

/* Gives its error over what is allowed. */
static double fit_spline(const tp_tracer *t, const sample *s, tp_arc *arc, tp_polynomial_arc *spline) {
    double half = tp_xy_distance(s->point, s[POINTS - 1].point) / 2, x[POINTS], f[POINTS], slope[POINTS];
    tp_xy along = tp_xy_times(0.5 / half, tp_xy_minus(s[POINTS - 1].point, s->point));
    *arc = (tp_arc){TP_SPLINE, .origin = tp_xy_middle(s->point, s[POINTS - 1].point), .normal = tp_xy_right(along),
                    .range = {-half, half}, .spline = spline};
    for (int i = 0; i < POINTS; i++) {
        tp_xy place = tp_xy_turned_back(along, tp_xy_minus(s[i].point, arc->origin));
        tp_xy tangent = tp_xy_turned_back(along, s[i].tangent);
        x[i] = place.x / half, f[i] = place.y / half, slope[i] = tangent.y / tangent.x;
        if (!(tangent.x > FLAT_ENOUGH) || (i && !(x[i] > x[i - 1] + 0.01))) return INFINITY;
    }
    interpolate(x, f, slope, spline->terms);
    double scale = half;
    for (int i = 0; i < TP_SPLINE_TERMS; i++, scale /= half) spline->terms[i] *= scale;
    spline->limit = 2 * half;
    double misfit = 0;
    for (int i = 1; i < POINTS; i += 2) {
        tp_spot spot = tp_arc_at(arc, x[i] * half);
        double off = tp_xy_distance(spot.point, s[i].point) / (PLACE_ERROR * t->size);
        double askew = fabs(tp_xy_dot(spot.normal, s[i].tangent)) / (SLOPE_ERROR + ROUNDING * t->size / half);
        misfit = isnan(off + askew) ? INFINITY : tp_higher(tp_higher(off, askew), misfit);
    }
    return misfit;
}

/* Gives that too, and adds the arc unless it is above 1. */
static double add_spline(tp_tracer *t, const tp_curve *curve, const sample *s) {
    tp_arc arc;
    tp_polynomial_arc spline;
    double misfit = fit_spline(t, s, &arc, &spline);
    if (misfit > 1) return misfit;
    if (misses_a_feature(t, curve, &arc, s)) return INFINITY;
    tp_polynomial_arc *kept = TP_TAKE(t->arena, tp_polynomial_arc, 1);
    if (!kept) {
        tp_note_flaw(t, TP_NO_ROOM_TO_TRACE, s->point, s->u);
        return misfit;
    }
    *kept = spline;
    arc.spline = kept;
    tp_measure_arc(&arc);
    tp_bridge_to(t, curve, s->point, s->u);
    tp_add_arc(t, &arc);
    return misfit;
}

/* Narrows two samples of different branches down to neighbouring numbers. */
static void find_break(tp_tracer *t, const tp_curve *curve, sample *before, sample *after) {
    for (int i = 0; i < SECANTS + BISECTIONS && !t->flaw; i++) {
        double share = before->margin / (before->margin + after->margin), first = nextafter(before->u, after->u);
        if (first == after->u) return;
        double u = before->u + (i < SECANTS && share >= 0 ? share : 0.5) * (after->u - before->u);
        sample middle = sample_at(t, curve, tp_held_to(u, first, nextafter(after->u, before->u)));
        *(middle.branch == before->branch ? before : after) = middle;
    }
}

/* Gives the misfit of the one spline that it has added or, at depth 0, just missed; else 0. */
static double fit(tp_tracer *t, const tp_curve *curve, sample from, sample to, int depth) {
    sample s[POINTS] = {from, [POINTS - 1] = to};
    double length = 0;
    if (depth > MOST_DEPTH) tp_note_flaw(t, TP_TOO_FINE, from.point, from.u);
    for (int i = 1; i < POINTS && !t->flaw; i++) {
        double u = from.u + SHARES[i] * (to.u - from.u), near = on_grid(curve, u, to.u, to.u - from.u);
        if (i < POINTS - 1) s[i] = sample_at(t, curve, fabs(near - u) < STRAY * (to.u - from.u) ? near : u);
        tp_xy step = tp_xy_minus(s[i].point, s[i - 1].point);
        length += tp_xy_length(step);
        if (s[i].branch != from.branch) {
            find_break(t, curve, &s[i - 1], &s[i]);
            fit(t, curve, from, s[i - 1], depth + 1);
            sample rest = (depth + 1) % BREAKS_A_HALVING ? s[i] : sample_at(t, curve, (s[i].u + to.u) / 2);
            if (rest.u > s[i].u) fit(t, curve, s[i], rest, depth + 1);
            fit(t, curve, rest, to, depth + 1);
            return 0;
        }
        if (curve->is_envelope && tp_xy_dot(s[i].tangent, s[i - 1].tangent) > FLAT_ENOUGH &&
            tp_xy_dot(step, s[i].tangent) < -ROUNDING * t->size)
            tp_note_flaw(t, TP_UNDERCUT, s[i].point, s[i].u);
    }
    if (length < SHORTEST * t->size && finds_a_feature(t, curve, NULL, &from, to.u, INFINITY))
        tp_note_flaw(t, TP_TOO_FINE, from.point, from.u);
    if (t->flaw || length <= NO_GAP * t->size / 16) return 0;
    if (length < SHORTEST * t->size) {
        tp_bridge_to(t, curve, from.point, from.u);
        tp_trace_segment(t, from.point, to.point, 0);
        return 0;
    }
    double misfit = add_if_exact(t, curve, s) ? 0 : add_spline(t, curve, s);
    if (misfit <= 1) return misfit;
    if (s[3].u == from.u || s[3].u == to.u) return 0;
    if (!depth && misfit < NEAR_MISS) return misfit;
    fit(t, curve, from, s[3], depth + 1);
    fit(t, curve, s[3], to, depth + 1);
    return 0;
}

void tp_trace_curve(tp_tracer *t, const tp_curve *curve, double from, double to, int parts) {
    sample before = sample_at(t, curve, from);
    for (double longest = (to - from) / parts, step = longest; before.u < to && !t->flaw;) {
        double left = ceil((to - before.u) / step - NO_GAP), span = (to - before.u) / left;
        double u = on_grid(curve, before.u + span, before.u + step * (1 + NO_GAP), span);
        sample next = sample_at(t, curve, left > 1 ? u : to);
        double misfit = fit(t, curve, before, next, 0);
        double growth = tp_lower(SAFETY / sqrt(sqrt(sqrt(misfit))), MOST_GROWTH);
        step = tp_lower(growth * (next.u - before.u), longest);
        if (misfit <= 1) before = next;
    }
}

static tp_curve_point on_cubic(void *context, double u) {
    const tp_xy *c = context;
    return (tp_curve_point){tp_xy_plus(c[0], u, tp_xy_plus(c[1], u, tp_xy_plus(c[2], u, c[3]))),
                            .tangent = tp_xy_plus(c[1], 2 * u, tp_xy_plus(c[2], 1.5 * u, c[3]))};
}

void tp_trace_cubic(tp_tracer *t, const tp_xy end[2], const tp_xy rate[2], double span) {
    tp_xy chord = tp_xy_minus(end[1], end[0]), first = tp_xy_times(span, rate[0]),
          both = tp_xy_plus(first, span, rate[1]);
    tp_xy terms[] = {end[0], first, tp_xy_minus(tp_xy_times(3, chord), tp_xy_plus(first, 1, both)),
                     tp_xy_plus(both, -2, chord)};
    tp_trace_curve(t, &(tp_curve){on_cubic, .context = terms}, 0, 1, 1);
}
