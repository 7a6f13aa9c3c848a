/* Contact problems with rolling friction, as plain ones of twice as many contacts.
 *
 * A contact has a normal, its tangents and as many axes of rolling, with |r_R| <= mu_r r_N against the rolling. Its
 * twin has those axes for tangents, and a normal row u = c (r - r_N) of its own, which can only hold with r = r_N. */
#pragma once

#include "solve/cone/sparse_cone.h"

/* Like tp_sparse_cone_assemble, for a problem that has `mu_r`. */
tp_status tp_rolling_assemble(const tp_sparse_cone *given, tp_arena *arena, tp_local_problem *problem, bool *valid,
                              tp_error *err);
/* Takes the given problem's unknowns from those of the assembled one. */
void tp_rolling_gather(const tp_sparse_cone *given, const double *assembled, double *unknowns);
