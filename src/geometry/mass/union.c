#include "geometry/mass/union.h"

#include "geometry/mass/chords.h"

#include <stddef.h>

/* Pieces are apart if a gap of this share of the solid's size parts them, so that flush ones never are. */
static const double APART = 1e-9;
/* The error that a panel of an overlap may have, as a share of the lesser piece's volume. */
static const double TOLERANCE = 2e-7;

void *tp_union_create_work(const void *data, tp_arena *arena) {
    const tp_union *solid = data;
    size_t count = (size_t)solid->count, sides = 0;
    for (int i = 0; i < solid->count; i++) sides += (size_t)solid->n_sides[i];
    tp_weighing *w = TP_TAKE(arena, tp_weighing, 1);
    if (!w) return NULL;
    *w = (tp_weighing){.pieces = TP_TAKE(arena, tp_convex, count),
                       .sections = TP_TAKE(arena, tp_convex, count),
                       .near = TP_TAKE(arena, const tp_convex *, count),
                       .near_sections = TP_TAKE(arena, const tp_convex *, count),
                       .sides = TP_TAKE(arena, tp_bounding_plane, sides),
                       .section_sides = TP_TAKE(arena, tp_bounding_plane, sides + count),
                       .spans = TP_TAKE(arena, tp_span, sides + count),
                       .cuts = TP_TAKE(arena, double, 2 * (sides + count)),
                       .caps = TP_TAKE(arena, tp_cap, count),
                       .cap_counts = TP_TAKE(arena, bool, count)};
    return arena->failed ? NULL : w;
}

static tp_triple triple_at(const double *numbers) { return (tp_triple){{numbers[0], numbers[1], numbers[2]}}; }

/* Gives the numbers that follow theirs. */
static const double *read_pieces(const tp_union *solid, tp_weighing *w, const double *numbers) {
    tp_bounding_plane *side = w->sides;
    double size = 0;
    for (int i = 0; i < solid->count; i++) {
        tp_convex *piece = &w->pieces[i];
        *piece = (tp_convex){i,
                             numbers[TP_PIECE_WEIGHT],
                             solid->n_sides[i],
                             side,
                             triple_at(numbers + TP_MASS_CENTRE),
                             numbers[TP_PIECE_RADIUS],
                             triple_at(numbers + TP_PIECE_LOW),
                             triple_at(numbers + TP_PIECE_HIGH),
                             numbers};
        for (int k = 0; k < 3; k++) size = tp_most(tp_most(-piece->low.at[k], piece->high.at[k]), size);
        numbers += TP_PIECE_SIDES;
        for (int k = 0; k < piece->n_sides; k++, numbers += TP_SIDE_NUMBERS)
            *side++ = (tp_bounding_plane){triple_at(numbers), numbers[3]};
    }
    w->reach = 4 * size;
    w->margin = APART * size;
    w->crossings_left = solid->most_crossings;
    return numbers;
}

static bool are_apart(const tp_convex *a, const tp_convex *b, double margin) {
    for (int k = 0; k < 3; k++)
        if (a->low.at[k] - b->high.at[k] > margin || b->low.at[k] - a->high.at[k] > margin) return true;
    return false;
}

static bool is_curved(const tp_convex *piece) { return !piece->n_sides && piece->radius == 0; }

static tp_figure whole_figure(const tp_convex *piece) {
    tp_figure central = {.size = piece->mass[TP_MASS_VOLUME]}, whole = {0};
    for (ptrdiff_t i = 0; i < 3; i++) central.second[i] = triple_at(piece->mass + TP_MASS_SECOND + 3 * i);
    tp_add_figure(&whole, piece->weight, tp_figure_shifted(central, piece->centre));
    return whole;
}

/* A curved piece gives up what it shares with any plain one, or with an earlier curved one. */
static bool yields_to(const tp_weighing *w, const tp_convex *own, const tp_convex *other) {
    return is_curved(own) && (!is_curved(other) || other < own) && !are_apart(own, other, -w->margin);
}

/* Each place is taken off once, with the first piece that holds it. */
static bool subtract_overlaps(const tp_union *solid, tp_weighing *w, const double *numbers, tp_arena *arena,
                              tp_figure *sum) {
    tp_lump *lumps = TP_TAKE(arena, tp_lump, solid->count);
    tp_overlap overlap = {.covers = TP_TAKE(arena, const tp_lump *, solid->count)};
    int n_spans = 0;
    if (!lumps || !overlap.covers) return false;
    for (int i = 0; i < solid->count; numbers += TP_LUMP_OWN + solid->lumps[i++].n_own) {
        if (!tp_read_lump(arena, &solid->lumps[i], numbers, &lumps[i])) return false;
        n_spans += lumps[i].most_spans;
    }
    if (!(overlap.spans = TP_TAKE(arena, tp_span, 3 * n_spans))) return false;
    for (const tp_convex *own = w->pieces, *end = own + solid->count; own < end; own++)
        for (const tp_convex *other = w->pieces; other < end && w->crossings_left >= 0; other++) {
            if (!yields_to(w, own, other)) continue;
            overlap.of[0] = &lumps[own->rank], overlap.of[1] = &lumps[other->rank];
            overlap.tolerance = TOLERANCE * tp_least(own->mass[TP_MASS_VOLUME], other->mass[TP_MASS_VOLUME]);
            overlap.n_covers = 0;
            for (const tp_convex *cover = w->pieces; cover < other; cover++)
                if (yields_to(w, own, cover) && !are_apart(other, cover, -w->margin))
                    overlap.covers[overlap.n_covers++] = &lumps[cover->rank];
            tp_add_figure(sum, -1, tp_weigh_overlap(w, &overlap));
        }
    return true;
}

void tp_write_mass(tp_figure sum, double *results) {
    tp_triple centre = tp_times(1 / sum.size, sum.first);
    tp_add_square(&sum, -sum.size, centre);
    results[TP_MASS_VOLUME] = sum.size;
    for (int i = 0; i < 3; i++) {
        results[TP_MASS_CENTRE + i] = centre.at[i];
        for (int j = 0; j < 3; j++) results[TP_MASS_SECOND + 3 * i + j] = sum.second[i < j ? i : j].at[i < j ? j : i];
    }
}

void tp_weigh_union(const void *data, void *work, const double *pieces, double *results) {
    const tp_union *solid = data;
    tp_weighing *w = work;
    const tp_convex *end = w->pieces + solid->count;
    tp_figure sum = {0};
    const double *lumps = read_pieces(solid, w, pieces);
    bool has_overlaps = false;
    for (const tp_convex *own = w->pieces; own < end && w->crossings_left >= 0; own++) {
        int n_near = 0;
        for (const tp_convex *other = w->pieces; other < end; other++) {
            bool yields = solid->dimensions == 3 && own->n_sides && !other->n_sides; /* a ball does, to a box */
            has_overlaps |= yields_to(w, own, other);
            if (is_curved(own) || is_curved(other)) continue;
            if (other != own && !yields && !are_apart(own, other, w->margin)) w->near[n_near++] = other;
        }
        tp_add_figure(&sum, 1,
                      n_near == 0              ? whole_figure(own)
                      : solid->dimensions == 2 ? tp_boundary_share(w, own, w->near, n_near, NULL)
                      : own->n_sides           ? tp_exposed_faces_share(w, own, w->near, n_near)
                                               : tp_trimmed_ball(w, own, w->near, n_near));
    }
    tp_arena arena = {0};
    if (has_overlaps && solid->lumps && !subtract_overlaps(solid, w, lumps, &arena, &sum)) sum = (tp_figure){0};
    tp_arena_free(&arena);
    results[TP_UNION_IS_TOO_COSTLY] = w->crossings_left < 0;
    tp_write_mass(sum, results);
}
