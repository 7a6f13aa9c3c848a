/* The touch of a slot that holds an ellipsoid and a face, a ridge or a vertex. */
#include "geometry/ellipsoid/contact.h"
#include "geometry/feature_pair.h"
#include "geometry/shapes/ellipsoid.h"
#include "geometry/slot_parts.h"

typedef struct placed_contact {
    tp_mat axes;   /* from the ellipsoid's own to side 1's */
    tp_vec centre; /* in side 1's frame */
    tp_ellipsoid_contact c;
} placed_contact;

/* In side 1's frame, and with the turn about its origin. */
static tp_own_gradient in_frame(const placed_contact *p, tp_own_gradient own) {
    tp_vec shift = tp_mat_vec(p->axes, own.by_shift);
    return (tp_own_gradient){shift, tp_vec_add(tp_mat_vec(p->axes, own.by_turn), tp_cross(p->centre, shift))};
}

static void pass_fence(const tp_slot_parts *s, int index, tp_factor *share, tp_expr *level) {
    const placed_contact *p = s->ellipsoid;
    const tp_expr *numbers = s->numbers + tp_slot_size(index);
    tp_vec by_normal = tp_vec_neg(tp_slot_vector(s, numbers + TP_FENCE_VECTORS));
    tp_vec by_point = tp_vec_neg(tp_slot_vector(s, numbers + TP_FENCE_VECTORS + 3));
    tp_expr inside = tp_add(tp_add(numbers[TP_FENCE_OFFSET], tp_dot(by_point, s->place)), tp_dot(by_normal, s->normal));
    tp_own_gradient g = in_frame(p, tp_gradient_of_contact(&p->c, tp_mat_transposed_vec(p->axes, by_point),
                                                           tp_mat_transposed_vec(p->axes, by_normal)));
    tp_fence_view fence = {inside, g.by_shift, g.by_turn, tp_vec_neg(tp_vec_add(by_point, by_normal)),
                           tp_boolean(inside->graph, false)};
    tp_cross_border(s, index, &fence, share, level);
}

static void locate(tp_slot_parts *s, placed_contact *p) {
    const tp_slot_def *def = s->def;
    tp_vec arm =
        tp_vec_add(tp_mat_vec(s->pose.rotation, tp_slot_vector(s, s->numbers + TP_SLOT_POINTS)), s->pose.moving);
    tp_vec apart = tp_vec_sub(tp_vec_sub(tp_slot_vector(s, s->numbers + TP_SLOT_POINTS + 3), s->pose.fixed), arm);
    p->axes = tp_mat_mul(s->pose.rotation, def->axes);
    p->centre = tp_vec_add(arm, s->pose.fixed);
    tp_vec given = tp_slot_vector(s, s->numbers + TP_SLOT_DIRECTIONS + 3);
    tp_expr is_rim = s->numbers[TP_SLOT_IS_CURVED];
    tp_other_core core = tp_point_core(tp_mat_transposed_vec(p->axes, apart));
    core.line = tp_mat_transposed_vec(p->axes, given);
    core.is_line = tp_gt(tp_dot(given, given), tp_like(is_rim, 0.5));
    tp_vec normal = tp_vec_when(is_rim, tp_normal_from_core(def->shape[0], &core), core.line);
    core.is_line = tp_and(is_rim, core.is_line);
    core.is_flat = tp_not(is_rim);
    p->c = tp_contact_along(def->shape[0], &core, normal);
    s->ellipsoid = p;
    s->normal = tp_vec_when(is_rim, tp_mat_vec(p->axes, normal), given);
    s->place = tp_vec_add(p->centre, tp_mat_vec(p->axes, p->c.point));
    s->gap = tp_add(p->c.distance, tp_sub(s->numbers[TP_SLOT_OFFSET], tp_rounding_of_side(s, 1)));
}

static void give_hertz(const tp_slot_parts *s, const placed_contact *p, tp_touch *touch) {
    tp_expr is_rim = tp_is_on_curve(s), rounding = tp_rounding_of_side(s, 1);
    tp_expr is_round = tp_is_positive(rounding), curvature = tp_select(is_round, tp_inverse(rounding), s->zero);
    tp_own_gradient own;
    tp_set_hertz(touch, tp_ellipsoid_hertz(&p->c, s->def->shape, tp_select(is_rim, curvature, s->zero), &own),
                 tp_and(is_rim, tp_not(is_round)));
    own = in_frame(p, own);
    touch->hardening = tp_gradient_in_world(s, own.by_shift, own.by_turn);
}

tp_touch tp_ellipsoid_slot_touch(const tp_slot_def *def, bool is_rigid, tp_valley_seen *valleys) {
    tp_slot_parts s = tp_begin_slot(def);
    s.valleys = valleys;
    placed_contact p;
    locate(&s, &p);
    tp_touch touch = tp_bare_slot_touch(&s, s.zero);
    give_hertz(&s, &p, &touch);
    tp_expr level = s.gap;
    if (is_rigid) {
        tp_make_rigid(&s, &touch);
    } else {
        tp_expr through = tp_fms(tp_like(level, TP_THROUGH_ELLIPSOID), p.c.unique_depth, tp_neg(p.c.distance));
        level = tp_select(p.c.other.is_line, tp_max(through, level), level);
        tp_factor share = tp_fenced_share(&s, pass_fence, tp_unit_factor(&s), &level);
        tp_share_out(&s, share, level, &touch);
    }
    touch.too_deep = tp_or(touch.too_deep, tp_and(s.numbers[TP_SLOT_IS_CURVED], p.c.too_deep));
    return touch;
}
