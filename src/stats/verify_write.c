#include "engine/version.h"
#include "stats/display.h"
#include "stats/format.h"
#include "stats/grid.h"
#include "stats/json.h"
#include "stats/verify.h"
#include "store/result_plan.h"

#include <inttypes.h>

static const struct {
    const char *key, *words, *meaning;
} verdicts[] = {
    [TP_VERDICT_UNCHECKED] = {"unchecked", "unchecked", "no row has a value in both runs."},
    [TP_VERDICT_CONVERGED] = {"converged", "converged", NULL},
    [TP_VERDICT_ROWS_DIVERGE] = {"rows_diverge", "rows diverge",
                                 "single rows change with the solver's accuracy, as in a chaotic mechanism, but the "
                                 "distribution holds: its mean and spread change by no more than chance would "
                                 "explain. Trust the statistics to within the shift shown, and not the single rows."},
    [TP_VERDICT_NOT_CONVERGED] = {"not_converged", "NOT CONVERGED",
                                  "the solver's error is larger than the sampling error, or than 0.1% where there is "
                                  "none. More samples will not help: tighten the tolerance or shorten the step. An "
                                  "output that should be 0 consists of error alone, so judge it by its size."}};

const char *tp_verdict_words(tp_verdict verdict) { return verdicts[verdict].words; }

const char *tp_verdict_meaning(tp_verdict verdict) { return verdicts[verdict].meaning; }

static void warn_of_engine(const tp_verification *v, FILE *out) {
    if (tp_engine_differs(v->summary->result)) {
        char text[768];
        snprintf(text, sizeof text,
                 "The engine differs: %s. So the changes below hold the difference between the engines as well as the "
                 "solver's error. If they matter, run the study again.",
                 tp_engines_of(v->summary->result).text);
        tp_write_wrapped(out, text, TP_TEXT_WIDTH);
    }
}

static void write_heading(const tp_verification *v, FILE *out) {
    fprintf(out, "Ran %" PRId64 " of %" PRId64 " rows again", v->rows, v->summary->rows);
    if (v->refined)
        fprintf(out, ", with the %s divided by %g.\n", v->refined, v->refinement);
    else
        fputs(". This study takes no steps in time, so there was nothing to refine.\n", out);
    if (v->newly_failed)
        fprintf(out, "%" PRId64 " that were ok failed this time, and are not compared.\n", v->newly_failed);
    if (v->newly_ok) fprintf(out, "%" PRId64 " that had failed are ok this time, and are not compared.\n", v->newly_ok);
}

static void add_check(tp_grid *grid, tp_display output, const tp_output_check *check) {
    TP_GRID_WORDS(grid, output.label, verdicts[check->verdict].words);
    tp_grid_number(grid, output.factor * check->rms, 2);
    tp_grid_number(grid, output.factor * check->largest, 2);
    tp_grid_estimate(grid, output.factor * check->shift, output.factor * (check->shift_ci.high - check->shift), 2);
    tp_grid_number(grid, output.factor * check->sampling_error, 2);
    tp_grid_number(grid, output.factor * check->sd, 2);
    tp_grid_count(grid, check->changed);
    tp_grid_count(grid, check->undefined);
    tp_grid_end_row(grid);
}

/* `more` is what would check more rows. */
static tp_status write_text(const tp_verification *v, const char *more, FILE *out, tp_error *err) {
    const tp_summary *s = v->summary;
    tp_grid grid = {.keys = 1};
    bool met[TP_COUNT(verdicts)] = {0};
    write_heading(v, out);
    TP_GRID_WORDS(&grid, "output", "verdict");
    TP_GRID_TEXTS(&grid, "solver error", "largest", "shift of mean", "+/-", "sampling error", "sd", "gained or lost",
                  "no value");
    tp_grid_end_row(&grid);
    for (int k = 0; k < s->n_stored; k++) {
        add_check(&grid, tp_display_of(&grid.arena, s->result, s->outputs[k]), &v->outputs[k]);
        met[v->outputs[k].verdict] = true;
    }
    TP_TRY(tp_grid_finish(&grid, "", TP_OK, out, err));
    fputs("\nThe solver error is the root mean square change of a row. The sampling error is the 95% half-width of "
          "the mean.\n",
          out);
    /* The rule of three: what n rows miss is, with 95% confidence, rarer than 3 / n. */
    if (s->weights)
        fputs("Each change counts by its row's weight, but for the largest.\n", out);
    else if (v->refined && v->rows > 3 && v->rows < s->rows - s->not_run)
        fprintf(out, "An error that affects under %.2g%% of the rows may have been missed; %s checks more.\n",
                300 / (double)v->rows, more);
    for (int k = 0; k < TP_COUNT(verdicts); k++) {
        if (!met[k] || !verdicts[k].meaning) continue;
        char text[512];
        snprintf(text, sizeof text, "%s: %s", verdicts[k].words, verdicts[k].meaning);
        tp_write_wrapped(out, text, TP_TEXT_WIDTH);
    }
    return TP_OK;
}

tp_status tp_verification_write_text(const tp_verification *v, FILE *out, tp_error *err) {
    warn_of_engine(v, out);
    return write_text(v, "--rows", out, err);
}

tp_status tp_step_check_write_text(tp_summary *s, FILE *out, tp_error *err) {
    if (!s->step_check.count) return TP_OK;
    tp_verification v;
    tp_status status = tp_verify_stored(s, &v, err);
    if (status == TP_OK) {
        fputs("\nThe step's error\n", out);
        status = write_text(&v, "'tippe verify --rows'", out, err);
    }
    tp_verification_free(&v);
    return status;
}

static json_t *check_json(const tp_output_check *check) {
    const tp_json_member members[] = {
        {"verdict", tp_json_text(verdicts[check->verdict].key)},
        {"compared", json_integer(check->compared)},
        {"changed", json_integer(check->changed)},
        {"undefined", json_integer(check->undefined)},
        {"solver_error", tp_json_number(check->rms)},
        {"largest", tp_json_number(check->largest)},
        {"largest_sample", tp_json_row(check->largest_row)},
        {"shift", tp_json_number(check->shift)},
        {"shift_ci", tp_json_interval(check->shift_ci)},
        {"sampling_error", tp_json_number(check->sampling_error)},
        {"sd", tp_json_number(check->sd)},
        {0},
    };
    return tp_json_object(members);
}

static json_t *verification_json(const tp_verification *v, int64_t engine_version) {
    const tp_summary *s = v->summary;
    json_t *outputs = json_object();
    for (int k = 0; k < s->n_stored; k++)
        outputs = tp_json_set(outputs, s->outputs[k]->name, check_json(&v->outputs[k]));
    const tp_json_member members[] = {
        {"rows", json_integer(s->rows)},
        {"checked", json_integer(v->rows)},
        {"refined", tp_json_text(v->refined ? v->refined : "nothing")},
        {"refinement", tp_json_number(v->refinement)},
        {"newly_failed", json_integer(v->newly_failed)},
        {"newly_ok", json_integer(v->newly_ok)},
        {"engine_version", json_integer(engine_version)},
        {"stored_engine_version", json_integer(s->result->engine_version)},
        {"outputs", outputs},
        {0},
    };
    return tp_json_object(members);
}

tp_status tp_verification_write_json(const tp_verification *v, FILE *out, tp_error *err) {
    return tp_json_write(verification_json(v, TP_ENGINE_VERSION), JSON_INDENT(2), "\n", out, err);
}

tp_status tp_step_check_json(tp_summary *s, json_t **json, tp_error *err) {
    *json = json_null();
    if (!s->step_check.count) return TP_OK;
    tp_verification v;
    tp_status status = tp_verify_stored(s, &v, err);
    if (status == TP_OK) *json = verification_json(&v, s->result->engine_version);
    tp_verification_free(&v);
    return status;
}
