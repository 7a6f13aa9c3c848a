#include "mechanics/solids.h"

#include "geometry/hull/polyhedron.h"
#include "geometry/shapes/outline.h"
#include "mechanics/details.h"

static bool is_part(const tp_shape *shape) {
    return tp_has_surface(shape, TP_SURFACE_FACETED) || tp_has_surface(shape, TP_SURFACE_HALF_SPACE);
}

/* The finalizer of SplitMix64. */
static uint64_t mixed(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static const uint64_t *digests_of(const tp_scene *scene, bool by_contact) {
    uint64_t *roles = TP_TAKE(scene->build->arena, uint64_t, scene->model.n_shapes);
    for (int c = 0; roles && c < scene->model.n_contacts; c++) {
        const tp_contact *contact = &scene->model.contacts[c];
        for (const tp_pair *pair = contact->pairs; pair && pair < contact->pairs + contact->n_pairs; pair++)
            for (int side = 0; side < 2; side++)
                roles[pair->shape[side]] +=
                    mixed((uint64_t)(by_contact ? 2 * c + side + 1 : 1) << 32 | (uint64_t)pair->shape[1 - side]);
    }
    return roles;
}

const uint64_t *tp_roles_of_shapes(const tp_scene *scene) { return digests_of(scene, true); }

static bool are_alike(const tp_shape *a, const tp_shape *b) {
    if (tp_is_endless(a) || tp_is_endless(b) || a->compliance != b->compliance ||
        a->shear_compliance != b->shear_compliance)
        return false;
    return !a->compliance || (a->lateral_curvature == b->lateral_curvature && a->width == b->width);
}

/* Fixed bodies share a frame with the world's axes, at the first of them. */
static tp_pose frame_of(const tp_scene *scene, int body) {
    tp_pose frame = scene->bodies[body].pose;
    if (scene->model.bodies[body].fixed) frame.rotation = tp_mat_identity(scene->build->graph);
    return frame;
}

static bool add_part(const tp_scene *scene, tp_scene_solid *solid, int shape) {
    solid->shapes = tp_arena_grow(scene->build->arena, solid->shapes, (size_t)solid->n_parts, sizeof *solid->shapes);
    if (solid->shapes) solid->shapes[solid->n_parts++] = shape;
    return solid->shapes;
}

/* The most that a face has, up to what a pair has room for. A hull that varies has a box's, or half of its vertices. */
static int corners_of(const tp_shape *shape) {
    enum { OF_A_BOX = 4, MOST = 256 };
    int count = shape->polyhedron                                   ? shape->polyhedron->most_corners
                : shape->rounding && shape->type == &tp_convex_type ? shape->n_vertices + 2
                                                                    : (shape->n_vertices + 1) / 2;
    return count < OF_A_BOX ? OF_A_BOX : count < MOST ? count : MOST;
}

static void count_in(tp_membership *region, const tp_shape *shape) {
    bool is_flat = tp_has_surface(shape, TP_SURFACE_HALF_SPACE), is_round = tp_shape_is_round(shape);
    region->n_shapes++;
    region->n_vertices += shape->n_vertices;
    if (corners_of(shape) > region->most_corners) region->most_corners = corners_of(shape);
    region->forms |= shape->recipe ? shape->recipe->forms : (is_round ? 0 : TP_STRAIGHT) | (is_flat ? 0 : TP_ROUND);
    tp_add_lobes(&region->lobes, shape);
}

static bool join(const tp_scene *scene, tp_solids *solids, const uint64_t *roles, int index) {
    const tp_shape *shapes = scene->model.shapes, *shape = &shapes[index];
    tp_membership *own = &solids->shapes[index];
    tp_scene_solid *solid = &solids->of[own->solid];
    for (int i = solid->n_parts - 1; i >= 0 && shapes[solid->shapes[i]].body == shape->body && own->region == index;
         i--)
        if (roles[solid->shapes[i]] == roles[index] && are_alike(&shapes[solid->shapes[i]], shape))
            own->region = solids->shapes[solid->shapes[i]].region;
    count_in(&solids->shapes[own->region], shape);
    return add_part(scene, solid, index);
}

/* A corner that a ball with the same contacts has rounded off would double that ball's stiffness. */
static bool add_ball(const tp_scene *scene, tp_solids *solids, const uint64_t *roles, int index) {
    const tp_shape *shapes = scene->model.shapes;
    for (int s = 0; roles[index] && s < scene->model.n_shapes; s++) {
        if (roles[s] != roles[index] || !tp_has_surface(&shapes[s], TP_SURFACE_FACETED) ||
            !tp_may_round_a_corner(scene, &shapes[index], &shapes[s]))
            continue;
        solids->shapes[index].rounds = solids->shapes[s].region;
        return add_part(scene, &solids->of[solids->shapes[s].solid], index);
    }
    return true;
}

static int owner_of(const tp_model *model, int shape) {
    int body = model->shapes[shape].body;
    return model->bodies[body].fixed ? model->n_bodies : body;
}

/* The solids while they are being found. */
typedef struct finder {
    const tp_scene *scene;
    tp_solids *solids;
    const uint64_t *roles, *partners;
    int *families; /* of each owner, from 1 */
    int *leaders;  /* of each shape, from 1: the first curved shape of its solid */
} finder;

static int family_of(const finder *f, int shape) {
    int *own = &f->families[owner_of(&f->scene->model, shape)];
    if (!*own) {
        int index = f->solids->count++;
        f->solids->of[index] = (tp_scene_solid){frame_of(f->scene, f->scene->model.shapes[shape].body), index,
                                                .model_shapes = f->scene->model.shapes};
        *own = index + 1;
    }
    return *own - 1;
}

static int add_curved_solid(const finder *f, int shape) {
    const tp_scene_solid *family = &f->solids->of[family_of(f, shape)];
    f->solids->of[f->solids->count] =
        (tp_scene_solid){family->frame, family->family, true, true, .model_shapes = family->model_shapes};
    return f->solids->count++;
}

/* A ball sweeps a whole core, so only shapes of one rounding make a solid. An ellipsoid is one by itself. */
static int solid_apart(const finder *f, int shape) {
    const tp_model *model = &f->scene->model;
    tp_expr rounding = model->shapes[shape].rounding;
    for (int s = 0; rounding && s < f->solids->count; s++) {
        const tp_scene_solid *solid = &f->solids->of[s];
        if (solid->n_parts && model->shapes[solid->shapes[0]].rounding == rounding &&
            owner_of(model, solid->shapes[0]) == owner_of(model, shape))
            return s;
    }
    int index = f->solids->count++;
    f->solids->of[index] =
        (tp_scene_solid){frame_of(f->scene, model->shapes[shape].body), index, .model_shapes = model->shapes};
    return index;
}

static bool are_fellows(const finder *f, int a, int b) {
    return f->partners[a] == f->partners[b] && owner_of(&f->scene->model, a) == owner_of(&f->scene->model, b);
}

/* A rigid circle needs no such help: what is buried of it is never the first to touch. */
static bool is_curved(const finder *f, int index) {
    const tp_shape *shapes = f->scene->model.shapes;
    if (tp_has_surface(&shapes[index], TP_SURFACE_OUTLINE)) return true;
    if (shapes[index].type != &tp_circle_type || f->scene->build->plan->analysis.type != TP_ANALYSIS_PENALTY)
        return false;
    for (int s = 0; f->partners[index] && s < f->scene->model.n_shapes; s++)
        if (are_fellows(f, index, s) && (shapes[s].recipe || tp_has_surface(&shapes[s], TP_SURFACE_FACETED)) &&
            tp_may_touch(f->scene, index, s))
            return true;
    return false;
}

static void find_leaders(const finder *f) {
    int count = f->scene->model.n_shapes;
    for (int s = 0; s < count; s++) f->leaders[s] = -is_curved(f, s);
    for (int s = 0; s < count; s++)
        for (int other = f->leaders[s] < 0 ? count : 0; other--;)
            if ((f->leaders[other] < 0 || is_part(&f->scene->model.shapes[other])) && are_fellows(f, s, other))
                f->leaders[other] = s + 1;
}

/* A polygon of a curved solid still buries its faceted neighbours. */
static bool enrol(const finder *f, int *curved, int s) {
    const tp_shape *shape = &f->scene->model.shapes[s];
    tp_membership *own = &f->solids->shapes[s];
    *own = (tp_membership){.solid = -1, .region = s, .is_curved = f->leaders[s] > 0};
    if (own->is_curved) {
        int *solid = &curved[f->leaders[s] - 1];
        if (!*solid) *solid = add_curved_solid(f, s) + 1;
        own->solid = *solid - 1;
        if (is_part(shape) && !add_part(f->scene, &f->solids->of[family_of(f, s)], s)) return false;
    } else if ((is_part(shape) && shape->rounding) || tp_has_surface(shape, TP_SURFACE_ELLIPSOID)) {
        own->solid = solid_apart(f, s);
    } else if (is_part(shape)) {
        own->solid = family_of(f, s);
    } else if (f->scene->model.dimensions == 2 && tp_has_surface(shape, TP_SURFACE_BALL)) {
        own->forms = TP_ROUND;
        tp_add_lobes(&own->lobes, shape);
    }
    return own->solid < 0 || join(f->scene, f->solids, f->roles, s);
}

/* What meets a curved solid needs a contour. A ring or a pocket gets a solid of its own for that. */
static bool give_contours(const finder *f) {
    const tp_model *model = &f->scene->model;
    for (const tp_contact *c = model->contacts; c < model->contacts + model->n_contacts; c++)
        for (int i = 0; i < 2 * c->n_pairs; i++) {
            int s = c->pairs[i / 2].shape[i % 2], partner = c->pairs[i / 2].shape[!(i % 2)];
            tp_membership *own = &f->solids->shapes[s];
            if (!f->solids->shapes[partner].is_curved && !tp_meet_in_pocket(&model->shapes[s], &model->shapes[partner]))
                continue;
            if (own->solid < 0 && !tp_has_surface(&model->shapes[s], TP_SURFACE_BALL)) {
                own->solid = add_curved_solid(f, s);
                if (!join(f->scene, f->solids, f->roles, s)) return false;
            }
            if (own->solid >= 0) f->solids->of[own->solid].has_contour = true;
        }
    return true;
}

/* A curved solid is buried by those of its body's other polygons and half-spaces that meet one of its partners. `marks`
 * is room for each shape. */
static bool add_covers(const finder *f, int index, int *marks) {
    const tp_model *model = &f->scene->model;
    const tp_membership *members = f->solids->shapes;
    tp_scene_solid *solid = &f->solids->of[index];
    for (int pass = 0; pass < 2 && f->solids->of[solid->family].n_parts; pass++)
        for (const tp_contact *c = model->contacts; c < model->contacts + model->n_contacts; c++)
            for (int i = 0; i < 2 * c->n_pairs; i++) {
                int own = c->pairs[i / 2].shape[i % 2], partner = c->pairs[i / 2].shape[!(i % 2)];
                if (!pass && members[own].solid == index) marks[partner] = index + 1;
                if (!pass || members[own].solid != solid->family || marks[partner] != index + 1 ||
                    marks[own] == -index - 1)
                    continue;
                marks[own] = -index - 1;
                if (!add_part(f->scene, solid, own)) return false;
            }
    return true;
}

tp_solids *tp_find_solids(const tp_scene *scene) {
    tp_arena *arena = scene->build->arena;
    const tp_model *model = &scene->model;
    tp_solids *solids = TP_TAKE(arena, tp_solids, 1);
    const finder f = {scene,
                      solids,
                      tp_roles_of_shapes(scene),
                      digests_of(scene, false),
                      TP_TAKE(arena, int, model->n_bodies + 1),
                      TP_TAKE(arena, int, model->n_shapes)};
    int *curved = TP_TAKE(arena, int, model->n_shapes), *marks = TP_TAKE(arena, int, model->n_shapes);
    if (!solids || !f.roles || !f.partners || !f.families || !f.leaders || !curved || !marks) return NULL;
    solids->of = TP_TAKE(arena, tp_scene_solid, model->n_bodies + model->n_shapes);
    solids->shapes = TP_TAKE(arena, tp_membership, model->n_shapes);
    if (!solids->of || !solids->shapes) return NULL;
    find_leaders(&f);
    for (int s = 0; s < model->n_shapes; s++)
        if (!enrol(&f, curved, s)) return NULL;
    for (int s = 0; s < model->n_shapes; s++)
        if (curved[s] && !add_covers(&f, curved[s] - 1, marks)) return NULL;
    if (!give_contours(&f)) return NULL;
    bool has_spheres = model->dimensions == 3 && scene->build->plan->analysis.type == TP_ANALYSIS_PENALTY;
    for (int s = 0; has_spheres && s < model->n_shapes; s++)
        if (tp_has_surface(&model->shapes[s], TP_SURFACE_BALL) && !add_ball(scene, solids, f.roles, s)) return NULL;
    return arena->failed ? NULL : solids;
}
