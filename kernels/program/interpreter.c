#include "kernels/lanes/lanes.h"
#include "kernels/program/program.h"
#include "plan/live_lanes.h"

/* Register r of an operand is first[r step]; a constant's step is 0. */
typedef struct operand {
    const tp_real *first;
    size_t step;
} operand;

TP_INLINE operand operand_at(const tp_code *code, const tp_pack *frame, int32_t place) {
    if (place < 0) return (operand){(const tp_real *)code->constants[~place].lane, 0};
    return (operand){(const tp_real *)frame[place].lane, 1};
}

#define A (a.first[r * a.step])
#define B (b.first[r * b.step])
#define C (c.first[r * c.step])
#define CASE(op, expression)                                                                                           \
    case op:                                                                                                           \
        _Pragma("GCC unroll 8") for (int r = first; r < end; r++) TP_REAL(*result, r) = (tp_real)(expression);         \
        break

/* Over the registers from `first` up to `end`. */
TP_INLINE void run_over(const tp_program *program, tp_pack *frame, tp_lane_set lanes, int first, int end) {
    const tp_code *code = (const tp_code *)program;
    const tp_function_kernels *functions = &TP_ISA(tp_functions);
    for (const tp_instruction *next = code->instructions, *past = next + code->count; next < past;) {
        const tp_instruction *in = next++;
        tp_pack *result = &frame[in->result];
        operand a = operand_at(code, frame, in->arg[0]), b = operand_at(code, frame, in->arg[1]);
        operand c = operand_at(code, frame, in->arg[2]);
        switch (in->op) {
            CASE(TP_DO_MOVE, A);
            CASE(TP_OP_ADD, A + B);
            CASE(TP_OP_SUB, A - B);
            CASE(TP_OP_MUL, A * B);
            CASE(TP_OP_DIV, A / B);
            CASE(TP_OP_FMA, tp_vfma(A, B, C));
            CASE(TP_DO_FMSUB, tp_vfma(A, B, -C));
            CASE(TP_DO_FNMADD, tp_vfma(-A, B, C));
            CASE(TP_DO_FNMSUB, tp_vfma(-A, B, -C));
            CASE(TP_OP_NEG, -A);
            CASE(TP_OP_ABS, tp_vabs(A));
            CASE(TP_OP_SQRT, tp_vsqrt(A));
            CASE(TP_OP_FLOOR, tp_vfloor(A));
            CASE(TP_OP_MIN, tp_vmin(A, B));
            CASE(TP_OP_MAX, tp_vmax(A, B));
            CASE(TP_OP_LT, A < B);
            CASE(TP_OP_LE, A <= B);
            CASE(TP_OP_EQ, A == B);
            CASE(TP_OP_NE, (A < B) | (A > B));
            CASE(TP_OP_AND, (tp_mask)A & (tp_mask)B);
            CASE(TP_OP_OR, (tp_mask)A | (tp_mask)B);
            CASE(TP_OP_NOT, ~(tp_mask)A);
            CASE(TP_OP_SELECT, tp_vselect((tp_mask)A, B, C));
        case TP_DO_SKIP:
            if (!(tp_lanes_where(&frame[in->arg[0]]) & lanes)) next = &code->instructions[in->target];
            break;
        case TP_DO_JUMP: next = &code->instructions[in->target]; break;
        case TP_DO_SINCOS: functions->sincos(result, &frame[in->arg[0]], &frame[in->arg[1]], lanes); break;
        case TP_OP_CALL:
            functions->call(result, &frame[in->arg[0]], &frame[in->arg[1]], &frame[in->arg[2]],
                            code->functions[in->target], lanes);
            break;
        default: functions->of_packs[in->op](result, &frame[in->arg[0]], &frame[in->arg[1]], lanes);
        }
    }
}

static void run(const tp_program *program, tp_pack *frame) {
    tp_lane_set lanes = tp_live_lanes(frame);
    int first = __builtin_ctz(lanes) / TP_WIDTH, end = (31 - __builtin_clz(lanes)) / TP_WIDTH + 1;
    if (end - first == TP_REGISTERS)
        run_over(program, frame, lanes, 0, TP_REGISTERS);
    else
        run_over(program, frame, lanes, first, end);
}

const tp_interpreter_kernels TP_ISA(tp_interpreter) = {run};
