#include "geometry/mass/mass.h"

#include "expr/quaternion.h"
#include "geometry/turned/meridian.h"

/* A constant below this share of its scale is rounding. As 0 it folds away, and a symmetric body's code is shorter. */
static const double ROUNDING = 1e-14;

static tp_expr reach_of_ellipsoid(const tp_shape *shape, int axis) {
    tp_vec parts = shape->axes.row[axis];
    for (int k = 0; k < 3; k++) parts.at[k] = tp_mul(parts.at[k], shape->own[k]);
    return tp_norm(parts);
}

/* Those of the cylinder that holds it. */
static void write_turned_bounds(const tp_shape *shape, tp_vec at, tp_expr *numbers) {
    for (int k = 0; k < 3; k++) {
        const tp_expr *parts = shape->axes.row[k].at, *own = shape->own;
        tp_expr reach = tp_mul(own[TP_TURNED_RADIUS], tp_norm(tp_rz(parts[0], parts[1])));
        tp_expr first = tp_fma(parts[2], own[TP_TURNED_LOW], at.at[k]),
                last = tp_fma(parts[2], own[TP_TURNED_HIGH], at.at[k]);
        numbers[TP_PIECE_LOW + k] = tp_sub(tp_min(first, last), reach);
        numbers[TP_PIECE_HIGH + k] = tp_add(tp_max(first, last), reach);
    }
}

static void write_bounds(const tp_shape *shape, tp_vec at, tp_expr *numbers) {
    for (int k = 0; k < 3; k++) {
        tp_expr reach = tp_has_surface(shape, TP_SURFACE_ELLIPSOID) ? reach_of_ellipsoid(shape, k) : shape->radius;
        tp_expr low = reach ? tp_neg(reach) : shape->vertices[0].at[k], high = reach ? reach : low;
        for (int i = 1; i < shape->n_vertices; i++)
            low = tp_min(low, shape->vertices[i].at[k]), high = tp_max(high, shape->vertices[i].at[k]);
        numbers[TP_PIECE_LOW + k] = tp_add(at.at[k], low);
        numbers[TP_PIECE_HIGH + k] = tp_add(at.at[k], high);
    }
}

/* Gives the number of its sides. `sides` is room to work in. */
static int write_piece(const tp_shape *shape, tp_vec origin, tp_plane *sides, tp_expr *numbers) {
    tp_vec at = tp_vec_sub(shape->at, origin);
    tp_shape moved = *shape;
    moved.at = at;
    tp_mass own = shape->type->mass(&moved);
    numbers[TP_MASS_VOLUME] = own.volume;
    for (int k = 0; k < 3; k++) numbers[TP_MASS_CENTRE + k] = own.centre.at[k];
    for (int k = 0; k < 9; k++) numbers[TP_MASS_SECOND + k] = own.second.row[k / 3].at[k % 3];
    numbers[TP_PIECE_WEIGHT] = shape->width ? shape->width : tp_like(own.volume, 1);
    numbers[TP_PIECE_RADIUS] = shape->radius ? shape->radius : tp_like(own.volume, 0);
    (shape->meridian ? write_turned_bounds : write_bounds)(shape, at, numbers);
    int n_sides = tp_has_sides(shape) ? shape->type->sides(shape, sides) : 0;
    numbers += TP_PIECE_SIDES;
    for (int i = 0; i < n_sides; i++, numbers += TP_SIDE_NUMBERS) {
        for (int k = 0; k < 3; k++) numbers[k] = sides[i].normal.at[k];
        numbers[3] = tp_add(sides[i].offset, tp_dot(sides[i].normal, at));
    }
    return n_sides;
}

static tp_lump_form form_of_lump(const tp_shape *shape) {
    if (shape->meridian) return (tp_lump_form){TP_TURNED_LUMP, shape->n_numbers, .meridian = shape->meridian};
    if (shape->type != &tp_convex_type)
        return (tp_lump_form){shape->type == &tp_box_type ? TP_BOX_LUMP : TP_OVAL_LUMP, .n_own = 3};
    return (tp_lump_form){TP_HULL_LUMP, shape->polyhedron ? 0 : 3 * shape->n_vertices, .polyhedron = shape->polyhedron};
}

static void write_lump(const tp_shape *shape, const tp_lump_form *form, tp_vec origin, tp_expr *numbers) {
    tp_graph *graph = origin.at[0]->graph;
    tp_mat axes = shape->radius ? tp_mat_identity(graph) : tp_transpose(shape->axes);
    for (int k = 0; k < 9; k++) numbers[TP_LUMP_AXES + k] = axes.row[k / 3].at[k % 3];
    for (int k = 0; k < 3; k++) numbers[TP_LUMP_AT + k] = tp_sub(shape->at.at[k], origin.at[k]);
    numbers[TP_LUMP_ROUNDING] = shape->rounding ? shape->rounding : tp_constant(graph, 0);
    for (int k = 0; k < form->n_own; k++)
        numbers[TP_LUMP_OWN + k] = form->kind == TP_TURNED_LUMP ? shape->numbers[k]
                                   : form->kind == TP_HULL_LUMP ? tp_dot(axes.row[k % 3], shape->vertices[k / 3])
                                   : form->kind == TP_BOX_LUMP  ? tp_scale(0.5, shape->own[k])
                                   : shape->radius              ? shape->radius
                                                                : shape->own[k];
}

static bool add_lumps(tp_arena *arena, const tp_shape *shapes, tp_pieces *pieces, tp_expr *numbers) {
    tp_lump_form *forms = TP_TAKE(arena, tp_lump_form, pieces->solid.count);
    for (int i = 0; forms && i < pieces->solid.count; i++) {
        forms[i] = form_of_lump(&shapes[i]);
        write_lump(&shapes[i], &forms[i], pieces->origin, numbers + pieces->n_numbers);
        pieces->n_numbers += TP_LUMP_OWN + forms[i].n_own;
    }
    return (pieces->solid.lumps = forms);
}

tp_pieces *tp_pieces_of(tp_arena *arena, const tp_shape *shapes, int count, int dimensions) {
    size_t most = 0;
    int most_sides = 0;
    bool is_curved = false;
    for (int i = 0; i < count; i++) is_curved |= !shapes[i].radius && !tp_has_sides(&shapes[i]);
    for (int i = 0; i < count; i++) {
        if (is_curved) most += TP_LUMP_OWN + (size_t)form_of_lump(&shapes[i]).n_own;
        most += TP_PIECE_SIDES + TP_SIDE_NUMBERS * (size_t)tp_most_sides(&shapes[i]);
        if (tp_most_sides(&shapes[i]) > most_sides) most_sides = tp_most_sides(&shapes[i]);
    }
    tp_pieces *pieces = TP_TAKE(arena, tp_pieces, 1);
    tp_expr *numbers = TP_TAKE(arena, tp_expr, most);
    tp_plane *sides = TP_TAKE(arena, tp_plane, most_sides);
    int *n_sides = TP_TAKE(arena, int, count);
    if (!pieces || !numbers || !sides || !n_sides) return NULL;
    *pieces = (tp_pieces){.solid = {dimensions, count, n_sides, 0, NULL},
                          .origin = shapes->type->mass(shapes).centre,
                          .numbers = numbers,
                          .data = &pieces->solid,
                          .create_work = tp_union_create_work,
                          .weigh = tp_weigh_union};
    for (int i = 0; i < count; i++) {
        n_sides[i] = write_piece(&shapes[i], pieces->origin, sides, numbers + pieces->n_numbers);
        pieces->n_numbers += TP_PIECE_SIDES + TP_SIDE_NUMBERS * n_sides[i];
    }
    return !is_curved || add_lumps(arena, shapes, pieces, numbers) ? pieces : NULL;
}

static void drop_rounding(tp_expr *x, tp_expr scale) {
    if (tp_is_always(tp_lt(tp_abs(*x), tp_scale(ROUNDING, scale)))) *x = tp_like(scale, 0);
}

static tp_mass without_rounding(tp_mass mass) {
    tp_vec *second = mass.second.row;
    tp_expr trace = tp_add(second[0].at[0], tp_add(second[1].at[1], second[2].at[2]));
    for (int i = 0; i < 3; i++) {
        drop_rounding(&mass.centre.at[i], tp_sqrt(tp_div(trace, mass.volume)));
        for (int j = 1; j < 3; j++) drop_rounding(&second[i].at[(i + j) % 3], trace);
    }
    return mass;
}

tp_mass tp_mass_of_union(const tp_pieces *pieces, const tp_expr *results) {
    tp_vec zero = tp_vec_zero(results[0]->graph);
    tp_mass mass = {results[TP_MASS_VOLUME], zero, {{zero, zero, zero}}};
    for (int i = 0; i < pieces->solid.dimensions; i++) {
        mass.centre.at[i] = tp_add(pieces->origin.at[i], results[TP_MASS_CENTRE + i]);
        for (int j = 0; j <= i; j++)
            mass.second.row[i].at[j] = mass.second.row[j].at[i] = results[TP_MASS_SECOND + 3 * i + j];
    }
    return without_rounding(mass);
}

tp_mass tp_mass_of_shape(const tp_shape *shape) {
    tp_mass mass = shape->type->mass(shape);
    if (shape->width) mass.volume = tp_mul(shape->width, mass.volume);
    for (int i = 0; shape->width && i < 3; i++) mass.second.row[i] = tp_vec_scale(shape->width, mass.second.row[i]);
    return without_rounding(mass);
}

tp_vec tp_centre_offset(const tp_body *body, int dimensions) {
    tp_expr angle = body->prescribed_angle ? body->prescribed_angle : body->angle;
    if (dimensions == 2) return tp_mat_vec(tp_planar_rotation(tp_cos(angle), tp_sin(angle)), body->centre);
    tp_quat turn = tp_quat_of(body->orientation);
    if (body->prescribed_angle) turn = tp_quat_mul(tp_quat_about(body->prescribed_axis, body->prescribed_angle), turn);
    return tp_mat_vec(tp_quat_matrix(turn, tp_like(turn.w, 1)), body->centre);
}
