/* `ring` and `socket`. */
#include "geometry/shapes/outline.h"

static const tp_field keys[] = {TP_LENGTH_KEY("radius", TP_REQUIRED, radius), {0}};

static void trace(const tp_recipe *recipe, const double *radius, tp_tracer *t) {
    (void)recipe;
    tp_arc circle = tp_whole_circle(-*radius);
    tp_add_arc(t, &circle);
}

const tp_shape_type tp_ring_type = {"ring", 2, "socket", TP_SURFACE_HOLLOW, .keys = keys, .trace = trace};
const tp_shape_type tp_socket_type = {"socket", 3, "ring", TP_SURFACE_HOLLOW, .keys = keys};
