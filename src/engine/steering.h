/* Rewrites a plan so that its prescribed motion and applied forces can be taken over while a row runs. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "plan/plan.h"

/* The first controls: the step under way runs from START to PAUSE, over PERIOD [s]. */
enum { TP_CONTROL_START, TP_CONTROL_PERIOD, TP_CONTROL_PAUSE };

/* A ramp's controls. Over a step its coordinate is weight * (the study's own function) + value, and both of those go
 * in a straight line from their first control to their second. */
enum { TP_RAMP_WEIGHT = 0, TP_RAMP_VALUE = 2, TP_RAMP_CONTROLS = 4 };
/* A turn in space is a ramp of the angle, then the axis, then the quaternion that it turns from. */
enum { TP_TURN_AXIS = TP_RAMP_CONTROLS, TP_TURN_FROM = TP_TURN_AXIS + 3 };
/* A component of a force or torque is VALUE where the mask TAKEN holds, and else the study's own. */
enum { TP_LOAD_TAKEN, TP_LOAD_VALUE };

typedef enum tp_handle_kind { TP_HANDLE_NONE, TP_HANDLE_RAMP, TP_HANDLE_TURN, TP_HANDLE_LOAD } tp_handle_kind;

/* How a signal is set. The four parts of a quaternion are adjacent signals, and share their controls. */
typedef struct tp_handle {
    tp_handle_kind kind;
    int control; /* the first of its own */
} tp_handle;

typedef struct tp_steering {
    tp_plan plan;       /* it has no outputs and no series */
    tp_handle *handles; /* of each signal */
} tp_steering;

/* `period` is the time of a step [s], or 0 for the analysis' own. This adds nodes to the graph of `plan`, which no
 * other thread may be using, and which must outlive `steering`. */
tp_status tp_steer(const tp_plan *plan, double period, tp_arena *arena, tp_steering *steering, tp_error *err);
