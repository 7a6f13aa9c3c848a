/* An event's probability from weighted rows, and what a result keeps of how it was found. */
#pragma once

#include "sampling/intervals.h"

#include <stdbool.h>

/* Over independent rows of one stage, with the weights phi / q. */
typedef struct tp_hits {
    int64_t rows, count;
    double sum, squares, cubes; /* of the weights of the `count` that hit */
    bool is_plain;              /* the stage draws from phi */
} tp_hits;

/* NaN if too few rows carry the weight for their scatter to tell the error. `d` counts the random parameters. */
tp_interval tp_hits_interval(const tp_hits *hits, int d);

enum { TP_MOST_REGIONS = 5 };

/* Of one sweep point. It is followed by two numbers for each random parameter: the mean and the mean square of its
 * normal score, over the event. */
typedef struct tp_finding {
    double first;       /* the replicate that starts the last stage, whose rows alone estimate the event */
    double is_plain;    /* as in tp_hits */
    double is_estimate; /* 0 if the run ended in the search, which may not have met the likeliest region yet */
    double plain_rows;  /* how many rows of all stages came from phi, on average */
    double hits;        /* of all stages */
    /* The separate regions of the event, the likeliest first, with their likeliest rows; NaN beyond the last. */
    struct {
        double share, replicate;
    } regions[TP_MOST_REGIONS];
} tp_finding;

static inline int tp_finding_numbers(int d) { return (int)(sizeof(tp_finding) / sizeof(double)) + 2 * d; }
