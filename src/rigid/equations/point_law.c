/* The rows of a contact point, and what it asks of the step. docs/rigid.md derives them. */
#include "rigid/equations/writer.h"
#include "rigid/overlap.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A point rests if the step's forces could undo its normal speed, or if that is the scheme's own error: under the first
 * share of what its last impulse and its curvature do, and under the second of its bodies' speeds, with what
 * the forces add to those. */
#define RESTING_SHARE (1.0 / 16)
#define NOISE_SHARE (1.0 / 64)
/* The overlap that a resting point takes back through its speed: a share of its bodies' travel, and one of its bend,
 * whose next term is under 1/32 of it in the longest step. */
#define DRIFT_SHARE (1.0 / 1024)
#define BEND_SHARE (1.0 / 8)
/* A point stands still if a step changes its gap by less than this share. */
#define STILL_SHARE (1.0 / 64)
/* Near the middle of its play a pin's curvature has no bound, and counts for this share of the play at most. */
#define PLAY_SHARE 0.1
/* The most that a point may close on a flat surface in a step, or pass unseen, as a share of its pair's size. */
#define FLAT_TRAVEL (1.0 / 2)

typedef struct law {
    const tp_step_writer *writer;
    const tp_scene_point *point; /* a gated one is a copy, as it is where it exists */
    int index;
    const tp_shape *shape[2];
    tp_constraint normal;
    tp_expr zero, h, restitution;
    tp_expr play;      /* of a round shape in a ring or a socket [m]; else NULL */
    tp_expr travel;    /* about the most that the two surfaces move in the step [m] */
    tp_expr approach;  /* u-: the gap's rate at the velocities that the last step left [m/s] */
    tp_expr unloaded;  /* the same after the step, if no contact acted */
    tp_expr curvature; /* gamma: its acceleration if those stayed [m/s^2] */
    tp_expr resting;   /* a mask */
    tp_expr band;      /* in a fine step, a point that rests may be this far off its surface, to either side [m] */
    tp_expr least;     /* the least motion in a step that counts [m] */
} law;

static tp_expr play_of(const tp_shape *const shape[2]) {
    for (int side = 0; side < 2; side++) {
        const tp_shape *hole = shape[side], *pin = shape[!side];
        if (tp_has_surface(hole, TP_SURFACE_HOLLOW)) return tp_sub(hole->radius, tp_bound_of_shape(pin).radius);
    }
    return NULL;
}

static tp_expr travel_of(const law *l) {
    tp_expr speed = l->zero;
    for (int side = 0; side < 2; side++) {
        int body = l->point->body[side];
        tp_expr extent = l->point->touch.is_used ? NULL : tp_shape_extent(l->shape[side]);
        tp_twist twist = l->writer->twists[TP_BEFORE][body];
        if (!extent) extent = l->writer->scene->bodies[body].length;
        speed = tp_add(speed, tp_fma(extent, tp_norm(twist.angular), tp_norm(twist.linear)));
    }
    return tp_mul(l->h, speed);
}

static bool are_faceted(const law *l) {
    return !l->point->touch.room && tp_has_surface(l->shape[0], TP_SURFACE_FACETED) &&
           tp_has_surface(l->shape[1], TP_SURFACE_FACETED) && !l->shape[0]->rounding && !l->shape[1]->rounding;
}

/* Of two faceted shapes, the sum of their roundings; else NULL. */
static tp_expr rounding_of(const law *l) {
    if (!tp_has_surface(l->shape[0], TP_SURFACE_FACETED) || !tp_has_surface(l->shape[1], TP_SURFACE_FACETED))
        return NULL;
    tp_expr a = l->shape[0]->rounding, b = l->shape[1]->rounding;
    return a && b ? tp_add(a, b) : a ? a : b;
}

/* 0 where the curvature has no value, as between shapes that share a centre. */
static tp_expr finite_or_zero(tp_expr curvature) {
    return tp_is_constant(curvature) ? curvature : tp_select(tp_is_finite(curvature), curvature, tp_like(curvature, 0));
}

/* What the turning of the arms adds to the relative velocity's rate. Corners and edges move with their bodies. */
static tp_vec centripetal(const law *l) {
    const tp_touch *touch = &l->point->touch;
    tp_vec own[2];
    for (int side = 0; side < 2; side++) {
        tp_vec spin = l->writer->twists[TP_BEFORE][l->point->body[side]].angular;
        tp_vec arm_rate =
            are_faceted(l) ? tp_cross(spin, touch->arm[side]) : tp_map_vec(l->writer->coasting_rate, touch->arm[side]);
        bool steady =
            tp_vec_is_zero(touch->lever[side]) && tp_vec_is_zero(tp_map_vec(l->writer->coasting_rate, touch->normal));
        own[side] = steady ? tp_vec_zero(l->zero->graph) : tp_cross(spin, arm_rate); /* as for a ball on a floor */
    }
    return tp_vec_sub(own[0], own[1]);
}

/* Between faceted shapes it is that of two material points: centripetal, and Coriolis's 2 n'.v. The normal of nearly
 * parallel edges swings for no time, so it counts as turning no faster than the bodies. */
static tp_expr faceted_curvature(const law *l) {
    const tp_twist *twists = l->writer->twists[TP_BEFORE];
    tp_vec normal = l->point->touch.normal, turning = tp_map_vec(l->writer->coasting_rate, normal);
    tp_expr spin = tp_add(tp_norm(twists[l->point->body[0]].angular), tp_norm(twists[l->point->body[1]].angular));
    tp_expr most = tp_mul(spin, tp_div(l->travel, l->h));
    tp_expr coriolis = tp_max(tp_neg(most), tp_min(finite_or_zero(tp_dot(turning, l->point->relative_velocity)), most));
    return tp_fma(tp_like(most, 2), coriolis, tp_dot(normal, centripetal(l)));
}

static tp_expr normal_curvature(const law *l) {
    tp_expr curvature = finite_or_zero(are_faceted(l) ? faceted_curvature(l) : tp_curvature(l->writer, &l->normal));
    if (rounding_of(l)) { /* nearly parallel edges swing, but no path leaves its tangent by more than it travels */
        tp_expr most =
            tp_div(tp_mul(l->travel, tp_min(tp_div(l->travel, tp_offset(rounding_of(l), 1e-30)), tp_like(l->h, 1))),
                   tp_square(l->h));
        curvature = tp_max(tp_scale(-2, most), tp_min(curvature, tp_scale(2, most)));
    }
    if (!l->play) return curvature;
    return tp_max(curvature, tp_div(tp_scale(-2 * PLAY_SHARE, l->play), tp_square(l->h)));
}

static bool is_of_pair(const tp_scene_point *point, const tp_scene_point *other) {
    return point->shape[0] == other->shape[0] && point->shape[1] == other->shape[1];
}

/* Of the pair's points that exist. They are adjacent. */
static tp_expr least_gap(const law *l) {
    const tp_scene *scene = l->writer->scene;
    const tp_scene_point *point = &scene->points[l->index];
    while (point > scene->points && is_of_pair(point - 1, l->point)) point--;
    tp_expr none = tp_like(l->zero, INFINITY), least = none;
    for (; point < scene->points + scene->n_points && is_of_pair(point, l->point); point++)
        least = tp_min(least, tp_select(point->touch.exists, point->touch.gap, none));
    return least;
}

/* A mask: the curvature is worth working out. On a flat surface it needs a spin, and a costly pair must move within
 * reach. It is the same for all of a pair's points, so that what they share is skipped too. */
static tp_expr curves(const law *l) {
    tp_expr tolerance = l->least;
    tp_expr clearance = l->point->proximity.clearance;
    if (l->point->touch.is_used) return tp_and(l->point->touch.is_used, tp_gt(tp_scale(2, l->travel), tolerance));
    if (clearance) {
        tp_expr reach = tp_scale(2, l->travel), size = l->point->touch.size;
        tp_expr gap = tp_select(tp_is_fine(l->writer), tp_sub(least_gap(l), l->band), least_gap(l));
        tp_expr near = tp_gt(reach, tp_max(gap, tolerance));
        return size ? tp_or(near, tp_gt(reach, tp_max(clearance, size))) : near;
    }
    if (!tp_is_flat(l->shape[0]) && !tp_is_flat(l->shape[1])) return tp_boolean(l->zero->graph, true);
    tp_expr turning = l->zero;
    for (int side = 0; side < 2; side++) {
        int body = l->point->body[side];
        tp_twist spin = {tp_vec_zero(l->zero->graph), l->writer->twists[TP_BEFORE][body].angular};
        turning = tp_add(turning, tp_speed_of(spin, l->writer->scene->bodies[body].length));
    }
    return tp_gt(tp_mul(l->h, turning), tp_scale(1e-3, tolerance));
}

/* Half of the gap tolerance is left of an overlap, so that resting contacts and exact fits do not chase rounding. */
static tp_expr overlap_of(const law *l, tp_expr gap) {
    return tp_min(tp_fma(tp_like(gap, 0.5), l->writer->gap_tolerance, gap), l->zero);
}

/* The speed at which a step takes overlap back: in a fine one, only what lies beyond the band [m/s]. */
static tp_expr recovery_of(const law *l, tp_expr gap) {
    tp_expr overlap = tp_select(tp_is_fine(l->writer), tp_min(tp_add(gap, l->band), l->zero), overlap_of(l, gap));
    return tp_div(overlap, l->writer->step);
}

/* How far the point's path leaves its tangent in the step [m]. */
static tp_expr bend_of(const law *l) { return tp_mul(tp_scale(0.5, tp_square(l->h)), tp_abs(l->curvature)); }

/* Of the curvature. A ring with the relief a that tilts across by x sinks by sqrt(a^2 + x^2) - a, and the bend is only
 * the first term of that, x^2 / 2a. */
static tp_expr felt_share(const law *l) {
    tp_expr relief = l->point->touch.relief, one = tp_like(l->zero, 1);
    if (!relief || tp_is_value(l->curvature, 0)) return one;
    tp_expr root = tp_sqrt(tp_fma(tp_like(one, 2), tp_div(bend_of(l), relief), one));
    return tp_div(tp_like(one, 2), tp_add(one, root));
}

/* A mask: the overlap is more than drift, or than what a point of a pile gives under its load. */
static tp_expr is_deep(const law *l, tp_expr gap, tp_expr load) {
    tp_expr travel = l->writer->stepper->has_piles ? tp_fma(l->h, load, l->travel) : l->travel;
    return tp_lt(gap, tp_neg(tp_fma(tp_like(gap, DRIFT_SHARE), travel, l->writer->gap_tolerance)));
}

/* An open gap counts in full, and a hair more, or a press that stops right on its part would crush it. */
static tp_expr opening_of(const law *l, tp_expr gap) {
    const tp_scene_body *bodies = l->writer->scene->bodies;
    tp_expr length = tp_min(bodies[l->point->body[0]].length, bodies[l->point->body[1]].length);
    tp_expr rounding = tp_min(tp_scale(1e-3, l->writer->gap_tolerance), tp_scale(1e-10, length));
    return tp_select(tp_gt(gap, rounding), tp_fma(tp_like(gap, 1.0 / 64), rounding, gap), l->zero);
}

/* The opening of a point that stands still within the gap tolerance, which counts as closed. Else a face that has a
 * corner in the overlap that is left alone would stand on too few points for good. In a fine step, a
 * point that drifts out of the band follows its edge, since to drop it would be a blow. */
static tp_expr idle_opening(const law *l, tp_expr gap, tp_expr load) {
    tp_expr moved = tp_mul(l->h, tp_abs(l->approach)), little = tp_scale(STILL_SHARE, gap);
    tp_expr opening = opening_of(l, gap), zero = l->zero;
    tp_expr still = tp_and(tp_le(moved, little), tp_le(gap, l->writer->gap_tolerance));
    tp_expr follows = tp_or(tp_gt(load, zero), tp_le(moved, tp_fma(tp_like(gap, 2), bend_of(l), little)));
    follows = tp_and(follows, tp_le(gap, tp_fma(l->h, load, tp_scale(2, l->band))));
    return tp_select(tp_is_fine(l->writer), tp_select(follows, tp_min(opening, l->band), zero),
                     tp_select(still, opening, zero));
}

/* A mask: the point could touch within the step, and would move too far for its expansion to say how. */
static tp_expr outruns_expansion(const law *l, tp_expr load) {
    const tp_touch *touch = &l->point->touch;
    bool moreau = l->writer->moreau, flat = tp_is_flat(l->shape[0]) || tp_is_flat(l->shape[1]);
    if (!touch->size) return tp_boolean(l->zero->graph, false);
    tp_expr size = l->play ? tp_min(touch->size, l->play) : touch->size;
    /* Moreau's step looks both ways from its middle. */
    tp_expr closing = tp_mul(l->h, moreau ? tp_abs(l->approach) : tp_neg(l->approach));
    tp_expr bend = bend_of(l);
    tp_expr too_far = tp_is_value(bend, 0) ? tp_boolean(bend->graph, false)
                                           : tp_gt(bend, tp_scale(tp_refined(l->writer, TP_LONGEST_BEND, 2), size));
    if (moreau || !flat)
        too_far = tp_or(
            too_far, tp_gt(closing, tp_scale(tp_refined(l->writer, flat ? FLAT_TRAVEL : TP_CURVED_TRAVEL, 1), size)));
    tp_expr reach = tp_fma(tp_like(bend, moreau ? 0.5 : 1), tp_max(closing, l->zero), bend);
    if (l->play) { /* a loaded pin swings in its play as a pendulum, which a longer step would set whirling */
        tp_expr fall = tp_mul(l->h, tp_abs(tp_sub(l->unloaded, l->approach)));
        /* A peg that is wedged in its bore bears far more than what would move it freely. */
        if (touch->is_fenced) fall = tp_max(tp_mul(tp_scale(0.5, l->h), load), fall);
        too_far = tp_or(too_far, tp_gt(fall, tp_scale(tp_refined(l->writer, 1, 2), l->play)));
        reach = tp_add(reach, fall);
    }
    return tp_and(tp_and(touch->exists, too_far), tp_le(touch->gap, tp_add(reach, l->writer->gap_tolerance)));
}

/* A mask: a point that does not exist yet could come and go within the step. Its gap is then at most a size
 * more than the shapes' distance. */
static tp_expr could_pass_unseen(const law *l) {
    const tp_scene_point *point = &l->writer->scene->points[l->index];
    tp_expr never = tp_boolean(l->zero->graph, false);
    if (tp_is_constant(point->touch.exists) || !point->touch.size || !point->proximity.clearance) return never;
    tp_expr longest = tp_scale(FLAT_TRAVEL, point->touch.size);
    tp_expr travel = point->touch.is_fenced ? l->travel : tp_mul(l->h, tp_norm(point->relative_velocity));
    tp_expr apart = tp_max(point->proximity.clearance, tp_sub(point->touch.gap, point->touch.size));
    return tp_and(tp_not(point->touch.exists), tp_gt(travel, tp_max(apart, longest)));
}

/* The normal row is u+ + bias - rebound >= 0. */
typedef struct normal_law {
    tp_expr closed, sunk; /* masks: the row takes part; its overlap is for the projection to undo */
    tp_expr leaving;      /* a mask: or for its own speed */
    tp_expr bias, rebound;
    tp_expr spare; /* what an idle opening would add to the bias, should a drive need the room */
} normal_law;

/* The length over which a slot's curvature changes [m]. Unlike its size, it does not depend on how a solid is split. */
static tp_expr bending_size(const law *l) {
    const tp_scene_body *bodies = l->writer->scene->bodies;
    for (int side = 0; side < 2; side++)
        if (tp_has_surface(l->shape[side], TP_SURFACE_BALL) && !tp_shape_is_point(l->shape[side]))
            return l->shape[side]->radius;
    return tp_min(bodies[l->point->body[0]].length, bodies[l->point->body[1]].length);
}

/* The gap at the step's end, to second order, is not negative. The third order is at most the second's times
 * travel / size, and is given to the point, so that it never feels a convex surface that it would pass. */
static normal_law stewart_trinkle(law *l, tp_expr load) {
    const tp_step_writer *writer = l->writer;
    const tp_touch *touch = &l->point->touch;
    tp_expr closing = tp_mul(l->h, tp_abs(l->approach)), curvature = l->curvature;
    l->resting = tp_or(tp_gt(load, l->zero), tp_le(tp_max(touch->gap, closing), writer->gap_tolerance));
    if (touch->size && !tp_is_flat(l->shape[0]) && !tp_is_flat(l->shape[1]))
        curvature = tp_fma(tp_max(curvature, l->zero), tp_div(closing, touch->is_used ? bending_size(l) : touch->size),
                           curvature);
    /* A point that a search has found too late must not be thrown out. */
    tp_expr sunk =
        touch->is_used || touch->is_fenced ? is_deep(l, touch->gap, load) : tp_boolean(l->zero->graph, false);
    tp_expr recovery = tp_select(sunk, l->zero, recovery_of(l, touch->gap));
    /* A preview's lead is for a path along the surface. It would make a point that passes by feel it. */
    tp_expr aim = tp_select(l->resting, writer->aim, tp_scale(0.5, l->h));
    tp_expr idle = idle_opening(l, touch->gap, load), per_time = tp_inverse(l->h);
    tp_expr bias = tp_fma(aim, curvature, tp_fma(tp_sub(opening_of(l, touch->gap), idle), per_time, recovery));
    return (normal_law){touch->exists, sunk, tp_boolean(bias->graph, false), bias, l->zero, tp_mul(idle, per_time)};
}

/* A mask: the point can lose no energy, and so does not come to rest. Newton's law does no work there, and it undoes
 * its own overlap, since the point leaves as it came. But it damps no chatter, which a drive or a gyroscopic term
 * feeds. Beside the latter a point may rest, unless it is `deep`: to lift it out would add energy. */
static tp_expr is_conservative(const law *l, tp_expr deep) {
    const tp_scene *scene = l->writer->scene;
    if (l->writer->stepper->driven) return tp_boolean(l->zero->graph, false);
    tp_expr lossless = tp_and(tp_eq(l->restitution, tp_like(l->zero, 1)),
                              tp_eq(scene->model.contacts[l->point->contact].friction.coulomb, l->zero));
    return l->writer->stepper->gyroscopic ? tp_and(lossless, deep) : lossless;
}

/* A closed point that arrives gets Newton's law. One that rests ends the step with no normal speed. `gap` is that of
 * the step's middle, less what the curvature has made of it since the start. A point that opens
 * is closed if it was so at the start, or a part could rattle between jaws that leave it no play. */
static normal_law moreau(law *l, tp_expr load) {
    const tp_step_writer *writer = l->writer;
    tp_expr turn = tp_mul(l->h, l->curvature), starting = tp_fms(tp_like(turn, 0.5), turn, l->approach);
    tp_expr forced = tp_abs(tp_sub(l->unloaded, l->approach));
    tp_expr noise = tp_div(tp_fma(tp_like(load, NOISE_SHARE), l->travel, writer->gap_tolerance), l->h);
    for (int side = 0; side < 2; side++) {
        int body = l->point->body[side];
        tp_vec gain = tp_vec_sub(writer->twists[TP_AFTER][body].linear, writer->twists[TP_BEFORE][body].linear);
        noise = tp_fma(tp_like(load, NOISE_SHARE), tp_norm(gain), noise);
    }
    noise = tp_min(tp_scale(RESTING_SHARE, tp_add(load, tp_abs(turn))), noise);
    l->resting = tp_le(tp_abs(starting), tp_add(forced, noise));
    tp_expr gained = tp_add(turn, tp_rate_at(&l->normal, writer->twists[TP_DRIVEN]));
    tp_expr gap = tp_fms(tp_scale(1.0 / 8, l->h), gained, l->point->touch.gap);
    tp_expr least = tp_fms(tp_scale(0.5, l->h), tp_max(l->approach, l->zero), l->point->touch.gap);
    tp_expr stays_closed = tp_or(tp_le(gap, writer->gap_tolerance), tp_gt(load, l->zero));
    /* The points round a rim are so nearly level that it would rock from one to another. */
    if (l->point->touch.is_fenced) stays_closed = tp_boolean(gap->graph, true);
    tp_expr closed = tp_or(tp_le(least, writer->gap_tolerance), tp_and(l->resting, stays_closed));

    tp_expr deep = is_deep(l, tp_fma(tp_like(gap, BEND_SHARE), bend_of(l), gap), load),
            conservative = is_conservative(l, deep);
    tp_expr arriving = tp_rate_at(&l->normal, writer->twists[TP_ARRIVING]);
    arriving = tp_select(tp_and(conservative, l->resting), arriving, tp_min(arriving, l->zero));
    l->resting = tp_and(l->resting, tp_not(conservative));
    tp_expr rebound = tp_select(l->resting, l->zero, tp_neg(tp_mul(l->restitution, arriving)));
    tp_expr idle = idle_opening(l, gap, load);
    /* An opening must close in the half step that is left, or the point would be held up, and so gain energy. */
    tp_expr per_half = tp_scale(2, tp_inverse(l->h));
    tp_expr drift = tp_fma(tp_sub(opening_of(l, gap), idle), per_half, recovery_of(l, gap));
    tp_expr bias = tp_select(l->resting, tp_fma(writer->aim, l->curvature, tp_select(deep, l->zero, drift)), l->zero);
    tp_expr cleared = tp_fma(l->h, tp_max(rebound, l->approach), gap);
    deep = tp_and(deep, tp_not(conservative));
    tp_expr sunk = tp_and(deep, tp_or(l->resting, tp_lt(cleared, l->zero)));
    tp_expr leaving =
        writer->stepper->bounces ? tp_and(deep, tp_gt(l->approach, l->zero)) : tp_boolean(gap->graph, false);
    tp_expr spare = tp_select(l->resting, tp_mul(idle, per_half), l->zero);
    return (normal_law){tp_and(l->point->touch.exists, closed), sunk, leaving, bias, rebound, spare};
}

/* A mask: the point closes in this step, faster than the step's forces, curvature and drives account for. */
static tp_expr strikes(const law *l, tp_expr closed) {
    const tp_step_writer *writer = l->writer;
    if (writer->moreau)
        return tp_and(tp_and(closed, tp_not(l->resting)), tp_lt(tp_mul(l->h, l->approach), tp_neg(l->least)));
    tp_expr turn = tp_mul(l->h, l->curvature), driven = tp_rate_at(&l->normal, writer->twists[TP_DRIVEN]);
    tp_expr smooth =
        tp_fma(tp_like(turn, 2), tp_add(tp_abs(turn), tp_abs(driven)), tp_abs(tp_sub(l->unloaded, l->approach)));
    tp_expr rate = tp_fma(tp_like(turn, 0.5), turn, tp_min(l->approach, l->unloaded));
    tp_expr reaches = tp_le(tp_fma(l->h, rate, l->point->touch.gap), writer->gap_tolerance);
    return tp_and(tp_and(closed, reaches), tp_lt(tp_mul(l->h, tp_add(l->approach, smooth)), tp_neg(l->least)));
}

/* The solvers may change these, so they share no slot. */
static int own_slot(const tp_step_writer *writer, tp_expr value) {
    int slot = tp_reserve(writer->build->compiler, 1);
    tp_assign(writer->fill, slot, value);
    return slot;
}

/* What a point on contours may sink by in the step, should a drive need the room [m/s]. Teeth without backlash are
 * wedged by the error of their gaps' expansion, which is of the third order, and that is no jam. */
static tp_expr wedging_room(const law *l) {
    const tp_touch *touch = &l->point->touch;
    if (!touch->room || !l->writer->stepper->driven) return l->zero;
    tp_expr error = tp_mul(l->travel, tp_square(tp_div(l->travel, touch->size)));
    error = tp_min(error, tp_scale(DRIFT_SHARE, l->travel));
    tp_expr room = tp_add(tp_fma(tp_like(error, 0.5), l->writer->gap_tolerance, error), tp_min(touch->gap, l->zero));
    return tp_if_used(touch, tp_div(tp_max(room, l->zero), l->h), l->zero);
}

/* All that depends on the curvature. */
enum {
    OUT_Q = 0,
    OUT_CORRECTION = 3,
    OUT_REBOUND = 6,
    OUT_REBOUNDS,
    OUT_SUNK,
    OUT_LEAVING,
    OUT_TOO_FAST,
    OUT_STRUCK,
    OUTS
};

static void apply_law(law l, const tp_constraint *rows, int count, tp_expr load, bool curved, tp_expr out[OUTS]) {
    const tp_step_writer *writer = l.writer;
    l.curvature = curved ? normal_curvature(&l) : l.zero;
    tp_expr felt = felt_share(&l);
    l.curvature = tp_mul(felt, l.curvature);
    normal_law found = writer->moreau ? moreau(&l, load) : stewart_trinkle(&l, load);
    out[OUT_Q] =
        tp_select(found.closed, tp_add(l.unloaded, tp_sub(found.bias, found.rebound)), tp_like(load, INFINITY));
    out[OUT_CORRECTION] = tp_sub(writer->stepper->driven ? found.spare : l.zero, found.bias);
    for (int k = 1; k < count; k++) {
        tp_expr bend = l.point->inner ? tp_curvature(writer, &rows[k]) : tp_dot(rows[k].linear[0], centripetal(&l));
        tp_expr bias = curved ? tp_mul(tp_mul(felt, writer->aim), finite_or_zero(bend)) : l.zero;
        bias = tp_select(l.resting, bias, l.zero);
        out[OUT_Q + k] = tp_add(tp_rate_at(&rows[k], writer->twists[TP_AFTER]), bias);
        out[OUT_CORRECTION + k] = tp_neg(bias);
    }
    out[OUT_REBOUND] = found.rebound;
    out[OUT_REBOUNDS] = tp_and(found.closed, tp_ne(found.rebound, l.zero));
    out[OUT_SUNK] = tp_and(l.point->touch.exists, found.sunk);
    out[OUT_LEAVING] = tp_and(l.point->touch.exists, found.leaving);
    /* A costly pair that does not curve is still, or out of reach. */
    bool moves = curved || !l.point->proximity.clearance;
    out[OUT_TOO_FAST] = moves ? outruns_expansion(&l, load) : tp_boolean(load->graph, false);
    if (moves && !l.point->touch.is_fenced) out[OUT_TOO_FAST] = tp_or(out[OUT_TOO_FAST], could_pass_unseen(&l));
    if (writer->stepper->watches_impacts) out[OUT_STRUCK] = strikes(&l, found.closed);
}

/* In a projection the row is the gap's alone. A point of Moreau's step keeps the overlap that its own speed will clear
 * within a step, and a plastic one that is still arriving waits for its impact. The rest goes in the step of the
 * impact, whose loss pays for the lift. It then aims at half of that overlap, since the move changes the normal speed.
 */
static void apply_projection(const law *l, tp_expr out[OUTS]) {
    const tp_step_writer *writer = l->writer;
    const tp_touch *touch = &l->point->touch;
    tp_expr speed = tp_max(tp_neg(l->approach), tp_select(tp_gt(l->restitution, l->zero), l->approach, l->zero));
    tp_expr clearing = writer->moreau ? tp_mul(l->h, speed) : l->zero;
    tp_expr overlap = overlap_of(l, tp_fma(tp_like(clearing, 0.5), clearing, touch->gap));
    tp_expr room = tp_div(tp_add(tp_max(touch->gap, l->zero), overlap), writer->step);
    tp_expr sunk = tp_and(touch->exists, tp_lt(tp_add(touch->gap, clearing), tp_neg(writer->gap_tolerance)));
    out[OUT_Q] = tp_select(writer->projecting, tp_select(touch->exists, room, tp_like(room, INFINITY)), out[OUT_Q]);
    out[OUT_SUNK] = tp_select(writer->projecting, sunk, out[OUT_SUNK]);
}

/* Without the choice between its gap and a bound, which would have to be made for every point. */
static tp_scene_point where_it_exists(tp_scene_point point) {
    tp_expr exists = point.touch.exists, gap = point.touch.gap;
    if (gap->op == TP_OP_SELECT && gap->arg[0] == tp_not(exists)) point.touch.gap = gap->arg[2];
    return point;
}

/* `any`, which may be NULL, or `mask` where the point is in use. */
static tp_expr or_if_used(const tp_touch *touch, tp_expr any, tp_expr mask) {
    if (touch->is_fenced) return tp_or_where(any, touch->exists, mask);
    return any ? tp_or(any, mask) : mask;
}

static void raise_if_used(tp_step_writer *writer, const tp_touch *touch, tp_flag flag, tp_expr mask) {
    if (touch->is_fenced)
        writer->gated_flags[flag] = tp_or_where(writer->gated_flags[flag], touch->exists, mask);
    else
        tp_raise(writer, flag, tp_if_used(touch, mask, tp_boolean(mask->graph, false)));
}

void tp_write_point(tp_step_writer *writer, int index, tp_block *block) {
    const tp_scene *scene = writer->scene;
    const tp_scene_point existing = where_it_exists(scene->points[index]);
    const tp_scene_point *point = tp_is_gated(writer, &existing) ? &existing : &scene->points[index];
    const tp_touch *touch = &point->touch;
    const tp_contact *contact = &scene->model.contacts[point->contact];
    law l = {.writer = writer,
             .point = point,
             .index = index,
             .shape = {&scene->model.shapes[point->shape[0]], &scene->model.shapes[point->shape[1]]},
             .normal = tp_point_constraint(point, point->touch.normal),
             .zero = tp_like(writer->h, 0),
             .h = writer->h,
             .restitution = contact->restitution};
    l.play = point->touch.is_used || point->touch.is_fenced ? point->touch.play : play_of(l.shape);
    l.travel = travel_of(&l);
    /* Each step may add its rounding to the gap. */
    l.band = tp_fma(tp_scale(DBL_EPSILON, writer->steps), tp_rounded_length(scene, point->body), writer->gap_tolerance);
    l.least = tp_mul(tp_fineness(writer), writer->gap_tolerance);
    l.approach = tp_rate_at(&l.normal, writer->twists[TP_BEFORE]);
    l.unloaded = tp_rate_at(&l.normal, writer->twists[TP_AFTER]);

    tp_vec directions[3] = {point->touch.normal};
    tp_tangents(scene->model.dimensions, directions[0], directions + 1);
    tp_constraint rows[3];
    for (int k = 0; k < block->rows; k++) rows[k] = tp_point_constraint(point, directions[k]);
    tp_expr load = tp_mul(tp_read(writer, block->impulse), tp_write_rows(writer, rows, point, block));
    tp_expr out[OUTS] = {0}, straight[OUTS] = {0}, curved = curves(&l);
    apply_law(l, rows, block->rows, load, true, out);
    apply_law(l, rows, block->rows, load, false, straight);
    if (!memcmp((void *)out, (void *)straight, sizeof out)) curved = tp_boolean(curved->graph, false);
    apply_projection(&l, out);
    tp_expr never = tp_boolean(curved->graph, false), in_full = tp_or(curved, writer->projecting);
    if (writer->last_steps) {
        in_full = tp_or(in_full, writer->last_steps);
        straight[OUT_STRUCK] = never;
    }
    for (int i = 0; i < OUTS; i++)
        if (out[i]) out[i] = tp_when(in_full, out[i], straight[i]);
    tp_expr corrects = tp_gt(out[OUT_CORRECTION], l.zero);
    for (int i = 0; i < OUT_REBOUNDS; i++)
        if (out[i]) out[i] = tp_if_used(touch, out[i], i == OUT_Q ? tp_like(l.zero, INFINITY) : l.zero);
    if (!touch->is_fenced) corrects = tp_gt(out[OUT_CORRECTION], l.zero);
    out[OUT_CORRECTION] = tp_add(out[OUT_CORRECTION], wedging_room(&l));
    for (int k = 0; k < block->rows; k++) {
        block->q[k] = own_slot(writer, out[OUT_Q + k]);
        bool asks = writer->batched || !tp_is_value(out[OUT_CORRECTION + k], 0);
        block->correction[k] =
            asks ? own_slot(writer, out[OUT_CORRECTION + k]) : tp_reserve(writer->build->compiler, 1);
    }
    if (!tp_is_value(out[OUT_REBOUND], 0)) {
        block->rebound = own_slot(writer, out[OUT_REBOUND]);
        raise_if_used(writer, touch, TP_REBOUNDS, out[OUT_REBOUNDS]);
    }
    writer->corrects = or_if_used(touch, writer->corrects, corrects);
    if (out[OUT_STRUCK]) raise_if_used(writer, touch, TP_STRUCK, out[OUT_STRUCK]);
    raise_if_used(writer, touch, TP_SUNK, out[OUT_SUNK]);
    raise_if_used(writer, touch, TP_LEAVING, out[OUT_LEAVING]);
    block->law = tp_keep(writer, writer->fill, contact->friction.coulomb);
    if (writer->stepper->bounces) {
        block->restitution = tp_keep(writer, writer->fill, contact->restitution);
        for (int k = 0; k < block->rows; k++)
            block->arriving[k] =
                tp_keep(writer, writer->fill,
                        tp_if_used(&point->touch, tp_rate_at(&rows[k], writer->twists[TP_ARRIVING]), l.zero));
    }
    for (int k = 0; k < 3; k++) {
        writer->points[index].normal.at[k] =
            tp_kept(writer, writer->fill, tp_if_used(&point->touch, directions[0].at[k], l.zero));
        writer->points[index].impulse[k] = k < block->rows ? tp_read(writer, block->impulse + k) : l.zero;
    }
    raise_if_used(writer, touch, TP_TOO_DEEP, tp_and(touch->exists, touch->too_deep));
    raise_if_used(writer, touch, TP_TOO_FAST, out[OUT_TOO_FAST]);
    if (touch->is_fenced) {
        tp_expr is_fast = tp_gt(l.travel, tp_scale(FLAT_TRAVEL, touch->size));
        writer->flags[TP_TOO_FAST] = tp_or_where(writer->flags[TP_TOO_FAST], is_fast, could_pass_unseen(&l));
    }
    if (writer->batched || point->touch.is_used)
        tp_raise(writer, TP_STARTS_DEEP,
                 tp_if_used(&point->touch, tp_deep_overlap(scene, point, point->touch.gap), never));
    if (writer->batched && point->touch.is_fenced && !index)
        tp_raise(writer, TP_STARTS_DEEP, tp_when(writer->projecting, tp_is_pair_sunk(scene, point), never));
}
