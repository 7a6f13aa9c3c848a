/* A joint's force F on an arm r resists turning, with the geometric stiffness F r. The step takes that explicitly, and
 * so must resolve the swing that it gives a light link under a heavy load. With K the stiffness, and W the inverse mass
 * that the joints leave, a trial turn s gives the torque t = K s and the response a = W t. Rayleigh's quotient a'K a /
 * t'a is then near the highest frequency's square, and the trace of K over the bodies' own inertia is above it. */
#include "mechanics/linkage.h"
#include "rigid/equations/writer.h"

#include <math.h>

/* Of (h omega)^2. The step is stable up to 4, but the quotient is low, and the forces are the last step's. */
#define MOST_SWING 1.0

/* For each side of each row, w in K = the sum of w g g', with g the row's angular part; NULL where there is none. */
static tp_expr *stiffnesses(const tp_step_writer *writer, int joint_forces) {
    const tp_scene *scene = writer->scene;
    const tp_joint_row *rows = scene->joint_rows;
    tp_expr *found = TP_TAKE(writer->build->arena, tp_expr, 2 * scene->n_joint_rows);
    for (int first = 0, end = 0; found && first < scene->n_joint_rows; first = end) {
        tp_expr force = tp_like(writer->h, 0), arm[2] = {force, force}; /* squares */
        for (; end < scene->n_joint_rows && rows[end].joint == rows[first].joint; end++) {
            if (rows[end].rotational) continue;
            const tp_vec *g = rows[end].constraint.angular;
            force = tp_add(force, tp_square(tp_read(writer, joint_forces + end)));
            for (int side = 0; side < 2; side++) arm[side] = tp_add(arm[side], tp_dot(g[side], g[side]));
        }
        for (int i = 2 * first; i < 2 * end; i++) {
            if (rows[i / 2].rotational || rows[i / 2].is_geared ||
                !tp_turns_freely(&scene->bodies[rows[i / 2].constraint.body[i % 2]]))
                continue;
            tp_expr w = tp_sqrt(tp_div(force, arm[i % 2]));
            found[i] = tp_select(tp_is_finite(w), w, tp_like(w, 0)); /* with no arm, or at a singular pose */
        }
    }
    return found;
}

/* Entries with no pattern, so that no mode is missed. */
static tp_vec trial_turn(tp_graph *graph, int body) {
    double at[3];
    for (int k = 0; k < 3; k++) at[k] = (body % 2 ? -1 : 1) * (0.25 + fmod((3 * body + k) * M_SQRT2, 1));
    return tp_vec_constant(graph, at[0], at[1], at[2]);
}

/* A mask. NULL without memory. */
static tp_expr swings_too_fast(const tp_step_writer *writer, const tp_expr *w) {
    const tp_scene *scene = writer->scene;
    tp_arena *arena = writer->build->arena;
    const tp_linkage *linkage = tp_linkage_create(scene, scene->bodies);
    tp_vec *torques = TP_TAKE(arena, tp_vec, scene->model.n_bodies), none = tp_vec_zero(writer->build->graph);
    tp_twist *twists = TP_TAKE(arena, tp_twist, scene->model.n_bodies);
    tp_expr *rates = TP_TAKE(arena, tp_expr, scene->n_joint_rows);
    tp_expr *response = TP_TAKE(arena, tp_expr, scene->n_velocities);
    if (!linkage || arena->failed) return NULL;
    for (int b = 0; b < scene->model.n_bodies; b++) torques[b] = none;
    for (int i = 0; i < 2 * scene->n_joint_rows; i++) {
        const tp_constraint *row = &scene->joint_rows[i / 2].constraint;
        int b = row->body[i % 2];
        tp_vec g = row->angular[i % 2];
        if (w[i]) torques[b] = tp_vec_fma(tp_mul(w[i], tp_dot(g, trial_turn(writer->build->graph, b))), g, torques[b]);
    }
    for (int b = 0; b < scene->model.n_bodies; b++) {
        twists[b] = tp_respond(&scene->bodies[b], tp_like(writer->h, 1), none, torques[b]);
        tp_set_body_twist(scene, b, twists[b], response);
    }
    for (int r = 0; r < scene->n_joint_rows; r++) rates[r] = tp_rate_at(&scene->joint_rows[r].constraint, twists);
    if (!tp_linkage_correct(linkage, rates, response)) return NULL;
    tp_expr stiffness = none.at[0], inertia = stiffness;
    for (int i = 0; i < 2 * scene->n_joint_rows; i++) {
        const tp_constraint *row = &scene->joint_rows[i / 2].constraint;
        tp_expr turn = tp_dot(row->angular[i % 2], tp_body_twist(scene, row->body[i % 2], response).angular);
        if (w[i]) stiffness = tp_fma(w[i], tp_square(turn), stiffness);
    }
    /* Where the joints allow no motion, the response is rounding. */
    for (int b = 0; b < scene->model.n_bodies; b++) {
        inertia = tp_add(inertia, tp_dot(torques[b], tp_body_twist(scene, b, response).angular));
        inertia = tp_fma(tp_like(inertia, 1e-12), tp_dot(torques[b], twists[b].angular), inertia);
    }
    return tp_gt(tp_mul(tp_square(writer->h), stiffness), tp_scale(tp_refined(writer, MOST_SWING, 2), tp_abs(inertia)));
}

bool tp_raise_taut_joints(tp_step_writer *writer, tp_program *predict, int joint_forces) {
    const tp_scene *scene = writer->scene;
    if (scene->n_joint_rows == 0) return true;
    const tp_expr *w = stiffnesses(writer, joint_forces);
    tp_expr too_fast = w ? swings_too_fast(writer, w) : NULL, trace = tp_like(writer->h, 0);
    if (!too_fast) return false;
    for (int i = 0; i < 2 * scene->n_joint_rows; i++) {
        const tp_constraint *row = &scene->joint_rows[i / 2].constraint;
        tp_vec g = row->angular[i % 2];
        if (w[i])
            trace = tp_fma(w[i], tp_dot(g, tp_mat_vec(scene->bodies[row->body[i % 2]].inverse_inertia, g)), trace);
    }
    tp_expr could = tp_gt(tp_mul(tp_square(writer->h), trace), tp_like(trace, tp_refined(writer, MOST_SWING, 2)));
    tp_raise(writer, TP_TOO_FAST, tp_kept(writer, predict, tp_when(could, too_fast, tp_boolean(trace->graph, false))));
    return true;
}
