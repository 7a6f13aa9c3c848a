/* Meshes of triangles: STL, as text or binary, and OBJ. */
#pragma once

#include "geometry/triple.h"
#include "study/drawings.h"

/* One object of a file, in the file's unit. */
typedef struct tp_mesh {
    const char *name; /* "" if it has none */
    int n_triangles;
    tp_triple *corners; /* three for each */
} tp_mesh;

typedef struct tp_meshes {
    int count;
    tp_mesh *of;
    /* Of the file's numbers: the most significant digits in one, and the finest place of any last digit. */
    int most_digits;
    double finest_place;
} tp_meshes;

tp_meshes tp_read_meshes(tp_reader *r, const tp_shape_file *file);

/* A tp_translator, of a binary STL to one in text with the same numbers. */
char *tp_translate_stl(tp_arena *arena, const unsigned char *bytes, size_t size, const char **problem);
