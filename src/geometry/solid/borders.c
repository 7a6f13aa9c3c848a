/* How the surface goes on beyond each side of each patch. Where several faces meet on one line, as when parts touch
 * only there, it goes on in the first that is met by turning through the open air. So the line is sealed, and is no
 * ridge. */
#include "geometry/solid/build.h"
#include "geometry/solid/segment.h"
#include "geometry/valley.h"

/* A face is narrow beside another if it has less than this share of its width. It is no ratio of round numbers. */
static const double OF_WIDER = 0.1234567;

/* A patch that goes on from a stretch of a side. */
typedef struct sequel {
    const tp_patch *patch;
    double fraction[2];
    tp_triple onward; /* in its plane, away from the side */
    double bend;      /* grows with the angle of the turn, from -2 through 0 when flat to 2 when folded shut */
} sequel;

typedef struct tracer {
    tp_builder *builder;
    tp_patches planes; /* of the half-spaces */
    const tp_patch *patch;
    tp_triple end[2], outward, along; /* of the side in hand */
    int n_sequels, n_borders;
    sequel *sequels; /* with room for every patch */
    tp_border *borders;
} tracer;

static void consider(tracer *t, const tp_patch *other) {
    double tolerance = t->builder->tolerance;
    sequel s = {.patch = other};
    if (other == t->patch || !tp_stretch_on_patch(other, t->end, tolerance, s.fraction)) return;
    s.onward = tp_across(t->along, other->plane.normal);
    bool goes_on = !other->n_corners;
    for (int k = 0; k < other->n_corners; k++)
        goes_on |= tp_inner(s.onward, tp_minus(other->corners[k], t->end[0])) > tolerance;
    if (!goes_on) return;
    if (!tp_same_direction(t->builder, t->patch->plane.normal, other->plane.normal)) {
        double sine = tp_inner(s.onward, t->patch->plane.normal), cosine = tp_inner(s.onward, t->outward);
        double share = sine / (fabs(sine) + fabs(cosine));
        s.bend = cosine >= 0 ? share : (sine < 0 ? -2 : 2) - share;
    }
    t->sequels[t->n_sequels++] = s;
}

/* Of the two faces at a convex border, the one that adds the ridge or vertex. It is the same all along an edge. */
static bool owns(const tp_patch *patch, const tp_patch *other) {
    static const tp_triple askew = {{0.7548776662466927, 0.5698402909980532, 0.3247179572447460}};
    if (patch->region != other->region) return patch->region < other->region;
    double lead = tp_inner(askew, tp_minus(patch->plane.normal, other->plane.normal));
    return lead != 0 ? lead > 0 : patch < other;
}

static bool add_planar_vertex(tracer *t, const sequel *next) {
    tp_builder *b = t->builder;
    tp_vertex *vertex = TP_TAKE(b->arena, tp_vertex, 1);
    tp_triple *edges = TP_TAKE(b->arena, tp_triple, 2);
    if (!vertex || !edges) return false;
    bool leaving = t->along.at[2] < 0; /* as a lone polygon's, they are the side before and then the side after */
    edges[leaving] = tp_times(-1, t->outward);
    edges[!leaving] = next->onward;
    *vertex = (tp_vertex){t->patch->region, 2, t->end[0], edges, false, NULL};
    return tp_add_vertex(b, vertex);
}

static bool add_ridge_piece(tracer *t, const sequel *next, const tp_border *border) {
    tp_builder *b = t->builder;
    b->ridges = tp_arena_grow(&b->scratch, b->ridges, (size_t)b->n_ridges, sizeof *b->ridges);
    if (!b->ridges) return false;
    b->ridges[b->n_ridges++] = (tp_ridge){.region = t->patch->region,
                                          .end = {border->end[0], border->end[1]},
                                          .direction = t->along,
                                          .normal = {t->patch->plane.normal, border->next_normal},
                                          .outward = {t->outward, tp_times(-1, tp_direction(next->onward))}};
    return true;
}

static double width_from(const tp_patch *patch, tp_triple border, tp_triple onward) {
    double most = 0;
    for (int k = 0; k < patch->n_corners; k++)
        most = tp_greater(tp_inner(onward, tp_minus(patch->corners[k], border)), most);
    return most;
}

/* A valley between two regions is cut at its mean normal, and each has its own half. A steep one goes to the narrower
 * face, as a step's wall is, whose rim makes the second dent. A half-space has none. */
static bool add_valley(tracer *t, const sequel *next, const tp_border *border) {
    const tp_patch *own = t->patch, *other = next->patch;
    tp_ridge valley = {.region = own->region,
                       .end = {border->end[0], border->end[1]},
                       .direction = t->along,
                       .normal = {own->plane.normal, other->plane.normal},
                       .outward = {tp_times(-1, t->outward), tp_direction(next->onward)}};
    if (!other->n_corners) return tp_add_valley(t->builder, &valley, other->region);
    if (own->region == other->region) return !owns(own, other) || tp_add_valley(t->builder, &valley, -1);
    double widths[2] = {width_from(own, t->end[0], valley.outward[0]), width_from(other, t->end[0], valley.outward[1])};
    if (!tp_may_merge(tp_inner(valley.normal[0], valley.normal[1])) &&
        tp_lesser(widths[0], widths[1]) < OF_WIDER * tp_greater(widths[0], widths[1]))
        return widths[0] > widths[1] || tp_add_valley(t->builder, &valley, -1);
    valley.outward[1] = tp_direction(
        tp_plus(tp_minus(valley.outward[1], valley.outward[0]), 1, tp_minus(valley.normal[0], valley.normal[1])));
    valley.normal[1] = tp_across(valley.outward[1], t->along);
    return tp_add_valley(t->builder, &valley, -1);
}

static tp_triple point_at(const tracer *t, double fraction) {
    return fraction == 1 ? t->end[1] : tp_plus(t->end[0], fraction, tp_minus(t->end[1], t->end[0]));
}

/* With no sequel, the stretch borders on a step or a crack of about the tolerance, and is flat. */
static bool add_stretch(tracer *t, const sequel *next, double from, double to) {
    tp_border border = {{point_at(t, from), point_at(t, to)}, t->outward, TP_FLAT, t->patch->plane.normal, .chord = 0};
    if (next && next->bend != 0) {
        border.turn = next->bend < 0 ? TP_CONVEX : TP_CONCAVE;
        border.next_normal = next->patch->plane.normal;
        if (border.turn == TP_CONCAVE)
            border.chord = tp_chord_from(t->builder, point_at(t, (from + to) / 2), t->outward);
        if (border.turn == TP_CONCAVE && t->builder->is_compliant && !add_valley(t, next, &border)) return false;
        if (border.turn == TP_CONVEX && owns(t->patch, next->patch) &&
            !(t->patch->n_corners == 2 ? add_planar_vertex(t, next) : add_ridge_piece(t, next, &border)))
            return false;
    }
    tp_border *last = from > 0 ? &t->borders[t->n_borders - 1] : NULL;
    if (last && last->turn == border.turn && tp_same_direction(t->builder, last->next_normal, border.next_normal)) {
        last->end[1] = border.end[1];
        last->chord = tp_lesser(border.chord, last->chord);
        return true;
    }
    t->borders = tp_arena_grow(&t->builder->scratch, t->borders, (size_t)t->n_borders, sizeof border);
    if (t->borders) t->borders[t->n_borders++] = border;
    return t->borders;
}

static bool trace_side(tracer *t, int side) {
    const tp_builder *b = t->builder;
    tp_side_ends(t->patch, side, t->end);
    t->outward = t->patch->outward[side];
    t->along = tp_across(t->patch->plane.normal, t->outward);
    t->n_sequels = 0;
    for (int h = 0; h < t->planes.count; h++) consider(t, &t->planes.at[h]);
    tp_walk walk;
    tp_walk_near(&walk, &b->patch_tree, tp_aabb_of_points(t->end, 2), 2 * b->tolerance);
    for (const tp_patch *other; (other = tp_walk_next(&walk));) consider(t, other);

    double length = tp_distance(t->end[0], t->end[1]);
    double slack = length > 4 * b->tolerance ? 2 * b->tolerance / length : 0.5;
    for (double from = 0; from < 1;) {
        const sequel *next = NULL;
        double to = 1;
        for (const sequel *s = t->sequels; s < t->sequels + t->n_sequels; s++) {
            if (s->fraction[0] > from + slack)
                to = tp_lesser(to, s->fraction[0]);
            else if (s->fraction[1] > from + slack && (!next || s->bend > next->bend))
                next = s;
        }
        if (next) to = tp_lesser(to, next->fraction[1]);
        if (to >= 1 - slack) to = 1;
        if (!add_stretch(t, next, from, to)) return false;
        from = to;
    }
    return true;
}

static bool trace_patch(tracer *t, const tp_patch *patch) {
    tp_builder *b = t->builder;
    t->patch = patch;
    t->n_borders = 0;
    for (int side = 0; side < patch->n_corners; side++)
        if (!trace_side(t, side)) return false;
    return tp_add_faces(b, patch, t->borders, t->n_borders);
}

bool tp_find_borders(tp_builder *b) {
    tracer t = {b, .sequels = TP_TAKE(&b->scratch, sequel, b->patches.count + b->n_half_spaces)};
    if (!t.sequels) return false;
    for (int h = 0; h < b->n_half_spaces; h++) {
        tp_patch plane = {.region = b->half_spaces[h]->region, .plane = b->half_spaces[h]->facets[0].plane};
        if (!tp_append_patch(&b->scratch, &t.planes, &plane)) return false;
    }
    for (int i = 0; i < b->patches.count; i++)
        if (!trace_patch(&t, &b->patches.at[i])) return false;
    return true;
}
