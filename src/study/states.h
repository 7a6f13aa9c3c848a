/* The sections `signals` and `states` of a model, whose names stand bare in expressions of time and motion. */
#pragma once

#include "study/definitions.h"

/* In this order: before the bodies; once those have signals; once everything has; and once the outputs are listed. */
void tp_declare_own_names(tp_reader *r, tp_yaml model);
void tp_list_states(tp_reader *r);
void tp_read_rates_and_signals(tp_reader *r);
void tp_watch_rates(tp_reader *r);

/* A signal is read anew for each scope, so that it may hold just what its user may. `key` is that user's. */
tp_definition *tp_signal_in_scope(tp_reader *r, tp_definition *signal, tp_scope scope, const char *key);
