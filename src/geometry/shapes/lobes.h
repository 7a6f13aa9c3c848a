/* At how many points planar shapes can touch at once, which is fixed before any row is run. */
#pragma once

#include "geometry/shapes/shape.h"

/* Each count is of places that stand out or in. Sizes are on a scale of eight steps for each doubling; 0 is unknown. */
typedef struct tp_lobes {
    int near;         /* that any shape may touch */
    int in_line;      /* that a flat may */
    int round;        /* that a circle in a hole may */
    int outer, inner; /* all round it, and all round its holes */
    int size, hole_size;
    int teeth;               /* of a gear, else 0 */
    int clear_size;          /* a circle of a smaller size touches it at one place */
    bool clears_its_circles; /* it is a cam, and so do all that it meets, whatever their size */
    bool is_convex, is_oval; /* in every row; and without flats or corners too */
} tp_lobes;

struct tp_loops;
/* False without memory. */
bool tp_count_lobes(const struct tp_loops *loops, tp_lobes *lobes);
/* Of an outline that varies, from what is known of it. */
tp_lobes tp_guess_lobes(int near, int in_line, int all, bool is_hole);
tp_lobes tp_lobes_of_gear(int teeth, tp_expr module, bool is_internal);
/* Adds a shape's to those of a region. */
void tp_add_lobes(tp_lobes *sum, const tp_shape *shape);
/* Two convex sides of which one is oval meet at one place. So does a circle that is too small for any hollow. */
bool tp_lobes_meet_once(const tp_lobes *a, const tp_lobes *b, bool is_ball);
/* Of two sides that meet by their contours, of which the first may be a ball. */
int tp_most_meetings(const tp_lobes *a, const tp_lobes *b, bool is_ball);
