/* Transposing between memory's [item][element] and a tile's [element][item], and moving a tile's
 * rows, for one instruction set. */
#ifndef LANEWISE_KERNELS_PACK_TABLE_H
#define LANEWISE_KERNELS_PACK_TABLE_H

#include <stdbool.h>
#include <stdint.h>

enum { PACK_SHORTEST_ITEM = 16 }; /* in bytes */

typedef struct {
    char *data;
    const int64_t *item_offsets; /* where each item's adjacent elements start; may repeat */
    int64_t element_count;       /* at least PACK_SHORTEST_ITEM bytes' worth */
    const int32_t *rows;         /* the tile's row for each element; NULL for the same number */
    char *tile;
    int64_t pitch; /* the number of items, which must fill whole vectors */
} pack_job;

typedef struct {
    int vector_bytes;
    /* Copies `count` pieces of `size` bytes, each a step of bytes past the last. */
    void (*copy_rows)(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                      int64_t size);
    void (*pack32)(const pack_job *job);
    void (*pack64)(const pack_job *job);
    void (*unpack32)(const pack_job *job);
    void (*unpack64)(const pack_job *job);
    /* For `pitch` items of two or three 4-byte elements, which follow one another in `data`. */
    void (*move_short_items)(char *data, int64_t width, char *tile, int64_t pitch, bool packing);
} pack_table;

#endif
