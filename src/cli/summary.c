#include "stats/summary.h"
#include "cli/view.h"

int cli_summary(int argc, char **argv) {
    bool json = false, all = false;
    cli_view view = {0};
    const cli_option options[] = {
        CLI_JSON(&json),
        {.name = "all", .help = "show every point of a long sweep, as --json does", .flag = &all},
        CLI_WITH(&view),
        CLI_QUANTILES(&view),
        {0}};
    const cli_syntax syntax = {"OUT.h5", 1, 1,
                               "Prints a result's statistics at each sweep point: means and probabilities with\n"
                               "95% intervals, quantiles, sensitivities, and the failed rows by cause.",
                               options};
    int exit_status;
    if (!cli_parse(&syntax, argc, argv, &exit_status)) return cli_view_close(&view, exit_status);

    tp_error err;
    tp_summary *summary = NULL;
    tp_status status = cli_view_open(&view, argv[1], TP_FILE_RESULT, &err);
    if (status == TP_OK) status = tp_summary_create(view.result, &summary, &err);
    if (status == TP_OK) tp_summary_choose(summary, &view.chosen);
    if (status == TP_OK)
        status = json ? tp_summary_write_json(summary, stdout, &err)
                      : tp_summary_write_text(summary, all ? INT64_MAX : TP_USUAL_POINTS, stdout, &err);
    tp_summary_destroy(summary);
    return cli_view_close(&view, status == TP_OK ? CLI_DONE : cli_fail(&err));
}
