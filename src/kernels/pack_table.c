/* Compiled once per instruction set, to define PACK_TABLE. */
#include "kernels/pack_table.h"

#include <stdbool.h>

#include "kernels/quads.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Moves `side` elements of one vector's worth of items, where `side` elements fill a quad. */
ALWAYS_INLINE void move_square(char *const *items, char *const *rows, int64_t offset, int side,
                               bool packing) {
    quads v[4];
    for (int i = 0; i < side; i++) {
        if (packing)
            v[i] = quads_load(items + i, side, offset);
        else
            memcpy(&v[i], rows[i], sizeof(quads));
    }
    if (side == 4)
        quads_transpose32(v);
    else
        quads_transpose64(v);
    for (int i = 0; i < side; i++) {
        if (packing)
            memcpy(rows[i], &v[i], sizeof(quads));
        else
            quads_store(items + i, side, offset, v[i]);
    }
}

/* The last square overlaps the one before it, so nothing outside an item is touched. */
ALWAYS_INLINE void move_tile(const pack_job *job, int64_t size, bool packing) {
    const int side = (int)(QUAD_BYTES / size), width = side * QUAD_COUNT;
    const int64_t last = job->element_count - side, row_bytes = job->pitch * size;
    const int32_t *order = job->rows;
    for (int64_t first = 0; first < job->pitch; first += width) {
        char *items[VECTOR_BYTES / 4], *rows[4], *column = job->tile + first * size;
        for (int i = 0; i < width; i++) items[i] = job->data + job->item_offsets[first + i];
        for (int64_t next = 0; next < last + side; next += side) {
            int64_t element = next < last ? next : last;
            for (int i = 0; i < side; i++)
                rows[i] = column + (order ? order[element + i] : element + i) * row_bytes;
            move_square(items, rows, element * size, side, packing);
        }
    }
}

static void pack32(const pack_job *job) { move_tile(job, 4, true); }
static void pack64(const pack_job *job) { move_tile(job, 8, true); }
static void unpack32(const pack_job *job) { move_tile(job, 4, false); }
static void unpack64(const pack_job *job) { move_tile(job, 8, false); }

const pack_table PACK_TABLE = {VECTOR_BYTES, pack32, pack64, unpack32, unpack64};
