/* Walks along the edges of a lone polygon or polyhedron. It is convex, so a vertex with no lower neighbour is the
 * lowest, and those below any plane are joined by edges. */
#pragma once

#include "geometry/solid/layout.h"

#include <stdint.h>

/* Gives a region its `starts`, if it is one such part with more vertices than a box. False without memory. */
bool tp_plan_walks(tp_arena *arena, tp_region *region);

/* The vertex that is least along `up`, of a region that has `starts`. `from` is one that may be near it, or NULL. */
const tp_vertex *tp_lowest_vertex(const tp_region *region, tp_triple up, const tp_vertex *from);

enum { TP_MOST_SEEN = 400, TP_MARKS = 1024 };

/* The vertices that a walk has seen. They lie in one array, so near ones seldom share a mark. */
typedef struct tp_seen {
    uint64_t marks[TP_MARKS / 64];
    const tp_vertex *last_with[TP_MARKS]; /* each mark that is set */
    int count;
    const tp_vertex *vertices[TP_MOST_SEEN];
} tp_seen;

static inline void tp_forget_vertices(tp_seen *seen) {
    for (int i = 0; i < TP_MARKS / 64; i++) seen->marks[i] = 0;
    seen->count = 0;
}

/* Adds it, for which there must be room. */
static inline bool tp_is_first_seen(tp_seen *seen, const tp_vertex *vertex) {
    size_t mark = (uintptr_t)vertex / sizeof *vertex % TP_MARKS;
    if (seen->marks[mark / 64] >> mark % 64 & 1) {
        if (seen->last_with[mark] == vertex) return false;
        for (int i = seen->count; i--;)
            if (seen->vertices[i] == vertex) return false;
    }
    seen->last_with[mark] = vertex;
    seen->marks[mark / 64] |= (uint64_t)1 << mark % 64;
    seen->vertices[seen->count++] = vertex;
    return true;
}

/* Goes through a region's vertices in the order of their heights over a plane. */
typedef struct tp_ascent {
    tp_plane plane;
    int n_given;  /* the first of those seen */
    bool gave_up; /* there were too many */
    tp_seen seen;
    double heights[TP_MOST_SEEN];
} tp_ascent;

void tp_begin_ascent(tp_ascent *ascent, const tp_region *region, tp_plane plane);
/* The next one; or NULL if that is above `most`, which may only fall from call to call, or if it gives up. */
const tp_vertex *tp_ascend(tp_ascent *ascent, double most);
