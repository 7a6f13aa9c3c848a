#include "report/report.h"
#include "cli/document.h"
#include "cli/options.h"

#include <stdlib.h>

static int report(const char *input, const char *output, bool force) {
    tp_error err;
    tp_result *result;
    if (tp_result_open(input, TP_REPORTED_KINDS, &result, &err) != TP_OK) return cli_fail(&err);
    tp_status status = cli_write_document(result, tp_write_report, output, force || tp_is_report(output), &err);
    tp_result_close(result);
    return status == TP_OK ? CLI_DONE : cli_fail(&err);
}

int cli_report(int argc, char **argv) {
    const char *output = NULL;
    bool force = false, quiet = false;
    const cli_option options[] = {
        CLI_OUTPUT("FILE.html", "where to write (default: OUT.html, in this folder)", &output),
        {.name = "force", .help = "replace a file that is not an earlier report", .flag = &force},
        CLI_QUIET(&quiet),
        {0}};
    const cli_syntax syntax = {"OUT.h5", 1, 1,
                               "Writes one page of HTML that needs no network and no other file. Of a result, it\n"
                               "shows the model, the outputs and what they depend on, the failures and the inputs.\n"
                               "Of a replay, an animation and every signal. Of a file from 'tippe solve' or\n"
                               "'tippe bench', residuals and throughput.",
                               options};
    int exit_status;
    if (!cli_parse(&syntax, argc, argv, &exit_status)) return exit_status;

    char *usual = cli_default_output(argv[1], ".html");
    if (!usual) return cli_out_of_memory();
    if (!output) output = usual;
    exit_status = report(argv[1], output, force);
    if (exit_status == CLI_DONE && !quiet) cli_say("wrote %s", output);
    free(usual);
    return exit_status;
}
