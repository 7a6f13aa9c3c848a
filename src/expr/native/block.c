#include "expr/native/block.h"

#include "expr/native/registers.h"

static void look_ahead(const tp_block_writer *writer, const tp_instruction *instructions, int count) {
    tp_place_note *notes = writer->notes;
    for (int i = count - 1; i >= 0; i--) {
        const tp_instruction *in = &instructions[i];
        tp_outlook *outlook = &writer->outlooks[i];
        *outlook = (tp_outlook){.result = notes[in->result].next_use, .escapes = !notes[in->result].dies};
        notes[in->result] = (tp_place_note){0};
        for (int k = 0; k < in->count; k++) outlook->arg[k] = notes[in->arg[k]].next_use;
        for (int k = 0; k < in->count; k++) {
            notes[in->arg[k]].next_use = i;
            notes[in->arg[k]].dies |= in->spent >> k & 1;
        }
    }
    for (int i = 0; i < count; i++)
        for (int k = 0; k < instructions[i].count; k++) notes[instructions[i].arg[k]] = (tp_place_note){0};
}

static void write_instruction(tp_block *b, const tp_instruction *in, const tp_outlook *outlook) {
    tp_source args[3] = {{0}};
    for (int k = 0; k < in->count; k++) {
        args[k] = (tp_source){.place = in->arg[k], .next_use = outlook->arg[k]};
        tp_find_source(b, &args[k]);
    }
    if (in->op == TP_DO_MOVE && !outlook->result) {
        tp_load_source(b, &args[0]);
        tp_save_source(b, in->result, args[0]);
    } else {
        int g = in->op == TP_DO_MOVE ? tp_writable_copy(b, args[0]) : b->target->operate(b, in->op, args);
        b->groups[g] = (tp_register_group){in->result, outlook->result, .unsaved = !outlook->escapes};
        if (outlook->escapes) tp_save_source(b, in->result, (tp_source){.place = in->result, .group = g});
    }
    tp_unpin_groups(b);
}

int tp_part_bytes(const tp_block_writer *writer) { return writer->ways * writer->target->register_bytes; }

size_t tp_begin_parts(tp_block_writer *writer) {
    size_t top = writer->target->first_part(writer->as, tp_part_bytes(writer));
    writer->as->part_bytes = tp_part_bytes(writer);
    tp_label(writer->as);
    return top;
}

void tp_end_parts(tp_block_writer *writer, size_t top) {
    const tp_target *target = writer->target;
    writer->as->part_bytes = 0;
    target->next_part(writer->as);
    target->aim(writer->as, target->jump(writer->as, TP_IF_NOT_ZERO), top);
}

void tp_write_block(tp_block_writer *writer, const tp_instruction *instructions, int count) {
    bool loops = !writer->as->part_bytes && tp_part_bytes(writer) < (int)sizeof(tp_pack);
    size_t top = loops ? tp_begin_parts(writer) : 0;
    tp_block b = {.target = writer->target,
                  .as = writer->as,
                  .ways = writer->ways,
                  .group_count = writer->target->registers / writer->ways};
    look_ahead(writer, instructions, count);
    for (; b.now < count; b.now++) write_instruction(&b, &instructions[b.now], &writer->outlooks[b.now]);
    if (loops) tp_end_parts(writer, top);
}
