/* Which features of a fine `convex` are nearest to a zone, in plain numbers. */
#include "geometry/turned/catalogue.h"

#include <string.h>

/* Beyond the first share, a feature serves that is no more than the second times as far as the nearest. */
static const double FAR = 0.3, ROUGHLY = 1.5;
static const double NOTHING = 1e-100; /* [m] */
enum { SHORT_BITS = 21, INDEX_BITS = 15, ALIGNED_BITS = 6, NO_INDEX = (1 << INDEX_BITS) - 1, RING_STEPS = 2 };
/* As shares of the hull's radius: a feature is listed within the first, or if it is the nearest; and may touch within
 * the second of that. One that is further behind a face than the third is not in it, but beyond its wall. */
static const double LISTED = 0.05, TOUCHING = 0.002, DEEPEST = 0.1;

/* A word is a double whose bits are data. The highest of its exponent is clear, so it is never NaN. */
static const uint64_t SIGN = (uint64_t)1 << 63, HIGHEST = (uint64_t)1 << 62;

static double word_from(uint64_t bits) {
    double word;
    bits = (bits & (HIGHEST - 1)) | (bits & HIGHEST) << 1;
    memcpy(&word, &bits, sizeof word);
    return word;
}

static uint64_t bits_of(double word) {
    uint64_t bits;
    memcpy(&bits, &word, sizeof bits);
    return (bits & (HIGHEST - 1)) | (bits & SIGN) >> 1;
}

static uint64_t short_of(double x) {
    return x >= 1 ? (x < 2 * TP_SHORT_UNIT ? (uint64_t)x : (1 << SHORT_BITS) - 1) : 1;
}
static uint64_t short_in(double word, int which) {
    return bits_of(word) >> SHORT_BITS * which & ((1 << SHORT_BITS) - 1);
}
static double share_in(double word, int which) { return (double)short_in(word, which) / TP_SHORT_UNIT - 1; }

double tp_word_of(double a, double b, double c) {
    return word_from(short_of(a) | short_of(b) << SHORT_BITS | short_of(c) << 2 * SHORT_BITS);
}

/* A graph that has failed gives NaN for an address. */
double tp_word_of_query(double number, double address, double unused) {
    (void)unused;
    return address > 0 ? word_from(short_of(number) | (uint64_t)address >> ALIGNED_BITS << SHORT_BITS) : NAN;
}

static const tp_zone_query *query_in(double word) {
    return isnan(word) ? NULL : tp_as_address((double)(bits_of(word) >> SHORT_BITS << ALIGNED_BITS));
}

static double word_of_indices(const int *indices, int count) {
    uint64_t bits = HIGHEST >> 1; /* so that it is not 0 */
    for (int i = 0; i < count; i++) bits |= (uint64_t)indices[i] << INDEX_BITS * i;
    return word_from(bits);
}

double tp_index_in_word(double word, double which, double unused) {
    (void)unused;
    return (double)(bits_of(word) >> INDEX_BITS * tp_index_within(which, TP_SLOTS_A_CLASS - 1) & NO_INDEX);
}

static double length_in(const tp_zone_query *q, double word, int which) {
    double share = share_in(word, which);
    return q->range * share / (1 - fabs(share));
}

static tp_triple place_in(const tp_zone_query *q, double word) {
    return (tp_triple){{length_in(q, word, 0), length_in(q, word, 1), length_in(q, word, 2)}};
}

typedef struct search {
    const tp_zone_query *q;
    tp_triple origin, axis;
    /* The row's zone, with z from the origin. An end on the axis has no direction. */
    tp_xy end[2], inward[2], centre;
    double radius;
    int count, found[TP_SLOTS_A_CLASS];
    double scores[TP_SLOTS_A_CLASS], limit;
} search;

static search search_of(const tp_zone_query *q, double place, double axis, double last) {
    double x = share_in(axis, 0), y = share_in(axis, 1), k = 2 / (1 + x * x + y * y), scale = share_in(last, 0);
    search s = {q, place_in(q, place), {{k * x, k * y, scale < 0 ? 1 - k : k - 1}}, .limit = INFINITY};
    const tp_xy pivot = {length_in(q, axis, 2), 0};
    scale = fabs(scale) / (1 - fabs(scale));
    s.centre = tp_xy_plus(pivot, scale, tp_xy_minus(q->centre, q->pivot));
    s.radius = scale * q->form.radius;
    for (int end = 0; end < 2; end++) {
        s.end[end] = tp_xy_plus(pivot, scale, tp_xy_minus(q->form.end[end], q->pivot));
        if (q->form.next[end] >= 0) s.inward[end] = (end ? tp_xy_right : tp_xy_left)(q->form.normal[end]);
    }
    return s;
}

static bool is_ring(const search *s) { return s->q->form.kind == TP_RING || s->q->form.kind == TP_DOME; }

/* A point's score is its height where it is over the zone, and else its distance. That from a ring is to its ball's
 * centre. No point within `radius` of p has less than this, which but for a groove is convex, and has the `slope`. */
static double score_of(const search *s, tp_xy p, double radius, tp_xy *slope) {
    const tp_zone_form *form = &s->q->form;
    double height = tp_xy_dot(*slope = form->normal[0], tp_xy_minus(p, s->end[0]));
    if (form->kind != TP_CONE) {
        double way = (s->radius < 0 ? -1 : 1) * (tp_xy_distance(p, s->centre) + NOTHING);
        *slope = tp_xy_plus((tp_xy){0, 0}, 1 / way, tp_xy_minus(p, s->centre));
        if (is_ring(s)) return way;
        height = way - s->radius;
    }
    const double beyond[] = {tp_xy_dot(s->inward[0], tp_xy_minus(s->end[0], p)),
                             tp_xy_dot(s->inward[1], tp_xy_minus(s->end[1], p))};
    double past = tp_higher(tp_higher(beyond[0], beyond[1]), 0);
    if (past <= radius && height + radius > -DEEPEST * s->q->catalogue->radius) return height;
    double distance = sqrt(height * height + past * past), inverse = 1 / distance;
    *slope = tp_xy_plus(tp_xy_plus((tp_xy){0, 0}, height * inverse, *slope), -past * inverse,
                        s->inward[beyond[1] > beyond[0]]);
    return distance;
}

/* At most the score of any point of a tree: by its ball; or by its slab, over which r bends by at most 1 / r. */
static double bound_of(const search *s, const tp_sphere_tree *tree) {
    tp_triple p = tp_minus(tree->centre, s->origin);
    double z = tp_inner(p, s->axis), r = sqrt(tp_higher(tp_inner(p, p) - z * z, 0)), radius = tree->radius;
    tp_xy slope;
    double score = score_of(s, (tp_xy){r, z}, radius, &slope);
    if (!(r > radius && radius > 0) || (s->q->form.kind != TP_CONE && !is_ring(s))) return score - radius;
    double along = tp_inner(tree->normal, s->axis), outward = slope.x / r;
    double rise = outward * (tp_inner(tree->normal, p) - z * along) + slope.y * along;
    double fall = radius * sqrt(tp_higher(1 - rise * rise, 0)) + fabs(rise) * tree->thickness -
                  tp_lower(outward, 0) * radius * radius / 2;
    return score - tp_lower(fall, radius);
}

static double score_at_centre(const search *s, const tp_sphere_tree *tree) {
    return bound_of(s, &(tp_sphere_tree){.centre = tree->centre});
}

/* An edge in the meridian plane, from t = 0 to 1: r^2 = least + rate (t - nearest)^2, and z = level + rise t. */
typedef struct hyperbola {
    double least, rate, nearest, level, rise;
} hyperbola;

static double on_edge(double t) { return t > 0 ? tp_lower(t, 1) : 0; }

static tp_xy point_of(const hyperbola *h, double t) {
    return (tp_xy){sqrt(h->least + h->rate * (t - h->nearest) * (t - h->nearest)), h->level + h->rise * t};
}

/* By Gauss and Newton's method, from where it crosses the ring's cylinder and its plane. */
static double nearest_to_ring(const search *s, const hyperbola *h) {
    double aside = sqrt(tp_higher(s->centre.x * s->centre.x - h->least, 0) / h->rate), least = INFINITY;
    const double seeds[] = {h->nearest - aside, h->nearest + aside, (s->centre.y - h->level) / h->rise};
    for (int i = 0; i < TP_COUNT(seeds); i++) {
        double t = on_edge(seeds[i]);
        for (int step = 0; step <= RING_STEPS; step++) {
            tp_xy p = point_of(h, t), off = tp_xy_minus(p, s->centre);
            tp_xy way = {h->rate * (t - h->nearest) / p.x, h->rise};
            double bend = tp_higher(off.x * (h->rate - way.x * way.x) / p.x, 0), before = t;
            least = tp_lower(tp_xy_dot(off, off), least);
            t = on_edge(t - tp_xy_dot(off, way) / (tp_xy_dot(way, way) + bend));
            if (t == before) break;
        }
    }
    return sqrt(least);
}

/* Where it is as steep as the flank, within the flank's heights. A curved one is taken again at that height. */
static double nearest_to_flank(const search *s, const hyperbola *h, bool *is_at_end) {
    double first = (s->end[0].y - h->level) / h->rise, last = (s->end[1].y - h->level) / h->rise, least = INFINITY;
    double t = on_edge(h->nearest);
    for (int step = 0; step <= (s->q->form.kind == TP_CONE ? 0 : RING_STEPS); step++) {
        tp_xy n = s->q->form.kind == TP_CONE ? s->q->form.normal[0] : tp_xy_minus(point_of(h, t), s->centre);
        double k = -n.y * h->rise / n.x;
        t = k * k < h->rate ? h->nearest + k * sqrt(h->least / (h->rate * (h->rate - k * k))) : k > 0;
        if (h->rise != 0) t = tp_lower(tp_higher(t, tp_lower(first, last)), tp_higher(first, last));
        least = tp_lower(score_of(s, point_of(h, t = on_edge(t)), 1e-9 * s->q->range, &n), least);
    }
    *is_at_end = s->q->form.kind == TP_CONE && (t == 0 || t == 1);
    return least;
}

static double score_of_edge(const search *s, int index, bool *is_at_end) {
    const tp_feature_table *edges = &s->q->catalogue->of[TP_LISTED_EDGE];
    tp_triple from = tp_listed_triple(edges, index, 0), way = tp_minus(tp_listed_triple(edges, index, 3), from);
    from = tp_minus(from, s->origin);
    tp_triple out = tp_across(from, s->axis), skew = tp_across(way, s->axis);
    hyperbola h = {.rate = tp_inner(skew, skew) + 1e-18 * tp_inner(way, way),
                   .level = tp_inner(from, s->axis),
                   .rise = tp_inner(way, s->axis)};
    h.nearest = -tp_inner(out, skew) / h.rate;
    out = tp_plus(out, h.nearest, skew);
    h.least = tp_inner(out, out) + 1e-18 * tp_inner(way, way);
    return is_ring(s) ? nearest_to_ring(s, &h) : nearest_to_flank(s, &h, is_at_end);
}

/* An edge that is nearest at its end leaves its slot to others, since that vertex has the dent. */
static void rank(search *s, const tp_sphere_tree *leaf, double score) {
    bool is_at_end = false;
    int index = leaf->item;
    /* From behind a flank, an edge's score is that of its deepest point, which is not its nearest. */
    s->limit = tp_lower(tp_higher(score_at_centre(s, leaf), LISTED * s->q->catalogue->radius), s->limit);
    if (s->q->kind == TP_LISTED_EDGE) score = score_of_edge(s, index, &is_at_end);
    s->limit = tp_lower(tp_higher(score, LISTED * s->q->catalogue->radius), s->limit);
    if (!(score <= s->limit) || is_at_end || (s->count == s->q->n_wanted && score == s->scores[s->count - 1])) return;
    int place = s->count < s->q->n_wanted ? s->count++ : s->count - 1;
    for (; place && s->scores[place - 1] > score; place--)
        s->scores[place] = s->scores[place - 1], s->found[place] = s->found[place - 1];
    s->scores[place] = score, s->found[place] = index;
    if (s->count == s->q->n_wanted) s->limit = tp_lower(s->scores[s->count - 1], s->limit);
}

/* Keeps the two greatest. */
static void contend(int best[2], double most[2], int index, double value) {
    if (!(value > most[1])) return;
    int place = !(value > most[0]);
    if (!place) best[1] = best[0], most[1] = most[0];
    best[place] = index, most[place] = value;
}

/* The nearest face is no further than all of any other. Of those that may be, the zone is highest over it. */
static void rank_face(search *s, const tp_sphere_tree *leaf) {
    const double *plane = s->q->catalogue->of[TP_LISTED_FACE].cells[leaf->item].part;
    const tp_triple normal = {{plane[0], plane[1], plane[2]}};
    bool is_cone = s->q->form.kind == TP_CONE;
    const tp_xy first = is_cone ? s->end[0] : s->centre, last = is_cone ? s->end[1] : s->centre;
    double along = tp_inner(normal, s->axis), across = sqrt(tp_higher(1 - along * along, 0));
    s->limit = tp_lower(tp_higher(score_at_centre(s, leaf), 0) + leaf->radius, s->limit);
    contend(s->found, s->scores, leaf->item,
            tp_inner(normal, s->origin) - plane[3] +
                tp_lower(along * first.y - across * first.x, along * last.y - across * last.x));
}

static void descend(search *s, const tp_sphere_tree *tree, double bound) {
    bool may_be_rough = !s->q->is_exact && bound > FAR * s->q->catalogue->radius;
    if (!(bound * (may_be_rough ? ROUGHLY : 1) < s->limit)) return;
    if (tree->item >= 0) {
        if (s->q->kind == TP_LISTED_FACE)
            rank_face(s, tree);
        else
            rank(s, tree, bound);
        return;
    }
    double bounds[2];
    for (int k = 0; k < 2; k++) bounds[k] = bound_of(s, &tree->halves[k]);
    int first = bounds[1] < bounds[0];
    descend(s, &tree->halves[first], bounds[first]);
    descend(s, &tree->halves[!first], bounds[!first]);
}

/* A feature keeps its slot, and so its history, unless one that touches too has the same and a lower index. */
double tp_find_near_zone(double place, double axis, double query) {
    const tp_zone_query *q = query_in(query);
    int slots[TP_SLOTS_A_CLASS] = {NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX};
    if (!q) return word_of_indices(slots, TP_SLOTS_A_CLASS);
    search s = search_of(q, place, axis, query);
    descend(&s, q->root, -INFINITY);
    double touching = tp_higher(s.scores[0], 0) + TOUCHING * q->catalogue->radius;
    for (int i = 1; i < s.count && s.scores[i] < touching; i++)
        for (int k = i; k && s.found[k] < s.found[k - 1]; k--) {
            int lower = s.found[k];
            s.found[k] = s.found[k - 1], s.found[k - 1] = lower;
        }
    for (int i = 0; i < s.count; i++) {
        int slot = s.found[i] / q->n_classes % q->n_wanted;
        while (slots[slot] != NO_INDEX) slot = (slot + 1) % q->n_wanted;
        slots[slot] = s.found[i];
    }
    return word_of_indices(slots, TP_SLOTS_A_CLASS);
}

double tp_find_faces_under(double place, double axis, double query) {
    const tp_zone_query *q = query_in(query);
    if (!q) return word_of_indices(NULL, 0);
    search s = search_of(q, place, axis, query);
    s.scores[0] = s.scores[1] = -INFINITY;
    descend(&s, q->root, -INFINITY);
    return word_of_indices(s.found, 2);
}

/* They count from the face's first. */
double tp_find_near_borders(double from, double to, double query) {
    const tp_zone_query *q = query_in(query);
    int best[2] = {0, 0};
    if (!q) return word_of_indices(best, 2);
    const tp_catalogue *c = q->catalogue;
    int face = tp_index_within((double)short_in(query, 0) - 1, c->of[TP_LISTED_FACE].count - 1);
    tp_triple p = place_in(q, from), way = tp_minus(place_in(q, to), p);
    double most[2] = {-INFINITY, -INFINITY};
    for (int k = 0; k < tp_count_corners(&c->core, face); k++) {
        const double *plane = c->of[TP_LISTED_BORDER].cells[c->core.first[face] + k].part;
        const tp_triple normal = {{plane[0], plane[1], plane[2]}};
        double past = tp_inner(normal, p) - plane[3], rate = tp_inner(normal, way);
        int leaves = rate > 0;
        if (bits_of(from) == bits_of(to))
            contend(best, most, k, past);
        else if (past / fabs(rate) > most[leaves])
            best[leaves] = k, most[leaves] = past / fabs(rate);
    }
    return word_of_indices(best, 2);
}
