#include "geometry/outline/nurbs.h"

typedef struct span {
    const tp_nurbs *spline;
    int knot; /* at which it starts */
} span;

/* By de Boor's rule, whose last two points lie on the tangent. */
static tp_curve_point on_span(const span *s, double u) {
    const tp_nurbs *n = s->spline;
    tp_xy p[TP_HIGHEST_DEGREE + 1] = {0}, tangent = {0};
    double w[TP_HIGHEST_DEGREE + 1] = {0};
    int first = s->knot - n->degree;
    for (int i = 0; i <= n->degree; i++)
        p[i] = tp_xy_minus(n->points[first + i], n->points[first]), w[i] = n->weights[first + i];
    for (int level = 1; level <= n->degree; level++)
        for (int i = n->degree; i >= level; i--) {
            double low = n->knots[first + i], share = (u - low) / (n->knots[s->knot + 1 + i - level] - low);
            double own = share * w[i];
            tangent = tp_xy_minus(p[i], p[i - 1]);
            w[i] = own + (1 - share) * w[i - 1];
            p[i] = tp_xy_plus(p[i - 1], own / w[i], tangent);
        }
    return (tp_curve_point){tp_xy_plus(n->points[first], 1, p[n->degree]), .tangent = tangent};
}

/* Where control points repeat, it has its tangent only as a limit. */
static tp_curve_point span_at(void *context, double u) {
    const span *s = context;
    const double *ends = s->spline->knots + s->knot;
    tp_curve_point found = on_span(s, u);
    if (!found.tangent.x && !found.tangent.y)
        found.tangent = on_span(s, u + 1e-7 * ((ends[0] + ends[1]) / 2 - u)).tangent;
    return found;
}

void tp_trace_nurbs(tp_tracer *t, const tp_nurbs *spline) {
    for (int k = spline->degree; k < spline->count && !t->flaw; k++)
        if (spline->knots[k + 1] > spline->knots[k])
            tp_trace_curve(t, &(tp_curve){span_at, .context = &(span){spline, k}}, spline->knots[k],
                           spline->knots[k + 1], 1);
}

/* Each point's rate makes the second derivative continuous there, or 0 at an end: over its neighbours j, at the
 * distances h and along the chords' directions s,  sum (2 rate + rate_j - 3 s) / h = 0. */
static tp_xy smooth_rate(const tp_fit_point *points, int count, bool is_closed, int i) {
    tp_xy sum = {0};
    double weight = 0;
    for (int way = -1; way <= 1; way += 2) {
        if (!is_closed && (i + way < 0 || i + way == count)) continue;
        const tp_fit_point *next = &points[(i + way + count) % count];
        tp_xy chord = tp_xy_minus(next->at, points[i].at);
        double inverse = 1 / tp_xy_length(chord);
        sum = tp_xy_plus(sum, inverse, tp_xy_minus(tp_xy_times(3 * way * inverse, chord), next->rate));
        weight += 2 * inverse;
    }
    return tp_xy_times(1 / weight, sum);
}

void tp_trace_fit_points(tp_tracer *t, tp_fit_point *points, int count, bool is_closed) {
    enum { SWEEPS = 56 }; /* of Gauss and Seidel; each at least halves the error */
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < count; i++)
            if (!points[i].has_rate) points[i].rate = smooth_rate(points, count, is_closed, i);
    for (int i = 0; i < count - !is_closed && !t->flaw; i++) {
        const tp_fit_point *a = &points[i], *b = &points[(i + 1) % count];
        tp_trace_cubic(t, (tp_xy[]){a->at, b->at}, (tp_xy[]){a->rate, b->rate}, tp_xy_distance(a->at, b->at));
    }
}

static tp_curve_point ellipse_at(void *context, double u) {
    const tp_xy *e = context;
    tp_xy turn = tp_xy_at_angle(u);
    return (tp_curve_point){tp_xy_plus(tp_xy_plus(e[0], turn.x, e[1]), turn.y, e[2]),
                            .tangent = tp_xy_plus(tp_xy_times(-turn.y, e[1]), turn.x, e[2])};
}

void tp_trace_ellipse(tp_tracer *t, tp_xy centre, const tp_xy axes[2], double from, double to) {
    tp_xy ellipse[] = {centre, axes[0], axes[1]};
    tp_trace_curve(t, &(tp_curve){ellipse_at, .context = ellipse}, from, to, 8);
}
