/* A row's pairs take each of its trial steps with it. Each judges the step as a row of its own would, by its errors and
 * its switches, and the step stands only if all accept it. */
#include "penalty/crowd/pages.h"
#include "penalty/writer.h"

#include <math.h>
#include <string.h>

/* A step aims at this share of the longest that the list allows, which leaves room for speeding up. */
static const double OF_LONGEST = 0.8;

static void *create(const void *data, tp_arena *arena) {
    const tp_pair_crowd *crowd = data;
    const tp_model *model = crowd->model;
    tp_crowd_work *work = TP_TAKE(arena, tp_crowd_work, 1);
    if (!work) return NULL;
    work->crowd = crowd;
    work->numbers = TP_TAKE(arena, double, crowd->first_number[TP_TIMINGS]);
    work->totals = TP_TAKE(arena, double, tp_total_index(model->n_bodies + model->n_contacts + 1, 0));
    work->indentations = TP_TAKE(arena, double, model->n_contacts);
    work->envelopes = TP_TAKE(arena, tp_envelope, model->n_shapes);
    work->listed = TP_TAKE(arena, int, crowd->sorted->n_pairs);
    work->margins = TP_TAKE(arena, double, model->n_contacts);
    work->open_pages = TP_TAKE(arena, int, crowd->sorted->count);
    work->spare_frames = TP_TAKE(arena, tp_pack *, crowd->sorted->count);
    for (int k = 0; work->spare_frames && k < crowd->sorted->count; k++)
        work->spare_frames[k] = TP_TAKE(arena, tp_pack, tp_frame_size(crowd->kinds[k].compiler));
    return arena->failed ? NULL : work;
}

static void start(void *memory, tp_lane_set fresh) {
    tp_crowd_work *work = memory;
    TP_EACH_LANE (lane, fresh) tp_empty_row(&work->rows[lane]);
}

static void destroy(void *work) { start(work, TP_ALL_LANES); }

static void fill(tp_pack *pack, double value) {
    for (int lane = 0; lane < TP_LANES; lane++) pack->lane[lane] = value;
}

static void fill_mask(tp_pack *pack, tp_lane_set lanes) {
    for (int lane = 0; lane < TP_LANES; lane++) pack->bits[lane] = -(int64_t)(lanes >> lane & 1);
}

static double least_of(const tp_pack *pack, tp_lane_set lanes, double least) {
    TP_EACH_LANE (lane, lanes) least = tp_lesser(pack->lane[lane], least);
    return least;
}

static void set_clock(const tp_ode *rows, const tp_pack *frame, int64_t lane, const tp_ode *pairs, tp_pack *own) {
    fill(own + pairs->start.slot, frame[rows->start.slot].lane[lane]);
    fill(own + pairs->end.slot, frame[rows->end.slot].lane[lane]);
    fill(own + pairs->step.slot, frame[rows->step.slot].lane[lane]);
    fill(own + pairs->wish.slot, frame[rows->wish.slot].lane[lane]);
}

static tp_lane_set still_going(const tp_pair_crowd *crowd, const tp_pack *frame, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes)
        if (frame[crowd->failure.slot].lane[lane] != 0) lanes &= ~tp_lane_bit(lane);
    return lanes;
}

/* Those that matter within a step. At its end, every pair that is listed does. */
static tp_lane_set acting(const tp_pair_crowd *crowd, const tp_page *page) {
    return crowd->needs_nearest ? page->used : page->closed;
}

/* On the page's frame, or a copy. */
static void run_rates(const tp_pair_crowd *crowd, const tp_page *page, tp_pack *frame) {
    if (crowd->needs_nearest)
        tp_refresh(page->kind->ode, page->work->client, frame, page->used, NULL);
    else
        tp_refresh_rates(page->kind->ode, page->work->client, frame, page->used);
    tp_run(page->kind->ode->rates, frame);
}

static void load_row(tp_crowd_work *work, tp_pack *frame, int64_t lane, int stage, bool is_last) {
    tp_read_numbers(work, TP_AT_STAGE, frame, lane);
    tp_clear_totals(work, TP_AT_STAGE);
    TP_EACH_PAGE (page, &work->rows[lane]) {
        const tp_ode *ode = page->kind->ode;
        tp_lane_set lanes = is_last ? page->used : acting(work->crowd, page);
        if (!lanes) continue;
        if (stage == 0 || is_last) set_clock(work->crowd->ode, frame, lane, ode, page->frame);
        tp_run(ode->stage[stage], page->frame);
        tp_gather_inputs(work, TP_AT_STAGE, page, page->frame, lanes);
        run_rates(work->crowd, page, page->frame);
        tp_scatter_outputs(work, TP_AT_STAGE, page, page->frame, lanes);
    }
    tp_deliver_totals(work, TP_AT_STAGE, frame, lane);
}

/* Those of the step that ends now, into the work's. */
static void find_indentations(tp_crowd_work *work, const tp_crowd_row *row) {
    for (int c = 0; c < work->crowd->model->n_contacts; c++)
        work->indentations[c] = TP_INDENTATION_MEMORY * row->indentations[c];
    TP_EACH_PAGE (page, row)
        TP_EACH_LANE (own, page->closed) {
            double *peak = &work->indentations[page->pairs[own]->contact];
            *peak = tp_greater(page->frame[page->kind->depth_slot].lane[own], *peak);
        }
}

static void deliver_indentations(tp_crowd_work *work, tp_pack *frame, int64_t lane) {
    const tp_model *model = work->crowd->model;
    tp_pack *of_body = frame + work->crowd->indentation_slot;
    find_indentations(work, &work->rows[lane]);
    for (int b = 0; b < model->n_bodies; b++) of_body[b].lane[lane] = INFINITY;
    TP_EACH_PAGE (page, &work->rows[lane])
        TP_EACH_LANE (own, page->closed)
            for (int side = 0; side < 2 && page->frame[page->kind->depth_slot].lane[own] >= 0; side++) {
                double *least = &of_body[model->shapes[page->pairs[own]->shape[side]].body].lane[lane];
                *least = tp_lesser(work->indentations[page->pairs[own]->contact], *least);
            }
}

/* A slope follows the pair that has a greatest value, so this row's must be at hand again. */
static void recall_totals(tp_crowd_work *work, const tp_pack *frame, int64_t lane) {
    const tp_delivery *deliveries = work->crowd->deliveries[TP_AT_STAGE];
    for (int i = 0; work->crowd->is_observed && i < work->crowd->n_deliveries[TP_AT_STAGE]; i++)
        work->totals[deliveries[i].index] = frame[deliveries[i].slot].lane[lane];
    tp_read_numbers(work, TP_AT_END, frame, lane);
    tp_clear_totals(work, TP_AT_END);
}

static void find_dips(const tp_crowd_work *work, tp_crowd_row *row) {
    const bool *needs_nearest = work->crowd->needs_nearest;
    row->dip_time = INFINITY;
    TP_EACH_PAGE (page, row)
        TP_EACH_LANE (own, needs_nearest ? page->used : 0) {
            double nearest = work->totals[page->to[TP_OF_ITS_CONTACT][own] + tp_total_index(0, TP_MOST_NEARNESS)];
            if (needs_nearest[page->pairs[own]->contact] && page->frame[page->kind->dip_slot].lane[own] > nearest)
                row->dip_time = tp_lesser(page->frame[page->kind->dip_time_slot].lane[own], row->dip_time);
        }
}

static void observe_row(tp_crowd_work *work, tp_pack *frame, int64_t lane) {
    recall_totals(work, frame, lane);
    TP_EACH_PAGE (page, &work->rows[lane]) {
        if (!page->used) continue;
        tp_gather_inputs(work, TP_AT_END, page, page->frame, page->used);
        TP_EACH_LANE (own, page->closed)
            page->frame[page->kind->indentation_slot].lane[own] =
                TP_INDENTATION_MEMORY * work->rows[lane].indentations[page->pairs[own]->contact];
        if (!work->crowd->needs_nearest) tp_refresh(page->kind->ode, page->work->client, page->frame, page->used, NULL);
        tp_run(page->kind->ode->observe, page->frame);
        tp_scatter_outputs(work, TP_AT_END, page, page->frame, page->used);
    }
    tp_deliver_totals(work, TP_AT_END, frame, lane);
    deliver_indentations(work, frame, lane);
    find_dips(work, &work->rows[lane]);
}

/* Pairs join only in a step of 0, which starts their courses. */
static void load(void *memory, tp_pack *frame, tp_lane_set busy, int stage) {
    tp_crowd_work *work = memory;
    const tp_pair_crowd *crowd = work->crowd;
    bool is_last = stage == crowd->ode->method->n_stages - 1;
    tp_lane_set still = 0;
    TP_EACH_LANE (lane, busy)
        if (frame[crowd->ode->step.slot].lane[lane] == 0) still |= tp_lane_bit(lane);
    if (is_last) tp_run(crowd->envelop, frame);
    TP_EACH_LANE (lane, is_last ? still_going(crowd, frame, still) : 0)
        if (!work->rows[lane].neighbours.anchors || tp_drift_of(work, &work->rows[lane], frame, lane).has_strayed)
            frame[crowd->failure.slot].lane[lane] = tp_list_near_pairs(work, frame, lane);
    tp_lane_set lanes = still_going(crowd, frame, is_last ? busy : busy & ~still);
    if (lanes) tp_run(crowd->measure[TP_AT_STAGE], frame);
    TP_EACH_LANE (lane, lanes) load_row(work, frame, lane, stage, is_last);
    if (!is_last) return;
    tp_run(crowd->measure[TP_AT_END], frame);
    TP_EACH_LANE (lane, lanes) observe_row(work, frame, lane);
}

static tp_lane_set refusing(const tp_page *page) {
    return page->used & ~tp_flagged(page->kind->ode, page->frame, page->kind->ode->accepted.slot);
}

static void judge_row(tp_crowd_work *work, tp_pack *frame, int64_t lane) {
    const tp_ode *rows = work->crowd->ode;
    tp_crowd_row *row = &work->rows[lane];
    double *wish = &frame[rows->next_wish.slot].lane[lane], *cap = &frame[rows->cap.slot].lane[lane];
    bool passes = frame[rows->accepted.slot].bits[lane];
    TP_EACH_PAGE (page, row) {
        *wish = least_of(page->frame + page->kind->ode->next_wish.slot, page->used, *wish);
        passes &= !refusing(page);
    }
    row->drift = tp_drift_of(work, row, frame, lane);
    double h = frame[rows->step.slot].lane[lane];
    if (passes && h > row->drift.longest) *cap = OF_LONGEST * row->drift.longest;
    passes &= !(h > row->drift.longest);
    if (passes && row->dip_time < h) *cap = row->dip_time, passes = false;
    bool stands = passes;
    TP_EACH_PAGE (page, row) {
        if (!passes || !page->used) continue;
        tp_locate_switches(page->kind->ode, &page->work->events, page->frame, page->used);
        tp_lane_set retrying = refusing(page);
        *cap = least_of(page->frame + page->kind->ode->cap.slot, retrying, *cap);
        stands &= !retrying;
    }
    if (!stands) frame[rows->accepted.slot].bits[lane] = 0;
}

static tp_lane_set judge(void *memory, tp_pack *frame, tp_lane_set busy) {
    tp_crowd_work *work = memory;
    tp_lane_set still = 0;
    TP_EACH_LANE (lane, still_going(work->crowd, frame, busy)) {
        judge_row(work, frame, lane);
        if (frame[work->crowd->ode->step.slot].lane[lane] == 0) still |= tp_lane_bit(lane);
    }
    return still;
}

/* On copies of the pages, which must stay at the step's end. */
static void probe_row(tp_crowd_work *work, tp_pack *frame, int lane, const tp_crowd_row *row, tp_timing timing) {
    const tp_ode *rows = work->crowd->ode;
    tp_read_numbers(work, TP_AT_STAGE, frame, lane);
    if (timing == TP_AT_END) recall_totals(work, frame, lane);
    if (timing == TP_AT_STAGE) tp_clear_totals(work, timing);
    for (const tp_page *page = row->pages; row->n_pages && page < row->pages + row->n_pages; page++) {
        tp_lane_set lanes = acting(work->crowd, page);
        if (!lanes) continue;
        const tp_ode *ode = page->kind->ode;
        tp_pack *copy = work->spare_frames[page->kind - work->crowd->kinds];
        memcpy(copy, page->frame, (size_t)tp_frame_size(page->kind->compiler) * sizeof *copy);
        fill(copy + ode->step.slot, frame[rows->step.slot].lane[lane]);
        fill(copy + ode->fraction.slot, frame[rows->fraction.slot].lane[lane]);
        tp_run(ode->interpolate, copy);
        for (tp_timing known = TP_AT_STAGE; known <= timing; known++) tp_gather_inputs(work, known, page, copy, lanes);
        run_rates(work->crowd, page, copy);
        if (timing == TP_AT_END) tp_run(ode->peaks, copy);
        tp_scatter_outputs(work, timing, page, copy, lanes);
    }
    tp_deliver_totals(work, timing, frame, lane);
}

static void probe(void *memory, tp_pack *frame, int count, const int *rows, bool with_slopes) {
    tp_crowd_work *work = memory;
    tp_timing last = with_slopes && work->crowd->is_observed ? TP_AT_END : TP_AT_STAGE;
    for (tp_timing timing = TP_AT_STAGE; timing <= last; timing++) {
        tp_run(work->crowd->measure[timing], frame);
        for (int lane = 0; lane < count; lane++) probe_row(work, frame, lane, &work->rows[rows[lane]], timing);
    }
}

typedef struct family {
    const tp_pair_crowd *crowd;
    const tp_crowd_row *row;
    const tp_page *page;
} family;

static bool are_siblings(const tp_pair_crowd *crowd, const tp_listed_pair *a, const tp_listed_pair *b) {
    for (int side = 0; side < 2; side++)
        if (!tp_are_kin(crowd->solids, a->shape[side], b->shape[side])) return false;
    return a != b && crowd->kinds[a->kind].group->is_swapped == crowd->kinds[b->kind].group->is_swapped;
}

static bool next_sibling(const void *context, int64_t lane, int *cursor, tp_search_lane *found) {
    const family *f = context;
    while (*cursor < f->row->n_pages * TP_LANES) {
        const tp_page *page = &f->row->pages[*cursor / TP_LANES];
        int own = (*cursor)++ % TP_LANES;
        if (!page->kind->group || !(page->closed & tp_lane_bit(own))) continue;
        if (!are_siblings(f->crowd, f->page->pairs[lane], page->pairs[own])) continue;
        *found = (tp_search_lane){page->kind->ode->client.data, page->work->client, page->frame, own, NULL};
        tp_run(found->search->groups->measure, page->frame);
        return true;
    }
    return false;
}

/* Gives whether any switch has changed. The other pairs' searches for their own then start again. */
static bool apply_changes(const tp_pair_crowd *crowd, const tp_crowd_row *row, double wish, int *reason) {
    bool has_changed = false;
    TP_EACH_PAGE (page, row) {
        if (!page->used) continue;
        const tp_ode *ode = page->kind->ode;
        fill(page->frame + ode->next_wish.slot, wish);
        fill_mask(page->frame + ode->accepted.slot, page->used);
        has_changed |= page->work->events.n_changes > 0;
        if (tp_apply_changes(ode, &page->work->events, page->frame)) *reason = ode->chatter_reason;
    }
    TP_EACH_PAGE (page, row) {
        if (has_changed) page->work->events.bracketed = page->work->events.eased = 0;
        if (page->used && page->kind->group)
            tp_attend_to_lists(page->kind->ode->client.data, page->work->client, page->frame, page->used,
                               &(tp_siblings){next_sibling, &(family){crowd, row, page}});
    }
    return has_changed;
}

/* Gives a reason to fail the row, or 0. */
static int commit_page(tp_page *page, bool is_unsettled) {
    const tp_ode *ode = page->kind->ode;
    fill_mask(page->frame + ode->unsettled.slot, is_unsettled ? TP_ALL_LANES : 0);
    tp_run(ode->commit, page->frame);
    page->closed = 0;
    for (int i = 0; i < page->kind->n_points; i++)
        page->closed |= tp_flagged(ode, page->frame, page->kind->closed_slots[i]) & page->used;
    TP_EACH_LANE (lane, tp_flagged(ode, page->frame, ode->over.slot) & page->used)
        if (page->frame[ode->reason.slot].lane[lane] != 0) return (int)page->frame[ode->reason.slot].lane[lane];
    return 0;
}

/* A row that fails takes one more step of 0, whose checks see why. */
static void commit_row(tp_crowd_work *work, tp_pack *frame, int64_t lane) {
    const tp_pair_crowd *crowd = work->crowd;
    tp_crowd_row *row = &work->rows[lane];
    double *wish = &frame[crowd->ode->next_wish.slot].lane[lane], *cap = &frame[crowd->ode->cap.slot].lane[lane];
    int reason = 0;
    find_indentations(work, row);
    bool is_unsettled = apply_changes(crowd, row, *wish, &reason) && crowd->is_observed;
    is_unsettled |= row->drift.has_strayed || frame[crowd->ode->unsettled.slot].bits[lane];
    *cap = tp_lesser(OF_LONGEST * row->drift.next, *cap);
    TP_EACH_PAGE (page, row) {
        const tp_ode *ode = page->kind->ode;
        *wish = least_of(page->frame + ode->next_wish.slot, page->used, *wish);
        *cap = least_of(page->frame + ode->cap.slot, page->used, *cap);
        is_unsettled |= (tp_flagged(ode, page->frame, ode->unsettled.slot) & page->used) != 0;
    }
    TP_EACH_PAGE (page, row)
        if (page->used && !reason) reason = commit_page(page, is_unsettled);
    if (!is_unsettled) memcpy(row->indentations, work->indentations, (size_t)crowd->model->n_contacts * sizeof(double));
    row->fastest = row->drift.fastest;
    frame[crowd->failure.slot].lane[lane] = reason;
    if (is_unsettled || reason) frame[crowd->ode->unsettled.slot].bits[lane] = -1;
}

static void commit(void *memory, tp_pack *frame, tp_lane_set busy) {
    tp_crowd_work *work = memory;
    const tp_ode *rows = work->crowd->ode;
    TP_EACH_LANE (lane, still_going(work->crowd, frame, busy & tp_flagged(rows, frame, rows->accepted.slot)))
        commit_row(work, frame, lane);
}

const tp_satellite_hooks tp_crowd_hooks = {create, destroy, start, load, judge, probe, commit};
