#include "rigid/assembly.h"

#include "rigid/statics/assembly_step.h"
#include "rigid/statics/settling.h"

#include <math.h>
#include <stdlib.h>

enum { JOINT_ITERATIONS = 6 };

typedef struct assembly_work {
    tp_snapshot_work shared;
    tp_closing closing;
    int *contact_lead; /* of each finger: its first closed point in the set */
    bool cannot_close[TP_LANES];
    tp_settling settling[TP_LANES];
} assembly_work;

static void compile(tp_build *build, const tp_driver_options *options, tp_compiled *compiled) {
    compiled->data = tp_compile_assembly(build, options, compiled);
}

static void *create(const void *data, const tp_compiler *compiler, tp_arena *arena) {
    (void)compiler;
    const tp_snapshot *snapshot = &((const tp_assembly_step *)data)->snapshot;
    const tp_scene *scene = snapshot->scene;
    assembly_work *work = TP_TAKE(arena, assembly_work, 1);
    if (!work) return NULL;
    int may_close = 0;
    for (int i = 0; i < scene->n_points; i++) may_close += scene->model.contacts[scene->points[i].contact].close;
    *work = (assembly_work){.shared = tp_snapshot_work_create(snapshot, arena),
                            .closing = tp_closing_create(snapshot->n_points, tp_closed_capacity(may_close), arena),
                            .contact_lead = TP_TAKE(arena, int, scene->model.n_contacts)};
    for (int lane = 0; lane < TP_LANES; lane++) work->settling[lane] = tp_settling_create(scene->n_points, arena);
    return arena->failed ? NULL : work;
}

static void destroy(void *work) { tp_slotter_destroy(((assembly_work *)work)->shared.slotter); }

static void find_leads(const tp_scene *scene, assembly_work *work) {
    const tp_contact_set *set = &work->shared.set;
    for (int i = set->n_closed - 1; i >= 0; i--) work->contact_lead[scene->points[set->scene_point[i]].contact] = i;
    for (int i = 0; i < set->n_points; i++) {
        int contact = scene->points[set->scene_point[i]].contact;
        work->closing.lead[i] = scene->model.contacts[contact].finger ? work->contact_lead[contact] : TP_NO_FINGER;
    }
}

/* Makes the set a plain time step, with the fingers at the rates that were found. */
static void drive_fingers(assembly_work *work) {
    tp_contact_set *set = &work->shared.set;
    for (int i = set->n_points - 1; i >= 0; i--) { /* a lead comes before its finger's other points */
        int lead = work->closing.lead[i];
        if (lead != TP_NO_FINGER) set->points[i].offset -= tp_condition_value(&set->points[lead], set->motion.x);
    }
}

static void explain(const tp_assembly_step *step, assembly_work *work, const tp_feed *feed, int lane) {
    char *text = tp_assembly_working(step, &work->closing, &work->shared.set, feed->frame, lane);
    feed->explain(feed->context, feed->rows[lane], text ? text : "There is no memory for the working.");
    free(text);
}

static int solve_lane(const tp_assembly_step *step, assembly_work *work, tp_feed *feed, int lane) {
    const tp_snapshot *snapshot = &step->snapshot;
    const tp_closing *closing = &work->closing;
    tp_contact_set *set = &work->shared.set;
    int reason = tp_snapshot_take(snapshot, &work->shared, feed->frame, lane);
    if (reason) return reason;
    for (int i = 0; i < set->n_points; i++) {
        double correction = feed->frame[step->corrections + set->scene_point[i]].lane[lane];
        set->points[i].offset += correction;
        set->points[i].noise += fabs(correction);
    }
    find_leads(snapshot->scene, work);
    reason = snapshot->reasons[tp_close_contacts(&work->closing, set)];
    if (reason) return reason;
    bool seated = closing->seating == TP_SEATED;
    tp_snapshot_put(snapshot, &work->shared, seated ? closing->impulses : NULL, feed->frame, lane);
    feed->frame[step->feasible].lane[lane] = seated;
    feed->frame[step->form_closure].lane[lane] = closing->form_closure;
    work->cannot_close[lane] = closing->seating == TP_CANNOT_CLOSE;
    feed->rows[lane]->steps = 1;
    feed->rows[lane]->residual = set->residual;
    return 0;
}

static void close_joints(const tp_assembly_step *step, tp_pack *frame) {
    for (int k = 0; step->close_joints && k < JOINT_ITERATIONS; k++) tp_run(step->close_joints, frame);
}

/* Takes in a lane's trial. Gives whether it needs another, whose corrections are then in the frame. */
static bool revise(const tp_assembly_step *step, assembly_work *work, tp_pack *frame, int lane) {
    tp_settling *settling = &work->settling[lane];
    bool solved = !work->shared.reason[lane], settled = solved;
    for (int i = 0; i < settling->n; i++) {
        settling->misses[i] = frame[step->misses + i].lane[lane];
        settling->unmoved[i] = frame[step->unmoved + i].lane[lane];
        settled &= fabs(settling->misses[i]) <= tp_cell_value(step->settled, frame, lane);
    }
    if (settled) return false;
    work->shared.reason[lane] = step->too_far;
    if (!tp_settle_further(settling, solved)) return false;
    for (int i = 0; i < settling->n; i++) frame[step->corrections + i].lane[lane] = settling->corrections[i];
    return true;
}

/* Solves each lane until the gaps that it was given are the true ones at its end. */
static void settle(const tp_assembly_step *step, assembly_work *work, tp_feed *feed, tp_lane_set lanes) {
    TP_EACH_LANE (lane, lanes)
        tp_settling_start(&work->settling[lane], tp_cell_value(step->hair, feed->frame, (int)lane));
    for (bool first = true; lanes; first = false) {
        TP_EACH_LANE (lane, lanes) {
            work->shared.reason[lane] = solve_lane(step, work, feed, (int)lane);
            if (first && work->shared.reason[lane]) lanes &= ~((tp_lane_set)1 << lane);
        }
        tp_run(step->trial, feed->frame);
        close_joints(step, feed->frame);
        tp_run(step->measure, feed->frame);
        TP_EACH_LANE (lane, lanes)
            if (!revise(step, work, feed->frame, (int)lane)) lanes &= ~((tp_lane_set)1 << lane);
    }
}

/* Gives the feed the working and the LCP of a lane, for which it is solved once more. */
static void show_lane(const tp_assembly_step *step, assembly_work *work, tp_feed *feed, int lane) {
    bool explains = feed->explain && step->shown && !work->shared.reason[lane];
    if (!explains && !feed->problem) return;
    if (!solve_lane(step, work, feed, lane)) {
        if (explains) explain(step, work, feed, lane);
        if (!work->cannot_close[lane]) drive_fingers(work);
    }
    tp_snapshot_list(&work->shared, feed, lane);
}

static void take_step(const void *data, void *memory, tp_feed *feed, tp_lane_set fresh) {
    const tp_assembly_step *step = data;
    assembly_work *work = memory;
    tp_snapshot_search(&step->snapshot, &work->shared, feed->frame, fresh);
    settle(step, work, feed, fresh);
    TP_EACH_LANE (lane, fresh) {
        show_lane(step, work, feed, (int)lane);
        for (int j = 0; work->cannot_close[lane] && j < step->snapshot.scene->n_velocities; j++)
            feed->frame[step->snapshot.change_slot + j].lane[lane] = NAN;
    }
    tp_snapshot_observe(&step->snapshot, &work->shared, feed);
    tp_run(step->advance, feed->frame);
    close_joints(step, feed->frame);
    if (work->shared.slotter) tp_fill_witnesses(work->shared.slotter, feed->frame, fresh & ~work->shared.lacks_memory);
    tp_snapshot_observe(&step->snapshot, &work->shared, feed);
    tp_run(step->check, feed->frame);
    TP_EACH_LANE (lane, fresh) {
        int reason = work->shared.reason[lane];
        feed->retire(feed, (int)lane, reason ? reason : (int)feed->frame[step->misled].lane[lane]);
    }
}

const tp_driver tp_assembly_driver = {.compile = compile, .create = create, .destroy = destroy, .step = take_step};
