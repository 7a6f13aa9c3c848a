/* A ball or a half-space that lies within another shape of its body has no exposed surface, even where the two are
 * flush. It is sunk out of reach once for each row, so the steps pay nothing. A ball that is only partly buried
 * pushes with its whole surface, unless it is in a curved solid. So do ellipsoids, turned shapes, and solids that
 * differ in their rounding. Where that would count one dent twice, the row ends. */
#include "geometry/pair.h"
#include "mechanics/details.h"
#include "mechanics/groups.h"
#include "mechanics/pair_scene.h"

#include <math.h>

/* A buried ball keeps this share of its radius, and a buried half-space goes down so far [m]. */
static const double SHRUNK = 0.5, SUNK = 1;
/* Of up to so many shapes of one body, any may touch if their places are drawn. Of more, they do so only by chance. */
enum { FEW_SHAPES = 16 };
/* Two surfaces run into each other where their normals have this cosine, and a point of one is within the second share
 * of a ball's radius from the other. That is as far as a valley that makes one dent is from its sides. */
static const double ONE_WAY = 0.95, AT_SEAM = 2e-4;

/* A shape in its body's frame, or in the world's if that is fixed. */
typedef struct site {
    const tp_shape *shape;
    int owner; /* its body; -1 for all that are fixed */
    uint64_t role;
    tp_mat rotation;
    tp_vec at, centre; /* the latter of its bound */
    tp_expr radius;    /* of its bound, if it ends */
} site;

static site site_of(const tp_scene *scene, const tp_shape *shape, uint64_t role) {
    tp_shape_bound bound = tp_bound_of_shape(shape);
    site s = {shape,
              shape->body,
              role,
              tp_mat_identity(scene->build->graph),
              shape->at,
              bound.radius ? bound.centre : shape->at,
              bound.radius ? bound.radius : tp_constant(scene->build->graph, INFINITY)};
    if (!scene->model.bodies[shape->body].fixed) return s;
    const tp_pose *pose = &scene->bodies[shape->body].pose;
    s.owner = -1;
    s.rotation = pose->rotation;
    s.at = tp_vec_add(pose->start, tp_mat_vec(s.rotation, s.at));
    s.centre = tp_vec_add(pose->start, tp_mat_vec(s.rotation, s.centre));
    return s;
}

static bool is_ball(const site *s) { return tp_has_surface(s->shape, TP_SURFACE_BALL) && !tp_shape_is_point(s->shape); }
static bool is_flat(const site *s) { return tp_has_surface(s->shape, TP_SURFACE_HALF_SPACE); }
static tp_vec normal_of(const site *s) { return tp_mat_vec(s->rotation, s->shape->direction); }

/* NaN if it depends on the row. */
static double known_distance(tp_vec a, tp_vec b) {
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        if (a.at[i] == b.at[i]) continue;
        double part = tp_is_constant(a.at[i]) && tp_is_constant(b.at[i]) ? a.at[i]->value - b.at[i]->value : NAN;
        sum += part * part;
    }
    return sqrt(sum);
}

/* In numbers, so that a field of pegs adds nothing to the graph. Balls whose places or sizes are drawn apart are flush
 * only by chance. */
static bool may_cover(const site *cover, const site *s) {
    if (cover == s || cover->owner != s->owner || cover->role != s->role) return false;
    if (is_flat(cover) || is_flat(s)) return is_flat(cover);
    double distance = known_distance(cover->centre, s->centre);
    bool is_faceted = tp_has_sides(cover->shape);
    if (!is_faceted && !is_ball(cover)) return false;
    if (isnan(distance) || !tp_is_constant(cover->radius)) return is_faceted || distance == 0;
    return distance < cover->radius->value;
}

/* A mask. */
static tp_expr is_within(tp_arena *arena, const site *s, const site *cover) {
    tp_vec apart = tp_vec_sub(s->at, cover->at);
    if (is_flat(s)) {
        tp_expr flush = tp_like(apart.at[0], TP_FLUSH); /* in radians, and in metres */
        return tp_and(tp_lt(tp_norm(tp_vec_sub(normal_of(s), normal_of(cover))), flush),
                      tp_lt(tp_dot(normal_of(cover), apart), flush));
    }
    tp_expr room = tp_scale(TP_FLUSH - 1, s->radius);
    if (is_flat(cover)) return tp_lt(tp_dot(normal_of(cover), apart), room);
    if (is_ball(cover)) return tp_lt(tp_sub(tp_norm(apart), cover->radius), room);
    tp_plane *sides = TP_TAKE(arena, tp_plane, tp_most_sides(cover->shape));
    tp_vec local = tp_mat_vec(tp_transpose(cover->rotation), apart);
    tp_expr within = tp_boolean(room->graph, true);
    for (int i = sides ? cover->shape->type->sides(cover->shape, sides) : 0; i--;)
        within = tp_and(within, tp_lt(tp_sub(tp_dot(sides[i].normal, local), sides[i].offset), room));
    return within;
}

static tp_shape sunk_if_buried(const tp_scene *scene, const site *sites, const site *s) {
    tp_arena *arena = scene->build->arena;
    tp_shape shape = *s->shape;
    tp_expr buried = tp_boolean(scene->build->graph, false);
    if (!s->role || !(is_ball(s) || is_flat(s))) return shape;
    for (const site *cover = sites; cover < sites + scene->model.n_shapes; cover++) {
        if (!may_cover(cover, s)) continue;
        tp_expr within = is_within(arena, s, cover);
        /* Of two that are the same, the first stays. */
        if (cover > s && cover->shape->type == shape.type) within = tp_and(within, tp_not(is_within(arena, cover, s)));
        buried = tp_or(buried, within);
    }
    if (tp_is_never(buried)) return shape;
    if (is_ball(s))
        shape.radius = tp_select(buried, tp_scale(SHRUNK, shape.radius), shape.radius);
    else
        shape.at = tp_vec_select(buried, tp_vec_fma(tp_like(buried, -SUNK), shape.direction, shape.at), shape.at);
    return shape;
}

bool tp_may_round_a_corner(const tp_scene *scene, const tp_shape *ball, const tp_shape *faceted) {
    site round = site_of(scene, ball, 0), s = site_of(scene, faceted, 0);
    if (!is_ball(&round) || round.owner != s.owner || faceted->rounding) return false;
    if (tp_is_constant(round.radius) && tp_is_constant(s.radius) &&
        known_distance(round.centre, s.centre) > 2 * (round.radius->value + s.radius->value))
        return false;
    for (int i = 0; i < faceted->n_vertices; i++) {
        tp_vec apart = tp_vec_add(tp_vec_sub(s.at, round.at), tp_mat_vec(s.rotation, faceted->vertices[i]));
        if (!tp_is_never(tp_lt(tp_norm(apart), tp_scale(1 + TP_FLUSH, round.radius)))) return true;
    }
    return false;
}

static int owner_of(const tp_scene *scene, int shape) {
    int body = scene->model.shapes[shape].body;
    return scene->model.bodies[body].fixed ? -1 : body;
}

static bool has_few_shapes(const tp_scene *scene, int owner) {
    int count = 0;
    for (int s = 0; s < scene->model.n_shapes && count <= FEW_SHAPES; s++) count += owner_of(scene, s) == owner;
    return count <= FEW_SHAPES;
}

/* Whether some side of `s` parts it from the ball in every row. */
static bool is_parted(const tp_scene *scene, const site *ball, const site *s) {
    tp_vec apart = tp_vec_sub(ball->at, s->at);
    tp_expr room = tp_scale(1 + AT_SEAM, ball->radius);
    if (is_flat(s)) return tp_is_always(tp_gt(tp_dot(normal_of(s), apart), room));
    tp_plane *sides = s->shape->type->sides ? TP_TAKE(scene->build->arena, tp_plane, tp_most_sides(s->shape)) : NULL;
    apart = tp_mat_transposed_vec(s->rotation, apart);
    for (int i = sides ? s->shape->type->sides(s->shape, sides) : 0; i--;)
        if (tp_is_always(tp_gt(tp_sub(tp_dot(sides[i].normal, apart), sides[i].offset), room))) return true;
    return false;
}

static bool may_touch(const tp_scene *scene, const site *ball, const site *s) {
    if (ball->shape == s->shape || !is_ball(ball) || ball->owner != s->owner || tp_shape_is_point(s->shape))
        return false;
    double distance = is_flat(s) ? 0 : known_distance(ball->centre, s->centre);
    bool is_known = !isnan(distance) && tp_is_constant(ball->radius) && tp_is_constant(s->radius);
    if (is_known ? distance > (1 + AT_SEAM) * (ball->radius->value + s->radius->value)
                 : !has_few_shapes(scene, s->owner))
        return false;
    return !is_parted(scene, ball, s);
}

bool tp_may_touch(const tp_scene *scene, int ball, int other) {
    site round = site_of(scene, &scene->model.shapes[ball], 0), s = site_of(scene, &scene->model.shapes[other], 0);
    return may_touch(scene, &round, &s);
}

static bool do_meet(const tp_model *model, int a, int b) {
    for (const tp_contact *c = model->contacts; c < model->contacts + model->n_contacts; c++)
        for (const tp_pair *pair = c->pairs; pair && pair < c->pairs + c->n_pairs; pair++)
            if ((pair->shape[0] == a && pair->shape[1] == b) || (pair->shape[0] == b && pair->shape[1] == a))
                return true;
    return false;
}

static void add_sides(const tp_scene *scene, const site *s, tp_neighbour *n) {
    n->sides = TP_TAKE(scene->build->arena, tp_plane, tp_most_sides(s->shape) + 1);
    if (n->sides && is_flat(s))
        n->sides[n->n_sides++] = (tp_plane){s->shape->direction, tp_like(n->slack, 0)};
    else if (n->sides && s->shape->type->sides)
        n->n_sides = s->shape->type->sides(s->shape, n->sides);
    for (int i = 0; i < n->n_sides; i++) n->sides[i].normal = tp_mat_vec(s->rotation, n->sides[i].normal);
}

static tp_neighbour neighbour_of(const tp_scene *scene, int own, int other) {
    site s = site_of(scene, &scene->model.shapes[other], 0);
    tp_neighbour n = {.at = s.at, .slack = tp_scale(AT_SEAM, is_ball(&s) ? s.radius : scene->model.shapes[own].radius)};
    if (is_ball(&s))
        n.radius = s.radius;
    else
        add_sides(scene, &s, &n);
    return n;
}

static bool is_smooth(const tp_shape *shape) {
    return shape->rounding || shape->meridian || tp_has_surface(shape, TP_SURFACE_ELLIPSOID);
}

static bool has_height(const tp_shape *shape) {
    return !tp_shape_is_point(shape) && !tp_has_surface(shape, TP_SURFACE_HOLLOW) &&
           (shape->type != &tp_convex_type || shape->polyhedron);
}

/* Of two shapes in space, by their bounds. */
static bool may_overlap(const tp_scene *scene, int a, int b) {
    const tp_shape *shapes = scene->model.shapes;
    if (a == b || owner_of(scene, a) != owner_of(scene, b) || !has_height(&shapes[b])) return false;
    site own = site_of(scene, &shapes[a], 0), s = site_of(scene, &shapes[b], 0);
    if (is_flat(&own) || is_flat(&s)) return true;
    double distance = known_distance(own.centre, s.centre);
    if (isnan(distance) || !tp_is_constant(own.radius) || !tp_is_constant(s.radius))
        return has_few_shapes(scene, s.owner);
    return distance < (1 + AT_SEAM) * (own.radius->value + s.radius->value);
}

static tp_neighbour with_shape(const tp_scene *scene, int own, int other, bool is_for_turned) {
    const tp_shape *shape = &scene->model.shapes[other];
    site s = site_of(scene, shape, 0);
    tp_expr size = tp_min(s.radius, site_of(scene, &scene->model.shapes[own], 0).radius);
    tp_neighbour n = {
        .at = s.at, .slack = tp_scale(TP_FLUSH, tp_min(size, tp_like(size, 1))), .is_for_turned = is_for_turned};
    if (is_ball(&s))
        n.radius = s.radius;
    else if (is_flat(&s) || shape->type == &tp_convex_type)
        add_sides(scene, &s, &n);
    if (!(n.shape = TP_TAKE(scene->build->arena, tp_shape, 1))) return n;
    *n.shape = *shape;
    n.shape->n_vertices = 0;
    if (!n.radius && !n.sides) n.shape->axes = tp_mat_mul(s.rotation, shape->axes);
    return n;
}

/* A mask: the point at `place`, with the outward normal `out`, is in or on `n` where that faces the same way. */
static tp_expr runs_into(const tp_neighbour *n, tp_vec place, tp_vec out) {
    tp_vec apart = tp_vec_sub(place, n->at);
    tp_expr one_way = tp_like(n->slack, ONE_WAY);
    if (n->radius)
        return tp_and(tp_lt(tp_norm(apart), tp_add(n->radius, n->slack)),
                      tp_gt(tp_dot(apart, out), tp_mul(one_way, n->radius)));
    tp_expr within = tp_boolean(one_way->graph, true), faces = tp_not(within);
    for (int i = 0; i < n->n_sides; i++) {
        within = tp_and(within, tp_lt(tp_sub(tp_dot(n->sides[i].normal, apart), n->sides[i].offset), n->slack));
        faces = tp_or(faces, tp_gt(tp_dot(n->sides[i].normal, out), one_way));
    }
    return tp_and(within, faces);
}

/* Of a ball, or else of any shape of its region. */
static bool is_beside(const tp_scene *scene, int own, int other) {
    const tp_membership *members = scene->groups->solids->shapes;
    if (members[own].solid < 0) return tp_may_touch(scene, own, other);
    if (members[other].solid >= 0) return false;
    const tp_scene_solid *solid = &scene->groups->solids->of[members[own].solid];
    for (const int *part = solid->shapes; part < solid->shapes + solid->n_parts; part++)
        if (members[*part].region == own && tp_may_touch(scene, other, *part)) return true;
    return false;
}

static bool share_a_partner(const tp_scene *scene, int a, int b) {
    const tp_model *model = &scene->model;
    const uint64_t *roles = scene->details->roles;
    if (!roles[b] || roles[a] == roles[b]) return roles[b] != 0;
    tp_arena scratch = {0};
    unsigned char *met = TP_TAKE(&scratch, unsigned char, model->n_shapes); /* a bit for each of the two */
    bool shares = false;
    scene->build->arena->failed |= !met;
    for (const tp_contact *c = model->contacts; met && c < model->contacts + model->n_contacts; c++)
        for (int i = 0; i < 2 * c->n_pairs && !shares; i++) {
            int own = c->pairs[i / 2].shape[i % 2], partner = c->pairs[i / 2].shape[!(i % 2)];
            met[partner] |= (own == a) | (own == b) << 1;
            shares = met[partner] == 3;
        }
    tp_arena_free(&scratch);
    return shares;
}

/* The same for any two shapes in space. */
static bool is_near(const tp_scene *scene, int own, int other) {
    const tp_membership *members = scene->groups->solids->shapes;
    if (members[own].solid < 0) return may_overlap(scene, own, other);
    const tp_scene_solid *solid = &scene->groups->solids->of[members[own].solid];
    for (const int *part = solid->shapes; part < solid->shapes + solid->n_parts; part++)
        if ((*part == own || members[*part].region == own) && may_overlap(scene, *part, other)) return true;
    return false;
}

static bool has_turned_shapes(const tp_model *model) {
    for (int s = 0; s < model->n_shapes; s++)
        if (model->shapes[s].meridian) return true;
    return false;
}

tp_neighbours_of_shape tp_find_neighbours(const tp_scene *scene, int shape, int partner) {
    tp_neighbours_of_shape found = {0};
    if (!scene->details->may_have_seams) return found;
    const tp_shape *shapes = scene->model.shapes;
    const tp_membership *members = scene->groups->solids->shapes;
    bool meets_turned = partner < 0 ? has_turned_shapes(&scene->model) : shapes[partner].meridian != NULL;
    for (int s = 0; s < scene->model.n_shapes; s++) {
        if (s == shape || owner_of(scene, s) != owner_of(scene, shape)) continue;
        bool is_joined = members[s].solid >= 0 && members[s].solid == members[shape].solid;
        bool by_height = is_joined ? meets_turned : is_smooth(&shapes[s]) || is_smooth(&shapes[shape]);
        if (!(is_joined ? by_height && may_overlap(scene, shape, s)
                        : (by_height ? is_near : is_beside)(scene, shape, s)) ||
            !(partner < 0 ? share_a_partner(scene, shape, s) : do_meet(&scene->model, s, partner)))
            continue;
        tp_neighbour *all = tp_arena_grow(scene->build->arena, found.of, (size_t)found.count, sizeof *all);
        if (!all) break;
        (found.of = all)[found.count++] =
            by_height ? with_shape(scene, shape, s, is_joined) : neighbour_of(scene, shape, s);
    }
    return scene->build->arena->failed ? (tp_neighbours_of_shape){0} : found;
}

static tp_expr is_in_seam_of(const tp_scene *scene, const tp_scene_point *point, int side) {
    const tp_shape *shapes = scene->model.shapes;
    const tp_touch *touch = &point->touch;
    const tp_pose *pose = &scene->bodies[shapes[point->shape[side]].body].pose;
    const tp_pair_side *given = scene->details->sides;
    tp_neighbours_of_shape all = given ? given[point->shape[side]].neighbours
                                       : tp_find_neighbours(scene, point->shape[side], point->shape[!side]);
    tp_expr any = tp_boolean(touch->gap->graph, false);
    if (!all.count) return any;
    tp_vec out = side ? touch->normal : tp_vec_neg(touch->normal);
    tp_vec place = tp_vec_fma(tp_scale(-0.5, touch->gap), out, touch->arm[side]);
    bool is_fixed = owner_of(scene, point->shape[side]) < 0;
    if (is_fixed) place = tp_vec_add(pose->start, place);
    const tp_mat rotation = is_fixed ? tp_mat_identity(any->graph) : pose->rotation;
    for (const tp_neighbour *n = all.of; n < all.of + all.count; n++) {
        if (n->is_for_turned && !shapes[point->shape[!side]].meridian) continue;
        if (n->shape) {
            any = tp_or(any, tp_shares_dent(scene->build->arena, n, touch, tp_mat_transposed_vec(rotation, place),
                                            tp_mat_transposed_vec(rotation, out)));
            continue;
        }
        /* A ball is compared in the world's axes, so that a body of revolution needs no more than its axis. */
        tp_neighbour turned = *n;
        turned.at = tp_mat_vec(rotation, n->at);
        tp_expr runs = n->radius
                           ? runs_into(&turned, place, out)
                           : runs_into(n, tp_mat_transposed_vec(rotation, place), tp_mat_transposed_vec(rotation, out));
        /* A flat meets a faceted neighbour at its corners, which are dents of their own. */
        if (!n->radius && !tp_has_surface(&shapes[point->shape[!side]], TP_SURFACE_BALL))
            runs = tp_and(runs, touch->corner);
        any = tp_or(any, runs);
    }
    return any;
}

tp_expr tp_is_in_seam(const tp_scene *scene, const tp_scene_point *point) {
    if (point->inner) return tp_boolean(point->touch.gap->graph, false);
    return tp_or(is_in_seam_of(scene, point, 0), is_in_seam_of(scene, point, 1));
}

bool tp_sink_buried_shapes(tp_scene *scene) {
    int count = scene->model.n_shapes;
    const uint64_t *roles = scene->details->roles = tp_roles_of_shapes(scene);
    site *sites = TP_TAKE(scene->build->arena, site, count);
    tp_shape *shapes = TP_TAKE(scene->build->arena, tp_shape, count + 1);
    if (!roles || !sites || !shapes) return false;
    for (int i = 0; i < count; i++) sites[i] = site_of(scene, &scene->model.shapes[i], roles[i]);
    for (int i = 0; i < count; i++) shapes[i] = sunk_if_buried(scene, sites, &sites[i]);
    shapes[count] = scene->model.shapes[count]; /* that of the inner contacts */
    bool *seams = &scene->details->may_have_seams;
    bool is_compliant = scene->build->plan->analysis.type == TP_ANALYSIS_PENALTY;
    for (int i = 0; i < count; i++) *seams |= is_compliant && is_smooth(&shapes[i]);
    for (int i = is_compliant ? count : 0; i-- && !*seams;)
        for (int k = sites[i].role && is_ball(&sites[i]) ? count : 0; k-- && !*seams;)
            *seams = sites[k].role && may_touch(scene, &sites[i], &sites[k]);
    scene->model.shapes = shapes;
    return !scene->build->arena->failed;
}
