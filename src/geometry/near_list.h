/* The pairs of features that two sides could touch with before they have moved by the list's skin, each in a slot that
 * it keeps for as long as it is listed. Renewing a list never changes the energy that its pairs hold. */
#pragma once

#include "geometry/feature_pair.h"

/* A pair that closes with more than this share of the deepest overlap has not touched, but come across a fence. It can
 * take over only from a pair that is loaded, and at most so many times less deep. */
#define TP_TOUCH_DEPTH 1e-6
#define TP_DEPTH_RATIO 3
/* Shapes can model an overlap of this share of their widths together. No skin is more, so that a pair on the far side
 * of a shape is never listed. */
#define TP_OF_WIDTHS 0.25
/* The most that the sides turn in a list's life [rad]: less than the lean at which a pair is listed. Fences keep the
 * slopes that they were listed with, so under load it is less again. */
#define TP_MOST_TURN (TP_MOST_LEAN - TP_FULL_LEAN)
#define TP_MOST_LOADED_TURN 0.04
/* An overlap below this share of the deepest holds no energy to speak of. */
#define TP_NO_DEPTH 1e-8

typedef struct tp_listed {
    bool is_used;
    bool is_closed;  /* the caller's to keep: a closed pair stays */
    bool is_changed; /* the caller's to clear */
    bool is_held;    /* it keeps the numbers of an earlier reference, until the next or its next touch */
    tp_feature_pair pair;
} tp_listed;

/* The most that the sides may turn from a list's reference [rad]. */
#define TP_REFERENCE_TURN 0.04

typedef struct tp_near_list {
    int capacity;
    bool is_spatial;
    int n_reached; /* no later slot is used or changed */
    tp_listed *slots;
    struct tp_meeting *meetings; /* room to work in, for each slot; only where a side is curved */
    tp_motion pose;              /* at which it was made */
    /* It holds while |motion of `probe`, a point of side 0| + arm |turn| is below `skin`. */
    tp_triple probe;
    double arm, skin;
    double leverage; /* how many times further than that a feature may move; above 1 if the probe is at the contact */
    double least_travel; /* of a step; below this it holds too many pairs that are far from touching [m] */
    double surveyed;     /* the skin that the last search of contours gave [m] */
    double narrowed_to;  /* how far the last search came to reach, if it was under load; else 0 [m] */
    double costly_skin;  /* that of the last list of many pairs, of which none touched; or 0 [m] */
    double deepest;      /* the overlap that the sides can model [m] */
    double exponent;     /* the caller's to keep, if a side is curved: that of the contact's force */
    double depth_beside; /* the caller's to keep: the overlap of the solids' other regions, across open seams [m] */
    /* The caller's to keep. Fences and weights depend on how the sides are turned. Under load they are those of this
     * rotation, and so do not depend on when a list is made. */
    bool has_reference;
    bool is_stale;         /* the caller's to keep: it must be renewed */
    bool is_reference_new; /* for the next renewal, which clears this */
    tp_motion reference, last_reference;
} tp_near_list;

typedef enum tp_listing { TP_LISTED, TP_LIST_IS_FULL, TP_STARTS_TOO_DEEP, TP_DENT_IS_LOST } tp_listing;

typedef struct tp_candidate {
    double level;
    tp_feature feature[2];
    tp_listed *known; /* its slot, or NULL */
} tp_candidate;

/* Whether a dent may come across a seam from another region, which has a list of its own. */
bool tp_have_open_seams(const tp_side side[2]);
/* Whether a pair is a true peak or saddle of a round mate's depth wherever it acts, whatever else is listed. */
bool tp_is_peak_or_saddle(const tp_near_list *list, const tp_feature_pair *pair, const tp_side side[2], double gap);
/* A ball is side 0, and a half-space side 1. `afresh` forgets the list, and takes any overlap as it is; else a pair
 * that is found in overlap starts without energy. `travel` is how far the sides may move in a step to come [m], and
 * `scratch` has room for one more than the capacity. */
tp_listing tp_renew_list(tp_near_list *list, const tp_side side[2], const tp_motion *a_to_b, bool afresh, double travel,
                         tp_candidate *scratch);
/* Brings a listed pair up to date, as far as its energy allows. False if it has come to lean too far. */
bool tp_renew_pair(const tp_near_list *list, tp_listed *listed, const tp_side side[2], const tp_motion *a_to_b);
/* If a pair that has no share yet is the loaded pair `before`, on the far side of a seam, gives it the numbers that
 * that has kept from earlier references. */
void tp_continue_across_seam(tp_listed *listed, const tp_feature_pair *before, const tp_side side[2],
                             const tp_motion *a_to_b);
/* How far the sides may turn from the reference [rad]. It depends on that and on the closed pairs alone. */
double tp_turn_of_reference(const tp_near_list *list);
