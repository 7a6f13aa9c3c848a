/* Surfaces that conform along a circle: a rim on a flat or in a cone, or a ball in a countersink.
 *
 * The gap round the circle varies by twice its *relief*, the mean less the least. As that falls to 0 the deepest point
 * has no place, so it gives way to points that are fixed round the circle. */
#include "geometry/turned/pairing.h"

#include "expr/scalar.h"

/* A plane has few other points, and so gets more. At an instant there are enough to reach within 0.5% of the circle. */
enum { POINTS_IN_MOTION = 4, POINTS_ON_A_PLANE = 8 };
/* Props make a polygon of so many corners, which reaches within 0.12% of the circle. */
enum { FINEST_POLYGON = 64 };
/* Each prop is higher than the last by this share of the size. Located events must see it as open while the ring is
 * level. The deepest point takes over at a relief of so many lifts, about twice that at which the last prop bears. */
static const double LIFT_IN_STEPS = 1e-8, LIFT_IN_EVENTS = 1e-7, PAST_PROPS = 1000;
/* The fixed points are worked out while the relief is below this share of the circle's radius. */
static const double NEARLY_LEVEL = 0.5;
/* A compliant ring's energy passes to the deepest point as its relief goes from the first share of that point's overlap
 * to the second, where about half of the ring is pressed. A point opens a little after its share is gone. */
static const double ALL_PRESSED = 0.35, HALF_PRESSED = 0.9, LATER = 0.05;
/* Below so many overlaps of relief, Hertz's patch curls round the circle. */
static const double CURLED = 8;
/* A hollow is no seat where its normal is within this sine of the axis. */
static const double LEVEL = 1e-3;

static int points_around(const tp_turned_pair *pair) {
    if (pair->model == TP_RIGID_INSTANT) return TP_MOST_RING_POINTS;
    bool has_plane = pair->side[0].n_facets == 1 || pair->side[1].n_facets == 1;
    return has_plane && !tp_is_compliant(pair) ? POINTS_ON_A_PLANE : POINTS_IN_MOTION;
}

static tp_vec direction_around(const tp_turned_pair *pair, int k) {
    int quarter = points_around(pair) / 4;
    double angle = M_PI / 2 * (k % quarter) / quarter;
    tp_xy way = {tp_scalar_cos(angle), tp_scalar_sin(angle)};
    for (int i = 0; i < k / quarter; i++) way = tp_xy_left(way);
    return tp_vec_constant(pair->zero->graph, way.x, way.y, 0);
}

/* The points of a circlet. */
typedef struct around {
    const tp_circlet *circlet;
    int count;
    tp_approach points[TP_MOST_RING_POINTS];
} around;

static tp_vec turned_towards(tp_vec way, tp_vec aim, double angle) {
    tp_expr sine = tp_like(way.at[0], tp_scalar_sin(angle));
    sine = tp_select(tp_is_negative(tp_wedge(way, aim)), tp_neg(sine), sine);
    return tp_vec_fma(sine, tp_left_of(way), tp_vec_scale(tp_like(sine, tp_scalar_cos(angle)), way));
}

/* A load outside the fixed points' polygon would rock the ring on its deepest point for ever. It comes to rest on
 * *props* instead: the first halves the side over which the ring tilts, the next halves that half, and so on. As each
 * is a little higher, the ring keeps a slight tilt, which holds them in their places. */
static void add_props(const tp_turned_pair *pair, around *c, tp_expr relief, tp_expr lift) {
    const int fixed = c->count;
    tp_vec down = tp_vec_zero(lift->graph), way = direction_around(pair, 0);
    for (int k = 0; k < fixed; k++) down = tp_vec_fma(tp_neg(c->points[k].gap), direction_around(pair, k), down);
    for (int corners = 2, level = 0; corners < FINEST_POLYGON; corners *= 2) {
        way = turned_towards(way, down, M_PI / corners);
        if (corners < fixed) continue;
        level++;
        /* The middle of Moreau's step may be past level, and the ring then tilts the other way. */
        for (int back = 0; back <= (pair->model == TP_RIGID_MIDPOINTS); back++) {
            tp_approach *prop = &c->points[c->count++];
            *prop = c->circlet->point_at(c->circlet->context, back ? tp_vec_neg(way) : way);
            prop->gap = tp_fma(tp_like(lift, level), lift, prop->gap);
            tp_fence_in(prop, tp_select(c->circlet->is_bore, pair->size, tp_fms(tp_like(lift, 2), relief, lift)));
        }
    }
}

/* With located events, the fixed points are lifted as the ring tilts, or each would graze the ground as it rolled. */
static void share_rigidly(const tp_turned_pair *pair, around *c, tp_expr relief, tp_approach *deepest, int count) {
    tp_expr length = tp_max(c->circlet->radius, pair->size), least = tp_scale(TP_CONFORMING, length);
    if (pair->model != TP_RIGID_INSTANT && !tp_is_always(c->circlet->is_bore)) {
        tp_expr lift = tp_scale(pair->model == TP_RIGID_EVENTS ? LIFT_IN_EVENTS : LIFT_IN_STEPS, length);
        add_props(pair, c, relief, lift);
        least = tp_select(c->circlet->is_bore, least, tp_scale(PAST_PROPS, lift));
    }
    for (int i = 0; i < count; i++) tp_fence_in(&deepest[i], tp_sub(least, relief));
    for (int k = 0; pair->model == TP_RIGID_EVENTS && k < c->count; k++)
        c->points[k].gap = tp_add(c->points[k].gap, tp_div(tp_square(relief), length));
}

tp_graded tp_share_of_deepest(tp_graded relief, const tp_approach *deepest) {
    return tp_rising(relief, deepest, ALL_PRESSED, HALF_PRESSED);
}

tp_expr tp_short_of_relief(const tp_turned_pair *pair, tp_expr relief, const tp_approach *deepest) {
    return tp_fms(tp_like(relief, ALL_PRESSED - LATER), deepest->gap, tp_sub(tp_scale(TP_FLUSH, pair->size), relief));
}

static void share_energy(const tp_turned_pair *pair, around *c, tp_graded relief, const tp_approach *lowest,
                         tp_approach *deepest, int count) {
    tp_graded share = tp_share_of_deepest(relief, lowest), rest = tp_complement(share);
    tp_expr depth = tp_neg(lowest->gap), hair = tp_scale(TP_FLUSH, pair->size);
    for (tp_approach *a = deepest; a < deepest + count; a++) {
        a->share = tp_graded_product(share, a->share);
        a->is_near_line = tp_lt(relief.value, tp_scale(CURLED, depth));
        tp_fence_in(a, tp_short_of_relief(pair, relief.value, lowest));
    }
    for (tp_approach *a = c->points; a < c->points + c->count; a++) {
        tp_fence_in(a, tp_fms(tp_like(depth, HALF_PRESSED + LATER), depth, tp_sub(relief.value, hair)));
        a->share = tp_graded_product(rest, a->share);
        if (pair->model != TP_ELASTIC) continue;
        a->length = tp_scale(2 * M_PI, tp_max(c->circlet->radius, pair->slack));
        a->weight = tp_like(depth, 1.0 / c->count);
        a->share = tp_graded_product(a->share, tp_ungraded(a->weight));
        for (int side = 0; side < 2; side++) a->curvature[side].xx = a->curvature[side].yy;
    }
}

void tp_offer_circlet(const tp_probing *v, tp_point_key key, const tp_circlet *circlet, tp_approach *deepest,
                      int n_deepest, tp_nearness n) {
    const tp_turned_pair *pair = v->pair;
    around c = {circlet, .count = points_around(pair)};
    tp_approach lowest = n_deepest > 1 ? tp_nearer(&deepest[1], &deepest[0]) : deepest[0];
    tp_graded relief = tp_graded_fma(-1, tp_graded_gap(&lowest), tp_ungraded(circlet->astray));
    for (int k = 0; k < c.count; k++) {
        c.points[k] = circlet->point_at(circlet->context, direction_around(pair, k));
        relief = tp_graded_fma(1.0 / c.count, tp_graded_gap(&c.points[k]), relief);
    }
    relief.value = tp_max(relief.value, circlet->astray);
    if (circlet->fits) relief.value = tp_when(circlet->fits, relief.value, pair->far);
    for (int i = 0; i < n_deepest; i++) deepest[i].relief = relief.value;
    if (tp_is_compliant(pair))
        share_energy(pair, &c, relief, &lowest, deepest, n_deepest);
    else
        share_rigidly(pair, &c, relief.value, deepest, n_deepest);
    tp_expr is_level = tp_lt(relief.value, tp_scale(NEARLY_LEVEL, tp_max(circlet->radius, pair->size)));
    n = (tp_nearness){tp_when(n.near, is_level, tp_boolean(is_level->graph, false)), pair->far};
    key.role = TP_AROUND;
    for (key.index = 0; key.index < c.count; key.index++) {
        tp_turned_point *point = tp_offer(v, key, &c.points[key.index], NULL, n);
        if (point) point->is_line = pair->model == TP_ELASTIC;
    }
}

bool tp_is_seat(const tp_zone_form *form, double radius) {
    double least = tp_lower(form->end[0].x, form->end[1].x) - (form->kind == TP_CONE ? 0 : tp_higher(form->radius, 0));
    /* Another row's ball may be larger. */
    return form->faces_in && !form->is_centred &&
           least <= 1.25 * radius + TP_FLUSH * fabs(form->end[0].x - form->end[1].x);
}

typedef struct seat {
    const tp_probing *v;
    const tp_probe *probe;
    const tp_sight *sight;
    const tp_approach *deepest;
    tp_vec at, normal; /* in the meridian plane */
} seat;

/* On the plane that touches the hollow at that angle. */
static tp_approach point_in_seat(const void *context, tp_vec way) {
    const seat *s = context;
    tp_sight own = *s->sight;
    own.distance = tp_fma(s->normal.at[0], tp_sub(tp_dot(way, s->probe->centre), s->at.at[0]), own.distance);
    own.normal = tp_from_meridian(s->normal, way, tp_vec_constant(own.distance->graph, 0, 0, 1));
    own.hoop = tp_vec_zero(own.distance->graph);
    tp_approach a = tp_approach_of(s->v, s->probe, &own);
    a.beyond = s->deepest->beyond;
    for (int side = 0; side < 2; side++) a.curvature[side] = s->deepest->curvature[side];
    return a;
}

void tp_offer_seat(const tp_probing *v, tp_point_key key, const tp_probe *probe, const tp_sight *sight, tp_expr fits,
                   tp_approach *deepest, tp_nearness n) {
    tp_vec radial, at = tp_in_meridian(probe->centre, &radial);
    const seat s = {v, probe, sight, deepest, at, tp_rz(tp_dot(sight->normal, radial), sight->normal.at[2])};
    const tp_circlet c = {point_in_seat,
                          &s,
                          .radius = tp_mul(tp_neg(s.normal.at[0]), probe->radius),
                          .fits = tp_and(fits, tp_lt(s.normal.at[0], tp_like(fits, -LEVEL))),
                          .is_bore = tp_lt(tp_abs(s.normal.at[1]), tp_like(fits, LEVEL)),
                          .astray = v->pair->zero};
    tp_offer_circlet(v, key, &c, deepest, 1, n);
}
