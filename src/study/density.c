/* A body's `density`. */
#include "expr/transform.h"
#include "geometry/mass/outlines.h"
#include "geometry/shapes/outline.h"
#include "study/model.h"

/* The centre of mass is at the frame's origin if it is within this share of the radius of gyration. */
static const double CENTRED = 1e-9;

static const char instead[] = "give the body a 'mass' and an 'inertia' in place of 'density'";

static void check_weighable(tp_reader *r, tp_yaml map, const tp_item *item) {
    static const char *const replaced[] = {"mass", "inertia"};
    for (int i = 0; i < TP_COUNT(replaced); i++)
        if (tp_get(map, replaced[i]))
            TP_REJECT(r, tp_get(map, replaced[i])->origin,
                      "'density' stands in place of 'mass' and 'inertia'; remove '%s', or 'density'", replaced[i]);
    if (!item->n_shapes)
        TP_REJECT(r, tp_get(map, "density")->origin, "it has no 'shapes' to fill; add one, or %s", instead);
    for (int i = 0; i < item->n_shapes; i++) {
        const tp_shape *shape = &r->shapes[item->first_shape + i];
        if (!shape->type->mass || tp_is_endless(shape))
            TP_REJECT(r, shape->origin, "the %s '%s' has no %s, so it cannot be weighed; %s", shape->type->name,
                      shape->name, tp_shape_is_point(shape) ? "volume" : "end", instead);
        if (r->plan->model.dimensions == 2 && !shape->width)
            TP_REJECT(r, shape->origin, "with a 'density', the %s '%s' needs a 'width', its thickness across the plane",
                      shape->type->name, shape->name);
    }
}

static void weigh_in_each_row(tp_reader *r, const tp_pieces *pieces, tp_expr *results) {
    tp_derive_in_rows(r,
                      (tp_derivation){0, pieces->n_numbers, TP_UNION_RESULTS, NULL, pieces->numbers, pieces->data,
                                      pieces->create_work, pieces->weigh},
                      results);
}

static void weigh_once(tp_reader *r, const tp_pieces *pieces, tp_expr *results) {
    double *numbers = TP_SCRATCH(r, double, pieces->n_numbers), values[TP_UNION_RESULTS];
    for (int i = 0; i < pieces->n_numbers; i++) numbers[i] = pieces->numbers[i]->value;
    pieces->weigh(pieces->data, tp_granted(r, pieces->create_work(pieces->data, &r->scratch)), numbers, values);
    for (int i = 0; i < TP_UNION_RESULTS; i++) results[i] = tp_constant(r->graph, values[i]);
}

static tp_mass weigh(tp_reader *r, tp_origin at, const tp_shape *shapes, int count) {
    if (count == 1) return tp_mass_of_shape(shapes);
    tp_spend_comparisons(r, at, (size_t)count * (size_t)count);
    bool has_outline = false;
    for (int i = 0; i < count; i++) has_outline |= tp_has_surface(&shapes[i], TP_SURFACE_OUTLINE);
    tp_pieces *pieces = tp_granted(r, has_outline ? tp_outline_pieces_of(r->kept, shapes, count)
                                                  : tp_pieces_of(r->kept, shapes, count, r->plan->model.dimensions));
    pieces->solid.most_crossings = TP_MAX_WEIGHED_CROSSINGS;
    bool varies = false;
    for (int i = 0; i < pieces->n_numbers; i++) varies |= !tp_is_constant(pieces->numbers[i]);
    tp_expr results[TP_UNION_RESULTS];
    (varies ? weigh_in_each_row : weigh_once)(r, pieces, results);
    tp_demand(r, at, tp_eq(results[TP_UNION_IS_TOO_COSTLY], tp_constant(r->graph, 0)), NULL,
              "so many of its shapes overlap that weighing them passes the limit of %d crossings; %s",
              TP_MAX_WEIGHED_CROSSINGS, instead);
    return tp_mass_of_union(pieces, results);
}

/* I = trace(S) - S, of the second moments S. A planar body has Izz alone. */
static tp_mat inertia_of(tp_mat second, tp_expr density, int dimensions) {
    tp_mat inertia;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        inertia.row[i] = tp_vec_scale(dimensions == 2 ? tp_like(density, 0) : tp_neg(density), second.row[i]);
        if (dimensions == 3 || i == 2)
            inertia.row[i].at[i] = tp_mul(density, tp_add(second.row[j].at[j], second.row[k].at[k]));
    }
    return inertia;
}

/* The study places the origin of the shapes' frame, and the plan the centre of mass. */
static void place_centre(tp_reader *r, tp_yaml map, tp_body *body) {
    tp_vec offset = tp_centre_offset(body, r->plan->model.dimensions);
    tp_map *at_start = tp_granted(r, tp_substitution(r->graph, NULL, NULL));
    tp_map_set(at_start, tp_input_node(r->graph, TP_INPUT_TIME, 0, TP_PER_STEP), tp_constant(r->graph, 0));
    body->position = tp_vec_add(body->position, tp_map_vec(at_start, offset));
    tp_expr moment = tp_mul(body->mass, tp_dot(body->centre, body->centre));
    tp_expr centred = tp_le(moment, tp_scale(CENTRED * CENTRED, body->inertia.row[2].at[2]));
    for (int i = 0; i < 3; i++) {
        tp_expr *driven = &body->prescribed_position.at[i];
        if (*driven && body->prescribed_angle)
            *driven = tp_add(*driven, offset.at[i]);
        else if (*driven)
            tp_demand(
                r, tp_get(map, "prescribed")->origin, centred, NULL,
                "it turns freely, so its centre of mass must be at the origin of its shapes for a coordinate to be "
                "prescribed; hold it with a joint, or prescribe its turning too");
    }
}

void tp_weigh_shapes(tp_reader *r, tp_yaml map, const tp_item *item, tp_body *body) {
    r->subject = TP_TEXT(r, "body '%s'", body->name);
    check_weighable(r, map, item);
    tp_origin at = tp_get(map, "density")->origin;
    tp_shape *shapes = r->shapes + item->first_shape;
    tp_mass solid = weigh(r, at, shapes, item->n_shapes);
    body->mass = tp_mul(body->density, solid.volume);
    body->inertia = inertia_of(solid.second, body->density, r->plan->model.dimensions);
    body->centre = solid.centre;
    tp_expr product = tp_mul(body->mass, body->inertia.row[2].at[2]);
    tp_demand(r, at, tp_and(tp_gt(product, tp_like(product, 0)), tp_is_finite(product)), NULL,
              "its mass and inertia must come out finite and positive");
    for (int i = 0; i < item->n_shapes; i++) shapes[i].at = tp_vec_sub(shapes[i].at, solid.centre);
    if (!tp_vec_is_zero(solid.centre)) place_centre(r, map, body);
}
