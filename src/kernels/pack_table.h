/* Transposing between memory's [item][element] and a tile's [element][item], for one instruction
 * set. */
#ifndef LANEWISE_KERNELS_PACK_TABLE_H
#define LANEWISE_KERNELS_PACK_TABLE_H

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
    void (*pack32)(const pack_job *job);
    void (*pack64)(const pack_job *job);
    void (*unpack32)(const pack_job *job);
    void (*unpack64)(const pack_job *job);
} pack_table;

#endif
