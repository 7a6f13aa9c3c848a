/* A row's way out of the lanes into a contact set, and back. */
#include "rigid/statics/snapshot.h"

#include <math.h>

tp_snapshot_work tp_snapshot_work_create(const tp_snapshot *snapshot, tp_arena *arena) {
    const tp_scene *scene = snapshot->scene;
    return (tp_snapshot_work){
        .set = tp_contact_set_create(scene->n_velocities, scene->n_joint_rows, snapshot->n_points, arena),
        .slotter = snapshot->slotting ? tp_slotter_create(snapshot->slotting, arena) : NULL,
        .entries = TP_TAKE(arena, double, (scene->n_joint_rows + snapshot->n_points) * TP_BLOCK_WIDTH),
        .signals = TP_TAKE(arena, double, scene->build->plan->n_signals),
        .load_slot = TP_TAKE(arena, int, snapshot->n_points)};
}

void tp_snapshot_search(const tp_snapshot *snapshot, tp_snapshot_work *work, tp_pack *frame, tp_lane_set lanes) {
    if (!work->slotter) return;
    work->lacks_memory = tp_slotter_start(work->slotter, frame, lanes);
    lanes &= ~work->lacks_memory;
    work->findings = tp_fill_slots(work->slotter, frame, lanes);
    tp_fill_witnesses(work->slotter, frame, lanes);
    tp_run(snapshot->fill, frame);
}

typedef struct taking {
    const tp_pack *frame;
    int lane;
    double *entries; /* the next that is free */
    double total;    /* of all that was read, to tell whether it is finite */
} taking;

static double number_in(const taking *from, tp_snapshot_cell cell) {
    return tp_cell_value(cell, from->frame, from->lane);
}

static void take_row(taking *from, const tp_snapshot_row *row, double allowance, tp_condition *condition) {
    *condition = (tp_condition){.row = {row->width, row->velocity, from->entries, number_in(from, row->size)},
                                .offset = number_in(from, row->offset),
                                .noise = number_in(from, row->noise),
                                .allowance = allowance};
    for (int j = 0; j < row->width; j++) *from->entries++ = number_in(from, row->g[j]);
    from->total += condition->row.size + condition->offset + condition->noise;
}

int tp_snapshot_take(const tp_snapshot *snapshot, tp_snapshot_work *work, const tp_pack *frame, int lane) {
    tp_contact_set *set = &work->set;
    taking from = {frame, lane, work->entries, 0};
    work->next_time[lane] = 0;
    set->n_points = 0;
    set->residual = 0;
    int fault = (int)number_in(&from, snapshot->fault_cell), joints = 0;
    if (work->lacks_memory >> lane & 1) return snapshot->no_memory;
    if (work->findings.of[TP_SWALLOWED] >> lane & 1) return snapshot->starts_deep;
    if (fault) return fault;
    if (work->findings.of[TP_NO_ROOM] >> lane & 1) return snapshot->no_room;
    double allowance = number_in(&from, snapshot->allowance);
    for (int standing = TP_CLOSED; standing >= TP_OPEN; standing--) {
        for (const tp_snapshot_row *row = snapshot->joints; row < snapshot->joints + set->n_joints; row++)
            if (number_in(&from, row->standing) == standing) take_row(&from, row, 0, &set->joints[joints++]);
        for (const tp_snapshot_row *row = snapshot->points; row < snapshot->points + snapshot->n_points; row++) {
            if (number_in(&from, row->standing) != standing) continue;
            set->scene_point[set->n_points] = row->point;
            work->load_slot[set->n_points] = row->load;
            take_row(&from, row, allowance, &set->points[set->n_points++]);
        }
        if (standing != TP_CLOSED) continue;
        set->n_independent = joints;
        set->n_closed = set->n_points;
    }
    if (!isfinite(from.total)) return snapshot->reasons[TP_NOT_FINITE];
    return set->n_closed > TP_MOST_CLOSED_POINTS ? snapshot->reasons[TP_TOO_MANY_POINTS] : 0;
}

void tp_snapshot_put(const tp_snapshot *snapshot, const tp_snapshot_work *work, const double *loads, tp_pack *frame,
                     int lane) {
    const tp_contact_set *set = &work->set;
    for (int j = 0; j < set->velocities; j++) {
        frame[snapshot->change_slot + j].lane[lane] = set->motion.x[j];
        frame[snapshot->applied_slot + j].lane[lane] = set->applied[j];
    }
    for (int i = 0; i < snapshot->n_points; i++) frame[snapshot->points[i].load].lane[lane] = 0;
    for (int i = 0; loads && i < set->n_closed; i++) frame[work->load_slot[i]].lane[lane] = loads[i];
}

void tp_snapshot_list(tp_snapshot_work *work, const tp_feed *feed, int lane) {
    if (!feed->problem) return;
    tp_lcp problem = tp_contact_lcp(&work->set);
    if (problem.n > 0) feed->problem(feed->context, feed->rows[lane], 0, problem.n, problem.m, problem.q);
}

void tp_snapshot_observe(const tp_snapshot *snapshot, tp_snapshot_work *work, tp_feed *feed) {
    const tp_build *build = snapshot->scene->build;
    bool traced = snapshot->trace && feed->trace;
    tp_run(snapshot->observe, feed->frame);
    if (traced) tp_run(snapshot->trace, feed->frame);
    if (!traced && !build->plan->n_series) return;
    TP_EACH_LANE (lane, feed->busy) {
        if (work->reason[lane]) continue;
        tp_record_series(&snapshot->recorder, feed->frame, (int)lane, feed->rows[lane], &work->next_time[lane]);
        if (!traced) continue;
        for (int i = 0; i < build->plan->n_signals; i++)
            work->signals[i] = feed->frame[snapshot->signal_slot + i].lane[lane];
        feed->trace(feed->context, feed->rows[lane], feed->frame[build->time_slot].lane[lane], work->signals);
    }
}
