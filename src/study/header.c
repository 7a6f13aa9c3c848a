#include "study/header.h"

#include "study/labels.h"
#include "study/text.h"

#include <stdio.h>
#include <string.h>

enum { MOST_TITLE_LINES = 200 };

typedef struct search {
    tp_table *table;
    tp_names lower_case;     /* parameters by their names in lower case */
    tp_definition ambiguous; /* stands there for several that differ in case alone */
    tp_record below;
} search;

const char *tp_place_in_table(const tp_table *table, const char *at) {
    tp_origin origin = tp_origin_at(table->text, at);
    return TP_TEXT(table->r, "%s:%d:%d", table->path, origin.line, origin.column);
}

const char *tp_cell_text(tp_reader *r, tp_cell cell) { return tp_copy_cell(cell, TP_SCRATCH(r, char, TP_CELL_BYTES)); }

static char *lowered(char *text) {
    for (char *c = text; *c; c++)
        if (*c >= 'A' && *c <= 'Z') *c = (char)(*c - 'A' + 'a');
    return text;
}

static tp_cell unbracketed(tp_cell cell) {
    static const char *const pairs[][2] = {{"[", "]"}, {"(", ")"}, {"\uff3b", "\uff3d"}, {"\uff08", "\uff09"}};
    for (int i = 0; i < TP_COUNT(pairs); i++) {
        size_t length = strlen(pairs[i][0]);
        if ((size_t)(cell.end - cell.start) < 2 * length || strncmp(cell.start, pairs[i][0], length) != 0) continue;
        if (!strncmp(cell.end - length, pairs[i][1], length)) cell = (tp_cell){cell.start + length, cell.end - length};
        break;
    }
    while (cell.start < cell.end && *cell.start == ' ') cell.start++;
    while (cell.start < cell.end && cell.end[-1] == ' ') cell.end--;
    return cell;
}

/* A name of any form, with a unit only if that is in brackets at its end. */
static tp_heading split_at_bracket(tp_cell cell) {
    tp_heading heading = {cell, cell, {cell.end, cell.end}, NULL};
    const char *open = cell.start;
    while (open < cell.end && *open != '[' && *open != '(') open++;
    tp_cell unit = unbracketed((tp_cell){open, cell.end});
    for (const char *c = cell.start; c < cell.end; c++)
        if (strchr(",;|\t", *c) || (c >= unit.start && c < unit.end && strchr("[]", *c))) return heading;
    if (unit.start == open) return heading;
    while (open > cell.start && open[-1] == ' ') open--;
    return (tp_heading){cell, {cell.start, open}, unit, NULL};
}

/* R, R [mm], R (mm), R / mm, R in mm or e %. */
static tp_heading split_heading(tp_cell cell) {
    const char *end = cell.start;
    while (end < cell.end && tp_is_name_part(*end)) end++;
    tp_heading heading = {cell, {cell.start, end}, {end, cell.end}, NULL};
    const char *rest = end;
    while (rest < cell.end && *rest != '\t' && tp_space_length(rest)) rest += tp_space_length(rest);
    int lead = *rest == '/' ? 1 : !strncmp(rest, "in ", 3) ? 3 : 0;
    if (rest == cell.end) return heading;
    heading.unit = unbracketed((tp_cell){rest + lead < cell.end ? rest + lead : cell.end, cell.end});
    size_t length = (size_t)(heading.unit.end - heading.unit.start);
    bool runs_on = false;
    for (size_t i = 0; i < length; i++) runs_on |= strchr(",;|\t[]", heading.unit.start[i]) != NULL;
    bool percent = *rest == '%' && rest + 1 == cell.end;
    return (heading.unit.start == rest && !percent) || runs_on ? split_at_bracket(cell) : heading;
}

const char *tp_heading_name(tp_reader *r, const char *heading) {
    return tp_cell_text(r, split_heading((tp_cell){heading, heading + strlen(heading)}).name);
}

static tp_definition *parameter_named(const search *s, tp_cell name) {
    char text[TP_CELL_BYTES];
    tp_definition *exact = tp_names_find(s->table->wanted, tp_copy_cell(name, text));
    return exact ? exact : tp_names_find(&s->lower_case, lowered(text));
}

static void index_parameters(search *s) {
    tp_reader *r = s->table->r;
    for (size_t i = 0; i < s->table->wanted->capacity; i++) {
        const tp_named *known = &s->table->wanted->slots[i];
        if (!known->name) continue;
        const char *name = lowered(TP_TEXT(r, "%s", known->name));
        tp_remember(r, &s->lower_case, name, tp_names_find(&s->lower_case, name) ? &s->ambiguous : known->value);
    }
}

static bool is_unit(tp_cell cell) {
    tp_cell label = unbracketed(cell);
    if (tp_scan_cell(cell).length) return false;
    return tp_is_empty(label) || (*label.start == '-' && label.end == label.start + 1) || tp_is_label(label);
}

/* How well a line serves as the header. */
typedef struct merit {
    int matches;   /* of cells with parameters */
    bool has_data; /* the next row has a number below one of those, or units */
    bool has_units;
} merit;

/* Leaves the line in table->record, and the next row in s->below. NumPy starts a header with #, and Dakota with %. */
static merit try_header(search *s, const char *line, char delimiter) {
    tp_record *record = &s->table->record;
    record->delimiter = s->below.delimiter = delimiter;
    bool marked = (*line == '#' || *line == '%') && line[1] != delimiter;
    tp_split_record(record, line + (marked || (*line == '#' && delimiter == ' ')));
    merit m = {0};
    int units = 0, blanks = 0;
    for (int c = 0; c < record->count; c++) {
        if (!parameter_named(s, split_heading(record->cells[c]).name)) continue;
        if (!m.matches++) {
            s->below.next = record->next;
            tp_next_record(&s->below);
        }
        char room[TP_PLAIN_CELL_BYTES];
        tp_cell cell = tp_plain_cell(tp_cell_at(&s->below, c), room);
        tp_cell_number number = tp_scan_cell(cell);
        m.has_data |= number.length && (number.rest == cell.end || is_unit((tp_cell){number.rest, cell.end}));
        blanks += tp_is_empty(cell) || *cell.start == '-' || (*cell.start == '1' && cell.end == cell.start + 1);
        units += !tp_is_empty(cell) && *cell.start != '-' && is_unit(cell);
    }
    m.has_units = units && units + blanks == m.matches;
    m.has_data |= m.has_units;
    return m;
}

_Noreturn static void reject_headless(const search *s) {
    tp_reader *r = s->table->r;
    tp_offer offer = {.guess.written = ""};
    for (size_t i = 0; i < s->table->wanted->capacity; i++)
        if (s->table->wanted->slots[i].name) tp_offer_name(r, &offer, s->table->wanted->slots[i].name);
    if (s->table->wanted != &r->definitions)
        tp_reject_in(r, tp_place_in_table(s->table, s->table->text),
                     "%s: the file needs a header that names its columns%s", r->subject,
                     tp_offer_text(r, &offer, "the study asks for"));
    tp_reject_in(r, tp_place_in_table(s->table, s->table->text),
                 "no column of the table names a parameter, and it needs a header that does%s",
                 offer.count ? tp_offer_text(r, &offer, "the parameters are") : "; list them under 'parameters'");
}

/* The header is the line that names the most parameters and has data below it. */
static merit choose_header(search *s) {
    static const char delimiters[] = "\t;,| ";
    const char *best_line = NULL, *line = s->table->text;
    char best_delimiter = 0;
    merit best = {0};
    for (int tried = 0; *line && tried < MOST_TITLE_LINES; line = tp_next_line(line)) {
        line += strspn(line, " \r\n");
        for (const char *delimiter = delimiters; *delimiter; delimiter++) {
            merit m = try_header(s, line, *delimiter);
            if (m.has_data == best.has_data ? m.matches <= best.matches : best.has_data) continue;
            best = m;
            best_line = line;
            best_delimiter = *delimiter;
        }
        tried++;
    }
    if (!best_line) reject_headless(s);
    return try_header(s, best_line, best_delimiter);
}

void tp_find_header(tp_table *table) {
    tp_reader *r = table->r;
    search s = {.table = table, .below.cells = TP_SCRATCH(r, tp_cell, TP_MAX_TABLE_COLUMNS)};
    table->record.cells = TP_SCRATCH(r, tp_cell, TP_MAX_TABLE_COLUMNS);
    index_parameters(&s);
    bool has_units = choose_header(&s).has_units;
    table->n_columns = table->record.count;
    if (table->n_columns == TP_MAX_TABLE_COLUMNS)
        tp_reject_in(r, table->path, "the table reaches the limit of %d columns", TP_MAX_TABLE_COLUMNS);
    table->headings = TP_SCRATCH(r, tp_heading, table->n_columns);
    for (int c = 0; c < table->n_columns; c++) {
        tp_heading *heading = &table->headings[c];
        *heading = split_heading(table->record.cells[c]);
        heading->parameter = parameter_named(&s, heading->name);
        if (has_units && tp_is_empty(heading->unit)) heading->unit = unbracketed(tp_cell_at(&s.below, c));
        if (heading->parameter == &s.ambiguous)
            tp_reject_in(
                r, tp_place_in_table(table, heading->whole.start),
                "the column '%s' could be any of the parameters that differ from it in case alone; spell it as "
                "the study does",
                tp_cell_text(r, heading->name));
    }
    if (has_units) table->record.next = s.below.next;
}
