/* Each thread starts with a block of its own, so that few slow rows spread over all. The rest is rank 0's pool. Other
 * ranks refill their pools from that one, and threads take blocks from their rank's. Blocks shrink towards the end. */
#include "run/team.h"

#include "base/blas.h"
#include "base/clock.h"
#include "base/ticker.h"

#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 256 << 10, GRAINS_IN_BLOCK = 8, LAST_BLOCKS_IN_GRAIN = 8 };

static const double TEND_SECONDS = 0.02;   /* between a thread's looks at the world */
static const double FLUSH_SECONDS = 0.5;   /* that a finished record waits for the sink */
static const double REFILL_SECONDS = 0.2;  /* of work that a rank asks for, and the longest that it stays silent */
static const double LISTEN_SECONDS = 1e-3; /* between the coordinator's looks for messages */
static const double LINGER_SECONDS = 3e-5; /* that it waits for another after one */

typedef struct deal {
    const tp_team *team;
    const tp_work *work;
    const tp_sink *sink;
    const tp_selection *rows;
    int64_t done_before, all_threads, first_block, dealt; /* the last are in the first blocks */
    bool coordinates;
    atomic_llong done; /* on other ranks than 0, since the last message */
    atomic_int busy;   /* shares not finished, and on rank 0 other ranks too */
    atomic_bool stop;
    pthread_mutex_t lock; /* guards what follows, and messages to the coordinator */
    tp_span pool;
    bool dry;
    int64_t granted;
    double refilled_at, asked_at;
    tp_status status;
    tp_error error;
} deal;

struct tp_share {
    deal *deal;
    bool leads; /* runs on the caller's thread */
    tp_span block, rows;
    char *buffer;
    int64_t buffered, capacity, counted;
    double tend_at, flush_at;
};

static int64_t clamp(int64_t x, int64_t low, int64_t high) {
    return x < low ? (low < high ? low : high) : x < high ? x : high;
}

void tp_hooks_note(const tp_hooks *hooks, bool warning, const char *format, ...) {
    if (!hooks->note) return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    hooks->note(hooks->context, warning, text);
}

static void fail(deal *d, tp_status status, const tp_error *error) {
    pthread_mutex_lock(&d->lock);
    if (d->status == TP_OK && status != TP_ERR_INTERRUPTED) {
        d->status = status;
        d->error = *error;
    }
    pthread_mutex_unlock(&d->lock);
    d->stop = true;
}

/* Takes a block for `threads` out of `among`: no more than half of what they would get in an even split. */
static tp_span cut_block(deal *d, int64_t least, int64_t wanted, int64_t threads, int64_t among) {
    int64_t fair = d->pool.count / (2 * among) * threads, grain = d->work->grain;
    if (fair > grain) fair -= fair % grain;
    tp_span block = {d->pool.first, clamp(clamp(fair, least * threads, wanted), 0, d->pool.count)};
    d->pool.first += block.count;
    d->pool.count -= block.count;
    return block;
}

static void answer_ranks(void *context) {
    deal *d = context;
    const tp_ranks *ranks = d->team->ranks;
    for (double until = 0;;) {
        tp_message message;
        int rank = ranks->listen(&message);
        if (rank < 0 && tp_seconds() > until) return;
        if (rank < 0) continue;
        d->done += message.done;
        if (message.stop) d->stop = true;
        pthread_mutex_lock(&d->lock);
        tp_span block = cut_block(d, d->first_block, d->stop ? 0 : message.count, message.threads, d->all_threads);
        pthread_mutex_unlock(&d->lock);
        ranks->answer(rank, &(tp_message){.first = block.first, .count = block.count, .stop = d->stop});
        if (message.last) d->busy--;
        until = tp_seconds() + LINGER_SECONDS;
    }
}

static tp_span ask_coordinator(deal *d, int64_t wanted, bool last) {
    tp_message message = {.count = wanted,
                          .threads = d->team->threads,
                          .done = atomic_exchange(&d->done, 0),
                          .stop = d->stop,
                          .last = last};
    d->team->ranks->ask(&message);
    if (message.stop) d->stop = true;
    d->asked_at = tp_seconds();
    return (tp_span){message.first, message.count};
}

static void refill_pool(deal *d) {
    double growth = fmin(4, REFILL_SECONDS / (tp_seconds() - d->refilled_at + 1e-9));
    int64_t wanted = clamp((int64_t)(growth * (double)d->granted), d->first_block * d->team->threads, INT32_MAX);
    d->pool = ask_coordinator(d, wanted, false);
    d->granted = d->pool.count;
    d->dry = !d->granted;
    d->refilled_at = d->asked_at;
}

static tp_span take_block(deal *d) {
    pthread_mutex_lock(&d->lock);
    if (!d->coordinates && !d->pool.count && !d->dry) refill_pool(d);
    int64_t least = (d->work->grain + LAST_BLOCKS_IN_GRAIN - 1) / LAST_BLOCKS_IN_GRAIN;
    tp_span block =
        cut_block(d, least, GRAINS_IN_BLOCK * d->work->grain, 1, d->coordinates ? d->all_threads : d->team->threads);
    pthread_mutex_unlock(&d->lock);
    return block;
}

tp_span tp_share_next(tp_share *share, int64_t most) {
    deal *d = share->deal;
    if (d->stop) return (tp_span){0};
    if (!share->block.count) share->block = take_block(d);
    if (!share->block.count) return (tp_span){0};
    if (!share->rows.count) {
        share->rows = tp_selection_rows_from(d->rows, share->block.first);
        share->rows.count = clamp(share->rows.count, 0, share->block.count);
    }
    int64_t count = clamp(most, 0, share->rows.count);
    tp_span rows = {share->rows.first, count};
    share->rows = (tp_span){rows.first + count, share->rows.count - count};
    share->block = (tp_span){share->block.first + count, share->block.count - count};
    return rows;
}

bool tp_share_is_spent(const tp_share *share) { return !share->block.count; }

static void count_done(tp_share *share) {
    share->deal->done += share->buffered - share->counted;
    share->counted = share->buffered;
}

static void flush(tp_share *share) {
    const tp_sink *sink = share->deal->sink;
    tp_error error;
    count_done(share);
    tp_status status = share->buffered ? sink->put(sink->context, share->buffer, share->buffered, &error) : TP_OK;
    if (status != TP_OK) fail(share->deal, status, &error);
    share->buffered = share->counted = 0;
    share->flush_at = tp_seconds() + FLUSH_SECONDS;
}

void *tp_share_record(tp_share *share) {
    if (share->buffered == share->capacity) flush(share);
    return share->buffer + share->buffered++ * share->deal->work->record_bytes;
}

/* The caller's thread reports progress, and keeps the coordinator informed. */
static void lead(deal *d) {
    int64_t done = d->done_before + (d->coordinates ? d->done : 0);
    if (!tp_hooks_progress(&d->team->hooks, TP_PHASE_COMPUTE, done, d->done_before + d->rows->count)) d->stop = true;
    if (d->coordinates) return;
    pthread_mutex_lock(&d->lock);
    if (tp_seconds() - d->asked_at > 2 * REFILL_SECONDS) ask_coordinator(d, 0, false);
    pthread_mutex_unlock(&d->lock);
}

bool tp_share_proceed(tp_share *share) {
    double now = tp_seconds();
    if (now >= share->tend_at) {
        share->tend_at = now + TEND_SECONDS;
        count_done(share);
        if (now >= share->flush_at) flush(share);
        if (share->leads) lead(share->deal);
    }
    return !share->deal->stop;
}

static void run_share(deal *d, int64_t number) {
    int64_t each = d->dealt / d->all_threads, longer = d->dealt % d->all_threads;
    tp_share share = {.deal = d,
                      .leads = omp_get_thread_num() == 0,
                      .block = {number * each + clamp(number, 0, longer), each + (number < longer)},
                      .capacity = clamp(BUFFER_BYTES / (int64_t)d->work->record_bytes, 1, INT32_MAX),
                      .flush_at = tp_seconds() + FLUSH_SECONDS};
    if (!share.block.count) return;
    tp_error error;
    share.buffer = malloc(share.capacity * d->work->record_bytes);
    tp_status status = share.buffer ? d->work->compute(d->work->context, &share, &error) : tp_out_of_memory(&error);
    if (status != TP_OK) fail(d, status, &error);
    flush(&share);
    free(share.buffer);
}

/* Keeps leading until none is busy. The naps grow, so that a short wait stays short. */
static void wait_for_others(deal *d) {
    double start = tp_seconds(), lead_at = start + TEND_SECONDS;
    while (d->busy) {
        double now = tp_seconds();
        tp_sleep(fmin(TEND_SECONDS, (now - start) / 16));
        if (now < lead_at) continue;
        lead(d);
        lead_at = now + TEND_SECONDS;
    }
}

static void run_threads(deal *d, int64_t threads_below) {
    int threads = d->team->threads, blas_threads = tp_blas_set_threads(1);
#pragma omp parallel num_threads(threads)
    {
        omp_set_num_threads(1); /* which OpenBLAS follows in a team of one */
        /* OpenMP may grant fewer threads than were asked for. */
        for (int i = omp_get_thread_num(); i < threads; i += omp_get_num_threads()) {
            run_share(d, threads_below + i);
            d->busy--;
        }
        if (omp_get_thread_num() == 0) wait_for_others(d);
    }
    tp_blas_set_threads(blas_threads);
}

tp_status tp_team_run(const tp_team *team, const tp_work *work, const tp_selection *rows, int64_t done_before,
                      const tp_sink *sink, tp_error *err) {
    const tp_ranks *ranks = team->ranks;
    int64_t threads_below = 0;
    deal d = {.team = team,
              .work = work,
              .sink = sink,
              .rows = rows,
              .done_before = done_before,
              .all_threads = ranks ? ranks->sum(team->threads, &threads_below) : team->threads,
              .coordinates = tp_is_first_rank(ranks),
              .lock = PTHREAD_MUTEX_INITIALIZER};
    d.first_block = clamp((rows->count + d.all_threads - 1) / d.all_threads, 1, work->grain);
    d.dealt = clamp(d.first_block * d.all_threads, 0, rows->count);
    if (d.coordinates) d.pool = (tp_span){d.dealt, rows->count - d.dealt};
    d.granted = d.first_block * team->threads;
    d.busy = team->threads + (ranks && d.coordinates ? ranks->size - 1 : 0);

    tp_ticker coordinator = {0};
    if (ranks && d.coordinates && tp_ticker_start(&coordinator, LISTEN_SECONDS, answer_ranks, &d, err) != TP_OK) {
        for (d.stop = true; d.busy > team->threads; tp_sleep(LISTEN_SECONDS)) answer_ranks(&d);
        return TP_ERR_MEMORY;
    }
    d.refilled_at = d.asked_at = tp_seconds();
    lead(&d);
    run_threads(&d, threads_below);
    if (!d.coordinates) ask_coordinator(&d, 0, true);
    tp_ticker_stop(&coordinator);
    if (d.status != TP_OK) return tp_fail(err, d.status, "%s", d.error.message);
    return d.stop ? tp_fail(err, TP_ERR_INTERRUPTED, "interrupted") : TP_OK;
}
