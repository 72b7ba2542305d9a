/* From a source to a loaded kernel: out of memory, else from disk, else through the compiler. */
#include <string.h>

#include "base/memory.h"
#include "devices/gpu/disk_cache.h"
#include "devices/gpu/state.h"
#include "devices/gpu/texts.h"

void fail_to_compile(lw_scope *s, const char *target, const char *log) {
    const char *start = strstr(log, "error");
    while (start && start > log && start[-1] != '\n') start--;
    scope_fail(s, LW_ERROR_DEVICE,
               "a kernel does not compile for %s (LANEWISE_DUMP_KERNELS=folder saves it): %s",
               target, start ? start : log);
}

static void destroy(object *self) {
    gpu_kernel *kernel = (gpu_kernel *)self;
    gpu_state *gpu = kernel->gpu;
    if (!gpu_is_inherited(gpu)) gpu->driver->unload(&gpu->session, kernel->code);
    memory_free(kernel);
}

/* Whatever is wrong with a stored binary, compiling is the remedy. */
static bool load_stored(gpu_state *gpu, gpu_kernel *kernel, const char *source) {
    gpu_binary binary = disk_cache_read(gpu->session.compiler, source);
    if (!binary.bytes) return false;
    lw_scope attempt;
    scope_init(&attempt, NULL);
    gpu_code code = {0};
    gpu->driver->load(&attempt, &gpu->session, binary, &code);
    memory_free(binary.bytes);
    if (scope_ok(&attempt))
        kernel->code = code;
    else
        gpu->driver->unload(&gpu->session, code);
    return scope_ok(&attempt);
}

/* In memory a kernel is known by its outline, which is short; on disk, by its whole source. */
static gpu_kernel *build(lw_scope *s, gpu_state *gpu, const char *outline, size_t length) {
    const char *source = expand_includes(s, outline);
    if (!source) return NULL;
    gpu_kernel *kernel = memory_allocate(s, (int64_t)(sizeof *kernel + length + 1));
    if (!kernel) return NULL;
    *kernel = (gpu_kernel){.gpu = gpu, .length = length};
    object_init(&kernel->header, destroy);
    memcpy(kernel->source, outline, length + 1);
    dump_source(source, gpu->device.kind == DEVICE_CUDA ? "cu" : "cl");
    if (load_stored(gpu, kernel, source)) return kernel;
    gpu_binary binary = {0};
    gpu->driver->compile(s, &gpu->session, source, &kernel->code, &binary);
    if (scope_ok(s) && binary.bytes) disk_cache_write(gpu->session.compiler, source, binary);
    memory_free(binary.bytes);
    if (scope_ok(s)) return kernel;
    object_release(&kernel->header);
    return NULL;
}

static void move_to_front(gpu_state *gpu, int from, gpu_kernel *kernel) {
    memmove(&gpu->kernels[1], &gpu->kernels[0], (size_t)from * sizeof(gpu_kernel *));
    gpu->kernels[0] = kernel;
}

/* A new reference, or NULL. Few sources are of one length, so comparing costs less than hashing. */
static gpu_kernel *recall(gpu_state *gpu, const char *source, size_t length) {
    gpu_kernel *found = NULL;
    pthread_mutex_lock(&gpu->mutex);
    for (int i = 0; i < gpu->kernel_count && !found; i++) {
        gpu_kernel *each = gpu->kernels[i];
        if (each->length != length || memcmp(each->source, source, length) != 0) continue;
        move_to_front(gpu, i, each);
        found = (gpu_kernel *)object_retain(&each->header);
    }
    pthread_mutex_unlock(&gpu->mutex);
    return found;
}

/* Two threads may have built the same source. The spare one ages and is evicted. */
static void remember(gpu_state *gpu, gpu_kernel *kernel) {
    pthread_mutex_lock(&gpu->mutex);
    bool is_full = gpu->kernel_count == GPU_CACHED_KERNELS;
    gpu_kernel *evicted = is_full ? gpu->kernels[--gpu->kernel_count] : NULL;
    move_to_front(gpu, gpu->kernel_count++, (gpu_kernel *)object_retain(&kernel->header));
    pthread_mutex_unlock(&gpu->mutex);
    object_release((object *)evicted);
}

gpu_kernel *gpu_compile(lw_scope *s, const device *d, const char *source) {
    gpu_state *gpu = gpu_state_of(d);
    if (!gpu_check(s, gpu)) return NULL;
    size_t length = strlen(source);
    gpu_kernel *kernel = recall(gpu, source, length);
    if (!kernel && scope_continues(s)) {
        do {
            begin_long_work(s);
            kernel = build(s, gpu, source, length);
            if (kernel) remember(gpu, kernel);
            end_long_work(s);
        } while (gpu_pool_makes_room(s, gpu));
        scope_poll(s);
    }
    return kernel && scope_adopt(s, &kernel->header) ? kernel : NULL;
}

int gpu_largest_group(const gpu_kernel *kernel) { return kernel ? kernel->code.largest_group : 1; }
