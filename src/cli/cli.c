#include "cli/cli.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* One write, so that the lines of several processes do not mix. */
__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments) {
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    fprintf(stderr, "tippe: %s\n", text);
}

void cli_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

int cli_refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return CLI_BAD_INPUT;
}

/* Editors find "file:line:" only at the start of a line. */
static bool starts_with_place(const char *message) {
    const char *colon = strchr(message, ':');
    return colon && isdigit((unsigned char)colon[1]);
}

int cli_fail(const tp_error *err) {
    fprintf(stderr, "%s%s\n", starts_with_place(err->message) ? "" : "tippe: ", err->message);
    return err->status == TP_ERR_INPUT ? CLI_BAD_INPUT : CLI_UNFINISHED;
}

int cli_out_of_memory(void) {
    cli_say("out of memory");
    return CLI_UNFINISHED;
}

char *cli_default_output(const char *path, const char *extension) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    int length = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
    char *output;
    return asprintf(&output, "%.*s%s", length, name, extension) < 0 ? NULL : output;
}

tp_status cli_check_distinct(const char *input, const char *output, tp_error *err) {
    struct stat in, out;
    if (stat(input, &in) != 0 || stat(output, &out) != 0 || in.st_dev != out.st_dev || in.st_ino != out.st_ino)
        return TP_OK;
    return tp_fail(err, TP_ERR_INPUT, "the output '%s' would replace the input; name another with -o", output);
}
