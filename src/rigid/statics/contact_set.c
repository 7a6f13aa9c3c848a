#include "rigid/statics/contact_set.h"

#include <math.h>
#include <string.h>

/* Joint rows count as redundant within this angle of being so (linkage.c), and can be expected to agree no better. */
#define REDUNDANT_SHARE 1e-5
#define NEGLIGIBLE_SHARE 1e-14
enum { MOST_LISTED_POINTS = 1024 };

tp_contact_set tp_contact_set_create(int velocities, int joint_rows, int points, tp_arena *arena) {
    int listed = points < MOST_LISTED_POINTS ? points : MOST_LISTED_POINTS;
    return (tp_contact_set){.velocities = velocities,
                            .n_joints = joint_rows,
                            .joints = TP_TAKE(arena, tp_condition, joint_rows),
                            .points = TP_TAKE(arena, tp_condition, points),
                            .scene_point = TP_TAKE(arena, int, points),
                            .motion = tp_least_norm_create(velocities, points, arena),
                            .loads = tp_least_norm_create(tp_closed_capacity(points), points, arena),
                            .applied = TP_TAKE(arena, double, velocities),
                            .bounds = TP_TAKE(arena, tp_condition, points),
                            .chosen = TP_TAKE(arena, tp_condition, points),
                            .scratch = TP_TAKE(arena, double, velocities),
                            .matrix = TP_TAKE(arena, double, listed *listed),
                            .vector = TP_TAKE(arena, double, listed)};
}

tp_trouble tp_hold_joints(tp_contact_set *set) {
    tp_least_norm_start(&set->motion, set->velocities);
    for (int i = 0; i < set->n_independent; i++)
        if (!tp_least_norm_equate(&set->motion, &set->joints[i])) return TP_JOINTS_CONFLICT;
    set->joint_rank = set->motion.basis.rank;
    for (int i = set->n_independent; i < set->n_joints; i++) {
        double miss = fabs(tp_condition_value(&set->joints[i], set->motion.x));
        if (miss > REDUNDANT_SHARE * tp_condition_scale(&set->motion, &set->joints[i])) return TP_JOINTS_CONFLICT;
    }
    return TP_NO_TROUBLE;
}

void tp_apply_loads(tp_contact_set *set, const double *loads) {
    for (int j = 0; j < set->velocities; j++) set->applied[j] = 0;
    for (int i = 0; i < set->n_closed; i++) tp_add_row(&set->points[i].row, loads[i], set->applied);
}

void tp_clear_rounding(const tp_contact_set *set, double *loads) {
    for (int i = 0; i < set->n_closed; i++) {
        const tp_condition *point = &set->points[i];
        double effect = loads[i] * point->row.size * point->row.size;
        if (effect <= NEGLIGIBLE_SHARE * tp_condition_scale(&set->motion, point)) loads[i] = 0;
    }
}

static void raise_residual(tp_contact_set *set, double error, double scale) {
    if (!(error <= set->residual * scale) && !isnan(set->residual)) set->residual = error / scale;
}

void tp_check_miss(tp_contact_set *set, const tp_condition *condition, double miss) {
    if (miss <= condition->allowance) return;
    raise_residual(set, miss - condition->allowance, tp_condition_scale(&set->motion, condition));
}

/* What x has beyond G'p must be a sum of the joints' rows. */
tp_trouble tp_check_balance(tp_contact_set *set, const double *loads) {
    const tp_least_norm *motion = &set->motion;
    for (int i = 0; i < set->n_independent; i++)
        tp_check_miss(set, &set->joints[i], fabs(tp_condition_value(&set->joints[i], motion->x)));
    double scale = motion->length, *unexplained = set->scratch;
    for (int i = 0; i < set->n_closed; i++) {
        const tp_condition *point = &set->points[i];
        scale += point->row.size * fabs(loads[i]) + point->noise / point->row.size;
    }
    for (int j = 0; j < set->velocities; j++) unexplained[j] = motion->x[j] - set->applied[j];
    tp_basis_reject(&motion->basis, set->joint_rank, unexplained);
    raise_residual(set, sqrt(tp_dot_product(set->velocities, unexplained, unexplained)), scale);
    return set->residual <= TP_LCP_TOLERANCE ? TP_NO_TROUBLE : TP_NOT_SOLVED;
}

tp_lcp tp_contact_lcp(tp_contact_set *set) {
    int n = set->n_points;
    if (n > MOST_LISTED_POINTS || tp_hold_joints(set)) return (tp_lcp){0};
    tp_basis *basis = &set->motion.basis;
    for (int i = 0; i < n; i++) {
        set->vector[i] = tp_condition_value(&set->points[i], set->motion.x);
        bool moves = tp_basis_split(basis, &set->points[i].row);
        for (int j = 0; j <= i; j++) {
            bool both_move = moves && (j == i || set->matrix[j * n + j] > 0);
            set->matrix[i * n + j] = set->matrix[j * n + i] =
                both_move ? tp_row_times(&set->points[j].row, basis->rest) : 0;
        }
    }
    return (tp_lcp){n, set->matrix, set->vector};
}
