/* Reads the outlines of a DXF drawing in text. A file is a list of groups, each a line with a code and one with a
 * value. A record runs from a group of code 0 to the next. */
#include "geometry/outline/drawing.h"
#include "geometry/outline/nurbs.h"
#include "study/drawings.h"
#include "study/entries.h"
#include "study/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    NAME = 2,
    LINE_TYPE = 6,
    LAYER = 8,
    VARIABLE = 9,
    X = 10,
    Y = 20,
    RADIUS = 40,
    BULGE = 42,
    ANGLE = 50,
    INVISIBLE = 60,
    COLOUR = 62,
    PAPER = 67,
    FLAGS = 70,
    EXTRUSION = 210
};
enum {
    DEEPEST_BLOCK = 16,
    IS_CLOSED = 1,
    IS_FROZEN = 1,
    IS_FRAME = 16,
    IS_MESH = 16 | 64,
    IS_NOT_BY_CHORDS = 64 | 128 | 256
};
/* A spline whose ends are further apart than this share of the size is not closed by them. */
static const double OPEN_ENDS = 1e-3;
/* A stretched arc that turns by less than this is still circular, to rounding [rad]. */
static const double NO_BULGE = 1e-5;
/* Fit points are the same within this share of their spline's size. */
static const double SAME_POINT = 1e-9;

typedef struct group {
    int code, length;
    const char *value;
} group;

/* From a record's coordinates to metres. It may mirror, and in a block stretch. */
typedef struct placing {
    tp_xy origin, axes[2];
} placing;

typedef struct drawing {
    tp_reader *r;
    tp_shape_file *file;
    const char *layer;
    const group *groups; /* they end in a record EOF */
    int count;
    tp_tracer strokes;
    tp_names passed; /* the layers and kinds that were passed over */
    tp_names hidden; /* the layers that are frozen or off, unless one is named */
    tp_names dotted; /* and those of centre lines */
    bool has_hidden, has_dotted;
    tp_offer layers;
} drawing;

static bool is(const group *g, const char *word) {
    return (size_t)g->length == strlen(word) && !strncasecmp(g->value, word, (size_t)g->length);
}
static const char *text_of(const drawing *d, const group *g) {
    return TP_TEXT(d->r, "%.*s", g->length < 255 ? g->length : 255, g->value);
}

static _Noreturn void refuse(const drawing *d, const group *g, const char *why) {
    tp_reject_in(d->r, tp_place_in_file(d->r, d->file, g->value), "%s: '%.40s' %s", d->r->subject, text_of(d, g), why);
}

static group trimmed(const char *line, int code) {
    const char *end = tp_next_line(line);
    line += strspn(line, " \t");
    while (end > line && strchr(" \t\r\n", end[-1])) end--;
    return (group){code, (int)(end - line), line};
}

static void split(drawing *d) {
    group *groups = NULL, last = {1, 0, d->file->text};
    for (const char *line = d->file->text; *line && (last.code || !is(&last, "EOF"));
         line = tp_next_line(tp_next_line(line))) {
        group code = trimmed(line, 0);
        if (!code.length && !line[strspn(line, " \t\r\n")]) break;
        if (!code.length || code.length > 4 || strspn(code.value, "-0123456789") != (size_t)code.length)
            refuse(d, &code, "is no group code; the file must be a DXF in text (ASCII), and not binary or a DWG");
        last = trimmed(tp_next_line(line), (int)strtol(code.value, NULL, 10));
        TP_APPEND(d->r, &d->r->scratch, group, groups, d->count, last);
    }
    if (!groups || last.code || !(is(&last, "EOF") || is(&last, "ENDSEC")))
        TP_REJECT(d->r, d->file->named_at, "'%s' ends before its drawing does; export it again", d->file->path);
    TP_APPEND(d->r, &d->r->scratch, group, groups, d->count, ((group){0, 3, "EOF"}));
    d->groups = groups;
}

static const group *next_record(const group *g) {
    do g++;
    while (g->code);
    return g;
}

/* The next group of a code in the record that `g` is in, or NULL. */
static const group *find(const group *g, int code) {
    for (g++; g->code; g++)
        if (g->code == code) return g;
    return NULL;
}

static double value_of(const drawing *d, const group *g) {
    int sign = *g->value == '-' || *g->value == '+';
    size_t length = tp_number_length(g->value + sign, '.');
    double value = length && (int)length + sign == g->length ? tp_number_value(g->value + sign, length, NULL) : NAN;
    if (!(value < 1e15)) refuse(d, g, "must be a number, below 1e15");
    return *g->value == '-' ? -value : value;
}

/* One without a fallback, which is NaN, must be there. */
static double number(const drawing *d, const group *record, int code, double fallback) {
    const group *g = find(record, code);
    if (!g && isnan(fallback)) refuse(d, record, TP_TEXT(d->r, "lacks its group %d", code));
    return g ? value_of(d, g) : fallback;
}

static int flags_of(const drawing *d, const group *record) {
    return (int)fmod(fabs(number(d, record, FLAGS, 0)), 1024);
}
static tp_xy point_of(const drawing *d, const group *g, int index) {
    return (tp_xy){number(d, g, X + index, NAN), number(d, g, Y + index, NAN)};
}
static tp_xy turned(const placing *p, tp_xy v) { return tp_xy_plus(tp_xy_times(v.x, p->axes[0]), v.y, p->axes[1]); }
static tp_xy placed(const placing *p, tp_xy at) { return tp_xy_plus(p->origin, 1, turned(p, at)); }
static double sense_of(const placing *p) { return tp_xy_cross(p->axes[0], p->axes[1]) < 0 ? -1 : 1; }

static double scale_of(const placing *p) { return tp_higher(tp_xy_length(p->axes[0]), tp_xy_length(p->axes[1])); }
static bool stretches(const placing *p) {
    return tp_xy_distance(p->axes[1], tp_xy_times(sense_of(p), tp_xy_left(p->axes[0]))) > 1e-9 * scale_of(p);
}

/* A record that is seen from behind has its own x axis reversed. */
static placing own_placing(const drawing *d, const group *record, placing p) {
    double z = number(d, record, EXTRUSION + 20, 1);
    if (!(fabs(number(d, record, EXTRUSION, 0)) + fabs(number(d, record, EXTRUSION + 10, 0)) < 1e-6 * fabs(z)))
        refuse(d, record, "does not lie in the x y plane");
    if (z < 0) p.axes[0] = tp_xy_times(-1, p.axes[0]);
    return p;
}

static void draw_line(drawing *d, const group *record, const placing *p) {
    tp_trace_segment(&d->strokes, placed(p, point_of(d, record, 0)), placed(p, point_of(d, record, 1)), 0);
}

/* A circular arc in the record's own coordinates, as part of an ellipse. */
static void draw_stretched(drawing *d, tp_arc arc, const placing *p) {
    const tp_xy axes[] = {turned(p, tp_xy_times(arc.radius, arc.normal)),
                          turned(p, tp_xy_times(arc.sense * arc.radius, tp_xy_left(arc.normal)))};
    d->strokes.size = tp_higher(arc.length * scale_of(p), d->strokes.size);
    tp_trace_ellipse(&d->strokes, placed(p, arc.origin), axes, arc.range[0], arc.range[1]);
}

static void draw_segment(drawing *d, tp_xy from, tp_xy to, double turning, const placing *p) {
    if (stretches(p) && fabs(turning) > NO_BULGE && tp_xy_distance(from, to) > 0)
        draw_stretched(d, tp_circular_arc(from, to, turning), p);
    else
        tp_trace_segment(&d->strokes, placed(p, from), placed(p, to), sense_of(p) * turning);
}

/* From `from` on to `to`, in (0, whole]. */
static double sweep_of(double from, double to, double whole) {
    double sweep = fmod(to - from, whole) + (to < from ? whole : 0);
    return sweep < 1e-9 * whole || sweep > (1 - 1e-9) * whole ? whole : sweep;
}

static void draw_arc(drawing *d, const group *record, const placing *outer) {
    placing p = own_placing(d, record, *outer);
    double radius = number(d, record, RADIUS, NAN), from = number(d, record, ANGLE, 0);
    double sweep = sweep_of(from, number(d, record, ANGLE + 1, 0), 360);
    tp_xy centre = point_of(d, record, 0), ends[2];
    if (!(radius > 0)) refuse(d, record, "must have a positive radius");
    if (is(record, "ARC") && number(d, record, ANGLE + 1, 0) == from)
        refuse(d, record,
               "ends where it starts, which is a circle in some programs and nothing in others; remove it, or draw a "
               "circle");
    if (sweep == 360) {
        bool is_stretched = stretches(&p);
        tp_arc circle = tp_whole_circle(is_stretched ? radius : radius * tp_xy_length(p.axes[0]));
        tp_move_arc(&circle, &(tp_xy_motion){{1, 0}, is_stretched ? centre : placed(&p, centre)});
        if (is_stretched)
            draw_stretched(d, circle, &p);
        else
            tp_add_arc(&d->strokes, &circle);
        return;
    }
    for (int k = 0; k < 2; k++) ends[k] = tp_xy_plus(centre, radius, tp_xy_at_angle((from + k * sweep) / 180 * M_PI));
    draw_segment(d, ends[0], ends[1], sweep / 180 * M_PI, &p);
}

static void draw_ellipse(drawing *d, const group *record, const placing *p) {
    placing own = own_placing(d, record, *p);
    tp_xy major = turned(p, point_of(d, record, 1)), across = turned(p, tp_xy_left(point_of(d, record, 1)));
    double from = number(d, record, 41, 0), ratio = number(d, record, RADIUS, NAN);
    d->strokes.size = sqrt(tp_xy_dot(major, major));
    if (!(ratio * d->strokes.size > 0)) refuse(d, record, "must have axes of a positive length");
    tp_trace_ellipse(&d->strokes, placed(p, point_of(d, record, 0)),
                     (tp_xy[]){major, tp_xy_times(sense_of(&own) * sense_of(p) * ratio, across)}, from,
                     from + sweep_of(from, number(d, record, 42, 0), 2 * M_PI));
}

typedef struct vertex {
    tp_xy at;
    double bulge; /* the tangent of a quarter of the next segment's turning */
} vertex;

static int list_vertices(const drawing *d, const group *record, vertex **vertices) {
    int count = 0;
    for (const group *g = record + 1; !is(record, "POLYLINE") && g->code; g++) {
        if (g->code == X)
            TP_APPEND(d->r, &d->r->scratch, vertex, *vertices, count, ((vertex){.at = point_of(d, g - 1, 0)}));
        if (g->code == BULGE && count && is(record, "LWPOLYLINE")) (*vertices)[count - 1].bulge = value_of(d, g);
    }
    for (const group *g = next_record(record); is(record, "POLYLINE") && is(g, "VERTEX"); g = next_record(g))
        if (!(flags_of(d, g) & IS_FRAME))
            TP_APPEND(d->r, &d->r->scratch, vertex, *vertices, count,
                      ((vertex){point_of(d, g, 0), number(d, g, BULGE, 0)}));
    tp_spend_values(d->r, d->file->named_at, (size_t)count);
    return count;
}

static void draw_polyline(drawing *d, const group *record, const placing *outer) {
    placing p = own_placing(d, record, *outer);
    vertex *v = NULL;
    int count = list_vertices(d, record, &v), flags = flags_of(d, record);
    if (flags & IS_MESH) refuse(d, record, "is a mesh, and no outline");
    for (int i = 0; i < count; i++)
        d->strokes.size = tp_higher(tp_xy_distance(placed(&p, v[i].at), placed(&p, v->at)), d->strokes.size);
    for (int i = 0; v && i < count - !(flags & IS_CLOSED); i++)
        draw_segment(d, v[i].at, v[(i + 1) % count].at, 4 * tp_xy_angle((tp_xy){1, 0}, (tp_xy){1, v[i].bulge}), &p);
}

/* Lists them with room for one more, and sizes the stroke. */
static int list_fit_points(drawing *d, const group *record, const placing *p, tp_fit_point **points) {
    int count = 0, kept = 0;
    for (const group *g = find(record, X + 1); g; g = find(g, X + 1)) count++;
    tp_spend_values(d->r, d->file->named_at, (size_t)count);
    tp_fit_point *list = *points = TP_SCRATCH(d->r, tp_fit_point, count + 1);
    const group *g = record;
    for (int i = 0; i < count; i++) {
        g = find(g, X + 1);
        list[i].at = placed(p, point_of(d, g - 1, 1));
        d->strokes.size = tp_higher(tp_xy_distance(list[i].at, list->at), d->strokes.size);
    }
    double height = number(d, record, Y + 11, 0);
    for (g = find(record, Y + 11); g; g = find(g, Y + 11))
        if (fabs(value_of(d, g) - height) * tp_xy_length(p->axes[0]) > 1e-6 * d->strokes.size)
            refuse(d, record, "does not lie in the x y plane");
    for (int i = 0; i < count; i++)
        if (!kept || tp_xy_distance(list[i].at, list[kept - 1].at) > SAME_POINT * d->strokes.size)
            list[kept++] = list[i];
    return kept;
}

/* As AutoCAD and BricsCAD draw it: a cubic whatever its degree, with the tangents at its ends if it has any. */
static void draw_fit_points(drawing *d, const group *record, const placing *p) {
    tp_fit_point *points = NULL, ends[2];
    int count = list_fit_points(d, record, p, &points), flags = flags_of(d, record);
    bool is_closed = flags & IS_CLOSED;
    if (is_closed && count > 1 && tp_xy_distance(points[count - 1].at, points->at) <= SAME_POINT * d->strokes.size)
        count--;
    if (count < 2 + is_closed) refuse(d, record, "has no control points, and too few fit points");
    if (flags & IS_NOT_BY_CHORDS)
        refuse(d, record, "has fit points that are not spaced by their chords; export it with its control points");
    if (stretches(p)) refuse(d, record, "has fit points alone, in a block that is stretched; explode that");
    for (int k = 0; k < 2; k++) {
        tp_xy tangent = turned(p, (tp_xy){number(d, record, X + 2 + k, 0), number(d, record, Y + 2 + k, 0)});
        bool is_given = tp_xy_length(tangent) > 0;
        ends[k] = (tp_fit_point){.rate = is_given ? tp_xy_unit(tangent) : tangent, .has_rate = is_given};
    }
    if (is_closed && (ends[0].has_rate || ends[1].has_rate)) {
        points[count++] = points[0];
        is_closed = false;
    }
    for (int k = 0; k < 2; k++) {
        tp_fit_point *end = &points[k ? count - 1 : 0];
        *end = (tp_fit_point){end->at, ends[k].rate, ends[k].has_rate};
    }
    tp_trace_fit_points(&d->strokes, points, count, is_closed);
}

/* LibreCAD gives a closed spline the knots of an open one, and draws it round its control points with even knots. */
static tp_nurbs wrapped(const drawing *d, const tp_nurbs *open) {
    int count = open->count + open->degree;
    tp_xy *points = TP_SCRATCH(d->r, tp_xy, count);
    double *weights = TP_SCRATCH(d->r, double, count), *knots = TP_SCRATCH(d->r, double, count + open->degree + 1);
    for (int i = 0; i < count; i++) {
        points[i] = open->points[i % open->count];
        weights[i] = open->weights[i % open->count];
    }
    for (int i = 0; i <= count + open->degree; i++) knots[i] = i;
    return (tp_nurbs){open->degree, count, points, weights, knots};
}

static void draw_spline(drawing *d, const group *record, const placing *p) {
    vertex *v = NULL;
    int count = list_vertices(d, record, &v), n_knots = 0;
    if (!v) {
        draw_fit_points(d, record, p);
        return;
    }
    double degree = number(d, record, 71, NAN), *knots = NULL, *weights = TP_SCRATCH(d->r, double, count);
    tp_xy *points = TP_SCRATCH(d->r, tp_xy, count);
    bool is_sound = degree >= 1 && degree <= TP_HIGHEST_DEGREE && degree == floor(degree) && count > degree;
    for (const group *g = find(record, 40); g; g = find(g, 40)) {
        TP_APPEND(d->r, &d->r->scratch, double, knots, n_knots, value_of(d, g));
        is_sound &= n_knots == 1 || knots[n_knots - 1] >= knots[n_knots - 2];
    }
    const group *weight = find(record, 41);
    for (int i = 0; i < count; i++, weight = weight ? find(weight, 41) : NULL) {
        points[i] = placed(p, v[i].at);
        weights[i] = weight ? value_of(d, weight) : 1;
        is_sound &= weights[i] > 0;
        d->strokes.size = tp_higher(tp_xy_distance(points[i], points[0]), d->strokes.size);
    }
    if (!is_sound || !knots || n_knots != count + degree + 1)
        refuse(d, record, "has a degree, knots or weights that do not suit its control points");
    tp_nurbs spline = {(int)degree, count, points, weights, knots};
    bool is_clamped = knots[0] == knots[spline.degree] && knots[count] == knots[n_knots - 1];
    if (flags_of(d, record) & 1 && is_clamped &&
        tp_xy_distance(points[0], points[count - 1]) > OPEN_ENDS * d->strokes.size)
        spline = wrapped(d, &spline);
    tp_trace_nurbs(&d->strokes, &spline);
}

/* The record of this kind and name, or NULL. */
static const group *named(const drawing *d, const char *kind, const char *name) {
    tp_spend_comparisons(d->r, d->file->named_at, (size_t)d->count / 16);
    for (const group *g = d->groups; g + 1 < d->groups + d->count; g++)
        if (!g->code && is(g, kind) && find(g, NAME) && is(find(g, NAME), name)) return g;
    return NULL;
}

static void draw_records(drawing *d, const group *after, const placing *p, const group *layer, int depth);

static void draw_block(drawing *d, const group *record, const placing *outer, const group *layer, int depth) {
    const group *name = find(record, NAME), *block = name ? named(d, "BLOCK", text_of(d, name)) : NULL;
    placing own = own_placing(d, record, *outer);
    tp_xy turn = tp_xy_at_angle(number(d, record, ANGLE, 0) / 180 * M_PI),
          scale = {number(d, record, 41, 1), number(d, record, 42, 1)};
    if (!block || depth == DEEPEST_BLOCK) refuse(d, record, "names a block that is missing, or that holds itself");
    if (!(fabs(scale.x * scale.y) > 0)) refuse(d, record, "must not scale its block by 0");
    placing p = {placed(&own, point_of(d, record, 0)),
                 {turned(&own, tp_xy_times(scale.x, turn)), turned(&own, tp_xy_times(scale.y, tp_xy_left(turn)))}};
    p.origin = placed(&p, (tp_xy){-number(d, block, X, 0), -number(d, block, Y, 0)});
    /* Its columns and rows are turned with it, but not scaled. */
    const tp_xy steps[] = {turned(&own, tp_xy_times(number(d, record, 44, 0), turn)),
                           turned(&own, tp_xy_times(number(d, record, 45, 0), tp_xy_left(turn)))};
    int counts[2];
    for (int k = 0; k < 2; k++) counts[k] = (int)tp_held_to(number(d, record, 70 + k, 1), 1, TP_MOST_LOOPS + 1);
    if (counts[0] * counts[1] > TP_MOST_LOOPS)
        refuse(d, record, "repeats its block past the limit of a drawing's loops");
    tp_spend_values(d->r, d->file->named_at, (size_t)counts[0] * (size_t)counts[1]);
    for (int i = 0; i < counts[0] * counts[1]; i++) {
        int row = i / counts[0];
        placing copy = p;
        copy.origin = tp_xy_plus(tp_xy_plus(p.origin, i % counts[0], steps[0]), row, steps[1]);
        draw_records(d, block, &copy, layer, depth + 1);
    }
}

static bool is_first_of(drawing *d, const char *name) {
    if (tp_names_find(&d->passed, name)) return false;
    tp_remember(d->r, &d->passed, name, name);
    return true;
}

static bool is_among(const group *g, const char *const *words) {
    while (*words && !is(g, *words)) words++;
    return *words != NULL;
}

static void draw_record(drawing *d, const group *record, const placing *p) {
    static const struct {
        const char *kind;
        void (*draw)(drawing *d, const group *record, const placing *p);
    } drawers[] = {
        {"LINE", draw_line},           {"ARC", draw_arc},           {"CIRCLE", draw_arc},   {"ELLIPSE", draw_ellipse},
        {"LWPOLYLINE", draw_polyline}, {"POLYLINE", draw_polyline}, {"SPLINE", draw_spline}};
    static const char *const notes[] = {"TEXT",     "MTEXT",   "DIMENSION", "LEADER",        "MULTILEADER", "TOLERANCE",
                                        "HATCH",    "POINT",   "XLINE",     "RAY",           "ATTRIB",      "ATTDEF",
                                        "VIEWPORT", "WIPEOUT", "IMAGE",     "ARC_DIMENSION", "ACAD_TABLE",  NULL};
    tp_tracer *t = &d->strokes;
    int kind = 0;
    while (kind < TP_COUNT(drawers) && !is(record, drawers[kind].kind)) kind++;
    if (kind == TP_COUNT(drawers)) {
        if (!is_among(record, notes))
            refuse(d, record,
                   "cannot be used; draw the outline with lines, arcs, circles, polylines, ellipses and splines, or "
                   "name its 'layer'");
        if (is_first_of(d, text_of(d, record)))
            tp_warn_in(d->r, tp_place_in_file(d->r, d->file, record->value),
                       "%s: each '%s' is left out, as it is no part of an outline", d->r->subject, text_of(d, record));
        return;
    }
    t->size = 0;
    drawers[kind].draw(d, record, p);
    if (t->flaw == TP_NO_ROOM_TO_TRACE) tp_reject_memory(d->r);
    if (t->flaw)
        refuse(d, record,
               t->flaw == TP_TOO_FINE ? "takes the drawing past the limit of its arcs"
                                      : "has a break or a cusp, and cannot be traced");
    if (t->count > t->first) t->arcs[t->count - 1].ends_loop = true;
    t->first = t->count;
}

/* Whether a line type, which may be NULL, is of dashes and dots. Such lines mark axes and pitch circles, never edges.
 */
static bool is_dotted(const group *type) {
    static const char *const stems[] = {"CENTER", "DASHDOT", "PHANTOM", "ACAD_ISO04", "ACAD_ISO08"};
    for (int i = 0; type && i < TP_COUNT(stems); i++)
        if (!strncasecmp(type->value, stems[i], strlen(stems[i]))) return true;
    return false;
}

/* A layer that is off has a negative colour, and Defpoints is never plotted. */
static void list_hidden_layers(drawing *d) {
    for (const group *g = d->groups; g + 1 < d->groups + d->count; g++) {
        const group *name = !g->code && is(g, "LAYER") ? find(g, NAME) : NULL;
        if (!name) continue;
        bool is_off = flags_of(d, g) & IS_FROZEN || number(d, g, COLOUR, 0) < 0 || is(name, "Defpoints");
        tp_names *list = is_off ? &d->hidden : is_dotted(find(g, LINE_TYPE)) ? &d->dotted : NULL;
        const char *text = text_of(d, name);
        if (list && !tp_names_find(list, text)) tp_remember(d->r, list, text, text);
    }
}

static bool is_centre_line(drawing *d, const group *record, const group *layer) {
    const group *type = find(record, LINE_TYPE);
    if (!(!type || is(type, "ByLayer") ? tp_names_find(&d->dotted, text_of(d, layer)) != NULL : is_dotted(type)))
        return false;
    if (!d->has_dotted)
        tp_warn_in(d->r, tp_place_in_file(d->r, d->file, record->value),
                   "%s: this '%.40s' is left out, as is all that is drawn as a centre line, in dashes and dots",
                   d->r->subject, text_of(d, record));
    return d->has_dotted = true;
}

/* What a drawing does not show, such as a pitch circle, would become a hole that nobody sees. */
static bool is_hidden(drawing *d, const group *record, const group *layer) {
    if (!number(d, record, INVISIBLE, 0) && (is(record, "INSERT") || !tp_names_find(&d->hidden, text_of(d, layer))))
        return false;
    if (!d->has_hidden)
        tp_warn_in(d->r, tp_place_in_file(d->r, d->file, record->value),
                   "%s: this '%.40s' is left out, as is all that is invisible, or on a layer that is off or frozen",
                   d->r->subject, text_of(d, record));
    return d->has_hidden = true;
}

static void offer_layer(drawing *d, const group *layer) {
    if (is_first_of(d, text_of(d, layer))) tp_offer_name(d->r, &d->layers, text_of(d, layer));
}

/* In a block, what is on the layer 0 is on `layer`, that of its insertion. */
static void draw_records(drawing *d, const group *after, const placing *p, const group *layer, int depth) {
    static const char *const ends[] = {"ENDSEC", "ENDBLK", "EOF", NULL}, *const parts[] = {"VERTEX", "SEQEND", NULL};
    for (const group *g = next_record(after); !is_among(g, ends); g = next_record(g)) {
        const group *own = find(g, LAYER);
        tp_spend_values(d->r, d->file->named_at, 1 + (size_t)(next_record(g) - g) / 16);
        if (!own || is(own, "0")) own = layer;
        if (is_among(g, parts) || number(d, g, PAPER, 0) || is_hidden(d, g, own)) continue;
        if (is(g, "INSERT"))
            draw_block(d, g, p, own, depth);
        else if (d->layer && !is(own, d->layer))
            offer_layer(d, own);
        else if (!is_centre_line(d, g, own))
            draw_record(d, g, p);
    }
}

/* By $INSUNITS [m]; 0 if it is not stated. */
static double stated_unit(const drawing *d) {
    static const double units[] = {0,       0.0254,  0.3048, 1609.344, 1e-3, 1e-2, 1,  1e3,
                                   2.54e-8, 2.54e-5, 0.9144, 1e-10,    1e-9, 1e-6, 0.1};
    for (const group *g = d->groups; g + 1 < d->groups + d->count; g++) {
        double code = g->code == VARIABLE && is(g, "$INSUNITS") ? number(d, g, FLAGS, 0) : 0;
        if (code > 0 && code < TP_COUNT(units)) return units[(int)code];
    }
    return 0;
}

void tp_read_dxf(tp_reader *r, tp_shape_file *file, const char *layer, tp_tracer *loops) {
    drawing d = {r, file, layer, .strokes.arena = loops->arena, .layers.guess.written = layer};
    split(&d);
    if (!layer) list_hidden_layers(&d);
    double stated = stated_unit(&d);
    if (stated && file->unit && fabs(stated / file->unit - 1) > 1e-9)
        tp_warn(r, file->named_at, "%s: '%s' states a unit of %g m, but 'unit' is taken", r->subject, file->path,
                stated);
    if (!file->unit) file->unit = stated;
    if (!file->unit)
        TP_REJECT(r, file->named_at, "'%s' does not state its unit; add 'unit: mm', or the one that it has",
                  file->path);
    const group *entities = named(&d, "SECTION", "ENTITIES");
    if (entities)
        draw_records(&d, entities, &(placing){.axes = {{file->unit, 0}, {0, file->unit}}}, &(group){LAYER, 1, "0"}, 0);
    if (!d.strokes.count)
        TP_REJECT(r, file->named_at, "'%s' has no outline%s%s", file->path, layer ? " on that layer" : "",
                  tp_offer_text(r, &d.layers, "its layers are"));
    tp_join_strokes(&d.strokes, loops, &r->scratch);
}
