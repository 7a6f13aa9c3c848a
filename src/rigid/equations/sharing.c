/* When a study reads signals that depend on how redundant contacts share their load. Shares never change the motion. */
#include "rigid/equations/writer.h"

#include "base/forest.h"

static void join(int *parent, int a, int b) {
    int root = tp_root_of(parent, a);
    parent[tp_root_of(parent, b)] = root;
}

static int body_of(const tp_model *model, const tp_pair *pair, int side) {
    return model->shapes[pair->shape[side]].body;
}

/* Whether the contact alone holds all that is joined to one of its sides, which is free in its first `directions`. The
 * motion then fixes the sum of its forces. */
static bool is_only_support(const tp_scene *scene, int contact, int directions) {
    const tp_model *model = &scene->model;
    int ground = model->n_bodies, *parent = TP_TAKE(scene->build->arena, int, ground + 1);
    if (!parent) return false;
    for (int b = 0; b <= ground; b++) parent[b] = b;
    for (int b = 0; b < ground; b++)
        for (int k = 0; k < directions; k++)
            if (scene->bodies[b].velocity[k] < 0 && (model->dimensions == 3 || k < 2 || k == 5))
                join(parent, ground, b);
    for (int j = 0; j < model->n_joints; j++) join(parent, model->joints[j].body[0], model->joints[j].body[1]);
    for (int c = 0; c < model->n_contacts; c++) {
        const tp_pair *pairs = model->contacts[c].pairs;
        for (const tp_pair *pair = pairs; pair < pairs + model->contacts[c].n_pairs; pair++)
            for (int side = 0; side < 2; side++)
                join(parent, body_of(model, pair, side),
                     c == contact ? body_of(model, pairs, side) : body_of(model, pair, 0));
    }
    const tp_pair *first = model->contacts[contact].pairs;
    return !model->contacts[contact].n_pairs ||
           tp_root_of(parent, body_of(model, first, 0)) != tp_root_of(parent, body_of(model, first, 1));
}

static bool has_one_normal(const tp_model *model, const tp_contact *contact) {
    for (int side = 0; side < 2; side++) {
        bool same = true;
        for (const tp_pair *pair = contact->pairs; pair && pair < contact->pairs + contact->n_pairs; pair++)
            same &= pair->shape[side] == contact->pairs->shape[side] && tp_is_flat(&model->shapes[pair->shape[side]]);
        if (same) return true;
    }
    return false;
}

bool tp_follows_shares(const tp_scene *scene, const tp_signal *signal) {
    const tp_model *model = &scene->model;
    if (!model->n_contacts) return false;
    if (tp_is_reaction(signal))
        return model->n_contacts > 1 || model->n_joints || model->contacts->n_pairs > 1 ||
               !is_only_support(scene, 0, TP_DIRECTIONS);
    if (signal->owner != TP_OF_CONTACT) return false;
    switch (signal->quantity) {
    case TP_SIGNAL_PEAK:
    case TP_SIGNAL_POINTS: return true;
    case TP_SIGNAL_FRICTION:
    case TP_SIGNAL_IMPULSE:
    case TP_SIGNAL_FORCE:
        return !has_one_normal(model, &model->contacts[signal->item]) || !is_only_support(scene, signal->item, 3);
    case TP_SIGNAL_FORCE_VECTOR: return !is_only_support(scene, signal->item, 3);
    default: return false;
    }
}

typedef struct search {
    const tp_scene *scene;
    bool found;
} search;

static void look_for_shares(void *context, tp_expr node) {
    search *s = context;
    if (!s->found && node->op == TP_OP_INPUT && node->input.kind == TP_INPUT_SIGNAL)
        s->found = tp_follows_shares(s->scene, &s->scene->build->plan->signals[node->input.index]);
}

static bool reads_shares(const tp_scene *scene, tp_expr value) {
    search s = {scene, false};
    if (value) tp_visit(&value, 1, look_for_shares, &s);
    return s.found;
}

/* A mask: the output may read the step that ends at `time`, if the row lasts its duration. */
static tp_expr is_in_window(const tp_step_writer *writer, const tp_output *output, tp_expr time) {
    const tp_build *build = writer->build;
    tp_expr duration = tp_map_get(build->per_row, build->plan->analysis.duration);
    if (output->reducer == TP_REDUCE_FINAL && !output->to) return tp_eq(time, duration);
    tp_expr from = output->from ? tp_map_get(build->per_row, output->from) : tp_like(time, 0);
    tp_expr to = output->to ? tp_min(tp_map_get(build->per_row, output->to), duration) : duration;
    if (output->reducer == TP_REDUCE_FINAL) from = to;
    if (output->reducer == TP_REDUCE_INITIAL) to = from;
    return tp_and(tp_le(tp_sub(from, writer->step), time), tp_le(time, tp_add(to, writer->step)));
}

tp_expr tp_reads_shares_at(const tp_step_writer *writer, tp_expr time) {
    const tp_scene *scene = writer->scene;
    const tp_plan *plan = writer->build->plan;
    bool always = reads_shares(scene, plan->analysis.stop);
    for (int i = 0; i < plan->n_series; i++) always |= reads_shares(scene, plan->series[i].value);
    for (int i = 0; i < plan->model.n_states; i++) always |= reads_shares(scene, plan->model.states[i].rate);
    tp_expr reads = tp_boolean(time->graph, always);
    for (const tp_output *output = plan->outputs; output < plan->outputs + plan->n_outputs; output++)
        if (output->reducer != TP_REDUCE_NONE &&
            (reads_shares(scene, output->value) || reads_shares(scene, output->when)))
            reads = tp_or(reads, is_in_window(writer, output, time));
    return reads;
}
