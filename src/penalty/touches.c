/* Each contact point's touch is a switch. Its force grows from 0, so the touch need only be found to a small depth. */
#include "penalty/writer.h"

#include <math.h>

/* That depth is this share of the tolerance times the smallest shape. */
static const double TOUCH_DEPTH = 1e-2;
/* A point may pass the end of an arc by so many times that: the gap is wrong only by the square. */
static const double OVERSHOOT = 1e3;
/* The first step of an impact is that in which the force's kink alone makes an error of so many tolerances. */
static const double FIRST_STEP_ERROR = 300;

static tp_expr smallest_depth(const tp_writer *w) {
    const tp_scene *scene = w->scene;
    tp_expr smallest = tp_number_in(w->ode, INFINITY);
    for (const tp_scene_point *point = scene->points; point < scene->points + scene->n_points; point++) {
        tp_expr shorter = tp_min(scene->bodies[point->body[0]].length, scene->bodies[point->body[1]].length);
        smallest = tp_min(point->touch.size ? point->touch.size : shorter, smallest);
    }
    return tp_mul(tp_scale(TOUCH_DEPTH, w->ode->def.tolerance), smallest);
}

/* An impact at speed v lasts about (m / K)^(1/(n+1)) v^((1-n)/(n+1)), and the force's kink at the touch makes the first
 * step's error grow as h^(n+1). This spares the rejections that would find that step. It is for v = 1 m/s. */
static tp_expr first_step_of(const tp_writer *w, const tp_scene_point *point) {
    const tp_scene *scene = w->scene;
    const tp_contact *contact = &scene->model.contacts[point->contact];
    tp_expr stiffness = contact->stiffness ? contact->stiffness : point->touch.hertz.stiffness;
    tp_expr mobility = tp_add(tp_mobility(&scene->bodies[point->body[0]]), tp_mobility(&scene->bodies[point->body[1]]));
    tp_expr hardness = tp_map_get(w->initial, tp_mul(stiffness, mobility));
    return tp_pow(tp_div(tp_scale(FIRST_STEP_ERROR, w->ode->def.tolerance), hardness),
                  tp_inverse(tp_offset(contact->exponent, 1)));
}

static tp_expr scaled_to_speed(const tp_writer *w, const tp_scene_point *point, tp_expr step) {
    tp_expr exponent = w->scene->model.contacts[point->contact].exponent, zero = tp_like(step, 0);
    tp_expr power = tp_offset(tp_scale(2, tp_inverse(tp_offset(exponent, 1))), -1), speed = tp_neg(point->gap_rate);
    return tp_when_near(point, tp_select(tp_gt(speed, zero), tp_mul(step, tp_rough_pow(speed, power)), zero), zero);
}

tp_wake tp_wake_when_used(const tp_writer *w, int point) {
    tp_expr is_used = w->scene->points[point].touch.is_used;
    return (tp_wake){.outer = is_used ? tp_register_at(w->ode, is_used->input.index) : (tp_register){0}};
}

tp_wake tp_wake_when_closed(const tp_writer *w, int point) {
    tp_wake wake = tp_wake_when_used(w, point);
    /* The masks must nest as those of tp_when_closed do, and a clearance's is no register. */
    if (!w->scene->points[point].proximity.clearance) wake.inner = w->touches[point]->latched;
    return wake;
}

int tp_keep_while_closed(tp_writer *w, int index, tp_register held, tp_expr now, tp_expr at_touch) {
    tp_ode_writer *ode = w->ode;
    const tp_scene_point *point = &w->scene->points[index];
    tp_expr zero = tp_like(now, 0);
    tp_wake wake = tp_wake_when_closed(w, index);
    tp_register next = tp_result(ode, ode->out->observe, tp_when_closed(point, &w->latches[index], now, zero));
    tp_ode_reset(ode, w->touches[index], TP_RISES, next.slot, tp_when_near(point, at_touch, zero));
    tp_update(ode, held, ode->out->accepted.value, next.value);
    tp_sleep_slots(ode, &wake, held.slot, 1);
    tp_sleep_slots(ode, &wake, next.slot, 1);
    return next.slot;
}

/* A point is closed only while its slot is used, so both masks must sleep together. A grip's switch sees to that. */
static void nest_in_slot(const tp_writer *w, const tp_scene_point *point, tp_register closed) {
    tp_ode *ode = w->ode->out;
    tp_nest_masks(w->build->compiler, closed.value, point->touch.is_used);
    if (tp_sticks(&w->scene->model.contacts[point->contact])) return;
    int *slots = tp_arena_grow(w->build->arena, ode->wake_slots, (size_t)ode->n_wakes, sizeof *slots);
    if (slots) (ode->wake_slots = slots)[ode->n_wakes++] = closed.slot;
}

/* A step ends where a point on contours leaves its arcs, for the search to give it the next. */
static bool watch_room(const tp_writer *w, int point, tp_register *overshoot) {
    tp_switch *leaves = tp_ode_add_switch(w->ode, tp_negative(w->scene->points[point].touch.room));
    if (!leaves) return false;
    if (!overshoot->value) *overshoot = tp_memory(w->ode, tp_scale(OVERSHOOT, smallest_depth(w)));
    leaves->depth = *overshoot;
    leaves->fades = true;
    leaves->wake = tp_wake_when_used(w, point);
    return true;
}

bool tp_latch_contacts(tp_writer *w) {
    const tp_scene *scene = w->scene;
    w->latches = TP_TAKE(w->build->arena, tp_contact_latch, scene->n_points);
    w->touches = TP_TAKE(w->build->arena, tp_switch *, scene->n_points);
    w->memories = TP_TAKE(w->build->arena, tp_point_memory, scene->n_points);
    if (!w->latches || !w->touches || !w->memories) return false;
    tp_register depth = tp_memory(w->ode, smallest_depth(w));
    tp_expr first_step = NULL;
    tp_register overshoot = {0};
    for (int i = 0; i < scene->n_points; i++) {
        const tp_scene_point *point = &scene->points[i];
        tp_switch *touch = w->touches[i] = tp_ode_add_switch(w->ode, tp_negative(tp_watched_gap(point)));
        if (!touch) return false;
        if (!i || point->contact != point[-1].contact) first_step = first_step_of(w, point);
        touch->depth = depth;
        touch->fades = true;
        touch->wake = tp_wake_when_used(w, i);
        if (point->touch.is_used) nest_in_slot(w, point, touch->latched);
        w->memories[i].closed_slot = touch->latched.slot;
        touch->first_step.value = scaled_to_speed(w, point, first_step);
        w->latches[i] = (tp_contact_latch){.closed = touch->latched.value};
        if (point->touch.room && !watch_room(w, i, &overshoot)) return false;
    }
    return tp_count_dents_once(w);
}
