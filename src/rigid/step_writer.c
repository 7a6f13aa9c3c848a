#include "rigid/step_writer.h"

#include <string.h>

int tp_keep(tp_step_writer *writer, tp_program *program, tp_expr value) {
    tp_build *build = writer->build;
    if (value->id >= writer->n_kept) {
        int count = 2 * tp_graph_size(build->graph);
        struct tp_kept *kept = TP_TAKE(build->arena, struct tp_kept, count);
        if (!kept) return 0;
        if (writer->kept) memcpy(kept, writer->kept, (size_t)writer->n_kept * sizeof *kept);
        writer->kept = kept;
        writer->n_kept = count;
    }
    if (value->variation != TP_PER_STEP && !writer->batched) program = tp_setup_program(build->compiler);
    struct tp_kept *kept = &writer->kept[value->id];
    if (kept->program != program) {
        *kept = (struct tp_kept){program, tp_reserve(build->compiler, 1)};
        tp_assign(program, kept->slot, value);
    }
    return kept->slot;
}

int tp_keep_mask(tp_step_writer *writer, tp_program *program, tp_expr mask) {
    return tp_is_never(mask) ? -1 : tp_keep(writer, program, mask);
}

tp_expr tp_kept(tp_step_writer *writer, tp_program *program, tp_expr value) {
    return value->variation == TP_PER_STEP ? tp_read(writer, tp_keep(writer, program, value)) : value;
}

int tp_reserve_zeros(tp_step_writer *writer, int count) {
    tp_build *build = writer->build;
    int first = tp_reserve(build->compiler, count);
    for (int i = 0; i < count; i++)
        tp_assign(tp_setup_program(build->compiler), first + i, tp_constant(build->graph, 0));
    return first;
}
