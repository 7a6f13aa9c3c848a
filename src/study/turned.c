/* The meridian of a `cylinder`, a `capsule` or a `revolved`. */
#include "geometry/turned/turned.h"
#include "expr/transform.h"
#include "geometry/shapes/ellipsoid.h"
#include "geometry/shapes/outline.h"
#include "geometry/turned/features.h"
#include "geometry/turned/meridian.h"
#include "study/model.h"

/* A typical row has the median of each random number, and one level of each sweep: the middle, the last or the first.
 * If that row is invalid, it is one of the next so many, so that a bad line of a table fails no other. */
enum { MIDDLE, LAST, FIRST, CHOICES, MOST_SKIPPED = 32 };

typedef struct typical_row {
    tp_reader *r;
    int choice, skipped;
    tp_map *values;
} typical_row;

static tp_expr typical_draw(void *context, tp_expr node, const tp_expr args[3]) {
    (void)args;
    const typical_row *row = context;
    if (node->op != TP_OP_INPUT || node->input.kind != TP_INPUT_DRAW) return NULL;
    if (node->input.index >= row->r->plan->design.n_draws) return NULL;
    const tp_draw *draw = &row->r->draws[node->input.index];
    if (!draw->n_levels) return tp_like(node, 0.5);
    int64_t level = row->choice == MIDDLE ? draw->n_levels / 2 : row->choice == LAST ? draw->n_levels - 1 : 0;
    level = (level + row->skipped) % draw->n_levels;
    return tp_like(node, draw->levels ? draw->levels[level] : (double)level);
}

static tp_expr in_row(typical_row *row, tp_expr x) {
    if (tp_is_constant(x)) return x;
    if (!row->values) row->values = tp_granted(row->r, tp_substitution(row->r->graph, typical_draw, row));
    return tp_map_get(row->values, x);
}

static double typical(void *context, tp_expr x) {
    x = in_row(context, x);
    return tp_is_constant(x) ? x->value : NAN;
}

/* By the rules so far. */
static typical_row valid_row(tp_reader *r, int choice) {
    for (int skipped = 0; skipped <= MOST_SKIPPED; skipped++) {
        typical_row row = {r, choice, .skipped = skipped};
        int kept = 0;
        while (kept < r->plan->n_rules && !tp_is_always(in_row(&row, r->rules[kept].broken))) kept++;
        if (kept == r->plan->n_rules) return (typical_row){r, choice, .skipped = skipped};
    }
    return (typical_row){r, .choice = choice};
}

void tp_prepare_for_turned(tp_reader *r, tp_origin at, const tp_shape *turned, tp_shape *other) {
    tp_expr radius = other->radius ? other->radius : other->rounding;
    if (other->type == &tp_ellipsoid_type) radius = tp_greatest_radius(other);
    if (radius && !other->typical_radius) {
        typical_row row = valid_row(r, MIDDLE);
        other->typical_radius = typical(&row, radius);
    }
    if (other->type != &tp_convex_type) return;
    int edges = tp_most_edges(other);
    bool is_fixed = other->polyhedron && !(radius && !tp_is_constant(radius));
    int vertices = !is_fixed ? 0 : other->rounding ? 2 * other->polyhedron->n_faces - 4 : other->polyhedron->n_vertices;
    int most = TP_MOST_LISTED / 3 * (other->rounding ? 2 : 1);
    if (vertices > most)
        TP_REJECT(r, at,
                  "the convex '%s' can have %d vertices, and one that touches the %s '%s' may have %d; simplify it",
                  other->name, vertices, turned->type->name, turned->name, most);
    if (edges > TP_MOST_CREASES && !is_fixed)
        TP_REJECT(
            r, at,
            "the convex '%s' can have %d edges, and one that varies and touches the %s '%s' may have %d; simplify "
            "it, or fix its vertices and its rounding",
            other->name, edges, turned->type->name, turned->name, TP_MOST_CREASES);
    if (!is_fixed) tp_find_features_in_rows(r, other);
}

static int segments_of_path(tp_reader *r, const tp_shape *profile, tp_segment **segments) {
    int count = profile->recipe->n_numbers / 3;
    *segments = TP_SCRATCH(r, tp_segment, count);
    for (int i = 0; i < count; i++) {
        const tp_expr *to = profile->numbers + 3 * i, *from = profile->numbers + 3 * ((i + count - 1) % count);
        (*segments)[i] = (tp_segment){{tp_rz(from[0], from[1]), tp_rz(to[0], to[1])}, to[2], i % 2, i + 1 == count};
    }
    return count;
}

/* An arc is halved if it may be a whole circle. */
static int segments_of_drawing(tp_reader *r, tp_yaml file, const tp_loops *loops, tp_segment **segments) {
    int count = 0;
    *segments = TP_SCRATCH(r, tp_segment, 2 * loops->count);
    for (const tp_arc *arc = loops->arcs; arc < loops->arcs + loops->count; arc++) {
        if (arc->spline && arc->turning > 1e-4)
            TP_REJECT(r, file->origin,
                      "a revolved outline is of lines and arcs, and the one at [%.6g, %.6g] m is a "
                      "spline or an ellipse; draw it with arcs",
                      arc->end[0].x, arc->end[0].y);
        int parts = arc->turning > M_PI + 1e-9 ? 2 : 1;
        const tp_xy points[] = {arc->end[0], parts == 2 ? tp_arc_at(arc, tp_middle_of(arc)).point : arc->end[1],
                                arc->end[1]};
        for (const tp_xy *p = points; p < points + parts; p++)
            (*segments)[count++] = (tp_segment){
                {tp_vec_constant(r->graph, p[0].x, p[0].y, 0), tp_vec_constant(r->graph, p[1].x, p[1].y, 0)},
                .turning = tp_constant(r->graph, arc->sense * arc->turning / parts)};
        (*segments)[count - 1].ends_loop = arc->ends_loop;
    }
    return count;
}

/* It is read and checked as the planar profile that it is. */
static int read_revolved(tp_reader *r, tp_yaml map, const tp_shape *shape, tp_segment **segments) {
    tp_yaml path = tp_get(map, "path"), file = tp_get(map, "file");
    if (!path && !file)
        TP_REJECT(r, map->origin, "a revolved needs a 'path' of [r, z], or the 'file' of a DXF drawing");
    for (int i = 0; path && path->kind == TP_YAML_LIST && i < path->count; i++) {
        tp_yaml point = path->items[i]->kind == TP_YAML_MAP ? tp_get(path->items[i], "to") : path->items[i];
        if (point) tp_expect_list(r, point, "path", 2, "[r, z]");
    }
    tp_shape profile = {shape->name, shape->origin, &tp_profile_type, .body = shape->body};
    r->plan->model.dimensions = 2;
    tp_read_part(r, map, &profile);
    r->plan->model.dimensions = 3;
    return path ? segments_of_path(r, &profile, segments)
                : segments_of_drawing(r, file, profile.recipe->traced, segments);
}

/* So that a sweep of a chamfer may start from none. */
static typical_row fullest_row(tp_reader *r, const tp_segment *segments, int count) {
    int best = MIDDLE, most = 0;
    for (int choice = MIDDLE; choice < CHOICES; choice++) {
        typical_row row = valid_row(r, choice);
        int lengths = 0;
        for (const tp_segment *s = segments; s < segments + count; s++)
            lengths += typical(&row, tp_norm(tp_vec_sub(s->end[1], s->end[0]))) > 0;
        if (lengths > most) most = lengths, best = choice;
    }
    return valid_row(r, best);
}

void tp_read_turned(tp_reader *r, tp_yaml map, tp_shape *shape) {
    tp_segment own[TP_CYLINDER_SEGMENTS], *segments = own;
    int count = TP_CYLINDER_SEGMENTS;
    tp_expr rounding = shape->own[TP_TURNED_ROUNDING];
    if (tp_get(map, "rounding"))
        tp_demand(r, tp_get(map, "rounding")->origin,
                  tp_le(rounding, tp_min(shape->radius, tp_scale(0.5, shape->own[TP_TURNED_LENGTH]))), rounding,
                  "'rounding' must be at most the radius, and half the length");
    if (shape->type == &tp_revolved_type)
        count = read_revolved(r, map, shape, &segments);
    else
        tp_outline_cylinder(shape, own);
    typical_row row = fullest_row(r, segments, count);
    tp_zoning zoning = {r->kept, &r->scratch, &row, .typical = typical};
    count = tp_find_zones(&zoning, segments, count, shape);
    if (r->kept->failed || r->scratch.failed) tp_reject_memory(r);
    if (!count) TP_REJECT(r, map->origin, "its outline has no area at the middle values of its parameters");
    if (count > TP_MOST_ZONES)
        TP_REJECT(r, map->origin,
                  "its outline has %d lines, arcs and convex corners, and the limit is %d; leave out "
                  "what touches nothing, or draw curves as arcs",
                  count, TP_MOST_ZONES);
    tp_demand(r, map->origin, zoning.keeps_off_axis, NULL,
              "its outline crosses its axis; draw only the half in which r is not negative");
    tp_demand(r, map->origin, zoning.keeps_form, NULL,
              "its outline must keep the form that it has at the middle values of its parameters, but a line or an arc "
              "comes or goes, a corner turns the other way, a flat tilts, or a point leaves the axis");
}
