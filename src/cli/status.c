#include "cli/status.h"

#include "cli/options.h"
#include "cli/session.h"
#include "store/kind.h"

#include <inttypes.h>
#include <stdlib.h>

int64_t cli_list_shards(FILE *to, const tp_run_state *state, tp_shard_state wanted) {
    int64_t count = 0;
    for (int64_t first = 0, end; first < state->shards; first = end + 1) {
        for (end = first; end < state->shards && state->shard_states[end] == wanted;) end++;
        if (to && end > first) fprintf(to, "%s%" PRId64, count ? "," : "", first);
        if (to && end > first + 1) fprintf(to, "-%" PRId64, end - 1);
        count += end - first;
    }
    return count;
}

void cli_strip_parts(char *path) {
    size_t length = strlen(path), suffix = strlen(TP_PARTS_SUFFIX);
    if (length && path[length - 1] == '/') length--;
    if (length > suffix && strncmp(path + length - suffix, TP_PARTS_SUFFIX, suffix) == 0) path[length - suffix] = 0;
}

static void print_shards(const char *label, const tp_run_state *state, tp_shard_state wanted) {
    if (!cli_list_shards(NULL, state, wanted)) return;
    printf("%s shards: ", label);
    cli_list_shards(stdout, state, wanted);
    putchar('\n');
}

static void print_state(const char *output, const tp_run_state *state) {
    printf("%s: %" PRId64 " of %" PRId64 " rows done (%d%%)\n", output, state->done, state->rows,
           state->rows ? (int)(100 * (double)state->done / (double)state->rows) : 100);
    if (state->merged) {
        puts("The result is complete.");
        return;
    }
    if (state->shards)
        printf("shards done: %" PRId64 " of %" PRId64 "\n", cli_list_shards(NULL, state, TP_SHARD_DONE), state->shards);
    print_shards("running", state, TP_SHARD_RUNNING);
    print_shards("missing", state, TP_SHARD_MISSING);
    if (state->damage) printf("torn or corrupt places in the journals: %" PRId64 "\n", state->damage);
    if (cli_list_shards(NULL, state, TP_SHARD_MISSING)) {
        fputs("Submit those again, with sbatch --array=", stdout);
        cli_list_shards(stdout, state, TP_SHARD_MISSING);
        putchar('\n');
    } else if (state->running) {
        puts("It is still running.");
    } else if (state->done == state->rows && state->shards) {
        printf("Write the result with 'tippe merge %s'.\n", output);
    } else {
        puts("Run the same command again to resume.");
    }
}

int cli_status(int argc, char **argv) {
    bool only_missing = false;
    int64_t shards = 0;
    const cli_option options[] = {
        {.name = "missing", .help = "print only the list of shards to submit again", .flag = &only_missing},
        {.name = "shards",
         .value = "N",
         .help = "list them for a split into N (default: the latest split)",
         .integer = &shards,
         .min = 1,
         .max = TP_MOST_SHARDS},
        {0}};
    const cli_syntax syntax = {"OUT.h5", 1, 1,
                               "Show how many rows of an unfinished run are done, and list its missing shards\n"
                               "as 'sbatch --array=' takes them. Every row's checksum is checked.",
                               options};
    int exit_status;
    if (!cli_parse(&syntax, argc, argv, &exit_status)) return exit_status;
    cli_strip_parts(argv[1]);
    cli_session session;
    cli_session_start(&session, "rows", false);
    tp_run_state state;
    tp_error err;
    tp_status status = tp_run_inspect(argv[1], shards, &session.hooks, &state, &err);
    cli_session_end(&session);
    if (status == TP_OK && !only_missing) print_state(argv[1], &state);
    if (status == TP_OK && only_missing && cli_list_shards(stdout, &state, TP_SHARD_MISSING)) putchar('\n');
    free(state.shard_states);
    return status == TP_OK ? CLI_DONE : cli_fail(&err);
}
