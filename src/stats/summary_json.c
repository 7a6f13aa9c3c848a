#include "stats/format.h"
#include "stats/summary.h"

static void write_sobol(const tp_summary *s, const tp_statistics *stats, FILE *out) {
    tp_json_integer(out, ", \"sobol_groups\": ", stats->basis);
    fputs(", \"sobol\": {", out);
    for (int j = 0; j < s->n_inputs; j++) {
        tp_json_text(out, j ? ",\n      " : "\n      ", s->inputs[j]->name);
        tp_json_number(out, ": {\"first\": ", stats->sobol[j].first);
        tp_json_interval(out, ", \"first_ci\": ", stats->sobol[j].first_ci);
        tp_json_number(out, ", \"total\": ", stats->sobol[j].total);
        tp_json_interval(out, ", \"total_ci\": ", stats->sobol[j].total_ci);
        fputc('}', out);
    }
    fputc('}', out);
}

/* An object with a number for each column. */
static void write_named(const tp_column *const *columns, const double *values, int count, FILE *out) {
    fputc('{', out);
    for (int k = 0; k < count; k++) {
        tp_json_text(out, k ? ", " : "", columns[k]->name);
        tp_json_number(out, ": ", values[k]);
    }
    fputc('}', out);
}

static void write_statistics(const tp_summary *s, const tp_statistics *stats, FILE *out) {
    tp_json_integer(out, ": {\"count\": ", stats->count);
    tp_json_integer(out, ", \"missing\": ", stats->missing);
    tp_json_integer(out, ", \"failed\": ", stats->failed);
    tp_json_integer(out, ", \"undefined\": ", stats->undefined);
    tp_json_integer(out, ", \"infinite\": ", stats->infinite);
    tp_json_number(out, ", \"mean\": ", stats->mean);
    tp_json_interval(out, ", \"mean_ci\": ", stats->mean_ci);
    tp_json_number(out, ", \"sd\": ", stats->sd);
    tp_json_number(out, ", \"min\": ", stats->min);
    tp_json_number(out, ", \"max\": ", stats->max);
    tp_json_row(out, ", \"min_sample\": ", stats->min_row);
    tp_json_row(out, ", \"max_sample\": ", stats->max_row);
    for (int q = 0; q < TP_N_LEVELS; q++) {
        tp_json_number(out, q ? ", \"" : ", \"quantiles\": {\"", tp_summary_levels[q]);
        tp_json_number(out, "\": ", stats->quantiles[q]);
    }
    fputc('}', out);
    if (stats->is_probability) {
        tp_json_number(out, ", \"probability\": ", stats->mean);
        tp_json_interval(out, ", \"probability_ci\": ", stats->mean_ci);
    }
    if (stats->sobol) write_sobol(s, stats, out);
    if (stats->rank_correlations) {
        tp_json_integer(out, ", \"rank_rows\": ", stats->basis);
        fputs(", \"rank_correlations\": ", out);
        write_named(s->inputs, stats->rank_correlations, s->n_inputs, out);
    }
    fputc('}', out);
}

static void write_group(const tp_summary *s, const tp_group *group, FILE *out) {
    fputs("\n  {\"at\": ", out);
    write_named(s->sweeps, group->at, s->n_sweeps, out);
    tp_json_integer(out, ", \"rows\": ", group->rows.end - group->rows.first);
    tp_json_integer(out, ", \"failed\": ", group->failed);
    fputs(", \"outputs\": {", out);
    for (int k = 0; k < s->n_outputs; k++) {
        tp_json_text(out, k ? ",\n    " : "\n    ", s->outputs[k]->name);
        write_statistics(s, &group->outputs[k], out);
    }
    fputs("}}", out);
}

static void write_failure(const tp_failure *failure, FILE *out) {
    tp_json_text(out, "\n  {\"status\": ", failure->status);
    tp_json_text(out, ", \"reason\": ", failure->reason);
    tp_json_integer(out, ", \"count\": ", failure->count);
    tp_json_integer(out, ", \"first_sample\": ", failure->first_row);
    fputs(", \"where\": {", out);
    for (int k = 0; k < failure->n_places; k++) {
        const tp_failure_place *place = &failure->places[k];
        tp_json_text(out, k ? ", " : "", place->parameter->name);
        tp_json_interval(out, ": {\"failed\": ", place->failed);
        tp_json_interval(out, ", \"ok\": ", place->ok);
        tp_json_number(out, ", \"explained\": ", place->explained);
        fputc('}', out);
    }
    fputs("}}", out);
}

tp_status tp_summary_write_json(tp_summary *s, FILE *out, tp_error *err) {
    tp_json_text(out, "{\"title\": ", s->plan->title);
    tp_json_text(out, ", \"method\": ", tp_method_name(s->plan->design.method));
    tp_json_integer(out, ", \"rows\": ", s->rows);
    tp_json_integer(out, ", \"failed\": ", s->failed);
    tp_json_integer(out, ", \"not_run\": ", s->not_run);
    fputs(",\n \"failures\": [", out);
    for (int k = 0; k < s->n_failures; k++) {
        if (k) fputc(',', out);
        write_failure(&s->failures[k], out);
    }
    fputs("],\n \"notes\": [", out);
    for (int k = 0; k < s->n_notes; k++) tp_json_text(out, k ? ",\n  " : "\n  ", s->notes[k]);
    fputs("],\n \"groups\": [", out);
    for (int64_t point = 0; point < s->points && !ferror(out); point++) {
        tp_group group;
        TP_TRY(tp_summary_group(s, point, TP_SENSITIVITIES, &group, err));
        if (point) fputc(',', out);
        write_group(s, &group, out);
    }
    fputs("]}\n", out);
    return TP_OK;
}
