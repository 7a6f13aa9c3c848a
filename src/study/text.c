#include "study/text.h"

#include "base/utf8.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct bytes {
    char *data;
    size_t size;
} bytes;

/* Reads up to a little more than `limit` bytes, from a pipe too. Returns an errno. */
static int read_bytes(const char *path, size_t limit, bytes *file) {
    FILE *stream = fopen(path, "rb");
    if (!stream) return errno;
    int failure = 0;
    for (size_t room = 1 << 16; !failure && !feof(stream) && file->size <= limit; room *= 2) {
        if (room > limit) room = limit + 1;
        char *larger = realloc(file->data, room);
        if (!larger) {
            failure = ENOMEM;
            break;
        }
        file->data = larger;
        file->size += fread(file->data + file->size, 1, room - file->size, stream);
        if (ferror(stream)) failure = errno ? errno : EIO;
    }
    fclose(stream);
    return failure;
}

/* A file is in the first of these in which it is text. Guessing by statistics, as libraries for that do, would take a
 * lone µ or ° for a letter of another alphabet. */
static const struct {
    const char *name;
    bool wide;
} encodings[] = {{"UTF-8", false},   {"UTF-32LE", true},      {"UTF-32BE", true},   {"UTF-16LE", true},
                 {"UTF-16BE", true}, {"WINDOWS-1252", false}, {"ISO-8859-1", false}};

/* Writes UTF-8 into `text`, which has room for 3 bytes a byte. False unless all of the file is text in `encoding`. */
static bool convert(bytes file, const char *encoding, char *text) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) return false;
    char *end = text;
    bool whole = iconv(converter, &file.data, &file.size, &end, &(size_t){3 * file.size}) != (size_t)-1;
    iconv_close(converter);
    /* Old editors end a file with Ctrl-Z, and some pad it with zeros. */
    while (end > text && (end[-1] == '\x1a' || !end[-1])) end--;
    *end = '\0';
    return whole && text + strlen(text) == end;
}

/* Almost any bytes are UTF-16 in both orders. As in YAML, a wide text starts with a mark or a character of one byte. */
static bool starts_plainly(const char *text) {
    int32_t first = tp_utf8_next(&text);
    return first <= 0xFF || first == 0xFEFF;
}

/* NULL if the bytes are not text, or without memory. */
static char *decode(tp_arena *arena, bytes file) {
    char *text = tp_arena_take(arena, 3 * file.size + 1, 1);
    for (int i = 0; text && i < TP_COUNT(encodings); i++) {
        if (!convert(file, encodings[i].name, text) || (encodings[i].wide && !starts_plainly(text))) continue;
        while (!strncmp(text, "\ufeff", 3)) text += 3;
        return text;
    }
    return NULL;
}

static const char *binary_kind(bytes file) {
    static const char *const kinds[][2] = {{"\x89HDF", "an HDF5 file, such as a result"},
                                           {"PK\x03\x04", "a zip archive or a workbook; save it as plain text"},
                                           {"\xd0\xcf\x11\xe0", "an Office file; save it as plain text"},
                                           {"AutoCAD Binary DXF", "a binary DXF; save it as a DXF in text (ASCII)"},
                                           {"\x1f\x8b", "compressed; unpack it first"}};
    for (int i = 0; i < TP_COUNT(kinds); i++)
        if (file.size >= strlen(kinds[i][0]) && !memcmp(file.data, kinds[i][0], strlen(kinds[i][0])))
            return kinds[i][1];
    bool is_dwg = file.size > 6 && !memcmp(file.data, "AC10", 4) && !file.data[6];
    return is_dwg ? "a DWG; save it as a DXF in text (ASCII)" : NULL;
}

const char *tp_read_text(tp_reader *r, const char *path, int max_megabytes, const char *place, const char *noun) {
    return tp_read_as_text(r, path, max_megabytes, place, noun, NULL);
}

const char *tp_read_as_text(tp_reader *r, const char *path, int max_megabytes, const char *place, const char *noun,
                            tp_translator *translate) {
    bytes file = {0};
    size_t limit = (size_t)max_megabytes << 20;
    int failure = read_bytes(path, limit, &file);
    const char *kind = binary_kind(file);
    const char *text = NULL, *problem = NULL;
    bool is_read = !failure && !kind && file.size <= limit;
    if (is_read && translate) text = translate(r->kept, (const unsigned char *)file.data, file.size, &problem);
    if (is_read && !text && !problem) text = decode(r->kept, file);
    free(file.data);
    if (failure == ENOMEM || r->kept->failed) tp_reject_memory(r);
    if (failure) tp_reject_in(r, place, "cannot read %s: %s", noun, strerror(failure));
    if (kind) tp_reject_in(r, place, "%s is not text: it is %s", noun, kind);
    if (file.size > limit) tp_reject_in(r, place, "%s is larger than the limit of %d MB", noun, max_megabytes);
    if (problem) tp_reject_in(r, place, "%s %s", noun, problem);
    if (!text) tp_reject_in(r, place, "%s is not text, or is cut short; save it as UTF-8", noun);
    return text;
}

void tp_make_printable(char *text) {
    for (tp_utf8_repair(text); *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f') *text = ' ';
}

int tp_count_characters(const char *from, const char *to) {
    int count = 0;
    for (; from < to; count++) tp_utf8_next(&from);
    return count;
}

const char *tp_next_line(const char *line) {
    line += strcspn(line, "\r\n");
    return line + (line[0] == '\r' && line[1] == '\n' ? 2 : *line != '\0');
}

tp_origin tp_origin_at(const char *text, const char *at) {
    int number = 1;
    for (const char *next; (next = tp_next_line(text)) <= at && *next; text = next) number++;
    return (tp_origin){number, 1 + tp_count_characters(text, at)};
}

const char *tp_path_beside(tp_reader *r, const char *file) {
    const char *study = r->plan->source.path, *slash = strrchr(study, '/');
    return *file == '/' || !slash ? file : TP_TEXT(r, "%.*s%s", (int)(slash + 1 - study), study, file);
}
