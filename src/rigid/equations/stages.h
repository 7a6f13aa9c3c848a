/* The programs that come before and after a step's contact problem. docs/rigid.md derives them. Those that give a bool
 * or a pointer give false or NULL without memory. */
#pragma once

#include "rigid/equations/drives.h"
#include "rigid/equations/loops.h"

/* Joints are closed to this share of their rounded length, or to so many radians. */
#define TP_JOINT_TOLERANCE 1e-12

/* Slots that one step leaves to the next, or to the signals. */
typedef struct tp_step_memory {
    int accelerations, joint_forces;
    /* For each body that is not isotropic, its angular acceleration in the last two steps, gyroscopics aside. */
    int spin_rates;
} tp_step_memory;

/* What `predict` leaves for `advance`. */
typedef struct tp_prediction {
    tp_expr *velocities, *joint_impulses;
    tp_vec *gyroscopic;
    tp_drive *drives;
    tp_step_loops loops;
} tp_prediction;

/* clock.c. The duration is divided into equal steps, of the study's length at most. A session's are its period, so
 * their number need not be whole. Gives that number. */
tp_expr tp_divide_duration(tp_step_writer *writer, double refinement, tp_expr duration);
/* Stewart-Trinkle's velocity is a chord's, half a step behind. So the turn from one to the next spans half of each, and
 * a preview leads by the rest of this step. */
void tp_write_lengths(tp_step_writer *writer);
tp_step_times tp_write_times(tp_step_writer *writer, tp_expr count, tp_expr duration);

/* predict.c. Moreau's step looks ahead from its middle. */
tp_map *tp_coast_to_end(const tp_step_writer *writer, const tp_step_times *times);
/* The velocities after the step if no contact acted, and springs kept their force. */
bool tp_write_predict(tp_step_writer *writer, const tp_step_times *times, const tp_step_memory *slots,
                      tp_prediction *out);

/* advance.c */
const tp_program *tp_write_half_step(tp_step_writer *writer, const tp_step_times *times);
bool tp_write_advance(tp_step_writer *writer, const tp_step_times *times, const tp_step_memory *slots,
                      const tp_prediction *predicted);
/* Positions are brought back to the joints until they hold to rounding, and only then the velocities: off the joints,
 * redundant rows look independent. Stewart-Trinkle's velocity is the step's chord, and stays. */
bool tp_write_joint_programs(tp_step_writer *writer, bool has_loops);

/* deflection.c, given the velocities that the step ends with. */
bool tp_write_deflection(tp_step_writer *writer, const tp_expr *ending);

/* reasons.c */
void tp_add_step_reasons(tp_build *build, tp_stepper *stepper);
