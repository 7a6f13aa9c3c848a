/* The layout of a file of engine 2 or before. The wordings here are those of its parameters' descriptions, which are
 * "swept over A, B", "swept over A, B, ... (N values)", "swept from A to B, N values", "from the table",
 * "choice of A, B", "normal, mean A, sd B" and the like, or else the text of an expression. */
#include "store/layout_internal.h"

#include "study/outline.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static bool is_random(const tp_column *parameter) {
    static const char *const starts[] = {"uniform, ",   "loguniform, ", "normal, ",
                                         "lognormal, ", "triangular, ", "weibull, ",
                                         "beta, ",      "choice of ",   "weighted choice of "};
    for (int k = 0; k < TP_COUNT(starts); k++)
        if (starts_with(parameter->description, starts[k])) return true;
    return false;
}

/* 0 unless it is swept. */
static int64_t count_levels(const char *description) {
    if (starts_with(description, "swept from ")) {
        const char *comma = strrchr(description, ',');
        return comma ? strtoll(comma + 1, NULL, 10) : 0;
    }
    if (!starts_with(description, "swept over ")) return 0;
    const char *more = strstr(description, ", ... (");
    if (more) return strtoll(more + strlen(", ... ("), NULL, 10);
    int64_t count = 1, depth = 0;
    for (const char *c = description; *c; c++) {
        depth += (*c == '(') - (*c == ')');
        count += *c == ',' && depth == 0;
    }
    return count;
}

static const char *past_word(const char *text) {
    while (isalnum((unsigned char)*text) || *text == '_') text++;
    return text;
}

/* A unit has no spaces in it, and no sign but after ^. */
static const char *past_quantity(const char *number) {
    char *after;
    (void)strtod(number, &after);
    const char *c = after + strspn(after, " ");
    if (!isalpha((unsigned char)*c) && isascii(*c)) return after;
    for (int depth = 0; *c && !strchr(" ,+<>=!", *c) && (*c != '-' || c[-1] == '^'); c++)
        if ((depth += (*c == '(') - (*c == ')')) < 0) break;
    return c;
}

/* Whether a description names a parameter that is marked. In a distribution's, the first word and each after an outer
 * comma are no names. */
static bool names_any(const tp_result *result, const tp_column *parameter, const bool *marked) {
    const char *text = parameter->description;
    bool keyed = is_random(parameter) && !strstr(text, "choice of "), is_key = keyed;
    int depth = 0;
    for (const char *c = text, *end; *c; c = end) {
        end = isdigit((unsigned char)*c) ? past_quantity(c) : past_word(c);
        if (end == c) {
            depth += (*c == '(') - (*c == ')');
            is_key |= keyed && *c == ',' && depth == 0;
            end++;
            continue;
        }
        for (int k = 0; !is_key && k < result->n_columns; k++) {
            const char *name = result->columns[k].name;
            if (marked[k] && strlen(name) == (size_t)(end - c) && starts_with(c, name)) return true;
        }
        is_key = false;
    }
    return false;
}

static tp_status find_dependent(const tp_result *result, tp_arena *arena, tp_layout *layout, tp_error *err) {
    bool *varies = TP_TAKE(arena, bool, result->n_columns); /* with a random draw */
    if (!varies) return tp_out_of_memory(err);
    for (bool grown = true; grown;) {
        grown = false;
        for (int k = 0; k < result->n_columns; k++) {
            const tp_column *column = &result->columns[k];
            if (varies[k] || column->role != TP_COLUMN_PARAMETER) continue;
            grown |= varies[k] = is_random(column) || names_any(result, column, varies);
        }
    }
    for (int j = 0; j < layout->n_inputs && !layout->dependent; j++)
        if (names_any(result, layout->inputs[j], varies)) layout->dependent = layout->inputs[j]->name;
    return TP_OK;
}

/* The first key that is the name; or else the first that `repeat` could have made it from. */
static int place_in(const tp_outline *outline, const char *name) {
    int repeated = -1;
    for (int i = 0; i < outline->n_parameters; i++) {
        const char *key = outline->parameters[i], *counter = strchr(key, '$');
        if (strcmp(key, name) == 0) return i;
        if (repeated < 0 && counter && strncmp(key, name, (size_t)(counter - key)) == 0) repeated = i;
    }
    return repeated;
}

static int as_written(const void *left, const void *right, void *outline) {
    const char *a = (*(const tp_column *const *)left)->name, *b = (*(const tp_column *const *)right)->name;
    int order = place_in(outline, a) - place_in(outline, b);
    return order ? order : strverscmp(a, b);
}

tp_status tp_infer_layout(const tp_result *result, tp_arena *arena, tp_layout *layout, tp_error *err) {
    tp_outline outline;
    TP_TRY(tp_read_outline(result->source.path, result->source.text, arena, &outline, err));
    layout->analysis = outline.analysis;
    layout->dimensions = strcmp(outline.dimensions, "2") == 0 ? 2 : strcmp(outline.dimensions, "3") == 0 ? 3 : 0;
    if (!tp_method_named(outline.method, &layout->method)) layout->method = TP_METHOD_RANDOM;
    for (const tp_column *column = result->columns; column < result->columns + result->n_columns; column++) {
        if (column->role != TP_COLUMN_PARAMETER) continue;
        if (count_levels(column->description))
            layout->sweeps[layout->n_sweeps++] = column;
        else if (is_random(column) || strcmp(column->description, "from the table") == 0)
            layout->inputs[layout->n_inputs++] = column;
    }
    if (result->by_name) {
        qsort_r((void *)layout->sweeps, (size_t)layout->n_sweeps, sizeof(tp_column *), as_written, &outline);
        qsort_r((void *)layout->inputs, (size_t)layout->n_inputs, sizeof(tp_column *), as_written, &outline);
    }
    for (int k = 0; k < layout->n_sweeps; k++) layout->levels[k].count = count_levels(layout->sweeps[k]->description);
    bool matters = layout->method == TP_METHOD_SALTELLI || layout->method == TP_METHOD_LHS;
    return matters ? find_dependent(result, arena, layout, err) : TP_OK;
}
