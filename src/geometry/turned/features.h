/* The faces, edges and vertices of a `convex`'s core, as a list of numbers. Those of one whose vertices or rounding
 * vary are worked out for each row, and follow its other `numbers`. */
#pragma once

#include "geometry/shapes/convex.h"

/* The room in such a list. A row that has fewer fills it with features that touch nothing first. */
typedef struct tp_feature_room {
    int faces, corners; /* the latter of each face */
    int edges, vertices, degree;
} tp_feature_room;

/* The list has three counts, the faces, the edges and the vertices. These are the places within each. */
enum { TP_N_FACES, TP_N_EDGES, TP_N_VERTICES, TP_FIRST_FACE };
enum { TP_FACE_COUNT, TP_FACE_OFFSET, TP_FACE_NORMAL, TP_FACE_LOW = 5, TP_FACE_HIGH = 8, TP_FACE_BORDERS = 11 };
enum { TP_BORDER_OFFSET, TP_BORDER_SLOPE, TP_BORDER_NORMAL, TP_BORDER_SIZE = 5 };
enum { TP_EDGE_GROUP, TP_EDGE_VECTORS, TP_EDGE_SIZE = 22 }; /* in the order of a tp_crease */
enum { TP_VERTEX_COUNT, TP_VERTEX_AT, TP_VERTEX_EDGES = 4 };

static inline ptrdiff_t tp_face_in(const tp_feature_room *room, ptrdiff_t face) {
    return TP_FIRST_FACE + face * (TP_FACE_BORDERS + TP_BORDER_SIZE * room->corners);
}
static inline ptrdiff_t tp_edge_in(const tp_feature_room *room, ptrdiff_t edge) {
    return tp_face_in(room, room->faces) + edge * TP_EDGE_SIZE;
}
static inline ptrdiff_t tp_vertex_in(const tp_feature_room *room, ptrdiff_t vertex) {
    return tp_edge_in(room, room->edges) + vertex * (TP_VERTEX_EDGES + 3 * room->degree);
}
static inline int tp_size_of_features(const tp_feature_room *room) { return (int)tp_vertex_in(room, room->vertices); }

/* The most that its core can have. */
int tp_most_edges(const tp_shape *convex);
/* With too many edges to meet a turned shape, it is for the faces' planes alone. */
tp_feature_room tp_room_for(const tp_shape *convex);
void tp_list_features(const tp_polyhedron *core, bool is_sharp, const tp_feature_room *room, double *numbers);

/* The data of a tp_derivation, whose inputs and work are those of its survey. */
typedef struct tp_feature_survey {
    tp_convex_survey survey;
    tp_feature_room room;
} tp_feature_survey;
void tp_survey_features(const void *data, void *work, const double *inputs, double *results);

/* NULL unless they are worked out for each row. */
static inline const tp_expr *tp_features_in_rows(const tp_shape *shape) {
    return shape->type == &tp_convex_type && shape->n_numbers > TP_CONVEX_NUMBERS ? shape->numbers + TP_CONVEX_NUMBERS
                                                                                  : NULL;
}
/* Of such a shape, as a descriptor's `sides`. */
int tp_sides_in_rows(const tp_shape *shape, tp_plane *sides);
