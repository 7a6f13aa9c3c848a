/* Where an arc of one side faces an arc of another: the place at which their normals are opposite and in line, and
 * their gap is least. docs/outlines.md has the equations. */
#pragma once

#include "geometry/contour/contour.h"
#include "geometry/solid.h"

/* Two sides at some pose. A ball is side 0, and has no contour. */
typedef struct tp_pairing {
    const tp_contour *contour[2];
    const tp_contour_region *region[2];
    tp_xy_motion motion;    /* from side 0's frame, or its ball's centre, to side 1's */
    double radius;          /* of the ball, else 0 */
    double length;          /* the pair's scale, which is the same for all regions of the two [m] */
    bool is_compliant;      /* dents have a width, and may merge */
    bool is_loaded;         /* so is the meeting in hand, which then leans for as long as it can be followed */
    double exponent;        /* of the force, if it is compliant */
    double slight_kink;     /* a concave corner up to this is passed over [rad] */
    const tp_arc *leans_on; /* NULL, or the arc that it leans towards, and so does not pass on to */
    tp_contour_region ball;
    tp_strip_node ball_strip;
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
/* Whether two are the flanks of a spline joint: involutes of one base circle, one of them hollow. In a dent they lie on
 * each other as two flats do. */
bool tp_flanks_conform(const tp_arc *a, const tp_arc *b);
/* An internal gear's flank and its pinion's are parallel at working pressure angles below this [rad]. At 0 their least
 * gap races along them, and is gone. */
#define TP_PARALLEL_FLANKS 0.02
/* How far the centres of an internal gear's flank and its pinion's are from where those are parallel, as when the
 * pinion is drawn far out of mesh [m]. While it is negative they touch at the ends of their overlap. Infinite for other
 * arcs. */
double tp_room_of_flanks(const tp_pairing *p, const tp_arc *a, const tp_arc *b);
static inline bool tp_is_parallel_beyond(const tp_pairing *p, const tp_meeting *m, int side, int end) {
    const tp_arc *next = m->arc[side]->next[end];
    return next->base && tp_room_of_flanks(p, side ? m->arc[0] : next, side ? next : m->arc[1]) < 0;
}
/* An internal gear's flank counts as a flat against a straight arc, which touches it at the ends of their overlap. */
static inline bool tp_may_be_flat(const tp_arc *arc) {
    return arc->form == TP_STRAIGHT || (arc->base && arc->sense < 0);
}
static inline bool tp_are_flats(const tp_arc *a, const tp_arc *b) {
    return (a->form | b->form) & TP_STRAIGHT && tp_may_be_flat(a) && tp_may_be_flat(b);
}
static inline bool tp_lie_flat(const tp_arc *a, const tp_arc *b) {
    return tp_are_flats(a, b) || tp_flanks_conform(a, b);
}
/* Whether an arc is a circular hollow that the other side's arc is too large for. */
bool tp_is_too_tight(const tp_arc *arc, const tp_meeting *m, int side);
/* The concave corners and such hollows beyond an end, as one valley. Its angle is 0 if there is none. */
typedef struct tp_valley {
    double angle, radius;
    const tp_arc *beyond; /* the arc on its far side */
} tp_valley;
tp_valley tp_valley_at(const tp_meeting *m, int side, int end);
/* Whether two flats that face each other begin or cease to overlap there, so that one point becomes two. */
bool tp_flats_part_at(const tp_pairing *p, const tp_meeting *m, int side, int end);
/* Whether an arc and the next are pieces of one curve, which any meeting passes between. */
static inline bool tp_is_one_spline(const tp_arc *arc, int end) {
    const tp_arc *next = arc->next[end];
    return arc->spline && next && next->spline && next->region == arc->region && !(arc->kink[end] > 0) &&
           !(arc->jump[end] && !arc->jump_distance[end]);
}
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
    /* If positive, no meeting is wanted beyond the skin by more than this [m], nor on arcs that face each other only
     * after a turn of TP_SURVEYED_TURN. */
    double margin;
    bool has_passed_over; /* some such arcs */
} tp_survey;
#define TP_SURVEYED_TURN 0.2
void tp_survey_meetings(tp_survey *survey);

/* A point of side 0, and the radius about it within which all lies that can touch in a motion of `skin`. */
void tp_aim_at_meetings(const tp_pairing *p, double skin, tp_triple *probe, double *arm);

/* nearest.c */
bool tp_is_on_arcs(const tp_meeting *m);
/* From points and a normal in side 1's frame. */
tp_witness tp_witness_at(const tp_pairing *p, const tp_xy point[2], double distance, tp_xy normal);
tp_witness tp_nearest_on_contours(const tp_pairing *p);
/* Whether some of one side's boundary is in the other by more than `depth`. */
bool tp_are_contours_sunk(const tp_pairing *p, double depth);
