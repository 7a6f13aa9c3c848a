#include "expr/listing.h"

#include "plan/instruction.h"

static const char *const names[TP_DO_COUNT] = {
    [TP_OP_ADD] = "add",     [TP_OP_SUB] = "sub",       [TP_OP_MUL] = "mul",       [TP_OP_DIV] = "div",
    [TP_OP_FMA] = "fma",     [TP_OP_NEG] = "neg",       [TP_OP_ABS] = "abs",       [TP_OP_SQRT] = "sqrt",
    [TP_OP_FLOOR] = "floor", [TP_OP_MIN] = "min",       [TP_OP_MAX] = "max",       [TP_OP_LT] = "lt",
    [TP_OP_LE] = "le",       [TP_OP_EQ] = "eq",         [TP_OP_NE] = "ne",         [TP_OP_AND] = "and",
    [TP_OP_OR] = "or",       [TP_OP_NOT] = "not",       [TP_OP_SELECT] = "select", [TP_OP_EXP] = "exp",
    [TP_OP_EXPM1] = "expm1", [TP_OP_LOG] = "log",       [TP_OP_LOG1P] = "log1p",   [TP_OP_LOG2] = "log2",
    [TP_OP_LOG10] = "log10", [TP_OP_ERF] = "erf",       [TP_OP_POW] = "pow",       [TP_OP_SIN] = "sin",
    [TP_OP_COS] = "cos",     [TP_OP_TAN] = "tan",       [TP_OP_ASIN] = "asin",     [TP_OP_ACOS] = "acos",
    [TP_OP_ATAN2] = "atan2", [TP_OP_TANH] = "tanh",     [TP_OP_CALL] = "call",     [TP_OP_ROUGH_POW] = "rough_pow",
    [TP_DO_FMSUB] = "fmsub", [TP_DO_FNMADD] = "fnmadd", [TP_DO_FNMSUB] = "fnmsub", [TP_DO_MOVE] = "move",
    [TP_DO_SKIP] = "skip",   [TP_DO_JUMP] = "jump",     [TP_DO_SINCOS] = "sincos", [TP_OP_PIECE] = "piece",
    [TP_OP_PART] = "part"};

void tp_program_list(const tp_program *program, FILE *to) {
    const tp_code *code = (const tp_code *)program;
    for (int i = 0; i < code->count; i++) {
        const tp_instruction *in = &code->instructions[i];
        fprintf(to, "%6d  ", i);
        if (in->op == TP_DO_SINCOS)
            fprintf(to, "s%d, s%d = ", in->result, in->arg[1]);
        else if (!tp_is_jump(in->op))
            fprintf(to, "s%d = ", in->result);
        fputs(names[in->op], to);
        for (int k = 0; k < in->count; k++) {
            if (in->arg[k] >= 0)
                fprintf(to, " s%d", in->arg[k]);
            else
                fprintf(to, " %.17g", code->constants[~in->arg[k]].lane[0]);
        }
        if (tp_is_jump(in->op)) fprintf(to, " -> %d", in->target);
        fputc('\n', to);
    }
}
