#include "plan/row.h"

const char *tp_outcome_name(tp_outcome outcome) {
    static const char *const names[TP_OUTCOME_COUNT] = {"ok",         "invalid_parameters", "step_limit",
                                                        "non_finite", "unsolved_contact",   "jammed",
                                                        "not_run",    "out_of_model"};
    return (unsigned)outcome < TP_OUTCOME_COUNT ? names[outcome] : "unknown";
}
