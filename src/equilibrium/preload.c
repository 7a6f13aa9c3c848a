/* The preload that friction locks into rigid parts: what their contacts still carry once every load is taken off. An
 * analysis of rigid contact has no such force, so it holds only while its loads press the parts as hard. */
#include "equilibrium/writer.h"
#include "mechanics/resting.h"

/* A wedge that locks keeps over half of its force. Less than the first share of it is no preload, and a force counts as
 * at least the second share of the greatest. */
static const double LEAST_KEPT = 0.1, LEAST_FORCE = 1e-3;

static tp_expr force_between(const tp_rest_writer *w, int first, int end) {
    tp_expr sum = w->zero;
    for (int i = first; i < end; i++)
        sum =
            tp_if_filled(&w->scene->points[i], tp_add(sum, tp_max(tp_map_get(w->still, w->pressing[i]), w->zero)), sum);
    return sum;
}

void tp_hand_on_preloads(const tp_rest_writer *w, tp_expr *of_contacts, tp_expr *of_points) {
    const tp_scene *scene = w->scene;
    tp_equilibrium *out = w->out;
    if (!tp_may_be_wedged(scene)) return;
    out->release = tp_program_begin(w->build->compiler);
    tp_expr greatest = w->zero, kept = w->zero;
    for (int i = 0; i < scene->n_points; i++)
        if (tp_may_wedge(scene, scene->points[i].contact)) greatest = tp_max(force_between(w, i, i + 1), greatest);
    for (int first = 0, end; first < scene->n_points; first = end) {
        end = tp_end_of_body_pair(scene, first);
        int contact = scene->points[first].contact;
        if (!tp_may_wedge(scene, contact)) continue;
        tp_expr force = force_between(w, first, end);
        int least = tp_give(w, out->finish, tp_scale(LEAST_KEPT, tp_max(force, tp_scale(LEAST_FORCE, greatest))));
        tp_expr preload = tp_select(tp_gt(force, tp_held(w, least)), force, w->zero);
        kept = tp_add(kept, preload);
        preload = tp_slot(w->build->compiler, tp_give(w, out->release, preload), TP_PER_ROW);
        of_points[TP_RESTING_SIZE * first + TP_RESTING_PRELOAD] = preload;
        of_contacts[contact] = tp_add(of_contacts[contact], preload);
    }
    out->preload = tp_give(w, out->release, kept);
}
