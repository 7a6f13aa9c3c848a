#include "stats/export.h"
#include "cli/document.h"
#include "cli/options.h"

#include <string.h>

int cli_export(int argc, char **argv) {
    const char *output = "-";
    bool force = false;
    const cli_option options[] = {CLI_OUTPUT("FILE.csv", "where to write (default: standard output)", &output),
                                  {.name = "force", .help = "replace an existing file", .flag = &force},
                                  {0}};
    const cli_syntax syntax = {"OUT.h5", 1, 1,
                               "Writes CSV with a line for each sample: its parameters, outputs and status, in SI\n"
                               "units and with digits that read back exactly. Of a replay, it writes a line for\n"
                               "each step, with every signal.",
                               options};
    int exit_status;
    if (!cli_parse(&syntax, argc, argv, &exit_status)) return exit_status;

    tp_error err;
    tp_result *result;
    if (tp_result_open(argv[1], TP_FILE_RESULT | TP_FILE_REPLAY, &result, &err) != TP_OK) return cli_fail(&err);
    tp_status status = strcmp(output, "-") == 0 ? tp_export_csv(result, stdout, &err)
                                                : cli_write_document(result, tp_export_csv, output, force, &err);
    tp_result_close(result);
    return status == TP_OK ? CLI_DONE : cli_fail(&err);
}
