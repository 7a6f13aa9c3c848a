/* A step's closed loops near a singular pose, where its own equations lose their digits. See mechanics/branch.h. */
#pragma once

#include "mechanics/branch.h"
#include "rigid/equations/writer.h"

typedef struct tp_step_loops {
    const tp_branch *branch;      /* NULL without loops */
    const tp_expr *unconstrained; /* the velocities after the step if neither joints nor contacts acted */
    int slots;                    /* carried: a mask of whether a reaction is infinite, then each body's joint loads */
} tp_step_loops;

/* The carried slots that they take. */
int tp_loop_memory(const tp_scene *scene);

/* Mends `twists`, which the joints have made of `unconstrained`. Like all below, false without memory. */
bool tp_predict_loops(tp_step_writer *writer, const tp_branch_step *step, const tp_twist *unconstrained,
                      tp_twist *twists, tp_step_loops *loops);
/* Mends `forces`, the joint rows' over the step, and has `advance` remember their loads. `change` is what the contact
 * problem has added to the velocities. */
bool tp_advance_loops(tp_step_writer *writer, tp_program *advance, const tp_step_loops *loops, const tp_expr *change,
                      tp_expr *forces);
bool tp_write_loop_response(tp_step_writer *writer, const tp_step_loops *loops, tp_step_results *results);
