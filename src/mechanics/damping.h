/* The damping of a point that has a restitution: f = K d^n max(0, 1 + alpha d'), with alpha = chi / v0.
 *
 * v0 is the greatest approach speed of the latest compression, which in an isolated impact is that of the touch. It is
 * at least about sqrt(max(2, chi) U / M), below which the most mass that can be behind the point could not bring it the
 * elastic energy U. An impact never reaches that floor. A slow press or a body at rest is below it, and there v0 rises
 * smoothly to what limits the damping to that of chi = 1. */
#pragma once

#include "mechanics/scene.h"

/* Gravity goes on speeding up a body that has just touched. Up to this share of the touch's speed, that is still the
 * same impact. */
#define TP_IMPACT_SLACK 0.05

/* chi; the square of v0's floor, over U / M; and the share by which rest raises that. */
typedef struct tp_damping_numbers {
    tp_expr factor, floor, rise;
} tp_damping_numbers;

tp_damping_numbers tp_damping_numbers_of(tp_damping_law law, tp_expr restitution);

/* What a closed point remembers of its compression. */
typedef struct tp_compression {
    tp_expr approach;     /* v0 so far, while the point is being compressed; 0 once it rebounds [m/s] */
    tp_expr slack;        /* by how much the approach must pass v0 to raise it; 0 likewise [m/s] */
    tp_expr rebound;      /* v0 of the latest compression, for the rebound from it [m/s] */
    tp_expr inverse_mass; /* 1 / M */
} tp_compression;

/* Whether the contact's points need that memory. */
bool tp_remembers_compression(const tp_contact *contact);

/* The memory of each point, if it touched in the present state. NULL without memory. */
const tp_compression *tp_compressions_at_touch(const tp_scene *scene);
/* The memory brought up to the present state, which leaves the present force as it is. It is exact if that is done
 * wherever tp_raised_approach peaks. */
tp_compression tp_compression_now(const tp_scene_point *point, const tp_compression *memory);
/* The least v0 that the present approach calls for [m/s]. */
tp_expr tp_raised_approach(const tp_scene_point *point, const tp_compression *memory);

/* v0 of a point that holds the elastic energy `energy`; positive. */
tp_expr tp_impact_speed(const tp_contact *contact, const tp_scene_point *point, const tp_compression *memory,
                        tp_expr energy);
/* Its alpha [s/m]: chi / v0, or the contact's own constant. */
tp_expr tp_damping(const tp_contact *contact, const tp_scene_point *point, const tp_compression *memory,
                   tp_expr energy);
/* `value` max(0, 1 + alpha d') */
tp_expr tp_damped(const tp_scene_point *point, tp_expr damping, tp_expr value);
