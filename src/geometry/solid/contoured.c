/* A planar solid's parts, as those of a contour. */
#include "geometry/contour/contour.h"
#include "geometry/solid/layout.h"

static tp_xy xy_of(tp_triple v) { return (tp_xy){v.at[0], v.at[1]}; }

static const tp_loops *loops_of(tp_arena *arena, const tp_part *part) {
    tp_loops *loops = TP_TAKE(arena, tp_loops, 1);
    tp_arc *arcs = TP_TAKE(arena, tp_arc, part->n_vertices);
    tp_cell cell;
    if (!loops || !arcs || !tp_make_cell(arena, 2, part, &cell)) return NULL;
    int n = cell.n_vertices;
    for (int i = 0; i < n; i++) arcs[i] = tp_straight_arc(xy_of(cell.vertices[i]), xy_of(cell.vertices[(i + 1) % n]));
    if (!n) *arcs = tp_half_plane();
    *loops = (tp_loops){cell.n_facets, arcs, !n, cell.width};
    arcs[loops->count - 1].ends_loop = true;
    return loops;
}

const tp_solid *tp_contoured_solid_create(tp_arena *arena, const tp_part *parts, int n_parts, bool is_curved) {
    tp_arena scratch = {0};
    tp_solid *solid = TP_TAKE(arena, tp_solid, 1);
    const tp_solid *faceted = is_curved ? NULL : tp_solid_create(arena, 2, parts, n_parts);
    tp_contour_part *own = TP_TAKE(&scratch, tp_contour_part, n_parts);
    for (int i = 0; own && i < n_parts; i++) {
        const tp_part *part = &parts[i];
        own[i] =
            (tp_contour_part){part->region, part->loops ? part->loops : loops_of(&scratch, part), {.turn = {1, 0}}};
        if (part->n_vertices == 1) own[i].place = (tp_xy_motion){xy_of(part->normal), xy_of(*part->vertices)};
    }
    const tp_contour *contour = scratch.failed ? NULL : tp_contour_create(arena, own, n_parts);
    tp_arena_free(&scratch);
    if (!contour || !solid || (!is_curved && !faceted)) {
        arena->failed = true;
        return NULL;
    }
    if (faceted) *solid = *faceted;
    solid->contour = contour;
    solid->is_curved = is_curved;
    return solid;
}

const tp_contour *tp_contour_of(const tp_solid *solid) { return solid->contour; }

bool tp_are_curved(const tp_side side[2]) {
    return (side[0].solid && side[0].solid->is_curved) || (side[1].solid && side[1].solid->is_curved);
}
