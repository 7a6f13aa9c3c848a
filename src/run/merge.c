#include "run/merge.h"

#include "run/cores.h"
#include "store/result.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static tp_page split_off(tp_merge *merge, int64_t most) {
    tp_page *rest = &merge->rest, front = *rest;
    front.count = most < rest->count ? most : rest->count;
    front.present = 0;
    for (int64_t i = 0; rest->present && i < front.count; i++) front.present += front.have[i];
    *rest = (tp_page){rest->first + front.count, rest->count - front.count, rest->present - front.present,
                      rest->have + front.count, rest->records + front.count * merge->record_bytes};
    return front;
}

/* The next rows that are taken and follow each other. */
static tp_status next_taken(tp_merge *merge, tp_page *page, tp_error *err) {
    for (;;) {
        if (!merge->rest.count) TP_TRY(tp_pages_next(merge->pages, &merge->rest, err));
        int64_t point = merge->rest.first / merge->group, replicate = merge->rest.first % merge->group;
        bool is_taken = replicate < merge->replicates;
        *page = split_off(merge, (is_taken ? merge->replicates : merge->group) - replicate);
        page->first = point * merge->replicates + replicate;
        if (!is_taken) continue;
        for (int64_t i = 0; page->present && i < page->count; i++)
            memcpy((char *)page->records + i * merge->record_bytes, &(int64_t){page->first + i}, sizeof(int64_t));
        return TP_OK;
    }
}

tp_status tp_merge_next(tp_merge *merge, tp_page *page, tp_error *err) {
    TP_TRY(merge->replicates ? next_taken(merge, page, err) : tp_pages_next(merge->pages, page, err));
    if (!tp_hooks_progress(merge->hooks, TP_PHASE_MERGE, page->first, merge->rows))
        return tp_fail(err, TP_ERR_INTERRUPTED, "interrupted");
    merge->missing += page->count - page->present;
    if (!merge->missing || merge->partial) return TP_OK;
    int64_t gap = 0;
    while (page->present && page->have[gap]) gap++;
    return tp_fail(err, TP_ERR_IO,
                   "cannot write '%s': row %" PRId64 " is missing; it was not run, or its journal is lost or damaged",
                   merge->output, page->first + gap);
}

static void add_name(char *list, size_t size, const char *name) {
    size_t length = strlen(name), used = strlen(list);
    for (const char *at = list; *at; at += strspn(at, ",")) {
        size_t word = strcspn(at, ",");
        if (word == length && strncmp(at, name, length) == 0) return;
        at += word;
    }
    if (used + length + 2 <= size) snprintf(list + used, size - used, "%s%s", used ? "," : "", name);
}

tp_status tp_merge_parts(const tp_parts *parts, const tp_stamp *stamp, const char *output, bool partial,
                         const tp_writer *writer, const tp_hooks *hooks, int64_t *missing, tp_error *err) {
    tp_merge merge = {.output = output,
                      .folder = parts->folder,
                      .stamp = tp_stamp_hash(stamp),
                      .rows = writer->replicates ? stamp->rows / stamp->group * writer->replicates : stamp->rows,
                      .group = stamp->group,
                      .replicates = writer->replicates,
                      .record_bytes = stamp->record_bytes,
                      .partial = partial,
                      .threads = writer->threads ? writer->threads : tp_default_threads(tp_cores_estimate()),
                      .hooks = hooks};
    for (const tp_part *part = parts->journals; part && part < parts->journals + parts->n_journals; part++) {
        if (!part->has_header) continue;
        add_name(merge.isa, sizeof merge.isa, part->header.isa);
        add_name(merge.blas_core, sizeof merge.blas_core, part->header.blas_core);
    }
    TP_TRY(tp_pages_open(parts, stamp, (tp_pages_options){0}, &merge.pages, err));
    tp_status status = writer->write(writer->context, &merge, err);
    tp_pages_close(merge.pages);
    *missing = merge.missing;
    if (status == TP_OK && !partial) tp_parts_remove_all(parts);
    return status;
}

tp_output_state tp_output_inspect(const char *output, uint64_t *stamp) {
    tp_result *result;
    *stamp = 0;
    if (access(output, F_OK) != 0 || tp_result_open(output, TP_FILE_RESULT | TP_FILE_SOLVE, &result, NULL) != TP_OK)
        return TP_OUTPUT_NONE;
    const char *text = tp_result_text(result, "tippe_stamp");
    if (text) *stamp = strtoull(text, NULL, 16);
    bool partial = tp_result_number(result, "tippe_rows_not_run") > 0;
    tp_result_close(result);
    return !text ? TP_OUTPUT_NONE : partial ? TP_OUTPUT_PARTIAL : TP_OUTPUT_WHOLE;
}
