/* A probe on a target as a point of contact: its gap, its fences, and its share of the energy. */
#include "geometry/lying.h"
#include "geometry/search/lying_edges.h"
#include "geometry/turned/pairing.h"

/* A point is too deep at the first share of the target's width, and behind the target at the second. */
static const double DEEPEST = 0.25, BEHIND = 0.5;
/* An edge that rises by less than this slope lies on the face. Flush rims would then both count, so that of the first
 * side may overhang by the second share of its depth, and the other's must be as far inside. */
static const double LYING = 0.05, FLUSH = 0.25;
/* A compliant rim that lies on a face fades out from so many overlaps inside its border to as many outside. Beyond
 * the second share of the size it is beside the face, however far below. */
static const double FADING = 8, LONGEST_FADING = 0.25;
/* A gap counts as the distance until its point is so many slacks past a fence, so that one always does. */
static const double LOOSELY = 4;
/* Within this share of the pair's size, the seed of a minimum is as good as exact. */
static const double AFAR = 1e-3;
static const double GRID = 0x1p44;

tp_expr tp_frozen(tp_expr x) { return tp_scale(1 / GRID, tp_floor(tp_fma(x, tp_like(x, GRID), tp_like(x, 0.5)))); }

tp_probe tp_probe_of_zone(const tp_probing *v, const tp_zone *zone, tp_vec radial) {
    tp_vec axis = v->axes[2];
    tp_probe probe = {tp_vec_add(v->origin, tp_from_meridian(zone->centre, radial, axis)), .radius = zone->radius,
                      .radial = radial, .facing = tp_from_meridian(tp_middle_normal(zone), radial, axis), .zone = zone};
    if (zone->form->kind == TP_RING) {
        probe.tangent = tp_cross(axis, radial);
        probe.orbit = zone->centre.at[0];
    }
    for (int end = 0; end < 2; end++) {
        if (zone->form->next[end] < 0) continue;
        tp_zone_kind next = v->own->zones[zone->form->next[end]].form->kind;
        tp_vec way = tp_left_of(end ? zone->normal[1] : tp_vec_neg(zone->normal[0]));
        probe.edges[probe.n_edges] = tp_from_meridian(way, radial, axis);
        probe.is_swept[probe.n_edges] = next == TP_CONE && v->own->zones[zone->form->next[end]].form->faces_out;
        probe.lean[probe.n_edges++] =
            next == TP_CONE || next == TP_GROOVE || zone->form->is_valley[end] ? TP_LEAN : TP_HANDOVER;
    }
    return probe;
}

static void find_curvatures(const tp_probe *probe, const tp_sight *s, tp_curvature_tensor *own,
                            tp_curvature_tensor *other) {
    tp_expr across = tp_inverse(tp_above_zero(probe->radius)), zero = tp_like(across, 0);
    *own = (tp_curvature_tensor){across, across, zero};
    *other = (tp_curvature_tensor){s->curvature[1], s->curvature[0], zero};
    if (!probe->tangent.at[0]) return;
    if (probe->orbit) {
        tp_expr outward = tp_neg(tp_dot(s->normal, probe->radial));
        own->xx = tp_div(outward, tp_above_zero(tp_fma(probe->radius, outward, probe->orbit)));
    }
    if (s->curvature[0] == s->curvature[1]) return;
    *other = tp_principal_curvatures(s->curvature[1], s->curvature[0], tp_dot(probe->tangent, s->along[1]),
                                     tp_dot(probe->tangent, s->along[0]));
}

/* A polytope's rounded edge may lie down on a flat beside the probe, or along a cone. */
static tp_expr lying_beside(const tp_probing *v, const tp_probe *probe, const tp_sight *s, tp_approach *a) {
    tp_expr zero = v->pair->zero, sum = zero;
    bool is_crease = v->other->n_creases && s->curvature[0] != s->curvature[1];
    if (!is_crease || !probe->zone || !probe->n_edges || !tp_is_compliant(v->pair)) return zero;
    for (int end = 0, i = 0; end < 2; end++) {
        if (probe->zone->form->next[end] < 0) continue;
        const tp_zone_form *next = v->own->zones[probe->zone->form->next[end]].form;
        tp_vec edge = probe->edges[i++];
        if (next->kind != TP_CONE) continue;
        if (next->is_flat && probe->orbit && v->pair->model == TP_ELASTIC && !tp_is_always(a->corner)) {
            sum = tp_add(sum, tp_lay_crease_on_flat(v, probe, end, s, a));
            continue;
        }
        tp_expr own = tp_lying_of_edge(probe->radius, tp_dot(edge, s->normal), v->pair->far);
        tp_expr is_along = tp_gt(tp_abs(tp_dot(edge, s->along[1])), tp_like(zero, TP_ALONG_RIDGE));
        sum = tp_add(sum, next->is_flat ? own : tp_select(is_along, own, zero));
    }
    return sum;
}

void tp_fence_own_wall(const tp_probing *v, tp_approach *a) {
    if (!v->own->n_zones || !v->other->width) return;
    tp_expr both = tp_add(v->own->width, v->other->width);
    a->deepest = tp_min(tp_scale(DEEPEST, both), a->deepest);
    tp_fence_in(a, tp_fms(tp_like(both, BEHIND), both, tp_neg(a->gap)));
}

tp_approach tp_approach_of(const tp_probing *v, const tp_probe *probe, const tp_sight *s) {
    const tp_turned_pair *pair = v->pair;
    const tp_mat *to_world = &v->other->axes;
    double sign = v->side ? -1 : 1;
    tp_expr gap = tp_sub(s->distance, probe->radius);
    tp_approach a = {.gap = gap,
                     .beyond = tp_neg(pair->far),
                     .deepest = pair->far,
                     .normal = tp_mat_vec(*to_world, tp_vec_scale(tp_like(gap, sign), s->normal)),
                     .hoop = tp_mat_vec(*to_world, s->hoop),
                     .back = tp_scale(sign, tp_fma(tp_like(gap, 0.5), gap, probe->radius)),
                     .relief = pair->far,
                     .play = pair->far,
                     .corner = tp_or(s->corner, tp_not(tp_is_positive(probe->radius))),
                     .is_near_line = tp_boolean(gap->graph, false),
                     .length = pair->one,
                     .weight = pair->one,
                     .edge_radius = pair->one,
                     .share = tp_ungraded(pair->one)};
    for (int i = 0; i < TP_EDGES_ON_FLAT; i++) a.edge_rise[i] = a.edge_length[i] = pair->zero;
    a.lying = lying_beside(v, probe, s, &a);
    if (probe->lengths[0]) tp_lay_corner_on_flat(v, probe, s, &a);
    a.base[v->side] = tp_vec_add(v->own->offset, tp_mat_vec(*to_world, tp_vec_sub(probe->centre, v->origin)));
    a.base[!v->side] = tp_vec_add(v->other->offset, tp_mat_vec(*to_world, probe->centre));
    find_curvatures(probe, s, &a.curvature[v->side], &a.curvature[!v->side]);
    if (v->other->width) {
        a.deepest = tp_fma(tp_like(gap, DEEPEST), v->other->width, probe->radius);
        a.beyond = tp_fms(tp_like(gap, BEHIND), v->other->width, tp_neg(s->distance));
        tp_fence_own_wall(v, &a);
    }
    tp_fence_out(pair, tp_or(tp_is_probe_buried(v, probe), tp_is_target_buried(v, s)), &a);
    if (s->is_none) tp_fence_out(pair, s->is_none, &a);
    return a;
}

/* Where the target curves away along an edge by more than the overlap, that edge's own point has the dent as soon as it
 * leans in, and a compliant probe that stayed would count it twice. */
static tp_expr lean_of(const tp_probing *v, const tp_probe *probe, int edge, const tp_sight *sight, tp_expr gap) {
    tp_expr lean = tp_like(gap, probe->lean[edge]), bend = v->pair->zero;
    if (!tp_is_compliant(v->pair) || !probe->is_swept[edge]) return lean;
    for (int k = 0; k < 2; k++)
        bend = tp_fma(sight->bend[k], tp_square(tp_dot(sight->along[k], probe->edges[edge])), bend);
    if (tp_is_value(bend, 0)) return lean;
    tp_expr bow = tp_mul(tp_scale(0.125, bend), tp_square(v->pair->size));
    return tp_select(tp_gt(bow, tp_abs(gap)), tp_like(gap, TP_EXACTLY), lean);
}

void tp_fence_lean(const tp_probing *v, const tp_probe *probe, const tp_sight *sight, tp_approach *a) {
    tp_vec normal = sight->normal;
    tp_expr most = probe->facing.at[0] ? tp_offset(tp_dot(probe->facing, normal), -TP_LEAN) : NULL;
    for (int i = 0; i < probe->n_edges; i++) {
        tp_expr own = tp_neg(tp_add(tp_dot(probe->edges[i], normal), lean_of(v, probe, i, sight, a->gap)));
        most = most ? tp_max(own, most) : own;
    }
    if (most) tp_fence_in(a, tp_mul(most, v->pair->size));
}

tp_expr tp_past_sharp_end(const tp_turned_side *side, const tp_zone *zone, int end, tp_expr rise, tp_expr gap) {
    int next = zone ? zone->form->next[end] : -1;
    if (next < 0 || zone->form->is_sharp || !side->zones[next].form->is_sharp) return NULL;
    tp_expr slope = tp_tan(tp_scale(0.5, side->zones[next].turning));
    return tp_fms(tp_offset(rise, TP_HANDOVER), tp_abs(zone->radius), tp_mul(slope, tp_neg(gap)));
}

void tp_fence_sharp_ends(const tp_probing *v, const tp_probe *probe, tp_vec normal, tp_expr mask, tp_approach *a) {
    for (int end = 0, edge = 0; probe->zone && end < 2 && !tp_is_never(mask); end++) {
        if (probe->zone->form->next[end] < 0) continue;
        tp_expr past = tp_past_sharp_end(v->own, probe->zone, end, tp_dot(probe->edges[edge++], normal), a->gap);
        if (past) tp_fence_in(a, tp_select(mask, past, tp_neg(v->pair->far)));
    }
}

/* At a sharp border the fence stands where the rival is as deep: the next face, or the border itself under one of the
 * probe's edges. A ring that runs across the border has no such rival, and passes to the crossing at the border itself.
 * A probe that only shares a border with the face is outside, unless its own solid lies over the face. */
static tp_expr inside_sharp_border(const tp_probing *v, const tp_probe *probe, const tp_sight *s, const tp_rim *rim) {
    const tp_turned_pair *pair = v->pair;
    tp_expr slope = rim->slope, depth = tp_neg(s->distance), lies = tp_boolean(depth->graph, false);
    for (int i = 0; i < probe->n_edges; i++) {
        tp_expr rise = tp_positive_part(tp_dot(probe->edges[i], s->normal)),
                over = tp_dot(probe->edges[i], rim->inward);
        tp_expr own = tp_div(rise, tp_above_zero(tp_offset(over, 1)));
        slope = tp_select(tp_gt(over, tp_like(over, LYING)), tp_min(own, slope), slope);
        lies = tp_or(lies, tp_and(tp_gt(over, tp_like(over, LYING)), tp_lt(own, tp_like(own, LYING))));
    }
    slope = tp_select(lies, tp_like(slope, v->side ? FLUSH : -FLUSH), slope);
    if (probe->orbit)
        depth = tp_fms(tp_scale(0.5, probe->orbit), tp_square(tp_dot(probe->tangent, rim->inward)), depth);
    tp_expr keeps = tp_or(lies, tp_or(tp_is_positive(probe->radius), tp_not(tp_is_positive(rim->slope))));
    if (probe->orbit && tp_is_compliant(pair)) /* else its dent would be nobody's for an instant */
        keeps = tp_or(keeps, tp_gt(tp_abs(tp_dot(probe->tangent, rim->inward)), tp_like(depth, LYING)));
    tp_expr slack = tp_select(keeps, pair->slack, tp_neg(pair->slack));
    /* Else both of two flush rims would count while their dent is slight. */
    if (tp_is_compliant(pair)) slack = tp_select(lies, tp_scale((v->side ? -0.5 : 0.5) * TP_FLUSH, pair->size), slack);
    return tp_fms(slope, tp_positive_part(depth), tp_add(rim->inside, slack));
}

static tp_expr beyond_border(const tp_probing *v, const tp_probe *probe, const tp_sight *s, const tp_rim *rim) {
    tp_expr slack = tp_fma(tp_like(s->distance, TP_HANDOVER), tp_abs(s->distance), v->pair->slack);
    return tp_neg(tp_is_value(rim->slope, 0) ? tp_add(rim->inside, tp_add(rim->buried, slack))
                                             : inside_sharp_border(v, probe, s, rim));
}

void tp_fence_borders(const tp_probing *v, const tp_probe *probe, const tp_sight *s, tp_approach *a) {
    if (s->behind) tp_fence_in(a, tp_sub(s->behind, v->pair->slack));
    for (const tp_rim *rim = s->borders; rim < s->borders + s->n_borders; rim++)
        tp_fence_in(a, tp_beyond_seam(v->pair, tp_seam_at(v, s, rim, probe->centre), rim, a->gap,
                                      beyond_border(v, probe, s, rim)));
}

tp_graded tp_graded_at(const tp_probing *v, const tp_approach *a, tp_vec shift, tp_expr value, tp_vec gradient) {
    tp_approach at = *a;
    at.gap = value;
    at.normal = tp_mat_vec(v->other->axes, v->side ? tp_vec_neg(gradient) : gradient);
    for (int side = 0; side < 2; side++) at.base[side] = tp_vec_add(a->base[side], tp_mat_vec(v->other->axes, shift));
    return tp_graded_gap(&at);
}

static tp_graded share_within(const tp_probing *v, tp_expr inside, tp_vec inward, tp_vec shift, const tp_approach *a) {
    return tp_rising(tp_graded_at(v, a, shift, inside, inward), a, -FADING, FADING);
}

static tp_expr fading_length(const tp_turned_pair *pair, const tp_approach *a) {
    tp_expr length = tp_fma(tp_like(a->gap, FADING), tp_positive_part(tp_neg(a->gap)), pair->slack);
    return tp_min(length, tp_scale(LONGEST_FADING, pair->size));
}

/* Two flush rims so have half each, however they are twisted. */
void tp_fade_at_borders(const tp_probing *v, const tp_probe *probe, const tp_sight *s, uint64_t fades, tp_approach *a) {
    tp_expr lying = tp_like(a->gap, LYING);
    for (const tp_rim *rim = s->borders; rim < s->borders + s->n_borders; rim++, fades >>= 1) {
        tp_expr lies = tp_boolean(lying->graph, false);
        for (int i = 0; i < probe->n_edges && fades & 1 && tp_is_value(rim->buried, 0); i++)
            lies = tp_or(lies, tp_and(tp_gt(tp_dot(probe->edges[i], rim->inward), lying),
                                      tp_lt(tp_abs(tp_dot(probe->edges[i], s->normal)), lying)));
        lies = tp_and(lies, tp_lt(tp_abs(tp_dot(probe->tangent, s->normal)), lying));
        tp_expr beyond = tp_neg(tp_add(rim->inside, fading_length(v->pair, a)));
        tp_seam seam = tp_seam_at(v, s, rim, probe->centre);
        tp_fence_in(
            a, tp_beyond_seam(v->pair, seam, rim, a->gap, tp_select(lies, beyond, beyond_border(v, probe, s, rim))));
        lies = tp_and(lies, tp_not(seam.goes_on));
        if (tp_is_never(lies)) continue;
        tp_expr inside = tp_select(lies, rim->inside, v->pair->far);
        a->share = tp_graded_product(a->share, share_within(v, inside, rim->inward, tp_vec_zero(lying->graph), a));
    }
}

void tp_fade_between_flanks(const tp_probing *v, tp_vec from, const tp_vec leaving[2], tp_approach *a) {
    const tp_turned_pair *pair = v->pair;
    tp_expr lies = tp_and(tp_gt(tp_dot(leaving[0], leaving[1]), tp_like(a->gap, 1 - LYING * LYING / 2)),
                          tp_lt(tp_abs(tp_dot(leaving[0], from)), tp_scale(0.5, tp_safe_norm(from))));
    tp_expr own = tp_select(lies, tp_dot(leaving[1], from), tp_neg(pair->far));
    tp_expr other = tp_select(lies, tp_neg(tp_dot(leaving[0], from)), tp_neg(pair->far));
    tp_graded rest = tp_graded_fma(-1, share_within(v, other, tp_vec_neg(leaving[0]), tp_vec_neg(from), a),
                                   tp_complement(share_within(v, own, leaving[1], tp_vec_zero(own->graph), a)));
    rest = tp_graded_product(rest, tp_ungraded(tp_number(tp_is_positive(rest.value))));
    a->share = tp_graded_product(a->share, rest);
    tp_expr beyond = tp_sub(tp_max(own, other), fading_length(pair, a));
    a->beyond = tp_select(lies, tp_min(beyond, a->beyond), a->beyond);
}

tp_approach tp_approach_target(const tp_probing *v, const tp_probe *probe, tp_target target) {
    tp_sight sight = tp_see(v, target, probe->centre);
    tp_approach a = tp_approach_of(v, probe, &sight);
    tp_fence_lean(v, probe, &sight, &a);
    tp_fence_borders(v, probe, &sight, &a);
    return a;
}

tp_expr tp_distance_within(const tp_turned_pair *pair, const tp_approach *a) {
    tp_expr room = tp_select(tp_is_negative(a->gap), pair->zero, tp_scale(LOOSELY, pair->slack));
    return tp_select(tp_le(a->beyond, room), a->gap, pair->far);
}

tp_expr tp_lower_from_afar(const tp_turned_pair *pair, tp_expr known, tp_expr other) {
    return tp_when(tp_gt(known, tp_scale(AFAR, pair->size)),
                   tp_select(tp_is_positive(other), tp_min(other, known), known), known);
}

tp_graded tp_graded_gap(const tp_approach *a) {
    return (tp_graded){a->gap, {a->normal, {tp_cross(a->base[0], a->normal), tp_cross(a->normal, a->base[1])}}};
}

tp_graded tp_ungraded(tp_expr value) {
    tp_vec none = tp_vec_zero(value->graph);
    return (tp_graded){value, {none, {none, none}}};
}

static tp_pose_gradient gradient_fma(tp_expr k, tp_pose_gradient a, tp_pose_gradient b) {
    return (tp_pose_gradient){tp_vec_fma(k, a.by_shift, b.by_shift),
                              {tp_vec_fma(k, a.by_turn[0], b.by_turn[0]), tp_vec_fma(k, a.by_turn[1], b.by_turn[1])}};
}

tp_graded tp_graded_fma(double k, tp_graded a, tp_graded b) {
    tp_expr factor = tp_like(a.value, k);
    return (tp_graded){tp_fma(factor, a.value, b.value), gradient_fma(factor, a.by, b.by)};
}

tp_graded tp_graded_product(tp_graded a, tp_graded b) {
    return (tp_graded){tp_mul(a.value, b.value),
                       gradient_fma(a.value, b.by, gradient_fma(b.value, a.by, tp_ungraded(a.value).by))};
}

/* S(u) = 10 u^3 - 15 u^4 + 6 u^5 */
tp_graded tp_rising(tp_graded x, const tp_approach *a, double from, double to) {
    tp_expr inverse = tp_inverse(tp_above_zero(tp_neg(a->gap))), ratio = tp_mul(x.value, inverse);
    tp_expr u = tp_clamp(tp_scale(1 / (to - from), tp_offset(ratio, -from)), tp_like(ratio, 0), tp_like(ratio, 1));
    tp_expr slope = tp_mul(tp_scale(30 / (to - from), inverse), tp_square(tp_fms(u, u, u)));
    return (tp_graded){tp_polynomial(u, (const double[]){0, 0, 0, 10, -15, 6}, 6),
                       gradient_fma(slope, gradient_fma(ratio, tp_graded_gap(a).by, x.by), tp_ungraded(u).by)};
}

tp_graded tp_complement(tp_graded share) { return tp_graded_fma(-1, share, tp_ungraded(tp_like(share.value, 1))); }
