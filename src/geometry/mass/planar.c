/* A piece's boundary is cut wherever another's crosses it. Each stretch then counts by the jump of the weight across
 * it. */
#include "expr/scalar.h"
#include "geometry/mass/convex.h"

static void insert(double *sorted, int *count, double x) {
    int place = (*count)++;
    for (; place > 0 && sorted[place - 1] > x; place--) sorted[place] = sorted[place - 1];
    sorted[place] = x;
}

static double jump_within(double jump, const tp_convex *own, const tp_convex *other) {
    return tp_within(own->weight - other->weight, 0, jump);
}

static bool is_empty(tp_span s) { return !(s.low < s.high); }
static tp_triple tangent_of(tp_triple normal) { return (tp_triple){{-normal.at[1], normal.at[0], 0}}; }

static tp_cap cap_beyond(const tp_convex *disc, const tp_bounding_plane *line) {
    return tp_cap_of(disc->radius, line->normal, line->offset - tp_inner(line->normal, disc->centre));
}

/* What lies in `other` of the stretch `s` of own's side k, measured counter-clockwise from the origin's foot. */
static tp_span clip(tp_weighing *w, tp_span s, const tp_convex *own, int k, const tp_convex *other) {
    const tp_bounding_plane *line = &own->sides[k];
    if (!other->n_sides) {
        double middle = tp_inner(tangent_of(line->normal), other->centre), half = cap_beyond(other, line).rim;
        return (tp_span){tp_most(s.low, middle - half), tp_least(s.high, middle + half)};
    }
    for (int j = 0; j < other->n_sides && !is_empty(s); j++) {
        if (other == own && j == k) continue;
        tp_crossing x = tp_cross_planes(w, line, &other->sides[j], other == own ? j > k : other->rank > own->rank);
        if (x.axis.at[2] < 0)
            s.low = tp_most(s.low, -x.distance);
        else
            s.high = tp_least(s.high, x.distance);
    }
    return s;
}

static tp_figure side_share(tp_weighing *w, const tp_convex *own, int k, tp_span whole, const tp_convex *const *others,
                            int n_others) {
    tp_span *covered = w->spans;
    int n_cuts = 0;
    for (int j = 0; j < n_others; j++) {
        covered[j] = clip(w, whole, own, k, others[j]);
        if (is_empty(covered[j])) continue;
        if (covered[j].low > whole.low) insert(w->cuts, &n_cuts, covered[j].low);
        if (covered[j].high < whole.high) insert(w->cuts, &n_cuts, covered[j].high);
    }
    double powers[3] = {0}; /* the integrals of 1, t and t^2 */
    for (int i = 0; i <= n_cuts; i++) {
        double from = i > 0 ? w->cuts[i - 1] : whole.low, to = i < n_cuts ? w->cuts[i] : whole.high;
        double middle = (from + to) / 2, length = to - from, jump = own->weight;
        for (int j = 0; j < n_others && jump > 0; j++)
            if (covered[j].low <= from && to <= covered[j].high) jump = jump_within(jump, own, others[j]);
        powers[0] += jump * length;
        powers[1] += jump * length * middle;
        powers[2] += jump * length * (middle * middle + length * length / 12);
    }
    const tp_bounding_plane *line = &own->sides[k];
    tp_figure along = {.size = powers[0], .first = tp_times(powers[1], tangent_of(line->normal))};
    tp_add_square(&along, powers[2], tangent_of(line->normal));
    return tp_cone_over(tp_figure_shifted(along, tp_times(line->offset, line->normal)), line->offset, 2);
}

static tp_figure polygon_share(tp_weighing *w, const tp_convex *own, const tp_convex *const *others, int n_others,
                               const tp_convex *within) {
    tp_figure sum = {0};
    for (int k = 0; k < own->n_sides && w->crossings_left >= 0; k++) {
        tp_span whole = {-w->reach, w->reach};
        if (within) whole = clip(w, whole, own, k, within);
        whole = clip(w, whole, own, k, own);
        if (!is_empty(whole)) tp_add_figure(&sum, 1, side_share(w, own, k, whole, others, n_others));
    }
    return sum;
}

/* To within half a turn of 0. */
static double wrapped(double angle) { return angle - 2 * M_PI * floor(angle * (0.5 / M_PI) + 0.5); }

/* An antiderivative, by the angle, of the moments that a circle's point sweeps out about the origin: a sector about the
 * centre, and the triangle of the origin, the centre and that point. */
static tp_figure swept(const tp_convex *disc, double angle) {
    double c = tp_scalar_cos(angle), s = tp_scalar_sin(angle), square = disc->radius * disc->radius;
    double quartic = square * square / 8;
    tp_figure sector = {
        square * angle / 2,
        tp_times(square * disc->radius / 3, (tp_triple){{s, -c, 0}}),
        {{{quartic * (angle + s * c), quartic * s * s, 0}}, {{quartic * s * s, quartic * (angle - s * c), 0}}}};
    tp_triple point = tp_plus(disc->centre, disc->radius, (tp_triple){{c, s, 0}}),
              both = tp_plus(disc->centre, 1, point);
    double area = tp_across(disc->centre, point).at[2] / 2;
    tp_figure sum = {.size = area, .first = tp_times(area / 3, both)};
    tp_add_square(&sum, area / 12, disc->centre);
    tp_add_square(&sum, area / 12, point);
    tp_add_square(&sum, area / 12, both);
    tp_add_figure(&sum, 1, tp_figure_shifted(sector, disc->centre));
    return sum;
}

static int count_arcs(const tp_convex *other) { return other->n_sides ? other->n_sides : 1; }

/* The arc in another disc, or those beyond a polygon's sides. */
static void find_arcs(const tp_convex *disc, const tp_convex *other, tp_span *arcs) {
    for (int k = 0; k < count_arcs(other); k++) {
        tp_cap cap = other->n_sides ? cap_beyond(disc, &other->sides[k]) : tp_cap_in_ball(disc, other);
        double middle = tp_scalar_atan2(cap.normal.at[1], cap.normal.at[0]), half = tp_angle_of_cap(cap);
        arcs[k] = (tp_span){middle - half, middle + half};
    }
}

static bool covers(const tp_convex *other, const tp_span *arcs, double angle) {
    for (const tp_span *a = arcs; a < arcs + count_arcs(other); a++)
        if (fabs(wrapped(angle - (a->low + a->high) / 2)) < (a->high - a->low) / 2) return !other->n_sides;
    return other->n_sides;
}

static tp_figure disc_share(tp_weighing *w, const tp_convex *disc, const tp_convex *const *others, int n_others) {
    int n_arcs = 0, n_cuts = 0;
    for (int j = 0; j < n_others; n_arcs += count_arcs(others[j++])) find_arcs(disc, others[j], w->spans + n_arcs);
    for (int i = 0; i < n_arcs && w->crossings_left >= 0; i++) {
        if (is_empty(w->spans[i])) continue;
        insert(w->cuts, &n_cuts, wrapped(w->spans[i].low));
        insert(w->cuts, &n_cuts, wrapped(w->spans[i].high));
        w->crossings_left -= n_arcs;
    }
    tp_figure sum = {0};
    for (int i = 0; i <= n_cuts && w->crossings_left >= 0; i++) {
        double from = i > 0 ? w->cuts[i - 1] : -M_PI, to = i < n_cuts ? w->cuts[i] : M_PI, jump = disc->weight;
        for (int j = 0, first = 0; j < n_others; first += count_arcs(others[j++]))
            if (covers(others[j], w->spans + first, (from + to) / 2)) jump = jump_within(jump, disc, others[j]);
        if (jump == 0) continue;
        tp_figure stretch = swept(disc, to);
        tp_add_figure(&stretch, -1, swept(disc, from));
        tp_add_figure(&sum, jump, stretch);
    }
    return sum;
}

tp_figure tp_boundary_share(tp_weighing *w, const tp_convex *own, const tp_convex *const *others, int n_others,
                            const tp_convex *within) {
    return own->n_sides ? polygon_share(w, own, others, n_others, within) : disc_share(w, own, others, n_others);
}

tp_figure tp_uncovered_part(tp_weighing *w, const tp_convex *own, const tp_convex **covers, int count) {
    tp_figure part = tp_boundary_share(w, own, covers, count, NULL);
    for (int j = 0; j < count; j++) {
        const tp_convex *cover = covers[j];
        covers[j] = covers[count - 1];
        tp_add_figure(&part, -1, tp_boundary_share(w, cover, covers, count - 1, own));
        covers[j] = cover;
    }
    return part;
}
