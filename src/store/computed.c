#include "store/computed.h"

#include "expr/compile.h"
#include "expr/transform.h"
#include "store/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 4096 };
_Static_assert(BLOCK % TP_LANES == 0, "a block is whole packs");

/* A column that some formula uses. */
typedef struct operand {
    int column, slot;
    double *values;
} operand;

struct tp_computed {
    const tp_result *result;
    tp_formulas formulas;
    tp_compiler *compiler;
    const tp_program *program;
    tp_pack *frame;
    int first_slot, n_operands; /* the formulas' slots are adjacent */
    operand *operands;
    int8_t outcomes[BLOCK];
};

tp_status tp_stored_names(const tp_result *result, tp_arena *arena, tp_stored_name **names, tp_error *err) {
    if (!(*names = TP_TAKE(arena, tp_stored_name, result->n_columns))) return tp_out_of_memory(err);
    for (int k = 0; k < result->n_columns; k++) {
        const tp_column *column = &result->columns[k];
        tp_stored_name *own = &(*names)[k];
        bool is_constant = column->role == TP_COLUMN_CONSTANT, is_output = column->role == TP_COLUMN_OUTPUT;
        bool counts =
            !strcmp(column->name, "sample") || !strcmp(column->name, "steps") || !strcmp(column->name, "residual");
        if (!is_constant && !is_output && !counts && column->role != TP_COLUMN_PARAMETER) continue;
        *own =
            (tp_stored_name){column->name, column->unit, is_output && tp_is_event(column), .is_constant = is_constant};
        if (is_constant) TP_TRY(tp_result_read(result, column, 0, 1, &own->value, err));
    }
    return TP_OK;
}

static tp_expr to_slot(void *context, tp_expr node, const tp_expr args[3]) {
    (void)args;
    tp_computed *c = context;
    if (node->op != TP_OP_INPUT) return NULL;
    operand *own = &c->operands[c->n_operands++];
    *own = (operand){node->input.index, tp_reserve(c->compiler, 1), TP_TAKE(&c->formulas.arena, double, BLOCK)};
    return tp_slot(c->compiler, own->slot, TP_PER_STEP);
}

static tp_status compile(tp_computed *c, tp_error *err) {
    tp_formulas *f = &c->formulas;
    tp_isa isa;
    TP_TRY(tp_isa_choose(&isa, err));
    c->compiler = tp_compiler_create(f->graph, isa);
    c->operands = TP_TAKE(&f->arena, operand, c->result->n_columns);
    if (!c->compiler || !c->operands) return tp_out_of_memory(err);
    tp_map *map = tp_substitution(f->graph, to_slot, c);
    if (!map) return tp_out_of_memory(err);
    c->first_slot = tp_reserve(c->compiler, f->count);
    tp_program *program = tp_program_begin(c->compiler);
    for (int k = 0; k < f->count; k++) tp_assign(program, c->first_slot + k, tp_map_get(map, f->formulas[k].value));
    TP_TRY(tp_compiler_finish(c->compiler, err));
    c->program = program;
    c->frame = tp_frame_create(c->compiler);
    return c->frame && !f->arena.failed ? TP_OK : tp_out_of_memory(err);
}

tp_status tp_computed_create(const tp_result *result, const char *const *texts, int count, tp_computed **computed,
                             tp_error *err) {
    tp_computed *c = *computed = calloc(1, sizeof *c);
    if (!c) return tp_out_of_memory(err);
    c->result = result;
    tp_arena scratch = {0};
    tp_stored_name *names;
    tp_status status = tp_stored_names(result, &scratch, &names, err);
    if (status == TP_OK) status = tp_read_formulas(names, result->n_columns, texts, count, &c->formulas, err);
    tp_arena_free(&scratch);
    return status == TP_OK ? compile(c, err) : status;
}

void tp_computed_destroy(tp_computed *c) {
    if (!c) return;
    free(c->frame);
    if (c->compiler) tp_compiler_destroy(c->compiler);
    tp_formulas_free(&c->formulas);
    free(c);
}

const tp_formulas *tp_computed_formulas(const tp_computed *c) { return &c->formulas; }

tp_status tp_computed_read(tp_computed *c, const tp_formula *formula, int64_t first, int64_t count, double *values,
                           tp_error *err) {
    const tp_pack *found = &c->frame[c->first_slot + (formula - c->formulas.formulas)];
    const operand *end = c->operands + c->n_operands;
    for (int64_t done = 0, size; done < count; done += size) {
        size = count - done < BLOCK ? count - done : BLOCK;
        TP_TRY(tp_result_read_status(c->result, first + done, size, c->outcomes, err));
        for (const operand *x = c->operands; x < end; x++)
            TP_TRY(tp_result_read(c->result, &c->result->columns[x->column], first + done, size, x->values, err));
        for (int64_t i = 0; i < size; i += TP_LANES) {
            for (const operand *x = c->operands; x < end; x++)
                memcpy(&c->frame[x->slot], x->values + i, sizeof(tp_pack));
            tp_run(c->program, c->frame);
            for (int l = 0; l < TP_LANES && i + l < size; l++)
                values[done + i + l] = c->outcomes[i + l] == TP_ROW_OK ? found->lane[l] : NAN;
        }
    }
    return TP_OK;
}
