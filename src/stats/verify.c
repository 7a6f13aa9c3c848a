#include "stats/verify.h"

#include "base/scatter.h"
#include "store/result_plan.h"
#include "study/study.h"

#include <math.h>
#include <string.h>

#define NEGLIGIBLE 1e-6    /* of an output's size, whatever its sampling error */
#define ACCEPTABLE 1e-3    /* of an output's size, where its sd is negligible */
#define DIVERGENCE 0.1     /* of its sd */
enum { ENOUGH_ROWS = 20 }; /* to say anything of a distribution */

/* Paired differences. If the runs differ only by chance, each is as likely to be positive as negative, and
 * (sum d)^2 / sum d^2 is near chi-squared. A sweep is tested point by point too, since biases may cancel over it.
 * Weights have a mean of 1, so a difference times its row's weight has the mean that plain rows would. */
typedef struct paired {
    long double n, sum, squares;
    long double point_n, point_sum, point_squares;
    long double points, chi_squared, products, pairs;
} paired;

static void add_difference(paired *p, long double d) {
    p->n++, p->sum += d, p->squares += d * d;
    p->point_n++, p->point_sum += d, p->point_squares += d * d;
}

static void end_point(paired *p) {
    if (p->point_squares > 0 && p->point_n > 1) {
        p->points++;
        p->chi_squared += p->point_sum * p->point_sum / p->point_squares;
    }
    p->products += p->point_sum * p->point_sum - p->point_squares;
    p->pairs += p->point_n * (p->point_n - 1);
    p->point_n = p->point_sum = p->point_squares = 0;
}

/* Whether the mean difference is beyond both `bound` and three standard errors. */
static bool is_shifted(const paired *p, double bound) {
    bool overall = p->sum * p->sum > 9 * p->squares && fabsl(p->sum) > bound * p->n;
    bool by_point = p->chi_squared > p->points + 3 * sqrtl(2 * p->points) + 4 && sqrtl(p->products / p->pairs) > bound;
    return overall || by_point;
}

typedef struct tally {
    paired mean, spread, presence;
    long double sizes, variances, half_widths, scattered; /* sums of squares, and the rows that the last two are over */
    long double weights, errors, magnitudes, changed;     /* weighted sums: of 1, d^2, |value|, and rows that changed */
    bool is_weighted;
} tally;

static void add_row(tally *t, tp_output_check *check, const tp_statistics *stats, int64_t row, double weight,
                    double stored, double fine) {
    bool had = isfinite(stored), has = isfinite(fine);
    add_difference(&t->presence, weight * (has - had));
    if (had != has) t->changed += weight;
    check->changed += had != has;
    check->undefined += !had && !has;
    if (!had || !has) return;
    long double d = (long double)fine - stored, half_width = stats->mean_ci.high / 2 - stats->mean_ci.low / 2;
    add_difference(&t->mean, weight * d);
    t->weights += weight, t->errors += weight * d * d, t->magnitudes += weight * fabs(stored);
    if (!(fabsl(d) <= check->largest)) check->largest = (double)fabsl(d), check->largest_row = row;
    t->sizes += (long double)stored * stored;
    if (stats->count < 2) return;
    t->scattered++;
    t->variances += (long double)stats->sd * stats->sd;
    t->half_widths += half_width * half_width;
    /* The row's part in the change of the sd. */
    if (stats->sd > 0) add_difference(&t->spread, weight * d * (stored + d / 2 - stats->mean) / stats->sd);
}

static tp_verdict judge(const tally *t, const tp_output_check *check) {
    if (check->changed > 0 && (!(check->sampling_error > 0) || is_shifted(&t->presence, 0)))
        return TP_VERDICT_NOT_CONVERGED;
    if (t->weights == 0) return TP_VERDICT_UNCHECKED;
    /* A rare event's root mean square is far above its probability. */
    double size = (double)(t->is_weighted ? t->magnitudes / t->weights : sqrtl(t->sizes / t->mean.n));
    double bound = fmax(check->sampling_error, NEGLIGIBLE * size);
    /* A probability has a sampling error even where every row agrees. */
    if (!(fmax(check->sd, check->sampling_error) > NEGLIGIBLE * size))
        return check->largest <= ACCEPTABLE * size ? TP_VERDICT_CONVERGED : TP_VERDICT_NOT_CONVERGED;
    if (is_shifted(&t->mean, bound) || is_shifted(&t->spread, bound)) return TP_VERDICT_NOT_CONVERGED;
    bool apart = check->rms > fmax(DIVERGENCE * check->sd, NEGLIGIBLE * size) || t->changed * 100 > t->weights;
    if (!apart) return TP_VERDICT_CONVERGED;
    return check->compared >= ENOUGH_ROWS ? TP_VERDICT_ROWS_DIVERGE : TP_VERDICT_NOT_CONVERGED;
}

static void conclude(const tally *t, tp_output_check *check) {
    const paired *d = &t->mean;
    check->compared = (int64_t)d->n;
    check->rms = (double)sqrtl(t->errors / t->weights);
    check->shift = (double)(d->sum / d->n);
    long double variance = fmaxl(0, d->squares - d->sum * d->sum / d->n) / (d->n - 1);
    double half = (double)sqrtl(variance / d->n) * tp_student_bound(0.95, check->compared - 1);
    check->shift_ci = (tp_interval){check->shift - half, check->shift + half};
    check->sd = (double)sqrtl(t->variances / t->scattered);
    check->sampling_error = (double)sqrtl(t->half_widths / t->scattered);
    check->verdict = judge(t, check);
}

static void choose_rows(tp_summary *s, int wanted, tp_step_check *chosen) {
    tp_rows all = {0, s->rows, 0};
    int64_t ran = s->rows - s->not_run, passed = 0, next = -1;
    for (int64_t first = 0, size; first < s->rows; first += size) {
        size = tp_rows_block(s->reader, all, first);
        const int8_t *outcomes = tp_reader_outcomes(s->reader, first, size);
        for (int64_t i = 0; i < size && chosen->count < wanted; i++) {
            if (outcomes[i] == TP_ROW_NOT_RUN) continue;
            if (next < passed) next = tp_scattered_row(ran, chosen->count, wanted);
            if (passed++ == next) chosen->rows[chosen->count++] = first + i;
        }
    }
}

/* `place` has, for each of the summary's outputs, its place among those of `fine`; NULL if they are in that order. */
static tp_status compare(tp_summary *s, const tp_step_check *fine, const int *place, tp_verification *v,
                         tp_error *err) {
    tally *tallies = TP_TAKE(&v->arena, tally, s->n_stored);
    tp_output_check *checks = TP_TAKE(&v->arena, tp_output_check, s->n_stored);
    if (!tallies || !checks) return tp_out_of_memory(err);
    v->outputs = checks;
    for (int k = 0; k < s->n_stored; k++) {
        checks[k] = (tp_output_check){.largest = NAN, .largest_row = -1};
        tallies[k].is_weighted = s->weights != NULL;
    }
    for (int i = 0; i < fine->count;) {
        tp_group group;
        TP_TRY(tp_summary_group(s, fine->rows[i] / s->layout.replicates, TP_MOMENTS, &group, err));
        for (; i < fine->count && fine->rows[i] < group.rows.end; i++) {
            int64_t row = fine->rows[i];
            bool was_ok = *tp_reader_outcomes(s->reader, row, 1) == TP_ROW_OK, is_ok = fine->outcomes[i] == TP_ROW_OK;
            v->newly_failed += was_ok && !is_ok;
            v->newly_ok += is_ok && !was_ok;
            for (int k = 0; was_ok && is_ok && k < s->n_stored; k++)
                add_row(&tallies[k], &checks[k], &group.outputs[k], row, tp_reader_weight(s->reader, row),
                        *tp_reader_values(s->reader, s->outputs[k], row, 1),
                        fine->outputs[(size_t)i * (size_t)s->n_stored + (size_t)(place ? place[k] : k)]);
        }
        for (int k = 0; k < s->n_stored; k++) {
            end_point(&tallies[k].mean);
            end_point(&tallies[k].spread);
            end_point(&tallies[k].presence);
        }
    }
    for (int k = 0; k < s->n_stored; k++) conclude(&tallies[k], &checks[k]);
    return tp_reader_status(s->reader, err);
}

static void choose_refinement(tp_analysis_type analysis, double asked, tp_verification *v) {
    v->refined = tp_locates_events(analysis) ? "tolerance" : analysis == TP_ANALYSIS_TIMESTEP ? "step" : NULL;
    v->refinement = !v->refined ? 1 : asked > 0 ? asked : tp_locates_events(analysis) ? 100 : TP_STEP_REFINEMENT;
}

static tp_status match_outputs(const tp_summary *s, const tp_plan *plan, int *place, tp_error *err) {
    bool match = plan->n_outputs == s->n_stored;
    for (int k = 0; match && k < s->n_stored; k++) {
        place[k] = s->result->by_name ? 0 : k;
        while (place[k] < s->n_stored && strcmp(plan->outputs[place[k]].name, s->outputs[k]->name) != 0) place[k]++;
        match = place[k] < s->n_stored;
    }
    if (match) return TP_OK;
    return tp_fail(err, TP_ERR_INPUT, "'%s' is damaged: its outputs are not those of its study", s->result->path);
}

static tp_status run_and_compare(tp_summary *s, tp_rerun rerun, int most_rows, tp_verification *v, tp_error *err) {
    int wanted = s->rows - s->not_run < most_rows ? (int)(s->rows - s->not_run) : most_rows;
    tp_step_check fine = {.count = wanted};
    int *place = TP_TAKE(&v->arena, int, s->n_stored);
    if (!tp_step_check_take(&fine, s->n_stored, &v->arena)) return tp_out_of_memory(err);
    TP_TRY(match_outputs(s, rerun.plan, place, err));
    fine.count = 0;
    choose_rows(s, wanted, &fine);
    TP_TRY(tp_reader_status(s->reader, err));
    v->rows = fine.count;
    choose_refinement(rerun.plan->analysis.type, rerun.engine.refinement, v);
    rerun.engine.refinement = v->refinement;
    tp_status status = tp_rerun_rows(&rerun, fine.count, fine.rows, fine.outcomes, fine.outputs, err);
    return status == TP_OK ? compare(s, &fine, place, v, err) : tp_blame_engine(s->result, status, err);
}

tp_status tp_verify(tp_summary *s, tp_rerun rerun, int most_rows, tp_verification *v, tp_error *err) {
    *v = (tp_verification){.summary = s};
    tp_plan *plan;
    TP_TRY(tp_result_plan(s->result, &plan, err));
    rerun.plan = plan;
    tp_status status = run_and_compare(s, rerun, most_rows, v, err);
    tp_plan_destroy(plan);
    return status;
}

tp_status tp_verify_stored(tp_summary *s, tp_verification *v, tp_error *err) {
    *v = (tp_verification){
        .summary = s, .refined = "step", .refinement = s->step_check.refinement, .rows = s->step_check.count};
    return compare(s, &s->step_check, NULL, v, err);
}

void tp_verification_free(tp_verification *verification) { tp_arena_free(&verification->arena); }
