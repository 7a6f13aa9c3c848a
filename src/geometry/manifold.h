/* The contact manifold of two rigid sides: the pairs of features that they can touch with in a step, each contact once.
 * docs/rigid.md has the rules. */
#pragma once

#include "geometry/contour/numbers.h"

/* A ball is side 0. Vectors are in side 1's frame. */
typedef struct tp_encounter {
    tp_side side[2];
    tp_motion a_to_b;
    tp_triple shift, turn; /* if the speeds stay, the step moves side 0's point at x by shift + turn cross x */
    double slack;          /* how much nearer than that forces and impacts may bring the sides [m] */
    double tolerance;      /* a gap or an overhang below this is none [m] */
} tp_encounter;

typedef struct tp_manifold_point {
    int name; /* from 1. It passes from a pair to the one that takes over its contact */
    tp_pair_kind kind;
    tp_feature feature[2];
    union {
        struct {
            tp_triple point[2], direction[2]; /* as in a tp_feature_pair */
            tp_triple flush_normal;           /* see tp_flush_normal */
        };
        tp_track track; /* of TP_ON_CONTOURS */
    };
    /* At the last search. The point is listed by the least gap that it would have in the step. */
    tp_triple place, normal;
    double gap, least_gap, lean;
    bool is_unchanged; /* it is known to have the numbers that it had before */
} tp_manifold_point;

typedef enum tp_finding {
    TP_FOUND,
    TP_STEP_TOO_LONG, /* the sides could pass through each other, or touch where there is no room to list */
    TP_NO_ROOM,       /* more points touch than there is room for */
    TP_SWALLOWED      /* a first search found the sides too deep in each other to have any point */
} tp_finding;

/* With `at` and `capacity` set and the rest 0, it is ready for a first search. */
typedef struct tp_manifold {
    tp_manifold_point *at; /* with room for one more than the capacity */
    int capacity, count, last_name;
    bool is_known;
    bool is_crowded; /* the last search found more points than there is room for */
    tp_finding finding;
    tp_encounter searched; /* the last */
    double size;           /* the sides' least width, or the ball's radius if that is less [m] */
    double depth;          /* of the deepest pair that the search saw, listed or not [m] */
    /* Motion is measured as |that of `probe`, a point of side 0| + arm |turn|. The points hold while that since the
     * search and that in the step are below `skin`, and with the slack below `clearance` [m]; and, on contours, while
     * the `room` of their touches is not negative. */
    tp_triple probe;
    double arm, skin, clearance;
} tp_manifold;

/* Has the next update search, even if nothing has moved. */
static inline void tp_expire_manifold(tp_manifold *manifold) {
    manifold->skin = 0;
    manifold->searched.slack = -1;
}

/* Searches again, unless the points still hold; gives whether it did. `scratch` has room for the capacity. */
bool tp_update_manifold(tp_manifold *manifold, const tp_encounter *encounter, tp_manifold_point *scratch);

/* Where a point was at a search. The regions of a solid have manifolds of their own, but share a frame. */
typedef struct tp_contact_site {
    tp_triple place, normal;
    double gap;
    double range, rise; /* how far from there, and how much more open, it may have been a step or two before [m] */
} tp_contact_site;

tp_contact_site tp_site_of_point(const tp_manifold *manifold, const tp_manifold_point *point);
/* How far a new point is from one of another region whose contact it could take over [m]; else infinity. */
double tp_distance_to_donor(const tp_contact_site *heir, const tp_contact_site *donor);

/* The sides' nearest points or, in overlap, those of the deepest contact, at a negative distance. `known` may be NULL;
 * it spares a search while the sides touch. */
tp_witness tp_signed_distance(const tp_encounter *encounter, const tp_manifold *known);

/* These write the first numbers of a slot, and count them. */
enum { TP_MOST_MANIFOLD_NUMBERS = TP_RIGID_TRACK_SIZE };
int tp_write_manifold_point(const tp_manifold_point *point, double *numbers);
int tp_write_witness(const tp_witness *witness, const tp_motion *a_to_b, double *numbers);
