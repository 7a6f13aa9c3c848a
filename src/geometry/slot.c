#include "geometry/slot.h"

#include "geometry/feature_pair.h"
#include "geometry/slot_parts.h"

#include <string.h>

/* The level of an empty slot [m]. */
static const double EMPTY = 1;
/* A pair that comes across a fence counts with its whole depth once it is inside by that over this number. */
static const double ONSET = 100;
/* Rigid faces are flush within this angle [rad]: the usual gap tolerance, over a millimetre. */
static const double FLUSH_TILT = 1e-6;

tp_relative_pose tp_relative_pose_of(const tp_pose frame[2]) {
    tp_displacement way = tp_displacement_between(&frame[1], &frame[0]);
    tp_mat back = tp_transpose(frame[1].rotation);
    tp_displacement shift = {tp_vec_zero(way.fixed.at[0]->graph), tp_vec_zero(way.fixed.at[0]->graph)};
    bool turns = false;
    for (int i = 0; i < 9; i++) turns |= back.row[i / 3].at[i % 3]->variation == TP_PER_STEP;
    if (!turns) shift = tp_displacement_add(shift, tp_mat_vec(back, way.fixed));
    shift = tp_displacement_add(shift, tp_mat_vec(back, turns ? tp_displacement_vec(way) : way.moving));
    return (tp_relative_pose){tp_mat_mul(back, frame[0].rotation), shift.fixed, shift.moving};
}

void tp_place_side(tp_slot_def *def, int side, const tp_shape *shape, const tp_pose *body, const tp_pose *solid) {
    def->shape[side] = shape;
    if (solid) {
        def->frame[side] = *solid;
        if (tp_has_surface(shape, TP_SURFACE_HALF_SPACE)) /* a fixed body's solid has the world's axes */
            def->ground_normal = memcmp(&body->rotation, &solid->rotation, sizeof(tp_mat))
                                     ? tp_mat_vec(body->rotation, shape->direction)
                                     : shape->direction;
        def->to_frame[side] = tp_vec_sub(solid->start, body->start);
        if (tp_has_surface(shape, TP_SURFACE_ELLIPSOID)) /* a frame is its body's, or has the world's axes */
            def->axes = memcmp(&solid->rotation, &body->rotation, sizeof body->rotation)
                            ? tp_mat_mul(body->rotation, shape->axes)
                            : shape->axes;
        return;
    }
    def->radius = shape->type == &tp_socket_type ? tp_neg(shape->radius) : shape->radius;
    def->to_frame[side] = tp_mat_vec(body->rotation, shape->at);
    def->frame[side] =
        (tp_pose){body->start, tp_vec_add(body->shift, def->to_frame[side]), tp_mat_identity(shape->radius->graph)};
}

tp_vec tp_slot_vector(const tp_slot_parts *s, const tp_expr *numbers) {
    return tp_vec_of(numbers[0], numbers[1], s->def->dimensions == 3 ? numbers[2] : s->zero);
}

tp_slot_parts tp_begin_slot(const tp_slot_def *def) {
    tp_expr zero = tp_like(def->deepest, 0), never = tp_boolean(zero->graph, false);
    tp_slot_parts s = {
        def, def->numbers, tp_relative_pose_of(def->frame), .zero = zero, .one = tp_like(zero, 1), .crosses = never};
    s.shift = tp_vec_add(s.pose.fixed, s.pose.moving);
    return s;
}

static bool is_rounded(const tp_slot_def *def) { return def->shape[0]->rounding || def->shape[1]->rounding; }

/* A curved pair of rounded solids may be a vertex, on a ridge or on another. Then at most one direction is not 0. */
static void locate_on_rim(tp_slot_parts *s, tp_vec apart, tp_vec at) {
    tp_vec a = tp_slot_vector(s, s->numbers + TP_SLOT_DIRECTIONS), b = s->ridges[1], axis = tp_vec_add(s->ridges[0], b);
    tp_expr are_ridges = tp_gt(tp_mul(tp_dot(a, a), tp_dot(b, b)), tp_like(s->zero, 0.5));
    tp_expr is_on_rim = tp_and(s->crosses, tp_not(are_ridges));
    tp_vec away = tp_vec_fma(tp_neg(tp_dot(apart, axis)), axis, apart);
    s->crosses = tp_and(s->crosses, are_ridges);
    s->normal = tp_vec_when(is_on_rim, tp_vec_scale(tp_inverse(tp_safe_norm(away)), away), s->normal);
    s->place = tp_vec_when(
        is_on_rim, tp_vec_select(s->numbers[TP_SLOT_IS_UNDER], tp_vec_add(at, tp_vec_sub(away, apart)), at), s->place);
}

static tp_slot_parts locate(const tp_slot_def *def, bool is_witness) {
    tp_slot_parts s = tp_begin_slot(def);
    tp_expr zero = s.zero;
    bool is_ball = def->radius && !is_witness, is_solid = !def->radius && !is_witness;
    tp_vec point = is_ball ? tp_vec_zero(zero->graph) : tp_slot_vector(&s, s.numbers + TP_SLOT_POINTS);
    tp_vec arm = tp_vec_add(tp_mat_vec(s.pose.rotation, point), s.pose.moving);
    tp_vec apart = tp_vec_add(arm, tp_vec_sub(s.pose.fixed, tp_slot_vector(&s, s.numbers + TP_SLOT_POINTS + 3)));
    tp_vec b = tp_slot_vector(&s, s.numbers + TP_SLOT_DIRECTIONS + 3);
    tp_expr is_curved = s.numbers[TP_SLOT_IS_CURVED];
    s.normal = b;
    s.place = tp_vec_add(arm, s.pose.fixed);
    if (is_ball && tp_has_socket(def)) {
        s.normal = tp_vec_scale(tp_neg(tp_inverse(tp_safe_norm(apart))), apart);
    } else if (is_ball && (!tp_is_value(def->radius, 0) || is_rounded(def))) {
        tp_vec away = def->dimensions == 3 ? tp_vec_fma(tp_neg(tp_dot(apart, b)), b, apart) : apart;
        s.normal = tp_vec_when(is_curved, tp_vec_scale(tp_inverse(tp_safe_norm(away)), away), b);
    }
    if (is_solid && tp_has_surface(def->shape[1], TP_SURFACE_HALF_SPACE)) {
        s.normal = def->ground_normal;
    } else if (is_solid) {
        tp_vec a = tp_mat_vec(s.pose.rotation, tp_slot_vector(&s, s.numbers + TP_SLOT_DIRECTIONS)), at = s.place;
        s.normal = tp_vec_add(a, b);
        tp_vec foot = tp_vec_fma(tp_dot(apart, s.normal), s.normal, tp_vec_sub(at, apart));
        s.place = tp_vec_select(s.numbers[TP_SLOT_IS_UNDER], foot, at);
        if (def->dimensions == 3) {
            tp_vec across = tp_cross(a, b);
            tp_expr inverse = tp_inverse(tp_safe_norm(across));
            tp_vec normal = tp_vec_scale(inverse, across);
            tp_expr along = tp_neg(tp_mul(inverse, tp_dot(apart, tp_cross(b, normal))));
            s.normal = tp_vec_when(is_curved, normal, s.normal);
            s.place = tp_vec_when(is_curved, tp_vec_fma(along, a, at), s.place);
            s.crosses = is_curved;
            s.ridges[0] = a;
            s.ridges[1] = b;
            if (is_rounded(def)) locate_on_rim(&s, apart, at);
        }
    }
    tp_expr sweeps = is_witness ? zero : tp_add(tp_rounding_of_side(&s, 0), tp_rounding_of_side(&s, 1));
    s.gap = tp_add(tp_dot(s.normal, apart), tp_sub(s.numbers[TP_SLOT_OFFSET], sweeps));
    return s;
}

tp_expr tp_is_on_curve(const tp_slot_parts *s) {
    tp_expr is_curved = s->numbers[TP_SLOT_IS_CURVED];
    return s->def->has_saddles ? tp_and(is_curved, tp_not(tp_is_negative(s->numbers[TP_SLOT_SADDLE]))) : is_curved;
}

static tp_vec in_world(const tp_slot_parts *s, tp_vec v) { return tp_mat_vec(s->def->frame[1].rotation, v); }

tp_touch tp_bare_slot_touch(const tp_slot_parts *s, tp_expr radius) {
    const tp_slot_def *def = s->def;
    tp_vec base_a = tp_vec_add(in_world(s, tp_vec_sub(s->place, s->shift)), def->to_frame[0]);
    if (def->radius && radius == def->radius) base_a = def->to_frame[0];
    tp_vec place = in_world(s, s->place);
    if (def->meets_once && def->radius && radius == def->radius) /* its centre need not be turned there and back */
        place = tp_displacement_vec(tp_displacement_between(&def->frame[1], &def->frame[0]));
    tp_touch touch = tp_corner_touch(s->gap, in_world(s, s->normal), base_a, tp_vec_add(place, def->to_frame[1]),
                                     tp_fma(tp_like(s->gap, 0.5), s->gap, radius));
    touch.is_smooth = true;
    bool is_round = def->radius && !tp_is_value(def->radius, 0) && !tp_has_socket(def);
    if (is_round) touch.size = def->radius;
    if (is_round && !def->forms[1]) {
        tp_placed a = {def->shape[0], &def->frame[0]}, b = {def->shape[1], &def->frame[1]};
        tp_set_hertz(&touch, tp_pair_hertz(a, b, s->zero), tp_is_on_curve(s));
    }
    return touch;
}

tp_factor tp_unit_factor(const tp_slot_parts *s) {
    return (tp_factor){s->one, s->zero, tp_vec_zero(s->zero->graph), tp_vec_zero(s->zero->graph), s->zero};
}

tp_factor tp_factor_when(tp_expr mask, tp_factor yes, tp_factor no) {
    return (tp_factor){tp_when(mask, yes.value, no.value), tp_when(mask, yes.by_depth, no.by_depth),
                       tp_vec_when(mask, yes.by_shift, no.by_shift), tp_vec_when(mask, yes.by_turn, no.by_turn),
                       tp_when(mask, yes.by_sinking, no.by_sinking)};
}

tp_factor tp_factor_product(tp_factor a, tp_factor b) {
    return (tp_factor){tp_mul(a.value, b.value), tp_fma(a.value, b.by_depth, tp_mul(b.value, a.by_depth)),
                       tp_vec_fma(a.value, b.by_shift, tp_vec_scale(b.value, a.by_shift)),
                       tp_vec_fma(a.value, b.by_turn, tp_vec_scale(b.value, a.by_turn)),
                       tp_fma(a.value, b.by_sinking, tp_mul(b.value, a.by_sinking))};
}

void tp_cross_fence(const tp_slot_parts *s, tp_expr inside, tp_vec inward, tp_vec moment, tp_expr slope, tp_expr ramp,
                    tp_factor *share, tp_expr *level) {
    *level = tp_max(tp_fms(tp_sub(slope, ramp), s->gap, tp_neg(inside)), *level);

    tp_expr depth = tp_max(tp_neg(s->gap), tp_like(slope, TP_TINY)), per_length = tp_inverse(tp_mul(ramp, depth));
    tp_expr raw = tp_mul(tp_fms(slope, depth, inside), per_length), x = tp_max(raw, tp_neg(s->one));
    tp_expr rest = tp_fms(x, x, s->one), steepness = tp_mul(tp_scale(15.0 / 16, per_length), tp_square(rest));
    static const double step[] = {15.0 / 16, -10.0 / 16, 3.0 / 16};
    tp_factor own = {tp_fma(x, tp_polynomial(tp_square(x), step, TP_COUNT(step)), tp_like(x, 0.5)),
                     tp_neg(tp_mul(steepness, tp_fma(x, ramp, slope))), tp_vec_scale(steepness, inward),
                     tp_vec_scale(steepness, moment), s->zero};
    *share = tp_factor_when(tp_lt(inside, tp_mul(tp_add(slope, ramp), depth)), tp_factor_product(own, *share), *share);
}

static void pass_fence(const tp_slot_parts *s, int index, tp_factor *share, tp_expr *level) {
    const tp_expr *numbers = s->numbers + tp_slot_size(index);
    tp_expr on_b = s->def->radius ? tp_boolean(s->zero->graph, false) : numbers[TP_FENCE_ON_B];
    tp_vec a = s->def->radius ? tp_vec_zero(s->zero->graph)
                              : tp_mat_vec(s->pose.rotation, tp_slot_vector(s, numbers + TP_FENCE_VECTORS));
    tp_vec b = tp_slot_vector(s, numbers + TP_FENCE_VECTORS + 3), inward = tp_vec_select(on_b, a, tp_vec_neg(b));
    tp_expr inside = tp_add(tp_sub(numbers[TP_FENCE_OFFSET], tp_dot(a, b)), tp_dot(inward, s->shift));
    tp_vec moment = tp_cross(b, tp_vec_select(on_b, a, tp_vec_add(a, s->shift)));
    tp_vec outward = tp_vec_select(on_b, tp_slot_vector(s, numbers + TP_FENCE_VECTORS), b);
    tp_cross_border(s, index, &(tp_fence_view){inside, inward, moment, outward, on_b}, share, level);
}

/* Of two ridges; dq = -2 (a . b) (a x b) . (the turn of side 0). */
static tp_factor crossing_factor(const tp_slot_parts *s, tp_expr *level) {
    tp_vec across = tp_cross(s->ridges[0], s->ridges[1]);
    tp_expr least = s->numbers[TP_SLOT_LEAST_SQUARE], flatness = s->numbers[TP_SLOT_FLATNESS];
    tp_expr sine = tp_safe_norm(across), inverse = tp_square(tp_inverse(sine)), q = tp_square(sine);
    tp_expr ratio = tp_min(tp_mul(least, inverse), s->one), rise = tp_sub(s->one, ratio);
    tp_expr full = tp_fma(flatness, tp_sub(q, s->one), s->one);
    tp_expr slope = tp_mul(rise, tp_fma(tp_scale(2, tp_mul(ratio, inverse)), full, tp_mul(rise, flatness)));
    *level = tp_when(s->crosses, tp_max(tp_mul(tp_sub(tp_sqrt(least), sine), s->def->deepest), *level), *level);
    tp_factor own = tp_unit_factor(s);
    own.value = tp_mul(tp_square(rise), full);
    own.by_turn = tp_vec_scale(tp_mul(tp_scale(-2, slope), tp_dot(s->ridges[0], s->ridges[1])), across);
    return tp_factor_when(s->crosses, own, tp_unit_factor(s));
}

tp_factor tp_fenced_share(const tp_slot_parts *s, tp_fence_passer *pass, tp_factor bare, tp_expr *level) {
    tp_factor fenced = bare;
    tp_expr fenced_level = *level;
    for (int i = 0; i < 2 && i < s->def->n_fences; i++) pass(s, i, &fenced, &fenced_level);
    if (s->def->n_fences > 2) {
        tp_factor more = fenced;
        tp_expr more_level = fenced_level;
        for (int i = 2; i < s->def->n_fences; i++) pass(s, i, &more, &more_level);
        fenced = tp_factor_when(s->numbers[TP_SLOT_HAS_MORE_FENCES], more, fenced);
        fenced_level = tp_when(s->numbers[TP_SLOT_HAS_MORE_FENCES], more_level, fenced_level);
    }
    *level = tp_when(s->numbers[TP_SLOT_HAS_FENCES], fenced_level, *level);
    return tp_factor_when(s->numbers[TP_SLOT_HAS_FENCES], fenced, bare);
}

tp_pose_gradient tp_gradient_in_world(const tp_slot_parts *s, tp_vec by_shift, tp_vec by_turn) {
    tp_pose_gradient g = {
        in_world(s, by_shift),
        {in_world(s, tp_vec_sub(by_turn, tp_cross(s->shift, by_shift))), tp_vec_neg(in_world(s, by_turn))}};
    for (int side = 0; side < 2; side++)
        g.by_turn[side] =
            (side ? tp_vec_sub : tp_vec_add)(g.by_turn[side], tp_cross(s->def->to_frame[side], g.by_shift));
    return g;
}

void tp_share_out(const tp_slot_parts *s, tp_factor share, tp_expr level, tp_touch *touch) {
    tp_expr weight = s->def->meets_once ? s->one : s->numbers[TP_SLOT_WEIGHT], empty = tp_like(level, EMPTY);
    tp_vec shift = tp_vec_scale(weight, tp_vec_fma(tp_neg(share.by_depth), s->normal, share.by_shift));
    tp_vec turn =
        tp_vec_scale(weight, tp_vec_fma(tp_neg(share.by_depth), tp_cross(s->place, s->normal), share.by_turn));
    tp_pose_gradient gradient = tp_gradient_in_world(s, shift, turn);
    touch->share = tp_mul(weight, share.value);
    if (!tp_is_value(share.by_sinking, 0)) touch->share_by_sinking = tp_mul(weight, share.by_sinking);
    touch->share_by_shift = gradient.by_shift;
    for (int side = 0; side < 2; side++) touch->share_by_turn[side] = gradient.by_turn[side];
    touch->is_used = s->numbers[TP_SLOT_IS_USED];
    touch->level = tp_when(touch->is_used, level, empty);
    touch->exists = tp_lt(level, s->zero);
    tp_expr felt = tp_max(tp_scale(ONSET, level), s->gap);
    touch->distance = tp_select(touch->exists, felt, tp_like(level, __builtin_inf()));
    touch->too_deep = tp_lt(felt, tp_neg(s->def->deepest));
}

tp_touch tp_slot_touch(const tp_slot_def *def) {
    tp_valley_seen room[TP_MOST_FENCES], *valleys = def->has_wedges ? room : NULL;
    if (def->forms[1]) return tp_track_touch(def);
    if (tp_has_surface(def->shape[0], TP_SURFACE_ELLIPSOID)) return tp_ellipsoid_slot_touch(def, false, valleys);
    tp_slot_parts s = locate(def, false);
    s.valleys = valleys;
    tp_touch touch = tp_bare_slot_touch(&s, tp_rounding_of_side(&s, 0));
    if (is_rounded(def)) tp_give_rounded_hertz(&s, &touch);
    tp_expr level = s.gap;
    tp_factor share = s.ridges[0].at[0] ? crossing_factor(&s, &level) : tp_unit_factor(&s);
    share = tp_fenced_share(&s, pass_fence, share, &level);
    tp_share_out(&s, share, level, &touch);
    return touch;
}

/* A face's normal turns with its side. That of ridges a and b, as side 1 sees it, stays square to b and so moves along
 * b x n, as fast as it must to stay square to a. */
tp_vec tp_rate_of_slot_normal(const tp_slot_def *def, const tp_vec spin[2]) {
    if (def->dimensions != 3 || def->radius || is_rounded(def) || !tp_has_surface(def->shape[0], TP_SURFACE_FACETED) ||
        !tp_has_surface(def->shape[1], TP_SURFACE_FACETED))
        return (tp_vec){{0}};
    tp_slot_parts s = locate(def, false);
    tp_vec rate = tp_cross(tp_vec_select(s.numbers[TP_SLOT_IS_UNDER], spin[0], spin[1]), in_world(&s, s.normal));
    tp_vec against = tp_mat_transposed_vec(def->frame[1].rotation, tp_vec_sub(spin[1], spin[0]));
    tp_expr swing = tp_mul(tp_dot(against, tp_cross(s.ridges[0], s.normal)),
                           tp_inverse(tp_safe_norm(tp_cross(s.ridges[0], s.ridges[1]))));
    return tp_vec_when(s.crosses, tp_vec_fma(swing, in_world(&s, tp_cross(s.ridges[1], s.normal)), rate), rate);
}

void tp_make_rigid(const tp_slot_parts *s, tp_touch *touch) {
    const tp_slot_def *def = s->def;
    touch->exists = touch->is_used = s->numbers[TP_SLOT_IS_USED];
    touch->distance = touch->gap = tp_select(touch->is_used, s->gap, tp_like(s->gap, EMPTY));
    touch->size = def->deepest;
    tp_expr deepest = def->radius && !tp_is_value(def->radius, 0) ? def->radius : tp_scale(0.5, touch->size);
    if (!tp_has_surface(def->shape[1], TP_SURFACE_HALF_SPACE) && !tp_has_socket(def))
        touch->too_deep = tp_lt(s->gap, tp_neg(deepest));
}

/* Faces that lie on each other keep a tilt within the gap tolerance. Their points must share one normal all the same,
 * or sliding would close some and open others, and put all the load on three. */
static void share_normal(tp_slot_parts *s) {
    tp_vec flush = tp_slot_vector(s, s->numbers + TP_SLOT_FLUSH_NORMAL), apart = tp_vec_sub(flush, s->normal);
    s->normal = tp_vec_select(tp_lt(tp_dot(apart, apart), tp_like(s->zero, FLUSH_TILT * FLUSH_TILT)), flush, s->normal);
}

tp_touch tp_rigid_slot_touch(const tp_slot_def *def) {
    if (def->forms[1]) return tp_rigid_track_touch(def);
    if (tp_has_surface(def->shape[0], TP_SURFACE_ELLIPSOID)) return tp_ellipsoid_slot_touch(def, true, NULL);
    tp_slot_parts s = locate(def, false);
    if (def->is_stepped && !def->radius && !tp_has_surface(def->shape[1], TP_SURFACE_HALF_SPACE)) share_normal(&s);
    tp_touch touch = tp_bare_slot_touch(&s, tp_rounding_of_side(&s, 0));
    if (is_rounded(def)) tp_give_rounded_hertz(&s, &touch);
    tp_make_rigid(&s, &touch);
    return touch;
}

tp_touch tp_witness_touch(const tp_slot_def *def) {
    tp_slot_parts s = locate(def, true);
    tp_touch touch = tp_bare_slot_touch(&s, s.zero);
    touch.distance = tp_select(s.numbers[TP_SLOT_IS_USED], s.gap, s.zero);
    touch.exists = tp_boolean(s.zero->graph, false);
    return touch;
}
