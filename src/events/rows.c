/* The integrator's hooks: which rows have an event after a trial step, and when they go on by time steps. */
#include "events/features.h"

#include <float.h>

/* Events are too thick if so many of them come within so many time steps, twice, and no faster the second time: those
 * that accumulate will end by themselves. */
enum { THICK_EVENTS = 32, THICK_STEPS = 256 };
/* Time has stopped if so many events come within this share of a time step. */
enum { MOST_STALLS = 2000 };
static const double NO_TIME = 1e-3;
enum { FIRST_BURST = 4, LONGEST_BURST = 4096 };
/* A step below this share of a time step has collapsed, as it does where friction makes a force grow without bound. */
static const double COLLAPSE = 1e-7;
/* So have steps of which so many trials do not get as far as one time step. */
enum { CRAWLING_TRIALS = 256 };

static tp_cone_limits limits_of(const tp_rigid_system *system) {
    const tp_scene *scene = system->scene;
    int followers = tp_count_followers(scene);
    return (tp_cone_limits){scene->n_joint_rows + system->most_points, scene->n_joint_rows,
                            scene->n_velocities + followers,
                            .nodes = scene->model.n_bodies * (scene->model.dimensions - 1) + followers};
}

bool tp_events_use_blas(const tp_rigid_system *system) {
    tp_cone_limits limits = limits_of(system);
    limits.polygon = &(tp_facets){.count = system->scene->model.dimensions == 2 ? 2 : 8};
    return tp_cone_uses_blas(&limits);
}

static void destroy(void *memory) {
    tp_rigid_work *work = memory;
    tp_features_destroy(work->features);
    tp_problems_destroy(work->problems);
}

static void *create(const void *data, tp_arena *arena) {
    const tp_rigid_system *system = data;
    const tp_scene *scene = system->scene;
    tp_rigid_work *work = TP_TAKE(arena, tp_rigid_work, 1);
    if (!work) return NULL;
    *work = (tp_rigid_work){.system = system,
                            .cluster =
                                tp_cluster_create(scene->n_velocities, scene->n_joint_rows, system->most_points, arena),
                            .chain = tp_chain_create(scene->n_velocities, system->most_points, arena),
                            .features = system->sides ? tp_features_create(system, arena) : NULL,
                            .x = TP_TAKE(arena, double, scene->n_velocities),
                            .listed = TP_TAKE(arena, tp_listed_point, scene->n_points),
                            .left = TP_TAKE(arena, int, scene->n_points),
                            .parent = TP_TAKE(arena, int, scene->model.n_bodies),
                            .velocity_of = TP_TAKE(arena, int, scene->n_velocities),
                            .column_of = TP_TAKE(arena, int, scene->n_velocities),
                            .joint_of = TP_TAKE(arena, int, scene->n_joint_rows)};
    if (arena->failed) return NULL;
    work->problems = tp_problems_create(limits_of(system), scene->model.dimensions, scene->build->isa, arena);
    if (!work->problems) {
        arena->failed = true;
        return NULL;
    }
    work->problems->problem.driven = system->is_driven;
    return work;
}

static void start(const void *data, void *memory, tp_pack *frame, tp_lane_set fresh) {
    (void)data;
    tp_rigid_work *work = memory;
    work->pending |= fresh;
    work->fresh |= fresh;
    work->cleared &= ~fresh;
    work->stepping &= ~fresh;
    work->jolting &= ~fresh;
    TP_EACH_LANE (lane, fresh)
        work->pace[lane] = (tp_event_pace){.burst = FIRST_BURST, .last_span = INFINITY, .jolted_at = -1};
    if (work->features) work->lacks_memory = tp_features_start(work->features, frame, fresh);
}

static tp_lane_set vet(const void *data, void *memory, tp_pack *frame, tp_lane_set busy) {
    const tp_ode *ode = ((const tp_rigid_system *)data)->ode;
    tp_rigid_work *work = memory;
    if (work->features)
        tp_vet_features(work->features, frame,
                        busy & tp_lanes_with(work, frame, ode->accepted) &
                            ode->kernels->lanes_not_zero(frame + ode->step.slot));
    return work->pending;
}

static void fail(tp_instant *instant, tp_lane_set lanes, int reason) {
    TP_EACH_LANE (lane, lanes & ~instant->failed) instant->reason[lane] = reason;
    instant->failed |= lanes;
}

static void unsettle(const tp_rigid_work *work, tp_pack *frame, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes) tp_set_mask((tp_lane){frame, lane}, work->system->ode->unsettled, true);
}

/* Gives the lanes in which a pair that touches has changed. */
static tp_lane_set relist(tp_rigid_work *work, tp_pack *frame, tp_lane_set lanes, tp_instant *instant) {
    const tp_event_reasons *r = &work->system->reasons;
    fail(instant, work->lacks_memory, r->no_memory);
    work->lacks_memory = 0;
    tp_relisting found = tp_relist_features(work->features, frame, lanes & ~instant->failed, false);
    fail(instant, found.deep & work->fresh, r->starts_deep);
    fail(instant, found.deep, r->overlaps);
    fail(instant, found.no_room, r->no_room);
    unsettle(work, frame, found.changed);
    return found.upset;
}

static void start_stepping(tp_rigid_work *work, int64_t lane) {
    tp_event_pace *pace = &work->pace[lane];
    work->stepping |= tp_lane_bit(lane);
    pace->steps_left = pace->burst;
    if (pace->burst < LONGEST_BURST) pace->burst *= 2;
}

/* Counts an event, and gives false if time has stopped. */
static bool keep_pace(tp_rigid_work *work, tp_lane lane) {
    const tp_rigid_system *system = work->system;
    tp_event_pace *pace = &work->pace[lane.index];
    double now = *tp_at(lane, system->ode->end.slot), h = tp_time_step(system, lane);
    if (now - pace->stalled_at > NO_TIME * h) pace->stalls = 0, pace->stalled_at = now;
    if (!(work->stepping & tp_lane_bit(lane.index)) && ++pace->events >= THICK_EVENTS) {
        double span = now - pace->since;
        if (span >= THICK_STEPS * h)
            pace->burst = FIRST_BURST;
        else if (span >= pace->last_span || span < h || pace->burst > FIRST_BURST)
            start_stepping(work, lane.index);
        pace->last_span = span;
        pace->events = 0;
        pace->since = now;
    }
    return ++pace->stalls < MOST_STALLS;
}

/* Gives the lanes whose time step is over. */
static tp_lane_set end_time_steps(tp_rigid_work *work, tp_pack *frame, tp_lane_set lanes) {
    const tp_rigid_system *system = work->system;
    tp_lane_set ended = 0;
    TP_EACH_LANE (index, lanes & system->ode->kernels->lanes_not_zero(frame + system->until.slot)) {
        tp_lane lane = {frame, index};
        tp_event_pace *pace = &work->pace[index];
        double now = *tp_at(lane, system->ode->end.slot);
        *tp_at(lane, system->stepped.slot) += *tp_at(lane, system->ode->step.slot);
        if (now < *tp_at(lane, system->until.slot)) continue;
        ended |= tp_lane_bit(index);
        if (!(work->stepping & tp_lane_bit(index))) continue;
        pace->since = now;
        if (--pace->steps_left <= 0) work->stepping &= ~tp_lane_bit(index);
    }
    return ended;
}

static bool has_collapsed(tp_rigid_work *work, tp_lane lane, bool is_refused) {
    const tp_ode *ode = work->system->ode;
    tp_event_pace *pace = &work->pace[lane.index];
    if (++pace->trials < CRAWLING_TRIALS && !is_refused) return false;
    double h = tp_time_step(work->system, lane), now = *tp_at(lane, ode->start.slot), before = pace->tried_at;
    if (pace->trials < CRAWLING_TRIALS)
        return !(*tp_at(lane, ode->next_wish.slot) > tp_most(COLLAPSE * h, 64 * DBL_EPSILON * now));
    pace->trials = 0;
    pace->tried_at = now;
    /* A slip that never got under way may be creeping, which an event ends. */
    if (work->creeping & tp_lane_bit(lane.index)) work->pending |= tp_lane_bit(lane.index);
    return now - before < h;
}

/* Has the rows whose steps have collapsed take time steps, from their last good state. */
static void rescue(tp_rigid_work *work, tp_pack *frame, tp_lane_set lanes, tp_lane_set accepted, tp_instant *instant) {
    const tp_rigid_system *system = work->system;
    lanes &= tp_lanes_with(work, frame, system->has_listed) | tp_lanes_with(work, frame, system->has_lone);
    TP_EACH_LANE (index, lanes) {
        tp_lane lane = {frame, index};
        if (!has_collapsed(work, lane, !(accepted & tp_lane_bit(index)))) continue;
        if (++work->pace[index].stalls >= MOST_STALLS) fail(instant, tp_lane_bit(index), system->reasons.endless);
        *tp_at(lane, system->ode->next_wish.slot) = tp_time_step(system, lane);
        start_stepping(work, index);
        work->pending |= tp_lane_bit(index);
    }
}

/* The points of a row that has ended would cost the others as much as their own. */
static void clear_idle_lanes(tp_rigid_work *work, tp_pack *frame, tp_lane_set idle) {
    const tp_rigid_system *system = work->system;
    TP_EACH_LANE (index, idle & ~work->cleared) {
        tp_lane lane = {frame, index};
        for (int i = 0; i < system->scene->n_points; i++) {
            tp_expr is_used = system->scene->points[i].touch.is_used;
            tp_open_point(&system->points[i], lane);
            *tp_at(lane, system->points[i].offset.slot) = INFINITY;
            if (is_used) frame[is_used->input.index].bits[index] = 0;
        }
        tp_set_mask(lane, system->has_listed, false);
        tp_set_mask(lane, system->has_lone, false);
    }
    work->cleared = idle;
}

static void jump(const void *data, void *memory, tp_feed *feed, tp_instant *instant) {
    const tp_rigid_system *system = data;
    tp_rigid_work *work = memory;
    tp_pack *frame = feed->frame;
    clear_idle_lanes(work, frame, ~feed->busy);
    tp_lane_set accepted = feed->busy & tp_lanes_with(work, frame, system->ode->accepted);
    /* While other switches change, a drive may not yet be where they will put it. */
    tp_lane_set ready = accepted & ~instant->driven, own = instant->triggered | end_time_steps(work, frame, accepted);
    if (work->features) own |= relist(work, frame, ready, instant);
    own |= work->stale & system->ode->kernels->lanes_not_zero(frame + system->ode->step.slot);
    own &= ready;
    TP_EACH_LANE (index, own & ~work->fresh)
        if (!keep_pace(work, (tp_lane){frame, index})) fail(instant, tp_lane_bit(index), system->reasons.endless);
    tp_lane_set lanes = (own | (work->pending & ready)) & ~instant->failed;
    TP_EACH_LANE (index, lanes) frame[system->until.slot].lane[index] = 0;
    if (lanes) tp_take_events(work, feed, lanes, instant);
    /* Time steps are for points that stay in touch. */
    TP_EACH_LANE (index, lanes & work->stepping & ~work->pending)
        if (frame[system->until.slot].lane[index] == 0) work->stepping &= ~tp_lane_bit(index);
    work->pending |= instant->driven;
    rescue(work, frame, feed->busy, accepted, instant);
    unsettle(work, frame, (work->pending & feed->busy) | instant->failed);
    instant->jumped = own;
}

const tp_ode_hooks tp_rigid_hooks = {create,
                                     destroy,
                                     start,
                                     .refresh = tp_refresh_forces,
                                     .conclude = tp_conclude_forces,
                                     .vet = vet,
                                     .jump = jump,
                                     .differentiate = tp_differentiate_forces};
