#pragma once

#include "run/gaps.h"

#include <stdio.h>

/* Prints the shards that are in `wanted`, as `sbatch --array=` takes them: 1,4-7. Gives their number. A NULL `to` only
 * counts. */
int64_t cli_list_shards(FILE *to, const tp_run_state *state, tp_shard_state wanted);
/* Turns OUT.h5.parts/, which a shell completes to, into OUT.h5. */
void cli_strip_parts(char *path);
