/* Which explicit method a study takes. Lanes share every stage, so the choice is one for all rows. More stages buy
 * longer steps where error sets them, and nothing where something else does. */
#include "mechanics/elasticity.h"
#include "penalty/writer.h"

/* More points than this touch and part too often for the longest steps. */
enum { FEW_POINTS = 8 };

/* A limit, the search for features, a crowd's events or a narrow law sets the steps. Near a singular pose, reactions
 * magnify the error between a step's ends. */
static bool needs_short_steps(const tp_writer *w) {
    const tp_analysis *analysis = &w->build->plan->analysis;
    const tp_model *model = &w->scene->model;
    bool found = analysis->max_step || analysis->pause || analysis->is_static || w->crowd ||
                 analysis->integrator == TP_INTEGRATOR_IMPLICIT || w->ode->has_steep_rates || w->response->longest_step;
    for (int i = 0; i < w->scene->n_points; i++)
        found |= w->scene->points[i].touch.is_used || w->scene->points[i].touch.is_fenced;
    for (int i = 0; i < model->n_forces; i++) found |= model->forces[i].type == TP_FORCE_ROTATIONAL_FRICTION;
    return found;
}

/* The rates are smooth from one touch or release to the next. A joint's reactions can have much rounding in them, which
 * the large weights of a high order would take for error. A damper or a state may be stiff, and near the limit of
 * stability that order's estimate sees only a small part of its error. */
static bool is_smooth(const tp_writer *w) {
    const tp_scene *scene = w->scene;
    const tp_ode *ode = w->ode->out;
    int n_driving = 0;
    for (int i = 0; i < ode->n_switches; i++) n_driving += ode->switches[i]->drives || ode->switches[i]->is_mode;
    for (int i = 0; i < scene->n_points; i++)
        if (tp_remembers_compression(&scene->model.contacts[scene->points[i].contact])) return false;
    if (scene->model.n_forces || w->build->plan->model.n_states) return false;
    return !scene->n_joint_rows && scene->n_points <= FEW_POINTS && n_driving <= scene->n_points;
}

void tp_choose_method(tp_writer *w) {
    if (needs_short_steps(w)) return;
    tp_ode_use_method(w->ode, is_smooth(w) ? &tp_dormand_prince_8 : &tp_bogacki_shampine);
    for (int i = 0; i < w->scene->n_points; i++)
        w->touches[i]->is_graded = !tp_is_value(tp_point_exponent(w->scene, &w->scene->points[i]), 1);
}
