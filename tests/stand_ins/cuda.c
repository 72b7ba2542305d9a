/* A stand-in for NVIDIA's driver. Its memory is the host's. Its work is queued, and runs only when
 * someone asks for the result, so a caller that reuses memory too early gets wrong values. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(default)

enum { INVALID = 1, FULL = 2, NOT_INITIALIZED = 3 };
enum { BAD_IMAGE = 200, NO_CONTEXT = 201, NO_BINARY = 209, NOT_READY = 600 };

/* Settings, which start from variables such as STAND_IN_version, and then what has happened. */
// clang-format off
#define NUMBERS(X) \
    X(version, 13000) X(version_error, 0) X(init_error, 0) X(context_error, 0) X(devices, 1) \
    X(architecture, 90) X(capacity, 1 << 30) X(is_stalled, 0) X(work_error, 0) \
    X(kernel_bytes, 0) \
    X(bytes, 0) X(allocations, 0) X(modules, 0) X(events, 0) X(contexts_entered, 0) \
    X(host_waits, 0) X(launches, 0) X(groups, 0) X(threads, 0) X(is_ptx, 0) \
    X(waiting_stream, 0) X(awaited_stream, 0)
#define DEFINE(name, value) static atomic_long name = value;
#define LOOK_UP(name, value) if (strcmp(wanted, #name) == 0) return &name;
#define CONFIGURE(name, value) \
    if ((text = getenv("STAND_IN_" #name))) name = strtol(text, NULL, 10);
// clang-format on

NUMBERS(DEFINE)

atomic_long *stand_in(const char *wanted) {
    NUMBERS(LOOK_UP)
    abort();
}

__attribute__((constructor)) static void configure(void) {
    const char *text;
    NUMBERS(CONFIGURE)
}

/* Devices and contexts */

static _Thread_local int depth;

int cuDriverGetVersion(int *answer) {
    if (!version_error) *answer = (int)version;
    return (int)version_error;
}

/* The driver belongs to the process that started it, and not to its forks. */
int cuInit(unsigned flags) {
    static pid_t owner;
    if (!owner) owner = getpid();
    if (owner != getpid()) return NOT_INITIALIZED;
    return flags ? INVALID : (int)init_error;
}

int cuGetErrorName(int code, const char **name) {
    *name = code == 999 ? "CUDA_ERROR_UNKNOWN" : NULL;
    return *name ? 0 : INVALID;
}

int cuDeviceGetCount(int *count) {
    *count = (int)devices;
    return 0;
}
int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return ordinal >= devices;
}
int cuDeviceTotalMem_v2(size_t *size, int device) {
    *size = 1 << 30;
    return device >= devices;
}

int cuDeviceGetName(char *name, int room, int device) {
    return snprintf(name, (size_t)room, "Stand-in %d", device) < 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    const long values[] = {
        [1] = 1024, [8] = 48 << 10, [16] = 20, [75] = architecture / 10, [76] = architecture % 10};
    *value = attribute <= 76 ? (int)values[attribute] : 0;
    return device >= devices;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = &devices;
    return device >= devices ? INVALID : (int)context_error;
}

int cuDevicePrimaryCtxRelease_v2(int device) { return device >= devices; }

int cuCtxPushCurrent_v2(void *context) {
    if (context != &devices) return NO_CONTEXT;
    depth++;
    contexts_entered++;
    return 0;
}

int cuCtxPopCurrent_v2(void **context) {
    if (depth == 0) abort();
    depth--;
    contexts_entered--;
    *context = &devices;
    return 0;
}

/* The one queue. An entry copies `size` bytes, or else adds to `size` floats. */

typedef struct work {
    struct work *next;
    void *destination;
    const void *source;
    int64_t size;
    float addend;
} work;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static work *first, **last = &first;
static atomic_long queued, finished;

static int enqueue(void *stream, work entry) {
    if (!depth || stream != &first) return depth ? INVALID : NO_CONTEXT;
    pthread_mutex_lock(&mutex);
    *last = memcpy(malloc(sizeof entry), &entry, sizeof entry);
    last = &(*last)->next;
    queued++;
    pthread_mutex_unlock(&mutex);
    return 0;
}

static int finish(void) {
    if (!depth) return NO_CONTEXT;
    pthread_mutex_lock(&mutex);
    for (work *w; (w = first); free(w), finished++) {
        first = w->next;
        if (w->source) memcpy(w->destination, w->source, (size_t)w->size);
        for (int64_t i = 0; !w->source && i < w->size; i++)
            ((float *)w->destination)[i] += w->addend;
    }
    last = &first;
    pthread_mutex_unlock(&mutex);
    return (int)work_error;
}

int cuStreamCreate(void **stream, unsigned flags) {
    *stream = &first;
    return !depth || flags != 1;
}
int cuCtxSynchronize(void) {
    host_waits++;
    return finish();
}
int cuStreamSynchronize(void *stream) { return stream == &first ? cuCtxSynchronize() : INVALID; }

typedef struct {
    long position;
    void *stream;
} event;

int cuEventCreate(event **e, unsigned flags) {
    if (!depth || flags != 2) return INVALID;
    events++;
    *e = calloc(1, sizeof **e);
    return 0;
}

int cuEventRecord(event *e, void *stream) {
    *e = (event){queued, stream};
    return !depth;
}
int cuEventDestroy_v2(event *e) {
    events--;
    free(e);
    return !depth;
}

int cuEventQuery(const event *e) {
    return !is_stalled ? finish() : e->position > finished ? NOT_READY : 0;
}

int cuStreamWaitEvent(void *stream, const event *e, unsigned flags) {
    waiting_stream = (long)stream;
    awaited_stream = (long)e->stream;
    return !depth || flags;
}

/* Memory. Its size is kept before it. */

enum { HEADER = 256 };

int cuMemAlloc_v2(char **address, size_t size) {
    if (!depth || size == 0) return INVALID;
    void *block;
    if (bytes + (long)size > capacity || posix_memalign(&block, HEADER, HEADER + size)) return FULL;
    *(size_t *)block = size;
    *address = (char *)block + HEADER;
    bytes += (long)size;
    allocations++;
    return 0;
}

int cuMemFree_v2(char *address) {
    bytes -= (long)*(size_t *)(address - HEADER);
    free(address - HEADER);
    return !depth;
}

int cuMemcpyHtoDAsync_v2(void *device, const void *host, size_t size, void *stream) {
    return enqueue(stream, (work){NULL, device, host, (int64_t)size});
}

int cuMemcpyDtoHAsync_v2(void *host, const void *device, size_t size, void *stream) {
    return enqueue(stream, (work){NULL, host, device, (int64_t)size});
}

/* Kernels. An image is a real CUBIN, or what nvrtc.c makes. A source that begins with "add" is
 * (float *x, int64_t count, float addend), and any other does nothing. Loading or launching one
 * needs `kernel_bytes` of free memory. */

int cuModuleLoadData(int **module, const char *image) {
    if (!depth) return NO_CONTEXT;
    if (bytes + kernel_bytes > capacity) return FULL;
    const char *digits = strncmp(image, "\177ELF", 4) == 0 ? NULL : strchr(image, '_');
    if (!digits && *image != '\177') return BAD_IMAGE;
    is_ptx = *image == 'c';
    long target = digits ? strtol(digits + 1, NULL, 10) : architecture;
    if (is_ptx ? target > architecture : target != architecture) return NO_BINARY;
    *module = malloc(sizeof **module);
    **module = digits && strstr(image, "\nadd");
    modules++;
    return 0;
}

int cuModuleUnload(int *module) {
    modules--;
    free(module);
    return !depth;
}

int cuModuleGetFunction(int **function, int *module, const char *name) {
    *function = module;
    return strcmp(name, "lanewise_kernel") != 0;
}

int cuFuncGetAttribute(int *value, int attribute, const int *function) {
    *value = 512;
    return attribute != 0 || !function;
}

#ifndef LACKS_LAUNCH
int cuLaunchKernel(const int *adds, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **arguments, void **extra) {
    if (grid_y * grid_z * block_y * block_z != 1 || shared || extra) return INVALID;
    if (bytes + kernel_bytes > capacity) return FULL;
    launches++;
    groups = grid_x;
    threads = block_x;
    if (!*adds) return enqueue(stream, (work){0});
    return enqueue(stream, (work){NULL, *(void **)arguments[0], NULL, *(int64_t *)arguments[1],
                                  *(float *)arguments[2]});
}
#endif
