/* From a lane's listed points to clusters of plain numbers. */
#include "events/work.h"

#include <math.h>
#include <string.h>

tp_lane_set tp_list_points(tp_rigid_work *work, const tp_pack *frame, tp_lane_set lanes, bool with_seated) {
    const tp_rigid_system *system = work->system;
    tp_lane_set any = 0;
    work->n_listed = 0;
    for (int i = 0; lanes && i < system->scene->n_points; i++) {
        tp_lane_set own = lanes & tp_lanes_with(work, frame, system->points[i].listed);
        if (own && !with_seated) own &= ~tp_lanes_with(work, frame, system->points[i].seated);
        work->listed[work->n_listed] = (tp_listed_point){i, own};
        work->n_listed += own != 0;
        any |= own;
    }
    return any;
}

bool tp_begin_clusters(tp_rigid_work *work, tp_lane lane) {
    const tp_rigid_system *system = work->system;
    const tp_scene *scene = system->scene;
    memcpy(work->parent, system->linked, (size_t)scene->model.n_bodies * sizeof(int));
    work->n_left = 0;
    for (const tp_listed_point *p = work->listed; p < work->listed + work->n_listed; p++) {
        if (!(p->lanes & tp_lane_bit(lane.index))) continue;
        work->left[work->n_left++] = p->index;
        tp_join_bodies(system, &system->points[p->index].rows, work->parent);
    }
    return work->n_left <= system->most_points;
}

static void choose_members(tp_rigid_work *work, tp_lane lane) {
    const tp_rigid_system *system = work->system;
    const tp_scene *scene = system->scene;
    tp_cluster *c = &work->cluster;
    int root = tp_root_of(work->parent, system->points[work->left[0]].body), kept = 0;
    c->columns = c->n_joints = c->n_points = 0;
    for (int i = 0; i < work->n_left; i++) {
        int index = work->left[i];
        if (tp_root_of(work->parent, system->points[index].body) != root) {
            work->left[kept++] = index;
            continue;
        }
        double friction = *tp_at(lane, system->contacts[scene->points[index].contact].friction);
        c->points[c->n_points++] =
            (tp_cluster_point){index, friction > 0 ? system->points[index].rows.rows : 1, .friction = friction};
        /* It has its leader's gap, so the two are listed together. */
        for (int k = 0; scene->points[index].follows && k < c->n_points; k++)
            if (c->points[k].index == scene->points[index].leader) c->points[c->n_points - 1].leader = &c->points[k];
    }
    work->n_left = kept;
    for (int b = 0; b < scene->model.n_bodies; b++) {
        const int *velocity = scene->bodies[b].velocity;
        for (int k = tp_root_of(work->parent, b) == root ? 0 : TP_DIRECTIONS; k < TP_DIRECTIONS; k++)
            if (velocity[k] >= 0) work->velocity_of[work->column_of[velocity[k]] = c->columns++] = velocity[k];
    }
    for (int r = 0; c->columns && r < scene->n_joint_rows; r++) {
        const tp_row_slots *row = &system->joints[r];
        if (row->width && tp_root_of(work->parent, system->body_of[row->velocity[0]]) == root)
            work->joint_of[c->n_joints++] = r;
    }
}

static void take_rows(const tp_rigid_work *work, tp_lane lane, const tp_row_slots *slots, int count,
                      double *const *rows, tp_constraint_block *block) {
    for (int k = 0; k < count; k++)
        for (int j = 0; j < slots->width; j++)
            rows[k][work->column_of[slots->velocity[j]]] = *tp_at(lane, slots->g + k * slots->width + j);
    if (!block) return;
    *block = (tp_constraint_block){.rows = count, .width = slots->width, .weight = *tp_at(lane, slots->weight)};
    for (int j = 0; j < slots->width; j++) {
        block->velocity[j] = slots->velocity[j];
        for (int k = 0; k < count && k < 3; k++) block->g[k][j] = rows[k][work->column_of[slots->velocity[j]]];
    }
}

/* For the cone solver, a follower's normal row has a column of its own, so that it can be given any load. In space
 * the translations make room for that. */
static void give_own_column(const tp_scene *scene, const tp_cluster_point *p, tp_constraint_block *block) {
    const int *body = scene->points[p->index].body;
    int width = 0;
    for (int j = 0; j < block->width; j++) {
        bool translates = false;
        for (int k = 0; k < 6 && scene->model.dimensions == 3; k++)
            translates |= scene->bodies[body[k / 3]].velocity[k % 3] == block->velocity[j];
        if (translates) continue;
        for (int k = 0; k < 3; k++) block->g[k][width] = k ? block->g[k][j] : 0;
        block->velocity[width++] = block->velocity[j];
    }
    for (int k = 0; k < 3; k++) block->g[k][width] = k ? 0 : sqrt(block->weight);
    block->velocity[width] = tp_follower_column(scene, p->index);
    block->width = width + 1;
}

static void take_point(const tp_rigid_work *work, tp_lane lane, tp_cluster_point *p, tp_constraint_block *block) {
    const tp_point_slots *slots = &work->system->points[p->index];
    take_rows(work, lane, &slots->rows, p->rows, p->row, block);
    if (block) block->friction = p->friction;
    if (block && p->leader) give_own_column(work->system->scene, p, block);
    p->weight = *tp_at(lane, slots->rows.weight);
    for (int k = 0; k < p->rows && k < 3; k++) {
        p->rate[k] = *tp_at(lane, slots->rows.rate + k);
        p->bias[k] = p->own_bias[k] = *tp_at(lane, slots->rows.bias + k);
    }
}

bool tp_next_cluster(tp_rigid_work *work, tp_lane lane, bool at_event) {
    const tp_rigid_system *system = work->system;
    tp_cluster *c = &work->cluster;
    if (!work->n_left) return false;
    choose_members(work, lane);
    tp_lay_out_rows(c);
    c->still = *tp_at(lane, system->still.slot);
    c->slack = *tp_at(lane, system->slack);
    int rank = 0;
    for (int i = 0; i < c->n_joints; i++) {
        const tp_row_slots *slots = &system->joints[work->joint_of[i]];
        take_rows(work, lane, slots, 1, &c->joints[i], at_event ? &c->blocks[i] : NULL);
        c->joint_weight[i] = *tp_at(lane, slots->weight);
        c->joint_bias[i] = *tp_at(lane, slots->bias);
        if (at_event) {
            c->blocks[i].bilateral = true;
            *tp_at(lane, slots->rank) = 0;
        }
        rank += (int)*tp_at(lane, slots->rank);
    }
    for (int i = 0; i < c->n_points; i++)
        take_point(work, lane, &c->points[i], at_event ? &c->blocks[c->n_joints + i] : NULL);
    tp_eliminate_joints(c, at_event ? -1 : rank);
    for (int j = 0; at_event && j < c->by_joints.count; j++)
        *tp_at(lane, system->joints[work->joint_of[c->by_joints.pivots[j]]].rank) = 1;
    return true;
}

void tp_put_motion(const tp_rigid_work *work, tp_lane lane, double *x, int first_slot) {
    tp_to_columns(&work->cluster, x);
    for (int j = 0; j < work->cluster.columns; j++) *tp_at(lane, first_slot + work->velocity_of[j]) = x[j];
}
