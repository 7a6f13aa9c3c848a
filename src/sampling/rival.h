/* Where a first shell of some coordinates falls on the mean, their interaction has the same frequencies as terms of
 * fewer of them. The fit then takes those, which the points resolve, though the spectrum suits the interaction too. */
#pragma once

#include "sampling/shells.h"

/* Finds such an interaction that could be much of the variance, among `count` dimensions in ascending order. False if
 * the spectrum rules all out. It overwrites `by_frequency`. */
bool tp_find_rival(tp_shells *shells, const tp_spectrum *fitted, const int *dimensions, int count, tp_term *rival);
