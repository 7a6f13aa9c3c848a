#include "geometry/merging.h"

#include "geometry/ellipsoid/contact.h"
#include "geometry/valley.h"

/* Dents at one place hand over while their depths differ by this share of their sum. Where one gives up all, that adds
 * a share of up to 5 times as much to the energy, so it is less. */
static const double MUTUAL_BLUR = TP_RAMP_DEPTH / 2, LONE_BLUR = 0.004;
/* The ridge is clear where both falls are over 4 times the sum of the depths; this leaves room for the blur. */
static const double CLEAR_FALL = 8;
/* No divisor is below this. */
static const double LEAST = 1e-30;

/* A length, and its gradient with a shift of the mate and a turn of it about the origin. */
typedef struct measure {
    tp_expr value;
    tp_vec by_shift, by_turn;
} measure;

static measure plus(measure a, tp_expr k, measure b) {
    return (measure){tp_fma(k, b.value, a.value), tp_vec_fma(k, b.by_shift, a.by_shift),
                     tp_vec_fma(k, b.by_turn, a.by_turn)};
}

static tp_vec without(tp_vec v, tp_vec unit) { return tp_vec_fma(tp_neg(tp_dot(v, unit)), unit, v); }
static tp_expr is_line(const tp_local_surface *s) { return tp_gt(tp_dot(s->line, s->line), tp_like(s->radius, 0.5)); }

/* Of any surface but an ellipsoid. `normal` gets the gradient. */
static tp_expr height_over(const tp_local_surface *s, tp_vec place, tp_vec *normal) {
    tp_vec apart = tp_vec_sub(place, s->core), away = without(apart, s->line);
    tp_expr distance = tp_scale(s->is_hollow ? -1 : 1, tp_safe_norm(away));
    *normal = tp_vec_select(s->is_flat, s->normal, tp_vec_scale(tp_inverse(distance), away));
    return tp_sub(tp_select(s->is_flat, tp_dot(apart, s->normal), distance), s->radius);
}

/* M v, with M the matrix of an ellipsoid's squared radii. */
static tp_vec stretched(const tp_local_surface *s, tp_vec v) {
    v = tp_mat_transposed_vec(s->axes, v);
    for (int k = 0; k < 3; k++) v.at[k] = tp_mul(tp_square(s->ellipsoid->own[k]), v.at[k]);
    return tp_mat_vec(s->axes, v);
}

static tp_expr reach_along(const tp_local_surface *s, tp_vec unit) { return tp_sqrt(tp_dot(unit, stretched(s, unit))); }

/* From the core to the point whose outward normal is `unit`. */
static tp_vec arm_along(const tp_local_surface *s, tp_vec unit) {
    return s->ellipsoid ? tp_vec_scale(tp_inverse(reach_along(s, unit)), stretched(s, unit))
                        : tp_vec_scale(s->radius, unit);
}

/* A sphere meets any mate. A plane's is round, a corner or an ellipsoid. */
static tp_local_dent dent_in(const tp_local_surface *own, const tp_local_surface *mate) {
    tp_local_dent d = {*own, *mate, .normal = own->normal};
    if (!tp_is_always(own->is_flat) && !mate->ellipsoid) {
        tp_expr distance = height_over(mate, own->core, &d.normal);
        d.normal = tp_vec_neg(d.normal);
        d.tip = tp_vec_fma(distance, d.normal, own->core);
        d.depth = tp_sub(own->radius, distance);
        return d;
    }
    if (!tp_is_always(own->is_flat)) {
        tp_other_core centre = tp_point_core(tp_mat_transposed_vec(mate->axes, tp_vec_sub(own->core, mate->core)));
        d.normal = tp_mat_vec(mate->axes, tp_normal_from_core(mate->ellipsoid, &centre));
    }
    d.tip = tp_vec_sub(mate->core, arm_along(mate, d.normal));
    d.depth = tp_sub(own->radius, tp_dot(tp_vec_sub(d.tip, own->core), d.normal));
    return d;
}

static measure depth_of(const tp_local_dent *d) {
    return (measure){d->depth, tp_vec_neg(d->normal), tp_cross(d->normal, d->tip)};
}

/* The tip slides over the mate as that moves. With A and B the two surfaces' tensors of radii of curvature, and m a
 * tangent, this is y = (A + B - depth)^-1 A m and z = A (m - y). A radius may be infinite, so there are cases. */
typedef struct sliding {
    tp_vec y, z;
} sliding;

/* An ellipsoid's radii of curvature, times a vector. */
static tp_vec times_radii(const tp_local_dent *d, tp_vec v) {
    tp_vec arm = arm_along(&d->mate, d->normal);
    return tp_vec_scale(tp_inverse(reach_along(&d->mate, d->normal)),
                        tp_vec_fma(tp_neg(tp_dot(arm, v)), arm, stretched(&d->mate, v)));
}

static sliding sliding_on_ellipsoid(const tp_local_dent *d, tp_vec m, tp_expr rest) {
    const tp_expr *radii = d->mate.ellipsoid->own;
    tp_vec arm = arm_along(&d->mate, d->normal), w = times_radii(d, m), all = tp_vec_of(radii[0], radii[1], radii[2]);
    tp_expr per_reach = tp_inverse(reach_along(&d->mate, d->normal));
    tp_expr trace = tp_fma(per_reach, tp_sub(tp_dot(all, all), tp_dot(arm, arm)), rest);
    tp_expr root = tp_mul(tp_mul(tp_mul(radii[0], radii[1]), radii[2]), tp_square(per_reach));
    tp_vec on_point = tp_vec_scale(tp_inverse(tp_fma(rest, trace, tp_square(root))),
                                   tp_vec_sub(tp_vec_scale(trace, w), times_radii(d, w)));
    tp_vec across = tp_cross(d->normal, d->own.line);
    tp_vec on_line =
        tp_vec_scale(tp_div(tp_dot(across, w), tp_add(tp_dot(across, times_radii(d, across)), rest)), across);
    tp_vec y =
        tp_vec_select(d->own.is_flat, tp_vec_zero(rest->graph), tp_vec_select(is_line(&d->own), on_line, on_point));
    return (sliding){y, times_radii(d, tp_vec_sub(m, y))};
}

static sliding sliding_on_line(const tp_local_dent *d, tp_vec m, tp_expr rest) {
    tp_vec a = d->mate.line, b = d->own.line, across_a = tp_cross(d->normal, a), across_b = tp_cross(d->normal, b);
    tp_vec y = tp_vec_fma(tp_neg(tp_div(rest, tp_add(rest, d->mate.radius))), without(m, a), m);
    y = tp_vec_select(is_line(&d->own), tp_vec_scale(tp_div(tp_dot(m, a), tp_dot(across_b, a)), across_b), y);
    tp_vec z = tp_vec_scale(rest, y), lacking = tp_vec_sub(tp_vec_scale(d->mate.radius, tp_vec_sub(m, y)), z);
    tp_expr along = tp_div(tp_dot(across_a, lacking), tp_dot(across_a, b));
    return (sliding){y, tp_vec_select(is_line(&d->own), tp_vec_fma(along, b, z), z)};
}

static sliding sliding_of(const tp_local_dent *d, tp_vec m) {
    tp_expr rest = tp_sub(d->own.radius, d->depth), radius = d->mate.radius, on_line = is_line(&d->mate);
    if (d->mate.ellipsoid) return sliding_on_ellipsoid(d, m, rest);
    tp_vec y = tp_vec_scale(tp_select(d->own.is_flat, tp_like(rest, 0), tp_div(radius, tp_add(radius, rest))),
                            without(m, d->own.line));
    sliding s = {y, tp_vec_scale(radius, tp_vec_sub(m, y))},
            line = tp_is_never(on_line) ? s : sliding_on_line(d, m, rest);
    return (sliding){tp_vec_select(d->mate.is_flat, m, tp_vec_select(on_line, line.y, s.y)),
                     tp_vec_select(d->mate.is_flat, tp_vec_scale(rest, m), tp_vec_select(on_line, line.z, s.z))};
}

/* How much less deep the mate is in `d`'s surface at the other dent's tip than at its own. */
static measure fall_of(const tp_local_dent *d, const tp_local_dent *other) {
    tp_vec m;
    tp_expr height = height_over(&d->own, other->tip, &m);
    sliding s = sliding_of(other, without(m, other->normal));
    tp_vec by_shift = tp_vec_sub(m, s.y);
    measure rise = {height, by_shift, tp_vec_add(tp_cross(other->tip, by_shift), tp_cross(other->normal, s.z))};
    return plus(rise, tp_like(height, 1), depth_of(d));
}

/* Of the angle at which the surfaces run into each other. Where that is not the same all round, as at a sharp corner,
 * the ridge alone decides. */
static tp_expr cosine_of_crease(const tp_local_surface *own, const tp_local_surface *other) {
    if (tp_is_always(other->is_flat))
        return tp_select(own->is_flat, tp_dot(own->normal, other->normal), tp_like(own->radius, 1));
    tp_vec normal;
    tp_expr height = height_over(own, other->core, &normal), one = tp_like(height, 1), r = own->radius,
            R = other->radius;
    tp_expr curved = tp_div(tp_fms(height, tp_add(height, tp_scale(2, r)), tp_square(R)), tp_scale(2, tp_mul(r, R)));
    return tp_select(own->is_flat, tp_neg(tp_div(height, R)), tp_select(tp_eq(r, tp_like(r, 0)), one, curved));
}

/* From 1 in a shallow crease to 0 in a sharp one. It stays the same as the mate moves. */
static tp_expr merging_at(tp_expr cosine) {
    static const double terms[] = {15.0 / 16, -10.0 / 16, 3.0 / 16};
    tp_expr angle = tp_acos(tp_clamp(cosine, tp_like(cosine, 0), tp_like(cosine, TP_MERGES_WHOLLY)));
    tp_expr one = tp_like(angle, 1);
    tp_expr x = tp_clamp(tp_scale(-1 / TP_SHARP_VALLEY_RAMP, tp_offset(angle, -TP_SHARP_VALLEY)), tp_neg(one), one);
    return tp_fma(x, tp_polynomial(tp_square(x), terms, TP_COUNT(terms)), tp_like(x, 0.5));
}

/* From this dent's tip, at u = 0, to the other's, at 1, the mate is d - P u^2 deep in one surface and e - H (1 - u)^2
 * in the other. The ridge is where they are equal, or at an end. */
typedef struct ridge {
    tp_expr u, depth;
    tp_expr per_root; /* one over the sum of both slopes there, each halved */
    tp_expr own_part; /* the derivative of its depth by d; the rest is that by e */
} ridge;

static ridge ridge_between(tp_expr d, tp_expr lead, tp_expr H, tp_expr P) {
    tp_expr within = tp_clamp(lead, tp_neg(H), P), root = tp_sqrt(tp_fma(within, tp_sub(P, H), tp_mul(H, P)));
    ridge r = {.u = tp_div(tp_add(H, within), tp_add(H, root)), .per_root = tp_inverse(root)};
    r.depth = tp_sub(tp_fms(P, tp_square(r.u), d), tp_max(tp_sub(lead, P), tp_like(d, 0)));
    r.own_part = tp_mul(tp_fms(H, r.u, H), r.per_root);
    return r;
}

static tp_merged_share share_when(tp_expr mask, tp_merged_share s) {
    tp_expr zero = tp_like(mask, 0);
    tp_vec none = tp_vec_zero(zero->graph);
    return (tp_merged_share){tp_when(mask, s.value, tp_like(zero, 1)), tp_vec_when(mask, s.by_shift, none),
                             tp_vec_when(mask, s.by_turn, none), tp_when(mask, s.by_depth, zero)};
}

tp_merged_share tp_share_beside(const tp_local_dent *dent, const tp_local_surface *neighbour, bool is_mutual,
                                tp_expr is_met, tp_expr depth, tp_expr exponent) {
    tp_expr zero = tp_like(depth, 0), one = tp_like(depth, 1), least = tp_like(depth, LEAST);
    tp_local_dent other = dent_in(neighbour, &dent->mate);
    measure lead = plus(depth_of(dent), tp_neg(one), depth_of(&other)), H = fall_of(&other, dent),
            P = fall_of(dent, &other);
    double blur = is_mutual ? MUTUAL_BLUR : LONE_BLUR;
    tp_expr d = tp_max(depth, least), e = tp_sub(d, lead.value), b = tp_scale(blur, tp_add(d, tp_max(e, zero)));
    ridge r = ridge_between(d, lead.value, tp_add(tp_max(H.value, zero), b), tp_add(tp_max(P.value, zero), b));

    /* It gives up `part` of the ridge's energy. What the blur has taken from the ridge is given back. */
    tp_expr rest = tp_sub(one, r.u), both = is_mutual ? tp_mul(r.u, rest) : zero, bump = tp_scale(4, tp_square(both));
    tp_expr cosine = cosine_of_crease(&dent->own, neighbour), merging = merging_at(cosine);
    tp_expr part = is_mutual ? tp_mul(merging, tp_mul(tp_square(rest), tp_offset(tp_scale(2, r.u), 1))) : merging;
    tp_expr ratio = tp_max(tp_div(tp_fma(bump, b, r.depth), d), least), power = tp_pow(ratio, exponent);
    tp_expr energy = tp_mul(ratio, power), by_ridge = tp_div(tp_mul(tp_mul(part, tp_offset(exponent, 1)), power), d);

    /* These are the derivatives of the share. */
    tp_expr by_u =
        tp_mul(both, tp_fms(tp_scale(8, tp_mul(by_ridge, b)), tp_sub(rest, r.u), tp_scale(6, tp_mul(merging, energy))));
    tp_expr through_u = tp_scale(0.5, tp_mul(by_u, r.per_root)), by_own = tp_fms(by_ridge, r.own_part, through_u);
    tp_expr by_lead = tp_add(by_own, by_ridge), by_H = tp_mul(tp_square(rest), by_lead);
    tp_expr by_P = tp_neg(tp_mul(tp_square(r.u), by_own));
    tp_expr by_sum = tp_scale(blur, tp_fms(by_ridge, bump, tp_add(by_H, by_P)));
    tp_vec none = tp_vec_zero(zero->graph);
    measure sum = plus(plus(plus((measure){zero, none, none}, tp_sub(by_lead, by_sum), lead), by_H, H), by_P, P);
    tp_merged_share share = {tp_fms(part, energy, one), sum.by_shift, sum.by_turn,
                             tp_fma(by_ridge, tp_sub(ratio, one), tp_scale(2, by_sum))};

    /* The cheaper test comes first, and spares the other. A point that is well clear has no use for a share. */
    tp_expr other_depth = tp_sub(depth, lead.value);
    tp_expr is_dented = tp_and(tp_gt(other_depth, tp_max(tp_neg(depth), zero)), is_met);
    if (tp_is_always(neighbour->is_flat))
        is_dented = tp_and(is_dented, tp_not(tp_or(dent->mate.is_flat, is_line(&dent->mate))));
    tp_expr is_near = tp_gt(tp_scale(CLEAR_FALL, tp_add(d, other_depth)), tp_min(H.value, P.value));
    return share_when(is_dented, share_when(tp_and(is_near, tp_gt(cosine, tp_like(one, TP_MERGES_AT_ALL))), share));
}

/* The odds against it add up, so n dents at one place have an nth each. */
tp_merged_share tp_share_among(const tp_merged_share *each, int count) {
    if (count == 1) return *each;
    tp_expr zero = tp_like(each->value, 0), one = tp_like(zero, 1), odds = one;
    tp_merged_share sum = {zero, tp_vec_zero(zero->graph), tp_vec_zero(zero->graph), zero};
    tp_expr is_cut = tp_boolean(zero->graph, false);
    for (const tp_merged_share *s = each; s < each + count; s++) {
        odds = tp_add(odds, tp_sub(tp_inverse(tp_max(s->value, tp_like(one, LEAST))), one));
        is_cut = tp_or(is_cut, tp_lt(s->value, one));
    }
    sum.value = tp_inverse(odds);
    for (const tp_merged_share *s = each; s < each + count; s++) {
        tp_expr weight = tp_square(tp_mul(sum.value, tp_inverse(tp_max(s->value, tp_like(one, LEAST)))));
        sum = (tp_merged_share){sum.value, tp_vec_fma(weight, s->by_shift, sum.by_shift),
                                tp_vec_fma(weight, s->by_turn, sum.by_turn), tp_fma(weight, s->by_depth, sum.by_depth)};
    }
    return share_when(is_cut, sum);
}
