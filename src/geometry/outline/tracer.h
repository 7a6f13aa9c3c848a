/* Draws an outline as loops of arcs, in plain numbers. */
#pragma once

#include "base/arena.h"
#include "geometry/contour/arc.h"

#include <stdint.h>

typedef enum tp_flaw {
    TP_SOUND,
    TP_NOT_FINITE_THERE,
    TP_OPEN,
    TP_CROSSES_ITSELF,
    TP_UNDERCUT,
    TP_KINKED,
    TP_BELOW_AXIS,
    TP_POINTED,
    TP_NO_ROOT,
    TP_CUT_THROUGH,
    TP_TOO_FINE,
    TP_NO_ROOM_TO_TRACE,
    TP_FLAWS
} tp_flaw;

enum { TP_MOST_ARCS_TRACED = 100000 };

/* With its arena and size set and the rest 0, it is ready. After a flaw it draws no more. */
typedef struct tp_tracer {
    tp_arena *arena;
    double size; /* that of the outline, roughly; curves are good to 1e-10 of it [m] */
    int count, room;
    int first; /* of the loop or the stroke in hand */
    tp_arc *arcs;
    double width; /* as in tp_loops */
    int64_t samples;
    tp_flaw flaw;
    tp_xy place;
    double at; /* the curve's parameter at the flaw, or NaN */
} tp_tracer;

void tp_note_flaw(tp_tracer *t, tp_flaw flaw, tp_xy place, double at);
bool tp_make_room(tp_tracer *t, int more);
/* NULL after a flaw. */
tp_arc *tp_add_arc(tp_tracer *t, const tp_arc *arc);
/* Straight, or by a circle through the angle `turning`. One of no length is left out. */
void tp_trace_segment(tp_tracer *t, tp_xy from, tp_xy to, double turning);

typedef struct tp_curve_point {
    tp_xy point, tangent; /* the latter of any length */
    uint64_t branch;      /* changes where the curve may not be smooth */
    double margin;        /* falls to 0 there, about in proportion; or is 0 throughout */
} tp_curve_point;

typedef struct tp_curve {
    tp_curve_point (*at)(void *context, double u);
    void *context;
    bool is_envelope;           /* its tangent is that of what cuts it, so it is undercut where it runs backwards */
    double spacing;             /* of the parameters at which it is known already, and a fit is checked; 0 for none */
    const tp_curve_point *grid; /* the points there, from 0 */
    /* How far it may stray, within a span, from what samples that are `gap` apart show [m]. NULL if the grid shows all.
     */
    double (*unseen)(void *context, double from, double to, double gap);
} tp_curve;

/* fit.c. Goes on from the stroke in hand, in at least so many parts. */
void tp_trace_curve(tp_tracer *t, const tp_curve *curve, double from, double to, int parts);
/* The cubic with these ends, and these derivatives by a parameter that runs through `span`. */
void tp_trace_cubic(tp_tracer *t, const tp_xy end[2], const tp_xy rate[2], double span);
/* Bridges a gap of rounding size between the stroke in hand and a point, or finds the outline open. */
void tp_bridge_to(tp_tracer *t, const tp_curve *curve, tp_xy point, double at);

/* Ends the loop in hand, and has it run counter-clockwise. */
void tp_close_loop(tp_tracer *t);
/* Runs through some of the arcs the other way, and leaves the loops' ends to the caller. */
void tp_reverse_arcs(tp_tracer *t, int first, int end);
/* Puts the solid on the other side of the loops among these arcs. */
void tp_invert_loops(tp_tracer *t, int first, int end);

/* Of a unit density: its area, then the integrals of x, y, x x, x y and y y, about `origin`. */
enum { TP_AREA_MOMENTS = 6 };
void tp_weigh_arcs(const tp_arc *arcs, int count, tp_xy origin, double moments[TP_AREA_MOMENTS]);
