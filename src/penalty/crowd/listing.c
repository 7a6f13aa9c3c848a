/* Seating each row's near pairs in its pages, and how long a step their list allows. */
#include "mechanics/lists.h"
#include "ode/ode.h"
#include "penalty/crowd/pages.h"
#include "plan/live_lanes.h"

#include <math.h>
#include <stdlib.h>

/* The skin, as a share of the typical radius. Less lists fewer pairs, and more allows longer steps. */
static const double SKIN = 0.4;
/* What a thread's pages should take at most [bytes], and about the pairs that a shape lists in a pile. */
static const double MOST_BYTES = 1 << 29, PAIRS_IN_A_PLANE = 5, PAIRS_IN_SPACE = 12;

tp_lane_set tp_lanes_beyond_memory(const tp_pair_crowd *crowd) {
    double slots = 0;
    const tp_kinds *sorted = crowd->sorted;
    for (int p = 0; p < sorted->n_pairs; p++) slots += tp_frame_size(crowd->kinds[sorted->pairs[p].kind].compiler);
    double listed = crowd->model->n_shapes * (crowd->model->dimensions == 2 ? PAIRS_IN_A_PLANE : PAIRS_IN_SPACE);
    double rows = MOST_BYTES / (tp_lesser(listed / sorted->n_pairs, 1) * slots * sizeof(double));
    return rows < TP_LANES ? (tp_lane_set)((uint64_t)TP_ALL_LANES << (int)tp_greater(rows, 1)) : 0;
}

/* A step starts with each shape within half a skin of its anchor, so it may take each as far again. A speed is greatest
 * at an end of a step in free flight, and error control resolves any other. */
tp_drift tp_drift_of(const tp_crowd_work *work, const tp_crowd_row *row, const tp_pack *frame, int64_t lane) {
    const tp_pair_crowd *crowd = work->crowd;
    tp_read_envelopes(crowd->envelopes, frame, lane, work->envelopes);
    double moved = tp_straying_of(&row->neighbours, work->envelopes).reach,
           room = frame[crowd->skin.slot].lane[lane] / 2, fastest = 0;
    for (int i = 0; i < crowd->model->n_shapes; i++)
        fastest = tp_greater(frame[crowd->speed_slot + i].lane[lane], fastest);
    double h = frame[crowd->ode->step.slot].lane[lane], mean = h > 0 && moved < INFINITY ? (moved - room) / h : 0;
    return (tp_drift){moved >= room && moved < INFINITY, room / tp_greater(mean, tp_greater(row->fastest, fastest)),
                      room / fastest, fastest};
}

/* While a list holds, a gap changes by two skins at most. So the nearest pair stays among those within four of it. */
static void find_margins(tp_crowd_work *work, double skin) {
    const tp_pair_crowd *crowd = work->crowd;
    const bool *needs_nearest = crowd->needs_nearest;
    for (int c = 0; c < crowd->model->n_contacts; c++)
        work->margins[c] = needs_nearest && needs_nearest[c] ? INFINITY : 2 * skin;
    for (int p = 0; needs_nearest && p < crowd->sorted->n_pairs; p++) {
        const tp_listed_pair *pair = &crowd->sorted->pairs[p];
        if (!needs_nearest[pair->contact]) continue;
        double gap = tp_most_gap(&work->envelopes[pair->shape[0]], &work->envelopes[pair->shape[1]]);
        work->margins[pair->contact] = tp_lesser(tp_greater(gap, 0) + 4 * skin, work->margins[pair->contact]);
    }
}

void tp_empty_row(tp_crowd_row *row) {
    for (int i = 0; i < row->n_pages; i++) tp_ode_destroy_work(row->pages[i].work);
    tp_arena_free(&row->arena);
    *row = (tp_crowd_row){0};
}

static bool begin_row(const tp_crowd_work *work, tp_crowd_row *row, const tp_pack *frame, int64_t lane) {
    const tp_pair_crowd *crowd = work->crowd;
    const tp_kinds *sorted = crowd->sorted;
    row->pages = TP_TAKE(&row->arena, tp_page, 0);
    row->is_seated = TP_TAKE(&row->arena, uint64_t, sorted->n_pairs / 64 + 1);
    row->indentations = TP_TAKE(&row->arena, double, crowd->model->n_contacts);
    row->solids = TP_TAKE(&row->arena, const tp_solid *, crowd->solids->count);
    for (int s = 0; row->solids && s < crowd->solids->count; s++) {
        const tp_scene_solid *solid = &crowd->solids->of[s];
        if (!solid->parts) continue;
        row->solids[s] =
            solid->same ? solid->same : tp_solid_of_row(solid, crowd->model->dimensions, frame, lane, &row->arena);
        if (!row->solids[s]) return false;
    }
    row->neighbours = (tp_neighbours){sorted->n_shapes, sorted->n_pairs, sorted->pairs,
                                      TP_TAKE(&row->arena, tp_envelope, sorted->n_shapes), .listed = work->listed};
    return !row->arena.failed;
}

/* The first page of the kind with a free lane, which is made if there is none. NULL without memory. */
static tp_page *page_for(tp_crowd_work *work, tp_crowd_row *row, int index) {
    const tp_pair_system *kind = &work->crowd->kinds[index];
    for (int *open = &work->open_pages[index]; *open < row->n_pages; ++*open)
        if (row->pages[*open].kind == kind && row->pages[*open].used != TP_ALL_LANES) return &row->pages[*open];
    tp_page *pages = tp_arena_grow(&row->arena, row->pages, (size_t)row->n_pages, sizeof *pages);
    tp_pack *frame = TP_TAKE(&row->arena, tp_pack, tp_frame_size(kind->compiler));
    tp_ode_work *own = pages && frame ? tp_ode_create_work(kind->ode, kind->compiler, &row->arena) : NULL;
    if (!own) return NULL;
    row->pages = pages;
    pages[row->n_pages] = (tp_page){.kind = kind, .frame = frame, .work = own};
    return &pages[row->n_pages++];
}

static void seat(const tp_pair_crowd *crowd, tp_page *page, const tp_listed_pair *pair) {
    const tp_model *model = crowd->model;
    int lane = __builtin_ctzll(~(uint64_t)page->used);
    page->used |= tp_lane_bit(lane);
    tp_set_live_lanes(page->frame, page->used);
    page->fresh |= tp_lane_bit(lane);
    page->pairs[lane] = pair;
    for (int which = 0; which < TP_PAIR_SOURCES; which++)
        for (tp_timing timing = 0; timing < TP_TIMINGS; timing++)
            page->from[timing][which][lane] =
                crowd->first_of_source[tp_source_of(crowd->sorted, pair, page->kind->group != NULL, which)][timing];
    const int owners[TP_PAIR_TARGETS] = {model->shapes[pair->shape[0]].body, model->shapes[pair->shape[1]].body,
                                         model->n_bodies + pair->contact, model->n_bodies + model->n_contacts};
    for (int target = 0; target < TP_PAIR_TARGETS; target++) page->to[target][lane] = tp_total_index(owners[target], 0);
}

static void lend_solids(const tp_pair_crowd *crowd, const tp_crowd_row *row, const tp_page *page, int64_t lane) {
    tp_side sides[2];
    for (int side = 0; side < 2; side++) {
        int shape = page->pairs[lane]->shape[side ^ page->kind->group->is_swapped];
        int solid = crowd->solids->shapes[shape].solid;
        sides[side] = (tp_side){.solid = solid < 0 ? NULL : row->solids[solid], .region = shape};
    }
    tp_lists_lend(page->work->client, lane, sides);
}

/* Loads the fresh lanes as the engine loads rows. Gives a reason, or 0. */
static int set_up(tp_crowd_work *work, const tp_crowd_row *row, tp_page *page) {
    const tp_pair_system *kind = page->kind;
    tp_pack *spare = work->spare_frames[kind - work->crowd->kinds];
    int count = 0, reason = 0;
    const int *slots = tp_load_slots(kind->compiler, &count);
    tp_gather_inputs(work, TP_AT_SET_UP, page, spare, page->fresh);
    tp_run_lanes(kind->set_up, spare, page->fresh);
    TP_EACH_LANE (lane, page->fresh) {
        tp_copy_lane(page->frame, (int)lane, spare, (int)lane, slots, count);
        if (kind->group) lend_solids(work->crowd, row, page, lane);
        if (!reason) reason = (int)spare[kind->invalid_slot].lane[lane];
    }
    tp_ode_start_lanes(kind->ode, page->work, page->frame, page->fresh);
    page->fresh = 0;
    return reason;
}

static int compare_indices(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void unseat_far_pairs(tp_crowd_row *row) {
    const tp_neighbours *near = &row->neighbours;
    TP_EACH_PAGE (page, row)
        TP_EACH_LANE (own, page->used) {
            int p = (int)(page->pairs[own] - near->pairs);
            if (bsearch(&p, near->listed, (size_t)near->count, sizeof p, compare_indices)) continue;
            row->is_seated[p / 64] &= ~((uint64_t)1 << p % 64);
            page->closed &= page->used &= ~tp_lane_bit(own);
            tp_set_live_lanes(page->frame, page->used);
            for (int i = 0; i < page->kind->ode->n_wakes; i++)
                page->frame[page->kind->ode->wake_slots[i]].bits[own] = 0;
        }
}

int tp_list_near_pairs(tp_crowd_work *work, tp_pack *frame, int64_t lane) {
    const tp_pair_crowd *crowd = work->crowd;
    tp_crowd_row *row = &work->rows[lane];
    tp_neighbours *near = &row->neighbours;
    if (!near->anchors && !begin_row(work, row, frame, lane)) return crowd->memory_reason;
    tp_read_envelopes(crowd->envelopes, frame, lane, work->envelopes);
    double skin = frame[crowd->skin.slot].lane[lane] = SKIN * tp_typical_radius(work->envelopes, near->n_shapes);
    find_margins(work, skin);
    tp_list_neighbours(near, work->envelopes, work->margins);
    unseat_far_pairs(row);
    for (int k = 0; k < crowd->sorted->count; k++) work->open_pages[k] = 0;
    for (int i = 0; i < near->count; i++) {
        int p = near->listed[i];
        if (row->is_seated[p / 64] >> p % 64 & 1) continue;
        tp_page *page = page_for(work, row, near->pairs[p].kind);
        if (!page) return crowd->memory_reason;
        seat(crowd, page, &near->pairs[p]);
        row->is_seated[p / 64] |= (uint64_t)1 << p % 64;
    }
    tp_read_numbers(work, TP_AT_SET_UP, frame, lane);
    int reason = 0;
    TP_EACH_PAGE (page, row)
        if (page->fresh && !reason) reason = set_up(work, row, page);
    return reason;
}
