/* A file's summary or report, as text in memory. */
#include "api/study.h"
#include "report/report.h"
#include "stats/summary.h"

#include <locale.h>
#include <stdlib.h>

static tp_status render(const char *path, tp_rendering rendering, FILE *out, tp_error *err) {
    if (rendering == TP_SUMMARY_TEXT) return tp_summarise_file(path, out, err);
    tp_result *result;
    TP_TRY(tp_result_open(path, rendering == TP_REPORT_HTML ? TP_REPORTED_KINDS : TP_FILE_RESULT, &result, err));
    tp_summary *summary = NULL;
    tp_status status = rendering == TP_REPORT_HTML ? tp_write_report(result, &(tp_chosen_levels){0}, out, err)
                                                   : tp_summary_create(result, &summary, err);
    if (status == TP_OK && summary) status = tp_summary_write_json(summary, out, err);
    tp_summary_destroy(summary);
    tp_result_close(result);
    return status;
}

/* The caller's locale may have a decimal comma. */
static tp_status render_plainly(const char *path, tp_rendering rendering, FILE *out, tp_error *err) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return tp_out_of_memory(err);
    locale_t own = uselocale(plain);
    tp_status status = render(path, rendering, out, err);
    uselocale(own);
    freelocale(plain);
    return status;
}

tp_status tp_file_render(const char *path, tp_rendering rendering, char **text, tp_error *err) {
    TP_NEED(text);
    *text = NULL;
    TP_NEED(path);
    if ((unsigned)rendering > TP_REPORT_HTML) return tp_fail(err, TP_ERR_INPUT, "there is no rendering %d", rendering);
    size_t size;
    FILE *out = open_memstream(text, &size);
    if (!out) return tp_out_of_memory(err);
    tp_status status = render_plainly(path, rendering, out, err);
    bool broken = ferror(out);
    if ((fclose(out) != 0 || broken || !*text) && status == TP_OK) status = tp_out_of_memory(err);
    if (status == TP_OK) return TP_OK;
    free(*text);
    *text = NULL;
    return status;
}

void tp_text_free(char *text) { free(text); }
