#include "stats/format.h"
#include "stats/json.h"
#include "stats/verify.h"
#include "stats/weighted.h"

static json_t *sobol_json(const tp_summary *s, const tp_sobol_index *indices) {
    json_t *object = json_object();
    for (int j = 0; j < s->n_inputs; j++) {
        const tp_json_member members[] = {
            {"first", tp_json_number(indices[j].first)},
            {"first_ci", tp_json_interval(indices[j].first_ci)},
            {"total", tp_json_number(indices[j].total)},
            {"total_ci", tp_json_interval(indices[j].total_ci)},
            {0},
        };
        object = tp_json_set(object, s->inputs[j]->name, tp_json_object(members));
    }
    return object;
}

/* An object with a number for each column. */
static json_t *named_json(const tp_column *const *columns, const double *values, int count) {
    json_t *object = json_object();
    for (int k = 0; k < count; k++) object = tp_json_set(object, columns[k]->name, tp_json_number(values[k]));
    return object;
}

/* The quantiles or their intervals, by ascending level. */
static json_t *quantiles_json(const tp_summary *s, const tp_statistics *stats, bool intervals) {
    json_t *object = json_object();
    for (int q = tp_next_level(s, -1); q >= 0; q = tp_next_level(s, q)) {
        char level[TP_NUMBER_SIZE];
        tp_format_exact(s->levels[q], level);
        object = tp_json_set(
            object, level, intervals ? tp_json_interval(stats->quantile_cis[q]) : tp_json_number(stats->quantiles[q]));
    }
    return object;
}

static json_t *regions_json(const tp_summary *s, const tp_group *group, const tp_finding *finding) {
    json_t *regions = json_array();
    for (int k = 0; k < TP_MOST_REGIONS && tp_likeliest_row(group, finding, k) >= 0; k++) {
        int64_t row = tp_likeliest_row(group, finding, k);
        json_t *values = json_object();
        for (int j = 0; j < s->n_inputs; j++)
            values = tp_json_set(values, s->inputs[j]->name,
                                 tp_json_number(*tp_reader_values(s->reader, s->inputs[j], row, 1)));
        const tp_json_member members[] = {{"share", tp_json_number(finding->regions[k].share)},
                                          {"sample", json_integer(row)},
                                          {"values", values},
                                          {0}};
        regions = tp_json_append(regions, tp_json_object(members));
    }
    return regions;
}

static json_t *drivers_json(const tp_summary *s, const tp_finding *finding) {
    json_t *drivers = json_object();
    double total = tp_total_departure(finding, s->n_inputs);
    for (int j = 0; j < s->n_inputs; j++) {
        tp_driver_of_event driver = tp_driver_at(finding, total, j);
        const tp_json_member members[] = {
            {"importance", tp_json_number(driver.importance)}, {"shift", tp_json_number(driver.shift)}, {0}};
        drivers = tp_json_set(drivers, s->inputs[j]->name, tp_json_object(members));
    }
    return drivers;
}

static json_t *statistics_json(const tp_summary *s, const tp_group *group, const tp_statistics *stats) {
    const tp_json_member members[] = {
        {"count", json_integer(stats->count)},
        {"missing", json_integer(stats->missing)},
        {"failed", json_integer(stats->failed)},
        {"undefined", json_integer(stats->undefined)},
        {"infinite", json_integer(stats->infinite)},
        {"mean", tp_json_number(stats->mean)},
        {"mean_ci", tp_json_interval(stats->mean_ci)},
        {"sd", tp_json_number(stats->sd)},
        {"min", tp_json_number(stats->min)},
        {"max", tp_json_number(stats->max)},
        {"min_sample", tp_json_row(stats->min_row)},
        {"max_sample", tp_json_row(stats->max_row)},
        {"quantiles", quantiles_json(s, stats, false)},
        {"quantiles_ci", quantiles_json(s, stats, true)},
        {0},
    };
    json_t *object = tp_json_object(members);
    if (stats->is_probability) {
        object = tp_json_set(object, "probability", tp_json_number(stats->mean));
        object = tp_json_set(object, "probability_ci", tp_json_interval(stats->mean_ci));
    }
    if (stats->finding) {
        object = tp_json_set(object, "likeliest", regions_json(s, group, stats->finding));
        object = tp_json_set(object, "drivers", drivers_json(s, stats->finding));
    }
    if (stats->sobol) {
        object = tp_json_set(object, "sobol_groups", json_integer(stats->basis));
        object = tp_json_set(object, "sobol", sobol_json(s, stats->sobol));
    }
    if (stats->rank_correlations) {
        object = tp_json_set(object, "rank_rows", json_integer(stats->basis));
        object = tp_json_set(object, "rank_correlations", named_json(s->inputs, stats->rank_correlations, s->n_inputs));
    }
    return object;
}

static json_t *group_json(const tp_summary *s, const tp_group *group) {
    json_t *outputs = json_object();
    for (int k = 0; k < s->n_outputs; k++)
        outputs = tp_json_set(outputs, s->outputs[k]->name, statistics_json(s, group, &group->outputs[k]));
    const tp_json_member members[] = {
        {"at", named_json(s->sweeps, group->at, s->n_sweeps)},
        {"rows", json_integer(group->rows.end - group->rows.first)},
        {"failed", json_integer(group->failed)},
        {"outputs", outputs},
        {0},
    };
    return tp_json_object(members);
}

static json_t *place_json(const tp_failure_place *place) {
    const tp_json_member members[] = {
        {"failed", tp_json_interval(place->failed)},
        {"ok", tp_json_interval(place->ok)},
        {"explained", tp_json_number(place->explained)},
        {0},
    };
    return tp_json_object(members);
}

static json_t *failure_json(const tp_failure *failure) {
    json_t *where = json_object();
    for (int k = 0; k < failure->n_places; k++)
        where = tp_json_set(where, failure->places[k].parameter->name, place_json(&failure->places[k]));
    const tp_json_member members[] = {
        {"status", tp_json_text(failure->status)},
        {"reason", tp_json_text(failure->reason)},
        {"count", json_integer(failure->count)},
        {"share", tp_json_number(failure->share)},
        {"first_sample", json_integer(failure->first_row)},
        {"where", where},
        {0},
    };
    return tp_json_object(members);
}

/* All but the groups. */
static json_t *head_json(const tp_summary *s, json_t *step_check) {
    json_t *failures = json_array(), *notes = json_array();
    for (int k = 0; k < s->n_failures; k++) failures = tp_json_append(failures, failure_json(&s->failures[k]));
    for (int k = 0; k < s->n_notes; k++) notes = tp_json_append(notes, tp_json_text(s->notes[k]));
    const tp_json_member members[] = {
        {"title", tp_json_text(s->title)},
        {"method", tp_json_text(tp_method_name(s->layout.method))},
        {"rows", json_integer(s->rows)},
        {"failed", json_integer(s->failed)},
        {"not_run", json_integer(s->not_run)},
        {"failures", failures},
        {"notes", notes},
        {0},
    };
    json_t *head = tp_json_object(members);
    return s->step_check.least_rows || s->step_check.count ? tp_json_set(head, "step_check", step_check) : head;
}

/* A sweep can have millions of points, so the groups are written one at a time, each on a line. */
tp_status tp_summary_write_json(tp_summary *s, FILE *out, tp_error *err) {
    json_t *step_check;
    for (int q = 0; q < s->n_levels; q++) s->bounded[q] = true;
    TP_TRY(tp_step_check_json(s, &step_check, err));
    fputc('{', out);
    TP_TRY(tp_json_write(head_json(s, step_check), JSON_EMBED, ", \"groups\": [\n", out, err));
    for (int64_t point = 0; point < s->points && !ferror(out); point++) {
        tp_group group;
        TP_TRY(tp_summary_group(s, point, TP_SENSITIVITIES, &group, err));
        TP_TRY(tp_json_write_numbers(group_json(s, &group), point + 1 < s->points ? ",\n" : "\n", out, err));
    }
    fputs("]}\n", out);
    return TP_OK;
}
