/* Hertz's theory in a slot whose sides are rounded. A vertex is then a ball, and a ridge a cylinder. */
#include "geometry/feature_pair.h"
#include "geometry/slot_parts.h"

tp_expr tp_rounding_of_side(const tp_slot_parts *s, int side) {
    const tp_slot_def *def = s->def;
    return !side && def->radius ? def->radius : def->shape[side]->rounding ? def->shape[side]->rounding : s->zero;
}

/* K grows as two ridges turn towards parallel, about their normal. */
static tp_hertz of_crossing(const tp_slot_parts *s, tp_expr compliance, const tp_expr curvature[2], tp_touch *touch) {
    tp_expr sine = tp_safe_norm(tp_cross(s->ridges[0], s->ridges[1]));
    tp_curvature_tensor slope,
        of[2] = {tp_principal_curvatures(curvature[0], s->zero, tp_dot(s->ridges[0], s->ridges[1]), sine),
                 {curvature[1], s->zero, s->zero}};
    tp_hertz hertz = tp_oblique_hertz(compliance, of, &slope);
    tp_expr rate =
        tp_when(tp_and(s->crosses, tp_not(hertz.conforms)), tp_neg(tp_hardening_by_spin(of[0], slope)), s->zero);
    touch->hardening = tp_gradient_in_world(s, tp_vec_zero(s->zero->graph), tp_vec_scale(rate, s->normal));
    return hertz;
}

static void give_hertz_in_socket(const tp_slot_parts *s, tp_touch *touch) {
    tp_expr rounding = tp_rounding_of_side(s, 1), is_sharp = tp_not(tp_is_positive(rounding));
    const tp_expr curvature[] = {tp_inverse(s->def->radius),
                                 tp_inverse(tp_select(is_sharp, tp_scale(-0.5, s->def->radius), rounding))};
    touch->corner = is_sharp;
    if (!s->def->shape[0]->compliance || !s->def->shape[1]->compliance) return;
    tp_hertz hertz =
        tp_hertz_contact(tp_add(s->def->shape[0]->compliance, s->def->shape[1]->compliance), curvature, curvature);
    hertz.conforms = tp_boolean(rounding->graph, false); /* such a part could not be in it */
    tp_set_hertz(touch, hertz, is_sharp);
}

void tp_give_rounded_hertz(const tp_slot_parts *s, tp_touch *touch) {
    const tp_slot_def *def = s->def;
    if (tp_has_socket(def)) {
        give_hertz_in_socket(s, touch);
        return;
    }
    tp_expr zero = s->zero, is_curved = tp_is_on_curve(s), k[2], is_sharp[2], is_ridge[2];
    tp_expr never = tp_boolean(zero->graph, false), is_under = def->radius ? never : s->numbers[TP_SLOT_IS_UNDER];
    for (ptrdiff_t side = 0; side < 2; side++) {
        tp_expr radius = tp_rounding_of_side(s, (int)side);
        tp_vec direction = tp_slot_vector(s, s->numbers + TP_SLOT_DIRECTIONS + 3 * side);
        is_sharp[side] = tp_not(tp_is_positive(radius));
        k[side] = tp_select(is_sharp[side], s->one, tp_inverse(radius));
        is_ridge[side] = tp_gt(tp_dot(direction, direction), tp_like(zero, 0.5));
    }
    if (tp_has_surface(def->shape[1], TP_SURFACE_HALF_SPACE)) is_curved = is_under = never;
    tp_expr corner =
        tp_select(is_curved, tp_or(is_sharp[0], is_sharp[1]), tp_select(is_under, is_sharp[1], is_sharp[0]));
    if (!def->shape[0]->compliance || !def->shape[1]->compliance) {
        touch->corner = corner;
        return;
    }
    tp_expr compliance = tp_add(def->shape[0]->compliance, def->shape[1]->compliance);
    const tp_expr only[2][2] = {{k[0], zero}, {zero, k[1]}};
    tp_hertz hertz = tp_hertz_select(is_under, tp_hertz_contact(compliance, only[1], only[1]),
                                     tp_hertz_contact(compliance, only[0], only[0]));
    if (!tp_is_always(is_sharp[0]) && !tp_is_always(is_sharp[1])) {
        tp_hertz rim =
            tp_hertz_select(is_ridge[1], tp_hertz_contact(compliance, k, only[0]), tp_hertz_contact(compliance, k, k));
        if (!def->radius) {
            rim = tp_hertz_select(is_ridge[0], tp_hertz_contact(compliance, k, only[1]), rim);
            rim = tp_hertz_when(s->crosses, of_crossing(s, compliance, k, touch), rim);
        }
        hertz = tp_hertz_select(is_curved, rim, hertz);
    }
    hertz.conforms = never;
    tp_set_hertz(touch, hertz, corner);
}
