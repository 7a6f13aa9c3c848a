#include "report/report.h"

#include "report/page/units.h"
#include "report/pages.h"

#include <string.h>
#include <sys/stat.h>

const char *tp_file_name(const tp_result *file) {
    const char *slash = strrchr(file->path, '/');
    return slash ? slash + 1 : file->path;
}

const char *tp_study_title(const tp_result *file) {
    const char *title = tp_result_text(file, "title");
    return title && *title ? title : tp_file_name(file);
}

void tp_put_analysis_fact(tp_html *page, const tp_layout *layout) {
    tp_words words = tp_shortened(layout->analysis, 40);
    if (layout->dimensions) words = tp_words_of("%s, %dD", words.text, layout->dimensions);
    if (*layout->analysis) tp_put_fact(page, "Analysis", words.text);
}

void tp_put_study(tp_html *page, const tp_result *file) {
    const char *text = tp_result_text(file, "study");
    tp_section_begin(page, "study", "Study");
    tp_put(page, "<pre>\n");
    bool whole = tp_put_listing(page, text ? text : "", 190000);
    tp_put(page, "</pre>\n");
    if (!whole) tp_put(page, "<p class=\"note\">The rest is in the file's attribute <code>study</code>.</p>\n");
    tp_section_end(page);
}

const char *tp_flag_word(const tp_column *column, double value) {
    return value >= 0 && value < column->n_flags ? column->flags[(int)value] : "unknown";
}

tp_status tp_find_table(const tp_result *file, const char *const *names, const tp_column **columns, tp_error *err) {
    for (int k = 0; names[k]; k++) {
        columns[k] = tp_result_find(file, names[k]);
        if (!columns[k] || columns[k]->width != 1 || columns[k]->rows != columns[0]->rows)
            return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: '%s' is missing or of the wrong size", file->path,
                           names[k]);
    }
    return TP_OK;
}

static void put_footer(tp_html *page, const tp_result *file) {
    tp_put(page, "<footer>Made by Tippe %s from <code>%s</code>, which Tippe %s wrote", TP_VERSION, tp_file_name(file),
           file->version);
    if (*file->isa) tp_put(page, " with the instruction set %s", file->isa);
    if (file->engine_version) tp_put(page, " (engine version %lld)", (long long)file->engine_version);
    tp_put(page, ".</footer>\n");
}

static tp_status put_page(tp_html *page, const tp_result *file, const tp_chosen_levels *chosen, tp_error *err) {
    switch (file->kind) {
    case TP_FILE_RESULT: return tp_put_result_page(page, file, chosen, err);
    case TP_FILE_REPLAY: return tp_put_replay_page(page, file, err);
    case TP_FILE_SOLVE: return tp_put_solve_page(page, file, err);
    case TP_FILE_BENCH: return tp_put_bench_page(page, file, err);
    default: return tp_fail(err, TP_ERR_INPUT, "a %s file has no report", tp_file_kind_name(file->kind));
    }
}

tp_status tp_write_report(const tp_result *file, const tp_chosen_levels *chosen, FILE *out, tp_error *err) {
    tp_html page = {.out = out};
    tp_status status = put_page(&page, file, chosen, err);
    put_footer(&page, file);
    tp_html_end(&page);
    tp_arena_free(&page.arena);
    return status;
}

bool tp_is_report(const char *path) {
    char start[sizeof TP_REPORT_START] = "";
    struct stat about;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rb") : NULL;
    if (!file) return false;
    bool found = fread(start, sizeof start - 1, 1, file) == 1 && strcmp(start, TP_REPORT_START) == 0;
    fclose(file);
    return found;
}
