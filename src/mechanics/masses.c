#include "mechanics/masses.h"

#include "mechanics/linkage.h"

/* Stands for the mass of two bodies of which neither is free [kg]. */
static const double DRIVEN_MASS = 1;
/* A normal along which the bodies are this much less mobile than their mass would be is locked: no impact can come
 * along it, and what is left of its mobility is rounding. */
static const double LOCKED = 1e-8;

struct tp_masses {
    const tp_scene *scene;
    int *parent;    /* of each body: a forest whose trees are the islands of free bodies that act on each other */
    tp_expr *total; /* the mass of each island, at its root; NULL for a body that is not free */
    bool *jointed;
    const tp_linkage *linkage; /* NULL until it is needed */
    tp_expr *motion, *excess;  /* scratch, for each velocity and joint row */
};

static int count_free(const tp_scene_body *body, int n_directions) {
    int count = 0;
    for (int k = 0; k < n_directions; k++) count += body->velocity[k] >= 0;
    return count;
}

static bool is_free(const tp_scene *scene, int body) { return count_free(&scene->bodies[body], TP_DIRECTIONS) > 0; }

tp_expr tp_mobility(const tp_scene_body *body) {
    tp_expr most = tp_mul(tp_square(body->length), body->inverse_inertia.row[2].at[2]);
    for (int k = 0; k < 3; k++) most = tp_max(body->inverse_mass.at[k], most);
    return most;
}

/* The same, per row. */
static tp_expr initial_mobility(const tp_scene *scene, int body) { return tp_mobility(&scene->details->initial[body]); }

tp_expr tp_point_mobility(const tp_scene *scene, const tp_scene_point *point) {
    if (!is_free(scene, point->body[0]) && !is_free(scene, point->body[1]))
        return tp_constant(scene->build->graph, 1 / DRIVEN_MASS);
    return tp_add(initial_mobility(scene, point->body[0]), initial_mobility(scene, point->body[1]));
}

static int island_of(const tp_masses *m, int body) {
    while (m->parent[body] != body) body = m->parent[body] = m->parent[m->parent[body]];
    return body;
}

static void join(const tp_masses *m, const int body[2]) {
    if (body[1] < 0 || !is_free(m->scene, body[0]) || !is_free(m->scene, body[1])) return;
    int root = island_of(m, body[1]);
    m->parent[island_of(m, body[0])] = root;
}

tp_masses *tp_masses_create(const tp_scene *scene) {
    tp_arena *arena = scene->build->arena;
    const tp_model *model = &scene->model;
    tp_masses *m = TP_TAKE(arena, tp_masses, 1);
    if (!m) return NULL;
    *m = (tp_masses){.scene = scene,
                     .parent = TP_TAKE(arena, int, model->n_bodies),
                     .total = TP_TAKE(arena, tp_expr, model->n_bodies),
                     .jointed = TP_TAKE(arena, bool, model->n_bodies),
                     .motion = TP_TAKE(arena, tp_expr, scene->n_velocities),
                     .excess = TP_TAKE(arena, tp_expr, scene->n_joint_rows)};
    if (arena->failed) return NULL;
    for (int b = 0; b < model->n_bodies; b++) m->parent[b] = b;
    for (int i = 0; i < scene->n_points; i++) join(m, scene->points[i].body);
    for (int c = 0; scene->left_out && c < model->n_contacts; c++)
        for (int p = 0; scene->left_out[c] && p < model->contacts[c].n_pairs; p++) {
            const int *shape = model->contacts[c].pairs[p].shape;
            join(m, (int[]){model->shapes[shape[0]].body, model->shapes[shape[1]].body});
        }
    for (int f = 0; f < model->n_forces; f++)
        if (model->forces[f].joint < 0) join(m, model->forces[f].body);
    for (const tp_joint *joint = model->joints; joint < model->joints + model->n_joints; joint++) {
        join(m, joint->body);
        m->jointed[joint->body[0]] = m->jointed[joint->body[1]] = true;
    }
    for (int b = 0; b < model->n_bodies; b++) {
        if (!is_free(scene, b)) continue;
        tp_expr mass =
            count_free(&scene->bodies[b], 3) ? scene->bodies[b].mass : tp_inverse(initial_mobility(scene, b));
        tp_expr *total = &m->total[island_of(m, b)];
        *total = *total ? tp_add(*total, mass) : mass;
    }
    return m;
}

/* Direction `k` of what a unit multiplier puts on a side. */
static tp_expr part_of(const tp_constraint *constraint, int side, int k) {
    return k < 3 ? constraint->linear[side].at[k] : constraint->angular[side].at[k - 3];
}

static tp_expr rate_under_motion(const tp_masses *m, const tp_constraint *constraint) {
    tp_expr rate = tp_constant(m->scene->build->graph, 0);
    for (int side = 0; side < tp_count_sides(constraint); side++)
        for (int k = 0; k < TP_DIRECTIONS; k++) {
            int index = m->scene->bodies[constraint->body[side]].velocity[k];
            if (index >= 0) rate = tp_fma(part_of(constraint, side, k), m->motion[index], rate);
        }
    return rate;
}

/* The speed along the normal that a unit impulse along it gives, with the joints kept. */
static tp_expr inverse_effective_mass(tp_masses *m, const tp_scene_point *point) {
    const tp_scene *scene = m->scene;
    tp_constraint normal = tp_point_constraint(point, point->touch.normal);
    for (int i = 0; i < scene->n_velocities; i++) m->motion[i] = tp_constant(scene->build->graph, 0);
    for (int side = 0; side < tp_count_sides(&normal); side++) {
        const tp_scene_body *body = &scene->bodies[normal.body[side]];
        tp_vec spin = tp_mat_vec(body->inverse_inertia, normal.angular[side]);
        for (int k = 0; k < TP_DIRECTIONS; k++)
            if (body->velocity[k] >= 0)
                m->motion[body->velocity[k]] =
                    k < 3 ? tp_mul(body->inverse_mass.at[k], normal.linear[side].at[k]) : spin.at[k - 3];
    }
    if (m->jointed[point->body[0]] || m->jointed[point->body[1]]) {
        if (!m->linkage) m->linkage = tp_linkage_create(scene, scene->bodies);
        for (int r = 0; r < scene->n_joint_rows; r++)
            m->excess[r] = rate_under_motion(m, &scene->joint_rows[r].constraint);
        /* A failure here is the build's, which reports it. */
        if (m->linkage) (void)tp_linkage_correct(m->linkage, m->excess, m->motion);
    }
    return rate_under_motion(m, &normal);
}

/* Nothing holds the body, so a point of it weighs no more than it does. */
static bool is_loose(const tp_masses *m, int body) {
    return !m->jointed[body] && count_free(&m->scene->bodies[body], 3) == m->scene->model.dimensions;
}

tp_expr tp_island_mass(const tp_masses *m, int body) { return m->total[island_of(m, body)]; }

tp_expr tp_least_inverse_mass(tp_masses *m, const tp_scene_point *point) {
    if (m->scene->details->island_mass) return tp_inverse(m->scene->details->island_mass);
    tp_expr total = m->total[island_of(m, point->body[!is_free(m->scene, point->body[0])])];
    if (!total) return tp_point_mobility(m->scene, point);
    tp_expr least = tp_inverse(total);
    if (is_loose(m, point->body[0]) || is_loose(m, point->body[1])) return least;
    tp_expr own = inverse_effective_mass(m, point);
    return tp_select(tp_gt(own, tp_scale(LOCKED, least)), tp_min(own, least), least);
}
