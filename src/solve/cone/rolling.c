#include "solve/cone/rolling.h"

#include <stdlib.h>

static int plain_dimension(const tp_sparse_cone *given) { return (given->dimension + 1) / 2; }

/* The place of an unknown once each twin has its normal. */
static int place_of(const tp_sparse_cone *given, int unknown) {
    return unknown + unknown / given->dimension + (unknown % given->dimension >= plain_dimension(given));
}

static tp_entries spread(const tp_sparse_cone *given, const tp_entries *matrix, bool rows_too, tp_arena *arena) {
    tp_entries moved = {matrix->count, TP_TAKE(arena, tp_entry, matrix->count)};
    for (size_t k = 0; moved.at && k < matrix->count; k++) {
        tp_entry e = matrix->at[k];
        moved.at[k] = (tp_entry){rows_too ? place_of(given, e.row) : e.row, place_of(given, e.column), e.value};
    }
    return moved;
}

/* `w`, and the twins' normal rows. c is the mean of the twin's other diagonal entries. */
static tp_entries with_normal_rows(const tp_sparse_cone *plain, const tp_entries *w, tp_arena *arena) {
    int d = plain->dimension;
    tp_entries all = {w->count, TP_TAKE(arena, tp_entry, w->count + (size_t)plain->contacts)};
    double *mean = TP_TAKE(arena, double, plain->contacts);
    if (!all.at || !mean) return all;
    for (size_t k = 0; k < w->count; k++) {
        all.at[k] = w->at[k];
        if (w->at[k].row == w->at[k].column) mean[w->at[k].row / d] += w->at[k].value / (d - 1);
    }
    for (int twin = 1; twin < plain->contacts; twin += 2) {
        double c = mean[twin] > 0 ? mean[twin] : 1;
        all.at[all.count++] = (tp_entry){d * twin, d * twin, c};
        all.at[all.count++] = (tp_entry){d * twin, d * (twin - 1), -c};
    }
    return all;
}

tp_status tp_rolling_assemble(const tp_sparse_cone *given, tp_arena *arena, tp_local_problem *problem, bool *valid,
                              tp_error *err) {
    tp_sparse_cone plain = {plain_dimension(given), 2 * given->contacts, given->dof, .f = given->f,
                            .mass = given->mass};
    double *mu = TP_TAKE(arena, double, plain.contacts), *q = TP_TAKE(arena, double, plain.dimension *plain.contacts);
    plain.w = spread(given, &given->w, true, arena);
    plain.h = spread(given, &given->h, false, arena);
    if (arena->failed) return tp_out_of_memory(err);
    for (int i = 0; i < plain.contacts; i++) mu[i] = (i % 2 ? given->mu_r : given->mu)[i / 2];
    for (int k = 0; k < given->dimension * given->contacts; k++) q[place_of(given, k)] = given->q[k];
    plain.mu = mu;
    plain.q = q;

    tp_entries condensed = {0};
    *valid = true;
    tp_status status = given->dof ? tp_sparse_cone_condense(&plain, q, &condensed, valid, err) : TP_OK;
    if (status == TP_OK && *valid) plain.w = with_normal_rows(&plain, given->dof ? &condensed : &plain.w, arena);
    free(condensed.at);
    if (status != TP_OK || !*valid) return status;
    plain.dof = 0;
    return arena->failed ? tp_out_of_memory(err) : tp_sparse_cone_assemble(&plain, arena, problem, valid, err);
}

void tp_rolling_gather(const tp_sparse_cone *given, const double *assembled, double *unknowns) {
    for (int k = 0; k < given->dimension * given->contacts; k++) unknowns[k] = assembled[place_of(given, k)];
}
