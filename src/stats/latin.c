/* Strata take out all that the inputs do one at a time, but for its change within a stratum (Stein, 1987). So a sum of
 * functions of one input each is fitted: a line over each of some bins with equal numbers of rows. What that leaves
 * scatters as in independent rows, and its steps from one stratum to the next bound the rest. */
#include "stats/latin.h"

#include "stats/order.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS = 1 << 14, MOST_VALUES = 1 << 20 }; /* that are fitted */
enum { ROWS_A_BIN = 10, FEWEST_ROWS_AN_INPUT = 3, MOST_SWEEPS = 40 };
static const double CONVERGED = 0.98; /* of the residual's squares, from one sweep to the next */
/* An input matters if its lines take out so many times the squares that they would by chance. */
static const double BEYOND_CHANCE = 2;
/* Where one in so many rows makes the variance, the lines may have missed a jump that finer bins would find. */
static const double CONCENTRATED = 100;
static const double MOST_LEVERAGE = 0.8;

typedef struct entry {
    double x; /* once it is sorted: centred in its bin, where the squares sum to 1 */
    int row;
} entry;

typedef struct line {
    double level, slope;
} line;

struct tp_latin {
    const tp_latin_keys *keys;
    int n_inputs, count, bins;
    int64_t rows, first; /* of a point; and the first of that which is sorted */
    entry *entries;      /* by input, then rank */
    line *lines;         /* by input, then bin */
    double *terms, *leverages;
    int *active;
    tp_keyed *keyed; /* twice the count */
};

tp_latin *tp_latin_create(tp_arena *arena, const tp_summary *s, const tp_latin_keys *keys) {
    int n_inputs = s->n_inputs;
    int64_t rows = s->layout.replicates;
    if (n_inputs < 1) return NULL;
    int count = (int)fmin(fmin((double)rows, MOST_ROWS), floor((double)MOST_VALUES / n_inputs));
    tp_latin *l = count >= ROWS_A_BIN && count >= FEWEST_ROWS_AN_INPUT * n_inputs ? TP_TAKE(arena, tp_latin, 1) : NULL;
    if (!l) return NULL;
    int bins = (int)fmax(1, fmin(sqrt(count), (double)count / (ROWS_A_BIN * n_inputs)));
    *l = (tp_latin){keys, n_inputs, count, bins, rows, .first = -1};
    l->entries = TP_TAKE(arena, entry, n_inputs * count);
    l->lines = TP_TAKE(arena, line, n_inputs * bins);
    l->terms = TP_TAKE(arena, double, count);
    l->leverages = TP_TAKE(arena, double, count);
    l->active = TP_TAKE(arena, int, n_inputs);
    l->keyed = TP_TAKE(arena, tp_keyed, 2 * count);
    return arena->failed ? NULL : l;
}

static entry *bin_start(const tp_latin *l, int input, int bin) {
    return l->entries + input * l->count + (int64_t)bin * l->count / l->bins;
}

static void centre_bin(tp_latin *l, entry *first, entry *end) {
    double low = first->x / 2, width = end[-1].x / 2 - low, size = (double)(end - first), mean = 0, squares = 0;
    for (entry *e = first; e < end; e++) mean += e->x = width > 0 ? (e->x / 2 - low) / width : 0;
    for (entry *e = first; e < end; e++) e->x -= mean / size, squares += e->x * e->x;
    double scale = squares > 0 ? 1 / sqrt(squares) : 0;
    for (entry *e = first; e < end; e++) {
        e->x *= scale;
        l->leverages[e->row] += e->x * e->x + 1 / size - 1.0 / l->count;
    }
}

static void sort_input(tp_latin *l, int input) {
    entry *entries = bin_start(l, input, 0);
    double keys[TP_KEY_BLOCK];
    for (int first = 0; first < l->count; first += TP_KEY_BLOCK) {
        int size = l->count - first < TP_KEY_BLOCK ? l->count - first : TP_KEY_BLOCK;
        tp_list_keys(l->keys, input, l->first + first, size, keys);
        for (int i = 0; i < size; i++) l->keyed[first + i] = (tp_keyed){tp_order_key(keys[i]), first + i};
    }
    tp_sort_keyed(l->keyed, l->keyed + l->count, l->count);
    for (int i = 0; i < l->count; i++) entries[i] = (entry){tp_order_value(l->keyed[i].key), l->keyed[i].place};
    for (int bin = 0; bin < l->bins; bin++) centre_bin(l, bin_start(l, input, bin), bin_start(l, input, bin + 1));
}

double *tp_latin_terms(tp_latin *l, tp_rows point, int64_t *count) {
    if (l->first != point.first) {
        l->first = point.first;
        for (int row = 0; row < l->count; row++) l->leverages[row] = 1.0 / l->count;
        for (int input = 0; input < l->n_inputs; input++) sort_input(l, input);
    }
    *count = l->count;
    return l->terms;
}

static double squares_of_terms(const tp_latin *l) {
    double squares = 0;
    for (int row = 0; row < l->count; row++) squares += l->terms[row] * l->terms[row];
    return squares;
}

/* One sweep of backfitting. The terms become the residual. */
static void fit(tp_latin *l) {
    for (int input = 0; input < l->n_inputs; input++)
        for (int bin = 0; bin < l->bins; bin++) {
            const entry *first = bin_start(l, input, bin), *end = bin_start(l, input, bin + 1);
            line more = {0, 0}, *own = &l->lines[input * l->bins + bin];
            for (const entry *e = first; e < end; e++)
                more.level += l->terms[e->row], more.slope += l->terms[e->row] * e->x;
            more.level /= (double)(end - first);
            for (const entry *e = first; e < end; e++) l->terms[e->row] -= more.level + more.slope * e->x;
            own->level += more.level, own->slope += more.slope;
        }
}

/* What changes by a step within a stratum has at most half of it as its sd. The outermost strata may have no end, and
 * count again with the step over two. */
static void add_steps(const tp_latin *l, int input, tp_variance_parts *p) {
    double last = 0, before = 0;
    int rank = 0;
    for (int bin = 0; bin < l->bins; bin++) {
        line own = l->lines[input * l->bins + bin];
        for (const entry *e = bin_start(l, input, bin), *end = bin_start(l, input, bin + 1); e < end; e++, rank++) {
            double value = own.level + own.slope * e->x;
            if (rank > 0) tp_add_part(p, (value - last) / 2);
            if (rank == 2 || rank == l->count - 1) tp_add_part(p, (value - before) / 2);
            before = last, last = value;
        }
    }
}

/* If one input alone had strata, neighbours in its order would tell the variance. This finds the least such, which
 * matters where the terms jump at a value of one input, as lines cannot. */
static tp_variance_parts best_single_input(const tp_latin *l, int *which) {
    tp_variance_parts best = {INFINITY, INFINITY};
    for (int input = 0; input < l->n_inputs; input++) {
        const entry *e = bin_start(l, input, 0), *last = e + l->count - 1;
        tp_variance_parts p = {0, 0};
        tp_add_part(&p, (l->terms[e[2].row] - l->terms[e->row]) / 2);
        tp_add_part(&p, (l->terms[last[-2].row] - l->terms[last->row]) / 2);
        for (; e < last && p.sum < best.sum; e++) tp_add_part(&p, (l->terms[e[1].row] - l->terms[e->row]) * M_SQRT1_2);
        if (p.sum < best.sum) best = p, *which = input;
    }
    return best;
}

static tp_variance_parts fitted_parts(tp_latin *l) {
    double seen = squares_of_terms(l), left = seen;
    memset(l->lines, 0, (size_t)l->n_inputs * (size_t)l->bins * sizeof *l->lines);
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        double before = left;
        fit(l);
        left = squares_of_terms(l);
        if (!(left < CONVERGED * before) || left * l->count * l->count * l->count < seen) break;
    }
    tp_variance_parts p = {0, 0};
    /* Each residual as it would be had its row been left out of the fit. */
    for (int row = 0; row < l->count; row++)
        tp_add_part(&p, l->terms[row] / (1 - (l->leverages[row] < MOST_LEVERAGE ? l->leverages[row] : MOST_LEVERAGE)));
    for (int input = 0; input < l->n_inputs; input++) add_steps(l, input, &p);
    return p;
}

/* After a fit. Gives their number. */
static int list_active(tp_latin *l) {
    double by_chance = 2 * l->bins * squares_of_terms(l) / l->count;
    int count = 0;
    for (int input = 0; input < l->n_inputs; input++) {
        double squares = 0;
        for (const line *own = l->lines + input * l->bins; own < l->lines + (input + 1) * l->bins; own++)
            squares += own->level * own->level * l->count / l->bins + own->slope * own->slope;
        if (squares > BEYOND_CHANCE * by_chance) l->active[count++] = input;
    }
    return count;
}

tp_latin_finding tp_latin_estimate(tp_latin *l, double range) {
    double times = (double)l->rows / l->count;
    int which = 0;
    tp_variance_parts single = best_single_input(l, &which);
    /* No fit betters a single step across the whole range. */
    bool is_one_step =
        single.squares > 0 && single.squares >= 0.99 * single.sum * single.sum && single.sum > 0.49 * range * range;
    tp_variance_parts p = is_one_step ? single : fitted_parts(l);
    bool is_single = is_one_step || TP_CLEARLY_LESS * single.sum < p.sum;
    if (is_single) p = single, l->active[0] = which;
    /* The fitted rows miss what about `times` of all the rows do, and that may be as large as the values' range. */
    double missed = (times - 1) * range * range, variance = times * p.sum + missed;
    bool is_concentrated = CONCENTRATED * p.sum * p.sum < l->count * p.squares && CONCENTRATED * p.sum < l->count;
    bool wants_more = missed > times * p.sum || (is_concentrated && (!is_single || times > 1));
    return (tp_latin_finding){{variance, p.squares * (variance / p.sum) * (variance / p.sum)},
                              !wants_more ? 0
                              : is_single ? 1
                                          : list_active(l),
                              l->active};
}
