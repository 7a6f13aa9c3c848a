/* A fine `convex` has too many features to write out. Each zone has slots for those that a search finds near it. */
#include "expr/transform.h"
#include "geometry/lying.h"
#include "geometry/turned/catalogue.h"
#include "geometry/turned/pairing.h"

/* Where a whole face cannot lie on a zone, its features are of so many classes. */
enum { FEW_CLASSES = 2 };

static tp_expr read_cell(const tp_feature_table *table, tp_expr row, int column) {
    return tp_apply(TP_OP_PART, row, tp_like(row, tp_as_number(&table->columns[column])), NULL);
}

static tp_vec read_cells(const tp_feature_table *table, tp_expr row, int column) {
    return tp_vec_of(read_cell(table, row, column), read_cell(table, row, column + 1),
                     read_cell(table, row, column + 2));
}

/* Of a number between -1 and 1. It has no derivative. */
static tp_expr short_of(tp_expr x) {
    return tp_floor(tp_fma(x, tp_like(x, TP_SHORT_UNIT), tp_like(x, TP_SHORT_UNIT + 0.5)));
}

static tp_expr short_length(tp_expr x, double range) { return short_of(tp_div(x, tp_offset(tp_abs(x), range))); }

static tp_expr word_of_place(tp_vec p, double range) {
    return tp_call(tp_word_of, short_length(p.at[0], range), short_length(p.at[1], range),
                   short_length(p.at[2], range));
}

static tp_expr word_of_query(const tp_zone_query *q, tp_expr number) {
    return tp_call(tp_word_of_query, number, tp_like(number, q ? tp_as_number(q) : NAN), NULL);
}

static tp_expr index_in(tp_expr word, int which) { return tp_call(tp_index_in_word, word, tp_like(word, which), NULL); }

/* A ring's pivot is its centre, and a face's is between its ends. */
static tp_expr search_beside(const tp_probing *v, const tp_zone *zone, tp_scalar_function find,
                             const tp_zone_query *wanted) {
    const tp_zone_form *form = zone->form;
    bool is_face = tp_is_face(form);
    double chord = tp_xy_distance(form->end[0], form->end[1]);
    tp_zone_query q = *wanted, *kept = TP_TAKE(v->pair->arena, tp_zone_query, 2); /* for as long as the programs */
    q.catalogue = v->other->catalogue;
    q.form = *form;
    q.centre = tp_xy_plus(form->end[0], -form->radius, form->normal[0]);
    q.pivot = is_face ? tp_xy_plus(form->end[0], 0.5, tp_xy_minus(form->end[1], form->end[0])) : q.centre;
    q.range = q.catalogue->radius + fabs(q.pivot.x) + chord;
    tp_vec pivot =
        is_face ? tp_vec_scale(tp_like(zone->radius, 0.5), tp_vec_add(zone->end[0], zone->end[1])) : zone->centre;
    tp_expr scale = is_face ? tp_scale(1 / chord, tp_norm(tp_vec_sub(zone->end[1], zone->end[0]))) : v->pair->one;
    for (int exact = 0; kept && exact < 2; exact++) {
        q.is_exact = exact;
        kept[exact] = q;
    }
    const tp_expr *axis = v->axes[2].at;
    tp_expr stretch = tp_inverse(tp_offset(tp_abs(axis[2]), 1));
    tp_expr place = word_of_place(tp_vec_fma(pivot.at[1], v->axes[2], v->origin), q.range), found[2];
    tp_expr way = tp_call(tp_word_of, short_of(tp_mul(stretch, axis[0])), short_of(tp_mul(stretch, axis[1])),
                          short_length(pivot.at[0], q.range));
    scale = short_length(tp_select(tp_is_negative(axis[2]), tp_neg(scale), scale), 1);
    for (int exact = 0; exact < 2; exact++)
        found[exact] = tp_call(find, place, way, word_of_query(kept ? &kept[exact] : NULL, scale));
    if (!v->pair->exactly) v->pair->exactly = tp_substitution(place->graph, NULL, NULL);
    if (tp_is_constant(found[0])) return found[1];
    tp_map_set(v->pair->exactly, found[0], found[1]);
    return found[0];
}

/* Gives the index in each slot, and counts them. */
static int find_slots(const tp_probing *v, const tp_zone *zone, tp_listed_kind kind, int n_classes, int n_wanted,
                      tp_expr *indices) {
    const tp_sphere_tree *roots = tp_trees_of(v->other->catalogue, kind, n_classes);
    int count = 0;
    for (int i = 0; roots && i < n_classes; i++) {
        tp_expr word = search_beside(
            v, zone, tp_find_near_zone,
            &(tp_zone_query){.kind = kind, .root = &roots[i], .n_classes = n_classes, .n_wanted = n_wanted});
        for (int k = 0; k < n_wanted; k++) indices[count++] = index_in(word, k);
    }
    return count;
}

static tp_expr is_none(const tp_feature_table *table, tp_expr index) {
    return tp_ge(index, tp_like(index, table->count));
}

static tp_facet facet_at(const tp_catalogue *c, tp_expr index) {
    const tp_feature_table *faces = &c->of[TP_LISTED_FACE];
    tp_vec high = tp_vec_constant(index->graph, c->radius, c->radius, c->radius);
    return (tp_facet){read_cells(faces, index, 0), tp_vec_neg(high), high, read_cell(faces, index, 3), .index = index};
}

tp_facet tp_facet_between(const tp_turned_side *side, const tp_facet *facet, tp_vec from, tp_vec to) {
    const tp_catalogue *c = side->catalogue;
    const tp_feature_table *borders = &c->of[TP_LISTED_BORDER];
    tp_expr word = tp_call(tp_find_near_borders, word_of_place(from, c->radius), word_of_place(to, c->radius),
                           word_of_query(&c->of_points, tp_offset(facet->index, 1)));
    tp_facet own = *facet;
    own.index = NULL;
    for (own.n_borders = 0; own.n_borders < 2; own.n_borders++) {
        tp_expr row = tp_add(read_cell(&c->of[TP_LISTED_FACE], facet->index, 4), index_in(word, own.n_borders));
        own.borders[own.n_borders] = (tp_plane){read_cells(borders, row, 0), read_cell(borders, row, 3)};
        own.slopes[own.n_borders] = tp_is_value(side->rounding, 0) ? read_cell(borders, row, 4) : tp_like(row, 0);
    }
    return own;
}

tp_expr tp_height_over_core(const tp_catalogue *c, tp_vec p, tp_vec *normal) {
    tp_expr zero = tp_like(p.at[0], TP_SHORT_UNIT), most = NULL;
    tp_expr word = tp_call(tp_find_faces_under, word_of_place(p, c->radius), tp_call(tp_word_of, zero, zero, zero),
                           word_of_query(&c->of_points, zero));
    for (int k = 0; k < 2; k++) {
        tp_facet facet = facet_at(c, index_in(word, k));
        tp_expr height = tp_sub(tp_dot(facet.normal, p), facet.offset);
        most = k ? tp_max(height, most) : height;
        if (!k) *normal = facet.normal;
    }
    return most;
}

static bool add_facets(const tp_probing *v, const tp_zone *zone, int count, tp_turned_side *side) {
    tp_expr word = search_beside(v, zone, tp_find_faces_under, &side->catalogue->of_points);
    side->facets = TP_TAKE(v->pair->arena, tp_facet, count);
    for (int i = 0; side->facets && i < count; i++)
        side->facets[side->n_facets++] = facet_at(side->catalogue, index_in(word, i));
    return side->facets;
}

static bool add_creases(const tp_probing *v, const tp_zone *zone, int n_classes, tp_turned_side *side) {
    const tp_feature_table *edges = &side->catalogue->of[TP_LISTED_EDGE];
    tp_expr indices[TP_MOST_CLASSES * TP_SLOTS_A_CLASS];
    int count = find_slots(v, zone, TP_LISTED_EDGE, n_classes, TP_SLOTS_A_CLASS, indices);
    side->creases = TP_TAKE(v->pair->arena, tp_crease, count);
    for (int i = 0; side->creases && i < count; i++) {
        tp_vec of[TP_EDGE_COLUMNS / 3];
        for (int k = 0; k < TP_COUNT(of); k++) of[k] = read_cells(edges, indices[i], 3 * k);
        side->creases[side->n_creases++] =
            (tp_crease){{of[0], of[1]}, of[2], {of[3], of[4]}, {of[5], of[6]}, i, is_none(edges, indices[i])};
    }
    return side->creases;
}

static tp_apex apex_at(const tp_catalogue *c, tp_expr index) {
    const tp_feature_table *vertices = &c->of[TP_LISTED_VERTEX];
    tp_apex apex = {read_cells(vertices, index, 0), .n_edges = c->degree};
    for (int k = 0; k < c->degree; k++) apex.edges[k] = read_cells(vertices, index, 3 + 4 * k);
    return apex;
}

/* A dome has one point on a convex, so only the nearest vertices matter. A slot that has none repeats the first vertex.
 */
static bool add_apexes(const tp_probing *v, const tp_zone *zone, tp_turned_side *side) {
    tp_expr indices[2];
    int count = find_slots(v, zone, TP_LISTED_VERTEX, 1, TP_COUNT(indices), indices);
    side->apexes = TP_TAKE(v->pair->arena, tp_apex, count);
    for (int i = 0; side->apexes && i < count; i++)
        side->apexes[side->n_apexes++] = apex_at(side->catalogue, indices[i]);
    return side->apexes;
}

/* All the corners of its largest face have room, up to a limit. */
static int classes_to_lie_on(const tp_catalogue *c) {
    int count = c->most_corners / TP_SLOTS_A_CLASS + 1;
    return count < FEW_CLASSES ? FEW_CLASSES : count < TP_MOST_CLASSES ? count : TP_MOST_CLASSES;
}

tp_turned_side tp_side_near(const tp_probing *v, const tp_zone *zone, bool is_for_slices) {
    tp_turned_side side = *v->other;
    const tp_zone_form *form = zone->form;
    if (!side.catalogue) return side;
    if (is_for_slices) return add_facets(v, zone, 1, &side), side;
    if (tp_is_face(form) && !form->faces_out) return side;
    if (form->kind != TP_CONE && form->kind != TP_GROOVE && !add_facets(v, zone, 2, &side)) return side;
    if (add_creases(v, zone, FEW_CLASSES, &side) && form->kind == TP_DOME) add_apexes(v, zone, &side);
    return side;
}

/* 1 - (d / e)^(5/2), where the edge is e deep, and its deeper end d. */
tp_graded tp_share_beyond_ends(const tp_probing *v, const tp_zone *flank, const tp_crease *edge, const tp_probe *probe,
                               const tp_approach *a) {
    tp_expr heights[2];
    tp_vec normals[2], axis = v->axes[2];
    for (int end = 0; end < 2; end++) {
        tp_vec from = tp_vec_sub(edge->end[end], v->origin);
        tp_expr z = tp_dot(from, axis);
        from = tp_vec_fma(tp_neg(z), axis, from);
        tp_sight sight = tp_see_zone(v->own, flank, tp_rz(tp_safe_norm(from), z));
        heights[end] = sight.distance;
        normals[end] = tp_from_meridian(sight.normal, tp_safe_unit(from), axis);
    }
    tp_expr is_last = tp_lt(heights[1], heights[0]), depth = tp_neg(tp_min(heights[0], heights[1]));
    tp_vec shift = tp_vec_sub(tp_vec_select(is_last, edge->end[1], edge->end[0]), probe->centre);
    tp_expr inverse = tp_inverse(tp_above_zero(tp_neg(a->gap)));
    tp_expr ratio = tp_clamp(tp_mul(depth, inverse), tp_like(depth, TP_FLUSH), v->pair->one);
    tp_expr power = tp_pow(ratio, tp_like(ratio, 1.5));
    tp_graded change = tp_graded_at(v, a, shift, depth, tp_vec_select(is_last, normals[1], normals[0]));
    change = tp_graded_fma(1, tp_graded_product(tp_graded_gap(a), tp_ungraded(ratio)), change);
    tp_expr is_between = tp_and(tp_is_positive(depth), tp_lt(ratio, v->pair->one));
    change = tp_graded_product(
        change, tp_ungraded(tp_select(is_between, tp_scale(-2.5, tp_mul(power, inverse)), v->pair->zero)));
    return (tp_graded){tp_fms(ratio, power, v->pair->one), change.by};
}

static void offer_vertex(const tp_probing *v, const tp_zone *zone, tp_expr index, int slot) {
    const tp_feature_table *vertices = &v->own->catalogue->of[TP_LISTED_VERTEX];
    tp_apex apex = apex_at(v->own->catalogue, index);
    tp_probe ball = tp_probe_of_apex(v, &apex);
    /* A convex arc has one dent, which passes from feature to feature. */
    bool sums = tp_sums_dents(v->pair, v->own) && (zone->form->kind == TP_CONE || zone->form->kind == TP_GROOVE);
    for (int k = 0; k < ball.n_edges && sums; k++) ball.lean[k] = TP_LEAN_IN_DENT, ball.is_swept[k] = false;
    tp_approach a = tp_approach_target(v, &ball, (tp_target){.zone = zone});
    tp_vec normal = tp_see(v, (tp_target){.zone = zone}, ball.centre).normal;
    tp_fence_out(v->pair, is_none(vertices, index), &a);
    tp_expr distance = tp_distance_within(v->pair, &a);
    if (v->other->flank[tp_index_of(v->other, zone)] >= 0)
        tp_yield_to_slices(v->pair, tp_rise_of_face(&ball, normal), &a);
    for (int k = 0; k < ball.n_edges && tp_is_compliant(v->pair) && !tp_is_value(ball.radius, 0); k++)
        a.lying = tp_add(a.lying, tp_lying_of_listed_edge(ball.radius, tp_abs(tp_dot(ball.edges[k], normal)),
                                                          read_cell(vertices, index, 6 + 4 * k), TP_LEAN));
    tp_vec radial, at = tp_in_meridian(ball.centre, &radial);
    tp_point_key key = {TP_ON_LOBE, slot, tp_index_of(v->other, zone), 0};
    tp_note_flanks(v, tp_offer(v, key, &a, distance, tp_nearness_of(v, (tp_target){.zone = zone}, at, at, ball.radius)),
                   NULL, zone);
}

/* A sharp vertex cannot touch a sharp rim, but may be the nearest to it. A dome is the probe itself. */
void tp_probe_with_near_vertices(const tp_probing *v, const tp_probing *back) {
    for (const tp_zone *zone = v->other->zones; zone < v->other->zones + v->other->n_zones; zone++) {
        const tp_zone_form *form = zone->form;
        if (form->kind == TP_DOME) continue;
        bool is_idle = form->is_sharp && tp_is_value(v->own->rounding, 0);
        int n_classes = !tp_is_face(form)                 ? 1
                        : form->is_flat || form->faces_in ? classes_to_lie_on(v->own->catalogue)
                                                          : FEW_CLASSES;
        tp_expr indices[TP_MOST_CLASSES * TP_SLOTS_A_CLASS];
        int count = find_slots(back, zone, TP_LISTED_VERTEX, n_classes, is_idle ? 1 : TP_SLOTS_A_CLASS, indices);
        for (int i = 0; i < count; i++) offer_vertex(v, zone, indices[i], i);
    }
}
