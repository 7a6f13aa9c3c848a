/* Compiled programs against direct evaluation, interpreted and native, on every instruction set. */
#include "expr/compile.h"
#include "expr/scalar.h"
#include "kernels/program/program.h"
#include "plan/live_lanes.h"
#include "tests/expr/support.h"

#include <stdlib.h>

enum { ROW_SLOTS = 4, STEP_SLOTS = 10, MASK_SLOTS = 4, SLOTS = ROW_SLOTS + STEP_SLOTS + MASK_SLOTS, MOST_TERMS = 1500 };

/* An expression, and its value in each lane, worked out apart from the graph and its folding. */
typedef struct term {
    tp_expr expr;
    double lane[TP_LANES];
} term;

typedef struct pool {
    term items[MOST_TERMS];
    int count;
} pool;

typedef struct fixture {
    tp_graph *graph;
    tp_compiler *compiler;
    uint64_t seed;
    int first_slot;
    pool numbers, masks;
} fixture;

static fixture *start(tp_isa isa, uint64_t seed) {
    fixture *f = calloc(1, sizeof *f);
    assert_non_null(f);
    f->graph = tp_graph_create();
    f->compiler = tp_compiler_create(f->graph, isa);
    f->seed = seed;
    return f;
}

static tp_pack *finish(fixture *f) {
    tp_error err;
    if (tp_compiler_finish(f->compiler, &err) != TP_OK) fail_msg("%s", err.message);
    return tp_frame_create(f->compiler);
}

static void release(fixture *f, tp_pack *frame) {
    free(frame);
    tp_compiler_destroy(f->compiler);
    tp_graph_destroy(f->graph);
    free(f);
}

static double any_number(uint64_t *seed) {
    static const double special[] = {0, -0.0, 1, -1, 2, 0.5, -4, INFINITY, -INFINITY, NAN};
    return below(seed, 8) ? uniform(seed, -3, 3) : special[below(seed, TP_COUNT(special))];
}

static void add_leaves(fixture *f) {
    for (int slot = 0; slot < SLOTS; slot++) {
        bool is_mask = slot >= ROW_SLOTS + STEP_SLOTS;
        term *t = is_mask ? &f->masks.items[f->masks.count++] : &f->numbers.items[f->numbers.count++];
        t->expr = tp_slot(f->compiler, f->first_slot + slot, slot < ROW_SLOTS ? TP_PER_ROW : TP_PER_STEP);
        int lone_lane = below(&f->seed, 2 * TP_LANES); /* half the masks hold nowhere */
        for (int i = 0; i < TP_LANES; i++) t->lane[i] = is_mask ? tp_scalar_mask(i == lone_lane) : any_number(&f->seed);
    }
    static const double constants[] = {0, -0.0, 1, -1, 0.25, -2.7, 9.3};
    for (int k = 0; k < TP_COUNT(constants); k++) {
        term *t = &f->numbers.items[f->numbers.count++];
        t->expr = tp_constant(f->graph, constants[k]);
        for (int i = 0; i < TP_LANES; i++) t->lane[i] = constants[k];
    }
}

/* Half the time a recent term, which makes deep expressions. */
static const term *pick(fixture *f, const pool *from) {
    int reach = below(&f->seed, 2) && from->count > 4 ? 4 : from->count;
    return &from->items[from->count - 1 - below(&f->seed, reach)];
}

static int argument_count(tp_op op) {
    if (op == TP_OP_FMA || op == TP_OP_SELECT || op == TP_OP_WHEN || op == TP_OP_CALL) return 3;
    if (op == TP_OP_POW || op == TP_OP_ROUGH_POW || op == TP_OP_ATAN2) return 2;
    return op >= TP_OP_NOT || (op >= TP_OP_NEG && op <= TP_OP_FLOOR) ? 1 : 2;
}

static double called(double a, double b, double c) { return a - 2 * b + 3 * c; }

static void add_term(fixture *f, int variety) {
    static const tp_op common[] = {TP_OP_ADD, TP_OP_MUL, TP_OP_FMA, TP_OP_SUB, TP_OP_NEG,
                                   TP_OP_FMA, TP_OP_SIN, TP_OP_COS, TP_OP_WHEN};
    tp_op op = below(&f->seed, 4) < variety ? (tp_op)(TP_OP_ADD + below(&f->seed, TP_OP_COUNT - TP_OP_ADD))
                                            : common[below(&f->seed, TP_COUNT(common) - 3 * !variety)];
    if (op == TP_OP_PIECE || op == TP_OP_PART) return; /* they need a table */
    bool logical = op >= TP_OP_AND && op <= TP_OP_NOT, choice = op == TP_OP_SELECT || op == TP_OP_WHEN;
    bool of_masks = logical || (choice && !below(&f->seed, 8));
    const term *arg[3];
    tp_expr expr[3] = {NULL};
    for (int k = 0; k < 3; k++) arg[k] = pick(f, of_masks || (choice && k == 0) ? &f->masks : &f->numbers);
    if (op == TP_OP_SIN || op == TP_OP_COS)
        arg[0] = &f->numbers.items[f->numbers.count / 16 * 16 - 8]; /* to pair them */
    for (int k = 0; k < 3; k++) expr[k] = k < argument_count(op) ? arg[k]->expr : NULL;
    if (op == TP_OP_POW && tp_is_constant(arg[1]->expr)) return; /* products, which round otherwise */

    pool *to = of_masks || (op >= TP_OP_LT && op <= TP_OP_NE) ? &f->masks : &f->numbers;
    term *t = &to->items[to->count++];
    t->expr = op == TP_OP_CALL ? tp_call(called, expr[0], expr[1], expr[2]) : tp_apply(op, expr[0], expr[1], expr[2]);
    for (int i = 0; i < TP_LANES; i++) {
        double a = arg[0]->lane[i], b = arg[1]->lane[i], c = arg[2]->lane[i];
        t->lane[i] = op == TP_OP_CALL ? called(a, b, c) : tp_scalar_apply(op, a, b, c);
    }
}

static const term *leaf(const fixture *f, int slot) {
    return slot < ROW_SLOTS + STEP_SLOTS ? &f->numbers.items[slot] : &f->masks.items[slot - ROW_SLOTS - STEP_SLOTS];
}

/* Has each odd mask imply the one before it. */
static void nest_masks(fixture *f) {
    for (int k = 0; k < MASK_SLOTS; k += 2) {
        term *outer = &f->masks.items[k], *inner = outer + 1;
        tp_nest_masks(f->compiler, inner->expr, outer->expr);
        for (int i = 0; i < TP_LANES; i++)
            if (inner->lane[i] != 0) outer->lane[i] = inner->lane[i];
    }
}

static const term *add_nested_choice(fixture *f, const term *otherwise) {
    const term *outer = &f->masks.items[below(&f->seed, MASK_SLOTS) & ~1], *inner = outer + 1,
               *value = pick(f, &f->numbers);
    term *t = &f->numbers.items[f->numbers.count++];
    t->expr = tp_when(outer->expr, tp_when(inner->expr, value->expr, otherwise->expr), otherwise->expr);
    for (int i = 0; i < TP_LANES; i++) t->lane[i] = (inner->lane[i] != 0 ? value : otherwise)->lane[i];
    return t;
}

/* It never runs, but has all programs translated as those of a large study are. */
static void add_large_program(fixture *f) {
    tp_expr x = leaf(f, ROW_SLOTS)->expr, sum = x;
    for (int i = 0; i < 2100; i++) sum = tp_fma(sum, sum, x);
    tp_assign(tp_program_begin(f->compiler), f->first_slot + ROW_SLOTS, sum);
}

static tp_lane_set some_lanes(fixture *f) {
    tp_lane_set lanes = 0;
    for (int k = below(&f->seed, 12); k >= 0; k--) lanes |= (tp_lane_set)1 << below(&f->seed, TP_LANES);
    return lanes;
}

/* Sets a row up in one frame, loads it into another that holds rubbish, and runs a step that overwrites its inputs. */
static void check_random_program(tp_isa isa, int seed) {
    fixture *f = start(isa, (uint64_t)seed * 7919);
    f->first_slot = tp_reserve(f->compiler, SLOTS);
    add_leaves(f);
    bool nests = seed % 4 == 1 || seed % 14 == 0;
    if (nests) nest_masks(f);
    for (int i = below(&f->seed, seed % 10 ? 120 : MOST_TERMS - 40); i > 0; i--) {
        if (nests && !below(&f->seed, 5))
            add_nested_choice(f, pick(f, &f->numbers));
        else
            add_term(f, seed % 3);
    }
    tp_program *step = tp_program_begin(f->compiler);
    const term *expected[SLOTS];
    for (int slot = ROW_SLOTS; slot < SLOTS; slot++) {
        expected[slot] = pick(f, slot < ROW_SLOTS + STEP_SLOTS ? &f->numbers : &f->masks);
        if (nests && slot < ROW_SLOTS + STEP_SLOTS && below(&f->seed, 2))
            expected[slot] = add_nested_choice(f, leaf(f, slot));
        tp_assign(step, f->first_slot + slot, expected[slot]->expr);
    }
    if (seed % 7 == 0) add_large_program(f);
    tp_pack *first = finish(f), *frame = tp_frame_create(f->compiler);
    memset(frame, 0x5a, sizeof *frame * (size_t)tp_frame_size(f->compiler));
    for (int slot = 0; slot < SLOTS; slot++)
        memcpy(&(slot < ROW_SLOTS ? first : frame)[f->first_slot + slot], leaf(f, slot)->lane, sizeof *frame);
    tp_run(tp_setup_program(f->compiler), first);
    int count;
    const int *loads = tp_load_slots(f->compiler, &count);
    for (int i = 0; i < count; i++) frame[loads[i]] = first[loads[i]];
    tp_lane_set live = seed % 5 < 3 ? TP_ALL_LANES : some_lanes(f);
    tp_run_lanes(step, frame, live);

    for (int slot = ROW_SLOTS; slot < SLOTS; slot++) {
        const tp_pack *found = &frame[f->first_slot + slot];
        TP_EACH_LANE (i, live) {
            double got = found->lane[i], wanted = expected[slot]->lane[i];
            if (!same_bits(got, wanted))
                fail_msg("%s, seed %d: slot %d has %a for %a", tp_isa_name(isa), seed, slot, got, wanted);
            if (slot >= ROW_SLOTS + STEP_SLOTS) assert_int_equal(found->bits[i], wanted != 0 ? -1 : 0);
        }
    }
    free(first);
    release(f, frame);
}

static void random_programs_give_the_bits_of_direct_evaluation(void **state) {
    (void)state;
    for (int native = 0; native < 2; native++) {
        setenv("TIPPE_NATIVE", native ? "1" : "0", 1);
        EACH_ISA(isa) for (int seed = 0; seed < 400; seed++) check_random_program(isa, seed);
    }
}

static int count_of(const tp_program *program, int op) {
    const tp_code *code = (const tp_code *)program;
    int count = 0;
    for (int i = 0; i < code->count; i++) count += code->instructions[i].op == op;
    return count;
}

static int calls_made;
static double counted(double a, double b, double c) {
    calls_made++;
    return a + b + c;
}

static tp_isa widest(void) {
    tp_isa isa;
    assert_int_equal(tp_isa_choose(&isa, NULL), TP_OK);
    return isa;
}

/* Each contact adds its force to one body and takes it from the next. */
static void an_open_contact_costs_one_test(void **state) {
    (void)state;
    enum { BODIES = 5, CONTACTS = 2000, CLOSED = 1234 };
    fixture *f = start(widest(), 0);
    int x = tp_reserve(f->compiler, 1), totals = tp_reserve(f->compiler, BODIES);
    int closed = tp_reserve(f->compiler, CONTACTS);
    tp_expr total[BODIES], position = tp_slot(f->compiler, x, TP_PER_STEP);
    for (int body = 0; body < BODIES; body++) total[body] = tp_offset(position, body + 1);
    for (int c = 0; c < CONTACTS; c++) {
        tp_expr mask = tp_slot(f->compiler, closed + c, TP_PER_STEP);
        tp_expr force = tp_call(counted, position, tp_like(position, c), NULL);
        tp_expr *first = &total[c % BODIES], *second = &total[(c + 1) % BODIES];
        *first = tp_when(mask, tp_add(*first, force), *first);
        *second = tp_when(mask, tp_sub(*second, force), *second);
    }
    tp_program *step = tp_program_begin(f->compiler);
    for (int body = 0; body < BODIES; body++) tp_assign(step, totals + body, total[body]);
    tp_pack *frame = finish(f);
    assert_int_equal(count_of(step, TP_DO_SKIP), CONTACTS);
    assert_true(count_of(step, TP_DO_JUMP) <= BODIES);
    assert_true(tp_frame_size(f->compiler) <= closed + CONTACTS + BODIES + 4);

    frame[closed + CLOSED].bits[TP_LANES - 1] = -1;
    calls_made = 0;
    tp_run(step, frame);
    assert_int_equal(calls_made, TP_LANES);
    assert_true(frame[totals + 4].lane[TP_LANES - 1] == 5 + CLOSED && frame[totals].lane[TP_LANES - 1] == 1 - CLOSED);
    assert_true(frame[totals + 4].lane[0] == 5 && frame[totals].lane[0] == 1);
    release(f, frame);
}

/* No part is wider than 8 lanes, but for the whole pack of a small AVX-512 program. */
static void idle_registers_cost_nothing(void **state) {
    (void)state;
    enum { LIVE = 13, IDLE = 30 };
    for (int native = 0; native < 2; native++) {
        setenv("TIPPE_NATIVE", native ? "1" : "0", 1);
        EACH_ISA(isa) {
            if (native && isa == TP_ISA_AVX512) continue;
            fixture *f = start(isa, 0);
            int x = tp_reserve(f->compiler, 3), mask = x + 1, y = x + 2;
            tp_expr own = tp_slot(f->compiler, x, TP_PER_STEP), call = tp_call(counted, own, own, own);
            tp_program *step = tp_program_begin(f->compiler);
            tp_assign(step, y, tp_offset(tp_when(tp_slot(f->compiler, mask, TP_PER_STEP), call, own), 1));
            tp_pack *frame = finish(f);
            frame[x].lane[LIVE] = 2;
            frame[mask].bits[IDLE] = -1;
            for (int is_on = 0; is_on < 2; is_on++) {
                frame[mask].bits[LIVE] = -is_on;
                calls_made = 0;
                tp_run_lanes(step, frame, 1 << LIVE);
                assert_int_equal(calls_made, is_on);
                assert_true(frame[y].lane[LIVE] == (is_on ? 7 : 3) && frame[y].lane[IDLE] == 0);
            }
            release(f, frame);
        }
    }
}

static void what_varies_per_row_is_worked_out_once(void **state) {
    (void)state;
    fixture *f = start(widest(), 0);
    int k = tp_reserve(f->compiler, 4), unused = k + 1, gain = k + 2, x = k + 3;
    tp_expr stiffness = tp_slot(f->compiler, k, TP_PER_ROW), position = tp_slot(f->compiler, x, TP_PER_STEP);
    tp_assign(tp_setup_program(f->compiler), x, tp_like(position, 12));
    tp_program *step = tp_program_begin(f->compiler);
    tp_assign(step, x, tp_slot(f->compiler, unused, TP_PER_ROW));
    tp_assign(step, x, tp_mul(tp_div(position, tp_sqrt(stiffness)), tp_slot(f->compiler, gain, TP_PER_ROW)));
    tp_pack *frame = finish(f);
    assert_int_equal(step->operations, 2);
    const int wanted[] = {gain, x, x + 1};
    int count;
    assert_memory_equal(tp_load_slots(f->compiler, &count), wanted, sizeof wanted);
    assert_int_equal(count, 3);
    assert_memory_equal(tp_read_slots(step, &count), wanted, sizeof wanted);
    assert_int_equal(count, 3);

    frame[k].lane[3] = 16;
    frame[gain].lane[3] = 5;
    tp_run(tp_setup_program(f->compiler), frame);
    tp_run(step, frame);
    assert_true(frame[x].lane[3] == 15);
    release(f, frame);
}

static void depth_is_no_limit(void **state) {
    (void)state;
    enum { DEPTH = 100000 };
    fixture *f = start(widest(), 0);
    int x = tp_reserve(f->compiler, 1);
    tp_expr position = tp_slot(f->compiler, x, TP_PER_STEP), sum = position;
    for (int i = 0; i < DEPTH; i++) sum = tp_when(tp_lt(position, tp_like(sum, i + 1)), tp_offset(sum, 1), position);
    tp_program *step = tp_program_begin(f->compiler);
    tp_assign(step, x, sum);
    tp_pack *frame = finish(f);
    tp_run(step, frame);
    assert_true(frame[x].lane[0] == DEPTH);
    release(f, frame);
}

/* An instruction's own offset reaches only so far into the frame and the constants. */
static void distance_is_no_limit(void **state) {
    (void)state;
    enum { TERMS = 1500, STRIDE = 47, LAST = TERMS * STRIDE };
    fixture *f = start(widest(), 0);
    int first = tp_reserve(f->compiler, LAST + 1);
    tp_expr last = tp_slot(f->compiler, LAST, TP_PER_STEP), sum = tp_call(called, last, last, last);
    for (int i = 0; i < TERMS; i++)
        sum = tp_fma(tp_slot(f->compiler, first + i * STRIDE, TP_PER_STEP), tp_like(last, i + 3), sum);
    tp_program *step = tp_program_begin(f->compiler);
    tp_assign(step, LAST, sum);
    tp_pack *frame = finish(f);
    double wanted = 2;
    frame[LAST].lane[TP_LANES - 1] = 1;
    for (int i = 0; i < TERMS; i++) wanted += (frame[first + i * STRIDE].lane[TP_LANES - 1] = i) * (i + 3);
    tp_run(step, frame);
    assert_true(frame[LAST].lane[TP_LANES - 1] == wanted);
    release(f, frame);
}

static void programs_are_machine_code_on_each_vector_instruction_set(void **state) {
    (void)state;
    setenv("TIPPE_NATIVE", "1", 1);
    EACH_ISA(isa) {
        fixture *f = start(isa, 0);
        int x = tp_reserve(f->compiler, 1);
        tp_program *step = tp_program_begin(f->compiler);
        tp_assign(step, x, tp_sqrt(tp_slot(f->compiler, x, TP_PER_STEP)));
        tp_pack *frame = finish(f);
        assert_int_equal(step->run == TP_KERNELS(tp_interpreter, isa)->run, isa == TP_ISA_GENERIC);
        release(f, frame);
    }
}

static void misuse_is_reported(void **state) {
    (void)state;
    const char *const causes[] = {"not reserved", "not a reserved slot", "per-step", "too large"};
    for (int i = 0; i < TP_COUNT(causes); i++) {
        fixture *f = start(TP_ISA_GENERIC, 0);
        int x = tp_reserve(f->compiler, i == 3 ? INT32_MAX : 2);
        tp_expr value = tp_input_node(f->graph, i == 1 ? TP_INPUT_TIME : TP_INPUT_SLOT, x, TP_PER_STEP);
        tp_assign(i == 2 ? tp_setup_program(f->compiler) : tp_program_begin(f->compiler), x + (i == 0 ? 2 : 1), value);
        tp_error err;
        assert_int_equal(tp_compiler_finish(f->compiler, &err), TP_ERR_INPUT);
        assert_non_null(strstr(err.message, causes[i]));
        release(f, NULL);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_programs_give_the_bits_of_direct_evaluation),
                                       cmocka_unit_test(an_open_contact_costs_one_test),
                                       cmocka_unit_test(idle_registers_cost_nothing),
                                       cmocka_unit_test(what_varies_per_row_is_worked_out_once),
                                       cmocka_unit_test(depth_is_no_limit),
                                       cmocka_unit_test(distance_is_no_limit),
                                       cmocka_unit_test(programs_are_machine_code_on_each_vector_instruction_set),
                                       cmocka_unit_test(misuse_is_reported)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
