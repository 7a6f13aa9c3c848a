/* Two near features as a point of contact, in numbers: what a search hands to the expression graph.
 *
 * A pair acts within its fences, which are planes that part its domain from its neighbours'. Where two pairs compete,
 * as at the rim of a face, the fence stands where their depths are equal, so one dent is one point. Across a fence, a
 * pair's share of the energy falls smoothly to 0 as its neighbour's rises to 1. docs/geometry.md has the equations. */
#pragma once

#include "geometry/contour/track.h"
#include "geometry/solid.h"

enum { TP_MOST_FENCES = 4 };

/* s = offset - (outward normal of a plane on one side) . (a point on the other), and is positive inside. At the depth d
 * the share falls over s / d = slope +- ramp. */
typedef struct tp_fence {
    const void *key; /* what tells it from the pair's other fences */
    int point_side;
    bool is_mutual;      /* the same dent goes on beyond it, on the same mate, with the rest of the share */
    tp_triple vector[2]; /* in each side's frame: the point, or the plane's normal */
    double offset, slope, ramp;
} tp_fence;

typedef enum tp_pair_kind {
    TP_ON_FACE,    /* side 0's vertex or ball, on side 1's face */
    TP_UNDER_FACE, /* side 0's face, on side 1's vertex */
    TP_CROSSING,   /* two ridges */
    TP_ON_RIM,     /* side 0's ball, ellipsoid or rounded vertex, on side 1's ridge or vertex */
    TP_UNDER_RIM,  /* side 0's ridge, on side 1's vertex, where either is rounded */
    TP_ON_CONTOURS /* two arcs, where a side is curved. It has a track in place of features and points */
} tp_pair_kind;

typedef struct tp_feature_pair {
    tp_feature feature[2];
    tp_pair_kind kind;
    /* In each side's frame: a point of its feature; and its face's normal, turned into side 0, or its ridge's
     * direction, or 0. The cross product of two ridges' points into side 0. */
    tp_triple point[2], direction[2];
    double offset; /* added to the gap [m] */
    /* Its share within its fences is weight (1 - least_square / q)^2 (1 - flatness + flatness q), where q is the
     * squared sine of the angle at which two ridges cross; of other kinds, just the weight. A saddle's has the sign
     * of its index. */
    double weight, least_square, flatness;
    int n_fences;
    union {
        tp_fence fences[TP_MOST_FENCES];
        tp_fenced_track on_contours;
    };
} tp_feature_pair;

/* A pair at some pose. Vectors are in side 1's frame. */
typedef struct tp_pair_state {
    double gap;
    double level; /* negative where it acts; else no more than how far it must move to [m] */
    double share;
    /* The sine of the angle by which one feature's neighbourhood leans through the other, so that some other pair is
     * deeper. It is not positive for a pair that can be the first to touch. */
    double lean;
    tp_triple normal, place;
} tp_pair_state;

/* A pair counts in full up to the first lean, and not at all from the second. */
#define TP_FULL_LEAN 0.1
#define TP_MOST_LEAN 0.2
/* Across a fence's ramp, the two pairs' depths differ by up to this share. */
#define TP_RAMP_DEPTH 0.05
/* Rounded features meet with one depth and normal, but K jumps there. So many depths to each side ease that. With more,
 * a pair could act from right round the rim, where its depth is the whole rounding. */
#define TP_ROUNDED_RAMP 0.5
/* An edge whose sine to a ridge is below this runs along it, and gives the pair no rival. */
#define TP_NEARLY_ALONG 0.05
/* A valley that turns by less than this [rad] makes one dent, where a sharper one makes two. */
#define TP_SHALLOW_VALLEY 0.02
/* A feature goes on into the solid past a concave end, by this share of its region's width, or of the solid there. */
#define TP_PAST_CONCAVE 0.25
/* A fence that is never reached [m]. */
#define TP_NEVER_REACHED 1e100

/* From 0 at x = -1 to 1 at x = 1, with two continuous derivatives. */
double tp_smooth_step(double x);
double tp_weight_of_lean(double lean);
double tp_ramp_of_slope(double slope);

/* Fills in the pair whose `feature`s are set, with the fences that a motion of `reach` could bring it to. False if it
 * leans too far, or has no normal. */
bool tp_describe_pair(tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b, double reach);
/* The same for rigid sides. Any rounded pair is then as good as another, as long as its features hold its points. */
bool tp_describe_rigid_pair(tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b, double reach);
tp_pair_state tp_state_of_pair(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b);
/* The share that one fence leaves a pair in this state. */
double tp_share_within(const tp_fence *fence, const tp_motion *a_to_b, const tp_pair_state *state);
/* How far the surface of side 0 is from the pair's place, along the normal [m]. */
double tp_surface_from_place(tp_pair_kind kind, const tp_side side[2], double gap);
/* The common normal of two ridges swings by the sides' turn over the sine of their angle. This is the least such sine
 * of a pair and of those that could take over from it, or 1. */
double tp_least_sine_about(const tp_feature_pair *pair, const tp_motion *a_to_b);
/* How far the sides may turn before two ridges must be looked at again, whether they lean too far or not [rad]. */
double tp_turn_before_swing(const tp_feature feature[2], const tp_motion *a_to_b, double least_sine);
/* Whether a pair that is within its fences is really inside the other side. Near a corner, fences leave slivers
 * outside. */
bool tp_is_in_overlap(const tp_feature_pair *pair, const tp_pair_state *state, const tp_side side[2],
                      const tp_motion *a_to_b);
/* Of a pair on side 1's ridge or vertex: the normal of the face there that is nearest to its own. Else 0. */
tp_triple tp_flush_normal(const tp_feature_pair *pair, tp_triple normal);
/* Has a pair that overlaps already start without energy. */
void tp_unload_pair(tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b);

/* The numbers of a slot, in the order of its registers. */
enum {
    TP_FENCE_ON_B, /* two masks */
    TP_FENCE_IS_MUTUAL,
    TP_FENCE_VECTORS,
    TP_FENCE_OFFSET = TP_FENCE_VECTORS + 6,
    TP_FENCE_SLOPE,
    TP_FENCE_RAMP,
    TP_FENCE_SIZE
};
enum {
    TP_SLOT_IS_USED, /* masks, to TP_SLOT_HAS_MORE_FENCES */
    TP_SLOT_IS_UNDER,
    TP_SLOT_IS_CURVED, /* a crossing, or a rim */
    TP_SLOT_HAS_FENCES,
    TP_SLOT_HAS_MORE_FENCES, /* than two */
    TP_SLOT_POINTS,
    TP_SLOT_DIRECTIONS = TP_SLOT_POINTS + 6,
    TP_SLOT_OFFSET = TP_SLOT_DIRECTIONS + 6,
    TP_SLOT_WEIGHT,
    TP_SLOT_LEAST_SQUARE,
    TP_SLOT_FLATNESS,
    TP_SLOT_FENCES,
    TP_SLOT_SADDLE = TP_SLOT_FLATNESS,     /* is negative for a saddle: TP_FIRST_FLOOR less its `floor` */
    TP_SLOT_FLUSH_NORMAL = TP_SLOT_WEIGHT, /* a rigid point has this in place of a share */
    TP_RIGID_SLOT_SIZE = TP_SLOT_FLUSH_NORMAL + 3
};

enum { TP_FIRST_FLOOR = -2 };

static inline int tp_fences_in(int dimensions) { return dimensions == 2 ? 2 : TP_MOST_FENCES; }
static inline int tp_slot_size(int n_fences) { return TP_SLOT_FENCES + n_fences * TP_FENCE_SIZE; }
/* `pair` may be NULL, for an empty slot. */
void tp_write_slot(const tp_feature_pair *pair, int n_fences, double *numbers);
