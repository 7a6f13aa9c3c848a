#include "solve/cone/pivoting.h"

#include <math.h>
#include <string.h>

/* On the very verge of a lock, impulses grow until rounding hides both a solution and a proof. So a lock is also
 * sought with this share more friction. */
#define VERGE 1e-4
#define GAP_ALLOWANCE 0.25            /* of the tolerance, so that infeasibility of rounding size is no jam */
enum { LARGEST_WITH_FRICTION = 128 }; /* unknowns. A larger LCP costs more than the patient stages */

/* An unknown of the LCP, but a sliding speed, is an impulse at `contact` along `direction`, in that contact's rows. */
typedef struct unknown {
    int contact;
    double direction[3];
} unknown;

struct tp_pivoting {
    const tp_facets *polygon;
    tp_reduction *reduction;
    tp_lcp_solver *lcp;
    int capacity, impulses;
    unknown *unknowns;
    double *m, *q, *z;
};

tp_pivoting *tp_pivoting_create(const tp_cone_limits *limits, tp_isa isa, tp_arena *arena) {
    tp_pivoting *s = TP_TAKE(arena, tp_pivoting, 1);
    if (!s) return NULL;
    size_t n = (size_t)(limits->blocks - limits->bilateral) * (size_t)(limits->polygon->count + 2) + 1;
    if (n > TP_MOST_REDUCED_ROWS) n = TP_MOST_REDUCED_ROWS;
    *s = (tp_pivoting){.polygon = limits->polygon,
                       .reduction = tp_reduction_create(limits, isa, arena),
                       .capacity = (int)n,
                       .unknowns = TP_TAKE(arena, unknown, n),
                       .m = TP_TAKE(arena, double, n *n),
                       .q = TP_TAKE(arena, double, n),
                       .z = TP_TAKE(arena, double, n)};
    return !arena->failed && tp_lcp_solver_create((int)n, isa, &s->lcp, NULL) == TP_OK ? s : NULL;
}

void tp_pivoting_destroy(tp_pivoting *s) { tp_lcp_solver_free(s->lcp); }

static int count_unknowns(const tp_pivoting *s, const tp_island *island, bool friction) {
    int n = island->count - island->bilateral;
    for (int i = island->bilateral; friction && i < island->count; i++)
        n += island->g[i].rows > 1 ? s->polygon->count + 1 : 0;
    return n;
}

/* The normal impulses, then the friction impulses. If `scaled`, their directions bring the diagonal near 1. */
static void list_impulses(tp_pivoting *s, const tp_island *island, const tp_delassus *d, bool scaled) {
    s->impulses = d->contacts;
    for (int i = 0, block = island->bilateral; i < d->contacts; i++, block++) {
        double unit = scaled ? 1 / sqrt(island->weight[block]) : 1;
        s->unknowns[i] = (unknown){i, {unit, 0, 0}};
        for (int k = 0; d->rows > 1 && island->g[block].rows > 1 && k < s->polygon->count; k++)
            s->unknowns[s->impulses++] =
                (unknown){i, {0, unit * s->polygon->corners[k][0], unit * s->polygon->corners[k][1]}};
    }
}

static double coupling(const tp_delassus *d, const unknown *a, const unknown *b) {
    int n = d->contacts * d->rows;
    const double *tile = d->w + (a->contact * n + b->contact) * d->rows;
    double sum = 0;
    for (int i = 0; i < d->rows; i++)
        for (int j = 0; j < d->rows; j++) sum += a->direction[i] * b->direction[j] * tile[i * n + j];
    return sum;
}

/* Friction is `grip` times the island's; 0 leaves it out. False if the LCP is too large. */
static bool write_lcp(tp_pivoting *s, const tp_island *island, double grip, bool for_solving, tp_lcp *lcp) {
    int n = count_unknowns(s, island, grip > 0);
    const tp_delassus *d = n <= s->capacity ? tp_reduce(s->reduction, island, grip > 0) : NULL;
    if (!d) return false;
    list_impulses(s, island, d, for_solving);
    memset(s->m, 0, (size_t)n * (size_t)n * sizeof *s->m);
    memset(s->q, 0, (size_t)n * sizeof *s->q);
    for (int i = 0; i < s->impulses; i++) {
        const unknown *row = &s->unknowns[i];
        for (int j = 0; j < s->impulses; j++) s->m[i * n + j] = coupling(d, row, &s->unknowns[j]);
        for (int k = 0; k < d->rows; k++) s->q[i] += row->direction[k] * d->q[row->contact * d->rows + k];
        if (for_solving) s->q[i] += row->direction[0] * GAP_ALLOWANCE * island->scale * island->tolerance;
        if (i < d->contacts) continue;
        int sliding = s->impulses + (i - d->contacts) / s->polygon->count;
        s->m[i * n + sliding] = 1;
        s->m[sliding * n + i] = -1;
        s->m[sliding * n + row->contact] = grip * island->friction[island->bilateral + row->contact];
    }
    *lcp = (tp_lcp){n, s->m, s->q};
    return true;
}

static tp_lcp_status run_lcp(tp_pivoting *s, const tp_island *island, double grip) {
    tp_lcp lcp;
    tp_lcp_options options = {TP_LCP_AUTO, fmin(island->tolerance, TP_LCP_TOLERANCE)};
    if (!write_lcp(s, island, grip, true, &lcp)) return TP_LCP_UNSOLVED;
    return tp_lcp_solver_run(s->lcp, &lcp, &options, &(tp_lcp_vectors){.z = s->z}).status;
}

static bool is_round(const tp_island *island) { return island->rows == 3 && island->facets->count == 0; }

static bool is_small(const tp_pivoting *s, const tp_island *island) {
    return count_unknowns(s, island, true) <= LARGEST_WITH_FRICTION;
}

bool tp_pivoting_is_crushed(tp_pivoting *s, const tp_island *island) {
    return run_lcp(s, island, 0) == TP_LCP_NO_SOLUTION;
}

tp_cone_verdict tp_pivoting_solve(tp_pivoting *s, const tp_island *island) {
    if (!is_small(s, island)) return TP_CONE_UNSOLVED;
    tp_lcp_status status = run_lcp(s, island, 1);
    if (status == TP_LCP_NO_SOLUTION && !is_round(island)) return island->rows == 1 ? TP_CONE_CRUSHED : TP_CONE_LOCKED;
    if (status != TP_LCP_SOLVED) return TP_CONE_UNSOLVED;
    for (int k = 0; k < 3; k++) {
        double *p = island->p.at[k] + island->bilateral;
        memset(p, 0, (size_t)(island->count - island->bilateral) * sizeof *p);
        for (int i = 0; i < s->impulses; i++) p[s->unknowns[i].contact] += s->unknowns[i].direction[k] * s->z[i];
    }
    tp_restore_bilateral(s->reduction, island);
    return TP_CONE_SOLVED;
}

tp_cone_verdict tp_pivoting_prove_lock(tp_pivoting *s, const tp_island *island) {
    if (!is_small(s, island) || run_lcp(s, island, 1 + VERGE) != TP_LCP_NO_SOLUTION) return TP_CONE_UNSOLVED;
    if (!is_round(island)) return TP_CONE_LOCKED;
    bool locks = run_lcp(s, island, (1 + VERGE) / s->polygon->apothem) == TP_LCP_NO_SOLUTION;
    return locks ? TP_CONE_FACETS_LOCKED : TP_CONE_UNSOLVED;
}

tp_lcp tp_pivoting_problem(tp_pivoting *s, const tp_island *island) {
    tp_lcp lcp = {0};
    write_lcp(s, island, 1, false, &lcp);
    return lcp;
}
