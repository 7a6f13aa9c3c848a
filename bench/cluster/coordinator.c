/* Under mpirun: the other ranks ask for blocks as fast as they can, and rank 0 prints the processor time that it spends
 * on each [s]. That includes its looks for messages when there are none, so it is an upper bound. */
#include "run/launcher.h"
#include "run/team.h"

#include <stdio.h>
#include <time.h>

enum { BLOCKS = 3000 };

static tp_status compute_nothing(void *context, tp_share *share, tp_error *err) {
    (void)context, (void)share, (void)err;
    return TP_OK;
}

static void coordinate(const tp_ranks *ranks) {
    const int64_t rows = INT32_MAX;
    tp_selection all = {{0, 1, rows, rows}, rows, 1, 1, &(struct tp_selection_run){0, 0}};
    tp_work work = {.compute = compute_nothing, .record_bytes = 8, .grain = 1};
    clock_t start = clock();
    tp_team_run(&(tp_team){.threads = 1, .ranks = ranks}, &work, &all, 0, &(tp_sink){0}, NULL);
    printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / BLOCKS / (ranks->size - 1));
}

static void ask(const tp_ranks *ranks) {
    ranks->sum(1, &(int64_t){0}); /* of the threads, as tp_team_run begins */
    for (int block = 1; block <= BLOCKS; block++)
        ranks->ask(&(tp_message){.count = 1, .threads = 1, .last = block == BLOCKS});
}

int main(void) {
    tp_launch launch;
    if (tp_launcher_join(&launch, NULL) != TP_OK || !launch.ranks) return 1;
    (launch.ranks->rank ? ask : coordinate)(launch.ranks);
    tp_launcher_leave(&launch);
    return 0;
}
