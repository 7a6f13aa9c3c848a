/* A valley between two lines or planes of a solid. They have no fences, and a point on each needs no search. It has the
 * share that it would on a face. */
#include "geometry/slot_parts.h"
#include "geometry/valley.h"
#include "mechanics/details.h"
#include "mechanics/pair_scene.h"

/* A ridge that is this share of the dent deep adds 15% to the force, if it is not given up. */
static const double IN_DENT = 0.4;
/* The product of the shares at two valleys is a fifth too low once each is below the first. A point with less than the
 * second in all has no part in the dent. */
static const double IN_PIT = 0.75, NO_SHARE = 0.01;
/* The distance to a valley that is too steep or flush in this row [m]. */
static const double OUT_OF_REACH = 1e6;

static bool is_flat(const tp_scene *scene, int shape) {
    return tp_has_surface(&scene->model.shapes[shape], TP_SURFACE_HALF_SPACE);
}
static bool is_fixed(const tp_scene *scene, int shape) {
    return scene->model.bodies[scene->model.shapes[shape].body].fixed;
}

static tp_plane plane_of(const tp_scene *scene, int index) {
    const tp_shape *shape = &scene->model.shapes[index];
    const tp_pose *pose = &scene->bodies[shape->body].pose;
    tp_plane plane = {shape->direction, tp_dot(shape->direction, shape->at)};
    if (!is_fixed(scene, index)) return plane;
    plane.normal = tp_mat_vec(pose->rotation, plane.normal);
    plane.offset = tp_add(plane.offset, tp_dot(plane.normal, pose->start));
    return plane;
}

static bool meets_as_well(const tp_scene *scene, int own, int other, int partner) {
    const tp_model *model = &scene->model;
    tp_arena scratch = {0};
    unsigned char *met = TP_TAKE(&scratch, unsigned char, model->n_shapes); /* a bit for each of the two */
    bool meets = met != NULL;
    scene->build->arena->failed |= !met;
    for (const tp_contact *c = model->contacts; met && c < model->contacts + model->n_contacts; c++)
        for (int i = 0; i < 2 * c->n_pairs; i++) {
            int shape = c->pairs[i / 2].shape[i % 2];
            met[c->pairs[i / 2].shape[!(i % 2)]] |= (shape == own) | (shape == other) << 1;
        }
    for (int s = 0; meets && s < model->n_shapes; s++) meets = met[s] != 1 || (partner >= 0 && s != partner);
    tp_arena_free(&scratch);
    return meets;
}

tp_flat_valleys tp_find_flat_valleys(const tp_scene *scene, int shape, int partner) {
    tp_flat_valleys found = {0};
    const tp_shape *shapes = scene->model.shapes;
    for (int s = 0; is_flat(scene, shape) && s < scene->model.n_shapes; s++) {
        if (s == shape || !is_flat(scene, s)) continue;
        if (shapes[s].body != shapes[shape].body && !(is_fixed(scene, s) && is_fixed(scene, shape))) continue;
        tp_plane own = plane_of(scene, shape), other = plane_of(scene, s);
        tp_expr cosine = tp_dot(own.normal, other.normal), one = tp_like(cosine, 1), zero = tp_like(cosine, 0);
        tp_vec across = tp_vec_fma(tp_neg(cosine), own.normal, other.normal);
        tp_expr sine = tp_safe_norm(across);
        tp_expr merges = tp_and(tp_gt(cosine, tp_like(one, cos(TP_SHARP_VALLEY + TP_SHARP_VALLEY_RAMP))),
                                tp_gt(sine, tp_like(one, TP_FLUSH)));
        if (tp_is_never(merges) || !meets_as_well(scene, shape, s, partner)) continue;
        tp_flat_valley *all = tp_arena_grow(scene->build->arena, found.of, (size_t)found.count, sizeof *all);
        if (!all) return (tp_flat_valleys){0};
        tp_expr per_sine = tp_select(merges, tp_inverse(sine), zero);
        (found.of = all)[found.count++] =
            (tp_flat_valley){tp_vec_scale(per_sine, across),
                             tp_select(merges, tp_mul(per_sine, tp_fma(cosine, own.offset, tp_neg(other.offset))),
                                       tp_like(one, OUT_OF_REACH)),
                             tp_select(merges, tp_div(sine, tp_add(one, cosine)), one)};
    }
    return found;
}

/* A valley, as a point on the flat of side `flat` sees it. Vectors are in the world's axes. */
typedef struct view {
    tp_vec normal, inward;
    tp_expr way, opening;
} view;

static view view_of(const tp_scene *scene, const tp_pair *pair, int flat, const tp_touch *touch,
                    const tp_flat_valley *valley) {
    const tp_pose *pose = &scene->bodies[scene->model.shapes[pair->shape[flat]].body].pose;
    view v = {flat ? touch->normal : tp_vec_neg(touch->normal), valley->inward, valley->offset, valley->opening};
    if (is_fixed(scene, pair->shape[flat]))
        v.way = tp_add(v.way, tp_dot(v.inward, pose->start));
    else
        v.inward = tp_mat_vec(pose->rotation, v.inward);
    v.way = tp_add(v.way, tp_dot(v.inward, touch->base[flat]));
    return v;
}

/* Multiplies the touch's share by the valley's, and gives that. */
static tp_expr share_at(const view *v, int flat, tp_expr radius, tp_touch *touch) {
    tp_expr zero = tp_like(radius, 0), one = tp_like(radius, 1);
    tp_vec own =
        tp_vec_when(tp_is_near_valley(v->opening, radius, touch->gap, v->way),
                    tp_valley_share(tp_neg(v->opening), radius, touch->gap, v->way, NULL), tp_vec_of(one, zero, zero));
    if (!touch->share) {
        touch->share = one;
        touch->share_by_shift = touch->share_by_turn[0] = touch->share_by_turn[1] = tp_vec_zero(zero->graph);
    }
    tp_vec gradient = tp_vec_fma(own.at[1], v->inward, tp_vec_scale(tp_neg(own.at[2]), v->normal));
    gradient = tp_vec_scale(flat ? touch->share : tp_neg(touch->share), gradient);
    touch->share_by_shift = tp_vec_fma(own.at[0], touch->share_by_shift, gradient);
    for (int side = 0; side < 2; side++)
        touch->share_by_turn[side] = tp_vec_fma(own.at[0], touch->share_by_turn[side],
                                                tp_cross(touch->base[side], side ? tp_vec_neg(gradient) : gradient));
    touch->share_by_sinking = tp_fma(own.at[0], touch->share_by_sinking ? touch->share_by_sinking : zero,
                                     tp_mul(touch->share, tp_fms(v->opening, own.at[1], own.at[2])));
    touch->share = tp_mul(own.at[0], touch->share);
    return own.at[0];
}

static tp_expr is_in_pit_after_sharing(const tp_scene *scene, const tp_pair *pair, int flat, tp_flat_valleys all,
                                       tp_touch *touch) {
    const tp_shape *mate = &scene->model.shapes[pair->shape[!flat]];
    tp_expr never = tp_boolean(touch->gap->graph, false), once = never, twice = never;
    tp_expr radius = tp_has_surface(mate, TP_SURFACE_BALL) ? mate->radius : tp_like(touch->gap, 0);
    for (int i = 0; i < all.count; i++) {
        view v = view_of(scene, pair, flat, touch, &all.of[i]);
        tp_expr cuts = tp_lt(share_at(&v, flat, radius, touch), tp_like(radius, IN_PIT));
        twice = tp_or(twice, tp_and(once, cuts));
        once = tp_or(once, cuts);
    }
    return tp_and(twice, tp_gt(touch->share, tp_like(radius, NO_SHARE)));
}

/* The radius of curvature of an ellipsoid's outline, seen along the valley. */
static tp_expr radius_across(const tp_scene *scene, const tp_shape *mate, const view *v) {
    tp_mat axes = tp_mat_mul(scene->bodies[mate->body].pose.rotation, mate->axes);
    tp_vec normal = tp_mat_transposed_vec(axes, v->normal), along = tp_mat_transposed_vec(axes, v->inward);
    for (int k = 0; k < 3; k++) {
        normal.at[k] = tp_mul(mate->own[k], normal.at[k]);
        along.at[k] = tp_mul(mate->own[k], along.at[k]);
    }
    tp_vec across = tp_cross(normal, along);
    tp_expr reach = tp_safe_norm(normal);
    return tp_div(tp_dot(across, across), tp_mul(reach, tp_square(reach)));
}

/* A mask. The point of an ellipsoid or a rounded corner wanders over it, and has no share. */
static tp_expr spans_valley(const tp_scene *scene, const tp_pair *pair, int flat, tp_flat_valleys all,
                            const tp_touch *touch) {
    const tp_shape *mate = &scene->model.shapes[pair->shape[!flat]];
    tp_expr any = tp_boolean(touch->gap->graph, false), zero = tp_like(touch->gap, 0), depth = tp_neg(touch->gap);
    for (int i = 0; i < all.count; i++) {
        view v = view_of(scene, pair, flat, touch, &all.of[i]);
        tp_expr radius = mate->rounding ? mate->rounding : radius_across(scene, mate, &v);
        tp_expr sine = tp_div(tp_scale(2, v.opening), tp_offset(tp_square(v.opening), 1));
        tp_expr deepest = tp_fma(sine, tp_max(tp_sub(tp_mul(v.opening, radius), v.way), zero), depth);
        tp_expr spare = tp_sub(depth, tp_scale(IN_DENT, deepest)), room = tp_mul(tp_scale(2, radius), spare);
        any = tp_or(any, tp_and(tp_is_positive(spare), tp_le(tp_square(tp_max(v.way, zero)), room)));
    }
    return any;
}

/* Outlines meet flats by their contours, and turned shapes have their seams. */
void tp_share_at_flat_valleys(const tp_scene *scene, const tp_pair *pair, tp_touch *touches, int count) {
    int flat = is_flat(scene, pair->shape[1]);
    const tp_shape *mate = &scene->model.shapes[pair->shape[!flat]];
    if (!count || !is_flat(scene, pair->shape[flat]) || touches[0].room || mate->meridian) return;
    const tp_pair_side *given = scene->details->sides;
    tp_flat_valleys all =
        given ? given[pair->shape[flat]].valleys : tp_find_flat_valleys(scene, pair->shape[flat], pair->shape[!flat]);
    bool wanders = mate->rounding || tp_has_surface(mate, TP_SURFACE_ELLIPSOID);
    for (tp_touch *touch = touches; all.count && touch < touches + count; touch++)
        touch->is_miscounted = wanders ? spans_valley(scene, pair, flat, all, touch)
                                       : is_in_pit_after_sharing(scene, pair, flat, all, touch);
}
