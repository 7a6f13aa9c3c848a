#include "geometry/outline/drawing.h"

#include "geometry/contour/contour.h"

#include <stdlib.h>

/* Ends meet if they are within this share of the drawing's size; and two strokes are one within the second. */
static const double WIDEST_GAP = 2e-4, SAME = 1e-7;
/* So many ends are looked at on either side of one, in the order of their keys. */
enum { NEIGHBOURS = 256 };

typedef struct stroke {
    int first, end;
    double area; /* between it and its chord, without a sign */
    tp_xy middle;
    bool is_used;
} stroke;

typedef struct tip {
    double key; /* its place along a slanting line */
    tp_xy at;
    int name; /* twice its stroke's index, and 1 more for the last end */
} tip;

typedef struct joining {
    const tp_tracer *drawn;
    tp_tracer *t;
    stroke *strokes;
    tip *tips;
    int *place_of, count; /* of each tip, by its name; and of the strokes */
} joining;

static int compare_tips(const void *first, const void *second) {
    const tip *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->name - b->name;
}

static tp_xy tip_at(const joining *j, int name) { return j->tips[j->place_of[name]].at; }

static void list_strokes(joining *j) {
    const tp_arc *arcs = j->drawn->arcs;
    for (int i = 0, first = 0; i < j->drawn->count; i++) {
        j->t->size = tp_higher(tp_xy_distance(arcs[i].bound.end[1], arcs->end[0]) + arcs[i].bound.radius, j->t->size);
        if (!arcs[i].ends_loop) continue;
        stroke s = {.first = first, .end = i + 1};
        double length = 0;
        for (const tp_arc *arc = arcs + first; arc < arcs + s.end; arc++) {
            length += arc->length;
            s.area += tp_swept_area(arc, arcs[first].end[0]);
            s.middle = tp_xy_plus(s.middle, arc->length / length,
                                  tp_xy_minus(tp_arc_at(arc, tp_middle_of(arc)).point, s.middle));
        }
        s.area = fabs(s.area);
        for (int k = 0; k < 2; k++) {
            tp_xy at = arcs[k ? i : first].end[k];
            j->tips[2 * j->count + k] = (tip){0.8 * at.x + 0.6 * at.y, at, 2 * j->count + k};
        }
        j->strokes[j->count++] = s;
        first = i + 1;
    }
    qsort(j->tips, 2 * (size_t)j->count, sizeof *j->tips, compare_tips);
    for (int i = 0; i < 2 * j->count; i++) j->place_of[j->tips[i].name] = i;
}

static bool are_copies(const joining *j, int a, int b) {
    const stroke *s = &j->strokes[a / 2], *other = &j->strokes[b / 2];
    double most = SAME * j->t->size;
    return tp_xy_distance(tip_at(j, a), tip_at(j, b)) <= most &&
           tp_xy_distance(tip_at(j, a ^ 1), tip_at(j, b ^ 1)) <= most &&
           tp_xy_distance(s->middle, other->middle) <= most && fabs(s->area - other->area) <= most * j->t->size;
}

/* Uses up the copies of the stroke that ends here, and gives the nearest free tip, if it is nearer than `*gap`. */
static int follow(joining *j, int from, double *gap) {
    int place = j->place_of[from], found = -1;
    for (int i = place > NEIGHBOURS ? place - NEIGHBOURS : 0; i < 2 * j->count && i < place + NEIGHBOURS; i++) {
        const tip *other = &j->tips[i];
        stroke *s = &j->strokes[other->name / 2];
        if (s->is_used || fabs(other->key - j->tips[place].key) > WIDEST_GAP * j->t->size) continue;
        double distance = tp_xy_distance(other->at, j->tips[place].at);
        s->is_used = are_copies(j, from, other->name);
        if (!s->is_used && distance < *gap) *gap = distance, found = other->name;
    }
    return found;
}

/* Turns and scales an arc about one end, to bring the other to a point. */
static void stretch(tp_tracer *t, tp_arc *arc, int moved, tp_xy to) {
    tp_xy pivot = arc->end[!moved], was = tp_xy_minus(arc->end[moved], pivot), is = tp_xy_minus(to, pivot);
    double scale = tp_xy_distance(to, pivot) / tp_xy_distance(arc->end[moved], pivot);
    tp_polynomial_arc *spline = arc->spline ? TP_TAKE(t->arena, tp_polynomial_arc, 1) : NULL;
    if (!(scale > 0.5 && scale < 2) || (arc->spline && !spline)) {
        tp_note_flaw(t, t->arena->failed ? TP_NO_ROOM_TO_TRACE : TP_OPEN, to, NAN);
        return;
    }
    if (spline) {
        double factor = scale;
        for (int k = 0; k < TP_SPLINE_TERMS; k++, factor /= scale) spline->terms[k] = factor * arc->spline->terms[k];
        spline->limit = scale * arc->spline->limit;
        arc->spline = spline;
    }
    for (int k = 0; k < 2 && arc->form != TP_ROUND; k++) arc->range[k] *= scale;
    arc->radius *= scale;
    arc->origin = tp_xy_times(scale, tp_xy_minus(arc->origin, pivot));
    tp_move_arc(arc, &(tp_xy_motion){tp_xy_at_angle(tp_xy_angle(was, is)), pivot});
    tp_measure_arc(arc);
}

/* The arc with the longer chord closes each gap, and a straight one if it can, as that keeps a drawn radius. */
static void heal(tp_tracer *t) {
    for (int i = t->first; i < t->count && !t->flaw; i++) {
        tp_arc *arc[2] = {&t->arcs[i], &t->arcs[i + 1 < t->count ? i + 1 : t->first]};
        double chord[2];
        if (arc[0] == arc[1] || tp_xy_distance(arc[0]->end[1], arc[1]->end[0]) <= 1e-13 * t->size) continue;
        for (int k = 0; k < 2; k++)
            chord[k] = tp_xy_distance(arc[k]->end[0], arc[k]->end[1]) * (arc[k]->form == TP_STRAIGHT ? 10 : 1);
        int k = chord[1] > chord[0];
        stretch(t, arc[k], !k, arc[!k]->end[k]);
    }
}

static void join_loop(joining *j, int start) {
    tp_tracer *t = j->t;
    for (int at = start; at >= 0 && !t->flaw;) {
        stroke *s = &j->strokes[at / 2];
        int first = t->count;
        s->is_used = true;
        for (int i = s->first; i < s->end; i++) {
            tp_arc *arc = tp_add_arc(t, &j->drawn->arcs[i]);
            if (arc) arc->ends_loop = false;
        }
        if (at % 2) tp_reverse_arcs(t, first, t->count);
        tp_xy end = tip_at(j, at ^ 1);
        double home = tp_xy_distance(end, tip_at(j, start)), gap = tp_lower(home, WIDEST_GAP * t->size);
        at = follow(j, at ^ 1, &gap);
        if (at < 0 && home > gap) tp_note_flaw(t, TP_OPEN, end, NAN);
    }
    heal(t);
    tp_close_loop(t);
}

static void nest(tp_tracer *t, tp_arena *scratch) {
    int first[TP_MOST_LOOPS + 1] = {0}, count = 0;
    bool is_hole[TP_MOST_LOOPS] = {0};
    for (int i = 0; i < t->count && !t->flaw; i++) {
        if (count == TP_MOST_LOOPS)
            tp_note_flaw(t, TP_TOO_FINE, t->arcs[i].end[0], NAN);
        else if (t->arcs[i].ends_loop)
            first[++count] = i + 1;
    }
    for (int i = 0; count > 1 && i < count && !t->flaw; i++) {
        const tp_loops loop = {.count = first[i + 1] - first[i], .arcs = t->arcs + first[i]};
        const tp_contour *contour = tp_lone_contour(scratch, &(tp_contour_part){0, &loop, {.turn = {1, 0}}});
        if (!contour) tp_note_flaw(t, TP_NO_ROOM_TO_TRACE, t->place, NAN);
        for (int k = 0; contour && k < count; k++)
            is_hole[k] ^= k != i && tp_height_over(contour, &contour->strips, t->arcs[first[k]].end[0], NULL) < 0;
    }
    for (int i = 0; i < count; i++)
        if (is_hole[i]) tp_invert_loops(t, first[i], first[i + 1]);
}

void tp_join_strokes(const tp_tracer *strokes, tp_tracer *loops, tp_arena *scratch) {
    joining j = {strokes, loops, TP_TAKE(scratch, stroke, strokes->count), TP_TAKE(scratch, tip, 2 * strokes->count),
                 .place_of = TP_TAKE(scratch, int, 2 * strokes->count)};
    if (!j.strokes || !j.tips || !j.place_of) {
        tp_note_flaw(loops, TP_NO_ROOM_TO_TRACE, loops->place, NAN);
        return;
    }
    list_strokes(&j);
    for (int i = 0; i < j.count && !loops->flaw; i++)
        if (!j.strokes[i].is_used) join_loop(&j, 2 * i);
    nest(loops, scratch);
}
