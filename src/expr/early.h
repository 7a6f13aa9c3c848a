/* Work that comes between a row's draws and its start, such as a search for its first pose. */
#pragma once

#include "expr/compile.h"

/* Says that the programs begun so far run in the frame of the set-up program, after it, and so need nothing loaded.
 * What they assign may be read as TP_PER_ROW. All that depends on that moves from the set-up program to the one that
 * this gives, which must run after them. */
const tp_program *tp_end_early_programs(tp_compiler *compiler);
