/* Recursive descent, from the loosest binding to the tightest: or, and, not, comparisons, + -, * /, signs, powers.
 * After a complaint the cursor stands at an empty text, so that every rule returns at once. */
#include "expr/parse.h"

#include "base/spelling.h"
#include "expr/parse_functions.h"
#include "expr/parse_quantity.h"
#include "expr/unit_symbols.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct cursor {
    tp_parser *parser;
    const char *at;
    int depth;
    tp_operand_role role; /* of the next operand */
} cursor;

static const tp_dimension pure = {.certainty = TP_INFERRED};

static tp_operand give_up(cursor *c) {
    c->at = "";
    return (tp_operand){.expr = tp_constant(c->parser->graph, NAN)};
}

#define FAIL(c, at, ...) (tp_complain(&(c)->parser->error, at, __VA_ARGS__), give_up(c))

static bool accept(cursor *c, const char *token) {
    c->at = tp_past_spaces(c->at);
    if (!tp_starts_with(c->at, token)) return false;
    c->at += strlen(token);
    return true;
}

static tp_operand unexpected(cursor *c, const char *wanted) {
    static const char *const hints[][2] = {
        {"=", "to compare, write =="},
        {"&", "write 'and'"},
        {"|", "write 'or', or abs() for a size"},
        {"!", "write 'not'"},
        {"%", "write a remainder as mod(a, b); a share follows a number, as in 5%"},
        {"$", "it stands for a counter only in an entry that has 'repeat'"},
        {"#", "a comment needs a space before it"},
        {":", "a key needs a space after its colon, and a line of its own"},
        {"±", "a tolerance is a parameter with a distribution"},
        {"√", "write sqrt()"},
        {"½", "write a decimal, as in 1.5"},
        {"¼", "write a decimal, as in 1.25"},
        {"¾", "write a decimal, as in 1.75"},
        {"“", "quotes go around a whole value"},
        {"‘", "quotes go around a whole value"},
    };
    const char *at = c->at = tp_past_spaces(c->at);
    if (!*at) return FAIL(c, at, "the expression ends where it needs %s", wanted);
    for (int i = 0; i < TP_COUNT(hints); i++)
        if (tp_starts_with(at, hints[i][0])) return FAIL(c, at, "unexpected '%s'; %s", hints[i][0], hints[i][1]);
    return FAIL(c, at, "expected %s at '%.24s'", wanted, at);
}

/* After a whole expression, where `wanted` does not follow. */
static tp_operand unfinished(cursor *c, const char *wanted) {
    const char *at = c->at;
    if (at[0] == ',' && tp_is_digit(at[1]) && tp_is_digit(at[-1]))
        return FAIL(c, at, "a number has a decimal comma; write a point, as in 0.5, and no thousands separator");
    if (at[0] == ',') return FAIL(c, at, "unexpected comma; a vector or a list goes in [ ]");
    char word[TP_SYMBOL_BYTES];
    int length = 0;
    while (tp_unit_letter_length(at + length)) length += (int)tp_unit_letter_length(at + length);
    snprintf(word, sizeof word, "%.*s", length, at);
    if (*at != '%' && tp_find_unit(word, &(tp_unit_symbol){0}))
        return FAIL(c, at,
                    "expected %s at '%s'; a unit follows a number and has no spaces, as in 5 N*m or (a + b) * 1 %s",
                    wanted, word, word);
    return unexpected(c, wanted);
}

/* The dimension of values that are added, compared or chosen between. */
static tp_dimension common(cursor *c, const char *at, tp_dimension a, tp_dimension b) {
    if (!a.certainty || !b.certainty) {
        tp_dimension known = a.certainty ? a : b;
        if (tp_is_pure(known) && known.power[TP_ANGLE] == 0) return (tp_dimension){0};
        a = b = known;
    }
    tp_dimension whole = tp_is_share(a) ? b : a;
    if ((tp_is_share(a) || tp_is_share(b)) && (!tp_is_pure(whole) || whole.power[TP_ANGLE] != 0))
        return FAIL(c, at,
                    "a share is a plain number, and not yet a share of anything; multiply by it, as in R * (1 + 5%%)")
            .dimension;
    a.certainty = TP_INFERRED;
    if (tp_dimensions_agree(a, b)) return a;
    char first[TP_UNIT_TEXT_BYTES], second[TP_UNIT_TEXT_BYTES];
    if (!tp_is_pure(a) && !tp_is_pure(b))
        tp_complain(&c->parser->doubt, at, "this mixes a value in %s with one in %s", tp_dimension_text(a, first),
                    tp_dimension_text(b, second));
    return (tp_dimension){0};
}

static tp_operand disjunction(cursor *c);
static tp_operand signed_power(cursor *c);

static tp_operand nested(cursor *c, tp_operand (*rule)(cursor *)) {
    if (c->depth >= TP_MAX_EXPRESSION_DEPTH)
        return FAIL(c, c->at, "the expression is nested beyond the limit of %d; name some of its parts as parameters",
                    TP_MAX_EXPRESSION_DEPTH);
    c->depth++;
    tp_operand result = rule(c);
    c->depth--;
    return result;
}

static tp_operand quantity(cursor *c, tp_operand_role role) {
    tp_written_quantity found;
    if (!tp_scan_quantity(c->at, role, &c->parser->parameters, &found, &c->parser->error)) return give_up(c);
    c->at = found.end;
    return (tp_operand){tp_constant(c->parser->graph, found.value), found.dimension};
}

static tp_operand apply(cursor *c, const char *at, const tp_function *function, const tp_operand *x) {
    tp_expr arguments[3] = {x[0].expr, x[1].expr, x[2].expr};
    tp_operand result = {.dimension = pure};
    result.expr = function->build ? function->build(arguments) : tp_apply(function->op, x[0].expr, x[1].expr, NULL);
    switch (function->rule) {
    case TP_GIVES_NUMBER: break;
    case TP_GIVES_ANGLE: result.dimension.power[TP_ANGLE] = 1; break;
    case TP_GIVES_ROOT: result.dimension = tp_dimension_product(pure, x[0].dimension, 0.5); break;
    case TP_GIVES_SAME:
        result.dimension = common(c, at, x[0].dimension, x[function->arguments > 1].dimension);
        if (function->arguments > 2) result.dimension = common(c, at, result.dimension, x[2].dimension);
        break;
    case TP_GIVES_CHOICE: result.dimension = common(c, at, x[1].dimension, x[2].dimension); break;
    }
    return result;
}

static tp_operand unknown_function(cursor *c, const char *at, const char *name) {
    tp_guess guess = {.written = name};
    for (const tp_function *function = tp_functions; function->name; function++) tp_consider(&guess, function->name);
    if (!strcmp(name, "ln")) guess.best = "log";
    if (guess.best) return FAIL(c, at, "unknown function '%s'; did you mean '%s'?", name, guess.best);
    char all[256];
    size_t used = 0;
    for (const tp_function *function = tp_functions; function->name; function++)
        used += (size_t)snprintf(all + used, sizeof all - used, " %s", function->name);
    return FAIL(c, at, "unknown function '%s'; to multiply, write *. The functions are%s", name, all);
}

static tp_operand call_table(cursor *c, const char *at, const char *name) {
    tp_operand argument = nested(c, disjunction);
    if (accept(c, ",")) return FAIL(c, at, "the table '%s' takes 1 argument", name);
    return accept(c, ")") ? c->parser->look_up(c->parser, name, at, argument) : unexpected(c, "an operator or ')'");
}

static tp_operand call(cursor *c, const char *at, const char *name) {
    if (c->parser->is_table && c->parser->is_table(c->parser, name)) return call_table(c, at, name);
    const tp_function *function = tp_functions;
    while (function->name && strcmp(function->name, name) != 0) function++;
    if (!function->name) return unknown_function(c, at, name);
    tp_operand x[3] = {0};
    int count = 0;
    do {
        if (count == function->arguments) {
            if (!function->chains) return FAIL(c, at, "%s takes %d argument%s", name, count, count > 1 ? "s" : "");
            x[0] = apply(c, at, function, x);
            count = 1;
        }
        x[count++] = nested(c, disjunction);
    } while (accept(c, ","));
    if (!accept(c, ")")) return unexpected(c, "an operator, a comma or ')'");
    if (count < function->arguments)
        return FAIL(c, at, "%s takes %d%s arguments", name, function->arguments, function->chains ? " or more" : "");
    return apply(c, at, function, x);
}

static tp_operand named(cursor *c) {
    const char *start = c->at;
    while (tp_is_name_part(*c->at) || (*c->at == '.' && tp_is_name_part(c->at[1]))) c->at++;
    char name[3 * TP_MAX_NAME_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)(c->at - start), start);
    if (*c->at == '$') return unexpected(c, "an operator");
    if (accept(c, "(")) return call(c, start, name);
    if (!strcmp(name, "pi")) return (tp_operand){tp_constant(c->parser->graph, M_PI), pure};
    tp_operand found = {0};
    return c->parser->find(c->parser, name, start, &found) ? found : give_up(c);
}

static tp_operand primary(cursor *c) {
    tp_operand_role role = c->role;
    c->role = TP_AS_FACTOR;
    if (accept(c, "(")) {
        tp_operand inner = nested(c, disjunction);
        return accept(c, ")") ? inner : unfinished(c, "an operator or ')'");
    }
    if (tp_number_length(c->at, '.')) return quantity(c, role);
    bool keyword = tp_starts_with(c->at, "and") || tp_starts_with(c->at, "or") || tp_starts_with(c->at, "not");
    return tp_is_letter(*c->at) && !keyword ? named(c) : unexpected(c, "a number, a name or '('");
}

static tp_operand signed_power(cursor *c) {
    if (accept(c, "+")) return nested(c, signed_power);
    if (accept(c, "-")) {
        tp_operand x = nested(c, signed_power);
        return (tp_operand){tp_apply(TP_OP_NEG, x.expr, NULL, NULL), x.dimension};
    }
    tp_operand base = primary(c);
    if (!accept(c, "^") && !accept(c, "**")) return base;
    c->role = TP_AS_EXPONENT;
    tp_expr power = nested(c, signed_power).expr;
    return (tp_operand){tp_apply(TP_OP_POW, base.expr, power, NULL),
                        tp_dimension_product(pure, base.dimension, tp_is_constant(power) ? power->value : NAN)};
}

static tp_operand product(cursor *c) {
    tp_operand left = signed_power(c);
    for (bool times; (times = accept(c, "*")) || accept(c, "/");) {
        c->role = times ? TP_AS_FACTOR : TP_AS_DIVISOR;
        tp_operand right = signed_power(c);
        left.expr = tp_apply(times ? TP_OP_MUL : TP_OP_DIV, left.expr, right.expr, NULL);
        left.dimension = tp_dimension_product(left.dimension, right.dimension, times ? 1 : -1);
    }
    return left;
}

static tp_operand sum(cursor *c) {
    tp_operand left = product(c);
    for (bool plus; (plus = accept(c, "+")) || accept(c, "-");) {
        const char *at = c->at - 1;
        tp_operand right = product(c);
        left.expr = tp_apply(plus ? TP_OP_ADD : TP_OP_SUB, left.expr, right.expr, NULL);
        left.dimension = common(c, at, left.dimension, right.dimension);
    }
    return left;
}

typedef struct relation {
    const char *token;
    tp_expr (*holds)(tp_expr a, tp_expr b);
} relation;

static const relation *accept_relation(cursor *c) {
    static const relation relations[] = {{"<=", tp_le}, {">=", tp_ge}, {"==", tp_eq},
                                         {"!=", tp_ne}, {"<", tp_lt},  {">", tp_gt}};
    for (int i = 0; i < TP_COUNT(relations); i++)
        if (accept(c, relations[i].token)) return &relations[i];
    return NULL;
}

static tp_operand comparison(cursor *c) {
    tp_operand left = sum(c);
    const char *at = tp_past_spaces(c->at);
    const relation *found = accept_relation(c);
    if (!found) return left;
    tp_operand right = sum(c);
    common(c, at, left.dimension, right.dimension);
    if (accept_relation(c)) return FAIL(c, at, "comparisons do not chain; write a < b and b < c");
    return (tp_operand){tp_number(found->holds(tp_unfolded(left.expr), tp_unfolded(right.expr))), pure};
}

static tp_operand negation(cursor *c) {
    if (!accept(c, "not")) return comparison(c);
    return (tp_operand){tp_number(tp_not(tp_truth(nested(c, negation).expr))), pure};
}

static tp_operand joined(cursor *c, const char *word, tp_op op, tp_operand (*part)(cursor *)) {
    tp_operand left = part(c);
    while (accept(c, word)) {
        tp_expr first = tp_truth(left.expr), second = tp_truth(part(c).expr);
        left = (tp_operand){tp_number(tp_apply(op, first, second, NULL)), pure};
    }
    return left;
}

static tp_operand conjunction(cursor *c) { return joined(c, "and", TP_OP_AND, negation); }
static tp_operand disjunction(cursor *c) { return joined(c, "or", TP_OP_OR, conjunction); }

bool tp_parse(tp_parser *parser, const char *text, tp_operand *result) {
    cursor c = {.parser = parser, .at = text};
    parser->error.at = parser->doubt.at = NULL;
    *result = disjunction(&c);
    if (*c.at) *result = unfinished(&c, "an operator");
    return !parser->error.at;
}
