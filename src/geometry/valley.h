/* Where two flat faces meet in a valley, a sharp corner's dents in them merge in `penalty` as those of outlines do.
 * docs/outlines.md has the equations. A round mate has saddles instead.
 *
 * A valley's fence takes no more room than any other. Its ramp follows from its slope, so `ramp` holds minus the length
 * by which the face goes on into the solid, and that sign tells it from other fences. Its slope is minus the tangent of
 * half the valley's angle, or plus that beside a half-space: that has no fences, so this face gives up both parts. */
#pragma once

#include "geometry/feature_pair.h"

static inline bool tp_is_valley(const tp_fence *fence) { return fence->ramp < 0; }
/* Whether faces whose normals have this cosine are near enough to flat for their dents to merge. */
bool tp_may_merge(double cosine);
/* Whether a convex border with such a cosine is so flat that its ramp is a large part of a depth. */
bool tp_is_blunt(tp_turn turn, double cosine);
/* How far the face beyond a concave border goes on, beside this `place` [m]. */
double tp_wall_beside(const tp_border *border, tp_triple place);
/* Whether a concave border of the `owner` is a valley. A steep one is if its `wall` is so low that the face would else
 * go on within reach of the surface above it. */
bool tp_is_valley_for(const tp_side *owner, const tp_face *face, const tp_border *border, double wall);
/* Whether a solid has any such; and whether it has flat borders, and blunt ones. */
bool tp_has_valleys(const tp_solid *solid);
bool tp_has_seams(const tp_solid *solid);
bool tp_has_blunt_borders(const tp_solid *solid);
/* Completes a fence that stands on a border of the `owner`, from `slope`, which is negative. The face could go on by
 * `chord`, and the next by `wall`. Gives how many depths from the border it can cut a share. */
double tp_fence_valley(tp_fence *fence, const tp_side *owner, tp_triple next_normal, double chord, double wall);
/* The s / d at which any fence leaves no share. */
double tp_foot_of_fence(const tp_fence *fence);
double tp_share_at_valley(const tp_fence *fence, double inside, double depth);

/* These two are in feature_pair.c. The share that any fence leaves a pair in this state. */
double tp_share_left_by(const tp_fence *fence, const tp_motion *a_to_b, const tp_pair_state *state);
/* Whether the pair is past a valley, where another region may carry the dent. It has no share then, at any depth. */
bool tp_is_left_to_neighbour(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b,
                             const tp_pair_state *state);

/* A corner makes one dent in a valley up to the first angle less the second, and two from their sum on [rad]. */
#define TP_SHARP_VALLEY (M_PI / 4)
#define TP_SHARP_VALLEY_RAMP (M_PI / 6)
/* The cosines of those. */
#define TP_MERGES_WHOLLY 0.9659258262890683
#define TP_MERGES_AT_ALL 0.25881904510252074
