/* What a saddle's point is to its group. It holds energy, but has no load of its own to damp or to rub with. */
#include "geometry/feature_pair.h"
#include "mechanics/compliant.h"
#include "mechanics/details.h"
#include "mechanics/elasticity.h"
#include "mechanics/groups.h"
#include "mechanics/lengths.h"
#include "mechanics/neighbours.h"

#include <string.h>

tp_expr tp_saddle_counts(const tp_scene *scene, const tp_group *group, tp_expr mark) {
    const tp_surroundings *of = scene->details->surroundings;
    tp_expr floor = tp_sub(tp_like(mark, TP_FIRST_FLOOR), mark), counts = tp_lt(floor, tp_like(floor, 0));
    for (int side = 0; side < 2; side++) {
        const tp_surroundings *own = &of[group->shape[side]], *mate = &of[group->shape[!side]];
        for (int i = 0; i < own->n_neighbours; i++) {
            if (!own->neighbours[i].is_floor) continue;
            tp_expr is_met = tp_eq(own->neighbours[i].index, floor);
            for (int k = 0; k < mate->n_strangers; k++) is_met = tp_and(is_met, tp_ne(mate->strangers[k], floor));
            counts = tp_or(counts, is_met);
        }
    }
    return counts;
}

/* A point, with 0 for all while it does not act. */
typedef struct term {
    tp_expr is_saddle, depth, force; /* the last over K */
    tp_vec place;
    tp_expr given; /* of a saddle: its force, over the sum of the dents' forces times their nearness */
} term;

static tp_expr when_acting(const tp_scene_point *point, const tp_contact_latch *latch, tp_expr value,
                           tp_expr otherwise) {
    return latch ? tp_when_closed(point, latch, value, otherwise) : tp_when_near(point, value, otherwise);
}

/* `any` gathers the masks of saddles. */
static term term_of(const tp_scene *scene, const tp_scene_point *point, const tp_contact_latch *latch, int mark,
                    tp_expr *any) {
    const tp_touch *touch = &point->touch;
    tp_expr zero = tp_like(touch->gap, 0), depth = tp_max(tp_neg(touch->gap), tp_like(zero, TP_TINY));
    tp_expr force = tp_mul(touch->share, tp_pow(depth, tp_point_exponent(scene, point)));
    tp_expr is_saddle = tp_lt(tp_slot(scene->build->compiler, mark, TP_PER_STEP), zero);
    *any = when_acting(point, latch, tp_or(*any, is_saddle), *any);
    term own = {tp_and(latch ? latch->closed : touch->is_used, is_saddle),
                when_acting(point, latch, depth, tp_like(zero, 1)), .force = when_acting(point, latch, force, zero)};
    for (int k = 0; k < 3; k++) own.place.at[k] = when_acting(point, latch, touch->arm[1].at[k], zero);
    return own;
}

/* Places within a ramp of each other are one. */
static tp_expr nearness_of(const term *a, const term *b) {
    tp_vec apart = tp_vec_sub(a->place, b->place);
    return tp_inverse(tp_fma(tp_scale(TP_RAMP_DEPTH * TP_RAMP_DEPTH, a->depth), b->depth, tp_dot(apart, apart)));
}

/* A dent is born at a saddle, so it takes all of that one's force at first, and its load grows from 0. */
static bool pass_on(const tp_scene *scene, const tp_group *group, tp_scene_point *points,
                    const tp_contact_latch *latches) {
    int n = group->n_slots;
    term *terms = TP_TAKE(scene->build->arena, term, n);
    if (!terms) return false;
    tp_expr zero = tp_constant(scene->build->graph, 0), any = tp_boolean(zero->graph, false);
    for (int i = 0; i < n; i++)
        terms[i] = term_of(scene, &points[i], latches ? &latches[group->first_point + i] : NULL,
                           group->numbers_slot + i * group->slot_size + TP_SLOT_SADDLE, &any);
    for (term *own = terms; own < terms + n; own++) {
        tp_expr sum = tp_like(zero, TP_TINY);
        for (const term *dent = terms; dent < terms + n; dent++)
            if (dent != own) sum = tp_fma(tp_select(dent->is_saddle, zero, dent->force), nearness_of(own, dent), sum);
        own->given = tp_when(own->is_saddle, tp_div(own->force, sum), zero);
    }
    for (int i = 0; i < n; i++) {
        tp_touch *touch = &points[i].touch;
        tp_expr gain = zero;
        for (const term *other = terms; other < terms + n; other++)
            if (other != &terms[i]) gain = tp_fma(other->given, nearness_of(&terms[i], other), gain);
        gain = tp_select(terms[i].is_saddle, tp_like(zero, -1), gain);
        tp_expr power = tp_offset(tp_point_exponent(scene, &points[i]), 1);
        tp_expr by_sinking = touch->share_by_sinking ? touch->share_by_sinking : zero;
        touch->share_by_sinking = tp_when(
            any, tp_fma(gain, tp_fma(tp_div(power, terms[i].depth), touch->share, by_sinking), by_sinking), by_sinking);
    }
    return true;
}

bool tp_pass_on_saddles(tp_scene *scene, const tp_contact_latch *latches) {
    tp_scene_point *points = NULL;
    for (int g = 0; g < scene->groups->count; g++) {
        const tp_group *group = &scene->groups->of[g];
        if (!group->has_saddles) continue;
        if (!points) {
            if (!(points = TP_TAKE(scene->build->arena, tp_scene_point, scene->n_points))) return false;
            scene->points = memcpy(points, scene->points, (size_t)scene->n_points * sizeof *points);
        }
        if (!pass_on(scene, group, points + group->first_point, latches)) return false;
    }
    return true;
}
