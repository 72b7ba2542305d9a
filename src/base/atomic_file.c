#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/scope.h"

enum { SUFFIX_ROOM = 48 };

typedef struct atomic_names {
    char target[PATH_MAX];
    char temporary[PATH_MAX + SUFFIX_ROOM]; /* beside it; "" while the new file has no name */
    char by_descriptor[32];
} atomic_names;

static _Thread_local int file_errno;

void fail_file(lw_scope *s, const char *verb, const char *path) {
    if (scope_ok(s)) file_errno = errno;
    scope_fail(s, LW_ERROR_FILE, "cannot %s %s: %s", verb, path, strerror(errno));
}

int take_file_errno(void) {
    int taken = file_errno;
    file_errno = 0;
    return taken;
}

/* With its last slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* A file with no name leaves nothing behind when its process is killed. Returns -1 where the system
 * cannot make one, or could not name it later. */
static int create_unnamed(atomic_names *names) {
    int descriptor = -1;
#ifdef O_TMPFILE
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(names->target), names->target);
    descriptor = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
#endif
    snprintf(names->by_descriptor, sizeof names->by_descriptor, "/proc/self/fd/%d", descriptor);
    if (descriptor < 0 || access(names->by_descriptor, F_OK) == 0) return descriptor;
    close(descriptor);
    return -1;
}

static int create_named(const atomic_names *names) {
    return open(names->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static int link_unnamed(const atomic_names *names) {
    return linkat(AT_FDCWD, names->by_descriptor, AT_FDCWD, names->temporary, AT_SYMLINK_FOLLOW);
}

/* Tries temporary names until one is free. */
static int claim_name(atomic_names *names, int (*claim)(const atomic_names *)) {
    char stem[PATH_MAX];
    size_t length = strnlen(names->target, folder_length(names->target) + NAME_MAX - SUFFIX_ROOM);
    memcpy(stem, names->target, length);
    int result;
    do {
        snprintf(names->temporary, sizeof names->temporary, "%.*s.%x-%" PRIx64 ".part", (int)length,
                 stem, (unsigned)getpid(), (uint64_t)clock_now());
        result = claim(names);
    } while (result < 0 && errno == EEXIST);
    if (result < 0) names->temporary[0] = '\0';
    return result;
}

/* Where a new file is to lie: at `path`, or at the end of the links that begin there. On failure it
 * sets errno. */
static bool find_new_target(const char *path, char target[PATH_MAX]) {
    enum { MOST_LINKS = 64 }; /* more than `stat` has just followed */
    char link[PATH_MAX];
    bool fits = snprintf(target, PATH_MAX, "%s", path) < PATH_MAX;
    for (int i = 0; i < MOST_LINKS && fits; i++) {
        ssize_t length = readlink(target, link, sizeof link);
        if (length <= 0) return true;
        int kept = link[0] == '/' ? 0 : folder_length(target);
        fits = kept + length < PATH_MAX;
        if (fits) snprintf(target + kept, (size_t)(PATH_MAX - kept), "%.*s", (int)length, link);
    }
    errno = fits ? ELOOP : ENAMETOOLONG;
    return false;
}

/* Returns a descriptor, or -1 with the scope failed. */
static int create(lw_scope *s, const char *path, atomic_names *names) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode) && !S_ISDIR(old.st_mode))
        scope_fail(s, LW_ERROR_FILE, "cannot write %s: it is not a regular file", path);
    if (exists && S_ISDIR(old.st_mode)) errno = EISDIR;
    if (exists ? S_ISDIR(old.st_mode) || access(path, W_OK) != 0 || !realpath(path, names->target)
               : errno != ENOENT || !find_new_target(path, names->target))
        fail_file(s, "write", path);
    if (!scope_ok(s)) return -1;

    int descriptor = create_unnamed(names);
    if (descriptor < 0) descriptor = claim_name(names, create_named);
    if (descriptor < 0) fail_file(s, "write", path);
    /* Some file systems have no permissions to set. */
    if (descriptor >= 0 && exists) (void)fchmod(descriptor, old.st_mode & 0777);
    return descriptor;
}

atomic_file atomic_file_open(lw_scope *s, const char *path) {
    atomic_file file = {NULL, path, memory_allocate(s, sizeof(atomic_names))};
    if (!file.names) return file;
    file.names->temporary[0] = '\0';
    int descriptor = create(s, path, file.names);
    if (descriptor >= 0 && !(file.stream = fdopen(descriptor, "w"))) {
        fail_file(s, "write", path);
        close(descriptor);
    }
    return file;
}

void atomic_file_close(lw_scope *s, atomic_file file) {
    atomic_names *names = file.names;
    if (!names) return;
    if (file.stream) {
        if (scope_ok(s) &&
            (fflush(file.stream) || ferror(file.stream) || fsync(fileno(file.stream)) ||
             (!names->temporary[0] && claim_name(names, link_unnamed) < 0)))
            fail_file(s, "write", file.path);
        if (fclose(file.stream) || (scope_ok(s) && rename(names->temporary, names->target)))
            fail_file(s, "write", file.path);
    }
    if (!scope_ok(s) && names->temporary[0]) unlink(names->temporary);
    memory_free(names);
}
