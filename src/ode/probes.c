/* Looking inside accepted steps, on the dense output: for peaks, and for the points of series. Neither changes a step.
 */
#include "ode/work.h"
#include "plan/live_lanes.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_REFINEMENTS = 50 };
/* Rounding within a step is at most this many times that at its end, because steps follow each divisor. */
static const double ROUNDING_WITHIN = 2;
/* A series point this share of its spacing after a row's end still counts: 30 x 10 us is not quite 0.3 ms. */
static const double SERIES_SLACK = 1e-9;

static int add_slots(const tp_program *program, bool *listed, int *slots, int count) {
    int n_read = 0;
    const int *read = program ? tp_read_slots(program, &n_read) : NULL;
    for (int i = 0; i < n_read; i++) {
        if (!listed[read[i]]) slots[count++] = read[i];
        listed[read[i]] = true;
    }
    return count;
}

bool tp_probes_create(const tp_ode *p, tp_probes *probes, const tp_program *program, const tp_compiler *compiler,
                      tp_arena *arena) {
    bool *listed = TP_TAKE(arena, bool, tp_frame_size(compiler));
    int *slots = TP_TAKE(arena, int, tp_frame_size(compiler));
    probes->frame = tp_frame_create(compiler);
    if (!listed || !slots || !probes->frame) return false;
    probes->slots = slots;
    slots[0] = p->is_implicit.slot;
    listed[slots[0]] = true;
    probes->n_slots[0] = add_slots(program, listed, slots, add_slots(p->interpolate, listed, slots, 1));
    const tp_program *before[] = {p->client.measure, p->mixing.solve, p->mixing.gauge};
    for (int i = 0; i < TP_COUNT(before); i++)
        probes->n_slots[0] = add_slots(before[i], listed, slots, probes->n_slots[0]);
    for (int i = 0; i < TP_COUNT(p->satellites.programs); i++)
        probes->n_slots[0] = add_slots(p->satellites.programs[i], listed, slots, probes->n_slots[0]);
    for (int i = 0; i < TP_COUNT(p->client.programs); i++)
        probes->n_slots[0] = add_slots(p->client.programs[i], listed, slots, probes->n_slots[0]);
    for (int slot = p->client.first_slot; slot < p->client.first_slot + p->client.n_slots; slot++) {
        if (!listed[slot]) slots[probes->n_slots[0]++] = slot;
        listed[slot] = true;
    }
    probes->n_slots[1] = add_slots(p->implicit.interpolate, listed, slots, probes->n_slots[0]);
    return true;
}

static tp_probe *add_probe(const tp_ode *p, tp_probes *probes, const tp_feed *feed, int64_t lane, double theta) {
    bool implicit = feed->frame[p->is_implicit.slot].bits[lane] && p->implicit.n;
    int at = probes->count++;
    tp_copy_lane(probes->frame, at, feed->frame, (int)lane, probes->slots, probes->n_slots[implicit]);
    probes->any_implicit |= implicit;
    probes->frame[p->fraction.slot].lane[at] = theta;
    probes->lanes[at] = (int)lane;
    probes->probes[at].row = feed->rows[lane];
    return &probes->probes[at];
}

static void evaluate(const tp_ode *p, const tp_probes *probes, const tp_program *program) {
    tp_lane_set lanes = tp_first_lanes(probes->count);
    tp_set_live_lanes(probes->frame, lanes);
    tp_run(p->interpolate, probes->frame);
    if (probes->any_implicit) tp_run(p->implicit.interpolate, probes->frame);
    (program == p->peaks ? tp_refresh_with_slopes : tp_refresh)(p, probes->client, probes->frame, lanes, probes->lanes);
    if (probes->satellites)
        p->satellites.hooks->probe(probes->satellites, probes->frame, probes->count, probes->lanes,
                                   program == p->peaks);
    tp_mix(p, probes->frame, lanes & tp_sliding_lanes(p, probes->frame));
    tp_run(program, probes->frame);
}

/* The cubic's local maximum inside (0, 1) and where it lies, or -infinity. */
static double summit(const tp_cubic *cubic, double *where) {
    double c[4];
    tp_cubic_powers(cubic, c);
    double root = sqrt(c[2] * c[2] - 3 * c[1] * c[3]);
    double x = *where = c[2] <= 0 ? c[1] / (root - c[2]) : -(root + c[2]) / (3 * c[3]);
    return x > 0 && x < 1 ? c[0] + x * (c[1] + x * (c[2] + x * c[3])) : -INFINITY;
}

/* A kink is higher than its cubic by as much again, so the search goes on until little is left to gain. */
static bool is_worth_a_look(double expected, double best, double tolerance) {
    return expected - best > 0.1 * tolerance * fabs(best);
}

static double fraction_in(const tp_probe *probe, double where) {
    return probe->theta[0] + tp_lesser(tp_greater(where, 1e-3), 1 - 1e-3) * (probe->theta[1] - probe->theta[0]);
}

/* Splits the probe's part of the step where it has just looked, and keeps the half that promises more. */
static bool narrow(const tp_ode *p, tp_probe *probe, tp_pack *frame, int64_t lane) {
    const tp_pack *signal = frame + p->extremes[probe->index].probe_slot;
    double *theta = &frame[p->fraction.slot].lane[lane], value = signal[0].lane[lane];
    double width = probe->theta[1] - probe->theta[0], share = (*theta - probe->theta[0]) / width;
    double rise = signal[1].lane[lane] * frame[p->step.slot].lane[lane] * width;
    const tp_cubic *whole = &probe->cubic;
    tp_cubic half[2] = {{{whole->value[0], value}, {share * whole->rise[0], share * rise}},
                        {{value, whole->value[1]}, {(1 - share) * rise, (1 - share) * whole->rise[1]}}};
    double where[2], expected[2] = {summit(&half[0], &where[0]), summit(&half[1], &where[1])};
    int kept = expected[1] > expected[0];
    probe->best = tp_greater(value, probe->best);
    probe->cubic = half[kept];
    probe->theta[1 - kept] = *theta;
    *theta = fraction_in(probe, where[kept]);
    return is_worth_a_look(expected[kept], probe->best, probe->tolerance);
}

static void flush_peaks(const tp_ode *p, tp_probes *peaks) {
    tp_lane_set searching = tp_first_lanes(peaks->count);
    for (int round = 0; searching && round < MOST_REFINEMENTS; round++) {
        evaluate(p, peaks, p->peaks);
        TP_EACH_LANE (lane, searching)
            if (!narrow(p, &peaks->probes[lane], peaks->frame, lane)) searching &= ~tp_lane_bit(lane);
    }
    for (const tp_probe *probe = peaks->probes; probe && probe < peaks->probes + peaks->count; probe++) {
        double *highest = &tp_row_outputs(p->plan, probe->row)[p->extremes[probe->index].output];
        *highest = tp_greater(*highest, probe->best - probe->rounding);
    }
    peaks->count = 0;
    peaks->any_implicit = false;
}

void tp_queue_peaks(const tp_ode *p, tp_ode_work *work, tp_feed *feed, tp_lane_set accepted) {
    const tp_pack *frame = feed->frame;
    for (int i = 0; i < p->n_extremes; i++) {
        const tp_course *course = p->extremes[i].course;
        TP_EACH_LANE (lane, tp_flagged(p, frame, p->extremes[i].flag_slot) & accepted) {
            tp_probe probe = {.row = feed->rows[lane],
                              .index = i,
                              .theta = {0, 1},
                              .cubic = tp_cubic_of(p, course, frame, lane),
                              .tolerance = frame[p->tolerance_slot].lane[lane]};
            probe.best = tp_greater(probe.cubic.value[0], probe.cubic.value[1]);
            int rounding = p->extremes[i].rounding_slot;
            double where, expected = summit(&probe.cubic, &where);
            probe.rounding = rounding < 0 ? 0 : ROUNDING_WITHIN * frame[rounding].lane[lane];
            if (!is_worth_a_look(expected, probe.best, probe.tolerance)) continue;
            *add_probe(p, &work->peaks, feed, lane, fraction_in(&probe, where)) = probe;
            if (work->peaks.count == TP_LANES) flush_peaks(p, &work->peaks);
        }
    }
}

static void flush_series(const tp_ode *p, tp_probes *series) {
    if (series->count) evaluate(p, series, p->series);
    for (int lane = 0; lane < series->count; lane++) {
        const tp_probe *probe = &series->probes[lane];
        for (int i = 0; i < p->plan->n_series; i++)
            tp_row_series(p->plan, probe->row, i)[probe->index] = series->frame[p->series_slot + i].lane[lane];
    }
    series->count = 0;
    series->any_implicit = false;
}

void tp_queue_series(const tp_ode *p, tp_ode_work *work, tp_feed *feed, tp_lane_set valid) {
    tp_pack *frame = feed->frame;
    TP_EACH_LANE (lane, tp_flagged(p, frame, p->series_due.slot) & valid) {
        double start = frame[p->start.slot].lane[lane], h = frame[p->step.slot].lane[lane];
        double *due = &frame[p->series_time.slot].lane[lane], every = p->plan->every;
        for (int64_t *k = &work->next_point[lane]; *due <= frame[p->end.slot].lane[lane];) {
            double theta = h > 0 ? tp_lesser(((double)*k * every - start) / h, 1) : 0;
            add_probe(p, &work->series, feed, lane, theta)->index = *k;
            if (work->series.count == TP_LANES) flush_series(p, &work->series);
            *due = ++*k < p->plan->n_times ? ((double)*k * (1 - 1e-15) - SERIES_SLACK) * every : INFINITY;
        }
    }
}

void tp_flush_probes(const tp_ode *p, tp_ode_work *work) {
    flush_peaks(p, &work->peaks);
    flush_series(p, &work->series);
}
