#include "store/pages.h"

#include "store/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_EXTENTS = 1 << 20, FIRST_EXTENTS = 256, SEARCH_BYTES = 1 << 16 };
/* The disk fetches so many pages while the one in hand is written. */
enum { PAGES_AHEAD = 8 };

/* Batches of one page that follow each other in one journal. */
typedef struct extent {
    int64_t page, offset, bytes;
    int journal;
} extent;

/* What is known of one journal. */
typedef struct cursor {
    int64_t scan_from; /* the offset before which all is indexed or read; -1 if that is all of it */
    int64_t lag;       /* the most pages by which a batch lies behind an earlier one */
} cursor;

struct tp_pages {
    const tp_parts *parts;
    tp_pages_options options;
    int64_t rows, page_rows, n_pages, page, damage;
    size_t record_bytes;
    uint64_t seed;
    int fd, open_journal;
    /* Sorted, and whole for the pages from `page` up to `horizon`. */
    extent *extents;
    int64_t n_extents, capacity, next_extent, next_fetched, horizon;
    cursor *cursors;
    char *batch, *records;
    uint8_t *have;
};

static tp_status cannot_read(const tp_pages *p, int journal, int cause, tp_error *err) {
    return tp_fail(err, TP_ERR_IO, "cannot read '%s': %s", p->parts->journals[journal].path, strerror(cause));
}

/* Leaves p->fd at -1 if the journal has gone. */
static tp_status open_journal(tp_pages *p, int journal, tp_error *err) {
    if (journal == p->open_journal) return TP_OK;
    if (p->fd >= 0) close(p->fd);
    p->open_journal = journal;
    p->fd = open(p->parts->journals[journal].path, O_RDONLY | O_CLOEXEC);
    return p->fd >= 0 || errno == ENOENT ? TP_OK : cannot_read(p, journal, errno, err);
}

static bool is_batch(const tp_pages *p, const tp_batch_header *batch) {
    return batch->magic == TP_BATCH_MAGIC &&
           batch->checksum == tp_checksum(p->seed, batch, offsetof(tp_batch_header, checksum)) && batch->count > 0 &&
           batch->count <= p->page_rows && batch->page >= 0 && batch->page < p->n_pages;
}

static int64_t batch_bytes(const tp_pages *p, const tp_batch_header *batch) {
    return (int64_t)(sizeof *batch + batch->count * p->record_bytes);
}

/* The offset of the first batch after the damage at `at`, or `size`. */
static int64_t find_batch(const tp_pages *p, int64_t at, int64_t size) {
    char window[SEARCH_BYTES];
    tp_batch_header batch;
    for (at++; size - at >= (int64_t)sizeof batch;) {
        size_t length = size - at < SEARCH_BYTES ? (size_t)(size - at) : SEARCH_BYTES;
        if (tp_read_at(p->fd, window, length, at) != 0) break;
        for (size_t i = 0; i + sizeof batch <= length; i++, at++) {
            memcpy(&batch, window + i, sizeof batch);
            if (is_batch(p, &batch)) return at;
        }
    }
    return size;
}

static int by_place(const void *left, const void *right) {
    const extent *a = left, *b = right;
    if (a->page != b->page) return a->page < b->page ? -1 : 1;
    if (a->journal != b->journal) return a->journal < b->journal ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Brings the horizon nearer, so that about half of the index goes. The next page always stays. */
static void shrink_index(tp_pages *p) {
    qsort(p->extents, p->n_extents, sizeof(extent), by_place);
    int64_t middle = p->extents[p->n_extents / 2].page;
    p->horizon = middle > p->page ? middle : p->page + 1;
    for (; p->n_extents && p->extents[p->n_extents - 1].page >= p->horizon; p->n_extents--) {
        const extent *dropped = &p->extents[p->n_extents - 1];
        int64_t *from = &p->cursors[dropped->journal].scan_from;
        if (*from < 0 || dropped->offset < *from) *from = dropped->offset;
    }
}

static tp_status index_batch(tp_pages *p, extent found, tp_error *err) {
    if (found.page < p->page) return TP_OK;
    extent *last = p->n_extents ? &p->extents[p->n_extents - 1] : NULL;
    if (last && last->journal == found.journal && last->page == found.page &&
        last->offset + last->bytes == found.offset) {
        last->bytes += found.bytes;
        return TP_OK;
    }
    if (p->n_extents == p->capacity && p->capacity >= p->options.most_extents) shrink_index(p);
    if (found.page >= p->horizon) {
        if (p->cursors[found.journal].scan_from < 0) p->cursors[found.journal].scan_from = found.offset;
        return TP_OK;
    }
    if (p->n_extents == p->capacity) {
        int64_t capacity = p->capacity ? 2 * p->capacity : 1;
        extent *larger = realloc(p->extents, capacity * sizeof *larger);
        if (!larger) return tp_out_of_memory(err);
        p->extents = larger;
        p->capacity = capacity;
    }
    p->extents[p->n_extents++] = found;
    return TP_OK;
}

/* The first scan reads to the end and learns the lag. Later ones stop where nothing before the horizon can follow. */
static tp_status scan_journal(tp_pages *p, int journal, tp_error *err) {
    cursor *c = &p->cursors[journal];
    int64_t at = c->scan_from, furthest = 0;
    c->scan_from = -1;
    TP_TRY(open_journal(p, journal, err));
    struct stat info;
    if (p->fd < 0) return TP_OK;
    if (fstat(p->fd, &info) != 0) return cannot_read(p, journal, errno, err);
    while (at < info.st_size) {
        tp_batch_header batch;
        int cause = tp_read_at(p->fd, &batch, sizeof batch, at);
        if (cause && cause != ENODATA) return cannot_read(p, journal, cause, err);
        if (cause || !is_batch(p, &batch) || batch_bytes(p, &batch) > info.st_size - at) {
            p->damage += p->page == 0;
            at = find_batch(p, at, info.st_size);
            continue;
        }
        TP_TRY(index_batch(p, (extent){batch.page, at, batch_bytes(p, &batch), journal}, err));
        at += batch_bytes(p, &batch);
        if (batch.page > furthest) furthest = batch.page;
        if (furthest - batch.page > c->lag) c->lag = furthest - batch.page;
        if (p->page > 0 && furthest - c->lag >= p->horizon) break;
    }
    return TP_OK;
}

static tp_status build_index(tp_pages *p, tp_error *err) {
    p->n_extents = p->next_extent = p->next_fetched = 0;
    p->horizon = p->n_pages;
    for (int journal = 0; journal < p->parts->n_journals; journal++)
        if (p->cursors[journal].scan_from >= 0) TP_TRY(scan_journal(p, journal, err));
    qsort(p->extents, p->n_extents, sizeof(extent), by_place);
    return TP_OK;
}

static void place_records(tp_pages *p, int64_t count, tp_page *page) {
    for (const char *record = p->batch; count--; record += p->record_bytes) {
        uint64_t slot = (uint64_t)tp_record_index(record) - (uint64_t)page->first;
        if (slot >= (uint64_t)page->count || p->have[slot]) continue;
        memcpy(p->records + slot * p->record_bytes, record, p->record_bytes);
        p->have[slot] = 1;
        page->present++;
    }
}

static tp_status read_extent(tp_pages *p, const extent *e, tp_page *page, tp_error *err) {
    TP_TRY(open_journal(p, e->journal, err));
    for (int64_t at = e->offset; p->fd >= 0 && at < e->offset + e->bytes;) {
        tp_batch_header batch;
        int cause = tp_read_at(p->fd, &batch, sizeof batch, at);
        if (!cause && !is_batch(p, &batch)) cause = ENODATA;
        size_t bytes = cause ? 0 : batch.count * p->record_bytes;
        if (!cause) cause = tp_read_at(p->fd, p->batch, bytes, at + (int64_t)sizeof batch);
        if (cause) return cause == ENODATA ? TP_OK : cannot_read(p, e->journal, cause, err);
        if (batch.records_checksum == tp_checksum(p->seed, p->batch, bytes))
            place_records(p, batch.count, page);
        else
            p->damage++;
        at += batch_bytes(p, &batch);
    }
    return TP_OK;
}

static tp_status fetch_ahead(tp_pages *p, tp_error *err) {
    for (; p->next_fetched < p->n_extents && p->extents[p->next_fetched].page <= p->page + PAGES_AHEAD;
         p->next_fetched++) {
        const extent *e = &p->extents[p->next_fetched];
        TP_TRY(open_journal(p, e->journal, err));
        if (p->fd >= 0) posix_fadvise(p->fd, e->offset, e->bytes, POSIX_FADV_WILLNEED);
    }
    return TP_OK;
}

tp_status tp_pages_next(tp_pages *p, tp_page *page, tp_error *err) {
    *page = (tp_page){.first = p->rows, .have = p->have, .records = p->records};
    if (p->page == p->n_pages) return TP_OK;
    if (p->page == p->horizon) TP_TRY(build_index(p, err));
    TP_TRY(fetch_ahead(p, err));
    page->first = p->page * p->page_rows;
    page->count = p->rows - page->first < p->page_rows ? p->rows - page->first : p->page_rows;
    for (int64_t start = p->next_extent; p->next_extent < p->n_extents && p->extents[p->next_extent].page == p->page;
         p->next_extent++) {
        if (p->next_extent == start) memset(p->have, 0, page->count);
        TP_TRY(read_extent(p, &p->extents[p->next_extent], page, err));
    }
    p->page++;
    return TP_OK;
}

static bool is_wanted(const tp_part *part, const tp_stamp *stamp, tp_pages_options options) {
    if (!part->has_header) return true;
    if (tp_stamp_difference(&part->header.stamp, stamp)) return false;
    return !options.shards || part->header.shards != options.shards || part->header.shard == options.shard;
}

tp_status tp_pages_open(const tp_parts *parts, const tp_stamp *stamp, tp_pages_options options, tp_pages **pages,
                        tp_error *err) {
    tp_pages *p = *pages = malloc(sizeof *p);
    if (!p) return tp_out_of_memory(err);
    if (!options.most_extents) options.most_extents = MOST_EXTENTS;
    int64_t page_rows = (int64_t)1 << tp_page_shift(stamp);
    if (page_rows > stamp->rows) page_rows = stamp->rows;
    *p = (tp_pages){.parts = parts,
                    .options = options,
                    .rows = stamp->rows,
                    .page_rows = page_rows,
                    .n_pages = (stamp->rows + page_rows - 1) / page_rows,
                    .record_bytes = (size_t)stamp->record_bytes,
                    .seed = tp_stamp_hash(stamp),
                    .fd = -1,
                    .open_journal = -1,
                    .capacity = options.most_extents < FIRST_EXTENTS ? options.most_extents : FIRST_EXTENTS};
    p->extents = malloc(p->capacity * sizeof(extent));
    p->cursors = calloc(parts->n_journals + 1, sizeof(cursor));
    p->batch = malloc(page_rows * p->record_bytes);
    p->records = malloc(page_rows * p->record_bytes);
    p->have = malloc(page_rows);
    if (!p->extents || !p->cursors || !p->batch || !p->records || !p->have) {
        tp_pages_close(p);
        *pages = NULL;
        return tp_out_of_memory(err);
    }
    for (int i = 0; i < parts->n_journals; i++)
        p->cursors[i].scan_from =
            is_wanted(&parts->journals[i], stamp, options) ? (int64_t)sizeof(tp_journal_header) : -1;
    return TP_OK;
}

int64_t tp_pages_damage(const tp_pages *pages) { return pages->damage; }

void tp_pages_close(tp_pages *p) {
    if (!p) return;
    if (p->fd >= 0) close(p->fd);
    free(p->extents);
    free(p->cursors);
    free(p->batch);
    free(p->records);
    free(p->have);
    free(p);
}
