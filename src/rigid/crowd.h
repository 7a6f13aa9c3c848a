/* The contacts of a crowded scene, compiled. Its pairs are sorted into kinds, and each kind has programs in which a
 * lane is a pair, not a row: its bodies' poses and its shapes' numbers are copied in, and its points are copied out.
 * Of a pair that is searched, a lane is one point of its manifold. */
#pragma once

#include "kernels/cone/contact.h"
#include "mechanics/envelopes.h"
#include "rigid/sides.h"

/* The vectors that are kept of a point, for the signals of force. */
enum {
    TP_KEPT_NORMAL = 0,
    TP_KEPT_TANGENTS = 3,
    TP_KEPT_ARMS = TP_KEPT_TANGENTS + 6,
    TP_KEPT_NUMBERS = TP_KEPT_ARMS + 6
};

/* Slots, or -1. */
typedef struct tp_kind_point {
    tp_block block; /* side A's columns come first */
    int kept[TP_KEPT_NUMBERS];
    int reach;          /* the most that impulses can take from the block's q[0], within its bodies' leeway [m/s] */
    int distance, slip; /* from `look` */
} tp_kind_point;

typedef struct tp_crowd_kind {
    const tp_program *fill, *look;
    int inputs[TP_PAIR_SOURCES + 1]; /* the first slot of each source's numbers, and their end */
    int n_points;
    const tp_kind_point *points;
    int flags; /* a slot for tp_note_flags, or -1 */
    /* If its pairs are searched: the registers of a slot, and after them the manifold's size. Else 0. */
    int numbers;
    bool is_swapped; /* the search takes side B first */
} tp_crowd_kind;

typedef struct tp_crowd_shape {
    int body, first_velocity, width;
    bool has_siblings; /* its solid has other regions, to which a contact may pass */
    /* Slots. */
    int travel, turn; /* the most that its envelope's centre moves in the step [m], and that a plane turns [rad] */
    int slack;        /* what forces and the leeway may add to the travel of any of its points [m] */
} tp_crowd_shape;

/* A body's leeway is the change of speed that contacts are expected to give it at most, and its kick is the change that
 * they gave; spin counts at the body's length [m/s]. */
typedef struct tp_crowd {
    const tp_program *guess_leeways; /* after the prediction */
    const tp_program *place;         /* fills the shapes' slots, from the state and the leeways */
    const tp_program *widen_leeways; /* after solving, if a kick passed one; it tells so in the mask `widened` */
    int n_shapes, n_contacts;
    const tp_kinds *sorted;
    const tp_crowd_kind *kinds;
    const tp_listed_pair *pairs; /* those of `sorted` */
    const int *capacities;       /* of each pair's manifold; 0 if it is not searched */
    const tp_envelopes *envelopes;
    const tp_crowd_shape *shapes;
    const int *const *numbers; /* the slots that each source gives */
    int leeways;               /* slots, one for each body */
    int widened, step, time;   /* `step` is the longest, and `fraction` this one's share of it */
    int fraction;
    int room;        /* for the points within a row's reach */
    tp_block layout; /* of each one's numbers, with the most rows and columns */
    int stride;      /* how many those are */
    const tp_tallies *tallies;
    bool reads_slip;
    tp_sides *sides; /* NULL if no pair is searched */
} tp_crowd;
