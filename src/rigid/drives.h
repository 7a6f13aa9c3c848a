/* The prescribed velocities that a step's joints and contacts see. */
#pragma once

#include "rigid/step_writer.h"

typedef struct tp_step_times {
    tp_expr start, end, length, total_steps, duration;
} tp_step_times;

/* A body's, and 0 in its free directions. Stewart-Trinkle's step has the mean throughout, and neither jump nor lag. */
typedef struct tp_drive {
    tp_twist mean; /* over the step */
    tp_twist of_joints;
    tp_twist of_contacts[TP_CONTACT_TWISTS];
    /* What the next step needs, for the slots from `memory` on; NULL where it needs nothing. */
    int memory;
    tp_expr *to_remember;
} tp_drive;

/* The carried slots that a body's drive takes. */
int tp_drive_memory(const tp_step_writer *writer, int body);

/* Leaves the twists in slots of `predict`. *noise grows as in tp_driven_twist. False without memory. */
bool tp_write_drive(tp_step_writer *writer, tp_program *predict, const tp_step_times *times, int body, int memory,
                    tp_drive *drive, tp_expr *noise);
void tp_remember_drive(tp_program *advance, const tp_drive *drive);
