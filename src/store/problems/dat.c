#include "store/problems/dat.h"

#include "store/staged.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DENSE, BLOCKS, SPARSE };
enum { TRIPLETS = 1, COLUMNS = 2 };
enum { LONGEST_WORD = 400, SHOWN = 40 };

/* A copy of a reader is a bookmark. */
typedef struct reader {
    const char *name, *text, *at, *end;
    const char *word; /* the start of the last one */
    bool punctuated;  /* ',', ':' and "-by-" end a word too */
    int n;
    double *m, *q; /* NULL while checking */
    tp_error *err;
} reader;

static bool ends_line(const reader *r, const char *at) {
    return *at == '\n' || (*at == '\r' && (at + 1 == r->end || at[1] != '\n'));
}

__attribute__((format(printf, 2, 3))) static tp_status refuse(const reader *r, const char *format, ...) {
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    long line = 1;
    const char *start = r->text;
    for (const char *at = r->text; at < r->word; at++)
        if (ends_line(r, at)) line++, start = at + 1;
    tp_fail(r->err, TP_ERR_INPUT, "%s:%ld:%ld: %s", r->name, line, (long)(r->word - start) + 1, cause);
    return TP_ERR_INPUT;
}

static bool sees(const reader *r, const char *literal) {
    return (size_t)(r->end - r->at) >= strlen(literal) && memcmp(r->at, literal, strlen(literal)) == 0;
}

static bool skip(reader *r, const char *literal) {
    bool seen = sees(r, literal);
    if (seen) r->at += strlen(literal);
    return seen;
}

static void skip_line(reader *r) {
    while (r->at < r->end && !ends_line(r, r->at)) r->at++;
}

static void skip_blanks(reader *r) {
    while (r->at < r->end && (isspace((unsigned char)*r->at) || *r->at == '#'))
        if (*r->at++ == '#') skip_line(r);
}

static bool ends_word(const reader *r) {
    if (r->at == r->end || isspace((unsigned char)*r->at) || *r->at == '#') return true;
    return r->punctuated && (*r->at == ':' || sees(r, "-by-") || sees(r, ", "));
}

static tp_status refuse_word(const reader *r, const char *what) {
    char shown[SHOWN + 1] = "";
    size_t length = (size_t)(r->at - r->word);
    for (size_t i = 0; i < length && i < SHOWN; i++) shown[i] = isprint((unsigned char)r->word[i]) ? r->word[i] : '?';
    const char *hint = memchr(r->word, ',', length) || memchr(r->word, ';', length)
                           ? "; numbers take a decimal point, and only blanks go between them"
                           : "";
    return refuse(r, "expected %s, but found '%s'%s", what, shown, hint);
}

/* Moves over the next word. */
static tp_status next_word(reader *r, const char *what) {
    const char *before = r->at;
    skip_blanks(r);
    r->word = r->at < r->end ? r->at : before;
    if (r->at == r->end) return refuse(r, "the file ends where %s should be; is it truncated?", what);
    do r->at++;
    while (!ends_word(r));
    return TP_OK;
}

static tp_status read_number(reader *r, const char *what, double *value) {
    TP_TRY(next_word(r, what));
    char word[LONGEST_WORD + 1], *rest;
    size_t length = (size_t)(r->at - r->word);
    if (length > LONGEST_WORD) return refuse_word(r, what);
    for (size_t i = 0; i < length; i++) word[i] = r->word[i] == 'D' || r->word[i] == 'd' ? 'e' : r->word[i];
    word[length] = 0;
    *value = strtod(word, &rest);
    return rest == word + length && !strpbrk(word, "xX") ? TP_OK : refuse_word(r, what);
}

static tp_status read_whole(reader *r, const char *what, int least, int most, int *value) {
    double number = 0;
    TP_TRY(read_number(r, what, &number));
    if (!(number >= least && number <= most && number == floor(number)))
        return least == most
                   ? refuse(r, "%s is %.15g; it must be %d", what, number, least)
                   : refuse(r, "%s is %.15g; it must be a whole number from %d to %d", what, number, least, most);
    *value = (int)number;
    return TP_OK;
}

static tp_status expect_whole(reader *r, const char *what, int value) {
    return read_whole(r, what, value, value, &value);
}

static tp_status expect(reader *r, const char *literal) {
    skip_blanks(r);
    if (skip(r, literal)) return TP_OK;
    char what[SHOWN];
    snprintf(what, sizeof what, "'%s'", literal);
    TP_TRY(next_word(r, what));
    return refuse_word(r, what);
}

/* Entries that come twice add up. */
static tp_status read_entry(reader *r, int row, int column) {
    double value = 0;
    TP_TRY(read_number(r, "an entry of M", &value));
    if (r->m) r->m[(size_t)row * r->n + column] += value;
    return TP_OK;
}

static tp_status read_shape(reader *r) {
    TP_TRY(expect_whole(r, "the number of rows", r->n));
    if (r->punctuated) TP_TRY(expect(r, "-by-"));
    return expect_whole(r, "the number of columns", r->n);
}

/* Column by column. */
static tp_status read_rectangle(reader *r, int top, int bottom, int left, int right) {
    for (int j = left; j < right; j++)
        for (int i = top; i < bottom; i++) TP_TRY(read_entry(r, i, j));
    return TP_OK;
}

/* `count` numbers that never fall, and end at `last`. They are kept if there is a list. */
static tp_status read_rising(reader *r, const char *what, int count, int last, int *list) {
    for (int i = 0, value = 0; i < count; i++) {
        TP_TRY(read_whole(r, what, i + 1 == count ? last : value, last, &value));
        if (list) list[i] = value;
    }
    return TP_OK;
}

/* The lists of row ends, row pointers and column indices are read again, by bookmarks, along with the blocks. */
static tp_status read_blocks(reader *r) {
    int blocks = 0, rows = 0, columns = 0, pointers = 0, column = 0, column_ends[TP_LCP_MAX_SIZE + 1] = {0};
    TP_TRY(read_whole(r, "the number of blocks", 0, r->n * r->n, &blocks));
    if (blocks == 0) return TP_OK;
    TP_TRY(read_whole(r, "the number of block rows", 1, r->n, &rows));
    TP_TRY(read_whole(r, "the number of block columns", 1, r->n, &columns));
    reader row_ends = *r;
    TP_TRY(read_rising(r, "the end of a block row", rows, r->n, NULL));
    TP_TRY(read_rising(r, "the end of a block column", columns, r->n, column_ends + 1));
    TP_TRY(read_whole(r, "the number of row pointers", 2, rows + 1, &pointers));
    TP_TRY(expect_whole(r, "the number of column indices", blocks));
    TP_TRY(expect_whole(r, "the first row pointer", 0));
    reader row_pointers = *r;
    TP_TRY(read_rising(r, "a row pointer", pointers - 1, blocks, NULL));
    reader indices = *r;
    for (int k = 0; k < blocks; k++) TP_TRY(read_whole(r, "a block's column", 0, columns - 1, &column));
    for (int k = 0, top = 0, bottom = 0, row_stop = 0; k < blocks; top = bottom) {
        TP_TRY(read_whole(&row_ends, "the end of a block row", 0, r->n, &bottom));
        TP_TRY(read_whole(&row_pointers, "a row pointer", 0, blocks, &row_stop));
        for (; k < row_stop; k++) {
            TP_TRY(read_whole(&indices, "a block's column", 0, columns - 1, &column));
            TP_TRY(expect_whole(r, "the block's number", k));
            TP_TRY(read_rectangle(r, top, bottom, column_ends[column], column_ends[column + 1]));
        }
    }
    return TP_OK;
}

/* "row column : value", or "row : value" if the column is known. */
static tp_status read_indexed_entry(reader *r, int column) {
    int row = 0;
    TP_TRY(read_whole(r, "a row index", 0, r->n - 1, &row));
    if (column < 0) TP_TRY(read_whole(r, "a column index", 0, r->n - 1, &column));
    TP_TRY(expect(r, ":"));
    return read_entry(r, row, column);
}

static tp_status read_columns(reader *r, int entries) {
    skip_line(r); /* the norm */
    for (int j = 0, k = 0, last = 0; j < r->n; j++) {
        TP_TRY(expect(r, "col"));
        TP_TRY(expect_whole(r, "the column's number", j));
        TP_TRY(expect(r, ":"));
        TP_TRY(expect(r, "locations"));
        TP_TRY(expect_whole(r, "the column's first location", k));
        TP_TRY(expect(r, "to"));
        TP_TRY(read_whole(r, "the column's last location", j + 1 == r->n ? entries - 1 : k - 1, entries - 1, &last));
        for (; k <= last; k++) TP_TRY(read_indexed_entry(r, j));
    }
    return TP_OK;
}

static tp_status read_sparse(reader *r) {
    int layout = 0, room = 0, entries = 0;
    TP_TRY(read_whole(r, "the sparse layout (triplets or compressed columns)", TRIPLETS, COLUMNS, &layout));
    skip_blanks(r);
    if (!sees(r, "triplet:") && r->at < r->end && !isdigit((unsigned char)*r->at)) skip_line(r); /* a banner */
    r->punctuated = true;
    if (layout == TRIPLETS) TP_TRY(expect(r, "triplet:"));
    TP_TRY(read_shape(r));
    TP_TRY(expect(r, ","));
    TP_TRY(expect(r, "nzmax:"));
    TP_TRY(read_whole(r, "nzmax", 0, INT_MAX, &room));
    TP_TRY(expect(r, "nnz:"));
    TP_TRY(read_whole(r, "nnz", 0, INT_MAX, &entries));
    if (layout == COLUMNS) return read_columns(r, entries);
    for (int k = 0; k < entries; k++) TP_TRY(read_indexed_entry(r, -1));
    return TP_OK;
}

static tp_status read_problem(reader *r) {
    if (sees(r, "\xFF\xFE") || sees(r, "\xFE\xFF")) return refuse(r, "this is UTF-16 text; save it as UTF-8");
    if (skip(r, "\xEF\xBB\xBF")) r->text = r->word = r->at;
    int storage = 0;
    TP_TRY(read_whole(r, "the size of a Siconos LCP", 1, TP_LCP_MAX_SIZE, &r->n));
    TP_TRY(read_whole(r, "the storage", DENSE, SPARSE, &storage));
    TP_TRY(read_shape(r));
    if (storage == DENSE) {
        TP_TRY(read_shape(r));
        TP_TRY(read_rectangle(r, 0, r->n, 0, r->n));
    } else {
        TP_TRY(storage == BLOCKS ? read_blocks(r) : read_sparse(r));
    }
    for (int i = 0; i < r->n; i++) TP_TRY(read_number(r, "an entry of q", r->q ? &r->q[i] : &(double){0}));
    return TP_OK; /* what follows is prose */
}

tp_status tp_dat_parse(const char *name, const char *text, size_t size, tp_arena *arena, tp_lcp *problem,
                       tp_error *err) {
    reader filling = {.name = name, .text = text, .at = text, .word = text, .end = text + size, .err = err};
    reader checking = filling;
    TP_TRY(read_problem(&checking));
    *problem = (tp_lcp){.n = checking.n};
    if (!arena) return TP_OK;
    problem->m = filling.m = TP_TAKE(arena, double, (size_t)problem->n * problem->n);
    problem->q = filling.q = TP_TAKE(arena, double, problem->n);
    return arena->failed ? tp_out_of_memory(err) : read_problem(&filling);
}

tp_status tp_dat_read(const char *path, tp_arena *arena, tp_lcp *problem, tp_error *err) {
    struct stat info = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC), cause = fd < 0 || fstat(fd, &info) != 0 ? errno : 0;
    char *text = cause ? NULL : malloc((size_t)info.st_size + 1);
    if (text) cause = tp_read_at(fd, text, (size_t)info.st_size, 0);
    if (fd >= 0) close(fd);
    tp_status status = cause   ? tp_fail(err, TP_ERR_INPUT, "cannot read '%s': %s", path, strerror(cause))
                       : !text ? tp_out_of_memory(err)
                               : tp_dat_parse(path, text, (size_t)info.st_size, arena, problem, err);
    free(text);
    return status;
}
