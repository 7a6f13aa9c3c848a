/* How far a place is from a shape's neighbours. */
#include "geometry/pair.h"
#include "geometry/shapes/box.h"
#include "geometry/turned/turned.h"
#include "mechanics/neighbours.h"
#include "mechanics/sites.h"

static tp_expr height_over_box(const tp_shape *box, tp_vec p) {
    tp_expr zero = tp_like(p.at[0], 0), rounding = box->rounding ? box->rounding : zero, inside = NULL;
    for (int k = 0; k < 3; k++) {
        tp_expr past = tp_sub(tp_abs(p.at[k]), tp_sub(tp_scale(0.5, tp_box_size(box).at[k]), rounding));
        inside = k ? tp_max(past, inside) : past;
        p.at[k] = tp_max(past, zero);
    }
    return tp_sub(tp_add(tp_safe_norm(p), tp_min(inside, zero)), rounding);
}

/* One step of Newton's method on |p / radii| = 1. */
static tp_expr height_over_ellipsoid(const tp_shape *ellipsoid, tp_vec p) {
    tp_vec slope;
    for (int k = 0; k < 3; k++) {
        p.at[k] = tp_div(p.at[k], ellipsoid->own[k]);
        slope.at[k] = tp_div(p.at[k], ellipsoid->own[k]);
    }
    tp_expr size = tp_safe_norm(p);
    return tp_div(tp_mul(size, tp_offset(size, -1)), tp_safe_norm(slope));
}

tp_expr tp_height_over_neighbour(tp_arena *arena, const tp_neighbour *n, tp_vec place) {
    tp_vec apart = tp_vec_sub(place, n->at);
    if (n->radius) return tp_sub(tp_safe_norm(apart), n->radius);
    tp_expr most = NULL;
    for (int i = 0; i < n->n_sides; i++) {
        tp_expr own = tp_sub(tp_dot(n->sides[i].normal, apart), n->sides[i].offset);
        most = i ? tp_max(own, most) : own;
    }
    if (most) return most;
    if (!n->shape) return tp_like(place.at[0], 1);
    if (tp_has_surface(n->shape, TP_SURFACE_HOLLOW)) return tp_sub(n->shape->radius, tp_safe_norm(apart));
    apart = tp_mat_transposed_vec(n->shape->axes, apart);
    if (n->catalogue) return tp_height_over_core(n->catalogue, apart, &(tp_vec){0});
    if (!n->shape->meridian)
        return (n->shape->type == &tp_box_type ? height_over_box : height_over_ellipsoid)(n->shape, apart);
    tp_expr height = tp_height_over_turned(arena, n->shape, apart);
    return height ? height : tp_like(place.at[0], 1);
}

tp_expr tp_is_met_by(const tp_surroundings *mate, const tp_neighbour *n) {
    tp_expr is_met = tp_boolean(n->index->graph, true);
    for (int i = 0; i < mate->n_strangers; i++) is_met = tp_and(is_met, tp_ne(mate->strangers[i], n->index));
    return is_met;
}

typedef struct rest {
    tp_rest_of_solid solid;
    tp_arena *arena;
    tp_surroundings own, mate;
    tp_mat axes; /* from the shape's own to its neighbours' frame */
    tp_vec at;
    bool meets_ball; /* whose dent merges with one in a neighbouring ball */
} rest;

static tp_expr height_over_rest(const void *context, tp_vec place) {
    const rest *r = context;
    tp_expr least = tp_like(place.at[0], 1);
    place = tp_vec_add(r->at, tp_mat_vec(r->axes, place));
    for (const tp_neighbour *n = r->own.neighbours; n < r->own.neighbours + r->own.n_neighbours; n++) {
        if (n->radius && r->meets_ball) continue;
        tp_expr height = tp_sub(tp_height_over_neighbour(r->arena, n, place), n->slack);
        least = tp_select(tp_is_met_by(&r->mate, n), tp_min(height, least), least);
    }
    return least;
}

const tp_rest_of_solid *tp_rest_beside(const tp_scene *scene, const tp_shape *shape, const tp_surroundings *own,
                                       const tp_shape *mate, const tp_surroundings *of_mate) {
    if (!own->n_neighbours || !(shape->meridian || tp_has_surface(shape, TP_SURFACE_FACETED))) return NULL;
    rest *r = TP_TAKE(scene->build->arena, rest, 1);
    if (!r) return NULL;
    *r = (rest){{r, height_over_rest},
                scene->build->arena,
                *own,
                *of_mate,
                shape->axes,
                shape->at,
                shape->type != &tp_revolved_type && tp_is_ball(mate)};
    const tp_pose *pose = &scene->bodies[shape->body].pose;
    if (own->is_in_world) {
        r->axes = tp_mat_mul(pose->rotation, r->axes);
        r->at = tp_vec_add(pose->start, tp_mat_vec(pose->rotation, r->at));
    }
    return &r->solid;
}
