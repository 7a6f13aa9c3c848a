/* What becomes of a meeting at the ends of its arcs, and the lists and slots that are made of that. */
#pragma once

#include "geometry/contour/meeting.h"
#include "geometry/manifold.h"
#include "geometry/near_list.h"

typedef enum tp_end_kind {
    TP_PASSES,    /* on to the next arc */
    TP_LEANS,     /* two flats lie on each other beyond it, and it stays as one end of those */
    TP_SEAM,      /* another pair takes over: of another region, beyond a shallow valley, or where flats part */
    TP_VALLEY,    /* so does one beyond any valley, as their dents merge */
    TP_RIM,       /* a corner reaches a corner */
    TP_TOO_TIGHT, /* the next arc leaves the other side no room */
    TP_BURIED     /* it goes on into the solid, past a concave corner */
} tp_end_kind;

typedef struct tp_end {
    tp_end_kind kind;
    double over, most_over; /* how far the meeting is past it, and may be followed, in the arc's parameter */
    double rate;            /* the length inside the fence that a unit of that takes [m] */
    double angle;           /* by which the boundary turns there [rad] */
    tp_track_fence fence;   /* unless it passes or leans */
} tp_end;

typedef struct tp_ends {
    int count;
    tp_end of[4];
    bool is_anothers; /* the meeting is past an end at which it passes on, or leans too far */
    bool is_too_far;  /* it is past a fence by more than it can be followed */
    double lean;
} tp_ends;

void tp_find_ends(const tp_pairing *p, const tp_meeting *m, tp_ends *ends);
/* A quick test for one that is another's, as most of those that a survey visits are. */
bool tp_has_passed_on(const tp_pairing *p, const tp_meeting *m);
/* The divisor in a fence's formula. */
double tp_norm_of_fence(const tp_meeting *m, int side, double length);
double tp_inside_fence(const tp_meeting *m, const tp_track_fence *fence, double length);
/* The unit directions in which a sharp side's edges leave it, in side 1's frame. A point has none. */
int tp_edges_of(const tp_pairing *p, const tp_meeting *m, int side, tp_xy edges[2]);

/* With no end to its windows. */
tp_track tp_track_of(const tp_pairing *p, const tp_meeting *m);
/* Ends the window so far past an end, or just beyond the meeting if that is further. */
void tp_limit_window(const tp_pairing *p, tp_track *track, const tp_end *end, double over);
static inline tp_meeting tp_meeting_of(const tp_track *track) {
    return (tp_meeting){.arc = {track->arc[0], track->arc[1]}, .at = {track->at[0], track->at[1]}};
}
/* Whether the graph would find it within its windows, with a little to spare. Gives the meeting. */
bool tp_is_in_window(const tp_pairing *p, const tp_track *track, tp_meeting *m);
/* Whether two are one, though rounding has put them on neighbouring arcs. */
bool tp_is_same_meeting(const tp_pairing *p, const tp_meeting *a, const tp_meeting *b);

/* fenced.c: a meeting as a compliant pair. A list of one slot is that of sides which meet once, and has no fences. */
void tp_pair_compliant_sides(tp_pairing *p, const tp_near_list *list, const tp_side side[2], const tp_motion *a_to_b);
void tp_describe_meeting(const tp_pairing *p, const tp_meeting *m, const tp_ends *ends, tp_feature_pair *pair);
/* Whether what its two fences take is added, as on a bump that is shorter than their ramps. Else its shares multiply.
 */
bool tp_fences_add(const tp_feature_pair *pair);
tp_pair_state tp_state_at_meeting(const tp_feature_pair *pair, const tp_meeting *m);
/* Of a track on flanks that have become parallel: the deeper end of their overlap, as a pair. False if neither is in.
 */
bool tp_end_of_flanks(const tp_pairing *sides, const tp_track *track, tp_meeting *found, tp_feature_pair *pair);
/* Follows a listed pair to `m`, and gives false if it has gone. It keeps its energy, unless it is past a tight end. */
bool tp_carry_pair(const tp_near_list *list, const tp_pairing *sides, tp_listed *listed, tp_meeting *m);

/* These stand for the functions of near_list.h and feature_pair.h, where a side is curved. */
tp_pair_state tp_state_of_track(const tp_feature_pair *pair, const tp_side side[2], const tp_motion *a_to_b);
tp_listing tp_renew_tracks(tp_near_list *list, const tp_side side[2], const tp_motion *a_to_b, bool afresh,
                           double travel, tp_candidate *scratch);
/* The sides' nearest points, if the list tells them. */
bool tp_nearest_of_tracks(const tp_near_list *list, const tp_side side[2], const tp_motion *a_to_b,
                          tp_witness *nearest);
void tp_renew_track(const tp_near_list *list, tp_listed *listed, const tp_side side[2], const tp_motion *a_to_b);
