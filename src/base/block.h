/* Aligned memory for elements and scratch. Large blocks are kept in a bounded cache when freed,
 * because faulting in fresh pages costs as much as running a lane kernel over them. */
#ifndef LANEWISE_BASE_BLOCK_H
#define LANEWISE_BASE_BLOCK_H

#include "lanewise/scope.h"

enum { BLOCK_ALIGNMENT = 128 };

typedef struct {
    char *data;
    void *allocation;
    int64_t capacity;
} block;

/* On failure, `data` is NULL and the block may still be freed. */
block block_allocate(lw_scope *s, int64_t size);
void block_free(block freed);
/* Returns every cached block to the allocator. */
void block_cache_clear(void);

static inline char *align_pointer(void *pointer, size_t alignment) {
    return (char *)pointer + (-(uintptr_t)pointer & (alignment - 1));
}

#endif
