/* Where a side runs on into the rest of its solid. An edge is buried if a face that ends there would go on in the rest.
 * Such a face goes on a little past that border, so that its point has a history by the time that it takes the dent. */
#include "geometry/turned/pairing.h"

/* The rest is sought this share of the pair's size past a border. */
static const double PAST_BORDER = 1e-5;
/* A face goes on by so many overlaps. */
static const double GOES_ON = 8;
/* Only within this share of the size from a border could a point find a face that lies in a seam. */
static const double NEAR_BORDER = 0.02;
/* A straight flank is followed for up to so many of its lengths, to 1e-9 of those. */
static const double LONGEST_RUN = 256;
enum { HALVINGS = 38 };

static tp_expr is_in_rest(const tp_turned_side *side, tp_vec place) {
    return tp_is_negative(side->rest->height(side->rest->context, place));
}

static tp_expr leads_into_rest(const tp_turned_pair *pair, const tp_turned_side *side, tp_vec place, tp_vec way) {
    return is_in_rest(side, tp_vec_fma(tp_scale(PAST_BORDER, pair->size), way, place));
}

static tp_vec in_own_axes(const tp_probing *v, tp_vec way) {
    return tp_mat_vec((tp_mat){{v->axes[0], v->axes[1], v->axes[2]}}, way);
}

tp_expr tp_seam_margin(const tp_turned_pair *pair, tp_expr gap) {
    return tp_min(tp_fma(tp_like(gap, GOES_ON), tp_positive_part(tp_neg(gap)), pair->slack),
                  tp_scale(NEAR_BORDER, pair->size));
}

tp_expr tp_is_target_buried(const tp_probing *v, const tp_sight *s) {
    tp_expr is_buried = tp_boolean(s->distance->graph, false);
    for (int i = 0; v->other->rest && i < s->n_leaving; i++)
        is_buried = tp_or(is_buried, leads_into_rest(v->pair, v->other, s->core, s->borders[i].inward));
    return tp_and(s->corner, is_buried);
}

tp_expr tp_is_probe_buried(const tp_probing *v, const tp_probe *probe) {
    tp_expr is_buried = tp_boolean(probe->radius->graph, false);
    if (!v->own->rest) return is_buried;
    tp_vec place = in_own_axes(v, tp_vec_sub(probe->centre, v->origin));
    for (int i = 0; i < probe->n_edges; i++)
        is_buried =
            tp_or(is_buried, leads_into_rest(v->pair, v->own, place, tp_vec_neg(in_own_axes(v, probe->edges[i]))));
    return tp_and(tp_not(tp_is_positive(probe->radius)), is_buried);
}

/* `own` is a radial direction in its own axes. */
static tp_expr goes_on_at(const tp_probing *v, const tp_zone *zone, int end, tp_vec own) {
    int next = zone->form->next[end];
    if (!v->own->rest || next < 0 || tp_is_face(v->own->zones[next].form))
        return tp_boolean(zone->radius->graph, false);
    tp_vec axis = tp_vec_constant(zone->radius->graph, 0, 0, 1);
    tp_vec way = tp_left_of(end ? zone->normal[1] : tp_vec_neg(zone->normal[0]));
    return tp_and(tp_not(tp_is_positive(v->own->zones[next].radius)),
                  leads_into_rest(v->pair, v->own, tp_from_meridian(zone->end[end], own, axis),
                                  tp_from_meridian(way, own, axis)));
}

tp_expr tp_flank_goes_on(const tp_probing *v, const tp_zone *zone, int end, tp_vec radial) {
    return goes_on_at(v, zone, end, in_own_axes(v, radial));
}

tp_expr tp_edge_goes_on(const tp_probing *v, const tp_crease *edge, int end) {
    if (!v->other->rest) return tp_boolean(v->pair->size->graph, false);
    return tp_and(
        tp_not(tp_is_positive(v->other->rounding)),
        leads_into_rest(v->pair, v->other, edge->end[end], end ? edge->direction : tp_vec_neg(edge->direction)));
}

tp_seam tp_seam_at(const tp_probing *v, const tp_sight *s, const tp_rim *rim, tp_vec p) {
    const tp_turned_pair *pair = v->pair;
    tp_expr never = tp_boolean(pair->size->graph, false);
    if (rim->goes_on) return (tp_seam){rim->goes_on, never};
    if (!v->other->rest || tp_is_value(rim->slope, 0)) return (tp_seam){never, never};
    tp_vec foot = tp_vec_fma(tp_neg(s->distance), s->normal, p),
           at = tp_vec_fma(tp_neg(rim->inside), rim->inward, foot);
    tp_expr is_sharp = tp_is_positive(rim->slope), is_near = tp_lt(rim->inside, tp_scale(NEAR_BORDER, pair->size));
    tp_expr is_covered = tp_and(leads_into_rest(pair, v->other, at, tp_vec_add(s->normal, rim->inward)),
                                tp_or(tp_is_negative(rim->inside), leads_into_rest(pair, v->other, foot, s->normal)));
    return (tp_seam){tp_and(is_sharp, leads_into_rest(pair, v->other, at, tp_vec_neg(rim->inward))),
                     tp_when(tp_and(is_sharp, is_near), is_covered, never)};
}

tp_expr tp_beyond_seam(const tp_turned_pair *pair, tp_seam seam, const tp_rim *rim, tp_expr gap, tp_expr otherwise) {
    tp_expr beyond = tp_neg(tp_add(rim->inside, tp_seam_margin(pair, gap)));
    return tp_select(seam.is_covered, tp_max(beyond, tp_scale(NEAR_BORDER, pair->size)),
                     tp_select(seam.goes_on, beyond, otherwise));
}

tp_expr tp_flush_run(const tp_probing *v, const tp_zone *zone, int end) {
    tp_expr run = v->pair->zero, is_flush = tp_boolean(run->graph, true);
    if (!v->own->rest || zone->form->kind != TP_CONE) return run;
    for (int k = 0; k < 4; k++)
        is_flush = tp_and(
            is_flush, goes_on_at(v, zone, end, tp_vec_constant(run->graph, k % 2 ? 0 : k - 1, k % 2 ? k - 2 : 0, 0)));
    tp_vec way = tp_vec_sub(zone->end[end], zone->end[!end]), n = zone->normal[0];
    tp_vec x = tp_vec_constant(run->graph, 1, 0, 0), z = tp_vec_constant(run->graph, 0, 0, 1);
    double stride = LONGEST_RUN;
    for (int i = 0; i < HALVINGS && !tp_is_never(is_flush); i++) {
        tp_expr longer = tp_offset(run, stride /= 2);
        tp_vec place = tp_from_meridian(tp_vec_fma(longer, way, zone->end[end]), x, z);
        tp_expr is_on = tp_and(is_in_rest(v->own, place),
                               tp_not(leads_into_rest(v->pair, v->own, place, tp_from_meridian(n, x, z))));
        run = tp_select(is_on, longer, run);
    }
    return tp_select(is_flush, tp_mul(run, way.at[1]), v->pair->zero);
}
