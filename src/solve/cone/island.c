#include "solve/cone/island.h"

#include <math.h>
#include <string.h>

#define MARGIN 0.5 /* of the tolerance, so that a caller's own check passes whatever its rounding */

double *tp_take_per_block(const tp_island_sizes *sizes, tp_arena *arena) {
    return TP_TAKE(arena, double, sizes->blocks + TP_WIDEST_REGISTER);
}

tp_triples tp_take_triples(const tp_island_sizes *sizes, tp_arena *arena) {
    tp_triples triples;
    for (int k = 0; k < 3; k++) triples.at[k] = tp_take_per_block(sizes, arena);
    return triples;
}

tp_stiffness tp_take_stiffness(const tp_island_sizes *sizes, tp_arena *arena) {
    tp_stiffness stiffness;
    for (int k = 0; k < 3; k++)
        for (int j = 0; j < 3; j++) stiffness.d[k][j] = tp_take_per_block(sizes, arena);
    return stiffness;
}

double *tp_take_vector(const tp_island_sizes *sizes, tp_arena *arena) {
    return tp_arena_take(arena, (size_t)sizes->nodes, TP_NODE * sizeof(double));
}

tp_island tp_take_island(const tp_island_sizes *sizes, tp_arena *arena) {
    return (tp_island){.q = tp_take_triples(sizes, arena),
                       .p = tp_take_triples(sizes, arena),
                       .weight = tp_take_per_block(sizes, arena),
                       .friction = tp_take_per_block(sizes, arena),
                       .softness = tp_take_per_block(sizes, arena)};
}

bool tp_island_accepts(const tp_island *island, double error) {
    return island->judge ? island->judge(island->context) : error <= MARGIN * island->scale * island->tolerance;
}

bool tp_island_is_finite(const tp_island *island) {
    double sums[TP_NODE] = {0};
    for (int i = 0; i < island->count; i++) {
        const tp_jacobian *g = &island->g[i];
        sums[3] += island->weight[i] + island->friction[i] + island->softness[i];
        for (int k = 0; k < g->rows; k++) {
            sums[k] += island->q.at[k][i];
            for (int a = 0; a < g->nodes; a++) sums[k] += g->g[a][k][0] + g->g[a][k][1] + g->g[a][k][2];
        }
    }
    return isfinite(sums[0] + sums[1] + sums[2] + sums[3]);
}

void tp_copy_triples(const tp_island *island, const tp_triples *from, const tp_triples *to) {
    for (int k = 0; k < 3; k++) memcpy(to->at[k], from->at[k], (size_t)island->count * sizeof(double));
}

void tp_island_motion(const tp_island *island, const tp_triples *p, double *x) {
    memset(x, 0, (size_t)island->columns * sizeof *x);
    if (!island->w) {
        island->system->kernels->spread(island->count, island->g, p, x);
        return;
    }
    for (int i = 0; i < island->count; i++)
        for (int k = 0; k < 3; k++) x[TP_NODE * i + k] = p->at[k][i];
}

void tp_island_rates(const tp_island *island, const double *x, const tp_triples *u) {
    if (!island->w) {
        island->system->kernels->rates(island->count, island->g, x, u);
        return;
    }
    for (int i = 0; i < island->count; i++) {
        double rate[3] = {0};
        tp_tiled_row_times(island->w, i, x, rate);
        for (int k = 0; k < 3; k++) u->at[k][i] = rate[k];
    }
}

void tp_island_state(const tp_island *island, double *x, const tp_triples *u) {
    tp_island_motion(island, &island->p, x);
    tp_island_rates(island, x, u);
    for (int k = 0; k < island->rows; k++) tp_add_scaled(island->count, 1, island->q.at[k], u->at[k]);
}

double tp_island_inner(const tp_island *island, const double *a, const double *b) {
    if (!island->w) return tp_dot_product(island->columns, a, b);
    double sum = 0;
    for (int i = 0; i < island->count; i++, b += TP_NODE) {
        double rate[3] = {0};
        tp_tiled_row_times(island->w, i, a, rate);
        sum += rate[0] * b[0] + rate[1] * b[1] + rate[2] * b[2];
    }
    return sum;
}

void tp_island_factor(const tp_island *island, const tp_stiffness *stiffness) {
    if (island->w)
        tp_tiled_assemble(island->plan, island->w, stiffness, island->system);
    else
        island->system->kernels->assemble(&island->system->matrix, island->count, island->g, stiffness);
    tp_system_factor(island->system);
}

void tp_island_solve(const tp_island *island, double *b) {
    if (island->w)
        tp_tiled_solve(island->plan, island->system, b);
    else
        island->system->kernels->solve(&island->system->matrix, b);
}
