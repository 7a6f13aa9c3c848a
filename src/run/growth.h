/* A run that ends once its goals are met. It goes in rounds, each of which gives every sweep point the same further
 * samples. How many depends on the rows before alone, so the run ends at the same place however it is spread. */
#pragma once

#include "run/run.h"
#include "store/result_writer.h"

typedef struct tp_growth tp_growth;

/* The runner's plan has goals. It and the engine must outlive all calls but the last. */
tp_status tp_growth_create(const tp_runner *runner, tp_growth **growth, tp_error *err);
void tp_growth_destroy(tp_growth *growth);
/* For tp_row_stream. NULL unless the method is `rare`. */
const struct tp_proposals *tp_growth_proposals(const tp_growth *growth);

/* Every rank calls it: first, and after each round. Gives the replicates of the next round, or none. */
tp_status tp_growth_next_round(tp_growth *growth, const tp_ranks *ranks, tp_span *replicates, tp_error *err);
/* The first rank hands it each row of a round, in order. */
tp_status tp_growth_take(tp_growth *growth, const tp_row *row, tp_error *err);

/* After the last round, on the first rank: the plan as it has turned out, and what its result keeps of the run. */
tp_status tp_growth_conclude(tp_growth *growth, const tp_plan **plan, const tp_run_findings **findings, tp_error *err);
