#include "stats/summary.h"
#include "cli/options.h"

int cli_summary(int argc, char **argv) {
    bool json = false, all = false;
    const cli_option options[] = {
        CLI_JSON(&json),
        {.name = "all", .help = "show every point of a long sweep, as --json does", .flag = &all},
        {0}};
    const cli_syntax syntax = {"OUT.h5", 1, 1,
                               "Prints a result's statistics at each sweep point: means and probabilities with\n"
                               "95% intervals, quantiles, sensitivities, and the failed rows by cause.",
                               options};
    int exit_status;
    if (!cli_parse(&syntax, argc, argv, &exit_status)) return exit_status;

    tp_error err;
    tp_result *result;
    tp_summary *summary;
    if (tp_result_open(argv[1], TP_FILE_RESULT, &result, &err) != TP_OK) return cli_fail(&err);
    tp_status status = tp_summary_create(result, &summary, &err);
    if (status == TP_OK)
        status = json ? tp_summary_write_json(summary, stdout, &err)
                      : tp_summary_write_text(summary, all ? INT64_MAX : TP_USUAL_POINTS, stdout, &err);
    tp_summary_destroy(summary);
    tp_result_close(result);
    return status == TP_OK ? CLI_DONE : cli_fail(&err);
}
