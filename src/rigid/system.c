#include "rigid/system.h"

#include <cblas.h>

enum { GROUP = 4 * TP_PANEL };

static int padded(int n) { return (n + TP_PANEL - 1) / TP_PANEL * TP_PANEL; }

tp_system *tp_system_create(int items, int velocities, tp_isa isa, tp_arena *arena) {
    tp_system *system = TP_TAKE(arena, tp_system, 1);
    if (!system) return NULL;
    int n = padded(velocities);
    system->kernels = TP_KERNELS(tp_envelope, isa);
    system->matrix.ends = TP_TAKE(arena, int, n / TP_PANEL);
    system->matrix.entries =
        tp_arena_take(arena, (size_t)(n / TP_PANEL) * (size_t)tp_envelope_stride(n), TP_PANEL * sizeof(double));
    system->stiffness = TP_TAKE(arena, tp_stiffness, items);
    return arena->failed ? NULL : system;
}

static void find_envelope(tp_system *system, const tp_island *island) {
    tp_envelope *a = &system->matrix;
    a->n = padded(island->columns);
    a->stride = tp_envelope_stride(a->n);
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
    tp_envelope_widen(a, TP_BLAS_ROWS);
}

/* The group's panels update each other, and then all the rest at once: BLAS needs a deep product to be fast. */
static void factor_group(const tp_envelope_kernels *kernels, const tp_envelope *a, int start) {
    int stop = start + GROUP, rest = a->ends[start / TP_PANEL] - stop;
    for (int first = start; first < stop; first += TP_PANEL) kernels->factor_panel(a, first, stop);
    double *beyond = tp_envelope_column(a, stop);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, rest, rest, GROUP, -1, tp_envelope_column(a, start) + stop,
                a->stride, beyond + start, a->stride, 1, beyond + stop, a->stride);
}

static bool is_wide(const tp_envelope *a, int start, int blas_rows) {
    return start % GROUP == 0 && a->ends[start / TP_PANEL] - start - GROUP >= blas_rows;
}

void tp_envelope_widen(const tp_envelope *a, int blas_rows) {
    for (int start = 0; start < a->n; start += GROUP) {
        int *ends = a->ends + start / TP_PANEL, last = GROUP / TP_PANEL - 1;
        if (!is_wide(a, start, blas_rows)) continue;
        for (int k = 0; k < last; k++) ends[k] = ends[last];
    }
}

void tp_envelope_factor(const tp_envelope_kernels *kernels, const tp_envelope *a, int blas_rows) {
    for (int first = 0; first < a->n;) {
        bool wide = is_wide(a, first, blas_rows);
        if (wide)
            factor_group(kernels, a, first);
        else
            kernels->factor_panel(a, first, a->ends[first / TP_PANEL]);
        first += wide ? GROUP : TP_PANEL;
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
