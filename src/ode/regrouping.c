/* The lanes of a register pay for every part of the system that is awake in any of them. So now and then rows change
 * lanes, to be beside those that have the same parts awake. A row's bits do not depend on its lane. */
#include "ode/work.h"
#include "plan/live_lanes.h"

/* A system with fewer parts takes too cheap a step to pay for a pass over its frame. */
enum { LEAST_WAKES = 16 };
/* Trial steps between two looks, and the most exchanges at one. */
enum { PERIOD = 128, MOST_EXCHANGES = 4 };
/* What a busy lane costs counts as so many parts; and an exchange must spare more than the second. */
enum { BUSY_BITS = 10, LEAST_GAIN = 3 };

/* For each lane, a bit for each part that is awake in it. Parts may share a bit. */
static void describe_lanes(const tp_ode *p, const tp_feed *feed, uint64_t *parts) {
    for (int lane = 0; lane < TP_LANES; lane++) parts[lane] = feed->busy >> lane & 1 ? (1U << BUSY_BITS) - 1 : 0;
    for (int i = 0, count = 0; i < p->n_wakes; i++) {
        tp_lane_set awake = tp_flagged(p, feed->frame, p->wake_slots[i]) & feed->busy;
        if (!awake || awake == feed->busy) continue;
        TP_EACH_LANE (lane, awake) parts[lane] |= (uint64_t)1 << (BUSY_BITS + count % (64 - BUSY_BITS));
        count++;
    }
}

/* Adds what each exchange would spare registers of `width` lanes. */
static void add_gains(const uint64_t *parts, int width, int gains[TP_LANES][TP_LANES]) {
    uint64_t beside[TP_LANES] = {0};
    int cost[TP_LANES];
    for (int a = 0; a < TP_LANES; a++) {
        for (int k = 1; k < width; k++) beside[a] |= parts[a ^ k];
        cost[a] = __builtin_popcountll(beside[a] | parts[a]);
    }
    for (int a = 0; a < TP_LANES; a++)
        for (int b = (a | (width - 1)) + 1; b < TP_LANES; b++)
            gains[a][b] += cost[a] + cost[b] - __builtin_popcountll(beside[a] | parts[b]) -
                           __builtin_popcountll(beside[b] | parts[a]);
}

/* A register has 4 or 8 lanes, and a line of the cache 8. */
static bool find_exchange(const uint64_t *parts, int lanes[2]) {
    int gains[TP_LANES][TP_LANES] = {{0}}, most = LEAST_GAIN;
    add_gains(parts, 4, gains);
    add_gains(parts, 8, gains);
    for (int a = 0; a < TP_LANES; a++)
        for (int b = a + 1; b < TP_LANES; b++)
            if (gains[a][b] > most) most = gains[lanes[0] = a][lanes[1] = b];
    return most > LEAST_GAIN;
}

static void exchange_bits(tp_lane_set *set, int a, int b) {
    tp_lane_set differ = (*set >> a ^ *set >> b) & 1;
    *set ^= differ << a | differ << b;
}

#define EXCHANGE(array)                                                                                                \
    do {                                                                                                               \
        __typeof__((array)[0]) kept = (array)[a];                                                                      \
        (array)[a] = (array)[b];                                                                                       \
        (array)[b] = kept;                                                                                             \
    } while (0)

static void exchange_numbers(tp_ode_work *work, int a, int b) {
    tp_events *e = &work->events;
    double *const reals[] = {e->bracket,     e->changed_at,      e->eased_step,       e->easing,
                             e->step_before, work->kinks.before, work->progress.time, work->traced_at};
    for (int i = 0; i < TP_COUNT(reals); i++) EXCHANGE(reals[i]);
    int *const counts[] = {e->retries, e->halvings, e->misses, e->chatter, work->progress.started};
    for (int i = 0; i < TP_COUNT(counts); i++) EXCHANGE(counts[i]);
    EXCHANGE(work->next_point);
    EXCHANGE(work->trials);
}

/* All that a lane has outside the frame. */
static void exchange_work(const tp_ode *p, tp_ode_work *work, tp_feed *feed, int a, int b) {
    tp_events *e = &work->events;
    tp_lane_set *const sets[] = {&e->retried,     &e->missed,         &e->bracketed,        &e->passing,
                                 &e->eased,       &work->kinks.ahead, &work->kinks.refused, &work->untraced,
                                 &work->implicit, &work->retesting,   &work->asleep,        &feed->busy};
    for (int i = 0; i < TP_COUNT(sets); i++) exchange_bits(sets[i], a, b);
    const int *started = work->progress.started;
    exchange_bits(&work->progress.due[started[a]], a, b);
    if (started[b] != started[a]) exchange_bits(&work->progress.due[started[b]], a, b);
    exchange_numbers(work, a, b);
    EXCHANGE(feed->rows);
    if (work->client) work->hooks->exchange(p->client.data, work->client, a, b);
}

/* Pages that have never been used stay so. */
static void exchange_slots(tp_pack *frame, int n_slots, int lanes[][2], int count) {
    for (tp_pack *slot = frame + TP_FIRST_FREE_SLOT; slot < frame + n_slots; slot++)
        for (int i = 0; i < count; i++) {
            int a = lanes[i][0], b = lanes[i][1];
            if (slot->bits[a] != slot->bits[b]) EXCHANGE(slot->bits);
        }
}

void tp_regroup(const tp_ode *p, tp_ode_work *work, tp_feed *feed) {
    if (p->n_wakes < LEAST_WAKES || work->progress.phase % PERIOD || work->satellites ||
        (work->client && !work->hooks->exchange))
        return;
    uint64_t parts[TP_LANES];
    int lanes[MOST_EXCHANGES][2], count = 0;
    describe_lanes(p, feed, parts);
    for (; count < MOST_EXCHANGES && find_exchange(parts, lanes[count]); count++) {
        int a = lanes[count][0], b = lanes[count][1];
        if (p->client.measure) tp_flush_probes(p, work); /* they know their rows' lanes */
        EXCHANGE(parts);
        exchange_work(p, work, feed, a, b);
    }
    if (count) exchange_slots(feed->frame, work->n_slots, lanes, count);
}
