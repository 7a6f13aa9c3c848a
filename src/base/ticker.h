/* A thread that calls a function at intervals. A zeroed tp_ticker is a stopped one. Do not move one that runs. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct tp_ticker {
    void (*tick)(void *context);
    void *context;
    double seconds;
    bool running;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
} tp_ticker;

tp_status tp_ticker_start(tp_ticker *ticker, double seconds, void (*tick)(void *), void *context, tp_error *err);
/* Waits for a tick that is under way. */
void tp_ticker_stop(tp_ticker *ticker);
