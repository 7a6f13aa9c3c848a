/* The forces of joints' limits and friction, and of contacts that resist rolling or spinning, in the lanes. In given
 * modes they solve a linear system: a row that is held has no acceleration, W f = -bias, and a lone tangent that slides
 * has f = -mu N heading. W and the bias are what the joints leave of them. The torque against rolling in space turns
 * with the slip, so it is found as a lone point's friction is, from the system's answers to it. */
#include "events/laws/forces.h"
#include "events/writer.h"
#include "mechanics/linkage.h"

/* A scene with more rows solves them row by row, where only those that touch cost anything. */
enum { MOST_ROWS = 24 };

typedef struct row {
    int point, k;
    int load;         /* the row that has its normal force */
    tp_expr on, held; /* masks */
    tp_expr bias;
    tp_expr *motion;    /* for each velocity, under a unit force on it */
    tp_expr *reactions; /* of each joint row, likewise */
} row;

typedef struct rows {
    const tp_rigid_writer *w;
    int count;
    row at[MOST_ROWS];
    tp_expr any; /* a mask: some row is on */
} rows;

static int count_rows(const tp_rigid_writer *w, int index) {
    const tp_scene_point *point = &w->scene->points[index];
    const tp_contact *contact = &w->scene->model.contacts[point->contact];
    int count = w->rows[index].count;
    if ((!point->inner && !contact->is_resisted) || point->touch.is_used) return 0;
    return count == 3 && point->inner && contact->resists != TP_RESISTS_ROLLING ? 2 : count;
}

void tp_find_inner_points(const tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    int count = 0;
    for (int i = 0; i < scene->n_points; i++)
        if (count_rows(w, i)) count += count_rows(w, i) - scene->points[i].follows;
    for (int i = 0; i < scene->n_points && count <= MOST_ROWS && !w->out->is_instant; i++) {
        tp_point_slots *slots = &w->out->points[i];
        slots->inner_rows = count_rows(w, i);
        slots->may_be_lone &= !slots->inner_rows;
    }
}

static int rows_of(const rows *all, const row *r) { return all->w->out->points[r->point].inner_rows; }

static const tp_constraint *constraint_of(const rows *all, const row *r) {
    return &all->w->rows[r->point].constraint[r->k];
}

static tp_expr rate_under(const tp_scene *scene, const tp_constraint *constraint, const tp_expr *motion,
                          tp_twist *twists) {
    for (int side = 0; side < tp_count_sides(constraint); side++)
        twists[constraint->body[side]] = tp_body_twist(scene, constraint->body[side], motion);
    return tp_rate_at(constraint, twists);
}

/* By symmetry, the reactions to a row's force also say what the joints' own biases add to its. False without memory. */
static bool respond(const rows *all, row *r, const tp_linkage *linkage, tp_twist *twists) {
    const tp_rigid_writer *w = all->w;
    const tp_scene *scene = w->scene;
    const tp_constraint *constraint = constraint_of(all, r);
    tp_expr one = tp_number_in(w->ode, 1);
    r->motion = TP_TAKE(w->build->arena, tp_expr, scene->n_velocities);
    r->reactions = TP_TAKE(w->build->arena, tp_expr, scene->n_joint_rows);
    if (!r->motion || !r->reactions) return false;
    for (int j = 0; j < scene->n_velocities; j++) r->motion[j] = tp_like(one, 0);
    for (int side = 0; side < tp_count_sides(constraint); side++) {
        int body = constraint->body[side];
        tp_set_body_twist(scene, body,
                          tp_respond(&scene->bodies[body], one, constraint->linear[side], constraint->angular[side]),
                          r->motion);
    }
    for (int j = 0; j < scene->n_joint_rows; j++)
        r->reactions[j] = rate_under(scene, &scene->joint_rows[j].constraint, r->motion, twists);
    if (!tp_linkage_correct(linkage, r->reactions, r->motion)) return false;
    r->bias = w->rows[r->point].bias[r->k];
    for (int j = 0; j < scene->n_joint_rows; j++) r->bias = tp_fma(r->reactions[j], w->joint_rows[j].bias[0], r->bias);
    return true;
}

/* False if there are none, or without memory. */
static bool list_rows(const tp_rigid_writer *w, rows *all, tp_twist **twists) {
    const tp_scene *scene = w->scene;
    *all = (rows){w, .any = tp_boolean(w->build->graph, false)};
    for (int i = 0; i < scene->n_points; i++) {
        const tp_point_slots *slots = &w->out->points[i];
        const tp_scene_point *point = &scene->points[i];
        if (!slots->inner_rows) continue;
        int load = point->follows ? 0 : all->count;
        while (point->follows && all->at[load].point != point->leader) load++;
        for (int k = point->follows; k < slots->inner_rows; k++)
            all->at[all->count++] =
                (row){i, k, load, slots->lone.value,
                      .held = k ? tp_and(slots->lone.value, slots->sticks.value) : slots->lone.value};
        all->any = tp_or(all->any, slots->lone.value);
    }
    const tp_linkage *linkage = all->count ? tp_linkage_create(scene, scene->bodies) : NULL;
    if (!linkage || !(*twists = TP_TAKE(w->build->arena, tp_twist, scene->model.n_bodies))) return false;
    for (int i = 0; i < all->count; i++)
        if (!respond(all, &all->at[i], linkage, *twists)) return false;
    return true;
}

static tp_expr heading_of(const tp_rigid_writer *w, int point) {
    return tp_in_slot(w, w->out->points[point].slip_before);
}

static tp_expr friction_of(const tp_rigid_writer *w, int point) {
    return w->scene->model.contacts[w->scene->points[point].contact].friction.coulomb;
}

/* Factored. A row that slides carries what it is given, and with `drags` a lone tangent its friction. NULL without
 * memory. */
static const tp_sparse *matrix_of(const rows *all, bool drags, tp_twist *twists) {
    const tp_rigid_writer *w = all->w;
    tp_sparse *matrix = tp_sparse_create_unsymmetric(w->build->arena, w->build->graph, all->count);
    for (int i = 0; matrix && i < all->count; i++)
        for (int j = 0; j < all->count; j++) {
            const row *r = &all->at[i], *s = &all->at[j];
            tp_expr weight = rate_under(w->scene, constraint_of(all, r), s->motion, twists),
                    other = tp_like(weight, i == j);
            if (drags && r->k && rows_of(all, r) == 2 && j == r->load)
                other = tp_select(r->on, tp_mul(friction_of(w, r->point), heading_of(w, r->point)), other);
            tp_expr entry = tp_select(r->held, i == j ? weight : tp_select(s->on, weight, tp_like(weight, 0)), other);
            if (!tp_is_value(entry, 0)) tp_sparse_set(matrix, i, j, entry);
        }
    return matrix && tp_sparse_factor(matrix, NULL, NULL) ? matrix : NULL;
}

static void set(const rows *all, const row *r, int result, tp_expr value) {
    int slot = all->w->out->points[r->point].results + result;
    tp_expr old = tp_in_slot(all->w, slot);
    tp_assign(all->w->out->lone, slot, tp_when(all->any, tp_select(r->on, value, old), old));
}

/* The acceleration that the forces `f` give a row. */
static tp_expr gain_of(const rows *all, const row *r, const tp_expr *f, tp_twist *twists) {
    tp_expr sum = tp_like(f[0], 0);
    for (int j = 0; j < all->count; j++) {
        tp_expr weight = rate_under(all->w->scene, constraint_of(all, r), all->at[j].motion, twists);
        sum = tp_select(all->at[j].on, tp_fma(weight, f[j], sum), sum);
    }
    return sum;
}

static bool rolls(const rows *all, const row *r) {
    return rows_of(all, r) == 3 && all->w->scene->points[r->point].follows;
}

/* Puts the torques against rolling in the right side `f`. A cluster has one at most that slides, so all share the
 * answers: to the bias, and to a unit on each tangent. */
static void resist_rolling(const rows *all, const tp_sparse *matrix, tp_twist *twists, tp_expr *f) {
    tp_expr answers[3][MOST_ROWS], zero = tp_number_in(all->w->ode, 0);
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < all->count; i++) {
            const row *r = &all->at[i];
            answers[k][i] = !k ? f[i] : rolls(all, r) && r->k == k ? tp_number(tp_and(r->on, tp_not(r->held))) : zero;
        }
        tp_sparse_solve(matrix, answers[k]);
    }
    for (const row *r = all->at; r < all->at + all->count; r++) {
        if (!rolls(all, r) || r->k != 1) continue;
        tp_mat weights = tp_mat_identity(zero->graph);
        tp_vec bias = tp_vec_of(tp_neg(answers[0][r->load]), zero, zero);
        for (int j = 1; j < 3; j++) {
            bias.at[j] = tp_add(r[j - 1].bias, gain_of(all, &r[j - 1], answers[0], twists));
            weights.row[0].at[j] = tp_neg(answers[j][r->load]);
            for (int k = 1; k < 3; k++) weights.row[j].at[k] = gain_of(all, &r[j - 1], answers[k], twists);
        }
        tp_vec force = tp_slide_lone_point(all->w, r->point, weights, bias);
        for (int j = 0; j < 2; j++)
            f[r - all->at + j] = tp_select(tp_and(r->on, tp_not(r->held)), force.at[1 + j], f[r - all->at + j]);
    }
}

/* As tp_find_levels has it. `r` is a point's first tangent, and `f` its force. */
static tp_expr grip_of(const rows *all, const row *r, const tp_expr *f, tp_expr load) {
    const tp_rigid_writer *w = all->w;
    const tp_point_slots *slots = &w->out->points[r->point];
    tp_vec friction = tp_vec_zero(load->graph);
    tp_expr forward = tp_like(load, 0);
    for (int k = 1; k < slots->inner_rows; k++) {
        friction.at[k] = f[k - 1];
        forward = tp_fma(w->rows[r->point].rate[k], tp_in_slot(w, slots->slip_before + k - 1), forward);
    }
    tp_expr room = tp_sub(tp_mul(friction_of(w, r->point), load), tp_norm(friction));
    tp_expr stop = tp_in_slot(w, slots->stop);
    return tp_select(r->held, tp_offset(tp_div(room, slots->margin.value), 1),
                     tp_sub(tp_div(forward, w->out->still.value), stop));
}

void tp_write_inner_forces(const tp_rigid_writer *w) {
    rows all;
    tp_twist *twists = NULL;
    const tp_sparse *matrix = list_rows(w, &all, &twists) ? matrix_of(&all, true, twists) : NULL;
    if (!matrix) return;
    tp_expr f[MOST_ROWS];
    for (int i = 0; i < all.count; i++)
        f[i] = tp_select(all.at[i].held, tp_neg(all.at[i].bias), tp_number_in(w->ode, 0));
    resist_rolling(&all, matrix, twists, f);
    tp_sparse_solve(matrix, f);
    for (int i = 0; i < all.count; i++) {
        const row *r = &all.at[i];
        set(&all, r, 0, f[r->load]);
        set(&all, r, r->k, f[i]);
        set(&all, r, TP_LOAD_LEVEL, tp_offset(tp_div(f[r->load], w->out->points[r->point].margin.value), 1));
        if (r->k == 1) set(&all, r, TP_GRIP_LEVEL, grip_of(&all, r, f + i, f[r->load]));
    }
}

static void add_along(const tp_scaled_row *scaled, tp_expr amount, tp_expr any, tp_expr *x) {
    for (int j = 0; j < scaled->width; j++) {
        tp_expr *total = &x[scaled->velocity[j]];
        *total = tp_when(any, tp_fma(amount, scaled->g[j], *total), *total);
    }
}

/* Adds to `x` the least change that keeps the joints, and takes away the held rows' `excess`. */
static void cancel(const rows *all, const tp_sparse *matrix, tp_expr *excess, tp_expr *x) {
    const tp_rigid_writer *w = all->w;
    tp_expr zero = tp_number_in(w->ode, 0);
    for (int i = 0; i < all->count; i++) excess[i] = tp_select(all->at[i].held, tp_neg(excess[i]), zero);
    tp_sparse_solve(matrix, excess);
    for (int i = 0; i < all->count; i++)
        add_along(&w->rows[all->at[i].point].scaled[all->at[i].k], excess[i], all->any, x);
    for (int j = 0; j < w->scene->n_joint_rows; j++) {
        tp_expr reaction = zero;
        for (int i = 0; i < all->count; i++) reaction = tp_fma(excess[i], all->at[i].reactions[j], reaction);
        add_along(w->joint_rows[j].scaled, reaction, all->any, x);
    }
}

void tp_correct_inner_points(const tp_rigid_writer *w, tp_expr *shift, tp_expr *boost) {
    rows all;
    tp_twist *twists = NULL;
    const tp_sparse *matrix = list_rows(w, &all, &twists) ? matrix_of(&all, false, twists) : NULL;
    if (!matrix) return;
    tp_expr gaps[MOST_ROWS], rates[MOST_ROWS];
    for (int i = 0; i < all.count; i++) {
        const row *r = &all.at[i];
        gaps[i] = r->k ? tp_number_in(w->ode, 0) : tp_gap_to_cancel(w, r->point);
        rates[i] = w->rows[r->point].rate[r->k];
    }
    cancel(&all, matrix, gaps, shift);
    cancel(&all, matrix, rates, boost);
}
