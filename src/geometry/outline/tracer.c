#include "geometry/outline/tracer.h"

#include <string.h>

/* A segment of a smaller share of the size has no length. */
static const double NO_LENGTH = 1e-12;
/* An arc that turns by less than the first is straight. Below the second it is a parabola, since its centre is so far
 * off that a point would lose its digits [rad]. */
static const double STRAIGHT = 1e-11, SHALLOW = 1e-5;

void tp_note_flaw(tp_tracer *t, tp_flaw flaw, tp_xy place, double at) {
    if (t->flaw) return;
    t->flaw = flaw;
    t->place = place;
    t->at = at;
}

bool tp_make_room(tp_tracer *t, int more) {
    if (t->count + more > TP_MOST_ARCS_TRACED)
        tp_note_flaw(t, TP_TOO_FINE, t->count ? t->arcs[t->count - 1].end[1] : t->place, NAN);
    if (t->flaw || t->count + more <= t->room) return !t->flaw;
    t->room = 2 * t->count + more + 16;
    tp_arc *arcs = TP_TAKE(t->arena, tp_arc, t->room);
    if (!arcs) {
        tp_note_flaw(t, TP_NO_ROOM_TO_TRACE, t->place, NAN);
        return false;
    }
    if (t->count) memcpy(arcs, t->arcs, (size_t)t->count * sizeof *arcs);
    t->arcs = arcs;
    return true;
}

tp_arc *tp_add_arc(tp_tracer *t, const tp_arc *arc) {
    if (!isfinite(arc->length + arc->bound.radius + arc->end[0].x + arc->end[0].y))
        tp_note_flaw(t, TP_NOT_FINITE_THERE, t->count ? t->arcs[t->count - 1].end[1] : t->place, NAN);
    if (!tp_make_room(t, 1)) return NULL;
    t->arcs[t->count] = *arc;
    return &t->arcs[t->count++];
}

static tp_polynomial_arc *new_polynomial(tp_tracer *t) {
    tp_polynomial_arc *made = TP_TAKE(t->arena, tp_polynomial_arc, 1);
    if (!made) tp_note_flaw(t, TP_NO_ROOM_TO_TRACE, t->place, NAN);
    return made;
}

void tp_trace_segment(tp_tracer *t, tp_xy from, tp_xy to, double turning) {
    double half = tp_xy_distance(from, to) / 2;
    if (half <= NO_LENGTH * t->size) return;
    tp_arc arc = fabs(turning) < SHALLOW ? tp_straight_arc(from, to) : tp_circular_arc(from, to, turning);
    if (fabs(turning) > STRAIGHT && fabs(turning) < SHALLOW) {
        tp_polynomial_arc *parabola = new_polynomial(t);
        if (!parabola) return;
        *parabola = (tp_polynomial_arc){{-turning * half / 4, 0, turning / half / 4}, 2 * half};
        arc = (tp_arc){TP_SPLINE, .origin = tp_xy_middle(from, to), .normal = arc.normal, .range = {-half, half},
                       .spline = parabola};
        tp_measure_arc(&arc);
    }
    tp_add_arc(t, &arc);
}

void tp_reverse_arcs(tp_tracer *t, int first, int end) {
    for (int i = first, j = end - 1; i < j; i++, j--) {
        tp_arc swapped = t->arcs[i];
        t->arcs[i] = t->arcs[j];
        t->arcs[j] = swapped;
    }
    for (int i = first; i < end && !t->flaw; i++) {
        tp_polynomial_arc *room = t->arcs[i].spline ? new_polynomial(t) : NULL;
        if (!t->flaw) tp_reverse_arc(&t->arcs[i], room);
    }
}

void tp_invert_loops(tp_tracer *t, int first, int end) {
    for (int i = first; i < end; i++) {
        if (!t->arcs[i].ends_loop) continue;
        tp_reverse_arcs(t, first, i + 1);
        t->arcs[i].ends_loop = true;
        first = i + 1;
    }
}

void tp_close_loop(tp_tracer *t) {
    if (t->count == t->first || (t->count == t->first + 1 && t->arcs[t->first].turning < M_PI))
        tp_note_flaw(t, TP_OPEN, t->count > t->first ? t->arcs[t->first].end[1] : t->place, NAN);
    if (t->flaw) return;
    double area = 0;
    bool laps = false;
    for (const tp_arc *arc = t->arcs + t->first; arc < t->arcs + t->count; arc++) {
        area += tp_swept_area(arc, t->arcs[t->first].end[0]);
        laps |= arc->form == TP_ROUND && arc->turning > 2 * M_PI + SHALLOW;
    }
    if (laps || !(fabs(area) > NO_LENGTH * t->size * t->size))
        tp_note_flaw(t, TP_CROSSES_ITSELF, t->arcs[t->first].end[0], NAN);
    if (area < 0) tp_reverse_arcs(t, t->first, t->count);
    t->arcs[t->count - 1].ends_loop = true;
    t->first = t->count;
}

/* By Green's theorem and Gauss's rule, on parts that turn by at most half a radian. */
void tp_weigh_arcs(const tp_arc *arcs, int count, tp_xy origin, double moments[TP_AREA_MOMENTS]) {
    static const double nodes[] = {0.2386191860831969, 0.6612093864662645, 0.9324695142031521};
    static const double weights[] = {0.4679139345726910, 0.3607615730481386, 0.1713244923791704};
    memset(moments, 0, TP_AREA_MOMENTS * sizeof *moments);
    for (const tp_arc *arc = arcs; arc < arcs + count; arc++) {
        int parts = 1 + (int)(2 * arc->turning);
        double half = (arc->range[1] - arc->range[0]) / (2 * parts);
        for (int i = 0; i < 6 * parts; i++) {
            int part = i / 6;
            tp_spot spot = tp_arc_at(arc, arc->range[0] + half * (2 * part + 1 + (i % 2 ? 1 : -1) * nodes[i % 6 / 2]));
            tp_xy p = tp_xy_minus(spot.point, origin);
            double cone = weights[i % 6 / 2] * half * spot.speed * tp_xy_dot(p, spot.normal);
            const double own[TP_AREA_MOMENTS] = {0.5, p.x / 3, p.y / 3, p.x * p.x / 4, p.x * p.y / 4, p.y * p.y / 4};
            for (int k = 0; k < TP_AREA_MOMENTS; k++) moments[k] += cone * own[k];
        }
    }
}
