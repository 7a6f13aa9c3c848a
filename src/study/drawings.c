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

tp_shape_file tp_read_shape_file(tp_reader *r, tp_yaml map) {
    tp_yaml node = tp_get(map, "file"), unit = tp_get(map, "unit");
    tp_data_file data = tp_read_data_file(r, node, TP_MAX_DRAWING_MEGABYTES);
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

static char delimiter_of(const char *text) {
    text += strspn(text, " \t\r\n");
    size_t length = (size_t)(tp_next_line(text) - text);
    for (const char *c = ";\t,"; *c; c++)
        if (memchr(text, *c, length)) return *c;
    return ' ';
}

int tp_read_point_table(tp_reader *r, tp_shape_file *file, tp_vec **points) {
    tp_record record = {delimiter_of(file->text), .next = file->text,
                        .cells = TP_SCRATCH(r, tp_cell, TP_MAX_TABLE_COLUMNS)};
    double units[2] = {file->unit, file->unit};
    int count = 0;
    tp_spend_values(r, file->named_at, TP_MAX_TABLE_COLUMNS / 16);
    for (int line = 0; tp_next_record(&record); line++) {
        double x = number_in(tp_cell_at(&record, 0)), y = number_in(tp_cell_at(&record, 1));
        if (!line && record.count == 2 && isnan(x) && isnan(y)) {
            for (int k = 0; k < 2 && !file->unit; k++) units[k] = unit_in(record.cells[k]);
            continue;
        }
        if (record.count != 2 || !isfinite(x + y))
            tp_reject_in(r, tp_place_in_file(r, file, record.start), "%s: each line must have two numbers, x and y",
                         r->subject);
        if (!units[0] || !units[1])
            TP_REJECT(r, file->named_at, "'%s' does not state its unit; add 'unit: mm', or head its columns as x [mm]",
                      file->path);
        if (count > TP_MAX_OUTLINE_POINTS) break;
        TP_APPEND(r, &r->scratch, tp_vec, *points, count, tp_vec_constant(r->graph, x * units[0], y * units[1], 0));
    }
    return count;
}
