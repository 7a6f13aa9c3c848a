#include "base/spelling.h"
#include "cli/options.h"

#include <stdio.h>
#include <string.h>

typedef struct example {
    const char *name, *title;
    const unsigned char *text;
} example;

static const example examples[] = {
#include "examples.inc"
    {0}};

static int list(void) {
    int width = 0;
    for (const example *e = examples; e->name; e++)
        if ((int)strlen(e->name) > width) width = (int)strlen(e->name);
    for (const example *e = examples; e->name; e++) printf("%-*s  %s\n", width, e->name, e->title);
    return CLI_DONE;
}

static int print(const char *name) {
    tp_guess guess = {.written = name};
    for (const example *e = examples; e->name; e++) {
        size_t length = strlen(e->name);
        if (!strncmp(name, e->name, length) && (!name[length] || !strcmp(name + length, ".yaml"))) {
            fputs((const char *)e->text, stdout);
            return CLI_DONE;
        }
        tp_consider(&guess, e->name);
    }
    if (guess.best) return cli_refuse("there is no example '%s'; did you mean '%s'?", name, guess.best);
    return cli_refuse("there is no example '%s'; 'tippe example' lists them", name);
}

int cli_example(int argc, char **argv) {
    const cli_syntax syntax = {"[NAME]", 0, 1,
                               "List the built-in studies, or print one to start from:\n"
                               "  tippe example ball-on-plate > ball.yaml",
                               NULL};
    int exit_status;
    if (!cli_parse(&syntax, argc, argv, &exit_status)) return exit_status;
    return argv[1] ? print(argv[1]) : list();
}
