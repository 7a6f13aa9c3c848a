/* Where an arc of one side faces an arc of another: the place at which their normals are opposite and in line, and
 * their gap is least. docs/outlines.md has the equations. */
#pragma once

#include "geometry/contour/contour.h"
#include "geometry/solid.h"

/* Two sides at some pose. A ball is side 0, and has no contour. */
typedef struct tp_pairing {
    const tp_contour *contour[2];
    const tp_contour_region *region[2];
    tp_xy_motion motion; /* from side 0's frame, or its ball's centre, to side 1's */
    double radius;       /* of the ball, else 0 */
    double length;       /* the pair's scale, which is the same for all regions of the two [m] */
    tp_contour_region ball;
    tp_strip ball_strip;
} tp_pairing;

/* It points into itself. */
void tp_pair_sides(tp_pairing *p, const tp_side side[2], const tp_motion *a_to_b);

/* Vectors are in side 1's frame, and the normal points into side 0. */
typedef struct tp_meeting {
    const tp_arc *arc[2];
    double at[2];
    tp_xy normal, point[2];
    double gap, speed[2], turn[2];
    double convexity; /* speed0 turn1 + speed1 turn0 + gap turn0 turn1. The gap is least where that is positive */
} tp_meeting;

/* Solves for the meeting of `arc`, which are carried on past their ends, from `at`. Gives whether there is one. If a
 * spline cannot be carried far enough, its `at` is left at its limit. */
bool tp_meet(const tp_pairing *p, tp_meeting *m);

static inline bool tp_is_whole(const tp_arc *arc) { return arc->next[1] == arc; }
/* Whether the side is a corner or a point there. */
static inline bool tp_is_sharp(const tp_meeting *m, int side) { return tp_is_corner(m->arc[side]) && !m->speed[side]; }

/* The convexity that the meeting would have beyond an end, in units of curvature. */
double tp_convexity_beyond(const tp_meeting *m, int side, int end);
/* Whether the meeting goes on smoothly there, in its own region. */
bool tp_passes_on(const tp_pairing *p, const tp_meeting *m, int side, int end);
/* The length that a unit of a side's parameter counts for. */
double tp_scale_of(const tp_pairing *p, const tp_meeting *m, int side);
/* By this share of the pair's length a meeting may pass an arc's end, so that it can rest on a junction. */
#define TP_HYSTERESIS 1e-9

/* Takes a meeting of an earlier pose from arc to arc, to where it is now. False if it has gone. */
bool tp_follow_meeting(const tp_pairing *p, tp_meeting *m);
/* Whether a meeting with a negative gap is an overlap, and not that of two sides that lie beside or behind each other.
 */
bool tp_is_overlap(const tp_pairing *p, const tp_meeting *m);

/* Visits the meetings of the arcs that are within `reach`, wherever on those arcs' continuations they lie. */
typedef struct tp_survey {
    const tp_pairing *pairing;
    double reach;
    /* `is_met` is tp_meet's answer, and `distance` is no more than that of the arcs. */
    void (*visit)(struct tp_survey *survey, const tp_meeting *m, bool is_met, double distance);
    void *context;
    double skin;      /* lowered to the motion in which no meeting can arise in a hollow and touch [m] */
    bool feels_turns; /* set if flats or corners are near each other */
    bool is_any_near;
} tp_survey;
void tp_survey_meetings(tp_survey *survey);

/* A point of side 0, and the radius about it within which all lies that can touch in a motion of `skin`. */
void tp_aim_at_meetings(const tp_pairing *p, double skin, tp_triple *probe, double *arm);

/* nearest.c */
tp_witness tp_nearest_on_contours(const tp_pairing *p);
/* Whether some of one side's boundary is in the other by more than `depth`. */
bool tp_are_contours_sunk(const tp_pairing *p, double depth);
