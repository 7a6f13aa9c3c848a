#include "study/meshes.h"

#include "study/cells.h"
#include "study/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

enum { STL_HEADER = 84, STL_RECORD = 50, MOST_TEXT_A_RECORD = 256 };

static uint32_t little_endian(const unsigned char *b) {
    return b[0] | (uint32_t)b[1] << 8 | (uint32_t)b[2] << 16 | (uint32_t)b[3] << 24;
}

/* UTF-16 and UTF-32 have zeros too, but start with a mark or have them between all their letters. */
static bool is_wide_text(const unsigned char *b) {
    if ((b[0] == 0xFF && b[1] == 0xFE) || (b[0] == 0xFE && b[1] == 0xFF) || !memcmp(b, "\0\0\xFE\xFF", 4)) return true;
    int letters = 0, pairs = 0;
    for (int i = 0; i < STL_HEADER; i++) {
        letters += b[i] != 0;
        pairs += i && b[i] && b[i - 1];
    }
    return !pairs && letters >= STL_HEADER / 4;
}

/* Its header may start with "solid", as a text's does. So it is told by its length, or else by its zeros. */
char *tp_translate_stl(tp_arena *arena, const unsigned char *bytes, size_t size, const char **problem) {
    if (size < STL_HEADER) return NULL;
    uint64_t stated = little_endian(bytes + STL_HEADER - 4), held = (size - STL_HEADER) / STL_RECORD;
    if (size != STL_HEADER + stated * STL_RECORD && (!memchr(bytes, 0, STL_HEADER) || is_wide_text(bytes))) return NULL;
    if (held != stated)
        *problem = tp_arena_print(arena, "is %s: as a binary STL it states %llu triangles, and holds %llu",
                                  held < stated ? "cut short" : "damaged", (unsigned long long)stated,
                                  (unsigned long long)held);
    else if (held > TP_MAX_TRIANGLES)
        *problem = tp_arena_print(arena, "passes the limit of %d triangles", TP_MAX_TRIANGLES);
    char *text = *problem || arena->failed ? NULL : tp_arena_take(arena, held + 1, MOST_TEXT_A_RECORD);
    if (!text) return NULL;
    char *end = stpcpy(text, "solid\n");
    for (const unsigned char *record = bytes + STL_HEADER; held--; record += STL_RECORD) {
        end = stpcpy(end, "facet normal 0 0 0\nouter loop");
        for (ptrdiff_t i = 0; i < 9; i++) {
            uint32_t bits = little_endian(record + 12 + 4 * i);
            float number;
            memcpy(&number, &bits, sizeof number);
            end += snprintf(end, 32, "%s %.9g", i % 3 ? "" : "\nvertex", (double)number);
        }
        end = stpcpy(end, "\nendloop\nendfacet\n");
    }
    stpcpy(end, "endsolid\n");
    return text;
}

typedef struct parser {
    tp_reader *r;
    const tp_shape_file *file;
    const char *next;
    tp_cell word;
    tp_meshes all;
    const char *name; /* of the object to come; NULL while one is being read */
    int n_corners, n_triangles;
    uint64_t open_edges; /* a digest of the object's edges that have an odd number of triangles */
} parser;

#define REFUSE(p, format, ...)                                                                                         \
    tp_reject_in((p)->r, tp_place_in_file((p)->r, (p)->file, (p)->word.start), "%s: " format, (p)->r->subject,         \
                 ##__VA_ARGS__)

/* Moves to the next word, over these spaces. An OBJ's line goes on after a backslash. */
static bool next_word(parser *p, const char *spaces) {
    for (p->next += strspn(p->next, spaces); p->next[0] == '\\' && strchr("\r\n", p->next[1]);
         p->next += strspn(p->next, spaces))
        p->next = tp_next_line(p->next);
    p->word = (tp_cell){p->next, p->next + (*p->next == '#' ? 0 : strcspn(p->next, " \t\r\n"))};
    p->next = p->word.end;
    return !tp_is_empty(p->word);
}

#define IN_LINE " \t"
#define ANY_SPACE " \t\r\n"

static bool is_word(const parser *p, const char *word) {
    return p->word.end - p->word.start == (ptrdiff_t)strlen(word) && !strncasecmp(p->word.start, word, strlen(word));
}

static void note_precision(parser *p, const tp_cell_number *n, double value) {
    int digits = 0;
    for (size_t i = 0; i < n->length && !strchr("eEdD", n->digits[i]); i++)
        digits += n->digits[i] != n->mark && (digits || n->digits[i] != '0');
    if (digits > p->all.most_digits) p->all.most_digits = digits;
    if (!(value > 0)) return;
    double place = 1;
    while (place > value) place /= 10;
    while (10 * place <= value) place *= 10;
    for (int i = 1; i < digits && i < 20; i++) place /= 10;
    p->all.finest_place = fmin(place, p->all.finest_place);
}

static tp_triple read_point(parser *p, const char *spaces) {
    tp_triple point;
    for (int k = 0; k < 3; k++) {
        if (!next_word(p, spaces)) REFUSE(p, "a vertex needs three numbers; the file may be cut short");
        tp_cell_number n = tp_scan_cell(p->word);
        double value = n.length && n.rest == p->word.end ? tp_number_value(n.digits, n.length, NULL) : NAN;
        if (!isfinite(value))
            REFUSE(p, "a vertex needs three finite numbers, and '%.*s' is none",
                   (int)fmin(20, (double)(p->word.end - p->word.start)), p->word.start);
        note_precision(p, &n, value);
        point.at[k] = n.negative && value > 0 ? -value : value;
    }
    return point;
}

/* Reads the rest of the line as a name. A mere group of faces starts an object only where the last one is closed. */
static void begin_object(parser *p, bool is_group) {
    const char *name = p->next + strspn(p->next, IN_LINE);
    p->next = name + strcspn(name, "\r\n");
    if (is_group && (p->open_edges || (p->name && *p->name))) return;
    char *copy = TP_TEXT(p->r, "%.*s", (int)fmin(40, (double)(p->next - name)), name);
    tp_make_printable(copy);
    p->name = copy;
}

static void add_triangle(parser *p, const tp_triple corners[3]) {
    tp_reader *r = p->r;
    if (p->name) {
        if (p->all.count == TP_MAX_MESH_OBJECTS) REFUSE(p, "the file passes the limit of %d objects", p->all.count);
        TP_APPEND(r, &r->scratch, tp_mesh, p->all.of, p->all.count, (tp_mesh){.name = p->name});
        p->name = NULL;
        p->n_corners = 0;
        p->open_edges = 0;
    }
    tp_mesh *mesh = &p->all.of[p->all.count - 1];
    if (++p->n_triangles > TP_MAX_TRIANGLES) REFUSE(p, "the file passes the limit of %d triangles", TP_MAX_TRIANGLES);
    mesh->n_triangles++;
    for (int k = 0; k < 3; k++) {
        TP_APPEND(r, &r->scratch, tp_triple, mesh->corners, p->n_corners, corners[k]);
        p->open_edges ^=
            XXH3_64bits(&corners[k], sizeof *corners) * XXH3_64bits(&corners[(k + 1) % 3], sizeof *corners);
    }
}

/* Only the vertices count: a normal is often 0, and sometimes wrong. */
static void read_stl(parser *p) {
    tp_triple corners[3];
    int count = 0;
    bool is_open = false;
    while (next_word(p, ANY_SPACE)) {
        if (is_word(p, "solid") || is_word(p, "endsolid")) {
            is_open = is_word(p, "solid");
            begin_object(p, true);
        } else if (is_word(p, "vertex")) {
            if (count == 3) REFUSE(p, "a facet of an STL has three vertices, and this one has more");
            corners[count++] = read_point(p, ANY_SPACE);
        } else if (is_word(p, "endfacet")) {
            if (count < 3) REFUSE(p, "a facet of an STL has three vertices, and this one has %d", count);
            add_triangle(p, corners);
            count = 0;
        }
    }
    if (is_open || count) REFUSE(p, "the STL is cut short: it ends without 'endsolid'");
}

/* Of "7", "7/2/5" or "-1". */
static tp_triple indexed(parser *p, const tp_triple *vertices, int count) {
    char *end;
    long index = strtol(p->word.start, &end, 10);
    if ((end != p->word.end && *end != '/') || !index || index > count || index < -count)
        REFUSE(p, "a face names the vertex '%.*s', and %d come before it",
               (int)fmin(20, (double)(p->word.end - p->word.start)), p->word.start, count);
    return vertices[index > 0 ? index - 1 : count + index];
}

static void read_face(parser *p, const tp_triple *vertices, int n_vertices) {
    tp_triple corners[3];
    int count = 0;
    for (; next_word(p, IN_LINE); count++) {
        corners[count < 2 ? count : 2] = indexed(p, vertices, n_vertices);
        if (count < 2) continue;
        add_triangle(p, corners);
        corners[1] = corners[2];
    }
    if (count < 3) REFUSE(p, "a face needs three vertices or more; the file may be cut short");
}

static void read_obj(parser *p) {
    tp_triple *vertices = NULL;
    int count = 0;
    for (; *p->next; p->next = tp_next_line(p->next)) {
        next_word(p, IN_LINE);
        if (is_word(p, "v")) {
            if (count == 3 * TP_MAX_TRIANGLES) REFUSE(p, "the file passes the limit of %d vertices", count);
            TP_APPEND(p->r, &p->r->scratch, tp_triple, vertices, count, read_point(p, IN_LINE));
        } else if (is_word(p, "f")) {
            read_face(p, vertices, count);
        } else if (is_word(p, "o") || is_word(p, "g")) {
            begin_object(p, is_word(p, "g"));
        }
    }
}

tp_meshes tp_read_meshes(tp_reader *r, const tp_shape_file *file) {
    parser p = {r, file, file->text, .all.finest_place = INFINITY, .name = ""};
    next_word(&p, ANY_SPACE);
    bool is_stl = is_word(&p, "solid") || is_word(&p, "facet");
    p.next = file->text;
    (is_stl ? read_stl : read_obj)(&p);
    if (!p.all.count)
        TP_REJECT(r, file->named_at, "'%s' has no faces; it must be an STL or an OBJ, and whole", file->path);
    return p.all;
}
