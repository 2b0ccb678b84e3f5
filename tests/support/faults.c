/* Preloaded into a run, makes the Nth call that changes a file under FAULT_FOLDER go wrong.
 *
 * FAULT_AT is N. FAULT_KIND is `fail` (that call), `full` (that call and every later write) or
 * `kill`. With FAULT_LOG, the name of each such call is appended to that file. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_long calls;

static void log_call(const char *call) {
    const char *path = getenv("FAULT_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        (void)fprintf(log, "%s\n", call);
        (void)fclose(log);
    }
}

static bool fails_on_path(const char *call, const char *path) {
    const char *folder = getenv("FAULT_FOLDER"), *at = getenv("FAULT_AT");
    const char *kind = getenv("FAULT_KIND");
    if (!folder || strncmp(path, folder, strlen(folder)) != 0)
        return false;
    log_call(call);
    long past = ++calls - (at ? strtol(at, NULL, 10) : LONG_MAX);
    if (past < 0 || !kind)
        return false;
    if (strcmp(kind, "kill") == 0)
        kill(getpid(), SIGKILL);
    bool full = strcmp(kind, "full") == 0;
    errno = full ? ENOSPC : EIO;
    return past == 0 || (full && strcmp(call, "unlink") != 0);
}

static bool fails_on_file(const char *call, int file) {
    char entry[64], path[PATH_MAX] = "";
    (void)snprintf(entry, sizeof entry, "/proc/self/fd/%d", file);
    return readlink(entry, path, sizeof path - 1) > 0 && fails_on_path(call, path);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a name and lists
#define WRAP(type, name, parameters, arguments, fails, subject)                                    \
    type name parameters {                                                                         \
        __typeof__(name) *real = dlsym(RTLD_NEXT, #name);                                          \
        return fails(#name, subject) ? -1 : real arguments;                                        \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WRAP(ssize_t, write, (int f, const void *b, size_t n), (f, b, n), fails_on_file, f)
WRAP(ssize_t, pwrite, (int f, const void *b, size_t n, off_t o), (f, b, n, o), fails_on_file, f)
WRAP(ssize_t, pwrite64, (int f, const void *b, size_t n, off_t o), (f, b, n, o), fails_on_file, f)
WRAP(ssize_t, sendfile, (int f, int in, off_t *o, size_t n), (f, in, o, n), fails_on_file, f)
WRAP(int, fsync, (int f), (f), fails_on_file, f)
WRAP(int, fdatasync, (int f), (f), fails_on_file, f)
WRAP(int, link, (const char *from, const char *to), (from, to), fails_on_path, to)
WRAP(int, rename, (const char *from, const char *to), (from, to), fails_on_path, to)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), fails_on_path, path)
WRAP(int, unlink, (const char *path), (path), fails_on_path, path)
// clang-format on
