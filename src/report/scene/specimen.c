#include "report/scene/specimen.h"

#include "expr/scalar.h"
#include "expr/vector.h"
#include "report/scene/sites.h"
#include "sampling/derived.h"
#include "sampling/sampler.h"

static double slot_value(const tp_placement *poses, int slot) {
    const tp_placement *pose = &poses[slot / TP_SLOTS_A_BODY];
    int row = slot % TP_SLOTS_A_BODY / 3 - 1;
    return tp_xyz_dot(row < 0 ? pose->position : tp_turned_back(pose, tp_xyz_axis(row)), tp_xyz_axis(slot));
}

static double input_value(const tp_specimen *s, tp_expr node, const tp_placement *poses) {
    switch (node->input.kind) {
    case TP_INPUT_DRAW: return s->draws[node->input.index];
    case TP_INPUT_TIME: return 0;
    case TP_INPUT_SLOT: return poses ? slot_value(poses, node->input.index) : NAN;
    default: return NAN;
    }
}

/* Without poses it finds every value; with them, those that they can change. */
void tp_specimen_place(tp_specimen *s, const tp_placement *poses) {
    for (int id = 0; id < s->n_nodes; id++) {
        tp_expr node = tp_graph_node(s->graph, id);
        if (poses && node->variation != TP_PER_STEP) continue;
        if (node->op == TP_OP_CONSTANT || node->op == TP_OP_INPUT) {
            s->values[id] = node->op == TP_OP_CONSTANT ? node->value : input_value(s, node, poses);
            continue;
        }
        double a = tp_value_of(s, node->arg[0]), b = tp_value_of(s, node->arg[1]), c = tp_value_of(s, node->arg[2]);
        s->values[id] = node->op == TP_OP_CALL ? node->function(a, b, c) : tp_scalar_apply(node->op, a, b, c);
    }
}

static tp_status draw_row(tp_specimen *s, tp_arena *arena, int64_t row, tp_error *err) {
    int n_draws = s->plan->design.n_draws + s->plan->n_derived;
    tp_pack *packs = TP_TAKE(arena, tp_pack, n_draws);
    s->draws = TP_TAKE(arena, double, n_draws);
    const tp_deriver *deriver = tp_deriver_create(s->plan, arena);
    if (arena->failed) return tp_out_of_memory(err);
    tp_sampler *sampler;
    TP_TRY(tp_sampler_create(s->plan, TP_ISA_GENERIC, &sampler, err));
    int64_t rows[TP_LANES];
    for (int lane = 0; lane < TP_LANES; lane++) rows[lane] = row;
    tp_sampler_draw(sampler, NULL, rows, packs);
    tp_sampler_destroy(sampler);
    tp_derive(deriver, packs, 1);
    for (int d = 0; d < n_draws; d++) s->draws[d] = packs[d].lane[0];
    return TP_OK;
}

static tp_placement start_of(const tp_specimen *s, const tp_body *body) {
    tp_vec position = body->position;
    for (int i = 0; i < 3; i++)
        if (body->prescribed_position.at[i]) position.at[i] = body->prescribed_position.at[i];
    tp_placement pose = {tp_xyz_of(s, position), .w = 1};
    if (s->model->dimensions == 2)
        return tp_turned_about(pose, tp_xyz_axis(2),
                               tp_value_of(s, body->prescribed_angle ? body->prescribed_angle : body->angle));
    const tp_expr *q = body->orientation;
    pose.w = tp_value_of(s, q[0]), pose.v = tp_xyz_of(s, tp_vec_of(q[1], q[2], q[3]));
    return tp_turned_about(pose, tp_xyz_of(s, body->prescribed_axis), tp_value_of(s, body->prescribed_angle));
}

tp_status tp_specimen_init(tp_specimen *s, tp_arena *arena, const tp_plan *plan, int64_t row, bool sites,
                           tp_error *err) {
    *s = (tp_specimen){.plan = plan, .model = &plan->model, .graph = plan->model.gravity.at[0]->graph};
    TP_TRY(draw_row(s, arena, row, err));
    if (sites) TP_TRY(tp_write_sites(s, arena, err));
    s->n_nodes = tp_graph_size(s->graph);
    s->values = TP_TAKE(arena, double, s->n_nodes);
    tp_placement *start = TP_TAKE(arena, tp_placement, s->model->n_bodies);
    if (arena->failed) return tp_out_of_memory(err);
    tp_specimen_place(s, NULL);
    for (int b = 0; b < s->model->n_bodies; b++) start[b] = start_of(s, &s->model->bodies[b]);
    s->start = start;
    return !sites || tp_prepare_sites(s, arena) ? TP_OK : tp_out_of_memory(err);
}
