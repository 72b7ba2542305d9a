#include "base/hash_table.h"

#include <string.h>

#include "base/memory.h"

enum { FIRST_CAPACITY = 64 };

typedef struct hash_entry {
    uint64_t hash;
    void *item; /* NULL where the place is free */
} entry;

static entry *place_at(const hash_table *table, uint64_t position) {
    return &table->entries[position & (uint64_t)(table->capacity - 1)];
}

void *hash_table_find(const hash_table *table, uint64_t hash, hash_match matches, const void *key) {
    for (uint64_t i = hash; table->count > 0 && place_at(table, i)->item; i++) {
        const entry *found = place_at(table, i);
        if (found->hash == hash && matches(found->item, key)) return found->item;
    }
    return NULL;
}

static void insert(hash_table *table, entry added) {
    uint64_t i = added.hash;
    while (place_at(table, i)->item) i++;
    *place_at(table, i) = added;
    table->count++;
}

/* It stays at most half full. */
void hash_table_add(lw_scope *s, hash_table *table, uint64_t hash, void *item) {
    if (2 * table->count >= table->capacity) {
        int64_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
        hash_table grown = {memory_allocate(s, capacity * (int64_t)sizeof(entry)), capacity, 0};
        if (!grown.entries) return;
        memset(grown.entries, 0, (size_t)capacity * sizeof(entry));
        for (int64_t i = 0; i < table->capacity; i++)
            if (table->entries[i].item) insert(&grown, table->entries[i]);
        hash_table_destroy(table);
        *table = grown;
    }
    insert(table, (entry){hash, item});
}

void hash_table_destroy(hash_table *table) { memory_free(table->entries); }

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done, size - done < 8 ? size - done : 8);
        hash = hash_word(hash, word);
    }
    return hash;
}
