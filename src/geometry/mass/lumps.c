/* From a shape's numbers to a lump. */
#include "expr/scalar.h"
#include "geometry/hull/polyhedron.h"
#include "geometry/mass/chords.h"
#include "geometry/turned/meridian.h"

#include <string.h>

static tp_triple triple_at(const double *numbers) { return (tp_triple){{numbers[0], numbers[1], numbers[2]}}; }

static void add_rise(tp_lump *lump, tp_xy from, tp_xy to, tp_rise rise) {
    rise.r = (tp_span){tp_least(from.x, to.x), tp_most(from.x, to.x)};
    rise.z = (tp_span){tp_least(from.y, to.y), tp_most(from.y, to.y)};
    lump->rises[lump->n_rises++] = rise;
}

/* It is cut at each quarter turn of its normal, so that its ends bound it. */
static void add_arc(tp_lump *lump, const double *zone) {
    const tp_xy centre = {zone[8], zone[9]}, last = {zone[2], zone[3]};
    double radius = zone[10], sense = zone[11] > 0 ? 1 : -1;
    double angle = sense * tp_scalar_atan2(zone[5], zone[4]) / M_PI_2, end = angle + fabs(zone[11]) / M_PI_2;
    for (tp_xy from = {zone[0], zone[1]}; angle < end;) {
        double next = tp_least(floor(angle) + 1, end), outward = radius * tp_scalar_cos((angle + next) * M_PI_4);
        tp_xy normal = {tp_scalar_cos(next * M_PI_2), sense * tp_scalar_sin(next * M_PI_2)};
        tp_xy to = next < end ? tp_xy_plus(centre, radius, normal) : last;
        add_rise(
            lump, from, to,
            (tp_rise){.centre = centre.x, .level = centre.y, .radius = fabs(radius), .side = outward > 0 ? 1 : -1});
        from = to;
        angle = next;
    }
}

static bool read_outline(tp_arena *arena, const tp_meridian *meridian, const double *zone, tp_lump *lump) {
    enum { QUARTERS = 4, CUTS_A_RISE = 4 };
    if (!(lump->rises = TP_TAKE(arena, tp_rise, QUARTERS * meridian->count))) return false;
    for (int i = 0; i < meridian->count; i++, zone += TP_ZONE_NUMBERS) {
        const tp_xy from = {zone[0], zone[1]}, to = {zone[2], zone[3]};
        if (meridian->forms[i].kind == TP_CONE)
            add_rise(lump, from, to,
                     (tp_rise){.centre = from.x,
                               .level = from.y,
                               .slope = from.y == to.y ? 0 : (to.x - from.x) / (to.y - from.y)});
        else if (!meridian->forms[i].is_sharp && fabs(zone[11]) < 1.5 * M_PI)
            add_arc(lump, zone);
    }
    lump->low.at[2] = INFINITY, lump->high.at[2] = -INFINITY;
    for (const tp_rise *rise = lump->rises; rise < lump->rises + lump->n_rises; rise++) {
        lump->high.at[0] = lump->high.at[1] = tp_most(rise->r.high, lump->high.at[0]);
        lump->low.at[2] = tp_least(rise->z.low, lump->low.at[2]);
        lump->high.at[2] = tp_most(rise->z.high, lump->high.at[2]);
    }
    lump->low.at[0] = lump->low.at[1] = -lump->high.at[0];
    lump->most_spans = CUTS_A_RISE * lump->n_rises + 2;
    return (lump->cuts = TP_TAKE(arena, double, lump->most_spans));
}

static bool read_box(tp_arena *arena, tp_lump *lump) {
    lump->sides = TP_TAKE(arena, tp_bounding_plane, lump->n_sides = 6);
    lump->edges = tp_arena_take(arena, (size_t)(lump->n_edges = 12), sizeof *lump->edges);
    if (!lump->sides || !lump->edges) return false;
    tp_triple core = tp_plus(lump->high, -lump->rounding, (tp_triple){{1, 1, 1}});
    for (int i = 0; i < 6; i++) {
        lump->sides[i].normal.at[i / 2] = i % 2 ? 1 : -1;
        lump->sides[i].offset = core.at[i / 2];
    }
    for (int i = 0; i < 24; i++) /* bit k of i tells the side along the kth axis from the edge's own */
        for (int k = 0; k < 3; k++) {
            int axis = (i / 8 + k) % 3;
            lump->edges[i / 2][i % 2].at[axis] = i % 8 >> k & 1 ? core.at[axis] : -core.at[axis];
        }
    return true;
}

static bool read_hull(tp_arena *arena, const tp_lump_form *form, const double *vertices, tp_lump *lump) {
    tp_polyhedron whole = form->polyhedron ? *form->polyhedron : (tp_polyhedron){0}, core;
    if (!form->polyhedron) {
        tp_triple *points = TP_TAKE(arena, tp_triple, form->n_own / 3);
        if (!points) return false;
        memcpy(points, vertices, (size_t)form->n_own * sizeof *vertices);
        if (tp_convex_hull(arena, points, form->n_own / 3, 0, &whole)) return false;
    }
    if (tp_core_of(arena, &whole, lump->rounding, &core)) return false;
    lump->sides = TP_TAKE(arena, tp_bounding_plane, lump->n_sides = core.n_faces);
    lump->edges = tp_arena_take(arena, (size_t)core.first[core.n_faces], sizeof *lump->edges);
    if (!lump->sides || !lump->edges) return false;
    for (int f = 0; f < core.n_faces; f++) {
        tp_triple normal = tp_direction(tp_area_of_face(&core, f));
        lump->sides[f] = (tp_bounding_plane){normal, tp_inner(normal, tp_corner_of_face(&core, f, 0))};
        const int *corners = core.corners + core.first[f];
        for (int k = 0, count = tp_count_corners(&core, f); k < count; k++) {
            if (corners[k] > corners[(k + 1) % count]) continue;
            for (int end = 0; end < 2; end++) lump->edges[lump->n_edges][end] = tp_corner_of_face(&core, f, k + end);
            lump->n_edges++;
        }
    }
    lump->low = lump->high = core.vertices[0];
    for (int i = 0; i < 3 * core.n_vertices; i++) {
        double x = core.vertices[i / 3].at[i % 3];
        lump->low.at[i % 3] = tp_least(x - lump->rounding, lump->low.at[i % 3]);
        lump->high.at[i % 3] = tp_most(x + lump->rounding, lump->high.at[i % 3]);
    }
    return true;
}

bool tp_read_lump(tp_arena *arena, const tp_lump_form *form, const double *numbers, tp_lump *lump) {
    const double *own = numbers + TP_LUMP_OWN;
    *lump = (tp_lump){form->kind, .most_spans = 1, .rounding = tp_most(numbers[TP_LUMP_ROUNDING], 0)};
    for (ptrdiff_t k = 0; k < 3; k++) lump->frame.row[k] = triple_at(numbers + TP_LUMP_AXES + 3 * k);
    lump->frame.shift = triple_at(numbers + TP_LUMP_AT);
    if (form->kind == TP_TURNED_LUMP) return read_outline(arena, form->meridian, own, lump);
    if (form->kind == TP_HULL_LUMP) return read_hull(arena, form, own, lump);
    lump->high = triple_at(own);
    lump->low = tp_times(-1, lump->high);
    return form->kind == TP_OVAL_LUMP || read_box(arena, lump);
}
