/* Surfaces that conform along a circle: a rim on a flat or in a cone, or a ball in a countersink.
 *
 * The gap round the circle varies by twice its *relief*, the mean less the least. As that falls to 0 the deepest point
 * has no place, so it gives way to points that are fixed round the circle. */
#include "geometry/turned/pairing.h"

#include "expr/scalar.h"

/* In motion, the deepest point catches a load that falls outside the fixed points, but the ring then rocks, which takes
 * steps. A plane has few other points, and so gets more. At an instant nothing does, so there
 * are enough to reach within 0.5% of the circle. */
enum { POINTS_IN_MOTION = 4, POINTS_ON_A_PLANE = 8 };
/* The fixed points are worked out while the relief is below this share of the circle's radius. */
static const double NEARLY_LEVEL = 0.5;
/* A compliant ring's energy passes to the deepest point as its relief goes from the first share of that point's overlap
 * to the second, where about half of the ring is pressed. A point opens a little after its share is gone. */
static const double ALL_PRESSED = 0.35, HALF_PRESSED = 0.9, LATER = 0.05;
/* Below so many overlaps of relief, Hertz's patch curls round the circle. */
static const double CURLED = 8;
/* A hollow is no seat where its normal is within this sine of the axis. */
static const double LEVEL = 1e-3;

int tp_points_around(const tp_turned_pair *pair) {
    if (pair->model == TP_RIGID_INSTANT) return TP_MOST_RING_POINTS;
    bool has_plane = pair->side[0].n_facets == 1 || pair->side[1].n_facets == 1;
    return has_plane && !tp_is_compliant(pair) ? POINTS_ON_A_PLANE : POINTS_IN_MOTION;
}

tp_vec tp_direction_around(const tp_turned_pair *pair, int k) {
    int quarter = tp_points_around(pair) / 4;
    double angle = M_PI / 2 * (k % quarter) / quarter;
    tp_xy way = {tp_scalar_cos(angle), tp_scalar_sin(angle)};
    for (int i = 0; i < k / quarter; i++) way = tp_xy_left(way);
    return tp_vec_constant(pair->zero->graph, way.x, way.y, 0);
}

/* With located events, the fixed points are lifted as the ring tilts, or each would graze the ground as it rolled. */
static void share_rigidly(const tp_turned_pair *pair, tp_circlet *c, tp_expr relief, tp_approach *deepest, int count) {
    tp_expr length = tp_max(c->radius, pair->size);
    tp_expr is_level = tp_fma(tp_like(length, TP_CONFORMING), length, tp_neg(relief));
    for (int i = 0; i < count; i++) tp_fence_in(&deepest[i], is_level);
    for (int k = 0; pair->model == TP_RIGID_EVENTS && k < c->count; k++)
        c->points[k].gap = tp_add(c->points[k].gap, tp_div(tp_square(relief), length));
}

tp_graded tp_share_of_deepest(tp_graded relief, const tp_approach *deepest) {
    return tp_rising(relief, deepest, ALL_PRESSED, HALF_PRESSED);
}

static void share_energy(const tp_turned_pair *pair, tp_circlet *c, tp_graded relief, const tp_approach *lowest,
                         tp_approach *deepest, int count) {
    tp_graded share = tp_share_of_deepest(relief, lowest), rest = tp_complement(share);
    tp_expr depth = tp_neg(lowest->gap), hair = tp_scale(TP_FLUSH, pair->size);
    for (tp_approach *a = deepest; a < deepest + count; a++) {
        a->share = tp_graded_product(share, a->share);
        a->is_near_line = tp_lt(relief.value, tp_scale(CURLED, depth));
        tp_fence_in(a, tp_fma(tp_like(depth, ALL_PRESSED - LATER), depth, tp_sub(hair, relief.value)));
    }
    for (tp_approach *a = c->points; a < c->points + c->count; a++) {
        tp_fence_in(a, tp_fms(tp_like(depth, HALF_PRESSED + LATER), depth, relief.value));
        a->share = rest;
        if (pair->model != TP_ELASTIC) continue;
        a->length = tp_scale(2 * M_PI, tp_max(c->radius, pair->slack));
        a->weight = tp_like(depth, 1.0 / c->count);
        a->share = tp_graded_product(rest, tp_ungraded(a->weight));
        for (int side = 0; side < 2; side++) a->curvature[side].xx = a->curvature[side].yy;
    }
}

void tp_offer_circlet(const tp_probing *v, tp_point_key key, tp_circlet *c, tp_approach *deepest, int n_deepest,
                      tp_nearness n) {
    const tp_turned_pair *pair = v->pair;
    tp_approach lowest = n_deepest > 1 ? tp_nearer(&deepest[1], &deepest[0]) : deepest[0];
    tp_graded relief = tp_graded_fma(-1, tp_graded_gap(&lowest), tp_ungraded(c->astray));
    for (int k = 0; k < c->count; k++) relief = tp_graded_fma(1.0 / c->count, tp_graded_gap(&c->points[k]), relief);
    relief.value = tp_max(relief.value, c->astray);
    if (c->fits) relief.value = tp_when(c->fits, relief.value, pair->far);
    for (int i = 0; i < n_deepest; i++) deepest[i].relief = relief.value;
    if (tp_is_compliant(pair))
        share_energy(pair, c, relief, &lowest, deepest, n_deepest);
    else
        share_rigidly(pair, c, relief.value, deepest, n_deepest);
    tp_expr is_level = tp_lt(relief.value, tp_scale(NEARLY_LEVEL, tp_max(c->radius, pair->size)));
    n = (tp_nearness){tp_when(n.near, is_level, tp_boolean(is_level->graph, false)), pair->far};
    key.role = TP_AROUND;
    for (key.index = 0; key.index < c->count; key.index++) {
        tp_turned_point *point = tp_offer(v, key, &c->points[key.index], NULL, n);
        if (point) point->is_line = pair->model == TP_ELASTIC;
    }
}

bool tp_is_seat(const tp_zone_form *form, double radius) {
    double least = tp_lower(form->end[0].x, form->end[1].x) - (form->kind == TP_CONE ? 0 : tp_higher(form->radius, 0));
    /* Another row's ball may be larger. */
    return form->faces_in && !form->is_centred &&
           least <= 1.25 * radius + TP_FLUSH * fabs(form->end[0].x - form->end[1].x);
}

/* Each fixed point is on the plane that touches the hollow at its angle. */
void tp_offer_seat(const tp_probing *v, tp_point_key key, const tp_probe *probe, const tp_sight *sight, tp_expr fits,
                   tp_approach *deepest, tp_nearness n) {
    tp_vec radial, at = tp_in_meridian(probe->centre, &radial), axis = tp_vec_constant(fits->graph, 0, 0, 1);
    tp_vec normal = tp_rz(tp_dot(sight->normal, radial), sight->normal.at[2]);
    tp_circlet c = {tp_points_around(v->pair), .radius = tp_mul(tp_neg(normal.at[0]), probe->radius),
                    .fits = tp_and(fits, tp_lt(normal.at[0], tp_like(fits, -LEVEL))), .astray = v->pair->zero};
    for (int k = 0; k < c.count; k++) {
        tp_vec way = tp_direction_around(v->pair, k);
        tp_sight own = *sight;
        own.distance = tp_fma(normal.at[0], tp_sub(tp_dot(way, probe->centre), at.at[0]), sight->distance);
        own.normal = tp_from_meridian(normal, way, axis);
        own.hoop = tp_vec_zero(fits->graph);
        c.points[k] = tp_approach_of(v, probe, &own);
        c.points[k].beyond = deepest->beyond;
        for (int side = 0; side < 2; side++) c.points[k].curvature[side] = deepest->curvature[side];
    }
    tp_offer_circlet(v, key, &c, deepest, 1, n);
}
