/* Where a point's dent runs into a neighbour's. With a sphere's or a plane's it merges, and on flush surfaces one of
 * them has it; else the row ends. */
#include "geometry/feature_pair.h"
#include "geometry/merging.h"
#include "geometry/pair.h"
#include "geometry/shapes/box.h"
#include "geometry/turned/meridian.h"
#include "mechanics/details.h"
#include "mechanics/groups.h"
#include "mechanics/neighbours.h"
#include "mechanics/sites.h"

/* A surface that lies lower by this share of the overlap adds 15% to the force. */
static const double IN_DENT = 0.72;
/* It faces the same way if the distance from it grows at this rate, over so many times the nearness that counts. */
static const double ONE_WAY = 0.95, STRIDE = 20;
/* A dent of this share of a ball's radius is half as wide as the ball, which is past any law of a small patch. */
static const double PAST_SMALL_DENTS = 0.15;
/* Flush surfaces are compared so many slacks over a dent, which is 2% of their size. Rounding leaves the second number
 * of a height there, and so hides which is the nearer within the third of a seam. */
static const double OVERHEAD = 2e7, NOISE = 1e-5, WITHIN_NOISE = 1e3;

/* A mask: the neighbour's surface is in the dent at `place`, and faces along `out`. */
static tp_expr shares_dent(tp_arena *arena, const tp_neighbour *n, const tp_touch *touch, tp_vec place, tp_vec out) {
    tp_expr near = tp_fma(tp_like(n->slack, -IN_DENT), tp_min(touch->gap, tp_like(n->slack, 0)), n->slack);
    tp_expr stride = tp_scale(STRIDE, near), height = tp_height_over_neighbour(arena, n, place);
    /* Slices of lines that meet end to end each stand for their own length, so the other must go on underneath. */
    tp_expr other =
        tp_height_over_neighbour(arena, n, tp_vec_fma(touch->is_line ? tp_neg(stride) : stride, out, place));
    tp_expr faces =
        touch->is_line ? tp_lt(other, tp_neg(near)) : tp_gt(tp_sub(other, height), tp_scale(ONE_WAY, stride));
    return tp_and(tp_lt(height, near), faces);
}

/* One of a pair's touches, as the side that has the neighbours sees it. */
typedef struct view {
    const tp_scene *scene;
    const tp_pair *pair;
    const tp_group *group; /* or NULL */
    int index, side;
    tp_touch *touch;
    tp_vec out;       /* of this side */
    tp_mat rotation;  /* from the neighbours' frame */
    tp_vec origin;    /* of that frame, from this side's centre of mass */
    tp_vec to_mate;   /* the other side's centre of mass, likewise */
    tp_neighbour own; /* this side itself, if its points have fences */
} view;

static const tp_shape *shape_of(const view *v, int side) { return &v->scene->model.shapes[v->pair->shape[side]]; }
static const tp_pose *pose_of(const view *v, int side) { return &v->scene->bodies[shape_of(v, side)->body].pose; }

/* What the search has put in the slot. */
static void read_feature(const view *v, int side, tp_local_surface *s) {
    const tp_group *group = v->group;
    tp_compiler *compiler = v->scene->build->compiler;
    int own = side ^ group->is_swapped, first = group->numbers_slot + v->index * group->slot_size;
    if (tp_is_flat(shape_of(v, !side)) || shape_of(v, !side)->type == &tp_socket_type) return;
    tp_expr is_curved = tp_slot(compiler, first + TP_SLOT_IS_CURVED, TP_PER_STEP);
    tp_expr is_under = tp_has_surface(shape_of(v, !side), TP_SURFACE_FACETED)
                           ? tp_slot(compiler, first + TP_SLOT_IS_UNDER, TP_PER_STEP)
                           : s->is_flat;
    s->is_flat = tp_and(tp_not(is_curved), own ? tp_not(is_under) : is_under);
    tp_vec direction = s->line;
    for (int k = 0; k < 3 && group->n_fences == TP_MOST_FENCES; k++)
        direction.at[k] = tp_slot(compiler, first + TP_SLOT_DIRECTIONS + 3 * own + k, TP_PER_STEP);
    s->line = tp_vec_select(is_curved, tp_mat_vec(group->frame[own].rotation, direction), s->line);
}

/* The point of a rounded box on a plane wanders over its corner, whose centre does not. */
static bool is_soft_corner(const view *v, int side) { return shape_of(v, side)->rounding && !v->group; }

static tp_vec centre_of(const view *v, int side) {
    const tp_shape *shape = shape_of(v, side);
    tp_vec at = shape->at;
    if (is_soft_corner(v, side)) {
        tp_vec core = tp_half_core(shape);
        for (int k = 0; k < 3; k++) core.at[k] = tp_scale(v->index >> k & 1 ? 1 : -1, core.at[k]);
        at = tp_vec_add(at, tp_mat_vec(shape->axes, core));
    }
    at = tp_mat_vec(pose_of(v, side)->rotation, at);
    return side == v->side ? at : tp_vec_add(v->to_mate, at);
}

/* Of a cylinder or a capsule under a ball: its flank, a flat, or a dome. A rim counts as its tangent. */
static tp_local_surface surface_of_rod(const view *v, const tp_shape *shape, tp_local_surface s) {
    tp_vec axis = tp_mat_vec(pose_of(v, v->side)->rotation, shape->direction);
    tp_expr cosine = tp_abs(tp_dot(axis, s.normal)), radius = shape->own[TP_TURNED_RADIUS];
    tp_expr is_flank = tp_lt(cosine, tp_like(cosine, TP_FLUSH)), rounding = shape->own[TP_TURNED_ROUNDING];
    tp_vec round = tp_cross(axis, s.normal);
    s.radius = rounding ? tp_select(is_flank, radius, rounding) : radius;
    s.line = tp_vec_select(is_flank, axis, rounding ? tp_vec_scale(tp_inverse(tp_safe_norm(round)), round) : s.line);
    if (rounding) s.is_flat = tp_lt(tp_safe_norm(round), tp_like(cosine, TP_FLUSH));
    s.core =
        tp_vec_fma(tp_fms(tp_like(cosine, 0.5), v->touch->gap, tp_neg(s.radius)), s.normal, v->touch->arm[v->side]);
    return s;
}

static tp_local_surface surface_of(const view *v, int side) {
    const tp_shape *shape = shape_of(v, side);
    tp_expr zero = tp_like(v->touch->gap, 0);
    bool is_hollow = tp_has_surface(shape, TP_SURFACE_HOLLOW);
    tp_local_surface s = {centre_of(v, side),
                          tp_shape_is_round(shape) ? tp_scale(is_hollow ? -1 : 1, shape->radius)
                          : shape->rounding        ? shape->rounding
                                                   : zero,
                          is_hollow,
                          tp_boolean(zero->graph, tp_is_flat(shape)),
                          side == v->side ? v->out : tp_vec_neg(v->out),
                          .line = tp_vec_zero(zero->graph)};
    if (shape->meridian) return surface_of_rod(v, shape, s);
    if (tp_has_surface(shape, TP_SURFACE_ELLIPSOID)) {
        s.ellipsoid = shape;
        s.axes = tp_mat_mul(pose_of(v, side)->rotation, shape->axes);
    }
    if (!tp_has_surface(shape, TP_SURFACE_FACETED) || is_soft_corner(v, side)) return s;
    s.core = tp_vec_fma(tp_fms(tp_like(zero, 0.5), v->touch->gap, tp_neg(s.radius)), s.normal, v->touch->arm[v->side]);
    if (v->group) read_feature(v, side, &s);
    return s;
}

static tp_local_dent dent_of(const view *v) {
    tp_local_dent d = {surface_of(v, v->side), surface_of(v, !v->side), v->out, .depth = tp_neg(v->touch->gap)};
    d.tip = tp_vec_fma(tp_scale(0.5, v->touch->gap), v->out, v->touch->arm[v->side]);
    if (!is_soft_corner(v, 0) && !is_soft_corner(v, 1)) return d;
    d.depth = tp_sub(tp_add(d.own.radius, d.mate.radius), tp_dot(tp_vec_sub(d.mate.core, d.own.core), v->out));
    d.tip = is_soft_corner(v, v->side) ? tp_vec_fma(tp_sub(d.own.radius, d.depth), v->out, d.own.core)
                                       : tp_vec_fma(tp_neg(d.mate.radius), v->out, d.mate.core);
    return d;
}

static tp_local_surface surface_of_neighbour(const view *v, const tp_neighbour *n) {
    tp_expr zero = tp_like(n->slack, 0);
    tp_vec none = tp_vec_zero(zero->graph);
    return (tp_local_surface){tp_vec_add(v->origin, tp_mat_vec(v->rotation, n->at)),
                              n->radius ? n->radius : zero,
                              false,
                              tp_boolean(zero->graph, n->is_floor),
                              n->is_floor ? tp_mat_vec(v->rotation, n->sides[0].normal) : none,
                              .line = none};
}

void tp_scale_share(tp_touch *touch, tp_expr factor) {
    if (!touch->share) {
        touch->share = tp_like(factor, 1);
        touch->share_by_shift = touch->share_by_turn[0] = touch->share_by_turn[1] = tp_vec_zero(factor->graph);
    }
    touch->share = tp_mul(factor, touch->share);
    if (touch->share_by_sinking) touch->share_by_sinking = tp_mul(factor, touch->share_by_sinking);
    touch->share_by_shift = tp_vec_scale(factor, touch->share_by_shift);
    for (int side = 0; side < 2; side++) touch->share_by_turn[side] = tp_vec_scale(factor, touch->share_by_turn[side]);
}

static void multiply_share(const view *v, tp_merged_share own) {
    tp_touch *touch = v->touch;
    tp_expr zero = tp_like(own.value, 0);
    tp_scale_share(touch, tp_like(zero, 1));
    tp_vec sinking = tp_vec_scale(tp_neg(own.by_depth), v->out), by_shift = tp_vec_add(own.by_shift, sinking),
           by_turn[2];
    tp_vec about_own = tp_vec_add(own.by_turn, tp_cross(touch->arm[v->side], sinking));
    by_turn[v->side] = tp_vec_neg(about_own);
    by_turn[!v->side] = tp_vec_sub(about_own, tp_cross(v->to_mate, by_shift));
    touch->share_by_shift = tp_vec_fma(v->side ? touch->share : tp_neg(touch->share), by_shift,
                                       tp_vec_scale(own.value, touch->share_by_shift));
    for (int side = 0; side < 2; side++)
        touch->share_by_turn[side] =
            tp_vec_fma(touch->share, by_turn[side], tp_vec_scale(own.value, touch->share_by_turn[side]));
    touch->share_by_sinking =
        tp_fma(own.value, touch->share_by_sinking ? touch->share_by_sinking : zero, tp_mul(touch->share, own.by_depth));
    touch->share = tp_mul(own.value, touch->share);
}

/* Whether a side is made of what tp_local_surface describes. */
static bool is_plain(const view *v, int side) {
    const tp_shape *shape = shape_of(v, side);
    if (tp_has_surface(shape, TP_SURFACE_ELLIPSOID)) return side != v->side;
    if (shape->meridian) return side == v->side && shape->type != &tp_revolved_type && tp_is_ball(shape_of(v, !side));
    return !v->touch->room && !tp_has_surface(shape, TP_SURFACE_POCKET);
}

/* Only such a point has the whole of its dent right up to a seam, so that the neighbour's can take over there. A slot's
 * share fades near an edge, so it may only leave its dent to a turned shape, whose balance of energy watches both. */
static bool can_hand_over(const view *v, const tp_neighbour *n) {
    const tp_shape *mate = shape_of(v, !v->side);
    if (v->scene->model.dimensions == 2) return false;
    if (v->group) return tp_is_ball(mate) && n->shape && n->shape->meridian && v->scene->state;
    return v->touch->is_fenced || tp_is_ball(mate) || tp_has_surface(mate, TP_SURFACE_ELLIPSOID);
}

/* Masks: the neighbour is flush beside the dent at `place`, or under it; and the dent is the neighbour's. It is that of
 * the part that is nearer to a ball's centre, or to a place over an edge. A turned shape's other points go on past a
 * seam, and there it is that of the part that they are on. */
static tp_expr is_flush(const view *v, const tp_neighbour *n, tp_vec place, tp_vec out, tp_expr *is_taken) {
    tp_arena *arena = v->scene->build->arena;
    const tp_shape *mate = shape_of(v, !v->side);
    tp_expr over = tp_is_ball(mate) ? tp_add(mate->radius, v->touch->gap) : tp_scale(OVERHEAD, n->slack);
    tp_vec above = tp_vec_fma(over, out, place);
    tp_expr height = tp_height_over_neighbour(arena, n, place);
    tp_expr lead = tp_sub(tp_height_over_neighbour(arena, n, above), over), noise = tp_scale(NOISE, n->slack);
    tp_expr is_on = tp_and(tp_gt(height, tp_neg(n->slack)), tp_gt(lead, tp_scale(ONE_WAY - 1, over)));
    is_on = tp_and(is_on, tp_lt(height, tp_scale(tp_is_ball(mate) ? WITHIN_NOISE : 1, n->slack)));
    tp_expr leads = tp_is_positive(n->leads), tie = tp_select(leads, noise, tp_neg(noise)), yields = tp_lt(lead, tie);
    if (v->touch->is_fenced && !n->radius) {
        if (tp_is_ball(mate)) {
            yields = tp_lt(lead, tp_add(tie, tp_sub(tp_height_over_neighbour(arena, &v->own, above), over)));
        } else {
            yields = tp_or(leads, tp_ge(tp_height_over_neighbour(arena, &v->own, place), n->slack));
            is_on = tp_and(is_on, tp_gt(lead, tp_neg(n->slack)));
        }
    }
    *is_taken = tp_and(is_on, yields);
    if (n->radius) return is_on; /* its dent goes on under the other surface */
    return tp_or(is_on, tp_and(tp_gt(lead, tp_neg(n->slack)), tp_lt(lead, tp_scale(0.5, height))));
}

/* Gives a mask: the dent is the neighbour's. */
static tp_expr check_seam(const view *v, const tp_neighbour *n, tp_expr is_met) {
    tp_touch *touch = v->touch;
    tp_expr is_taken = tp_boolean(is_met->graph, false);
    if (n->is_for_turned ? !touch->is_fenced : n->is_floor && touch->room) return is_taken;
    tp_vec place = tp_vec_sub(tp_vec_fma(tp_scale(-0.5, touch->gap), v->out, touch->arm[v->side]), v->origin);
    tp_neighbour turned = *n;
    tp_mat back = tp_transpose(v->rotation);
    if (n->radius) { /* in the world's axes, so that a body of revolution needs no more than its axis */
        turned.at = tp_mat_vec(v->rotation, n->at);
        back = tp_mat_identity(is_met->graph);
    }
    place = tp_mat_vec(back, place);
    tp_vec out = tp_mat_vec(back, v->out);
    tp_expr spans = tp_and(is_met, shares_dent(v->scene->build->arena, &turned, touch, place, out));
    if (can_hand_over(v, n)) spans = tp_and(spans, tp_not(is_flush(v, &turned, place, out, &is_taken)));
    touch->is_miscounted = touch->is_miscounted ? tp_or(touch->is_miscounted, spans) : spans;
    return tp_and(is_met, is_taken);
}

/* The point stays closed, and so has its history when the dent comes back. */
static void give_up_dent(const view *v, tp_expr is_taken) {
    tp_touch *touch = v->touch;
    if (tp_is_never(is_taken)) return;
    tp_scale_share(touch, tp_number(tp_not(is_taken)));
    touch->exists = tp_and(touch->exists, tp_not(is_taken));
}

/* A mask: the slot's face has a valley with a half-space, whose fence gives up the ridge already. */
static tp_expr has_floor_fence(const view *v) {
    tp_compiler *compiler = v->scene->build->compiler;
    tp_expr any = tp_boolean(v->scene->build->graph, false);
    for (int i = 0; v->group && i < v->group->n_fences; i++) {
        int first = v->group->numbers_slot + v->index * v->group->slot_size, fence = first + tp_slot_size(i);
        tp_expr is_written =
            tp_slot(compiler, first + (i < 2 ? TP_SLOT_HAS_FENCES : TP_SLOT_HAS_MORE_FENCES), TP_PER_STEP);
        any = tp_or(any,
                    tp_and(is_written, tp_and(tp_is_negative(tp_slot(compiler, fence + TP_FENCE_RAMP, TP_PER_STEP)),
                                              tp_is_positive(tp_slot(compiler, fence + TP_FENCE_SLOPE, TP_PER_STEP)))));
    }
    return any;
}

/* Two balls' dents in a plane cannot merge until one is as deep as their crease lies under a plane that touches both.
 * Where that is past small dents in every row, the row ends there, which costs far less than shares. Gives whether. */
static bool check_deep_crease(const view *v, const tp_neighbour *n, tp_expr is_met) {
    const tp_shape *own = shape_of(v, v->side);
    if (!n->radius || !tp_is_ball(own) || !tp_is_flat(shape_of(v, !v->side))) return false;
    tp_expr R = own->radius, r = n->radius, one = tp_like(r, 1);
    tp_vec between = tp_vec_sub(n->at, tp_site_of_shape(v->scene, own).at);
    tp_expr apart = tp_norm(between);
    tp_expr along = tp_div(tp_add(tp_square(apart), tp_sub(tp_square(R), tp_square(r))), tp_scale(2, apart));
    tp_expr across = tp_sqrt(tp_sub(tp_square(R), tp_square(along))), cosine = tp_div(tp_sub(R, r), apart);
    tp_expr height = tp_fma(along, cosine, tp_mul(across, tp_sqrt(tp_sub(one, tp_square(cosine)))));
    if (!tp_is_always(tp_gt(tp_sub(R, height), tp_scale(PAST_SMALL_DENTS, tp_min(R, r))))) return false;
    tp_touch *touch = v->touch;
    tp_expr lead = tp_add(tp_dot(tp_mat_vec(v->rotation, between), v->out), tp_sub(r, R));
    tp_expr spans = tp_and(is_met, tp_lt(touch->gap, tp_min(tp_sub(height, R), lead)));
    touch->is_miscounted = touch->is_miscounted ? tp_or(touch->is_miscounted, spans) : spans;
    return true;
}

/* `each` has room for a share beside each neighbour. */
static void merge_at(const view *v, tp_expr exponent, tp_merged_share *each) {
    const tp_surroundings *own = &v->scene->details->surroundings[v->pair->shape[v->side]];
    const tp_surroundings *mate = &v->scene->details->surroundings[v->pair->shape[!v->side]];
    int count = 0;
    tp_expr is_taken = tp_boolean(exponent->graph, false);
    for (const tp_neighbour *n = own->neighbours; n < own->neighbours + own->n_neighbours; n++) {
        tp_expr is_met = tp_is_met_by(mate, n);
        if (tp_is_never(is_met) || check_deep_crease(v, n, is_met)) continue;
        if (!(n->radius || n->is_floor) || !is_plain(v, 0) || !is_plain(v, 1)) {
            is_taken = tp_or(is_taken, check_seam(v, n, is_met));
            continue;
        }
        const tp_shape *shape = shape_of(v, v->side);
        if (n->is_floor && v->group && v->group->has_saddles && !shape->rounding) /* those merge the dents */
            is_met = tp_and(is_met, tp_not(v->group->is_round));
        if (tp_is_never(is_met)) continue;
        if (n->is_floor) is_met = tp_and(is_met, tp_not(has_floor_fence(v)));
        tp_local_dent dent = dent_of(v);
        tp_local_surface other = surface_of_neighbour(v, n);
        each[count++] = tp_share_beside(&dent, &other, tp_is_flat(shape) ? n->is_floor : tp_is_ball(shape), is_met,
                                        tp_neg(v->touch->gap), exponent);
    }
    if (count) multiply_share(v, tp_share_among(each, count));
    give_up_dent(v, is_taken);
}

void tp_merge_dents(const tp_scene *scene, int contact, const tp_pair *pair, const tp_group *group, tp_touch *touches,
                    int count) {
    for (int side = 0; side < 2; side++) {
        int most = scene->details->surroundings[pair->shape[side]].n_neighbours;
        tp_merged_share *each = most ? TP_TAKE(scene->build->arena, tp_merged_share, most) : NULL;
        if (!each) continue;
        view v = {scene, pair, group, .side = side};
        const tp_pose *pose = pose_of(&v, side);
        bool is_fixed = scene->model.bodies[shape_of(&v, side)->body].fixed;
        v.rotation = is_fixed ? tp_mat_identity(scene->build->graph) : pose->rotation;
        v.origin = is_fixed ? tp_vec_neg(pose->start) : tp_vec_zero(scene->build->graph);
        v.to_mate = tp_displacement_vec(tp_displacement_between(pose, pose_of(&v, !side)));
        if (count && touches->is_fenced) v.own = tp_surface_of_shape(scene, shape_of(&v, side));
        for (v.index = 0; v.index < count; v.index++) {
            v.touch = &touches[v.index];
            v.out = side ? v.touch->normal : tp_vec_neg(v.touch->normal);
            merge_at(&v, scene->model.contacts[contact].exponent, each);
        }
    }
}
