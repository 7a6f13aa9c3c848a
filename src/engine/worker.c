/* Keeping one thread's lanes full. Rows are set up a pack at a time in one frame, move one by one into the analysis'
 * lanes as those fall idle, and gather in a third frame, where their outputs are worked out a pack at a time. */
#include "engine/internal.h"
#include "plan/live_lanes.h"
#include "sampling/derived.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

/* How often a worker hands over its finished rows and asks whether to go on [s], however slow its steps. */
static const double REPORT_INTERVAL = 0.02;
enum { MOST_STEPS_A_GLANCE = 64 };

typedef struct queue {
    tp_pack *frame;
    tp_row *rows[TP_LANES];
    int count;
    const int *slots; /* what a row takes out of `waiting`, or into `ended` */
    int n_slots;
} queue;

struct tp_worker {
    tp_feed feed; /* first, so that a feed is its worker */
    const tp_engine *engine;
    const tp_row_stream *stream;
    tp_arena arena;
    void *work;
    const tp_deriver *deriver;
    tp_rest_work *rest; /* NULL unless rows start at rest */
    queue waiting, ended;
    int next_waiting;
    bool exhausted;
    int64_t steps, busy_lane_steps;
    double glanced, reported; /* times of the last look at the clock, and of the last report [s] */
    int steps_a_glance, steps_to_glance;
};

/* One NaN for all, whatever sign and payload the arithmetic gave it. */
static double canonical(double x) { return isnan(x) ? NAN : x; }

static void fill_outputs(const tp_worker *worker, tp_row *row, int lane) {
    const tp_engine *engine = worker->engine;
    const tp_plan *plan = engine->build.plan;
    const tp_pack *frame = worker->ended.frame;
    if (!row->reason) row->reason = (int)frame[engine->unusable_slot].lane[lane];
    row->outcome = engine->build.reasons[row->reason].outcome;
    double *outputs = tp_row_outputs(plan, row), *series = outputs + plan->n_outputs;
    for (int i = 0; i < plan->n_outputs; i++)
        outputs[i] = row->reason ? NAN : canonical(frame[engine->output_slot + i].lane[lane]);
    for (int64_t i = 0; i < plan->n_series * plan->n_times; i++) series[i] = row->reason ? NAN : canonical(series[i]);
    for (int i = 0; i < plan->n_margins; i++)
        row->values[tp_first_margin(plan) + i] =
            row->reason ? NAN : canonical(frame[engine->output_slot + plan->n_outputs + i].lane[lane]);
    row->residual = canonical(row->residual);
}

void tp_worker_hand_over(tp_worker *worker) {
    const tp_engine *engine = worker->engine;
    const tp_plan *plan = engine->build.plan;
    queue *ended = &worker->ended;
    if (engine->driver->flush) engine->driver->flush(engine->compiled.data, worker->work, &worker->feed);
    if (!ended->count) return;
    for (int i = 0; i < plan->n_outputs; i++) {
        int slot = engine->compiled.deferred_slot[i];
        for (int lane = 0; slot >= 0 && lane < ended->count; lane++)
            ended->frame[slot].lane[lane] = tp_row_outputs(plan, ended->rows[lane])[i];
    }
    tp_run_lanes(engine->conclude, ended->frame, tp_first_lanes(ended->count));
    for (int lane = 0; lane < ended->count; lane++) fill_outputs(worker, ended->rows[lane], lane);
    worker->stream->finish(worker->stream->context, ended->rows, ended->count);
    ended->count = 0;
}

static void end_row(tp_worker *worker, tp_row *row, int reason) {
    row->reason = reason;
    worker->ended.rows[worker->ended.count++] = row;
    if (worker->ended.count == TP_LANES) tp_worker_hand_over(worker);
}

static void retire(tp_feed *feed, int lane, int reason) {
    tp_worker *worker = (tp_worker *)feed;
    queue *ended = &worker->ended;
    tp_copy_lane(ended->frame, ended->count, feed->frame, lane, ended->slots, ended->n_slots);
    feed->busy &= ~((tp_lane_set)1 << lane);
    end_row(worker, feed->rows[lane], reason);
}

static void start_record(const tp_worker *worker, tp_row *row, int lane) {
    const tp_plan *plan = worker->engine->build.plan;
    const tp_pack *parameters = worker->waiting.frame + worker->engine->parameter_slot;
    row->steps = 0;
    row->residual = NAN;
    for (int i = 0; i < plan->n_varying; i++) row->values[i] = canonical(parameters[i].lane[lane]);
    double *results = tp_row_outputs(plan, row);
    for (int64_t i = 0; i < plan->n_outputs + plan->n_series * plan->n_times; i++) results[i] = NAN;
}

static void claim_pack(tp_worker *worker) {
    const tp_engine *engine = worker->engine;
    queue *waiting = &worker->waiting;
    worker->next_waiting = 0;
    waiting->count = worker->stream->claim(worker->stream->context, waiting->rows, TP_LANES);
    worker->exhausted = waiting->count == 0;
    if (worker->exhausted) return;
    int64_t indices[TP_LANES];
    for (int lane = 0; lane < TP_LANES; lane++) indices[lane] = waiting->rows[lane < waiting->count ? lane : 0]->index;
    tp_sampler_draw(engine->sampler, worker->stream->proposals, indices, waiting->frame + engine->draw_slot);
    tp_derive(worker->deriver, waiting->frame + engine->draw_slot, waiting->count);
    tp_set_live_lanes(waiting->frame, tp_first_lanes(waiting->count));
    tp_run(tp_setup_program(engine->build.compiler), waiting->frame);
    if (worker->rest) tp_find_equilibrium(worker->rest, waiting->frame, waiting->count);
    for (int lane = 0; lane < waiting->count; lane++) start_record(worker, waiting->rows[lane], lane);
}

/* Returns after a pack of invalid rows even if lanes stay idle, so that a study full of them can be stopped. */
static tp_lane_set refill(tp_feed *feed) {
    tp_worker *worker = (tp_worker *)feed;
    queue *waiting = &worker->waiting;
    tp_lane_set fresh = 0;
    tp_lane_set all = TP_ALL_LANES & ~worker->engine->compiled.unused_lanes;
    for (int invalid = 0; feed->busy != all && invalid < TP_LANES && !worker->exhausted;) {
        if (worker->next_waiting == waiting->count) {
            claim_pack(worker);
            continue;
        }
        int from = worker->next_waiting++, lane = __builtin_ctz(~feed->busy);
        int reason = (int)waiting->frame[worker->engine->invalid_slot].lane[from];
        if (reason) {
            end_row(worker, waiting->rows[from], reason);
            invalid++;
            continue;
        }
        tp_copy_lane(feed->frame, lane, waiting->frame, from, waiting->slots, waiting->n_slots);
        feed->rows[lane] = waiting->rows[from];
        feed->busy |= (tp_lane_set)1 << lane;
        fresh |= (tp_lane_set)1 << lane;
    }
    return fresh;
}

/* Looks at the clock after every step while steps are slow, and seldom while they are fast. */
static bool may_go_on(tp_worker *worker) {
    if (--worker->steps_to_glance > 0) return true;
    double now = tp_seconds();
    if (now - worker->glanced > REPORT_INTERVAL / 8)
        worker->steps_a_glance = 1;
    else if (worker->steps_a_glance < MOST_STEPS_A_GLANCE)
        worker->steps_a_glance *= 2;
    worker->steps_to_glance = worker->steps_a_glance;
    worker->glanced = now;
    if (now - worker->reported < REPORT_INTERVAL) return true;
    worker->reported = now;
    tp_worker_hand_over(worker);
    return !worker->stream->proceed || worker->stream->proceed(worker->stream->context);
}

tp_feed *tp_worker_attach(tp_worker *worker, const tp_row_stream *stream) {
    tp_feed *feed = &worker->feed;
    worker->stream = stream;
    worker->waiting.count = worker->next_waiting = 0;
    worker->exhausted = false;
    worker->steps_a_glance = worker->steps_to_glance = 1;
    worker->glanced = worker->reported = tp_seconds();
    feed->busy = 0;
    feed->context = stream->context;
    feed->trace = stream->trace;
    feed->problem = stream->problem;
    feed->explain = stream->explain;
    return feed;
}

void tp_worker_step(tp_worker *worker, tp_lane_set fresh) {
    worker->steps++;
    worker->busy_lane_steps += __builtin_popcount(worker->feed.busy);
    tp_set_live_lanes(worker->feed.frame, worker->feed.busy);
    worker->engine->driver->step(worker->engine->compiled.data, worker->work, &worker->feed, fresh);
}

void tp_worker_disturb(tp_worker *worker, int lane) {
    const tp_engine *engine = worker->engine;
    if (engine->driver->disturb) engine->driver->disturb(engine->compiled.data, worker->work, &worker->feed, lane);
}

double tp_worker_deferred_signal(tp_worker *worker, int signal) {
    const tp_engine *engine = worker->engine;
    if (!engine->compiled.deferred_signal) return NAN;
    return engine->compiled.deferred_signal(engine->compiled.data, worker->work, &worker->feed, signal);
}

tp_status tp_worker_run(tp_worker *worker, const tp_row_stream *stream, tp_error *err) {
    tp_feed *feed = tp_worker_attach(worker, stream);
    while (feed->busy || !worker->exhausted) {
        tp_lane_set fresh = refill(feed);
        if (feed->busy) tp_worker_step(worker, fresh);
        if (!may_go_on(worker)) return tp_fail(err, TP_ERR_INTERRUPTED, "interrupted");
    }
    tp_worker_hand_over(worker);
    return TP_OK;
}

tp_status tp_worker_create(const tp_engine *engine, tp_worker **worker, tp_error *err) {
    const tp_compiler *compiler = engine->build.compiler;
    tp_worker *made = *worker = calloc(1, sizeof *made);
    if (!made) return tp_out_of_memory(err);
    made->engine = engine;
    made->feed = (tp_feed){.frame = tp_frame_create(compiler), .refill = refill, .retire = retire};
    made->waiting.frame = tp_frame_create(compiler);
    made->waiting.slots = tp_load_slots(compiler, &made->waiting.n_slots);
    made->ended.frame = tp_frame_create(compiler);
    made->ended.slots = tp_read_slots(engine->conclude, &made->ended.n_slots);
    made->deriver = tp_deriver_create(engine->build.plan, &made->arena);
    made->work = engine->driver->create(engine->compiled.data, compiler, &made->arena);
    if (engine->equilibrium) made->rest = tp_rest_work_create(engine->equilibrium, &made->arena);
    bool has_frames = made->feed.frame && made->waiting.frame && made->ended.frame;
    if (has_frames && made->deriver && made->work && (made->rest || !engine->equilibrium)) return TP_OK;
    tp_worker_destroy(made);
    *worker = NULL;
    return tp_out_of_memory(err);
}

void tp_worker_destroy(tp_worker *worker) {
    if (!worker) return;
    if (worker->work && worker->engine->driver->destroy) worker->engine->driver->destroy(worker->work);
    tp_rest_work_destroy(worker->rest);
    free(worker->feed.frame);
    free(worker->waiting.frame);
    free(worker->ended.frame);
    tp_arena_free(&worker->arena);
    free(worker);
}

double tp_worker_occupancy(const tp_worker *worker) {
    return worker->steps ? (double)worker->busy_lane_steps / ((double)worker->steps * TP_LANES) : 0;
}
