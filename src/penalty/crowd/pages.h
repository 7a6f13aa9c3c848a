/* One thread's near pairs. Each row keeps its own in pages, which are frames of their kinds with a pair to a lane, so
 * nothing in a row depends on another. */
#pragma once

#include "ode/work.h"
#include "penalty/crowd/crowd.h"

typedef struct tp_page {
    const tp_pair_system *kind;
    tp_pack *frame;
    tp_ode_work *work;
    tp_lane_set used, closed; /* the second have a closed point */
    tp_lane_set fresh;        /* not yet set up */
    const tp_listed_pair *pairs[TP_LANES];
    int from[TP_TIMINGS][TP_PAIR_SOURCES][TP_LANES]; /* each source's first number */
    int to[TP_PAIR_TARGETS][TP_LANES];               /* each target's first total */
} tp_page;

/* How a row's shapes stand to their anchors at the trial step's end. */
typedef struct tp_drift {
    bool has_strayed; /* one has used half of its skin, so the pairs are to be listed again */
    double longest;   /* the step that keeps all within their skins, from a list that holds [s] */
    double next;      /* the same for the step after this [s] */
    double fastest;   /* [m/s] */
} tp_drift;

/* Pairs that are not listed were over two skins apart at the anchors, and no shape goes beyond a skin from its own. */
typedef struct tp_crowd_row {
    tp_arena arena; /* has all of this */
    int n_pages;
    tp_page *pages;
    tp_neighbours neighbours; /* without anchors before the first list */
    double fastest;           /* of the envelopes, after the last step that stood [m/s] */
    uint64_t *is_seated;      /* a bit for each pair */
    const tp_solid **solids;
    tp_drift drift;
    double dip_time;      /* the step to take instead, if a pair was nearest within the trial step alone [s] */
    double *indentations; /* of each contact, the greatest of late [m] */
} tp_crowd_row;

typedef struct tp_crowd_work {
    const tp_pair_crowd *crowd;
    tp_crowd_row rows[TP_LANES];
    /* For the row in hand. */
    double *numbers, *totals;
    tp_envelope *envelopes;
    int *listed;
    double *indentations;   /* of each contact, with the trial step's end */
    double *margins;        /* of each contact, within which its pairs' envelopes are listed [m] */
    tp_pack **spare_frames; /* of each kind */
    int *open_pages;        /* of each kind, the first that may have a free lane */
} tp_crowd_work;

#define TP_EACH_PAGE(page, row) for (tp_page * (page) = (row)->pages; (page) < (row)->pages + (row)->n_pages; (page)++)

/* exchange.c */
/* Copies one lane's numbers out of the rows' frame, and from there into some lanes of a frame of the page's kind. */
void tp_read_numbers(tp_crowd_work *work, tp_timing timing, const tp_pack *frame, int64_t lane);
void tp_gather_inputs(const tp_crowd_work *work, tp_timing timing, const tp_page *page, tp_pack *frame,
                      tp_lane_set lanes);
/* The way back. */
void tp_clear_totals(tp_crowd_work *work, tp_timing timing);
void tp_scatter_outputs(tp_crowd_work *work, tp_timing timing, const tp_page *page, const tp_pack *frame,
                        tp_lane_set lanes);
void tp_deliver_totals(const tp_crowd_work *work, tp_timing timing, tp_pack *frame, int64_t lane);

/* listing.c */
void tp_empty_row(tp_crowd_row *row);
/* Lists the row's near pairs afresh, and keeps those that it had. Gives a reason to fail it, or 0. */
int tp_list_near_pairs(tp_crowd_work *work, tp_pack *frame, int64_t lane);

tp_drift tp_drift_of(const tp_crowd_work *work, const tp_crowd_row *row, const tp_pack *frame, int64_t lane);
