#include "rigid/timestep.h"

#include "mechanics/resting.h"
#include "rigid/record.h"
#include "rigid/step/tracing.h"
#include "rigid/tally.h"

#include <math.h>
#include <string.h>

/* The slot `verdict` holds one of these, or the reason why the row failed. */
enum { FINISHED = -1, GOES_ON = 0 };

typedef struct timestep {
    const tp_plan *plan;
    const tp_stepper *stepper;
    tp_recorder recorder;
    const tp_program *observe, *trace;
    /* NULL, or signals that a session works out only when they are asked for. */
    const tp_program *trace_nearest, *trace_shared;
    int verdict, jammed, signals;
    bool *follows_shares, *is_of_nearest; /* of each traced signal */
} timestep;

typedef struct timestep_work {
    tp_step_work *step;
    tp_tally *tally;           /* NULL unless the scene is crowded */
    const tp_slotter *slotter; /* NULL unless it has slots */
    bool watches_witness;      /* after every step, and not only at the end */
    double *signals;
    int traced_lane;
    bool lacks_shares; /* the signals that follow them are yet to be worked out */
    int64_t next_time[TP_LANES];
} timestep_work;

static tp_expr verdict_of(tp_scene *scene, const tp_stepper *stepper, const tp_step_results *results,
                          tp_map *observer) {
    tp_expr stop = tp_map_get(observer, scene->build->plan->analysis.stop), size = tp_like(results->step, 0);
    for (int i = 0; i < scene->n_positions + scene->n_velocities; i++) size = tp_add(size, tp_abs(scene->state[i]));
    tp_expr over = stop ? tp_or(results->ended, stop) : results->ended;
    tp_expr normal = tp_select(over, tp_like(size, FINISHED), tp_like(size, GOES_ON));
    tp_expr stalled = tp_truth(tp_slot(scene->build->compiler, results->jammed, TP_PER_STEP));
    tp_expr reads_shares = tp_or(results->reads_shares, tp_or(over, stalled));
    normal = tp_select(tp_and(tp_truth(results->unshared), reads_shares), results->unshared, normal);
    for (int f = scene->model.n_forces - 1; f >= 0; f--) {
        tp_check check = tp_element_check(scene, f);
        normal = tp_select(check.broken, tp_like(size, check.reason), normal);
    }
    tp_check rest = tp_rest_check(scene, &results->response);
    normal = tp_select(rest.broken, tp_like(size, rest.reason), normal);
    for (int c = scene->model.n_contacts - 1; c >= 0; c--) {
        tp_check check = tp_preload_check(scene, &results->response, c);
        normal = tp_select(check.broken, tp_like(size, check.reason), normal);
    }
    for (int i = results->response.n_checks - 1; i >= 0; i--)
        normal =
            tp_select(results->response.checks[i].broken, tp_like(size, results->response.checks[i].reason), normal);
    tp_expr trouble = stepper->own_states ? stepper->own_states->trouble : NULL;
    if (trouble) normal = tp_select(tp_truth(trouble), trouble, normal);
    return tp_select(tp_is_finite(size), normal, tp_like(size, stepper->reasons.not_finite));
}

/* The signals stay NaN if no shares are found. */
static void trace_shares(const timestep *analysis, timestep_work *work, tp_pack *frame) {
    if (!work->lacks_shares) return;
    work->lacks_shares = false;
    if (!tp_show_shares(work->step)) return;
    if (work->tally) tp_tally_forces(work->tally, tp_step_near(work->step), frame, work->traced_lane);
    tp_run(analysis->trace_shared ? analysis->trace_shared : analysis->trace, frame);
    for (int i = 0; i < analysis->plan->n_signals; i++)
        if (analysis->follows_shares[i]) work->signals[i] = frame[analysis->signals + i].lane[work->traced_lane];
    tp_hide_shares(work->step);
    if (work->tally) tp_tally_forces(work->tally, tp_step_near(work->step), frame, work->traced_lane);
}

static double deferred_signal(const void *data, void *memory, tp_feed *feed, int signal) {
    const timestep *analysis = data;
    timestep_work *work = memory;
    if (analysis->follows_shares[signal]) trace_shares(analysis, work, feed->frame);
    if (analysis->follows_shares[signal] || !analysis->is_of_nearest[signal]) return work->signals[signal];
    tp_run(analysis->trace_nearest, feed->frame);
    return work->signals[signal] = feed->frame[analysis->signals + signal].lane[work->traced_lane];
}

/* These need the distance of every point, which costs a turned shape more than its step does. */
static bool is_of_nearest(const tp_scene *scene, const tp_signal *signal) {
    if (!scene->build->plan->n_controls || scene->tallies || scene->groups->count) return false;
    return signal->quantity == TP_SIGNAL_GAP || signal->quantity == TP_SIGNAL_DEPTH ||
           signal->quantity == TP_SIGNAL_SLIP;
}

static void write_trace(timestep *analysis, tp_scene *scene, const tp_step_results *results) {
    tp_build *build = scene->build;
    const tp_plan *plan = build->plan;
    tp_program *trace = tp_program_begin(build->compiler), *nearest = NULL, *shares = NULL;
    analysis->signals = tp_reserve(build->compiler, plan->n_signals);
    analysis->follows_shares = TP_TAKE(build->arena, bool, plan->n_signals);
    analysis->is_of_nearest = TP_TAKE(build->arena, bool, plan->n_signals);
    for (int i = 0; analysis->follows_shares && analysis->is_of_nearest && i < plan->n_signals; i++) {
        analysis->follows_shares[i] = tp_follows_shares(scene, &plan->signals[i]);
        analysis->is_of_nearest[i] = is_of_nearest(scene, &plan->signals[i]);
        bool waits_for_shares =
            analysis->follows_shares[i] && plan->n_controls && !scene->tallies && !scene->groups->count;
        tp_program **program = analysis->is_of_nearest[i] ? &nearest : waits_for_shares ? &shares : &trace;
        if (!*program) *program = tp_program_begin(build->compiler);
        tp_assign(*program, analysis->signals + i, tp_scene_signal(scene, &results->response, &plan->signals[i]));
    }
    analysis->trace = trace;
    analysis->trace_nearest = nearest;
    analysis->trace_shared = shares;
}

static void compile(tp_build *build, const tp_driver_options *options, tp_compiled *compiled) {
    const tp_plan *plan = build->plan;
    timestep *analysis = TP_TAKE(build->arena, timestep, 1);
    tp_scene *scene = analysis ? tp_scene_create(build, NULL) : NULL;
    const tp_step_results *results = NULL;
    const tp_stepper *stepper = scene ? tp_compile_step(scene, options, &results) : NULL;
    if (!stepper) return;
    tp_map *observer = tp_scene_observer(scene, &results->response, NULL);
    tp_program *observe = tp_program_begin(build->compiler);
    *analysis = (timestep){.plan = plan, .stepper = stepper, .observe = observe, .jammed = results->jammed};
    if (stepper->own_states)
        tp_write_own_states(stepper->own_states, &results->response, results->step, options->refinement,
                            !stepper->half_step, observe);
    analysis->recorder =
        tp_write_recorder(build, observe, observer, stepper->own_states, results->step, compiled->reduced);
    tp_expr chatter =
        tp_withhold_chatter(scene, observe, observer, &analysis->recorder, results->step, compiled->reduced);
    if (stepper->watches_impacts)
        tp_withhold_impacts(build, observe, observer, &analysis->recorder, results->step,
                            tp_truth(tp_slot(build->compiler, stepper->struck, TP_PER_STEP)), compiled->reduced);
    analysis->verdict = tp_reserve(build->compiler, 1);
    tp_assign(observe, analysis->verdict,
              tp_select(tp_truth(chatter), chatter, verdict_of(scene, stepper, results, observer)));
    if (options->trace) write_trace(analysis, scene, results);
    compiled->data = analysis;
    compiled->deferred_signal = deferred_signal;
    compiled->row_by_row = stepper->large || stepper->crowd;
    compiled->uses_blas = tp_step_uses_blas(stepper);
}

static void *create(const void *data, const tp_compiler *compiler, tp_arena *arena) {
    (void)compiler;
    const timestep *analysis = data;
    timestep_work *work = TP_TAKE(arena, timestep_work, 1);
    if (!work) return NULL;
    work->signals = TP_TAKE(arena, double, analysis->plan->n_signals);
    if (analysis->stepper->crowd)
        work->tally = tp_tally_create(analysis->stepper, analysis->trace ? analysis->trace : analysis->observe, arena);
    work->step = arena->failed ? NULL : tp_step_work_create(analysis->stepper, arena);
    if (!work->step) return NULL;
    work->slotter = tp_step_slotter(work->step);
    work->watches_witness = work->slotter && tp_reads_witness(analysis->stepper->slotting,
                                                              analysis->trace ? analysis->trace : analysis->observe);
    return work;
}

static void destroy(void *work) { tp_step_work_destroy(((timestep_work *)work)->step); }

static void retire(const timestep *analysis, tp_feed *feed, int lane, int reason) {
    feed->rows[lane]->steps = (int64_t)feed->frame[analysis->stepper->steps].lane[lane];
    feed->rows[lane]->residual = feed->frame[analysis->stepper->worst_residual].lane[lane];
    feed->retire(feed, lane, reason);
}

/* Nobody reads a session between the parts of a step, unless its row may end there. */
static bool is_read(const timestep *analysis, const tp_pack *frame, int lane) {
    double elapsed = frame[analysis->stepper->elapsed].lane[lane];
    return !analysis->plan->n_controls || analysis->stepper->stop_on_jam || elapsed == floor(elapsed) ||
           frame[analysis->verdict].lane[lane] != GOES_ON;
}

static void take_signals(const timestep *analysis, timestep_work *work, tp_feed *feed, int lane) {
    tp_run(analysis->trace, feed->frame);
    for (int i = 0; i < analysis->plan->n_signals; i++)
        work->signals[i] = analysis->follows_shares[i] || analysis->is_of_nearest[i]
                               ? NAN
                               : feed->frame[analysis->signals + i].lane[lane];
    work->traced_lane = lane;
    work->lacks_shares = analysis->stepper->traces_shares;
    if (!analysis->plan->n_controls) trace_shares(analysis, work, feed->frame);
}

static void trace(const timestep *analysis, timestep_work *work, tp_feed *feed, int lane) {
    if (is_read(analysis, feed->frame, lane)) take_signals(analysis, work, feed, lane);
    feed->trace(feed->context, feed->rows[lane], feed->frame[analysis->stepper->time].lane[lane], work->signals);
}

/* Takes in the state of the lanes that have `moved` or `stalled`, and retires those that end. Gives the rest. */
static tp_lane_set observe(const timestep *analysis, timestep_work *work, tp_feed *feed, tp_lane_set moved,
                           tp_lane_set stalled) {
    if (work->tally) tp_tally_step(work->tally, tp_step_near(work->step), feed->frame, moved | stalled);
    if (work->watches_witness) tp_fill_witnesses(work->slotter, feed->frame, moved | stalled);
    if (analysis->stepper->own_states) tp_follow_own_states(analysis->stepper->own_states, feed->frame, moved);
    tp_run(analysis->observe, feed->frame);
    if (analysis->plan->n_series)
        TP_EACH_LANE (lane, moved)
            tp_record_series(&analysis->recorder, feed->frame, (int)lane, feed->rows[lane], &work->next_time[lane]);
    if (analysis->trace && feed->trace)
        TP_EACH_LANE (lane, moved) trace(analysis, work, feed, (int)lane);
    const tp_pack *verdict = &feed->frame[analysis->verdict];
    tp_lane_set ended = (moved & tp_nonzero_lanes(verdict)) | stalled;
    if (work->tally) tp_tally_end(work->tally, tp_step_near(work->step), feed->frame, ended);
    if (work->slotter) tp_fill_witnesses(work->slotter, feed->frame, ended);
    TP_EACH_LANE (lane, ended)
        retire(analysis, feed, (int)lane, verdict->lane[lane] > 0 ? (int)verdict->lane[lane] : 0);
    return moved & ~ended;
}

static void list_problem(void *context, int lane, int64_t step, int n, const double *m, const double *q) {
    tp_feed *feed = context;
    feed->problem(feed->context, feed->rows[lane], step, n, m, q);
}

static void step(const void *data, void *memory, tp_feed *feed, tp_lane_set fresh) {
    const timestep *analysis = data;
    timestep_work *work = memory;
    tp_lane_set lanes = feed->busy;
    if (fresh) {
        TP_EACH_LANE (lane, fresh) work->next_time[lane] = 0;
        const tp_step_outcome *start = tp_step_start(work->step, feed->frame, fresh);
        TP_EACH_LANE (lane, start->failed) retire(analysis, feed, (int)lane, start->reason[lane]);
        lanes = (lanes & ~fresh) | observe(analysis, work, feed, fresh & ~start->failed, 0);
        if (!lanes) return;
    }
    tp_problem_sink sink = {list_problem, feed};
    const tp_step_outcome *outcome = tp_step(work->step, feed->frame, lanes, feed->problem ? &sink : NULL);
    TP_EACH_LANE (lane, outcome->failed) retire(analysis, feed, (int)lane, outcome->reason[lane]);
    TP_EACH_LANE (lane, outcome->stalled) feed->frame[analysis->jammed].lane[lane] = 1;
    observe(analysis, work, feed, lanes & ~(outcome->failed | outcome->stalled), outcome->stalled);
}

const tp_driver tp_timestep_driver = {.compile = compile, .create = create, .destroy = destroy, .step = step};
