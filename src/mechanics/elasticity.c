#include "mechanics/elasticity.h"

#include "geometry/lying.h"
#include "geometry/transition.h"
#include "mechanics/details.h"
#include "mechanics/overlaps.h"

#include <math.h>

static const char PATCH_TOO_LARGE[] = "the contact patch is too large for Hertz's theory; lower the load, widen the "
                                      "clearance, or give the contact a 'stiffness'";
static const char LIES_FLAT[] = "the contact patch is too large for Hertz's theory, as where a rounded edge or a face "
                                "lies nearly flat; give the contact a 'stiffness', or use a rigid analysis";
static const char IN_SEAM[] = "one dent lies where a shape runs into another of its body, and would count twice; raise "
                              "the 'stiffness', or use a rigid analysis";

static void require_hertz(const tp_scene *scene, const tp_scene_point *point) {
    const tp_contact *contact = &scene->model.contacts[point->contact];
    const tp_shape *a = &scene->model.shapes[point->shape[0]], *b = &scene->model.shapes[point->shape[1]];
    tp_build *build = scene->build;
    /* A turned shape has smooth points beside its corners. */
    if (point->touch.is_fenced ? tp_shape_is_point(a) || tp_shape_is_point(b) : tp_is_always(point->touch.corner))
        tp_refuse(build, contact->origin,
                  "contact '%s': '%s' and '%s' touch at a corner, which has no Hertz stiffness; give the contact a "
                  "'stiffness'",
                  contact->name, a->name, b->name);
    if (!a->compliance || !b->compliance)
        tp_refuse(build, contact->origin,
                  "contact '%s': shape '%s' has no material; give it a 'material', or give the contact a 'stiffness'",
                  contact->name, a->compliance ? b->name : a->name);
    bool is_line = tp_are_prisms(a, b);
    tp_expr is_other = tp_not(tp_eq(contact->exponent, tp_like(contact->exponent, is_line ? TP_LINE_EXPONENT : 1.5)));
    if (is_line)
        tp_require(
            build, is_other, contact->origin,
            "contact '%s': '%s' and '%s' touch along a line, whose exponent is 10/9; give them a contact of their own, "
            "with no 'exponent', or give it a 'stiffness'",
            contact->name, a->name, b->name);
    else
        tp_require(build, is_other, contact->origin, "contact '%s': an exponent other than 1.5 needs a 'stiffness'",
                   contact->name);
    tp_require(
        build, point->touch.hertz.conforms, contact->origin,
        "contact '%s': the curvatures of '%s' and '%s' give no Hertz stiffness, since they do not touch at a "
        "single point; check their radii and lateral radii, give one a 'width', or give the contact a 'stiffness'",
        contact->name, a->name, b->name);
}

tp_expr tp_point_exponent(const tp_scene *scene, const tp_scene_point *point) {
    tp_expr exponent = scene->model.contacts[point->contact].exponent;
    return point->touch.is_line ? tp_like(exponent, TP_LINE_EXPONENT) : exponent;
}

tp_expr tp_depth_power(tp_expr depth, tp_expr exponent) {
    if (tp_is_value(exponent, 1.5)) return tp_pow(depth, exponent);
    return tp_mul(depth, tp_pow(tp_offset(depth, TP_TINY), tp_offset(exponent, -1)));
}

static void add_gradient(tp_pose_gradient *sum, tp_expr factor, const tp_pose_gradient *g, bool is_swapped) {
    sum->by_shift = tp_vec_fma(is_swapped ? tp_neg(factor) : factor, g->by_shift, sum->by_shift);
    for (int side = 0; side < 2; side++)
        sum->by_turn[side] = tp_vec_fma(factor, g->by_turn[side ^ is_swapped], sum->by_turn[side]);
}

/* Each side's jumps of curvature scale K by a factor of their own. Along an arc, it follows the sum of the curvatures.
 */
static tp_elastic_law changing_law_at(const tp_touch *touch, tp_elastic_law own, tp_expr depth,
                                      tp_pose_gradient *hardening) {
    const tp_changing_law *changing = touch->changing_law;
    tp_expr zero = tp_like(depth, 0), has_law = tp_is_positive(own.hertz.stiffness);
    tp_vec none = tp_vec_zero(zero->graph);
    tp_elastic_law law = own;
    *hardening = (tp_pose_gradient){none, {none, none}};
    for (int i = 0; i < changing->n_outlines; i++) {
        tp_elastic_law across = tp_transition(&changing->outlines[i], own, depth);
        tp_expr by_slope = tp_select(has_law, tp_div(across.gradient.at[0], across.energy_stiffness), zero);
        add_gradient(hardening, by_slope, &changing->slope[i], touch->round_side);
        if (i) {
            across.hertz.stiffness = tp_mul(across.hertz.stiffness, tp_div(law.hertz.stiffness, own.hertz.stiffness));
            across.energy_stiffness =
                tp_mul(across.energy_stiffness, tp_div(law.energy_stiffness, own.energy_stiffness));
            across.hertz.pressure_factor =
                tp_mul(across.hertz.pressure_factor, tp_div(law.hertz.pressure_factor, own.hertz.pressure_factor));
            across.hertz.most_force = tp_min(across.hertz.most_force, law.hertz.most_force);
        }
        law = (tp_elastic_law){tp_hertz_select(has_law, across.hertz, own.hertz),
                               tp_select(has_law, across.energy_stiffness, zero), none};
    }
    add_gradient(hardening, tp_select(has_law, tp_scale(-0.5, law.hertz.end_gap), zero), &changing->curvature,
                 touch->round_side);
    return law;
}

static tp_elastic_law law_at(const tp_touch *touch, tp_expr depth, tp_pose_gradient *hardening) {
    tp_elastic_law own = {touch->hertz, touch->hertz.stiffness, touch->stiffness_gradient};
    if (touch->changing_law) return changing_law_at(touch, own, depth, hardening);
    *hardening = touch->hardening;
    return touch->outline ? tp_transition(touch->outline, own, depth) : own;
}

static void set_patch(tp_elasticity *e, tp_hertz hertz, tp_expr depth) {
    for (int i = 0; i < 2; i++) e->half_axis[i] = tp_mul(hertz.half_axis[i], tp_sqrt(e->is_line ? e->force : depth));
    e->pressure_factor = hertz.pressure_factor;
}

/* Under a given K, the patch is the one that the materials would have under the same force. */
static void set_patch_from_force(tp_elasticity *e, const tp_touch *touch) {
    tp_expr stiffness = law_at(touch, e->depth, &(tp_pose_gradient){0}).hertz.stiffness;
    if (tp_is_constant(stiffness) && isnan(stiffness->value)) {
        e->half_axis[0] = e->half_axis[1] = e->pressure_factor = stiffness;
        return;
    }
    tp_expr depth = tp_pow(tp_div(tp_offset(e->force, TP_TINY), stiffness), tp_like(stiffness, 2.0 / 3));
    tp_hertz hertz = law_at(touch, depth, &(tp_pose_gradient){0}).hertz;
    if (touch->lying->rise) tp_limit_by_lying(&hertz, tp_lying_of_touch(touch));
    set_patch(e, tp_hertz_select(tp_gt(e->force, hertz.most_force), tp_no_hertz(depth->graph), hertz), depth);
}

/* (w U)' = (w + w' d / (n + 1)) U', and no point pulls. */
tp_expr tp_share_of_load(const tp_scene *scene, const tp_scene_point *point) {
    const tp_touch *touch = &point->touch;
    tp_expr zero = tp_like(touch->gap, 0), share = touch->share ? touch->share : tp_like(zero, 1);
    if (!touch->share_by_sinking) return share;
    tp_expr lever = tp_div(tp_max(zero, tp_neg(touch->gap)), tp_offset(tp_point_exponent(scene, point), 1));
    return tp_max(tp_fma(touch->share_by_sinking, lever, share), zero);
}

tp_elasticity tp_point_elasticity(const tp_scene *scene, const tp_scene_point *point, const tp_contact_latch *latches) {
    const tp_contact *contact = &scene->model.contacts[point->contact];
    const tp_touch *touch = &point->touch;
    tp_expr zero = tp_like(touch->gap, 0), never = tp_boolean(zero->graph, false),
            exponent = tp_point_exponent(scene, point);
    const tp_shape *shapes = scene->model.shapes;
    tp_elasticity e = {.depth = tp_max(zero, tp_neg(touch->gap)),
                       .is_line = touch->is_line || tp_are_prisms(&shapes[point->shape[0]], &shapes[point->shape[1]])};
    tp_elastic_law law = {{.stiffness = contact->stiffness}, contact->stiffness, tp_vec_zero(zero->graph)};
    tp_expr corner = contact->stiffness ? never : touch->corner;
    if (!contact->stiffness) require_hertz(scene, point);
    tp_overlap_part part;
    bool is_of_overlap = tp_part_of_overlap(scene, point, latches, &part);
    if (is_of_overlap) {
        law.hertz = touch->hertz;
        law.hertz.stiffness = law.energy_stiffness = part.stiffness;
        law.hertz.pressure_factor = part.pressure_factor;
        e.rest = part.rest;
    } else if (!contact->stiffness) {
        law = law_at(touch, e.depth, &e.hardening);
        if (touch->lying->rise) law = tp_law_with_edges(touch, e.depth, &e.hardening);
    }
    e.power = tp_depth_power(e.depth, exponent);
    e.shown_stiffness =
        (touch->lying->rise && !contact->stiffness) || is_of_overlap ? touch->hertz.stiffness : law.hertz.stiffness;
    e.stiffness = tp_select(corner, zero, law.hertz.stiffness);
    e.force = tp_mul(e.power, e.stiffness);
    e.normal_stiffness =
        tp_mul(tp_mul(exponent, e.stiffness), tp_pow(tp_offset(e.depth, TP_TINY), tp_offset(exponent, -1)));
    tp_expr work = tp_div(tp_mul(e.power, e.depth), tp_offset(exponent, 1));
    e.energy = is_of_overlap ? part.energy : tp_mul(tp_select(corner, zero, law.energy_stiffness), work);
    e.share_of_load = tp_share_of_load(scene, point);
    e.centre_force = tp_vec_scale(touch->round_side == 0 ? tp_neg(work) : work, law.gradient);
    if (contact->stiffness)
        set_patch_from_force(&e, touch);
    else
        set_patch(&e, law.hertz, e.depth);

    e.limits[0] = (tp_limit){touch->too_deep, "the overlap is deeper than its shapes can model"};
    e.limits[1] = (tp_limit){corner, "a corner touches, and the contact has no 'stiffness'"};
    bool is_rounded = shapes[point->shape[0]].rounding || shapes[point->shape[1]].rounding;
    e.limits[2] = (tp_limit){contact->stiffness ? never : tp_gt(e.force, law.hertz.most_force),
                             is_rounded ? LIES_FLAT : PATCH_TOO_LARGE};
    if (is_of_overlap) e.limits[2] = (tp_limit){part.is_too_large, touch->lying->rise ? LIES_FLAT : PATCH_TOO_LARGE};
    e.limits[3] = (tp_limit){touch->is_miscounted ? touch->is_miscounted : never, IN_SEAM};
    return e;
}
