#include "expr/native/native.h"

#include "base/arena.h"
#include "expr/native/block.h"
#include "kernels/program/program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Programs beyond this many instructions in all are interpreted: each takes some 50 bytes of code. */
enum { MOST_INSTRUCTIONS = 1 << 20 };
/* A loop of about this many instructions stays in the cache of decoded ones. */
enum { LONGEST_LOOP = 200 };
/* A chain of results that takes longer than the second is cut at the first [cycles]. */
enum { SHORT_CHAIN = 90, LONG_CHAIN = 160 };

static const tp_target *const targets[TP_ISA_COUNT] = {
    [TP_ISA_AVX2] = &tp_avx2_target, [TP_ISA_AVX512] = &tp_avx512_target, [TP_ISA_NEON] = &tp_neon_target};

/* A region whose code follows the program's end: its instructions, the jump to it, and where it goes back to. */
typedef struct aside {
    int first, end;
    size_t jump, back;
} aside;

typedef struct translator {
    const tp_target *target;
    tp_assembler as;
    tp_block_writer blocks;
    const tp_function_kernels *functions;
    bool is_large;
    int n_asides;
    aside *asides;
    /* By instruction. */
    bool *is_target;
    size_t *starts, (*jumps)[2];
} translator;

static void write_skip_test(translator *t, int32_t mask) {
    t->target->test(&t->as, mask, t->as.part_bytes ? t->as.part_bytes : (int)sizeof(tp_pack));
}

/* Idle parts hold rubbish. So a region that no loop holds, and whose parts therefore cannot skip it one by one, gets a
 * second test, which is slower and of the live parts alone. */
static void write_skip(translator *t, int32_t mask, size_t jumps[2]) {
    write_skip_test(t, mask);
    jumps[0] = t->target->jump(&t->as, TP_IF_ZERO);
    if (t->as.part_bytes || tp_part_bytes(&t->blocks) == (int)sizeof(tp_pack)) return;
    t->target->test_idle(&t->as);
    size_t if_full = t->target->jump(&t->as, TP_IF_ZERO);
    t->target->test_live(&t->as, mask, tp_part_bytes(&t->blocks));
    jumps[1] = t->target->jump(&t->as, TP_IF_ZERO);
    t->target->aim(&t->as, if_full, t->as.size);
}

static void write_function(translator *t, const tp_code *code, const tp_instruction *in) {
    const int32_t slots[] = {in->result, in->arg[0], in->arg[1], in->arg[2]};
    uintptr_t function = in->op == TP_OP_CALL     ? (uintptr_t)t->functions->call
                         : in->op == TP_DO_SINCOS ? (uintptr_t)t->functions->sincos
                                                  : (uintptr_t)t->functions->of_packs[in->op];
    t->target->call(&t->as, function, slots, in->op == TP_OP_CALL ? code->functions[in->target] : NULL);
}

static int block_length(const translator *t, const tp_code *code, int first) {
    int end = first + 1;
    while (end < code->count && !t->is_target[end] && !tp_is_jump(code->instructions[end].op) &&
           !tp_is_function(code->instructions[end].op))
        end++;
    return end - first;
}

/* Gives the number of instructions written. */
static int write_next(translator *t, const tp_code *code, int index) {
    const tp_instruction *in = &code->instructions[index];
    t->starts[index] = t->as.size;
    tp_label(&t->as);
    if (tp_is_function(in->op)) {
        write_function(t, code, in);
    } else if (tp_is_jump(in->op)) {
        if (in->op == TP_DO_SKIP)
            write_skip(t, in->arg[0], t->jumps[index]);
        else
            t->jumps[index][0] = t->target->jump(&t->as, TP_ALWAYS);
        t->is_target[in->target] = true;
    } else {
        int length = block_length(t, code, index);
        tp_write_block(&t->blocks, in, length);
        return length;
    }
    return 1;
}

static void aim_jumps(translator *t, const tp_code *code, int first, int end) {
    t->starts[end] = t->as.size;
    for (int i = first; i < end; i++)
        for (int k = 0; k < 2 && t->jumps[i][k]; k++) {
            t->target->aim(&t->as, t->jumps[i][k], t->starts[code->instructions[i].target]);
            t->jumps[i][k] = 0;
        }
}

/* The end of the region that starts at `first`; or `first` if none does, or it calls a function on whole packs. */
static int end_of_plain_region(const tp_code *code, int first) {
    const tp_instruction *in = code->instructions;
    if (in[first].op != TP_DO_SKIP) return first;
    int end = in[in[first].target - 1].op == TP_DO_JUMP ? in[in[first].target - 1].target : in[first].target;
    for (int i = first; i < end; i++)
        if (tp_is_function(in[i].op)) return first;
    return end;
}

/* When the instruction `index` is done [cycles], given that of each from `first` on. */
static int finish_of(const tp_code *code, int first, int index, const int *finishes) {
    const tp_instruction *in = &code->instructions[index];
    int start = 0;
    for (int k = 0; k < in->count; k++) {
        int source = index - 1;
        while (source >= first && code->instructions[source].result != in->arg[k]) source--;
        if (source >= first && finishes[source - first] > start) start = finishes[source - first];
    }
    return start + (in->op == TP_OP_SQRT ? 20 : in->op == TP_OP_DIV ? 13 : 4);
}

/* The processor overlaps the parts of a short loop, but waits out a long chain of results in each. So a run without
 * jumps that is mostly such a chain is cut. Gives where, or `end`. */
static int end_of_chain(const translator *t, const tp_code *code, int first, int end) {
    int finishes[LONGEST_LOOP], run = first, cut = end, longest = 0;
    for (int i = first; i < end && i - first < LONGEST_LOOP && t->blocks.ways == 1; i++) {
        if (tp_is_jump(code->instructions[i].op)) {
            run = end_of_plain_region(code, i);
            i = run - 1;
            longest = 0;
            cut = end;
            continue;
        }
        int finish = finishes[i - run] = finish_of(code, run, i, finishes);
        if (finish > longest) longest = finish;
        if (longest > SHORT_CHAIN && cut == end) cut = i + 1;
        if (longest > LONG_CHAIN) return longest > i - run ? cut : end;
    }
    return end;
}

/* The end of what one loop over the parts can take from `first` on, which is `first` if nothing. Long loops keep a
 * part's numbers in the cache, but a large program's code would then be fetched again for each part. */
static int end_of_loop(const translator *t, const tp_code *code, int first) {
    if (t->is_large) return end_of_plain_region(code, first);
    int end = first;
    while (tp_part_bytes(&t->blocks) < (int)sizeof(tp_pack) && end < code->count && end - first < LONGEST_LOOP &&
           (end == first || !t->is_target[end])) {
        int op = code->instructions[end].op;
        int next = tp_is_jump(op) || tp_is_function(op) ? end_of_plain_region(code, end) : end + 1;
        if (next == end) break;
        end = next;
    }
    return end_of_chain(t, code, first, end);
}

/* Runs these instructions for one part of the lanes after another, so that each skips what only the others need. */
static void write_loop(translator *t, const tp_code *code, int first, int end) {
    size_t top = tp_begin_parts(&t->blocks);
    for (int i = first; i < end;) i += write_next(t, code, i);
    aim_jumps(t, code, first, end);
    tp_end_parts(&t->blocks, top);
}

/* Most regions of a large program are skipped. With their code set aside, their tests are fetched together. */
static void write_in_parts(translator *t, const tp_code *code, int first, int end) {
    size_t start = t->as.size;
    bool is_region = code->instructions[first].op == TP_DO_SKIP && code->instructions[first].target == end;
    tp_label(&t->as);
    t->is_target[end] = true; /* no block runs past it */
    if (is_region) write_skip_test(t, code->instructions[first].arg[0]);
    size_t jump = is_region ? t->target->jump(&t->as, t->is_large ? TP_IF_NOT_ZERO : TP_IF_ZERO) : 0;
    if (is_region && t->is_large) {
        t->asides[t->n_asides++] = (aside){first, end, jump, t->as.size};
    } else {
        write_loop(t, code, first, end);
        if (jump) t->target->aim(&t->as, jump, t->as.size);
    }
    t->starts[first] = start;
}

static void write_asides(translator *t, const tp_code *code) {
    for (const aside *a = t->asides; a < t->asides + t->n_asides; a++) {
        t->target->aim(&t->as, a->jump, t->as.size);
        tp_label(&t->as);
        write_loop(t, code, a->first, a->end);
        t->target->aim(&t->as, t->target->jump(&t->as, TP_ALWAYS), a->back);
    }
    t->n_asides = 0;
}

/* Gives the offset of the entry point, which is never 0. */
static size_t write_program(translator *t, const tp_code *code) {
    size_t entry = t->target->enter(&t->as, code->constants);
    t->as.first_local = code->first_local;
    t->as.n_local = t->is_large ? code->n_local : 0; /* else a loop may end anywhere */
    memset(t->is_target, 0, (size_t)code->count + 1);
    for (int i = 0; i < code->count;) {
        int end = end_of_loop(t, code, i);
        if (end > i) write_in_parts(t, code, i, end);
        i = end > i ? end : i + write_next(t, code, i);
    }
    aim_jumps(t, code, 0, code->count);
    t->target->leave(&t->as);
    write_asides(t, code);
    return entry;
}

static bool prepare(translator *t, int longest, int slots, int constants, tp_arena *arena) {
    tp_place_note *notes = TP_TAKE(arena, tp_place_note, constants + slots);
    t->is_target = TP_TAKE(arena, bool, longest + 1);
    t->starts = TP_TAKE(arena, size_t, longest + 1);
    t->jumps = tp_arena_take(arena, (size_t)longest, sizeof *t->jumps);
    t->asides = TP_TAKE(arena, aside, t->is_large ? longest / 2 : 0);
    t->blocks.outlooks = TP_TAKE(arena, tp_outlook, longest);
    if (arena->failed) return false;
    t->blocks.target = t->target;
    t->blocks.as = &t->as;
    t->blocks.notes = notes + constants;
    t->blocks.ways = t->is_large ? t->target->large_ways : t->target->ways;
    return true;
}

/* The pages are writable, then executable, and never both. */
static tp_native map_code(const tp_assembler *as) {
    if (as->failed || !as->size) return (tp_native){0};
    void *memory = mmap(NULL, as->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return (tp_native){0};
    memcpy(memory, as->bytes, as->size);
    __builtin___clear_cache(memory, (char *)memory + as->size);
    if (mprotect(memory, as->size, PROT_READ | PROT_EXEC) == 0) return (tp_native){memory, as->size};
    munmap(memory, as->size);
    return (tp_native){0};
}

static bool is_wanted(tp_isa isa) {
    const char *setting = getenv("TIPPE_NATIVE");
    return targets[isa] && !(setting && strcmp(setting, "0") == 0);
}

tp_native tp_native_install(tp_code *const *codes, int count, tp_isa isa, int slots, int constants) {
    if (!is_wanted(isa)) return (tp_native){0};
    int longest = 0, allowance = MOST_INSTRUCTIONS;
    for (int i = 0; i < count; i++)
        if (codes[i]->count > longest && codes[i]->count <= allowance) longest = codes[i]->count;
    translator t = {.target = targets[isa],
                    .as.wide = isa == TP_ISA_AVX512,
                    .functions = TP_KERNELS(tp_functions, isa),
                    .is_large = longest > TP_LARGE_PROGRAM};
    tp_arena arena = {0};
    size_t *entries = TP_TAKE(&arena, size_t, count);
    tp_native native = {0};
    if (entries && prepare(&t, longest, slots, constants, &arena)) {
        for (int i = 0; i < count; i++) {
            if (codes[i]->count > allowance) continue;
            allowance -= codes[i]->count;
            entries[i] = write_program(&t, codes[i]);
        }
        native = map_code(&t.as);
        for (int i = 0; native.memory && i < count; i++)
            if (entries[i])
                codes[i]->program.run = (void (*)(const tp_program *, tp_pack *))((char *)native.memory + entries[i]);
    }
    free(t.as.bytes);
    tp_arena_free(&arena);
    return native;
}

void tp_native_release(tp_native native) {
    if (native.memory) munmap(native.memory, native.size);
}
