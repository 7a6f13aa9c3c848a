/* peak_share STUDY ROWS prints the core's peak rate of operations on doubles, the rate of a study's compiled programs,
 * the share of its rows' time that they take at that rate, and the lanes' occupancy. An FMA is one operation, and so is
 * a root or a tanh.
 */
#include "base/clock.h"
#include "engine/internal.h"
#include "kernels/program/program.h"
#include "study/study.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PROGRAMS = 256, SAMPLE_EVERY = 101, TIMED_RUNS = 8, RING = 4096 };

static struct {
    tp_isa isa;
    int count;
    tp_program *programs[MOST_PROGRAMS];
    tp_program originals[MOST_PROGRAMS];
    size_t frame_bytes;
    tp_pack *scratch;
    int64_t calls;
    double operations, seconds; /* of the sampled calls */
} spy;

tp_program *real_begin(tp_compiler *compiler) __asm__("__real_tp_program_begin");
tp_program *note_begin(tp_compiler *compiler) __asm__("__wrap_tp_program_begin");
tp_program *note_begin(tp_compiler *compiler) {
    if (spy.count == MOST_PROGRAMS) abort();
    return spy.programs[spy.count++] = real_begin(compiler);
}

/* Interprets one instruction at a time, to count those that no jump passes over. */
static int count_operations(const tp_code *code, tp_pack *frame) {
    int count = 0;
    for (int i = 0; i < code->count;) {
        tp_instruction *in = &code->instructions[i++];
        bool skips = in->op == TP_DO_SKIP;
        for (int lane = 0; skips && lane < TP_LANES; lane++) skips = !frame[in->arg[0]].bits[lane];
        if (skips || in->op == TP_DO_JUMP) i = in->target;
        if (tp_is_jump(in->op)) continue;
        tp_code one = *code;
        one.instructions = in;
        one.count = 1;
        TP_KERNELS(tp_interpreter, spy.isa)->run(&one.program, frame);
        count += in->op != TP_DO_MOVE;
    }
    return count;
}

static void run_and_sample(const tp_program *program, tp_pack *frame) {
    int k = 0;
    while (spy.programs[k] != program) k++;
    if (++spy.calls % SAMPLE_EVERY == 0) {
        memcpy(spy.scratch, frame, spy.frame_bytes);
        spy.operations += TP_LANES * count_operations((const tp_code *)program, spy.scratch);
        double start = tp_seconds();
        for (int i = 0; i < TIMED_RUNS; i++) spy.originals[k].run(program, spy.scratch);
        spy.seconds += (tp_seconds() - start) / TIMED_RUNS;
    }
    spy.originals[k].run(program, frame);
}

/* Twelve independent chains of the widest FMAs. */
static double peak_rate(void) {
#ifdef __AVX512F__
    enum { WIDTH = 8 };
#else
    enum { WIDTH = 4 };
#endif
    enum { CHAINS = 12, ROUNDS = 20000000 };
    typedef double real __attribute__((vector_size(8 * WIDTH)));
    real chains[CHAINS], half = (real){0} + 0.5;
    for (int j = 0; j < CHAINS; j++) chains[j] = half * (tp_seconds() + j);
    double start = tp_seconds(), sum = 0;
    for (int round = 0; round < ROUNDS; round++)
#pragma GCC unroll 12
        for (int j = 0; j < CHAINS; j++) chains[j] = chains[j] * half + half;
    for (int j = 0; j < CHAINS; j++) sum += chains[j][0];
    return sum > 0 ? (double)ROUNDS * CHAINS * WIDTH / (tp_seconds() - start) : NAN;
}

typedef struct ring {
    char *records;
    size_t bytes;
    int64_t next, end;
} ring;

/* Nothing reads the rows, so a slow one may share its record with a later one. */
static int claim(void *context, tp_row **rows, int most) {
    ring *r = context;
    int count = 0;
    for (; count < most && r->next < r->end; count++) {
        rows[count] = (tp_row *)(r->records + r->next % RING * r->bytes);
        rows[count]->index = r->next++;
    }
    return count;
}

static void discard(void *context, tp_row *const *rows, int count) { (void)context, (void)rows, (void)count; }

static double time_rows(const tp_plan *plan, tp_worker *worker) {
    ring r = {calloc(RING, tp_row_bytes(plan)), tp_row_bytes(plan), 0, plan->design.rows};
    double start = tp_seconds();
    if (!r.records || tp_worker_run(worker, &(tp_row_stream){.context = &r, .claim = claim, .finish = discard}, NULL))
        abort();
    free(r.records);
    return tp_seconds() - start;
}

int main(int argc, char **argv) {
    tp_plan *plan;
    tp_engine *engine;
    tp_worker *worker;
    if (argc != 3 || tp_isa_choose(&spy.isa, NULL) ||
        tp_plan_load(&(tp_source){.path = argv[1], .samples = strtol(argv[2], NULL, 10)}, &plan, NULL) ||
        tp_engine_create(plan, &(tp_engine_options){.isa = spy.isa, .refinement = 1}, &engine, NULL) ||
        tp_worker_create(engine, &worker, NULL))
        return 2;
    double seconds = time_rows(plan, worker);
    spy.scratch = tp_frame_create(engine->build.compiler);
    spy.frame_bytes = tp_frame_size(engine->build.compiler) * sizeof(tp_pack);
    for (int k = 0; k < spy.count; k++) {
        spy.originals[k] = *spy.programs[k];
        spy.programs[k]->run = run_and_sample;
    }
    time_rows(plan, worker);
    printf("%g %g %g %g\n", peak_rate(), spy.operations / spy.seconds, spy.seconds * SAMPLE_EVERY / seconds,
           tp_worker_occupancy(worker));
    return 0;
}
