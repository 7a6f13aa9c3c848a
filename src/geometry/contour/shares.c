/* docs/outlines.md has the equations, and fenced.c has them in plain numbers. */
#include "geometry/contour/shares.h"

/* No length in a divisor is below this share of the pair's. */
static const double LEAST_LENGTH = 1e-15;

/* A number, with its derivatives by each side's parameter and by the depth; of a share, as a touch's by sinking too. */
enum { BY_DEPTH = 2, BY_SINKING, RATES };
typedef struct dual {
    tp_expr value, by[RATES];
} dual;

static dual fixed(tp_expr value) {
    tp_expr zero = tp_like(value, 0);
    return (dual){value, {zero, zero, zero, zero}};
}

static dual varying(tp_expr value, int index, tp_expr rate) {
    dual made = fixed(value);
    made.by[index] = rate;
    return made;
}

/* A function of a and b, from its value and its slopes. */
static dual chained(tp_expr value, tp_expr by_a, dual a, tp_expr by_b, dual b) {
    dual made = {value, {0}};
    for (int i = 0; i < RATES; i++) made.by[i] = tp_fma(by_a, a.by[i], tp_mul(by_b, b.by[i]));
    return made;
}

static dual through(tp_expr value, tp_expr slope, dual a) { return chained(value, slope, a, tp_like(value, 0), a); }
static dual scaled(tp_expr k, dual a) { return through(tp_mul(k, a.value), k, a); }
static dual shifted(dual a, tp_expr k) { return through(tp_add(a.value, k), tp_like(k, 1), a); }
static dual rest_of(dual a) { return through(tp_sub(tp_like(a.value, 1), a.value), tp_like(a.value, -1), a); }
static dual plus(dual a, tp_expr k, dual b) { return chained(tp_fma(k, b.value, a.value), tp_like(k, 1), a, k, b); }
static dual sum(dual a, dual b) { return plus(a, tp_like(a.value, 1), b); }
static dual times(dual a, dual b) { return chained(tp_mul(a.value, b.value), b.value, a, a.value, b); }
static dual minus(dual a, dual b) { return plus(a, tp_like(a.value, -1), b); }
static dual mixed(dual a, dual b, dual part) { return sum(times(rest_of(part), a), times(part, b)); }

static dual root_of(dual a) {
    tp_expr root = tp_sqrt(a.value);
    return through(root, tp_scale(0.5, tp_inverse(root)), a);
}

static dual over(dual a, dual b) {
    tp_expr inverse = tp_inverse(b.value), value = tp_mul(a.value, inverse);
    return chained(value, inverse, a, tp_neg(tp_mul(value, inverse)), b);
}

static dual choice(tp_op op, tp_expr mask, dual yes, dual no) {
    dual made = {tp_apply(op, mask, yes.value, no.value), {0}};
    for (int i = 0; i < RATES; i++) made.by[i] = tp_apply(op, mask, yes.by[i], no.by[i]);
    return made;
}

static dual greater(dual a, dual b) { return choice(TP_OP_SELECT, tp_gt(a.value, b.value), a, b); }

static dual smooth_step(dual a) {
    static const double terms[] = {15.0 / 16, -10.0 / 16, 3.0 / 16};
    tp_expr one = tp_like(a.value, 1), x = tp_clamp(a.value, tp_neg(one), one);
    return through(tp_fma(x, tp_polynomial(tp_square(x), terms, TP_COUNT(terms)), tp_like(x, 0.5)),
                   tp_scale(terms[0], tp_square(tp_fms(x, x, one))), a);
}

/* A meeting as one of its fences sees it. */
typedef struct view {
    const tp_expr *fence;
    tp_expr least; /* [m] */
    dual depth, convexity, norm, inside;
    dual way, fan; /* how far it is from a valley, and the other side's radius less the valley's; both times the norm */
    dual spare;    /* how far the other side goes on beyond the valley [m] */
    dual own_speed, speed, turn; /* the last two are the other side's */
} view;

static view view_from(const tp_slot_meeting *m, const tp_expr *fence) {
    const tp_slot_parts *s = &m->s;
    tp_expr on_b = s->def->radius ? tp_boolean(s->one->graph, true) : fence[TP_END_ON_B];
    tp_expr length = s->numbers[TP_TRACK_LENGTH], least = tp_scale(LEAST_LENGTH, length);
    dual at[2], speed[2], turn[2], gap = varying(m->bare_gap, BY_DEPTH, tp_neg(s->one));
    for (int k = 0; k < 2; k++) {
        at[k] = varying(m->arc[k].at, k, s->one);
        speed[k] = varying(m->arc[k].speed, k, m->arc[k].speed_rate);
        turn[k] = varying(m->arc[k].turn, k, m->arc[k].turn_rate);
    }
    view v = {fence,
              least,
              varying(tp_max(tp_neg(s->gap), least), BY_DEPTH, s->one),
              sum(times(speed[0], turn[1]), times(turn[0], sum(speed[1], times(gap, turn[1])))),
              .own_speed = choice(TP_OP_SELECT, on_b, speed[1], speed[0]),
              .speed = choice(TP_OP_SELECT, on_b, speed[0], speed[1]),
              .turn = choice(TP_OP_SELECT, on_b, turn[0], turn[1])};
    v.convexity.value = m->convexity;
    dual size = through(tp_abs(v.turn.value), tp_select(tp_is_negative(v.turn.value), tp_neg(s->one), s->one), v.turn);
    v.norm = greater(size, scaled(tp_inverse(length), v.speed));
    dual past = scaled(fence[TP_END_SIGN], shifted(choice(TP_OP_SELECT, on_b, at[1], at[0]), tp_neg(fence[TP_END_AT])));
    dual way = plus(scaled(fence[TP_END_VALLEY], v.speed), tp_neg(s->one), times(past, v.convexity));
    v.inside = shifted(over(way, v.norm), fence[TP_END_OFFSET]);
    v.way = times(shifted(v.inside, tp_neg(fence[TP_END_COVER])), v.norm);
    v.fan = greater(plus(v.speed, tp_neg(fence[TP_END_HOLLOW]), v.turn), fixed(s->zero));
    dual short_of_brim = shifted(choice(TP_OP_SELECT, on_b, at[0], at[1]), tp_neg(fence[TP_END_BRIM]));
    v.spare = plus(times(past, v.own_speed), fence[TP_END_SIGN], times(short_of_brim, v.speed));
    v.spare = choice(TP_OP_SELECT, tp_is_positive(v.speed.value), v.spare, fixed(length));
    return v;
}

/* Both dents deepen alike as side 0 sinks along the valley's bisector, and so nears the end by the opening. */
static dual with_sinking(const tp_slot_meeting *m, const view *v, dual share) {
    tp_expr along = tp_fma(share.by[0], m->arc[1].turn, tp_mul(share.by[1], m->arc[0].turn));
    tp_expr drift =
        tp_mul(tp_mul(v->fence[TP_END_SIGN], v->fence[TP_END_OPENING]), tp_inverse(tp_offset(m->convexity, TP_TINY)));
    share.by[BY_SINKING] = tp_fma(drift, along, share.by[BY_DEPTH]);
    return share;
}

/* The depth of the ridge between two dents, if that is positive. It is exact for a circle between flats, where it lies
 * hypot(R - d, way) - (R - d) above the dent. `height` is 1 - d / R. */
static dual ridge_of(const view *v, dual fan, dual height) {
    dual least = fixed(v->least);
    dual radii = shifted(over(times(v->own_speed, v->fan), greater(v->convexity, least)), v->fence[TP_END_HOLLOW]);
    dual bow = over(times(times(v->way, v->way), radii), times(fan, greater(v->speed, least)));
    dual squared = sum(times(height, height), over(times(bow, v->turn), fan));
    dual rise = over(bow, sum(height, root_of(greater(squared, fixed(tp_like(v->least, LEAST_LENGTH))))));
    return greater(minus(v->depth, rise), least);
}

/* This dent's part of the ridge's normal, which is a sum of both dents' normals. `aside` is way / R. */
static tp_expr part_of_normal(tp_expr opening, tp_expr aside, tp_expr height) {
    tp_expr cotangent = tp_div(tp_offset(tp_neg(tp_square(opening)), 1), tp_offset(tp_scale(2, opening), TP_TINY));
    tp_expr length = tp_sqrt(tp_fma(aside, aside, tp_offset(tp_square(height), LEAST_LENGTH)));
    return tp_div(tp_max(tp_fms(aside, cotangent, height), tp_like(aside, 0)), length);
}

/* What a round mate's dent gives up. It keeps the energy that it has beyond the ridge's, until it reaches the valley;
 * and the `lead` of the ridge's. Its load is its own force, less its part of the ridge's. */
static dual given_to_ridge(const view *v, tp_expr exponent, dual ridge, dual lead, tp_expr part) {
    tp_expr one = tp_like(part, 1), is_inside = tp_is_positive(v->way.value), order = tp_offset(exponent, 1);
    dual ratio = over(ridge, v->depth);
    tp_expr force = tp_pow(ratio.value, exponent);
    dual energy = through(tp_mul(force, ratio.value), tp_mul(order, force), ratio);
    dual given = minus(choice(TP_OP_SELECT, is_inside, energy, fixed(one)), times(lead, energy));
    tp_expr of_load = tp_select(is_inside, tp_mul(part, force), one);
    given.by[BY_SINKING] = tp_div(tp_mul(order, tp_sub(of_load, given.value)), v->depth.value);
    return given;
}

/* The shallower dent falls behind in the `lead`. A sharp mate's ridge is as deep as its dent. */
static dual share_at_valley(const tp_slot_meeting *m, const view *v, dual far) {
    tp_expr opening = v->fence[TP_END_OPENING], ramp = v->fence[TP_END_RAMP], one = m->s.one;
    dual fan = greater(v->fan, fixed(v->least)), sunk = times(v->depth, v->turn), sinking = over(sunk, fan);
    dual sharpness =
        shifted(plus(sinking, tp_neg(v->fence[TP_END_ROUNDNESS]), v->depth), tp_like(one, -TP_SHARP_DEPTH));
    sharpness = with_sinking(m, v, smooth_step(scaled(tp_like(one, 1 / TP_SHARP_RAMP), sharpness)));
    dual height = greater(rest_of(sinking), fixed(m->s.zero)), ridge = ridge_of(v, fan, height);
    dual middle = scaled(opening, v->fan), blur = scaled(ramp, times(mixed(ridge, v->depth, sharpness), v->norm));
    dual width = root_of(sum(times(middle, middle), times(blur, blur)));
    dual lead = smooth_step(over(plus(minus(v->way, middle), opening, sunk), width));

    tp_expr part = part_of_normal(opening, tp_div(v->way.value, fan.value), height.value);
    dual spans = with_sinking(m, v, smooth_step(scaled(tp_inverse(ramp), over(v->spare, v->depth))));
    dual round = rest_of(times(spans, given_to_ridge(v, m->s.def->exponent, ridge, lead, part)));
    dual sharp = rest_of(times(spans, rest_of(lead)));
    return mixed(round, with_sinking(m, v, plus(sharp, v->fence[TP_END_FLOOR], minus(far, sharp))), sharpness);
}

/* A mask that holds wherever a valley takes some of the share. */
static tp_expr is_near_valley(const view *v) {
    tp_expr blur = tp_mul(v->fence[TP_END_RAMP], v->depth.value);
    tp_expr width = tp_fms(v->depth.value, v->turn.value, tp_scale(2, v->fan.value));
    width = tp_fma(v->fence[TP_END_OPENING], width, tp_mul(blur, v->norm.value));
    return tp_and(v->fence[TP_END_IS_VALLEY], tp_and(tp_lt(v->way.value, width), tp_gt(v->spare.value, tp_neg(blur))));
}

tp_factor tp_gradient_of_parameters(const tp_slot_meeting *m, const tp_expr factor[2]) {
    tp_expr along = m->s.zero, by_turn = along, lever = tp_cross(m->point, m->tangent).at[2];
    for (int k = 0; k < 2; k++) {
        const tp_slot_arc *other = &m->arc[!k];
        tp_expr own = k ? other->speed : tp_neg(tp_fma(m->bare_gap, other->turn, other->speed));
        along = tp_fma(factor[k], other->turn, along);
        by_turn = tp_fma(factor[k], tp_fma(other->turn, lever, own), by_turn);
    }
    return (tp_factor){.by_shift = tp_vec_scale(along, m->tangent),
                       .by_turn = tp_vec_of(m->s.zero, m->s.zero, by_turn)};
}

void tp_share_meeting(const tp_slot_meeting *m, tp_touch *touch) {
    const tp_slot_parts *s = &m->s;
    if (s->def->meets_once) {
        tp_share_out(s, tp_unit_factor(s), s->gap, touch);
        return;
    }
    dual share = fixed(s->one);
    tp_expr level = s->gap, has_fences = s->numbers[TP_SLOT_HAS_FENCES];
    for (int i = 0; i < TP_MOST_TRACK_FENCES; i++) {
        view v = view_from(m, s->numbers + TP_TRACK_FENCES + i * TP_END_SIZE);
        tp_expr slope = v.fence[TP_END_SLOPE], ramp = v.fence[TP_END_RAMP], is_valley = is_near_valley(&v);
        level = tp_max(tp_fms(tp_sub(slope, ramp), s->gap, tp_neg(v.inside.value)), level);
        dual own = smooth_step(scaled(tp_inverse(ramp), shifted(over(v.inside, v.depth), tp_neg(slope))));
        own = choice(TP_OP_WHEN, is_valley, share_at_valley(m, &v, own), own);
        tp_expr cuts = tp_or(is_valley, tp_lt(v.inside.value, tp_mul(tp_add(slope, ramp), v.depth.value)));
        dual both =
            plus(times(own, share), tp_neg(s->numbers[TP_TRACK_FENCES_ADD]), times(rest_of(own), rest_of(share)));
        share = choice(TP_OP_WHEN, cuts, i ? greater(both, fixed(s->zero)) : own, share);
    }
    tp_expr inverse = tp_inverse(tp_offset(m->convexity, TP_TINY));
    tp_factor factor =
        tp_gradient_of_parameters(m, (tp_expr[]){tp_mul(inverse, share.by[0]), tp_mul(inverse, share.by[1])});
    factor.value = share.value;
    factor.by_depth = share.by[BY_DEPTH];
    factor.by_sinking = share.by[BY_SINKING];
    tp_share_out(s, tp_factor_when(has_fences, factor, tp_unit_factor(s)), tp_when(has_fences, level, s->gap), touch);
}
