#include "rigid/near.h"

#include "rigid/sweep.h"

#include <math.h>
#include <string.h>

typedef struct point_list {
    tp_near_point *at;
    tp_near_place *places;
    int count;
} point_list;

struct tp_near {
    const tp_stepper *stepper;
    const tp_crowd *crowd;
    tp_sweeper *sweeper;
    tp_manifolds *manifolds;
    tp_block *blocks; /* of the row in hand */
    int n_blocks;     /* that have their slots so far */
    point_list listed[TP_LANES], remembered[TP_LANES];
    double *numbers; /* of each row's listed points */
    bool tells_forces;
};

/* One sweep. */
typedef struct listing {
    tp_near *near;
    tp_pack *frame;
    int found[TP_LANES], recalled[TP_LANES]; /* of each row: the listed points so far, and the remembered ones */
    tp_lane_set missed;                      /* the rows whose answer closes a point that they have not listed */
    tp_lane_set *raised;
    tp_near_faults faults;
} listing;

tp_near *tp_near_create(const tp_stepper *stepper, tp_arena *arena) {
    const tp_crowd *crowd = stepper->crowd;
    tp_near *near = TP_TAKE(arena, tp_near, 1);
    if (!near) return NULL;
    *near = (tp_near){.stepper = stepper,
                      .crowd = crowd,
                      .sweeper = tp_sweeper_create(crowd, arena),
                      .manifolds = crowd->sides ? tp_manifolds_create(crowd, arena) : NULL,
                      .blocks = TP_TAKE(arena, tp_block, crowd->room),
                      .numbers = TP_TAKE(arena, double, (size_t)TP_LANES *(size_t)crowd->room *(size_t)crowd->stride)};
    tp_near_point *points = TP_TAKE(arena, tp_near_point, 2 * TP_LANES * crowd->room);
    tp_near_place *places = TP_TAKE(arena, tp_near_place, 2 * TP_LANES * crowd->room);
    if (arena->failed) return NULL;
    for (ptrdiff_t lane = 0, room = crowd->room; lane < TP_LANES; lane++) {
        near->listed[lane] = (point_list){points + 2 * lane * room, places + 2 * lane * room, 0};
        near->remembered[lane] = (point_list){points + (2 * lane + 1) * room, places + (2 * lane + 1) * room, 0};
    }
    for (int c = 0; c < crowd->n_contacts; c++) near->tells_forces |= crowd->tallies->totals[c] != 0;
    for (int b = 0; b < stepper->bodies; b++) near->tells_forces |= crowd->tallies->loads[b] != 0;
    return near;
}

void tp_near_destroy(tp_near *near) {
    if (near) tp_manifolds_destroy(near->manifolds);
}

tp_lane_set tp_near_start(tp_near *near, const tp_pack *frame, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes) near->remembered[lane].count = 0;
    return near->manifolds ? tp_manifolds_start(near->manifolds, frame, lanes) : 0;
}

tp_manifolds *tp_near_manifolds(const tp_near *near) { return near->manifolds; }

static bool are_siblings(const tp_crowd *crowd, const tp_near_point *old, const tp_batch *batch, int lane) {
    const tp_solids *solids = crowd->sides->scene->groups->solids;
    const int *a = crowd->pairs[old->pair].shape, *b = crowd->pairs[batch->pair[lane]].shape;
    return old->pair != batch->pair[lane] && old->kind->numbers && old->kind->is_swapped == batch->kind->is_swapped &&
           tp_are_kin(solids, a[0], b[0]) && tp_are_kin(solids, a[1], b[1]);
}

/* The loaded point of another region whose contact a new one takes over, or NULL. */
static const tp_near_point *find_donor(const tp_crowd *crowd, const point_list *list, const tp_batch *batch, int lane) {
    const tp_contact_site *site = &batch->site[lane];
    const tp_near_point *donor = NULL;
    double nearest = INFINITY;
    for (const tp_near_point *old = list->at; site->gap <= site->range && old < list->at + list->count; old++) {
        if (!(old->impulse[0] > 0) || !are_siblings(crowd, old, batch, lane)) continue;
        double distance = tp_distance_to_donor(site, &old->place->site);
        if (!(distance < nearest)) continue;
        nearest = distance;
        donor = old;
    }
    return donor;
}

static void give_impulse(tp_pack *frame, const tp_block *block, int lane, const tp_near_point *from) {
    for (int k = 0; k < block->rows; k++) frame[block->impulse + k].lane[lane] = from->impulse[k];
}

/* Gives each point the last step's impulses, or zeros. */
static void recall(void *context, const tp_batch *batch) {
    listing *l = context;
    const tp_crowd_kind *kind = batch->kind;
    for (const tp_kind_point *point = kind->points; point < kind->points + kind->n_points; point++)
        for (int k = 0; k < point->block.rows; k++) l->frame[point->block.impulse + k] = (tp_pack){0};
    for (int i = 0; i < batch->count; i++) {
        if (l->frame[l->near->stepper->projecting].bits[batch->row[i]]) continue;
        const point_list *list = &l->near->remembered[batch->row[i]];
        int *next = &l->recalled[batch->row[i]];
        while (*next < list->count && list->at[*next].pair < batch->pair[i]) ++*next;
        bool is_new = true;
        for (const tp_near_point *old = list->at + *next; old < list->at + list->count && old->pair == batch->pair[i];
             old++) {
            if (old->name != batch->name[i]) continue;
            give_impulse(l->frame, &kind->points[old->index].block, i, old);
            is_new = false;
        }
        if (!is_new || !tp_has_siblings(l->near->crowd, batch->pair[i])) continue;
        const tp_near_point *donor = find_donor(l->near->crowd, list, batch, i);
        if (donor) give_impulse(l->frame, &kind->points->block, i, donor);
    }
}

static double value_or_zero(const tp_pack *frame, int slot, int lane) { return slot < 0 ? 0 : frame[slot].lane[lane]; }

static bool is_wanted(const tp_pack *frame, const tp_kind_point *point, int lane) {
    return !(frame[point->block.q[0]].lane[lane] > frame[point->reach].lane[lane]);
}

/* A block's columns ascend, so side B's may have to come first. Gives where side A's start. */
static int first_column(const tp_crowd *crowd, int pair) {
    const tp_crowd_shape *a = &crowd->shapes[crowd->pairs[pair].shape[0]],
                         *b = &crowd->shapes[crowd->pairs[pair].shape[1]];
    return a->body < b->body ? 0 : b->width;
}

static double *numbers_of(const tp_near *near, int row, int place) {
    return near->numbers + ((ptrdiff_t)row * near->crowd->room + place) * near->crowd->stride;
}

static void copy_block(const tp_pack *frame, const tp_block *from, int lane, int shift, const tp_block *layout,
                       double *restrict to) {
    const int width = from->width, rest = width - shift;
    for (int k = 0; k < from->rows; k++) {
        to[layout->impulse + k] = frame[from->impulse + k].lane[lane];
        to[layout->q[k]] = frame[from->q[k]].lane[lane];
        to[layout->correction[k]] = frame[from->correction[k]].lane[lane];
        double *g = to + layout->g[k][0];
        for (int j = 0; j < width; j++) g[j < rest ? j + shift : j - rest] = frame[from->g[k][j]].lane[lane];
    }
    to[layout->weight] = frame[from->weight].lane[lane];
    to[layout->law] = frame[from->law].lane[lane];
    if (layout->rebound < 0) return;
    to[layout->rebound] = value_or_zero(frame, from->rebound, lane);
    to[layout->restitution] = frame[from->restitution].lane[lane];
    for (int k = 0; k < from->rows; k++) to[layout->arriving[k]] = frame[from->arriving[k]].lane[lane];
}

static void take_points(void *context, const tp_batch *batch) {
    listing *l = context;
    const tp_near *near = l->near;
    const tp_crowd *crowd = near->crowd;
    const tp_crowd_kind *kind = batch->kind;
    const tp_pack *frame = l->frame;
    for (int i = 0; i < batch->count; i++) {
        int row = batch->row[i];
        if (value_or_zero(frame, kind->flags, i) > 0) tp_note_flags(frame[kind->flags].lane[i], row, l->raised);
        for (int index = 0; index < kind->n_points; index++) {
            const tp_kind_point *point = &kind->points[index];
            if (!is_wanted(frame, point, i)) continue;
            int place = l->found[row]++;
            if (place >= crowd->room) continue;
            tp_near_point *fresh = &near->listed[row].at[place];
            fresh->kind = kind;
            fresh->pair = batch->pair[i];
            fresh->index = index;
            fresh->place = &near->listed[row].places[place];
            fresh->name = batch->name[i];
            if (kind->numbers && tp_has_siblings(crowd, fresh->pair)) fresh->place->site = batch->site[i];
            for (int k = 0; near->tells_forces && k < TP_KEPT_NUMBERS; k++)
                fresh->place->kept[k] = value_or_zero(frame, point->kept[k], i);
            copy_block(frame, &point->block, i, first_column(crowd, fresh->pair), &crowd->layout,
                       numbers_of(near, row, place));
        }
    }
}

static bool is_listed(listing *l, const tp_batch *batch, int i, int index) {
    const point_list *list = &l->near->listed[batch->row[i]];
    int *next = &l->found[batch->row[i]];
    while (*next < list->count && list->at[*next].pair < batch->pair[i]) ++*next;
    for (const tp_near_point *p = list->at + *next; p < list->at + list->count && p->pair == batch->pair[i]; p++)
        if (p->name == batch->name[i] && p->index == index) return true;
    return false;
}

static void find_missed(void *context, const tp_batch *batch) {
    listing *l = context;
    const tp_crowd *crowd = l->near->crowd;
    const tp_pack *frame = l->frame, *change = frame + l->near->stepper->change;
    for (int i = 0; i < batch->count; i++)
        for (int index = 0; index < batch->kind->n_points; index++) {
            const tp_kind_point *point = &batch->kind->points[index];
            if (!is_wanted(frame, point, i) || is_listed(l, batch, i, index)) continue;
            double rate = frame[point->block.q[0]].lane[i];
            for (int side = 0, column = 0; side < 2; side++) {
                const tp_crowd_shape *shape = &crowd->shapes[crowd->pairs[batch->pair[i]].shape[side]];
                for (int j = 0; j < shape->width; j++)
                    rate += frame[point->block.g[0][column++]].lane[i] *
                            change[shape->first_velocity + j].lane[batch->row[i]];
            }
            l->missed |= (tp_lane_set) !(rate > 0) << batch->row[i];
        }
}

static void sweep(listing *l, void (*take)(void *context, const tp_batch *batch), tp_lane_set lanes) {
    tp_sweep_rows(l->near->sweeper,
                  &(tp_sweep){l->frame, NULL, recall, take, l, l->near->manifolds, &l->faults.findings}, lanes);
}

tp_near_faults tp_near_list(tp_near *near, tp_pack *frame, tp_lane_set lanes, tp_lane_set raised[TP_FLAGS]) {
    listing l = {.near = near, .frame = frame, .raised = raised};
    TP_EACH_LANE (lane, lanes)
        if (!isfinite(frame[near->stepper->energy].lane[lane] + frame[near->stepper->speed].lane[lane]))
            l.faults.not_finite |= (tp_lane_set)1 << lane;
    sweep(&l, take_points, lanes & ~l.faults.not_finite);
    TP_EACH_LANE (lane, lanes) {
        bool fits = l.found[lane] <= near->crowd->room;
        near->listed[lane].count = fits ? l.found[lane] : 0;
        l.faults.no_room |= (tp_lane_set)!fits << lane;
    }
    return l.faults;
}

static tp_listed list_block(tp_near *near, int lane, int place) {
    const tp_crowd *crowd = near->crowd;
    const tp_near_point *point = &near->listed[lane].at[place];
    while (near->n_blocks <= place) near->blocks[near->n_blocks++] = crowd->layout;
    tp_block *block = &near->blocks[place];
    const int *shape = crowd->pairs[point->pair].shape;
    int first_side = crowd->shapes[shape[0]].body < crowd->shapes[shape[1]].body ? 0 : 1, width = 0;
    for (int k = 0; k < 2; k++) {
        const tp_crowd_shape side = crowd->shapes[shape[first_side ^ k]];
        for (int j = 0; j < TP_DIRECTIONS; j++) block->velocity[width + j] = side.first_velocity + j;
        width += side.width;
    }
    block->rows = point->kind->points[point->index].block.rows;
    block->width = width;
    return (tp_listed){block, (tp_lane_set)1 << lane, 0, numbers_of(near, lane, place)};
}

int tp_near_blocks(tp_near *near, int lane, tp_listed *listed) {
    for (int i = 0; i < near->listed[lane].count; i++) listed[i] = list_block(near, lane, i);
    return near->listed[lane].count;
}

tp_lane_set tp_near_widen(tp_near *near, tp_pack *frame, tp_lane_set lanes) {
    const tp_crowd *crowd = near->crowd;
    tp_lane_set widened = 0;
    tp_run(crowd->widen_leeways, frame);
    TP_EACH_LANE (lane, lanes) widened |= (tp_lane_set)(frame[crowd->widened].bits[lane] != 0) << lane;
    if (!widened) return 0;
    listing l = {.near = near, .frame = frame};
    sweep(&l, find_missed, widened);
    return l.missed;
}

/* Whether the step has left a loaded point not sliding. */
static bool sticks(tp_near *near, const tp_pack *frame, int lane, int place) {
    const tp_stepper *stepper = near->stepper;
    const tp_listed listed = list_block(near, lane, place);
    double allowed = frame[stepper->scale].lane[lane] * frame[stepper->tolerance].lane[lane];
    bool still = listed.block->rows > 1;
    for (int k = 1; still && k < listed.block->rows; k++)
        still =
            fabs(tp_row_rate((tp_row_block){listed.block, listed.own, 1}, k, frame, stepper->change, lane)) <= allowed;
    return still;
}

void tp_near_scale(tp_near *near, int lane, double factor) {
    for (int i = 0; i < near->remembered[lane].count; i++)
        for (int k = 0; k < 3; k++) near->remembered[lane].at[i].impulse[k] *= factor;
}

/* Sets the loads, and `also` the impulses. */
static void keep(tp_near *near, int lane, bool also) {
    const point_list list = near->listed[lane];
    const double *impulse = numbers_of(near, lane, 0) + near->crowd->layout.impulse;
    for (tp_near_point *point = list.at; point < list.at + list.count; point++, impulse += near->crowd->stride)
        for (int k = 0, rows = point->kind->points[point->index].block.rows; k < 3; k++) {
            point->load[k] = k < rows ? impulse[k] : 0;
            if (also) point->impulse[k] = point->load[k];
        }
}

void tp_near_keep_impulses(tp_near *near, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes) keep(near, (int)lane, true);
}

void tp_near_remember(tp_near *near, const tp_pack *frame, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes) {
        point_list list = near->listed[lane];
        if (near->stepper->sharing >= 0) keep(near, (int)lane, false);
        for (int i = 0; near->crowd->reads_slip && i < list.count; i++)
            list.at[i].sticks = list.at[i].load[0] > 0 && sticks(near, frame, (int)lane, i);
        near->listed[lane] = near->remembered[lane];
        near->remembered[lane] = list;
    }
}

void tp_near_swap_loads(tp_near *near, int lane, double (*loads)[3]) {
    for (int i = 0; i < near->remembered[lane].count; i++)
        for (int k = 0; k < 3; k++) {
            double *kept = &near->remembered[lane].at[i].load[k], own = *kept;
            *kept = loads[i][k];
            loads[i][k] = own;
        }
}

const tp_near_point *tp_near_remembered(const tp_near *near, int lane, int *count) {
    *count = near->remembered[lane].count;
    return near->remembered[lane].at;
}
