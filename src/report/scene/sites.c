#include "report/scene/sites.h"

#include "geometry/geometry.h"
#include "geometry/manifold.h"
#include "geometry/shapes/outline.h"

enum { MOST_NODES = 400000 };  /* all are evaluated for each frame */
enum { MOST_IN_MANIFOLD = 8 }; /* and in any pair */
/* A frame falls between steps, so loaded shapes may be apart by this share of their size. */
static const double SLACK = 0.05;

/* A pair has touches, or is searched. */
typedef struct pair_sites {
    const tp_touch *touches;
    int n_touches;
    tp_expr stiffness; /* of a ball on a face, or NULL */
} pair_sites;

typedef struct tp_sites {
    pair_sites **pairs;      /* by contact; NULL for one that has no sites */
    const tp_solid **solids; /* of each shape on its own, in its body's frame; NULL if it is round */
    tp_site *found;
} tp_sites;

static bool is_faceted(const tp_shape *shape) { return tp_has_surface(shape, TP_SURFACE_FACETED); }

static bool is_ellipsoid(const tp_shape *shape) { return tp_has_surface(shape, TP_SURFACE_ELLIPSOID); }

static tp_pose pose_of_slots(const tp_specimen *s, int body) {
    tp_vec parts[4];
    for (int k = 0; k < TP_SLOTS_A_BODY; k++)
        parts[k / 3].at[k % 3] = tp_input_node(s->graph, TP_INPUT_SLOT, TP_SLOTS_A_BODY * body + k, TP_PER_STEP);
    return (tp_pose){tp_vec_zero(s->graph), parts[0], {{parts[1], parts[2], parts[3]}}};
}

static pair_sites write_pair(const tp_specimen *s, tp_arena *arena, const tp_pair *pair) {
    const tp_shape *shapes[2] = {&s->model->shapes[pair->shape[0]], &s->model->shapes[pair->shape[1]]};
    pair_sites own = {0};
    if (shapes[0]->recipe || shapes[1]->recipe || tp_meet_in_pocket(shapes[0], shapes[1])) return own;
    for (int side = 0; side < 2; side++) {
        if (!is_faceted(shapes[side]) || shapes[!side]->meridian) continue;
        if (tp_has_surface(shapes[!side], TP_SURFACE_BALL))
            own.stiffness = tp_stiffness_on_face(shapes[!side], shapes[side]);
        return own;
    }
    const tp_pose a = pose_of_slots(s, shapes[0]->body), b = pose_of_slots(s, shapes[1]->body);
    own.touches = tp_pair_touches(arena, shapes, (const tp_pose *[]){&a, &b}, &own.n_touches);
    return own;
}

tp_status tp_write_sites(tp_specimen *s, tp_arena *arena, tp_error *err) {
    tp_sites *sites = s->sites = TP_TAKE(arena, tp_sites, 1);
    if (!sites) return tp_out_of_memory(err);
    int most_pairs = 0;
    for (int c = 0; c < s->model->n_contacts; c++)
        if (s->model->contacts[c].n_pairs > most_pairs) most_pairs = s->model->contacts[c].n_pairs;
    *sites = (tp_sites){TP_TAKE(arena, pair_sites *, s->model->n_contacts),
                        TP_TAKE(arena, const tp_solid *, s->model->n_shapes),
                        TP_TAKE(arena, tp_site, (size_t)most_pairs * MOST_IN_MANIFOLD)};
    for (int c = 0; !arena->failed && !s->some_lack_sites && c < s->model->n_contacts; c++) {
        const tp_contact *contact = &s->model->contacts[c];
        pair_sites *pairs = TP_TAKE(arena, pair_sites, contact->n_pairs);
        int p = 0;
        for (; p < contact->n_pairs && !arena->failed && tp_graph_size(s->graph) < MOST_NODES; p++)
            pairs[p] = write_pair(s, arena, &contact->pairs[p]);
        s->some_lack_sites = p < contact->n_pairs;
        if (!s->some_lack_sites) sites->pairs[c] = pairs;
    }
    return arena->failed ? tp_out_of_memory(err) : tp_graph_status(s->graph, err);
}

static tp_triple triple_of(tp_xyz v) { return (tp_triple){{v.x, v.y, v.z}}; }
static tp_xyz xyz_of(tp_triple v) { return (tp_xyz){v.at[0], v.at[1], v.at[2]}; }

static const tp_solid *traced_solid(const tp_specimen *s, const tp_shape *shape, tp_arena *arena) {
    int count = tp_numbers_to_trace(shape, NULL);
    double *values = TP_TAKE(arena, double, count);
    for (int i = 0; values && i < count; i++)
        values[i] = tp_value_of(s, shape->n_numbers ? shape->numbers[i] : shape->radius);
    tp_triple at = triple_of(tp_xyz_of(s, shape->at));
    tp_xyz up = tp_xyz_of(s, shape->direction.at[0] ? shape->direction : tp_transpose(shape->axes).row[1]);
    tp_part part = {.n_vertices = 1,
                    .vertices = &at,
                    .normal = {{up.y, -up.x}},
                    .loops = values ? tp_loops_of_shape(arena, shape, values) : NULL};
    return part.loops ? tp_contoured_solid_create(arena, &part, 1, true) : NULL;
}

static const tp_solid *ellipsoid_of(const tp_specimen *s, const tp_shape *shape, tp_arena *arena) {
    tp_triple vertices[4] = {triple_of(tp_xyz_of(s, shape->at))};
    for (int k = 0; k < 3; k++)
        vertices[k + 1] = tp_plus(vertices[0], tp_value_of(s, shape->own[k]),
                                  triple_of(tp_xyz_of(s, tp_transpose(shape->axes).row[k])));
    return tp_solid_create(arena, 3, &(tp_part){.n_vertices = 4, .vertices = vertices, .is_ellipsoid = true}, 1);
}

bool tp_prepare_sites(tp_specimen *s, tp_arena *arena) {
    bool has_outlines = false;
    for (int i = 0; i < s->model->n_shapes; i++)
        has_outlines |= s->model->shapes[i].recipe || tp_has_surface(&s->model->shapes[i], TP_SURFACE_POCKET);
    for (int i = 0; i < s->model->n_shapes && !arena->failed; i++) {
        const tp_shape *shape = &s->model->shapes[i];
        if (has_outlines && shape->type->trace && !tp_has_surface(shape, TP_SURFACE_BALL))
            s->sites->solids[i] = traced_solid(s, shape, arena);
        bool is_flat = tp_has_surface(shape, TP_SURFACE_HALF_SPACE);
        if (is_ellipsoid(shape)) s->sites->solids[i] = ellipsoid_of(s, shape, arena);
        if (!is_flat && !is_faceted(shape)) continue;
        tp_part part = {.n_vertices = is_flat ? 1 : shape->n_vertices,
                        .normal = triple_of(tp_xyz_of(s, shape->direction)),
                        .is_hull = shape->type == &tp_convex_type,
                        .faces = shape->polyhedron,
                        .rounding = tp_value_of(s, shape->rounding)};
        tp_triple *vertices = TP_TAKE(arena, tp_triple, part.n_vertices);
        for (int k = 0; vertices && k < part.n_vertices; k++)
            vertices[k] = triple_of(
                tp_xyz_step(tp_xyz_of(s, shape->at), 1, is_flat ? (tp_xyz){0} : tp_xyz_of(s, shape->vertices[k])));
        part.vertices = vertices;
        if (vertices)
            s->sites->solids[i] = has_outlines ? tp_contoured_solid_create(arena, &part, 1, false)
                                               : tp_solid_create(arena, s->model->dimensions, &part, 1);
    }
    return !arena->failed;
}

static int search_pair(const tp_specimen *s, const tp_pair *pair, double stiffness, const tp_placement *poses,
                       tp_site *found) {
    const tp_shape *shapes = s->model->shapes;
    int swap = !s->sites->solids[pair->shape[1]] || tp_has_surface(&shapes[pair->shape[0]], TP_SURFACE_HALF_SPACE) ||
               is_ellipsoid(&shapes[pair->shape[1]]);
    const tp_placement *a = &poses[shapes[pair->shape[swap]].body], *b = &poses[shapes[pair->shape[!swap]].body];
    tp_encounter e = {.a_to_b.shift = triple_of(tp_in_body(b, a->position)), .slack = INFINITY};
    for (int side = 0; side < 2; side++) {
        int index = pair->shape[side ^ swap];
        const tp_solid *solid = s->sites->solids[index];
        if (!solid && !tp_has_surface(&shapes[index], TP_SURFACE_BALL)) return 0; /* this row's outline has a flaw */
        e.side[side] =
            (tp_side){solid, 0, triple_of(tp_xyz_of(s, shapes[index].at)), tp_value_of(s, shapes[index].radius)};
        if (solid) e.slack = fmin(SLACK * tp_bounds_of_region(solid, 0).width, e.slack);
    }
    for (int i = 0; i < 3; i++) e.a_to_b.row[i] = triple_of(tp_turned_back(a, tp_turned_by(b, tp_xyz_axis(i))));
    tp_manifold_point points[MOST_IN_MANIFOLD + 1], scratch[MOST_IN_MANIFOLD];
    tp_manifold manifold = {points, .capacity = MOST_IN_MANIFOLD};
    tp_update_manifold(&manifold, &e, scratch);
    for (const tp_manifold_point *point = points; point < points + manifold.count; point++) {
        double back = point->gap / 2 - tp_surface_from_place(point->kind, e.side, point->gap);
        *found++ = (tp_site){point->gap, point->kind == TP_ON_FACE ? stiffness : NAN,
                             tp_in_world(b, xyz_of(tp_plus(point->place, -back, point->normal))),
                             tp_xyz_scale(swap ? -1 : 1, tp_turned_by(b, xyz_of(point->normal)))};
    }
    return manifold.count;
}

/* Adds a site to a pair's, in place of the farthest if there is no room, and counts them. */
static int keep_nearest(tp_site *sites, int count, tp_site site) {
    int place = count < MOST_IN_MANIFOLD ? count : 0;
    for (int i = 1; count == MOST_IN_MANIFOLD && i < count; i++)
        if (sites[i].gap > sites[place].gap) place = i;
    if (place == count || site.gap < sites[place].gap) sites[place] = site;
    return count + (place == count);
}

const tp_site *tp_find_sites(const tp_specimen *s, int index, const tp_placement *poses, int *count) {
    const tp_contact *contact = &s->model->contacts[index];
    const pair_sites *pairs = s->sites->pairs[index];
    tp_site *found = s->sites->found;
    *count = 0;
    for (int p = 0; pairs && p < contact->n_pairs; p++) {
        const tp_pair *pair = &contact->pairs[p];
        if (!pairs[p].touches)
            *count += search_pair(s, pair, pairs[p].stiffness ? tp_value_of(s, pairs[p].stiffness) : NAN, poses,
                                  found + *count);
        int first = *count;
        for (const tp_touch *touch = pairs[p].touches; touch && touch < pairs[p].touches + pairs[p].n_touches;
             touch++) {
            if (tp_value_of(s, touch->exists) == 0) continue;
            tp_xyz centre = poses[s->model->shapes[pair->shape[0]].body].position;
            tp_site site = {tp_value_of(s, touch->gap), tp_value_of(s, touch->hertz.stiffness),
                            tp_xyz_step(centre, 1, tp_xyz_of(s, touch->arm[0])), tp_xyz_of(s, touch->normal)};
            *count = first + keep_nearest(found + first, *count - first, site);
        }
    }
    return found;
}
