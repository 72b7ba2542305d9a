#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/scope.h"

static void fail_to_write(lw_scope *s, const char *path) {
    scope_fail(s, LW_ERROR_FILE, "cannot write %s: %s", path, strerror(errno));
}

atomic_file atomic_file_open(lw_scope *s, const char *path) {
    enum { SUFFIX_ROOM = 48 };
    size_t size = strlen(path) + SUFFIX_ROOM;
    atomic_file file = {NULL, path, memory_allocate(s, (int64_t)size)};
    if (!file.temporary) return file;
    int descriptor;
    do {
        snprintf(file.temporary, size, "%s.%x-%" PRIx64 ".part", path, (unsigned)getpid(),
                 (uint64_t)clock_now());
        descriptor = open(file.temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor >= 0) file.stream = fdopen(descriptor, "w");
    if (!file.stream) fail_to_write(s, path);
    if (!file.stream && descriptor >= 0) {
        close(descriptor);
        unlink(file.temporary);
    }
    return file;
}

void atomic_file_close(lw_scope *s, atomic_file file) {
    if (file.stream) {
        if (scope_ok(s) &&
            (fflush(file.stream) || ferror(file.stream) || fsync(fileno(file.stream))))
            fail_to_write(s, file.path);
        if (fclose(file.stream) || (scope_ok(s) && rename(file.temporary, file.path)))
            fail_to_write(s, file.path);
        if (!scope_ok(s)) unlink(file.temporary);
    }
    memory_free(file.temporary);
}
