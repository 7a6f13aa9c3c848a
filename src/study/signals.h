/* The names of what can be observed of a model. */
#pragma once

#include "study/reader.h"

/* Those of bodies and shapes, and then of contacts and joints, come first, since forces may use them. */
void tp_list_body_signals(tp_reader *r);
void tp_list_joint_signals(tp_reader *r);
void tp_list_other_signals(tp_reader *r);
/* Gives its input. */
tp_expr tp_list_signal(tp_reader *r, tp_signal signal);

/* Whether it is a position or a velocity. */
bool tp_is_motion(const tp_signal *signal);
/* False if a name with a dot starts with that of something other than a body or a joint. */
bool tp_may_be_of_body(tp_reader *r, const char *name);
/* Says why the model has no signal of this name. */
_Noreturn void tp_reject_signal(tp_reader *r, tp_origin at, const char *name);
