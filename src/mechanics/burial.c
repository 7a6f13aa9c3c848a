/* A ball or a half-space that lies within another shape of its body has no exposed surface, even where the two are
 * flush. It is sunk out of reach once for each row, so the steps pay nothing. One that is only partly buried is left
 * to seams.c. */
#include "geometry/pair.h"
#include "mechanics/details.h"
#include "mechanics/sites.h"

#include <math.h>

/* A buried ball keeps this share of its radius, and a buried half-space goes down so far [m]. */
static const double SHRUNK = 0.5, SUNK = 1;

typedef tp_shape_site site;

site tp_site_of_shape(const tp_scene *scene, const tp_shape *shape) {
    tp_shape_bound bound = tp_bound_of_shape(shape);
    site s = {shape,
              shape->body,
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

double tp_known_distance(tp_vec a, tp_vec b) {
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
    if (cover == s || cover->owner != s->owner) return false;
    if (tp_is_flat(cover->shape) || tp_is_flat(s->shape)) return tp_is_flat(cover->shape);
    double distance = tp_known_distance(cover->centre, s->centre);
    bool is_faceted = tp_has_sides(cover->shape);
    if (!is_faceted && !tp_is_ball(cover->shape)) return false;
    if (isnan(distance) || !tp_is_constant(cover->radius)) return is_faceted || distance == 0;
    return distance < cover->radius->value;
}

/* A mask. */
static tp_expr is_within(tp_arena *arena, const site *s, const site *cover) {
    tp_vec apart = tp_vec_sub(s->at, cover->at);
    if (tp_is_flat(s->shape)) {
        tp_expr flush = tp_like(apart.at[0], TP_FLUSH); /* in radians, and in metres */
        return tp_and(tp_lt(tp_norm(tp_vec_sub(tp_normal_at_site(s), tp_normal_at_site(cover))), flush),
                      tp_lt(tp_dot(tp_normal_at_site(cover), apart), flush));
    }
    tp_expr room = tp_scale(TP_FLUSH - 1, s->radius);
    if (tp_is_flat(cover->shape)) return tp_lt(tp_dot(tp_normal_at_site(cover), apart), room);
    if (tp_is_ball(cover->shape)) return tp_lt(tp_sub(tp_norm(apart), cover->radius), room);
    tp_plane *sides = TP_TAKE(arena, tp_plane, tp_most_sides(cover->shape));
    tp_vec local = tp_mat_vec(tp_transpose(cover->rotation), apart);
    tp_expr within = tp_boolean(room->graph, true);
    for (int i = sides ? cover->shape->type->sides(cover->shape, sides) : 0; i--;)
        within = tp_and(within, tp_lt(tp_sub(tp_dot(sides[i].normal, local), sides[i].offset), room));
    return within;
}

static tp_shape sunk_if_buried(const tp_scene *scene, const site *sites, const uint64_t *roles, const site *s) {
    tp_arena *arena = scene->build->arena;
    tp_shape shape = *s->shape;
    tp_expr buried = tp_boolean(scene->build->graph, false);
    if (!roles[s - sites] || !(tp_is_ball(s->shape) || tp_is_flat(s->shape))) return shape;
    for (const site *cover = sites; cover < sites + scene->model.n_shapes; cover++) {
        if (roles[cover - sites] != roles[s - sites] || !may_cover(cover, s)) continue;
        tp_expr within = is_within(arena, s, cover);
        /* Of two that are the same, the first stays. */
        if (cover > s && cover->shape->type == shape.type) within = tp_and(within, tp_not(is_within(arena, cover, s)));
        buried = tp_or(buried, within);
    }
    if (tp_is_never(buried)) return shape;
    if (tp_is_ball(s->shape))
        shape.radius = tp_select(buried, tp_scale(SHRUNK, shape.radius), shape.radius);
    else
        shape.at = tp_vec_select(buried, tp_vec_fma(tp_like(buried, -SUNK), shape.direction, shape.at), shape.at);
    return shape;
}

bool tp_may_round_a_corner(const tp_scene *scene, const tp_shape *ball, const tp_shape *faceted) {
    site round = tp_site_of_shape(scene, ball), s = tp_site_of_shape(scene, faceted);
    if (!tp_is_ball(ball) || round.owner != s.owner || faceted->rounding) return false;
    if (tp_is_constant(round.radius) && tp_is_constant(s.radius) &&
        tp_known_distance(round.centre, s.centre) > 2 * (round.radius->value + s.radius->value))
        return false;
    for (int i = 0; i < faceted->n_vertices; i++) {
        tp_vec apart = tp_vec_add(tp_vec_sub(s.at, round.at), tp_mat_vec(s.rotation, faceted->vertices[i]));
        if (!tp_is_never(tp_lt(tp_norm(apart), tp_scale(1 + TP_FLUSH, round.radius)))) return true;
    }
    return false;
}

bool tp_sink_buried_shapes(tp_scene *scene) {
    int count = scene->model.n_shapes;
    const uint64_t *roles = tp_roles_of_shapes(scene);
    site *sites = TP_TAKE(scene->build->arena, site, count);
    tp_shape *shapes = TP_TAKE(scene->build->arena, tp_shape, count + 1);
    if (!roles || !sites || !shapes) return false;
    for (int i = 0; i < count; i++) sites[i] = tp_site_of_shape(scene, &scene->model.shapes[i]);
    for (int i = 0; i < count; i++) shapes[i] = sunk_if_buried(scene, sites, roles, &sites[i]);
    shapes[count] = scene->model.shapes[count]; /* that of the inner contacts */
    scene->model.shapes = shapes;
    return !scene->build->arena->failed;
}
