/* Which outlines their circles touch at one place, and so meet with no search. */
#include "base/scatter.h"
#include "expr/transform.h"
#include "geometry/chain.h"
#include "geometry/contour/contour.h"
#include "geometry/shapes/outline.h"
#include "sampling/derived.h"
#include "study/model.h"

/* A cam is tried with its circles in so many rows. In every second one, each draw is at an end of its range: a random
 * one leaves this probability beyond it. */
enum { TRIALS = 128 };
static const double TAIL = 1e-12;
/* A circle is its cam's roller to this share. */
static const double ROUNDING = 1e-12;

static int owner_of(const tp_model *model, int shape) {
    int body = model->shapes[shape].body;
    return model->bodies[body].fixed ? -1 : body;
}

static void rule_out(const tp_shape *shape) {
    if (shape->recipe) ((tp_recipe *)shape->recipe)->is_chain = false;
}

static void choose_chains(tp_reader *r) {
    const tp_model *model = &r->plan->model;
    const tp_shape *shapes = model->shapes;
    double *rolling = TP_SCRATCH(r, double, model->n_shapes);
    int *hole = TP_SCRATCH(r, int, model->n_shapes); /* of each circle, from 1 */
    bool is_any = false;
    for (int s = 0; s < model->n_shapes; s++) {
        if (!shapes[s].recipe || !shapes[s].recipe->traced) continue;
        rolling[s] = tp_rolling_radius_of(shapes[s].recipe->traced);
        is_any |= ((tp_recipe *)shapes[s].recipe)->is_chain = rolling[s] > 0;
    }
    for (int pass = 0; pass < 2 && is_any; pass++)
        for (const tp_contact *c = model->contacts; c < model->contacts + model->n_contacts; c++)
            for (int i = 0; c->pairs && i < 2 * c->n_pairs; i++) {
                int own = c->pairs[i / 2].shape[i % 2], other = c->pairs[i / 2].shape[!(i % 2)], its = hole[other] - 1;
                const tp_shape *pin = &shapes[other];
                if (!pass && rolling[own] > 0) {
                    bool rolls = pin->type == &tp_circle_type && tp_is_constant(pin->radius) && its < 0 &&
                                 pin->radius->value > 0 && pin->radius->value < rolling[own];
                    if (rolls) hole[other] = own + 1;
                    if (!rolls) rule_out(&shapes[own]);
                }
                if (pass && its >= 0 && its != own && owner_of(model, its) == owner_of(model, own))
                    rule_out(&shapes[its]);
            }
}

static double draw_in_trial(const tp_draw *draw, int index, int trial) {
    double share = (double)(tp_scatter((uint64_t)index * TRIALS + (uint64_t)trial) >> 11) * 0x1p-53;
    if (trial % 2) share = share < 0.5 ? TAIL : 1 - TAIL;
    if (!draw->n_levels) return share;
    int64_t level = (int64_t)(share * (double)draw->n_levels);
    if (!draw->levels) return (double)level;
    double value = draw->levels[level];
    for (int64_t i = 0; trial % 2 && i < draw->n_levels; i++)
        if (share < 0.5 ? draw->levels[i] < value : draw->levels[i] > value) value = draw->levels[i];
    return value;
}

typedef struct trial {
    tp_reader *r;
    int index;
    tp_pack *draws;
    double *values; /* by node */
} trial;

static void evaluate(void *context, tp_expr node) {
    const trial *t = context;
    int draw = node->op == TP_OP_INPUT ? node->input.index : -1;
    if (draw >= 0 && draw < t->r->plan->design.n_draws)
        t->draws[draw].lane[0] = draw_in_trial(&t->r->draws[draw], draw, t->index);
    tp_evaluate_in_row(&node, 1, t->draws, 0, t->values);
}

/* A hollow's radius is the roller's and that of its path together, so only a larger circle can bridge it. A cam with a
 * flaw fails its row anyway. */
static bool is_clear_in(trial *t, const tp_shape *cam, tp_expr radius, double *numbers) {
    tp_visit((tp_expr[]){radius, cam->recipe->roller}, 2, evaluate, t);
    if (t->values[radius->id] <= (1 + ROUNDING) * t->values[cam->recipe->roller->id]) return true;
    if (cam->n_numbers) tp_visit(cam->numbers, cam->n_numbers, evaluate, t);
    for (int i = 0; i < cam->n_numbers; i++) numbers[i] = t->values[cam->numbers[i]->id];
    tp_arena arena = {0};
    const tp_loops *loops = tp_loops_of_shape(&arena, cam, numbers);
    bool is_clear = !loops || !(t->values[radius->id] >= tp_clear_radius_of(loops)), has_failed = arena.failed;
    tp_arena_free(&arena);
    if (has_failed) tp_reject_memory(t->r);
    return is_clear;
}

static void match_cams(tp_reader *r) {
    const tp_model *model = &r->plan->model;
    const tp_shape *shapes = model->shapes;
    tp_expr *largest = TP_SCRATCH(r, tp_expr, model->n_shapes); /* of each cam's circles */
    for (const tp_contact *c = model->contacts; c < model->contacts + model->n_contacts; c++)
        for (int i = 0; c->pairs && i < 2 * c->n_pairs; i++) {
            int own = c->pairs[i / 2].shape[i % 2];
            const tp_shape *other = &shapes[c->pairs[i / 2].shape[!(i % 2)]];
            if (shapes[own].recipe && shapes[own].recipe->roller && other->type == &tp_circle_type)
                largest[own] = largest[own] ? tp_max(largest[own], other->radius) : other->radius;
        }
    trial t = {.r = r};
    for (int s = 0; s < model->n_shapes; s++) {
        if (!largest[s]) continue;
        if (!t.values) {
            t.draws = TP_SCRATCH(r, tp_pack, r->plan->design.n_draws + r->plan->n_derived);
            t.values = TP_SCRATCH(r, double, tp_graph_size(r->graph));
        }
        double *numbers = TP_SCRATCH(r, double, shapes[s].n_numbers);
        for (t.index = 0; t.index < TRIALS && is_clear_in(&t, &shapes[s], largest[s], numbers);) t.index++;
        ((tp_recipe *)shapes[s].recipe)->lobes.clears_its_circles = t.index == TRIALS;
    }
}

void tp_match_rollers(tp_reader *r) {
    choose_chains(r);
    match_cams(r);
}
