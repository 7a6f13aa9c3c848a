#include "geometry/ellipsoid/contact.h"

#include "geometry/shapes/ellipsoid.h"

/* A determinant below this share of the squared trace is 0. */
static const double SINGULAR = 1e-12;

/* The angle over which a rim's curvature sets in: about that of a patch [rad]. */
static const double FADE = 0.1;

static tp_mat with_axes(tp_mat axes, tp_vec diagonal) {
    tp_mat scaled = axes, m;
    for (int i = 0; i < 9; i++) scaled.row[i / 3].at[i % 3] = tp_mul(axes.row[i / 3].at[i % 3], diagonal.at[i % 3]);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j <= i; j++) m.row[i].at[j] = m.row[j].at[i] = tp_dot(scaled.row[i], axes.row[j]);
    return m;
}

tp_quadric tp_quadric_of(const tp_shape *shape, tp_mat axes) {
    tp_vec squares, inverse;
    for (int k = 0; k < 3; k++) inverse.at[k] = tp_inverse(squares.at[k] = tp_square(shape->own[k]));
    return (tp_quadric){with_axes(axes, squares), with_axes(axes, inverse), tp_least_radius(shape)};
}

tp_other_core tp_point_core(tp_vec at) {
    tp_vec zero = tp_vec_zero(at.at[0]->graph);
    tp_expr never = tp_boolean(at.at[0]->graph, false);
    const tp_mat none = {{zero, zero, zero}};
    return (tp_other_core){at, zero, {none, none, zero.at[0]}, never, never, .disc_radius = NULL};
}

static bool is_ellipsoid(const tp_other_core *other) { return !tp_is_value(other->quadric.least_radius, 0); }

/* With the normal, they are right-handed. They jump where its z changes sign, which nothing here feels. */
static void find_tangents(tp_ellipsoid_contact *c) {
    tp_expr x = c->normal.at[0], y = c->normal.at[1], z = c->normal.at[2], one = tp_like(x, 1);
    tp_expr sign = tp_select(tp_is_negative(z), tp_neg(one), one), kx = tp_div(x, tp_add(sign, z));
    tp_vec first =
        tp_vec_of(tp_fms(tp_mul(sign, kx), x, one), tp_neg(tp_mul(tp_mul(sign, kx), y)), tp_neg(tp_mul(sign, x)));
    c->tangent[0] = tp_vec_select(c->other.is_line, tp_cross(c->other.line, c->normal), first);
    c->tangent[1] = tp_cross(c->normal, c->tangent[0]);
}

static tp_curvature_tensor on_tangents(const tp_ellipsoid_contact *c, tp_mat m, tp_expr factor) {
    tp_vec first = tp_mat_vec(m, c->tangent[0]);
    return (tp_curvature_tensor){tp_mul(factor, tp_dot(first, c->tangent[0])),
                                 tp_mul(factor, tp_dot(tp_mat_vec(m, c->tangent[1]), c->tangent[1])),
                                 tp_mul(factor, tp_dot(first, c->tangent[1]))};
}

static const tp_quadric *quadric_of(const tp_ellipsoid_contact *c, int side) {
    return side ? &c->other.quadric : &c->own;
}

/* M n / h */
static tp_vec outermost(const tp_ellipsoid_contact *c, int side) {
    return tp_vec_scale(tp_inverse(c->reach[side]), tp_mat_vec(quadric_of(c, side)->squares, c->normal));
}

tp_ellipsoid_contact tp_frame_of_contact(const tp_quadric *own, const tp_other_core *other, tp_vec normal) {
    tp_ellipsoid_contact c = {*own, *other, .normal = normal};
    find_tangents(&c);
    c.reach[0] = tp_sqrt(tp_dot(normal, tp_mat_vec(own->squares, normal)));
    c.reach[1] = tp_sqrt(tp_dot(normal, tp_mat_vec(other->quadric.squares, normal)));
    c.point = tp_vec_neg(outermost(&c, 0));
    /* A gap must not end in a negation, which its users would fold away along with the bounds that they put on it. */
    c.distance = tp_neg(tp_add(c.reach[0], c.reach[1]));
    for (int k = 0; k < 3; k++) c.distance = tp_fms(normal.at[k], other->at.at[k], c.distance);
    return c;
}

/* The inverse of the sum of both radii of curvature and the distance. An ellipsoid's are (M - x x') / h at its point x.
 */
void tp_find_give(tp_ellipsoid_contact *c, tp_expr distance) {
    tp_expr zero = tp_like(distance, 0);
    tp_curvature_tensor sum = {distance, distance, zero};
    for (int side = 0; side < 2 && !(side && tp_is_value(c->reach[1], 0)); side++) {
        tp_expr per_reach = tp_inverse(c->reach[side]);
        tp_curvature_tensor own = on_tangents(c, quadric_of(c, side)->squares, per_reach);
        tp_expr x = tp_dot(outermost(c, side), c->tangent[0]), y = tp_dot(outermost(c, side), c->tangent[1]);
        sum.xx = tp_add(sum.xx, tp_fms(tp_mul(per_reach, x), x, own.xx));
        sum.yy = tp_add(sum.yy, tp_fms(tp_mul(per_reach, y), y, own.yy));
        sum.xy = tp_add(sum.xy, tp_fms(tp_mul(per_reach, x), y, own.xy));
    }
    tp_expr determinant = tp_fms(sum.xy, sum.xy, tp_mul(sum.xx, sum.yy));
    tp_expr least = tp_scale(SINGULAR, tp_square(tp_add(tp_abs(tp_add(sum.xx, sum.yy)), c->reach[0])));
    tp_expr inverse = tp_div(determinant, tp_fma(determinant, determinant, tp_square(least)));
    tp_expr is_held = tp_or(c->other.is_line, c->other.is_flat);
    c->give = (tp_curvature_tensor){
        tp_select(c->other.is_flat, zero, tp_select(c->other.is_line, tp_inverse(sum.xx), tp_mul(inverse, sum.yy))),
        tp_select(is_held, zero, tp_mul(inverse, sum.xx)), tp_select(is_held, zero, tp_neg(tp_mul(inverse, sum.xy)))};
}

static tp_vec times_on_tangents(const tp_ellipsoid_contact *c, tp_curvature_tensor m, tp_vec v) {
    tp_expr x = tp_dot(v, c->tangent[0]), y = tp_dot(v, c->tangent[1]);
    return tp_vec_fma(tp_fma(m.xx, x, tp_mul(m.xy, y)), c->tangent[0],
                      tp_vec_scale(tp_fma(m.xy, x, tp_mul(m.yy, y)), c->tangent[1]));
}

tp_vec tp_turn_of_normal(const tp_ellipsoid_contact *c, tp_vec shift) { return times_on_tangents(c, c->give, shift); }

tp_ellipsoid_contact tp_contact_along(const tp_shape *shape, const tp_other_core *other, tp_vec normal) {
    tp_quadric own = tp_quadric_of(shape, tp_mat_identity(normal.at[0]->graph));
    tp_ellipsoid_contact c = tp_frame_of_contact(&own, other, normal);
    tp_expr depth = tp_div(tp_square(tp_least_radius(shape)), c.reach[0]);
    if (is_ellipsoid(other)) depth = tp_add(depth, tp_div(tp_square(other->quadric.least_radius), c.reach[1]));
    c.unique_depth = depth;
    c.too_deep = tp_lt(c.distance, tp_scale(-TP_DEEPEST_IN_ELLIPSOID,
                                            tp_select(other->is_flat, tp_scale(2, tp_least_radius(shape)), depth)));
    tp_find_give(&c, tp_max(c.distance, tp_scale(-TP_STIFFEST_IN_ELLIPSOID, depth)));
    return c;
}

/* The ellipsoid's radii of curvature, times a vector. */
static tp_vec times_radii(const tp_ellipsoid_contact *c, tp_vec v) {
    return tp_vec_scale(tp_inverse(c->reach[0]),
                        tp_vec_fma(tp_neg(tp_dot(c->point, v)), c->point, tp_mat_vec(c->own.squares, v)));
}

/* A shift s and a turn w move the point by s + w x x - W (dn - w x n), where W are the radii of curvature; and it stays
 * on the normal's line if dn = give (s + w x x + W (w x n)). */
tp_own_gradient tp_gradient_of_contact(const tp_ellipsoid_contact *c, tp_vec by_point, tp_vec by_normal) {
    tp_vec shift = tp_vec_add(by_point, tp_turn_of_normal(c, tp_vec_sub(by_normal, times_radii(c, by_point))));
    return (tp_own_gradient){shift, tp_vec_add(tp_cross(c->point, shift), tp_cross(c->normal, times_radii(c, shift)))};
}

static tp_expr contracted(tp_curvature_tensor a, tp_curvature_tensor b) {
    return tp_fma(a.xx, b.xx, tp_fma(a.yy, b.yy, tp_mul(tp_scale(2, a.xy), b.xy)));
}

/* An ellipsoid's curvature is h M^-1 on the tangents. This is what a turn of the normal does to slope : curvature. */
static tp_vec change_with_normal(const tp_ellipsoid_contact *c, int side, tp_curvature_tensor curvature,
                                 tp_curvature_tensor slope) {
    tp_vec across = times_on_tangents(c, slope, tp_mat_vec(quadric_of(c, side)->inverse, c->normal));
    return tp_vec_fma(tp_div(contracted(curvature, slope), c->reach[side]), outermost(c, side),
                      tp_vec_scale(tp_scale(-2, c->reach[side]), across));
}

/* The rounded rim of a disc, whose normal is at the sine s to the axis, has the radius r + disc_radius / s round it.
 * Its curvature across fades towards the flank and the flat, so that K has no jump. */
typedef struct rim {
    tp_vec round, across; /* unit tangents */
    tp_expr sine, round_curvature, across_curvature;
    tp_vec fading; /* the gradient of the last with the normal */
} rim;

/* From 0 at x = 0 to 1 at x = FADE. */
static tp_expr faded(tp_expr x, tp_expr *slope) {
    x = tp_clamp(tp_scale(1 / FADE, x), tp_like(x, 0), tp_like(x, 1));
    *slope = tp_scale(6 / FADE, tp_fms(x, x, x));
    return tp_mul(tp_square(x), tp_offset(tp_scale(-2, x), 3));
}

static rim rim_of(const tp_ellipsoid_contact *c, tp_expr curvature) {
    tp_vec axis = c->other.disc_axis, round = tp_cross(axis, c->normal);
    tp_expr sine = tp_safe_norm(round), slope, share = faded(tp_dot(axis, c->normal), &slope);
    round = tp_vec_scale(tp_inverse(sine), round);
    rim r = {round,     tp_cross(c->normal, round), sine,
             curvature, tp_mul(curvature, share),   tp_vec_scale(tp_mul(curvature, slope), axis)};
    if (tp_is_value(c->other.disc_radius, 0)) return r;
    share = faded(sine, &slope);
    r.round_curvature = tp_div(tp_mul(sine, curvature), tp_fma(curvature, c->other.disc_radius, sine));
    r.fading = tp_vec_fma(tp_mul(r.across_curvature, slope), tp_cross(round, axis), tp_vec_scale(share, r.fading));
    r.across_curvature = tp_mul(share, r.across_curvature);
    return r;
}

static tp_curvature_tensor curvature_of_rim(const tp_ellipsoid_contact *c, const rim *r) {
    tp_curvature_tensor own =
        tp_principal_curvatures(tp_sub(r->round_curvature, r->across_curvature), tp_like(r->sine, 0),
                                tp_dot(r->round, c->tangent[0]), tp_dot(r->round, c->tangent[1]));
    return (tp_curvature_tensor){tp_add(own.xx, r->across_curvature), tp_add(own.yy, r->across_curvature), own.xy};
}

static tp_vec change_on_rim(const tp_ellipsoid_contact *c, const rim *r, tp_curvature_tensor slope) {
    tp_vec weighed = times_on_tangents(c, slope, r->round);
    tp_expr round = tp_dot(weighed, r->round), across = tp_sub(tp_add(slope.xx, slope.yy), round);
    tp_expr by_sine = tp_mul(round, tp_mul(c->other.disc_radius, tp_square(tp_div(r->round_curvature, r->sine))));
    tp_expr by_swing = tp_div(
        tp_mul(tp_scale(2, tp_dot(weighed, r->across)), tp_sub(r->round_curvature, r->across_curvature)), r->sine);
    return tp_vec_fma(across, r->fading,
                      tp_cross(tp_vec_fma(by_sine, r->round, tp_vec_scale(by_swing, r->across)), c->other.disc_axis));
}

tp_hertz tp_ellipsoid_hertz(const tp_ellipsoid_contact *c, const tp_shape *const shape[2], tp_expr curvature,
                            tp_own_gradient *hardening) {
    tp_expr zero = tp_like(curvature, 0);
    tp_vec none = tp_vec_zero(zero->graph);
    *hardening = (tp_own_gradient){none, none};
    if (!shape[0]->compliance || !shape[1]->compliance) return tp_no_hertz(zero->graph);
    tp_curvature_tensor of[2] = {on_tangents(c, c->own.inverse, c->reach[0]),
                                 {curvature, tp_select(c->other.is_line, zero, curvature), zero}},
                        slope;
    if (is_ellipsoid(&c->other)) of[1] = on_tangents(c, c->other.quadric.inverse, c->reach[1]);
    const rim r = c->other.disc_radius ? rim_of(c, curvature) : (rim){0};
    if (c->other.disc_radius) of[1] = curvature_of_rim(c, &r);
    tp_hertz hertz = tp_oblique_hertz(tp_add(shape[0]->compliance, shape[1]->compliance), of, &slope);
    hertz.conforms = tp_boolean(zero->graph, false); /* a socket that is tight enough for that is refused */

    tp_vec own = change_with_normal(c, 0, of[0], slope), both = own;
    if (is_ellipsoid(&c->other)) both = tp_vec_add(own, change_with_normal(c, 1, of[1], slope));
    if (c->other.disc_radius) both = tp_vec_add(own, change_on_rim(c, &r, slope));
    *hardening = tp_gradient_of_contact(c, none, both);
    hardening->by_turn = tp_vec_fma(tp_hardening_by_spin(of[0], slope), c->normal,
                                    tp_vec_sub(hardening->by_turn, tp_cross(c->normal, own)));
    return hertz;
}
