/* Each side's probes against the other's features. */
#include "geometry/turned/pairing.h"

/* A gap that stands for "far off", in sizes of the pair. */
static const double FAR = 1e9;

bool tp_meets_turned(const tp_shape *other) {
    return other->meridian || other->type == &tp_box_type || other->type == &tp_convex_type ||
           other->type == &tp_ellipsoid_type || tp_shape_is_round(other) ||
           tp_has_surface(other, TP_SURFACE_HALF_SPACE);
}

static tp_probing probing_of(tp_turned_pair *pair, int side) {
    const tp_turned_side *own = &pair->side[side], *other = &pair->side[!side];
    tp_probing v = {pair, side, own, other,
                    .origin = tp_mat_transposed_vec(other->axes, tp_shape_separation(own->placed, other->placed))};
    for (int k = 0; k < 3; k++) v.axes[k] = tp_mat_transposed_vec(other->axes, tp_transpose(own->axes).row[k]);
    return v;
}

static tp_vec in_target_axes(const tp_probing *v, tp_vec own) {
    return tp_vec_fma(own.at[2], v->axes[2], tp_from_meridian(own, v->axes[0], v->axes[1]));
}

static void offer_dome(const tp_probing *v, const tp_zone *dome, tp_target target) {
    tp_vec axis = v->axes[2], centre = tp_vec_fma(dome->centre.at[1], axis, v->origin);
    tp_vec normal = tp_see(v, target, centre).normal;
    tp_probe probe =
        tp_probe_of_zone(v, dome, tp_safe_unit(tp_vec_fma(tp_dot(normal, axis), axis, tp_vec_neg(normal))));
    tp_approach a = tp_approach_target(v, &probe, target);
    tp_fence_sharp_ends(v, &probe, normal, tp_boolean(a.gap->graph, !target.facet), &a);
    tp_point_key key = {TP_ON_FACES, v->own->cap[tp_index_of(v->own, dome)], 0, 0};
    tp_note_flanks(v, tp_offer(v, key, &a, tp_distance_within(v->pair, &a), tp_always_near(v->pair)), dome, NULL);
}

static void probe_with_dome(const tp_probing *v, const tp_zone *dome) {
    const tp_turned_side *other = v->other;
    tp_probe ball = {tp_vec_fma(dome->centre.at[1], v->axes[2], v->origin), .radius = dome->radius, .zone = dome};
    if (other->n_zones) tp_probe_with_ball(v, &ball, dome->form->radius, tp_index_of(v->own, dome));
    for (int i = 0; i < other->n_facets; i++) offer_dome(v, dome, (tp_target){.facet = &other->facets[i]});
    for (int i = 0; i < other->n_creases; i++) offer_dome(v, dome, (tp_target){.crease = &other->creases[i]});
    for (int i = 0; i < other->n_apexes; i++) offer_dome(v, dome, (tp_target){.apex = &other->apexes[i]});
}

tp_probe tp_probe_of_apex(const tp_probing *v, const tp_apex *apex) {
    tp_probe ball = {tp_vec_add(v->origin, in_target_axes(v, apex->at)), .radius = v->own->rounding,
                     .n_edges = apex->n_edges};
    for (int i = 0; i < apex->n_edges; i++) {
        ball.edges[i] = in_target_axes(v, apex->edges[i]);
        ball.lean[i] = TP_LEAN;
        ball.is_swept[i] = true;
    }
    return ball;
}

static void probe_with_apex(const tp_probing *v, const tp_apex *apex) {
    tp_probe ball = tp_probe_of_apex(v, apex);
    if (v->pair->model == TP_ELASTIC && apex->n_edges == TP_EDGES_ON_FLAT && !tp_is_value(ball.radius, 0))
        for (int i = 0; i < apex->n_edges; i++) ball.lengths[i] = tp_length_of_edge(v->pair, v->own, apex, i);
    tp_probe_with_ball(v, &ball, v->own->placed.shape->typical_radius, apex->group);
}

static void probe_from(tp_turned_pair *pair, int side) {
    tp_probing v = probing_of(pair, side);
    const tp_shape *shape = v.own->placed.shape;
    if (tp_has_surface(v.other->placed.shape, TP_SURFACE_BALL) || v.other->placed.shape->type == &tp_ellipsoid_type)
        return;
    if (shape->type == &tp_ellipsoid_type) tp_probe_with_ellipsoid(&v);
    if (tp_has_surface(shape, TP_SURFACE_BALL))
        tp_probe_with_ball(&v, &(tp_probe){v.origin, .radius = shape->radius}, shape->typical_radius, 0);
    for (int i = 0; i < v.own->n_apexes; i++) probe_with_apex(&v, &v.own->apexes[i]);
    if (v.own->catalogue) {
        const tp_probing back = probing_of(pair, !side);
        tp_probe_with_near_vertices(&v, &back);
    }
    if (!shape->meridian) return;
    for (const tp_zone *zone = v.own->zones; zone < v.own->zones + v.own->n_zones; zone++) {
        const tp_turned_side near = tp_side_near(&v, zone, false);
        tp_probing own = v;
        own.other = &near;
        (zone->form->kind == TP_RING   ? tp_probe_with_ring
         : zone->form->kind == TP_DOME ? probe_with_dome
                                       : tp_probe_along_axis)(&own, zone);
    }
    tp_slice_flanks(&v);
}

/* A sphere's radius, or else the least width of either side. */
static tp_expr size_of(const tp_turned_side side[2]) {
    for (int k = 0; k < 2; k++)
        if (tp_has_surface(side[k].placed.shape, TP_SURFACE_BALL) && !tp_is_point(side[k].placed))
            return side[k].placed.shape->radius;
    return !side[0].width ? side[1].width : !side[1].width ? side[0].width : tp_min(side[0].width, side[1].width);
}

static bool begin(tp_turned_pair *pair, const tp_shape *const shape[2], const tp_pose *const pose[2]) {
    for (int side = 0; side < 2; side++)
        if (!tp_describe_side(pair->arena, (tp_placed){shape[side], pose[side]}, &pair->side[side])) return false;
    pair->size = size_of(pair->side);
    pair->slack = tp_scale(TP_FENCE_SLACK, pair->size);
    pair->far = tp_scale(FAR, pair->size);
    pair->zero = tp_like(pair->size, 0);
    pair->one = tp_like(pair->size, 1);
    return true;
}

/* A ball, a plane and a socket have points at any depth. */
tp_expr tp_turned_are_sunk(tp_arena *arena, const tp_shape *const shape[2], const tp_pose *const pose[2]) {
    tp_turned_pair pair = {.arena = arena};
    if (!begin(&pair, shape, pose)) return NULL;
    tp_expr never = tp_boolean(pair.size->graph, false);
    if (!pair.side[0].width || !pair.side[1].width) return never;
    tp_expr may = tp_is_negative(tp_pair_proximity(shape, pose).clearance);
    if (tp_is_never(may)) return never;
    tp_probing v = probing_of(&pair, !shape[0]->meridian);
    tp_probing back = probing_of(&pair, !v.side);
    return tp_when(may, tp_or(tp_are_deep_in_each_other(&v), tp_or(tp_has_deep_edge(&v), tp_has_deep_edge(&back))),
                   never);
}

tp_touch *tp_turned_touches(tp_arena *arena, const tp_shape *const shape[2], const tp_pose *const pose[2],
                            const tp_rest_of_solid *const *rest, tp_contact_model model, int *count) {
    tp_turned_pair pair = {arena, model, .points = TP_TAKE(arena, tp_turned_point, 0)};
    if (!pair.points || !begin(&pair, shape, pose)) return NULL;
    for (int side = 0; rest && side < 2; side++) pair.side[side].rest = rest[side];
    for (int side = 0; side < 2; side++) probe_from(&pair, side);
    tp_fade_beside_slices(&pair);
    return tp_write_touches(&pair, count);
}
