#include "stats/export.h"
#include "cli/options.h"
#include "store/staged.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static tp_status write_staged(const tp_result *result, const tp_staged *file, tp_error *err) {
    int fd = dup(file->fd);
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out) {
        int cause = errno;
        if (fd >= 0) close(fd);
        return tp_cannot_write(err, file->path, cause);
    }
    tp_status status = tp_export_csv(result, out, err);
    bool broken = ferror(out);
    if ((fclose(out) != 0 || broken) && status == TP_OK) return tp_cannot_write(err, file->path, errno);
    return status;
}

static tp_status write_file(const tp_result *result, const char *path, bool force, tp_error *err) {
    tp_staged file;
    TP_TRY(cli_check_distinct(result->path, path, err));
    TP_TRY(tp_check_output(path, force, err));
    TP_TRY(tp_staged_open(&file, path, NULL, err));
    return tp_staged_finish(&file, write_staged(result, &file, err), err);
}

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
    tp_status status =
        strcmp(output, "-") == 0 ? tp_export_csv(result, stdout, &err) : write_file(result, output, force, &err);
    tp_result_close(result);
    return status == TP_OK ? CLI_DONE : cli_fail(&err);
}
