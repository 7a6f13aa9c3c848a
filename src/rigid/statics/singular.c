#include "rigid/statics/singular.h"

#include "mechanics/branch.h"

/* The contacts were solved with the plain equations. Their answer stands if mending changes no closed gap's
 * acceleration by over this share of its terms. */
#define CONTACT_SHARE 1e-4

static tp_expr *with_contacts(const tp_snapshot *snapshot, const tp_expr *free) {
    const tp_scene *scene = snapshot->scene;
    tp_expr *sum = TP_TAKE(scene->build->arena, tp_expr, scene->n_velocities);
    for (int j = 0; sum && j < scene->n_velocities; j++) sum[j] = free[j];
    for (int i = 0; sum && i < snapshot->n_points; i++) {
        int point = snapshot->points[i].point;
        tp_constraint normal = tp_point_constraint(&scene->points[point], scene->points[point].touch.normal);
        for (int side = 0; side < tp_count_sides(&normal); side++) {
            int body = normal.body[side];
            tp_twist added = tp_respond(&scene->bodies[body], snapshot->point_load[point], normal.linear[side],
                                        normal.angular[side]);
            tp_set_body_twist(scene, body, tp_twist_sum(tp_body_twist(scene, body, sum), added), sum);
        }
    }
    return sum;
}

static tp_expr *copy_of(const tp_scene *scene, const tp_expr *values, int count) {
    tp_expr *copy = TP_TAKE(scene->build->arena, tp_expr, count);
    for (int i = 0; copy && i < count; i++) copy[i] = values[i];
    return copy;
}

static void keep(tp_compiler *compiler, tp_program *program, tp_expr *value) {
    if (tp_is_constant(*value)) return;
    int slot = tp_reserve(compiler, 1);
    tp_assign(program, slot, *value);
    *value = tp_slot(compiler, slot, TP_PER_STEP);
}

/* A mask: the contacts' answer does not hold for the mended accelerations. NULL without memory. */
static tp_expr upsets_contacts(const tp_snapshot *snapshot, const tp_row_terms *points, const tp_expr *plain,
                               const tp_expr *mended) {
    const tp_scene *scene = snapshot->scene;
    tp_twist *before = TP_TAKE(scene->build->arena, tp_twist, scene->model.n_bodies);
    tp_twist *after = TP_TAKE(scene->build->arena, tp_twist, scene->model.n_bodies);
    if (!before || !after) return NULL;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        before[b] = tp_body_twist(scene, b, plain);
        after[b] = tp_body_twist(scene, b, mended);
    }
    tp_expr any = tp_boolean(scene->build->graph, false);
    for (int k = 0; k < snapshot->n_points; k++) {
        int i = snapshot->points[k].point;
        tp_constraint normal = tp_point_constraint(&scene->points[i], scene->points[i].touch.normal);
        tp_expr change = tp_abs(tp_sub(tp_rate_at(&normal, after), tp_rate_at(&normal, before)));
        tp_expr size = tp_add(points[i].noise, tp_rate_size(scene, &normal, before));
        tp_expr closed = tp_eq(points[i].standing, tp_like(size, TP_CLOSED));
        any = tp_or(any, tp_and(closed, tp_gt(change, tp_scale(CONTACT_SHARE, size))));
    }
    return any;
}

static void write_judge(tp_scene *scene, const tp_response *response, tp_expr at_pole, tp_expr is_unsettled,
                        tp_singular *singular) {
    tp_build *build = scene->build;
    const tp_check *checks;
    tp_expr reason = tp_constant(build->graph, 0);
    for (int i = tp_check_reactions(scene, response, at_pole, &checks) - 1; i >= 0; i--)
        reason = tp_select(checks[i].broken, tp_like(reason, checks[i].reason), reason);
    int unsettled = tp_add_reason(build, TP_ROW_OUT_OF_MODEL,
                                  "a linkage is at a singular pose, where rigid joints cannot settle its motion or the "
                                  "forces of its contacts; put a bushing in place of one");
    tp_program *judge = tp_program_begin(build->compiler);
    singular->judge = judge;
    singular->reason = tp_reserve(build->compiler, 1);
    tp_assign(judge, singular->reason, tp_select(is_unsettled, tp_like(reason, unsettled), reason));
}

bool tp_write_singular(tp_snapshot *snapshot, const tp_expr *free, const tp_row_terms *points, tp_response *response,
                       tp_singular *singular) {
    tp_scene *scene = snapshot->scene;
    tp_compiler *compiler = scene->build->compiler;
    if (!scene->n_joint_rows) return true;
    const tp_linkage *linkage = tp_linkage_create(scene, scene->bodies);
    const tp_branch *branch = linkage ? tp_branch_create(linkage, response->acceleration, NULL) : NULL;
    if (!branch || tp_branch_is_empty(branch)) return branch != NULL;
    tp_joint_response joints = {.acceleration = copy_of(scene, response->acceleration, scene->n_velocities),
                                .reactions = copy_of(scene, response->joint_force, scene->n_joint_rows)};
    const tp_expr *unconstrained = with_contacts(snapshot, free);
    if (scene->build->arena->failed || !tp_branch_respond(branch, unconstrained, &joints)) return false;

    tp_program *mend = tp_program_begin(compiler);
    singular->mend = mend;
    for (int j = 0; j < scene->n_velocities; j++) keep(compiler, mend, &joints.acceleration[j]);
    for (int i = 0; i < scene->n_joint_rows; i++) keep(compiler, mend, &joints.reactions[i]);
    for (int i = 0; i < TP_DIRECTIONS * scene->model.n_bodies; i++)
        keep(compiler, mend, tp_load_along(&joints.loads[i / TP_DIRECTIONS], i % TP_DIRECTIONS));
    keep(compiler, mend, &joints.at_pole);
    keep(compiler, mend, &joints.doubtful);
    tp_expr upset = upsets_contacts(snapshot, points, response->acceleration, joints.acceleration);
    if (!upset) return false;
    response->acceleration = joints.acceleration;
    response->joint_force = joints.reactions;
    response->joint_loads = joints.loads;
    write_judge(scene, response, joints.at_pole, tp_or(upset, joints.doubtful), singular);
    return true;
}

void tp_mend_singular(const tp_singular *singular, tp_pack *frame, tp_lane_set lanes, int *reasons) {
    if (!singular->mend) return;
    tp_run(singular->mend, frame);
    tp_run(singular->judge, frame);
    TP_EACH_LANE (lane, lanes)
        if (!reasons[lane]) reasons[lane] = (int)frame[singular->reason].lane[lane];
}
