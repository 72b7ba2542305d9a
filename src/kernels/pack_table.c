/* Compiled once per instruction set, to define PACK_TABLE. */
#include "kernels/pack_table.h"

#include <stdalign.h>

#include "kernels/quads.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Stored as volatile, a few of these do not turn into a call of memcpy. */
typedef quads __attribute__((aligned(1), may_alias)) unaligned_quads;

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

/* Moves `count` elements, from number `start`, of one vector's worth of items, which point at the
 * first of those. The last square overlaps the one before it, so nothing outside them is touched.
 */
ALWAYS_INLINE void move_elements(const pack_job *job, char *const *items, char *column,
                                 int64_t start, int64_t count, int64_t size, bool packing) {
    const int side = (int)(QUAD_BYTES / size);
    const int64_t last = count - side, row_bytes = job->pitch * size;
    const int32_t *order = job->rows;
    for (int64_t next = 0; next < count; next += side) {
        int64_t element = next < last ? next : last;
        char *rows[4];
        for (int64_t i = 0, e = start + element; i < side; i++, e++)
            rows[i] = column + (order ? order[e] : e) * row_bytes;
        move_square(items, rows, element * size, side, packing);
    }
}

/* Items that are a multiple of this many bytes apart crowd into one or two sets of the first cache,
 * and would push out one another's lines after each quad. They pass through a stage, in pieces. */
enum { CROWDING_BYTES = 2048, PIECE_BYTES = 128, MOST_ITEMS = VECTOR_BYTES / 4 };

ALWAYS_INLINE void move_by_stage(const pack_job *job, char *const *items, char *column,
                                 int64_t size, bool packing) {
    const int width = (int)(VECTOR_BYTES / size);
    alignas(VECTOR_BYTES) char stage[MOST_ITEMS][PIECE_BYTES];
    char *pieces[MOST_ITEMS];
    for (int i = 0; i < width; i++) pieces[i] = stage[i];
    for (int64_t done = 0; done < job->element_count * size; done += PIECE_BYTES) {
        for (int i = 0; packing && i < width; i++) memcpy(stage[i], items[i] + done, PIECE_BYTES);
        move_elements(job, pieces, column, done / size, PIECE_BYTES / size, size, packing);
        for (int i = 0; !packing && i < width; i++) memcpy(items[i] + done, stage[i], PIECE_BYTES);
    }
}

ALWAYS_INLINE void move_tile(const pack_job *given, int64_t size, bool packing) {
    const pack_job job = *given;
    const int width = (int)(VECTOR_BYTES / size);
    bool is_crowded = width >= 8 && job.element_count * size % PIECE_BYTES == 0 &&
                      job.item_offsets[1] != job.item_offsets[0] &&
                      (job.item_offsets[1] - job.item_offsets[0]) % CROWDING_BYTES == 0;
    for (int64_t first = 0; first < job.pitch; first += width) {
        char *items[MOST_ITEMS], *column = job.tile + first * size;
        for (int i = 0; i < width; i++) items[i] = job.data + job.item_offsets[first + i];
        if (is_crowded)
            move_by_stage(&job, items, column, size, packing);
        else
            move_elements(&job, items, column, 0, job.element_count, size, packing);
    }
}

static void pack32(const pack_job *job) { move_tile(job, 4, true); }
static void pack64(const pack_job *job) { move_tile(job, 8, true); }
static void unpack32(const pack_job *job) { move_tile(job, 4, false); }
static void unpack64(const pack_job *job) { move_tile(job, 8, false); }

typedef uint32_t __attribute__((aligned(1), may_alias)) word;

/* With a constant width, the compiler makes shuffles of this. */
ALWAYS_INLINE void move_points(word *restrict points, int64_t width, word *restrict x,
                               word *restrict y, word *restrict z, bool packing) {
#pragma GCC unroll 1
    for (int64_t i = 0; i < VECTOR_BYTES / 4; i++, points += width) {
        if (packing) {
            x[i] = points[0], y[i] = points[1];
            if (width == 3) z[i] = points[2];
        } else {
            points[0] = x[i], points[1] = y[i];
            if (width == 3) points[2] = z[i];
        }
    }
}

static void move_short_items(char *data, int64_t width, char *tile, int64_t pitch, bool packing) {
    for (int64_t first = 0; first < pitch; first += VECTOR_BYTES / 4) {
        word *points = (word *)data + first * width;
        word *x = (word *)tile + first, *y = x + pitch;
        if (width == 2 && packing)
            move_points(points, 2, x, y, NULL, true);
        else if (width == 2)
            move_points(points, 2, x, y, NULL, false);
        else if (packing)
            move_points(points, 3, x, y, y + pitch, true);
        else
            move_points(points, 3, x, y, y + pitch, false);
    }
}

ALWAYS_INLINE void copy_elements(char *restrict to, int64_t to_step, const char *restrict from,
                                 int64_t from_step, int64_t count, int64_t size) {
    if (from_step == 0 && to_step == size) /* a fill, which vectorises */
        for (int64_t i = 0; i < count; i++) memcpy(to + i * size, from, (size_t)size);
    else
        for (int64_t i = 0; i < count; i++)
            memcpy(to + i * to_step, from + i * from_step, (size_t)size);
}

/* A row is one element where a tile is one item, and otherwise usually a few vectors. */
static void copy_rows(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                      int64_t size) {
    if (to_step == size && from_step == size) {
        memcpy(to, from, (size_t)(count * size));
    } else if (size % VECTOR_BYTES == 0) {
        for (; count > 0; count--, to += to_step, from += from_step)
            for (int64_t done = 0; done < size; done += VECTOR_BYTES)
                *(volatile unaligned_quads *)(to + done) = *(const unaligned_quads *)(from + done);
    } else if (size == 1) {
        copy_elements(to, to_step, from, from_step, count, 1);
    } else if (size == 2) {
        copy_elements(to, to_step, from, from_step, count, 2);
    } else if (size == 4) {
        copy_elements(to, to_step, from, from_step, count, 4);
    } else if (size == 8) {
        copy_elements(to, to_step, from, from_step, count, 8);
    } else {
        copy_elements(to, to_step, from, from_step, count, size);
    }
}

const pack_table PACK_TABLE = {VECTOR_BYTES, copy_rows, pack32,          pack64,
                               unpack32,     unpack64,  move_short_items};
