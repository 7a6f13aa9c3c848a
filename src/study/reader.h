/* The state of reading one study. The first mistake ends the reading: tp_reject jumps back to tp_plan_load, which frees
 * everything. So no function in this folder returns a status, and none holds a resource but through the reader. */
#pragma once

#include "base/names.h"
#include "base/spelling.h"
#include "expr/notes.h"
#include "expr/parse.h"
#include "plan/plan.h"
#include "study/limits.h"

#include <setjmp.h>

typedef struct tp_reader {
    tp_plan *plan;
    tp_graph *graph;
    tp_arena *kept;   /* the plan's */
    tp_arena scratch; /* freed when the reading ends */
    tp_error error;
    jmp_buf escape;
    struct yaml_parser_s *yaml; /* while a document is being parsed */

    tp_parser parser;
    const char *subject;             /* what is being read, as in "body 'ball'" */
    struct tp_definition *resolving; /* the parameter or output that is being read, if any */

    tp_names definitions;         /* parameters, outputs and series, to tp_definition */
    tp_names own_names, tables;   /* the model's signals and states, and the tables, likewise */
    tp_names items;               /* bodies, contacts, joints and forces, to tp_item */
    tp_names materials;           /* to their two compliances, as in tp_shape */
    tp_names signals;             /* to their input node */
    tp_names said;                /* the rules and remarks so far, so that each is made once */
    struct tp_meanings *meanings; /* of NaN, in the expressions so far */
    tp_output *outputs;           /* the plan's, with room for their watches */
    tp_expr stop;                 /* as parsed, until its watch can join the outputs; or NULL */
    /* Where a table is left: by a call's piece, by any node, and for all that is needed throughout a row. */
    tp_notes calls, excursions;
    struct tp_excursion *at_any_time;
    size_t values, comparisons;
    bool rows_laid_out; /* false while `repeat` may still add parameters */

    /* The plan's lists, while they grow. */
    tp_draw *draws;
    tp_shape *shapes;
    tp_own_state *states;
    tp_named_signal *named;
    tp_rule *rules;
    tp_signal *signal_list;
    const char **warnings, **unused;
} tp_reader;

#define TP_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* The place of what `--set` number `index` says. */
static inline tp_origin tp_setting_origin(int index) { return (tp_origin){0, index}; }

TP_PRINTF(3, 4) _Noreturn void tp_reject(tp_reader *r, tp_origin at, const char *format, ...);
/* The same, said of r->subject. */
#define TP_REJECT(r, at, format, ...) tp_reject(r, at, "%s: " format, (r)->subject, ##__VA_ARGS__)
/* For a mistake in another file, or in none. */
TP_PRINTF(3, 4) _Noreturn void tp_reject_in(tp_reader *r, const char *place, const char *format, ...);
_Noreturn void tp_reject_memory(tp_reader *r);
TP_PRINTF(3, 4) void tp_warn(tp_reader *r, tp_origin at, const char *format, ...);
TP_PRINTF(3, 4) void tp_warn_in(tp_reader *r, const char *place, const char *format, ...);
/* Notes a key that is valid, but has no effect in this study. */
void tp_note_unused(tp_reader *r, tp_origin at, const char *key, const char *why);

/* Demands that the mask `holds` be true: of the study if it is constant, else of each row. The text is said of
 * r->subject. `shown`, which may be NULL, is the value that breaks it. */
TP_PRINTF(5, 6) void tp_demand(tp_reader *r, tp_origin at, tp_expr holds, tp_expr shown, const char *format, ...);

/* Has each row work out `results`, by a derivation whose nodes it lists. */
void tp_derive_in_rows(tp_reader *r, tp_derivation derivation, tp_expr *results);

/* Memory that is never NULL. */
void *tp_granted(tp_reader *r, void *memory);
#define TP_KEEP(r, type, count) ((type *)tp_granted(r, TP_TAKE((r)->kept, type, count)))
#define TP_SCRATCH(r, type, count) ((type *)tp_granted(r, TP_TAKE(&(r)->scratch, type, count)))
#define TP_KEEP_TEXT(r, ...) ((char *)tp_granted(r, tp_arena_print((r)->kept, __VA_ARGS__)))
#define TP_TEXT(r, ...) ((char *)tp_granted(r, tp_arena_print(&(r)->scratch, __VA_ARGS__)))
/* Appends to a list of `type` that starts as NULL. */
#define TP_APPEND(r, arena, type, list, count, item)                                                                   \
    do {                                                                                                               \
        type appended_ = (item);                                                                                       \
        (list) = tp_granted(r, tp_arena_grow(arena, list, (size_t)(count), sizeof(type)));                             \
        (list)[(count)++] = appended_;                                                                                 \
    } while (0)
void tp_remember(tp_reader *r, tp_names *names, const char *name, const void *value);

/* The known names to offer in place of an unknown one. */
typedef struct tp_offer {
    tp_guess guess;
    const char *list;
    int count;
} tp_offer;
void tp_offer_name(tp_reader *r, tp_offer *offer, const char *name);
/* "; did you mean 'x'?", or else "; <introduction> a, b, c"; "" if there is nothing to offer. */
const char *tp_offer_text(tp_reader *r, const tp_offer *offer, const char *introduction);
