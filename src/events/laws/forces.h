/* The forces of a cluster whose points keep their modes, and how far each mode is from its end. */
#pragma once

#include "events/laws/cluster.h"

/* An explicit step is stable while it is no longer than so many of the time in which a slip's direction settles. */
#define TP_STABLE_STEP 2.5
/* In units of `still`: a slip stops at the first speed, which is past 0. Once it has
 * been above the third it stops at the second: in space it can spiral about 0, and no output may see it turn back
 * early. */
#define TP_PAST_STOP (-0.5)
#define TP_BEFORE_STOP 2
#define TP_UNDER_WAY 3
/* As points on the verge near the most that they can carry, their springs grow as one over the root of what is left.
 * They give way at so many times the whole load, which leaves about 1e-6 of it. */
#define TP_LONGEST_SPRING 1e3

typedef enum tp_balance {
    TP_BALANCED,
    TP_UNSETTLED, /* the forces keep the held rows, but the directions of friction have not converged */
    TP_SINGULAR
} tp_balance;

/* After tp_hold_rows. Sets each point's answer and heading. Redundant points share the load as equally stiff ones do.
 */
tp_balance tp_find_forces(tp_cluster *c);

/* What becomes negative as a point's load or its grip ends its mode, in units of what counts as none. */
void tp_find_levels(const tp_cluster *c, const tp_cluster_point *p, double levels[2]);

/* Whether the points on the verge have reached the most that they can carry together. */
bool tp_verge_gives_way(const tp_cluster *c);

/* Of a point that slides: the time in which its direction settles, and that until it would stop [s]. */
void tp_find_slip_times(const tp_cluster *c, const tp_cluster_point *p, double *settling, double *stopping);

/* The lag that keeps a step stable. */
static inline double tp_lag_for(double step, double settling, double stopping) {
    double needed = step / TP_STABLE_STEP - settling, most = (stopping - step) / 2;
    return needed > 0 && most > 0 ? (needed < most ? needed : most) : 0;
}

/* The sum of the forces' sizes [N]. */
double tp_total_load(const tp_cluster *c);
