/* A ring against the other side's faces and edges. Its gap to each vanishes with a quadratic in (cos, sin) of its
 * angle, which has up to two minima. Those are found in closed form, and polished by Newton's method. */
#include "geometry/turned/circle.h"
#include "geometry/turned/pairing.h"

enum { POLISHING_STEPS = 2, BARREL_SEEDINGS = 2 };
/* Sharp edges within this angle are parallel, and have no common normal; and that of rounded ones is taken from their
 * centres within the second [rad]. */
static const double PARALLEL = 1e-5, NEARLY_PARALLEL = 1e-2;
/* A crossing may be off its common normal by this share of its gap, while it is being found. */
static const double UNSETTLED = 0.05;
/* A compliant crossing may lean by so many overlaps over the ring's radius. */
static const double LEAN_UNDER_LOAD = 4;
/* Between level flats it comes in as its relief goes from the first number of overlaps to the second. */
static const double SLIGHT_CROSSING = 1, FULL_CROSSING = 8;
/* Radii within the first share of each other may fit; or within the second, if they vary. */
static const double FIT = 1e-3, VARYING_FIT = 0.05;
/* A clearance below this share of the radius is none. */
static const double NO_PLAY = 1e-4;

typedef struct ring {
    const tp_probing *v;
    const tp_zone *zone;
    tp_target target;
    tp_vec centre;
    tp_expr radius;
} ring;

static tp_probe probe_at(const ring *r, tp_vec e) {
    return tp_probe_of_zone(r->v, r->zone, tp_from_meridian(e, r->v->axes[0], r->v->axes[1]));
}

/* way . (P - from) */
static tp_harmonic along(const ring *r, tp_vec way, tp_vec from) {
    return (tp_harmonic){tp_dot(way, tp_vec_sub(r->centre, from)),
                         tp_vec_scale(r->radius, tp_rz(tp_dot(way, r->v->axes[0]), tp_dot(way, r->v->axes[1])))};
}

static tp_harmonic coordinate(const ring *r, int k, tp_expr from) {
    tp_vec way = tp_mat_identity(from->graph).row[k];
    return along(r, way, tp_vec_scale(from, way));
}

static void add_squared_radius(const ring *r, tp_quadratic *form, tp_expr weight) {
    for (int k = 0; k < 2; k++) tp_add_square(form, weight, coordinate(r, k, r->v->pair->zero));
}

static bool is_edge(tp_target target) { return target.crease || (target.zone && !tp_is_face(target.zone->form)); }

/* Of the squared distance from a straight edge. */
static tp_circle_form form_of_line(const ring *r) {
    const tp_crease *edge = r->target.crease;
    tp_quadratic form = tp_linear_form(tp_vec_zero(r->radius->graph));
    tp_vec out = tp_unit(tp_vec_add(edge->normal[0], edge->normal[1]));
    tp_harmonic aside = along(r, tp_cross(edge->direction, out), edge->end[0]);
    tp_add_square(&form, r->v->pair->one, aside);
    tp_add_square(&form, r->v->pair->one, along(r, out, edge->end[0]));
    return tp_principal_form(&form, aside.swing);
}

/* Of the equation of the zone's torus, grown by a ball: (|P|^2 + c^2 - radius^2)^2 = 4 c^2 r^2. */
static tp_circle_form form_of_torus(const ring *r, tp_expr ball) {
    const tp_zone *zone = r->target.zone;
    const tp_zone_form *kind = zone->form;
    tp_expr zero = r->v->pair->zero, c = zone->centre.at[0], radius = tp_add(zone->radius, ball);
    tp_vec hub = tp_vec_of(zero, zero, zone->centre.at[1]), up = coordinate(r, 2, zero).swing;
    tp_harmonic squared = along(r, tp_vec_sub(r->centre, hub), hub);
    tp_quadratic form = tp_linear_form(kind->is_centred ? tp_vec_neg(squared.swing) : tp_vec_zero(zero->graph));
    if (kind->is_centred) return tp_principal_form(&form, up);
    tp_expr sense =
        tp_select(tp_is_negative(tp_scale(kind->kind == TP_GROOVE ? -1 : 1, c)), tp_like(c, -1), tp_like(c, 1));
    squared.mean = tp_fma(tp_sub(c, radius), tp_add(c, radius), tp_fma(r->radius, r->radius, squared.mean));
    squared.swing = tp_vec_scale(tp_like(c, 2), squared.swing);
    tp_add_square(&form, sense, squared);
    add_squared_radius(r, &form, tp_mul(tp_scale(-4, sense), tp_square(c)));
    if (!is_edge(r->target)) return tp_principal_form(&form, tp_vec_add(up, tp_left_of(up)));
    tp_vec out = tp_vec_scale(tp_inverse(tp_scale(2, c)), squared.swing);
    return tp_principal_form(&form, tp_from_meridian(tp_left_of(tp_middle_normal(zone)), out, up));
}

/* Of the cone's equation, likewise. */
static tp_circle_form form_of_cone(const ring *r, tp_expr ball) {
    const tp_zone *zone = r->target.zone;
    tp_vec normal = zone->normal[0];
    tp_expr sense = tp_like(r->radius, zone->form->faces_in ? -1 : 1);
    tp_harmonic z = coordinate(r, 2, r->v->pair->zero);
    tp_quadratic form = tp_linear_form(tp_vec_zero(sense->graph));
    tp_expr offset = tp_add(tp_dot(normal, zone->end[0]), ball);
    tp_add_square(&form, tp_neg(sense),
                  (tp_harmonic){tp_fma(normal.at[1], z.mean, tp_neg(offset)), tp_vec_scale(normal.at[1], z.swing)});
    add_squared_radius(r, &form, tp_mul(sense, tp_square(normal.at[0])));
    return tp_principal_form(&form, tp_vec_add(z.swing, tp_left_of(z.swing)));
}

/* A barrel's torus has a second sheet, which misleads the ring from afar. Its squared distance from the arc's centre is
 * |P|^2 + c^2 + 2 |c| r, in which 2 r is near r^2 / r0 + r0 about the radius r0 of a point of the ring. */
static tp_circle_form form_of_distant_barrel(const ring *r, tp_vec point) {
    tp_expr zero = r->v->pair->zero;
    tp_vec radial, centre = r->target.zone->centre, hub = tp_vec_of(zero, zero, centre.at[1]);
    tp_expr near = tp_max(tp_in_meridian(point, &radial).at[0], r->v->pair->slack);
    tp_quadratic form = tp_linear_form(along(r, tp_vec_sub(r->centre, hub), hub).swing);
    add_squared_radius(r, &form, tp_div(tp_abs(centre.at[0]), tp_scale(2, near)));
    return tp_principal_form(&form, coordinate(r, 2, zero).swing);
}

static tp_circle_form form_of(const ring *r, tp_expr ball) {
    if (r->target.crease) return form_of_line(r);
    return (r->target.zone->form->kind == TP_CONE ? form_of_cone : form_of_torus)(r, ball);
}

/* From the line or the circle that an edge's ball follows. */
typedef struct offset {
    tp_vec from, tangent, facing, leaving[2];
    tp_expr radius, tightness; /* the ball's; and 1, or the circle's radius over the point's */
} offset;

static offset offset_of(const ring *r, tp_vec p) {
    const tp_crease *edge = r->target.crease;
    if (edge) {
        tp_vec from = tp_vec_sub(p, edge->end[0]);
        return (offset){tp_vec_fma(tp_neg(tp_dot(from, edge->direction)), edge->direction, from),
                        edge->direction,
                        tp_unit(tp_vec_add(edge->normal[0], edge->normal[1])),
                        {edge->leaving[0], edge->leaving[1]},
                        r->v->other->rounding,
                        r->v->pair->one};
    }
    const tp_zone *zone = r->target.zone;
    tp_vec radial, at = tp_in_meridian(p, &radial), axis = tp_vec_constant(r->radius->graph, 0, 0, 1);
    return (offset){tp_from_meridian(tp_vec_sub(at, zone->centre), radial, axis),
                    tp_left_of(radial),
                    tp_from_meridian(tp_middle_normal(zone), radial, axis),
                    {tp_from_meridian(tp_left_of(tp_vec_neg(zone->normal[0])), radial, axis),
                     tp_from_meridian(tp_left_of(zone->normal[1]), radial, axis)},
                    zone->radius,
                    tp_div(zone->centre.at[0], at.at[0])};
}

/* The first and second derivatives by the angle, over the ring's radius: of the gap to a face, or of half the squared
 * distance from an edge's core. */
static tp_vec slopes_at(const ring *r, tp_vec e) {
    tp_probe probe = probe_at(r, e);
    if (is_edge(r->target)) {
        offset o = offset_of(r, probe.centre);
        tp_expr across = tp_fms(o.tightness, tp_square(tp_dot(probe.tangent, o.tangent)), r->v->pair->one);
        return tp_rz(tp_dot(o.from, probe.tangent), tp_fma(r->radius, across, tp_neg(tp_dot(o.from, probe.radial))));
    }
    tp_sight s = tp_see(r->v, r->target, probe.centre);
    tp_expr bend = r->v->pair->zero;
    for (int k = 0; k < 2; k++) bend = tp_fma(s.bend[k], tp_square(tp_dot(s.along[k], probe.tangent)), bend);
    return tp_rz(tp_dot(s.normal, probe.tangent), tp_fma(r->radius, bend, tp_neg(tp_dot(s.normal, probe.radial))));
}

/* Each step turns by atan(f' / f''), which is exact for a sine, and by 45 degrees at most. */
static tp_vec polished(const ring *r, tp_vec e) {
    for (int i = 0; i <= POLISHING_STEPS; i++) {
        if (i == POLISHING_STEPS) e = tp_rz(tp_frozen(e.at[0]), tp_frozen(e.at[1]));
        tp_vec f = slopes_at(r, e);
        tp_expr turn = tp_div(f.at[0], tp_above_zero(tp_max(f.at[1], tp_abs(f.at[0]))));
        e = tp_safe_unit(tp_vec_fma(tp_neg(turn), tp_left_of(e), e));
    }
    return e;
}

/* A flat has its one minimum in closed form. */
static tp_vec lowest_on_flat(const ring *r) {
    const tp_zone *zone = r->target.zone;
    tp_vec normal =
        zone ? tp_vec_of(r->v->pair->zero, r->v->pair->zero, zone->normal[0].at[1]) : r->target.facet->normal;
    tp_vec e, down = tp_vec_neg(along(r, normal, r->centre).swing);
    tp_in_meridian(down, &e);
    return e;
}

/* The least sine by which an edge of the ring rises from the target, where slices lie beside it; else 1. */
static tp_expr rise_beside_slices(const ring *r, const tp_probe *probe, tp_vec normal) {
    const tp_probing *v = r->v;
    tp_expr least = v->pair->one;
    for (int end = 0; end < 2; end++) {
        int next = r->zone->form->next[end];
        tp_expr rise = tp_dot(probe->edges[end], normal);
        if (tp_is_sliced(v->own, next, r->target) ||
            (r->target.zone &&
             tp_is_sliced(v->other, tp_index_of(v->other, r->target.zone), (tp_target){.zone = &v->own->zones[next]})))
            least = tp_min(rise, least);
    }
    return least;
}

/* Whether it is a bore or a shaft. `form` may be NULL. */
static bool is_straight(const tp_zone_form *form) {
    return form && form->kind == TP_CONE && fabs(form->normal[0].y) <= FIT;
}

/* Where it has none to speak of, the fixed points hold it. */
static tp_expr play_in_bore(const ring *r) {
    const tp_zone *zone = r->target.zone;
    const tp_zone_form *own = r->zone->form, *other = zone ? zone->form : NULL;
    tp_expr far = r->v->pair->far;
    if (!other || !is_straight(other) || !(other->faces_in || own->faces_in)) return far;
    tp_expr between = tp_scale(other->faces_in ? 1 : -1, tp_sub(zone->end[0].at[0], r->radius));
    tp_expr play = tp_sub(between, r->zone->radius);
    return tp_select(tp_gt(play, tp_scale(NO_PLAY, r->radius)), play, far);
}

static tp_approach faded_on_face(const ring *r, const tp_probe *probe, uint64_t borders) {
    tp_sight sight = tp_see(r->v, r->target, probe->centre);
    tp_approach a = tp_approach_of(r->v, probe, &sight);
    tp_fence_lean(r->v, probe, &sight, &a);
    tp_fade_at_borders(r->v, probe, &sight, borders, &a);
    return a;
}

/* Whether a line contact on it has a point at each end, which passes from one side's rim to the other's. */
static bool has_line_ends(const ring *r, const tp_zone_form *form) {
    return r->v->pair->model == TP_GIVEN_STIFFNESS && form->kind == TP_CONE && !form->is_flat;
}

/* A bit for each border of the target at which its own rim takes over such an end. */
static uint64_t borders_that_take_over(const ring *r) {
    const tp_zone *own = r->v->own->zones, *zone = r->target.zone;
    const int *next = r->zone->form->next;
    if (!zone || !has_line_ends(r, zone->form) ||
        !(has_line_ends(r, own[next[0]].form) || has_line_ends(r, own[next[1]].form)))
        return 0;
    uint64_t bits = 0;
    for (int end = 2; end--;)
        if (zone->form->next[end] >= 0)
            bits = bits << 1 | (r->v->other->zones[zone->form->next[end]].form->kind == TP_RING);
    return bits;
}

static void fade_between_line_ends(const ring *r, const tp_probe *probe, tp_approach *a) {
    const tp_zone *other = r->target.zone;
    if (!other || other->form->kind != TP_RING || (other->form->is_sharp && r->zone->form->is_sharp)) return;
    offset o = offset_of(r, probe->centre);
    for (int i = 0; i < 4; i++)
        if (has_line_ends(r, r->v->own->zones[r->zone->form->next[i / 2]].form) &&
            has_line_ends(r, r->v->other->zones[other->form->next[i % 2]].form))
            tp_fade_between_flanks(r->v, o.from, (tp_vec[]){probe->edges[i / 2], o.leaving[i % 2]}, a);
}

static tp_approach on_face(const ring *r, tp_vec e, tp_expr *distance) {
    tp_probe probe = probe_at(r, e);
    tp_approach a = tp_approach_target(r->v, &probe, r->target);
    if (distance) *distance = tp_distance_within(r->v->pair, &a);
    if (borders_that_take_over(r)) a = faded_on_face(r, &probe, borders_that_take_over(r));
    fade_between_line_ends(r, &probe, &a);
    if (distance) {
        a.play = play_in_bore(r);
        a.relief = tp_mul(r->radius, tp_abs(slopes_at(r, e).at[1]));
    }
    tp_yield_to_slices(r->v->pair, rise_beside_slices(r, &probe, tp_see(r->v, r->target, probe.centre).normal), &a);
    return a;
}

static bool has_flat(const tp_turned_side *side, const tp_zone *zone) {
    return side->zones[zone->form->next[0]].form->is_flat || side->zones[zone->form->next[1]].form->is_flat;
}

/* Of a ring of one side that lies on a flat of the other. */
static tp_graded relief_on_flat(const ring *r, bool is_own, tp_vec flat) {
    const tp_probing *v = r->v;
    tp_vec axis = is_own ? v->axes[2] : tp_vec_constant(r->radius->graph, 0, 0, 1), across = tp_cross(axis, flat);
    tp_expr radius = is_own ? r->radius : r->target.zone->centre.at[0], sine = tp_safe_norm(across);
    tp_graded relief = tp_ungraded(tp_mul(radius, sine));
    int side = is_own ? v->side : !v->side;
    relief.by.by_turn[!side] =
        tp_mat_vec(v->other->axes, tp_vec_scale(tp_div(tp_mul(radius, tp_dot(axis, flat)), sine), across));
    relief.by.by_turn[side] = tp_vec_neg(relief.by.by_turn[!side]);
    return relief;
}

/* The rims of two flats that lie on each other leave their load to the fixed points, until they cross at an angle. */
static void fade_along_rim(const ring *r, const tp_probe *probe, tp_approach *a) {
    const tp_probing *v = r->v;
    const tp_zone *other = r->target.zone;
    if (!tp_is_compliant(v->pair) || !other || !has_flat(v->own, r->zone) || !has_flat(v->other, other) ||
        r->zone->form->faces_out != other->form->faces_out)
        return;
    tp_graded relief = relief_on_flat(r, true, tp_vec_constant(r->radius->graph, 0, 0, 1));
    /* 2 R (1 - cos) of their angle, by the law of cosines. */
    tp_vec off = tp_rz(r->centre.at[0], r->centre.at[1]);
    tp_expr wider = tp_sub(other->centre.at[0], r->radius), per_radius = tp_inverse(other->centre.at[0]);
    tp_graded bow = tp_graded_at(v, a, tp_vec_sub(r->centre, probe->centre),
                                 tp_mul(per_radius, tp_fms(wider, wider, tp_dot(off, off))),
                                 tp_vec_scale(tp_scale(2, per_radius), off));
    tp_graded lost = tp_graded_product(tp_complement(tp_share_of_deepest(relief, a)),
                                       tp_complement(tp_rising(bow, a, SLIGHT_CROSSING, FULL_CROSSING)));
    a->share = tp_graded_product(a->share, tp_complement(lost));
    tp_expr is_slight = tp_fms(tp_like(a->gap, SLIGHT_CROSSING), a->gap, tp_sub(v->pair->slack, bow.value));
    tp_fence_in(a, tp_min(tp_short_of_relief(v->pair, relief.value, a), is_slight));
}

/* A compliant crossing that leans into a flat leaves its dent to the ring's deepest point there, and keeps the share
 * that this lacks. Gives the sine by which it may lean past one end of either edge. */
static tp_expr lean_under_load(const ring *r, int edge, tp_expr rise, tp_expr sine, tp_approach *a) {
    const tp_probing *v = r->v;
    const tp_turned_side *side = edge < 2 ? v->own : v->other;
    const tp_zone *zone = edge < 2 ? r->zone : r->target.zone;
    const tp_zone *next = zone ? &side->zones[zone->form->next[edge % 2]] : NULL;
    if (next && !next->form->is_flat) return v->pair->zero;
    tp_expr lean = tp_div(tp_scale(LEAN_UNDER_LOAD, tp_positive_part(tp_neg(a->gap))), r->radius);
    if (edge < 2 && r->target.crease) return tp_min(lean, tp_scale(TP_LEAN, sine)); /* a line has no deepest point */
    tp_vec flat = edge < 2 ? v->axes[2]
                  : next   ? tp_vec_constant(lean->graph, 0, 0, 1)
                           : r->target.crease->normal[edge % 2];
    tp_expr leans = tp_number(tp_is_negative(tp_offset(rise, TP_EXACTLY)));
    tp_graded lost = tp_graded_product(tp_share_of_deepest(relief_on_flat(r, edge >= 2, flat), a), tp_ungraded(leans));
    a->share = tp_graded_product(a->share, tp_complement(lost));
    /* Their common normal tilts further than they do. */
    return tp_min(tp_div(lean, sine), tp_like(lean, TP_LEAN));
}

/* Gives the sine within which both sides lie on each other there, where one is a flank; else 1. */
static tp_expr fence_crossing_lean(const ring *r, const tp_probe *probe, const offset *o, tp_vec normal, tp_expr sine,
                                   tp_approach *a) {
    const tp_turned_pair *pair = r->v->pair;
    tp_expr most = tp_offset(tp_max(tp_dot(probe->facing, normal), tp_neg(tp_dot(o->facing, normal))), -TP_LEAN);
    tp_expr rises[2] = {pair->one, pair->one}, beside_flank = pair->one;
    for (int i = 0; i < 4; i++) {
        const tp_turned_side *side = i < 2 ? r->v->own : r->v->other;
        const tp_zone *zone = i < 2 ? r->zone : r->target.zone;
        int next = zone ? zone->form->next[i % 2] : -1;
        tp_expr rise = i < 2 ? tp_dot(probe->edges[i], normal) : tp_neg(tp_dot(o->leaving[i % 2], normal));
        tp_expr lean = tp_scale(TP_LEAN, sine), least = tp_like(rise, TP_HANDOVER);
        if (next < 0 || side->zones[next].form->kind == TP_CONE) {
            if (tp_is_compliant(pair)) lean = lean_under_load(r, i, rise, sine, a);
            least = tp_offset(lean, TP_EXACTLY);
        }
        most = tp_max(tp_neg(tp_add(rise, least)), most);
        tp_expr past = tp_past_sharp_end(side, zone, i % 2, rise, a->gap);
        if (past) tp_fence_in(a, past);
        rises[i / 2] = tp_min(rise, rises[i / 2]);
        if (next >= 0 && side->flank[next] >= 0) beside_flank = tp_min(rise, beside_flank);
    }
    tp_fence_in(a, tp_mul(most, pair->size));
    return tp_max(beside_flank, tp_max(rises[0], rises[1]));
}

/* Where two edges cross, their common normal is across both. `side` is NULL, or tells the way in which a sharp ring
 * must pass the edge. */
static tp_approach on_edge(const ring *r, tp_vec e, tp_expr side, tp_expr *distance) {
    const tp_turned_pair *pair = r->v->pair;
    tp_probe probe = probe_at(r, e);
    offset o = offset_of(r, probe.centre);
    tp_sight s = tp_see(r->v, r->target, probe.centre);
    tp_vec across = tp_cross(probe.tangent, o.tangent);
    tp_expr sine = tp_safe_norm(across), is_sharp = tp_not(tp_is_positive(tp_add(o.radius, probe.radius)));
    tp_expr is_against = tp_is_negative(tp_dot(across, tp_vec_sub(o.facing, probe.facing))), apart = s.distance;
    across = tp_vec_scale(tp_div(tp_select(is_against, tp_neg(pair->one), pair->one), sine), across);
    s.normal = tp_vec_select(tp_or(is_sharp, tp_gt(sine, tp_like(sine, NEARLY_PARALLEL))), across, s.normal);
    tp_expr height = tp_dot(s.normal, o.from);
    s.distance = tp_sub(height, o.radius);
    tp_approach a = tp_approach_of(r->v, &probe, &s);
    a.relief = tp_mul(r->radius, tp_square(sine));

    tp_expr past_ends = tp_neg(pair->far);
    /* At an edge's end, the face beyond is the rival. */
    tp_expr rival =
        tp_select(is_sharp, tp_fma(tp_like(sine, 2), pair->slack, tp_positive_part(tp_neg(height))), pair->zero);
    for (const tp_rim *end = s.borders + 2; r->target.crease && end < s.borders + s.n_borders; end++) {
        tp_expr past = tp_neg(tp_add(end->inside, pair->slack));
        past_ends = tp_max(past, past_ends);
        tp_fence_in(&a, tp_beyond_seam(pair, tp_seam_at(r->v, &s, end, probe.centre), end, a.gap, tp_add(past, rival)));
    }
    tp_expr rise = fence_crossing_lean(r, &probe, &o, s.normal, sine, &a);
    tp_expr astray = tp_safe_norm(tp_vec_fma(tp_neg(height), s.normal, o.from));
    tp_fence_in(&a, tp_sub(astray, tp_fma(tp_like(sine, UNSETTLED), tp_abs(height), pair->slack)));
    tp_expr skew = tp_max(tp_sub(tp_neg(height), a.relief), tp_mul(tp_offset(tp_neg(sine), PARALLEL), pair->size));
    if (side) {
        tp_vec over = r->target.crease ? tp_cross(o.tangent, o.facing) : tp_cross(o.facing, o.tangent);
        skew = tp_max(tp_mul(tp_mul(side, pair->size), tp_dot(probe.tangent, over)), skew);
    }
    tp_fence_in(&a, tp_select(is_sharp, skew, tp_neg(pair->far)));
    /* Sharp edges that are parallel touch at no point of their own, but may be the nearest. */
    *distance =
        tp_min(tp_distance_within(pair, &a), tp_select(tp_and(is_sharp, tp_is_negative(past_ends)), apart, pair->far));
    tp_yield_to_slices(pair, rise, &a);
    fade_between_line_ends(r, &probe, &a);
    fade_along_rim(r, &probe, &a);
    return a;
}

static bool has_normal(const tp_zone_form *form, tp_xy normal) {
    return tp_xy_cross(form->normal[0], normal) > -TP_LEAN && tp_xy_cross(normal, form->normal[1]) > -TP_LEAN &&
           tp_xy_dot(tp_xy_plus(form->normal[0], 1, form->normal[1]), normal) > -TP_LEAN;
}

/* Whether the ring can touch the target all round, in some row. */
static bool may_conform(const ring *r) {
    const tp_zone_form *own = r->zone->form, *other = r->target.zone ? r->target.zone->form : NULL;
    if (r->target.crease) return false;
    tp_xy normal = other ? other->normal[0] : (tp_xy){0, 1};
    if ((!other || other->kind == TP_CONE) && !has_normal(own, (tp_xy){-normal.x, normal.y}) &&
        !has_normal(own, (tp_xy){-normal.x, -normal.y}))
        return false;
    if (!other || other->is_flat || other->is_centred) return true;
    if (own->is_sharp && other->is_sharp) return false;
    if (!(own->faces_in && other->faces_out) && !(own->faces_out && other->faces_in)) return false;
    double radius = own->end[0].x - own->radius * own->normal[0].x;
    bool varies = !tp_is_constant(r->radius) || !tp_is_constant(r->target.zone->end[0].at[0]);
    double reach =
        own->radius + (other->kind == TP_CONE ? 0 : fabs(other->radius)) + (varies ? VARYING_FIT : FIT) * radius;
    /* A compliant fit may be a press fit. */
    double press = tp_is_compliant(r->v->pair) ? VARYING_FIT * radius : 0;
    return radius + reach + (other->faces_out ? press : 0) >= tp_lower(other->end[0].x, other->end[1].x) &&
           radius - reach - (other->faces_in ? press : 0) <= tp_higher(other->end[0].x, other->end[1].x);
}

static tp_approach fixed_point_at(const void *context, tp_vec way) {
    const ring *r = context;
    if (!tp_is_compliant(r->v->pair) || (r->target.zone && !r->target.zone->form->is_flat))
        return on_face(r, way, NULL);
    tp_probe probe = probe_at(r, way);
    tp_approach a = faded_on_face(r, &probe, UINT64_MAX);
    /* Two flats touch over an area, of which Hertz says nothing. */
    if (has_flat(r->v->own, r->zone)) a.corner = tp_boolean(r->radius->graph, true);
    return a;
}

static void offer_fixed_points(const ring *r, tp_approach *deepest, int count, tp_nearness n) {
    const tp_probing *v = r->v;
    const tp_zone_form *other = r->target.zone ? r->target.zone->form : NULL;
    tp_circlet c = {fixed_point_at, r, .radius = r->radius, .is_bore = tp_boolean(r->radius->graph, is_straight(other)),
                    .astray = v->pair->zero};
    if (other && !other->is_flat && !other->is_centred) {
        tp_vec off = tp_rz(r->centre.at[0], r->centre.at[1]), tilt = tp_rz(v->axes[2].at[0], v->axes[2].at[1]);
        c.astray = tp_fma(r->radius, tp_dot(tilt, tilt), tp_div(tp_dot(off, off), r->radius));
    }
    tp_offer_circlet(v, (tp_point_key){.probe = tp_index_of(v->own, r->zone), .target = -1}, &c, deepest, count, n);
}

/* A form is exact where the gap is 0. Further off, the distance is sought again with the ball grown by the gap at `e`.
 * Any place within its fences bounds the distance from above. */
static tp_expr distance_from_afar(const ring *r, tp_vec e, int index, tp_expr known) {
    const tp_zone *zone = r->target.zone;
    if (!zone || zone->form->is_centred) return known;
    bool is_barrel = zone->form->kind == TP_BARREL;
    for (int i = 0; i < (is_barrel ? BARREL_SEEDINGS : 1); i++) {
        tp_vec centre = probe_at(r, e).centre;
        tp_circle_form form = is_barrel ? form_of_distant_barrel(r, centre)
                                        : form_of(r, tp_max(tp_see(r->v, r->target, centre).distance, r->zone->radius));
        e = tp_minimum_on(&form, tp_select(form.has_two, tp_like(form.g, index ? -1 : 1), tp_lowest_side(&form)));
    }
    tp_expr distance;
    e = polished(r, e);
    if (is_edge(r->target))
        on_edge(r, e, NULL, &distance);
    else
        on_face(r, e, &distance);
    return tp_lower_from_afar(r->v->pair, known, distance);
}

/* Each point has the minimum on its own side. Where there is only one, both follow it and one of them exists, so that
 * no point jumps under load. Sharp edges that cross always keep to their sides. Gives their number. */
static int find_minima(const ring *r, tp_approach found[2], tp_expr distances[2]) {
    const tp_turned_pair *pair = r->v->pair;
    const tp_zone_form *own = r->zone->form, *other = r->target.zone ? r->target.zone->form : NULL;
    if (!other && !r->target.facet && !r->target.crease) return 0; /* an apex probes the ring instead */
    if (r->target.facet || (other && other->is_flat)) {
        found[0] = on_face(r, lowest_on_flat(r), distances);
        return 1;
    }
    tp_circle_form form = form_of(r, r->zone->radius);
    int count = other && other->is_centred ? 1 : 2;
    bool by_side =
        is_edge(r->target) && own->is_sharp && (other ? other->is_sharp : tp_is_value(r->v->other->rounding, 0));
    tp_vec e[2];
    for (int i = 0; i < count; i++) {
        tp_expr own_side = i ? tp_neg(pair->one) : pair->one, side = tp_lowest_side(&form);
        if (count == 2) side = by_side ? own_side : tp_select(form.has_two, own_side, side);
        e[i] = polished(r, tp_minimum_on(&form, side));
        found[i] = is_edge(r->target) ? on_edge(r, e[i], by_side ? side : NULL, &distances[i])
                                      : on_face(r, e[i], &distances[i]);
        distances[i] = distance_from_afar(r, e[i], i, distances[i]);
    }
    for (int i = 0; count == 2 && !by_side && i < 2; i++) {
        tp_expr alone = tp_offset(tp_scale(i ? 1 : -1, tp_claim_of_first(&form, e[i])), -TP_FENCE_SLACK);
        tp_expr merged =
            i ? tp_offset(tp_neg(tp_safe_norm(tp_vec_sub(e[0], e[1]))), TP_SAME_ANGLE / 2) : tp_neg(pair->one);
        tp_fence_in(&found[i], tp_mul(tp_select(form.has_two, merged, alone), pair->size));
    }
    return count;
}

static void meet(ring *r, tp_target target, tp_point_key key) {
    r->target = target;
    tp_vec low, high;
    tp_circle_extent(r->v, r->zone->centre, &low, &high);
    tp_nearness n = tp_nearness_of(r->v, target, low, high, r->zone->radius);
    tp_approach found[2];
    tp_expr distances[2];
    int count = find_minima(r, found, distances);
    if (may_conform(r)) offer_fixed_points(r, found, count, n);
    for (key.index = 0; key.index < count; key.index++)
        tp_note_flanks(r->v, tp_offer(r->v, key, &found[key.index], distances[key.index], n), r->zone, target.zone);
}

/* Only what faces outwards can touch a flat or a hollow. Two rings meet once, from the first side. */
void tp_probe_with_ring(const tp_probing *v, const tp_zone *zone) {
    ring r = {v, zone, .centre = tp_vec_fma(zone->centre.at[1], v->axes[2], v->origin), .radius = zone->centre.at[0]};
    const tp_zone_form *own = zone->form;
    int id = tp_index_of(v->own, zone), cap = v->own->cap[id];
    for (int i = 0; i < v->other->n_zones; i++) {
        const tp_zone *other = &v->other->zones[i];
        const tp_zone_form *form = other->form;
        if (form->kind == TP_RING && !v->side)
            meet(&r, (tp_target){.zone = other}, (tp_point_key){TP_ON_EDGES, id, i, 0});
        if (!tp_is_face(form) || !(own->faces_out || form->faces_out)) continue;
        bool shares = form->is_flat || (form->kind == TP_GROOVE && form->is_centred);
        int target = form->is_flat ? -1 - (form->normal[0].y > 0) : i;
        meet(&r, (tp_target){.zone = other}, (tp_point_key){TP_ON_FACES, shares ? cap : TP_MOST_ZONES + id, target, 0});
    }
    for (int i = 0; own->faces_out && i < v->other->n_facets; i++)
        meet(&r, (tp_target){.facet = &v->other->facets[i]}, (tp_point_key){TP_ON_FACES, cap, 0, 0});
    for (int i = 0; i < v->other->n_creases; i++) {
        const tp_crease *edge = &v->other->creases[i];
        meet(&r, (tp_target){.crease = edge}, (tp_point_key){TP_ON_EDGES, id, own->faces_in ? i : edge->group, 0});
    }
}
