/* The files that shapes name: DXF drawings, and tables of points. */
#pragma once

#include "geometry/outline/tracer.h"
#include "study/text.h"
#include "study/values.h"

typedef struct tp_shape_file {
    const char *path, *text;
    tp_origin named_at;
    double unit; /* [m]; 0 until it is known */
} tp_shape_file;

/* Reads a shape's `file` and `unit`. `translate` is NULL if the file must be text. */
tp_shape_file tp_read_shape_file(tp_reader *r, tp_yaml map, tp_translator *translate);
/* "path:line", of a place in its text. */
const char *tp_place_in_file(tp_reader *r, const tp_shape_file *file, const char *at);
/* Gives the points of a table with the columns x and y, and their count. */
int tp_read_point_table(tp_reader *r, tp_shape_file *file, tp_vec **points);

/* dxf.c. Traces the drawing's loops; `layer` may be NULL. */
void tp_read_dxf(tp_reader *r, tp_shape_file *file, const char *layer, tp_tracer *loops);
