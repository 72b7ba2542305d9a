#include "base/arena.h"

#include <string.h>

#include "base/checked.h"
#include "base/memory.h"
#include "base/scope.h"

enum { FIRST_CHUNK = 4 << 10, LARGEST_CHUNK = 1 << 20 };

struct arena_chunk {
    struct arena_chunk *previous;
    int64_t size;
};

void arena_init(arena *memory) {
    memory->next = memory->first_bytes;
    memory->room = sizeof memory->first_bytes;
    memory->chunks = NULL;
}

void arena_destroy(arena *memory) {
    while (memory->chunks) {
        struct arena_chunk *chunk = memory->chunks;
        memory->chunks = chunk->previous;
        memory_free(chunk);
    }
}

static bool add_chunk(lw_scope *s, arena *memory, int64_t needed) {
    int64_t usual = memory->chunks ? smaller(2 * memory->chunks->size, LARGEST_CHUNK) : FIRST_CHUNK;
    int64_t size = larger(needed, usual);
    struct arena_chunk *chunk = memory_allocate(s, saturating_add(size, sizeof *chunk));
    if (!chunk) return false;
    *chunk = (struct arena_chunk){memory->chunks, size};
    memory->chunks = chunk;
    memory->next = (char *)(chunk + 1);
    memory->room = (size_t)size;
    return true;
}

void *arena_allocate(lw_scope *s, arena *memory, int64_t count, size_t item_size) {
    if (!scope_ok(s)) return NULL;
    int64_t size = round_up(saturating_multiply(count, (int64_t)item_size), 8);
    if ((size_t)size > memory->room && !add_chunk(s, memory, size)) return NULL;
    void *result = memory->next;
    memory->next += size;
    memory->room -= (size_t)size;
    return result;
}

void *arena_copy(lw_scope *s, arena *memory, const void *items, int64_t count, size_t item_size) {
    void *copy = arena_allocate(s, memory, count, item_size);
    if (copy && count > 0) memcpy(copy, items, (size_t)count * item_size);
    return copy;
}
