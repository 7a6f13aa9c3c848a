#include "mechanics/pair_scene.h"

#include "mechanics/details.h"
#include "mechanics/groups.h"
#include "mechanics/masses.h"

/* Below so many vertices for each shape, their number does not change a group's slots. */
enum { FEW_VERTICES = 15 };

tp_pair_side tp_side_of_shape(const tp_scene *scene, int shape, bool is_searched, const tp_expr *acceleration,
                              tp_expr island_mass) {
    int index = scene->model.shapes[shape].body;
    const tp_scene_body *body = &scene->bodies[index];
    const tp_membership *region = &scene->groups->solids->shapes[shape];
    tp_pair_side side = {.shape = scene->model.shapes[shape],
                         .pose = body->pose,
                         .linear = body->linear,
                         .angular = body->angular,
                         .length = body->length,
                         .mobility = tp_mobility(&scene->details->initial[index]),
                         .island_mass = island_mass,
                         .is_fixed = scene->model.bodies[index].fixed,
                         .surroundings = scene->details->surroundings[shape]};
    for (int k = 0; k < TP_DIRECTIONS; k++)
        (k < 3 ? &side.acceleration : &side.alpha)->at[k % 3] =
            body->velocity[k] >= 0 ? acceleration[body->velocity[k]]
                                   : tp_map_get(scene->coasting, tp_velocity_along(body, k));
    if (side.is_fixed && region->solid >= 0) side.origin = scene->groups->solids->of[region->solid].frame.start;
    if (!is_searched || region->solid < 0) return side;
    side.lobes = region->lobes;
    side.lobes.is_convex = side.lobes.is_oval = side.lobes.clears_its_circles = false; /* a kind's shapes differ */
    side.lobes.clear_size = 0;
    side.forms = region->forms;
    if (scene->groups->solids->of[region->solid].is_curved) {
        const tp_shape *own = &scene->model.shapes[shape];
        side.shape = (tp_shape){own->name,
                                own->origin,
                                &tp_profile_type,
                                .at = own->at,
                                .compliance = own->compliance,
                                .shear_compliance = own->shear_compliance,
                                .lateral_curvature = own->lateral_curvature,
                                .width = own->width};
    }
    if (!tp_has_surface(&side.shape, TP_SURFACE_FACETED)) return side;
    side.is_convex = scene->groups->solids->of[region->solid].n_parts == 1;
    side.n_shapes = region->n_shapes;
    side.most_corners = region->most_corners;
    side.n_vertices = region->n_vertices < FEW_VERTICES * region->n_shapes ? 0 : region->n_vertices;
    side.shape.n_vertices = 0;
    return side;
}

static void set_rate(tp_map *rates, tp_vec of, tp_vec rate) {
    for (int k = 0; k < 3; k++)
        if (of.at[k]->variation == TP_PER_STEP) tp_map_set(rates, of.at[k], rate.at[k]);
}

void tp_set_side_rates(tp_map *rates, const tp_pair_side *side, bool accelerates) {
    tp_mat axes = tp_transpose(side->pose.rotation);
    set_rate(rates, side->pose.shift, side->linear);
    for (int k = 0; k < 3; k++) set_rate(rates, axes.row[k], tp_cross(side->angular, axes.row[k]));
    if (!accelerates) return;
    set_rate(rates, side->linear, side->acceleration);
    set_rate(rates, side->angular, side->alpha);
}

/* It has no coordinates. Its force and torque only tell which of its accelerations vary. */
static tp_scene_body body_of(const tp_pair_side *side) {
    tp_vec zero = tp_vec_zero(side->length->graph);
    int free = side->island_mass ? 0 : -1;
    return (tp_scene_body){.position = {-1, -1, -1},
                           .rotation = -1,
                           .velocity = {free, free, free, free, free, free},
                           .axis = -1,
                           .pose = side->pose,
                           .linear = side->linear,
                           .angular = side->angular,
                           .mass = zero.at[0],
                           .inverse_mass = tp_vec_of(side->mobility, zero.at[0], zero.at[0]),
                           .inverse_inertia = {{zero, zero, zero}},
                           .force = side->acceleration,
                           .torque = side->alpha,
                           .length = side->length};
}

/* The solids stand for others: they have those's frames and sizes, and count as prepared. */
static void stand_in(tp_solids *solids, const tp_pair_side side[2], tp_part *parts) {
    for (int s = 0; s < 2; s++) {
        tp_membership *region = &solids->shapes[s];
        if (region->solid < 0) continue;
        tp_scene_solid *solid = &solids->of[region->solid];
        solid->parts = parts;
        if (side[s].is_fixed)
            solid->frame = (tp_pose){side[s].origin, side[s].pose.shift, tp_mat_identity(side[s].length->graph)};
        region->lobes = side[s].lobes;
        region->forms = side[s].forms;
        if (!side[s].n_shapes) continue;
        region->n_shapes = side[s].n_shapes;
        region->most_corners = side[s].most_corners;
        region->n_vertices = side[s].n_vertices;
        solid->n_parts = 2; /* so that it is searched against a half-space too */
        solid->is_convex = side[s].is_convex;
    }
}

typedef struct pair_scene {
    tp_scene scene;
    tp_scene_details details;
    tp_body given[2];
    tp_scene_body bodies[2];
    tp_shape shapes[2];
    tp_contact contact;
    tp_surroundings surroundings[2];
} pair_scene;

tp_scene *tp_compliant_pair(tp_build *build, const tp_pair_side side[2], const tp_contact *contact) {
    static const tp_pair pair = {{0, 1}};
    pair_scene *p = TP_TAKE(build->arena, pair_scene, 1);
    if (!p) return NULL;
    tp_scene *scene = &p->scene;
    *scene = (tp_scene){.build = build,
                        .model = {.dimensions = build->plan->model.dimensions,
                                  .n_bodies = 2,
                                  .n_shapes = 2,
                                  .n_contacts = 1,
                                  .bodies = p->given,
                                  .shapes = p->shapes,
                                  .contacts = &p->contact},
                        .bodies = p->bodies,
                        .coasting = tp_derivative(build->graph),
                        .details = &p->details};
    p->contact = *contact;
    p->contact.n_pairs = 1;
    p->contact.pairs = &pair;
    for (int s = 0; s < 2; s++) {
        p->bodies[s] = body_of(&side[s]);
        p->surroundings[s] = side[s].surroundings;
        p->shapes[s] = side[s].shape;
        p->shapes[s].body = s;
        tp_set_side_rates(scene->coasting, &side[s], false);
    }
    p->details = (tp_scene_details){.initial = p->bodies,
                                    .element_loads = tp_zero_loads(scene),
                                    .island_mass = side[!side[0].island_mass].island_mass,
                                    .surroundings = p->surroundings};
    scene->groups = tp_groups_create(scene);
    if (!scene->groups || build->arena->failed) return NULL;
    for (int s = 0; s < 2; s++) p->given[s].fixed = side[s].is_fixed;
    tp_part unused = {0};
    stand_in(scene->groups->solids, side, &unused);
    bool found = tp_find_points(scene);
    for (int s = 0; s < scene->groups->solids->count; s++) scene->groups->solids->of[s].parts = NULL;
    return found ? scene : NULL;
}

void tp_add_outside_load(tp_scene *scene, int body, tp_load load) {
    tp_scene_body *own = &scene->details->bodies[body];
    tp_load *applied = &scene->details->element_loads[body];
    *applied = (tp_load){tp_vec_add(applied->force, load.force), tp_vec_add(applied->torque, load.torque)};
    own->force = tp_vec_add(own->force, load.force);
    own->torque = tp_vec_add(own->torque, load.torque);
}
