#include "store/result_writer.h"

#include "rigid/chatter.h"
#include "rigid/impulsive.h"
#include "store/medium.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A dataset, and where its values lie in a tp_row. */
typedef struct field {
    hid_t dataset;
    tp_dtype type;
    size_t offset;
    size_t bytes; /* in a row: an int32, or whole words */
    char *column; /* those that wait to be written, side by side */
} field;

struct tp_result_writer {
    tp_medium file;
    tp_arena arena;
    const tp_plan *plan;
    hid_t axes[2]; /* sample and time */
    int rank;      /* of a row's number: 1 in a result, 0 in a replay */
    int n_fields;
    field *fields;
    tp_row *absent;
    int64_t missing, capacity;
    int64_t first_waiting, n_waiting; /* the rows in the columns */
    /* In a replay: the time and each signal, and a batch of moments of each. */
    hid_t *traces;
    double *moments;
    int64_t n_times, n_added;
};

enum { FIXED_FIELDS = 5, TIME_BATCH = 4096, TILE_BYTES = 16 << 10, LINE_ROWS = 8 };
/* A page of wide rows has few of them, so they wait until a field's write is worth HDF5's cost for a call. */
enum { WRITE_BYTES = 8 << 10 };

static void label(tp_medium *file, hid_t dataset, const char *role, const char *unit, const char *description) {
    if (role) tp_medium_set_text(file, dataset, "role", role);
    if (unit && *unit) tp_medium_set_text(file, dataset, "units", unit);
    if (description && *description) tp_medium_set_text(file, dataset, "description", description);
}

static hid_t add_field(tp_result_writer *w, const char *name, tp_dtype stored, tp_dtype type, size_t offset) {
    hid_t dataset = tp_medium_dataset(&w->file, name, stored, w->rank, w->axes);
    w->fields[w->n_fields++] = (field){dataset, type, offset, tp_dtype_size(type), NULL};
    return dataset;
}

static size_t value_offset(int64_t value) { return offsetof(tp_row, values) + (size_t)value * sizeof(double); }

static void add_values(tp_result_writer *w) {
    const tp_plan *plan = w->plan;
    const tp_dtype real = TP_DTYPE_DOUBLE;
    int value = 0;
    for (const tp_parameter *p = plan->parameters; p < plan->parameters + plan->n_parameters; p++) {
        if (p->role != TP_ROLE_CONSTANT) {
            label(&w->file, add_field(w, p->name, real, real, value_offset(value++)), "parameter", p->unit,
                  p->description);
            continue;
        }
        hid_t scalar = tp_medium_dataset(&w->file, p->name, real, 0, NULL);
        label(&w->file, scalar, "constant", p->unit, p->description);
        tp_medium_write(&w->file, scalar, real, 0, 1, &p->value->value);
    }
    for (const tp_output *o = plan->outputs; o < plan->outputs + plan->n_outputs; o++) {
        hid_t dataset = add_field(w, o->name, real, real, value_offset(value++));
        label(&w->file, dataset, "output", o->unit, o->description);
        if (tp_impact_effect_on(plan, o, &w->arena) != TP_IMPACT_HARMLESS)
            tp_medium_set_list(&w->file, dataset, "tippe_impulsive", TP_DTYPE_INT8, 1, &(int8_t){1});
        if (tp_chatter_may_spoil(plan, o))
            tp_medium_set_list(&w->file, dataset, "tippe_chatters", TP_DTYPE_INT8, 1, &(int8_t){1});
    }
}

const char *tp_margin_name(const tp_plan *plan, int margin, char room[TP_MARGIN_NAME_SIZE]) {
    snprintf(room, TP_MARGIN_NAME_SIZE, "tippe_margin_%d", margin + 1);
    return plan->n_margins == 1 ? "tippe_margin" : room;
}

static void add_margins(tp_result_writer *w) {
    for (int i = 0; i < w->plan->n_margins; i++) {
        char name[TP_MARGIN_NAME_SIZE];
        hid_t dataset = add_field(w, tp_margin_name(w->plan, i, name), TP_DTYPE_DOUBLE, TP_DTYPE_DOUBLE,
                                  value_offset((int64_t)tp_first_margin(w->plan) + i));
        label(&w->file, dataset, NULL, NULL, "negative where a comparison of the event holds");
    }
}

static void add_series(tp_result_writer *w) {
    const tp_plan *plan = w->plan;
    for (int i = 0; i < plan->n_series; i++) {
        hid_t dataset = tp_medium_dataset(&w->file, plan->series[i].name, TP_DTYPE_DOUBLE, 2, w->axes);
        label(&w->file, dataset, "series", plan->series[i].unit, NULL);
        size_t offset = value_offset(plan->n_varying + plan->n_outputs + i * plan->n_times);
        w->fields[w->n_fields++] = (field){dataset, TP_DTYPE_DOUBLE, offset, plan->n_times * sizeof(double), NULL};
    }
}

static void add_outcomes(tp_result_writer *w, const tp_provenance *provenance) {
    hid_t status = add_field(w, "status", TP_DTYPE_INT8, TP_DTYPE_INT32, offsetof(tp_row, outcome));
    tp_medium_name_outcomes(&w->file, status);
    hid_t reason = add_field(w, "tippe_reason", TP_DTYPE_INT32, TP_DTYPE_INT32, offsetof(tp_row, reason));
    tp_medium_set_list(&w->file, reason, "texts", TP_DTYPE_TEXT, provenance->n_reasons, provenance->reasons);
    add_field(w, "steps", TP_DTYPE_INT64, TP_DTYPE_INT64, offsetof(tp_row, steps));
    if (w->plan->analysis.type == TP_ANALYSIS_NONE || w->plan->analysis.type == TP_ANALYSIS_PENALTY)
        tp_medium_uniform_dataset(&w->file, "residual", NAN, w->rank, w->axes);
    else
        add_field(w, "residual", TP_DTYPE_DOUBLE, TP_DTYPE_DOUBLE, offsetof(tp_row, residual));
}

static void describe(tp_result_writer *w, const tp_provenance *provenance, const tp_attributes *attributes) {
    const tp_source *source = &w->plan->source;
    tp_medium *file = &w->file;
    for (const tp_attribute *a = attributes->at; a < attributes->at + attributes->count; a++) {
        tp_dtype type = strcmp(a->name, "seed") == 0 ? TP_DTYPE_UINT64 : TP_DTYPE_INT64;
        if (a->texts && a->count)
            tp_medium_set_list(file, file->root, a->name, TP_DTYPE_TEXT, a->count, a->texts);
        else if (a->texts)
            tp_medium_set_text(file, file->root, a->name, a->texts[0]);
        else if (a->count)
            tp_medium_set_list(file, file->root, a->name, type, a->count, a->numbers);
        else
            tp_medium_set(file, file->root, a->name, type, a->numbers);
    }
    char stamp[17];
    snprintf(stamp, sizeof stamp, "%016" PRIx64, provenance->stamp);
    tp_medium_set_text(file, file->root, "tippe_stamp", stamp);
    if (source->reached) tp_medium_set(file, file->root, "tippe_reached", TP_DTYPE_INT64, &source->reached);
    tp_medium_set_list(file, file->root, "tippe_proposals", TP_DTYPE_DOUBLE, source->n_proposed, source->proposed);
    if (source->table) tp_medium_text_dataset(file, "tippe_table", source->table);
    if (source->files) tp_medium_text_dataset(file, "tippe_files", source->files);
}

static void free_writer(tp_result_writer *w) {
    tp_arena_free(&w->arena);
    free(w);
}

static tp_status start(tp_result_place place, tp_file_kind kind, const tp_plan *plan, const tp_provenance *provenance,
                       tp_result_writer **writer, tp_error *err) {
    *writer = NULL;
    tp_result_writer *w = calloc(1, sizeof *w);
    if (!w) return tp_out_of_memory(err);
    w->plan = plan;
    w->rank = kind == TP_FILE_RESULT;
    w->fields =
        TP_TAKE(&w->arena, field, FIXED_FIELDS + plan->n_varying + plan->n_outputs + plan->n_series + plan->n_margins);
    w->absent = tp_arena_take(&w->arena, 1, tp_row_bytes(plan));
    tp_attributes attributes = {.arena = &w->arena};
    tp_add_study_attributes(&attributes, plan, provenance);
    tp_status status = w->arena.failed ? tp_out_of_memory(err)
                                       : tp_medium_create(&w->file, place.list, place.path, place.folder, kind, err);
    if (status != TP_OK) {
        free_writer(w);
        return status;
    }
    *w->absent = (tp_row){.residual = NAN, .outcome = TP_ROW_NOT_RUN};
    for (size_t i = 0; value_offset((int64_t)i) < tp_row_bytes(plan); i++) w->absent->values[i] = NAN;
    describe(w, provenance, &attributes);
    *writer = w;
    return TP_OK;
}

static void write_times(tp_medium *file, hid_t scale, int64_t count, double every) {
    double batch[TIME_BATCH];
    for (int64_t first = 0; first < count; first += TIME_BATCH) {
        int64_t n = count - first < TIME_BATCH ? count - first : TIME_BATCH;
        for (int64_t i = 0; i < n; i++) batch[i] = (double)(first + i) * every;
        tp_medium_write(file, scale, TP_DTYPE_DOUBLE, first, n, batch);
    }
}

static hid_t add_time(tp_medium *file, int64_t count) {
    hid_t scale = tp_medium_scale(file, "time", TP_DTYPE_DOUBLE, count);
    label(file, scale, NULL, "s", NULL);
    return scale;
}

tp_status tp_result_writer_create(tp_result_place place, const tp_plan *plan, const tp_provenance *provenance,
                                  tp_result_writer **writer, tp_error *err) {
    TP_TRY(start(place, TP_FILE_RESULT, plan, provenance, writer, err));
    tp_result_writer *w = *writer;
    w->axes[0] = tp_medium_scale(&w->file, "sample", TP_DTYPE_INT64, plan->design.rows);
    w->fields[w->n_fields++] = (field){w->axes[0], TP_DTYPE_INT64, offsetof(tp_row, index), sizeof(int64_t), NULL};
    if (plan->n_series) {
        w->axes[1] = add_time(&w->file, plan->n_times);
        write_times(&w->file, w->axes[1], plan->n_times, plan->every);
    }
    add_values(w);
    add_series(w);
    add_margins(w);
    add_outcomes(w, provenance);
    return TP_OK;
}

static void gather(const field *f, const char *rows, size_t row_bytes, int64_t first, int64_t count) {
    const char *from = rows + f->offset;
    char *to = f->column + first * f->bytes;
    /* Copies of a constant size become single moves. */
    if (f->bytes == 8)
        for (int64_t i = 0; i < count; i++) memcpy(to + 8 * i, from + i * row_bytes, 8);
    else if (f->bytes == 4)
        for (int64_t i = 0; i < count; i++) memcpy(to + 4 * i, from + i * row_bytes, 4);
    else
        for (int64_t i = 0; i < count; i++) memcpy(to + f->bytes * i, from + i * row_bytes, f->bytes);
}

/* Turns rows into columns, in tiles that stay in the cache. */
static void gather_page(tp_result_writer *w, const tp_page *page) {
    size_t row_bytes = tp_row_bytes(w->plan);
    int64_t tile = page->present == page->count ? LINE_ROWS + TILE_BYTES / (int64_t)row_bytes : 1;
    for (int64_t first = 0; first < page->count; first += tile) {
        w->absent->index = page->first + first;
        const char *rows = page->present && page->have[first] ? page->records + first * row_bytes : (char *)w->absent;
        for (int i = 0; i < w->n_fields; i++)
            gather(&w->fields[i], rows, row_bytes, w->n_waiting + first,
                   page->count - first < tile ? page->count - first : tile);
    }
}

static void write_waiting(tp_result_writer *w) {
    for (const field *f = w->fields; w->n_waiting && f < w->fields + w->n_fields; f++)
        tp_medium_write(&w->file, f->dataset, f->type, w->first_waiting, w->n_waiting, f->column);
    w->n_waiting = 0;
}

static void make_room(tp_result_writer *w, int64_t page_rows) {
    int64_t rows = (int64_t)WRITE_BYTES * w->n_fields / (int64_t)tp_row_bytes(w->plan);
    if (rows > w->plan->design.rows) rows = w->plan->design.rows;
    w->capacity = page_rows > rows || !w->rank ? page_rows : rows;
    for (field *f = w->fields; f < w->fields + w->n_fields; f++)
        f->column = tp_arena_take(&w->arena, w->capacity, f->bytes);
}

tp_status tp_result_writer_add(tp_result_writer *w, const tp_page *page, tp_error *err) {
    if (page->first != w->first_waiting + w->n_waiting || w->n_waiting + page->count > w->capacity) write_waiting(w);
    if (page->count > w->capacity) make_room(w, page->count);
    if (w->arena.failed) return tp_out_of_memory(err);
    if (!w->n_waiting) w->first_waiting = page->first;
    gather_page(w, page);
    w->n_waiting += page->count;
    w->missing += page->count - page->present;
    return tp_medium_status(&w->file, err);
}

/* A sweep point without any row would not tell where it is, so the levels go with the sweeps. */
static void describe_partial(tp_result_writer *w) {
    const tp_plan *plan = w->plan;
    const field *column = w->fields + 1; /* after `sample` */
    tp_medium_set(&w->file, w->file.root, "tippe_rows_not_run", TP_DTYPE_INT64, &w->missing);
    for (const tp_parameter *p = plan->parameters; p < plan->parameters + plan->n_parameters; p++) {
        bool listed = p->role == TP_ROLE_SWEPT && p->value->op == TP_OP_INPUT;
        const tp_draw *draw = listed ? &plan->design.draws[p->value->input.index] : NULL;
        if (draw && draw->levels && &plan->parameters[draw->parameter] == p)
            tp_medium_set_list(&w->file, column->dataset, "tippe_levels", TP_DTYPE_DOUBLE, draw->n_levels,
                               draw->levels);
        column += p->role != TP_ROLE_CONSTANT;
    }
}

static hid_t dataset_at(const tp_result_writer *w, size_t offset) {
    const field *f = w->fields;
    while (f->offset != offset) f++;
    return f->dataset;
}

void tp_result_writer_add_check(tp_result_writer *w, const tp_step_check *check) {
    tp_medium *file = &w->file;
    const tp_plan *plan = w->plan;
    tp_medium_set(file, file->root, "tippe_check_least_rows", TP_DTYPE_INT64, &check->least_rows);
    double *column = check->count ? TP_TAKE(&w->arena, double, check->count) : NULL;
    if (!column) return;
    tp_medium_set(file, file->root, "tippe_check_refinement", TP_DTYPE_DOUBLE, &check->refinement);
    tp_medium_set_list(file, file->root, "tippe_check_samples", TP_DTYPE_INT64, check->count, check->rows);
    tp_medium_set_list(file, dataset_at(w, offsetof(tp_row, outcome)), "tippe_finer", TP_DTYPE_INT8, check->count,
                       check->outcomes);
    for (int k = 0; k < plan->n_outputs; k++) {
        for (int i = 0; i < check->count; i++)
            column[i] = check->outputs[(size_t)i * (size_t)plan->n_outputs + (size_t)k];
        tp_medium_set_list(file, dataset_at(w, value_offset(plan->n_varying + k)), "tippe_finer", TP_DTYPE_DOUBLE,
                           check->count, column);
    }
}

void tp_result_writer_add_findings(tp_result_writer *w, const tp_run_findings *findings) {
    tp_medium *file = &w->file;
    const tp_design *design = &w->plan->design;
    tp_medium_set_list(file, file->root, "tippe_notes", TP_DTYPE_TEXT, findings->n_notes, findings->notes);
    if (!findings->weights) return;
    tp_medium_set_text(file, file->root, "tippe_event", w->plan->outputs[design->goals[0].output].name);
    tp_medium_set_list(file, file->root, "tippe_findings", TP_DTYPE_DOUBLE, findings->n_found, findings->found);
    hid_t weights = tp_medium_dataset(file, "tippe_weight", TP_DTYPE_DOUBLE, 1, w->axes);
    label(file, weights, NULL, NULL, "how many plain rows the row stands for");
    for (int64_t point = 0; point < design->points; point++)
        tp_medium_write(file, weights, TP_DTYPE_DOUBLE, point * design->replicates, design->replicates,
                        findings->weights[point]);
}

tp_status tp_result_writer_finish(tp_result_writer *w, tp_status so_far, tp_error *err) {
    if (!w) return so_far;
    if (so_far == TP_OK) write_waiting(w);
    if (w->missing) describe_partial(w);
    if (so_far == TP_OK && w->arena.failed) so_far = tp_out_of_memory(err);
    tp_status status = tp_medium_finish(&w->file, so_far, err);
    free_writer(w);
    return status;
}

tp_status tp_replay_writer_create(const char *path, const tp_plan *plan, const tp_provenance *provenance,
                                  const tp_row *row, int64_t n_times, tp_result_writer **writer, tp_error *err) {
    TP_TRY(start((tp_result_place){.path = path}, TP_FILE_REPLAY, plan, provenance, writer, err));
    tp_result_writer *w = *writer;
    w->n_times = n_times;
    w->traces = TP_TAKE(&w->arena, hid_t, 1 + plan->n_signals);
    w->moments = TP_TAKE(&w->arena, double, (1 + plan->n_signals) * TIME_BATCH);
    if (w->arena.failed) return tp_out_of_memory(err);
    add_field(w, "sample", TP_DTYPE_INT64, TP_DTYPE_INT64, offsetof(tp_row, index));
    add_values(w);
    add_outcomes(w, provenance);
    if (n_times) w->traces[0] = add_time(&w->file, n_times);
    for (int i = 0; n_times && i < plan->n_signals; i++) {
        w->traces[1 + i] = tp_medium_dataset(&w->file, plan->signals[i].name, TP_DTYPE_DOUBLE, 1, w->traces);
        label(&w->file, w->traces[1 + i], "signal", plan->signals[i].unit, NULL);
    }
    tp_page page = {.count = 1, .present = 1, .have = &(uint8_t){1}, .records = (const char *)row};
    return tp_result_writer_add(w, &page, err);
}

void tp_replay_writer_add(tp_result_writer *w, double time, const double *signals) {
    if (w->n_added >= w->n_times) return;
    int64_t slot = w->n_added++ % TIME_BATCH;
    w->moments[slot] = time;
    for (int i = 0; i < w->plan->n_signals; i++) w->moments[(1 + i) * TIME_BATCH + slot] = signals[i];
    if (slot + 1 < TIME_BATCH && w->n_added < w->n_times) return;
    for (int i = 0; i <= w->plan->n_signals; i++)
        tp_medium_write(&w->file, w->traces[i], TP_DTYPE_DOUBLE, w->n_added - slot - 1, slot + 1,
                        w->moments + i * TIME_BATCH);
}
