/* One trial step of every lane. */
#include "ode/ode.h"
#include "ode/work.h"

#include <math.h>
#include <stdlib.h>

/* Time has stopped if it advances by less than this share of itself between two looks at it. */
static const double LEAST_PROGRESS = 1e-9;

void tp_ode_destroy_work(void *memory) {
    tp_ode_work *work = memory;
    if (work->hooks && work->client) work->hooks->destroy(work->client);
    if (work->satellite_hooks && work->satellites) work->satellite_hooks->destroy(work->satellites);
    free(work->peaks.frame);
    free(work->series.frame);
}

void *tp_ode_create_work(const void *data, const tp_compiler *compiler, tp_arena *arena) {
    const tp_ode *p = data;
    tp_ode_work *work = TP_TAKE(arena, tp_ode_work, 1);
    if (!work) return NULL;
    work->n_slots = tp_frame_size(compiler);
    work->events.changes = TP_TAKE(arena, tp_change, p->n_switches);
    work->matrix = TP_TAKE(arena, tp_pack, p->implicit.n * p->implicit.n_columns);
    work->woken = TP_TAKE(arena, tp_lane_set, p->n_wakes);
    work->signals = TP_TAKE(arena, double, p->plan->n_signals);
    work->hooks = p->client.hooks;
    if (work->hooks)
        work->peaks.client = work->series.client = work->client = work->hooks->create(p->client.data, arena);
    work->satellite_hooks = p->satellites.hooks;
    if (work->satellite_hooks)
        work->peaks.satellites = work->series.satellites = work->satellites =
            work->satellite_hooks->create(p->satellites.data, arena);
    work->awake = TP_TAKE(arena, int, p->implicit.n);
    work->side = TP_TAKE(arena, tp_pack, p->implicit.n);
    if (!arena->failed && (!p->n_extremes || tp_probes_create(p, &work->peaks, p->peaks, compiler, arena)) &&
        (!p->series || tp_probes_create(p, &work->series, p->series, compiler, arena)))
        return work;
    tp_ode_destroy_work(work);
    return NULL;
}

static void start_rows(const tp_ode *p, tp_ode_work *work, tp_lane_set fresh) {
    tp_events *events = &work->events;
    tp_progress *progress = &work->progress;
    events->bracketed &= ~fresh;
    events->eased &= ~fresh;
    events->retried &= ~fresh;
    events->missed &= ~fresh;
    events->passing &= ~fresh;
    work->untraced |= fresh;
    work->retesting &= ~fresh;
    work->implicit = p->implicit.n && !p->may_switch_method ? TP_ALL_LANES : work->implicit & ~fresh;
    TP_EACH_LANE (lane, fresh) {
        events->retries[lane] = events->misses[lane] = events->chatter[lane] = 0;
        events->changed_at[lane] = 0;
        work->next_point[lane] = 0;
        progress->due[progress->started[lane]] &= ~tp_lane_bit(lane);
        progress->due[progress->started[lane] = progress->phase] |= tp_lane_bit(lane);
        progress->time[lane] = 0;
    }
}

/* The contacts of a row that has ended would cost the others as much as their own. */
static void put_to_sleep(const tp_ode *p, tp_ode_work *work, tp_pack *frame, tp_lane_set idle) {
    TP_EACH_LANE (lane, idle & ~work->asleep)
        for (int i = 0; i < p->n_wakes; i++) frame[p->wake_slots[i]].bits[lane] = 0;
    work->asleep = idle;
}

void tp_ode_start_lanes(const tp_ode *p, tp_ode_work *work, tp_pack *frame, tp_lane_set fresh) {
    start_rows(p, work, fresh);
    /* Probes that wait may need what the client kept for the rows that have ended. */
    if (p->client.measure) tp_flush_probes(p, work);
    if (work->client) work->hooks->start(p->client.data, work->client, frame, fresh);
    if (work->satellites) work->satellite_hooks->start(work->satellites, fresh);
}

static void take_stages(const tp_ode *p, tp_ode_work *work, const tp_feed *feed) {
    if (work->implicit & feed->busy) {
        tp_take_mixed_stages(p, work, feed->frame, feed->busy);
        return;
    }
    for (int stage = 0; stage < p->method->n_stages; stage++) {
        const tp_program *fused = p->client.rates_need_refresh || work->sliding ? NULL : p->fused[stage];
        if (stage > 0 && work->satellites)
            work->satellite_hooks->load(work->satellites, feed->frame, feed->busy, stage - 1);
        if (stage > 0 && !fused) tp_run_rates(p, work, feed->frame, feed->busy);
        tp_run(fused ? fused : p->stage[stage], feed->frame);
    }
}

static void project(const tp_ode *p, tp_ode_work *work, tp_pack *frame) {
    if (p->project) tp_run(p->project, frame);
    if (!work->sliding) return;
    if (p->mixing.gauge) tp_refresh(p, work->client, frame, work->sliding, NULL);
    tp_mix(p, frame, work->sliding);
    tp_hold_on_levels(p, frame, work->sliding, false);
}

static void record(const tp_ode *p, tp_ode_work *work, const tp_feed *feed, int64_t lane, double now) {
    if (!(work->untraced & tp_lane_bit(lane)) && now <= work->traced_at[lane]) return;
    for (int i = 0; i < p->plan->n_signals; i++) work->signals[i] = feed->frame[p->trace_slot + i].lane[lane];
    feed->trace(feed->context, feed->rows[lane], now, work->signals);
    work->traced_at[lane] = now;
    work->untraced &= ~tp_lane_bit(lane);
}

static void trace(const tp_ode *p, tp_ode_work *work, const tp_feed *feed, tp_lane_set settled) {
    tp_run(p->trace, feed->frame);
    TP_EACH_LANE (lane, settled) record(p, work, feed, lane, feed->frame[p->end.slot].lane[lane]);
}

/* The state before a jump gets the last time before it, so that the times still rise. */
static void trace_before_jumps(const tp_ode *p, tp_ode_work *work, const tp_feed *feed) {
    tp_lane_set lanes = work->instant.triggered | work->instant.driven;
    if (lanes) tp_run(p->trace, feed->frame);
    TP_EACH_LANE (lane, lanes)
        if (feed->frame[p->step.slot].lane[lane] > 0)
            record(p, work, feed, lane, nextafter(feed->frame[p->end.slot].lane[lane], 0));
}

/* Lets the client refuse steps, and sorts the changes of the rest. Gives the lanes whose state may yet jump. */
static tp_lane_set vet(const tp_ode *p, tp_ode_work *work, const tp_feed *feed) {
    tp_lane_set undecided = work->hooks->vet(p->client.data, work->client, feed->frame, feed->busy);
    tp_lane_set standing = tp_flagged(p, feed->frame, p->accepted.slot);
    tp_instant *instant = &work->instant;
    instant->triggered = instant->driven = instant->jumped = instant->failed = 0;
    for (int i = 0; i < work->events.n_changes; i++) {
        tp_change *change = &work->events.changes[i];
        change->lanes &= standing;
        if (change->of->drives) *(change->of->is_trigger ? &instant->triggered : &instant->driven) |= change->lanes;
    }
    return undecided;
}

static tp_lane_set jump(const tp_ode *p, tp_ode_work *work, tp_feed *feed) {
    work->hooks->jump(p->client.data, work->client, feed, &work->instant);
    TP_EACH_LANE (lane, work->instant.jumped & ~work->instant.driven) work->events.chatter[lane] = 0;
    return work->instant.jumped & ~work->instant.driven;
}

static tp_lane_set changing_lanes(const tp_events *events) {
    tp_lane_set changing = 0;
    for (int i = 0; i < events->n_changes; i++) changing |= events->changes[i].lanes;
    return changing;
}

/* The lanes whose trial step is 0 and changes a switch: their state means nothing yet. */
static tp_lane_set still_settling(const tp_ode *p, const tp_events *events, const tp_pack *frame) {
    tp_lane_set settling = 0;
    TP_EACH_LANE (lane, changing_lanes(events))
        if (frame[p->step.slot].lane[lane] == 0) settling |= tp_lane_bit(lane);
    return settling;
}

static void refresh(const tp_ode *p, tp_pack *frame, tp_lane_set accepted) {
    tp_lane_set lanes = 0;
    TP_EACH_LANE (lane, accepted & ~tp_flagged(p, frame, p->unsettled.slot))
        if (frame[p->step.slot].lane[lane] == 0) lanes |= tp_lane_bit(lane);
    if (lanes) p->refresh(p->refresh_context, frame, lanes);
}

static void retire(const tp_ode *p, tp_feed *feed, int64_t lane, int reason) {
    feed->rows[lane]->steps = (int64_t)feed->frame[p->steps.slot].lane[lane];
    feed->retire(feed, (int)lane, reason);
}

static void retire_stalled(const tp_ode *p, tp_progress *progress, tp_feed *feed) {
    progress->phase = (progress->phase + 1) % TP_PROGRESS_PERIOD;
    TP_EACH_LANE (lane, progress->due[progress->phase] & feed->busy) {
        double now = feed->frame[p->start.slot].lane[lane];
        if (now - progress->time[lane] <= LEAST_PROGRESS * now) retire(p, feed, lane, p->stall_reason);
        progress->time[lane] = now;
    }
}

void tp_ode_step(const void *data, void *memory, tp_feed *feed, tp_lane_set fresh) {
    const tp_ode *p = data;
    tp_ode_work *work = memory;
    tp_pack *frame = feed->frame;
    if (fresh) tp_ode_start_lanes(p, work, frame, fresh);
    put_to_sleep(p, work, frame, ~feed->busy);
    work->sliding = p->mixing.count ? tp_sliding_lanes(p, frame) & feed->busy : 0;
    take_stages(p, work, feed);
    project(p, work, frame);
    tp_refresh_with_slopes(p, work->client, frame, feed->busy, NULL);
    if (work->satellites) work->satellite_hooks->load(work->satellites, frame, feed->busy, p->method->n_stages - 1);
    tp_mix(p, frame, work->sliding);
    tp_run(p->observe, frame);
    tp_lane_set undecided = work->satellites ? work->satellite_hooks->judge(work->satellites, frame, feed->busy) : 0;

    tp_lane_set passed = p->has_kinks ? tp_flagged(p, frame, p->accepted.slot) : 0;
    tp_locate_switches(p, &work->events, frame, feed->busy);
    if (p->has_kinks)
        tp_mind_kinks(p, &work->kinks, frame, feed->busy & ~(fresh | work->implicit | changing_lanes(&work->events)),
                      passed);
    bool may_jump = work->client && work->hooks->jump;
    if (may_jump) undecided |= vet(p, work, feed);
    tp_lane_set accepted = tp_flagged(p, frame, p->accepted.slot) & feed->busy;
    tp_queue_peaks(p, work, feed, accepted);
    tp_lane_set settling = p->series ? accepted & (undecided | still_settling(p, &work->events, frame)) : 0;
    if (p->series) tp_queue_series(p, work, feed, accepted & ~settling);
    if (may_jump && p->trace && feed->trace) trace_before_jumps(p, work, feed);
    tp_lane_set chattering = tp_apply_changes(p, &work->events, frame);
    if (may_jump)
        chattering &= ~jump(p, work, feed);
    else if (work->client)
        work->hooks->attend(p->client.data, work->client, frame, feed->busy);
    if (work->satellites) {
        tp_flush_probes(p, work);
        work->satellite_hooks->commit(work->satellites, frame, feed->busy);
    }
    if (p->refresh) refresh(p, frame, accepted);
    /* A change that leaves the equations alone may end the row at once, as `stop` can. */
    if (settling) tp_queue_series(p, work, feed, settling & ~tp_flagged(p, frame, p->unsettled.slot));
    if (settling && work->satellites) tp_flush_probes(p, work);
    if (p->trace && feed->trace) trace(p, work, feed, accepted & ~tp_flagged(p, frame, p->unsettled.slot));
    tp_pack advanced;
    if (work->implicit | work->retesting) p->kernels->copy(&advanced, frame + p->step.slot, frame + p->accepted.slot);
    tp_run(p->commit, frame);

    TP_EACH_LANE (lane, work->instant.failed) retire(p, feed, lane, work->instant.reason[lane]);
    TP_EACH_LANE (lane, tp_flagged(p, frame, p->over.slot) & feed->busy)
        retire(p, feed, lane, (int)frame[p->reason.slot].lane[lane]);
    TP_EACH_LANE (lane, chattering & feed->busy) retire(p, feed, lane, p->chatter_reason);
    retire_stalled(p, &work->progress, feed);
    if (p->may_switch_method) tp_choose_methods(p, work, feed, advanced.lane);
    tp_regroup(p, work, feed);
}

void tp_ode_flush(const void *data, void *work, tp_feed *feed) {
    (void)feed;
    tp_flush_probes(data, work);
}

/* The next trial is a step of 0, which evaluates the state afresh. */
void tp_ode_disturb(const void *data, void *memory, tp_feed *feed, int lane) {
    const tp_ode *p = data;
    tp_ode_work *work = memory;
    feed->frame[p->end.slot].lane[lane] = feed->frame[p->start.slot].lane[lane];
    feed->frame[p->step.slot].lane[lane] = 0;
    work->events.bracketed &= ~tp_lane_bit(lane);
    work->events.chatter[lane] = 0;
}
