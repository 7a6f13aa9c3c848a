/* Makes one call fail in tippe_faulty, which is the program linked with --wrap for each function below.
 * TIPPE_FAULT=KIND:N picks call N, from 0, of those that KIND counts:
 *
 *   allocate   an allocation fails
 *   write      a call that changes a file or a folder fails with ENOSPC
 *   kill       the process is killed before that same call, or half-way through a write
 *   pause      the process stops itself before a rename
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool strikes(const char *kind) {
    static atomic_long calls;
    const char *fault = getenv("TIPPE_FAULT");
    size_t length = strlen(kind);
    if (!fault || strncmp(fault, kind, length) != 0 || calls++ != strtol(fault + length + 1, NULL, 10)) return false;
    fputs("fault injected\n", stderr);
    return true;
}

static bool allocation_fails(void) {
    if (!strikes("allocate")) return false;
    errno = ENOMEM;
    return true;
}

static bool change_fails(void) {
    if (strikes("kill")) raise(SIGKILL);
    if (!strikes("write")) return false;
    errno = ENOSPC;
    return true;
}

static bool rename_fails(void) {
    if (strikes("pause")) raise(SIGSTOP);
    return change_fails();
}

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker chooses these names
#define WRAP(type, name, parameters, arguments, fails, failure)                                                        \
    type __real_##name parameters;                                                                                     \
    type __wrap_##name parameters { return (fails) ? (failure) : __real_##name arguments; }

WRAP(void *, malloc, (size_t size), (size), allocation_fails(), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), allocation_fails(), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), allocation_fails(), NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), allocation_fails(), NULL)
WRAP(char *, strdup, (const char *text), (text), allocation_fails(), NULL)
WRAP(int, fsync, (int fd), (fd), change_fails(), -1)
WRAP(int, fdatasync, (int fd), (fd), change_fails(), -1)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), change_fails(), -1)
WRAP(int, rename, (const char *from, const char *to), (from, to), rename_fails(), -1)
WRAP(int, unlink, (const char *path), (path), strikes("kill") && raise(SIGKILL), -1)
WRAP(int, unlinkat, (int fd, const char *path, int flags), (fd, path, flags), strikes("kill") && raise(SIGKILL), -1)

ssize_t __real_pwrite(int fd, const void *bytes, size_t size, off_t offset);
ssize_t __wrap_pwrite(int fd, const void *bytes, size_t size, off_t offset) {
    if (strikes("kill") && __real_pwrite(fd, bytes, size / 2, offset) >= 0) raise(SIGKILL);
    if (!strikes("write")) return __real_pwrite(fd, bytes, size, offset);
    errno = ENOSPC;
    return -1;
}

int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...) {
    if (!(flags & O_CREAT)) return __real_open(path, flags);
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t); // NOLINT(clang-analyzer-valist.Uninitialized): it is started above
    va_end(rest);
    return change_fails() ? -1 : __real_open(path, flags, mode);
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
