/* The touch of a slot that holds a meeting of arcs: tp_meet, as expressions. docs/outlines.md has the equations. */
#include "geometry/contour/meeting.h"
#include "geometry/contour/shares.h"
#include "geometry/shapes/outline.h"
#include "geometry/transition.h"

enum { NEWTON_STEPS = 3 };
/* A pin's play counts as at least this share of the sides' size. */
static const double LEAST_PLAY = 1e-3;

/* Newton's method has converged if its last step is within this share of a spline's limit. */
static const double LAST_STEP = 1.0 / 64;

typedef tp_slot_arc arc;
typedef tp_slot_meeting meeting;

static tp_vec left_of(tp_vec v) { return tp_vec_of(tp_neg(v.at[1]), v.at[0], v.at[2]); }
static tp_expr cross(tp_vec a, tp_vec b) { return tp_cross(a, b).at[2]; }
static bool is_ball(const meeting *m, int side) { return side == 0 && m->s.def->radius; }

static arc arc_of(const meeting *m, int side) {
    const tp_slot_parts *s = &m->s;
    arc a = {s->def->forms[side],
             s->numbers + TP_TRACK_ARCS + side * TP_ARC_SIZE,
             .normal = tp_slot_vector(s, s->numbers + TP_SLOT_DIRECTIONS + 3 * side),
             .beside = tp_vec_zero(s->zero->graph),
             .at = s->zero,
             .speed = s->one,
             .turn = s->zero,
             .speed_rate = s->zero,
             .turn_rate = s->zero,
             .sharpening = s->zero};
    if (side == 0) a.normal = tp_mat_vec(s->pose.rotation, a.normal);
    a.sense = is_ball(m, side) ? s->one : a.forms & TP_ROUND ? a.numbers[TP_ARC_SENSE] : s->zero;
    a.is_round = tp_ne(a.sense, s->zero);
    a.base = a.forms & TP_INVOLUTE ? a.numbers[TP_ARC_BASE] : s->zero;
    a.radius = is_ball(m, side) ? s->def->radius : a.forms & TP_ROUND ? a.numbers[TP_ARC_RADIUS] : s->zero;
    return a;
}

/* Of two round arcs, the line of action touches both base circles. */
static tp_vec plain_normal(const meeting *m) {
    const arc *a = &m->arc[0], *b = &m->arc[1];
    tp_vec normal = b->normal;
    if (a->forms & TP_STRAIGHT) normal = tp_vec_select(m->s.numbers[TP_SLOT_IS_UNDER], tp_vec_neg(a->normal), normal);
    if (!(a->forms & b->forms & TP_ROUND)) return normal;
    tp_expr base = tp_add(a->base, b->base), tiny = tp_like(base, TP_TINY * TP_TINY), length = tp_safe_norm(m->apart);
    tp_expr squared = length->arg[0];
    if (!tp_is_value(base, 0)) length = tp_sqrt(tp_max(tp_fms(base, base, squared), tiny));
    tp_vec way = tp_vec_fma(tp_mul(tp_mul(a->sense, b->sense), length), m->apart, tp_vec_scale(tiny, b->normal));
    way = tp_vec_fma(tp_neg(base), left_of(m->apart), way);
    return tp_vec_when(m->s.numbers[TP_SLOT_IS_CURVED], tp_vec_scale(tp_inverse(squared), way), normal);
}

/* The first four terms of f's Taylor series. A round arc has f' = w, and does not move; a straight one has f = 0. */
static void expand(const arc *a, tp_expr w, tp_expr f[4]) {
    for (int k = 0; k < 4; k++) f[k] = tp_like(w, 0);
    for (int i = a->forms & TP_SPLINE ? TP_SPLINE_TERMS : a->forms & TP_ROUND ? 3 : 0; i--;) {
        for (int k = 3; k > 0; k--) f[k] = tp_fma(f[k], w, f[k - 1]);
        f[0] = tp_fma(f[0], w, a->forms & TP_SPLINE || i == 2 ? a->numbers[TP_ARC_TERMS + i] : tp_like(w, 0));
    }
}

/* f and its first three derivatives. */
static void evaluate(const arc *a, tp_expr w, tp_expr f[4]) {
    expand(a, w, f);
    f[2] = tp_scale(2, f[2]);
    f[3] = tp_scale(6, f[3]);
}

static tp_expr safe_inverse(tp_expr x) { return tp_inverse(tp_offset(x, TP_TINY)); }

/* In the axes T and N of side 1, whose slope is f1: the points' distance along the tangent, less the bases, and the
 * cross product of the normals are both 0. */
static void newton_step(const meeting *m, const tp_expr *f0, const tp_expr *f1, tp_expr w[2], tp_expr unclamped[2]) {
    const arc *a = &m->arc[0], *b = &m->arc[1];
    tp_expr zero = m->s.zero, one = m->s.one, step[2] = {zero, zero};
    tp_expr moves0 = tp_select(a->is_round, zero, one), moves1 = tp_select(b->is_round, zero, one);
    tp_expr c = tp_neg(tp_dot(a->normal, b->normal)), s = cross(a->normal, b->normal);
    tp_expr along = tp_fma(moves0, tp_fms(w[0], c, tp_mul(f0[0], s)), tp_fms(moves1, w[1], cross(b->normal, m->apart)));
    tp_expr above =
        tp_fma(moves0, tp_fma(w[0], s, tp_mul(f0[0], c)), tp_fma(moves1, f1[0], tp_dot(b->normal, m->apart)));
    tp_expr base = tp_add(a->base, b->base), squared = tp_fma(f1[1], f1[1], one), speed = tp_sqrt(squared);
    tp_expr slip = tp_fms(base, speed, tp_fms(f1[1], above, along));
    tp_expr slip_by_1 = tp_fma(moves1, squared, tp_mul(f1[2], tp_fma(base, tp_div(f1[1], speed), above)));
    tp_expr p = tp_fma(f0[1], c, s), q = tp_fms(f0[1], s, c), twist = tp_fms(f1[1], q, p);
    tp_expr twist_by_0 = tp_mul(f0[2], tp_fma(f1[1], s, c));
    if (b->forms == TP_STRAIGHT) {
        step[0] = tp_neg(tp_mul(twist, safe_inverse(twist_by_0)));
    } else {
        tp_expr slip_by_0 = tp_mul(moves0, tp_fma(f1[1], p, q)), twist_by_1 = tp_mul(f1[2], q);
        tp_expr inverse = safe_inverse(tp_fma(slip_by_0, twist_by_1, tp_mul(slip_by_1, twist_by_0)));
        step[0] = tp_mul(inverse, tp_fms(slip_by_1, twist, tp_mul(twist_by_1, slip)));
        step[1] = tp_mul(inverse, tp_fma(twist_by_0, slip, tp_mul(slip_by_0, twist)));
    }
    for (int k = 0; k < 2; k++) {
        tp_expr limit = m->arc[k].numbers[TP_ARC_LIMIT];
        unclamped[k] = tp_add(w[k], step[k]);
        if (!tp_is_value(step[k], 0)) w[k] = tp_clamp(unclamped[k], tp_neg(limit), limit);
    }
}

/* Under a ball, only the first of those is left: the `slip`. With its rate and half its second derivative, gives the
 * step by Halley's method, which is at most twice Newton's. */
static tp_expr halley_step(tp_expr slip, tp_expr rate, tp_expr bend) {
    tp_expr squared = tp_fma(rate, rate, tp_like(slip, TP_TINY));
    return tp_div(tp_mul(slip, rate), tp_max(tp_fma(slip, bend, squared), tp_scale(0.5, squared)));
}

/* A last step has the root's derivatives wherever it starts, so its start needs none: it is put on a very fine grid. */
static tp_expr without_derivative(tp_expr w) { return tp_scale(0x1p-80, tp_floor(tp_scale(0x1p80, w))); }

static tp_vec vec_if(tp_op op, tp_expr mask, tp_vec yes, tp_vec no) {
    return op == TP_OP_WHEN ? tp_vec_when(mask, yes, no) : tp_vec_select(mask, yes, no);
}

/* Two steps for a ball at (x, y) in the spline's axes. The slot has the first one's terms. Gives where the second
 * starts, with `f` there, and `found` where it ends. */
static tp_expr approach_ball(const meeting *m, tp_expr x, tp_expr y, tp_expr f[4], tp_expr *found) {
    const tp_expr *own = m->arc[1].numbers, *terms = m->arc[0].numbers + TP_ARC_AT_SEED;
    tp_expr step = halley_step(tp_fms(own[TP_ARC_AT_SEED + 1], y, tp_sub(x, terms[0])),
                               tp_fma(own[TP_ARC_AT_SEED + 2], y, terms[1]), tp_fma(terms[3], y, terms[2]));
    tp_expr w =
        without_derivative(tp_clamp(tp_add(own[TP_ARC_SEED], step), tp_neg(own[TP_ARC_LIMIT]), own[TP_ARC_LIMIT]));
    tp_expr series[4];
    expand(&m->arc[1], w, series);
    evaluate(&m->arc[1], w, f);
    tp_expr above = tp_add(y, f[0]), bend = tp_scale(3, tp_fma(series[3], above, tp_mul(f[1], series[2])));
    *found = tp_add(
        w, halley_step(tp_fms(f[1], above, tp_sub(x, w)), tp_fma(f[2], above, tp_fma(f[1], f[1], m->s.one)), bend));
    return w;
}

/* The normal and the height of a ball, from the last step and its start `w`. It is so short that Taylor's series is as
 * good as the method. One root serves for all forms of arc. */
static void place_ball(meeting *m, tp_expr x, tp_expr y, tp_expr w, tp_expr step) {
    const arc *a = &m->arc[1];
    tp_expr f[4];
    expand(a, w, f);
    tp_expr half_rise = tp_mul(step, tp_fma(tp_scale(1.5, f[3]), step, f[2]));
    tp_expr along = tp_select(a->is_round, tp_mul(a->sense, x), tp_fma(tp_like(x, 2), half_rise, f[1]));
    tp_expr out = tp_select(a->is_round, tp_fma(a->sense, y, tp_like(x, TP_TINY)), m->s.one);
    tp_expr above = tp_select(a->is_round, y, tp_fms(step, half_rise, tp_add(y, f[0])));
    tp_expr inverse = tp_inverse(tp_sqrt(tp_fma(along, along, tp_square(out))));
    m->s.normal = tp_vec_scale(inverse, tp_vec_fma(along, left_of(a->normal), tp_vec_scale(out, a->normal)));
    m->height = tp_mul(inverse, tp_fma(along, tp_select(a->is_round, x, tp_sub(x, w)), tp_mul(out, above)));
}

/* Where the slot has a spline, replaces the normal, and places each side that is one. `found` is its parameter, which
 * may be beyond its limit. */
static void meet_splines(meeting *m, tp_expr found[2]) {
    /* Sides that meet once have few other arcs, and no other slot, so there is little to skip. */
    tp_op when = m->s.def->meets_once ? TP_OP_SELECT : TP_OP_WHEN;
    tp_expr w[2] = {m->arc[0].numbers[TP_ARC_SEED], m->arc[1].numbers[TP_ARC_SEED]}, has = m->has_spline;
    tp_expr values[2][4], last[2], x = cross(m->arc[1].normal, m->apart), y = tp_dot(m->arc[1].normal, m->apart);
    for (int i = 0; i < NEWTON_STEPS && !is_ball(m, 0); i++) {
        for (int k = 0; k < 2; k++) {
            evaluate(&m->arc[k], last[k] = w[k], values[k]);
            for (int n = 0; !i && m->arc[k].forms & TP_SPLINE && n < 4; n++)
                values[k][n] = m->arc[k].numbers[TP_ARC_AT_SEED + n];
        }
        newton_step(m, values[0], values[1], w, found);
    }
    if (is_ball(m, 0)) {
        last[1] = approach_ball(m, x, y, values[1], &found[1]);
        tp_expr limit = m->arc[1].numbers[TP_ARC_LIMIT]; /* only near a hollow's centre can that step be a long one */
        w[1] = m->s.def->meets_once ? found[1] : tp_clamp(found[1], tp_neg(limit), limit);
    }
    for (int k = is_ball(m, 0); k < 2; k++) {
        arc *a = &m->arc[k];
        /* The last step is so short that Taylor's series is as good as the method. */
        tp_expr *f = values[k], step = tp_sub(w[k], last[k]);
        for (int n = 0; n < 3; n++) {
            tp_expr sum = f[3];
            for (int i = 2; i >= n; i--) sum = tp_fma(tp_scale(1.0 / (i - n + 1), step), sum, f[i]);
            f[n] = sum;
        }
        tp_expr squared = tp_fma(f[1], f[1], m->s.one), speed = tp_sqrt(squared), inverse = tp_inverse(speed);
        if (k == 1)
            m->s.normal =
                vec_if(when, has, tp_vec_scale(inverse, tp_vec_fma(f[1], left_of(a->normal), a->normal)), m->s.normal);
        if (is_ball(m, 0))
            m->height = tp_apply(when, has, tp_mul(inverse, tp_fma(f[1], tp_sub(x, w[k]), tp_add(y, f[0]))), m->height);
        if (is_ball(m, 0) && m->s.def->meets_once && !(a->forms & TP_INVOLUTE)) place_ball(m, x, y, last[k], step);
        if (!(a->forms & TP_SPLINE)) continue;
        tp_expr settled = tp_sub(tp_scale(LAST_STEP, a->numbers[TP_ARC_LIMIT]), tp_abs(tp_sub(found[k], last[k])));
        m->settled = m->settled ? tp_min(settled, m->settled) : settled;
        tp_expr moves = is_ball(m, 0) ? m->s.one : tp_select(a->is_round, m->s.zero, m->s.one),
                flatness = tp_square(inverse);
        tp_vec beside =
            tp_vec_fma(tp_mul(moves, w[k]), left_of(a->normal), tp_vec_scale(tp_neg(tp_mul(moves, f[0])), a->normal));
        a->beside = vec_if(when, has, beside, a->beside);
        a->speed = tp_apply(when, has, speed, a->speed);
        a->turn = tp_apply(when, has, tp_mul(f[2], flatness), a->turn);
        tp_expr steepening = tp_mul(f[1], tp_mul(f[2], flatness));
        a->speed_rate = tp_apply(when, has, tp_mul(steepening, speed), a->speed_rate);
        a->turn_rate = tp_apply(when, has, tp_mul(flatness, tp_fms(tp_scale(2, f[2]), steepening, f[3])), a->turn_rate);
        tp_expr sharpening = tp_fms(tp_scale(3, tp_mul(f[1], f[2])), tp_mul(f[2], flatness), f[3]);
        a->sharpening = tp_apply(when, has, tp_mul(sharpening, tp_mul(flatness, inverse)), a->sharpening);
    }
}

static void turn_round_arc(meeting *m, int side) {
    arc *a = &m->arc[side];
    if (!(a->forms & TP_ROUND)) return;
    if (!is_ball(m, side)) {
        tp_vec own = side ? m->s.normal : tp_vec_neg(m->s.normal);
        tp_expr angle = tp_when(a->is_round, tp_atan2(cross(a->normal, own), tp_dot(a->normal, own)), m->s.zero);
        a->at = tp_mul(a->sense, angle);
        a->radius = tp_fma(a->base, angle, a->radius);
    }
    a->speed = tp_select(a->is_round, tp_mul(a->sense, a->radius), a->speed);
    a->turn = tp_select(a->is_round, a->sense, a->turn);
    a->speed_rate = tp_select(a->is_round, a->base, a->speed_rate);
    a->turn_rate = tp_select(a->is_round, m->s.zero, a->turn_rate);
    tp_expr sharpening = tp_neg(tp_mul(tp_mul(a->base, a->sense), safe_inverse(tp_square(a->radius))));
    a->sharpening = tp_select(a->is_round, sharpening, a->sharpening);
}

static meeting locate(const tp_slot_def *def) {
    meeting m = {.s = tp_begin_slot(def)};
    tp_slot_parts *s = &m.s;
    arc *a = &m.arc[0], *b = &m.arc[1];
    tp_vec arm = s->pose.moving, origin = tp_slot_vector(s, s->numbers + TP_SLOT_POINTS + 3);
    if (!def->radius)
        arm = tp_vec_add(tp_mat_vec(s->pose.rotation, tp_slot_vector(s, s->numbers + TP_SLOT_POINTS)), arm);
    m.apart = tp_vec_add(arm, tp_vec_sub(s->pose.fixed, origin));
    for (int k = 0; k < 2; k++) m.arc[k] = arc_of(&m, k);
    s->normal = plain_normal(&m);
    m.height = tp_dot(m.apart, s->normal);
    tp_expr found[2] = {0};
    m.has_spline = s->numbers[TP_TRACK_HAS_SPLINE];
    if ((a->forms | b->forms) & TP_SPLINE) meet_splines(&m, found);
    for (int k = 0; k < 2; k++) turn_round_arc(&m, k);
    m.tangent = left_of(s->normal);

    if (!def->radius) m.height = tp_dot(tp_vec_add(m.apart, tp_vec_sub(a->beside, b->beside)), s->normal);
    s->gap = tp_sub(m.height, tp_sub(tp_add(a->radius, b->radius), s->numbers[TP_SLOT_OFFSET]));
    m.bare_gap = tp_sub(s->gap, s->numbers[TP_SLOT_OFFSET]); /* by way of the gap, whose rate is known */
    /* Side 0's point, from side 1's origin. A flat has none of its own. */
    tp_vec point = tp_vec_fma(tp_neg(a->radius), s->normal,
                              tp_vec_fma(tp_neg(a->base), m.tangent, tp_vec_add(m.apart, a->beside)));
    if (a->forms & TP_STRAIGHT)
        point = tp_vec_select(
            s->numbers[TP_SLOT_IS_UNDER],
            tp_vec_fma(tp_add(b->radius, m.bare_gap), s->normal, tp_vec_fma(b->base, m.tangent, b->beside)), point);
    m.point = tp_vec_add(point, origin);
    s->place = def->radius ? s->shift : m.point;
    for (int k = 0; k < 2; k++) {
        arc *own = &m.arc[k];
        if (own->forms == TP_ROUND) continue;
        tp_expr along = cross(own->normal, k ? point : tp_vec_sub(point, m.apart));
        own->at =
            tp_select(own->is_round, own->at, own->forms & TP_SPLINE ? tp_when(m.has_spline, found[k], along) : along);
    }
    m.convexity = tp_fma(a->speed, b->turn, tp_mul(a->turn, tp_fma(m.bare_gap, b->turn, b->speed)));
    return m;
}

/* Far over a hollow a meeting can vanish, and Newton's method would then wander within an open pair's slack. */
static tp_expr room_of(const meeting *m, bool must_settle) {
    tp_expr room = NULL;
    for (int side = is_ball(m, 0); side < 2; side++) {
        const arc *a = &m->arc[side];
        const tp_expr *window = a->numbers + TP_ARC_WINDOW;
        tp_expr own = tp_mul(a->numbers[TP_ARC_SCALE], tp_min(tp_sub(a->at, window[0]), tp_sub(window[1], a->at)));
        room = room ? tp_min(room, own) : own;
    }
    tp_expr slack = tp_fma(tp_like(m->s.one, TP_OPEN_SLACK), tp_max(m->bare_gap, m->s.zero), room);
    if (must_settle && m->settled) slack = tp_when(m->has_spline, tp_max(tp_min(m->settled, slack), room), slack);
    return tp_when(m->s.numbers[TP_SLOT_IS_USED], slack, m->s.one);
}

static tp_pose_gradient gradient_of(const meeting *m, const tp_expr factor[2]) {
    tp_factor drift = tp_gradient_of_parameters(m, factor);
    return tp_gradient_in_world(&m->s, drift.by_shift, drift.by_turn);
}

/* The side's own arc, and those beyond the next jump of curvature each way. */
static void outline_side(const meeting *m, int side, const tp_expr curvature[2], tp_outline *o) {
    const arc *a = &m->arc[side];
    const tp_expr *bend = m->s.numbers + TP_TRACK_BENDS + side * TP_BEND_SIZE;
    tp_expr length = m->s.numbers[TP_TRACK_LENGTH], own = curvature[side], other = curvature[!side], nearest = NULL;
    *o = (tp_outline){m->s.def->shape[!side],
                      m->s.def->shape[side],
                      other,
                      tp_max(tp_abs(other), tp_inverse(length)),
                      3,
                      .curvature[1] = own,
                      .position = m->s.zero,
                      .own_curvature = own,
                      .tangent = tp_vec_of(m->s.one, m->s.zero, m->s.zero)};
    for (int end = 0; end < 2; end++) {
        tp_expr jump = bend[TP_BEND_JUMPS + end], to_end = tp_mul(a->speed, tp_sub(bend[TP_BEND_ENDS + end], a->at));
        tp_expr distance = tp_select(tp_eq(jump, m->s.zero), length,
                                     tp_add(end ? to_end : tp_neg(to_end), bend[TP_BEND_DISTANCES + end]));
        o->curvature[end ? 2 : 0] = tp_add(own, jump);
        o->junction[end] = end ? distance : tp_neg(distance);
        nearest = nearest ? tp_min(nearest, distance) : distance;
    }
    tp_expr convexity = tp_fma(tp_mul(m->bare_gap, own), other, tp_add(own, other));
    o->margin = tp_mul(tp_max(nearest, m->s.zero), convexity);
}

/* Gears are rated by the pressure of their ideal flanks. Loaded teeth also touch with a flank's ends, just outside the
 * path of contact. That pressure goes on smoothly there; the edge's own has no bound. */
static void set_mesh_pressure(const meeting *m, tp_touch *touch) {
    tp_expr curvature[2];
    for (int k = 0; k < 2; k++) {
        const tp_expr *flank = m->s.numbers + TP_TRACK_BENDS + k * TP_BEND_SIZE + TP_BEND_OF_FLANK;
        curvature[k] = tp_inverse(tp_fma(flank[1], m->arc[k].at, flank[0]));
    }
    tp_hertz hertz = tp_hertz_between(m->s.def->shape[0], m->s.def->shape[1], curvature);
    tp_expr meshes = tp_is_finite(m->s.numbers[TP_TRACK_BENDS + TP_BEND_OF_FLANK]);
    touch->hertz.pressure_factor = tp_select(meshes, hertz.pressure_factor, touch->hertz.pressure_factor);
}

static void set_stiffness(const meeting *m, tp_touch *touch) {
    const tp_slot_def *def = m->s.def;
    tp_expr curvature[2], corner = tp_boolean(m->s.one->graph, def->radius && tp_is_value(def->radius, 0));
    for (int k = 0; k < 2; k++) {
        const arc *a = &m->arc[k];
        tp_expr given = m->s.numbers[TP_TRACK_BENDS + k * TP_BEND_SIZE + TP_BEND_OF_CORNER];
        tp_expr is_sharp = is_ball(m, k) ? corner : tp_le(a->speed, m->s.zero), is_blunt = tp_is_finite(given);
        curvature[k] = tp_select(is_sharp, tp_select(is_blunt, given, m->s.zero), tp_div(a->turn, a->speed));
        corner = tp_or(corner, tp_and(is_sharp, tp_not(is_blunt)));
    }
    if (tp_is_always(corner)) return;
    tp_set_local_hertz(touch, def->shape, curvature, corner);
    if (!def->shape[0]->compliance || !def->shape[1]->compliance) return;
    if (tp_are_prisms(def->shape[0], def->shape[1])) {
        if (!def->radius && (def->forms[0] | def->forms[1]) & TP_INVOLUTE) set_mesh_pressure(m, touch);
        return;
    }
    tp_changing_law *law = TP_TAKE(def->arena, tp_changing_law, 1);
    if (!law) return;
    tp_expr scale = safe_inverse(tp_mul(m->convexity, tp_add(curvature[0], curvature[1])));
    law->curvature =
        gradient_of(m, (tp_expr[]){tp_mul(scale, m->arc[0].sharpening), tp_mul(scale, m->arc[1].sharpening)});
    for (int k = is_ball(m, 0); k < 2; k++) {
        if (m->arc[k].forms == TP_STRAIGHT) continue;
        tp_expr factor[2] = {m->s.zero, m->s.zero}, speed = m->arc[!k].speed;
        factor[k] = tp_select(tp_is_positive(speed), tp_inverse(speed), m->s.zero);
        law->slope[law->n_outlines] = gradient_of(m, factor);
        outline_side(m, k, curvature, &law->outlines[law->n_outlines++]);
    }
    touch->changing_law = law;
}

static tp_touch touch_of(const meeting *m) {
    return tp_bare_slot_touch(&m->s, m->s.def->radius ? m->s.def->radius : m->s.zero);
}

/* A mask. The gap of two convex arcs has no least once the dent is as deep as their radii together, and they may have
 * half of that, as two equal circles may. A ball's own limit comes first. */
static tp_expr is_too_deep_for_arcs(const meeting *m, tp_expr gap) {
    const arc *a = &m->arc[0], *b = &m->arc[1];
    if (is_ball(m, 0) && !tp_is_value(m->s.def->radius, 0)) return tp_boolean(gap->graph, false);
    tp_expr are_convex = tp_and(tp_is_positive(a->turn), tp_is_positive(b->turn));
    return tp_and(are_convex, tp_is_negative(tp_fma(tp_mul(a->turn, b->turn), tp_scale(2, gap),
                                                    tp_fma(a->speed, b->turn, tp_mul(b->speed, a->turn)))));
}

/* A shape that stands for those of a crowd has no recipe. */
static bool may_be_hole(const tp_shape *shape) { return !shape->recipe || shape->recipe->is_hole; }

/* As tp_room_of_flanks, but half of the way further on, and in the length that the meeting moves by. */
static tp_expr room_of_flanks(const meeting *m) {
    tp_expr base[2] = {m->arc[0].base, m->arc[1].base};
    tp_expr least = tp_scale(1 + TP_PARALLEL_FLANKS * TP_PARALLEL_FLANKS / 4, tp_abs(tp_add(base[0], base[1])));
    tp_expr room = tp_scale(1 / TP_PARALLEL_FLANKS, tp_sub(tp_safe_norm(m->apart), least));
    return tp_select(tp_is_negative(tp_mul(base[0], base[1])), room, m->s.one);
}

tp_touch tp_track_touch(const tp_slot_def *def) {
    meeting m = locate(def);
    tp_touch touch = touch_of(&m);
    touch.room = room_of(&m, !def->meets_once);
    if (def->forms[0] & def->forms[1] & TP_INVOLUTE && (may_be_hole(def->shape[0]) || may_be_hole(def->shape[1])))
        touch.room = tp_when(m.s.numbers[TP_SLOT_IS_USED], tp_min(room_of_flanks(&m), touch.room), m.s.one);
    set_stiffness(&m, &touch);
    tp_share_meeting(&m, &touch);
    tp_expr gap = tp_sub(touch.distance, m.s.numbers[TP_SLOT_OFFSET]);
    touch.too_deep = tp_or(touch.too_deep, is_too_deep_for_arcs(&m, gap));
    return touch;
}

tp_touch tp_rigid_track_touch(const tp_slot_def *def) {
    meeting m = locate(def);
    tp_touch touch = touch_of(&m);
    touch.room = room_of(&m, false);
    tp_make_rigid(&m.s, &touch);
    tp_expr is_pin = tp_and(m.s.numbers[TP_SLOT_IS_CURVED], tp_is_negative(tp_mul(m.arc[0].sense, m.arc[1].sense)));
    tp_expr play = tp_max(tp_abs(tp_add(m.arc[0].radius, m.arc[1].radius)), tp_scale(LEAST_PLAY, def->deepest));
    touch.play = tp_select(is_pin, play, tp_like(play, TP_NEVER_REACHED));
    return touch;
}
