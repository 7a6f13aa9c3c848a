#include "solve/lcp/tableau.h"

#include <math.h>
#include <string.h>

#define WEAK_PIVOT 1e-6  /* of the largest among tied rows: likely a rounded zero */
#define SAME_RATIO 1e-10 /* between two entries of the lexicographic test */

enum { PIVOTS_PER_ROW = 20 }; /* the simplex method needs two or three, unless it cycles */

tp_tableau tp_tableau_open(tp_lcp_solver *s, int rows, int unknowns, double least_pivot, double tie) {
    tp_tableau tableau = {.solver = s,
                          .t = tp_lcp_table(s, rows, unknowns + 2),
                          .artificial = rows + unknowns,
                          .basic = s->basic,
                          .nonbasic = s->nonbasic,
                          .place = s->place,
                          .least_pivot = least_pivot,
                          .tie = tie};
    tableau.values = tp_column(&tableau.t, unknowns + 1);
    for (int i = 0; i < rows; i++) s->basic[i] = s->place[i] = i;
    for (int j = 0; j <= unknowns; j++) {
        s->nonbasic[j] = rows + j;
        s->place[rows + j] = -1 - j;
    }
    return tableau;
}

void tp_tableau_extend(tp_tableau *tableau) {
    size_t bytes = (size_t)tableau->t.stride * (size_t)tableau->t.columns * sizeof(double);
    tableau->low = memset(tableau->solver->second_table, 0, bytes);
    tableau->least_pivot = tableau->tie = TP_EXTENDED_ZERO;
}

void tp_tableau_add(const tp_tableau *tableau, double *entry, double term) {
    double sum = *entry + term, taken = sum - *entry;
    tableau->low[entry - tableau->t.at] = (*entry - (sum - taken)) + (term - taken);
    *entry = sum;
}

static int exchange(tp_tableau *tableau, int r, int c) {
    tp_lcp_solver *s = tableau->solver;
    if (tableau->low)
        s->kernels->pivot_extended(&tableau->t, tableau->low, r, c, s->work);
    else
        s->kernels->pivot(&tableau->t, r, c, s->work);
    s->iterations++;
    tp_fetch_lines(&s->upcoming, s->n / 4);
    int leaving = tableau->basic[r], entering = tableau->nonbasic[c];
    tableau->basic[r] = entering;
    tableau->place[entering] = r;
    tableau->nonbasic[c] = leaving;
    tableau->place[leaving] = -1 - c;
    return leaving;
}

/* Of equal rows the last leaves, so that the others stay lexicographically positive. */
int tp_tableau_start(tp_tableau *tableau) {
    int c = tableau->t.columns - 2, r = 0;
    const double *cover = tp_column(&tableau->t, c);
    double least = 0;
    for (int i = 0; i < tableau->t.rows; i++) {
        double ratio = tableau->values[i] / cover[i];
        r = ratio <= least ? i : r;
        least = ratio < least ? ratio : least;
    }
    return least < 0 ? exchange(tableau, r, c) : -1;
}

/* Keeps the rows that block first when b_k is raised by a trifle. */
static int keep_least(const tp_tableau *tableau, const double *column, int k, int *rows, int count) {
    int place = tableau->place[k], kept = 0;
    double *ratios = tableau->solver->work, least = INFINITY, largest = 0;
    for (int i = 0; i < count; i++) {
        double shift = place < 0 ? -tp_column(&tableau->t, -1 - place)[rows[i]] : place == rows[i];
        ratios[i] = shift / -column[rows[i]];
        least = ratios[i] < least ? ratios[i] : least;
        largest = -column[rows[i]] > largest ? -column[rows[i]] : largest;
    }
    for (int i = 0; i < count; i++)
        if (!(ratios[i] > least + SAME_RATIO * (fabs(least) + 1 / largest))) rows[kept++] = rows[i];
    return kept;
}

/* x0 leaves if it can. Otherwise the lexicographic rule decides, so that no basis comes twice. */
static int break_tie(const tp_tableau *tableau, const double *column, int *rows, int count) {
    double largest = 0;
    for (int i = 0; i < count; i++) {
        if (tableau->basic[rows[i]] == tableau->artificial) return rows[i];
        largest = -column[rows[i]] > largest ? -column[rows[i]] : largest;
    }
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (-column[rows[i]] >= WEAK_PIVOT * largest) rows[kept++] = rows[i];
    for (int k = 0; k < tableau->t.rows && kept > 1; k++) kept = keep_least(tableau, column, k, rows, kept);
    return rows[0];
}

int tp_tableau_enter(tp_tableau *tableau, int variable) {
    tp_lcp_solver *s = tableau->solver;
    int c = -1 - tableau->place[variable];
    int count = s->kernels->blocking_rows(&tableau->t, c, tableau->least_pivot, tableau->tie, s->rows);
    if (count == 0) return -1;
    int r = count == 1 ? s->rows[0] : break_tie(tableau, tp_column(&tableau->t, c), s->rows, count);
    if (tableau->values[r] < 0 && !tableau->low) tableau->values[r] = 0;
    return exchange(tableau, r, c);
}

double tp_tableau_minimise(tp_tableau *tableau, double flat) {
    if (tp_tableau_start(tableau) < 0) return 0;
    for (int k = 0; k < PIVOTS_PER_ROW * (tableau->t.rows + 5); k++) {
        if (!(tp_tableau_value(tableau, tableau->artificial) > TP_TABLEAU_ZERO)) break;
        int r = tableau->place[tableau->artificial], best = -1;
        double steepest = -flat;
        for (int j = 0; j < tableau->t.columns - 1; j++) {
            double slope = tp_column(&tableau->t, j)[r];
            if (slope < steepest) steepest = slope, best = j;
        }
        if (best < 0 || tp_tableau_enter(tableau, tableau->nonbasic[best]) < 0) break;
    }
    return tp_tableau_value(tableau, tableau->artificial);
}
