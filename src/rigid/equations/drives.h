/* The prescribed velocities that a step's joints and contacts see. */
#pragma once

#include "rigid/equations/writer.h"

typedef struct tp_step_times {
    tp_expr start, end, length, duration, total_steps;
} tp_step_times;

/* A body's, and 0 in its free directions. */
typedef struct tp_drive {
    tp_twist mean;      /* over the step */
    tp_twist of_joints; /* Moreau's: the mean of its rates at the ends. Stewart-Trinkle's: what `lead` adds to `mean` */
    tp_twist of_contacts[TP_CONTACT_TWISTS];
    /* Each rate at the step's end, where Moreau's joints need it in the next, and its slot; else NULL. */
    tp_expr at_end[TP_DIRECTIONS];
    int memory[TP_DIRECTIONS];
} tp_drive;

/* Leaves the contacts' twists in slots of `predict`. *noise grows as in tp_driven_twist. */
tp_drive tp_write_drive(tp_step_writer *writer, tp_program *predict, const tp_step_times *times, int body,
                        tp_expr *noise);
void tp_remember_drive(tp_program *advance, const tp_drive *drive);
