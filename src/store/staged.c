#include "store/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

tp_status tp_cannot_write(tp_error *err, const char *path, int cause) {
    if (cause == ENOMEM) return tp_out_of_memory(err);
    tp_fail(err, TP_ERR_IO, "cannot write '%s': %s", path, strerror(cause));
    return TP_ERR_IO;
}

int tp_write_at(int fd, const void *bytes, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t moved = pwrite(fd, (const char *)bytes + done, size - done, offset + (int64_t)done);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return moved ? errno : ENOSPC;
        done += (size_t)moved;
    }
    return 0;
}

int tp_read_at(int fd, void *bytes, size_t size, int64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t moved = pread(fd, (char *)bytes + done, size - done, offset + (int64_t)done);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return moved ? errno : ENODATA;
        done += (size_t)moved;
    }
    return 0;
}

static const char *folder_of(const char *path, char room[PATH_MAX]) {
    snprintf(room, PATH_MAX, "%s", path);
    return dirname(room);
}

void tp_sync_folder_of(const char *path) {
    char room[PATH_MAX];
    int fd = open(folder_of(path, room), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return;
    fsync(fd);
    close(fd);
}

static const char *why_unwritable(const char *path) {
    struct stat info;
    char resolved[PATH_MAX], room[PATH_MAX];
    if (!*path || path[strlen(path) - 1] == '/') return "it does not name a file";
    if (stat(path, &info) == 0) {
        if (!S_ISREG(info.st_mode)) return S_ISDIR(info.st_mode) ? "it is a folder" : "it is not a plain file";
        if (access(path, W_OK) != 0) return strerror(errno);
    } else if (errno != ENOENT) {
        return strerror(errno);
    }
    if (access(folder_of(realpath(path, resolved) ? resolved : path, room), W_OK | X_OK) == 0) return NULL;
    return errno == ENOENT ? "its folder does not exist" : strerror(errno);
}

tp_status tp_check_output(const char *path, bool replace, tp_error *err) {
    const char *why = why_unwritable(path);
    if (why) return tp_fail(err, TP_ERR_INPUT, "cannot write '%s': %s", path, why);
    if (replace || access(path, F_OK) != 0) return TP_OK;
    return tp_fail(err, TP_ERR_INPUT, "'%s' exists; give --force to replace it, or name another file with -o", path);
}

tp_status tp_cannot_create(tp_error *err, const char *path, int cause) {
    bool path_at_fault = cause == EACCES || cause == EPERM || cause == EROFS || cause == ENOENT || cause == ENOTDIR ||
                         cause == ENAMETOOLONG;
    if (!path_at_fault) return tp_cannot_write(err, path, cause);
    tp_fail(err, TP_ERR_INPUT, "cannot write '%s': %s", path, strerror(cause));
    return TP_ERR_INPUT;
}

int tp_create_unique(const char *folder, const char *prefix, const char *suffix, char **path) {
    for (;;) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        if (asprintf(path, "%s/%s%010llx%08lx-%x%s", folder, prefix, (long long)now.tv_sec, now.tv_nsec,
                     (unsigned)getpid(), suffix) < 0) {
            *path = NULL;
            errno = ENOMEM;
            return -1;
        }
        int fd = open(*path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666), cause = errno;
        if (fd >= 0) return fd;
        free(*path);
        *path = NULL;
        errno = cause;
        if (cause != EEXIST) return -1;
    }
}

static bool same_device(const char *a, const char *b) {
    struct stat one, other;
    return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev;
}

tp_status tp_staged_open(tp_staged *file, const char *path, const char *folder, tp_error *err) {
    struct stat old;
    char resolved[PATH_MAX], room[PATH_MAX];
    bool link = lstat(path, &old) == 0 && S_ISLNK(old.st_mode) && realpath(path, resolved);
    *file = (tp_staged){.fd = -1, .path = strdup(link ? resolved : path)};
    if (!file->path) return tp_out_of_memory(err);
    const char *beside = folder_of(file->path, room);
    if (!folder || !same_device(folder, beside)) folder = beside;
    file->fd = tp_create_unique(folder, "tippe-", TP_STAGED_SUFFIX, &file->temporary);
    if (file->fd < 0) {
        int cause = errno;
        free(file->path);
        file->path = NULL;
        return tp_cannot_create(err, path, cause);
    }
    if (stat(file->path, &old) == 0) fchmod(file->fd, old.st_mode & 0777);
    return TP_OK;
}

tp_status tp_staged_finish(tp_staged *file, tp_status so_far, tp_error *err) {
    tp_status status = so_far;
    if (status == TP_OK && !file->unsynced && fsync(file->fd) != 0 && errno != EINVAL)
        status = tp_cannot_write(err, file->path, errno);
    if (close(file->fd) != 0 && status == TP_OK) status = tp_cannot_write(err, file->path, errno);
    if (status == TP_OK && rename(file->temporary, file->path) != 0) status = tp_cannot_write(err, file->path, errno);
    if (status == TP_OK && !file->unsynced) tp_sync_folder_of(file->path);
    if (status != TP_OK) unlink(file->temporary);
    free(file->path);
    free(file->temporary);
    *file = (tp_staged){.fd = -1};
    return status;
}
