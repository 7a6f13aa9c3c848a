#include "report/scene/drawing.h"

#include "report/scene/stage.h"

#include <stdlib.h>

enum { MOST_BODIES = 3000, MOST_KEYS = 16, INSET = 16, ARM = 24 };

typedef struct painted {
    int shape;
    tp_layer layer;
    double nearness;
} painted;

static int in_painting_order(const void *first, const void *second) {
    const painted *a = first, *b = second;
    if (a->layer != b->layer) return a->layer < b->layer ? -1 : 1;
    return a->nearness < b->nearness ? -1 : a->nearness > b->nearness ? 1 : a->shape - b->shape;
}

static bool has_poses_for(const tp_specimen *s, int element) {
    return tp_anchor_of(s, element, 0).body < MOST_BODIES && tp_anchor_of(s, element, 1).body < MOST_BODIES;
}

/* Gives the number of shapes and elements that had no room. */
static int put_items(const tp_stage *stage, painted *order) {
    const tp_model *model = stage->specimen->model;
    int elements = model->n_joints + model->n_forces, left_out = model->n_shapes + elements;
    for (int k = 0; k < model->n_shapes; k++) {
        const tp_shape *shape = &model->shapes[k];
        tp_anchor origin = {shape->body, tp_xyz_of(stage->specimen, shape->at)};
        order[k] = (painted){k, tp_shape_layer(model, shape), tp_nearness(stage, origin)};
    }
    qsort(order, (size_t)model->n_shapes, sizeof *order, in_painting_order);
    tp_allowance room = tp_allow(stage->page, 650);
    for (int k = 0; k < model->n_shapes && tp_has_room(room); k++) {
        if (model->shapes[order[k].shape].body >= MOST_BODIES) continue;
        tp_draw_shape(stage, &model->shapes[order[k].shape]);
        left_out--;
    }
    for (int k = 0; k < elements && tp_has_room(room); k++) {
        if (!has_poses_for(stage->specimen, k)) continue;
        tp_draw_element(stage, k);
        left_out--;
    }
    for (int b = 0; b < model->n_bodies && b < MOST_BODIES && tp_has_room(room); b++) tp_draw_centre(stage, b);
    return left_out;
}

double tp_scale_bar_length(const tp_view *view) { return tp_round_step(view->width / 10.0 / view->scale); }

/* An arm of the compass, along a unit vector of the world. */
static void put_arm(tp_html *page, const tp_view *view, tp_xyz along, const char *label) {
    double x = ARM * tp_xyz_dot(along, view->right), y = -ARM * tp_xyz_dot(along, view->up);
    tp_put(page, "<g data-arm=\"%g %g %g\"><path d=\"M0 0L%.1f %.1f\"/><text x=\"%.1f\" y=\"%.1f\">%s</text></g>",
           ARM * along.x, ARM * along.y, ARM * along.z, x, y, 1.35 * x, 1.35 * y, label);
}

static void put_insets(tp_html *page, const tp_specimen *s, const tp_view *view) {
    double length = tp_scale_bar_length(view), pixels = length * view->scale;
    tp_put(page,
           "<g class=\"inset\" transform=\"translate(%.1f %d)\"><path d=\"M%.1f -5v5h%.1fv-5\"/>"
           "<text class=\"length\" y=\"-11\">%s</text></g>",
           view->width / 2.0 - INSET - pixels / 2, 2 * INSET - view->height / 2, -pixels / 2, pixels,
           tp_quantity_words(length, "m", 1).text);
    tp_put(page, "<g class=\"inset\" transform=\"translate(%d %d)\">", 44 - view->width / 2, 44 - view->height / 2);
    for (int k = 0; k < s->model->dimensions; k++) put_arm(page, view, tp_xyz_axis(k), (char[]){(char)('x' + k), 0});
    tp_xyz gravity = tp_xyz_of(s, s->model->gravity);
    if (isnormal(tp_xyz_length(gravity))) put_arm(page, view, tp_xyz_unit(gravity), "g");
    tp_put(page, "</g>");
}

void tp_put_pose(tp_html *page, const tp_view *view, const tp_placement *pose) {
    tp_xyz at = tp_xyz_scale(view->scale, tp_xyz_sub(pose->position, view->centre));
    tp_put(page, "%.7g,%.7g,%.7g,%.6g,%.6g,%.6g,%.6g", at.x, at.y, at.z, pose->w, pose->v.x, pose->v.y, pose->v.z);
}

static void put_legend(tp_html *page, const tp_model *model) {
    tp_put(page, "<p class=\"legend\">");
    for (int b = 0; b < model->n_bodies && b < MOST_KEYS; b++)
        tp_put(page, "<span><i class=\"%s\"></i>%s%s</span> ", tp_colour_class(tp_body_colour(model, b)).text,
               model->bodies[b].name, model->bodies[b].fixed ? " (fixed)" : "");
    if (model->n_bodies > MOST_KEYS) tp_put(page, "<span>and %d more</span>", model->n_bodies - MOST_KEYS);
    tp_put(page, "</p>\n");
}

tp_status tp_put_drawing(tp_html *page, const tp_specimen *s, const tp_view *view, tp_error *err) {
    if (!view->valid) {
        tp_put(page, "<p class=\"note\">The model cannot be drawn: a size or a position is not finite.</p>\n");
        return TP_OK;
    }
    painted *order = TP_TAKE(&page->arena, painted, s->model->n_shapes);
    if (!order) return tp_out_of_memory(err);
    tp_put(page, "<svg class=\"scene%s\" role=\"img\" aria-label=\"The model\" viewBox=\"%d %d %d %d\" data-camera=\"",
           s->model->dimensions == 3 ? " spatial" : "", -view->width / 2, -view->height / 2, view->width, view->height);
    const tp_xyz camera[] = {view->right, view->up, view->vertical};
    for (int k = 0; k < TP_COUNT(camera); k++) tp_put(page, " %g %g %g", camera[k].x, camera[k].y, camera[k].z);
    tp_put(page, "\" data-poses=\"");
    for (int b = 0; b < s->model->n_bodies && b < MOST_BODIES; b++) {
        if (b) tp_put(page, ",");
        tp_put_pose(page, view, &s->start[b]);
    }
    tp_put(page, "\"><radialGradient id=\"gloss\" cx=\".36\" cy=\".3\" r=\".8\"><stop stop-color=\"#fff\" "
                 "stop-opacity=\".75\"/><stop offset=\".6\" stop-color=\"#fff\" stop-opacity=\"0\"/>"
                 "<stop offset=\"1\" stop-opacity=\".2\"/></radialGradient><g class=\"items\">");
    int left_out = put_items(&(tp_stage){page, s, view}, order);
    tp_put(page, "</g>\n<path class=\"trails\"/><path class=\"arrows\"/><path class=\"touches\"/>");
    put_insets(page, s, view);
    tp_put(page, "</svg>\n");
    put_legend(page, s->model);
    tp_put_left_out(page, left_out, "shapes, joints and forces");
    return TP_OK;
}
