/* Many small allocations that are freed together. */
#ifndef LANEWISE_BASE_ARENA_H
#define LANEWISE_BASE_ARENA_H

#include <stdalign.h>

#include "lanewise/scope.h"

/* Its first bytes are inside it, so a small job allocates nothing, and it must not be moved. */
typedef struct {
    char *next;
    size_t room;
    struct arena_chunk *chunks;
    alignas(8) char first_bytes[1536];
} arena;

void arena_init(arena *memory);
void arena_destroy(arena *memory);

/* Room for `count` items, aligned to 8 bytes; or NULL, with the scope failed. */
void *arena_allocate(lw_scope *s, arena *memory, int64_t count, size_t item_size);
void *arena_copy(lw_scope *s, arena *memory, const void *items, int64_t count, size_t item_size);

#endif
