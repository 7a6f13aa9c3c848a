/* The page being written. All text goes through these functions, so none of it can become markup. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdio.h>

typedef struct tp_html {
    FILE *out;      /* it can tell its position; the caller checks it for errors */
    tp_arena arena; /* for what lasts as long as the page */
} tp_html;

/* Like fprintf, with `format` as markup. Each %s is escaped, and cut short if it is very long. */
__attribute__((format(printf, 2, 3))) void tp_put(tp_html *page, const char *format, ...);
/* Escaped text with its line breaks. False if it had to stop after about `most_bytes` of the page. */
bool tp_put_listing(tp_html *page, const char *text, long most_bytes);
/* A word of a command line, quoted for a shell where it needs that. */
void tp_put_shell_word(tp_html *page, const char *word);

/* A part of the page with no bound on its items takes an allowance, and stops adding them once that is spent. */
typedef struct tp_allowance {
    FILE *out;
    long end;
} tp_allowance;

static inline tp_allowance tp_allow(tp_html *page, long kilobytes) {
    return (tp_allowance){page->out, ftell(page->out) + 1000 * kilobytes};
}
static inline bool tp_has_room(tp_allowance allowance) { return ftell(allowance.out) < allowance.end; }
/* Says how many `things` were not shown, if any. */
void tp_put_left_out(tp_html *page, int64_t count, const char *things);

/* The page's head, and the start of its body. The first bytes are TP_REPORT_START. */
#define TP_REPORT_START "<!DOCTYPE html>\n<!-- Tippe report -->\n"
void tp_html_begin(tp_html *page, const char *kind, const char *title);
void tp_html_end(tp_html *page);

/* A section with a heading, which the page's list of contents links to. */
void tp_section_begin(tp_html *page, const char *id, const char *heading);
void tp_section_end(tp_html *page);

/* Headings are separated by '|'. One that starts with '#' is that of a column of numbers. */
void tp_table_begin(tp_html *page, const char *headings);
void tp_table_end(tp_html *page);
/* One of a row of key figures, inside <dl class="facts">. */
void tp_put_fact(tp_html *page, const char *name, const char *value);
