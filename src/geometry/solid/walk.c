#include "geometry/solid/walk.h"

/* A box has too few vertices for a walk to pay. */
enum { BOX_VERTICES = 8 };
/* Directions are sorted by the squares of a grid on a cube's faces, with about so many vertices to a square. */
enum { VERTICES_A_START = 4, CUBE_FACES = 6 };

static const tp_vertex *descend(tp_triple up, const tp_vertex *from) {
    double least = tp_inner(up, from->at);
    for (const tp_vertex *at = NULL; at != from;) {
        at = from;
        for (int i = 0; i < at->n_edges; i++) {
            double own = tp_inner(up, at->neighbours[i]->at);
            if (own < least) least = own, from = at->neighbours[i];
        }
    }
    return from;
}

static int square_of(tp_triple up, int grid) {
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (fabs(up.at[k]) > fabs(up.at[axis])) axis = k;
    int square = 2 * axis + (up.at[axis] < 0);
    for (int k = 1; k < 3; k++) {
        double place = 0.5 * grid * (1 + up.at[(axis + k) % 3] / fabs(up.at[axis]));
        square = square * grid + (int)tp_lesser(tp_greater(place, 0), grid - 1); /* 0 for NaN */
    }
    return square;
}

static tp_triple middle_of_square(int square, int grid) {
    int face = square / (grid * grid), axis = face / 2;
    tp_triple up = {{0}};
    up.at[axis] = face % 2 ? -1 : 1;
    up.at[(axis + 1) % 3] = (2.0 * (square / grid % grid) + 1) / grid - 1;
    up.at[(axis + 2) % 3] = (2.0 * (square % grid) + 1) / grid - 1;
    return up;
}

static const tp_vertex *any_vertex(const tp_tree *features) {
    for (int i = 0; i < features->n_entries; i++)
        if (features->entries[i].kind == TP_VERTEX_ITEM) return features->entries[i].item;
    return NULL;
}

bool tp_plan_walks(tp_arena *arena, tp_region *region) {
    int count = region->cells.n_entries == 1 ? ((const tp_cell *)region->cells.entries->item)->n_vertices : 0;
    const tp_vertex *vertex = count > BOX_VERTICES ? any_vertex(&region->features) : NULL;
    if (!vertex || !vertex->neighbours) return true;
    int grid = region->grid = (int)ceil(sqrt((double)count / (CUBE_FACES * VERTICES_A_START)));
    region->starts = TP_TAKE(arena, const tp_vertex *, CUBE_FACES *grid *grid);
    for (int square = 0; region->starts && square < CUBE_FACES * grid * grid; square++)
        region->starts[square] = vertex = descend(middle_of_square(square, grid), vertex);
    return region->starts;
}

const tp_vertex *tp_lowest_vertex(const tp_region *region, tp_triple up, const tp_vertex *from) {
    return descend(up, from ? from : region->starts[square_of(up, region->grid)]);
}

void tp_begin_ascent(tp_ascent *a, const tp_region *region, tp_plane plane) {
    const tp_vertex *lowest = tp_lowest_vertex(region, plane.normal, NULL);
    a->plane = plane;
    a->n_given = 0;
    a->gave_up = false;
    a->heights[0] = tp_height(plane, lowest->at);
    tp_forget_vertices(&a->seen);
    tp_is_first_seen(&a->seen, lowest);
}

const tp_vertex *tp_ascend(tp_ascent *a, double most) {
    tp_seen *seen = &a->seen;
    const tp_vertex *last = a->n_given ? seen->vertices[a->n_given - 1] : NULL;
    if (last && (a->gave_up = seen->count + last->n_edges > TP_MOST_SEEN)) return NULL;
    for (int k = 0; last && k < last->n_edges; k++) {
        double height = tp_height(a->plane, last->neighbours[k]->at);
        if (height <= most && tp_is_first_seen(seen, last->neighbours[k])) a->heights[seen->count - 1] = height;
    }
    int first = a->n_given, best = first;
    for (int i = first + 1; i < seen->count; i++)
        if (a->heights[i] < a->heights[best]) best = i;
    if (best == seen->count || !(a->heights[best] <= most)) return NULL;
    const tp_vertex *next = seen->vertices[best];
    seen->vertices[best] = seen->vertices[first];
    a->heights[best] = a->heights[first];
    return seen->vertices[a->n_given++] = next;
}
