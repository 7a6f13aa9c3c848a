/* Attention to the lanes that slide along a switch. */
#include "ode/work.h"

/* The change of a mix over which its effects are gauged. They are linear but for sliding friction in space. */
static const double TRIAL_MIX = 0.25;
enum { MOST_CORRECTIONS = 12 };

tp_lane_set tp_sliding_lanes(const tp_ode *p, const tp_pack *frame) {
    tp_lane_set lanes = 0;
    for (int k = 0; k < p->mixing.count; k++) lanes |= tp_flagged(p, frame, p->mixing.slides[k].slides);
    return lanes;
}

static void set_mask(tp_pack *mask, tp_lane_set lanes) {
    for (int lane = 0; lane < TP_LANES; lane++) mask->bits[lane] = -(int64_t)(lanes >> lane & 1);
}

static void set_lanes(tp_pack *pack, tp_lane_set lanes, double value) {
    TP_EACH_LANE (lane, lanes) pack->lane[lane] = value;
}

/* Leaves the values without any mix in the first run of slots, and their slopes by each mix in the others. */
static void gauge_slopes(const tp_ode *p, tp_pack *frame, tp_lane_set lanes, tp_responder respond, void *context) {
    const tp_mixing *m = &p->mixing;
    tp_pack *values = frame + m->gauged_slot;
    for (int k = 0; k < m->count; k++) set_lanes(frame + m->slides[k].mix, lanes, 0);
    for (int k = 0; k < m->count; k++) {
        tp_lane_set own = lanes & tp_flagged(p, frame, m->slides[k].slides);
        if (!own) continue;
        set_lanes(frame + m->slides[k].mix, own, TRIAL_MIX);
        respond(context, frame, own);
        tp_run(m->gauge, frame);
        set_lanes(frame + m->slides[k].mix, own, 0);
        for (int i = 0; i < m->n_gauged; i++)
            TP_EACH_LANE (lane, own) values[(1 + k) * m->stride + i].lane[lane] = values[i].lane[lane];
    }
    respond(context, frame, lanes);
    tp_run(m->gauge, frame);
    for (int k = 0; k < m->count; k++) {
        tp_lane_set own = lanes & tp_flagged(p, frame, m->slides[k].slides);
        for (int i = 0; own && i < m->n_gauged; i++) {
            double *slope = values[(1 + k) * m->stride + i].lane;
            TP_EACH_LANE (lane, own) slope[lane] = (slope[lane] - values[i].lane[lane]) / TRIAL_MIX;
        }
    }
}

void tp_gauge_mixes(const tp_ode *p, tp_pack *frame, tp_lane_set lanes, tp_responder respond, void *context) {
    const tp_mixing *m = &p->mixing;
    gauge_slopes(p, frame, lanes, respond, context);
    set_mask(frame + m->acts_slot, lanes);
    for (int round = 0;; round++) {
        tp_run(m->solve, frame);
        lanes &= tp_flagged(p, frame, m->acts_slot);
        if (!lanes || round == MOST_CORRECTIONS) return;
        respond(context, frame, lanes);
        tp_run(m->gauge, frame);
    }
}

void tp_keep_mixes(const tp_ode *p, tp_pack *frame) {
    for (int k = 0; k < p->mixing.count; k++) frame[p->mixing.slides[k].kept] = frame[p->mixing.slides[k].mix];
}

void tp_difference_mixes(const tp_ode *p, tp_pack *frame, const tp_pack *per_length) {
    for (int k = 0; k < p->mixing.count; k++) {
        const tp_slide_slots *s = &p->mixing.slides[k];
        for (int lane = 0; lane < TP_LANES; lane++)
            frame[s->slope].lane[lane] =
                (frame[s->mix].lane[lane] - frame[s->kept].lane[lane]) * per_length->lane[lane];
        frame[s->mix] = frame[s->kept];
    }
}

void tp_hold_on_levels(const tp_ode *p, tp_pack *frame, tp_lane_set lanes, bool may_leave) {
    set_mask(frame + p->mixing.acts_slot, lanes);
    set_mask(frame + p->mixing.leaves_slot, may_leave ? lanes : 0);
    tp_run(p->mixing.hold, frame);
}
