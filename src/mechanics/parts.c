/* The numbers of a solid's parts, from which it is built once or for each row. */
#include "geometry/shapes/outline.h"
#include "mechanics/solids.h"

static const tp_shape *shape_of(const tp_scene_solid *solid, int part) {
    return &solid->model_shapes[solid->shapes[part]];
}

static bool is_traced(const tp_scene_solid *solid, int part) {
    return solid->is_curved && shape_of(solid, part)->type->trace;
}

static int count_vertices(const tp_shape *shape) {
    return tp_has_surface(shape, TP_SURFACE_FACETED)     ? shape->n_vertices
           : tp_has_surface(shape, TP_SURFACE_ELLIPSOID) ? 4
                                                         : 1;
}

static tp_vec vertex_of(const tp_shape *shape, int i) {
    if (tp_has_surface(shape, TP_SURFACE_FACETED)) return tp_shape_vertex(shape, i);
    return i ? tp_vec_fma(shape->own[i - 1], tp_transpose(shape->axes).row[i - 1], shape->at) : shape->at;
}

/* A part has its vertices; then its normal, its outline's axis, a sphere's radius or its rounding; then what its
 * outline is traced from.
 */
static int count_numbers(const tp_scene_solid *solid, int dimensions) {
    int count = 0;
    for (int i = 0; i < solid->n_parts; i++)
        count += dimensions * (count_vertices(shape_of(solid, i)) + 1) +
                 (is_traced(solid, i) ? tp_numbers_to_trace(shape_of(solid, i), NULL) : 0);
    return count;
}

/* In the solid's frame. Gives where the next part's go. */
static tp_expr *place_part(const tp_scene *scene, const tp_scene_solid *solid, int part, tp_expr *numbers) {
    const tp_shape *shape = shape_of(solid, part);
    const tp_pose *pose = &scene->bodies[shape->body].pose;
    bool is_fixed = scene->model.bodies[shape->body].fixed;
    int count = count_vertices(shape);
    for (int i = 0; i <= count; i++) {
        tp_vec v = i < count                ? vertex_of(shape, i)
                   : is_traced(solid, part) ? tp_axis_of_outline(shape)
                   : shape->direction.at[0] ? shape->direction
                                            : tp_vec_zero(scene->build->graph);
        if (is_fixed) v = tp_mat_vec(pose->rotation, v);
        if (is_fixed && i < count) v = tp_vec_add(tp_vec_sub(pose->start, solid->frame.start), v);
        if (i == count && solid->parts[part].radius) v.at[0] = shape->radius;
        if (i == count && shape->rounding) v.at[0] = shape->rounding;
        for (int k = 0; k < scene->model.dimensions; k++) *numbers++ = v.at[k];
    }
    return numbers + (is_traced(solid, part) ? tp_numbers_to_trace(shape, numbers) : 0);
}

static const tp_solid *solid_from(const tp_scene_solid *solid, int dimensions, const double *numbers, tp_arena *arena) {
    tp_part *parts = TP_TAKE(arena, tp_part, solid->n_parts);
    if (!parts) return NULL;
    for (int i = 0; i < solid->n_parts; i++) {
        tp_part *part = &parts[i];
        *part = solid->parts[i];
        tp_triple *triples = TP_TAKE(arena, tp_triple, part->n_vertices + 1);
        if (!triples) return NULL;
        for (int k = 0; k < dimensions * (part->n_vertices + 1); k++)
            triples[k / dimensions].at[k % dimensions] = *numbers++;
        part->vertices = triples;
        part->normal = triples[part->n_vertices];
        if (part->radius) part->radius = part->normal.at[0];
        if (shape_of(solid, i)->rounding) part->rounding = part->normal.at[0];
        if (!is_traced(solid, i)) continue;
        if (!(part->loops = tp_loops_of_shape(arena, shape_of(solid, i), numbers))) return NULL;
        numbers += tp_numbers_to_trace(shape_of(solid, i), NULL);
    }
    return solid->has_contour ? tp_contoured_solid_create(arena, parts, solid->n_parts, solid->is_curved)
                              : tp_solid_create(arena, dimensions, parts, solid->n_parts);
}

bool tp_prepare_solid(const tp_scene *scene, const tp_solids *solids, tp_scene_solid *solid) {
    tp_build *build = scene->build;
    if (solid->parts) return true;
    int count = count_numbers(solid, scene->model.dimensions);
    tp_expr *numbers = TP_TAKE(build->arena, tp_expr, count), *next = numbers;
    double *values = TP_TAKE(build->arena, double, count);
    solid->parts = TP_TAKE(build->arena, tp_part, solid->n_parts);
    if (!numbers || !values || !solid->parts) return false;
    for (int i = 0; i < solid->n_parts; i++) {
        const tp_membership *own = &solids->shapes[solid->shapes[i]];
        solid->parts[i] = (tp_part){.region = own->solid < 0 ? own->rounds : own->region,
                                    .radius = own->solid < 0,
                                    .n_vertices = count_vertices(shape_of(solid, i)),
                                    .is_ellipsoid = tp_has_surface(shape_of(solid, i), TP_SURFACE_ELLIPSOID),
                                    .is_hull = shape_of(solid, i)->type == &tp_convex_type,
                                    .faces = shape_of(solid, i)->polyhedron,
                                    .is_compliant = build->plan->analysis.type == TP_ANALYSIS_PENALTY};
        next = place_part(scene, solid, i, next);
    }
    bool varies = false;
    for (int i = 0; i < count; i++) {
        varies |= !tp_is_constant(numbers[i]);
        values[i] = tp_is_constant(numbers[i]) ? numbers[i]->value : 0;
    }
    if (!varies) return (solid->same = solid_from(solid, scene->model.dimensions, values, build->arena));
    solid->numbers_slot = tp_reserve(build->compiler, count);
    for (int i = 0; i < count; i++) tp_assign(tp_setup_program(build->compiler), solid->numbers_slot + i, numbers[i]);
    return true;
}

const tp_solid *tp_solid_of_row(const tp_scene_solid *solid, int dimensions, const tp_pack *frame, int64_t lane,
                                tp_arena *arena) {
    int count = count_numbers(solid, dimensions);
    double *values = TP_TAKE(arena, double, count);
    for (int i = 0; values && i < count; i++) values[i] = frame[solid->numbers_slot + i].lane[lane];
    return values ? solid_from(solid, dimensions, values, arena) : NULL;
}
