#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/checked.h"
#include "base/memory.h"
#include "io/bytes.h"

void input_close(input *in) {
    if (!in || in->descriptor < 0) return;
    close(in->descriptor);
    in->descriptor = -1;
}

static void destroy(object *self) {
    input *in = (input *)self;
    input_close(in);
    lw_release(in->mapped);
    memory_free(in);
}

static input *input_new(lw_scope *s, const char *path) {
    size_t path_size = strlen(path) + 1;
    input *in = memory_allocate(s, (int64_t)(sizeof *in + path_size));
    if (!in) return NULL;
    *in = (input){.descriptor = -1};
    memcpy(in->path, path, path_size);
    object_init(&in->header, destroy);
    return scope_adopt(s, &in->header) ? in : NULL;
}

input *input_open(lw_scope *s, const char *path) {
    if (!path) scope_fail(s, LW_ERROR_VALUE, "the path is NULL");
    input *in = path ? input_new(s, path) : NULL;
    if (!in) return NULL;
    struct stat facts;
    in->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* or a pipe would wait */
    if (in->descriptor < 0 || fstat(in->descriptor, &facts) != 0) {
        fail_file(s, "read", path);
    } else if (S_ISREG(facts.st_mode)) {
        in->size = facts.st_size;
    } else if (S_ISDIR(facts.st_mode)) {
        errno = EISDIR;
        fail_file(s, "read", path);
    } else {
        scope_fail(s, LW_ERROR_FILE, "cannot read %s: it is not a regular file", path);
    }
    if (scope_ok(s)) return in;
    input_close(in);
    return NULL;
}

input *input_of_bytes(lw_scope *s, const void *bytes, int64_t size) {
    input *in = input_new(s, "");
    if (!in) return NULL;
    in->bytes = size > 0 ? bytes : "";
    in->size = size;
    return in;
}

bool input_holds(lw_scope *s, const input *in, const char *what, int64_t offset, int64_t size) {
    if (!scope_ok(s)) return false;
    if (offset < 0 || size < 0)
        scope_fail(s, LW_ERROR_VALUE, "the file is corrupt: %s has an impossible place", what);
    else if (size > in->size - offset)
        scope_fail(s, LW_ERROR_VALUE,
                   "the file is truncated: it has %" PRId64 " bytes, but %s ends at byte %" PRId64,
                   in->size, what, saturating_add(offset, size));
    return scope_ok(s);
}

bool input_read(lw_scope *s, const input *in, const char *what, int64_t offset, int64_t size,
                void *destination) {
    if (!input_holds(s, in, what, offset, size)) return false;
    if (in->bytes) memcpy(destination, in->bytes + offset, (size_t)size);
    for (int64_t done = 0; !in->bytes && done < size && may_go_on(s);) {
        ssize_t count = pread(in->descriptor, (char *)destination + done,
                              (size_t)smaller(size - done, PIECE_BYTES), offset + done);
        if (count > 0)
            done += count;
        else if (count == 0)
            scope_fail(s, LW_ERROR_VALUE, "the file was truncated while %s was being read", what);
        else if (errno != EINTR)
            fail_file(s, "read", in->path);
    }
    return scope_ok(s);
}

char *input_text(lw_scope *s, const input *in, const char *what, int64_t offset, int64_t size) {
    char *text = input_holds(s, in, what, offset, size) ? scope_allocate(s, size + 1, 1) : NULL;
    return text && input_read(s, in, what, offset, size, text) ? text : NULL;
}

/* Mapping */

typedef struct {
    void *address;
    size_t size;
} mapping;

static void unmap(void *user) {
    mapping *mapped = user;
    munmap(mapped->address, mapped->size);
    memory_free(mapped);
}

/* We never write to it. But PyTorch ignores that an array is read-only, and a write must then
 * change a private page, not end the process. A system that counts such pages strictly may refuse.
 */
static void *map_privately(const input *in) {
    size_t size = (size_t)in->size;
    void *address =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, in->descriptor, 0);
    if (address != MAP_FAILED) return address;
    return mmap(NULL, size, PROT_READ, MAP_PRIVATE, in->descriptor, 0);
}

static lw_array *map_file(lw_scope *s, const input *in) {
    mapping *mapped = memory_allocate(s, sizeof *mapped);
    if (!mapped) return poison;
    mapped->size = (size_t)in->size;
    mapped->address = map_privately(in);
    if (mapped->address != MAP_FAILED)
        return lw_array_wrap(s, mapped->address, LW_UINT8, 1, &in->size, NULL, unmap, mapped);
    fail_file(s, "map", in->path);
    memory_free(mapped);
    return poison;
}

const lw_array *input_map(lw_scope *s, input *in) {
    if (scope_ok(s) && !in->mapped) {
        lw_array *all = in->bytes || in->size == 0
                            ? lw_array_copy_from(s, in->bytes, LW_UINT8, 1, &in->size)
                            : map_file(s, in);
        if (scope_ok(s)) lw_retain(in->mapped = all);
    }
    return scope_ok(s) ? in->mapped : poison;
}

bool blame_file(lw_scope *s, const char *operation, const char *path) {
    if (!s || (s->status != LW_ERROR_VALUE && s->status != LW_ERROR_TYPE)) return scope_ok(s);
    enum { LONGEST_PATH = 200 }; /* which leaves room for the cause */
    char cause[sizeof s->message];
    memcpy(cause, s->message, sizeof cause);
    size_t length = path ? strlen(path) : 0;
    size_t cut = length > LONGEST_PATH ? length - LONGEST_PATH : 0;
    lw_status status = s->status;
    s->status = LW_OK;
    if (length == 0)
        scope_fail(s, status, "%s: %s", operation, cause);
    else
        scope_fail(s, status, "%s: %s%s: %s", operation, cut ? "..." : "", path + cut, cause);
    return false;
}
