#include "base/memory.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/scope.h"
#include "lanewise/runtime.h"

static struct {
    void *(*allocate)(size_t size, void *user); /* NULL for malloc */
    void (*deallocate)(void *memory, void *user);
    void *user;
    atomic_bool used;
} hook;

bool lw_set_allocator(void *(*allocate)(size_t size, void *user),
                      void (*deallocate)(void *memory, void *user), void *user) {
    if (!allocate || !deallocate || atomic_load(&hook.used)) return false;
    hook.allocate = allocate;
    hook.deallocate = deallocate;
    hook.user = user;
    return true;
}

void *memory_try_allocate(size_t size) {
    /* Reading first keeps the cache line shared between threads. */
    if (!atomic_load_explicit(&hook.used, memory_order_relaxed)) atomic_store(&hook.used, true);
    if (size == 0) size = 1;
    return hook.allocate ? hook.allocate(size, hook.user) : malloc(size);
}

void *memory_allocate(lw_scope *s, int64_t size) {
    if (!scope_ok(s)) return NULL;
    void *memory = size >= 0 && size < PTRDIFF_MAX ? memory_try_allocate((size_t)size) : NULL;
    if (!memory) fail_out_of_memory(s, size);
    return memory;
}

void memory_free(void *memory) {
    if (!hook.deallocate)
        free(memory);
    else if (memory)
        hook.deallocate(memory, hook.user);
}

void fail_out_of_memory(lw_scope *s, int64_t size) {
    scope_fail(s, LW_ERROR_MEMORY,
               "out of memory: cannot allocate %" PRId64 " bytes; use smaller arrays, or give "
               "vmap a chunk_size",
               size);
}
