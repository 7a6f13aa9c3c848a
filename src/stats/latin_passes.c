/* Each pass is a step of conjugate gradients for the lines of all bins, with each bin's own fit as the preconditioner.
 * Bins are split where their lines leave much, so they close in on a jump, a kink or a long tail. */
#include "stats/latin_passes.h"

#include <math.h>
#include <string.h>

/* The bins of all inputs together are at most the first, and have at least so many rows on average for each input. */
enum { MOST_BINS = 1 << 17, ROWS_A_BIN = 20 };
/* A bin is split into at most so many pieces, of at least so many rows on average. */
enum { MOST_PIECES = 32, ROWS_A_PIECE = 4 };
/* A split bin gets its own line two passes later. So the passes end once three have not halved what could be less. */
enum { MOST_PASSES = 24, PATIENCE = 3 };
/* Bins stay as they are while their lines are about to take out this share of the residual's squares. */
static const double QUICK = 0.9;
/* A few rows may make most of the residual. */
static const double RESIDUAL_FREEDOM = 10;
/* The keys at each end that are kept, since the strata there may be far wider than the rest of their bin's. */
enum { OUTERMOST = 8 };

/* A line's level and slope, or the sums of something times 1 and times x. */
typedef struct pair {
    double level, slope;
} pair;

/* Over a bin's rows: x is the key less the bin's `start`, r the residual, and q what the direction would add. */
typedef struct sums {
    double count, x, xx, rr, rq, qq, least, most;
    pair r, q;
} sums;

typedef struct bin {
    pair fit, direction;
    sums of;
    double left; /* of the variance, that finer bins might take out */
} bin;

typedef struct input {
    int index, n_bins;
    double *starts; /* ascending; keys below the first are in that bin too */
    bin *bins;
    double ends[2][OUTERMOST]; /* the lowest keys, and the highest ones negated; each ascending */
    double x[TP_KEY_BLOCK];
    int bin_of[TP_KEY_BLOCK];
} input;

struct tp_latin_passes {
    const tp_latin_keys *keys;
    int n_inputs, capacity; /* the active ones, and the most bins of each */
    bin *bins;
    double *starts;
    input *inputs, spare;
};

static int capacity_for(int64_t rows, int inputs) {
    return (int)fmax(1, fmin(fmin(MOST_BINS, (double)rows / ROWS_A_BIN) / inputs, 8 * sqrt((double)rows)));
}

tp_latin_passes *tp_latin_passes_create(tp_arena *arena, const tp_summary *s, const tp_latin_keys *keys) {
    tp_latin_passes *l = TP_TAKE(arena, tp_latin_passes, 1);
    input *inputs = TP_TAKE(arena, input, s->n_inputs);
    if (!l || !inputs) return NULL;
    int most = capacity_for(s->layout.replicates, 1),
        all = s->n_inputs * (capacity_for(s->layout.replicates, s->n_inputs) + 1);
    l->keys = keys, l->inputs = inputs;
    l->starts = TP_TAKE(arena, double, all), l->spare.starts = TP_TAKE(arena, double, most);
    l->bins = TP_TAKE(arena, bin, all), l->spare.bins = TP_TAKE(arena, bin, most);
    return arena->failed ? NULL : l;
}

static double at(pair line, double x) { return line.level + line.slope * x; }
static double dot(pair a, pair b) { return a.level * b.level + a.slope * b.slope; }
static pair plus(pair a, double times, pair b) { return (pair){a.level + times * b.level, a.slope + times * b.slope}; }

/* A binary search without branches, for all keys side by side. */
static void find_bins(const input *in, const double *keys, int count, int *found) {
    memset(found, 0, (size_t)count * sizeof *found);
    for (int size = in->n_bins; size > 1; size -= size / 2)
        for (int i = 0, half = size / 2; i < count; i++) found[i] += -(in->starts[found[i] + half] <= keys[i]) & half;
}

static void keep_lowest(double *kept, double key) {
    int place = OUTERMOST - 1;
    if (!(key < kept[place])) return;
    for (; place > 0 && kept[place - 1] > key; place--) kept[place] = kept[place - 1];
    kept[place] = key;
}

static void add_block(tp_latin_passes *l, int64_t first, int count, double *r, bool is_first_pass) {
    double q[TP_KEY_BLOCK] = {0};
    for (input *in = l->inputs; in < l->inputs + l->n_inputs; in++) {
        tp_list_keys(l->keys, in->index, first, count, in->x);
        for (int i = 0; is_first_pass && i < count; i++)
            keep_lowest(in->ends[0], in->x[i]), keep_lowest(in->ends[1], -in->x[i]);
        find_bins(in, in->x, count, in->bin_of);
        for (int i = 0; i < count; i++) {
            const bin *b = &in->bins[in->bin_of[i]];
            double x = in->x[i] -= in->starts[in->bin_of[i]];
            r[i] -= at(b->fit, x), q[i] += at(b->direction, x);
        }
    }
    for (input *in = l->inputs; in < l->inputs + l->n_inputs; in++)
        for (int i = 0; i < count; i++) {
            sums *s = &in->bins[in->bin_of[i]].of;
            double x = in->x[i];
            s->count++, s->x += x, s->xx += x * x;
            s->rr += r[i] * r[i], s->rq += r[i] * q[i], s->qq += q[i] * q[i];
            s->least = x < s->least ? x : s->least, s->most = x > s->most ? x : s->most;
            s->r = plus(s->r, r[i], (pair){1, x}), s->q = plus(s->q, q[i], (pair){1, x});
        }
}

#define EACH_BIN(b, l)                                                                                                 \
    for (input *in = (l)->inputs; in < (l)->inputs + (l)->n_inputs; in++)                                              \
        for (bin * (b) = in->bins; (b) < in->bins + in->n_bins; (b)++)

static void take_pass(tp_latin_passes *l, tp_rows point, tp_term_source source, bool is_first) {
    EACH_BIN (b, l) b->of = (sums){.least = INFINITY, .most = -INFINITY};
    double terms[TP_KEY_BLOCK];
    for (int64_t first = point.first; first < point.end; first += TP_KEY_BLOCK) {
        int count = point.end - first < TP_KEY_BLOCK ? (int)(point.end - first) : TP_KEY_BLOCK;
        source.list(source.context, first, count, terms);
        add_block(l, first, count, terms, is_first);
    }
}

/* The line that best fits a bin's residuals. */
static pair line_of(const sums *s) {
    if (s->count == 0) return (pair){0, 0};
    double mean = s->x / s->count, spread = s->xx - mean * s->x;
    double slope = s->least < s->most && spread > 1e-12 * s->xx ? (s->r.slope - mean * s->r.level) / spread : 0;
    return (pair){s->r.level / s->count - slope * mean, slope};
}

/* Goes along the direction as far as is best, and finds the next. Gives the squares that each bin's own line would take
 * out, over those that there are: the `residual`. */
static double step(tp_latin_passes *l, double *residual) {
    double rq = 0, qq = 0, zq = 0, zr = 0, rr = 0;
    EACH_BIN (b, l) rq += b->of.rq, qq += b->of.qq;
    double length = qq > 0 ? rq / qq : 0;
    EACH_BIN (b, l) {
        sums *s = &b->of;
        b->fit = plus(b->fit, length, b->direction);
        s->r = plus(s->r, -length, s->q);
        s->rr = fmax(s->rr - length * (2 * s->rq - length * s->qq), 0);
        pair line = line_of(s);
        b->left = fmax(s->rr - dot(line, s->r), 0);
        zq += dot(line, s->q), zr += dot(line, s->r), rr += s->rr;
    }
    /* Each input's bins hold all rows, so the sums above count them that often. */
    EACH_BIN (b, l) b->direction = plus(line_of(&b->of), qq > 0 ? -zq * l->n_inputs / qq : 0, b->direction);
    *residual = rr / l->n_inputs;
    return zr / *residual;
}

static double fit_at(const input *in, double key) {
    int k;
    find_bins(in, &key, 1, &k);
    return at(in->bins[k].fit, key - in->starts[k]);
}

/* As add_steps of latin.c. A bin's keys are taken to be evenly spaced. Where keys repeat, its whole rise may be one
 * step, and finer bins would tell; this gives the sum of such parts. */
static double add_steps(input *in, tp_variance_parts *p) {
    bool repeats = false;
    for (int end = 0; end < 2; end++) {
        double values[OUTERMOST];
        for (int k = 0; k < OUTERMOST; k++) values[k] = fit_at(in, end ? -in->ends[end][k] : in->ends[end][k]);
        for (int k = 1; k < OUTERMOST; k++) {
            tp_add_part(p, (values[k] - values[k - 1]) / 2);
            repeats |= in->ends[end][k] == in->ends[end][k - 1];
        }
        tp_add_part(p, (values[2] - values[0]) / 2);
    }
    double low = in->ends[0][OUTERMOST - 1], high = -in->ends[1][OUTERMOST - 1], last = fit_at(in, low), doubtful = 0;
    for (int k = 0; k < in->n_bins; k++) {
        bin *b = &in->bins[k];
        double from = fmax(b->of.least, low - in->starts[k]), to = fmin(b->of.most, high - in->starts[k]);
        if (!(from <= to)) continue;
        double steps = repeats ? 1 : b->of.count, rise = b->fit.slope * (to - from),
               each = rise * rise / (4 * steps * steps);
        tp_add_part(p, (at(b->fit, from) - last) / 2);
        p->sum += steps * each, p->squares += steps * each * each;
        if (repeats) b->left += each, doubtful += each;
        last = at(b->fit, to);
    }
    return doubtful;
}

/* Shares out new bins by what each leaves, and drops the empty ones. The pieces keep their bin's lines. */
static void split(tp_latin_passes *l, input *in) {
    int room = l->capacity - in->n_bins, count = 0;
    double left = 0, wanted = 4 * in->n_bins < l->capacity ? MOST_PIECES + in->n_bins : MOST_PIECES;
    for (int k = 0; k < in->n_bins; k++) left += in->bins[k].left;
    for (int k = 0; k < in->n_bins; k++) {
        const bin *b = &in->bins[k];
        double width = b->of.most - b->of.least, due = in->n_bins == 1 ? MOST_PIECES : wanted * b->left / left + 0.5;
        int more =
            width > 0 && due >= 1 ? (int)fmin(fmin(due, b->of.count / ROWS_A_PIECE), fmin(room, MOST_PIECES)) : 0;
        room -= more;
        for (int piece = 0; b->of.count > 0 && piece <= more; piece++, count++) {
            double x = piece ? b->of.least + width * piece / (more + 1) : 0;
            l->spare.starts[count] = in->starts[k] + x;
            l->spare.bins[count] =
                (bin){.fit = {at(b->fit, x), b->fit.slope}, .direction = {at(b->direction, x), b->direction.slope}};
        }
    }
    in->n_bins = count;
    memcpy(in->starts, l->spare.starts, (size_t)count * sizeof *in->starts);
    memcpy(in->bins, l->spare.bins, (size_t)count * sizeof *in->bins);
}

/* One bin each, which starts at some key so that the sums keep their digits. */
static void start(tp_latin_passes *l, tp_rows point, const tp_latin_finding *first) {
    l->n_inputs = first->n_active;
    l->capacity = capacity_for(point.end - point.first, l->n_inputs);
    for (int j = 0; j < l->n_inputs; j++) {
        input *in = &l->inputs[j];
        in->index = first->active[j], in->n_bins = 1;
        in->bins = l->bins + j * l->capacity, in->starts = l->starts + j * l->capacity;
        in->bins[0] = (bin){0};
        tp_list_keys(l->keys, in->index, point.first, 1, in->starts);
        for (int k = 0; k < OUTERMOST; k++) in->ends[0][k] = in->ends[1][k] = INFINITY;
    }
}

tp_variance_parts tp_latin_variance(tp_latin_passes *l, tp_rows point, tp_term_source source,
                                    const tp_latin_finding *first) {
    tp_variance_parts best = {INFINITY, INFINITY};
    double rows = (double)(point.end - point.first), to_halve = INFINITY;
    start(l, point, first);
    for (int pass = 0, waited = 0; pass < MOST_PASSES && waited < PATIENCE; pass++) {
        take_pass(l, point, source, pass == 0);
        double residual, promise = step(l, &residual), unfitted = rows, reducible = 0;
        tp_variance_parts p = {0, 0};
        for (input *in = l->inputs; in < l->inputs + l->n_inputs; in++)
            reducible += add_steps(in, &p), unfitted -= 2 * in->n_bins;
        residual *= rows * rows / (unfitted * unfitted); /* as if each row had been left out of the fit */
        p.sum += residual, p.squares += residual * residual / RESIDUAL_FREEDOM, reducible += residual;
        if (p.sum < best.sum) best = p;
        if (!(2 * reducible > p.sum)) break;
        if (reducible < to_halve / 2)
            to_halve = reducible, waited = 0;
        else
            waited++;
        for (int j = 0; j < l->n_inputs && (pass == 0 || promise < QUICK || reducible > 2 * residual); j++)
            split(l, &l->inputs[j]);
    }
    return best;
}
