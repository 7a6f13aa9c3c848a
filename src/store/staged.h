/* A file that is written under a temporary name, so that its own name only ever holds a whole file. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

typedef struct tp_staged {
    int fd; /* open for reading and writing */
    char *path, *temporary;
    bool unsynced; /* set it if the file need not last through a power cut */
} tp_staged;

/* Refuses, as bad input, a path that cannot be written, that is not a plain file, or that exists unless `replace`. */
tp_status tp_check_output(const char *path, bool replace, tp_error *err);

/* The temporary file goes in `folder`, or beside `path` if that is NULL. A symbolic link is followed. */
tp_status tp_staged_open(tp_staged *file, const char *path, const char *folder, tp_error *err);
/* If `so_far` is TP_OK, syncs the file and gives it its name; otherwise removes it. Gives the first failure. */
tp_status tp_staged_finish(tp_staged *file, tp_status so_far, tp_error *err);

/* These give 0 or an errno, and carry on after a partial transfer. A read that meets the end gives ENODATA. */
int tp_write_at(int fd, const void *bytes, size_t size, int64_t offset);
int tp_read_at(int fd, void *bytes, size_t size, int64_t offset);
/* Makes the names in the folder that holds `path` last through a power cut, where the file system can. */
void tp_sync_folder_of(const char *path);

/* "cannot write 'path': cause", as TP_ERR_IO or TP_ERR_MEMORY. */
tp_status tp_cannot_write(tp_error *err, const char *path, int cause);
/* The same, but TP_ERR_INPUT where the path is at fault. */
tp_status tp_cannot_create(tp_error *err, const char *path, int cause);

#define TP_STAGED_SUFFIX ".tmp"
/* Opens a new file in `folder`, under a name that sorts by age. The caller frees `*path`. -1 and errno on failure. */
int tp_create_unique(const char *folder, const char *prefix, const char *suffix, char **path);
