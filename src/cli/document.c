#include "cli/document.h"

#include "cli/cli.h"
#include "store/staged.h"

#include <errno.h>
#include <unistd.h>

static tp_status write_staged(const cli_view *view, cli_writer *writer, const tp_staged *file, tp_error *err) {
    int fd = dup(file->fd);
    FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
    if (!out) {
        int cause = errno;
        if (fd >= 0) close(fd);
        return tp_cannot_write(err, file->path, cause);
    }
    tp_status status = writer(view, out, err);
    bool broken = ferror(out);
    if ((fclose(out) != 0 || broken) && status == TP_OK) return tp_cannot_write(err, file->path, errno);
    return status;
}

tp_status cli_write_document(const cli_view *view, cli_writer *writer, const char *path, bool replace, tp_error *err) {
    tp_staged file;
    TP_TRY(cli_check_distinct(view->result->path, path, err));
    TP_TRY(tp_check_output(path, replace, err));
    TP_TRY(tp_staged_open(&file, path, NULL, err));
    return tp_staged_finish(&file, write_staged(view, writer, &file, err), err);
}
