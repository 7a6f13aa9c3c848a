/* A figure with two axes. Fill the first fields, begin it, add marks in the axes' units, and end it. Values that are
 * not finite are passed over. */
#pragma once

#include "report/page/axis.h"
#include "report/page/html.h"

/* Any number from 0 is a colour: they repeat after TP_COLOURS. report.css has them. */
enum { TP_BLUE, TP_ORANGE, TP_GREEN, TP_COLOURS = 8, TP_GREY = -1, TP_RED = -2 };
tp_words tp_colour_class(int colour);

enum { TP_MOST_KEYS = 8 };
typedef struct tp_chart {
    tp_html *page;
    tp_axis x, y;
    bool wide; /* half the page's width, rather than a third */
    /* Named rows in place of `y`. Row k is at y = k, from the top down. */
    int n_rows;
    const char *const *rows;
    const tp_axis *shades; /* the scale of a heat map's colours, or NULL */

    int width, height; /* of the plotting area */
    int n_keys, key_colours[TP_MOST_KEYS];
    tp_words keys[TP_MOST_KEYS];
} tp_chart;

void tp_chart_begin(tp_chart *chart, const char *title);
/* `note` goes under it, and may be "". */
void tp_chart_end(tp_chart *chart, const char *note);
/* A line of the legend. */
void tp_chart_key(tp_chart *chart, int colour, const char *label);

void tp_chart_line(tp_chart *chart, const double *x, const double *y, int count, int colour);
/* Many are drawn small and faint. */
void tp_chart_dots(tp_chart *chart, const double *x, const double *y, int count, int colour);
void tp_chart_band(tp_chart *chart, const double *x, const double *low, const double *high, int count, int colour);
/* `hint` shows under the pointer, and may be "". */
void tp_chart_bar(tp_chart *chart, tp_range x, tp_range y, int colour, const char *hint);
/* The bar of a named row, from 0, with its value in words. */
void tp_chart_row(tp_chart *chart, int row, double value, int colour, const char *words);
/* An interval's line: one of the ranges is a single value. */
void tp_chart_whisker(tp_chart *chart, tp_range x, tp_range y);
/* A cell of a heat map; grey if its value is NaN. */
void tp_chart_cell(tp_chart *chart, tp_range x, tp_range y, double value);
/* A dashed upright line with a label. */
void tp_chart_rule(tp_chart *chart, double x, const char *label);
/* An upright line that follows the animation's time. */
void tp_chart_cursor(tp_chart *chart);
