/* Why a step may end its row. */
#include "rigid/equations/stages.h"

void tp_add_step_reasons(tp_build *build, tp_stepper *stepper) {
    tp_outcome stuck = stepper->driven ? TP_ROW_JAMMED : TP_ROW_UNSOLVED_CONTACT;
    stepper->reasons.jammed = tp_add_reason(build, stuck, "no motion keeps every gap open: a part is being crushed");
    stepper->reasons.locked =
        tp_add_reason(build, stuck, "friction locks a part: no state of the contacts solves the step");
    stepper->reasons.locked_cone = tp_add_reason(build, stuck,
                                                 "friction locks a part: no state of the contacts solves the step, on "
                                                 "an octagon inside the friction cone or on one around it");
    stepper->reasons.joints = tp_add_reason(
        build, stuck, "the joints cannot follow the motion: it is beyond their reach, or the step is far too long");
    stepper->reasons.unsolved =
        tp_add_reason(build, TP_ROW_UNSOLVED_CONTACT,
                      "a step's contact problem was neither solved to the tolerance nor proved to have no solution");
    stepper->reasons.not_finite =
        tp_add_reason(build, TP_ROW_NON_FINITE, "a position, velocity or force is no longer finite");
    stepper->reasons.too_deep =
        tp_add_reason(build, TP_ROW_OUT_OF_MODEL, "two shapes overlap further than they can model; shorten the step");
    stepper->reasons.too_fast = tp_add_reason(
        build, TP_ROW_OUT_OF_MODEL, "bodies meet or turn%s too fast for a step cut into %d parts; shorten the step",
        build->plan->n_tables ? ", or a table changes," : "", stepper->most_parts);
    stepper->reasons.too_stiff =
        tp_add_reason(build, TP_ROW_OUT_OF_MODEL,
                      "a force or torque is too stiff for a step cut into %d parts; shorten the step, or use a spring, "
                      "a bushing or the analysis 'penalty'; in place of so stiff a spring or bushing, use a joint",
                      stepper->most_parts);
    stepper->reasons.brake =
        tp_add_reason(build, TP_ROW_UNSOLVED_CONTACT,
                      "rotational friction or rolling resistance found no torque that fits; shorten the step");
    stepper->reasons.no_slot = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, TP_NO_ROOM_IN_MANIFOLD);
    stepper->reasons.no_memory = tp_add_reason(build, TP_ROW_OUT_OF_MODEL, TP_NO_MEMORY_FOR_SOLIDS);
    stepper->reasons.misfit =
        tp_add_reason(build, stuck, "two shapes overlap, and no motion was found that separates them");
}
