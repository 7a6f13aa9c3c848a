/* Merging with no study file: the plan is made again from the source that the manifest keeps. */
#include "run/run.h"

#include "run/gaps.h"
#include "store/result.h"
#include "store/staged.h"
#include "study/study.h"

#include <unistd.h>

/* Without a manifest, the only good end is a result that is whole already. */
static tp_status finish_earlier_merge(const tp_parts *parts, const char *output, tp_merge_report *report,
                                      tp_error *err) {
    uint64_t stamp;
    report->already = tp_output_inspect(output, &stamp) == TP_OUTPUT_WHOLE;
    for (int i = 0; i < parts->n_journals; i++)
        if (parts->journals[i].has_header && tp_stamp_hash(&parts->journals[i].header.stamp) != stamp)
            report->already = false;
    if (report->already) {
        if (parts->exists) tp_parts_remove_all(parts);
        return TP_OK;
    }
    if (parts->n_journals)
        return tp_fail(err, TP_ERR_IO, "the manifest in '%s' is lost or damaged; run any one shard again to restore it",
                       parts->folder);
    if (access(output, F_OK) == 0) {
        tp_result *result;
        TP_TRY(tp_result_open(output, TP_FILE_RESULT, &result, err));
        tp_result_close(result);
    }
    return tp_fail(err, TP_ERR_INPUT, "there are no journals to merge in '%s'", parts->folder);
}

/* Leave to replace the result passes from the shards to their merge. */
static bool may_replace(const tp_parts *parts, const tp_merge_options *options) {
    uint64_t stamp;
    bool replace = options->force || parts->manifest.replace;
    for (int i = 0; i < parts->n_journals; i++)
        replace |= parts->journals[i].has_header && parts->journals[i].header.replace;
    return replace || (tp_output_inspect(options->output, &stamp) != TP_OUTPUT_NONE &&
                       stamp == tp_stamp_hash(&parts->manifest.stamp));
}

static tp_status refuse_journals(const tp_parts *parts, const char *difference, tp_error *err) {
    return tp_fail(err, TP_ERR_INPUT, "journals in '%s' were written %s, and cannot be merged", parts->folder,
                   difference);
}

static tp_status merge_plan(const tp_parts *parts, const tp_plan *plan, const tp_merge_options *options,
                            tp_merge_report *report, tp_error *err) {
    tp_stamp stamp = tp_stamp_of_plan(plan, TP_ENGINE_VERSION);
    const char *difference = tp_parts_difference(parts, &stamp);
    if (difference) return refuse_journals(parts, difference, err);
    if (plan->design.n_goals)
        return tp_fail(
            err, TP_ERR_INPUT,
            "the run in '%s' goes on until it is precise, and merges its own journals; give its command again",
            parts->folder);
    TP_TRY(tp_check_output(options->output, may_replace(parts, options), err));
    tp_engine *engine;
    TP_TRY(tp_engine_create(plan, &(tp_engine_options){.isa = options->isa, .refinement = 1}, &engine, err));
    if (tp_engine_uses_blas(engine)) tp_job_check_blas(parts, NULL, &options->hooks);
    tp_runner runner = {plan, engine, .isa = options->isa};
    tp_writer writer = tp_run_writer(&runner);
    tp_status status = tp_merge_parts(parts, &stamp, options->output, options->partial, &writer, &options->hooks,
                                      &report->missing, err);
    tp_engine_destroy(engine);
    return status;
}

static tp_status merge_folder(tp_parts *parts, const tp_merge_options *options, tp_merge_report *report,
                              tp_error *err) {
    TP_TRY(tp_parts_survey(parts, err));
    if (!parts->has_manifest) return finish_earlier_merge(parts, options->output, report, err);
    if (!parts->source.text) return refuse_journals(parts, "by 'tippe solve', which merges its own", err);
    if (parts->manifest.stamp.engine != TP_ENGINE_VERSION)
        return refuse_journals(parts, "by another engine version", err);
    if (!options->partial) tp_parts_remove_temporaries(parts);
    tp_plan *plan;
    TP_TRY(tp_plan_load(&parts->source, &plan, err));
    tp_status status = merge_plan(parts, plan, options, report, err);
    tp_plan_destroy(plan);
    return status;
}

tp_status tp_run_merge(const tp_merge_options *options, tp_merge_report *report, tp_error *err) {
    *report = (tp_merge_report){0};
    tp_parts parts;
    tp_claim claim = {0};
    bool busy;
    tp_task task = {.shards = options->partial ? TP_CLAIM_PREVIEW : TP_CLAIM_ALL};
    tp_status status = tp_parts_init(&parts, options->output, err);
    if (status == TP_OK && parts.exists)
        status = tp_claim_take(&claim, tp_run_claims(&parts, &options->hooks), task, &busy, err);
    if (status == TP_OK) status = merge_folder(&parts, options, report, err);
    tp_claim_release(&claim);
    tp_parts_free(&parts);
    return status;
}
