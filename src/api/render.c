/* A result's summary or report, as text in memory. */
#include "api/def.h"
#include "api/study.h"
#include "report/report.h"
#include "stats/summary.h"

#include <locale.h>
#include <stdlib.h>

static const tp_view_def view_defaults = {.size = sizeof(tp_view_def)};

void tp_view_def_init(tp_view_def *def, size_t size) { TP_DEF_INIT(def, size, view_defaults); }

static tp_status choose_levels(const tp_view_def *view, tp_chosen_levels *chosen, tp_error *err) {
    if (view->n_quantiles > TP_MOST_CHOSEN)
        return tp_fail(err, TP_ERR_INPUT, "%d quantiles pass the limit of %d", view->n_quantiles, TP_MOST_CHOSEN);
    for (; chosen->count < view->n_quantiles; chosen->count++) {
        double level = chosen->levels[chosen->count] = view->quantiles[chosen->count];
        if (!(level > 0 && level < 1))
            return tp_fail(err, TP_ERR_INPUT, "a quantile's level is %g; it must lie between 0 and 1", level);
    }
    return TP_OK;
}

static tp_status summarise(const tp_result *result, const tp_chosen_levels *chosen, bool as_json, FILE *out,
                           tp_error *err) {
    tp_summary *summary;
    TP_TRY(tp_summary_create(result, &summary, err));
    tp_summary_choose(summary, chosen);
    tp_status status =
        as_json ? tp_summary_write_json(summary, out, err) : tp_summary_write_text(summary, TP_USUAL_POINTS, out, err);
    tp_summary_destroy(summary);
    return status;
}

/* A file, or else arrays. */
typedef struct subject {
    const char *path;
    const tp_array *arrays;
    int32_t count;
} subject;

static tp_status render(subject of, tp_rendering rendering, const tp_view_def *view, FILE *out, tp_error *err) {
    tp_chosen_levels chosen = {0};
    TP_TRY(choose_levels(view, &chosen, err));
    bool is_report = rendering == TP_REPORT_HTML;
    tp_result *result;
    int kinds = is_report && !chosen.count ? TP_REPORTED_KINDS : TP_FILE_RESULT;
    TP_TRY(of.path ? tp_result_open(of.path, kinds, &result, err)
                   : tp_result_of_arrays(of.arrays, of.count, kinds, &result, err));
    tp_status status = tp_result_add_outputs(result, view->outputs, view->n_outputs, err);
    for (int k = 0; status == TP_OK && view->message && k < result->n_warnings; k++)
        view->message(view->context, true, result->warnings[k]);
    if (status == TP_OK)
        status = is_report ? tp_write_report(result, &chosen, out, err)
                           : summarise(result, &chosen, rendering == TP_SUMMARY_JSON, out, err);
    tp_result_close(result);
    return status;
}

/* The caller's locale may have a decimal comma. */
static tp_status render_plainly(subject of, tp_rendering rendering, const tp_view_def *view, FILE *out, tp_error *err) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return tp_out_of_memory(err);
    locale_t own = uselocale(plain);
    tp_status status = render(of, rendering, view, out, err);
    uselocale(own);
    freelocale(plain);
    return status;
}

static tp_status render_text(subject of, tp_rendering rendering, const tp_view_def *view, char **text, tp_error *err) {
    if ((unsigned)rendering > TP_REPORT_HTML) return tp_fail(err, TP_ERR_INPUT, "there is no rendering %d", rendering);
    tp_view_def own = view_defaults;
    if (view) TP_TRY(TP_DEF_READ(&own, view, err));
    if (!tp_holds_texts(own.n_outputs, own.outputs) || own.n_quantiles < 0 || (own.n_quantiles && !own.quantiles))
        return tp_fail(err, TP_ERR_INPUT, "a view lacks some of the outputs or quantiles that it counts");
    size_t size;
    FILE *out = open_memstream(text, &size);
    if (!out) return tp_out_of_memory(err);
    tp_status status = render_plainly(of, rendering, &own, out, err);
    bool broken = ferror(out);
    if ((fclose(out) != 0 || broken || !*text) && status == TP_OK) status = tp_out_of_memory(err);
    if (status == TP_OK) return TP_OK;
    free(*text);
    *text = NULL;
    return status;
}

tp_status tp_file_render(const char *path, tp_rendering rendering, const tp_view_def *view, char **text,
                         tp_error *err) {
    TP_NEED(text);
    *text = NULL;
    TP_NEED(path);
    return render_text((subject){.path = path}, rendering, view, text, err);
}

tp_status tp_arrays_render(const tp_array *arrays, int32_t count, tp_rendering rendering, const tp_view_def *view,
                           char **text, tp_error *err) {
    TP_NEED(text);
    *text = NULL;
    TP_NEED(arrays);
    return render_text((subject){NULL, arrays, count}, rendering, view, text, err);
}

void tp_text_free(char *text) { free(text); }
