/* Which rows are redundant is a matter of geometry, so it is read from a second matrix, G S G', in which every body
 * weighs 1 and has its own reach as radius of gyration. A point mass on a rod then does not pass for a singular pose.
 * Rows of open chains of free bodies are never redundant, and pay nothing for this. */
#include "mechanics/linkage.h"

#include "base/forest.h"

/* A pivot of G S G' below this is a redundant row's: the pose is within 1e-5 rad of a singular one. */
#define REDUNDANT_PIVOT 1e-10
/* So is one whose combination of rows has a singular value below 1e-6, as one that follows a nearly redundant row. */
#define REDUNDANT_EIGENVALUE 1e-12
/* Below this singular value, other rows are tried in a row's place. */
#define WEAK_ROW 3e-3
#define PIVOT_ROUNDING 1e-15
/* The shift that makes G S G' invertible, and how often its inverse is applied to single out the null space. */
#define SHIFT 1e-7
enum { FILTER_PASSES = 5 };

/* Couplings join groups. Their rows repeat others only if they make a ring of joints, or lie between two drives. */
static bool join_by_couplings(const tp_linkage *linkage, int *parent, int *holds) {
    const tp_model *model = &linkage->scene->model;
    int *train = TP_TAKE(linkage->scene->build->arena, int, model->n_joints);
    int *drives = TP_TAKE(linkage->scene->build->arena, int, model->n_joints);
    if (!train || !drives) return false;
    for (int j = 0; j < model->n_joints; j++) train[j] = j, drives[j] = model->joints[j].driver >= 0;
    for (const tp_joint *joint = model->joints; joint < model->joints + model->n_joints; joint++) {
        if (!tp_is_coupling(joint) || joint->stops >= 0) continue;
        int first = tp_root_of(train, joint->coupled[0]), second = tp_root_of(train, joint->coupled[1]);
        int a = tp_root_of(parent, joint->body[0]), b = tp_root_of(parent, joint->body[1]);
        drives[first] += first == second ? 2 : drives[second];
        train[second] = first;
        holds[a] = holds[a] > 1 || holds[b] > 1 || drives[first] > 1 ? 2 : 1;
        parent[b] = a;
    }
    return true;
}

/* Movable bodies that joints connect form a group. It has a loop if it has a cycle, or is held in two places. */
static bool find_loops(tp_linkage *linkage) {
    const tp_model *model = &linkage->scene->model;
    int *parent = TP_TAKE(linkage->scene->build->arena, int, model->n_bodies);
    int *holds = TP_TAKE(linkage->scene->build->arena, int, model->n_bodies);
    if (!parent || !holds) return false;
    for (int b = 0; b < model->n_bodies; b++) {
        parent[b] = b;
        holds[b] = tp_count_free(&linkage->bodies[b]) < (model->dimensions == 2 ? 3 : 6);
    }
    for (int j = 0; j < model->n_joints; j++) {
        if (tp_is_coupling(&model->joints[j])) continue;
        int a = tp_root_of(parent, model->joints[j].body[0]), b = tp_root_of(parent, model->joints[j].body[1]);
        if (!tp_count_free(&linkage->bodies[a]) || !tp_count_free(&linkage->bodies[b])) {
            holds[tp_count_free(&linkage->bodies[a]) ? a : b]++;
        } else {
            holds[a] += a == b ? 2 : holds[b];
            parent[b] = a;
        }
    }
    if (!join_by_couplings(linkage, parent, holds)) return false;
    for (int r = 0; r < linkage->n; r++) {
        const int *body = linkage->rows[r].constraint.body;
        linkage->group[r] = tp_root_of(parent, body[tp_count_free(&linkage->bodies[body[0]]) ? 0 : 1]);
        linkage->in_loop[r] = holds[linkage->group[r]] > 1;
    }
    return true;
}

/* A body's reach is its longest arm to a joint, or its own length if its joints are at its centre. */
static void find_reaches(tp_linkage *linkage) {
    const tp_model *model = &linkage->scene->model;
    for (int b = 0; b < model->n_bodies; b++) linkage->reach[b] = tp_constant(linkage->scene->build->graph, 0);
    for (int j = 0; j < model->n_joints; j++)
        for (int side = 0; side < 2 && !tp_is_coupling(&model->joints[j]); side++) {
            int b = model->joints[j].body[side];
            tp_expr arm = tp_norm(tp_vec_sub(model->joints[j].at[side], linkage->bodies[b].pose.start));
            linkage->reach[b] = tp_max(linkage->reach[b], arm);
        }
    for (int b = 0; b < model->n_bodies; b++) {
        tp_expr length = linkage->bodies[b].length;
        linkage->reach[b] = tp_select(tp_gt(linkage->reach[b], tp_scale(1e-6, length)), linkage->reach[b], length);
    }
}

/* A gear ratio may give a row any size. */
static tp_expr geared_scale(const tp_linkage *linkage, const tp_constraint *row) {
    tp_expr zero = tp_constant(linkage->scene->build->graph, 0), sum = zero;
    for (int side = 0; side < tp_count_sides(row); side++) {
        if (!tp_count_free(&linkage->bodies[row->body[side]])) continue;
        tp_expr turning =
            tp_div(tp_dot(row->angular[side], row->angular[side]), tp_square(linkage->reach[row->body[side]]));
        sum = tp_add(sum, tp_add(tp_dot(row->linear[side], row->linear[side]), turning));
    }
    return tp_select(tp_gt(sum, zero), sum, tp_like(sum, 1));
}

static void find_weights(tp_linkage *linkage) {
    tp_vec zero = tp_vec_zero(linkage->scene->build->graph);
    for (int b = 0; b < linkage->scene->model.n_bodies; b++) {
        const tp_scene_body *body = &linkage->bodies[b];
        linkage->inverse[b] = (tp_weight){body->inverse_mass, body->inverse_inertia};
        tp_weight *plain = &linkage->plain[b];
        *plain = (tp_weight){zero, {{zero, zero, zero}}};
        for (int i = 0; i < 3; i++) {
            if (body->velocity[i] >= 0) plain->linear.at[i] = tp_like(body->mass, 1);
            if (body->velocity[3 + i] >= 0) plain->angular.row[i].at[i] = tp_inverse(tp_square(linkage->reach[b]));
        }
    }
    for (int r = 0; r < linkage->n; r++) {
        const int *body = linkage->rows[r].constraint.body;
        tp_expr one = tp_like(zero.at[0], 1);
        tp_expr turning =
            tp_add(linkage->plain[body[0]].angular.row[2].at[2], linkage->plain[body[1]].angular.row[2].at[2]);
        linkage->scale[r] = linkage->rows[r].rotational && !tp_is_value(turning, 0) ? turning : one;
        if (linkage->rows[r].is_geared) linkage->scale[r] = geared_scale(linkage, &linkage->rows[r].constraint);
    }
}

static tp_load weighted(const tp_weight *w, tp_load load) {
    for (int i = 0; i < 3; i++) load.force.at[i] = tp_mul(w->linear.at[i], load.force.at[i]);
    return (tp_load){load.force, tp_mat_vec(w->angular, load.torque)};
}

/* Adds to entry (i, j) what comes of the body on `side` of row i, if row j acts on it too. */
static void couple(const tp_linkage *linkage, tp_sparse *matrix, int i, int side, const tp_load *moved, int j) {
    const tp_constraint *other = &linkage->rows[j].constraint;
    int body = linkage->rows[i].constraint.body[side];
    for (int s = 0; s < tp_count_sides(other); s++) {
        if (other->body[s] != body) continue;
        tp_expr sum = tp_sparse_get(matrix, i, j);
        for (int k = 0; k < 3; k++) sum = tp_fma(other->linear[s].at[k], moved->force.at[k], sum);
        for (int k = 0; k < 3; k++) sum = tp_fma(other->angular[s].at[k], moved->torque.at[k], sum);
        tp_sparse_set(matrix, i, j, sum);
    }
}

/* G weights G' + shift scale */
static tp_sparse *assemble(const tp_linkage *linkage, const tp_weight *weights, double shift) {
    tp_sparse *matrix = tp_sparse_create(linkage->scene->build->arena, linkage->scene->build->graph, linkage->n);
    for (int i = 0; matrix && i < linkage->n; i++) {
        const tp_constraint *row = &linkage->rows[i].constraint;
        tp_sparse_set(matrix, i, i, tp_scale(shift, linkage->scale[i]));
        for (int side = 0; side < tp_count_sides(row); side++) {
            if (!tp_count_free(&linkage->bodies[row->body[side]])) continue;
            tp_load moved = weighted(&weights[row->body[side]], (tp_load){row->linear[side], row->angular[side]});
            for (int j = 0; j <= i; j++) couple(linkage, matrix, i, side, &moved, j);
        }
    }
    return matrix;
}

/* One choice of the rows to leave out. */
typedef struct choice {
    const tp_linkage *linkage;
    tp_expr floor;      /* of a kept row's eigenvalue; NULL if `redundant` is given */
    tp_expr *redundant; /* of each row, a mask */
    tp_expr count;      /* of those that hold */
    tp_expr least_eigenvalue;
    tp_sparse *geometry;
} choice;

/* The pivot is w' G S G' w for the combination w of rows that elimination has made, and the noise about w' w. */
static tp_expr geometry_repeats(void *context, int row, tp_expr pivot, tp_expr noise) {
    choice *c = context;
    if (!c->linkage->in_loop[row]) return c->redundant[row] = tp_boolean(pivot->graph, false);
    if (c->floor)
        c->redundant[row] = tp_le(pivot, tp_fma(c->floor, noise, tp_scale(REDUNDANT_PIVOT, c->linkage->scale[row])));
    c->count = tp_add(c->count, tp_number(c->redundant[row]));
    c->least_eigenvalue =
        tp_min(tp_select(c->redundant[row], tp_like(pivot, 1), tp_div(pivot, noise)), c->least_eigenvalue);
    return c->redundant[row];
}

/* Its geometry is NULL without memory. */
static choice choose(const tp_linkage *linkage, tp_expr floor, tp_expr *redundant) {
    tp_graph *graph = linkage->scene->build->graph;
    choice c = {
        linkage, floor, NULL, tp_constant(graph, 0), tp_constant(graph, 1), assemble(linkage, linkage->plain, 0)};
    c.redundant = redundant ? redundant : TP_TAKE(linkage->scene->build->arena, tp_expr, linkage->n);
    if (!c.redundant || !c.geometry || !tp_sparse_factor(c.geometry, geometry_repeats, &c)) c.geometry = NULL;
    return c;
}

/* The order of elimination is fixed, so it may keep a row that nearly repeats those before it, and leave out a later
 * one that does not. A second choice goes without the weak row, and stands if it keeps as many. */
static bool find_redundant_rows(tp_linkage *linkage) {
    choice first = choose(linkage, tp_constant(linkage->scene->build->graph, REDUNDANT_EIGENVALUE), NULL);
    if (!first.geometry) return false;
    tp_expr weakest = first.least_eigenvalue;
    choice second = choose(linkage, tp_scale(WEAK_ROW, tp_sqrt(weakest)), NULL);
    if (!second.geometry) return false;
    tp_expr tries =
        tp_and(tp_gt(first.count, tp_like(weakest, 0)), tp_lt(weakest, tp_like(weakest, WEAK_ROW * WEAK_ROW)));
    tp_expr stands = tp_eq(second.count, first.count);
    for (int r = 0; r < linkage->n; r++)
        linkage->redundant[r] =
            tp_when(tries, tp_select(stands, second.redundant[r], first.redundant[r]), first.redundant[r]);
    linkage->least_eigenvalue = tp_when(tries, tp_select(stands, second.least_eigenvalue, weakest), weakest);
    return true;
}

static tp_expr is_left_out(void *context, int row, tp_expr pivot, tp_expr noise) {
    tp_linkage *linkage = context;
    if (linkage->in_loop[row])
        linkage->redundant[row] = tp_or(linkage->redundant[row], tp_le(pivot, tp_scale(PIVOT_ROUNDING, noise)));
    return linkage->redundant[row];
}

bool tp_linkage_has_loop(const tp_linkage *linkage) {
    for (int r = 0; r < linkage->n; r++)
        if (linkage->in_loop[r]) return true;
    return false;
}

static bool factor(tp_linkage *linkage) {
    if (!tp_linkage_has_loop(linkage)) {
        for (int r = 0; r < linkage->n; r++) linkage->redundant[r] = tp_boolean(linkage->scene->build->graph, false);
    } else if (!linkage->redundant[0] && !find_redundant_rows(linkage)) {
        return false;
    }
    if (!linkage->weighs) {
        linkage->matrix = choose(linkage, NULL, linkage->redundant).geometry;
        return linkage->matrix != NULL;
    }
    linkage->matrix = assemble(linkage, linkage->inverse, 0);
    return linkage->matrix && tp_sparse_factor(linkage->matrix, is_left_out, linkage);
}

static tp_linkage *allocate(const tp_scene *scene, const tp_scene_body *bodies, int n, bool weighs) {
    tp_arena *arena = scene->build->arena;
    tp_linkage *linkage = TP_TAKE(arena, tp_linkage, 1);
    if (!linkage) return NULL;
    *linkage = (tp_linkage){.scene = scene, .bodies = bodies, .n = n, .weighs = weighs};
    linkage->rows = tp_joint_rows(scene, bodies);
    linkage->reach = TP_TAKE(arena, tp_expr, scene->model.n_bodies);
    linkage->inverse = TP_TAKE(arena, tp_weight, scene->model.n_bodies);
    linkage->plain = TP_TAKE(arena, tp_weight, scene->model.n_bodies);
    linkage->group = TP_TAKE(arena, int, n);
    linkage->in_loop = TP_TAKE(arena, bool, n);
    linkage->scale = TP_TAKE(arena, tp_expr, n);
    linkage->redundant = TP_TAKE(arena, tp_expr, n);
    if (arena->failed) return NULL;
    find_reaches(linkage);
    return linkage;
}

tp_linkage *tp_linkage_create(const tp_scene *scene, const tp_scene_body *bodies) {
    tp_linkage *linkage = allocate(scene, bodies, scene->n_joint_rows, true);
    if (!linkage || !find_loops(linkage)) return NULL;
    find_weights(linkage);
    return factor(linkage) ? linkage : NULL;
}

tp_linkage *tp_linkage_part(const tp_scene *scene, const tp_scene_body *bodies, int n, const int *rows,
                            const tp_expr *redundant, bool weighs) {
    tp_linkage *part = allocate(scene, bodies, n, weighs);
    if (!part) return NULL;
    for (int r = 0; r < n; r++) {
        part->rows[r] = part->rows[rows[r]];
        part->in_loop[r] = true;
        part->redundant[r] = redundant ? redundant[r] : NULL;
    }
    find_weights(part);
    return factor(part) ? part : NULL;
}

const tp_expr *tp_linkage_redundant_rows(const tp_linkage *linkage) { return linkage->redundant; }

bool tp_linkage_correct(const tp_linkage *linkage, tp_expr *excess, tp_expr *motion) {
    tp_load *loads = tp_zero_loads(linkage->scene);
    if (!loads) return false;
    tp_sparse_solve(linkage->matrix, excess);
    for (int r = 0; r < linkage->n; r++) {
        const tp_constraint *row = &linkage->rows[r].constraint;
        excess[r] = tp_neg(excess[r]);
        for (int side = 0; side < tp_count_sides(row); side++)
            tp_add_multiplier(&loads[row->body[side]], row, side, excess[r]);
    }
    for (int b = 0; b < linkage->scene->model.n_bodies; b++) {
        const tp_weight *w = linkage->weighs ? &linkage->inverse[b] : &linkage->plain[b];
        for (int i = 0; i < 3; i++) {
            int along = linkage->bodies[b].velocity[i], about = linkage->bodies[b].velocity[3 + i];
            if (along >= 0) motion[along] = tp_fma(w->linear.at[i], loads[b].force.at[i], motion[along]);
            for (int k = 0; about >= 0 && k < 3; k++)
                motion[about] = tp_fma(w->angular.row[i].at[k], loads[b].torque.at[k], motion[about]);
        }
    }
    return true;
}

static tp_expr *rates_of(const tp_linkage *linkage) {
    tp_expr *rates = TP_TAKE(linkage->scene->build->arena, tp_expr, linkage->n);
    for (int r = 0; rates && r < linkage->n; r++)
        rates[r] = tp_rate_among(linkage->bodies, &linkage->rows[r].constraint);
    return rates;
}

bool tp_linkage_keep_velocities(const tp_linkage *linkage, tp_expr *velocities) {
    tp_expr *rates = rates_of(linkage);
    return rates && tp_linkage_correct(linkage, rates, velocities);
}

/* Takes from the reactions the part with which redundant rows only strain each other. With D the rows' scales, the map
 * s (G S G' + s D)^-1 D keeps that part, and shrinks the rest by about the shift s each time that it is applied. */
bool tp_linkage_relax(const tp_linkage *linkage, tp_expr *multipliers) {
    if (!tp_linkage_has_loop(linkage)) return true;
    tp_sparse *shifted = assemble(linkage, linkage->plain, SHIFT);
    tp_expr *strain = TP_TAKE(linkage->scene->build->arena, tp_expr, linkage->n);
    if (!shifted || !strain || !tp_sparse_factor(shifted, NULL, NULL)) return false;
    tp_expr any = tp_boolean(linkage->scene->build->graph, false);
    for (int r = 0; r < linkage->n; r++) {
        any = tp_or(any, linkage->redundant[r]);
        strain[r] = multipliers[r];
    }
    for (int pass = 0; pass < FILTER_PASSES; pass++) {
        for (int r = 0; r < linkage->n; r++) strain[r] = tp_mul(tp_scale(SHIFT, linkage->scale[r]), strain[r]);
        tp_sparse_solve(shifted, strain);
    }
    for (int r = 0; r < linkage->n; r++)
        if (linkage->in_loop[r]) multipliers[r] = tp_when(any, tp_sub(multipliers[r], strain[r]), multipliers[r]);
    return true;
}

tp_expr *tp_linkage_keep_accelerations(const tp_linkage *linkage, tp_expr *accelerations) {
    tp_expr *excess = rates_of(linkage);
    if (!excess) return NULL;
    for (int r = 0; r < linkage->n; r++) {
        const tp_constraint *row = &linkage->rows[r].constraint;
        excess[r] = tp_map_get(linkage->scene->coasting, excess[r]);
        for (int side = 0; side < tp_count_sides(row); side++)
            for (int i = 0; i < TP_DIRECTIONS; i++) {
                int index = linkage->bodies[row->body[side]].velocity[i];
                tp_expr gradient = i < 3 ? row->linear[side].at[i] : row->angular[side].at[i - 3];
                if (index >= 0) excess[r] = tp_fma(gradient, accelerations[index], excess[r]);
            }
    }
    if (!tp_linkage_correct(linkage, excess, accelerations)) return NULL;
    return tp_linkage_relax(linkage, excess) ? excess : NULL;
}

tp_expr tp_joint_size(const tp_linkage *linkage, const int body[2]) {
    const tp_body *given = linkage->scene->model.bodies;
    if (given[body[0]].fixed || given[body[1]].fixed) return linkage->reach[body[given[body[0]].fixed]];
    return tp_max(linkage->reach[body[0]], linkage->reach[body[1]]);
}

const tp_expr *tp_linkage_contradictions(const tp_linkage *linkage, tp_expr tolerance) {
    const tp_scene *scene = linkage->scene;
    tp_expr *broken = TP_TAKE(scene->build->arena, tp_expr, scene->model.n_joints);
    tp_expr *lasting = TP_TAKE(scene->build->arena, tp_expr, linkage->n);
    if (!broken || !lasting) return NULL;
    for (int j = 0; j < scene->model.n_joints; j++) broken[j] = tp_boolean(scene->build->graph, false);
    for (int r = 0; r < linkage->n; r++) lasting[r] = linkage->rows[r].violation;
    tp_sparse_forward(linkage->matrix, lasting);
    for (int r = 0; r < linkage->n; r++) {
        const tp_joint_row *row = &linkage->rows[r];
        tp_expr limit = row->rotational ? tolerance : tp_mul(tolerance, tp_joint_size(linkage, row->constraint.body));
        if (!linkage->in_loop[r]) continue;
        /* A row that is kept has just been projected. If it is still apart, the loop is beyond its reach. */
        tp_expr apart = tp_abs(row->violation);
        apart = tp_select(linkage->redundant[r], tp_min(tp_abs(lasting[r]), apart), apart);
        broken[row->joint] = tp_or(broken[row->joint], tp_gt(apart, limit));
    }
    return broken;
}
