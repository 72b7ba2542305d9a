/* A hash table of pointers that only grows. */
#ifndef LANEWISE_BASE_HASH_TABLE_H
#define LANEWISE_BASE_HASH_TABLE_H

#include "lanewise/scope.h"

/* All zeros is an empty one. */
typedef struct {
    struct hash_entry *entries;
    int64_t capacity, count;
} hash_table;

typedef bool (*hash_match)(const void *item, const void *key);

/* An item that was added with this hash and that matches the key, or NULL. */
void *hash_table_find(const hash_table *table, uint64_t hash, hash_match matches, const void *key);
void hash_table_add(lw_scope *s, hash_table *table, uint64_t hash, void *item);
void hash_table_destroy(hash_table *table);

static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

#endif
