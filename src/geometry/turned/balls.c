/* A ball against a turned shape is a planar problem in the meridian plane. The outline falls into *lobes*, on each of
 * which the ball has one point: the nearest, which passes smoothly from zone to zone. */
#include "geometry/turned/pairing.h"

/* A lobe may hide behind the nearest by this share of the width, where a point is pressed into a valley. */
static const double IN_VALLEY = 0.25;
/* A ball can touch a smooth hollow twice only if that turns by over half a turn. */
static const double HALF_TURN = M_PI + 0.01;
/* A vertex keeps its zone for this share of the size past a sharp rim, if it leans into the next. */
static const double PAST_RIM = 1e-3;

/* A zone as the ball sees it. Its `score` is its distance where the foot is on it, and else more than that. */
typedef struct glimpse {
    tp_expr score, outside, distance, normal[2], curvature;
    tp_expr corner, is_seat, is_flank, is_taken; /* masks; the last where the other side's probe has this contact */
} glimpse;

static glimpse choose(tp_op op, tp_expr mask, glimpse yes, glimpse no) {
#define PICK(field) .field = yes.field == no.field ? no.field : tp_apply(op, mask, yes.field, no.field)
    return (glimpse){PICK(score),     PICK(outside), PICK(distance), PICK(normal[0]), PICK(normal[1]),
                     PICK(curvature), PICK(corner),  PICK(is_seat),  PICK(is_flank),  PICK(is_taken)};
#undef PICK
}

typedef struct search {
    const tp_probing *v;
    const tp_probe *ball;
    double typical_radius;
    tp_vec at, radial;
    int n_lobes;
    /* Of each zone, in the side's order. A row's lobe is between the least and the most. */
    glimpse seen[TP_MOST_ZONES];
    tp_expr lobe[TP_MOST_ZONES];
    int least[TP_MOST_ZONES], most[TP_MOST_ZONES];
} search;

static const tp_zone *zone_at(const search *s, int k) { return &s->v->other->zones[s->v->other->order[k]]; }

/* With located events, a point that bears must open before its normal may jump. */
static bool runs_past_rims(const search *s) { return s->v->pair->model == TP_RIGID_EVENTS && s->v->own->n_apexes; }

static tp_expr handicap_of(const search *s, tp_vec normal) {
    const tp_turned_pair *pair = s->v->pair;
    tp_expr leans = tp_boolean(pair->size->graph, false);
    tp_vec out = tp_from_meridian(normal, s->radial, tp_vec_constant(leans->graph, 0, 0, 1));
    for (int i = 0; runs_past_rims(s) && i < s->ball->n_edges; i++)
        leans = tp_or(leans, tp_lt(tp_dot(s->ball->edges[i], out), tp_like(pair->size, -TP_LEAN)));
    return tp_select(leans, tp_scale(PAST_RIM, pair->size), pair->zero);
}

static glimpse glimpse_of(const search *s, const tp_zone *zone) {
    const tp_turned_side *side = s->v->other;
    tp_sight sight = tp_see_zone(side, zone, s->at);
    tp_graph *graph = sight.distance->graph;
    tp_expr outside = sight.behind ? tp_positive_part(sight.behind) : s->v->pair->zero;
    tp_sight swept = sight;
    if (side->rest) tp_sweep_sight(s->v, &swept, s->at.at[0], s->radial);
    for (const tp_rim *rim = swept.borders; rim < swept.borders + swept.n_borders; rim++)
        outside =
            tp_max(tp_beyond_seam(s->v->pair, tp_seam_at(s->v, &swept, rim, s->ball->centre), rim,
                                  tp_sub(sight.distance, s->ball->radius), tp_neg(tp_add(rim->inside, rim->buried))),
                   outside);
    outside = tp_select(tp_is_target_buried(s->v, &swept), tp_add(outside, s->v->pair->size), outside);
    bool is_ball = tp_has_surface(s->v->own->placed.shape, TP_SURFACE_BALL);
    bool is_taken = zone->form->kind == TP_DOME && !is_ball && (s->v->side || !s->v->own->n_zones);
    return (glimpse){tp_fma(tp_like(outside, 2), outside, tp_add(tp_abs(sight.distance), handicap_of(s, sight.normal))),
                     outside,
                     sight.distance,
                     {sight.normal.at[0], sight.normal.at[1]},
                     sight.curvature[0],
                     sight.corner,
                     tp_boolean(graph, tp_is_seat(zone->form, s->typical_radius)),
                     tp_boolean(graph, side->flank[tp_index_of(side, zone)] >= 0),
                     tp_boolean(graph, is_taken)};
}

/* A lobe ends at a valley, and after a groove that is too tight for the ball. */
static void find_lobes(search *s) {
    tp_expr lobe = s->v->pair->zero;
    double turned = 0;
    for (int k = 0, least = 0, most = 0; k < s->v->other->n_zones; k++) {
        const tp_zone *zone = zone_at(s, k), *last = k ? zone_at(s, k - 1) : NULL;
        double turn = zone->form->kind == TP_GROOVE ? -zone->form->turning : 0;
        bool parts = last && (zone->form->next[0] != s->v->other->order[k - 1] || zone->form->is_valley[0] ||
                              turned + turn > HALF_TURN);
        tp_expr ends = tp_boolean(lobe->graph, parts);
        if (last && last->form->kind == TP_GROOVE) ends = tp_or(ends, tp_ge(s->ball->radius, tp_neg(last->radius)));
        turned = turn + (tp_is_always(ends) ? 0 : turned);
        s->lobe[k] = lobe = tp_add(lobe, tp_number(ends));
        s->least[k] = least += tp_is_always(ends);
        s->most[k] = most += !tp_is_never(ends);
        s->n_lobes = most + 1;
        s->seen[k] = glimpse_of(s, zone);
    }
}

static tp_expr is_in_lobe(const search *s, int k, int lobe) {
    if (lobe < s->least[k] || lobe > s->most[k]) return tp_boolean(s->lobe[k]->graph, false);
    return tp_eq(s->lobe[k], tp_like(s->lobe[k], lobe));
}

/* Within an open groove's circle nothing else is nearer, so a ball in its race looks no further. */
static glimpse nearest_in(const search *s, int lobe) {
    const tp_turned_pair *pair = s->v->pair;
    glimpse best = s->seen[0];
    best.score = best.outside = best.distance = pair->far;
    int count = s->v->other->n_zones, found = 0;
    for (int k = 0; k < count; k++) {
        tp_expr is_in = is_in_lobe(s, k, lobe);
        if (tp_is_never(is_in)) continue;
        best = !found++ && tp_is_always(is_in)
                   ? s->seen[k]
                   : choose(TP_OP_SELECT, tp_and(is_in, tp_lt(s->seen[k].score, best.score)), s->seen[k], best);
    }
    for (int k = 0; k < count; k++) {
        const glimpse *groove = &s->seen[k];
        if (!zone_at(s, k)->form->is_open) continue;
        tp_expr within = tp_and(tp_not(tp_is_positive(groove->outside)), tp_is_positive(groove->distance));
        best = choose(TP_OP_WHEN, tp_not(tp_and(within, is_in_lobe(s, k, lobe))), best, *groove);
    }
    return best;
}

tp_expr tp_rise_of_face(const tp_probe *ball, tp_vec normal) {
    tp_expr least = tp_like(ball->radius, 1), second = least;
    for (int i = 0; i < ball->n_edges; i++) {
        tp_expr rise = tp_dot(ball->edges[i], normal);
        second = tp_min(tp_max(rise, least), second);
        least = tp_min(rise, least);
    }
    return second;
}

static void offer_lobe(const search *s, tp_point_key key, const glimpse *g, tp_expr nearest) {
    const tp_probing *v = s->v;
    const tp_turned_pair *pair = v->pair;
    tp_expr bend = tp_div(g->curvature, tp_above_zero(tp_fma(g->curvature, g->distance, pair->one)));
    tp_sight sight = {g->distance, tp_rz(g->normal[0], g->normal[1]), .bend = {bend}, .curvature = {g->curvature},
                      .corner = g->corner};
    tp_sweep_sight(v, &sight, s->at.at[0], s->radial);
    tp_probe ball = *s->ball;
    if (ball.zone) { /* a dome's edges are those on the side that touches */
        tp_vec aside = tp_vec_fma(tp_dot(sight.normal, v->axes[2]), v->axes[2], tp_vec_neg(sight.normal));
        ball = tp_probe_of_zone(v, ball.zone, tp_safe_unit(aside));
    }
    tp_approach a = tp_approach_of(v, &ball, &sight);
    a.beyond = tp_neg(pair->far);
    tp_expr curvature = tp_neg(g->curvature), room = tp_fms(curvature, ball.radius, pair->one);
    a.play = tp_select(tp_is_positive(tp_min(curvature, room)), tp_div(room, curvature), pair->far);
    bool has_fences = s->n_lobes > 1 || v->other->rest;
    if (has_fences || runs_past_rims(s)) {
        tp_expr slack = tp_fma(tp_like(a.gap, TP_HANDOVER), tp_abs(g->distance), pair->slack);
        tp_expr hidden = tp_fms(tp_like(a.gap, IN_VALLEY), v->other->width, tp_min(nearest, pair->zero));
        a.beyond = tp_max(tp_sub(g->outside, slack), tp_sub(hidden, g->distance));
    }
    tp_fence_own_wall(v, &a);
    tp_fence_lean(v, &ball, &sight, &a);
    tp_fence_sharp_ends(v, &ball, sight.normal, g->corner, &a);
    tp_fence_out(pair, tp_or(g->is_taken, tp_is_probe_buried(v, &ball)), &a);
    tp_expr distance = has_fences || ball.n_edges ? tp_distance_within(pair, &a) : a.gap;
    if (v->own->n_apexes)
        tp_yield_to_slices(pair, tp_select(g->is_flank, tp_rise_of_face(&ball, sight.normal), pair->one), &a);
    if (!tp_is_never(g->is_seat)) tp_offer_seat(v, key, &ball, &sight, g->is_seat, &a, tp_always_near(pair));
    tp_turned_point *point = tp_offer(v, key, &a, distance, tp_always_near(pair));
    for (int k = 0; k < v->other->n_zones && (ball.zone || v->own->n_apexes); k++)
        if (!tp_is_never(is_in_lobe(s, k, key.target))) tp_note_flanks(v, point, ball.zone, zone_at(s, k));
}

void tp_probe_with_ball(const tp_probing *v, const tp_probe *ball, double typical_radius, int id) {
    search s = {v, ball, .typical_radius = typical_radius};
    s.at = tp_in_meridian(ball->centre, &s.radial);
    find_lobes(&s);
    glimpse lobes[TP_MOST_ZONES] = {0}, nearest = {0};
    for (int lobe = 0; lobe < s.n_lobes; lobe++) {
        lobes[lobe] = nearest_in(&s, lobe);
        nearest = lobe ? choose(TP_OP_SELECT, tp_lt(lobes[lobe].score, nearest.score), lobes[lobe], nearest) : *lobes;
    }
    for (int lobe = 0; lobe < s.n_lobes; lobe++)
        offer_lobe(&s, (tp_point_key){TP_ON_LOBE, id, lobe, 0}, &lobes[lobe], nearest.distance);
}
