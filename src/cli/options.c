#include "cli/options.h"

#include "base/spelling.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_option(const cli_option *option) {
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s %s", option->name, option->value ? option->value : "");
    printf("%*s%s\n", width < 25 ? 26 - width : 2, "", option->help);
}

static void print_help(const cli_syntax *syntax, const char *command) {
    printf("Usage: tippe %s %s%s[OPTION...]\n\n%s\n\nOptions:\n", command, syntax->operands ? syntax->operands : "",
           syntax->operands && *syntax->operands ? " " : "", syntax->about);
    for (const cli_option *option = syntax->options; option && option->name; option++) print_option(option);
    print_option(&(cli_option){.name = "help", .letter = 'h', .help = "print this help"});
}

static bool names(const cli_option *option, const char *word) {
    if (word[1] != '-') return word[1] == option->letter;
    size_t length = strcspn(word + 2, "=");
    return length == strlen(option->name) && strncmp(word + 2, option->name, length) == 0;
}

static int refuse_unknown(const cli_syntax *syntax, const char *command, const char *word) {
    char name[64];
    const char *bare = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(bare, "="), bare);
    tp_guess guess = {.written = name};
    for (const cli_option *option = syntax->options; option && option->name; option++)
        tp_consider(&guess, option->name);
    if (guess.best) return cli_refuse("unknown option '%s'; did you mean '--%s'?", word, guess.best);
    return cli_refuse("unknown option '%s'; 'tippe %s --help' lists the options", word, command);
}

static bool read_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number);
}

static bool read_natural(const char *text, uint64_t *natural) {
    if (*text && !text[strspn(text, "0123456789")]) {
        errno = 0;
        *natural = strtoull(text, NULL, 10);
        return errno == 0;
    }
    double number;
    if (!read_number(text, &number) || number < 0 || number > 0x1p53 || number != floor(number)) return false;
    *natural = (uint64_t)number;
    return true;
}

static int store_integer(const cli_option *option, const char *text) {
    uint64_t size;
    bool negative = *text == '-';
    if (read_natural(text + negative, &size) && size <= INT64_MAX) {
        *option->integer = negative ? -(int64_t)size : (int64_t)size;
        if (*option->integer >= option->min && (!option->max || *option->integer <= option->max)) return CLI_DONE;
    }
    double number;
    if (!option->max && read_number(text, &number) && number > 0x1p53)
        return cli_refuse("--%s is '%s', which is too large", option->name, text);
    if (!option->max)
        return cli_refuse("--%s is '%s'; it must be a whole number, at least %" PRId64, option->name, text,
                          option->min);
    return cli_refuse("--%s is '%s'; it must be a whole number from %" PRId64 " to %" PRId64, option->name, text,
                      option->min, option->max);
}

static int append(cli_words *words, const char *text) {
    const char **items = realloc(words->items, (words->count + 1) * sizeof *items);
    if (!items) return cli_out_of_memory();
    items[words->count++] = text;
    words->items = items;
    return CLI_DONE;
}

static int store(const cli_option *option, const char *text) {
    if (!text || !*text) return cli_refuse("--%s needs a value: --%s %s", option->name, option->name, option->value);
    if (option->text) *option->text = text;
    if (option->texts) return append(option->texts, text);
    if (option->integer) return store_integer(option, text);
    if (option->natural && !read_natural(text, option->natural))
        return cli_refuse("--%s is '%s'; it must be a whole number from 0 to %" PRIu64, option->name, text, UINT64_MAX);
    if (option->number && !read_number(text, option->number))
        return cli_refuse("--%s is '%s'; it must be a number", option->name, text);
    return CLI_DONE;
}

/* Reads the option at argv[*at], and leaves *at on the last word that it used. */
static int read_option(const cli_syntax *syntax, char **argv, int *at) {
    const char *word = argv[*at], *joined = word[2] ? word + 2 : NULL;
    if (word[1] == '-') joined = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    const cli_option *option = syntax->options;
    while (option && option->name && !names(option, word)) option++;
    if (!option || !option->name || (option->flag && joined && word[1] != '-'))
        return refuse_unknown(syntax, argv[0], word);
    if (option->given) *option->given = true;
    if (option->flag) {
        *option->flag = true;
        return joined ? cli_refuse("--%s takes no value", option->name) : CLI_DONE;
    }
    const char *next = argv[*at + 1];
    if (!joined && next && strncmp(next, "--", 2) != 0) joined = argv[++*at];
    return store(option, joined);
}

bool cli_parse(const cli_syntax *syntax, int argc, char **argv, int *exit_status) {
    *exit_status = CLI_DONE;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            print_help(syntax, argv[0]);
            return false;
        }
    int count = 0;
    bool only_operands = false;
    for (int i = 1; i < argc && *exit_status == CLI_DONE; i++) {
        if (only_operands || argv[i][0] != '-' || !argv[i][1])
            argv[++count] = argv[i];
        else if (strcmp(argv[i], "--") == 0)
            only_operands = true;
        else
            *exit_status = read_option(syntax, argv, &i);
    }
    if (*exit_status != CLI_DONE) return false;
    argv[count + 1] = NULL;
    if (count < syntax->least)
        *exit_status = cli_refuse("'%s' needs %s; see 'tippe %s --help'", argv[0], syntax->operands, argv[0]);
    if (count > syntax->most)
        *exit_status = cli_refuse("unexpected argument '%s'; see 'tippe %s --help'", argv[syntax->most + 1], argv[0]);
    return *exit_status == CLI_DONE;
}
