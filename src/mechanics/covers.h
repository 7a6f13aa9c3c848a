/* A turned shape meets each part of a solid by itself. In the rigid analyses, this keeps it from striking the sides and
 * edges that lie in a seam. */
#pragma once

#include "mechanics/scene.h"

/* The stretch of a part's `side` that a neighbour covers, which lies behind all of the `bounds`. In its body's frame.
 */
typedef struct tp_cover {
    tp_plane side;
    int n_bounds;
    tp_plane *bounds;
} tp_cover;

typedef struct tp_covers {
    int count;
    tp_cover *of;
} tp_covers;

tp_covers tp_find_covers(const tp_scene *scene, int shape);
/* Takes a touch away wherever it is on such a stretch of the `shape` on its `side`. */
void tp_hide_covered(tp_arena *arena, tp_covers covers, const tp_shape *shape, const tp_pose *pose, int side,
                     tp_touch *touches, int count);
