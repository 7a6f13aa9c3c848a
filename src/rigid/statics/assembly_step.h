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
    /* `trial` moves the pose to the step's end. `correct` moves it back, and sets the slots `corrections`: of each
     * point, its true gap there less the linearised one, over the step [m/s]. The mask `unsettled` tells where they
     * changed. */
    const tp_program *trial, *correct;
    int corrections, unsettled;
    int too_far; /* the reason of a row in which they never settle */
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
