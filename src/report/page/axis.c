#include "report/page/axis.h"

#include <math.h>

/* Ranges stay within these, so that their widths and steps are ordinary numbers. */
static const double LARGEST = 1e307, SMALLEST = 1e-290, FINEST = 1e-14;
static const double MARGIN = 0.04, LEAST_LOG_RATIO = 20;
enum { LONGEST_NAME = 28 };

void tp_range_add(tp_range *range, const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) continue;
        if (values[i] < range->low) range->low = values[i];
        if (values[i] > range->high) range->high = values[i];
    }
}

static double bounded(double x) { return fmax(-LARGEST, fmin(x, LARGEST)); }

tp_axis tp_axis_over(const char *name, const char *unit, tp_range range, bool log) {
    if (!(range.low <= range.high)) range = (tp_range){0, 1};
    double low = bounded(range.low), high = bounded(range.high), size = fmax(fabs(low), fabs(high));
    if (log && low > SMALLEST && high >= LEAST_LOG_RATIO * low) {
        double margin = pow(10, MARGIN * (log10(high) - log10(low)));
        return (tp_axis){name, unit, low / margin, bounded(high * margin), .log = true};
    }
    double margin = size < SMALLEST ? 1 : high - low < FINEST * size ? size / 10 : MARGIN * (high - low);
    return (tp_axis){name, unit, low - margin, high + margin, .log = false};
}

void tp_axis_shares(const tp_axis *axis, double *values, int count) {
    double low = axis->log ? log10(axis->low) : axis->low, width = (axis->log ? log10(axis->high) : axis->high) - low;
    for (int i = 0; axis->log && i < count; i++) values[i] = log10(fmax(values[i], 0));
    for (int i = 0; i < count; i++) values[i] = (values[i] - low) / width;
}

double tp_axis_share(const tp_axis *axis, double value) {
    tp_axis_shares(axis, &value, 1);
    return value;
}

double tp_axis_value(const tp_axis *axis, double share) {
    if (axis->log) return pow(10, (1 - share) * log10(axis->low) + share * log10(axis->high));
    return axis->low + share * (axis->high - axis->low);
}

static void add_tick(tp_ticks *ticks, double at, tp_words label) {
    if (ticks->count == TP_MOST_TICKS) return;
    ticks->at[ticks->count] = at;
    ticks->label[ticks->count++] = label;
}

static tp_words title_of(const char *name, const char *symbol) {
    return *symbol ? tp_words_of("%s [%s]", name, symbol) : tp_words_of("%s", name);
}

static tp_ticks log_ticks(const tp_axis *axis, int wanted) {
    double first = log10(axis->low), last = log10(axis->high);
    tp_unit_choice unit = tp_choose_unit(axis->unit, last - first < 5 ? tp_axis_value(axis, 0.75) : 1);
    tp_ticks ticks = {.title = title_of(tp_shortened(axis->name, LONGEST_NAME).text, unit.symbol.text)};
    bool plain = axis->low / unit.size > 1e-4 && axis->high / unit.size < 1e5;
    int stride = (int)ceil((last - first) / wanted), shift = (int)lround(log10(unit.size));
    for (int decade = stride * (int)floor(first / stride); decade <= last; decade += stride)
        for (int leading = 1; leading <= (last - first < 2.2 ? 5 : 1); leading = leading * leading + 1) {
            double at = leading * pow(10, decade);
            if (at < axis->low || at > axis->high) continue;
            add_tick(&ticks, at,
                     plain || leading > 1 ? tp_number_words(at / unit.size, 1) : tp_power_words(decade - shift));
        }
    return ticks;
}

/* The unit with a prefix, or else with a power of ten, in which values up to `magnitude` take few digits. */
static tp_unit_choice unit_for_ticks(const char *symbols, double magnitude) {
    tp_unit_choice unit = tp_choose_unit(symbols, magnitude);
    if (magnitude / unit.size >= 0.005 && magnitude / unit.size < 1e5) return unit;
    int exponent = 3 * (int)floor(log10(magnitude) / 3);
    const char *symbol = unit.symbol.text;
    return (tp_unit_choice){pow(10, exponent),
                            tp_words_of("%s%s%s", tp_power_words(exponent).text, *symbol ? " " : "", symbol)};
}

static tp_ticks linear_ticks(const tp_axis *axis, int wanted) {
    double step = tp_round_step((axis->high - axis->low) / (wanted + 1.5)), offset = 0;
    if (axis->whole) step = fmax(step, 1);
    tp_words name = tp_shortened(axis->name, LONGEST_NAME);
    if (fabs(axis->low) > 2e4 * step) {
        double coarse = pow(10, ceil(log10(axis->high - axis->low)));
        offset = coarse * round((axis->low + axis->high) / 2 / coarse);
        name = tp_words_of("%s %s %s", name.text, offset > 0 ? "−" : "+",
                           tp_quantity_words(fabs(offset), axis->unit, 15).text);
    }
    double low = axis->low - offset, high = axis->high - offset;
    tp_unit_choice unit = unit_for_ticks(axis->unit, fmax(fabs(low), fabs(high)));
    tp_ticks ticks = {.title = title_of(name.text, unit.symbol.text)};
    int decimals = (int)fmax(0, ceil(-log10(step / unit.size) - 1e-6));
    for (int k = (int)ceil(low / step - 1e-9); k <= high / step + 1e-9; k++)
        add_tick(&ticks, offset + k * step,
                 tp_words_of("%s%.*f", k < 0 ? "−" : "", k ? decimals : 0, fabs(k * step / unit.size)));
    return ticks;
}

tp_ticks tp_axis_ticks(const tp_axis *axis, int wanted) {
    return axis->log ? log_ticks(axis, wanted) : linear_ticks(axis, wanted);
}
