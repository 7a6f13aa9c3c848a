/* Let g(x) be the gap along the outline, above its least value, and w = max(0, 1 - g / H) with H = PATCH_HEIGHT depth.
 * The patch has the effective curvature of the one arc that gives the same integral I of w^2, and stores Hertz's energy
 * for that curvature. The forces are that energy's gradient.
 *
 * g is a parabola over each arc, so it is fixed by the arcs' relative curvatures and its slopes at the junctions.
 * Lengths along the outline are in units of sqrt(H) here, and the slopes u likewise. */
#include "geometry/transition.h"

/* The gap at the end of Hertz's patch, over the overlap: 0.5 for a round one, 0.7 for one of 7 to 1. */
#define PATCH_HEIGHT 0.6
/* The least relative curvature, over the circle's own. An arc that is too tight for the circle counts as this. */
#define LEAST_CURVATURE 1e-6
/* I sqrt(relative curvature), for a patch that lies on one arc: 16 sqrt(2) / 15. */
#define WHOLE_PATCH 1.5084944665313014

typedef struct patch {
    const tp_outline *outline;
    tp_expr root_height;            /* sqrt(H) */
    tp_expr relative[TP_MOST_ARCS]; /* each arc's curvature plus the circle's */
    /* At each junction: u; the angle through which the outline turns on the way there; and dI/du. */
    tp_expr slope[TP_MOST_ARCS - 1], turn[TP_MOST_ARCS - 1], rate[TP_MOST_ARCS - 1];
    tp_expr length[TP_MOST_ARCS], part[TP_MOST_ARCS]; /* of the patch on each arc, and of I */
} patch;

/* The integral of a value of each arc, from the first junction to `position`. */
static tp_expr integral_to(const tp_outline *o, const tp_expr *value, tp_expr position) {
    tp_expr sum = tp_mul(value[0], tp_sub(position, o->junction[0])), zero = tp_like(sum, 0);
    for (int j = 0; j + 1 < o->n_arcs; j++)
        sum = tp_fma(tp_sub(value[j + 1], value[j]), tp_max(tp_sub(position, o->junction[j]), zero), sum);
    return sum;
}

static tp_expr integral_to_junction(const tp_outline *o, const tp_expr *value, int j) {
    return tp_sub(integral_to(o, value, o->junction[j]), integral_to(o, value, o->position));
}

/* A junction's slope is the way that the circle's centre has to go to it at this depth, over the circle's radius. Its
 * gradient is then the same from either side of any junction, and so is the force. */
static void find_slopes(patch *p, tp_expr depth) {
    const tp_outline *o = p->outline;
    tp_expr own = o->other_curvature, scale = tp_inverse(p->root_height);
    for (int i = 0; i < o->n_arcs; i++)
        p->relative[i] = tp_max(tp_add(own, o->curvature[i]), tp_scale(LEAST_CURVATURE, o->usual_curvature));
    for (int j = 0; j + 1 < o->n_arcs; j++) {
        p->turn[j] = integral_to_junction(o, o->curvature, j);
        p->slope[j] = tp_mul(scale, tp_fms(tp_mul(own, depth), p->turn[j], integral_to_junction(o, p->relative, j)));
    }
}

/* The part of an arc from where w is `height` and the slope `from`, until w is 0 or the slope is `to`, if not NULL. */
typedef struct piece {
    tp_expr length, area, square; /* the integrals of 1, w and w^2 */
    tp_expr height;               /* w at its end */
} piece;

static piece piece_of(tp_expr curvature, tp_expr height, tp_expr from, tp_expr to) {
    tp_expr last_slope = tp_sqrt(tp_fma(tp_scale(2, curvature), height, tp_square(from)));
    tp_expr length = tp_div(tp_scale(2, height), tp_add(from, last_slope));
    if (to) length = tp_min(length, tp_div(tp_sub(to, from), curvature));
    /* w = height - a s - b s^2, for s from 0 to 1. */
    tp_expr a = tp_mul(from, length), b = tp_mul(tp_scale(0.5, curvature), tp_square(length));
    tp_expr fall = tp_add(a, b), mean = tp_fms(tp_like(a, 0.5), a, tp_fms(tp_like(b, 1.0 / 3), b, height));
    tp_expr variance = tp_fma(tp_like(a, 1.0 / 12), tp_square(fall), tp_scale(1.0 / 180, tp_square(b)));
    return (piece){length, tp_mul(length, mean), tp_mul(length, tp_fma(mean, mean, variance)),
                   tp_max(tp_sub(height, fall), tp_like(a, 0))};
}

/* Adds the half of the patch that is ahead of the point of contact, for `step` 1, or behind it, for -1. Arcs on the
 * other side have no length. At a junction from curvature c to c',  dI/du = (1/c - 1/c') (w^2 - 2 |u| area beyond). */
static void add_half(patch *p, int step) {
    int n = p->outline->n_arcs, first = step > 0 ? 0 : n - 1, exit = step > 0 ? 0 : -1;
    tp_expr zero = tp_like(p->root_height, 0), height = tp_like(zero, 1), from = zero, steepness[TP_MOST_ARCS];
    piece pieces[TP_MOST_ARCS];
    for (int k = 0, i = first; k < n; k++, i += step) {
        steepness[k] = k + 1 < n ? tp_max(tp_scale(step, p->slope[i + exit]), zero) : NULL;
        pieces[k] = piece_of(p->relative[i], height, from, steepness[k]);
        p->length[i] = tp_add(p->length[i], pieces[k].length);
        p->part[i] = tp_add(p->part[i], pieces[k].square);
        height = pieces[k].height;
        from = steepness[k];
    }
    tp_expr beyond = zero;
    for (int k = n - 2; k >= 0; k--) {
        int j = first + k * step + exit;
        beyond = tp_add(beyond, pieces[k + 1].area);
        tp_expr rate = tp_fms(tp_scale(2, steepness[k]), beyond, tp_square(pieces[k].height));
        rate = tp_mul(tp_sub(tp_inverse(p->relative[j]), tp_inverse(p->relative[j + 1])), rate);
        p->rate[j] = p->rate[j] ? tp_select(tp_is_positive(steepness[k]), rate, p->rate[j]) : rate;
    }
}

/* The pressure peaks on a sharp arc, even where that has only the end of the patch. It rises from the effective
 * curvature's towards that arc's own, by the share of a whole patch that the arc has. These are per sqrt(depth). */
static tp_expr pressure_factor(const patch *p, tp_expr effective, tp_expr stiffness) {
    const tp_outline *o = p->outline;
    tp_expr third = tp_like(stiffness, 1.0 / 3), root = tp_pow(stiffness, third);
    tp_expr base = tp_mul(effective, root), peak = base;
    for (int i = 0; i < o->n_arcs; i++) {
        tp_hertz arc = tp_hertz_between(o->other, o->surface, (tp_expr[]){o->other_curvature, o->curvature[i]});
        tp_expr own = tp_mul(arc.pressure_factor, tp_pow(arc.stiffness, third));
        tp_expr share = tp_mul(tp_scale(1 / WHOLE_PATCH, tp_sqrt(p->relative[i])), p->part[i]);
        peak = tp_select(arc.conforms, peak, tp_max(tp_fma(share, tp_sub(own, base), base), peak));
    }
    return tp_div(peak, root);
}

/* A circle touches on both sides of an arc that is too tight for it. The gap between the two rises half as fast as is
 * reckoned here, so their patches merge once one has a quarter of the arc. */
static tp_expr patches_merge(const patch *p) {
    const tp_outline *o = p->outline;
    tp_expr merge = tp_boolean(p->root_height->graph, false), own = o->other_curvature;
    for (int i = 1; i + 1 < o->n_arcs; i++) {
        tp_expr quarter = tp_scale(0.25, tp_sub(o->junction[i], o->junction[i - 1]));
        tp_expr too_tight = tp_not(tp_is_positive(tp_add(own, o->curvature[i])));
        merge = tp_or(merge, tp_and(too_tight, tp_gt(tp_mul(p->root_height, p->length[i]), quarter)));
    }
    return merge;
}

static tp_elastic_law law_across_junctions(const tp_outline *o, tp_expr depth) {
    tp_expr zero = tp_like(depth, 0), own = o->other_curvature, integral = zero;
    patch p = {.outline = o, .root_height = tp_sqrt(tp_scale(PATCH_HEIGHT, depth))};
    for (int i = 0; i < o->n_arcs; i++) p.length[i] = p.part[i] = zero;
    find_slopes(&p, depth);
    add_half(&p, 1);
    add_half(&p, -1);
    for (int i = 0; i < o->n_arcs; i++) integral = tp_add(integral, p.part[i]);
    tp_expr curvature = tp_square(tp_div(tp_like(zero, WHOLE_PATCH), integral));
    tp_hertz hertz = tp_hertz_between(o->other, o->surface, (tp_expr[]){own, tp_sub(curvature, own)});

    /* -depth dI/d(depth), and -dI/d(the gap's slope). */
    tp_expr travel = tp_div(own, p.root_height), inward = zero, sideways = zero;
    for (int j = 0; j + 1 < o->n_arcs; j++) {
        inward = tp_fma(p.rate[j], tp_fma(tp_mul(travel, depth), p.turn[j], tp_scale(0.5, p.slope[j])), inward);
        sideways = tp_fma(p.rate[j], tp_inverse(p.root_height), sideways);
    }
    tp_expr per_integral = tp_div(tp_mul(hertz.stiffness, hertz.end_gap), integral); /* dK/dI */
    tp_elastic_law law = {hertz, hertz.stiffness, tp_vec_scale(tp_neg(tp_mul(per_integral, sideways)), o->tangent)};
    law.hertz.stiffness = tp_fms(tp_scale(0.4, per_integral), inward, hertz.stiffness);
    law.hertz.pressure_factor = pressure_factor(&p, hertz.pressure_factor, law.hertz.stiffness);
    law.hertz.most_force = tp_select(patches_merge(&p), zero, hertz.most_force);
    return law;
}

tp_elastic_law tp_transition(const tp_outline *outline, tp_elastic_law own, tp_expr depth) {
    /* The patch ends where the slope is sqrt(2 H relative curvature). */
    tp_expr relative = tp_add(outline->other_curvature, outline->own_curvature);
    tp_expr across = tp_lt(tp_square(outline->margin), tp_mul(tp_scale(2 * PATCH_HEIGHT, relative), depth));
    tp_elastic_law law = law_across_junctions(outline, tp_max(depth, tp_like(depth, TP_TINY)));
    return (tp_elastic_law){tp_hertz_when(across, law.hertz, own.hertz),
                            tp_when(across, law.energy_stiffness, own.energy_stiffness),
                            tp_vec_when(across, law.gradient, own.gradient)};
}
