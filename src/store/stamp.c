#include "store/stamp.h"

#include "store/kind.h"

#include <string.h>
#include <xxhash.h>

uint64_t tp_checksum(uint64_t seed, const void *bytes, size_t size) { return XXH3_64bits_withSeed(bytes, size, seed); }

static uint64_t add_text(uint64_t sum, const char *text) { return text ? tp_checksum(sum, text, strlen(text)) : sum; }

tp_stamp tp_stamp_of_plan(const tp_plan *plan, int64_t engine_version) {
    tp_stamp stamp = {.format = TP_JOURNAL_FORMAT,
                      .kind = TP_FILE_RESULT,
                      .engine = engine_version,
                      .input = add_text(0, plan->source.text),
                      .table = add_text(add_text(0, plan->source.table), plan->source.files),
                      .seed = plan->design.seed,
                      .rows = plan->design.rows,
                      .group = plan->design.replicates,
                      .record_bytes = (int64_t)tp_row_bytes(plan)};
    for (int i = 0; i < plan->source.n_settings; i++)
        stamp.settings = add_text(stamp.settings, plan->source.settings[i]);
    for (int i = 0; i < plan->source.n_given; i++)
        stamp.table =
            tp_checksum(add_text(stamp.table, plan->source.given[i]), plan->source.values + i * plan->source.samples,
                        (size_t)plan->source.samples * sizeof(double));
    return stamp;
}

const char *tp_stamp_difference(const tp_stamp *theirs, const tp_stamp *ours) {
    bool study = ours->kind == TP_FILE_RESULT;
    if (theirs->format != ours->format) return "in another version of the journal format";
    if (theirs->kind != ours->kind) return "by another command";
    if (theirs->engine != ours->engine) return "by another engine version";
    if (theirs->input != ours->input)
        return study ? "for another study, or before this one was edited" : "for other input files";
    if (theirs->table != ours->table) return "for another design table, or other data files";
    if (theirs->seed != ours->seed) return "with another seed";
    if (theirs->settings != ours->settings) return study ? "with other --set options" : "with other options";
    return memcmp(theirs, ours, sizeof *ours) != 0 ? "for another number of samples" : NULL;
}
