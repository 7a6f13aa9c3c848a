/* The page of a result: its outline, its heading and the drawing of its model. */
#include "base/scatter.h"
#include "report/pages.h"
#include "report/result/parts.h"
#include "report/scene/drawing.h"
#include "report/scene/stored.h"
#include "stats/weighted.h"
#include "study/study.h"

#include <math.h>
#include <string.h>

tp_rows tp_rows_at(const tp_summary *s, int64_t point) {
    const tp_layout *layout = &s->layout;
    int period = layout->method == TP_METHOD_SALTELLI ? s->n_inputs + 2 : 0;
    if (point == TP_ALL_POINTS) return (tp_rows){0, s->rows, period};
    return (tp_rows){point * layout->replicates, (point + 1) * layout->replicates, period};
}

/* Systematic resampling, of as many rows as the weights are worth. */
static int sample_by_weight(tp_reader *reader, tp_rows rows, int most, int64_t *sample) {
    tp_weights all = {0, 0};
    for (int64_t row = rows.first; row < rows.end; row++) tp_add_weight(&all, tp_reader_weight(reader, row));
    int wanted = all.squares > 0 ? (int)fmin(most, ceil(all.sum * all.sum / all.squares)) : 0, count = 0;
    double passed = 0;
    for (int64_t row = rows.first; row < rows.end; row++) {
        passed += tp_reader_weight(reader, row);
        while (count < wanted && (count + 0.5) * all.sum < passed * wanted) sample[count++] = row;
    }
    return count;
}

int tp_sample_rows(const tp_summary *s, tp_rows rows, int most, int64_t *sample) {
    if (s->weights) return sample_by_weight(s->reader, rows, most, sample);
    const tp_layout *layout = &s->layout;
    int64_t size = rows.end - rows.first, available = rows.period ? size / rows.period * 2 : size;
    int count = available < most ? (int)available : most;
    /* The first rows of a drawn design are a fair sample, and quick to read. */
    bool scattered = layout->method == TP_METHOD_TABLE || size > layout->replicates;
    for (int k = 0; k < count; k++) {
        int64_t pick = k;
        if (scattered) {
            int64_t first = (int64_t)((__int128)available * k / count);
            int64_t end = (int64_t)((__int128)available * (k + 1) / count);
            pick = first + (int64_t)(tp_scatter((uint64_t)k) % (uint64_t)(end - first));
        }
        sample[k] = rows.first + (rows.period ? pick / 2 * rows.period + pick % 2 : pick);
    }
    return count;
}

tp_words tp_place_words(const tp_summary *s, int64_t row, uint64_t skipped) {
    tp_words words = {""};
    for (int k = 0; k < s->n_sweeps && k < 64; k++) {
        if (skipped >> k & 1) continue;
        if (strlen(words.text) > 100) return tp_words_of("%s, …", words.text);
        const tp_column *sweep = s->sweeps[k];
        words = tp_words_of("%s%s%s = %s", words.text, *words.text ? ", " : "", tp_shortened(sweep->name, 28).text,
                            tp_quantity_words(*tp_reader_values(s->reader, sweep, row, 1), sweep->unit, 5).text);
    }
    return words;
}

tp_words tp_at_words(const tp_summary *s, int64_t point) {
    tp_words place = tp_place_words(s, tp_rows_at(s, point).first, 0);
    return *place.text ? tp_words_of(" at %s", place.text) : place;
}

void tp_put_replay_command(const tp_digest *d, int64_t row) {
    tp_put(d->page, "<code class=\"command\">tippe replay ");
    tp_put_shell_word(d->page, d->summary->result->path);
    tp_put(d->page, " --sample %lld -o row-%lld.h5</code>", (long long)row, (long long)row);
}

static void put_facts(tp_html *page, const tp_summary *s) {
    const tp_layout *layout = &s->layout;
    int64_t failed = s->failed - s->not_run;
    tp_put(page, "<dl class=\"facts\">\n");
    tp_put_fact(page, "Rows", tp_count_words(s->rows).text);
    if (s->points > 1) tp_put_fact(page, "Sweep points", tp_count_words(s->points).text);
    if (layout->method == TP_METHOD_TABLE)
        tp_put_fact(page, "Sampling", "from a table");
    else if (s->n_inputs > 0)
        tp_put_fact(
            page, "Sampling",
            tp_words_of("%s, seed %llu", tp_method_name(layout->method), (unsigned long long)s->result->source.seed)
                .text);
    tp_put_analysis_fact(page, layout);
    tp_put_fact(page, "Failed", failed ? tp_count_words(failed).text : "none");
    if (s->not_run) tp_put_fact(page, "Not run", tp_count_words(s->not_run).text);
    tp_put(page, "</dl>\n");
    if (s->failed)
        tp_put(page,
               "<p class=\"alert\">%s of the rows%s gave no result, and the statistics leave them out. "
               "See <a href=\"#failures\">Failures</a>.</p>\n",
               tp_percent_words(fmin(s->failed_share + (double)s->not_run / (double)s->rows, 1)).text,
               s->weights ? ", by weight," : "");
}

/* The first row that is ok at the middle point or after it; else any that is ok; else the first. */
static int64_t typical_row(const tp_summary *s) {
    int64_t middle = tp_rows_at(s, (s->points - 1) / 2).first;
    for (int64_t k = 0; k < s->rows && s->failed < s->rows; k++) {
        int64_t row = (middle + k) % s->rows;
        if (*tp_reader_outcomes(s->reader, row, 1) == TP_ROW_OK) return row;
    }
    return 0;
}

static void put_model_counts(tp_html *page, const tp_model *model) {
    enum { MOST_NAMES = 8 };
    static const char *const kinds[] = {"Bodies", "Contacts", "Joints", "Forces"};
    const int counts[] = {model->n_bodies, model->n_contacts, model->n_joints, model->n_forces};
    tp_put(page, "<dl class=\"list\">");
    for (int kind = 0; kind < TP_COUNT(kinds); kind++) {
        if (counts[kind]) tp_put(page, "<dt>%s</dt><dd>", kinds[kind]);
        for (int k = 0; k < counts[kind] && k < MOST_NAMES; k++)
            tp_put(page, "%s%s", k ? ", " : "",
                   kind == 0   ? model->bodies[k].name
                   : kind == 1 ? model->contacts[k].name
                   : kind == 2 ? model->joints[k].name
                               : model->forces[k].name);
        if (counts[kind] > MOST_NAMES) tp_put(page, " and %d more", counts[kind] - MOST_NAMES);
        if (counts[kind]) tp_put(page, "</dd>");
    }
    tp_put(page, "</dl>\n");
}

static tp_status put_specimen(tp_html *page, const tp_summary *s, tp_specimen *specimen, int64_t row, tp_error *err) {
    const tp_model *model = specimen->model;
    tp_view view = tp_view_of(specimen, specimen->start, 1, 720, 320);
    tp_section_begin(page, "model", "Model");
    tp_put(page, "<div class=\"model\"><figure>");
    TP_TRY(tp_put_drawing(page, specimen, &view, err));
    tp_put(page, "</figure><div>");
    put_model_counts(page, model);
    tp_words place = tp_place_words(s, row, 0);
    tp_put(
        page, "<p class=\"note\">Drawn to scale at t = 0, as in row %lld%s%s. Point at a part to see its name.%s</p>",
        (long long)row, *place.text ? ", where " : "", place.text, model->dimensions == 3 ? " Drag to turn it." : "");
    tp_put(page, "</div></div>\n");
    tp_section_end(page);
    return TP_OK;
}

static tp_status put_model(tp_html *page, const tp_summary *s, tp_error *err) {
    if (!*s->layout.analysis) return TP_OK;
    tp_plan *plan;
    TP_TRY(tp_plan_if_read(s->result, &plan, err));
    int64_t row = typical_row(s);
    tp_specimen specimen;
    bool faithful;
    tp_status status = tp_stored_specimen(s->result, plan, row, false, &page->arena, &specimen, &faithful, err);
    if (faithful)
        status = put_specimen(page, s, &specimen, row, err);
    else
        tp_put_undrawn(page, s->result);
    tp_plan_destroy(plan);
    return status;
}

static tp_status gather(tp_digest *d, tp_error *err) {
    tp_summary *s = d->summary;
    d->n_charted = s->n_outputs < TP_MOST_CHARTED ? s->n_outputs : TP_MOST_CHARTED;
    if (!(d->overall = TP_TAKE(&d->page->arena, tp_statistics, s->n_outputs))) return tp_out_of_memory(err);
    tp_group group;
    TP_TRY(tp_summary_group(s, s->points > 1 ? TP_ALL_POINTS : 0, TP_QUANTILES, &group, err));
    memcpy(d->overall, group.outputs, (size_t)s->n_outputs * sizeof *d->overall);
    TP_TRY(tp_gather_looks(d, err));
    return tp_gather_sweeps(d, err);
}

static tp_status put_sections(tp_digest *d, const tp_result *file, tp_error *err) {
    TP_TRY(gather(d, err));
    tp_html_begin(d->page, "Study report", tp_study_title(file));
    put_facts(d->page, d->summary);
    TP_TRY(put_model(d->page, d->summary, err));
    TP_TRY(tp_put_output_table(d, err));
    TP_TRY(tp_put_event(d, err));
    tp_put_failures(d);
    TP_TRY(tp_put_outputs(d, err));
    TP_TRY(tp_put_series(d, err));
    tp_put_inputs(d);
    tp_put_study(d->page, file);
    return tp_reader_status(d->summary->reader, err);
}

tp_status tp_put_result_page(tp_html *page, const tp_result *file, const tp_chosen_levels *chosen, tp_error *err) {
    tp_digest digest = {.page = page};
    TP_TRY(tp_summary_create(file, &digest.summary, err));
    tp_summary_choose(digest.summary, chosen);
    tp_status status = put_sections(&digest, file, err);
    tp_summary_destroy(digest.summary);
    return status;
}
