/* What two shapes have in common is exact along each of a bundle of parallel lines, and Gander and Gautschi's adaptive
 * Lobatto rule sums the lines. The bundle fits one shape, so the usual overlaps are smooth across it. */
#include "expr/scalar.h"
#include "geometry/mass/chords.h"

/* A bundle round an axis is taken unless a square one has under this share of its section. */
static const double MUCH_TIGHTER = 0.2;
/* Axes within this share of the size are one. A panel's ends are moved in by it too, off any flush surface. */
static const double HAIR = 1e-11;
/* The first line round an axis is at this angle, where no usual face is [rad]. */
static const double ASKEW = 0.3;
/* The error along one row of lines may be this share of that across the rows, whose rule it must not mislead. */
static const double INNER_SHARE = 0.5;
enum { FIRST_PANELS = 4, DEEPEST = 10, MOST_BREAKS = 64 };

/* The line (u, v) goes along the last axis, through u and v of the others; or, if it is round, through u cos v and
 * u sin v of them. */
typedef struct bundle {
    tp_triple origin, axes[3];
    tp_span u, v, along;
    double section; /* [m^2] */
    bool is_round;
    bool is_mapped;  /* u is smooth in a variable that stops at each break, as a root is there */
    bool is_uniform; /* every row round it is the same */
    int n_breaks;
    double breaks[MOST_BREAKS]; /* of u, in order */
} bundle;

typedef struct summing {
    tp_weighing *w;
    const tp_overlap *overlap;
    bundle bundle;
    int room;        /* for the spans of a line */
    double reach;    /* of any point from the bundle's origin [m] */
    tp_triple start; /* of the row in hand, and its direction */
    tp_triple across;
    tp_span stretch; /* of u, between two breaks */
} summing;

/* The parts of `own` that lie in `other`, or else those that do not. */
static int cut_spans(const tp_span *own, int n_own, const tp_span *other, int n_other, bool inside, tp_span *kept) {
    int count = 0;
    for (const tp_span *span = own; span < own + n_own; span++)
        for (int k = 0; k < n_other + !inside; k++) {
            tp_span part =
                inside ? other[k] : (tp_span){k ? other[k - 1].high : -INFINITY, k < n_other ? other[k].low : INFINITY};
            part = (tp_span){tp_most(span->low, part.low), tp_least(span->high, part.high)};
            if (part.low < part.high) kept[count++] = part;
        }
    return count;
}

/* About the bundle's origin. */
static tp_figure figure_of_line(summing *s, tp_triple place) {
    const tp_overlap *o = s->overlap;
    const bundle *b = &s->bundle;
    const tp_line line = {tp_plus(b->origin, 1, place), b->axes[2], b->along};
    tp_span *spans = o->spans, *other = spans + s->room, *next = other + s->room;
    int count = tp_chords_of(o->of[0], line, spans);
    for (int i = -1; i < o->n_covers && count; i++) {
        const tp_lump *lump = i < 0 ? o->of[1] : o->covers[i];
        tp_span *before = spans;
        count = cut_spans(before, count, other, tp_chords_of(lump, line, other), i < 0, spans = next);
        next = before;
    }
    s->w->crossings_left -= 1 + o->n_covers + (o->of[0]->n_edges + o->of[1]->n_edges) / 128;
    tp_figure sum = {0};
    for (const tp_span *span = spans; span < spans + count; span++) {
        double length = span->high - span->low;
        tp_triple middle = tp_plus(place, (span->low + span->high) / 2, line.way);
        sum.size += length;
        sum.first = tp_plus(sum.first, length, middle);
        tp_add_square(&sum, length, middle);
        tp_add_square(&sum, length * length * length / 12, line.way);
    }
    return sum;
}

/* At a share x of the stretch in hand, and for a unit of that. */
static tp_figure line_at(summing *s, double x) {
    const bundle *b = &s->bundle;
    double width = s->stretch.high - s->stretch.low;
    x = tp_within(x, HAIR, 1 - HAIR);
    double u = s->stretch.low + width * (b->is_mapped ? x * x * (3 - 2 * x) : x);
    double weight = width * (b->is_mapped ? 6 * x * (1 - x) : 1) * (b->is_round ? u : 1);
    tp_figure weighted = {0};
    tp_add_figure(&weighted, weight, figure_of_line(s, tp_plus(s->start, u, s->across)));
    return weighted;
}

typedef struct rule {
    tp_figure (*at)(summing *s, double x);
    double tolerance;
} rule;

/* As a volume, in the moments that stay the same round the bundle. */
static double size_of_error(const summing *s, tp_figure error) {
    double trace = error.second[0].at[0] + error.second[1].at[1] + error.second[2].at[2];
    return fabs(error.size) + (fabs(tp_inner(error.first, s->bundle.axes[2])) + fabs(trace) / s->reach) / s->reach;
}

/* The seven-point rule, which the four-point rule among its nodes checks. */
static tp_figure panel(summing *s, const rule *r, tp_span range, const tp_figure ends[2], int depth) {
    static const double nodes[] = {
        -1, -0.816496580927726, -0.4472135954999579, 0, 0.4472135954999579, 0.816496580927726, 1};
    static const double fine[] = {77, 432, 625, 672, 625, 432, 77}, coarse[] = {245, 0, 1225, 0, 1225, 0, 245};
    double half = (range.high - range.low) / 2, x[7];
    tp_figure at[7], sum = {0}, error = {0};
    for (int i = 0; i < 7; i++) {
        x[i] = range.low + half * (1 + nodes[i]);
        at[i] = i % 6 ? r->at(s, x[i]) : ends[i / 6];
        tp_add_figure(&sum, half * fine[i] / 1470, at[i]);
        tp_add_figure(&error, half * (fine[i] - coarse[i]) / 1470, at[i]);
    }
    if (!(size_of_error(s, error) > r->tolerance) || depth == DEEPEST || s->w->crossings_left < 0) return sum;
    sum = (tp_figure){0};
    for (int i = 0; i < 6; i++) tp_add_figure(&sum, 1, panel(s, r, (tp_span){x[i], x[i + 1]}, &at[i], depth + 1));
    return sum;
}

/* From 0 to 1. */
static tp_figure integral(summing *s, rule r, int n_panels) {
    tp_figure sum = {0}, ends[2] = {sum, r.at(s, 0)};
    for (int i = 0; i < n_panels; i++) {
        tp_span range = {(double)i / n_panels, (double)(i + 1) / n_panels};
        ends[0] = ends[1];
        ends[1] = r.at(s, range.high);
        tp_add_figure(&sum, 1, panel(s, &r, range, ends, 0));
    }
    return sum;
}

static tp_figure row_at(summing *s, double x) {
    const bundle *b = &s->bundle;
    double width = b->v.high - b->v.low, v = b->v.low + width * tp_within(x, HAIR, 1 - HAIR);
    s->start = tp_times(b->is_round ? 0 : v, b->axes[1]);
    s->across =
        b->is_round ? tp_plus(tp_times(tp_scalar_cos(v), b->axes[0]), tp_scalar_sin(v), b->axes[1]) : b->axes[0];
    tp_figure sum = {0};
    for (int i = 0; i <= b->n_breaks && s->w->crossings_left >= 0; i++) {
        s->stretch = (tp_span){i ? b->breaks[i - 1] : b->u.low, i < b->n_breaks ? b->breaks[i] : b->u.high};
        int n_panels = 1 + (int)((FIRST_PANELS - 1) * (s->stretch.high - s->stretch.low) / (b->u.high - b->u.low));
        tp_add_figure(&sum, width, integral(s, (rule){line_at, INNER_SHARE * s->overlap->tolerance / width}, n_panels));
    }
    return sum;
}

/* Of a lump along a unit vector, from a point. */
static tp_span shadow_of(const tp_lump *lump, tp_triple from, tp_triple way) {
    tp_triple own = tp_turned(&lump->frame, way);
    double middle = tp_inner(way, tp_minus(lump->frame.shift, from)), half[3], reach;
    for (int k = 0; k < 3; k++) {
        middle += own.at[k] * (lump->low.at[k] + lump->high.at[k]) / 2;
        half[k] = fabs(own.at[k]) * (lump->high.at[k] - lump->low.at[k]) / 2;
    }
    if (lump->kind == TP_OVAL_LUMP)
        reach = tp_length((tp_triple){{half[0], half[1], half[2]}});
    else
        reach =
            half[2] + (lump->kind == TP_TURNED_LUMP ? sqrt(half[0] * half[0] + half[1] * half[1]) : half[0] + half[1]);
    return (tp_span){middle - reach, middle + reach};
}

/* The box along the host's axes that holds what the two have in common, with the lines along its length. It has no
 * section if they are apart or flush. */
static bundle square_bundle(const tp_lump *host, const tp_lump *guest, double margin) {
    tp_span box[3];
    int longest = 2;
    for (int k = 3; k--;) {
        box[k] = shadow_of(guest, host->frame.shift, host->frame.row[k]);
        box[k] = (tp_span){tp_most(box[k].low, host->low.at[k]), tp_least(box[k].high, host->high.at[k])};
        if (!(box[k].high - box[k].low > margin)) return (bundle){0};
        if (box[k].high - box[k].low > box[longest].high - box[longest].low) longest = k;
    }
    bundle b = {.origin = host->frame.shift};
    tp_span *ranges[] = {&b.u, &b.v, &b.along};
    for (int i = 0; i < 3; i++) {
        int k = (longest + 1 + i) % 3;
        b.axes[i] = host->frame.row[k];
        b.origin = tp_plus(b.origin, (box[k].low + box[k].high) / 2, b.axes[i]);
        *ranges[i] = (tp_span){(box[k].low - box[k].high) / 2, (box[k].high - box[k].low) / 2};
    }
    b.section = 4 * b.u.high * b.v.high;
    return b;
}

static bool is_ball(const tp_lump *lump) {
    return lump->kind == TP_OVAL_LUMP && lump->high.at[0] == lump->high.at[1] && lump->high.at[0] == lump->high.at[2];
}

static bool is_about_axis(const tp_lump *lump, const bundle *b) {
    bool is_turned =
        lump->kind == TP_TURNED_LUMP || (lump->kind == TP_OVAL_LUMP && lump->high.at[0] == lump->high.at[1]);
    return (is_ball(lump) || (is_turned && tp_length(tp_across(lump->frame.row[2], b->axes[2])) < HAIR)) &&
           tp_length(tp_across(tp_minus(lump->frame.shift, b->origin), b->axes[2])) < HAIR * lump->high.at[0];
}

static void add_break(bundle *b, double u) {
    int place = 0;
    double hair = HAIR * b->u.high;
    while (place < b->n_breaks && b->breaks[place] < u - hair) place++;
    if (u < hair || u > b->u.high - hair || b->n_breaks == MOST_BREAKS) return;
    if (place < b->n_breaks && b->breaks[place] < u + hair) return;
    for (int i = b->n_breaks++; i > place; i--) b->breaks[i] = b->breaks[i - 1];
    b->breaks[place] = u;
}

/* Its rows break at each radius of the outlines that are about its axis. */
static void follow_outlines(const tp_overlap *o, bundle *b) {
    b->is_uniform = true;
    for (int i = 0; i < 2 + o->n_covers; i++) {
        const tp_lump *lump = i < 2 ? o->of[i] : o->covers[i - 2];
        bool is_about = is_about_axis(lump, b);
        b->is_uniform &= is_about;
        if (!is_about) continue;
        if (i < 2) b->u.high = tp_least(lump->high.at[0], b->u.high);
        b->is_mapped |= lump->kind == TP_OVAL_LUMP;
    }
    for (int i = 0; i < 2 + o->n_covers; i++) {
        const tp_lump *lump = i < 2 ? o->of[i] : o->covers[i - 2];
        if (!is_about_axis(lump, b)) continue;
        add_break(b, lump->high.at[0]);
        for (int k = 0; k < lump->n_rises; k++) {
            add_break(b, lump->rises[k].r.low);
            add_break(b, lump->rises[k].r.high);
            b->is_mapped |= lump->rises[k].side != 0;
        }
    }
}

/* Of an ellipsoid: that along which the guest leaves it least, so that the lines cross the guest's surface. */
static int most_cut_axis(const tp_lump *host, const tp_motion *frame, const tp_lump *guest) {
    int axis = 2;
    double least = 1;
    for (int k = 0; k < 3; k++) {
        tp_span span = shadow_of(guest, host->frame.shift, frame->row[k]);
        double radius = host->high.at[k],
               left = (tp_least(span.high, radius) - tp_most(span.low, -radius)) / 2 / radius;
        if (left < least) least = left, axis = k;
    }
    return axis;
}

/* A ball takes the guest's axes. An ellipsoid's second axis is stretched by the ratio of its radii. */
static bundle round_bundle(const tp_overlap *o, const tp_lump *host, const tp_lump *guest) {
    const double *radii = host->high.at;
    const tp_motion *frame = is_ball(host) ? &guest->frame : &host->frame;
    bool has_axis = host->kind == TP_TURNED_LUMP || (is_ball(host) && guest->kind == TP_TURNED_LUMP);
    int axis = has_axis ? 2 : most_cut_axis(host, frame, guest);
    double radius = radii[(axis + 1) % 3], aspect = radii[(axis + 2) % 3] / radius;
    bundle b = {
        host->frame.shift, {frame->row[(axis + 1) % 3], tp_times(aspect, frame->row[(axis + 2) % 3]), frame->row[axis]},
        .u = {0, radius},  .v = {ASKEW, ASKEW + 2 * M_PI},
        .is_round = true,  .is_mapped = host->kind == TP_OVAL_LUMP};
    tp_span along = shadow_of(guest, b.origin, b.axes[2]);
    along = (tp_span){tp_most(along.low, host->low.at[axis]), tp_least(along.high, radii[axis])};
    b.origin = tp_plus(b.origin, (along.low + along.high) / 2, b.axes[2]);
    b.along = (tp_span){(along.low - along.high) / 2, (along.high - along.low) / 2};
    if (aspect == 1) follow_outlines(o, &b);
    b.section = M_PI * aspect * b.u.high * b.u.high;
    return b;
}

/* The tightest, with a bias towards those that are round. */
static bundle choose_bundle(const tp_overlap *o, double margin) {
    bundle best = {0};
    double least = INFINITY;
    for (int i = 0; i < 4 && least > 0; i++) {
        const tp_lump *host = o->of[i % 2], *guest = o->of[!(i % 2)];
        if (i >= 2 && host->kind != TP_TURNED_LUMP && host->kind != TP_OVAL_LUMP) continue;
        bundle b = i < 2 ? square_bundle(host, guest, margin) : round_bundle(o, host, guest);
        double cost = b.section * (b.is_uniform ? HAIR : b.is_round ? MUCH_TIGHTER : 1);
        if (cost < least) least = cost, best = b;
    }
    return best;
}

tp_figure tp_weigh_overlap(tp_weighing *w, const tp_overlap *overlap) {
    summing s = {w, overlap, .bundle = choose_bundle(overlap, w->margin)};
    const bundle *b = &s.bundle;
    tp_figure sum = {0}, whole = {0};
    if (!(b->section > 0)) return sum;
    for (int i = 0; i < 2 + overlap->n_covers; i++)
        s.room += (i < 2 ? overlap->of[i] : overlap->covers[i - 2])->most_spans;
    s.reach = b->along.high + b->u.high + (b->is_round ? 0 : b->v.high);
    /* Three rows are exact for moments up to the second. */
    for (int i = 0; i < 3 && b->is_uniform; i++) tp_add_figure(&sum, 1.0 / 3, row_at(&s, (i + 0.5) / 3));
    if (!b->is_uniform) sum = integral(&s, (rule){row_at, overlap->tolerance}, FIRST_PANELS);
    tp_add_figure(&whole, tp_length(b->axes[1]), sum);
    return tp_figure_shifted(whole, b->origin);
}
