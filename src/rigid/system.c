#include "rigid/system.h"

#include <cblas.h>

static int padded(int n) { return (n + TP_PANEL - 1) / TP_PANEL * TP_PANEL; }

/* An odd count of cache lines, so that the columns spread over the cache. */
static int stride_for(int n) { return (n + TP_PANEL) | TP_PANEL; }

tp_system *tp_system_create(int items, int velocities, tp_isa isa, tp_arena *arena) {
    tp_system *system = TP_TAKE(arena, tp_system, 1);
    if (!system) return NULL;
    int n = padded(velocities);
    system->kernels = TP_KERNELS(tp_envelope, isa);
    system->matrix.ends = TP_TAKE(arena, int, n / TP_PANEL);
    system->matrix.entries =
        tp_arena_take(arena, (size_t)(n / TP_PANEL) * (size_t)stride_for(n), TP_PANEL * sizeof(double));
    system->stiffness = TP_TAKE(arena, tp_stiffness, items);
    return arena->failed ? NULL : system;
}

static void find_envelope(tp_system *system, const tp_island *island) {
    tp_envelope *a = &system->matrix;
    a->n = padded(island->columns);
    a->stride = stride_for(a->n);
    int panels = a->n / TP_PANEL;
    for (int k = 0; k < panels; k++) a->ends[k] = (k + 1) * TP_PANEL;
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        if (!system->stiffness[i].acts || item->width == 0) continue;
        int *end = &a->ends[item->first_column / TP_PANEL], reach = padded(item->last_column + 1);
        if (reach > *end) *end = reach;
    }
    for (int k = 1; k < panels; k++)
        if (a->ends[k] < a->ends[k - 1]) a->ends[k] = a->ends[k - 1];
}

void tp_envelope_factor(const tp_envelope_kernels *kernels, const tp_envelope *a, int blas_rows) {
    for (int first = 0; first < a->n; first += TP_PANEL) {
        int next = first + TP_PANEL, rest = a->ends[first / TP_PANEL] - next;
        kernels->factor_panel(a, first, rest < blas_rows);
        if (rest < blas_rows) continue;
        double *beyond = tp_envelope_column(a, next);
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rest, rest, TP_PANEL, -1,
                    tp_envelope_column(a, first) + next, a->stride, beyond + first, a->stride, 1, beyond + next,
                    a->stride);
    }
}

void tp_system_factor(tp_system *system, const tp_island *island) {
    find_envelope(system, island);
    system->kernels->set_identity(&system->matrix);
    for (int i = 0; i < island->count; i++) {
        const tp_item *item = island->items[i];
        const tp_stiffness *stiffness = &system->stiffness[i];
        if (stiffness->acts) system->kernels->add(&system->matrix, item->width, item->column, item->g, stiffness->d);
    }
    tp_envelope_factor(system->kernels, &system->matrix, TP_BLAS_ROWS);
}

void tp_system_solve(const tp_system *system, const tp_island *island, double *b) {
    for (int j = island->columns; j < system->matrix.n; j++) b[j] = 0;
    system->kernels->solve(&system->matrix, b);
}
