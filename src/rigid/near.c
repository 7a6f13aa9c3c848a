#include "rigid/near.h"

#include "rigid/sweep.h"

#include <math.h>
#include <string.h>

typedef struct point_list {
    tp_near_point *at;
    int count;
} point_list;

struct tp_near {
    const tp_stepper *stepper;
    const tp_crowd *crowd;
    tp_sweeper *sweeper;
    tp_manifolds *manifolds;
    tp_block *blocks;
    point_list listed[TP_LANES], remembered[TP_LANES];
    bool tells_sticking;
};

/* One sweep. */
typedef struct listing {
    tp_near *near;
    tp_pack *frame;
    bool only_counts;
    int found[TP_LANES], recalled[TP_LANES]; /* of each row: its points so far, and the remembered ones passed */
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
                      .blocks = TP_TAKE(arena, tp_block, crowd->room)};
    tp_near_point *points = TP_TAKE(arena, tp_near_point, 2 * TP_LANES * crowd->room);
    if (arena->failed) return NULL;
    for (int lane = 0; lane < TP_LANES; lane++, points += 2 * (ptrdiff_t)crowd->room) {
        near->listed[lane].at = points;
        near->remembered[lane].at = points + crowd->room;
    }
    memcpy(near->blocks, crowd->pool, (size_t)crowd->room * sizeof *near->blocks);
    for (int c = 0; c < crowd->n_contacts; c++) near->tells_sticking |= crowd->tallies->nearest[c] != 0;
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
        if (!(old->kept[TP_KEPT_IMPULSE] > 0) || !are_siblings(crowd, old, batch, lane)) continue;
        double distance = tp_distance_to_donor(site, &old->site);
        if (!(distance < nearest)) continue;
        nearest = distance;
        donor = old;
    }
    return donor;
}

static void give_impulse(tp_pack *frame, const tp_block *block, int lane, const tp_near_point *from) {
    for (int k = 0; k < block->rows; k++) frame[block->impulse + k].lane[lane] = from->kept[TP_KEPT_IMPULSE + k];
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

static void copy_block(tp_pack *frame, const tp_block *to, int row, const tp_block *from, int lane, int shift) {
    for (int k = 0; k < from->rows; k++) {
        frame[to->impulse + k].lane[row] = frame[from->impulse + k].lane[lane];
        frame[to->q[k]].lane[row] = frame[from->q[k]].lane[lane];
        frame[to->correction[k]].lane[row] = frame[from->correction[k]].lane[lane];
        for (int j = 0; j < from->width; j++) {
            int column = j + shift < from->width ? j + shift : j + shift - from->width;
            frame[to->g[k][column]].lane[row] = frame[from->g[k][j]].lane[lane];
        }
    }
    frame[to->weight].lane[row] = frame[from->weight].lane[lane];
    frame[to->law].lane[row] = frame[from->law].lane[lane];
    if (to->rebound < 0) return;
    frame[to->rebound].lane[row] = value_or_zero(frame, from->rebound, lane);
    frame[to->restitution].lane[row] = frame[from->restitution].lane[lane];
    for (int k = 0; k < from->rows; k++) frame[to->arriving[k]].lane[row] = frame[from->arriving[k]].lane[lane];
}

static void take_points(void *context, const tp_batch *batch) {
    listing *l = context;
    const tp_crowd *crowd = l->near->crowd;
    const tp_crowd_kind *kind = batch->kind;
    tp_pack *frame = l->frame;
    for (int i = 0; i < batch->count; i++) {
        int row = batch->row[i];
        if (l->raised && value_or_zero(frame, kind->flags, i) > 0)
            tp_note_flags(frame[kind->flags].lane[i], row, l->raised);
        for (int index = 0; index < kind->n_points; index++) {
            const tp_kind_point *point = &kind->points[index];
            if (!is_wanted(frame, point, i)) continue;
            int place = l->found[row]++;
            if (l->only_counts || place >= crowd->room) continue;
            tp_near_point *fresh = &l->near->listed[row].at[place];
            fresh->kind = kind;
            fresh->pair = batch->pair[i];
            fresh->index = index;
            fresh->name = batch->name[i];
            if (kind->numbers && tp_has_siblings(crowd, fresh->pair)) fresh->site = batch->site[i];
            for (int k = TP_KEPT_NORMAL; k < TP_KEPT_NUMBERS; k++)
                fresh->kept[k] = value_or_zero(frame, point->kept[k], i);
            copy_block(frame, &crowd->pool[place], row, &point->block, i, first_column(crowd, fresh->pair));
        }
    }
}

static void sweep(listing *l, tp_lane_set lanes) {
    tp_sweep_rows(l->near->sweeper,
                  &(tp_sweep){l->frame, NULL, recall, take_points, l, l->near->manifolds, &l->faults.findings}, lanes);
}

tp_near_faults tp_near_list(tp_near *near, tp_pack *frame, tp_lane_set lanes, tp_lane_set raised[TP_FLAGS]) {
    listing l = {.near = near, .frame = frame, .raised = raised};
    TP_EACH_LANE (lane, lanes)
        if (!isfinite(frame[near->stepper->energy].lane[lane] + frame[near->stepper->speed].lane[lane]))
            l.faults.not_finite |= (tp_lane_set)1 << lane;
    sweep(&l, lanes & ~l.faults.not_finite);
    TP_EACH_LANE (lane, lanes) {
        bool fits = l.found[lane] <= near->crowd->room;
        near->listed[lane].count = fits ? l.found[lane] : 0;
        l.faults.no_room |= (tp_lane_set)!fits << lane;
    }
    return l.faults;
}

/* The points of a pair differ in no column. */
static bool are_alike(const point_list *a, const point_list *b) {
    if (a->count != b->count) return false;
    for (int i = 0; i < a->count; i++)
        if (a->at[i].pair != b->at[i].pair) return false;
    return true;
}

tp_lane_set tp_near_alike(const tp_near *near, tp_lane_set lanes) {
    int first = __builtin_ctz(lanes);
    tp_lane_set alike = (tp_lane_set)1 << first;
    TP_EACH_LANE (lane, lanes & ~alike)
        alike |= (tp_lane_set)are_alike(&near->listed[first], &near->listed[lane]) << lane;
    return alike;
}

static const tp_block *shape_block(tp_near *near, const tp_near_point *point, int place) {
    const tp_crowd *crowd = near->crowd;
    tp_block *block = &near->blocks[place];
    const int *shape = crowd->pairs[point->pair].shape;
    int first_side = crowd->shapes[shape[0]].body < crowd->shapes[shape[1]].body ? 0 : 1;
    block->rows = point->kind->points[point->index].block.rows;
    block->width = 0;
    for (int k = 0; k < 2; k++) {
        const tp_crowd_shape *side = &crowd->shapes[shape[first_side ^ k]];
        for (int j = 0; j < side->width; j++) block->velocity[block->width++] = side->first_velocity + j;
    }
    return block;
}

int tp_near_blocks(tp_near *near, tp_lane_set lanes, tp_listed *listed) {
    const point_list *list = &near->listed[__builtin_ctz(lanes)];
    for (int i = 0; i < list->count; i++) listed[i] = (tp_listed){shape_block(near, &list->at[i], i), lanes};
    return list->count;
}

tp_lane_set tp_near_widen(tp_near *near, tp_pack *frame, tp_lane_set lanes) {
    const tp_crowd *crowd = near->crowd;
    tp_lane_set widened = 0, grown = 0;
    tp_run(crowd->widen_leeways, frame);
    TP_EACH_LANE (lane, lanes) widened |= (tp_lane_set)(frame[crowd->widened].bits[lane] != 0) << lane;
    if (!widened) return 0;
    listing l = {.near = near, .frame = frame, .only_counts = true};
    sweep(&l, widened);
    TP_EACH_LANE (lane, widened) grown |= (tp_lane_set)(l.found[lane] > near->listed[lane].count) << lane;
    return grown;
}

/* The step left the point loaded and not sliding. */
static bool sticks(const tp_stepper *stepper, const tp_pack *frame, const tp_block *block, int lane) {
    double allowed = frame[stepper->scale].lane[lane] * frame[stepper->tolerance].lane[lane];
    bool still = block->rows > 1;
    for (int k = 1; still && k < block->rows; k++)
        still = fabs(tp_row_rate(block, k, frame, stepper->change, lane)) <= allowed;
    return still;
}

void tp_near_scale(tp_near *near, int lane, double factor) {
    for (int i = 0; i < near->remembered[lane].count; i++)
        for (int k = 0; k < 3; k++) near->remembered[lane].at[i].kept[TP_KEPT_IMPULSE + k] *= factor;
}

static void keep(tp_near *near, const tp_pack *frame, int lane, int first) {
    for (int i = 0; i < near->listed[lane].count; i++) {
        tp_near_point *point = &near->listed[lane].at[i];
        for (int k = 0, rows = point->kind->points[point->index].block.rows; k < 3; k++)
            point->kept[first + k] = k < rows ? frame[near->blocks[i].impulse + k].lane[lane] : 0;
    }
}

void tp_near_keep_impulses(tp_near *near, const tp_pack *frame, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes) keep(near, frame, (int)lane, TP_KEPT_IMPULSE);
}

void tp_near_remember(tp_near *near, const tp_pack *frame, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes) {
        point_list list = near->listed[lane];
        keep(near, frame, (int)lane, TP_KEPT_LOAD);
        for (int i = 0; i < list.count; i++) {
            tp_near_point *point = &list.at[i];
            point->sticks = near->tells_sticking && point->kept[TP_KEPT_LOAD] > 0 &&
                            sticks(near->stepper, frame, shape_block(near, point, i), (int)lane);
        }
        near->listed[lane] = near->remembered[lane];
        near->remembered[lane] = list;
    }
}

void tp_near_swap_loads(tp_near *near, int lane, double (*loads)[3]) {
    for (int i = 0; i < near->remembered[lane].count; i++)
        for (int k = 0; k < 3; k++) {
            double *kept = &near->remembered[lane].at[i].kept[TP_KEPT_LOAD + k], own = *kept;
            *kept = loads[i][k];
            loads[i][k] = own;
        }
}

const tp_near_point *tp_near_remembered(const tp_near *near, int lane, int *count) {
    *count = near->remembered[lane].count;
    return near->remembered[lane].at;
}
