#include "stats/grid.h"

#include "stats/format.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { GAP = 2 };

void tp_grid_add(tp_grid *grid, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (grid->arena.failed) return;
    grid->cells = tp_arena_grow(&grid->arena, grid->cells, grid->count, sizeof *grid->cells);
    if (grid->cells) grid->cells[grid->count++] = *text ? tp_arena_print(&grid->arena, "%s", text) : "";
}

void tp_grid_number(tp_grid *grid, double x, int digits) {
    if (isnan(x))
        tp_grid_add(grid, "-");
    else
        tp_grid_add(grid, "%.*g", digits, x + 0.0);
}

void tp_grid_label(tp_grid *grid, const tp_column *column) {
    if (*column->unit && strcmp(column->unit, "1") != 0)
        tp_grid_add(grid, "%s [%s]", column->name, column->unit);
    else
        tp_grid_add(grid, "%s", column->name);
}

void tp_grid_end_row(tp_grid *grid) {
    if (!grid->columns) grid->columns = (int)grid->count;
    while (!grid->arena.failed && grid->columns && grid->count % (size_t)grid->columns) tp_grid_add(grid, "%s", "");
}

/* 0 for a column that is left out. */
static int column_width(const tp_grid *grid, int column) {
    int width = 0, heading = tp_text_width(grid->cells[column]);
    for (size_t at = (size_t)grid->columns + (size_t)column; at < grid->count; at += (size_t)grid->columns) {
        int own = tp_text_width(grid->cells[at]);
        if (own > width) width = own;
    }
    return width && heading > width ? heading : width;
}

/* The keys, and the columns from `first` up to `end`. Spaces are written only when text follows them. */
static void write_part(const tp_grid *grid, const int *widths, int first, int end, FILE *out) {
    for (size_t row = 0; row < grid->count; row += (size_t)grid->columns) {
        for (int column = 0, spaces = 0; column < end; column++) {
            if (!widths[column] || (column >= grid->keys && column < first)) continue;
            const char *cell = grid->cells[row + (size_t)column];
            int padding = widths[column] - tp_text_width(cell);
            bool left = column < 32 && grid->words >> column & 1;
            spaces += GAP + (left ? 0 : padding);
            if (*cell) fprintf(out, "%*s", spaces, "");
            tp_write_plain(out, cell);
            spaces = (*cell ? 0 : spaces) + (left ? padding : 0);
        }
        fputc('\n', out);
    }
}

static void write_parts(const tp_grid *grid, int *widths, FILE *out) {
    int keys_width = 0, columns = grid->columns, first = grid->keys;
    for (int column = 0; column < columns; column++) widths[column] = column_width(grid, column);
    for (int column = 0; column < grid->keys; column++) keys_width += widths[column] ? GAP + widths[column] : 0;
    do {
        int end = first;
        for (int width = keys_width; end < columns; end++) {
            if (widths[end] && width > keys_width && width + GAP + widths[end] > TP_TEXT_WIDTH) break;
            width += widths[end] ? GAP + widths[end] : 0;
        }
        if (first > grid->keys) fputc('\n', out);
        write_part(grid, widths, first, end, out);
        first = end;
    } while (first < columns);
}

tp_status tp_grid_finish(tp_grid *grid, tp_status so_far, FILE *out, tp_error *err) {
    int *widths = TP_TAKE(&grid->arena, int, grid->columns);
    if (so_far == TP_OK && grid->arena.failed) so_far = tp_out_of_memory(err);
    if (so_far == TP_OK && grid->count > (size_t)grid->columns) write_parts(grid, widths, out);
    tp_arena_free(&grid->arena);
    return so_far;
}
