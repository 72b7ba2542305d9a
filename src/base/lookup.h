/* A hash table of pointers that only grows. */
#ifndef LANEWISE_BASE_LOOKUP_H
#define LANEWISE_BASE_LOOKUP_H

#include "lanewise/scope.h"

/* All zeros is an empty one. */
typedef struct {
    struct lookup_entry *entries;
    int64_t capacity, count;
} lookup;

typedef bool (*lookup_test)(const void *item, const void *key);

/* An item that was added with this hash and that matches the key, or NULL. */
void *lookup_find(const lookup *table, uint64_t hash, lookup_test matches, const void *key);
void lookup_add(lw_scope *s, lookup *table, uint64_t hash, void *item);
void lookup_destroy(lookup *table);

static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

#endif
