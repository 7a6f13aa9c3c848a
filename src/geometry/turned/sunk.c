/* Shapes that start deep in each other may have no point within its fences. A place that is deep in both is sought
 * along their edges, and by projecting into each in turn. */
#include "geometry/turned/pairing.h"

#include "expr/scalar.h"

enum { SEEDS = 6, ROUNDS = 2, ON_A_RING = 12, ON_A_LINE = 4, HALVINGS = 3 };
/* A projection goes to the first share of the pair's size under the surface, and a place is deep from the second. */
static const double INSET = 0.15, DEEP = 0.04;

typedef struct depth {
    tp_expr height, score;
    tp_vec normal;
} depth;

static void take_if(tp_expr mask, depth own, depth *best) {
    *best = (depth){tp_select(mask, own.height, best->height), tp_select(mask, own.score, best->score),
                    tp_vec_select(mask, own.normal, best->normal)};
}

/* Along the ray from its centre, as far as that is across the surface. */
static depth depth_in_ellipsoid(const tp_expr radii[3], tp_vec p) {
    tp_vec slope;
    for (int k = 0; k < 3; k++) {
        p.at[k] = tp_div(tp_offset(p.at[k], TP_TINY), radii[k]);
        slope.at[k] = tp_div(p.at[k], radii[k]);
    }
    tp_expr size = tp_norm(p), per_slope = tp_inverse(tp_norm(slope));
    tp_expr height = tp_mul(tp_mul(size, tp_offset(size, -1)), per_slope);
    return (depth){height, height, tp_vec_scale(per_slope, slope)};
}

/* Beside its core's faces, a rounded polytope lies well within their planes. */
static depth depth_by_edges(const tp_turned_side *side, tp_vec p, depth by_planes) {
    tp_expr zero = tp_like(side->rounding, 0), least = tp_like(zero, INFINITY),
            is_beside = tp_boolean(zero->graph, false);
    tp_vec nearest = by_planes.normal;
    for (const tp_facet *f = side->facets; f < side->facets + side->n_facets; f++) {
        tp_expr height = tp_sub(tp_dot(f->normal, p), f->offset), past = zero;
        for (int k = 0; k < f->n_borders; k++)
            past = tp_max(tp_sub(tp_dot(f->borders[k].normal, p), f->borders[k].offset), past);
        least = tp_select(tp_and(tp_is_positive(height), tp_not(tp_is_positive(past))), zero, least);
        is_beside = tp_or(is_beside, tp_is_positive(height));
    }
    is_beside = tp_and(is_beside, tp_is_positive(least));
    for (const tp_crease *e = side->creases; e < side->creases + side->n_creases; e++) {
        tp_vec from = tp_vec_sub(p, e->end[0]);
        tp_expr length = tp_dot(tp_vec_sub(e->end[1], e->end[0]), e->direction);
        from = tp_vec_fma(tp_neg(tp_clamp(tp_dot(from, e->direction), zero, length)), e->direction, from);
        nearest = tp_vec_select(tp_lt(tp_dot(from, from), least), from, nearest);
        least = tp_min(tp_dot(from, from), least);
    }
    tp_expr height = tp_sub(tp_safe_norm(nearest), side->rounding);
    take_if(is_beside, (depth){height, height, tp_safe_unit(nearest)}, &by_planes);
    return by_planes;
}

/* Of the nearest zone, or of the face that it is highest over. Beside a valley, an end counts as the zone. */
static depth depth_in(const tp_turned_side *side, tp_vec p) {
    if (side->placed.shape->type == &tp_ellipsoid_type) return depth_in_ellipsoid(side->placed.shape->own, p);
    depth best = {0};
    if (side->catalogue) {
        best.height = best.score = tp_height_over_core(side->catalogue, p, &best.normal);
        return best;
    }
    for (const tp_facet *f = side->facets; side->n_facets && f < side->facets + side->n_facets; f++) {
        tp_expr height = tp_sub(tp_dot(f->normal, p), tp_add(f->offset, side->rounding));
        depth own = {height, height, f->normal};
        if (!best.height) best = own;
        take_if(tp_gt(height, best.height), own, &best);
    }
    if (best.height) return tp_is_value(side->rounding, 0) ? best : depth_by_edges(side, p, best);
    tp_vec radial, at = tp_in_meridian(p, &radial);
    for (int i = 0; i < side->n_zones; i++) {
        tp_sight s = tp_see_zone(side, &side->zones[i], at);
        tp_expr outside = s.behind ? tp_positive_part(s.behind) : tp_like(s.distance, 0);
        for (int k = 0; k < s.n_borders; k++) outside = tp_max(tp_neg(s.borders[k].inside), outside);
        depth own = {s.distance, tp_fma(tp_like(outside, 2), outside, tp_abs(s.distance)), s.normal};
        if (!i) best = own;
        take_if(tp_lt(own.score, best.score), own, &best);
    }
    best.normal = tp_from_meridian(best.normal, radial, tp_vec_constant(radial.at[0]->graph, 0, 0, 1));
    return best;
}

tp_expr tp_height_over_turned(tp_arena *arena, const tp_shape *shape, tp_vec point) {
    const tp_pose pose = {.rotation = tp_mat_identity(point.at[0]->graph)};
    tp_turned_side side;
    return tp_describe_side(arena, (tp_placed){shape, &pose}, &side) ? depth_in(&side, point).height : NULL;
}

static tp_vec projected(const tp_turned_side *side, tp_vec p, tp_expr inset) {
    depth d = depth_in(side, p);
    return tp_vec_fma(tp_neg(tp_positive_part(tp_add(d.height, inset))), d.normal, p);
}

/* A straight edge of the probing side, or a circle about its axis. */
typedef struct edge {
    const tp_crease *crease;
    tp_vec circle;
} edge;

/* Over the other side, at a share of the edge's way. */
static tp_expr height_at(const tp_probing *v, edge e, tp_expr share) {
    tp_vec own;
    if (e.crease) {
        share = tp_min(tp_positive_part(share), tp_like(share, 1));
        own = tp_vec_fma(share, tp_vec_sub(e.crease->end[1], e.crease->end[0]), e.crease->end[0]);
    } else {
        tp_expr angle = tp_scale(2 * M_PI, share), r = e.circle.at[0];
        own = tp_vec_of(tp_mul(tp_cos(angle), r), tp_mul(tp_sin(angle), r), e.circle.at[1]);
    }
    tp_vec p = tp_vec_add(v->origin, tp_mat_transposed_vec((tp_mat){{v->axes[0], v->axes[1], v->axes[2]}}, own));
    return depth_in(v->other, p).height;
}

typedef struct place {
    tp_expr share, height;
} place;

static void try_place(const tp_probing *v, edge e, tp_expr share, place *best) {
    tp_expr height = height_at(v, e, share), is_lower = tp_lt(height, best->height);
    *best = (place){tp_select(is_lower, share, best->share), tp_select(is_lower, height, best->height)};
}

/* Closes in on the lowest of a few places. */
static tp_expr lowest_on(const tp_probing *v, edge e) {
    int parts = e.crease ? ON_A_LINE : ON_A_RING;
    tp_expr zero = v->pair->zero;
    place best = {zero, height_at(v, e, zero)};
    for (int k = 1; k < parts + (e.crease != NULL); k++) try_place(v, e, tp_like(zero, (double)k / parts), &best);
    for (int k = 1; k <= HALVINGS; k++) {
        tp_expr middle = best.share;
        for (int way = -1; way <= 1; way += 2) try_place(v, e, tp_offset(middle, (double)way / (parts << k)), &best);
    }
    return best.height;
}

tp_expr tp_has_deep_edge(const tp_probing *v) {
    tp_expr least = v->pair->zero;
    for (int i = 0; i < v->own->n_creases; i++)
        least = tp_min(tp_sub(lowest_on(v, (edge){.crease = &v->own->creases[i]}), v->own->rounding), least);
    const tp_shape *shape = v->own->placed.shape;
    for (int k = 0; shape->type == &tp_ellipsoid_type && k < 3; k++) {
        tp_vec end = tp_vec_scale(shape->own[k], tp_mat_identity(least->graph).row[k]);
        least = tp_min(lowest_on(v, (edge){.crease = &(tp_crease){.end = {tp_vec_neg(end), end}}}), least);
    }
    for (const tp_zone *zone = v->own->zones; v->own->n_zones && zone < v->own->zones + v->own->n_zones; zone++) {
        tp_vec normal;
        edge e = {NULL, tp_zone_point(zone, 0.5, &normal)};
        if (zone->form->kind == TP_RING) least = tp_min(lowest_on(v, e), least);
        if (zone->form->kind == TP_DOME) least = tp_min(height_at(v, e, v->pair->zero), least);
    }
    return tp_lt(least, tp_scale(-2 * DEEP, v->pair->size));
}

tp_expr tp_are_deep_in_each_other(const tp_probing *v) {
    const tp_expr *own = v->own->placed.shape->own;
    const tp_mat to_own = {{v->axes[0], v->axes[1], v->axes[2]}};
    tp_expr inset = tp_scale(INSET, v->pair->size), deep = tp_scale(-DEEP, v->pair->size);
    tp_expr any = tp_boolean(inset->graph, false);
    for (int k = 0; k < SEEDS; k++) {
        double angle = 2 * M_PI * k / SEEDS;
        tp_vec p = tp_vec_of(tp_scale(tp_scalar_cos(angle), own[TP_TURNED_RADIUS]),
                             tp_scale(tp_scalar_sin(angle), own[TP_TURNED_RADIUS]),
                             own[k % 2 ? TP_TURNED_LOW : TP_TURNED_HIGH]),
               q;
        for (int round = 0; round < ROUNDS; round++) {
            q = projected(v->other, tp_vec_add(v->origin, tp_mat_transposed_vec(to_own, p)), inset);
            p = projected(v->own, tp_mat_vec(to_own, tp_vec_sub(q, v->origin)), inset);
        }
        q = tp_vec_add(v->origin, tp_mat_transposed_vec(to_own, p));
        any = tp_or(any, tp_lt(tp_max(depth_in(v->own, p).height, depth_in(v->other, q).height), deep));
    }
    return any;
}
