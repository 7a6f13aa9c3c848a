/* The model of one row, drawn to scale at its initial pose. */
#pragma once

#include "report/page/html.h"
#include "report/scene/view.h"

/* An <svg> and its legend, in about 900 kB at most. */
tp_status tp_put_drawing(tp_html *page, const tp_specimen *specimen, const tp_view *view, tp_error *err);

/* A round length, whose bar takes about a sixth of the picture's width [m]. */
double tp_scale_bar_length(const tp_view *view);

/* A pose as scene.js reads it: seven numbers of a JSON list, with the position in pixels from the view's centre. */
void tp_put_pose(tp_html *page, const tp_view *view, const tp_placement *pose);
