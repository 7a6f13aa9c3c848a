/* Joins the strokes of a drawing, which come in any order and direction, into loops. */
#pragma once

#include "geometry/outline/tracer.h"

enum { TP_MOST_LOOPS = 1000 };

/* In `strokes`, an arc that `ends_loop` is a stroke's last. A loop inside an odd number of others is a hole. Both
 * tracers have one arena. */
void tp_join_strokes(const tp_tracer *strokes, tp_tracer *loops, tp_arena *scratch);
