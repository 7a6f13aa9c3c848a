/* A polytope's rounded edge that lies nearly level on a flat of a turned shape draws the patch out, by the law of
 * geometry/lying.h. That holds while the edge is on the flat for as far as it is pressed. */
#include "geometry/feature_pair.h"
#include "geometry/lying.h"
#include "geometry/turned/pairing.h"

/* The limit on an edge that leaves the flat, higher by `far_rise` [m]. It may press that far while it adds little. */
static tp_expr lying_in_part(tp_expr radius, tp_expr rise, tp_expr length, tp_expr far_rise) {
    tp_expr lean = tp_abs(rise);
    return tp_min(tp_lying_of_listed_edge(radius, lean, length, TP_LEAN),
                  tp_lying_of_edge(tp_like(rise, TP_NEVER_REACHED), tp_like(rise, 1), tp_positive_part(far_rise)));
}

tp_expr tp_lay_crease_on_flat(const tp_probing *v, const tp_probe *ring, int end, const tp_sight *crease,
                              tp_approach *a) {
    const tp_zone *flat = &v->own->zones[ring->zone->form->next[end]];
    tp_expr rise = tp_dot(ring->edges[end], crease->normal), cosine = tp_dot(ring->edges[end], crease->along[1]);
    tp_expr to_end = tp_select(tp_is_positive(cosine), crease->borders[3].inside, crease->borders[2].inside);
    tp_expr width = tp_abs(tp_sub(flat->end[1].at[0], flat->end[0].at[0]));
    cosine = tp_abs(cosine);
    tp_expr way = tp_min(to_end, tp_mul(width, tp_min(tp_scale(2, cosine), v->pair->one)));
    a->edge_radius = ring->radius;
    a->edge_rise[end] = rise;
    a->edge_length[end] = v->pair->far;
    return lying_in_part(ring->radius, rise, v->pair->far, tp_mul(tp_mul(way, cosine), rise));
}

/* How far an edge of this length goes from p before it leaves the flat; all of it, if it does not. */
static tp_expr way_on_flat(const tp_zone *flat, tp_vec p, tp_vec edge, tp_expr length) {
    tp_expr inner = tp_min(flat->end[0].at[0], flat->end[1].at[0]),
            outer = tp_max(flat->end[0].at[0], flat->end[1].at[0]);
    tp_vec at = tp_rz(p.at[0], p.at[1]);
    tp_expr nearest = tp_neg(tp_dot(at, edge)), aside = tp_fms(nearest, nearest, tp_dot(at, at));
    tp_expr way = tp_add(nearest, tp_sqrt(tp_above_zero(tp_sub(tp_square(outer), aside))));
    tp_expr hole = tp_sub(tp_square(inner), aside);
    tp_expr meets_hole = tp_and(tp_is_positive(inner), tp_is_positive(tp_min(hole, nearest)));
    return tp_min(tp_select(meets_hole, tp_sub(nearest, tp_sqrt(tp_above_zero(hole))), way), length);
}

void tp_lay_corner_on_flat(const tp_probing *v, const tp_probe *corner, const tp_sight *sight, tp_approach *a) {
    const tp_turned_pair *pair = v->pair;
    tp_vec radial, at = tp_in_meridian(corner->centre, &radial);
    for (const tp_zone *flat = v->other->zones; flat < v->other->zones + v->other->n_zones; flat++) {
        if (!flat->form->is_flat) continue;
        tp_sight own = tp_see_zone(v->other, flat, at);
        tp_expr off = tp_abs(tp_sub(own.distance, sight->distance));
        for (int k = 0; k < own.n_borders; k++) off = tp_max(tp_neg(own.borders[k].inside), off);
        tp_expr is_on = tp_and(tp_lt(off, pair->slack), tp_eq(sight->curvature[0], pair->zero)), sum = pair->zero;
        for (int i = 0; i < corner->n_edges; i++) {
            tp_expr length = corner->lengths[i], way = way_on_flat(flat, corner->centre, corner->edges[i], length);
            tp_expr rise = a->edge_rise[i] = tp_dot(corner->edges[i], sight->normal);
            tp_expr part = lying_in_part(corner->radius, rise, length, tp_mul(way, rise));
            sum = tp_add(sum, tp_select(tp_lt(way, length), part, pair->zero));
            a->edge_length[i] = tp_select(is_on, length, a->edge_length[i]);
        }
        a->edge_radius = corner->radius;
        a->lying = tp_select(is_on, sum, a->lying);
    }
}

tp_expr tp_length_of_edge(const tp_turned_pair *pair, const tp_turned_side *side, const tp_apex *apex, int edge) {
    tp_expr length = pair->zero;
    for (int i = 0; i < side->n_apexes; i++) {
        tp_vec to = tp_vec_sub(side->apexes[i].at, apex->at);
        tp_expr is_on_line = tp_lt(tp_norm(tp_cross(to, apex->edges[edge])), pair->slack);
        length = tp_max(tp_select(is_on_line, tp_dot(to, apex->edges[edge]), pair->zero), length);
    }
    return length;
}
