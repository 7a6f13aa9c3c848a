/* A face, an edge or a vertex as a point sees it; and a quick bound on how near a probe can be. */
#include "geometry/turned/pairing.h"

/* A point on an axis counts as this far off it, so that it has a direction [m]. */
static const double OFF_AXIS = 1e-30;
/* A face goes on into the solid past a valley, by this share of the shape's width at most. */
static const double PAST_VALLEY = 0.25;
/* A probe is near a target within this share of the pair's size. */
static const double NEAR = 0.5;

/* The sum of its ends' normals serves a slight arc, and their difference a half turn. */
tp_vec tp_middle_normal(const tp_zone *zone) {
    if (zone->form->kind == TP_CONE) return zone->normal[0];
    tp_vec across = tp_left_of(tp_vec_sub(zone->normal[0], zone->normal[1]));
    return tp_unit(tp_vec_fma(tp_like(zone->radius, zone->form->kind == TP_GROOVE ? -1 : 1), across,
                              tp_vec_add(zone->normal[0], zone->normal[1])));
}

tp_vec tp_in_meridian(tp_vec p, tp_vec *radial) {
    tp_vec across = tp_rz(tp_offset(p.at[0], OFF_AXIS), p.at[1]);
    tp_expr r = tp_safe_norm(across);
    *radial = tp_vec_scale(tp_inverse(r), across);
    return tp_rz(r, p.at[2]);
}

static tp_rim rim_of_zone(const tp_turned_side *side, const tp_zone *zone, int end, tp_vec p) {
    const tp_zone *next = &side->zones[zone->form->next[end]];
    tp_expr zero = tp_like(zone->radius, 0);
    tp_vec inward = tp_left_of(end ? tp_vec_neg(zone->normal[1]) : zone->normal[0]);
    tp_rim rim = {tp_dot(inward, tp_vec_sub(p, zone->end[end])), zero, zero, inward, NULL};
    if (zone->form->is_valley[end])
        rim.buried =
            tp_min(tp_scale(PAST_VALLEY, side->width), tp_scale(0.5, tp_norm(tp_vec_sub(next->end[1], next->end[0]))));
    else if (!tp_is_face(next->form))
        rim.slope = tp_select(tp_is_positive(next->radius), zero, tp_tan(tp_scale(0.5, next->turning)));
    return rim;
}

tp_sight tp_see_zone(const tp_turned_side *side, const tp_zone *zone, tp_vec p) {
    tp_expr zero = tp_like(zone->radius, 0);
    tp_vec from = tp_vec_sub(p, zone->centre);
    tp_sight s = {tp_dot(zone->normal[0], from), zone->normal[0], .bend = {zero}, .curvature = {zero},
                  .corner = tp_boolean(zero->graph, false)};
    if (zone->form->kind != TP_CONE) {
        double sense = zone->form->kind == TP_GROOVE ? -1 : 1;
        tp_expr length = tp_scale(sense, tp_safe_norm(from));
        s.distance = tp_sub(length, zone->radius);
        s.bend[0] = tp_inverse(length);
        s.normal = tp_vec_scale(s.bend[0], from);
        s.curvature[0] = tp_inverse(sense > 0 ? tp_above_zero(zone->radius) : zone->radius);
        s.behind = tp_scale(-sense, tp_dot(tp_middle_normal(zone), from));
        if (!tp_is_face(zone->form)) s.corner = tp_not(tp_is_positive(zone->radius));
    }
    for (int end = 0; end < 2; end++)
        if (zone->form->next[end] >= 0) s.borders[s.n_borders++] = rim_of_zone(side, zone, end, p);
    if (zone->form->next[0] < 0 && zone->form->next[1] < 0) s.behind = NULL;
    s.core = zone->centre;
    s.n_leaving = tp_is_face(zone->form) ? 0 : s.n_borders;
    return s;
}

/* A step may take a point round the axis by a share of its radius, where across it that is one of the pair's size. */
void tp_sweep_sight(const tp_probing *v, tp_sight *s, tp_expr r, tp_vec radial) {
    tp_vec axis = tp_vec_constant(r->graph, 0, 0, 1);
    tp_expr outward = s->normal.at[0];
    s->bend[1] = tp_div(outward, r);
    s->curvature[1] = tp_div(outward, tp_above_zero(tp_fms(s->distance, outward, r)));
    s->along[0] = tp_from_meridian(tp_left_of(s->normal), radial, axis);
    s->along[1] = tp_left_of(radial);
    s->normal = tp_from_meridian(s->normal, radial, axis);
    s->hoop = tp_vec_scale(tp_sqrt(tp_positive_part(tp_sub(v->pair->one, tp_div(v->pair->size, tp_scale(2, r))))),
                           s->along[1]);
    if (s->n_leaving) s->core = tp_from_meridian(s->core, radial, axis);
    for (int i = 0; i < s->n_borders; i++) s->borders[i].inward = tp_from_meridian(s->borders[i].inward, radial, axis);
}

static tp_sight level_sight(tp_expr distance, tp_vec normal) {
    tp_expr zero = tp_like(distance, 0);
    tp_vec none = tp_vec_zero(zero->graph);
    return (tp_sight){distance,     normal,       {none, none},
                      {zero, zero}, {zero, zero}, .corner = tp_boolean(zero->graph, false),
                      .hoop = none};
}

static void add_border(tp_sight *s, tp_expr inside, tp_vec inward, tp_expr slope) {
    s->borders[s->n_borders++] = (tp_rim){inside, tp_like(inside, 0), slope, inward, NULL};
}

static tp_sight see_facet(const tp_facet *facet, tp_expr rounding, tp_vec p) {
    tp_sight s = level_sight(tp_sub(tp_dot(facet->normal, p), tp_add(facet->offset, rounding)), facet->normal);
    for (int i = 0; i < facet->n_borders; i++) {
        const tp_plane *border = &facet->borders[i];
        add_border(&s, tp_sub(border->offset, tp_dot(border->normal, p)), tp_vec_neg(border->normal), facet->slopes[i]);
    }
    return s;
}

/* From a line or a point, with a border for each direction in which the surface leaves it. */
static tp_sight see_core(tp_vec from, tp_expr rounding, const tp_vec *leaving, int count) {
    tp_expr length = tp_safe_norm(from);
    tp_sight s = level_sight(tp_sub(length, rounding), tp_vec_scale(tp_inverse(length), from));
    s.bend[0] = tp_inverse(length);
    s.curvature[0] = tp_inverse(tp_above_zero(rounding));
    s.corner = tp_not(tp_is_positive(rounding));
    for (int i = 0; i < count; i++)
        add_border(&s, tp_neg(tp_dot(leaving[i], from)), tp_vec_neg(leaving[i]), tp_like(length, 0));
    s.n_leaving = count;
    return s;
}

static tp_sight see_crease(const tp_probing *v, const tp_crease *edge, tp_vec p) {
    tp_vec from = tp_vec_sub(p, edge->end[0]), h = edge->direction;
    tp_expr along = tp_dot(from, h), zero = tp_like(along, 0);
    tp_sight s = see_core(tp_vec_fma(tp_neg(along), h, from), v->other->rounding, edge->leaving, 2);
    s.along[0] = tp_cross(h, s.normal);
    s.along[1] = h;
    add_border(&s, along, h, zero);
    add_border(&s, tp_dot(tp_vec_sub(edge->end[1], p), h), tp_vec_neg(h), zero);
    s.is_none = edge->is_none;
    s.core = tp_vec_fma(along, h, edge->end[0]);
    for (int end = 0; end < 2; end++) s.borders[2 + end].goes_on = tp_edge_goes_on(v, edge, end);
    return s;
}

tp_sight tp_see(const tp_probing *v, tp_target target, tp_vec p) {
    tp_expr rounding = v->other->rounding;
    if (target.facet && target.facet->index) {
        const tp_facet facet = tp_facet_between(v->other, target.facet, p, p);
        return see_facet(&facet, rounding, p);
    }
    if (target.facet) return see_facet(target.facet, rounding, p);
    if (target.crease) return see_crease(v, target.crease, p);
    if (target.apex) {
        tp_sight s = see_core(tp_vec_sub(p, target.apex->at), rounding, target.apex->edges, target.apex->n_edges);
        s.curvature[1] = s.curvature[0];
        s.core = target.apex->at;
        return s;
    }
    tp_vec radial, at = tp_in_meridian(p, &radial);
    tp_sight s = tp_see_zone(v->other, target.zone, at);
    tp_sweep_sight(v, &s, at.at[0], radial);
    return s;
}

void tp_circle_extent(const tp_probing *v, tp_vec circle, tp_vec *low, tp_vec *high) {
    tp_vec centre = tp_vec_fma(circle.at[1], v->axes[2], v->origin), reach, radial;
    tp_expr radius = circle.at[0];
    for (int k = 0; k < 3; k++) reach.at[k] = tp_mul(radius, tp_safe_norm(tp_rz(v->axes[0].at[k], v->axes[1].at[k])));
    *low = tp_vec_sub(centre, reach);
    *high = tp_vec_add(centre, reach);
    if (!v->other->n_zones) return;
    tp_expr r = tp_in_meridian(centre, &radial).at[0];
    *low = tp_rz(tp_max(tp_sub(r, radius), tp_fma(radius, tp_abs(v->axes[2].at[2]), tp_neg(r))), low->at[2]);
    *high = tp_rz(tp_add(r, radius), high->at[2]);
}

tp_nearness tp_nearness_of(const tp_probing *v, tp_target target, tp_vec low, tp_vec high, tp_expr radius) {
    if (!v->other->width) return tp_always_near(v->pair);
    tp_vec least, most;
    if (target.zone) {
        tp_zone_extent(target.zone, &least, &most);
    } else if (target.facet) {
        least = target.facet->low, most = target.facet->high;
    } else {
        for (int k = 0; k < 3; k++) {
            least.at[k] = tp_min(target.crease->end[0].at[k], target.crease->end[1].at[k]);
            most.at[k] = tp_max(target.crease->end[0].at[k], target.crease->end[1].at[k]);
        }
    }
    tp_expr apart = NULL;
    for (int k = 0; k < (target.zone ? 2 : 3); k++) {
        tp_expr own = tp_max(tp_sub(least.at[k], high.at[k]), tp_sub(low.at[k], most.at[k]));
        apart = apart ? tp_max(own, apart) : own;
    }
    tp_expr bound = tp_sub(apart, tp_add(radius, v->other->rounding));
    return (tp_nearness){tp_lt(bound, tp_scale(NEAR, v->pair->size)), bound};
}
