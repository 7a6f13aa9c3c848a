#include "rigid/tally.h"

#include "rigid/sweep.h"

#include <math.h>
#include <stdlib.h>

/* The tallies that are filled at one time. */
typedef struct share {
    tp_tallies slots;
    bool any_nearest, any_force;
} share;

typedef struct point_name {
    int pair, index;
} point_name;

struct tp_tally {
    const tp_crowd *crowd;
    int bodies;
    share each_step, at_end;
    tp_sweeper *sweeper;
    point_name (*nearest)[TP_LANES]; /* of each contact */

    tp_pack *frame;
};

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static bool reads_any(const tp_program *program, int first, int count) {
    int n_reads = 0;
    const int *reads = tp_read_slots(program, &n_reads);
    for (int slot = first; n_reads && slot < first + count; slot++)
        if (bsearch(&slot, reads, (size_t)n_reads, sizeof slot, ascending)) return true;
    return false;
}

/* Those of `count` tallies, of `size` slots each, that the watcher reads, or that it does not. */
static int *pick(const int *all, int count, int size, const tp_program *watcher, bool watched, bool *any,
                 tp_arena *arena) {
    int *picked = TP_TAKE(arena, int, count);
    for (int i = 0; picked && i < count; i++) {
        if (!all[i] || reads_any(watcher, all[i], size) != watched) continue;
        picked[i] = all[i];
        *any = true;
    }
    return picked;
}

static share make_share(const tp_tally *tally, const tp_program *watcher, bool watched, tp_arena *arena) {
    const tp_tallies *all = tally->crowd->tallies;
    int contacts = tally->crowd->n_contacts;
    share s = {0};
    s.slots.nearest = pick(all->nearest, contacts, TP_NEAREST_SLOTS, watcher, watched, &s.any_nearest, arena);
    s.slots.totals = pick(all->totals, contacts, TP_TOTAL_SLOTS, watcher, watched, &s.any_force, arena);
    s.slots.loads = pick(all->loads, tally->bodies, TP_DIRECTIONS, watcher, watched, &s.any_force, arena);
    return s;
}

tp_tally *tp_tally_create(const tp_stepper *stepper, const tp_program *watcher, tp_arena *arena) {
    tp_tally *tally = TP_TAKE(arena, tp_tally, 1);
    if (!tally) return NULL;
    *tally = (tp_tally){.crowd = stepper->crowd,
                        .bodies = stepper->bodies,
                        .sweeper = tp_sweeper_create(stepper->crowd, arena),
                        .nearest = tp_arena_take(arena, (size_t)stepper->crowd->n_contacts, sizeof *tally->nearest)};
    tally->each_step = make_share(tally, watcher, true, arena);
    tally->at_end = make_share(tally, watcher, false, arena);
    return arena->failed ? NULL : tally;
}

/* Of equally near points the first counts, whatever the order in which they come. */
static void take_nearest(void *context, const tp_batch *batch) {
    const tp_tally *tally = context;
    tp_pack *frame = tally->frame;
    for (int i = 0; i < batch->count; i++) {
        int contact = tally->crowd->pairs[batch->pair[i]].contact, row = batch->row[i];
        tp_pack *nearest = frame + tally->crowd->tallies->nearest[contact];
        for (int index = 0; index < batch->kind->n_points; index++) {
            const tp_kind_point *point = &batch->kind->points[index];
            double distance = frame[point->distance].lane[i], least = nearest[TP_NEAREST_GAP].lane[row];
            if (!(distance < least || (distance == least && batch->pair[i] < tally->nearest[contact][row].pair)))
                continue;
            nearest[TP_NEAREST_GAP].lane[row] = distance;
            nearest[TP_NEAREST_SLIP].lane[row] = frame[point->slip].lane[i];
            tally->nearest[contact][row] = (point_name){batch->pair[i], index};
        }
    }
}

/* The least gap so far is the margin of the search, which so passes over nearly every pair. */
static void find_nearest(tp_tally *tally, const int *slots, const tp_near *near, tp_lane_set lanes) {
    _Static_assert(TP_NEAREST_GAP == 0, "a tally's first slot is the margin");
    const tp_crowd *crowd = tally->crowd;
    tp_pack *frame = tally->frame;
    for (int c = 0; c < crowd->n_contacts; c++)
        TP_EACH_LANE (lane, slots[c] ? lanes : 0) {
            frame[slots[c] + TP_NEAREST_GAP].lane[lane] = INFINITY;
            frame[slots[c] + TP_NEAREST_SLIP].lane[lane] = NAN;
            frame[slots[c] + TP_NEAREST_STICKS].bits[lane] = 0;
        }
    tp_sweep_rows(tally->sweeper, &(tp_sweep){frame, slots, NULL, take_nearest, tally, tp_near_manifolds(near), NULL},
                  lanes);
    TP_EACH_LANE (lane, lanes) {
        int count = 0;
        const tp_near_point *points = tp_near_remembered(near, (int)lane, &count);
        if (frame[crowd->time].lane[lane] == 0) continue; /* they are a preview's */
        for (const tp_near_point *point = points; point < points + count; point++) {
            int c = crowd->pairs[point->pair].contact;
            point_name nearest = tally->nearest[c][lane];
            double *gap = &frame[slots[c] + TP_NEAREST_GAP].lane[lane];
            if (slots[c] && point->load[0] > 0 && *gap > 0) *gap = 0; /* it has touched in the step */
            if (slots[c] && point->sticks && nearest.pair == point->pair && nearest.index == point->index)
                frame[slots[c] + TP_NEAREST_STICKS].bits[lane] = -1;
        }
    }
}

static void clear(tp_pack *frame, const int *slots, int count, int size, int lane) {
    for (int i = 0; i < count; i++)
        for (int k = 0; slots[i] && k < size; k++) frame[slots[i] + k].lane[lane] = 0;
}

/* A point's forces on side A, along the directions that the step used [N]. */
typedef struct point_force {
    double size, normal[3], friction[3];
} point_force;

static point_force force_of(const tp_near_point *point, double per_time) {
    const double *kept = point->place->kept, *impulse = point->load, *tangents = kept + TP_KEPT_TANGENTS;
    point_force force = {.size = impulse[0] * per_time};
    for (int k = 0; k < 3; k++) {
        force.normal[k] = force.size * kept[TP_KEPT_NORMAL + k];
        force.friction[k] = (impulse[1] * tangents[k] + impulse[2] * tangents[3 + k]) * per_time;
    }
    return force;
}

static void add_to_totals(tp_pack *totals, int lane, double impulse, const point_force *force) {
    totals[TP_TOTAL_IMPULSE].lane[lane] += impulse;
    totals[TP_TOTAL_FORCE].lane[lane] += force->size;
    totals[TP_TOTAL_POINTS].lane[lane] += 1;
    if (force->size > totals[TP_TOTAL_PEAK].lane[lane]) totals[TP_TOTAL_PEAK].lane[lane] = force->size;
    for (int k = 0; k < 3; k++) {
        totals[TP_TOTAL_NORMAL + k].lane[lane] += force->normal[k];
        totals[TP_TOTAL_FRICTION + k].lane[lane] += force->friction[k];
    }
}

static void add_to_load(tp_pack *load, int lane, double sign, const double *arm, const point_force *force) {
    double f[3];
    for (int k = 0; k < 3; k++) f[k] = sign * (force->normal[k] + force->friction[k]);
    for (int k = 0; k < 3; k++) {
        int i = (k + 1) % 3, j = (k + 2) % 3;
        load[k].lane[lane] += f[k];
        load[3 + k].lane[lane] += arm[i] * f[j] - arm[j] * f[i];
    }
}

static void add_forces(const tp_tally *tally, const tp_tallies *slots, const tp_near *near, int lane) {
    const tp_crowd *crowd = tally->crowd;
    tp_pack *frame = tally->frame;
    clear(frame, slots->totals, crowd->n_contacts, TP_TOTAL_SLOTS, lane);
    clear(frame, slots->loads, tally->bodies, TP_DIRECTIONS, lane);
    double per_time = 1 / (frame[crowd->fraction].lane[lane] * frame[crowd->step].lane[lane]);
    bool stepped = frame[crowd->time].lane[lane] > 0;
    int count = 0;
    const tp_near_point *points = tp_near_remembered(near, lane, &count);
    for (const tp_near_point *point = points; point < points + count; point++) {
        double impulse = point->load[0];
        if (!(impulse > 0)) continue;
        const tp_listed_pair *pair = &crowd->pairs[point->pair];
        point_force force = force_of(point, per_time);
        if (slots->totals[pair->contact])
            add_to_totals(frame + slots->totals[pair->contact], lane, stepped ? impulse : 0, &force);
        for (int side = 0; side < 2; side++) {
            int load = slots->loads[crowd->shapes[pair->shape[side]].body];
            if (load)
                add_to_load(frame + load, lane, side ? -1 : 1, &point->place->kept[TP_KEPT_ARMS + 3 * side], &force);
        }
    }
}

static void fill(tp_tally *tally, const share *due, const tp_near *near, tp_pack *frame, tp_lane_set lanes) {
    tally->frame = frame;
    if (due->any_nearest) find_nearest(tally, due->slots.nearest, near, lanes);
    if (due->any_force)
        TP_EACH_LANE (lane, lanes) add_forces(tally, &due->slots, near, (int)lane);
}

void tp_tally_step(tp_tally *tally, const tp_near *near, tp_pack *frame, tp_lane_set lanes) {
    fill(tally, &tally->each_step, near, frame, lanes);
}

void tp_tally_forces(tp_tally *tally, const tp_near *near, tp_pack *frame, int lane) {
    tally->frame = frame;
    if (tally->each_step.any_force) add_forces(tally, &tally->each_step.slots, near, lane);
}

void tp_tally_end(tp_tally *tally, const tp_near *near, tp_pack *frame, tp_lane_set lanes) {
    fill(tally, &tally->at_end, near, frame, lanes);
}
