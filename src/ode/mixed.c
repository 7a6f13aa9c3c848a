/* The stages of a trial step in which some lanes take the implicit method. */
#include "ode/work.h"
#include "plan/live_lanes.h"

static void list_awake(const tp_ode *p, tp_ode_work *work, const tp_pack *frame, tp_lane_set lanes) {
    const tp_implicit *method = &p->implicit;
    work->n_awake = work->n_awake_states = 0;
    for (int i = 0; i < method->n; i++) {
        if (method->awake_slots[i] >= 0 && !(tp_flagged(p, frame, method->awake_slots[i]) & lanes)) continue;
        work->awake[work->n_awake++] = i;
        work->n_awake_states += i < method->n_columns;
    }
}

/* From a slot for each variable, with 0 in the lanes where one is dormant and so stale. */
static void gather(const tp_ode *p, const tp_ode_work *work, tp_pack *to, const tp_pack *frame, int slot) {
    for (int k = 0; k < work->n_awake; k++) {
        int i = work->awake[k], mask = p->implicit.awake_slots[i];
        p->kernels->copy(&to[k], frame + slot + i, mask < 0 ? NULL : frame + mask);
    }
}

static void differentiate_by(const tp_ode *p, const tp_ode_work *work, tp_pack *frame, tp_lane_set lanes, int column) {
    p->kernels->fill(frame + p->implicit.seed_slot + column, 1);
    if (work->client && work->hooks->differentiate)
        work->hooks->differentiate(p->client.data, work->client, frame, lanes);
    tp_run_lanes(p->implicit.tangent, frame, lanes);
    p->kernels->fill(frame + p->implicit.seed_slot + column, 0);
}

/* Only the implicit lanes need a Jacobian, so it leaves out what is awake in the others alone. */
static void hide_other_lanes(const tp_ode *p, tp_ode_work *work, tp_pack *frame, tp_lane_set lanes) {
    for (int i = 0; i < p->n_wakes; i++) {
        work->woken[i] = tp_flagged(p, frame, p->wake_slots[i]) & ~lanes;
        TP_EACH_LANE (lane, work->woken[i]) frame[p->wake_slots[i]].bits[lane] = 0;
    }
}

static void restore_other_lanes(const tp_ode *p, const tp_ode_work *work, tp_pack *frame) {
    for (int i = 0; i < p->n_wakes; i++)
        TP_EACH_LANE (lane, work->woken[i]) frame[p->wake_slots[i]].bits[lane] = -1;
}

static void factor_jacobian(const tp_ode *p, tp_ode_work *work, tp_pack *frame, tp_lane_set lanes) {
    const tp_implicit *method = &p->implicit;
    tp_run(method->rewind, frame);
    tp_refresh_rates(p, work->client, frame, lanes);
    tp_mix(p, frame, work->sliding);
    list_awake(p, work, frame, lanes);
    hide_other_lanes(p, work, frame, lanes);
    for (int k = 0; k < work->n_awake_states; k++) {
        tp_pack *column = work->matrix + k * work->n_awake;
        if (method->is_cyclic[work->awake[k]]) {
            for (int i = 0; i < work->n_awake; i++) p->kernels->fill(column + i, 0);
            continue;
        }
        differentiate_by(p, work, frame, lanes, work->awake[k]);
        gather(p, work, column, frame, method->tangent_slot);
    }
    /* Time's seed comes last, and leaves df/dt in the tangent's slots. */
    if (method->reads_time) differentiate_by(p, work, frame, lanes, method->n_columns);
    restore_other_lanes(p, work, frame);
    p->kernels->factor(work->matrix, work->n_awake, work->n_awake_states, frame + method->diagonal_slot, lanes);
}

static void solve_stage(const tp_ode *p, tp_ode_work *work, tp_pack *frame, tp_lane_set lanes, int stage) {
    const tp_implicit *method = &p->implicit;
    int slot = method->stage_slot + stage * method->n;
    bool is_whole = method->n_steady == method->n_read;
    tp_run_lanes(method->load[stage], frame, lanes);
    if (!is_whole) gather(p, work, work->side, frame, slot);
    p->kernels->solve(work->matrix, work->n_awake, work->n_awake_states, frame + method->diagonal_slot,
                      is_whole ? frame + slot : work->side, lanes);
    for (int k = 0; !is_whole && k < work->n_awake; k++)
        p->kernels->copy(frame + slot + work->awake[k], &work->side[k], NULL);
}

void tp_take_mixed_stages(const tp_ode *p, tp_ode_work *work, tp_pack *frame, tp_lane_set busy) {
    const tp_implicit *method = &p->implicit;
    factor_jacobian(p, work, frame, work->implicit & busy);
    int last = method->method->n_stages - 1, n_stages = p->method->n_stages;
    /* A client's refresh may start from the one before, so their number must not depend on the other lanes. */
    bool needs_all = busy & ~work->implicit || p->client.rates_need_refresh;
    for (int stage = 0; stage < (needs_all ? n_stages : last + 1); stage++) {
        if (stage) tp_run_rates(p, work, frame, busy);
        if (stage <= last) solve_stage(p, work, frame, work->implicit & busy, stage);
        tp_run(p->stage[stage < last || needs_all ? stage : n_stages - 1], frame);
        tp_run(method->advance[stage < last ? stage : last], frame);
    }
}
