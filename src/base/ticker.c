#include "base/ticker.h"

#include "base/clock.h"

#include <string.h>

static void *keep_ticking(void *context) {
    tp_ticker *ticker = context;
    pthread_mutex_lock(&ticker->lock);
    while (ticker->running) {
        struct timespec until = tp_timespec(tp_seconds() + ticker->seconds);
        if (pthread_cond_timedwait(&ticker->wake, &ticker->lock, &until) == 0 || !ticker->running) continue;
        pthread_mutex_unlock(&ticker->lock);
        ticker->tick(ticker->context);
        pthread_mutex_lock(&ticker->lock);
    }
    pthread_mutex_unlock(&ticker->lock);
    return NULL;
}

tp_status tp_ticker_start(tp_ticker *ticker, double seconds, void (*tick)(void *), void *context, tp_error *err) {
    *ticker = (tp_ticker){
        .tick = tick, .context = context, .seconds = seconds, .running = true, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&ticker->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    int cause = pthread_create(&ticker->thread, NULL, keep_ticking, ticker);
    if (!cause) return TP_OK;
    ticker->running = false;
    pthread_cond_destroy(&ticker->wake);
    return tp_fail(err, TP_ERR_MEMORY, "cannot start a thread: %s", strerror(cause));
}

void tp_ticker_stop(tp_ticker *ticker) {
    if (!ticker->running) return;
    pthread_mutex_lock(&ticker->lock);
    ticker->running = false;
    pthread_cond_signal(&ticker->wake);
    pthread_mutex_unlock(&ticker->lock);
    pthread_join(ticker->thread, NULL);
    pthread_cond_destroy(&ticker->wake);
}
