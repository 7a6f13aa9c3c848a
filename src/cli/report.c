#include "report/report.h"
#include "cli/document.h"

#include <stdlib.h>

static tp_status write_page(const cli_view *view, FILE *out, tp_error *err) {
    return tp_write_report(view->result, &view->chosen, out, err);
}

static int report(cli_view *view, const char *input, const char *output, bool force) {
    tp_error err;
    tp_status status = cli_view_open(view, input, TP_REPORTED_KINDS, &err);
    if (status == TP_OK) status = cli_write_document(view, write_page, output, force || tp_is_report(output), &err);
    return status == TP_OK ? CLI_DONE : cli_fail(&err);
}

int cli_report(int argc, char **argv) {
    const char *output = NULL;
    bool force = false, quiet = false;
    cli_view view = {0};
    const cli_option options[] = {
        CLI_OUTPUT("FILE.html", "where to write (default: OUT.html, in this folder)", &output),
        {.name = "force", .help = "replace a file that is not an earlier report", .flag = &force},
        CLI_WITH(&view),
        CLI_QUANTILES(&view),
        CLI_QUIET(&quiet),
        {0}};
    const cli_syntax syntax = {"OUT.h5", 1, 1,
                               "Writes one page of HTML that needs no network and no other file. Of a result, it\n"
                               "shows the model, the outputs and what they depend on, the failures and the inputs.\n"
                               "Of a replay, an animation and every signal. Of a file from 'tippe solve' or\n"
                               "'tippe bench', residuals and throughput.",
                               options};
    int exit_status;
    if (!cli_parse(&syntax, argc, argv, &exit_status)) return cli_view_close(&view, exit_status);

    char *usual = cli_default_output(argv[1], ".html");
    if (!usual) return cli_view_close(&view, cli_out_of_memory());
    if (!output) output = usual;
    exit_status = report(&view, argv[1], output, force);
    if (exit_status == CLI_DONE && !quiet) cli_say("wrote %s", output);
    free(usual);
    return cli_view_close(&view, exit_status);
}
