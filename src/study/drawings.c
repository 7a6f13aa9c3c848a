#include "study/drawings.h"

#include "expr/vector.h"
#include "study/cells.h"
#include "study/files.h"
#include "study/text.h"

#include <string.h>

/* 0 if it is no unit of length. */
static double length_of(const char *text) {
    tp_conversion unit;
    tp_complaint complaint;
    bool is_length =
        tp_parse_unit(text, &unit, &complaint) && tp_dimensions_agree(unit.dimension, tp_dimension_of("m"));
    return is_length ? tp_unit_size(&unit) : 0;
}

tp_shape_file tp_read_shape_file(tp_reader *r, tp_yaml map, tp_translator *translate) {
    tp_yaml node = tp_get(map, "file"), unit = tp_get(map, "unit");
    tp_data_file data = tp_translate_data_file(r, node, TP_MAX_DRAWING_MEGABYTES, translate);
    tp_shape_file file = {data.path, data.text, .named_at = node->origin};
    if (unit && !(file.unit = length_of(tp_read_scalar(r, unit, "unit", "a unit of length, such as mm"))))
        TP_REJECT(r, unit->origin, "'unit' must be a unit of length, such as mm, and not '%.20s'", unit->text);
    return file;
}

const char *tp_place_in_file(tp_reader *r, const tp_shape_file *file, const char *at) {
    return TP_TEXT(r, "%s:%d", file->path, tp_origin_at(file->text, at).line);
}

/* NaN if it is not a number alone. */
static double number_in(tp_cell cell) {
    char room[TP_PLAIN_CELL_BYTES];
    cell = tp_plain_cell(cell, room);
    tp_cell_number n = tp_scan_cell(cell);
    return n.length && n.rest == cell.end ? (n.negative ? -1 : 1) * tp_number_value(n.digits, n.length, NULL) : NAN;
}

/* Of a heading such as x [mm] or x (mm); else 0. */
static double unit_in(tp_cell heading) {
    char room[TP_CELL_BYTES], *unit = strpbrk(tp_copy_cell(heading, room), "[(");
    if (unit) unit[strcspn(unit, "])")] = 0;
    return unit ? length_of(unit + 1) : 0;
}

/* By the last line, as a title may stand above the table. */
static char delimiter_of(const char *text) {
    const char *end = text + strlen(text);
    while (end > text && strchr(" \t\r\n", end[-1])) end--;
    const char *line = end;
    while (line > text && !strchr("\r\n", line[-1])) line--;
    for (const char *c = ";\t,"; *c; c++)
        if (memchr(line, *c, (size_t)(end - line))) return *c;
    return ' ';
}

/* That whose heading starts with this letter as a word, or -1. */
static int column_of(const tp_record *record, char letter) {
    for (int i = 0; i < record->count; i++) {
        char room[TP_CELL_BYTES], *text = tp_copy_cell(record->cells[i], room);
        if ((*text == letter || *text == letter - 'a' + 'A') && !tp_is_name_part(text[1])) return i;
    }
    return -1;
}

/* Moves past the line that has the headings x and y, if there is one. */
static bool find_headings(tp_record *record, int columns[2]) {
    for (tp_record line = *record; tp_next_record(&line);) {
        int x = column_of(&line, 'x'), y = column_of(&line, 'y');
        if (x < 0 || y < 0) continue;
        *record = line;
        columns[0] = x;
        columns[1] = y;
        return true;
    }
    return false;
}

int tp_read_point_table(tp_reader *r, tp_shape_file *file, tp_vec **points) {
    tp_record record = {delimiter_of(file->text), .next = file->text,
                        .cells = TP_SCRATCH(r, tp_cell, TP_MAX_TABLE_COLUMNS)};
    double units[2] = {file->unit, file->unit};
    int count = 0, columns[2] = {0, 1};
    tp_spend_values(r, file->named_at, TP_MAX_TABLE_COLUMNS / 16);
    bool has_headings = find_headings(&record, columns);
    int width = has_headings ? record.count : 2;
    for (int k = 0; has_headings && k < 2; k++) {
        double stated = unit_in(record.cells[columns[k]]);
        if (stated && file->unit && stated != file->unit)
            TP_REJECT(r, file->named_at, "the headings of '%s' state another unit than 'unit' does; remove one",
                      file->path);
        if (stated) units[k] = stated;
    }
    while (count <= TP_MAX_OUTLINE_POINTS && tp_next_record(&record)) {
        double x = number_in(tp_cell_at(&record, columns[0])), y = number_in(tp_cell_at(&record, columns[1]));
        if (record.count > width || !isfinite(x + y))
            tp_reject_in(
                r, tp_place_in_file(r, file, record.start),
                has_headings
                    ? "%s: each line must have a number under x and under y, and no more cells than there are headings"
                    : "%s: each line must be two numbers, or two columns must be headed x and y",
                r->subject);
        if (!units[0] || !units[1])
            TP_REJECT(r, file->named_at, "'%s' does not state its unit; add 'unit: mm', or head its columns as x [mm]",
                      file->path);
        TP_APPEND(r, &r->scratch, tp_vec, *points, count, tp_vec_constant(r->graph, x * units[0], y * units[1], 0));
    }
    return count;
}
