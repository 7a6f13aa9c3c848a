/* Finding a design table's header, its delimiter, and the parameter and unit of each column. */
#pragma once

#include "study/cells.h"
#include "study/definitions.h"

typedef struct tp_heading {
    tp_cell whole, name, unit;
    tp_definition *parameter; /* NULL if it names none */
} tp_heading;

typedef struct tp_table {
    tp_reader *r;
    const char *path, *text;
    const tp_names *wanted; /* the names of columns, to tp_definition: the parameters, or a table's two */
    tp_record record;       /* its `next` is the first row, once the header is found */
    int n_columns;
    tp_heading *headings;
} tp_table;

/* Takes a table with its reader, path, text and wanted names. */
void tp_find_header(tp_table *table);
/* The name in a heading that may have a unit. */
const char *tp_heading_name(tp_reader *r, const char *heading);
/* path:line:column */
const char *tp_place_in_table(const tp_table *table, const char *at);
/* The start of a cell's text, for a message or a look-up. */
const char *tp_cell_text(tp_reader *r, tp_cell cell);
