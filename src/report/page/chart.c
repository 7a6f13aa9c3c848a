#include "report/page/chart.h"

#include "stats/format.h"

#include <math.h>

/* In the units of the SVG, which are about a pixel. */
enum { NARROW = 360, WIDE = 550, TOP = 8, BOTTOM = 40, RIGHT = 14, ROW_HEIGHT = 28, CHARACTER = 6, SHADES_WIDTH = 78 };
enum { LONGEST_ROW_NAME = 20, FEW_DOTS = 40 };

tp_words tp_colour_class(int colour) {
    if (colour < 0) return tp_words_of("%s", colour == TP_GREY ? "grey" : "red");
    return tp_words_of("c%d", colour % TP_COLOURS);
}

/* What lies far outside the plotting area is brought nearer, and still clipped. */
static double near(double share) { return fmax(-20, fmin(share, 21)); }
static double x_of(const tp_chart *c, double x) { return c->width * near(tp_axis_share(&c->x, x)); }
static double y_of(const tp_chart *c, double y) { return c->height * (1 - near(tp_axis_share(&c->y, y))); }

/* From pale yellow through teal to deep blue, darker all the way. */
static tp_words shade_of(double share) {
    static const double stops[][3] = {{250, 244, 196}, {168, 216, 168}, {62, 170, 178}, {40, 104, 172}, {30, 38, 98}};
    double at = fmax(0, fmin(share, 1)) * (TP_COUNT(stops) - 1);
    int k = (int)fmin(at, TP_COUNT(stops) - 2), rgb = 0;
    for (int i = 0; i < 3; i++) rgb = 256 * rgb + (int)lround(stops[k][i] + (at - k) * (stops[k + 1][i] - stops[k][i]));
    return tp_words_of("#%06x", rgb);
}

static tp_ticks ticks_of_rows(tp_chart *c) {
    tp_ticks ticks = {.count = c->n_rows < TP_MOST_TICKS ? c->n_rows : TP_MOST_TICKS};
    c->y = (tp_axis){.low = ticks.count - 0.4, .high = -0.6};
    for (int k = 0; k < ticks.count; k++) {
        ticks.at[k] = k;
        ticks.label[k] = tp_shortened(c->rows[k], LONGEST_ROW_NAME);
    }
    return ticks;
}

static void put_upright_title(const tp_chart *c, int x, const char *title) {
    tp_put(c->page, "<text class=\"title\" transform=\"translate(%d %d) rotate(-90)\">%s</text>", x, c->height / 2,
           title);
}

static void put_axes(const tp_chart *c, const tp_ticks *y, int left) {
    tp_ticks x = tp_axis_ticks(&c->x, c->width / 64);
    tp_put(c->page, "<path class=\"grid\" d=\"");
    for (int k = 0; k < x.count; k++) tp_put(c->page, "M%.1f 0v%d", x_of(c, x.at[k]), c->height + 4);
    for (int k = 0; !c->rows && k < y->count; k++) tp_put(c->page, "M-4 %.1fH%d", y_of(c, y->at[k]), c->width);
    tp_put(c->page, "\"/><path class=\"frame\" d=\"M0 0V%dH%d\"/><g class=\"x\">", c->height, c->width);
    for (int k = 0; k < x.count; k++)
        tp_put(c->page, "<text x=\"%.1f\" y=\"%d\">%s</text>", x_of(c, x.at[k]), c->height + 16, x.label[k].text);
    tp_put(c->page, "<text class=\"title\" x=\"%d\" y=\"%d\">%s</text></g><g class=\"y\">", c->width / 2,
           c->height + 34, x.title.text);
    for (int k = 0; k < y->count; k++)
        tp_put(c->page, "<text x=\"-7\" y=\"%.1f\">%s</text>", y_of(c, y->at[k]) + 3.5, y->label[k].text);
    put_upright_title(c, 12 - left, y->title.text);
    tp_put(c->page, "</g>");
}

static void put_shades(const tp_chart *c) {
    enum { STEPS = 48 };
    tp_put(c->page, "<g class=\"shades\" transform=\"translate(%d 0)\">", c->width + 12);
    for (int k = 0; k < STEPS; k++) {
        double top = (double)c->height * k / STEPS;
        tp_put(c->page, "<path fill=\"%s\" d=\"M0 %.1fh12V%dH0\"/>", shade_of(1 - (k + 0.5) / STEPS).text, top,
               c->height);
    }
    tp_ticks ticks = tp_axis_ticks(c->shades, 5);
    for (int k = 0; k < ticks.count; k++)
        tp_put(c->page, "<text x=\"17\" y=\"%.1f\">%s</text>",
               c->height * (1 - tp_axis_share(c->shades, ticks.at[k])) + 3.5, ticks.label[k].text);
    put_upright_title(c, SHADES_WIDTH - 4, ticks.title.text);
    tp_put(c->page, "</g>");
}

void tp_chart_begin(tp_chart *c, const char *title) {
    tp_ticks y = c->rows ? ticks_of_rows(c) : tp_axis_ticks(&c->y, c->wide ? 5 : 4);
    int longest = 3, width = c->wide ? WIDE : NARROW;
    for (int k = 0; k < y.count; k++) longest = (int)fmax(longest, tp_text_width(y.label[k].text));
    int left = (c->rows ? 12 + longest : 28) + CHARACTER * longest;
    c->width = width - left - RIGHT - (c->shades ? SHADES_WIDTH : 0);
    c->height = c->rows ? ROW_HEIGHT * (int)fmax(y.count, 3) : c->wide ? 230 : 176;
    tp_put(c->page,
           "<figure class=\"%s\"><figcaption>%s</figcaption>"
           "<svg class=\"chart\" role=\"img\" aria-label=\"%s\" viewBox=\"%d %d %d %d\">",
           c->wide ? "wide" : "narrow", title, title, -left, -TOP, width, TOP + c->height + BOTTOM);
    put_axes(c, &y, left);
    if (c->shades) put_shades(c);
    tp_put(c->page, "<svg class=\"marks\" width=\"%d\" height=\"%d\">", c->width, c->height);
}

void tp_chart_end(tp_chart *c, const char *note) {
    tp_put(c->page, "</svg></svg>");
    if (c->n_keys) tp_put(c->page, "<p class=\"legend\">");
    for (int k = 0; k < c->n_keys; k++)
        tp_put(c->page, "<span><i class=\"%s\"></i>%s</span> ", tp_colour_class(c->key_colours[k]).text,
               c->keys[k].text);
    if (c->n_keys) tp_put(c->page, "</p>");
    if (*note) tp_put(c->page, "<p class=\"note\">%s</p>", note);
    tp_put(c->page, "</figure>\n");
}

void tp_chart_key(tp_chart *c, int colour, const char *label) {
    if (c->n_keys == TP_MOST_KEYS) return;
    c->key_colours[c->n_keys] = colour;
    c->keys[c->n_keys++] = tp_shortened(label, 60);
}

static void begin_path(const tp_chart *c, const char *kind, int colour) {
    tp_put(c->page, "<path class=\"%s %s\" d=\"", kind, tp_colour_class(colour).text);
}

static void put_point(const tp_chart *c, bool starts, double x, double y) {
    tp_put(c->page, "%s%.1f %.1f", starts ? "M" : " ", x_of(c, x), y_of(c, y));
}

/* The end of the run of whole points that starts at `first`. */
static int end_of_run(const double *x, const double *y, int first, int count) {
    while (first < count && isfinite(x[first]) && isfinite(y[first])) first++;
    return first;
}

void tp_chart_line(tp_chart *c, const double *x, const double *y, int count, int colour) {
    begin_path(c, "line", colour);
    for (int first = 0, end; first < count; first = end + 1) {
        end = end_of_run(x, y, first, count);
        for (int i = first; i < end; i++) put_point(c, i == first, x[i], y[i]);
        if (end == first + 1) tp_put(c->page, "h0");
    }
    tp_put(c->page, "\"/>");
}

void tp_chart_dots(tp_chart *c, const double *x, const double *y, int count, int colour) {
    begin_path(c, count > FEW_DOTS ? "cloud" : "dots", colour);
    for (int i = 0; i < count; i++)
        if (isfinite(x[i]) && isfinite(y[i])) tp_put(c->page, "M%.1f %.1fh0", x_of(c, x[i]), y_of(c, y[i]));
    tp_put(c->page, "\"/>");
}

void tp_chart_band(tp_chart *c, const double *x, const double *low, const double *high, int count, int colour) {
    begin_path(c, "band", colour);
    for (int first = 0, end; first < count; first = end + 1) {
        end = end_of_run(x, high, first, end_of_run(x, low, first, count));
        for (int i = first; i < end; i++) put_point(c, i == first, x[i], high[i]);
        for (int i = end - 1; i >= first; i--) put_point(c, false, x[i], low[i]);
    }
    tp_put(c->page, "\"/>");
}

static bool is_whole(tp_range x, tp_range y) { return !isnan(x.low + x.high + y.low + y.high); }

static void put_box(const tp_chart *c, tp_range x, tp_range y) {
    tp_put(c->page, "M%.1f %.1fH%.1fV%.1fH%.1fz\"", x_of(c, x.low), y_of(c, y.low), x_of(c, x.high), y_of(c, y.high),
           x_of(c, x.low));
}

void tp_chart_bar(tp_chart *c, tp_range x, tp_range y, int colour, const char *hint) {
    if (!is_whole(x, y)) return;
    begin_path(c, "bar", colour);
    put_box(c, x, y);
    if (*hint)
        tp_put(c->page, "><title>%s</title></path>", hint);
    else
        tp_put(c->page, "/>");
}

void tp_chart_row(tp_chart *c, int row, double value, int colour, const char *words) {
    if (!isfinite(value)) return;
    tp_chart_bar(c, (tp_range){0, value}, (tp_range){row - 0.33, row + 0.33}, colour, "");
    double end = x_of(c, value);
    bool inside = end > c->width / 2.0;
    tp_put(c->page, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>", inside ? "inside" : "beside",
           inside ? end - 5 : end + 5, y_of(c, row) + 3.5, words);
}

void tp_chart_whisker(tp_chart *c, tp_range x, tp_range y) {
    if (!is_whole(x, y)) return;
    tp_put(c->page, "<path class=\"whisker\" d=\"");
    put_point(c, true, x.low, y.low);
    put_point(c, false, x.high, y.high);
    tp_put(c->page, "\"/>");
}

void tp_chart_cell(tp_chart *c, tp_range x, tp_range y, double value) {
    if (!is_whole(x, y)) return;
    tp_put(c->page, "<path fill=\"%s\" d=\"", isnan(value) ? "#ccc" : shade_of(tp_axis_share(c->shades, value)).text);
    put_box(c, x, y);
    tp_put(c->page, "/>");
}

void tp_chart_rule(tp_chart *c, double x, const char *label) {
    double at = x_of(c, x);
    if (!isfinite(x) || at < 0 || at > c->width) return;
    bool to_the_left = at > 0.75 * c->width;
    tp_put(c->page, "<path class=\"rule\" d=\"M%.1f 0v%d\"/><text x=\"%.1f\" y=\"10\" text-anchor=\"%s\">%s</text>", at,
           c->height, to_the_left ? at - 4 : at + 4, to_the_left ? "end" : "start", label);
}

void tp_chart_cursor(tp_chart *c) {
    tp_put(c->page, "<path class=\"cursor\" d=\"M0 0v%d\" data-times=\"%.9g %.9g\"/>", c->height, c->x.low, c->x.high);
}
