#include "geometry/lying.h"

#include "geometry/pair.h"
#include "geometry/search/lying_edges.h"
#include "geometry/slot_parts.h"

/* A ball's patch has the radius a = sqrt(r d), and an edge begins at r lean from its middle. Where that is this share
 * of a, boundary elements give 1.16 times the ball's force; and 1.14 times for two edges at 0.4. */
static const double EDGE_IN_PATCH = 0.3;
/* A far corner that is higher by this share of the overlap adds 15% to the force. */
static const double FAR_CORNER = 0.72;
/* An edge lies across a ridge that bows by this share of its own curvature, as one of equal radius does at 30 deg. */
static const double ACROSS = 0.125;

tp_expr tp_lying_of_edge(tp_expr rounding, tp_expr lean, tp_expr rise) {
    tp_expr depth = tp_scale(1 / (EDGE_IN_PATCH * EDGE_IN_PATCH), tp_mul(rounding, tp_square(lean)));
    return tp_inverse(tp_offset(tp_min(depth, tp_scale(1 / FAR_CORNER, rise)), TP_TINY));
}

tp_expr tp_lying_of_listed_edge(tp_expr rounding, tp_expr lean, tp_expr length, double most_lean) {
    tp_expr counts = tp_lt(lean, tp_like(lean, most_lean));
    return tp_lying_of_edge(rounding, lean, tp_select(counts, tp_mul(lean, length), tp_like(lean, TP_NEVER_REACHED)));
}

void tp_limit_by_lying(tp_hertz *hertz, tp_expr lying) {
    tp_expr depth = tp_inverse(tp_offset(lying, TP_TINY));
    tp_expr force = tp_mul(hertz->stiffness, tp_mul(depth, tp_sqrt(depth)));
    hertz->most_force = tp_select(tp_lt(force, hertz->most_force), force, hertz->most_force);
}

tp_expr tp_lying_of_touch(const tp_touch *touch) {
    tp_expr zero = tp_like(touch->gap, 0), sum = zero;
    for (const tp_lying_edge *e = touch->lying; e < touch->lying + TP_LYING_EDGES; e++) {
        tp_expr lean = tp_abs(e->rise), far = tp_mul(lean, tp_fma(e->bend, lean, e->length));
        tp_expr is_across = tp_gt(tp_mul(e->bow, e->rounding), tp_like(zero, ACROSS));
        sum = tp_add(sum, tp_select(tp_and(tp_is_positive(e->length), tp_not(is_across)),
                                    tp_lying_of_edge(e->rounding, lean, far), zero));
    }
    return sum;
}

static tp_vec in_world(const tp_slot_def *def, int side, const tp_expr *numbers) {
    return tp_mat_vec(def->frame[side].rotation, tp_vec_of(numbers[0], numbers[1], numbers[2]));
}

/* What a slot's normal follows: a face, two ridges that cross, a vertex on a ridge, or two vertices. */
typedef struct footing {
    tp_expr is_on_face, crosses, is_on_ridge; /* masks */
    tp_vec ridges[2];                         /* 0 for a vertex */
    tp_expr rounding[2];
} footing;

static footing footing_of(const tp_slot_def *def) {
    tp_expr is_curved = def->numbers[TP_SLOT_IS_CURVED], never = tp_boolean(is_curved->graph, false);
    tp_expr count = tp_like(never, 0);
    footing f = {tp_not(never), never, .is_on_ridge = never};
    for (int side = 0; side < 2; side++)
        f.rounding[side] = def->shape[side]->rounding ? def->shape[side]->rounding : count;
    if (tp_has_surface(def->shape[1], TP_SURFACE_HALF_SPACE) || tp_has_socket(def)) return f;
    for (ptrdiff_t side = 0; side < 2; side++) {
        f.ridges[side] = in_world(def, (int)side, def->numbers + TP_SLOT_DIRECTIONS + 3 * side);
        count = tp_add(count, tp_dot(f.ridges[side], f.ridges[side]));
    }
    f.is_on_face = tp_not(is_curved);
    f.crosses = tp_and(is_curved, tp_gt(count, tp_like(count, 1.5)));
    f.is_on_ridge = tp_and(tp_and(is_curved, tp_not(f.crosses)), tp_gt(count, tp_like(count, 0.5)));
    return f;
}

/* The common normal of two ridges stays square to the second, and swings so as to stay square to the first. */
static tp_vec turn_at_crossing(const footing *f, tp_vec way, tp_vec normal, tp_expr on_b) {
    tp_vec across = tp_cross(f->ridges[1], normal);
    tp_expr sine = tp_select(f->crosses, tp_dot(f->ridges[0], across), tp_like(on_b, 1));
    tp_vec swing = tp_vec_scale(tp_div(tp_dot(way, across), sine), tp_cross(f->ridges[0], normal));
    return tp_vec_select(on_b, swing, tp_vec_sub(tp_cross(way, normal), swing));
}

/* Adds what a swing of the normal does, as the core's vertex, which is `height` along it, shifts. */
static void follow_vertex(const tp_touch *touch, tp_expr height, tp_vec by_shift, tp_lying_edge *e) {
    e->by.by_shift = by_shift;
    for (int side = 0; side < 2; side++) {
        tp_vec moment = tp_cross(tp_vec_fma(height, touch->normal, touch->arm[side]), by_shift);
        e->by.by_turn[side] = (side ? tp_vec_sub : tp_vec_add)(e->by.by_turn[side], moment);
    }
}

static void lay_in_socket(const tp_slot_def *def, const tp_touch *touch, tp_vec way, tp_lying_edge *e) {
    tp_expr distance = tp_neg(tp_add(tp_add(def->radius, e->rounding), touch->gap));
    follow_vertex(touch, tp_neg(tp_fma(tp_like(distance, 0.5), touch->gap, e->rounding)),
                  tp_vec_scale(tp_inverse(distance), tp_vec_fma(e->rise, touch->normal, way)), e);
}

/* The normal swings about the ridge as the vertex goes round it. */
static void lay_on_ridge(const footing *f, const tp_touch *touch, tp_vec way, tp_expr on_b, tp_lying_edge *e) {
    tp_expr zero = tp_like(on_b, 0), sign = tp_select(on_b, tp_like(zero, -1), tp_like(zero, 1));
    tp_expr both = tp_add(f->rounding[0], f->rounding[1]), per_both = tp_select(f->is_on_ridge, tp_inverse(both), zero);
    tp_vec ridge = tp_vec_add(f->ridges[0], f->ridges[1]), round = tp_cross(ridge, touch->normal);
    tp_expr swing = tp_select(f->is_on_ridge, tp_div(tp_mul(sign, tp_dot(way, round)), tp_add(both, touch->gap)), zero);
    tp_expr height = tp_mul(sign, tp_fma(tp_like(zero, 0.5), touch->gap, e->rounding)), cosine = tp_dot(way, ridge);
    follow_vertex(touch, height, tp_vec_scale(swing, round), e);
    e->bow = tp_mul(per_both, tp_fms(cosine, cosine, tp_like(zero, 1)));
    e->bow_by_turn = tp_vec_scale(tp_mul(tp_scale(-2, per_both), tp_mul(sign, cosine)), tp_cross(way, ridge));
}

static tp_lying_edge edge_of(const tp_slot_def *def, const footing *f, const tp_touch *touch, const tp_expr *numbers,
                             tp_expr length) {
    tp_expr zero = tp_like(length, 0), on_b = tp_is_positive(numbers[TP_LYING_SIDE]);
    const tp_expr *d = numbers + TP_LYING_DIRECTION;
    tp_vec way = tp_vec_select(on_b, in_world(def, 1, d), in_world(def, 0, d)), none = tp_vec_zero(zero->graph);
    tp_vec turn = tp_cross(way, touch->normal);
    if (f->ridges->at[0]) turn = tp_vec_select(f->crosses, turn_at_crossing(f, way, touch->normal, on_b), turn);
    tp_expr rise = tp_dot(way, touch->normal), radius = tp_select(on_b, f->rounding[1], f->rounding[0]);
    tp_expr is_known = tp_and(tp_or(f->is_on_face, tp_or(f->crosses, f->is_on_ridge)), tp_is_positive(radius));
    tp_lying_edge e = {radius,
                       tp_select(is_known, length, zero),
                       tp_select(on_b, tp_neg(rise), rise),
                       {none, {turn, tp_vec_neg(turn)}},
                       zero,
                       zero,
                       none};
    if (f->ridges->at[0]) lay_on_ridge(f, touch, way, on_b, &e);
    if (tp_has_socket(def)) lay_in_socket(def, touch, way, &e);
    return e;
}

/* Of an edge that may run off the other side. Its other end is then a point from which it falls, and which ends the row
 * once it bears enough to matter. */
static tp_expr lying_in_part(const tp_lying_edge *e, tp_expr length) {
    tp_expr rises = tp_and(tp_is_positive(e->length), tp_or(tp_is_positive(e->rise), tp_is_positive(e->bow)));
    tp_expr lean = tp_fma(tp_scale(0.5, e->bow), length, tp_abs(e->rise));
    return tp_lying_of_listed_edge(tp_select(rises, tp_like(lean, TP_NEVER_REACHED), e->rounding), lean, length,
                                   TP_MOST_LEAN);
}

/* Where even the steepest edge of a corner is in the ball's patch, their loads no longer add: on a fine mesh the force
 * would be up to half as great again as that of its whole overlap. */
static tp_expr lying_all_round(const tp_touch *touch, const footing *f) {
    tp_expr depth = tp_like(touch->gap, 0), is_corner = f->is_on_face;
    for (const tp_lying_edge *e = touch->lying; e < touch->lying + TP_LYING_EDGES; e++) {
        depth = tp_max(tp_mul(e->rounding, tp_square(e->rise)), depth);
        is_corner = tp_and(is_corner, tp_is_positive(e->length));
    }
    return tp_select(is_corner, tp_inverse(tp_offset(depth, TP_TINY)), tp_like(depth, 0));
}

void tp_give_slot_edges(const tp_slot_def *def, tp_touch *touch) {
    const tp_expr *numbers = def->numbers + tp_slot_size(def->n_fences);
    const footing f = footing_of(def);
    tp_expr zero = tp_like(touch->gap, 0), room = numbers[TP_LYING_ROOM];
    /* A ridge ends in balls, on which a patch may go on as far as a ball's own does. */
    tp_expr excess = tp_max(zero, tp_sub(touch->hertz.half_axis[1], tp_sqrt(tp_min(f.rounding[0], f.rounding[1]))));
    tp_expr lying = tp_square(tp_div(tp_scale(2, excess), room));
    for (ptrdiff_t i = 0; i < TP_LYING_EDGES; i++) {
        const tp_expr *own = numbers + i * TP_LYING_EDGE_SIZE;
        tp_expr length = tp_min(own[TP_LYING_LENGTH], room);
        touch->lying[i] = edge_of(def, &f, touch, own, length);
        if (tp_is_always(f.is_on_face)) continue;
        tp_expr may_run_off = tp_and(tp_is_positive(length), tp_not(tp_is_positive(own[TP_LYING_IS_WHOLE])));
        lying = tp_add(lying, tp_select(may_run_off, lying_in_part(&touch->lying[i], length), zero));
    }
    tp_limit_by_lying(&touch->hertz, tp_add(lying, lying_all_round(touch, &f)));
}
