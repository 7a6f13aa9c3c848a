/* The anchor of an increment, and the bodies' ways from there. All are exactly 0 at the anchor. */
#include "equilibrium/writer.h"

#include "mechanics/lengths.h"

static tp_expr change_of(const tp_rest_writer *w, int position) {
    int anchor = tp_give(w, w->out->start, w->scene->initial_state[position]);
    tp_commit_where(w, w->out->anchors, anchor, w->scene->state[position]);
    return tp_sub(w->scene->state[position], tp_held(w, anchor));
}

static void follow_turn(const tp_rest_writer *w, const tp_scene_body *body, tp_quat *turn) {
    if (w->scene->model.dimensions == 2) {
        tp_expr angle = w->way[body->velocity[5]] = change_of(w, body->rotation);
        *turn = tp_quat_about(tp_vec_constant(w->build->graph, 0, 0, 1), angle);
        return;
    }
    tp_expr change[4];
    for (int k = 0; k < 4; k++) change[k] = change_of(w, body->rotation + k);
    /* q q0* = 1 + (q - q0) q0*, whose vector part is also that of (q - q0) q*. */
    tp_quat part = tp_quat_mul(tp_quat_of(change), tp_quat_conjugate(body->orientation));
    *turn = (tp_quat){tp_sub(tp_like(w->zero, 1), part.w), part.v};
    tp_expr sine = tp_positive_norm(turn->v), factor = tp_div(tp_scale(2, tp_atan2(sine, turn->w)), sine);
    for (int k = 0; k < 3; k++) w->way[body->velocity[3 + k]] = tp_mul(factor, turn->v.at[k]);
}

bool tp_write_anchor(tp_rest_writer *w) {
    const tp_scene *scene = w->scene;
    w->way = TP_TAKE(w->build->arena, tp_expr, scene->n_velocities);
    w->turns = TP_TAKE(w->build->arena, tp_quat, scene->model.n_bodies);
    if (!w->way || !w->turns) return false;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const tp_scene_body *body = &scene->bodies[b];
        for (int k = 0; k < 3; k++)
            if (body->position[k] >= 0) w->way[body->velocity[k]] = change_of(w, body->position[k]);
        w->turns[b] = (tp_quat){tp_like(w->zero, 1), tp_vec_zero(w->build->graph)};
        if (tp_turns_freely(body)) follow_turn(w, body, &w->turns[b]);
    }
    return true;
}

/* A corner, or a round shape's centre, is fixed in its body; the surface rolls about that. So the way is exact for both
 * on a flat, and else wrong by the cube of the turn. */
tp_vec tp_way_of_material(const tp_rest_writer *w, const tp_scene_point *point, int side) {
    int body = point->body[side];
    tp_quat turn = w->turns[body];
    tp_vec across = tp_vec_scale(tp_like(w->zero, 2), tp_cross(turn.v, point->touch.base[side]));
    tp_vec way = tp_vec_add(tp_body_part(w, w->way, body, 0), tp_vec_fma(turn.w, across, tp_cross(across, turn.v)));
    return tp_vec_fma(point->touch.back[side], tp_cross(point->touch.normal, tp_body_part(w, w->way, body, 3)), way);
}
