/* The conditions that close the contacts fix part of the motion x. Since x = G'p, they are equations on the impulses,
 * and the open points' gaps are inequalities on them. */
#include "rigid/statics/closing.h"

#include "kernels/cone/contact.h"

#include <math.h>

enum { RELATIVE_WIDTH = 2 * TP_BLOCK_WIDTH };

tp_closing tp_closing_create(int points, int closed, tp_arena *arena) {
    return (tp_closing){.lead = TP_TAKE(arena, int, points),
                        .impulses = TP_TAKE(arena, double, closed),
                        .any_sign = TP_TAKE(arena, double, closed),
                        .indices = TP_TAKE(arena, int, RELATIVE_WIDTH),
                        .entries = TP_TAKE(arena, double, RELATIVE_WIDTH),
                        .dense = TP_TAKE(arena, double, (size_t)points *(size_t)closed)};
}

/* What a point asks of the motion once its finger, if any, has advanced. It lasts until the next call. */
static const tp_condition *condition_of(const tp_closing *closing, const tp_contact_set *set, int point) {
    const tp_condition *own = &set->points[point];
    if (closing->lead[point] == TP_NO_FINGER) return own;
    const tp_condition *lead = &set->points[closing->lead[point]];
    int count = 0;
    for (int side = 0; side < 2; side++) {
        const tp_sparse_row *row = side ? &lead->row : &own->row;
        for (int j = 0; j < row->count; j++) {
            closing->indices[count] = row->index[j];
            closing->entries[count++] = side ? -row->value[j] : row->value[j];
        }
    }
    *set->chosen = (tp_condition){.row = {count, closing->indices, closing->entries, own->row.size + lead->row.size},
                                  .offset = own->offset - lead->offset,
                                  .noise = own->noise + lead->noise,
                                  .allowance = own->allowance};
    return set->chosen;
}

/* The closed points' rows span every motion that the joints leave, and cancel under loads that are all positive. */
static tp_trouble find_form_closure(tp_closing *closing, tp_contact_set *set) {
    tp_basis *basis = &set->motion.basis;
    int freedoms = set->velocities - set->joint_rank;
    closing->form_closure = freedoms == 0;
    if (freedoms == 0 || set->n_closed <= freedoms) return TP_NO_TROUBLE;
    for (int i = 0; i < set->n_closed && basis->rank < set->velocities; i++)
        if (tp_basis_split(basis, &set->points[i].row)) tp_basis_append(basis);
    tp_verdict verdict = TP_CONTRADICTED;
    if (basis->rank == set->velocities &&
        tp_least_norm_combine(&set->loads, set->points, set->n_closed, basis, set->joint_rank, NULL)) {
        tp_lower_bounds(&set->loads, 1, set->bounds);
        verdict = tp_least_norm_bound(&set->loads, set->bounds, set->n_closed);
    }
    basis->rank = set->joint_rank;
    closing->form_closure = verdict == TP_MET;
    return verdict == TP_UNDECIDED ? TP_NOT_SOLVED : TP_NO_TROUBLE;
}

static bool close_gaps(const tp_closing *closing, tp_contact_set *set) {
    bool all = true;
    for (int i = 0; i < set->n_closed; i++)
        if (closing->lead[i] != i) all &= tp_least_norm_equate(&set->motion, condition_of(closing, set, i));
    return all;
}

static void write_bounds(tp_closing *closing, tp_contact_set *set) {
    tp_least_norm *motion = &set->motion;
    int n = closing->n_bounds = set->n_closed;
    tp_lower_bounds(&set->loads, 0, set->bounds);
    for (int i = 0; i < n; i++) /* the impulse that would change the point's rate by its noise */
        set->bounds[i].noise = set->points[i].noise / (set->points[i].row.size * set->points[i].row.size);
    for (int open = n; open < set->n_points; open++) {
        const tp_condition *gap = condition_of(closing, set, open);
        double value = tp_condition_value(gap, motion->x), *row = closing->dense + (size_t)(open - n) * (size_t)n;
        bool moves = false;
        if (motion->basis.rank < set->velocities && tp_basis_split(&motion->basis, &gap->row))
            for (int i = 0; i < n; i++) {
                row[i] = tp_row_times(&set->points[i].row, motion->basis.rest);
                if (fabs(row[i]) <= TP_DEPENDENT_SHARE * gap->row.size * set->points[i].row.size) row[i] = 0;
                moves |= row[i] != 0;
            }
        if (moves)
            set->bounds[closing->n_bounds++] =
                (tp_condition){{n, set->loads.every_index, row, sqrt(tp_dot_product(n, row, row))},
                               value,
                               tp_condition_scale(motion, gap),
                               gap->allowance};
        else if (closing->blocked < 0 && !tp_condition_allows(motion, gap, -value))
            closing->blocked = open;
    }
}

/* Adds the part of G'p that no equation has fixed. */
static void complete_motion(tp_contact_set *set) {
    tp_least_norm *motion = &set->motion;
    if (motion->basis.rank == set->velocities) return;
    for (int j = 0; j < set->velocities; j++) set->scratch[j] = set->applied[j];
    for (int pass = 0; pass < 2; pass++) tp_basis_reject(&motion->basis, motion->basis.rank, set->scratch);
    tp_add_scaled(set->velocities, 1, set->scratch, motion->x);
    motion->length = sqrt(tp_dot_product(set->velocities, motion->x, motion->x));
}

static tp_trouble check(const tp_closing *closing, tp_contact_set *set) {
    int count = closing->seating == TP_SEATED ? set->n_points : set->n_closed;
    for (int i = 0; i < count; i++) {
        if (closing->lead[i] == i) continue;
        const tp_condition *gap = condition_of(closing, set, i);
        double value = tp_condition_value(gap, set->motion.x);
        tp_check_miss(set, gap, i < set->n_closed ? fabs(value) : -value);
    }
    return tp_check_balance(set, closing->impulses);
}

tp_trouble tp_close_contacts(tp_closing *closing, tp_contact_set *set) {
    tp_least_norm *loads = &set->loads;
    int n = set->n_closed;
    closing->blocked = -1;
    tp_trouble trouble = tp_hold_joints(set);
    if (!trouble) trouble = find_form_closure(closing, set);
    if (trouble) return trouble;
    if (!close_gaps(closing, set)) {
        closing->seating = TP_CANNOT_CLOSE;

        return TP_NO_TROUBLE;
    }
    if (!tp_least_norm_combine(loads, set->points, n, &set->motion.basis, set->joint_rank, set->motion.x))
        return TP_NOT_SOLVED;
    for (int i = 0; i < n; i++) closing->impulses[i] = closing->any_sign[i] = loads->x[i];

    write_bounds(closing, set);
    tp_verdict verdict =
        closing->blocked < 0 ? tp_least_norm_bound(loads, set->bounds, closing->n_bounds) : TP_CONTRADICTED;
    if (verdict == TP_UNDECIDED) return TP_NOT_SOLVED;
    closing->seating = verdict == TP_MET ? TP_SEATED : TP_NEEDS_PULL;
    if (closing->seating == TP_SEATED) {
        for (int i = 0; i < n; i++) closing->impulses[i] = tp_least_norm_holds(loads, i) ? 0 : loads->x[i];
        tp_clear_rounding(set, closing->impulses);
    }
    tp_apply_loads(set, closing->impulses);
    complete_motion(set);
    return check(closing, set);
}
