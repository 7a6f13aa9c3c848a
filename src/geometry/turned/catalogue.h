/* The features of a fine `convex`, in tables that the lanes read by index, and the searches that give those indices.
 *
 * A search is a TP_OP_CALL, so it is a pure function of the pose, and serves every analysis alike. It only ranks
 * features, which needs few digits: its three arguments are *words*, each of which holds three short numbers. */
#pragma once

#include "geometry/hull/polyhedron.h"
#include "geometry/turned/meridian.h"
#include "plan/lookup.h"

typedef enum tp_listed_kind { TP_LISTED_VERTEX, TP_LISTED_EDGE, TP_LISTED_FACE, TP_LISTED_BORDER } tp_listed_kind;

/* A vertex has its place, the direction and length of up to so many edges, and a face's normal. An edge has the vectors
 * of a tp_crease. A face has its normal, its offset and its first border; and a border its normal, offset and slope. */
enum { TP_LISTED_DEGREE = 8, TP_VERTEX_COLUMNS = 6 + 4 * TP_LISTED_DEGREE, TP_EDGE_COLUMNS = 21, TP_PLANE_COLUMNS = 5 };

/* Its last row stands for no feature. */
typedef struct tp_feature_table {
    int count;
    tp_table_piece *cells;
    tp_piece_list *columns;
} tp_feature_table;

static inline double *tp_listed(const tp_feature_table *table, int row, int column) {
    return &table->cells[(ptrdiff_t)(column / TP_KNOT_PARTS) * (table->count + 1) + row].part[column % TP_KNOT_PARTS];
}
static inline tp_triple tp_listed_triple(const tp_feature_table *table, int row, int column) {
    return (tp_triple){
        {*tp_listed(table, row, column), *tp_listed(table, row, column + 1), *tp_listed(table, row, column + 2)}};
}

/* A ball that holds some features, which also lie within `thickness` of a plane through its centre. */
typedef struct tp_sphere_tree {
    tp_triple centre, normal;
    double radius, thickness;
    int item; /* or -1 */
    const struct tp_sphere_tree *halves;
} tp_sphere_tree;

enum { TP_MOST_CLASSES = 17, TP_SLOTS_A_CLASS = 4 };

/* What stays the same from search to search; a word holds its address. */
typedef struct tp_zone_query {
    _Alignas(64) const struct tp_catalogue *catalogue;
    double range; /* a length x goes into a word as x / (range + |x|) */
    /* The typical zone, about the height of its `pivot`. A row's has the pivot at its own radius, and its own scale. */
    tp_zone_form form;
    tp_xy pivot, centre;
    tp_listed_kind kind;
    const tp_sphere_tree *root;
    int n_classes, n_wanted;
    bool is_exact; /* from afar too */
} tp_zone_query;

/* Of its core, in its own axes. The corners of a large face have consecutive indices. */
typedef struct tp_catalogue {
    tp_zone_query of_points;
    tp_arena *arena;
    tp_feature_table of[4];
    tp_polyhedron core;
    int degree, most_corners;
    double radius;
    /* By kind and by the number of classes: the root of each class, which has the indices of one remainder. */
    const tp_sphere_tree *roots[3][TP_MOST_CLASSES + 1];
} tp_catalogue;

/* These give NULL without memory. */
tp_catalogue *tp_catalogue_of(tp_arena *arena, const tp_polyhedron *core, bool is_sharp);
const tp_sphere_tree *tp_trees_of(tp_catalogue *c, tp_listed_kind kind, int n_classes);

/* searches.c. A short number is a whole one from 1 to twice this less one, which stands for one between -1 and 1. */
#define TP_SHORT_UNIT 0x1p20
double tp_word_of(double a, double b, double c);
/* From a short number, and the address of a query. */
double tp_word_of_query(double number, double address, double unused);
/* The searches give a word of four indices. */
double tp_index_in_word(double word, double which, double unused);

/* The first two words of these are the place on the axis at the pivot's height; and x and y of the axis, over 1 + |z|,
 * with the pivot's radius. The last has the scale, with the sign of that z. */
double tp_find_near_zone(double place, double axis, double query);   /* each in the slot that its index suggests */
double tp_find_faces_under(double place, double axis, double query); /* the two that it is highest over */
/* The two borders of a face that a point is least within; or those by which the way to another enters and leaves. The
 * last word has the face's index, from 1. */
double tp_find_near_borders(double from, double to, double query);
