#pragma once

#include <time.h>

/* Seconds since some fixed moment. */
static inline double tp_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline struct timespec tp_timespec(double seconds) {
    time_t whole = (time_t)seconds;
    return (struct timespec){.tv_sec = whole, .tv_nsec = (long)(999999999 * (seconds - (double)whole))};
}

static inline void tp_sleep(double seconds) {
    struct timespec span = tp_timespec(seconds);
    nanosleep(&span, NULL);
}
