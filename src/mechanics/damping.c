#include "mechanics/damping.h"

#include "mechanics/laws.h"
#include "mechanics/lengths.h"
#include "mechanics/masses.h"

/* At rest, a point is damped as if chi were at most this. More would not settle it sooner, and makes it stiff. */
static const double MOST_RESTING_FACTOR = 1;
/* The floor grows with chi no further than this, or as e falls to 0 any start in overlap would count as rest. */
static const double MOST_FLOOR_FACTOR = 100;

bool tp_remembers_compression(const tp_contact *contact) {
    return !contact->damping && !tp_is_value(contact->restitution, 1);
}

const tp_compression *tp_compressions_at_touch(const tp_scene *scene) {
    tp_compression *at_touch = TP_TAKE(scene->build->arena, tp_compression, scene->n_points);
    tp_masses *masses = at_touch ? tp_masses_create(scene) : NULL;
    for (int i = 0; masses && i < scene->n_points; i++) {
        const tp_scene_point *point = &scene->points[i];
        if (!tp_remembers_compression(&scene->model.contacts[point->contact])) continue;
        tp_expr speed = tp_max(tp_neg(point->gap_rate), tp_like(point->gap_rate, 0));
        at_touch[i] =
            (tp_compression){speed, tp_scale(TP_IMPACT_SLACK, speed), speed, tp_least_inverse_mass(masses, point)};
    }
    return masses ? at_touch : NULL;
}

static tp_expr is_approaching(const tp_scene_point *point) {
    return tp_lt(point->gap_rate, tp_like(point->gap_rate, 0));
}

tp_expr tp_raised_approach(const tp_scene_point *point, const tp_compression *memory) {
    return tp_sub(tp_neg(point->gap_rate), memory->slack);
}

tp_compression tp_compression_now(const tp_scene_point *point, const tp_compression *memory) {
    tp_expr approaches = is_approaching(point), zero = tp_like(approaches, 0);
    tp_expr greatest = tp_max(tp_raised_approach(point, memory), memory->approach);
    return (tp_compression){.approach = tp_select(approaches, greatest, zero),
                            .slack = tp_select(approaches, memory->slack, zero),
                            .rebound = tp_select(approaches, greatest, memory->rebound),
                            .inverse_mass = memory->inverse_mass};
}

tp_damping_numbers tp_damping_numbers_of(tp_damping_law law, tp_expr restitution) {
    tp_expr chi = tp_damping_factor(law, restitution),
            least = tp_min(tp_max(chi, tp_like(chi, 2)), tp_like(chi, MOST_FLOOR_FACTOR));
    tp_expr at_rest = tp_scale(2 / (MOST_RESTING_FACTOR * MOST_RESTING_FACTOR), tp_square(chi));
    return (tp_damping_numbers){chi, least, tp_max(tp_offset(tp_div(at_rest, least), -1), tp_like(chi, 0))};
}

tp_expr tp_impact_speed(const tp_contact *contact, const tp_scene_point *point, const tp_compression *memory,
                        tp_expr energy) {
    tp_expr speed = tp_compression_now(point, memory).rebound;
    if (contact->min_impact_velocity) speed = tp_max(speed, contact->min_impact_velocity);
    tp_damping_numbers numbers = tp_damping_numbers_of(contact->law, contact->restitution);
    tp_expr squared_floor =
        tp_fma(tp_mul(numbers.floor, memory->inverse_mass), energy, tp_like(energy, TP_TINY * TP_TINY));
    tp_expr lack = tp_sub(squared_floor, tp_square(speed));
    tp_expr raised = tp_fma(tp_mul(numbers.rise, lack), tp_div(lack, squared_floor), squared_floor);
    return tp_when(tp_gt(lack, tp_like(lack, 0)), tp_sqrt(raised), speed);
}

tp_expr tp_damping(const tp_contact *contact, const tp_scene_point *point, const tp_compression *memory,
                   tp_expr energy) {
    if (!tp_remembers_compression(contact)) return contact->damping ? contact->damping : tp_like(energy, 0);
    return tp_div(tp_damping_factor(contact->law, contact->restitution),
                  tp_impact_speed(contact, point, memory, energy));
}

tp_expr tp_damped(const tp_scene_point *point, tp_expr damping, tp_expr value) {
    if (tp_is_value(damping, 0)) return value;
    return tp_max(tp_like(damping, 0), tp_fms(tp_mul(value, damping), point->gap_rate, value));
}
