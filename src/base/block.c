#include "base/block.h"

#include <string.h>
#include <sys/mman.h>

#include "base/checked.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/scope.h"

enum {
    SMALLEST_CACHED = 64 << 10, /* below this, malloc keeps its pages anyway */
    CACHE_BYTES = 512 << 20,
    CACHE_BLOCKS = 1024, /* a training step frees a few for each tensor of its model */
    HUGE_PAGE = 2 << 20
};

static struct {
    block blocks[CACHE_BLOCKS]; /* oldest first */
    int count;
    int64_t bytes;
} cache;

/* Eight classes to each power of two: similar sizes share blocks, and at most an eighth is waste.
 */
static int64_t size_class(int64_t size) {
    int top_bit = 63 - __builtin_clzll((unsigned long long)size);
    return round_up(size, INT64_C(1) << (top_bit - 3));
}

/* The caller holds the lock. */
static block remove_cached(int index) {
    block removed = cache.blocks[index];
    cache.count--;
    cache.bytes -= removed.capacity;
    memmove(&cache.blocks[index], &cache.blocks[index + 1],
            (size_t)(cache.count - index) * sizeof(block));
    return removed;
}

/* The newest block of this capacity, which is the likeliest to be in the processor's cache. */
static block take_cached(int64_t capacity) {
    block found = {0};
    lock_acquire(LOCK_BLOCK_CACHE);
    for (int i = cache.count - 1; i >= 0 && !found.data; i--)
        if (cache.blocks[i].capacity == capacity) found = remove_cached(i);
    lock_release(LOCK_BLOCK_CACHE);
    return found;
}

static block allocate_fresh(int64_t capacity) {
    size_t alignment = capacity >= 2 * (int64_t)HUGE_PAGE ? HUGE_PAGE : BLOCK_ALIGNMENT;
    if (capacity > PTRDIFF_MAX / 2) return (block){0};
    void *allocation = memory_try_allocate((size_t)capacity + alignment);
    if (!allocation) return (block){0};
    block fresh = {align_pointer(allocation, alignment), allocation, capacity};
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE) madvise(fresh.data, (size_t)capacity, MADV_HUGEPAGE);
#endif
    return fresh;
}

/* Frees the oldest blocks until `bytes` more fit, then adds `newcomer` if it has any. */
static bool make_room(int64_t bytes, block newcomer) {
    block evicted[CACHE_BLOCKS];
    int count = 0;
    lock_acquire(LOCK_BLOCK_CACHE);
    while (cache.count == CACHE_BLOCKS || cache.bytes + bytes > CACHE_BYTES)
        evicted[count++] = remove_cached(0);
    if (newcomer.data) {
        cache.blocks[cache.count++] = newcomer;
        cache.bytes += newcomer.capacity;
    }
    lock_release(LOCK_BLOCK_CACHE);
    for (int i = 0; i < count; i++) memory_free(evicted[i].allocation);
    return count > 0;
}

block block_allocate(lw_scope *s, int64_t size) {
    block result = {0};
    if (!scope_ok(s)) return result;
    int64_t capacity = size < SMALLEST_CACHED ? size : size_class(size);
    if (capacity >= SMALLEST_CACHED) result = take_cached(capacity);
    if (!result.data) result = allocate_fresh(capacity);
    if (!result.data && make_room(CACHE_BYTES, (block){0})) result = allocate_fresh(capacity);
    if (!result.data) fail_out_of_memory(s, size);
    return result;
}

void block_free(block freed) {
    if (freed.capacity >= SMALLEST_CACHED && freed.capacity <= CACHE_BYTES)
        make_room(freed.capacity, freed);
    else
        memory_free(freed.allocation);
}

void block_cache_clear(void) { make_room(CACHE_BYTES, (block){0}); }
