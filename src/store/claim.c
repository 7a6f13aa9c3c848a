/* A claim is an empty file whose name says all, so that it appears at once and needs no room on the disk. On the same
 * machine its process is looked up. From another, its modification time is watched: the owner touches it. */
#include "store/claim.h"

#include "base/clock.h"
#include "store/staged.h"
#include "store/stamp.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const double HEARTBEAT_SECONDS = 0.5, PATIENCE_SECONDS = 2, RECENT_SECONDS = 15;

/* The name is these in hexadecimal, after the time, with '-' between them and ".claim" at the end. */
enum { PID, MACHINE, BIRTH, STAMP, SHARD, SHARDS, FIELDS };

typedef struct owner {
    uint64_t field[FIELDS];
    tp_task task;
} owner;

static size_t read_small_file(const char *path, char *text, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    if (fd >= 0) close(fd);
    if (length < 0) length = 0;
    text[length] = 0;
    return (size_t)length;
}

/* When a process started, in clock ticks, which tells it from a later one of the same id. 0 if it has ended. */
static uint64_t birth_of(uint64_t pid) {
    enum { FIELDS_FROM_NAME_TO_START = 20 };
    char path[64], text[1024];
    snprintf(path, sizeof path, "/proc/%" PRIu64 "/stat", pid);
    read_small_file(path, text, sizeof text);
    const char *at = strrchr(text, ')');
    if (!at || strlen(at) < 3 || at[2] == 'Z' || at[2] == 'X') return 0;
    for (int i = 0; at && i < FIELDS_FROM_NAME_TO_START; i++) at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) + 1 : 0;
}

/* The same for processes that can look each other up; 0 if this one cannot. */
static uint64_t this_machine(void) {
    char boot[64];
    struct stat ids;
    size_t length = read_small_file("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    if (!length || stat("/proc/self/ns/pid", &ids) != 0 || !birth_of(getpid())) return 0;
    return tp_checksum(ids.st_ino ^ (uint64_t)getuid() << 32, boot, length);
}

static bool parse_name(const char *name, owner *who) {
    const char *at = strchr(name, '-');
    for (int i = 0; i < FIELDS; i++) {
        if (!at || *at != '-') return false;
        char *end;
        who->field[i] = strtoull(at + 1, &end, 16);
        at = end;
    }
    who->task = (tp_task){who->field[STAMP], (int)who->field[SHARD], (int)who->field[SHARDS]};
    return strcmp(at, ".claim") == 0;
}

/* 0 if it has gone. Opening the file makes a network file system ask its server. */
static double touched_at(DIR *folder, const char *name) {
    struct stat info;
    int fd = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC);
    bool found = fd >= 0 && fstat(fd, &info) == 0;
    if (fd >= 0) close(fd);
    return found ? (double)info.st_mtim.tv_sec + 1e-9 * (double)info.st_mtim.tv_nsec : 0;
}

static bool is_near(const owner *who, uint64_t machine) { return machine && who->field[MACHINE] == machine; }

static bool seems_alive(DIR *folder, const char *name, const owner *who, uint64_t machine, double most_age) {
    double touched = touched_at(folder, name);
    if (touched == 0) return false;
    return is_near(who, machine) ? birth_of(who->field[PID]) == who->field[BIRTH]
                                 : (double)time(NULL) - touched < most_age;
}

static bool stays_alive(DIR *folder, const char *name, const owner *who, uint64_t machine, double deadline) {
    double before = touched_at(folder, name);
    do {
        if (!seems_alive(folder, name, who, machine, INFINITY)) return false;
        tp_sleep(0.01);
    } while (tp_seconds() < deadline);
    return is_near(who, machine) || touched_at(folder, name) != before;
}

static bool clash(tp_task a, tp_task b) {
    if (a.shards == TP_CLAIM_ALL || b.shards == TP_CLAIM_ALL) return true;
    if (a.shards == TP_CLAIM_PREVIEW || b.shards == TP_CLAIM_PREVIEW) return a.shards == b.shards;
    return a.stamp != b.stamp || (a.shards == b.shards && a.shard == b.shard);
}

static tp_status name_rival(const char *folder, const owner *who, bool near, tp_error *err) {
    char doing[64];
    if (who->task.shards > 0)
        snprintf(doing, sizeof doing, "running shard %d/%d", who->task.shard, who->task.shards);
    else
        snprintf(doing, sizeof doing, "%s", who->task.stamp ? "running" : "merging");
    return tp_fail(err, TP_ERR_IO,
                   "another process (%" PRIu64 ", on %s machine) is already %s in '%s'; try again when it has ended",
                   who->field[PID], near ? "this" : "another", doing, folder);
}

/* Of two that start together the younger gives way, and the older waits long enough to see it go. */
static tp_status outlast_rivals(const char *path, const char *own_name, tp_task task, uint64_t machine, bool *busy,
                                tp_error *err) {
    DIR *folder = opendir(path);
    if (!folder) return tp_cannot_write(err, path, errno);
    tp_status status = TP_OK;
    owner who;
    for (struct dirent *entry; status == TP_OK && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (!parse_name(name, &who) || strcmp(name, own_name) == 0 || !clash(task, who.task)) continue;
        double patience = strcmp(name, own_name) < 0 ? PATIENCE_SECONDS : 2 * PATIENCE_SECONDS;
        /* Both times are the file system's. This spares a wait for each of the claims that a killed array leaves. */
        double silence = touched_at(folder, own_name) - touched_at(folder, name);
        bool silent = !is_near(&who, machine) && silence > 1.5 * PATIENCE_SECONDS;
        *busy = !silent && stays_alive(folder, name, &who, machine, tp_seconds() + patience);
        if (*busy)
            status = name_rival(path, &who, is_near(&who, machine), err);
        else
            unlinkat(dirfd(folder), name, 0);
    }
    closedir(folder);
    return status;
}

static void touch(void *context) { futimens(((tp_claim *)context)->fd, NULL); }

tp_status tp_claim_take(tp_claim *claim, const char *folder, tp_task task, bool *busy, tp_error *err) {
    enum { TRIES = 100 };
    *claim = (tp_claim){.fd = -1};
    *busy = false;
    uint64_t machine = this_machine();
    char suffix[128];
    snprintf(suffix, sizeof suffix, "-%" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%x-%x.claim", machine, birth_of(getpid()),
             task.stamp, (unsigned)task.shard, (unsigned)task.shards);
    /* Another process may remove the folder while it is empty. */
    for (int i = 1; claim->fd < 0; i++) {
        if (mkdir(folder, 0777) != 0 && errno != EEXIST) return tp_cannot_create(err, folder, errno);
        claim->fd = tp_create_unique(folder, "", suffix, &claim->path);
        if (claim->fd >= 0 || (errno == ENOENT && i < TRIES)) continue;
        int cause = errno;
        rmdir(folder);
        return tp_cannot_create(err, folder, cause);
    }
    tp_status status = tp_ticker_start(&claim->heartbeat, HEARTBEAT_SECONDS, touch, claim, err);
    if (status == TP_OK) status = outlast_rivals(folder, claim->path + strlen(folder) + 1, task, machine, busy, err);
    if (status != TP_OK) tp_claim_release(claim);
    return status;
}

void tp_claim_release(tp_claim *claim) {
    if (!claim->path) return;
    tp_ticker_stop(&claim->heartbeat);
    close(claim->fd);
    unlink(claim->path);
    *strrchr(claim->path, '/') = 0;
    rmdir(claim->path);
    free(claim->path);
    *claim = (tp_claim){0};
}

void tp_claims_visit(const char *path, void (*visit)(void *context, tp_task task), void *context) {
    DIR *folder = opendir(path);
    if (!folder) return;
    uint64_t machine = this_machine();
    owner who;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (parse_name(entry->d_name, &who) && seems_alive(folder, entry->d_name, &who, machine, RECENT_SECONDS))
            visit(context, who.task);
    closedir(folder);
}
