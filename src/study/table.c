/* The numbers of a file's columns: into the parameters that a design table names, or into one of `tables`. */
#include "study/header.h"
#include "study/labels.h"
#include "study/lookups.h"
#include "study/parameters.h"
#include "study/scale.h"
#include "study/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* A cell that an error or a warning may have to name. */
typedef struct spot {
    struct column *column; /* NULL for none */
    tp_cell cell;
    int64_t row;
} spot;

/* One that replaces a parameter. */
typedef struct column {
    int index;
    const char *name; /* as the table spells it */
    tp_definition *parameter;
    tp_operand written; /* the parameter, in the study */
    tp_conversion unit; /* from the header */
    double *values;
    /* Where the header has no unit: the cells that bring their own, and the least and greatest size of the others. */
    tp_neighbours stated;
    tp_cell largest_stated;
    spot bare[2];
} column;

typedef struct reading {
    tp_table table;
    column *columns;
    int count;
    spot point, comma;  /* the first number with each decimal mark */
    bool comma_is_sure; /* some comma cannot part thousands */
} reading;

static const char *describe(const reading *t, spot at) {
    return TP_TEXT(t->table.r, "%s: row %" PRId64 ", column '%s'", tp_place_in_table(&t->table, at.cell.start),
                   at.row + 1, at.column->name);
}

#define REJECT_CELL(t, at, ...) tp_reject_in((t)->table.r, describe(t, at), __VA_ARGS__)

static void warn_of_unknown(const tp_table *table, const tp_heading *heading) {
    tp_reader *r = table->r;
    if (tp_is_empty(heading->whole) || r->plan->n_warnings == TP_MAX_WARNINGS) return;
    tp_offer offer = {.guess.written = tp_cell_text(r, heading->name)};
    for (size_t i = 0; i < r->definitions.capacity; i++)
        if (r->definitions.slots[i].name) tp_consider(&offer.guess, r->definitions.slots[i].name);
    tp_warn_in(r, tp_place_in_table(table, heading->whole.start),
               "the column '%s' matches no parameter, and is not used%s", tp_cell_text(r, heading->whole),
               tp_offer_text(r, &offer, ""));
}

static tp_conversion read_unit(tp_table *table, tp_cell cell, const column *c) {
    tp_reader *r = table->r;
    tp_conversion unit;
    tp_complaint complaint = {0};
    if (!tp_read_label(cell, c->written.dimension, &unit, &complaint))
        tp_reject_in(r, tp_place_in_table(table, cell.start), "column '%s': %s", c->name, complaint.text);
    if (c->written.dimension.certainty == TP_STATED && !tp_dimensions_agree(unit.dimension, c->written.dimension))
        tp_reject_in(r, tp_place_in_table(table, cell.start),
                     "the column '%s' is in %s, but its parameter is in %s; correct one of the units", c->name,
                     tp_cell_text(r, cell), tp_unit_label(r, c->written.dimension));
    return unit;
}

static void take_column(reading *t, int index) {
    tp_table *table = &t->table;
    tp_reader *r = table->r;
    const tp_heading *heading = &table->headings[index];
    tp_parameter_source *source = heading->parameter->context;
    column c = {index, tp_cell_text(r, heading->name), .parameter = heading->parameter};
    if (source->is_given) return;
    if (source->setting) {
        tp_warn_in(r, tp_place_in_table(table, heading->whole.start), "--set replaces the column '%s'", c.name);
        return;
    }
    if (source->role == TP_ROLE_TABLE || c.parameter->value.expr)
        tp_reject_in(r, tp_place_in_table(table, heading->whole.start),
                     "column %d, '%s', names the parameter '%s', which %s; remove or rename the column", index + 1,
                     c.name, c.parameter->name,
                     c.parameter->value.expr ? "'repeat' needs constant" : "an earlier column has");
    source->role = TP_ROLE_TABLE;
    r->subject = TP_TEXT(r, "parameter '%s'", c.parameter->name);
    c.written = tp_written_value(r, c.parameter);
    c.unit = read_unit(table, heading->unit, &c);
    source->column_dimension = c.unit.dimension;
    t->columns[t->count++] = c;
}

/* A number may bring its own unit, as in 10 mm. `rest` is what follows it. */
static tp_conversion unit_of_cell(reading *t, spot at, tp_cell rest) {
    tp_reader *r = t->table.r;
    const column *c = at.column;
    if (tp_is_empty(rest)) return c->unit;
    if (!tp_starts_unit(rest.start))
        REJECT_CELL(t, at, "'%s' is not a number; write a decimal one, without thousands separators or other signs",
                    tp_cell_text(r, at.cell));
    tp_conversion unit;
    tp_parameter_source *source = c->parameter->context;
    tp_dimension expected = source->column_dimension.certainty ? source->column_dimension : c->written.dimension;
    expected.written = c->written.dimension.written;
    char text[TP_CELL_BYTES];
    /* Where any unit would do, 5 M could as well be five million. */
    bool read = expected.certainty ? tp_read_label(rest, expected, &unit, &(tp_complaint){0})
                                   : tp_parse_unit(tp_copy_cell(rest, text), &unit, &(tp_complaint){0});
    if (!read || !tp_dimensions_agree(unit.dimension, expected))
        REJECT_CELL(t, at, "'%s' is not a number, or not in a unit that suits the column", tp_cell_text(r, at.cell));
    source->column_dimension = unit.dimension;
    return unit;
}

/* For check_bare_cells. */
static void note_size(spot at, double size, tp_conversion unit) {
    column *c = at.column;
    if (c->unit.dimension.certainty) return;
    if (unit.dimension.certainty) {
        unit.dimension.written = tp_unit_size(&unit);
        if (tp_add_neighbour(&c->stated, size, unit.dimension)) c->largest_stated = at.cell;
    } else if (size > 0 && c->values) {
        if (!c->bare[0].column || size < fabs(c->values[c->bare[0].row])) c->bare[0] = at;
        if (!c->bare[1].column || size > fabs(c->values[c->bare[1].row])) c->bare[1] = at;
    }
}

/* A spreadsheet's #N/A, a pin's #2 and a remark all start alike, so no such row is passed over. */
static const char *or_comment(const reading *t) {
    const char *line = t->table.record.start;
    return line[strspn(line, " \t")] == '#' ? ". A comment can only stand above the header" : "";
}

static double read_cell(reading *t, spot at) {
    tp_reader *r = t->table.r;
    if (tp_is_empty(at.cell)) REJECT_CELL(t, at, "the cell is empty; fill it in, or remove the row%s", or_comment(t));
    char room[TP_PLAIN_CELL_BYTES];
    tp_cell cell = tp_plain_cell(at.cell, room);
    tp_cell_number number = tp_scan_cell(cell);
    if (!number.length)
        REJECT_CELL(t, at, "'%s' is not a number; correct it, or remove the row%s", tp_cell_text(r, at.cell),
                    or_comment(t));
    tp_conversion unit = unit_of_cell(t, at, (tp_cell){number.rest, cell.end});
    spot *same = number.mark == ',' ? &t->comma : &t->point, *other = number.mark == ',' ? &t->point : &t->comma;
    if (number.mark && other->column)
        REJECT_CELL(t, at,
                    "'%s' is ambiguous, as row %" PRId64 ", column '%s' has '%s'; use one decimal mark, and no "
                    "thousands separator",
                    tp_cell_text(r, at.cell), other->row + 1, other->column->name, tp_cell_text(r, other->cell));
    if (number.mark && !same->column) *same = at;
    t->comma_is_sure |= number.mark == ',' && !number.may_be_grouped;
    double value = tp_number_value(number.digits, number.length, &unit);
    if (!isfinite(value)) REJECT_CELL(t, at, "'%s' is too large; the limit is about 1e308", tp_cell_text(r, at.cell));
    note_size(at, value, unit);
    return number.negative ? -value : value;
}

/* Between spaces, nothing shows which cell a short row lacks. */
static void check_length(const reading *t, int64_t row) {
    const tp_record *record = &t->table.record;
    int wanted = t->table.n_columns;
    if (record->count == wanted || (record->count < wanted && record->delimiter != ' ')) return;
    const char *fix = record->delimiter == ',' ? "a decimal comma needs quotes around its number, or ; between columns"
                                               : "give each column one name and one value";
    tp_reject_in(t->table.r, tp_place_in_table(&t->table, record->start),
                 "row %" PRId64 " has %d columns, and the header has %d, ending in the column '%s'; %s%s", row + 1,
                 record->count, wanted, tp_cell_text(t->table.r, t->table.headings[wanted - 1].whole), fix,
                 or_comment(t));
}

/* A spreadsheet's sum or mean of the rows above has a label in a column that is not used. */
static void check_label(const reading *t, int64_t row) {
    static const char *const labels[] = {"total",   "totals", "subtotal", "grand total", "sum",
                                         "summe",   "gesamt", "somme",    "totale",      "suma",
                                         "average", "avg",    "mean",     "mittelwert",  "moyenne"};
    const tp_record *record = &t->table.record;
    for (int c = 0; row >= 2 && c < record->count; c++) {
        tp_cell cell = record->cells[c];
        if (t->table.headings[c].parameter || tp_is_empty(cell) || !tp_is_letter(*cell.start)) continue;
        size_t length = (size_t)(cell.end - cell.start) - (cell.end[-1] == ':');
        for (int i = 0; i < TP_COUNT(labels); i++)
            if (strlen(labels[i]) == length && !strncasecmp(cell.start, labels[i], length))
                tp_reject_in(t->table.r, tp_place_in_table(&t->table, cell.start),
                             "row %" PRId64 ", '%s', seems to sum up the rows above; remove it, or label it otherwise "
                             "if it is a sample",
                             row + 1, tp_cell_text(t->table.r, cell));
    }
}

static int64_t count_rows(reading *t) {
    tp_record *record = &t->table.record;
    const char *first = record->next;
    int64_t rows = 0;
    for (; tp_next_record(record); rows++) {
        check_length(t, rows);
        check_label(t, rows);
        const column *last = t->count ? &t->columns[t->count - 1] : NULL;
        /* A row that is too short is refused before any room is taken for it. */
        for (column *c = t->columns; last && last->index >= record->count && c <= last; c++)
            read_cell(t, (spot){c, tp_cell_at(record, c->index), rows});
    }
    if (!rows) tp_reject_in(t->table.r, tp_place_in_table(&t->table, first), "the table has a header but no rows");
    record->next = first;
    return rows;
}

/* Spreadsheets that part columns with semicolons write decimal commas. */
static void check_commas(const reading *t) {
    char delimiter = t->table.record.delimiter;
    if (!t->comma.column || t->comma_is_sure || delimiter == ';') return;
    const char *text = tp_cell_text(t->table.r, t->comma.cell);
    if (delimiter == ',')
        REJECT_CELL(t, t->comma,
                    "'%s' is ambiguous: its comma may be a decimal mark or part thousands; write a decimal "
                    "point, and no thousands separator",
                    text);
    tp_warn_in(t->table.r, describe(t, t->comma), "the comma in '%s' is read as a decimal mark", text);
}

static void check_bare_cells(const reading *t, const column *c) {
    for (int i = 0; i < TP_COUNT(c->bare) && c->bare[i].column; i++) {
        double value = c->values[c->bare[i].row];
        if (!tp_is_out_of_scale(c->stated, value)) continue;
        char room[TP_PLAIN_CELL_BYTES];
        const char *largest = tp_cell_text(t->table.r, tp_plain_cell(c->largest_stated, room));
        REJECT_CELL(t, c->bare[i], "%s", tp_describe_scale(t->table.r, c->stated, largest, value));
    }
}

/* A column of millimetres that does not say so would be read as metres. */
static void check_scale(const reading *t, const column *c, int64_t rows) {
    const tp_parameter_source *source = c->parameter->context;
    if (source->column_dimension.certainty || c->written.dimension.certainty != TP_STATED) return;
    double largest = 0, written = fabs(c->written.expr->value);
    for (int64_t row = 0; row < rows; row++) largest = fmax(largest, fabs(c->values[row]));
    if (!(written > 0 && largest > 0) || fabs(log10(largest / written)) < 1.5) return;
    const char *unit = tp_unit_label(t->table.r, c->written.dimension);
    tp_warn_in(t->table.r, tp_place_in_table(&t->table, t->table.headings[c->index].whole.start),
               "the column '%s' has no unit, so it reaches %g %s, where the study has %g %s; if that is not meant, put "
               "the unit in the header, as in R [mm]",
               c->name, largest, unit, written, unit);
}

static const char *text_of_table(tp_reader *r, tp_yaml file, const char *path) {
    tp_source *source = &r->plan->source;
    if (source->table) return source->table;
    const char *place = TP_TEXT(r, "%s:%d:%d", source->path, file->origin.line, file->origin.column);
    return source->table = tp_read_text(r, path, TP_MAX_TABLE_MEGABYTES, place, TP_TEXT(r, "the table '%s'", path));
}

void tp_read_table(tp_reader *r, tp_yaml file) {
    reading t = {
        .table = {r, .path = tp_path_beside(r, tp_read_scalar(r, file, "file", "a path, such as design.csv"))}};
    t.table.text = text_of_table(r, file, t.table.path);
    t.table.wanted = &r->definitions;
    tp_find_header(&t.table);
    t.columns = TP_SCRATCH(r, column, t.table.n_columns);
    for (int i = 0; i < t.table.n_columns; i++)
        if (t.table.headings[i].parameter)
            take_column(&t, i);
        else
            warn_of_unknown(&t.table, &t.table.headings[i]);

    int64_t rows = r->plan->design.samples = count_rows(&t);
    column *end = t.columns + t.count;
    for (column *c = t.columns; c < end; c++) {
        tp_parameter_source *source = c->parameter->context;
        source->column = c->values = TP_KEEP(r, double, rows);
    }
    for (int64_t row = 0; tp_next_record(&t.table.record); row++)
        for (column *c = t.columns; c < end; c++)
            c->values[row] = read_cell(&t, (spot){c, tp_cell_at(&t.table.record, c->index), row});
    check_commas(&t);
    for (const column *c = t.columns; c < end; c++) {
        check_bare_cells(&t, c);
        check_scale(&t, c, rows);
    }
}

/* A record of ground motion in g would be read as grams. */
static tp_conversion unit_of_named(tp_table *table, const tp_heading *heading, const column *c) {
    const char *label = tp_cell_text(table->r, heading->unit);
    if (!strcasecmp(label, "g"))
        tp_reject_in(table->r, tp_place_in_table(table, heading->unit.start),
                     "column '%s': '%s' could be grams or the acceleration of gravity; take it out of the header, and "
                     "multiply by 1 g or by 9.80665 m/s^2 where the table is used",
                     c->name, label);
    return tp_is_foreign_unit(label) ? (tp_conversion){.factor = 1} : read_unit(table, heading->unit, c);
}

static column named_column(tp_table *table, tp_definition *wanted) {
    tp_reader *r = table->r;
    column c = {-1, wanted->name, .parameter = wanted};
    tp_offer offer = {.guess.written = wanted->name};
    for (int i = 0; i < table->n_columns; i++) {
        const tp_heading *heading = &table->headings[i];
        tp_offer_name(r, &offer, tp_cell_text(r, heading->name));
        if (heading->parameter != wanted) continue;
        if (c.index >= 0)
            tp_reject_in(r, tp_place_in_table(table, heading->whole.start),
                         "columns %d and %d are both named '%s'; rename one", c.index + 1, i + 1, c.name);
        c.index = i;
        c.unit = unit_of_named(table, heading, &c);
    }
    if (c.index < 0)
        tp_reject_in(r, tp_place_in_table(table, table->record.start), "%s: there is no column '%s'%s", r->subject,
                     c.name, tp_offer_text(r, &offer, "the columns are"));
    ((tp_parameter_source *)wanted->context)->column_dimension = c.unit.dimension;
    return c;
}

int64_t tp_read_rising_columns(tp_reader *r, const char *path, const char *text, tp_named_column columns[2]) {
    tp_names names = {0};
    tp_parameter_source sources[2] = {0};
    tp_definition wanted[2];
    for (int k = 0; k < 2; k++) {
        wanted[k] = (tp_definition){.name = tp_heading_name(r, columns[k].name), .context = &sources[k]};
        tp_remember(r, &names, wanted[k].name, &wanted[k]);
    }
    if (names.count < 2) tp_reject_in(r, path, "%s: 'x' and 'y' name the same column", r->subject);
    reading t = {.table = {r, path, text, .wanted = &names}};
    tp_find_header(&t.table);
    column both[2] = {named_column(&t.table, &wanted[0]), named_column(&t.table, &wanted[1])};
    int64_t rows = count_rows(&t);
    for (int k = 0; k < 2; k++) columns[k].values = both[k].values = TP_SCRATCH(r, double, rows);
    tp_cell before = {text, text};
    for (int64_t row = 0; tp_next_record(&t.table.record); row++) {
        spot x = {both, tp_cell_at(&t.table.record, both->index), row};
        for (column *c = both; c < both + 2; c++)
            c->values[row] = read_cell(&t, (spot){c, tp_cell_at(&t.table.record, c->index), row});
        if (row && both->values[row] <= both->values[row - 1])
            REJECT_CELL(&t, x, "%s: x must rise, but '%s' follows '%s'", r->subject, tp_cell_text(r, x.cell),
                        tp_cell_text(r, before));
        before = x.cell;
    }
    check_commas(&t);
    for (int k = 0; k < 2; k++) {
        check_bare_cells(&t, &both[k]);
        columns[k].dimension = sources[k].column_dimension;
    }
    return rows;
}

/* A number, or what stands where one went wrong: NaN, inf, #N/A, about 3.5. */
static bool seems_measured(tp_reader *r, tp_cell cell) {
    static const char *const words[] = {"nan", "inf", "-inf", "infinity", "na", "n/a", "null", "none", "-"};
    char room[TP_PLAIN_CELL_BYTES];
    const char *text = tp_cell_text(r, cell), *last = strrchr(text, ' ');
    bool seems = tp_scan_cell(tp_plain_cell(cell, room)).length || (*text != '#' && last && tp_is_digit(last[1])) ||
                 (*text == '#' && strchr(text, '/') && !last && !strpbrk(text, "[("));
    for (int i = 0; i < TP_COUNT(words); i++) seems |= !strcasecmp(text, words[i]);
    return seems;
}

/* The first line, if it is one cell and the file's first measurement or its header; else an empty cell. */
static tp_cell lone_cell(tp_reader *r, const char *text) {
    tp_record record = {'\t', .next = text, .cells = TP_SCRATCH(r, tp_cell, TP_MAX_TABLE_COLUMNS)};
    tp_cell none = {text, text};
    if (!tp_next_record(&record) || record.count != 1) return none;
    tp_cell cell = record.cells[0];
    if (strpbrk(tp_cell_text(r, cell), ",;|")) return none;
    if (seems_measured(r, cell)) return cell;
    while (cell.start < cell.end && strchr("# ", *cell.start)) cell.start++; /* as NumPy writes it */
    if (!tp_next_record(&record) || record.count != 1) return none;
    return seems_measured(r, record.cells[0]) || tp_is_label(record.cells[0]) ? cell : none;
}

int64_t tp_read_measurements(tp_reader *r, const char *path, const char *text, const char *usual,
                             tp_named_column *wanted) {
    tp_cell lone = wanted->name ? (tp_cell){text, text} : lone_cell(r, text);
    bool is_headless = !tp_is_empty(lone) && seems_measured(r, lone);
    const char *name = wanted->name ? wanted->name : is_headless || tp_is_empty(lone) ? usual : tp_cell_text(r, lone);
    tp_parameter_source source = {0};
    tp_definition definition = {.name = tp_heading_name(r, name), .context = &source};
    tp_names names = {0};
    tp_remember(r, &names, definition.name, &definition);
    tp_heading heading = {{text, text}, {text, text}, {text, text}, &definition};
    reading t = {.table = {r, path, text, &names, .n_columns = 1, .headings = &heading}};
    const char *subject = r->subject;
    if (!wanted->name) r->subject = TP_TEXT(r, "%s, which has no 'column'", subject);
    if (is_headless)
        t.table.record = (tp_record){'\t', .next = text, .cells = TP_SCRATCH(r, tp_cell, TP_MAX_TABLE_COLUMNS)};
    else
        tp_find_header(&t.table);
    r->subject = subject;
    column c = named_column(&t.table, &definition);
    int64_t rows = count_rows(&t);
    wanted->values = c.values = TP_SCRATCH(r, double, rows);
    for (int64_t row = 0; tp_next_record(&t.table.record); row++)
        c.values[row] = read_cell(&t, (spot){&c, tp_cell_at(&t.table.record, c.index), row});
    check_commas(&t);
    check_bare_cells(&t, &c);
    wanted->dimension = source.column_dimension;
    return rows;
}
