/* A scene with rigid contacts, compiled: the slots and programs through which the lanes and single rows work together.
 *
 * The contact forces are registers, which the equations of motion read. Before each stage `lone` sets those of points
 * that have their bodies to themselves, in the lanes; `measure` gives the rows of the others, whose clusters are then
 * solved one by one. At an event a row gets its impacts, and its points' next modes. */
#pragma once

#include "base/forest.h"
#include "kernels/cone/contact.h"
#include "ode/system.h"
#include "rigid/sides.h"

/* What is found for a point at each stage: its forces along its rows [N], and the levels of tp_find_levels. */
enum { TP_LOAD_LEVEL = 3, TP_GRIP_LEVEL, TP_RESULTS };
/* What a step hands on of a slip in space: see tp_cluster_point and tp_find_slip_times. In a plane, the first alone. */
enum { TP_ALONG = 2, TP_SETTLING, TP_STOPPING, TP_SLIP_LOAD, TP_STOP_SPEED, TP_SLIP_NUMBERS };

/* The rows of a joint or of a point. All but the first three members are slots. */
typedef struct tp_row_slots {
    int rows, width, velocity[TP_BLOCK_WIDTH];
    int g, rate, bias, weight;
    int rank; /* how many of them are independent */
} tp_row_slots;

typedef struct tp_point_slots {
    tp_row_slots rows;
    int body; /* one that it can move, if there is any */
    bool may_be_lone, may_be_seated;
    /* 0; or it may be `lone` together with others like it, and with joints, and so many of its rows are not 0. */
    int inner_rows;
    /* Masks: `measure` gives its rows; `lone` gives its forces; it has forces; it has levels; it does not slip. */
    tp_register listed, lone, bears, watched, sticks;
    tp_register seated; /* a mask: it is listed, but `lone` gives its forces, with the others on its body */
    tp_register offset; /* it is added to the gap that is watched [m] */
    tp_register rest;   /* the gap that it keeps while closed [m] */
    tp_register margin; /* a force that counts as none [N] */
    int mode, prestress;
    int results, slopes;          /* TP_RESULTS of each */
    int slip, slip_before;        /* TP_SLIP_NUMBERS of each: at this stage, and at the step's start */
    int stop;                     /* the speed at which its slip stops, as at the step's start */
    int lag_error;                /* the slip across its friction's direction [m/s] */
    int miss;                     /* from `measure`: the gap less `rest` */
    int gap, pressing, stiffness; /* from `examine`: [m], the acceleration that closes it, and K or NaN */
    int inverse_mass;             /* likewise, as in tp_compression */
    int pieces;                   /* like the next, for a piece of its path */
    int impulses;                 /* of the impact in hand, for the outputs that read them; else -1 */
    tp_register has_left;         /* on contours, a mask: it is beyond the arcs in its slot */
} tp_point_slots;

typedef struct tp_contact_slots {
    int friction, restitution, exponent;
    int damping[3]; /* tp_damping_numbers */
    tp_register impulse, impacts, struck_at;
} tp_contact_slots;

typedef struct tp_event_reasons {
    int crushed, locked, unsolved, not_finite, endless, too_many, overlaps, starts_deep, starts_tight, no_room,
        no_memory;
    int no_forces, *closing; /* of `forces`; the second of each contact */
} tp_event_reasons;

typedef struct tp_rigid_system {
    const tp_scene *scene;
    const tp_ode *ode;
    bool is_instant; /* the analysis is `forces` */
    bool is_driven;  /* some motion is prescribed */
    int most_points; /* of a cluster */
    tp_point_slots *points;
    tp_row_slots *joints;
    tp_contact_slots *contacts;
    int *body_of;    /* of each velocity */
    int *linked;     /* of each body: one that stands for all the free ones that joints tie it to */
    tp_sides *sides; /* NULL if no pair is searched */

    /* Masks: some point is listed; some is lone or seated; the row is at an event; `move` applies to it; it has had an
     * impact. */
    tp_register has_listed, has_lone, decides, moves, is_struck;
    /* The scene's least length [m], its greatest speed so far [m/s], and from `survey` its greatest acceleration. */
    tp_register length, speed, acceleration;
    int present_speed; /* from `survey` */
    /* A hop that counts as none, and a gap that counts as a touch [m]; and a wider one that `survey` is to list. */
    tp_register skin, band, reach;
    tp_register still;           /* as in tp_cluster */
    int slack, scale;            /* likewise; and the acceleration that it is a share of */
    tp_register until;           /* the end of a time step; 0 without one */
    tp_register jammed, stepped; /* the analysis' signals */
    int shift, boost; /* what `move` adds to the positions and the velocities, scaled; one for each velocity */

    tp_program *measure, *lone;
    tp_program *survey, *examine; /* at an event: lists the points that touch; gives what else is needed of them */
    tp_program *nudge, *back;     /* a little way along the motion, for the results' slopes; and back */
    tp_program *tweak;            /* like `nudge`, but along the implicit method's seed */
    int per_length;               /* one over the way that those go */
    tp_program *correct;          /* at a step's end: adds the projection of lone points to `shift` and `boost` */
    tp_program *move;
    tp_program *strike[2]; /* NULL, or what takes an impact into the outputs: before and after the velocities change */
    tp_program *piece;     /* NULL, or what takes in a piece of its path, in the lanes where the next is not 0 */
    tp_register piece_weight;
    tp_event_reasons reasons;
} tp_rigid_system;

/* A held point's speed that is so many tolerances of the greatest speed is no error of a step: its mode has ended. */
#define TP_DRIFT_SPEED 10
/* The lanes take a seated body while its held rows are independent by this squared sine, and ten times that at first.
 */
#define TP_FIRM_SEAT 1e-4
/* The offset of a gap that is not watched, in lengths of the scene. */
#define TP_UNWATCHED 1e3

/* Joins the bodies that some rows can move, in a disjoint-set forest. */
static inline void tp_join_bodies(const tp_rigid_system *system, const tp_row_slots *rows, int *parent) {
    for (int j = 1; j < rows->width; j++) {
        int body = system->body_of[rows->velocity[j]], before = system->body_of[rows->velocity[j - 1]];
        if (body == before) continue;
        int root = tp_root_of(parent, before);
        parent[tp_root_of(parent, body)] = root;
    }
}

extern const tp_ode_hooks tp_rigid_hooks;
bool tp_events_use_blas(const tp_rigid_system *system);
