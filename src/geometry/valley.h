/* Where two flat faces meet in a valley, their dents merge in `penalty` as those of outlines do. docs/outlines.md has
 * the equations.
 *
 * A valley's fence takes no more room than any other. Its ramp follows from its slope, so `ramp` holds minus the length
 * by which the face goes on into the solid, and that sign tells it from other fences. Its slope is minus the tangent of
 * half the valley's angle, or plus that beside a half-space: that has no fences, so this face gives up both parts. */
#pragma once

#include "geometry/feature_pair.h"

static inline bool tp_is_valley(const tp_fence *fence) { return fence->ramp < 0; }
/* Whether faces whose normals have this cosine are near enough to flat for their dents to merge. */
bool tp_may_merge(double cosine);
/* Whether it has any such. */
bool tp_has_valleys(const tp_solid *solid);
/* Completes a fence that stands on a face's border, from `slope`, which is negative. The face could go on by `chord`.
 * Gives the distance inside the fence from which it can cut a share: the first number, plus the second times the depth.
 */
void tp_fence_valley(tp_fence *fence, const tp_side side[2], tp_triple next_normal, double chord, double zone[2]);
/* The s / d at which any fence leaves no share. */
double tp_foot_of_fence(const tp_fence *fence);
/* How far a dent counts on its own, as that of a sharp mate in a sharp valley does. */
double tp_apart_in_valley(double opening, double radius, double depth);
/* The mate has this `radius`, and its dents are equally deep where they are `middle` from the valley. */
double tp_share_at_valley(const tp_fence *fence, double radius, double middle, double inside, double depth);
/* What the product of a pair's `shares`, one for each fence, is multiplied by where several valleys bound its face. */
double tp_factor_in_pit(const tp_feature_pair *pair, const double *shares);
/* In that, the odds ratio of two valleys is kept from 0 and infinity by this angle [rad]. */
#define TP_LEAST_WEDGE 0.003

/* These two are in feature_pair.c. The share that any fence leaves a pair in this state. */
double tp_share_left_by(const tp_fence *fence, const tp_side side[2], const tp_motion *a_to_b,
                        const tp_pair_state *state);
/* Whether the pair is past a valley, where another region may carry the dent. It has no share then, at any depth. */
bool tp_is_left_to_neighbour(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b,
                             const tp_pair_state *state);

/* Why a row ends whose shares do not make one dent of those that have merged. */
#define TP_MISCOUNTED_DENT                                                                                             \
    "one dent lies where edges meet in an inside corner, and would count twice; raise the 'stiffness', or use a "      \
    "rigid analysis"

/* A corner makes one dent in a valley up to the first angle less the second, and two from their sum on [rad]. */
#define TP_SHARP_VALLEY (M_PI / 4)
#define TP_SHARP_VALLEY_RAMP (M_PI / 6)
/* The cosines of those. */
#define TP_MERGES_WHOLLY 0.9659258262890683
#define TP_MERGES_AT_ALL 0.25881904510252074
