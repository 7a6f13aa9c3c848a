#include "rigid/manifolds.h"

/* A manifold stays where it is for as long as its pair is near. */
typedef struct record {
    tp_manifold manifold;
    struct record *next_spare;
} record;

typedef struct entry {
    int pair;
    record *record;
} entry;

/* One row's manifolds. One that finds no room is searched afresh in each sweep. */
typedef struct store {
    entry *earlier, *present; /* of the last sweep and of this one, by pair */
    int n_earlier, n_present, n_passed;
    record *records;
    tp_manifold_point *points;
    int n_records, n_points;
    record **spares; /* a list for each capacity */
} store;

/* A shape of the row in hand, which is read from the frame once for all of its pairs. */
typedef struct read_side {
    int64_t visit;
    tp_moving_side side;
    double slack;
} read_side;

struct tp_manifolds {
    const tp_crowd *crowd;
    tp_row_solids *solids;
    int most_records, most_points, most_capacity;
    store rows[TP_LANES];
    int row;       /* in hand, or -1 */
    int64_t visit; /* counts the rows that have been */
    read_side *sides;
    tp_manifold passing;
    tp_manifold_point *points, *scratch;
};

tp_manifolds *tp_manifolds_create(const tp_crowd *crowd, tp_arena *arena) {
    enum { NEAR_A_SHAPE = 32, POINTS_A_BLOCK = 2 };
    tp_manifolds *made = TP_TAKE(arena, tp_manifolds, 1);
    if (!made) return NULL;
    int pairs = 0, most = 0;
    for (int p = 0; p < crowd->sorted->n_pairs; p++) {
        pairs += crowd->capacities[p] > 0;
        if (crowd->capacities[p] > most) most = crowd->capacities[p];
    }
    int records = pairs < NEAR_A_SHAPE * crowd->n_shapes ? pairs : NEAR_A_SHAPE * crowd->n_shapes;
    *made = (tp_manifolds){crowd,
                           tp_row_solids_create(crowd->sides, arena),
                           records,
                           POINTS_A_BLOCK * crowd->room,
                           most,
                           .sides = TP_TAKE(arena, read_side, crowd->n_shapes),
                           .points = TP_TAKE(arena, tp_manifold_point, most + 1),
                           .scratch = TP_TAKE(arena, tp_manifold_point, most)};
    for (int row = 0; row < TP_LANES; row++)
        made->rows[row] = (store){.earlier = TP_TAKE(arena, entry, records),
                                  .present = TP_TAKE(arena, entry, records),
                                  .records = TP_TAKE(arena, record, records),
                                  .points = TP_TAKE(arena, tp_manifold_point, made->most_points),
                                  .spares = TP_TAKE(arena, record *, most + 1)};
    return arena->failed ? NULL : made;
}

void tp_manifolds_destroy(tp_manifolds *manifolds) {
    if (manifolds) tp_row_solids_destroy(manifolds->solids);
}

tp_lane_set tp_manifolds_start(tp_manifolds *manifolds, const tp_pack *frame, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes) {
        store *own = &manifolds->rows[lane];
        own->n_earlier = own->n_present = own->n_passed = own->n_records = own->n_points = 0;
        for (int i = 0; i <= manifolds->most_capacity; i++) own->spares[i] = NULL;
    }
    return tp_make_row_solids(manifolds->solids, frame, lanes);
}

/* Frees the records of the last sweep's pairs that come before this one, and have not been asked for. */
static void pass_over(store *own, int pair) {
    for (; own->n_passed < own->n_earlier && own->earlier[own->n_passed].pair < pair; own->n_passed++) {
        record *spare = own->earlier[own->n_passed].record;
        spare->next_spare = own->spares[spare->manifold.capacity];
        own->spares[spare->manifold.capacity] = spare;
    }
}

void tp_manifolds_begin(tp_manifolds *manifolds, tp_lane_set rows) {
    manifolds->row = -1;
    TP_EACH_LANE (row, rows) {
        store *own = &manifolds->rows[row];
        pass_over(own, manifolds->crowd->sorted->n_pairs);
        entry *spent = own->earlier;
        own->earlier = own->present;
        own->n_earlier = own->n_present;
        own->present = spent;
        own->n_present = own->n_passed = 0;
    }
}

/* NULL if there is no room. */
static record *new_record(const tp_manifolds *manifolds, store *own, int capacity) {
    record *fresh = own->spares[capacity];
    if (fresh) {
        own->spares[capacity] = fresh->next_spare;
    } else if (own->n_records < manifolds->most_records && own->n_points + capacity < manifolds->most_points) {
        fresh = &own->records[own->n_records++];
        fresh->manifold.at = own->points + own->n_points;
        own->n_points += capacity + 1;
    }
    if (fresh) fresh->manifold = (tp_manifold){fresh->manifold.at, .capacity = capacity};
    return fresh;
}

/* The manifolds of all rows are more than the caches hold. */
static void fetch_ahead(const store *own) {
    enum { AHEAD = 2, LINE = 64 };
    if (own->n_passed + 2 * AHEAD >= own->n_earlier) return;
    const char *later = (const char *)own->earlier[own->n_passed + 2 * AHEAD].record;
    for (size_t i = 0; i < sizeof(tp_manifold); i += LINE) __builtin_prefetch(later + i);
    const tp_manifold *soon = &own->earlier[own->n_passed + AHEAD].record->manifold;
    for (const tp_manifold_point *point = soon->at; point < soon->at + soon->count; point++)
        for (size_t i = 0; i < offsetof(tp_manifold_point, place) + LINE; i += LINE)
            __builtin_prefetch((const char *)point + i);
}

static tp_manifold *find_manifold(tp_manifolds *manifolds, store *own, int pair) {
    int capacity = manifolds->crowd->capacities[pair];
    pass_over(own, pair);
    fetch_ahead(own);
    bool is_known = own->n_passed < own->n_earlier && own->earlier[own->n_passed].pair == pair;
    record *found = is_known ? own->earlier[own->n_passed++].record : new_record(manifolds, own, capacity);
    if (!found) {
        manifolds->passing = (tp_manifold){manifolds->points, .capacity = capacity};
        return &manifolds->passing;
    }
    own->present[own->n_present++] = (entry){pair, found};
    return &found->manifold;
}

static const read_side *side_of(tp_manifolds *manifolds, const tp_pack *frame, int shape) {
    read_side *own = &manifolds->sides[shape];
    if (own->visit == manifolds->visit) return own;
    own->visit = manifolds->visit;
    own->slack = frame[manifolds->crowd->shapes[shape].slack].lane[manifolds->row];
    tp_read_side(manifolds->solids, frame, manifolds->row, shape, &own->side);
    return own;
}

const tp_manifold *tp_manifold_of(tp_manifolds *manifolds, const tp_crowd_kind *kind, int pair, const tp_pack *frame,
                                  int row) {
    const int *shape = manifolds->crowd->pairs[pair].shape;
    manifolds->visit += row != manifolds->row;
    manifolds->row = row;
    tp_manifold *m = find_manifold(manifolds, &manifolds->rows[row], pair);
    const read_side *a = side_of(manifolds, frame, shape[kind->is_swapped]),
                    *b = side_of(manifolds, frame, shape[!kind->is_swapped]);
    tp_encounter e = tp_encounter_between(&a->side, &b->side);
    e.slack = a->slack + b->slack;
    tp_update_manifold(m, &e, manifolds->scratch);
    return m;
}

void tp_witness_of(const tp_manifolds *manifolds, const tp_crowd_kind *kind, int pair, const tp_pack *frame, int row,
                   double *numbers) {
    const store *own = &manifolds->rows[row];
    int low = 0;
    for (int high = own->n_present; low < high;) {
        int middle = (low + high) / 2;
        if (own->present[middle].pair < pair)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_known = low < own->n_present && own->present[low].pair == pair;
    const int *shape = manifolds->crowd->pairs[pair].shape;
    tp_encounter e =
        tp_encounter_of(manifolds->solids, frame, row, (int[]){shape[kind->is_swapped], shape[!kind->is_swapped]});
    tp_witness witness = tp_signed_distance(&e, is_known ? &own->present[low].record->manifold : NULL);
    tp_write_witness(&witness, &e.a_to_b, numbers);
}
