/* With f centred and V its variance over the rows A and B,
 *   first_j = mean(f_B (f_ABj - f_A)) / V      (Saltelli 2010)
 *   total_j = mean((f_ABj - f_A)^2) / 2V       (Jansen 1999)
 * Each is a ratio of sums over groups, which are Sobol' points, so its error is that of a net. */
#include "stats/sobol.h"

#include "sampling/net.h"

#include <math.h>

/* An input that changes the output in effect in fewer groups than this may change it by more in those not drawn. */
static const double FEW_CHANGES = 10;
static const double HALF_SQUARED_BOUND = 1.92; /* 1.96^2 / 2 */

/* Sums of the sizes' second, third and fourth powers. */
typedef struct powers {
    double second, third, fourth;
} powers;

typedef struct input_sums {
    tp_net first, total;
    powers changes;
} input_sums;

struct tp_sobol_work {
    int n_inputs;
    bool whole;
    double sum; /* of the rows A and B, like the next */
    powers values;
    input_sums *inputs;
    tp_aliasing *aliasing;
};

tp_sobol_work *tp_sobol_work_create(tp_arena *arena, int n_inputs, bool whole) {
    tp_sobol_work *w = TP_TAKE(arena, tp_sobol_work, 1);
    if (w) *w = (tp_sobol_work){n_inputs, whole, .inputs = TP_TAKE(arena, input_sums, n_inputs)};
    if (w) w->aliasing = tp_aliasing_create(arena, 2 * n_inputs);
    return arena->failed ? NULL : w;
}

static bool is_complete(const double *f, const int8_t *outcomes, int count) {
    bool complete = true;
    for (int k = 0; k < count; k++) complete &= outcomes[k] == TP_ROW_OK && isfinite(f[k]);
    return complete;
}

static void add_powers(powers *p, double x) {
    p->second += x * x, p->third += x * x * fabs(x), p->fourth += x * x * x * x;
}

/* `f` is NULL for a group that is left out. */
static void add_group(tp_sobol_work *w, const double *f, double mean, double scale) {
    double a = f ? scale * f[0] - scale * mean : 0, b = f ? scale * f[1] - scale * mean : 0;
    w->sum += a + b;
    add_powers(&w->values, a);
    add_powers(&w->values, b);
    for (int j = 0; j < w->n_inputs; j++) {
        double change = f ? scale * f[2 + j] - scale * f[0] : 0;
        tp_net_add(&w->inputs[j].first, b * change, (a * a + b * b) / 2);
        tp_net_add(&w->inputs[j].total, 0.5 * change * change, (a * a + b * b) / 2);
        add_powers(&w->inputs[j].changes, change);
    }
}

/* The groups that matter most may be so rare that none was drawn, and then their scatter shows nothing. So the interval
 * allows for more of them, each of which would move the index by `jump`, as Wilson's does for a count. */
static tp_interval interval_of(const tp_sobol_work *w, const tp_net *net, double index, double jump) {
    tp_standard_error error = w->whole ? tp_net_error(net, w->aliasing) : TP_INDEPENDENT;
    if (isnan(error.size)) error = tp_net_plain_error(net);
    double lean = HALF_SQUARED_BOUND * jump;
    double half = lean + hypot(lean, tp_student_bound(0.95, (int64_t)error.freedom) * error.size);
    if (isnan(half)) return (tp_interval){NAN, NAN};
    return (tp_interval){fmax(index - half, fmin(index, 0)), fmin(index + half, fmax(index, 1))};
}

static void estimate(const tp_sobol_work *w, int64_t groups, tp_sobol_index *indices) {
    double squares = w->values.second - w->sum * w->sum / (2 * (double)groups), variance = squares / 2;
    if (!(squares > 1e-12 * w->values.second && isfinite(squares))) return;
    double usual = w->values.third / w->values.second; /* the size of the values that make the variance */
    for (int j = 0; j < w->n_inputs; j++) {
        const input_sums *own = &w->inputs[j];
        double change = own->changes.third / own->changes.second;
        if (!(own->changes.second * own->changes.second > FEW_CHANGES * own->changes.fourth))
            change = fmax(change, usual);
        indices[j].first = own->first.whole.top / variance;
        indices[j].total = own->total.whole.top / variance;
        indices[j].first_ci = interval_of(w, &own->first, indices[j].first, usual * change / variance);
        indices[j].total_ci = interval_of(w, &own->total, indices[j].total, 0.5 * change * change / variance);
    }
}

/* Returns the number of complete groups. Their rows A and B join `moments`, if that is given. */
static int64_t add_groups(tp_sobol_work *w, tp_reader *reader, const tp_column *output, tp_rows rows, double mean,
                          double sd, tp_moments *moments) {
    double scale = sd > 0 ? 1 / fmin(fmax(sd, 1e-300), 1e300) : 1;
    int64_t groups = 0;
    w->sum = 0, w->values = (powers){0};
    for (input_sums *own = w->inputs; own < w->inputs + w->n_inputs; own++)
        tp_net_clear(&own->first), tp_net_clear(&own->total), own->changes = (powers){0};
    for (int64_t first = rows.first, size; first < rows.end; first += size) {
        size = tp_rows_block(reader, rows, first);
        const double *f = tp_reader_values(reader, output, first, size);
        const int8_t *outcomes = tp_reader_outcomes(reader, first, size);
        for (int64_t i = 0; i < size; i += rows.period) {
            bool complete = is_complete(f + i, outcomes + i, rows.period);
            add_group(w, complete ? f + i : NULL, mean, scale);
            groups += complete;
            if (complete && moments) tp_moments_add(moments, f + i, 2);
        }
    }
    return groups;
}

int64_t tp_sobol_indices(tp_sobol_work *w, tp_reader *reader, const tp_column *output, tp_rows rows, double mean,
                         double sd, tp_sobol_index *indices) {
    int64_t groups = add_groups(w, reader, output, rows, mean, sd, NULL);
    if (groups * rows.period < rows.end - rows.first) {
        /* Rows beside a failure are often extreme, so f is centred again without the groups that are left out. */
        tp_moments kept = {0};
        add_groups(w, reader, output, rows, mean, sd, &kept);
        add_groups(w, reader, output, rows, tp_moments_mean(&kept), tp_moments_sd(&kept), NULL);
    }
    for (int j = 0; j < w->n_inputs; j++) indices[j] = (tp_sobol_index){NAN, NAN, {NAN, NAN}, {NAN, NAN}};
    if (groups > 1) estimate(w, groups, indices);
    return groups;
}
