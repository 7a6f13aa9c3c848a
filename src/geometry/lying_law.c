/* The energy of a rounded corner, whose edges lie nearly flat, is a ball's times
 *     (product of each edge's w) + (sum of each edge's g h).
 * g is the edge's own load, and w what the corner keeps of a dent that it has in common with the edge's far end. Both
 * are fitted to boundary elements. h is for the face between two edges. */
#include "geometry/lying.h"
#include "geometry/pair.h"
#include "geometry/search/lying_edges.h"

_Static_assert(sizeof(((tp_touch *)0)->lying) == TP_LYING_EDGES * sizeof(tp_lying_edge), "a touch holds them all");

/* g = TAIL (1 - u)^3 / u^TAIL_POWER, where the edge begins at u times the radius of the ball's patch. The peak pressure
 * falls by RELIEF (1 - sqrt u)^2. */
static const double TAIL = 0.1267, TAIL_POWER = 0.888, RELIEF = 0.29;
/* h = (1 + FACE o^2 / (g + o))^(1 / TAIL_POWER - 1), with o the other edges' g, makes a large face a flat punch. */
static const double FACE = 1.06;
/* Two corners that are so many such radii apart have half of their dents in common. */
static const double HALF_APART = 2;
/* On a ridge, an edge holds as much as if the square of its rise were greater by this share of bow times overlap. */
static const double OF_BOW = 0.2;
/* No overlap counts as less than this share of the rounding. */
static const double LEAST_DEPTH = 1e-12;

/* A number, and its derivatives by the overlap and by the edge's rise. */
typedef tp_vec dual;
enum { VALUE, BY_DEPTH, BY_RISE };

static dual chained(dual x, tp_expr value, tp_expr slope) {
    return tp_vec_of(value, tp_mul(slope, x.at[BY_DEPTH]), tp_mul(slope, x.at[BY_RISE]));
}

static dual product(dual a, dual b) {
    return tp_vec_fma(a.at[VALUE], chained(b, tp_like(a.at[VALUE], 0), tp_like(a.at[VALUE], 1)),
                      tp_vec_scale(b.at[VALUE], a));
}

static dual quotient(dual a, dual b) {
    tp_expr inverse = tp_inverse(b.at[VALUE]);
    return product(a, chained(b, inverse, tp_neg(tp_square(inverse))));
}

static dual power(dual x, double exponent) {
    tp_expr less = tp_pow(x.at[VALUE], tp_like(x.at[VALUE], exponent - 1));
    return chained(x, tp_mul(less, x.at[VALUE]), tp_scale(exponent, less));
}

typedef struct edge_terms {
    dual kept, tail; /* w and g */
    tp_expr pressure;
    tp_expr by_rise, by_bow; /* of the rise by which those are derived */
} edge_terms;

/* A line whose force goes with its overlap holds L (d^2 + d e + e^2) between ends at the overlaps d and e, of which the
 * first has the share d^3 / (d^3 + e^3). An endless edge would hold as much at the slope that this gives. */
static edge_terms terms_of(const tp_lying_edge *e, tp_expr depth) {
    tp_expr zero = tp_like(depth, 0), one = tp_like(depth, 1), is_bowed = tp_is_positive(e->bow);
    tp_expr lean = tp_sqrt(tp_fma(tp_scale(OF_BOW, e->bow), depth, tp_offset(tp_square(e->rise), TP_TINY)));
    tp_expr rise = tp_select(is_bowed, lean, e->rise), per_lean = tp_inverse(lean);
    tp_expr sinking = tp_mul(tp_scale(OF_BOW / 2, e->bow), per_lean);
    tp_expr length = tp_max(e->length, tp_like(depth, TP_TINY)), radius = tp_max(e->rounding, tp_like(depth, TP_TINY));
    const dual unit = tp_vec_of(one, zero, zero), none = tp_vec_zero(depth->graph);
    dual near = tp_vec_of(tp_fma(tp_like(depth, LEAST_DEPTH), radius, depth), one, zero);
    dual drop = chained(tp_vec_of(rise, sinking, one), tp_mul(rise, tp_fma(e->bend, lean, length)),
                        tp_fma(tp_scale(2, e->bend), lean, length));
    dual far = tp_vec_sub(near, drop), patch = power(tp_vec_scale(radius, near), 0.5);
    tp_expr is_pressed = tp_is_positive(far.at[VALUE]), greater = tp_max(near.at[VALUE], far.at[VALUE]);
    dual x = tp_vec_scale(tp_inverse(greater), near);
    dual y = tp_vec_select(is_pressed, tp_vec_scale(tp_inverse(greater), far), none);
    dual squares = tp_vec_add(product(x, tp_vec_add(x, y)), product(y, y));
    drop =
        tp_vec_select(is_pressed, tp_vec_scale(greater, quotient(tp_vec_add(power(x, 3), power(y, 3)), squares)), drop);
    dual u = quotient(tp_vec_scale(tp_div(radius, length), drop), patch);
    u = tp_vec_select(tp_lt(u.at[VALUE], one), u, unit);

    dual reach = tp_vec_scale(tp_like(depth, HALF_APART), patch);
    dual lost = product(quotient(power(y, 8), tp_vec_add(power(x, 8), power(y, 8))),
                        quotient(reach, tp_vec_fma(length, unit, reach)));
    dual tail = tp_vec_scale(tp_like(depth, TAIL), product(power(tp_vec_sub(unit, u), 3), power(u, -TAIL_POWER)));
    tp_expr pressure = tp_fms(tp_like(depth, RELIEF), tp_square(tp_sub(one, tp_sqrt(u.at[VALUE]))), one);
    tp_expr is_flat = tp_or(is_pressed, tp_lt(tp_mul(radius, tp_square(lean)), depth));
    tp_expr counts = tp_and(tp_is_positive(e->length), is_flat);
    return (edge_terms){tp_vec_when(counts, tp_vec_sub(unit, lost), unit), tp_vec_when(counts, tail, none),
                        tp_when(counts, pressure, one), tp_select(is_bowed, tp_mul(e->rise, per_lean), one),
                        tp_select(is_bowed, tp_mul(tp_scale(OF_BOW / 2, depth), per_lean), zero)};
}

static void add_gradient(tp_pose_gradient *sum, const tp_lying_edge *e, tp_expr by_rise, tp_expr by_bow) {
    sum->by_shift = tp_vec_fma(by_rise, e->by.by_shift, sum->by_shift);
    for (int side = 0; side < 2; side++)
        sum->by_turn[side] = tp_vec_fma(side ? tp_neg(by_bow) : by_bow, e->bow_by_turn,
                                        tp_vec_fma(by_rise, e->by.by_turn[side], sum->by_turn[side]));
}

/* The sum of g h, and its derivative by each g. `tails` is the sum of g. */
static tp_expr widen(const edge_terms of[TP_LYING_EDGES], tp_expr tails, tp_expr by_tail[TP_LYING_EDGES]) {
    tp_expr sum = tp_like(tails, 0), by_all = sum, one = tp_like(tails, 1), per = tp_inverse(tp_offset(tails, TP_TINY));
    for (int i = 0; i < TP_LYING_EDGES; i++) {
        tp_expr own = of[i].tail.at[VALUE], others = tp_sub(tails, own), share = tp_mul(others, per);
        tp_expr base = tp_fma(tp_scale(FACE, share), others, one);
        tp_expr h = tp_when(tp_gt(base, one), tp_pow(base, tp_like(base, 1 / TAIL_POWER - 1)), one);
        tp_expr rate = tp_mul(share, tp_div(tp_scale(FACE * (1 / TAIL_POWER - 1), tp_mul(own, h)), base));
        by_all = tp_fma(rate, tp_offset(tp_neg(share), 2), by_all);
        by_tail[i] = tp_fma(tp_like(h, -2), rate, h);
        sum = tp_fma(own, h, sum);
    }
    for (int i = 0; i < TP_LYING_EDGES; i++) by_tail[i] = tp_add(by_tail[i], by_all);
    return sum;
}

tp_elastic_law tp_law_with_edges(const tp_touch *touch, tp_expr depth, tp_pose_gradient *hardening) {
    tp_expr zero = tp_like(depth, 0), one = tp_like(depth, 1), kept = one, tails = zero, by_depth = zero,
            pressure = one;
    tp_vec none = tp_vec_zero(depth->graph);
    edge_terms of[TP_LYING_EDGES];
    for (int i = 0; i < TP_LYING_EDGES; i++) {
        of[i] = terms_of(&touch->lying[i], depth);
        kept = tp_mul(kept, of[i].kept.at[VALUE]);
        tails = tp_add(tails, of[i].tail.at[VALUE]);
        pressure = tp_mul(pressure, of[i].pressure);
    }
    tp_expr by_tail[TP_LYING_EDGES], factor = tp_offset(tp_add(kept, widen(of, tails, by_tail)), TP_TINY);
    if (!hardening->by_shift.at[0]) *hardening = (tp_pose_gradient){none, {none, none}};
    for (int i = 0; i < TP_LYING_EDGES; i++) {
        tp_expr others = one;
        for (int k = 1; k < TP_LYING_EDGES; k++) others = tp_mul(others, of[(i + k) % TP_LYING_EDGES].kept.at[VALUE]);
        dual own = tp_vec_fma(others, of[i].kept, tp_vec_scale(by_tail[i], of[i].tail));
        tp_expr rate = tp_div(own.at[BY_RISE], factor);
        by_depth = tp_add(by_depth, own.at[BY_DEPTH]);
        add_gradient(hardening, &touch->lying[i], tp_mul(rate, of[i].by_rise), tp_mul(rate, of[i].by_bow));
    }

    /* The energy goes with depth^2.5. The pressure and the limit stay those of the ball at this overlap. */
    tp_elastic_law law = {touch->hertz, tp_mul(factor, touch->hertz.stiffness), none};
    tp_expr stiffer = tp_max(tp_fma(tp_scale(0.4, depth), by_depth, factor), tp_like(depth, TP_TINY));
    law.hertz.stiffness = tp_mul(stiffer, law.hertz.stiffness);
    law.hertz.most_force = tp_mul(stiffer, law.hertz.most_force);
    tp_expr lower = tp_when(tp_ne(stiffer, one), tp_mul(pressure, tp_pow(stiffer, tp_like(depth, -1.0 / 3))), one);
    law.hertz.pressure_factor = tp_mul(lower, law.hertz.pressure_factor);
    return law;
}
