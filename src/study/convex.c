/* The keys of a `convex`: its `vertices`, or the objects of its `file`, each of which becomes a shape. */
#include "geometry/shapes/convex.h"

#include "geometry/turned/features.h"
#include "study/meshes.h"
#include "study/model.h"

/* Typed vertices that are within this share of their size from one plane make one face. */
static const double TYPED_TOLERANCE = 1e-9;
/* A file's corners may be off their faces by some roundings of their last digit; but by the first share of their
 * distance from the origin at least, as most meshes have been in single precision, and else by the second of the size
 * at most. Numbers of few digits are taken to be exact. */
static const double SINGLE_PRECISION = 3e-7, COARSEST = 1e-4, LAST_DIGITS = 2;
enum { FEW_DIGITS = 4 };
/* A closed mesh lacks no more of its hull's area than so many tolerances times its size. */
static const double OPEN_SEAMS = 20;
/* So many products of a hull's faces and its triangles count as one of the study's values. */
enum { PRODUCTS_A_VALUE = 500 };

typedef struct extent {
    tp_triple centre;
    double size, farthest; /* the latter is the greatest coordinate */
} extent;

static extent extent_of(const tp_triple *points, int count) {
    tp_triple low = points[0], high = low;
    double farthest = 0;
    for (int i = 0; i < 3 * count; i++) {
        double x = points[i / 3].at[i % 3];
        low.at[i % 3] = fmin(x, low.at[i % 3]);
        high.at[i % 3] = fmax(x, high.at[i % 3]);
        farthest = fmax(fabs(x), farthest);
    }
    return (extent){tp_plus(tp_times(0.5, low), 0.5, high), tp_length(tp_minus(high, low)), farthest};
}

static tp_vec constant_of(tp_reader *r, tp_triple v) { return tp_vec_constant(r->graph, v.at[0], v.at[1], v.at[2]); }

/* Where n faces meet, a core has up to n - 2 vertices for one, and they may all be corners of one face. */
static void allow_for_core(tp_reader *r, tp_polyhedron *hull) {
    int *faces = TP_SCRATCH(r, int, hull->n_vertices);
    for (int k = 0; k < hull->first[hull->n_faces]; k++) faces[hull->corners[k]]++;
    for (int f = 0; f < hull->n_faces; f++) {
        int count = 0;
        for (int k = hull->first[f]; k < hull->first[f + 1]; k++) count += faces[hull->corners[k]] - 2;
        if (count > hull->most_corners) hull->most_corners = count;
    }
}

/* Moves the points, and the shape's `at`, so that the one is at the middle of the other. */
static const tp_polyhedron *centred_hull(tp_reader *r, tp_origin at, const char *noun, tp_triple *points, int count,
                                         double tolerance, tp_shape *shape) {
    extent e = extent_of(points, count);
    for (int i = 0; i < count; i++) points[i] = tp_minus(points[i], e.centre);
    shape->at = tp_vec_add(shape->at, tp_mat_vec(shape->axes, constant_of(r, e.centre)));
    tp_polyhedron *hull = TP_KEEP(r, tp_polyhedron, 1);
    tp_hull_flaw flaw = tp_convex_hull(r->kept, points, count, tolerance, hull);
    if (flaw == TP_NO_ROOM_FOR_HULL) tp_reject_memory(r);
    if (!flaw && hull->n_faces > TP_MAX_HULL_FACES)
        TP_REJECT(r, at, "%s has %d faces, and the limit is %d; export a coarser mesh", noun, hull->n_faces,
                  TP_MAX_HULL_FACES);
    if (!flaw) tp_spend_values(r, at, (size_t)hull->n_faces * (size_t)count / 3 / PRODUCTS_A_VALUE);
    if (flaw || !(tp_width_of_polyhedron(hull) > fmax(2 * tolerance, TP_LEAST_THICKNESS * e.size)))
        TP_REJECT(r, at, "%s is flat, and a convex needs a volume", noun);
    if (shape->rounding) allow_for_core(r, hull);
    tp_vec *vertices = TP_KEEP(r, tp_vec, hull->n_vertices);
    for (int i = 0; i < hull->n_vertices; i++) vertices[i] = constant_of(r, hull->vertices[i]);
    shape->vertices = vertices;
    shape->n_vertices = hull->n_vertices;
    return shape->polyhedron = hull;
}

static tp_misfit misfit_of(tp_reader *r, const tp_polyhedron *hull, const tp_triple *corners, int count,
                           double tolerance) {
    tp_misfit misfit;
    if (!tp_compare_with_hull(hull, corners, count, tolerance, &misfit)) tp_reject_memory(r);
    return misfit;
}

/* Gives the shape its numbers, and turns its vertices into the body's axes. */
static void survey(tp_reader *r, tp_yaml map, tp_origin at, tp_shape *shape) {
    int n_inputs = 1 + (shape->polyhedron ? 0 : 3 * shape->n_vertices);
    tp_convex_survey *data = TP_KEEP(r, tp_convex_survey, 1);
    tp_expr *inputs = TP_KEEP(r, tp_expr, n_inputs), *numbers = TP_KEEP(r, tp_expr, TP_CONVEX_NUMBERS);
    *data = (tp_convex_survey){shape->polyhedron, shape->polyhedron ? 0 : shape->n_vertices};
    inputs[0] = shape->rounding ? shape->rounding : tp_constant(r->graph, 0);
    for (int i = 1; i < n_inputs; i++) inputs[i] = shape->vertices[(i - 1) / 3].at[(i - 1) % 3];
    if (shape->polyhedron && tp_is_constant(inputs[0])) {
        double results[TP_CONVEX_NUMBERS];
        tp_survey_convex(data, NULL, &inputs[0]->value, results);
        if (results[TP_CONVEX_FLAW] == TP_NO_ROOM_FOR_HULL) tp_reject_memory(r);
        for (int i = 0; i < TP_CONVEX_NUMBERS; i++) numbers[i] = tp_constant(r->graph, results[i]);
    } else {
        tp_derive_in_rows(r,
                          (tp_derivation){0, n_inputs, TP_CONVEX_NUMBERS, NULL, inputs, data, tp_convex_create_work,
                                          tp_survey_convex},
                          numbers);
    }
    tp_expr flaw = numbers[TP_CONVEX_FLAW];
    tp_demand(r, at, tp_ne(flaw, tp_like(flaw, TP_FLAT_HULL)), NULL, "its hull is flat, and a convex needs a volume");
    if (shape->rounding)
        tp_demand(r, tp_get(map, "rounding")->origin, tp_ne(flaw, tp_like(flaw, TP_NO_CORE)), shape->rounding,
                  "'rounding' must be below the radius of the largest ball that fits in it");
    tp_demand(r, at, tp_ne(flaw, tp_like(flaw, TP_NO_ROOM_FOR_HULL)), NULL, "there was no memory for its hull");
    tp_vec *turned = TP_KEEP(r, tp_vec, shape->n_vertices);
    for (int i = 0; i < shape->n_vertices; i++) turned[i] = tp_mat_vec(shape->axes, shape->vertices[i]);
    shape->vertices = turned;
    shape->numbers = numbers;
    shape->n_numbers = TP_CONVEX_FLAW;
}

void tp_find_features_in_rows(tp_reader *r, tp_shape *shape) {
    if (shape->n_numbers > TP_CONVEX_NUMBERS) return;
    tp_feature_survey *data = TP_KEEP(r, tp_feature_survey, 1);
    *data = (tp_feature_survey){{shape->polyhedron, shape->polyhedron ? 0 : shape->n_vertices}, tp_room_for(shape)};
    int n_inputs = 1 + 3 * data->survey.n_vertices, count = tp_size_of_features(&data->room);
    tp_expr *inputs = TP_KEEP(r, tp_expr, n_inputs), *numbers = TP_KEEP(r, tp_expr, TP_CONVEX_NUMBERS + count);
    inputs[0] = shape->rounding ? shape->rounding : tp_constant(r->graph, 0);
    for (int i = 1; i < n_inputs; i++)
        inputs[i] = tp_mat_transposed_vec(shape->axes, shape->vertices[(i - 1) / 3]).at[(i - 1) % 3];
    for (int i = 0; i < TP_CONVEX_NUMBERS; i++) numbers[i] = shape->numbers[i];
    tp_derive_in_rows(
        r, (tp_derivation){0, n_inputs, count, NULL, inputs, data, tp_convex_create_work, tp_survey_features},
        numbers + TP_CONVEX_NUMBERS);
    shape->numbers = numbers;
    shape->n_numbers = TP_CONVEX_NUMBERS + count;
}

/* Each of the points stands for a triangle. */
static void warn_of_inner_points(tp_reader *r, tp_yaml list, const tp_polyhedron *hull, const tp_triple *points) {
    tp_triple *corners = TP_SCRATCH(r, tp_triple, 3 * list->count);
    for (int i = 0; i < 3 * list->count; i++) corners[i] = points[i / 3];
    double depth = misfit_of(r, hull, corners, list->count, COARSEST * extent_of(points, list->count).size).depth;
    if (depth > 0)
        tp_warn(r, list->origin,
                "%s: some of its vertices lie inside the others' hull, by up to %.3g m, and are left out; add 'hull: "
                "true' if that is meant, or split the part into convex shapes",
                r->subject, depth);
}

static void read_vertices(tp_reader *r, tp_yaml map, tp_shape *shape) {
    tp_yaml list = tp_get(map, "vertices");
    tp_expect_list(r, list, "vertices", 0, "[[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]");
    int n = list->count;
    if (n < 4 || n > TP_MAX_HULL_FACES / 2)
        TP_REJECT(r, list->origin, "a convex has from 4 to %d vertices, and this one has %d", TP_MAX_HULL_FACES / 2, n);
    tp_vec *given = TP_KEEP(r, tp_vec, n);
    tp_triple *points = TP_SCRATCH(r, tp_triple, n);
    bool varies = false;
    for (int i = 0; i < n; i++) {
        given[i] = tp_read_vector(r, list->items[i], (tp_expected){"vertex", .unit = "m"});
        for (int k = 0; k < 3; k++) {
            varies |= !tp_is_constant(given[i].at[k]);
            points[i].at[k] = varies ? 0 : given[i].at[k]->value;
        }
    }
    if (varies && n > TP_MAX_VERTICES)
        TP_REJECT(r, list->origin, "a convex whose vertices vary has at most %d, and this one has %d", TP_MAX_VERTICES,
                  n);
    shape->vertices = given;
    shape->n_vertices = n;
    bool wants_hull = tp_read_flag(r, tp_get(map, "hull"), "hull");
    if (!varies) {
        const tp_polyhedron *hull =
            centred_hull(r, list->origin, "its hull", points, n, TYPED_TOLERANCE * extent_of(points, n).size, shape);
        if (!wants_hull) warn_of_inner_points(r, list, hull, points);
    }
    survey(r, map, list->origin, shape);
}

/* In the file's unit. */
static double tolerance_of(const tp_meshes *all, extent e) {
    double place = e.farthest;
    for (int i = 1; i < all->most_digits && i < 20; i++) place /= 10;
    double typed = all->most_digits > FEW_DIGITS ? LAST_DIGITS * fmax(place, all->finest_place) : 0;
    return fmax(fmin(typed, COARSEST * e.size), SINGLE_PRECISION * e.farthest);
}

static void read_object(tp_reader *r, tp_yaml map, const tp_shape_file *file, const tp_meshes *all, int index,
                        tp_shape *shape) {
    const tp_mesh *mesh = &all->of[index];
    const char *noun = all->count == 1 ? TP_TEXT(r, "the mesh in '%s'", file->path)
                       : *mesh->name   ? TP_TEXT(r, "the object '%s' in '%s'", mesh->name, file->path)
                                       : TP_TEXT(r, "object %d in '%s'", index + 1, file->path);
    int count = 3 * mesh->n_triangles;
    extent e = extent_of(mesh->corners, count);
    double tolerance = file->unit * tolerance_of(all, e);
    for (int i = 0; i < count; i++) mesh->corners[i] = tp_times(file->unit, mesh->corners[i]);
    const tp_polyhedron *hull = centred_hull(r, file->named_at, noun, mesh->corners, count, tolerance, shape);
    tp_misfit misfit = {0};
    if (!tp_read_flag(r, tp_get(map, "hull"), "hull"))
        misfit = misfit_of(r, hull, mesh->corners, mesh->n_triangles, 4 * tolerance);
    const char *unit = tp_get(map, "unit")->text;
    tp_triple place = tp_plus(e.centre, 1 / file->unit, misfit.place);
    if (misfit.depth > 0)
        TP_REJECT(r, file->named_at,
                  "%s is not convex: its deepest dent is %.3g %.20s, near [%.4g, %.4g, %.4g]; split it into convex "
                  "objects of an OBJ, or add 'hull: true' to fill its dents",
                  noun, misfit.depth / file->unit, unit, place.at[0], place.at[1], place.at[2]);
    if (misfit.missing_area > OPEN_SEAMS * tolerance * e.size * file->unit)
        TP_REJECT(r, file->named_at,
                  "%s is not closed: it lacks faces of %.3g %.20s^2, so the file may be cut short; export it again, or "
                  "add 'hull: true' to close it",
                  noun, misfit.missing_area / (file->unit * file->unit), unit);
    survey(r, map, file->named_at, shape);
}

int tp_read_convex(tp_reader *r, tp_yaml map, tp_shape **shapes) {
    tp_yaml vertices = tp_get(map, "vertices"), named = tp_get(map, "file"), unit = tp_get(map, "unit");
    if (!vertices == !named)
        TP_REJECT(r, map->origin, "a convex needs either 'vertices' or a 'file'%s", named ? ", and has both" : "");
    if ((*shapes)->rounding && tp_is_value((*shapes)->rounding, 0)) (*shapes)->rounding = NULL;
    if (vertices && unit) TP_REJECT(r, unit->origin, "'unit' is for a 'file'; give each vertex its own, as in 5 mm");
    if (vertices) {
        read_vertices(r, map, *shapes);
        return 1;
    }
    if (!unit) TP_REJECT(r, named->origin, "an STL or an OBJ has no units, so it needs 'unit'; add one, as 'unit: mm'");
    tp_shape_file file = tp_read_shape_file(r, map, tp_translate_stl);
    tp_meshes all = tp_read_meshes(r, &file);
    tp_shape *objects = TP_SCRATCH(r, tp_shape, all.count);
    for (int i = 0; i < all.count; i++) {
        objects[i] = **shapes;
        read_object(r, map, &file, &all, i, &objects[i]);
    }
    *shapes = objects;
    return all.count;
}
