/* An assembly step, compiled. */
#pragma once

#include "rigid/statics/closing.h"
#include "rigid/statics/snapshot.h"

/* A point as the working shows it, in SI units. */
typedef struct tp_shown_point {
    tp_snapshot_cell gap, own_rate; /* the rate is the gap's if no free coordinate moved */
    tp_snapshot_cell column[2][TP_DIRECTIONS];
} tp_shown_point;

typedef struct tp_assembly_step {
    tp_snapshot snapshot;
    int feasible, form_closure; /* slots, for the solver to set to 1 or 0 */
    /* Each point has a slot among `corrections`, which is added to its linearised gap over the step [m/s]. `trial`
     * moves the pose to the step's end, and `measure` moves it back. They fill `unmoved` and `misses`, of settling.h.
     */
    const tp_program *trial, *measure;
    int corrections, unmoved, misses;
    tp_snapshot_cell settled, hair; /* the greatest miss that is allowed, and a finite difference [m/s] */
    int too_far;                    /* the reason of a row in which they never settle */
    /* The first moves the state to the step's end. The second, which may be NULL, is a Newton step onto the joints. */
    const tp_program *advance, *close_joints;

    /* After those, leaves in the slot `misled` the reason why the gaps are not the true ones, or 0. */
    const tp_program *check;
    int misled;

    /* For the working; `shown` is NULL unless a single row is run. */
    const tp_shown_point *shown; /* of each point in the scene */
    tp_snapshot_cell step;
} tp_assembly_step;

/* NULL on a failure, which the build tells. */
const tp_assembly_step *tp_compile_assembly(tp_build *build, const tp_driver_options *options, tp_compiled *compiled);

/* The working of a lane that has just been solved, for the caller to free; NULL without memory. It spoils the basis of
 * the set's loads. */
char *tp_assembly_working(const tp_assembly_step *step, const tp_closing *closing, tp_contact_set *set,
                          const tp_pack *frame, int lane);
