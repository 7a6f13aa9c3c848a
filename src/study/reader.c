#include "study/reader.h"

#include "base/print.h"
#include "expr/transform.h"
#include "study/text.h"

#include <stdio.h>

enum { TEXT_BYTES = 768, MAX_OFFERED = 30 };

static const char *place_of(tp_reader *r, tp_origin at) {
    const tp_source *source = &r->plan->source;
    if (at.line == 0 && at.column < source->n_settings) return TP_TEXT(r, "--set %.80s", source->settings[at.column]);
    return TP_TEXT(r, "%s:%d:%d", source->path, at.line, at.column);
}

void tp_reject_memory(tp_reader *r) {
    tp_out_of_memory(&r->error);
    longjmp(r->escape, 1);
}

void tp_reject_in(tp_reader *r, const char *place, const char *format, ...) {
    char text[TEXT_BYTES];
    TP_FORMAT_INTO(text, format);
    /* A graph that has failed gives NaN, which breaks ranges: its own failure is the cause. */
    if (tp_graph_status(r->graph, &r->error) == TP_OK) tp_fail(&r->error, TP_ERR_INPUT, "%s: %s", place, text);
    tp_make_printable(r->error.message);
    longjmp(r->escape, 1);
}

void tp_reject(tp_reader *r, tp_origin at, const char *format, ...) {
    char text[TEXT_BYTES];
    TP_FORMAT_INTO(text, format);
    tp_reject_in(r, place_of(r, at), "%s", text);
}

void *tp_granted(tp_reader *r, void *memory) {
    if (!memory) tp_reject_memory(r);
    return memory;
}

void tp_remember(tp_reader *r, tp_names *names, const char *name, const void *value) {
    if (!tp_names_put(names, &r->scratch, name, value)) tp_reject_memory(r);
}

static bool is_new(tp_reader *r, const char *remark) {
    if (tp_names_find(&r->said, remark)) return false;
    tp_remember(r, &r->said, TP_TEXT(r, "%s", remark), r);
    return true;
}

void tp_warn_in(tp_reader *r, const char *place, const char *format, ...) {
    if (r->plan->n_warnings == TP_MAX_WARNINGS) return;
    char text[TEXT_BYTES];
    TP_FORMAT_INTO(text, format);
    char *warning = TP_KEEP_TEXT(r, "%s: warning: %s", place, text);
    tp_make_printable(warning);
    if (is_new(r, warning)) TP_APPEND(r, r->kept, const char *, r->warnings, r->plan->n_warnings, warning);
    r->plan->warnings = r->warnings;
}

void tp_warn(tp_reader *r, tp_origin at, const char *format, ...) {
    char text[TEXT_BYTES];
    TP_FORMAT_INTO(text, format);
    tp_warn_in(r, place_of(r, at), "%s", text);
}

void tp_note_unused(tp_reader *r, tp_origin at, const char *key, const char *why) {
    char text[TEXT_BYTES];
    snprintf(text, sizeof text, "%s (line %d): %s", key, at.line, why);
    if (is_new(r, text)) TP_APPEND(r, r->kept, const char *, r->unused, r->plan->n_unused, TP_KEEP_TEXT(r, "%s", text));
    r->plan->unused = r->unused;
}

void tp_demand(tp_reader *r, tp_origin at, tp_expr holds, tp_expr shown, const char *format, ...) {
    if (tp_is_always(holds)) return;
    char text[TEXT_BYTES], id[16];
    TP_FORMAT_INTO(text, format);
    if (tp_is_never(holds)) {
        if (shown && tp_is_constant(shown)) TP_REJECT(r, at, "%s, but is %.10g", text, shown->value);
        TP_REJECT(r, at, "%s", text);
    }
    snprintf(id, sizeof id, "%d", holds->id);
    if (!is_new(r, id)) return;
    tp_rule rule = {.broken = tp_not(holds), .text = TP_KEEP_TEXT(r, "%s: %s", r->subject, text), .origin = at};
    TP_APPEND(r, r->kept, tp_rule, r->rules, r->plan->n_rules, rule);
    r->plan->rules = r->rules;
}

void tp_offer_name(tp_reader *r, tp_offer *offer, const char *name) {
    tp_consider(&offer->guess, name);
    if (offer->count++ > MAX_OFFERED) return;
    offer->list = offer->list ? TP_TEXT(r, "%s, %s", offer->list, offer->count > MAX_OFFERED ? "..." : name) : name;
}

const char *tp_offer_text(tp_reader *r, const tp_offer *offer, const char *introduction) {
    if (offer->guess.best) return TP_TEXT(r, "; did you mean '%s'?", offer->guess.best);
    return offer->list ? TP_TEXT(r, "; %s %s", introduction, offer->list) : "";
}

typedef struct node_list {
    tp_reader *r;
    tp_expr *nodes;
    int count;
} node_list;

static void list_node(void *context, tp_expr node) {
    node_list *list = context;
    TP_APPEND(list->r, list->r->kept, tp_expr, list->nodes, list->count, node);
}

void tp_derive_in_rows(tp_reader *r, tp_derivation derivation, tp_expr *results) {
    tp_plan *plan = r->plan;
    node_list list = {.r = r};
    tp_visit(derivation.inputs, derivation.n_inputs, list_node, &list);
    derivation.n_nodes = list.count;
    derivation.nodes = list.nodes;
    TP_APPEND(r, r->kept, tp_derivation, plan->derivations, plan->n_derivations, derivation);
    for (int i = 0; i < derivation.n_results; i++)
        results[i] = tp_input_node(r->graph, TP_INPUT_DRAW, plan->design.n_draws + plan->n_derived++, TP_PER_ROW);
}
