#include "base/blas.h"
#include "base/isa.h"
#include "base/spelling.h"
#include "cli/options.h"
#include "engine/version.h"
#include "run/launcher.h"
#include "store/kind.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

typedef struct command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} command;

#define COMMAND_ROW(name, summary) {#name, summary, cli_##name},
static const command commands[] = {CLI_COMMANDS(COMMAND_ROW){0}};

static void print_usage(FILE *to) {
    fputs("Tippe runs Monte Carlo studies of rigid-body contact.\n\nUsage: tippe COMMAND [ARGUMENT...]\n\nCommands:\n",
          to);
    for (const command *c = commands; c->name; c++) fprintf(to, "  %-9s %s\n", c->name, c->summary);
    fputs("\n'tippe COMMAND --help' describes one, and 'tippe --version' this build. To begin:\n"
          "  tippe example ball-on-plate > ball.yaml\n"
          "  tippe run ball.yaml\n",
          to);
}

static void print_version(tp_isa chosen) {
    printf("tippe " TP_VERSION "\ninstruction set: %s (this CPU has", tp_isa_name(chosen));
    for (int isa = 0; isa < TP_ISA_COUNT; isa++)
        if (tp_isa_available(isa)) printf(" %s", tp_isa_name(isa));
    printf(")\nBLAS: %s\nBLAS core: %s\nOpenMP: %d\n", tp_blas_version(), tp_blas_core(), _OPENMP);
    char mpi[128];
    tp_launcher_describe(mpi, sizeof mpi);
    printf("HDF5: %s\nMPI: %s\nengine version: %d\n", tp_hdf5_version(), mpi, TP_ENGINE_VERSION);
}

static int refuse_unknown(const char *word) {
    tp_guess guess = {.written = word};
    for (const command *c = commands; c->name; c++) tp_consider(&guess, c->name);
    if (guess.best) return cli_refuse("unknown command '%s'; did you mean '%s'?", word, guess.best);
    if (strstr(word, ".yaml") || strstr(word, ".yml"))
        return cli_refuse("unknown command '%s'; did you mean 'tippe run %s'?", word, word);
    return cli_refuse("unknown %s '%s'; 'tippe --help' lists the commands", *word == '-' ? "option" : "command", word);
}

static int dispatch(int argc, char **argv) {
    if (strcmp(argv[0], "help") == 0 && argc > 1) {
        argv[0] = argv[1];
        argv[1] = "--help";
    }
    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0 || strcmp(argv[0], "help") == 0) {
        print_usage(stdout);
        return CLI_DONE;
    }
    tp_isa isa;
    tp_error err;
    if (tp_isa_choose(&isa, &err) != TP_OK) return cli_fail(&err);
    if (strcmp(argv[0], "--version") == 0) {
        print_version(isa);
        return CLI_DONE;
    }
    for (const command *c = commands; c->name; c++)
        if (strcmp(argv[0], c->name) == 0) return c->run(argc, argv);
    return refuse_unknown(argv[0]);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return CLI_BAD_INPUT;
    }
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    int exit_status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout)) return exit_status;
    cli_say("cannot write to standard output: %s", strerror(errno));
    return CLI_UNFINISHED;
}
