/* What the files that write a rigid scene's programs share. */
#pragma once

#include "events/system.h"
#include "ode/ode.h"
#include "rigid/jacobian.h"

/* A point's or a joint's rows, as expressions. */
typedef struct tp_rigid_rows {
    int count;
    tp_constraint constraint[3];
    tp_scaled_row scaled[3];
    tp_expr rate[3], bias[3], weight;
} tp_rigid_rows;

typedef struct tp_rigid_writer {
    tp_build *build;
    tp_ode_writer *ode;
    tp_scene *scene;
    tp_rigid_system *out;
    tp_map *initial; /* to values at t = 0 */
    tp_mass_root *roots;
    tp_twist *free;            /* each body's acceleration without contacts or joints; 0 where it is prescribed */
    tp_rigid_rows *rows;       /* of each point */
    tp_rigid_rows *joint_rows; /* of a scene that has points */
    tp_response response;
    tp_map *observers[TP_USES];
    const tp_expr *own_rates;
    tp_map *within, *within_piece; /* NULL until they are needed: to values within an impact, and a piece of it */
    /* The slots in which `nudge` keeps the time and then the state, and each point's results. */
    int kept_state, kept_results;
    tp_expr jams; /* a mask: the joints have, and that ends the row normally */
} tp_rigid_writer;

static inline tp_expr tp_in_slot(const tp_rigid_writer *w, int slot) { return tp_register_at(w->ode, slot).value; }

/* A value under one of a point's masks. All that is worked out of a slot lies within one region, so that an empty one
 * costs one test. */
static inline tp_expr tp_of_point(const tp_rigid_writer *w, int point, tp_register mask, tp_expr value,
                                  tp_expr otherwise) {
    tp_expr is_used = w->scene->points[point].touch.is_used;
    value = tp_when(mask.value, value, otherwise);
    return is_used ? tp_when(is_used, value, otherwise) : value;
}

/* scales.c. The scene's own scales, and what counts as none beside them. The first comes before the points. */
void tp_add_scales(tp_rigid_writer *w);
void tp_survey_scales(tp_rigid_writer *w);
/* The square of a body's speed, or of its spin times its length. */
tp_expr tp_squared_speed(const tp_scene_body *body, bool of_spin);

/* points.c, in this order. Those that give a bool give false on a failure, which the build tells. */
/* What a projection cancels of a closed point's gap. Past a fence that is no error, but an event. */
tp_expr tp_gap_to_cancel(const tp_rigid_writer *w, int point);
bool tp_add_points(tp_rigid_writer *w);
bool tp_write_rigid_response(tp_rigid_writer *w);
void tp_write_survey(tp_rigid_writer *w);
/* Whether a result of a point can be other than 0. */
static inline bool tp_has_result(const tp_point_slots *point, int k) {
    return k == TP_GRIP_LEVEL ? point->rows.rows > 1 : k == TP_LOAD_LEVEL || k < point->rows.rows;
}

/* lone.c. Writes the forces of lone points; and adds their corrections to those in `shift` and `boost`. */
void tp_write_lone_forces(tp_rigid_writer *w);
void tp_correct_lone_points(tp_rigid_writer *w, tp_expr *shift, tp_expr *boost);

/* seated.c. Sets the results of the points on which a body may be seated, and leaves the others as they are. */
void tp_write_seated_forces(const tp_rigid_writer *w, int body, tp_expr (*results)[TP_RESULTS]);
/* The force of a spatial point while it slides, if its rows accelerate at bias + weights force. Writes its slip too. */
tp_vec tp_slide_lone_point(const tp_rigid_writer *w, int point, tp_mat weights, tp_vec bias);

/* inner.c. Marks the points that it takes; and does those two for them. */
void tp_find_inner_points(const tp_rigid_writer *w);
void tp_write_inner_forces(const tp_rigid_writer *w);
void tp_correct_inner_points(const tp_rigid_writer *w, tp_expr *shift, tp_expr *boost);

/* triggers.c. The second gives the squared error by which the points limit a step, once the methods are written. */
void tp_add_triggers(tp_rigid_writer *w);
tp_expr tp_weigh_rigid_points(tp_rigid_writer *w);

/* states.c */
bool tp_add_rigid_states(tp_rigid_writer *w);
bool tp_write_moves(tp_rigid_writer *w);
void tp_write_tweak(tp_rigid_writer *w); /* once the implicit method is written */

/* outputs.c. The signals that only this analysis knows; and what impacts add to states and outputs. */
tp_expr tp_rigid_signal(void *writer, const tp_signal *signal);
void tp_add_impacts(tp_rigid_writer *w, tp_compiled *compiled);
