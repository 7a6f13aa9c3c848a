/* Whether a scene is crowded, and which of its contacts are written out all the same. */
#include "penalty/crowd/writer.h"

/* A scene is crowded with so many moving bodies and more than so many points. Smaller ones gain more from a row to each
 * lane, and from the implicit method. */
enum { FEWEST_BODIES = 10, MOST_POINTS = 1000, FEW_PAIRS = 32 };
/* The graph has no room for more pairs with a restitution than this. */
enum { MOST_WRITTEN_PAIRS = 60000 };

/* As a scene counts them. */
static int count_contacts(const tp_model *model) { return model->n_contacts + model->n_inner_contacts; }

static void note_signal(void *context, tp_expr node) {
    tp_crowd_writer *c = context;
    const tp_plan *plan = c->w->build->plan;
    if (node->op != TP_OP_INPUT || node->input.kind != TP_INPUT_SIGNAL) return;
    const tp_signal *signal = &plan->signals[node->input.index];
    c->reads_loads |=
        tp_is_reaction(signal) || signal->quantity == TP_SIGNAL_ACCELERATION || signal->quantity == TP_SIGNAL_ALPHA;
    c->reads[signal->owner == TP_OF_CONTACT ? signal->item : count_contacts(&plan->model)] |= tp_totals_of(signal);
}

static void survey_signals(tp_crowd_writer *c, const tp_plan *plan) {
    for (int i = 0; i < tp_outputs_and_watches(plan); i++)
        tp_visit((tp_expr[]){plan->outputs[i].value, plan->outputs[i].when}, 2, note_signal, c);
    for (int i = 0; i < plan->model.n_states; i++) tp_visit(&plan->model.states[i].rate, 1, note_signal, c);
    for (int i = 0; i < plan->n_series; i++) tp_visit(&plan->series[i].value, 1, note_signal, c);
    tp_visit(&plan->analysis.stop, 1, note_signal, c);
    /* A session may ask for any gap. */
    for (int i = 0; plan->analysis.pause && i < plan->model.n_contacts; i++) c->reads[i] |= 1U << TP_MOST_NEARNESS;
}

/* About as many as the pair would have. An ellipsoid's each take as long to write as several. */
static int points_of(const tp_model *model, const tp_pair *pair) {
    static const int by_faceted_sides[2][3] = {{1, 3, 6}, {1, 6, 22}};
    enum { OF_TWO_TURNED_SHAPES = 60 };
    for (int side = 0; side < 2; side++) {
        const tp_shape *other = &model->shapes[pair->shape[!side]];
        if (!model->shapes[pair->shape[side]].meridian || tp_has_surface(other, TP_SURFACE_BALL)) continue;
        return tp_is_bounded(other) ? OF_TWO_TURNED_SHAPES : by_faceted_sides[1][2];
    }
    if (model->shapes[pair->shape[0]].recipe || model->shapes[pair->shape[1]].recipe) return by_faceted_sides[0][2];
    for (int side = 0; side < 2; side++)
        if (tp_has_surface(&model->shapes[pair->shape[side]], TP_SURFACE_ELLIPSOID))
            return tp_has_surface(&model->shapes[pair->shape[!side]], TP_SURFACE_FACETED) ? 2 * by_faceted_sides[1][2]
                                                                                          : by_faceted_sides[1][2];
    return by_faceted_sides[model->dimensions == 3][tp_has_surface(&model->shapes[pair->shape[0]], TP_SURFACE_FACETED) +
                                                    tp_has_surface(&model->shapes[pair->shape[1]], TP_SURFACE_FACETED)];
}

static bool is_crowded(const tp_model *model, int64_t *n_pairs) {
    int64_t points = 0, moving = 0;
    for (int b = 0; b < model->n_bodies; b++) moving += !model->bodies[b].fixed;
    for (const tp_contact *contact = model->contacts; contact < model->contacts + model->n_contacts; contact++) {
        *n_pairs += contact->n_pairs;
        for (int p = 0; p < contact->n_pairs; p++) points += points_of(model, &contact->pairs[p]);
    }
    return moving >= FEWEST_BODIES && points > MOST_POINTS;
}

static int free_translations(const tp_model *model) {
    int count = 0;
    for (const tp_body *body = model->bodies; body < model->bodies + model->n_bodies; body++)
        for (int k = 0; k < model->dimensions; k++) count += !body->fixed && !body->prescribed_position.at[k];
    return count;
}

/* Of each body: a joint or a drive holds its centre. NULL without memory. */
static const bool *find_held(tp_arena *arena, const tp_model *model) {
    bool *held = TP_TAKE(arena, bool, model->n_bodies);
    for (int b = 0; held && b < model->n_bodies; b++) {
        const tp_expr *driven = model->bodies[b].prescribed_position.at;
        held[b] = model->bodies[b].fixed || driven[0] || driven[1] || driven[2];
    }
    for (int i = 0; held && i < 2 * model->n_joints; i++) held[model->joints[i / 2].body[i % 2]] = true;
    return held;
}

/* Between two held bodies, a restitution's damping needs the effective mass of the whole mechanism. */
static bool needs_mechanism(const tp_model *model, const tp_contact *contact, const bool *held) {
    for (int p = 0; tp_remembers_compression(contact) && p < contact->n_pairs; p++) {
        const int *shape = contact->pairs[p].shape;
        if (held[model->shapes[shape[0]].body] && held[model->shapes[shape[1]].body]) return true;
    }
    return false;
}

/* Writing out the gap of a few pairs spares the crowd from following all its open ones through each step. Faceted pairs
 * stay together, since they hand their history on across seams. */
static bool is_better_written(const tp_model *model, const tp_contact *contact, unsigned reads) {
    if (!(reads >> TP_MOST_NEARNESS) || contact->n_pairs > FEW_PAIRS) return false;
    for (int p = 0; p < contact->n_pairs; p++)
        if (points_of(model, &contact->pairs[p]) > 1) return false;
    return true;
}

/* A study that is refused is not worth writing out. */
static void share_out(tp_crowd_writer *c, const tp_model *model, const bool *held) {
    int64_t written = 0;
    for (int i = 0; i < model->n_contacts; i++) {
        const tp_contact *contact = &model->contacts[i];
        bool must_be_written = needs_mechanism(model, contact, held);
        if (must_be_written && (written += contact->n_pairs) > MOST_WRITTEN_PAIRS)
            tp_refuse(
                c->w->build, contact->origin,
                "contact '%s' has too many pairs for a 'restitution' between bodies that are both jointed, driven "
                "or fixed; give it a 'damping', or give those pairs a contact of their own",
                contact->name);
        c->left_out[i] = c->w->build->error.status != TP_OK ||
                         !(must_be_written || contact->is_resisted || is_better_written(model, contact, c->reads[i]));
        c->n_left_out += c->left_out[i];
        if (c->left_out[i]) c->any_reads |= c->reads[i];
    }
    c->any_reads |= c->reads[count_contacts(model)];
}

const bool *tp_choose_crowd(tp_writer *w) {
    tp_build *build = w->build;
    const tp_plan *plan = build->plan;
    int64_t n_pairs = 0;
    if (!is_crowded(&plan->model, &n_pairs)) return NULL;
    /* The springs that hold an equilibrium are those of points that are written out. */
    for (int i = 0; build->rest && i < count_contacts(&plan->model); i++)
        if (tp_sticks(&plan->model.contacts[i])) return NULL;
    if (plan->analysis.integrator == TP_INTEGRATOR_IMPLICIT) {
        if (n_pairs <= MOST_WRITTEN_PAIRS || 2 * free_translations(&plan->model) <= TP_MOST_IMPLICIT_STATES)
            return NULL;
        tp_refuse(build, plan->analysis.origin,
                  "the implicit integrator takes up to %d variables, and this crowd of bodies has more; use "
                  "'integrator: explicit'",
                  TP_MOST_IMPLICIT_STATES);
    }
    tp_crowd_writer *c = TP_TAKE(build->arena, tp_crowd_writer, 1);
    const bool *held = find_held(build->arena, &plan->model);
    if (!c) return NULL;
    *c = (tp_crowd_writer){.w = w,
                           .out = TP_TAKE(build->arena, tp_pair_crowd, 1),
                           .left_out = TP_TAKE(build->arena, bool, count_contacts(&plan->model)),
                           .reads = TP_TAKE(build->arena, unsigned, count_contacts(&plan->model) + 1)};
    if (build->arena->failed) return NULL;
    survey_signals(c, plan);
    share_out(c, &plan->model, held);
    if (!c->n_left_out) return NULL;
    w->crowd = c;
    w->ode->def.integrator = TP_INTEGRATOR_EXPLICIT;
    return c->left_out;
}
