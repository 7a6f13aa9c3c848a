/* Friction on the way to rest. Each point is a tangential spring k in series with a slider of the limit b = mu N:
 *
 *     trial = T0 - k slip,    T = trial min(1, b / |trial|),
 *
 * with T0 the force at the anchor, and the slip since then. A compliant point has Mindlin's k. A rigid one has that of
 * its normal spring, and T0 is then a multiplier too. Within a step k and b are held, so the forces have a potential;
 * how they change with the gap enters the step's direction alone. */
#include "equilibrium/writer.h"
#include "mechanics/elasticity.h"
#include "mechanics/laws.h"
#include "mechanics/lengths.h"
#include "mechanics/resting.h"
#include "mechanics/sticking.h"

/* A point this near its limit is on it, but for rounding. */
static const double AT_LIMIT = 1e-12;
/* A rigid point that sticks may creep by the inverse of this times what it may overlap: no analysis checks that. */
static const double CREEP_WEIGHT = 1e-4;

/* What `weigh` finds of a point, and then `rub`. Forces and stiffnesses are for a whole share. */
enum { GRIPS, SHARE, SPRING, SPRING_BY_GAP, LIMIT, LIMIT_BY_GAP, SPRING_NOW, APART, FORCE, WORK_SLOTS = FORCE + 3 };

typedef struct tp_shear_spring {
    const tp_scene_point *point, *leader; /* the second gives the normal force */
    int memory, work;
    int n_rows;
    tp_constraint rows[3], normal; /* the vectors below are along the rows */
    tp_expr grips;                 /* a mask: its limit is above 0 */
    tp_vec trial, heading;         /* the second is the unit vector along the first while it slides, and else 0 */
    tp_expr stiffness;             /* of its force, across the heading [N/m] */
    tp_vec by_gap;                 /* the derivative of its force [N/m] */
} tp_shear_spring;

typedef tp_shear_spring spring;

static tp_vec held_vector(const tp_rest_writer *w, const spring *s, int slot) {
    tp_vec v = tp_vec_zero(w->build->graph);
    for (int k = 0; k < s->n_rows; k++) v.at[k] = tp_held(w, slot + k);
    return v;
}

static tp_constraint at_rest(const tp_rest_writer *w, tp_constraint row) {
    for (int side = 0; side < tp_count_sides(&row); side++) {
        row.linear[side] = tp_map_vec(w->still, row.linear[side]);
        row.angular[side] = tp_map_vec(w->still, row.angular[side]);
    }
    return row;
}

static tp_expr row_times(const tp_rest_writer *w, const tp_constraint *row, const tp_expr *step) {
    tp_expr sum = w->zero;
    for (int side = 0; side < tp_count_sides(row); side++)
        sum = tp_add(sum, tp_add(tp_dot(row->linear[side], tp_body_part(w, step, row->body[side], 0)),
                                 tp_dot(row->angular[side], tp_body_part(w, step, row->body[side], 3))));
    return sum;
}

static tp_vec rows_times(const tp_rest_writer *w, const spring *s, const tp_expr *step) {
    tp_vec v = tp_vec_zero(w->build->graph);
    for (int k = 0; k < s->n_rows; k++) v.at[k] = row_times(w, &s->rows[k], step);
    return v;
}

/* A spatial point's rows are the world's axes, less their part along the normal. This takes a vector there. */
static tp_vec in_rows(const tp_rest_writer *w, const spring *s, tp_vec v) {
    if (s->n_rows < 3) return v;
    tp_vec normal = tp_map_vec(w->still, s->point->touch.normal);
    return tp_vec_fma(tp_neg(tp_dot(normal, v)), normal, v);
}

static void find_rows(const tp_rest_writer *w, spring *s) {
    const tp_scene_point *point = s->point;
    int dimensions = w->scene->model.dimensions;
    s->n_rows = point->inner || dimensions == 2 ? dimensions - 1 : 3;
    for (int k = 0; k < s->n_rows; k++) {
        tp_vec tangent = in_rows(w, s, tp_mat_identity(w->build->graph).row[k]);
        s->rows[k] = at_rest(w, point->inner      ? point->inner[1 + k]
                                : dimensions == 2 ? tp_planar_tangent(point)
                                                  : tp_along(point->body, point->touch.arm, tangent));
    }
    s->normal = at_rest(w, tp_point_constraint(s->leader, s->leader->touch.normal));
}

/* NULL unless the point is a joint's friction. */
static tp_expr braked_coordinate(const tp_rest_writer *w, const tp_scene_point *point) {
    const tp_model *model = &w->scene->model;
    for (int j = 0; j < model->n_joints; j++)
        if (model->joints[j].brake == point->contact)
            return tp_mul(model->joints[j].lever,
                          tp_joint_coordinate(w->scene, j, model->joints[j].is_angular).violation);
    return NULL;
}

/* Since the anchor; but a joint's is since the start. */
static tp_vec slip_of(const tp_rest_writer *w, const spring *s) {
    tp_expr coordinate = braked_coordinate(w, s->point);
    if (coordinate) return tp_vec_of(tp_map_get(w->still, coordinate), w->zero, w->zero);
    if (s->point->inner) return rows_times(w, s, w->way);
    tp_vec way =
        tp_map_vec(w->still, tp_vec_sub(tp_way_of_material(w, s->point, 0), tp_way_of_material(w, s->point, 1)));
    return s->n_rows == 3 ? way : tp_vec_of(tp_dot(s->rows[0].linear[0], way), w->zero, w->zero);
}

/* The mean of k over an increment, if the depth goes with the slip. With k0 at the anchor, it is exact for Hertz's
 * exponent, and for any other if k0 is 0 or k. */
static void weigh_compliant(const tp_rest_writer *w, const spring *s, tp_expr mu, tp_expr found[FORCE]) {
    const tp_scene_point *leader = s->leader;
    tp_elasticity elastic = tp_point_elasticity(w->scene, leader, NULL);
    tp_expr n = w->scene->model.contacts[leader->contact].exponent, per_n = tp_inverse(n);
    tp_expr k = tp_mul(tp_stiffness_ratio(w->scene, leader), elastic.normal_stiffness);
    tp_expr is_new = tp_ge(tp_held(w, s->memory + TP_CLEARANCE), tp_like(k, TP_UNSEEN));
    found[APART] = leader->touch.level ? leader->touch.level : leader->touch.gap;
    found[SPRING_NOW] = tp_select(tp_lt(found[APART], w->zero), k, w->zero);
    tp_expr k0 = tp_select(is_new, found[SPRING_NOW], tp_held(w, s->memory + TP_HELD_SPRING));
    tp_assign(w->out->weigh, s->memory + TP_HELD_SPRING, tp_if_filled(leader, tp_map_get(w->still, k0), w->zero));
    tp_expr old = tp_div(k0, tp_offset(tp_add(k0, k), TP_TINY)), less = tp_mul(tp_offset(tp_scale(4, per_n), -2), old);
    found[SPRING] = tp_fms(less, k, tp_mul(per_n, tp_add(k0, k)));
    tp_expr growth = tp_div(tp_mul(tp_offset(n, -1), k), tp_offset(elastic.depth, TP_TINY));
    found[SPRING_BY_GAP] = tp_mul(tp_sub(tp_mul(less, old), per_n), growth);
    found[LIMIT_BY_GAP] = tp_neg(tp_mul(mu, elastic.normal_stiffness));
    found[SHARE] = elastic.share_of_load;
}

/* The slip of a point that was open at the anchor counts from its touch. */
static void follow_touch(const tp_rest_writer *w, const spring *s, tp_expr apart, tp_vec slip) {
    tp_program *weigh = w->out->weigh;
    tp_expr before = tp_held(w, s->memory + TP_CLEARANCE), was_open = tp_gt(before, w->zero);
    tp_expr in_flight = tp_select(was_open, tp_div(before, tp_sub(before, tp_min(apart, w->zero))), w->zero);
    tp_assign(w->out->start, s->memory + TP_CLEARANCE, tp_like(apart, TP_UNSEEN));
    tp_assign(weigh, s->memory + TP_CLEARANCE,
              tp_if_filled(s->point, tp_select(was_open, tp_max(apart, w->zero), w->zero), before));
    tp_commit_where(w, w->out->anchors, s->memory + TP_CLEARANCE, tp_max(tp_held(w, s->work + APART), w->zero));
    for (int k = 0; k < s->n_rows; k++) {
        int slot = s->memory + TP_SLIP_ORIGIN + k;
        tp_expr origin = tp_held(w, slot);
        tp_assign(w->out->start, slot, w->zero);
        tp_assign(weigh, slot, tp_if_filled(s->point, tp_fma(in_flight, tp_sub(slip.at[k], origin), origin), w->zero));
        tp_commit_where(w, w->out->anchors, slot, braked_coordinate(w, s->point) ? slip.at[k] : w->zero);
    }
}

/* A Stribeck curve holds up to its breakaway. */
static void write_weigh(const tp_rest_writer *w, const spring *s, tp_vec slip) {
    const tp_friction *friction = &w->scene->model.contacts[s->point->contact].friction;
    tp_expr mu = friction->breakaway ? friction->breakaway : friction->coulomb, hardness = tp_held(w, w->out->hardness);
    tp_expr pressing = w->pressing[s->leader - w->scene->points], limit = tp_mul(mu, tp_max(pressing, w->zero));
    tp_expr found[FORCE] = {[GRIPS] = tp_gt(limit, w->zero),
                            [SHARE] = tp_like(mu, 1),
                            [SPRING] = hardness,
                            [SPRING_BY_GAP] = w->zero,
                            [LIMIT] = limit,
                            [LIMIT_BY_GAP] = tp_neg(tp_mul(mu, hardness)),
                            [SPRING_NOW] = w->zero,
                            [APART] = tp_neg(tp_div(pressing, hardness))};
    if (w->is_compliant) weigh_compliant(w, s, mu, found);
    for (int i = 0; i < FORCE; i++) {
        tp_expr empty = i == GRIPS ? tp_boolean(w->build->graph, false) : tp_like(mu, i == APART ? TP_UNSEEN : 0);
        tp_assign(w->out->weigh, s->work + i, tp_if_filled(s->point, tp_map_get(w->still, found[i]), empty));
    }
    follow_touch(w, s, tp_map_get(w->still, found[APART]), slip);
    tp_assign(w->out->start, s->memory + TP_HELD_SPRING, w->zero);
    tp_commit_where(w, w->out->anchors, s->memory + TP_HELD_SPRING, tp_held(w, s->work + SPRING_NOW));
}

/* At the anchor every point sticks: one that is on its limit has yet to show that it slides on. */
static void write_rub(tp_rest_writer *w, spring *s, tp_vec slip) {
    tp_expr k = tp_held(w, s->work + SPRING), limit = tp_held(w, s->work + LIMIT), share = tp_held(w, s->work + SHARE);
    tp_vec before = held_vector(w, s, s->memory + TP_HELD_FORCE), none = tp_vec_zero(w->build->graph);
    slip = tp_vec_sub(slip, held_vector(w, s, s->memory + TP_SLIP_ORIGIN));
    s->trial = in_rows(w, s, tp_vec_fma(tp_neg(k), slip, before));
    tp_expr size = tp_positive_norm(s->trial), ratio = tp_min(tp_div(limit, size), tp_like(k, 1));
    tp_expr sticks = tp_or(tp_le(size, tp_scale(1 + AT_LIMIT, limit)), tp_truth(tp_held(w, w->out->at_anchor)));
    s->heading = tp_vec_select(sticks, none, tp_vec_scale(tp_inverse(size), s->trial));
    s->stiffness = tp_mul(tp_mul(share, ratio), k);
    tp_vec across = tp_vec_fma(tp_neg(tp_dot(slip, s->heading)), s->heading, in_rows(w, s, slip));
    s->by_gap = tp_vec_scale(share, tp_vec_fma(tp_neg(tp_mul(ratio, tp_held(w, s->work + SPRING_BY_GAP))), across,
                                               tp_vec_scale(tp_held(w, s->work + LIMIT_BY_GAP), s->heading)));
    tp_vec force = held_vector(w, s, s->work + FORCE);
    tp_expr takes = tp_truth(tp_held(w, w->out->anchors));
    if (!w->is_compliant) {
        takes = tp_or(takes, tp_truth(tp_held(w, w->out->updates)));
        tp_expr stretch = tp_select(sticks, tp_scale(CREEP_WEIGHT, tp_norm(in_rows(w, s, slip))), w->zero);
        w->violation = tp_when(s->grips, tp_max(stretch, w->violation), w->violation);
    }
    for (int i = 0; i < s->n_rows; i++) {
        tp_assign(w->out->rub, s->work + FORCE + i, tp_when(s->grips, tp_mul(ratio, s->trial.at[i]), w->zero));
        tp_assign(w->out->start, s->memory + TP_HELD_FORCE + i, w->zero);
        tp_assign(w->out->commit, s->memory + TP_HELD_FORCE + i, tp_select(takes, force.at[i], before.at[i]));
    }
}

static void apply(const tp_rest_writer *w, const spring *s, tp_load *loads) {
    tp_vec force = tp_vec_scale(tp_held(w, s->work + SHARE), held_vector(w, s, s->work + FORCE));
    for (int side = 0; side < tp_count_sides(s->rows); side++) {
        int body = s->rows->body[side];
        tp_load load = loads[body];
        for (int k = 0; k < s->n_rows; k++) tp_add_multiplier(&load, &s->rows[k], side, force.at[k]);
        loads[body] = (tp_load){tp_vec_when(s->grips, load.force, loads[body].force),
                                tp_vec_when(s->grips, load.torque, loads[body].torque)};
        w->load[body] = tp_add(w->load[body], tp_norm(force));
    }
}

bool tp_write_friction(tp_rest_writer *w, tp_load *loads) {
    const tp_scene *scene = w->scene;
    tp_compiler *compiler = w->build->compiler;
    if (!(w->springs = TP_TAKE(w->build->arena, spring, scene->n_points))) return false;
    for (int i = 0; i < scene->n_points; i++) {
        const tp_scene_point *point = &scene->points[i];
        if (!tp_has_friction(&scene->model.contacts[point->contact].friction)) continue;
        if (!w->n_springs) {
            w->out->weigh = tp_program_begin(compiler);
            w->out->rub = tp_program_begin(compiler);
            if (!tp_write_anchor(w)) return false;
        }
        spring *s = &w->springs[w->n_springs++];
        *s = (spring){point, point->follows ? &scene->points[point->leader] : point,
                      w->out->memory + i * TP_POINT_MEMORY, .work = tp_reserve(compiler, WORK_SLOTS)};
        s->grips = tp_held(w, s->work + GRIPS);
        find_rows(w, s);
        tp_vec slip = slip_of(w, s);
        write_weigh(w, s, slip);
        write_rub(w, s, slip);
        apply(w, s, loads);
    }
    return true;
}

/* One velocity of a point's bodies, and its entries in the point's rows. */
typedef struct column {
    int velocity;
    tp_vec of_rows;
} column;

static int list_columns(const tp_rest_writer *w, const tp_constraint *rows, int n_rows, column *columns) {
    int count = 0;
    for (int d = 0; d < TP_DIRECTIONS * tp_count_sides(rows); d++) {
        int side = d / TP_DIRECTIONS, k = d % TP_DIRECTIONS;
        column c = {w->scene->bodies[rows->body[side]].velocity[k], tp_vec_zero(w->build->graph)};
        for (int i = 0; i < n_rows; i++) c.of_rows.at[i] = (k < 3 ? rows[i].linear : rows[i].angular)[side].at[k % 3];
        if (c.velocity >= 0 && !tp_vec_is_zero(c.of_rows)) columns[count++] = c;
    }
    return count;
}

static void add_entry(const tp_rest_writer *w, const spring *s, tp_expr *entry, tp_expr a, tp_expr b) {
    tp_expr before = *entry ? *entry : w->zero;
    *entry = tp_when(s->grips, tp_fma(a, b, before), before);
}

/* a' (1 - u u') b, for the heading u. A point with one row has no stiffness while it slides, rounding or not. */
static tp_expr across_heading(const spring *s, tp_vec a, tp_vec b) {
    if (s->n_rows == 1) return tp_mul(tp_number(tp_not(tp_truth(s->heading.at[0]))), tp_dot(a, b));
    return tp_dot(tp_vec_fma(tp_neg(tp_dot(a, s->heading)), s->heading, a),
                  tp_vec_fma(tp_neg(tp_dot(b, s->heading)), s->heading, b));
}

void tp_add_shear_stiffness(const tp_rest_writer *w, tp_expr *matrix) {
    int n = w->scene->n_velocities;
    column c[TP_DIRECTIONS * TP_MOST_SIDES];
    for (const spring *s = w->springs; s < w->springs + w->n_springs; s++)
        for (int i = 0, count = list_columns(w, s->rows, s->n_rows, c); i < count; i++)
            for (int j = 0; j < count; j++)
                add_entry(w, s, &matrix[c[i].velocity * n + c[j].velocity], s->stiffness,
                          across_heading(s, c[i].of_rows, c[j].of_rows));
}

void tp_add_friction_coupling(const tp_rest_writer *w, tp_expr *matrix) {
    column c[TP_DIRECTIONS * TP_MOST_SIDES], normal[TP_DIRECTIONS * TP_MOST_SIDES];
    for (const spring *s = w->springs; s < w->springs + w->n_springs; s++) {
        int count = list_columns(w, s->rows, s->n_rows, c), pressed = list_columns(w, &s->normal, 1, normal);
        for (int i = 0; i < count; i++)
            for (int j = 0; j < pressed; j++)
                add_entry(w, s, &matrix[c[i].velocity * w->scene->n_velocities + normal[j].velocity],
                          tp_neg(tp_dot(c[i].of_rows, s->by_gap)), normal[j].of_rows.at[0]);
    }
}

tp_expr tp_shear_stiffness_along(const tp_rest_writer *w, const tp_expr *step) {
    tp_expr sum = w->zero;
    for (const spring *s = w->springs; s < w->springs + w->n_springs; s++) {
        tp_vec slip = rows_times(w, s, step);
        add_entry(w, s, &sum, s->stiffness, across_heading(s, slip, slip));
    }
    return sum;
}

tp_expr tp_friction_coupling_along(const tp_rest_writer *w, const tp_expr *step) {
    tp_expr sum = w->zero;
    for (const spring *s = w->springs; s < w->springs + w->n_springs; s++)
        add_entry(w, s, &sum, tp_neg(tp_dot(rows_times(w, s, step), s->by_gap)), row_times(w, &s->normal, step));
    return sum;
}

/* The range in which a point sticks is far too narrow for a line search to find. */
tp_expr tp_over_first_reversal(const tp_rest_writer *w, const tp_expr *step) {
    tp_expr most = w->zero;
    for (const spring *s = w->springs; s < w->springs + w->n_springs; s++) {
        tp_vec loss = tp_vec_scale(tp_held(w, s->work + SPRING), rows_times(w, s, step));
        tp_expr reverses = tp_gt(tp_dot(loss, s->heading), tp_positive_norm(s->trial));
        tp_expr own = tp_select(reverses, tp_div(tp_dot(loss, loss), tp_dot(loss, s->trial)), w->zero);
        most = tp_when(s->grips, tp_max(own, most), most);
    }
    return most;
}

tp_expr tp_turn_under_friction(const tp_rest_writer *w) {
    tp_expr most = w->zero;
    for (const spring *s = w->springs; s < w->springs + w->n_springs; s++)
        for (int side = 0; side < 2 && !s->point->inner; side++)
            most = tp_select(s->grips, tp_max(tp_norm(tp_body_part(w, w->way, s->point->body[side], 3)), most), most);
    return most;
}

static tp_expr handed_on(const tp_rest_writer *w, tp_expr value) {
    return tp_slot(w->build->compiler, tp_give(w, w->out->finish, value), TP_PER_ROW);
}

/* A planar inner point's tangent is against its row. */
void tp_hand_on_friction(const tp_rest_writer *w, tp_expr *of_points) {
    for (const spring *s = w->springs; s < w->springs + w->n_springs; s++) {
        if (!w->is_compliant || !tp_sticks(&w->scene->model.contacts[s->point->contact])) continue;
        tp_expr *own = of_points + TP_RESTING_SIZE * (s->point - w->scene->points);
        double sense = (s->point->inner && s->n_rows == 1 ? 1 : -1) * (1 - AT_LIMIT);
        tp_expr per_limit = tp_scale(sense, tp_inverse(tp_held(w, s->work + LIMIT)));
        for (int k = 0; k < s->n_rows; k++)
            own[TP_RESTING_RHO + k] =
                handed_on(w, tp_select(s->grips, tp_mul(per_limit, tp_held(w, s->work + FORCE + k)), w->zero));
        for (int k = 0; k < w->scene->model.dimensions && s->point->touch.is_used; k++)
            own[TP_RESTING_ARM + k] = handed_on(
                w, tp_when(s->grips, tp_map_get(w->still, s->leader->touch.arm[0].at[k]), tp_like(w->zero, TP_UNSEEN)));
    }
}
