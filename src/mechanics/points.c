/* The points at which the listed pairs can touch, and the bodies' relative motion there. */
#include "geometry/turned/turned.h"
#include "mechanics/details.h"
#include "mechanics/groups.h"
#include "mechanics/lengths.h"
#include "mechanics/neighbours.h"
#include "mechanics/sites.h"

/* Beyond these, a pass over every point costs a time step more than a search for the near ones. The second holds where
 * rows are solved one by one in any case. */
enum { MOST_LANE_POINTS = 512, MOST_ROW_POINTS = 128 };

static tp_constraint with_levers(const tp_scene_point *point, tp_vec direction, const tp_vec lever[2]) {
    return (tp_constraint){.body = {point->body[0], point->body[1]},
                           .linear = {direction, tp_vec_neg(direction)},
                           .angular = {lever[0], tp_vec_neg(lever[1])}};
}

tp_constraint tp_point_constraint(const tp_scene_point *point, tp_vec direction) {
    if (point->inner) {
        tp_constraint sum = tp_constraint_times(tp_dot(direction, point->touch.normal), point->inner[0]);
        for (int k = 0; k < 2; k++) sum = tp_constraint_sum(sum, direction.at[k], &point->inner[1 + k]);
        return sum;
    }
    const tp_expr *normal = point->touch.normal.at;
    if (direction.at[0] == normal[0] && direction.at[1] == normal[1] && direction.at[2] == normal[2])
        return with_levers(point, direction, point->touch.lever);
    return tp_along(point->body, point->touch.arm, direction);
}

/* The images of x and y under the shortest turn from z to the normal, or from -z where that one is ill-defined. */
void tp_tangents(int dimensions, tp_vec normal, tp_vec tangents[2]) {
    tp_expr x = normal.at[0], y = normal.at[1], z = normal.at[2], one = tp_like(x, 1);
    if (dimensions == 2) {
        tangents[0] = tp_vec_of(y, tp_neg(x), tp_like(x, 0));
        return;
    }
    tp_expr sign = tp_select(tp_gt(z, tp_like(z, -0.61)), one, tp_neg(one));
    tp_expr k = tp_inverse(tp_add(sign, z)), kx = tp_mul(k, x), ky = tp_mul(k, y);
    tangents[0] =
        tp_vec_of(tp_fms(tp_mul(sign, kx), x, one), tp_neg(tp_mul(tp_mul(sign, kx), y)), tp_neg(tp_mul(sign, x)));
    tangents[1] = tp_vec_of(tp_neg(tp_mul(kx, y)), tp_fms(ky, y, sign), tp_neg(y));
}

tp_constraint tp_planar_tangent(const tp_scene_point *point) {
    const tp_touch *touch = &point->touch;
    tp_vec normal = touch->normal, lever[2];
    if (point->inner) return tp_point_constraint(point, tp_vec_constant(touch->gap->graph, -1, 0, 0));
    for (int side = 0; side < 2; side++) {
        lever[side] = tp_vec_zero(touch->gap->graph);
        lever[side].at[2] = tp_sub(tp_dot(touch->base[side], normal), touch->back[side]);
    }
    return with_levers(point, tp_vec_of(tp_neg(normal.at[1]), normal.at[0], normal.at[2]), lever);
}

tp_vec tp_tangential_velocity(const tp_scene *scene, const tp_scene_point *point) {
    if (scene->model.dimensions == 2) {
        tp_constraint tangent = tp_planar_tangent(point);
        tp_expr speed = tp_constraint_rate(scene, &tangent);
        return tp_vec_of(speed, tp_like(speed, 0), tp_like(speed, 0));
    }
    tp_vec normal = point->touch.normal, velocity = point->relative_velocity;
    return tp_vec_fma(tp_neg(tp_dot(normal, velocity)), normal, velocity);
}

tp_expr tp_point_slip(const tp_scene *scene, const tp_scene_point *point) {
    return tp_size(tp_tangential_velocity(scene, point));
}

tp_vec tp_centre_arm(const tp_scene *scene, const tp_scene_point *point, int side) {
    int round = point->touch.round_side;
    tp_vec arm =
        tp_mat_vec(scene->bodies[point->body[round]].pose.rotation, scene->model.shapes[point->shape[round]].at);
    if (side == round) return arm;
    return tp_point_offset(scene->bodies, (int[]){point->body[round], point->body[side]},
                           (tp_vec[]){arm, tp_vec_zero(scene->build->graph)});
}

/* v + w x arm */
static tp_vec velocity_at(const tp_scene_body *body, tp_vec arm) {
    const tp_expr *w = body->angular.at;
    tp_vec velocity;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        velocity.at[i] = tp_fms(w[k], arm.at[j], tp_fma(w[j], arm.at[k], body->linear.at[i]));
    }
    return velocity;
}

static void find_motion(const tp_scene *scene, tp_scene_point *point) {
    point->relative_velocity = tp_vec_sub(velocity_at(&scene->bodies[point->body[0]], point->touch.arm[0]),
                                          velocity_at(&scene->bodies[point->body[1]], point->touch.arm[1]));
    tp_constraint normal = tp_point_constraint(point, point->touch.normal);
    point->gap_rate = tp_constraint_rate(scene, &normal);
}

/* A compliant force needs no normal between shapes that share a centre: they are apart, or out of the model. */
static void drop_made_up_normal(tp_map *plain, tp_touch *touch) {
    if (!plain || !touch->concentric || tp_is_constant(touch->concentric)) return;
    tp_map_set(plain, touch->concentric, tp_boolean(touch->gap->graph, false));
    tp_vec *vectors[] = {&touch->normal, &touch->arm[0], &touch->arm[1], &touch->lever[0], &touch->lever[1]};
    for (int i = 0; i < TP_COUNT(vectors); i++) *vectors[i] = tp_map_vec(plain, *vectors[i]);
}

static tp_scene_point point_of(const tp_scene *scene, int contact, const tp_pair *pair, tp_touch touch,
                               tp_proximity proximity, tp_map *plain) {
    tp_scene_point point = {
        .contact = contact,
        .shape = {pair->shape[0], pair->shape[1]},
        .body = {scene->model.shapes[pair->shape[0]].body, scene->model.shapes[pair->shape[1]].body},
        .touch = touch,
        .proximity = proximity};
    if (touch.is_used) point.proximity.near = touch.is_used;
    drop_made_up_normal(plain, &point.touch);
    find_motion(scene, &point);
    return point;
}

/* What is buried is never the first to touch a rigid ball. */
static void find_rests(const tp_scene *scene, const tp_pair *pair, const tp_surroundings *covers,
                       const tp_rest_of_solid *rest[2]) {
    const tp_shape *shape[2] = {&scene->model.shapes[pair->shape[0]], &scene->model.shapes[pair->shape[1]]};
    const tp_surroundings *known = covers || !scene->details ? covers : scene->details->surroundings;
    if (scene->build->plan->analysis.type != TP_ANALYSIS_PENALTY && (tp_is_ball(shape[0]) || tp_is_ball(shape[1])))
        return;
    tp_surroundings of[2];
    for (int side = 0; side < 2; side++)
        of[side] = known ? known[pair->shape[side]] : tp_covers_of(scene, pair->shape[side]);
    for (int side = 0; side < 2; side++)
        rest[side] = tp_rest_beside(scene, shape[side], &of[side], shape[!side], &of[!side]);
}

static tp_touch *fixed_touches(const tp_scene *scene, int contact, const tp_pair *pair, const tp_surroundings *covers,
                               const tp_pose *const pose[2], bool by_height, int *count) {
    const tp_shape *shape[2] = {&scene->model.shapes[pair->shape[0]], &scene->model.shapes[pair->shape[1]]};
    tp_arena *arena = scene->build->arena;
    if (!tp_meet_by_zones(shape[0], shape[1]))
        return (by_height ? tp_touches_by_height : tp_pair_touches)(arena, shape, pose, count);
    tp_analysis_type type = scene->build->plan->analysis.type;
    tp_contact_model in_steps =
        scene->build->plan->analysis.scheme == TP_SCHEME_MOREAU ? TP_RIGID_MIDPOINTS : TP_RIGID_STEPS;
    tp_contact_model model = type == TP_ANALYSIS_FORCES || type == TP_ANALYSIS_ASSEMBLY ? TP_RIGID_INSTANT
                             : type == TP_ANALYSIS_RIGID                                ? TP_RIGID_EVENTS
                             : type != TP_ANALYSIS_PENALTY                              ? in_steps
                             : scene->model.contacts[contact].stiffness                 ? TP_GIVEN_STIFFNESS
                                                                                        : TP_ELASTIC;
    const tp_rest_of_solid *rest[2] = {0};
    find_rests(scene, pair, covers, rest);
    return tp_turned_touches(arena, shape, pose, rest, model, count);
}

/* A search tells this of its own pairs. A scene of one pair has no start. */
static bool require_apart(const tp_scene *scene, int contact, const tp_shape *const shape[2]) {
    if (!scene->state || !tp_meet_by_zones(shape[0], shape[1])) return true;
    const tp_scene_body *initial = scene->details->initial;
    const tp_contact *own = &scene->model.contacts[contact];
    tp_expr are_sunk = tp_turned_are_sunk(
        scene->build->arena, shape, (const tp_pose *[]){&initial[shape[0]->body].pose, &initial[shape[1]->body].pose});
    if (are_sunk)
        tp_require(scene->build, are_sunk, own->origin,
                   "contact '%s': '%s' and '%s' start deep in each other; move them apart", own->name, shape[0]->name,
                   shape[1]->name);
    return are_sunk;
}

/* `covers` is NULL unless it is a scene of one pair. */
static bool add_pair(tp_scene *scene, int contact, const tp_pair *pair, tp_map *plain, const tp_surroundings *covers,
                     tp_scene_point **points) {
    const tp_shape *shape[2] = {&scene->model.shapes[pair->shape[0]], &scene->model.shapes[pair->shape[1]]};
    const tp_pose *pose[2] = {&scene->bodies[shape[0]->body].pose, &scene->bodies[shape[1]->body].pose};
    bool is_searched = scene->groups && tp_is_searched(scene, scene->groups, contact, pair);
    int count = 0;
    tp_touch *touches = is_searched ? tp_add_group(scene, scene->groups, contact, pair, scene->n_points, &count)
                                    : fixed_touches(scene, contact, pair, covers, pose, plain, &count);
    if (!touches || !require_apart(scene, contact, shape)) return false;
    if (plain && count)
        tp_merge_dents(scene, contact, pair, is_searched ? &scene->groups->of[scene->groups->count - 1] : NULL, touches,
                       count);
    tp_proximity proximity = {.near = tp_boolean(scene->build->graph, true)};
    if (!is_searched) proximity = tp_pair_proximity(shape, pose);
    for (int k = 0; k < count; k++) {
        *points = tp_arena_grow(scene->build->arena, *points, (size_t)scene->n_points, sizeof **points);
        if (!*points) return false;
        (*points)[scene->n_points++] = point_of(scene, contact, pair, touches[k], proximity, plain);
    }
    tp_group *group = is_searched && count ? &scene->groups->of[scene->groups->count - 1] : NULL;
    if (group) group->witness = point_of(scene, contact, pair, touches[count], proximity, NULL);
    return tp_graph_status(scene->build->graph, NULL) == TP_OK;
}

static bool make_crowded(tp_scene *scene) {
    tp_arena *arena = scene->build->arena;
    tp_tallies *tallies = TP_TAKE(arena, tp_tallies, 1);
    if (!tallies) return false;
    *tallies = (tp_tallies){TP_TAKE(arena, int, scene->model.n_contacts), TP_TAKE(arena, int, scene->model.n_contacts),
                            TP_TAKE(arena, int, scene->model.n_bodies)};
    scene->tallies = tallies;
    scene->n_points = scene->groups->count = 0;
    return !arena->failed;
}

bool tp_find_points(tp_scene *scene) {
    int *first = TP_TAKE(scene->build->arena, int, scene->model.n_contacts + 1);
    if (!scene->groups) scene->groups = tp_groups_create(scene);
    if (!first || !scene->groups) return false;
    scene->details->first_point = first;
    tp_scene_point *points = TP_TAKE(scene->build->arena, tp_scene_point, 0);
    bool compliant = scene->build->plan->analysis.type == TP_ANALYSIS_PENALTY;
    if (compliant && !scene->details->surroundings && !(scene->details->surroundings = tp_find_surroundings(scene)))
        return false;
    tp_map *plain = compliant ? tp_substitution(scene->build->graph, NULL, NULL) : NULL;
    /* A crowd has no place for inner points, and the search for rest needs every point. */
    bool seeks_rest = scene->build->plan->analysis.starts_at_rest && !scene->build->rest;
    bool stepped =
        scene->build->plan->analysis.type == TP_ANALYSIS_TIMESTEP && !scene->model.n_inner_contacts && !seeks_rest;
    int most = scene->n_velocities > TP_MOST_LANE_VELOCITIES ? MOST_ROW_POINTS : MOST_LANE_POINTS;
    int to_come = 0; /* pairs, each of which has a point at least */
    for (int c = 0; c < scene->model.n_contacts; c++) to_come += scene->model.contacts[c].n_pairs;
    for (int c = 0; c < scene->model.n_contacts; c++) {
        const tp_contact *contact = &scene->model.contacts[c];
        for (int p = 0; p < contact->n_pairs && !(scene->left_out && scene->left_out[c]); p++) {
            if (!add_pair(scene, c, &contact->pairs[p], plain, NULL, &points)) return false;
            if (stepped && scene->n_points + --to_come > most) return make_crowded(scene);
        }
        bool is_inner = c >= scene->model.n_contacts - scene->model.n_inner_contacts;
        if (is_inner && !tp_add_inner_points(scene, c, &points)) return false;
        first[c + 1] = scene->n_points;
    }
    tp_link_siblings(scene->groups);
    scene->points = points;
    return true;
}

tp_scene *tp_scene_of_pair(const tp_scene *whole, const tp_scene_body bodies[2], tp_shape shapes[2],
                           const tp_surroundings *covers, const tp_contact *contact, const tp_touch *slot) {
    static const tp_pair pair = {{0, 1}};
    tp_scene *scene = TP_TAKE(whole->build->arena, tp_scene, 1);
    if (!scene) return NULL;
    for (int side = 0; side < 2; side++) shapes[side].body = side;
    *scene = (tp_scene){.build = whole->build,
                        .model = {.dimensions = whole->model.dimensions,
                                  .n_bodies = 2,
                                  .n_shapes = 2,
                                  .n_contacts = 1,
                                  .shapes = shapes,
                                  .contacts = contact},
                        .bodies = bodies};
    tp_scene_point *points = NULL;
    if (slot) {
        if (!(points = TP_TAKE(whole->build->arena, tp_scene_point, 2))) return NULL;
        tp_proximity always = {.near = tp_boolean(whole->build->graph, true)};
        for (int i = 0; i < 2; i++) points[i] = point_of(scene, 0, &pair, slot[i], always, NULL);
        scene->n_points = 1;
    } else if (!add_pair(scene, 0, &pair, NULL, covers, &points)) {
        return NULL;
    }
    scene->points = points;
    return scene;
}
