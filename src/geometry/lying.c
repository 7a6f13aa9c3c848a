#include "geometry/lying.h"

#include "geometry/pair.h"
#include "geometry/search/lying_edges.h"

/* A ball's patch has the radius a = sqrt(r d), and an edge begins at r lean from its middle. Where that is this share
 * of a, boundary elements give 1.16 times the ball's force; and 1.14 times for two edges at 0.4. */
static const double EDGE_IN_PATCH = 0.3;
/* A far corner that is higher by this share of the overlap adds 15% to the force. */
static const double FAR_CORNER = 0.72;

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

void tp_limit_slot_by_lying(const tp_slot_def *def, tp_touch *touch) {
    const tp_expr *numbers = def->numbers + tp_slot_size(def->n_fences);
    tp_expr zero = tp_like(touch->gap, 0), rounding[2];
    tp_vec normal[2];
    for (int side = 0; side < 2; side++) {
        normal[side] = tp_mat_transposed_vec(def->frame[side].rotation, touch->normal);
        rounding[side] = def->shape[side]->rounding ? def->shape[side]->rounding : zero;
    }
    tp_expr lying = tp_square(tp_div(tp_scale(2, touch->hertz.half_axis[1]), numbers[TP_LYING_ROOM]));
    for (const tp_expr *own = numbers; own < numbers + TP_LYING_ROOM; own += TP_LYING_EDGE_SIZE) {
        const tp_expr *d = own + TP_LYING_DIRECTION;
        tp_expr on_b = tp_is_positive(own[TP_LYING_SIDE]), length = own[TP_LYING_LENGTH];
        tp_expr lean = tp_abs(tp_dot(tp_vec_of(d[0], d[1], d[2]), tp_vec_select(on_b, normal[1], normal[0])));
        tp_expr part = tp_lying_of_listed_edge(tp_select(on_b, rounding[1], rounding[0]), lean, length, TP_MOST_LEAN);
        lying = tp_add(lying, tp_select(tp_is_positive(length), part, zero));
    }
    tp_limit_by_lying(&touch->hertz, lying);
}
