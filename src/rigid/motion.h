/* How bodies move over a step of fixed length, as expressions. */
#pragma once

#include "rigid/jacobian.h"

/* The positions after moving at `velocities` for `time`, from the build's arena; NULL without memory. A body turns by
 * exactly time x spin, and its quaternion keeps unit length. */
tp_expr *tp_positions_after(const tp_scene *scene, const tp_expr *velocities, tp_expr time);

/* A body's prescribed displacement from `start` to `end`, divided by `step`; 0 in its free directions. *noise grows to
 * the size of the terms that this is a difference of [m/s]. */
tp_twist tp_driven_twist(const tp_scene *scene, int body, tp_expr start, tp_expr end, tp_expr step, tp_expr *noise);

/* What the gyroscopic term adds to a body's spin over `step`, in world axes. It leaves the kinetic energy of `spin`
 * unchanged, however long the step. */
tp_vec tp_gyroscopic_change(const tp_scene *scene, int body, tp_vec spin, tp_expr step);
