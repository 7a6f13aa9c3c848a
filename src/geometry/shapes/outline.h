/* What the shapes of any planar outline share. A row's outline is traced from its `numbers`. */
#pragma once

#include "geometry/outline/formula.h"
#include "geometry/shapes/ccc.h"
#include "geometry/shapes/lobes.h"

/* What a survey of the outline gives, in its own axes: the shape's `own` numbers, and then its flaw. The moments are 0
 * unless its recipe asks for them. */
enum {
    TP_OUTLINE_CENTRE, /* of its area, if it is weighed */
    TP_OUTLINE_RADIUS = 2,
    TP_OUTLINE_WIDTH, /* of its slender parts, roughly */
    TP_OUTLINE_AREA,
    TP_OUTLINE_SECOND, /* x x, x y and y y, about the centre */
    TP_OUTLINE_FLAW = TP_OUTLINE_SECOND + 3,
    TP_OUTLINE_RESULTS
};

/* A centre of area within this share of the radius of gyration from an axis is on it. */
#define TP_FIT_NOISE 1e-9

/* What is the same in every row. */
typedef struct tp_recipe {
    const tp_shape_type *type;
    const tp_formula *formula; /* of a cam, or a curve that is no spline */
    const tp_loops *traced;    /* NULL if it varies */
    tp_expr roller;            /* the radius that a solid cam is cut for, else NULL */
    int n_numbers;
    bool is_hole, is_weighed;
    bool is_chain;  /* all that it meets are circles that roll round it, and they meet nothing that is joined to it */
    unsigned forms; /* of the arcs that it may have */
    tp_lobes lobes;
} tp_recipe;

static inline bool tp_is_endless(const tp_shape *shape) {
    return tp_has_surface(shape, TP_SURFACE_HALF_SPACE) || tp_has_surface(shape, TP_SURFACE_HOLLOW) ||
           (shape->recipe && shape->recipe->is_hole) ||
           (tp_has_surface(shape, TP_SURFACE_POCKET) && !shape->own[TP_CCC_REACH]);
}

/* Whether a pocket makes two shapes meet by their contours. A ball finds its arcs with no search. */
static inline bool tp_meet_in_pocket(const tp_shape *a, const tp_shape *b) {
    return (tp_has_surface(a, TP_SURFACE_POCKET) || tp_has_surface(b, TP_SURFACE_POCKET)) &&
           !tp_has_surface(a, TP_SURFACE_BALL) && !tp_has_surface(b, TP_SURFACE_BALL);
}

static inline bool tp_is_chain(const tp_shape *shape) { return shape->recipe && shape->recipe->is_chain; }

/* Of a shape whose type traces: the numbers that it does that from, which it counts. `numbers` may be NULL. */
int tp_numbers_to_trace(const tp_shape *shape, tp_expr *numbers);
/* The unit x axis of its outline, in the body's frame. */
tp_vec tp_axis_of_outline(const tp_shape *shape);
/* NULL without memory, and if it has a flaw. */
const tp_loops *tp_loops_of_shape(tp_arena *arena, const tp_shape *shape, const double *numbers);

/* Takes what has been traced as the recipe's outline, and surveys it. The tracer has the flaw. */
tp_loops tp_survey_outline(const tp_recipe *recipe, tp_tracer *t, double results[TP_OUTLINE_RESULTS]);
/* Those of a tp_derivation, whose data is a recipe. */
void *tp_outline_create_work(const void *data, tp_arena *arena);
void tp_outline_work_out(const void *data, void *work, const double *numbers, double *results);
/* Fills in the forms and lobes of a recipe that has been traced. False without memory. */
bool tp_learn_from_outline(tp_recipe *recipe);

/* For the descriptors. */
tp_shape_bound tp_outline_bound(const tp_shape *shape);
tp_mass tp_outline_mass(const tp_shape *shape);
void tp_draw_loops(const tp_shape *shape, const tp_pen *pen);
#define TP_OUTLINE_TYPE(name, keys, trace_function)                                                                    \
    {                                                                                                                  \
        name, 2, NULL, TP_SURFACE_OUTLINE, keys, NULL, tp_outline_bound, tp_outline_mass, NULL, tp_draw_loops,         \
            trace_function                                                                                             \
    }

/* profile.c. One entry of a path: it goes to `to`, by an arc if it has `through`, and rounds that corner if it has a
 * `fillet`. Each gives two segments, whose numbers are the end's x and y and the angle that it turns through. */
typedef struct tp_path_entry {
    tp_vec to, through;
    tp_expr fillet;
    tp_expr is_sound; /* set to a mask: its arc or its fillet can be drawn */
} tp_path_entry;
enum { TP_PATH_NUMBERS = 6 };
void tp_write_path(tp_path_entry *entries, int count, tp_expr *numbers);
void tp_trace_path(tp_tracer *t, const double *numbers, int count);

/* curve.c. A closed cubic spline's numbers are each point's x and y, and their derivatives by the chords' length. False
 * without memory. */
enum { TP_KNOT_NUMBERS = 4 };
bool tp_write_spline(tp_arena *scratch, const tp_vec *points, int count, tp_expr *numbers);

/* cam.c. The point and the tangent of a cam, at the angle `u`. */
enum { TP_CAM_BASE_RADIUS, TP_CAM_ROLLER, TP_CAM_OFFSET };
void tp_write_cam(const tp_shape *cam, tp_expr u, tp_expr lift, tp_expr lift_rate, tp_vec *point, tp_vec *tangent);

/* gear.c. Its numbers are these, and then, if it has any, each tooth's pitch error and runout. */
enum { TP_GEAR_MODULE, TP_GEAR_TEETH, TP_GEAR_PRESSURE_ANGLE, TP_GEAR_SHIFT, TP_GEAR_BACKLASH, TP_GEAR_NUMBERS };
/* The results of tp_survey_outline for a gear that is not weighed, from one tooth. */
void tp_survey_gear(const tp_recipe *recipe, const double *numbers, tp_tracer *t, double results[TP_OUTLINE_RESULTS]);
