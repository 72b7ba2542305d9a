#include "array/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { WORTH_A_CALL = 8, LONGEST_PASS = 1024 };

static int64_t spacing(layout_axis axis) { return axis.stride ? llabs(axis.stride) : INT64_MAX; }

void layout_sort(layout *l) {
    layout_axis sorted[LW_MAX_RANK];
    int rank = l->rank;
    for (int i = 0; i < rank; i++) {
        int place = i;
        for (; place > 0 && spacing(sorted[place - 1]) > spacing(l->axes[i]); place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = l->axes[i];
    }
    *l = layout_begin(l->axes);
    for (int i = 0; i < rank; i++) layout_add_outer(l, sorted[i].size, sorted[i].stride);
}

void layout_offsets(const layout *l, int64_t first, int64_t count, int64_t *offsets) {
    cursor c;
    cursor_seek(&c, l, first);
    for (int64_t run; count > 0; count -= run, offsets += run) {
        run = smaller(count, cursor_run(&c));
        int64_t start = c.offset, stride = l->axes[0].stride;
        for (int64_t i = 0; i < run; i++) offsets[i] = start + i * stride;
        cursor_advance(&c, run);
    }
}

ALWAYS_INLINE void copy_each(char *restrict to, int64_t to_stride, const char *restrict from,
                             int64_t from_stride, int64_t count, int size) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, (size_t)size);
}

/* The commonest strides are spelt out, since the compiler vectorises a loop that it knows them for.
 */
ALWAYS_INLINE void copy_run(char *restrict to, int64_t to_stride, const char *restrict from,
                            int64_t from_stride, int64_t count, int size) {
    if (to_stride == size && from_stride == size && count >= WORTH_A_CALL)
        memcpy(to, from, (size_t)(count * size));
    else if (to_stride == size && from_stride == 0)
        copy_each(to, size, from, 0, count, size);
    else if (to_stride == size && from_stride == -size)
        copy_each(to, size, from, -size, count, size);
    else if (to_stride == size && from_stride == 2 * (int64_t)size)
        copy_each(to, size, from, 2 * (int64_t)size, count, size);
    else
        copy_each(to, to_stride, from, from_stride, count, size);
}

/* Fills `total` bytes with copies of the first `period`, twice as many at each step. */
static void repeat_bytes(char *bytes, int64_t period, int64_t total) {
    for (int64_t done = period; done < total; done *= 2)
        memcpy(bytes + done, bytes, (size_t)smaller(done, total - done));
}

/* Whole runs along the second axis, without the cursor, which would cost more than a short run. */
ALWAYS_INLINE int64_t transfer_runs(cursor *c, char *data, int size, int64_t count, char *packed,
                                    bool gathering) {
    layout_axis inner = c->layout->axes[0], outer = c->layout->axes[1];
    int64_t runs = outer.size - c->index[1];
    if (runs * inner.size > count) runs = count / inner.size;
    int64_t distinct = gathering && outer.stride == 0 ? smaller(runs, WORTH_A_CALL) : runs;
    for (int64_t j = 0; j < inner.size; j++) {
        char *strided = data + c->offset + j * inner.stride;
        if (gathering)
            copy_run(packed + j * size, inner.size * size, strided, outer.stride, distinct, size);
        else
            copy_run(strided, outer.stride, packed + j * size, inner.size * size, runs, size);
    }
    if (distinct < runs)
        repeat_bytes(packed, distinct * inner.size * size, runs * inner.size * size);
    c->index[1] += runs - 1;
    c->offset += (runs - 1) * outer.stride;
    cursor_advance(c, inner.size);
    return runs * inner.size;
}

ALWAYS_INLINE void transfer(const layout *l, char *data, int size, int64_t first, int64_t count,
                            char *packed, bool gathering) {
    cursor c;
    cursor_seek(&c, l, first);
    int64_t stride = l->axes[0].stride;
    bool has_short_runs = l->rank > 1 && l->axes[0].size < WORTH_A_CALL;
    for (int64_t run; count > 0; count -= run, packed += run * size) {
        if (has_short_runs && c.index[0] == 0 && count >= l->axes[0].size) {
            run = transfer_runs(&c, data, size, smaller(count, LONGEST_PASS), packed, gathering);
            continue;
        }
        run = smaller(count, cursor_run(&c));
        if (gathering)
            copy_run(packed, size, data + c.offset, stride, run, size);
        else
            copy_run(data + c.offset, stride, packed, size, run, size);
        cursor_advance(&c, run);
    }
}

/* With the size a constant, each element is one load and one store. */
ALWAYS_INLINE void transfer_by_size(const layout *l, char *data, int size, int64_t first,
                                    int64_t count, char *packed, bool gathering) {
    if (count == 0) return;
    switch (size) {
    case 1: transfer(l, data, 1, first, count, packed, gathering); break;
    case 2: transfer(l, data, 2, first, count, packed, gathering); break;
    case 4: transfer(l, data, 4, first, count, packed, gathering); break;
    case 8: transfer(l, data, 8, first, count, packed, gathering); break;
    default: transfer(l, data, 16, first, count, packed, gathering); break;
    }
}

void layout_gather(const layout *l, const char *data, int size, int64_t first, int64_t count,
                   char *packed) {
    transfer_by_size(l, (char *)data, size, first, count, packed, true);
}

void layout_scatter(const layout *l, char *data, int size, int64_t first, int64_t count,
                    const char *packed) {
    transfer_by_size(l, data, size, first, count, (char *)packed, false);
}
