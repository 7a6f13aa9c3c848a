/* Programs as text, for developers. */
#pragma once

#include "plan/program.h"

#include <stdio.h>

/* One line for each instruction of a finished program. The caller checks the stream for errors. */
void tp_program_list(const tp_program *program, FILE *to);
