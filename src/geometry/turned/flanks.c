/* A face that looks away from the axis is swept by a ball that goes along the axis. It touches a target between its
 * ends where that ball's gap is least. */
#include "geometry/turned/pairing.h"

enum { NEWTON_STEPS = 4 };
/* A groove is swept where its normal is at least this sine from the axis. */
static const double STEEPEST = 0.05;
/* A minimum has been found once its slope is below this. Two within this share of the zone's length are one. */
static const double SETTLED = 1e-3;
/* A compliant straight flank's point comes in as its gap's bow goes from the first share of the overlap to the second.
 */
static const double SLIGHT_BOW = 0.25, FULL_BOW = 1;
/* A compliant one may lean by so many overlaps over its length. */
static const double LEAN_UNDER_LOAD = 8;
/* Nearly parallel lines have a wild minimum, so a fence counts up to this share of the pair's size. */
static const double WELL_OUTSIDE = 0.25;

/* The ball's place x is along the axis: from the first ball of a cone, or from the centre of an arc. */
typedef struct sweep {
    const tp_probing *v;
    const tp_zone *zone;
    tp_target target;
    tp_expr from, low, high, length;
} sweep;

/* Its radius, and the first two derivatives of that. */
typedef struct ball {
    tp_vec centre;
    tp_expr radius, slope, bend;
} ball;

static double sense_of(const tp_zone *zone) { return zone->form->kind == TP_GROOVE ? -1 : 1; }

/* Of two faces that both look outwards, the more convex one is the probe. */
static int rank_of(const tp_zone_form *form) {
    if (!form->faces_out || (form->kind == TP_GROOVE && form->is_centred)) return 0;
    return form->kind == TP_BARREL ? 3 : form->kind == TP_CONE ? 2 : 1;
}

static sweep sweep_of(const tp_probing *v, const tp_zone *zone) {
    sweep s = {v, zone, .from = zone->centre.at[1]};
    tp_expr ends[2];
    for (int end = 0; end < 2; end++) {
        const tp_expr *n = zone->normal[end].at, *at = zone->end[end].at;
        tp_expr outward = tp_max(n[0], tp_like(n[0], zone->form->kind == TP_GROOVE ? STEEPEST : TP_FLUSH));
        ends[end] = zone->form->kind == TP_CONE ? tp_fms(tp_div(at[0], outward), n[1], at[1])
                                                : tp_neg(tp_mul(zone->centre.at[0], tp_div(n[1], outward)));
    }
    if (zone->form->kind == TP_CONE) {
        s.from = ends[0];
        ends[1] = tp_sub(ends[1], s.from);
        ends[0] = v->pair->zero;
    }
    s.low = tp_min(ends[0], ends[1]);
    s.high = tp_max(ends[0], ends[1]);
    s.length = tp_above_zero(tp_sub(s.high, s.low));
    return s;
}

static ball ball_at(const sweep *s, tp_expr x) {
    const tp_zone *zone = s->zone;
    const tp_expr *n = zone->normal[0].at;
    tp_vec centre = tp_vec_fma(tp_add(s->from, x), s->v->axes[2], s->v->origin);
    if (zone->form->kind == TP_CONE)
        return (ball){centre, tp_fms(n[1], x, tp_div(zone->end[0].at[0], n[0])), tp_neg(n[1]), s->v->pair->zero};
    tp_expr c = zone->centre.at[0], way = tp_scale(-sense_of(zone), tp_safe_norm(tp_rz(c, x)));
    tp_expr inverse = tp_inverse(way);
    return (ball){centre, tp_add(zone->radius, way), tp_mul(x, inverse),
                  tp_mul(tp_square(tp_mul(c, inverse)), inverse)};
}

/* The gap, and its first two derivatives. */
static tp_vec gap_at(const sweep *s, tp_expr x) {
    ball b = ball_at(s, x);
    tp_sight sight = tp_see(s->v, s->target, b.centre);
    tp_expr bend = tp_neg(b.bend);
    for (int k = 0; k < 2; k++) bend = tp_fma(sight.bend[k], tp_square(tp_dot(sight.along[k], s->v->axes[2])), bend);
    return tp_vec_of(tp_sub(sight.distance, b.radius), tp_sub(tp_dot(sight.normal, s->v->axes[2]), b.slope), bend);
}

static tp_expr near_zone(const sweep *s, tp_expr x) {
    tp_expr margin = tp_scale(0.5, s->length);
    return tp_clamp(x, tp_sub(s->low, margin), tp_add(s->high, margin));
}

static tp_expr improved(const sweep *s, tp_expr x) {
    tp_vec f = gap_at(s, x);
    tp_expr least = tp_div(tp_abs(f.at[1]), s->length);
    return near_zone(s, tp_sub(x, tp_div(f.at[1], tp_above_zero(tp_max(f.at[2], least)))));
}

static tp_expr middle_of(const sweep *s) { return tp_scale(0.5, tp_add(s->low, s->high)); }

static bool is_straight(tp_target target) { return !target.zone || target.zone->form->kind == TP_CONE; }

/* The distance from the target's axis is a hyperbola, so for two cones this is the minimum itself. */
static tp_expr across_axes(const sweep *s) {
    const tp_turned_pair *pair = s->v->pair;
    const tp_crease *edge = s->target.crease;
    bool are_cones = s->zone->form->kind == TP_CONE && is_straight(s->target);
    tp_vec h = edge ? edge->direction : tp_vec_constant(pair->zero->graph, 0, 0, 1), axis = s->v->axes[2];
    ball b = ball_at(s, middle_of(s));
    tp_vec away = tp_cross(edge ? tp_vec_sub(b.centre, edge->end[0]) : b.centre, h), skew = tp_cross(axis, h);
    tp_expr sine = tp_sqrt(tp_offset(tp_dot(skew, skew), TP_FLUSH * TP_FLUSH));
    tp_expr shift = tp_neg(tp_div(tp_dot(away, skew), tp_square(sine))), x = tp_add(middle_of(s), shift);
    if (!are_cones) return near_zone(s, x);
    tp_vec n = edge ? tp_rz(pair->one, pair->zero) : s->target.zone->normal[0];
    tp_expr most = tp_like(x, 1 - TP_FLUSH), taper = tp_fma(n.at[1], tp_dot(h, axis), tp_neg(b.slope));
    taper = tp_clamp(tp_div(taper, tp_mul(n.at[0], sine)), tp_neg(most), most);
    tp_expr apart = tp_safe_norm(tp_vec_fma(shift, skew, away));
    return near_zone(s,
                     tp_sub(x, tp_div(tp_mul(apart, taper), tp_mul(sine, tp_sqrt(tp_fms(taper, taper, pair->one))))));
}

/* Where a barrel would touch a flat that faces as the target does from x. */
static tp_expr as_on_flat(const sweep *s, tp_expr x) {
    tp_expr k = tp_dot(tp_see(s->v, s->target, ball_at(s, x).centre).normal, s->v->axes[2]);
    tp_expr across = tp_sqrt(tp_above_zero(tp_fms(k, k, s->v->pair->one)));
    return near_zone(s, tp_div(tp_mul(s->zone->centre.at[0], k), across));
}

static tp_expr solved(const sweep *s, tp_expr x, int steps) {
    for (int i = 0; i < steps; i++) x = improved(s, x);
    return improved(s, tp_mul(s->length, tp_frozen(tp_div(x, s->length))));
}

static tp_probe probe_at(const sweep *s, tp_expr x, tp_vec normal) {
    ball b = ball_at(s, x);
    tp_vec axis = s->v->axes[2];
    tp_vec radial = tp_safe_unit(tp_vec_fma(tp_dot(normal, axis), axis, tp_vec_neg(normal)));
    return (tp_probe){b.centre, tp_cross(axis, radial), tp_above_zero(b.radius), .radial = radial};
}

/* At a sharp end the face beyond is the rival, where the target lies across that face. A flat or a hollow cannot. */
static tp_expr depth_at_ends(const sweep *s, const tp_probe *probe, const tp_sight *sight, tp_expr gap) {
    const tp_zone_form *form = s->target.zone ? s->target.zone->form : NULL;
    if (s->target.facet || (form && (form->is_flat || !rank_of(form)))) return s->v->pair->zero;
    tp_vec line = sight->along[s->target.crease != NULL], axis = s->v->axes[2];
    tp_expr depth = tp_positive_part(tp_neg(gap)), slant = tp_mul(tp_dot(line, axis), tp_dot(line, probe->tangent));
    tp_expr chord = tp_sqrt(tp_above_zero(tp_scale(2, tp_mul(probe->radius, depth))));
    return tp_positive_part(tp_fms(chord, tp_abs(slant), depth));
}

static void fence_ends(const sweep *s, tp_expr x, const tp_probe *probe, const tp_sight *sight, tp_approach *a) {
    const tp_probing *v = s->v;
    const tp_zone *zone = s->zone;
    tp_vec own = tp_vec_neg(tp_rz(tp_dot(sight->normal, probe->radial), tp_dot(sight->normal, v->axes[2])));
    tp_expr depth = depth_at_ends(s, probe, sight, a->gap);
    for (int end = 0; end < 2; end++) {
        const tp_zone *next = zone->form->next[end] < 0 ? NULL : &v->own->zones[zone->form->next[end]];
        bool is_sharp = next && next->form->is_sharp;
        tp_expr past = tp_sub(end ? tp_sub(x, s->high) : tp_sub(s->low, x), v->pair->slack);
        if (zone->form->kind != TP_CONE) {
            if (!next) continue;
            past = tp_scale((end ? 1 : -1) * sense_of(zone), tp_wedge(zone->normal[end], own));
            past = tp_mul(tp_offset(past, is_sharp ? -TP_FENCE_SLACK : -TP_HANDOVER), tp_abs(zone->radius));
        }
        tp_fence_in(a, tp_select(tp_flank_goes_on(v, zone, end, probe->radial),
                                 tp_sub(past, tp_seam_margin(v->pair, a->gap)),
                                 is_sharp ? tp_fma(tp_tan(tp_scale(0.5, next->turning)), depth, past) : past));
    }
}

/* A straight flank that lies on a face ends at its edge, though it lean into the face. */
static void allow_lean(const sweep *s, tp_expr gap, tp_sight *sight) {
    tp_expr lean = tp_like(gap, TP_LEAN);
    if (tp_is_compliant(s->v->pair))
        lean = tp_min(tp_div(tp_scale(LEAN_UNDER_LOAD, tp_positive_part(tp_neg(gap))), s->length), lean);
    for (int k = 0; k < 2; k++) {
        tp_expr along = tp_abs(tp_dot(s->v->axes[2], s->target.crease->leaving[k]));
        sight->borders[k].buried = tp_div(tp_mul(lean, along), sight->bend[0]);
    }
}

/* Straight lines that are parallel touch at their ends, which rings have. */
static void yield_to_ends(const sweep *s, tp_expr bow, tp_approach *a) {
    const tp_turned_pair *pair = s->v->pair;
    tp_fence_in(a, tp_fms(tp_like(bow, 1 / TP_CONFORMING), bow, pair->size));
    if (!tp_is_compliant(pair)) return;
    a->share = tp_rising(tp_ungraded(bow), a, SLIGHT_BOW, FULL_BOW);
    tp_fence_in(a, tp_fms(tp_like(bow, SLIGHT_BOW), a->gap, tp_neg(bow)));
}

static void offer(const sweep *s, tp_point_key key, tp_expr x, tp_expr twin, tp_nearness n) {
    const tp_probing *v = s->v;
    const tp_turned_pair *pair = v->pair;
    tp_sight sight = tp_see(v, s->target, ball_at(s, x).centre);
    tp_probe probe = probe_at(s, x, sight.normal);
    tp_approach a = tp_approach_of(v, &probe, &sight);
    tp_vec f = gap_at(s, x);
    a.curvature[v->side].yy = s->zone->form->kind == TP_CONE ? pair->zero : tp_inverse(s->zone->radius);
    bool sums = s->target.crease && s->zone->form->kind == TP_CONE && tp_sums_dents(pair, v->other);
    if (s->target.crease && s->zone->form->kind == TP_CONE) allow_lean(s, a.gap, &sight);
    for (int k = 0; sums && k < 2; k++) sight.borders[k].buried = tp_scale(TP_LEAN_IN_DENT, tp_inverse(sight.bend[0]));
    tp_fence_borders(v, &probe, &sight, &a);
    fence_ends(s, x, &probe, &sight, &a);
    tp_fence_in(&a, tp_mul(tp_offset(tp_abs(f.at[1]), -SETTLED), pair->size));
    tp_expr distance = tp_distance_within(pair, &a), bow = tp_mul(tp_scale(0.125, f.at[2]), tp_square(s->length));
    a.relief = tp_scale(2, tp_abs(bow));
    if (s->zone->form->kind != TP_BARREL) yield_to_ends(s, bow, &a);
    if (sums) a.share = tp_graded_product(a.share, tp_share_beyond_ends(v, s->zone, s->target.crease, &probe, &a));
    if (s->target.crease && v->own->flank[tp_index_of(v->own, s->zone)] >= 0) {
        const tp_vec *leaving = s->target.crease->leaving;
        tp_yield_to_slices(pair, tp_neg(tp_max(tp_dot(leaving[0], sight.normal), tp_dot(leaving[1], sight.normal))),
                           &a);
    }
    a.beyond = tp_min(a.beyond, tp_scale(WELL_OUTSIDE, pair->size));
    const tp_zone_form *own = s->zone->form;
    if (s->target.zone && tp_is_seat(s->target.zone->form, tp_higher(own->end[0].x, own->end[1].x)))
        tp_offer_seat(v, key, &probe, &sight, tp_boolean(x->graph, true), &a, n);
    if (twin) { /* of two that are one, each has its own half of the zone */
        tp_expr aside = tp_offset(tp_div(tp_sub(x, middle_of(s)), s->length), -SETTLED);
        aside = tp_mul(tp_offset(tp_scale(key.index ? -1 : 1, aside), -TP_FENCE_SLACK), pair->size);
        tp_expr are_one = tp_lt(tp_abs(tp_sub(x, twin)), tp_scale(SETTLED, s->length));
        tp_fence_in(&a, tp_select(are_one, aside, tp_neg(pair->far)));
    }
    tp_note_flanks(v, tp_offer(v, key, &a, distance, n), s->zone, s->target.zone);
}

/* A barrel that is tilted in a bore touches it on two sides. */
static void meet(sweep *s, tp_target target, tp_point_key key) {
    s->target = target;
    tp_vec low[2], high[2], least, most;
    tp_zone_extent(s->zone, &least, &most);
    for (int end = 0; end < 2; end++)
        tp_circle_extent(s->v, tp_rz(most.at[0], (end ? most : least).at[1]), &low[end], &high[end]);
    for (int k = 0; k < 3; k++) {
        low->at[k] = target.zone && !k ? s->v->pair->zero : tp_min(low[0].at[k], low[1].at[k]);
        high->at[k] = tp_max(high[0].at[k], high[1].at[k]);
    }
    tp_nearness n = tp_nearness_of(s->v, target, *low, *high, s->v->pair->zero);
    const tp_zone_form *other = target.zone ? target.zone->form : NULL;
    bool is_barrel = s->zone->form->kind == TP_BARREL;
    if (target.facet || (other && other->is_flat)) {
        offer(s, key, solved(s, as_on_flat(s, middle_of(s)), 0), NULL, n);
    } else if (other && other->faces_in && is_barrel) {
        tp_expr x[2];
        for (int i = 0; i < 2; i++) x[i] = solved(s, as_on_flat(s, i ? s->high : s->low), NEWTON_STEPS);
        for (key.index = 0; key.index < 2; key.index++) offer(s, key, x[key.index], x[!key.index], n);
    } else {
        tp_expr x = across_axes(s), second = is_barrel ? as_on_flat(s, middle_of(s)) : x;
        if (is_barrel) x = tp_select(tp_lt(gap_at(s, second).at[0], gap_at(s, x).at[0]), second, x);
        offer(s, key, solved(s, x, s->zone->form->kind == TP_CONE && is_straight(target) ? 0 : NEWTON_STEPS), NULL, n);
    }
}

void tp_probe_along_axis(const tp_probing *v, const tp_zone *zone) {
    int rank = rank_of(zone->form), id = tp_index_of(v->own, zone), cap = v->own->cap[id];
    if (!rank) return;
    bool is_barrel = zone->form->kind == TP_BARREL;
    sweep s = sweep_of(v, zone);
    for (int i = 0; i < v->other->n_zones; i++) {
        const tp_zone_form *form = v->other->zones[i].form;
        int other = rank_of(form);
        if (!tp_is_face(form) || (other ? other + v->side > rank : !is_barrel)) continue;
        bool shares = form->is_flat || (form->kind == TP_GROOVE && form->is_centred);
        int target = form->is_flat ? -1 - (form->normal[0].y > 0) : i;
        meet(&s, (tp_target){.zone = &v->other->zones[i]},
             (tp_point_key){shares ? TP_ON_FACES : TP_ON_FLANK, shares ? cap : id, target, 0});
    }
    for (int i = 0; is_barrel && i < v->other->n_facets; i++)
        meet(&s, (tp_target){.facet = &v->other->facets[i]}, (tp_point_key){TP_ON_FACES, cap, 0, 0});
    for (int i = 0; i < v->other->n_creases; i++) {
        const tp_crease *edge = &v->other->creases[i];
        meet(&s, (tp_target){.crease = edge},
             is_barrel ? (tp_point_key){TP_ON_FACES, cap, 0, 0} : (tp_point_key){TP_ON_FLANK, id, edge->group, 0});
    }
}
