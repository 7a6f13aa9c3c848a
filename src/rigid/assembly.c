#include "rigid/assembly.h"

#include "rigid/statics/assembly_step.h"

#include <math.h>
#include <stdlib.h>

enum { JOINT_ITERATIONS = 6 };

typedef struct assembly_work {
    tp_snapshot_work shared;
    tp_closing closing;
    int *contact_lead; /* of each finger: its first closed point in the set */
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
    *work = (assembly_work){tp_snapshot_work_create(snapshot, arena),
                            tp_closing_create(snapshot->n_points, tp_closed_capacity(may_close), arena),
                            TP_TAKE(arena, int, scene->model.n_contacts)};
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
    int reason = tp_snapshot_take(snapshot, &work->shared, feed->frame, lane);
    if (reason) return reason;
    find_leads(snapshot->scene, work);
    reason = snapshot->reasons[tp_close_contacts(&work->closing, &work->shared.set)];
    if (!reason) {
        bool seated = closing->seating == TP_SEATED;
        tp_snapshot_put(snapshot, &work->shared, seated ? closing->impulses : NULL, feed->frame, lane);
        feed->frame[step->feasible].lane[lane] = seated;
        feed->frame[step->form_closure].lane[lane] = closing->form_closure;
        feed->rows[lane]->steps = 1;
        feed->rows[lane]->residual = work->shared.set.residual;
        if (feed->explain && step->shown) explain(step, work, feed, lane);
        if (feed->problem && closing->seating != TP_CANNOT_CLOSE) drive_fingers(work);
    }
    tp_snapshot_list(&work->shared, feed, lane);
    return reason;
}

static void take_step(const void *data, void *memory, tp_feed *feed, tp_lane_set fresh) {
    const tp_assembly_step *step = data;
    assembly_work *work = memory;
    tp_snapshot_search(&step->snapshot, &work->shared, feed->frame, fresh);
    TP_EACH_LANE (lane, fresh) work->shared.reason[lane] = solve_lane(step, work, feed, (int)lane);
    tp_snapshot_observe(&step->snapshot, &work->shared, feed);
    tp_run(step->advance, feed->frame);
    for (int k = 0; step->close_joints && k < JOINT_ITERATIONS; k++) tp_run(step->close_joints, feed->frame);
    if (work->shared.slotter) tp_fill_witnesses(work->shared.slotter, feed->frame, fresh & ~work->shared.lacks_memory);
    tp_snapshot_observe(&step->snapshot, &work->shared, feed);
    tp_run(step->check, feed->frame);
    TP_EACH_LANE (lane, fresh) {
        int reason = work->shared.reason[lane];
        feed->retire(feed, (int)lane, reason ? reason : (int)feed->frame[step->misled].lane[lane]);
    }
}

const tp_driver tp_assembly_driver = {.compile = compile, .create = create, .destroy = destroy, .step = take_step};
