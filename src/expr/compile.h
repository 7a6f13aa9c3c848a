/* Expressions to programs over lanes. The programs of one compiler share a frame: an array of packs, called slots.
 *
 * Whatever a per-step program needs that varies only per row is hoisted into a slot that the set-up program fills.
 * A value's bits never depend on what else is compiled with it. */
#pragma once

#include "base/isa.h"
#include "base/pack.h"
#include "expr/graph.h"
#include "plan/program.h"

typedef struct tp_compiler tp_compiler;

tp_compiler *tp_compiler_create(tp_graph *graph, tp_isa isa); /* NULL without memory */
void tp_compiler_destroy(tp_compiler *compiler);              /* and its programs */

/* A compiler with frames of its own, which is destroyed with `owner`. NULL without memory. */
tp_compiler *tp_compiler_beside(tp_compiler *owner);

/* The first of `count` adjacent slots that belong to the caller. They start as 0, and only assignments change them. */
int tp_reserve(tp_compiler *compiler, int count);
/* The value in a reserved slot. A TP_PER_ROW one is an input of the set-up program. */
tp_expr tp_slot(tp_compiler *compiler, int slot, tp_variation variation);

/* Has every program but the set-up program leave these slots as they are where `mask` fails, at no cost while it fails
 * in all lanes. A later mask on the same slots goes outside an earlier one. */
void tp_gate_slots(tp_compiler *compiler, int first, int count, tp_expr mask);

/* Promises that `outer` holds wherever `inner` does, in every lane whose results matter. What lies under both then
 * costs no more than under `inner` alone. */
void tp_nest_masks(tp_compiler *compiler, tp_expr inner, tp_expr outer);

/* A program makes its assignments as if at once: each value sees the slots as they were before it ran. Of two to one
 * slot the later counts. None of these calls fails; tp_compiler_finish reports what went wrong in any. */
tp_program *tp_program_begin(tp_compiler *compiler);
void tp_assign(tp_program *program, int slot, tp_expr value);
/* The program that starts a row, from TP_PER_ROW slots alone. It makes its own assignments and fills the hoisted slots,
 * so it may not read what it assigns: other programs read the assigned slots as TP_PER_STEP. */
tp_program *tp_setup_program(tp_compiler *compiler);

/* Compiles every program, after which none may change. Reports the graph's status too. */
tp_status tp_compiler_finish(tp_compiler *compiler, tp_error *err);

/* A frame of zeros; free() it. NULL without memory. */
tp_pack *tp_frame_create(const tp_compiler *compiler);
int tp_frame_size(const tp_compiler *compiler);
/* All that loading a row must copy from the frame in which the set-up program ran: the slots that it assigns, and the
 * per-row values that other programs read. In ascending order. */
const int *tp_load_slots(const tp_compiler *compiler, int *count);
/* Every slot that `program` reads before it writes it: to run it for a row in another frame, copy these.
 */
const int *tp_read_slots(const tp_program *program, int *count);
