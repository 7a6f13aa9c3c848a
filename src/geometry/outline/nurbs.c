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
