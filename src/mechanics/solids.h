/* Which of a scene's shapes make one solid. A body's polygons, boxes and half-spaces do, and so do those of all fixed
 * bodies. Shapes of a solid that are alike in every contact are one region of it. In a plane, those that meet the same
 * shapes as an outline does, or as a circle that touches them does, make a curved solid with it. */
#pragma once

#include "geometry/shapes/lobes.h"
#include "geometry/solid.h"
#include "mechanics/scene.h"

typedef struct tp_scene_solid {
    tp_pose frame;
    int family; /* the index of its body's faceted solid, whose frame it shares */
    bool is_curved, has_contour;
    bool is_convex; /* it stands for those of a crowd that have one part */
    const tp_shape *model_shapes;
    int n_parts;
    int *shapes;          /* of each part */
    tp_part *parts;       /* without their numbers, and a ball's radius 1; NULL until a search needs the solid */
    const tp_solid *same; /* in every row; NULL if it varies */
    int numbers_slot;     /* else where a row has each part's vertices, its normal and its outline's numbers */
} tp_scene_solid;

/* Of one shape. */
typedef struct tp_membership {
    int solid;                /* or -1 */
    int region;               /* the index of the region's first shape; without a solid, its own */
    int rounds;               /* of a ball that is a part: the region whose corners it rounds */
    int n_shapes, n_vertices; /* of a region's first shape: the region's, like the next three */
    int most_corners;         /* of one face, in space */
    tp_lobes lobes;
    unsigned forms; /* of its arcs, in a plane */
    bool is_curved; /* all its pairs meet by their contours */
} tp_membership;

typedef struct tp_solids {
    int count;
    tp_scene_solid *of;
    tp_membership *shapes;
} tp_solids;

/* Whether two shapes are one ball, or of solids that share a frame. */
static inline bool tp_are_kin(const tp_solids *solids, int a, int b) {
    int first = solids->shapes[a].solid, second = solids->shapes[b].solid;
    return first < 0 || second < 0 ? a == b : solids->of[first].family == solids->of[second].family;
}

/* NULL without memory. */
tp_solids *tp_find_solids(const tp_scene *scene);
/* Has the solid's numbers ready for a search. False without memory. */
bool tp_prepare_solid(const tp_scene *scene, const tp_solids *solids, tp_scene_solid *solid);
/* That of one lane's row. NULL without memory. */
const tp_solid *tp_solid_of_row(const tp_scene_solid *solid, int dimensions, const tp_pack *frame, int64_t lane,
                                tp_arena *arena);
