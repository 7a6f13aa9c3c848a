#include "stats/export.h"
#include "cli/document.h"

#include <string.h>

static tp_status write_csv(const cli_view *view, FILE *out, tp_error *err) {
    return tp_export_csv(view->result, out, err);
}

int cli_export(int argc, char **argv) {
    const char *output = "-";
    bool force = false;
    cli_view view = {0};
    const cli_option options[] = {CLI_OUTPUT("FILE.csv", "where to write (default: standard output)", &output),
                                  {.name = "force", .help = "replace an existing file", .flag = &force},
                                  CLI_WITH(&view),
                                  {0}};
    const cli_syntax syntax = {"OUT.h5", 1, 1,
                               "Writes CSV with a line for each sample: its parameters, outputs and status, in SI\n"
                               "units and with digits that read back exactly. Of a replay, it writes a line for\n"
                               "each step, with every signal.",
                               options};
    int exit_status;
    if (!cli_parse(&syntax, argc, argv, &exit_status)) return cli_view_close(&view, exit_status);

    tp_error err;
    tp_status status = cli_view_open(&view, argv[1], TP_FILE_RESULT | TP_FILE_REPLAY, &err);
    if (status == TP_OK)
        status = strcmp(output, "-") == 0 ? write_csv(&view, stdout, &err)
                                          : cli_write_document(&view, write_csv, output, force, &err);
    return cli_view_close(&view, status == TP_OK ? CLI_DONE : cli_fail(&err));
}
