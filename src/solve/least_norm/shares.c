/* The least p in the cones with the given G'p is that of elastic points: p = P(G y) for a displacement y, where P is
 * the nearest point of each cone. Newton's method finds the y that leaves no force R = G'(p - given), on the sparse
 * matrix of an island. That is the least of a convex function. A joint's row keeps G y = 0, and takes any force. */
#include "solve/least_norm/shares.h"

#include "solve/cone/split.h"

#include <math.h>
#include <string.h>

#define ERROR_SHARE 0.1     /* of the tolerance, that the new shares may add to a law's error */
#define ROUNDING 1e-14      /* of the greatest load: an R that cannot be bettered */
#define MOST_TOLERANCES 100 /* of that load: what will do where points on the edge of their cones leave no room */
#define LEAST_MOBILITY 1e-6 /* of its blocks' weights: a node's columns that are all rounding are not scaled up */
/* Each node is tied to where it stands by up to this times R over the load (Levenberg and Marquardt), since y need not
 * be unique. Nearly dependent rows are softer than the tie, so it is eased after a whole step that gains little. */
#define DAMPING 1e-2
#define EASING 10
#define STIFFEST 1e14 /* times the tie, which would otherwise be lost to rounding */
/* Times a contact's stiffness: each step leaves about the inverse of a joint's strain. */
#define JOINT_STIFFNESS 1e6
#define LEAST_JOINT_STIFFNESS 1e2
#define FLAT_ENOUGH 0.1 /* of the first slope, at which a line search ends */
enum { EXACTING_STEPS = 60, MOST_STEPS = 300, MOST_SEARCH_STEPS = 60 };

struct tp_sharing {
    const tp_facets *facets;
    tp_splitter *splitter;
    const tp_island *island;
    /* The joints and closed contacts. One that slides has a single row, along its impulse; q holds that direction. */
    tp_constraint_block *blocks, **sources;
    tp_triples strain, step; /* G y, and its change */
    tp_stiffness stiffness;
    double *given, *residual, *d; /* G'p at the start, R, and the change of y */
    double *mobility;             /* of each node, the sum of its squares in G before they were scaled to 1 [1/kg] */
};

tp_sharing *tp_sharing_create(const tp_cone_limits *limits, tp_arena *arena) {
    tp_sharing *s = TP_TAKE(arena, tp_sharing, 1);
    if (!s) return NULL;
    tp_isa isa;
    if (tp_isa_choose(&isa, NULL) != TP_OK) isa = TP_ISA_GENERIC;
    const tp_island_sizes sizes = {limits->blocks, limits->nodes};
    *s = (tp_sharing){.facets = limits->facets,
                      .splitter = tp_splitter_create(limits, isa, arena),
                      .blocks = TP_TAKE(arena, tp_constraint_block, limits->blocks),
                      .sources = TP_TAKE(arena, tp_constraint_block *, limits->blocks),
                      .strain = tp_take_triples(&sizes, arena),
                      .step = tp_take_triples(&sizes, arena),
                      .stiffness = tp_take_stiffness(&sizes, arena)};
    double **vectors[] = {&s->given, &s->residual, &s->d, &s->mobility};
    for (int k = 0; k < TP_COUNT(vectors); k++) *vectors[k] = tp_take_vector(&sizes, arena);
    return arena->failed ? NULL : s;
}

static double dot(const double a[3], const double b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/* The unit vector of a list that lies most along `v`; with no list, that along `v` itself, or any if it is 0. */
static void most_along(const double (*units)[2], int count, const double v[2], double best[2]) {
    double length = count ? 0 : sqrt(v[0] * v[0] + v[1] * v[1]), most = -INFINITY;
    for (int k = 0; k < 2; k++) best[k] = length > 0 ? v[k] / length : k == 0;
    for (int i = 0; i < count; i++) {
        double along = units[i][0] * v[0] + units[i][1] * v[1];
        if (along > most) memcpy(best, units[i], sizeof units[i]), most = along;
    }
}

/* Sets p = P(z), and unless `d` is NULL its derivative. Outside the cone, p lies on a ray of its surface. The disc's
 * ray turns with z; on a polygon p may move across a side, as far as a corner. */
static void project(const tp_facets *facets, double mu, const double z[3], double p[3], double d[3][3]) {
    double out[2], slope = facets->count ? mu * facets->apothem : mu;
    most_along(facets->outwards, facets->count, z + 1, out);
    double ray[3] = {1, slope * out[0], slope * out[1]}, across[3] = {0, -out[1], out[0]};
    double radial = out[0] * z[1] + out[1] * z[2], side = facets->count ? dot(across, z) : 0;
    double load = dot(ray, z) / dot(ray, ray), turning = facets->count ? 1 : radial > 0 ? slope * load / radial : 0;
    bool inside = z[0] >= 0 && radial <= slope * z[0];
    if (facets->count && fabs(side) > mu * facets->half_side * load) {
        for (int k = 1; k < 3; k++) ray[k] += copysign(mu * facets->half_side, side) * across[k];
        load = dot(ray, z) / dot(ray, ray);
        side = turning = 0;
    }
    for (int k = 0; k < 3; k++) {
        p[k] = inside ? z[k] : load > 0 ? load * ray[k] + side * across[k] : 0;
        for (int j = 0; d && j < 3; j++)
            d[k][j] = inside     ? k == j
                      : load > 0 ? ray[k] * ray[j] / dot(ray, ray) + turning * across[k] * across[j]
                                 : 0;
    }
}

static double rate_of(const tp_constraint_block *block, int k, const double *x) {
    double rate = block->q[k];
    for (int j = 0; j < block->width; j++) rate += block->g[k][j] * x[block->velocity[j]];
    return rate;
}

/* A copy of a closed contact, with an impulse that is exactly within its cone. */
static void prepare_contact(tp_constraint_block *block, const tp_facets *facets, const double *x, double allowed) {
    double p[3] = {0}, u[3] = {0}, *direction = block->q;
    if (!(block->friction > 0)) block->rows = 1;
    for (int k = 0; k < block->rows; k++) p[k] = block->p[k], u[k] = rate_of(block, k, x);
    direction[1] = direction[2] = 0;
    if (block->rows > 1 && fabs(u[1]) <= allowed && fabs(u[2]) <= allowed) {
        project(facets, block->friction, p, block->p, NULL);
        return;
    }
    double trial[2] = {block->weight * p[1] - u[1], block->weight * p[2] - u[2]}, heading[2];
    most_along(facets->corners, facets->count, trial, heading);
    bool as_given = facets->count && p[0] * block->weight > allowed; /* it may lie between two corners */
    for (int k = 1; k < block->rows; k++) {
        direction[k] = as_given ? p[k] / p[0] : block->friction * heading[k - 1];
        for (int j = 0; j < block->width; j++) block->g[0][j] += direction[k] * block->g[k][j];
    }
    block->rows = 1;
    block->p[0] = fmax(p[0], 0);
    block->p[1] = block->p[2] = 0;
}

/* The masses have no bearing on the shares, so each node's columns are brought to one size. */
static void equilibrate(tp_sharing *s) {
    const tp_island *island = s->island;
    memset(s->mobility, 0, (size_t)island->columns * sizeof *s->mobility);
    for (int i = 0; i < island->count; i++)
        for (int a = 0; a < island->g[i].nodes; a++) {
            double(*g)[TP_NODE] = island->g[i].g[a];
            s->mobility[island->g[i].node[a]] +=
                dot(g[0], g[0]) + dot(g[1], g[1]) + dot(g[2], g[2]) + LEAST_MOBILITY * island->weight[i];
        }
    for (int j = 0; j < island->columns / TP_NODE; j++) s->d[j] = 1 / sqrt(s->mobility[j]);
    for (tp_jacobian *g = island->g; g < island->g + island->count; g++)
        for (int a = 0; a < g->nodes; a++)
            for (int k = 0; k < 3; k++)
                for (int j = 0; j < TP_NODE; j++) g->g[a][k][j] *= s->d[g->node[a]];
}

/* A contact's impulse at `along` the step. */
static void impulse_at(const tp_sharing *s, int i, double along, double p[3], double d[3][3]) {
    double z[3];
    for (int k = 0; k < 3; k++) z[k] = s->strain.at[k][i] + along * s->step.at[k][i];
    project(s->island->facets, s->island->friction[i], z, p, d);
}

/* Sets the step, and the joints' impulses. Gives the function's slope along it. */
static double find_step(tp_sharing *s, double damping) {
    const tp_island *island = s->island;
    double joint = fmin(JOINT_STIFFNESS, STIFFEST * damping), *strain = s->strain.at[0], *step = s->step.at[0];
    for (int i = 0; i < island->count; i++) {
        double p[3], d[3][3] = {{joint}};
        if (i >= island->bilateral) impulse_at(s, i, 0, p, d);
        for (int k = 0; k < 3; k++) {
            s->step.at[k][i] = k == 0 && i < island->bilateral ? joint * strain[i] : 0;
            for (int j = 0; j < 3; j++) s->stiffness.d[k][j][i] = d[k][j] * (1 / damping);
        }
    }
    tp_island_motion(island, &s->step, s->d);
    for (int j = 0; j < island->columns; j++) s->d[j] = (s->d[j] + s->residual[j]) * (-1 / damping);
    tp_island_factor(island, &s->stiffness);
    tp_island_solve(island, s->d);
    tp_island_rates(island, s->d, &s->step);
    double slope = tp_dot_product(island->columns, s->d, s->residual);
    for (int i = 0; i < island->bilateral; i++) {
        double change = joint * (strain[i] + step[i]);
        island->p.at[0][i] += change;
        slope += change * step[i];
    }
    return slope;
}

/* Takes all of the step, or by bisection as much as lowers the function. Gives that share. */
static double take_step(tp_sharing *s, double first_slope) {
    const tp_island *island = s->island;
    double ends[2] = {0, 1}, along = 1, p[3];
    for (int k = 0; k < MOST_SEARCH_STEPS && first_slope < 0; k++, along = (ends[0] + ends[1]) / 2) {
        double slope = first_slope;
        for (int i = island->bilateral; i < island->count; i++) {
            impulse_at(s, i, along, p, NULL);
            for (int c = 0; c < 3; c++) slope += (p[c] - island->p.at[c][i]) * s->step.at[c][i];
        }
        if (fabs(slope) <= -FLAT_ENOUGH * first_slope || (k == 0 && slope < 0)) break;
        ends[slope > 0] = along;
    }
    for (int i = 0; i < island->count; i++) {
        for (int k = 0; k < 3; k++) s->strain.at[k][i] += along * s->step.at[k][i];
        if (i < island->bilateral) continue;
        impulse_at(s, i, 0, p, NULL);
        for (int k = 0; k < 3; k++) island->p.at[k][i] = p[k];
    }
    return along;
}

/* Sets R. Gives the largest of it and of the joints' strains [N s], and what it adds to a rate [m/s]. */
static double find_residual(tp_sharing *s, double *rate) {
    const tp_island *island = s->island;
    double most = *rate = 0;
    tp_island_motion(island, &island->p, s->residual);
    for (int j = 0; j < island->columns; j++) {
        double size = fabs(s->residual[j] -= s->given[j]);
        if (size > most || isnan(size)) most = size;
        if (size * s->mobility[j / TP_NODE] > *rate) *rate = size * s->mobility[j / TP_NODE];
    }
    for (int i = 0; i < island->bilateral; i++)
        if (fabs(s->strain.at[0][i]) > most) most = fabs(s->strain.at[0][i]);
    return most;
}

/* Past the tolerance, it goes on while that is quick. Rows that are dependent to within it thus count as redundant. */
static bool share_island(tp_sharing *s) {
    const tp_island *island = s->island;
    double load = 0, before = INFINITY, rate, along = 1, damping = DAMPING;
    double least_damping = (island->bilateral ? LEAST_JOINT_STIFFNESS : 1) / STIFFEST;
    equilibrate(s);
    tp_island_motion(island, &island->p, s->given);
    for (int i = 0; i < island->count; i++) {
        load = fmax(load, fabs(island->p.at[0][i]));
        for (int k = 0; k < 3; k++) {
            s->strain.at[k][i] = s->step.at[k][i] = 0;
            if (i >= island->bilateral) island->p.at[k][i] = 0;
        }
    }
    for (int k = 0; k < MOST_STEPS && load > 0; k++) {
        double error = find_residual(s, &rate) / load;
        bool within = error <= island->tolerance && rate <= ERROR_SHARE * island->tolerance * island->scale;
        if (error <= ROUNDING || (within && error > before / 2)) return true;
        if (k >= EXACTING_STEPS && error <= MOST_TOLERANCES * island->tolerance) return true;
        if (!isfinite(error)) return false;
        if (along < 1) damping = fmin(DAMPING, damping * EASING);
        if (along == 1 && error > before / 2) damping = fmax(damping / EASING, least_damping);
        along = take_step(s, find_step(s, fmax(damping * error, least_damping)));
        before = error;
    }
    return load == 0;
}

/* What the given impulses had outside their cones stays, so that G'p does. */
static void hand_over(const tp_sharing *s) {
    const tp_island *island = s->island;
    for (int i = 0; i < island->count; i++) {
        const tp_constraint_block *block = island->blocks[i];
        double *p = s->sources[block - s->blocks]->p;
        double change = island->p.at[0][i] - block->p[0];
        p[0] += change;
        for (int k = 1; k < 3 && !block->bilateral; k++)
            p[k] += island->p.at[k][i] - block->p[k] + block->q[k] * change;
    }
}

tp_share_verdict tp_share_loads(tp_sharing *s, const tp_cone_problem *problem, const double *x) {
    double allowed = problem->scale * problem->tolerance;
    tp_cone_problem rigid = {problem->velocities, 0, s->blocks, .scale = problem->scale,
                             .tolerance = problem->tolerance};
    for (tp_constraint_block *block = problem->blocks; block < problem->blocks + problem->count; block++) {
        if (block->width == 0 || (block->bilateral ? block->softness > 0 : rate_of(block, 0, x) > allowed)) continue;
        s->sources[rigid.count] = block;
        tp_constraint_block *copy = &s->blocks[rigid.count++];
        *copy = *block;
        copy->solved = false;
        if (!block->bilateral) prepare_contact(copy, s->facets, x, allowed);
    }
    tp_split(s->splitter, &rigid, false);
    while ((s->island = tp_next_island(s->splitter))) {
        if (s->island->count == 1 || s->island->count == s->island->bilateral) continue;
        if (!share_island(s)) return TP_NOT_SHARED;
        hand_over(s);
    }
    return TP_SHARED;
}
