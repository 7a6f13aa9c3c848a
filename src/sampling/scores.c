#include "sampling/scores.h"

#include "expr/compile.h"
#include "sampling/normal.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FRAME = 160 };

struct tp_scores {
    tp_graph *graph;
    tp_compiler *compiler;
    const tp_program *to_score, *to_probability; /* each changes `slot` in place */
    int slot;
    tp_pack *frame;
};

static const tp_program *in_place(tp_scores *s, tp_expr value) {
    tp_program *program = tp_program_begin(s->compiler);
    tp_assign(program, s->slot, value);
    return program;
}

static tp_status compile(tp_scores *s, tp_isa isa, tp_error *err) {
    s->graph = tp_graph_create();
    s->compiler = s->graph ? tp_compiler_create(s->graph, isa) : NULL;
    if (!s->compiler) return tp_out_of_memory(err);
    s->slot = tp_reserve(s->compiler, 1);
    tp_expr x = tp_slot(s->compiler, s->slot, TP_PER_STEP);
    s->to_score = in_place(s, tp_normal_score(x, tp_sub(tp_like(x, 1), x)));
    tp_expr probability = tp_normal_tail(tp_neg(x));
    s->to_probability = in_place(s, tp_max(tp_like(x, 0x1p-1000), tp_min(tp_like(x, 1 - 0x1p-53), probability)));
    TP_TRY(tp_compiler_finish(s->compiler, err));
    s->frame = tp_frame_size(s->compiler) <= MAX_FRAME ? tp_frame_create(s->compiler) : NULL;
    return s->frame ? TP_OK : tp_out_of_memory(err);
}

tp_status tp_scores_create(tp_isa isa, tp_scores **scores, tp_error *err) {
    *scores = calloc(1, sizeof **scores);
    if (!*scores) return tp_out_of_memory(err);
    tp_status status = compile(*scores, isa, err);
    if (status == TP_OK) return TP_OK;
    tp_scores_destroy(*scores);
    *scores = NULL;
    return status;
}

void tp_scores_destroy(tp_scores *scores) {
    if (!scores) return;
    free(scores->frame);
    if (scores->compiler) tp_compiler_destroy(scores->compiler);
    if (scores->graph) tp_graph_destroy(scores->graph);
    free(scores);
}

static void transform(const tp_scores *s, const tp_program *program, int count, const int *which, tp_pack *packs) {
    tp_pack frame[MAX_FRAME];
    memcpy(frame, s->frame, (size_t)tp_frame_size(s->compiler) * sizeof(tp_pack));
    for (int k = 0; k < count; k++) {
        frame[s->slot] = packs[which[k]];
        tp_run(program, frame);
        packs[which[k]] = frame[s->slot];
    }
}

void tp_to_scores(const tp_scores *scores, int count, const int *which, tp_pack *packs) {
    transform(scores, scores->to_score, count, which, packs);
}

void tp_to_probabilities(const tp_scores *scores, int count, const int *which, tp_pack *packs) {
    transform(scores, scores->to_probability, count, which, packs);
}
