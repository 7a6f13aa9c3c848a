/* The keys of the planar parts: `profile`, `curve`, `cam` and `gear`. */
#include "expr/transform.h"
#include "geometry/shapes/outline.h"
#include "study/definitions.h"
#include "study/drawings.h"
#include "study/model.h"

#include <string.h>

/* The points at which a part that varies may touch at once; one that does not is counted from its outline. */
enum { LOBES_OF_FORMULA = 5, LOBES_OF_SPLINE = 7, LOBES_OF_PATH = 16, ALL_ROUND_A_FORMULA = 24, POINTS_A_LOBE = 4 };
enum { ROUND_A_CURVE = 8 };

typedef struct part {
    tp_reader *r;
    tp_yaml map;
    tp_shape *shape;
    tp_recipe *recipe;
    tp_tracer tracer;
    tp_shape_file file; /* of a drawing */
} part;

static tp_expr *take_numbers(part *p, int count) {
    tp_expr *numbers = TP_KEEP(p->r, tp_expr, count);
    p->shape->numbers = numbers;
    p->shape->n_numbers = count;
    return numbers;
}

/* Gives the one of `forms` that it has. Those from `n_forms` on each go with the form that follows them. */
static const char *choose_form(const part *p, const char *const *keys, int n_forms, const char *wanted) {
    const char *found = NULL;
    for (int i = 0; i < n_forms; i++) {
        if (found && tp_get(p->map, keys[i]))
            TP_REJECT(p->r, tp_get(p->map, keys[i])->origin, "give '%s' or '%s', and not both", found, keys[i]);
        if (tp_get(p->map, keys[i])) found = keys[i];
    }
    if (!found) TP_REJECT(p->r, p->map->origin, "a %s needs %s", p->shape->type->name, wanted);
    for (const char *const *key = keys + n_forms; *key; key += 2)
        if (tp_get(p->map, key[0]) && strcmp(key[1], found) != 0)
            TP_REJECT(p->r, tp_get(p->map, key[0])->origin, "'%s' goes with '%s'", key[0], key[1]);
    return found;
}

static tp_vec read_point(tp_reader *r, tp_yaml node, const char *key) {
    return tp_read_vector(r, node, (tp_expected){key, .unit = "m"});
}
static bool is_same_point(tp_vec a, tp_vec b) { return a.at[0] == b.at[0] && a.at[1] == b.at[1]; }

static void check_count(const part *p, tp_yaml node, int count, int least) {
    if (count < least || count > TP_MAX_OUTLINE_POINTS)
        TP_REJECT(p->r, node->origin, "a %s has from %d to %d points", p->shape->type->name, least,
                  TP_MAX_OUTLINE_POINTS);
}

static tp_path_entry read_entry(tp_reader *r, tp_yaml node) {
    static const tp_field fields[] = {
        {"to", TP_REQUIRED, TP_VECTOR, offsetof(tp_path_entry, to), .unit = "m"},
        {.key = "through"},
        {"fillet", TP_OPTIONAL, TP_NUMBER, offsetof(tp_path_entry, fillet), "m", .range = TP_NOT_NEGATIVE},
        {0}};
    tp_path_entry entry = {0};
    if (node->kind != TP_YAML_MAP) return (tp_path_entry){.to = read_point(r, node, "path")};
    tp_read_fields(r, node, "an entry of a path", fields, NULL, &entry);
    if (!tp_get(node, "through")) return entry;
    entry.through = read_point(r, tp_get(node, "through"), "through");
    if (entry.fillet)
        TP_REJECT(r, node->origin, "a 'fillet' rounds the corner at the end of a line, and this entry is an arc");
    return entry;
}

static void read_path(part *p, tp_yaml list) {
    tp_reader *r = p->r;
    tp_expect_list(r, list, "path", 0, "[[0, 0], [1, 0], {to: [0, 1], through: [0.7, 0.7]}]");
    int count = list->count;
    check_count(p, list, count, 2);
    tp_path_entry *entries = TP_SCRATCH(r, tp_path_entry, count), *last = &entries[count - 1];
    for (int i = 0; i < count; i++) entries[i] = read_entry(r, list->items[i]);
    /* A path that comes back to its start has that entry twice. */
    if (count > 2 && is_same_point(entries->to, last->to) && !entries->through.at[0]) {
        entries->through = last->through;
        if (last->fillet) entries->fillet = last->fillet;
        if (entries->fillet && entries->through.at[0])
            TP_REJECT(r, list->origin,
                      "a 'fillet' rounds the corner at the end of a line, and this path ends in an arc");
        count--;
    }
    tp_write_path(entries, count, take_numbers(p, TP_PATH_NUMBERS * count));
    p->recipe->forms = TP_STRAIGHT | TP_ROUND;
    p->recipe->lobes =
        tp_guess_lobes(1 + (count < LOBES_OF_PATH ? count : LOBES_OF_PATH), count / 2, count / 2, p->recipe->is_hole);
    p->recipe->lobes.round = p->recipe->is_hole ? count : 0;
    for (int i = 0; i < count; i++) {
        if (entries[i].through.at[0]) p->recipe->forms |= TP_SPLINE; /* a very shallow arc is one */
        tp_demand(r, list->items[i]->origin, entries[i].is_sound, NULL,
                  entries[i].through.at[0] ? "the arc to point %d must pass through a point between its ends, and have "
                                             "room for the fillet before it"
                                           : "the line to point %d is too short for the fillets at its ends",
                  i + 1);
    }
}

static void read_profile(part *p) {
    static const char *const keys[] = {"path", "file", "unit", "file", "layer", "file", NULL};
    tp_yaml layer = tp_get(p->map, "layer");
    if (choose_form(p, keys, 2, "a 'path', or the 'file' of a DXF drawing") == keys[0]) {
        read_path(p, tp_get(p->map, "path"));
        return;
    }
    p->file = tp_read_shape_file(p->r, p->map, NULL);
    tp_read_dxf(p->r, &p->file, layer ? tp_read_scalar(p->r, layer, "layer", "a layer's name") : NULL, &p->tracer);
}

/* The variable that `of` names. */
static tp_counter read_variable(const part *p, tp_expr value) {
    tp_yaml node = tp_get(p->map, "of");
    const char *name = tp_read_scalar(p->r, node, "of", "a name for the variable of its expressions, such as u");
    if (strcmp(name, "t") != 0) tp_check_name(p->r, &(tp_entry){.name = name, .origin = node->origin});
    if (tp_names_find(&p->r->definitions, name))
        TP_REJECT(p->r, node->origin,
                  "'of' names the variable of its expressions, and '%s' is taken; choose another name", name);
    return (tp_counter){name, .expr = value};
}

static tp_expr read_length(const part *p, const char *key, const tp_counter *variable) {
    if (!tp_get(p->map, key)) TP_REJECT(p->r, p->map->origin, "a curve with 'of' needs both 'x' and 'y'");
    return tp_read_function(p->r, tp_get(p->map, key), (tp_expected){key, .unit = "m"}, variable);
}

static void read_formula(part *p) {
    tp_reader *r = p->r;
    tp_counter u = read_variable(p, tp_input_node(r->graph, TP_INPUT_TIME, 0, TP_PER_STEP));
    tp_map *slope = tp_granted(r, tp_derivative(r->graph));
    tp_map_set(slope, u.expr, tp_like(u.expr, 1));
    tp_vec point, tangent;
    tp_expr given[2];
    if (p->shape->type == &tp_cam_type) {
        tp_expr lift = read_length(p, "lift", &u), *own = p->shape->own;
        tp_expr reach = own[TP_CAM_ROLLER] ? tp_add(own[TP_CAM_BASE_RADIUS], own[TP_CAM_ROLLER]) : NULL;
        if (reach && tp_get(p->map, "offset"))
            tp_demand(r, tp_get(p->map, "offset")->origin, tp_lt(tp_abs(own[TP_CAM_OFFSET]), reach), own[TP_CAM_OFFSET],
                      "'offset' must be less than 'base_radius' and 'roller' together");
        else if (tp_get(p->map, "offset"))
            tp_note_unused(r, tp_get(p->map, "offset")->origin, "offset",
                           "a flat follower's cam does not depend on it");
        given[0] = lift, given[1] = tp_like(lift, 0);
        tp_write_cam(p->shape, u.expr, lift, tp_map_get(slope, lift), &point, &tangent);
    } else {
        given[0] = read_length(p, "x", &u), given[1] = read_length(p, "y", &u);
        point = tp_vec_of(given[0], given[1], tp_like(u.expr, 0));
        tangent = tp_map_vec(slope, point);
    }
    p->recipe->formula = tp_formula_create(r->kept, given, point, tangent, p->shape);
    if (!p->recipe->formula) tp_reject_memory(r);
    p->recipe->lobes =
        tp_guess_lobes(LOBES_OF_FORMULA, 1, p->shape->type == &tp_cam_type ? LOBES_OF_FORMULA : ALL_ROUND_A_FORMULA,
                       p->recipe->is_hole);
    p->recipe->lobes.round = p->recipe->is_hole ? ROUND_A_CURVE : 0;
    /* A flat follower's cam is convex, or else undercut. */
    p->recipe->lobes.is_convex = p->shape->type == &tp_cam_type && !p->shape->own[TP_CAM_ROLLER] && !p->recipe->is_hole;
}

static void read_curve(part *p) {
    static const char *const keys[] = {"of", "points", "file", "x", "of", "y", "of", "unit", "file", NULL};
    tp_reader *r = p->r;
    const char *form = choose_form(p, keys, 3, "'of', 'x' and 'y'; or 'points'; or the 'file' of a table of points");
    tp_yaml node = tp_get(p->map, form);
    tp_vec *points = NULL;
    int count = 0;
    if (form == keys[0]) {
        read_formula(p);
        return;
    }
    if (form == keys[1]) {
        tp_expect_list(r, node, form, 0, "[[1, 0], [0, 1], [-1, 0], [0, -1]]");
        for (int i = 0; i < node->count; i++)
            TP_APPEND(r, &r->scratch, tp_vec, points, count, read_point(r, node->items[i], form));
    } else {
        tp_shape_file file = tp_read_shape_file(r, p->map, NULL);
        count = tp_read_point_table(r, &file, &points);
    }
    if (count > 3 && is_same_point(points[0], points[count - 1])) count--;
    check_count(p, node, count, 3);
    for (int i = 0; points && i < count; i++)
        if (is_same_point(points[i], points[(i + 1) % count]))
            TP_REJECT(r, node->origin, "its points %d and %d are the same; remove one", i + 1, (i + 1) % count + 1);
    if (!tp_write_spline(&r->scratch, points, count, take_numbers(p, TP_KNOT_NUMBERS * count))) tp_reject_memory(r);
    p->recipe->lobes = tp_guess_lobes(LOBES_OF_SPLINE, 1, count / POINTS_A_LOBE, p->recipe->is_hole);
    p->recipe->lobes.round = p->recipe->is_hole ? ROUND_A_CURVE : 0;
}

/* A list with an entry for each tooth, or an expression of the tooth's number. */
static tp_expr read_tooth_error(const part *p, const char *key, int tooth, int teeth) {
    tp_yaml node = tp_get(p->map, key);
    tp_expected expected = {key, .unit = "m"};
    if (!node) return tp_constant(p->r->graph, 0);
    if (node->kind != TP_YAML_LIST && tp_get(p->map, "of")) {
        tp_counter number = read_variable(p, tp_constant(p->r->graph, tooth));
        tp_spend_values(p->r, node->origin, (size_t)node->weight);
        return tp_read_function(p->r, node, expected, &number);
    }
    if (node->kind != TP_YAML_LIST || node->count != teeth)
        TP_REJECT(p->r, node->origin,
                  "'%s' must be a list with a length for each of the %d teeth, or an expression of the tooth's number, "
                  "which 'of' names",
                  key, teeth);
    return tp_read_number(p->r, node->items[tooth], expected);
}

static void read_gear(part *p) {
    tp_reader *r = p->r;
    int teeth = (int)tp_read_whole(r, tp_get(p->map, "teeth"), "teeth", 3, TP_MAX_TEETH);
    bool has_errors = tp_get(p->map, "pitch_errors") || tp_get(p->map, "runout");
    tp_expr *numbers = take_numbers(p, TP_GEAR_NUMBERS + (has_errors ? 2 * teeth : 0)), *own = p->shape->own;
    own[TP_GEAR_TEETH] = tp_constant(r->graph, teeth);
    for (int i = 0; i < TP_GEAR_NUMBERS; i++) numbers[i] = own[i];
    for (int i = 0; has_errors && i < 2 * teeth; i++)
        numbers[TP_GEAR_NUMBERS + i] = read_tooth_error(p, i % 2 ? "runout" : "pitch_errors", i / 2, teeth);
    tp_yaml angle = tp_get(p->map, "pressure_angle"), runout = tp_get(p->map, "runout");
    if (runout) {
        tp_expr most = tp_constant(r->graph, 0);
        for (int i = 0; i < teeth; i++) most = tp_max(most, tp_abs(numbers[TP_GEAR_NUMBERS + 2 * i + 1]));
        tp_demand(r, runout->origin, tp_lt(most, tp_scale(2.25, own[TP_GEAR_MODULE])), most,
                  "'runout' must be less than the height of a tooth, which is 2.25 modules");
    }
    if (angle)
        tp_demand(r, angle->origin, tp_lt(own[TP_GEAR_PRESSURE_ANGLE], tp_constant(r->graph, M_PI / 4)),
                  own[TP_GEAR_PRESSURE_ANGLE], "'pressure_angle' must be less than 45 deg");
    p->recipe->is_hole = tp_read_flag(r, tp_get(p->map, "internal"), "internal");
    p->recipe->forms = TP_STRAIGHT | TP_ROUND | TP_INVOLUTE;
    p->recipe->lobes = tp_lobes_of_gear(teeth, own[TP_GEAR_MODULE], p->recipe->is_hole);
}

static const char *const flaws[TP_FLAWS] = {
    [TP_NOT_FINITE_THERE] = "its outline is not finite, or has no direction",
    [TP_OPEN] = "its outline is not closed",
    [TP_CROSSES_ITSELF] = "its outline crosses or touches itself",
    [TP_UNDERCUT] = "the cam is undercut, so no follower can have this lift; enlarge 'base_radius', or soften the lift",
    [TP_KINKED] =
        ("the lift's slope jumps, so the cam is undercut or strikes its follower; make the lift smooth, and give "
         "a table 'interpolation: cubic' and 'outside: repeat'"),
    [TP_BELOW_AXIS] = "the lift takes the follower below the cam's axis; enlarge 'base_radius', or raise the lift",
    [TP_POINTED] = "its teeth come to a point; lower 'shift' or 'backlash', or add teeth",
    [TP_CUT_THROUGH] = "its teeth are undercut right through; raise 'shift', or add teeth",
    [TP_NO_ROOT] = "its teeth leave no room between them",
    [TP_TOO_FINE] = "its outline has more detail than the limits allow",
    [TP_NO_ROOM_TO_TRACE] = "there is not enough memory to trace its outline"};

static _Noreturn void refuse_flaw(const part *p) {
    const tp_tracer *t = &p->tracer;
    tp_reader *r = p->r;
    if (t->flaw == TP_NO_ROOM_TO_TRACE) tp_reject_memory(r);
    if (p->file.path)
        TP_REJECT(r, p->file.named_at, "at [%.6g, %.6g] in '%s', %s", t->place.x / p->file.unit,
                  t->place.y / p->file.unit, p->file.path, flaws[t->flaw]);
    const char *at = p->recipe->formula && !isnan(t->at)
                         ? TP_TEXT(r, "%s = %.4g deg", tp_get(p->map, "of")->text, t->at / M_PI * 180)
                         : TP_TEXT(r, "[%.6g, %.6g] m", t->place.x, t->place.y);
    TP_REJECT(r, p->map->origin, "at %s, %s", at, flaws[t->flaw]);
}

static void trace_once(part *p) {
    tp_reader *r = p->r;
    double *numbers = TP_SCRATCH(r, double, p->shape->n_numbers), results[TP_OUTLINE_RESULTS];
    for (int i = 0; i < p->shape->n_numbers; i++) numbers[i] = p->shape->numbers[i]->value;
    if (!p->file.path) p->shape->type->trace(p->recipe, numbers, &p->tracer);
    tp_loops *loops = TP_KEEP(r, tp_loops, 1);
    *loops = tp_survey_outline(p->recipe, &p->tracer, results);
    if (p->tracer.flaw) refuse_flaw(p);
    tp_spend_values(r, p->map->origin, (size_t)loops->count);
    p->recipe->traced = loops;
    p->shape->n_numbers = 0;
    if (p->shape->type != &tp_gear_type && !tp_learn_from_outline(p->recipe)) tp_reject_memory(r);
    for (int i = 0; i < TP_OUTLINE_FLAW; i++) p->shape->own[i] = tp_constant(r->graph, results[i]);
}

static void trace_in_each_row(part *p) {
    tp_expr results[TP_OUTLINE_RESULTS];
    tp_derive_in_rows(p->r,
                      (tp_derivation){0, p->shape->n_numbers, TP_OUTLINE_RESULTS, NULL, p->shape->numbers, p->recipe,
                                      tp_outline_create_work, tp_outline_work_out},
                      results);
    for (int i = 0; i < TP_OUTLINE_FLAW; i++) p->shape->own[i] = results[i];
    for (int flaw = TP_SOUND + 1; flaw < TP_FLAWS; flaw++)
        tp_demand(p->r, p->map->origin, tp_ne(results[TP_OUTLINE_FLAW], tp_constant(p->r->graph, flaw)), NULL, "%s",
                  flaws[flaw]);
}

void tp_read_part(tp_reader *r, tp_yaml map, tp_shape *shape) {
    part p = {r, map, shape, TP_KEEP(r, tp_recipe, 1), .tracer.arena = r->kept};
    *p.recipe = (tp_recipe){shape->type, .is_hole = tp_read_flag(r, tp_get(map, "hole"), "hole"),
                            .forms = TP_STRAIGHT | TP_ROUND | TP_SPLINE};
    shape->recipe = p.recipe;
    (shape->type == &tp_profile_type ? read_profile
     : shape->type == &tp_curve_type ? read_curve
     : shape->type == &tp_cam_type   ? read_formula
                                     : read_gear)(&p);
    p.recipe->is_weighed = r->plan->model.bodies[shape->body].density && !p.recipe->is_hole;
    p.recipe->n_numbers = shape->n_numbers;
    bool varies = false;
    for (int i = 0; i < shape->n_numbers; i++) varies |= !tp_is_constant(shape->numbers[i]);
    if (shape->type == &tp_cam_type && !p.recipe->is_hole) p.recipe->roller = shape->own[TP_CAM_ROLLER];
    (varies ? trace_in_each_row : trace_once)(&p);
}
