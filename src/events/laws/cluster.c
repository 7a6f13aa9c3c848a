#include "events/laws/cluster.h"

#include "solve/least_norm/basis.h"

#include <math.h>
#include <string.h>

/* A rank is kept until a row's squared sine is so many times beyond the limit. */
static const double RANK_HYSTERESIS = 100;

static tp_reflections take_reflections(int columns, tp_arena *arena) {
    return (tp_reflections){.vectors = TP_TAKE(arena, double, columns *columns),
                            .pivots = TP_TAKE(arena, int, columns)};
}

tp_cluster tp_cluster_create(int columns, int joints, int points, tp_arena *arena) {
    int rows = joints + 3 * points;
    return (tp_cluster){.joints = TP_TAKE(arena, double *, rows),
                        .joint_weight = TP_TAKE(arena, double, joints),
                        .joint_bias = TP_TAKE(arena, double, joints),
                        .points = TP_TAKE(arena, tp_cluster_point, points),
                        .blocks = TP_TAKE(arena, tp_constraint_block, joints + points),
                        .by_joints = take_reflections(columns, arena),
                        .by_points = take_reflections(columns, arena),
                        .held = TP_TAKE(arena, double *, rows),
                        .held_weight = TP_TAKE(arena, double, rows),
                        .normal = TP_TAKE(arena, double, columns *columns),
                        .x = TP_TAKE(arena, double, columns),
                        .y = TP_TAKE(arena, double, columns),
                        .scratch = TP_TAKE(arena, double, columns),
                        .matrix = TP_TAKE(arena, double, columns *columns),
                        .store = TP_TAKE(arena, double, rows *columns),
                        .turned_store = TP_TAKE(arena, double, rows *columns)};
}

void tp_lay_out_rows(tp_cluster *c) {
    int count = 0;
    for (; count < c->n_joints; count++) c->joints[count] = c->store + count * c->columns;
    for (int i = 0; i < c->n_points; i++)
        for (int k = 0; k < c->points[i].rows; k++, count++) {
            c->points[i].row[k] = c->joints[count] = c->store + count * c->columns;
            c->points[i].turned[k] = c->turned_store + count * c->columns;
        }
    memset(c->store, 0, (size_t)count * (size_t)c->columns * sizeof(double));
}

static void reflect(int n, const double *vector, double *x) {
    tp_add_scaled(n, -tp_dot_product(n, vector, x), vector, x);
}

/* Turns `count` rows of length n. The first `eligible` may give axes, and the most independent goes first. */
static void triangulate(tp_reflections *r, int n, double *const *rows, const double *weights, int eligible, int count,
                        int rank) {
    r->weakest = 1;
    for (r->count = 0;; r->count++) {
        int j = r->count, pivot = -1;
        r->beyond = 0;
        for (int i = 0; i < eligible && j < n; i++) {
            double share = tp_dot_product(n - j, rows[i] + j, rows[i] + j) / weights[i];
            if (share > r->beyond) r->beyond = share, pivot = i;
        }
        if (pivot < 0 || (rank < 0 ? r->beyond < TP_REPEATED_ROW * TP_REPEATED_ROW : j == rank)) return;
        double *vector = r->vectors + j * n, *row = rows[pivot] + j;
        double length = copysign(sqrt(tp_dot_product(n - j, row, row)), row[0]);
        double scale = 1 / sqrt(length * (length + row[0]));
        for (int k = 0; k < n - j; k++) vector[k] = scale * (k ? row[k] : row[0] + length);
        for (int k = 0; k < n - j; k++) row[k] = k ? 0 : -length;
        for (int i = 0; i < count; i++)
            if (i != pivot) reflect(n - j, vector, rows[i] + j);
        r->pivots[j] = pivot;
        r->weakest = r->beyond;
    }
}

static void reflect_back(const tp_reflections *r, int n, double *x) {
    for (int j = r->count - 1; j >= 0; j--) reflect(n - j, r->vectors + j * n, x + j);
}

void tp_eliminate_joints(tp_cluster *c, int rank) {
    int count = c->n_joints;
    for (int i = 0; i < c->n_points; i++) count += c->points[i].rows;
    triangulate(&c->by_joints, c->columns, c->joints, c->joint_weight, c->n_joints, count, rank);
    rank = c->by_joints.count;
    c->size = c->columns - rank;
    for (int j = 0; j < rank; j++) {
        int pivot = c->by_joints.pivots[j];
        c->x[j] = -(c->joint_bias[pivot] + tp_dot_product(j, c->joints[pivot], c->x)) / c->joints[pivot][j];
    }
    for (int i = 0; rank && i < c->n_points; i++)
        for (int k = 0; k < c->points[i].rows; k++) {
            c->points[i].bias[k] += tp_dot_product(rank, c->points[i].row[k], c->x);
            c->points[i].row[k] += rank;
        }
}

/* The diagonal holds the inverses. */
static void factor_normal_matrix(tp_cluster *c) {
    int r = c->by_points.count;
    double *l = c->normal;
    memset(l, 0, (size_t)r * (size_t)r * sizeof *l);
    for (int i = 0; i < c->n_held; i++)
        for (int j = 0; j < r; j++) tp_add_scaled(j + 1, c->held[i][j] / c->held_weight[i], c->held[i], l + j * r);
    for (int j = 0; j < r; j++)
        for (int k = 0; k <= j; k++) {
            double rest = l[j * r + k] - tp_dot_product(k, l + j * r, l + k * r);
            l[j * r + k] = k < j ? rest * l[k * r + k] : 1 / sqrt(rest);
        }
}

static void solve_normal_equations(const tp_cluster *c, double *x) {
    int r = c->by_points.count;
    const double *l = c->normal;
    for (int j = 0; j < r; j++) x[j] = (x[j] - tp_dot_product(j, l + j * r, x)) * l[j * r + j];
    for (int j = r - 1; j >= 0; j--) {
        x[j] *= l[j * r + j];
        tp_add_scaled(j, -x[j], l + j * r, x);
    }
}

/* A follower is loaded just while its leader is. */
static void follow_leaders(tp_cluster *c) {
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        if (!p->leader) continue;
        p->prestress[0] = p->leader->prestress[0];
        if (!tp_is_loaded(p->leader->mode))
            p->mode = p->leader->mode;
        else if (!tp_is_loaded(p->mode))
            p->mode = p->from_rest ? TP_POINT_STICKS : TP_POINT_SLIDES;
    }
}

void tp_hold_rows(tp_cluster *c, int rank) {
    int count = 0;
    follow_leaders(c);
    for (int is_held = 1; is_held >= 0; is_held--) {
        for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
            for (int k = 0; k < p->rows; k++) {
                if ((k >= tp_first_row(p) && k < tp_held_rows(p)) != is_held) continue;
                c->held_weight[count] = p->weight;
                c->held[count++] = memcpy(p->turned[k], p->row[k], (size_t)c->size * sizeof(double));
            }
        if (is_held) c->n_held = count;
    }
    triangulate(&c->by_points, c->size, c->held, c->held_weight, c->n_held, count, rank);
    factor_normal_matrix(c);
    for (int i = 0, first = 0; rank < 0 && i < c->n_points; i++) {
        int end = first + tp_held_rows(&c->points[i]);
        if (end > first) end -= tp_first_row(&c->points[i]);
        c->points[i].rank = 0;
        for (int j = 0; j < c->by_points.count; j++)
            c->points[i].rank += c->by_points.pivots[j] >= first && c->by_points.pivots[j] < end;
        first = end;
    }
}

static bool is_stale(const tp_reflections *r) {
    double limit = TP_REPEATED_ROW * TP_REPEATED_ROW;
    return r->weakest < limit / RANK_HYSTERESIS || r->beyond > limit * RANK_HYSTERESIS;
}

bool tp_rank_is_stale(const tp_cluster *c) { return is_stale(&c->by_joints) || is_stale(&c->by_points); }

void tp_cancel(const tp_cluster *c, tp_order order, double *x) {
    memset(x, 0, (size_t)c->size * sizeof *x);
    for (const tp_cluster_point *p = c->points; p < c->points + c->n_points; p++) {
        const double gap[3] = {p->gap, 0, 0}, *own = order == TP_GAPS ? gap : order == TP_RATES ? p->rate : p->bias;
        for (int k = tp_first_row(p); k < tp_held_rows(p); k++)
            tp_add_scaled(c->by_points.count, -own[k] / p->weight, p->turned[k], x);
    }
    solve_normal_equations(c, x);
}

void tp_add_impulses_of(tp_cluster *c, double *x) {
    solve_normal_equations(c, x);
    for (tp_cluster_point *p = c->points; p < c->points + c->n_points; p++)
        for (int k = tp_first_row(p); k < tp_held_rows(p); k++)
            p->impulse[k] += tp_dot_product(c->by_points.count, p->turned[k], x) / p->weight;
}

/* Gauss' elimination with partial pivoting. */
bool tp_solve_matrix(tp_cluster *c, const double *least) {
    int n = c->size;
    double *m = c->matrix, *y = c->y;
    c->is_stable = true;
    for (int j = 0; j < n; j++) {
        int pivot = j;
        for (int i = j + 1; i < n; i++)
            if (fabs(m[i * n + j]) > fabs(m[pivot * n + j])) pivot = i;
        if (!(fabs(m[pivot * n + j]) > (least ? least[j] : 0))) return false;
        c->is_stable ^= (pivot != j) ^ (m[pivot * n + j] < 0);
        for (int k = j; pivot != j && k <= n; k++) {
            double *a = k < n ? &m[j * n + k] : &y[j], *b = k < n ? &m[pivot * n + k] : &y[pivot], kept = *a;
            *a = *b;
            *b = kept;
        }
        for (int i = j + 1; i < n; i++) {
            if (m[i * n + j] == 0) continue;
            double factor = -m[i * n + j] / m[j * n + j];
            tp_add_scaled(n - j - 1, factor, m + j * n + j + 1, m + i * n + j + 1);
            y[i] += factor * y[j];
        }
    }
    for (int j = n - 1; j >= 0; j--)
        y[j] = (y[j] - tp_dot_product(n - j - 1, m + j * n + j + 1, y + j + 1)) / m[j * n + j];
    return true;
}

void tp_turn_back(const tp_cluster *c, double *x) { reflect_back(&c->by_points, c->size, x); }

void tp_to_columns(const tp_cluster *c, double *x) {
    memmove(x + c->by_joints.count, x, (size_t)c->size * sizeof *x);
    memset(x, 0, (size_t)c->by_joints.count * sizeof *x);
    reflect_back(&c->by_joints, c->columns, x);
}
