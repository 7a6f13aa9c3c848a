/* Gathers approaches into a pair's points, and writes each as a touch. */
#include "expr/transform.h"
#include "geometry/lying.h"
#include "geometry/turned/hardening.h"
#include "geometry/turned/pairing.h"

#include <string.h>

enum { MEMBERS = sizeof(tp_approach) / sizeof(tp_expr) };
/* In a step that is yet to be refused, a point may be far behind its target. It counts as so many times too deep. */
static const double DEEPEST_FELT = 2;

/* A rounded corner's edges can lie on a surface that has under this share of its curvature, in some direction. */
static const double NEARLY_STRAIGHT = 0.25;

static tp_approach choose(tp_op op, tp_expr mask, const tp_approach *yes, const tp_approach *no) {
    tp_expr first[MEMBERS], second[MEMBERS];
    memcpy((void *)first, yes, sizeof first);
    memcpy((void *)second, no, sizeof second);
    for (int i = 0; i < MEMBERS; i++)
        if (first[i] != second[i]) first[i] = tp_apply(op, mask, first[i], second[i]);
    tp_approach chosen;
    memcpy(&chosen, (const void *)first, sizeof chosen);
    return chosen;
}

static tp_expr level_of(const tp_approach *a) { return tp_max(a->beyond, a->gap); }

tp_approach tp_nearer(const tp_approach *a, const tp_approach *b) {
    return choose(TP_OP_SELECT, tp_lt(level_of(a), level_of(b)), a, b);
}

tp_nearness tp_always_near(const tp_turned_pair *pair) {
    return (tp_nearness){tp_boolean(pair->far->graph, true), pair->far};
}

/* What is the same at every step stays. */
static tp_approach out_of_reach(const tp_turned_pair *pair, const tp_approach *like) {
    tp_expr members[MEMBERS];
    memcpy((void *)members, like, sizeof members);
    for (int i = 0; i < MEMBERS; i++)
        if (members[i]->variation == TP_PER_STEP) members[i] = pair->zero;
    tp_approach a;
    memcpy(&a, (const void *)members, sizeof a);
    a.gap = a.beyond = a.relief = a.play = pair->far;
    a.normal = tp_vec_constant(pair->far->graph, 0, 0, 1);
    return a;
}

static tp_turned_point *find_point(tp_turned_pair *pair, int side, tp_point_key key) {
    for (tp_turned_point *p = pair->points; p < pair->points + pair->count; p++)
        if (p->side == side && !memcmp(&p->key, &key, sizeof key)) return p;
    tp_turned_point *all = tp_arena_grow(pair->arena, pair->points, (size_t)pair->count, sizeof *all);
    if (!all) return NULL;
    pair->points = all;
    all[pair->count] = (tp_turned_point){side, key, .bound = pair->far, .distance = pair->far};
    return &all[pair->count++];
}

tp_turned_point *tp_offer(const tp_probing *v, tp_point_key key, const tp_approach *a, tp_expr distance,
                          tp_nearness n) {
    tp_turned_point *p = find_point(v->pair, v->side, key);
    if (!p) return NULL;
    tp_approach before = p->nearest.gap ? p->nearest : out_of_reach(v->pair, a);
    tp_approach nearer = p->nearest.gap ? tp_nearer(a, &before) : *a;
    p->nearest = choose(TP_OP_WHEN, n.near, &nearer, &before);
    if (n.bound != v->pair->far) p->bound = tp_select(n.near, p->bound, tp_min(n.bound, p->bound));
    if (distance) p->distance = p->distance == v->pair->far ? distance : tp_min(distance, p->distance);
    return p;
}

void tp_note_flanks(const tp_probing *v, tp_turned_point *point, const tp_zone *own, const tp_zone *other) {
    if (!point) return;
    point->flanks[v->side] |= tp_flanks_at(v->own, own);
    point->flanks[!v->side] |= tp_flanks_at(v->other, other);
}

/* Of the edges that leave a polytope's foremost corner. */
static tp_expr lying_of(const tp_turned_pair *pair, const tp_turned_point *point) {
    const tp_turned_side *own = &pair->side[point->side];
    const tp_curvature_tensor *c = point->nearest.curvature;
    tp_vec out = tp_mat_transposed_vec(own->axes, point->nearest.normal);
    if (!point->side) out = tp_vec_neg(out);
    tp_expr foremost = tp_neg(pair->far), sum = pair->zero;
    for (int i = 0; i < own->n_apexes; i++) foremost = tp_max(tp_dot(own->apexes[i].at, out), foremost);
    for (const tp_crease *edge = own->creases; edge < own->creases + own->n_creases; edge++) {
        tp_expr height = tp_max(tp_dot(edge->end[0], out), tp_dot(edge->end[1], out));
        tp_expr length = tp_norm(tp_vec_sub(edge->end[1], edge->end[0]));
        tp_expr part = tp_lying_of_listed_edge(own->rounding, tp_abs(tp_dot(edge->direction, out)), length, TP_LEAN);
        sum = tp_add(sum, tp_select(tp_gt(tp_add(height, pair->slack), foremost), part, pair->zero));
    }
    tp_expr least = tp_mul(own->rounding, tp_min(tp_add(c[0].xx, c[1].xx), tp_add(c[0].yy, c[1].yy)));
    tp_expr has_law = tp_is_positive(point->nearest.edge_length[0]);
    return tp_select(tp_and(tp_lt(least, tp_like(least, 1 + NEARLY_STRAIGHT)), tp_not(has_law)), sum, pair->zero);
}

/* Curvatures change as the point moves, so where they conform it has no force, and any patch is too large. A point that
 * has given most of its load to others has no pressure of its own. */
static tp_hertz hertz_of(const tp_turned_pair *pair, tp_hardener *m, const tp_turned_point *point,
                         tp_pose_gradient *hardening) {
    const tp_approach *a = &point->nearest;
    const tp_shape *first = pair->side[0].placed.shape, *second = pair->side[1].placed.shape;
    tp_hertz hertz = tp_no_hertz(a->gap->graph);
    if (!first->compliance || !second->compliance || tp_is_always(a->corner)) return hertz;
    const tp_curvature_tensor c[] = {a->curvature[0], a->curvature[1]};
    const tp_expr x[] = {c[0].xx, c[1].xx}, y[] = {c[0].yy, c[1].yy};
    tp_expr compliance = tp_add(first->compliance, second->compliance), endless = tp_like(compliance, INFINITY);
    bool are_aligned = tp_is_value(c[0].xy, 0) && tp_is_value(c[1].xy, 0);
    tp_curvature_tensor slope = {0};
    hertz = point->is_line ? tp_line_contact(compliance, x, a->length)
            : are_aligned  ? tp_hertz_contact(compliance, x, y)
                           : tp_oblique_hertz(compliance, c, &slope);
    if (!slope.xx)
        slope =
            (tp_curvature_tensor){tp_div(tp_scale(-0.5, hertz.end_gap), tp_add(x[0], x[1])),
                                  tp_div(tp_scale(0.5, tp_offset(hertz.end_gap, -1)), tp_add(y[0], y[1])), pair->zero};
    if (pair->model == TP_ELASTIC && !point->is_line)
        *hardening = tp_hardening_of(m, c, slope, tp_or(hertz.conforms, a->corner));
    tp_expr is_minor = tp_lt(a->share.value, tp_scale(0.5, a->weight));
    if (!point->is_line) hertz.stiffness = tp_select(hertz.conforms, pair->zero, hertz.stiffness);
    hertz.most_force = tp_select(hertz.conforms, tp_neg(pair->one), hertz.most_force);
    hertz.most_force = tp_select(tp_or(is_minor, a->is_near_line), endless, hertz.most_force);
    if (pair->side[point->side].n_creases && tp_is_compliant(pair)) tp_limit_by_lying(&hertz, lying_of(pair, point));
    if (!tp_is_value(a->lying, 0)) tp_limit_by_lying(&hertz, a->lying);
    hertz.pressure_factor = tp_select(is_minor, pair->zero, hertz.pressure_factor);
    hertz.conforms = tp_boolean(compliance->graph, false);
    return hertz;
}

static void give_edges(const tp_turned_pair *pair, tp_hardener *m, const tp_approach *a, tp_touch *touch) {
    _Static_assert(TP_COUNT(touch->lying) == TP_EDGES_ON_FLAT, "a touch holds them all");
    tp_expr zero = pair->zero;
    if (tp_is_value(a->edge_length[0], 0) && tp_is_value(a->edge_length[1], 0)) return;
    for (int i = 0; i < TP_EDGES_ON_FLAT; i++) {
        const tp_curvature_tensor rise[] = {{a->edge_rise[i], zero, zero}, {zero, zero, zero}};
        tp_pose_gradient by = tp_hardening_of(m, rise, (tp_curvature_tensor){pair->one, zero, zero},
                                              tp_not(tp_is_positive(a->edge_length[i])));
        if (!by.by_shift.at[0]) by = tp_ungraded(zero).by;
        touch->lying[i] = (tp_lying_edge){a->edge_radius, a->edge_length[i],       a->edge_rise[i], by, zero,
                                          zero,           tp_vec_zero(zero->graph)};
    }
}

static bool has_gradient(const tp_graded *x) {
    return !tp_vec_is_zero(x->by.by_shift) || !tp_vec_is_zero(x->by.by_turn[0]) || !tp_vec_is_zero(x->by.by_turn[1]);
}

/* A rigid point that is outside its fences has a positive gap. A compliant one keeps its own, and has a level. */
static tp_touch touch_of(const tp_turned_pair *pair, tp_hardener *m, const tp_turned_point *point) {
    const tp_approach *a = &point->nearest;
    bool is_fenced = a->beyond != tp_neg(pair->far), is_bounded = point->bound != pair->far;
    tp_touch touch = tp_corner_touch(a->gap, a->normal, a->base[0], a->base[1], a->back);
    tp_set_hertz(&touch, hertz_of(pair, m, point, &touch.hardening), a->corner);
    if (!point->is_line) give_edges(pair, m, a, &touch);
    touch.distance = pair->exactly ? tp_map_get(pair->exactly, point->distance) : point->distance;
    touch.size = pair->size;
    touch.is_fenced = true;
    touch.is_line = point->is_line;
    touch.hoop = a->hoop;
    touch.round_side = point->side;
    if (a->relief != pair->far) touch.relief = tp_above_zero(a->relief);
    if (a->play != pair->far) touch.play = a->play;
    if (a->deepest != pair->far) touch.too_deep = tp_lt(a->gap, tp_neg(a->deepest));
    if (!tp_is_value(a->share.value, 1) || has_gradient(&a->share)) {
        touch.share = a->share.value;
        touch.share_by_shift = a->share.by.by_shift;
        for (int side = 0; side < 2; side++) touch.share_by_turn[side] = a->share.by.by_turn[side];
    }
    if (!is_fenced) return touch;
    touch.exists = tp_not(tp_is_positive(a->beyond));
    if (tp_is_compliant(pair)) {
        touch.level = is_bounded ? tp_min(level_of(a), point->bound) : level_of(a);
        touch.gap = tp_max(a->gap, tp_scale(-DEEPEST_FELT, a->deepest));
        return touch;
    }
    tp_expr absent = tp_add(tp_positive_part(a->gap), a->beyond);
    touch.gap = tp_select(touch.exists, a->gap, is_bounded ? tp_min(absent, point->bound) : absent);
    /* An event is located to within a hair, on either side of a fence, so there the gap alone decides. */
    if (pair->model != TP_RIGID_EVENTS) return touch;
    touch.is_outside = tp_not(touch.exists);
    touch.exists = tp_boolean(absent->graph, true);
    return touch;
}

tp_touch *tp_write_touches(tp_turned_pair *pair, int *count) {
    tp_touch *touches = TP_TAKE(pair->arena, tp_touch, pair->count);
    tp_hardener m = {.pose = {pair->side[0].placed.pose, pair->side[1].placed.pose}};
    *count = 0;
    for (int i = 0; touches && i < pair->count; i++)
        if (!pair->points[i].is_hidden) touches[(*count)++] = touch_of(pair, &m, &pair->points[i]);
    pair->arena->failed |= !tp_end_hardener(&m);
    return pair->arena->failed ? NULL : touches;
}
