/* The points that cost a step nothing but a test until they exist. step/listing.c reads what this writes. */
#include "rigid/equations/writer.h"

static void keep_open_gates(tp_step_writer *writer) {
    if (!writer->open_gates) return;
    tp_list_slots(writer, &writer->stepper->gates.open, tp_keep(writer, writer->fill, writer->open_gates), 1);
    writer->open_gates = NULL;
}

/* Has `fill` pass over a point's block and normal where the mask fails. */
static void gate(const tp_step_writer *writer, int index, tp_expr mask) {
    tp_compiler *compiler = writer->build->compiler;
    const tp_block *block = &writer->blocks[writer->stepper->n_bilateral + index];
    for (int k = 0; k < block->rows; k++) {
        for (int j = 0; j < block->width; j++) tp_gate_slots(compiler, block->g[k][j], 1, mask);
        tp_gate_slots(compiler, block->q[k], 1, mask);
        tp_gate_slots(compiler, block->correction[k], 1, mask);
        if (writer->stepper->bounces) tp_gate_slots(compiler, block->arriving[k], 1, mask);
    }
    tp_gate_slots(compiler, block->weight, 1, mask);
    if (block->rebound >= 0) tp_gate_slots(compiler, block->rebound, 1, mask);
    for (int k = 0; k < 3; k++) {
        tp_expr normal = writer->points[index].normal.at[k];
        if (normal->variation == TP_PER_STEP) tp_gate_slots(compiler, normal->input.index, 1, mask);
    }
}

/* What a group has added to a mask that may have been NULL. */
static tp_expr added_where(tp_expr mask, tp_expr now, tp_expr before) {
    return now ? tp_when(mask, now, before ? before : tp_boolean(mask->graph, false)) : NULL;
}

int tp_write_gated_points(tp_step_writer *writer, int first) {
    _Static_assert(TP_GATES_A_SLOT % TP_POINTS_A_TEST == 0, "a group's bits are in one slot");
    const tp_scene *scene = writer->scene;
    tp_stepper *stepper = writer->stepper;
    int bit = stepper->gates.blocks.count % TP_GATES_A_SLOT, end = first;
    if (!bit) keep_open_gates(writer);
    if (!writer->open_gates) writer->open_gates = tp_like(writer->h, 0);
    const tp_step_writer before = *writer;
    tp_expr any = tp_boolean(writer->build->graph, false);
    do {
        tp_expr exists = scene->points[end].touch.exists, open = writer->open_gates;
        tp_write_point(writer, end, &writer->blocks[stepper->n_bilateral + end]);
        gate(writer, end, exists);
        writer->open_gates = tp_when(exists, tp_offset(open, (double)((int64_t)1 << bit)), open);
        tp_list_slots(writer, &stepper->gates.blocks, stepper->n_bilateral + end++, 1);
        any = tp_or(any, exists);
    } while (++bit % TP_POINTS_A_TEST && end < scene->n_points && tp_is_gated(writer, &scene->points[end]));
    for (int i = first; i < end; i++) {
        if (any == scene->points[i].touch.exists) continue;
        gate(writer, i, any);
        tp_nest_masks(writer->build->compiler, scene->points[i].touch.exists, any);
    }
    writer->open_gates = tp_when(any, writer->open_gates, before.open_gates);
    writer->corrects = added_where(any, writer->corrects, before.corrects);
    for (int flag = 0; flag < TP_FLAGS; flag++)
        writer->gated_flags[flag] = added_where(any, writer->gated_flags[flag], before.gated_flags[flag]);
    return end - first;
}

void tp_end_gates(tp_step_writer *writer) {
    keep_open_gates(writer);
    for (int flag = 0; flag < TP_FLAGS; flag++)
        if (writer->gated_flags[flag]) tp_raise(writer, (tp_flag)flag, writer->gated_flags[flag]);
}
