#include "events/laws/problems.h"

#include <math.h>
#include <string.h>

/* A point that slides already is posed with this many scales of tangential acceleration; and with the second where the
 * problem is written out, so that the rest of it stays far above the tolerance of whoever solves it. */
static const double SLIDING = 1e12, LISTED_SLIDING = 1e3;
/* Overlap that takes a displacement of so many times itself to undo is a wedge's. */
static const double MOST_LEVERAGE = 1e4;
/* Each round leaves of a follower's error about its resistance over its arm to the other points. */
enum { MOST_ROUNDS = 100 };

#define COS 0.92387953251128674 /* of pi / 8 */
#define SIN 0.38268343236508977
static const double line_corners[][2] = {{1, 0}, {-1, 0}}, line_outwards[][2] = {{0, 1}, {0, -1}};
static const double octagon_corners[][2] = {{1, 0},  {M_SQRT1_2, M_SQRT1_2},   {0, 1},  {-M_SQRT1_2, M_SQRT1_2},
                                            {-1, 0}, {-M_SQRT1_2, -M_SQRT1_2}, {0, -1}, {M_SQRT1_2, -M_SQRT1_2}};
static const double octagon_outwards[][2] = {{COS, SIN},   {SIN, COS},   {-SIN, COS}, {-COS, SIN},
                                             {-COS, -SIN}, {-SIN, -COS}, {SIN, -COS}, {COS, -SIN}};

tp_problems *tp_problems_create(tp_cone_limits limits, int dimensions, tp_isa isa, tp_arena *arena) {
    tp_problems *s = TP_TAKE(arena, tp_problems, 1);
    if (!s) return NULL;
    s->polygon = dimensions == 2 ? (tp_facets){2, 0, 1, line_corners, line_outwards}
                                 : (tp_facets){8, COS, SIN, octagon_corners, octagon_outwards};
    limits.polygon = &s->polygon;
    limits.facets = &s->disc;
    s->problem.velocities = limits.velocities;
    s->x = TP_TAKE(arena, double, limits.velocities);
    s->least = tp_least_norm_create(limits.velocities, limits.blocks, arena);
    s->conditions = TP_TAKE(arena, tp_condition, limits.blocks);
    s->sharing = tp_sharing_create(&limits, arena);
    s->solver = arena->failed ? NULL : tp_cone_solver_create(&limits, isa, arena);
    return s->solver ? s : NULL;
}

void tp_problems_destroy(tp_problems *s) {
    if (s) tp_cone_solver_destroy(s->solver);
}

/* Each q starts as the bias times `factor`. */
static tp_constraint_block *pose(tp_problems *s, tp_cluster *c, double factor) {
    s->problem.count = c->n_joints + c->n_points;
    s->problem.blocks = c->blocks;
    for (int i = 0; i < s->problem.count; i++) {
        tp_constraint_block *block = &c->blocks[i];
        const double *bias = i < c->n_joints ? &c->joint_bias[i] : c->points[i - c->n_joints].own_bias;
        block->solved = false;
        for (int k = 0; k < 3; k++) {
            block->q[k] = k < block->rows ? factor * bias[k] : 0;
            block->p[k] = 0;
        }
    }
    return c->blocks + c->n_joints;
}

static void pose_instant(tp_problems *s, tp_cluster *c, double scale, double sliding) {
    tp_constraint_block *blocks = pose(s, c, 1);
    s->problem.scale = scale;
    for (int i = 0; i < c->n_points; i++)
        for (int k = 1; !c->points[i].from_rest && k < c->points[i].rows; k++)
            blocks[i].q[k] = sliding * scale * c->points[i].heading[k - 1];
}

static void pose_step(tp_problems *s, tp_cluster *c, double step, bool closes) {
    tp_constraint_block *blocks = pose(s, c, step);
    s->problem.scale = c->still;
    for (int i = 0; i < c->n_points; i++) {
        const tp_cluster_point *p = &c->points[i];
        for (int k = 0; k < p->rows; k++) blocks[i].q[k] += p->rate[k];
        if (closes) blocks[i].q[0] += tp_most(p->gap, 0) / step;
        s->problem.scale = tp_most(s->problem.scale, tp_most(-blocks[i].q[0], step * fabs(p->bias[0])));
    }
    for (int i = 0; i < c->n_joints; i++) s->problem.scale = tp_most(s->problem.scale, fabs(c->blocks[i].q[0]));
}

void tp_clear_impulses(tp_cluster *c) {
    for (int i = 0; i < c->n_points; i++) memset(c->points[i].impulse, 0, sizeof c->points[i].impulse);
}

void tp_sum_impulses(tp_cluster *c) {
    memset(c->x, 0, (size_t)c->size * sizeof(double));
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = tp_first_row(p); k < p->rows; k++) tp_add_scaled(c->size, p->impulse[k], p->row[k], c->x);
}

/* Gives each follower its leader's latest load, and says whether that has changed any. */
static bool load_followers(const tp_problems *s, tp_cluster *c) {
    tp_constraint_block *blocks = c->blocks + c->n_joints;
    bool changed = false;
    for (int i = 0; i < c->n_points; i++) {
        if (!c->points[i].leader) continue;
        double q = -blocks[i].weight * blocks[c->points[i].leader - c->points].p[0];
        changed |= fabs(q - blocks[i].q[0]) > s->problem.tolerance * tp_most(s->problem.scale, -q);
        blocks[i].q[0] = q;
    }
    return changed;
}

static tp_cone_verdict solve_with_followers(tp_problems *s, tp_cluster *c, tp_cone_effort effort) {
    load_followers(s, c);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        tp_cone_verdict verdict = tp_cone_solve(s->solver, &s->problem, effort, s->x);
        if (verdict != TP_CONE_SOLVED || !load_followers(s, c)) return verdict;
        for (int i = 0; i < s->problem.count; i++) c->blocks[i].solved = false;
    }
    return TP_CONE_UNSOLVED;
}

static tp_cone_verdict solve(tp_problems *s, tp_cluster *c, bool is_instant) {
    const tp_constraint_block *blocks = c->blocks + c->n_joints;
    tp_cone_verdict verdict = TP_CONE_SOLVED;
    /* Points between driven bodies move nothing. */
    for (int i = 0; c->columns == 0 && i < c->n_points; i++)
        if (blocks[i].q[0] < -s->problem.tolerance * s->problem.scale) verdict = TP_CONE_CRUSHED;
    if (c->columns) verdict = solve_with_followers(s, c, is_instant ? TP_CONE_USUAL : TP_CONE_EVERY_STAGE);
    if (c->columns && is_instant && verdict == TP_CONE_SOLVED) tp_share_loads(s->sharing, &s->problem, s->x);
    for (int i = 0; i < c->n_points; i++)
        for (int k = 0; k < 3; k++) c->points[i].impulse[k] = k < c->points[i].rows ? blocks[i].p[k] : 0;
    tp_sum_impulses(c);
    return verdict;
}

tp_cone_verdict tp_solve_instant(tp_problems *s, tp_cluster *c, double scale) {
    pose_instant(s, c, scale, SLIDING);
    tp_cone_verdict verdict = solve(s, c, true);
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = 0; k < 3; k++) {
            p->force[k] = p->impulse[k];
            p->acceleration[k] = k < p->rows ? p->bias[k] + tp_dot_product(c->size, p->row[k], c->x) : 0;
        }
    return verdict;
}

tp_cone_verdict tp_solve_step(tp_problems *s, tp_cluster *c, double step, bool closes) {
    pose_step(s, c, step, closes);
    tp_cone_verdict verdict = solve(s, c, false);
    if (verdict != TP_CONE_UNSOLVED) return verdict;
    /* Where friction jams, the impulses are of the size of the slips, which may dwarf the step's loads. */
    pose_step(s, c, step, closes);
    double scale = s->problem.scale;
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        s->problem.scale = tp_most(fabs(p->rate[1]) + fabs(p->rate[2]), s->problem.scale);
    return s->problem.scale > scale ? solve(s, c, false) : verdict;
}

static void list(tp_problems *s) {
    tp_lcp problem = tp_cone_as_lcp(s->solver, &s->problem);
    if (problem.n > 0) s->list(s->context, problem);
}

void tp_list_instant(tp_problems *s, tp_cluster *c, double scale) {
    if (!s->list || !c->columns) return;
    pose_instant(s, c, scale, LISTED_SLIDING);
    list(s);
}

void tp_list_step(tp_problems *s, tp_cluster *c, double step, bool closes) {
    if (!s->list || !c->columns) return;
    pose_step(s, c, step, closes);
    list(s);
}

static tp_condition condition_of(const tp_problems *s, const tp_cluster *c, const tp_cluster_point *p, double offset) {
    return (tp_condition){{c->size, s->least.every_index, p->row[0], sqrt(p->weight)}, offset, .noise = fabs(offset)};
}

/* Whether the conditions can be met without a displacement that dwarfs them. */
static bool meet(tp_problems *s, const tp_cluster *c, int count) {
    double needed = 0;
    for (int i = 0; i < count; i++) needed = tp_most(needed, -s->conditions[i].offset / s->conditions[i].row.size);
    tp_least_norm_start(&s->least, c->size);
    return tp_least_norm_bound(&s->least, s->conditions, count) == TP_MET && s->least.length <= MOST_LEVERAGE * needed;
}

bool tp_open_gaps(tp_problems *s, tp_cluster *c, double allowance) {
    for (int eased = 0; eased < 2; eased++) {
        for (int i = 0; i < c->n_points; i++)
            s->conditions[i] = condition_of(s, c, &c->points[i], c->points[i].gap + eased * allowance);
        if (!meet(s, c, c->n_points)) continue;
        memcpy(c->x, s->least.x, (size_t)c->size * sizeof(double));
        return true;
    }
    return false;
}

bool tp_are_wedged(tp_problems *s, const tp_cluster *c, const bool *among) {
    int count = 0;
    for (int i = 0; i < c->n_points; i++)
        if (among[i]) s->conditions[count++] = condition_of(s, c, &c->points[i], -1);
    return !meet(s, c, count);
}
