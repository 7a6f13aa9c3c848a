#include "geometry/mass/convex.h"

#include "expr/scalar.h"

/* A sine or a length below this is 0. Its square is still a normal number. */
static const double NOTHING = 1e-140;

/* a d - b c by Kahan's method, which keeps its digits when the products cancel. */
static double determinant(double a, double b, double c, double d) {
    double ad = a * d, bc = b * c;
    return ad == 0 || bc == 0 ? ad - bc : fma(a, d, -bc) + fma(-b, c, bc);
}

tp_crossing tp_cross_planes(tp_weighing *w, const tp_bounding_plane *a, const tp_bounding_plane *b, bool b_outranks) {
    const double *m = a->normal.at, *n = b->normal.at;
    tp_crossing x = {.axis = {{determinant(m[1], m[2], n[1], n[2]), determinant(m[2], m[0], n[2], n[0]),
                               determinant(m[0], m[1], n[0], n[1])}}};
    double sine = tp_length(x.axis), cosine = tp_inner(a->normal, b->normal),
           level = cosine < 0 ? -a->offset : a->offset;
    w->crossings_left--;
    if (!(sine > NOTHING)) {
        bool is_behind = level < b->offset || (level == b->offset && (cosine < 0 || b_outranks));
        return (tp_crossing){.distance = is_behind ? w->reach : -w->reach};
    }
    x.sine = sine;
    /* (b.offset - a.offset cos) / sin, without the cancellation in 1 - cos. */
    x.distance = tp_within(level * (sine / (1 + fabs(cosine))) + (b->offset - level) / sine, -w->reach, w->reach);
    return x;
}

tp_cap tp_cap_of(double radius, tp_triple normal, double height) {
    height = tp_within(height, -radius, radius);
    return (tp_cap){normal, height, sqrt((radius - height) * (radius + height))};
}

double tp_angle_of_cap(tp_cap cap) { return tp_scalar_atan2(cap.rim, cap.height); }

tp_cap tp_cap_in_ball(const tp_convex *a, const tp_convex *b) {
    tp_triple between = tp_minus(b->centre, a->centre);
    double length = tp_length(between), excess = (a->radius - b->radius) * (a->radius + b->radius);
    if (length > NOTHING) return tp_cap_of(a->radius, tp_times(1 / length, between), (length + excess / length) / 2);
    bool is_inside = b->rank > a->rank ? a->radius <= b->radius : a->radius < b->radius;
    return tp_cap_of(a->radius, (tp_triple){{1, 0, 0}}, is_inside ? -a->radius : a->radius);
}

tp_motion tp_frame_about(tp_triple normal) {
    bool near_x = fabs(normal.at[0]) > 0.6;
    tp_triple u = tp_direction(tp_across(normal, (tp_triple){{!near_x, near_x, 0}}));
    return (tp_motion){.row = {u, tp_across(normal, u), normal}};
}

tp_figure tp_out_of_frame(tp_figure own, const tp_motion *frame) {
    tp_figure f = {.size = own.size, .first = tp_unturned(frame, own.first)};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            f.second[j] = tp_plus(f.second[j], frame->row[i].at[j], tp_unturned(frame, own.second[i]));
    return f;
}
