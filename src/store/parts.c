#include "store/parts.h"

#include "store/kind.h"
#include "store/staged.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The manifest is this, then strings that each end in NUL: path, text, the table if any, the settings, and the
 * files if any. */
typedef struct manifest_head {
    uint64_t checksum; /* of all the rest */
    tp_journal_header header;
    int64_t has_source, has_table, has_seed, n_settings, samples;
} manifest_head;

enum { FOLDER_ROOM = PATH_MAX - NAME_MAX - 2 };

static const char *manifest_path(const tp_parts *parts, char room[PATH_MAX]) {
    snprintf(room, PATH_MAX, "%s/manifest", parts->folder);
    return room;
}

bool tp_parts_exist(const char *output) {
    char folder[PATH_MAX];
    return snprintf(folder, sizeof folder, "%s" TP_PARTS_SUFFIX, output) < PATH_MAX && access(folder, F_OK) == 0;
}

tp_status tp_parts_init(tp_parts *parts, const char *output, tp_error *err) {
    *parts = (tp_parts){0};
    if (strlen(output) + sizeof TP_PARTS_SUFFIX > FOLDER_ROOM) return tp_cannot_create(err, output, ENAMETOOLONG);
    parts->folder = tp_arena_print(&parts->arena, "%s" TP_PARTS_SUFFIX, output);
    if (!parts->folder) return tp_out_of_memory(err);
    parts->exists = tp_parts_exist(output);
    return TP_OK;
}

void tp_parts_free(tp_parts *parts) { tp_arena_free(&parts->arena); }

static tp_status cannot_read(tp_error *err, const char *path, int cause) {
    if (cause == ENOMEM) return tp_out_of_memory(err);
    return tp_fail(err, cause == ENOTDIR ? TP_ERR_INPUT : TP_ERR_IO, "cannot read '%s': %s", path, strerror(cause));
}

/* NULL when there are no more. */
static const char *next_string(const char **at, const char *end) {
    const char *string = *at, *stop = memchr(string, 0, (size_t)(end - string));
    if (stop) *at = stop + 1;
    return stop ? string : NULL;
}

static bool parse_source(tp_parts *parts, const manifest_head *head, const char *at, const char *end) {
    tp_source source = {.samples = head->samples, .has_seed = head->has_seed, .seed = head->header.stamp.seed};
    if (!(source.path = next_string(&at, end)) || !(source.text = next_string(&at, end))) return false;
    if (head->has_table && !(source.table = next_string(&at, end))) return false;
    if (head->n_settings < 0 || head->n_settings > end - at) return false;
    const char **settings = TP_TAKE(&parts->arena, const char *, head->n_settings);
    for (; settings && source.n_settings < head->n_settings; source.n_settings++)
        if (!(settings[source.n_settings] = next_string(&at, end))) return false;
    source.settings = settings;
    source.files = next_string(&at, end);
    parts->source = source;
    return true;
}

/* A manifest that is damaged counts as missing. */
static tp_status read_manifest(tp_parts *parts, tp_error *err) {
    char room[PATH_MAX];
    int fd = open(manifest_path(parts, room), O_RDONLY | O_CLOEXEC);
    if (fd < 0) return errno == ENOENT ? TP_OK : cannot_read(err, room, errno);
    struct stat info;
    size_t size = fstat(fd, &info) == 0 ? (size_t)info.st_size : 0;
    char *bytes = tp_arena_take(&parts->arena, size, 1);
    if (bytes && size >= sizeof(manifest_head) && tp_read_at(fd, bytes, size, 0) == 0) {
        manifest_head head;
        memcpy(&head, bytes, sizeof head);
        parts->manifest = head.header;
        uint64_t checksum = tp_checksum(0, bytes + sizeof head.checksum, size - sizeof head.checksum);
        parts->has_manifest = (head.checksum == checksum || tp_journal_is_older(&head.header)) &&
                              tp_journal_header_is_whole(&head.header) &&
                              (!head.has_source || parse_source(parts, &head, bytes + sizeof head, bytes + size));
    }
    close(fd);
    return parts->arena.failed ? tp_out_of_memory(err) : TP_OK;
}

static bool ends_with(const char *name, const char *suffix) {
    size_t length = strlen(name), tail = strlen(suffix);
    return length > tail && strcmp(name + length - tail, suffix) == 0;
}

static tp_status add_journal(tp_parts *parts, const char *name, tp_error *err) {
    tp_part part = {.path = tp_arena_print(&parts->arena, "%s/%s", parts->folder, name)};
    tp_part *list = tp_arena_grow(&parts->arena, parts->journals, parts->n_journals, sizeof part);
    if (parts->arena.failed) return tp_out_of_memory(err);
    parts->journals = list;
    int fd = open(part.path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return errno == ENOENT ? TP_OK : cannot_read(err, part.path, errno);
    part.has_header =
        tp_read_at(fd, &part.header, sizeof part.header, 0) == 0 && tp_journal_header_is_whole(&part.header);
    close(fd);
    list[parts->n_journals++] = part;
    return TP_OK;
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const tp_part *)a)->path, ((const tp_part *)b)->path);
}

tp_status tp_parts_survey(tp_parts *parts, tp_error *err) {
    *parts = (tp_parts){.arena = parts->arena, .folder = parts->folder};
    DIR *folder = opendir(parts->folder);
    if (!folder) return errno == ENOENT ? TP_OK : cannot_read(err, parts->folder, errno);
    parts->exists = true;
    tp_status status = read_manifest(parts, err);
    for (struct dirent *entry; status == TP_OK && (entry = readdir(folder));)
        if (ends_with(entry->d_name, TP_JOURNAL_SUFFIX)) status = add_journal(parts, entry->d_name, err);
    closedir(folder);
    if (parts->n_journals) qsort(parts->journals, parts->n_journals, sizeof(tp_part), by_path);
    return status;
}

/* With no `bytes`, it only measures. */
static size_t put_string(char *bytes, size_t at, const char *string) {
    size_t size = string ? strlen(string) + 1 : 0;
    if (bytes && size) memcpy(bytes + at, string, size);
    return at + size;
}

static size_t put_source(char *bytes, const tp_source *source) {
    size_t at = put_string(bytes, sizeof(manifest_head), source->path);
    at = put_string(bytes, at, source->text);
    at = put_string(bytes, at, source->table);
    for (int i = 0; i < source->n_settings; i++) at = put_string(bytes, at, source->settings[i]);
    return put_string(bytes, at, source->files);
}

tp_status tp_parts_write_manifest(const tp_parts *parts, const tp_journal_header *header, const tp_source *source,
                                  tp_error *err) {
    tp_source kept = source ? *source : (tp_source){0};
    if (source && !kept.path) kept.path = "";
    manifest_head head = {0, *header, source != NULL, kept.table != NULL, kept.has_seed, kept.n_settings, kept.samples};
    size_t size = put_source(NULL, &kept);
    char *bytes = malloc(size), room[PATH_MAX];
    if (!bytes) return tp_out_of_memory(err);
    put_source(bytes, &kept);
    memcpy(bytes, &head, sizeof head);
    head.checksum = tp_checksum(0, bytes + sizeof head.checksum, size - sizeof head.checksum);
    memcpy(bytes, &head, sizeof head);

    tp_staged file;
    tp_status status = tp_staged_open(&file, manifest_path(parts, room), NULL, err);
    if (status == TP_OK) {
        /* A run that is not split can write it again, so need not wait for the disk. */
        file.unsynced = !header->shards;
        int cause = tp_write_at(file.fd, bytes, size, 0);
        status = tp_staged_finish(&file, cause ? tp_cannot_write(err, room, cause) : TP_OK, err);
    }
    free(bytes);
    return status;
}

const char *tp_parts_difference(const tp_parts *parts, const tp_stamp *stamp) {
    const char *difference = parts->has_manifest ? tp_stamp_difference(&parts->manifest.stamp, stamp) : NULL;
    for (int i = 0; i < parts->n_journals && !difference; i++)
        if (parts->journals[i].has_header) difference = tp_stamp_difference(&parts->journals[i].header.stamp, stamp);
    return difference;
}

void tp_parts_remove_foreign(const tp_parts *parts, const tp_stamp *stamp) {
    for (int i = 0; i < parts->n_journals; i++) {
        const tp_part *part = &parts->journals[i];
        if (part->has_header && tp_stamp_difference(&part->header.stamp, stamp)) unlink(part->path);
    }
}

static void remove_ending(const tp_parts *parts, const char *suffix) {
    DIR *folder = opendir(parts->folder);
    if (!folder) return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (ends_with(entry->d_name, suffix)) unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

void tp_parts_remove_temporaries(const tp_parts *parts) { remove_ending(parts, TP_STAGED_SUFFIX); }

void tp_parts_remove_all(const tp_parts *parts) {
    char room[PATH_MAX];
    unlink(manifest_path(parts, room));
    remove_ending(parts, TP_JOURNAL_SUFFIX);
    remove_ending(parts, TP_STAGED_SUFFIX);
}
