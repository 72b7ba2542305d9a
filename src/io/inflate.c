#include "io/inflate.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/memory.h"

/* The layout and the numbers that zlib's ABI fixes, declared here so that a build needs no header
 * of zlib's. */
typedef struct {
    const char *next_in;
    unsigned available_in;
    unsigned long total_in;
    char *next_out;
    unsigned available_out;
    unsigned long total_out;
    const char *message;
    void *state;
    void *(*allocate)(void *user, unsigned count, unsigned size);
    void (*deallocate)(void *user, void *memory);
    void *user;
    int data_type;
    unsigned long checksum, reserved;
} zlib_stream;

enum { ZLIB_OK = 0, ZLIB_END = 1, ZLIB_OUT_OF_MEMORY = -4, ZLIB_RAW_DEFLATE = -15 };
enum { ZLIB_WINDOW_BYTES = 1 << 15 };

static struct {
    int (*begin)(zlib_stream *, int window_bits, const char *version, int stream_size);
    int (*inflate)(zlib_stream *, int flush);
    int (*end)(zlib_stream *);
    phrase failure; /* empty once all three are found */
} zlib;

static void open_zlib(void) {
#ifdef __APPLE__
    const char *usual = "libz.1.dylib";
#else
    const char *usual = "libz.so.1";
#endif
    const char *chosen = getenv("LANEWISE_ZLIB");
    void *library = dlopen(chosen && *chosen ? chosen : usual, RTLD_NOW | RTLD_LOCAL);
    const char *names[] = {"inflateInit2_", "inflate", "inflateEnd"};
    void *slots[] = {&zlib.begin, &zlib.inflate, &zlib.end};
    for (int i = 0; i < COUNT_OF(names) && zlib.failure.length == 0; i++) {
        void *address = library ? dlsym(library, names[i]) : NULL;
        if (!address) phrase_append(&zlib.failure, "%s", dlerror());
        memcpy(slots[i], &address, sizeof address);
    }
}

struct inflater {
    object header;
    zlib_stream stream;
    const input *source;
    int64_t offset, end; /* of what has not been fetched */
    int64_t fetch_size;  /* it grows, so that a look at a header fetches little */
    char fetched[64 << 10];
};

static void *allocate(void *unused, unsigned count, unsigned size) {
    (void)unused;
    return memory_try_allocate((size_t)count * size);
}

static void deallocate(void *unused, void *memory) {
    (void)unused;
    memory_free(memory);
}

static void destroy(object *self) {
    zlib.end(&((inflater *)self)->stream);
    memory_free(self);
}

inflater *inflater_open(lw_scope *s, const input *source, int64_t offset, int64_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_zlib);
    if (zlib.failure.length > 0)
        scope_fail(
            s, LW_ERROR_FILE,
            "cannot read %s: it is compressed, and zlib cannot be opened (%s). Install zlib, "
            "or set LANEWISE_ZLIB to its path",
            source->path, zlib.failure.chars);
    inflater *z = memory_allocate(s, sizeof *z);
    if (!z) return NULL;
    object_init(&z->header, destroy);
    z->stream = (zlib_stream){.allocate = allocate, .deallocate = deallocate};
    z->source = source;
    z->offset = offset;
    z->end = offset + size;
    z->fetch_size = 512;
    if (zlib.begin(&z->stream, ZLIB_RAW_DEFLATE, "1", (int)sizeof z->stream) != ZLIB_OK)
        fail_out_of_memory(s, ZLIB_WINDOW_BYTES);
    return scope_adopt(s, &z->header) ? z : NULL;
}

static bool fetch(lw_scope *s, inflater *z) {
    int64_t size = smaller(z->end - z->offset, z->fetch_size);
    if (!input_read(s, z->source, "compressed data", z->offset, size, z->fetched)) return false;
    z->stream.next_in = z->fetched;
    z->stream.available_in = (unsigned)size;
    z->offset += size;
    z->fetch_size = smaller(2 * z->fetch_size, sizeof z->fetched);
    return true;
}

bool inflater_read(lw_scope *s, inflater *z, int64_t size, char *destination) {
    z->stream.next_out = destination;
    z->stream.available_out = (unsigned)size;
    int result = ZLIB_OK; /* which means that there was progress */
    while (z->stream.available_out > 0 && result == ZLIB_OK) {
        if (z->stream.available_in == 0 && !fetch(s, z)) return false;
        result = zlib.inflate(&z->stream, 0);
    }
    if (result == ZLIB_OUT_OF_MEMORY) fail_out_of_memory(s, ZLIB_WINDOW_BYTES);
    return z->stream.available_out == 0 && (result == ZLIB_OK || result == ZLIB_END);
}
