/* A circle or point on the outline of a ccc, whose few arcs the lanes choose among with no search. The pocket's frame
 * has its origin at M, the concave arc's centre, and y along `direction`. */
#include "geometry/shapes/ccc.h"
#include "geometry/transition.h"

enum { LEFT, RIGHT };

/* The overlap with which a circle may come into reach, as a share of the deepest. It is loaded as it passes from one
 * pocket's land to the next, but one that is deeper has come through the end of the solid. */
#define DEEPEST_ENTRY 0.05

/* One side's convex arc and land. */
typedef struct shoulder {
    tp_expr sign, radius; /* s and r_s */
    tp_expr x, y;         /* the arc's centre */
    tp_expr angle;        /* phi_s [rad] */
    tp_hertz hertz;
    tp_expr above; /* how far the circle's centre is above the line from M through the junction [m] */
} shoulder;

typedef struct pocket {
    tp_placed round, surface;
    tp_vec axis[2], centre; /* the frame's x and y in the world; the circle's centre in the frame */
    tp_expr fits;           /* a mask: the circle is smaller than the concave arc */
    tp_expr in_sector;      /* a mask: the circle's centre is in that arc's sector */
    tp_hertz land, concave;
    shoulder side[2];
} pocket;

static shoulder make_shoulder(const pocket *p, int side) {
    const tp_shape *shape = p->surface.shape;
    const tp_expr *crest = tp_ccc_corner(shape, side, TP_CCC_CREST);
    const tp_expr *junction = tp_ccc_corner(shape, side, TP_CCC_JUNCTION);
    tp_expr radius = shape->own[TP_CCC_RADIUS + side], sign = tp_like(radius, side == RIGHT ? 1 : -1);
    tp_expr scale = tp_div(sign, shape->radius), slack = tp_scale(1e-12, tp_add(shape->radius, radius));
    return (shoulder){sign,
                      radius,
                      crest[0],
                      tp_sub(crest[1], radius),
                      tp_ccc_angle(shape, side),
                      tp_pair_hertz(p->round, p->surface, tp_inverse(radius)),
                      tp_fms(tp_mul(scale, junction[1]), p->centre.at[0],
                             tp_fma(tp_mul(scale, junction[0]), p->centre.at[1], slack))};
}

static pocket make_pocket(tp_placed a, tp_placed b) {
    const tp_shape *shape = b.shape;
    tp_expr zero = tp_like(shape->radius, 0);
    tp_vec up = shape->direction, across = tp_vec_of(up.at[1], tp_neg(up.at[0]), zero);
    pocket p = {.round = a, .surface = b, .axis = {tp_to_world(b, across), tp_to_world(b, up)}};
    tp_displacement way = tp_displacement_to_shape(a, b);
    p.centre = tp_vec_of(tp_displacement_along(way, p.axis[0], tp_dot(across, shape->at)),
                         tp_displacement_along(way, p.axis[1], tp_dot(up, shape->at)), zero);
    p.fits = tp_is_point(a) ? tp_boolean(zero->graph, true) : tp_lt(a.shape->radius, shape->radius);
    p.land = tp_pair_hertz(a, b, zero);
    p.concave = tp_pair_hertz(a, b, tp_neg(tp_inverse(shape->radius)));
    for (int side = 0; side < 2; side++) p.side[side] = make_shoulder(&p, side);
    p.in_sector = tp_is_negative(tp_max(p.side[LEFT].above, p.side[RIGHT].above));
    return p;
}

static shoulder select_shoulder(tp_expr mask, const shoulder *yes, const shoulder *no) {
#define PICK(field) .field = tp_select(mask, yes->field, no->field)
    return (shoulder){PICK(sign),
                      PICK(radius),
                      PICK(x),
                      PICK(y),
                      PICK(angle),
                      PICK(above),
                      .hertz = tp_hertz_select(mask, yes->hertz, no->hertz)};
#undef PICK
}

/* D, from the convex arc's centre to the circle's. */
static tp_vec from_shoulder(const pocket *p, const shoulder *s) {
    return tp_vec_sub(p->centre, tp_vec_of(s->x, s->y, p->centre.at[2]));
}

/* -s Dx: positive over the convex arc, and not over the land. */
static tp_expr inboard(const pocket *p, const shoulder *s) {
    return tp_neg(tp_mul(s->sign, from_shoulder(p, s).at[0]));
}

static tp_expr is_on_convex_arc(const pocket *p, const shoulder *s) {
    return tp_and(tp_not(p->in_sector), tp_is_positive(inboard(p, s)));
}

/* beta, which is 0 over the land. */
static tp_expr angle_from_crest(const pocket *p, const shoulder *s) {
    return tp_atan2(tp_max(inboard(p, s), tp_like(s->x, TP_TINY)), from_shoulder(p, s).at[1]);
}

static tp_expr height_over(const pocket *p, const shoulder *s) {
    tp_vec d = from_shoulder(p, s);
    return tp_sub(tp_select(tp_is_positive(inboard(p, s)), tp_safe_norm(d), d.at[1]), s->radius);
}

static tp_expr right_is_nearer(const pocket *p) {
    const tp_shape *shape = p->surface.shape;
    if (shape->own[TP_CCC_OFFSET + LEFT] == shape->own[TP_CCC_OFFSET + RIGHT] &&
        shape->own[TP_CCC_RADIUS + LEFT] == shape->own[TP_CCC_RADIUS + RIGHT])
        return tp_is_positive(p->centre.at[0]);
    const shoulder *left = &p->side[LEFT], *right = &p->side[RIGHT];
    tp_expr both = tp_not(tp_is_negative(tp_min(left->above, right->above)));
    return tp_is_positive(tp_when(both, tp_sub(height_over(p, left), height_over(p, right)), right->above));
}

/* S(x) = 10 x^3 - 15 x^4 + 6 x^5, and its slope. */
static tp_expr smooth_step(tp_expr x) { return tp_polynomial(x, (const double[]){0, 0, 0, 10, -15, 6}, 6); }
static tp_expr smooth_slope(tp_expr x) { return tp_scale(30, tp_square(tp_fms(x, x, x))); }

/* Where the circle stands in the two bands of a convex arc: each x goes from 0 to 1 at the neighbouring region. */
typedef struct blend {
    tp_expr to_land, to_concave, per_radian;
} blend;

static blend make_blend(const pocket *p, const shoulder *s) {
    tp_expr share = p->surface.shape->own[TP_CCC_BLEND], blends = tp_is_positive(share);
    tp_expr zero = tp_like(share, 0), one = tp_like(share, 1), beta = angle_from_crest(p, s);
    tp_expr per_radian = tp_select(blends, tp_inverse(tp_mul(share, s->angle)), zero), end = tp_number(blends);
    return (blend){tp_clamp(tp_fms(beta, per_radian, end), zero, one),
                   tp_clamp(tp_fms(tp_sub(s->angle, beta), per_radian, end), zero, one), per_radian};
}

/* The concave arc's value less the convex one's, for a circle that can get there. */
static tp_expr concave_rise(const pocket *p, tp_expr convex, tp_expr concave) {
    return tp_select(p->fits, tp_sub(concave, convex), tp_like(convex, 0));
}

/* K, or the pressure factor, from its value in each region. */
static tp_expr blended(const pocket *p, const shoulder *s, tp_expr land, tp_expr convex, tp_expr concave) {
    blend at = make_blend(p, s);
    tp_expr value = tp_fma(tp_sub(land, convex), smooth_step(at.to_land), convex);
    value = tp_fma(concave_rise(p, convex, concave), smooth_step(at.to_concave), value);
    return tp_when(is_on_convex_arc(p, s), value, tp_select(p->in_sector, tp_select(p->fits, concave, convex), land));
}

static tp_vec to_world(const pocket *p, tp_expr x, tp_expr y) {
    return tp_vec_fma(x, p->axis[0], tp_vec_scale(y, p->axis[1]));
}

/* grad K = K'(beta) s (-Dy, Dx) / |D|^2 */
static tp_vec stiffness_gradient(const pocket *p, const shoulder *s) {
    blend at = make_blend(p, s);
    tp_expr convex = s->hertz.stiffness;
    tp_expr slope = tp_mul(concave_rise(p, convex, p->concave.stiffness), smooth_slope(at.to_concave));
    slope = tp_mul(at.per_radian, tp_fms(tp_sub(p->land.stiffness, convex), smooth_slope(at.to_land), slope));
    tp_vec d = from_shoulder(p, s);
    tp_expr factor = tp_div(tp_mul(s->sign, slope), tp_dot(d, d));
    tp_vec gradient = tp_vec_scale(factor, to_world(p, tp_neg(d.at[1]), d.at[0]));
    return tp_vec_when(is_on_convex_arc(p, s), gradient, tp_vec_zero(factor->graph));
}

/* The five arcs from left to right, with distances from the pocket's bottom. NULL without memory. */
static tp_outline *outline_about(tp_arena *arena, const pocket *p, const shoulder *s, tp_expr concave, tp_vec normal) {
    tp_outline *o = TP_TAKE(arena, tp_outline, 1);
    if (!o) return NULL;
    tp_expr seat = p->surface.shape->radius, zero = tp_like(seat, 0);
    tp_expr own = tp_inverse(p->round.shape->radius);
    *o = (tp_outline){p->round.shape, p->surface.shape, own, own, 5, .curvature = {zero, [4] = zero}};
    o->curvature[2] = tp_neg(tp_inverse(seat));
    for (int side = 0; side < 2; side++) {
        const shoulder *each = &p->side[side];
        tp_expr angle = tp_mul(each->sign, each->angle);
        o->curvature[side == RIGHT ? 3 : 1] = tp_inverse(each->radius);
        o->junction[side == RIGHT ? 2 : 1] = tp_mul(seat, angle);
        o->junction[side == RIGHT ? 3 : 0] = tp_mul(tp_add(seat, each->radius), angle);
    }
    tp_expr past_crest = tp_fms(s->radius, angle_from_crest(p, s), tp_max(tp_neg(inboard(p, s)), zero));
    o->position = tp_select(concave, tp_mul(seat, tp_atan2(p->centre.at[0], tp_neg(p->centre.at[1]))),
                            tp_mul(s->sign, tp_fma(tp_add(seat, s->radius), s->angle, past_crest)));
    tp_expr convex = tp_select(tp_is_positive(s->sign), o->curvature[3], o->curvature[1]);
    o->own_curvature = tp_select(concave, o->curvature[2], tp_select(tp_is_positive(inboard(p, s)), convex, zero));
    o->margin = tp_select(concave, tp_neg(tp_max(p->side[LEFT].above, p->side[RIGHT].above)),
                          tp_min(s->above, tp_abs(inboard(p, s))));
    o->margin = tp_mul(own, o->margin);
    o->tangent = tp_vec_scale(own, tp_vec_of(normal.at[1], tp_neg(normal.at[0]), zero));
    return o;
}

static void set_stiffness(tp_arena *arena, tp_touch *touch, const pocket *p, const shoulder *s, tp_expr concave) {
    const tp_shape *shape = p->surface.shape;
    tp_hertz hertz = tp_hertz_select(tp_or(concave, tp_is_positive(inboard(p, s))), s->hertz, p->land);
    hertz = tp_hertz_select(tp_and(p->fits, concave), p->concave, hertz);
    tp_expr on_arcs = tp_or(p->side[LEFT].hertz.conforms, p->side[RIGHT].hertz.conforms);
    hertz.conforms = tp_or(tp_or(p->land.conforms, on_arcs), tp_and(p->fits, p->concave.conforms));
    bool elastic = !tp_is_point(p->round) && p->round.shape->compliance && shape->compliance;
    if (elastic && shape->own[TP_CCC_BLEND]) {
        hertz.stiffness = blended(p, s, p->land.stiffness, s->hertz.stiffness, p->concave.stiffness);
        hertz.pressure_factor =
            blended(p, s, p->land.pressure_factor, s->hertz.pressure_factor, p->concave.pressure_factor);
        if (tp_ccc_is_conservative(shape)) touch->stiffness_gradient = stiffness_gradient(p, s);
    } else if (elastic && !tp_are_prisms(p->round.shape, shape)) {
        touch->outline = outline_about(arena, p, s, concave, touch->normal);
    }
    tp_set_hertz(touch, hertz, tp_boolean(s->x->graph, tp_is_point(p->round)));
}

/* How far the circle's centre is from where `reach` lets it touch [m]. That cuts off the lands and the depths of the
 * solid, but never the arcs: they meet any circle until well after it has sunk by `deepest`, which ends the row. One
 * that lies against them from behind is two radii deep. */
static tp_expr out_of_reach(const pocket *p, const shoulder *s, tp_expr concave, tp_expr gap, tp_expr deepest) {
    tp_expr reach = p->surface.shape->own[TP_CCC_REACH], behind = tp_fms(tp_like(gap, 1.5), deepest, tp_neg(gap));
    tp_expr off_arcs = tp_select(concave, behind, tp_max(behind, tp_neg(inboard(p, s))));
    return tp_min(tp_sub(tp_safe_norm(p->centre), reach), off_arcs);
}

/* The touch with shoulder `s`, or with the concave arc where the mask `concave` holds. `absent` is how far the circle's
 * centre is from where the point exists [m], reach aside. */
static tp_touch pocket_touch(tp_arena *arena, const pocket *p, const shoulder *s, tp_expr concave, tp_expr absent) {
    tp_expr zero = tp_like(concave, 0), one = tp_like(concave, 1), radius = tp_round_radius(p->round);
    tp_expr on_land = tp_and(tp_not(concave), tp_not(tp_is_positive(inboard(p, s))));
    tp_vec d = tp_vec_select(concave, tp_vec_neg(p->centre), from_shoulder(p, s));
    tp_expr length = tp_safe_norm(d), inverse = tp_inverse(length);
    tp_expr gap = tp_select(concave, tp_sub(tp_sub(p->surface.shape->radius, radius), length),
                            tp_sub(tp_select(on_land, d.at[1], length), tp_add(s->radius, radius)));
    tp_vec normal = to_world(p, tp_select(on_land, zero, tp_mul(inverse, d.at[0])),
                             tp_select(on_land, one, tp_mul(inverse, d.at[1])));
    tp_expr size = tp_min(p->surface.shape->radius, tp_min(p->side[LEFT].radius, p->side[RIGHT].radius));
    tp_expr deepest = tp_is_point(p->round) ? tp_scale(0.5, p->surface.shape->radius) : radius;
    tp_expr beyond = p->surface.shape->own[TP_CCC_REACH] ? out_of_reach(p, s, concave, gap, deepest) : NULL;
    if (beyond) absent = tp_is_value(absent, 0) ? beyond : tp_max(absent, beyond);
    tp_expr missing = tp_is_positive(absent);
    gap = tp_select(missing, tp_add(tp_max(gap, zero), absent), gap);

    tp_touch touch = tp_round_touch(p->round, p->surface, gap, normal);
    touch.exists = tp_not(missing);
    if (beyond)
        touch.too_deep =
            tp_lt(gap, tp_max(tp_neg(deepest), tp_fms(tp_like(gap, DEEPEST_ENTRY), deepest, tp_min(beyond, zero))));
    touch.too_deep = tp_or(touch.too_deep, tp_and(touch.exists, tp_and(concave, tp_not(p->fits))));
    touch.size = tp_is_point(p->round) ? size : tp_min(size, radius);
    set_stiffness(arena, &touch, p, s, concave);
    return touch;
}

/* The first point follows a circle that fits through all five regions. For a larger circle it is the left shoulder's,
 * and the second is the right one's. Forced into the concave sector, that circle is too deep at the first. */
tp_touch *tp_round_on_ccc(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    pocket p = make_pocket(a, b);
    *count = tp_is_always(p.fits) ? 1 : 2;
    tp_touch *touches = TP_TAKE(arena, tp_touch, *count);
    if (!touches) return NULL;
    const shoulder *left = &p.side[LEFT], *right = &p.side[RIGHT];
    tp_expr zero = tp_like(p.fits, 0), too_large = tp_not(p.fits);
    shoulder nearer = select_shoulder(tp_and(p.fits, right_is_nearer(&p)), right, left);
    touches[0] =
        pocket_touch(arena, &p, &nearer, p.in_sector, tp_select(tp_or(p.fits, p.in_sector), zero, tp_neg(left->above)));
    if (*count == 1) return arena->failed ? NULL : touches;

    tp_touch *second = &touches[1];
    *second = pocket_touch(arena, &p, right, tp_boolean(zero->graph, false), tp_neg(right->above));
    second->exists = tp_and(too_large, second->exists);
    second->gap = tp_when(too_large, second->gap, b.shape->radius);
    second->too_deep = tp_and(too_large, second->too_deep);
    second->distance = tp_when(too_large, second->gap, tp_add(tp_abs(touches[0].gap), b.shape->radius));
    return arena->failed ? NULL : touches;
}
