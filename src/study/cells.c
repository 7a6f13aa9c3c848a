#include "study/cells.h"

#include "study/text.h"

#include <string.h>

enum { LONGEST_QUOTED = 4096 };

static bool ends_line(char c) { return !c || c == '\n' || c == '\r'; }
static bool is_blank(char c) { return c == ' ' || c == '\t'; }
static bool parts(char c, char delimiter) { return delimiter == ' ' ? is_blank(c) : c == delimiter; }

static const char *past_padding(const char *at, char delimiter) {
    while (is_blank(*at) && (delimiter == ' ' || *at != delimiter)) at++;
    return at;
}

static tp_cell trimmed(const char *start, const char *end) {
    static const char hard_space[] = "\u00a0";
    while (start < end && (is_blank(*start) || !strncmp(start, hard_space, 2))) start += is_blank(*start) ? 1 : 2;
    while (start < end && (is_blank(end[-1]) || (end - start > 1 && !strncmp(end - 2, hard_space, 2))))
        end -= is_blank(end[-1]) ? 1 : 2;
    return (tp_cell){start, end};
}

/* The quote that closes the cell which one opens at `at`; NULL if the cell is not wholly in quotes. */
static const char *closing_quote(const char *at, char delimiter) {
    if (*at != '"' && *at != '\'') return NULL;
    for (const char *c = at + 1; *c && c - at < LONGEST_QUOTED && (*at == '"' || !ends_line(*c)); c++) {
        if (*c != *at) continue;
        if (c[1] == *at) {
            c++;
            continue;
        }
        char after = *(delimiter == ' ' ? c + 1 : past_padding(c + 1, delimiter));
        return ends_line(after) || parts(after, delimiter) ? c : NULL;
    }
    return NULL;
}

/* Between spaces, a unit in brackets stays with its name. */
static const char *end_of_cell(const char *at, char delimiter) {
    for (;;) {
        while (!ends_line(*at) && !parts(*at, delimiter)) at++;
        const char *next = past_padding(at, delimiter);
        if (delimiter != ' ' || (*next != '[' && *next != '(')) return at;
        at = next;
    }
}

tp_cell tp_cell_at(const tp_record *record, int column) {
    return column < record->count ? record->cells[column] : (tp_cell){record->start, record->start};
}

void tp_split_record(tp_record *record, const char *start) {
    char delimiter = record->delimiter;
    const char *at = record->start = start;
    record->count = 0;
    for (int column = 0; column < TP_MAX_TABLE_COLUMNS; column++) {
        at = past_padding(at, delimiter);
        const char *quote = closing_quote(at, delimiter), *end = end_of_cell(quote ? quote : at, delimiter);
        record->cells[column] = quote ? trimmed(at + 1, quote) : trimmed(at, end);
        if (!tp_is_empty(record->cells[column])) record->count = column + 1;
        at = end;
        if (ends_line(*at)) break;
        at++;
    }
    record->next = tp_next_line(at);
}

/* A spreadsheet's #N/A or #DIV/0! is a cell without a number, and no comment. */
static bool is_comment(const char *line) {
    line += strspn(line, " \t");
    if (*line != '#') return false;
    char after = line[1 + strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0")];
    return after != '!' && after != '?' && strncmp(line, "#N/", 3) != 0 && strncmp(line, "#NV", 3) != 0 &&
           !(line[strspn(line, "#")] && strchr(",;\t", line[strspn(line, "#")]) && line[1] == '#');
}

/* pandas writes a missing value of a lone column so, to tell it from an empty row. */
static bool is_lone_empty_cell(const char *line) { return !strncmp(line, "\"\"", 2) && ends_line(line[2]); }

bool tp_next_record(tp_record *record) {
    while (*record->next) {
        if (is_comment(record->next)) {
            record->next = tp_next_line(record->next);
            continue;
        }
        tp_split_record(record, record->next);
        if (is_lone_empty_cell(record->start)) record->count = 1;
        if (record->count) return true;
    }
    record->count = 0;
    return false;
}

tp_cell_number tp_scan_cell(tp_cell cell) {
    static const char minus[] = "\u2212";
    tp_cell_number number = {.digits = cell.start, .rest = cell.start};
    if (tp_is_empty(cell)) return number;
    bool long_minus = !strncmp(cell.start, minus, strlen(minus));
    number.negative = long_minus || *cell.start == '-';
    number.digits += long_minus ? strlen(minus) : *cell.start == '-' || *cell.start == '+';
    size_t whole = strspn(number.digits, "0123456789");
    const char *mark = number.digits + whole;
    if (mark < cell.end && (*mark == '.' || *mark == ',')) number.mark = *mark;
    number.length = tp_number_length(number.digits, number.mark ? number.mark : '.');
    if (number.digits + number.length > cell.end) number.length = 0;
    number.may_be_grouped = number.mark && whole >= 1 && whole <= 3 && *number.digits != '0' &&
                            number.length == whole + 4 && strspn(mark + 1, "0123456789") == 3;
    number.rest = trimmed(number.digits + number.length, cell.end).start;
    return number;
}
