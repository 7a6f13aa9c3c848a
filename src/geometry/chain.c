/* A circle or a point on a chain of lines and arcs. The normals at the junctions divide the plane into a zone for each
 * arc, and the circle touches the nearest arc whose zone its centre is in. */
#include "geometry/chain.h"

#include "geometry/shapes/outline.h"
#include "geometry/transition.h"

/* The overlap with which a circle may come into reach, as a share of the deepest. It is loaded as it passes from one
 * pocket's land to the next, but one that is deeper has come through the end of the solid. */
static const double DEEPEST_ENTRY = 0.05;
/* A hollow's zone is narrower by this share of its radius, so that a circle that just fills it is on its neighbours. */
static const double SLACK = 1e-12;
/* A circle's play counts as at least this share of the hollow's radius. */
static const double LEAST_PLAY = 1e-4;

typedef struct pairing {
    tp_placed round, surface;
    tp_chain chain;
    int hollow;             /* the index of an open chain's */
    tp_vec axis[2], centre; /* the chain's x and y in the world; the circle's centre in those */
    tp_expr fits;           /* a mask: the circle is smaller than that hollow */
    tp_expr curvature[TP_MOST_IN_CHAIN];
    tp_hertz hertz[TP_MOST_IN_CHAIN];
} pairing;

/* One point of contact. It may be on the arcs from `first` on. If that is not 0, it sees the left half of a symmetric
 * chain in a mirror. */
typedef struct view {
    const pairing *p;
    int first;
    tp_expr mirror; /* -1 or 1 */
    tp_vec centre;
    tp_expr past[TP_MOST_IN_CHAIN]; /* how far the centre is beyond the normal at each arc's end [m] */
    tp_expr on[TP_MOST_IN_CHAIN];   /* masks, of which one holds */
    tp_vec from, normal;            /* the first is from the arc's centre to the circle's */
} view;

static tp_vec right_of(tp_vec v) { return tp_vec_of(v.at[1], tp_neg(v.at[0]), v.at[2]); }

/* The arc before or after, or -1 at an open end. */
static int beside(const tp_chain *c, int arc, int step) {
    int next = arc + step;
    if (next >= 0 && next < c->count) return next;
    return c->is_closed ? next - step * c->count : -1;
}

static tp_vec normal_of_line(const tp_chain *c, int arc) { return c->arcs[arc - (beside(c, arc, 1) < 0)].normal; }

static pairing make_pairing(tp_placed a, tp_placed b) {
    tp_vec across = tp_axis_of_outline(b.shape), up = tp_vec_neg(right_of(across));
    pairing p = {a, b, tp_chain_of(b.shape), -1, .axis = {tp_to_world(b, across), tp_to_world(b, up)}};
    tp_displacement way = tp_displacement_to_shape(a, b);
    p.centre = tp_vec_of(tp_displacement_along(way, p.axis[0], tp_dot(across, b.shape->at)),
                         tp_displacement_along(way, p.axis[1], tp_dot(up, b.shape->at)), across.at[2]);
    p.fits = tp_boolean(up.at[0]->graph, true);
    for (int i = 0; i < p.chain.count; i++) {
        const tp_chain_arc *arc = &p.chain.arcs[i];
        p.curvature[i] = arc->sense ? tp_scale(arc->sense, tp_inverse(arc->radius)) : tp_like(arc->radius, 0);
        p.hertz[i] = tp_pair_hertz(a, b, p.curvature[i]);
        if (arc->sense >= 0 || p.chain.is_closed) continue;
        p.hollow = i;
        if (!tp_is_point(a)) p.fits = tp_lt(a.shape->radius, arc->radius);
    }
    return p;
}

static tp_expr past_end(const tp_chain *c, int index, tp_vec centre) {
    const tp_chain_arc *arc = &c->arcs[index], *next = &c->arcs[beside(c, index, 1)];
    tp_vec along = right_of(arc->normal);
    tp_expr sum = tp_neg(tp_dot(along, arc->sense < 0 ? arc->centre : next->sense < 0 ? next->centre : arc->end));
    if (arc->sense < 0) sum = tp_fma(tp_like(sum, SLACK), arc->radius, sum);
    if (arc->sense >= 0 && next->sense < 0) sum = tp_fms(tp_like(sum, SLACK), next->radius, sum);
    return tp_fma(along.at[0], centre.at[0], tp_fma(along.at[1], centre.at[1], sum));
}

static view make_view(const pairing *p, tp_expr mirror) {
    view v = {p, mirror ? p->hollow : 0, mirror ? mirror : tp_like(p->fits, 1), .centre = p->centre};
    v.centre.at[0] = tp_mul(v.mirror, v.centre.at[0]);
    for (int i = v.first; i < p->chain.count - !p->chain.is_closed; i++) v.past[i] = past_end(&p->chain, i, v.centre);
    return v;
}

/* NULL if the view has none before it. */
static tp_expr past_start(const view *v, int arc) {
    int before = beside(&v->p->chain, arc, -1);
    return before < 0 || before < v->first ? NULL : v->past[before];
}

static tp_expr distance_from(const view *v, int index, tp_expr in_zone) {
    const tp_chain_arc *arc = &v->p->chain.arcs[index];
    tp_vec from = tp_vec_sub(v->centre, arc->centre);
    tp_expr out = arc->sense ? tp_safe_norm(from) : tp_dot(from, normal_of_line(&v->p->chain, index));
    return tp_apply(arc->sense ? TP_OP_WHEN : TP_OP_SELECT, in_zone, tp_abs(tp_sub(out, arc->radius)),
                    tp_like(in_zone, INFINITY));
}

/* From masks of the ends that the centre counts as beyond. Outside the solid, zones overlap only across a hollow. */
static void choose_arc(view *v, const tp_expr *is_past) {
    const tp_chain *c = &v->p->chain;
    int hollow = v->p->hollow;
    tp_expr always = tp_boolean(v->mirror->graph, true), never = tp_not(always), in[TP_MOST_IN_CHAIN] = {0};
    tp_expr on_side[2] = {never, never}, least = tp_like(always, INFINITY), nearest = tp_like(always, v->first);
    for (int i = v->first; i < c->count; i++) {
        in[i] = tp_and(past_start(v, i) ? is_past[beside(c, i, -1)] : always, v->past[i] ? tp_not(is_past[i]) : always);
        if (i != hollow) on_side[i > hollow] = tp_or(on_side[i > hollow], in[i]);
        tp_expr distance = distance_from(v, i, in[i]);
        nearest = tp_select(tp_lt(distance, least), tp_like(always, i), nearest);
        least = tp_min(distance, least);
    }
    tp_expr in_hollow = hollow < v->first ? never : in[hollow];
    tp_expr several = c->is_closed ? always : tp_and(on_side[0], on_side[1]);
    for (int i = v->first; i < c->count; i++) {
        tp_expr is_next = i >= hollow - 1 && i <= hollow + 1 ? in[i] : tp_and(in[i], tp_not(in_hollow));
        v->on[i] = tp_is_never(in[i]) ? never : tp_when(several, tp_eq(nearest, tp_like(always, i)), is_next);
    }
}

/* The value of the arc that the point is on. Those that are NULL do not matter. */
static tp_expr pick(const view *v, const tp_expr *values) {
    tp_expr value = NULL;
    for (int i = v->p->chain.count; i-- > v->first;)
        if (values[i] && !tp_is_never(v->on[i]))
            value = value && value != values[i] ? tp_select(v->on[i], values[i], value) : values[i];
    return value ? value : tp_like(v->mirror, 0);
}

static tp_expr is_on(const view *v, int sense) {
    tp_expr mask = tp_boolean(v->mirror->graph, false);
    for (int i = v->first; i < v->p->chain.count; i++)
        if (v->p->chain.arcs[i].sense == sense) mask = tp_or(mask, v->on[i]);
    return mask;
}

/* Gives the gap. */
static tp_expr place(view *v) {
    const tp_chain *c = &v->p->chain;
    tp_expr centres[2][TP_MOST_IN_CHAIN], normals[2][TP_MOST_IN_CHAIN], senses[TP_MOST_IN_CHAIN];
    tp_expr clearances[TP_MOST_IN_CHAIN], zero = tp_like(v->mirror, 0);
    for (int i = v->first; i < c->count; i++) {
        const tp_chain_arc *arc = &c->arcs[i];
        for (int k = 0; k < 2; k++) {
            centres[k][i] = arc->centre.at[k];
            normals[k][i] = arc->sense ? NULL : normal_of_line(c, i).at[k];
        }
        senses[i] = arc->sense ? tp_like(zero, arc->sense) : NULL;
        clearances[i] = tp_fma(tp_like(zero, arc->sense < 0 ? -1 : 1), arc->radius, tp_round_radius(v->p->round));
    }
    v->from = tp_vec_sub(v->centre, tp_vec_of(pick(v, centres[0]), pick(v, centres[1]), zero));
    tp_vec flat = tp_vec_of(pick(v, normals[0]), pick(v, normals[1]), zero);
    tp_expr on_line = is_on(v, 0), length = tp_mul(pick(v, senses), tp_safe_norm(v->from));
    v->normal = tp_vec_select(on_line, flat, tp_vec_scale(tp_inverse(length), v->from));
    return tp_sub(tp_select(on_line, tp_dot(v->from, flat), length), pick(v, clearances));
}

static tp_vec to_world(const view *v, tp_vec own) {
    return tp_vec_fma(tp_mul(v->mirror, own.at[0]), v->p->axis[0], tp_vec_scale(own.at[1], v->p->axis[1]));
}

/* On a round arc, the angle from the normal at its middle to the point's, which grows clockwise. */
static tp_expr angle_on_arc(const view *v) {
    const tp_chain *c = &v->p->chain;
    tp_expr chords[2][TP_MOST_IN_CHAIN] = {0};
    for (int i = v->first; i < c->count; i++)
        for (int k = 0; k < 2 && c->arcs[i].sense; k++)
            chords[k][i] = tp_sub(c->arcs[i].end.at[k], c->arcs[beside(c, i, -1)].end.at[k]);
    tp_vec chord = tp_vec_of(pick(v, chords[0]), pick(v, chords[1]), v->normal.at[2]);
    return tp_atan2(tp_dot(chord, v->normal), tp_cross(chord, v->normal).at[2]);
}

/* S(x) = 10 x^3 - 15 x^4 + 6 x^5, and its slope. */
static tp_expr smooth_step(tp_expr x) { return tp_polynomial(x, (const double[]){0, 0, 0, 10, -15, 6}, 6); }
static tp_expr smooth_slope(tp_expr x) { return tp_scale(30, tp_square(tp_fms(x, x, x))); }

/* K or the pressure factor, from each arc's `values`. In a band at each end of a convex arc it changes to that of the
 * next, if the circle can get there. `rate` is set to its derivative by the normal's angle. */
static tp_expr blended(const view *v, const tp_expr *values, tp_expr *rate) {
    const pairing *p = v->p;
    const tp_chain *c = &p->chain;
    tp_expr turnings[TP_MOST_IN_CHAIN] = {0}, rises[2][TP_MOST_IN_CHAIN] = {0}, own = pick(v, values), sum = own;
    tp_expr zero = tp_like(own, 0), one = tp_like(own, 1), blends = tp_is_positive(c->blend), slope = zero;
    for (int i = v->first; i < c->count; i++)
        for (int end = 0; end < 2 && c->arcs[i].sense > 0; end++) {
            int next = beside(c, i, 2 * end - 1);
            turnings[i] = tp_div(c->arcs[i].length, c->arcs[i].radius);
            rises[end][i] = tp_sub(values[next], values[i]);
            if (next == p->hollow) rises[end][i] = tp_select(p->fits, rises[end][i], zero);
        }
    tp_expr turning = pick(v, turnings), per_radian = tp_select(blends, tp_inverse(tp_mul(c->blend, turning)), zero);
    for (int end = 0; end < 2; end++) {
        tp_expr to_end = tp_fma(tp_like(own, 1 - 2 * end), angle_on_arc(v), tp_scale(0.5, turning));
        tp_expr x = tp_clamp(tp_fms(to_end, per_radian, tp_number(blends)), zero, one), rise = pick(v, rises[end]);
        sum = tp_fma(rise, smooth_step(x), sum);
        slope = tp_fma(tp_scale(2 * end - 1, rise), smooth_slope(x), slope);
    }
    *rate = tp_mul(per_radian, slope);
    return tp_when(is_on(v, 1), sum, own);
}

static void blend_stiffness(const view *v, tp_hertz *hertz, tp_touch *touch) {
    const pairing *p = v->p;
    tp_expr stiffness[TP_MOST_IN_CHAIN], pressure[TP_MOST_IN_CHAIN], rate;
    for (int i = 0; i < p->chain.count; i++) {
        const tp_hertz own = i == p->hollow ? tp_hertz_select(p->fits, p->hertz[i], p->hertz[i + 1]) : p->hertz[i];
        stiffness[i] = own.stiffness;
        pressure[i] = own.pressure_factor;
    }
    hertz->pressure_factor = blended(v, pressure, &rate);
    hertz->stiffness = blended(v, stiffness, &rate);
    if (!p->chain.is_conservative) return;
    tp_vec gradient = tp_vec_scale(tp_div(rate, tp_dot(v->from, v->from)), to_world(v, right_of(v->from)));
    touch->stiffness_gradient = tp_vec_when(is_on(v, 1), gradient, tp_vec_zero(rate->graph));
}

/* All the arcs; those of a closed chain stand between its last and its first. NULL without memory. */
static tp_outline *outline_about(tp_arena *arena, const view *v) {
    const pairing *p = v->p;
    const tp_chain *c = &p->chain;
    tp_outline *o = TP_TAKE(arena, tp_outline, 1);
    if (!o) return NULL;
    tp_expr own = tp_inverse(p->round.shape->radius), zero = tp_like(own, 0), start = zero;
    *o = (tp_outline){p->round.shape, p->surface.shape, own, own, .n_arcs = c->count + 2 * c->is_closed};
    for (int k = 0; k < o->n_arcs; k++) o->curvature[k] = p->curvature[(k - c->is_closed + c->count) % c->count];
    for (int i = 0; i <= p->hollow; i++) /* distances are from the middle of the hollow */
        start = tp_fms(tp_like(own, i == p->hollow ? 0.5 : 1), c->arcs[i].length, start);
    if (c->is_closed) o->junction[0] = start;
    tp_expr positions[TP_MOST_IN_CHAIN], margins[TP_MOST_IN_CHAIN], angle = angle_on_arc(v);
    for (int i = 0; i < c->count; i++) {
        const tp_chain_arc *arc = &c->arcs[i];
        tp_expr end = o->junction[i + c->is_closed] = tp_add(start, arc->length), before = past_start(v, i);
        if (i >= v->first) {
            positions[i] = arc->sense
                               ? tp_fma(tp_scale(arc->sense, arc->radius), angle, tp_scale(0.5, tp_add(start, end)))
                           : before ? tp_add(start, before)
                                    : tp_add(end, v->past[i]);
            margins[i] = !before ? tp_neg(v->past[i]) : !v->past[i] ? before : tp_min(before, tp_neg(v->past[i]));
        }
        start = end;
    }
    o->position = tp_mul(v->mirror, pick(v, positions));
    o->own_curvature = pick(v, p->curvature);
    o->margin = tp_mul(own, pick(v, margins));
    o->tangent = tp_vec_scale(own, right_of(to_world(v, v->normal)));
    return o;
}

static void set_stiffness(tp_arena *arena, const view *v, tp_touch *touch) {
    const pairing *p = v->p;
    const tp_shape *shape = p->surface.shape;
    tp_hertz hertz = p->hertz[p->chain.count - 1]; /* which a hollow that is too tight has too */
    tp_expr conforms = tp_boolean(v->mirror->graph, false);
    for (int i = 0; i < p->chain.count; i++) {
        tp_expr can_touch = i == p->hollow ? p->fits : tp_boolean(conforms->graph, true);
        if (i >= v->first && i + 1 < p->chain.count)
            hertz = tp_hertz_select(tp_and(can_touch, v->on[i]), p->hertz[i], hertz);
        conforms = tp_or(conforms, tp_and(can_touch, p->hertz[i].conforms));
    }
    hertz.conforms = conforms;
    bool elastic = !tp_is_point(p->round) && p->round.shape->compliance && shape->compliance;
    if (elastic && p->chain.blend)
        blend_stiffness(v, &hertz, touch);
    else if (elastic && !tp_are_prisms(p->round.shape, shape))
        touch->outline = outline_about(arena, v);
    tp_set_hertz(touch, hertz, tp_boolean(conforms->graph, tp_is_point(p->round)));
}

/* How far the circle's centre is from where the reach lets it touch [m]. That cuts off the lines and the depths of the
 * solid, but never the round arcs: they meet any circle until well after it has sunk by `deepest`, which ends the row.
 * One that lies against them from behind is two radii deep. */
static tp_expr out_of_reach(const view *v, tp_expr gap, tp_expr deepest) {
    const tp_chain *c = &v->p->chain;
    tp_expr behind = tp_fms(tp_like(gap, 1.5), deepest, tp_neg(gap)), outwards[TP_MOST_IN_CHAIN] = {0};
    for (int i = v->first; i < c->count; i++)
        if (!c->arcs[i].sense) outwards[i] = v->past[i] ? tp_neg(v->past[i]) : past_start(v, i);
    tp_expr off_arcs = tp_select(is_on(v, 0), tp_max(behind, pick(v, outwards)), behind);
    return tp_min(tp_sub(tp_safe_norm(v->p->centre), c->reach), off_arcs);
}

static tp_expr tightest_hollow(const tp_chain *c) {
    tp_expr least = tp_like(c->arcs->radius, INFINITY);
    for (const tp_chain_arc *arc = c->arcs; arc < c->arcs + c->count; arc++)
        if (arc->sense < 0) least = tp_min(arc->radius, least);
    return least;
}

/* `absent` is how far the circle's centre is from where the point exists [m], reach aside. */
static tp_touch touch_of(tp_arena *arena, view *v, tp_expr absent) {
    const pairing *p = v->p;
    const tp_chain *c = &p->chain;
    tp_expr gap = place(v), zero = tp_like(gap, 0), radius = tp_round_radius(p->round);
    tp_expr size = tp_like(gap, INFINITY);
    for (int i = 0; i < c->count; i++)
        if (c->arcs[i].sense) size = tp_min(c->arcs[i].radius, size);
    tp_expr deepest = tp_is_point(p->round) ? tp_scale(0.5, tightest_hollow(c)) : radius;
    tp_expr beyond = c->reach ? out_of_reach(v, gap, deepest) : NULL;
    if (beyond) absent = tp_is_value(absent, 0) ? beyond : tp_max(absent, beyond);
    tp_expr missing = tp_is_positive(absent);
    gap = tp_select(missing, tp_add(tp_max(gap, zero), absent), gap);

    tp_touch touch = tp_round_touch(p->round, p->surface, gap, to_world(v, v->normal));
    touch.exists = tp_not(missing);
    if (beyond)
        touch.too_deep =
            tp_lt(gap, tp_max(tp_neg(deepest), tp_fms(tp_like(gap, DEEPEST_ENTRY), deepest, tp_min(beyond, zero))));
    touch.too_deep = tp_or(touch.too_deep, tp_and(touch.exists, tp_and(is_on(v, -1), tp_not(p->fits))));
    touch.size = tp_is_point(p->round) ? size : tp_min(size, radius);
    set_stiffness(arena, v, &touch);
    return touch;
}

static void find_ends_passed(const view *v, tp_expr *is_past) {
    for (int i = v->first; i < v->p->chain.count; i++)
        is_past[i] = v->past[i] ? tp_not(tp_is_negative(v->past[i])) : NULL;
}

/* It follows a circle that fits over all the arcs. A larger one has it to the right of the hollow; forced into that, it
 * is too deep. */
static tp_touch first_touch(tp_arena *arena, const pairing *p) {
    tp_expr zero = tp_like(p->fits, 0), too_large = tp_not(p->fits), is_past[TP_MOST_IN_CHAIN] = {0}, absent = zero;
    tp_expr is_left = tp_and(p->fits, tp_is_negative(p->centre.at[0]));
    view v = make_view(p, p->chain.is_symmetric ? tp_select(is_left, tp_like(zero, -1), tp_like(zero, 1)) : NULL);
    find_ends_passed(&v, is_past);
    if (!tp_is_never(too_large)) {
        int h = p->hollow;
        tp_expr is_before = tp_is_negative(past_end(&p->chain, h - 1, p->centre));
        for (int i = v.first; i < h; i++) is_past[i] = tp_or(too_large, is_past[i]);
        absent = tp_select(tp_and(too_large, tp_or(is_before, is_past[h])), tp_neg(v.past[h]), zero);
        is_past[h] = tp_or(tp_and(too_large, is_before), is_past[h]);
    }
    choose_arc(&v, is_past);
    return touch_of(arena, &v, absent);
}

/* That of a larger circle to the left of the hollow. */
static tp_touch second_touch(tp_arena *arena, const pairing *p, const tp_touch *first) {
    tp_expr too_large = tp_not(p->fits), is_past[TP_MOST_IN_CHAIN] = {0}, far = p->chain.arcs[p->hollow].radius;
    view v = make_view(p, NULL);
    find_ends_passed(&v, is_past);
    for (int i = p->hollow - 1; i < p->chain.count; i++) is_past[i] = tp_boolean(far->graph, false);
    choose_arc(&v, is_past);
    tp_touch touch = touch_of(arena, &v, past_end(&p->chain, p->hollow - 1, p->centre));
    touch.exists = tp_and(too_large, touch.exists);
    touch.gap = tp_when(too_large, touch.gap, far);
    touch.too_deep = tp_and(too_large, touch.too_deep);
    touch.distance = tp_when(too_large, touch.gap, tp_add(tp_abs(first->gap), far));
    return touch;
}

tp_touch *tp_round_on_chain(tp_arena *arena, tp_placed a, tp_placed b, int *count) {
    pairing p = make_pairing(a, b);
    *count = tp_is_always(p.fits) ? 1 : 2;
    tp_touch *touches = TP_TAKE(arena, tp_touch, *count);
    if (!touches) return NULL;
    touches[0] = first_touch(arena, &p);
    if (*count == 2) touches[1] = second_touch(arena, &p, touches);
    return arena->failed ? NULL : touches;
}

tp_swerve tp_swerve_in_chain(const tp_shape *const shape[2], const tp_pose *const pose[2], tp_map *slope) {
    int ball = tp_has_surface(shape[1], TP_SURFACE_BALL);
    if (!tp_has_surface(shape[ball], TP_SURFACE_BALL) ||
        !(tp_has_surface(shape[!ball], TP_SURFACE_POCKET) || tp_is_chain(shape[!ball])))
        return (tp_swerve){0};
    pairing p = make_pairing((tp_placed){shape[ball], pose[ball]}, (tp_placed){shape[!ball], pose[!ball]});
    tp_vec acceleration = tp_map_vec(slope, tp_map_vec(slope, p.centre));
    tp_expr hollow = tightest_hollow(&p.chain);
    return (tp_swerve){tp_add(tp_abs(acceleration.at[0]), tp_abs(acceleration.at[1])),
                       tp_max(tp_abs(tp_sub(hollow, shape[ball]->radius)), tp_scale(LEAST_PLAY, hollow))};
}

tp_interval tp_bow_with_swerve(tp_interval bow, tp_swerve swerve, tp_expr step) {
    tp_expr own = tp_mul(tp_scale(0.5, tp_square(step)), swerve.acceleration);
    return (tp_interval){tp_select(tp_gt(own, swerve.play), tp_min(tp_neg(own), bow.low), bow.low), bow.high};
}
