/* A row's list of neighbours only spares tests: what a sweep finds does not depend on when it was made, or for which
 * row. */
#include "rigid/sweep.h"

#include "plan/live_lanes.h"

#include <math.h>

/* Envelopes are this much too large, so that rounding never hides a pair. */
static const double SPARE = 1e-6;
/* A row's skin, as a share of its typical radius. */
static const double SKIN = 0.25;

/* Pairs that are not neighbours were over three skins apart at the anchors. While each envelope stays within a skin of
 * its anchor, they are over one skin apart. */
typedef struct row_state {
    tp_envelope *envelopes; /* with the step's travel, if that counts */
    tp_neighbours neighbours;
    double skin; /* [m]; 0 before the first list */
} row_state;

/* A row's numbers lie far apart in the frame, and a shape's go to several pairs. So they are first copied together. The
 * copies of earlier rows are dropped once they are more than this, so that they stay in the cache. */
enum { KEPT_COPIES = 2048 };

typedef struct source_copy {
    int64_t visit;
    const double *numbers;
} source_copy;

struct tp_sweeper {
    const tp_crowd *crowd;
    row_state rows[TP_LANES];
    tp_neighbours all;
    double *margins;
    int64_t visit;        /* counts the rows that have been in hand */
    source_copy *sources; /* the latest copy of each */
    double *copies;
    size_t n_copies;
    const double *inputs[TP_PAIR_SOURCES][TP_LANES]; /* of the batch */
};

tp_sweeper *tp_sweeper_create(const tp_crowd *crowd, tp_arena *arena) {
    int n_shapes = crowd->n_shapes, n_pairs = crowd->sorted->n_pairs;
    tp_sweeper *sweeper = TP_TAKE(arena, tp_sweeper, 1);
    if (!sweeper) return NULL;
    sweeper->crowd = crowd;
    sweeper->margins = TP_TAKE(arena, double, crowd->n_contacts);
    size_t numbers = KEPT_COPIES;
    for (int k = 0; k < crowd->sorted->n_sources; k++)
        if (crowd->sorted->sources[k]) numbers += (size_t)crowd->sorted->sources[k]->count;
    sweeper->sources = TP_TAKE(arena, source_copy, crowd->sorted->n_sources);
    sweeper->copies = TP_TAKE(arena, double, numbers);
    sweeper->all = (tp_neighbours){.count = n_pairs, .listed = TP_TAKE(arena, int, n_pairs)};
    for (int p = 0; sweeper->all.listed && p < n_pairs; p++) sweeper->all.listed[p] = p;
    for (row_state *row = sweeper->rows; row < sweeper->rows + TP_LANES; row++) {
        row->envelopes = TP_TAKE(arena, tp_envelope, n_shapes);
        row->neighbours = (tp_neighbours){n_shapes, n_pairs, crowd->pairs, TP_TAKE(arena, tp_envelope, n_shapes),
                                          .listed = TP_TAKE(arena, int, n_pairs)};
    }
    return arena->failed ? NULL : sweeper;
}

/* A list is also made again once some shape has slowed, so that it is longer than it need be. */
static void update_row(tp_sweeper *sweeper, const tp_sweep *sweep, int lane) {
    const tp_crowd *crowd = sweeper->crowd;
    row_state *row = &sweeper->rows[lane];
    tp_read_envelopes(crowd->envelopes, sweep->frame, lane, row->envelopes);
    for (int i = 0; i < crowd->n_shapes; i++)
        row->envelopes[i].radius +=
            SPARE * row->envelopes[i].radius + (sweep->within ? 0 : sweep->frame[crowd->shapes[i].travel].lane[lane]);
    tp_straying straying = tp_straying_of(&row->neighbours, row->envelopes);
    if (row->skin < INFINITY && straying.reach < row->skin && straying.shrinkage <= 2 * row->skin) return;
    row->skin = SKIN * tp_typical_radius(row->envelopes, crowd->n_shapes);
    for (int c = 0; c < crowd->n_contacts; c++) sweeper->margins[c] = 3 * row->skin;
    tp_list_neighbours(&row->neighbours, row->envelopes, sweeper->margins);
}

static const double *copy_of(tp_sweeper *sweeper, const tp_pack *frame, int source, int count, int row) {
    source_copy *copy = &sweeper->sources[source];
    if (copy->visit == sweeper->visit) return copy->numbers;
    const int *slots = sweeper->crowd->numbers[source];
    double *restrict numbers = sweeper->copies + sweeper->n_copies;
    for (int k = 0; k < count; k++) numbers[k] = frame[slots[k]].lane[row];
    sweeper->n_copies += (size_t)count;
    *copy = (source_copy){sweeper->visit, numbers};
    return numbers;
}

/* Copies in only what the program reads. */
static void run_batch(const tp_sweeper *sweeper, const tp_sweep *sweep, tp_batch *batch) {
    const tp_crowd_kind *kind = batch->kind;
    const tp_program *program = sweep->within ? kind->look : kind->fill;
    tp_pack *frame = sweep->frame;
    int count = batch->count, n_reads = 0, source = 0;
    const int *reads = tp_read_slots(program, &n_reads);
    for (int k = 0; k < n_reads && reads[k] < kind->inputs[TP_PAIR_SOURCES]; k++) {
        while (reads[k] >= kind->inputs[source + 1]) source++;
        const ptrdiff_t index = reads[k] - kind->inputs[source];
        const double *const *from = sweeper->inputs[source];
        double *restrict input = frame[reads[k]].lane;
        _Pragma("GCC unroll 4") for (int i = 0; i < count; i++) input[i] = from[i][index];
    }
    if (sweep->prepare) sweep->prepare(sweep->context, batch);
    tp_run_lanes(program, frame, tp_first_lanes(count));
    sweep->take(sweep->context, batch);
    batch->count = 0;
}

/* `numbers` are those of a searched kind's slot, else NULL. */
static void add_lane(tp_sweeper *sweeper, const tp_sweep *sweep, tp_batch *batch, int pair, int row,
                     const double *numbers, int count) {
    const tp_crowd *crowd = sweeper->crowd;
    const tp_crowd_kind *kind = batch->kind;
    for (int which = 0; which < TP_PAIR_SOURCES; which++)
        sweeper->inputs[which][batch->count] =
            copy_of(sweeper, sweep->frame, tp_source_of(crowd->sorted, &crowd->pairs[pair], kind->numbers != 0, which),
                    kind->inputs[which + 1] - kind->inputs[which], row);
    if (numbers) tp_store_numbers(numbers, count, sweep->frame + kind->numbers, batch->count);
    if (!numbers) batch->name[batch->count] = 0;
    batch->pair[batch->count] = pair;
    batch->row[batch->count++] = row;
    if (batch->count == TP_LANES) run_batch(sweeper, sweep, batch);
}

static void add_searched(tp_sweeper *sweeper, const tp_sweep *sweep, tp_batch *batch, int pair, int row) {
    const tp_crowd *crowd = sweeper->crowd;
    double numbers[TP_MOST_MANIFOLD_NUMBERS];
    if (sweep->within) {
        tp_witness_of(sweep->manifolds, batch->kind, pair, sweep->frame, row, numbers);
        add_lane(sweeper, sweep, batch, pair, row, numbers, TP_RIGID_SLOT_SIZE);
        return;
    }
    const tp_manifold *manifold = tp_manifold_of(sweep->manifolds, batch->kind, pair, sweep->frame, row);
    sweep->findings->of[manifold->finding] |= (tp_lane_set)1 << row;
    for (const tp_manifold_point *point = manifold->at; point < manifold->at + manifold->count; point++) {
        int count = tp_write_manifold_point(point, numbers);
        sweep->frame[batch->kind->numbers + count].lane[batch->count] = manifold->size;
        batch->name[batch->count] = point->name;
        if (tp_has_siblings(crowd, pair)) batch->site[batch->count] = tp_site_of_point(manifold, point);
        add_lane(sweeper, sweep, batch, pair, row, numbers, count);
    }
}

/* How much nearer a pair may come in the step by the turning of a plane [m]. */
static double swing_of(const tp_crowd *crowd, const tp_listed_pair *pair, const tp_envelope *envelopes,
                       const tp_pack *frame, int row) {
    for (int side = 0; side < 2; side++) {
        const tp_envelope *plane = &envelopes[pair->shape[side]], *other = &envelopes[pair->shape[!side]];
        if (plane->form == TP_BEHIND_TURNING_PLANE)
            return frame[crowd->shapes[pair->shape[side]].turn].lane[row] *
                   (tp_length(tp_minus(other->centre, plane->centre)) + other->radius);
    }
    return 0;
}

/* Goes on from `next` through those of a list's pairs that come before `end`. */
static void sweep_pairs(tp_sweeper *sweeper, const tp_sweep *sweep, tp_batch *batch, int row, const tp_neighbours *list,
                        int *next, int end) {
    const tp_crowd *crowd = sweeper->crowd;
    const tp_envelope *envelopes = sweeper->rows[row].envelopes;
    const int *within = sweep->within;
    if (batch->count && sweeper->n_copies > KEPT_COPIES) run_batch(sweeper, sweep, batch);
    if (!batch->count) sweeper->n_copies = 0;
    sweeper->visit++;
    int i = *next;
    for (; i < list->count && list->listed[i] < end; i++) {
        int p = list->listed[i];
        const tp_listed_pair *pair = &crowd->pairs[p];
        if (within && !within[pair->contact]) continue;
        double margin = within ? (1 + SPARE) * sweep->frame[within[pair->contact]].lane[row]
                               : swing_of(crowd, pair, envelopes, sweep->frame, row);
        if (!tp_are_near(&envelopes[pair->shape[0]], &envelopes[pair->shape[1]], margin > 0 ? margin : 0)) continue;
        if (batch->kind->numbers)
            add_searched(sweeper, sweep, batch, p, row);
        else
            add_lane(sweeper, sweep, batch, p, row, NULL, 0);
    }
    *next = i;
}

static void sweep_kinds(tp_sweeper *sweeper, const tp_sweep *sweep, tp_lane_set rows, bool all) {
    const tp_crowd *crowd = sweeper->crowd;
    int next[TP_LANES] = {0};
    tp_batch batch = {0};
    for (int k = 0; rows && k < crowd->sorted->count; k++) {
        batch.kind = &crowd->kinds[k];
        TP_EACH_LANE (row, rows)
            sweep_pairs(sweeper, sweep, &batch, (int)row, all ? &sweeper->all : &sweeper->rows[row].neighbours,
                        &next[row], crowd->sorted->of[k].end_pair);
        if (batch.count) run_batch(sweeper, sweep, &batch);
    }
}

/* The rows in which a margin reaches beyond the neighbours. */
static tp_lane_set looking_further(const tp_sweeper *sweeper, const tp_sweep *sweep, tp_lane_set rows) {
    tp_lane_set further = 0;
    for (int c = 0; c < sweeper->crowd->n_contacts; c++)
        TP_EACH_LANE (row, sweep->within[c] ? rows : 0)
            further |= (tp_lane_set) !(sweep->frame[sweep->within[c]].lane[row] < sweeper->rows[row].skin) << row;
    return further;
}

void tp_sweep_rows(tp_sweeper *sweeper, const tp_sweep *sweep, tp_lane_set rows) {
    if (!rows) return;
    const tp_crowd *crowd = sweeper->crowd;
    tp_run(crowd->place, sweep->frame);
    if (crowd->sides) tp_run(crowd->sides->measure, sweep->frame);
    if (crowd->sides && !sweep->within) tp_manifolds_begin(sweep->manifolds, rows);
    TP_EACH_LANE (row, rows) update_row(sweeper, sweep, (int)row);
    sweep_kinds(sweeper, sweep, rows, false);
    if (sweep->within) sweep_kinds(sweeper, sweep, looking_further(sweeper, sweep, rows), true);
}
