/* Every signal over time. The components of a vector share a chart, and signals that never change go in a table. */
#include "report/replay/parts.h"

#include <string.h>

enum { BUCKETS = 300, MOST_POINTS = 2 * BUCKETS + 2, MOST_COMPONENTS = 4, FEW_STEPS = 30 };

/* The lowest and the highest point in each short span of time, so that no peak is lost. */
typedef struct outline {
    const tp_signal *signal;
    tp_range range;
    int count;
    double time[MOST_POINTS], value[MOST_POINTS];
} outline;

static void add_step(outline *o, int *bucket_start, bool new_bucket, double time, double value) {
    if (new_bucket) *bucket_start = o->count;
    double *times = o->time + *bucket_start, *values = o->value + *bucket_start;
    if (o->count - *bucket_start < 2) {
        o->time[o->count] = time, o->value[o->count++] = value;
        return;
    }
    if (isnan(value) || (value >= fmin(values[0], values[1]) && value <= fmax(values[0], values[1]))) return;
    /* The one of the two that is farther from the new value stays. */
    if (isnan(values[0]) || fabs(values[1] - value) > fabs(values[0] - value))
        times[0] = times[1], values[0] = values[1];
    times[1] = time, values[1] = value;
}

static void trace_outline(tp_recording *r, int signal, outline *o) {
    *o = (outline){&r->signals[signal], TP_NO_RANGE, .count = 0};
    int bucket = -1, bucket_start = 0;
    for (int64_t first = 0, size; r->traces[signal] && first < r->steps; first += size) {
        size = tp_steps_from(r, first);
        const double *times = tp_reader_values(&r->reader, r->time, first, size);
        const double *values = tp_reader_values(&r->reader, r->traces[signal], first, size);
        tp_range_add(&o->range, values, size);
        for (int64_t i = 0; i < size; i++) {
            int own = r->steps <= MOST_POINTS ? (int)i / 2 : (int)fmax(0, fmin(BUCKETS * times[i] / r->end, BUCKETS));
            add_step(o, &bucket_start, own > bucket, times[i], values[i]);
            if (own > bucket) bucket = own;
        }
    }
}

static bool changes(const outline *o) { return o->range.low < o->range.high; }
static bool same_owner(const tp_signal *a, const tp_signal *b) {
    return a->owner == b->owner && (a->item == b->item || a->owner == TP_OF_MODEL);
}
static bool same_chart(const tp_signal *a, const tp_signal *b) {
    return same_owner(a, b) && a->item == b->item && (a->quantity == b->quantity || a->owner == TP_OF_ENERGY);
}

static const char *short_name(const tp_signal *signal) {
    const char *dot = strrchr(signal->name, '.');
    return dot ? dot + 1 : signal->name;
}

static const char *vector_name(const tp_signal *signal) {
    switch (signal->quantity) {
    case TP_SIGNAL_POSITION: return "position";
    case TP_SIGNAL_QUATERNION: return "quaternion";
    case TP_SIGNAL_VELOCITY: return "velocity";
    case TP_SIGNAL_SPIN: return "spin";
    case TP_SIGNAL_ANGULAR_MOMENTUM: return "angular momentum";
    case TP_SIGNAL_ACCELERATION: return "acceleration";
    case TP_SIGNAL_DRIVE_FORCE:
    case TP_SIGNAL_FORCE_VECTOR: return "force";
    case TP_SIGNAL_DRIVE_TORQUE:
    case TP_SIGNAL_TORQUE: return "torque";
    default: return "energy";
    }
}

static void put_chart(tp_recording *r, const outline *outlines, int count) {
    const tp_signal *first = outlines[0].signal;
    tp_range range = TP_NO_RANGE;
    tp_words title = tp_shortened(first->name, 40);
    for (int k = 0; k < count; k++) {
        tp_range_add(&range, (const double[]){outlines[k].range.low, outlines[k].range.high}, 2);
        if (k) title = tp_words_of("%s, %s", title.text, short_name(outlines[k].signal));
    }
    tp_chart chart = {r->page, tp_axis_over("time", "s", (tp_range){0, r->end}, false),
                      .y = tp_axis_over(count > 1 ? vector_name(first) : short_name(first), first->unit, range, false)};
    chart.y.whole = first->quantity == TP_SIGNAL_POINTS;
    tp_chart_begin(&chart, title.text);
    for (int k = 0; k < count; k++) {
        const outline *o = &outlines[k];
        int colour = count == 1 ? TP_BLUE : first->owner == TP_OF_ENERGY ? k : o->signal->component;
        tp_chart_line(&chart, o->time, o->value, o->count, colour);
        if (r->steps <= FEW_STEPS) tp_chart_dots(&chart, o->time, o->value, o->count, colour);
        if (count > 1) tp_chart_key(&chart, colour, short_name(o->signal));
    }
    tp_chart_cursor(&chart);
    tp_chart_end(&chart, "");
}

/* Charts the signals from `first` up to `end` that change, and notes in `steady` those that do not. */
static void put_charts(tp_recording *r, int first, int end, outline *outlines, bool *steady) {
    const tp_signal *signals = r->signals;
    tp_put(r->page, "<div class=\"charts\">\n");
    for (int k = first, count = 0; k < end; k++) {
        trace_outline(r, k, &outlines[count]);
        steady[k] = !changes(&outlines[count]);
        count += !steady[k];
        if (count == MOST_COMPONENTS ||
            (count && (k + 1 == end || !r->plan || !same_chart(&signals[k], &signals[k + 1])))) {
            put_chart(r, outlines, count);
            count = 0;
        }
    }
    tp_put(r->page, "</div>\n");
}

static void put_owner(tp_recording *r, int first, int end, outline *outlines, bool *steady) {
    static const char *const kinds[] = {"body", "shape", "contact", "joint", "force", "", "", ""};
    const tp_signal *signals = r->signals;
    int length = (int)(short_name(&signals[first]) - signals[first].name - 1), n_steady = 0;
    tp_put(r->page, "<article>\n<h3>%s <small>%s</small></h3>\n", tp_words_of("%.*s", length, signals[first].name).text,
           kinds[signals[first].owner]);
    put_charts(r, first, end, outlines, steady);
    for (int k = first; k < end; k++) {
        if (!steady[k] || !r->traces[k]) continue;
        tp_put(r->page, n_steady++ ? ", " : r->steps > 1 ? "<p class=\"note\">Constant: " : "<p>");
        tp_put(r->page, "%s = %s", short_name(&signals[k]),
               tp_quantity_words(tp_recorded(r, r->traces[k], 0), signals[k].unit, 6).text);
    }
    if (n_steady) tp_put(r->page, "</p>\n");
    tp_put(r->page, "</article>\n");
}

/* A shape only follows its body, and a fixed body does nothing. */
static bool is_dull(const tp_plan *plan, const tp_signal *signal) {
    if (signal->owner == TP_OF_BODY) return plan->model.bodies[signal->item].fixed;
    if (signal->owner != TP_OF_SHAPE) return false;
    const tp_shape *shape = &plan->model.shapes[signal->item];
    const tp_expr *at = shape->at.at;
    return plan->model.bodies[shape->body].fixed ||
           (tp_is_value(at[0], 0) && tp_is_value(at[1], 0) && tp_is_value(at[2], 0));
}

tp_status tp_put_signals(tp_recording *r, tp_error *err) {
    static const tp_owner order[] = {TP_OF_ANALYSIS, TP_OF_MODEL, TP_OF_ENERGY, TP_OF_CONTACT,
                                     TP_OF_BODY,     TP_OF_JOINT, TP_OF_FORCE,  TP_OF_SHAPE};
    if (r->steps == 0 || r->n_signals == 0) return TP_OK;
    outline *outlines = TP_TAKE(&r->page->arena, outline, MOST_COMPONENTS);
    bool *steady = TP_TAKE(&r->page->arena, bool, r->n_signals);
    if (!outlines || !steady) return tp_out_of_memory(err);
    tp_section_begin(r->page, "signals", "Signals");
    tp_allowance room = tp_allow(r->page, 1400);
    int left_out = 0;
    for (int kind = 0; kind < TP_COUNT(order); kind++) {
        /* Contacts leave half of the room to what follows. */
        tp_allowance share = order[kind] == TP_OF_CONTACT ? tp_allow(r->page, 700) : room;
        for (int first = 0, end; first < r->n_signals; first = end) {
            for (end = first; end < r->n_signals && same_owner(&r->signals[first], &r->signals[end]);) end++;
            if (r->signals[first].owner != order[kind] || is_dull(r->plan, &r->signals[first])) continue;
            if (tp_has_room(share))
                put_owner(r, first, end, outlines, steady);
            else
                left_out += end - first;
        }
    }
    tp_put_left_out(r->page, left_out, "signals, which 'tippe export' gives");
    tp_section_end(r->page);
    return TP_OK;
}
