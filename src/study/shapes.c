/* A body's `shapes`. */
#include "expr/quaternion.h"
#include "geometry/shapes/shape.h"
#include "study/model.h"

#include <string.h>

static const tp_field common_fields[] = {
    {.key = "type"},
    {"at", TP_DEFAULTED, TP_VECTOR, TP_IN_SHAPE(at), .unit = "m"},
    {"angle", .dimensions = 2, .instead = "orientation"},
    {"orientation", .dimensions = 3, .instead = "angle"},
    {"width", TP_OPTIONAL, TP_NUMBER, TP_IN_SHAPE(width), "m", TP_POSITIVE, .dimensions = 2},
    {"material", .elastic = true},
    {"lateral_radius", .dimensions = 2, .elastic = true},
    {0}};

/* The context of a tp_shape_reader. */
typedef struct reading {
    tp_reader *r;
    tp_yaml map;
    const tp_field *keys;
} reading;

static void demand(void *context, const char *key, tp_expr holds, tp_expr shown, const char *text) {
    const reading *of = context;
    tp_demand(of->r, tp_get(of->map, key)->origin, holds, shown, "%s", text);
}

static bool lacks_penalty(const tp_reader *r, const tp_field *field) {
    return field->elastic && !tp_locates_events(r->plan->analysis.type);
}

static void note_unused(void *context, const char *key, const char *why) {
    const reading *of = context;
    if (!lacks_penalty(of->r, tp_find_field(of->keys, key)))
        tp_note_unused(of->r, tp_get(of->map, key)->origin, key, why);
}

static tp_vec *take(void *context, int count) { return TP_KEEP(((const reading *)context)->r, tp_vec, count); }

static void note_elastic(tp_reader *r, tp_yaml map, const tp_field *fields) {
    for (const tp_field *field = fields; field && field->key; field++)
        if (lacks_penalty(r, field) && tp_get(map, field->key))
            tp_note_unused(r, tp_get(map, field->key)->origin, field->key, TP_PENALTY_ALONE);
}

static const tp_shape_type *read_type(tp_reader *r, tp_yaml map) {
    tp_kind kinds[TP_SHAPE_TYPE_COUNT + 1] = {0};
    for (int i = 0; i < TP_SHAPE_TYPE_COUNT; i++) {
        const tp_shape_type *type = tp_shape_types[i];
        kinds[i] = (tp_kind){type->name, i, type->dimensions, .instead = type->instead};
    }
    return tp_shape_types[tp_read_kind(r, map, kinds)->code];
}

static void read_vertices(tp_reader *r, tp_yaml list, const tp_field *field, tp_shape *shape) {
    tp_expect_list(r, list, field->key, 0, "[[0, 0], [1, 0], [0, 1]]");
    int n = list->count;
    tp_vec *given = TP_KEEP(r, tp_vec, n);
    for (int i = 0; i < n; i++)
        given[i] = tp_read_vector(r, list->items[i], (tp_expected){"vertex", .unit = field->unit});
    if (n > 3 && given[0].at[0] == given[n - 1].at[0] && given[0].at[1] == given[n - 1].at[1])
        n--; /* a closed outline */
    if (n < 3 || n > TP_MAX_VERTICES)
        TP_REJECT(r, list->origin, "a %s has from 3 to %d vertices, and this one has %d", shape->type->name,
                  TP_MAX_VERTICES, n);
    shape->vertices = given;
    shape->n_vertices = n;
}

static tp_mat read_axes(tp_reader *r, tp_yaml map, const tp_shape *shape) {
    bool planar = r->plan->model.dimensions == 2;
    const char *key = planar ? "angle" : "orientation";
    tp_yaml node = tp_get(map, key);
    if (!node) return tp_mat_identity(r->graph);
    tp_expr parts[4];
    if (planar)
        parts[0] = tp_read_number(r, node, (tp_expected){key, .unit = "rad"});
    else
        tp_read_orientation(r, node, parts);
    if (!tp_shape_is_round(shape))
        return planar ? tp_planar_rotation(tp_cos(parts[0]), tp_sin(parts[0]))
                      : tp_quat_matrix(tp_quat_of(parts), tp_constant(r->graph, 1));
    tp_note_unused(r, node->origin, key, "a round shape turns about its own centre, 'at'");
    return tp_mat_identity(r->graph);
}

static const tp_expr *find_material(tp_reader *r, tp_yaml node) {
    const char *name = tp_read_scalar(r, node, "material", "the name of one of the model's 'materials'");
    const tp_expr *compliances = (const tp_expr *)tp_names_find(&r->materials, name);
    if (compliances) return compliances;
    tp_offer offer = {.guess.written = name};
    for (size_t i = 0; i < r->materials.capacity; i++)
        if (r->materials.slots[i].name) tp_offer_name(r, &offer, r->materials.slots[i].name);
    TP_REJECT(r, node->origin, "unknown material '%.60s'%s", name,
              offer.count ? tp_offer_text(r, &offer, "add it to the model's 'materials', or use one of")
                          : "; add it to the model's 'materials', with its 'young' and 'poisson'");
}

static tp_expr read_lateral_curvature(tp_reader *r, tp_yaml node) {
    tp_expr zero = tp_constant(r->graph, 0);
    if (!strcmp(node->text, "flat")) return zero;
    tp_expr radius = tp_read_number(r, node, (tp_expected){"lateral_radius", .unit = "m"});
    tp_demand(r, node->origin, tp_ne(radius, zero), NULL,
              "lateral_radius must not be 0; for no curvature, write 'flat'");
    return tp_inverse(radius);
}

static void read_shape(tp_reader *r, tp_yaml map, tp_shape *shape) {
    const tp_shape_type *type = shape->type = read_type(r, map);
    shape->lateral_curvature = tp_constant(r->graph, 0);
    tp_read_fields(r, map, TP_TEXT(r, "a %s", type->name), type->keys, common_fields, shape);
    for (const tp_field *field = type->keys; field && field->key; field++)
        if (field->form == TP_VERTICES) read_vertices(r, tp_get(map, field->key), field, shape);
    shape->axes = read_axes(r, map, shape);
    if (tp_has_surface(shape, TP_SURFACE_OUTLINE)) tp_read_part(r, map, shape);
    if (tp_has_surface(shape, TP_SURFACE_TURNED)) tp_read_turned(r, map, shape);
    if (type->finish)
        type->finish(shape, &(tp_shape_reader){&(reading){r, map, type->keys}, demand, note_unused, take});
    tp_yaml material = tp_get(map, "material"), lateral = tp_get(map, "lateral_radius");
    if (material) {
        const tp_expr *compliances = find_material(r, material);
        shape->compliance = compliances[0];
        shape->shear_compliance = compliances[1];
    }
    if (lateral) shape->lateral_curvature = read_lateral_curvature(r, lateral);
    if (shape->width && !r->plan->model.bodies[shape->body].density && !tp_locates_events(r->plan->analysis.type))
        tp_note_unused(r, tp_get(map, "width")->origin, "width", "in this analysis only a body's 'density' uses it");
    note_elastic(r, map, common_fields);
    note_elastic(r, map, type->keys);
}

void tp_read_shapes(tp_reader *r, tp_yaml section, const char *body_name, tp_item *body) {
    tp_model *model = &r->plan->model;
    tp_yaml type = tp_get(section, "type");
    if (type && type->kind == TP_YAML_TEXT)
        TP_REJECT(r, section->origin, "each shape needs a name, as in shapes: {skin: {type: %.20s, ...}}", type->text);
    tp_entries entries = tp_read_entries(r, section, "shapes");
    body->first_shape = model->n_shapes;
    for (int i = 0; i < entries.count; i++) {
        const tp_entry *entry = &entries.at[i];
        tp_check_spelling(r, entry);
        tp_shape shape = {TP_KEEP_TEXT(r, "%s.%s", body_name, entry->name), entry->origin, .body = body->index};
        r->subject = TP_TEXT(r, "shape '%s'", shape.name);
        read_shape(r, entry->value, &shape);
        tp_shape *objects = &shape;
        int count = shape.type == &tp_convex_type ? tp_read_convex(r, entry->value, &objects) : 1;
        for (int k = 0; k < count; k++) TP_APPEND(r, r->kept, tp_shape, r->shapes, model->n_shapes, objects[k]);
    }
    body->n_shapes = model->n_shapes - body->first_shape;
    model->shapes = r->shapes;
}
