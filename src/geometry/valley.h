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
/* How far the face beyond a concave border goes on, beside this `place` [m]. */
double tp_wall_beside(const tp_border *border, tp_triple place);
/* Whether a concave border of the `owner` is a valley for a mate of this radius. A steep one is if its `wall` is so low
 * that the face would else go on within reach of the surface above it. */
bool tp_is_valley_for(const tp_side *owner, const tp_face *face, const tp_border *border, double wall, double radius);
/* Whether a solid has any such, for a corner or for any round mate; and whether it has flat borders. */
bool tp_has_valleys_for_corners(const tp_solid *solid);
bool tp_has_concave_borders(const tp_solid *solid);
bool tp_has_seams(const tp_solid *solid);
/* Completes a fence that stands on a face's border, from `slope`, which is negative. The face could go on by `chord`,
 * and the next by `wall`.
 * Gives the distance inside the fence from which it can cut a share: the first number, plus the second times the depth.
 */
void tp_fence_valley(tp_fence *fence, const tp_side side[2], tp_triple next_normal, double chord, double wall,
                     double zone[2]);
/* The s / d at which any fence leaves no share. */
double tp_foot_of_fence(const tp_fence *fence);
/* How far a dent counts on its own, as that of a sharp mate in a sharp valley does. */
double tp_apart_in_valley(double opening, double radius, double depth);
/* The mate has this `radius`, and its dents are equally deep where they are `middle` from the valley. */
double tp_share_at_valley(const tp_fence *fence, double radius, double middle, double inside, double depth);
/* What the product of a pair's `shares`, one for each fence, is multiplied by where several valleys or seams bound
 * its face. */
double tp_factor_in_pit(const tp_feature_pair *pair, const double *shares);
/* In that, the odds ratio of two fences is kept from 0 and infinity by this angle [rad]. */
#define TP_LEAST_WEDGE 0.003

/* These two are in feature_pair.c. The share that any fence leaves a pair in this state. */
double tp_share_left_by(const tp_fence *fence, const tp_side side[2], const tp_motion *a_to_b,
                        const tp_pair_state *state);
/* Whether the pair is past a valley, where another region may carry the dent. It has no share then, at any depth. */
bool tp_is_left_to_neighbour(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b,
                             const tp_pair_state *state);

/* Why a row ends whose shares do not make one dent of those that have merged. */
#define TP_MISCOUNTED_DENT                                                                                             \
    "one dent lies at the very end of an edge that runs into its own solid, and would count twice; raise the "         \
    "'stiffness', or use a rigid analysis"

/* A corner makes one dent in a valley up to the first angle less the second, and two from their sum on [rad]. */
#define TP_SHARP_VALLEY (M_PI / 4)
#define TP_SHARP_VALLEY_RAMP (M_PI / 6)
/* The cosines of those. */
#define TP_MERGES_WHOLLY 0.9659258262890683
#define TP_MERGES_AT_ALL 0.25881904510252074
