/* The forces of joints' limits and friction, and of a planar contact's resistance, in the lanes. Each point has one
 * tangent at most, so in given modes they solve a linear system: a row that is held has no acceleration, W f = -bias,
 * and one that slides has f = -mu N heading. W and the bias are what the joints leave of them. */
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

static bool is_inner(const tp_scene *scene, const tp_scene_point *point) {
    bool resists = point->follows || scene->model.contacts[point->contact].is_resisted;
    return resists ? scene->model.dimensions == 2 && !point->touch.is_used : point->inner != NULL;
}

static int count_rows(const tp_rigid_writer *w, int point) { return w->rows[point].count < 2 ? 1 : 2; }

void tp_find_inner_points(const tp_rigid_writer *w) {
    const tp_scene *scene = w->scene;
    int count = 0;
    for (int i = 0; i < scene->n_points; i++)
        if (is_inner(scene, &scene->points[i])) count += count_rows(w, i) - scene->points[i].follows;
    for (int i = 0; i < scene->n_points && count <= MOST_ROWS && !w->out->is_instant; i++) {
        tp_point_slots *slots = &w->out->points[i];
        slots->is_inner = is_inner(scene, &scene->points[i]);
        slots->may_be_lone &= !slots->is_inner;
    }
}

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
        if (!slots->is_inner) continue;
        int load = point->follows ? 0 : all->count;
        while (point->follows && all->at[load].point != point->leader) load++;
        for (int k = point->follows; k < count_rows(w, i); k++)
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

/* Factored. Without `drags`, a row that slides carries nothing. NULL without memory. */
static const tp_sparse *matrix_of(const rows *all, bool drags, tp_twist *twists) {
    const tp_rigid_writer *w = all->w;
    tp_sparse *matrix = tp_sparse_create_unsymmetric(w->build->arena, w->build->graph, all->count);
    for (int i = 0; matrix && i < all->count; i++)
        for (int j = 0; j < all->count; j++) {
            const row *r = &all->at[i], *s = &all->at[j];
            tp_expr weight = rate_under(w->scene, constraint_of(all, r), s->motion, twists),
                    other = tp_like(weight, i == j);
            if (drags && r->k && j == r->load)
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

/* The levels are those of tp_find_levels. */
void tp_write_inner_forces(const tp_rigid_writer *w) {
    rows all;
    tp_twist *twists = NULL;
    const tp_sparse *matrix = list_rows(w, &all, &twists) ? matrix_of(&all, true, twists) : NULL;
    if (!matrix) return;
    tp_expr f[MOST_ROWS], one = tp_number_in(w->ode, 1);
    for (int i = 0; i < all.count; i++) f[i] = tp_select(all.at[i].held, tp_neg(all.at[i].bias), tp_like(one, 0));
    tp_sparse_solve(matrix, f);
    for (int i = 0; i < all.count; i++) {
        const row *r = &all.at[i];
        const tp_point_slots *slots = &w->out->points[r->point];
        tp_expr per_margin = tp_inverse(slots->margin.value), load = f[r->load];
        set(&all, r, 0, load);
        set(&all, r, TP_LOAD_LEVEL, tp_fma(load, per_margin, one));
        if (!r->k) continue;
        tp_expr room = tp_sub(tp_mul(friction_of(w, r->point), load), tp_abs(f[i]));
        tp_expr forward = tp_div(tp_mul(w->rows[r->point].rate[1], heading_of(w, r->point)), w->out->still.value);
        tp_expr stop =
            slots->rows.rows == 3 ? tp_in_slot(w, slots->slip_before + TP_STOP_SPEED) : tp_like(one, TP_PAST_STOP);
        set(&all, r, 1, f[i]);
        set(&all, r, TP_GRIP_LEVEL, tp_select(r->held, tp_fma(room, per_margin, one), tp_sub(forward, stop)));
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
        gaps[i] = r->k ? tp_number_in(w->ode, 0)
                       : tp_sub(w->scene->points[r->point].touch.gap, w->out->points[r->point].rest.value);
        rates[i] = w->rows[r->point].rate[r->k];
    }
    cancel(&all, matrix, gaps, shift);
    cancel(&all, matrix, rates, boost);
}
