#include "rigid/sweep.h"

#include <math.h>

/* Bounds are this much too large, so that rounding never hides a pair. */
#define SPARE 1e-6

/* `extent` includes the step's travel, if that counts. */
typedef struct tp_bound {
    double centre[3], extent, normal[3], turn;
} bound;

bound *tp_bounds_create(const tp_crowd *crowd, tp_arena *arena) {
    return TP_TAKE(arena, bound, TP_LANES * crowd->n_shapes);
}

static bound *bounds_of(const tp_sweep *sweep, int row) {
    return sweep->bounds + (ptrdiff_t)row * sweep->crowd->n_shapes;
}

static void read_bounds(const tp_sweep *sweep, int row) {
    const tp_pack *frame = sweep->frame;
    bound *out = bounds_of(sweep, row);
    for (int i = 0; i < sweep->crowd->n_shapes; i++, out++) {
        const tp_crowd_shape *shape = &sweep->crowd->shapes[i];
        for (int k = 0; k < 3; k++) {
            out->centre[k] = frame[shape->centre[k]].lane[row];
            out->normal[k] = frame[shape->normal[k]].lane[row];
        }
        double extent = frame[shape->extent].lane[row];
        out->extent = extent + SPARE * fabs(extent) + (sweep->within ? 0 : frame[shape->travel].lane[row]);
        out->turn = sweep->within ? 0 : frame[shape->turn].lane[row];
    }
}

static inline double squared_distance(const bound *a, const bound *b) {
    double x = a->centre[0] - b->centre[0], y = a->centre[1] - b->centre[1], z = a->centre[2] - b->centre[2];
    return x * x + y * y + z * z;
}

static inline bool spheres_are_near(const bound *a, const bound *b, double margin) {
    double limit = a->extent + b->extent + margin;
    return squared_distance(a, b) <= limit * limit;
}

static inline bool is_near_flat(const bound *sphere, const bound *flat, double margin) {
    double height = -flat->extent - sphere->extent;
    for (int k = 0; k < 3; k++) height += flat->normal[k] * (sphere->centre[k] - flat->centre[k]);
    if (flat->turn > 0) margin += flat->turn * (sqrt(squared_distance(sphere, flat)) + sphere->extent);
    return height <= margin;
}

static void run_batch(const tp_sweep *sweep, tp_batch *batch) {
    const tp_crowd *crowd = sweep->crowd;
    const tp_pair_kind *kind = batch->kind;
    const tp_program *program = sweep->within ? kind->look : kind->fill;
    tp_pack *frame = sweep->frame;
    const int *numbers[TP_GIVERS][TP_LANES];
    for (int i = 0; i < batch->count; i++) {
        const tp_crowd_pair *pair = &crowd->pairs[batch->pair[i]];
        for (int side = 0; side < 2; side++) numbers[side][i] = crowd->shapes[pair->shape[side]].numbers;
        numbers[TP_FROM_CONTACT][i] = crowd->contact_numbers[pair->contact];
        numbers[TP_FROM_ROW][i] = crowd->row_numbers;
    }
    int n_reads = 0, giver = 0;
    const int *reads = tp_read_slots(program, &n_reads);
    for (const int *slot = reads; slot < reads + n_reads && *slot < kind->inputs[TP_GIVERS]; slot++) {
        while (*slot >= kind->inputs[giver + 1]) giver++;
        int index = *slot - kind->inputs[giver];
        for (int i = 0; i < batch->count; i++)
            frame[*slot].bits[i] = frame[numbers[giver][i][index]].bits[batch->row[i]];
    }
    if (sweep->prepare) sweep->prepare(sweep->context, batch);
    tp_run(program, frame);
    sweep->take(sweep->context, batch);
    batch->count = 0;
}

static void sweep_kind(const tp_sweep *sweep, tp_batch *batch, int row) {
    const tp_crowd_pair *pairs = sweep->crowd->pairs;
    const bound *bounds = bounds_of(sweep, row);
    const int *within = sweep->within;
    int first = batch->kind->first_pair, end = batch->kind->end_pair;
    tp_bound_type of_a = sweep->crowd->shapes[pairs[first].shape[0]].bound;
    tp_bound_type of_b = sweep->crowd->shapes[pairs[first].shape[1]].bound;
    for (int p = first; p < end; p++) {
        double margin = 0;
        if (within) {
            if (!within[pairs[p].contact]) continue;
            margin = sweep->frame[within[pairs[p].contact]].lane[row];
            margin = margin > 0 ? margin * (1 + SPARE) : 0;
        }
        const bound *a = &bounds[pairs[p].shape[0]], *b = &bounds[pairs[p].shape[1]];
        if (of_a == TP_BOUND_SPHERE && of_b == TP_BOUND_SPHERE) {
            if (!spheres_are_near(a, b, margin)) continue;
        } else if (of_a != TP_BOUND_NONE && of_b != TP_BOUND_NONE) {
            if (!(of_a == TP_BOUND_FLAT ? is_near_flat(b, a, margin) : is_near_flat(a, b, margin))) continue;
        }
        batch->pair[batch->count] = p;
        batch->row[batch->count++] = row;
        if (batch->count == TP_LANES) run_batch(sweep, batch);
    }
}

void tp_sweep_rows(const tp_sweep *sweep, tp_lane_set rows) {
    if (!rows) return;
    tp_run(sweep->crowd->place, sweep->frame);
    TP_EACH_LANE (row, rows) read_bounds(sweep, (int)row);
    for (int k = 0; k < sweep->crowd->n_kinds; k++) {
        tp_batch batch = {.kind = &sweep->crowd->kinds[k]};
        TP_EACH_LANE (row, rows) sweep_kind(sweep, &batch, (int)row);
        if (batch.count) run_batch(sweep, &batch);
    }
}
