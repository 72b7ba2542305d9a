/* Walking strided memory in row-major order. */
#ifndef LANEWISE_ARRAY_LAYOUT_H
#define LANEWISE_ARRAY_LAYOUT_H

#include "lanewise/array.h"

typedef struct {
    int64_t size, stride;
} layout_axis;

/* At least one axis, innermost first. Axes of size 1 are dropped, and neighbours that step through
 * memory as one are merged, so most arrays have a single axis here. */
typedef struct {
    int rank;
    layout_axis *axes;
} layout;

/* The layout of a scalar. `storage` needs room for one axis, or for all that will be added. */
static inline layout layout_begin(layout_axis *storage) {
    storage[0] = (layout_axis){1, 0};
    return (layout){1, storage};
}

/* Adds an axis outside those that it has. */
static inline void layout_add_outer(layout *l, int64_t size, int64_t stride) {
    if (size == 1) return;
    layout_axis *outermost = &l->axes[l->rank - 1];
    if (outermost->size == 1)
        *outermost = (layout_axis){size, stride};
    else if ((uint64_t)stride == (uint64_t)outermost->size * (uint64_t)outermost->stride)
        outermost->size *= size;
    else
        l->axes[l->rank++] = (layout_axis){size, stride};
}

static inline layout layout_of(layout_axis *storage, int rank, const int64_t *shape,
                               const int64_t *strides) {
    layout l = layout_begin(storage);
    for (int i = rank - 1; i >= 0; i--) layout_add_outer(&l, shape[i], strides[i]);
    return l;
}

static inline int64_t layout_size(const layout *l) {
    int64_t size = 1;
    for (int i = 0; i < l->rank; i++) size *= l->axes[i].size;
    return size;
}

/* Reorders the axes to follow memory, with those that only repeat it outermost. */
void layout_sort(layout *l);

/* A position in a layout that is not empty. */
typedef struct {
    const layout *layout;
    int64_t offset; /* in bytes */
    int64_t index[LW_MAX_RANK];
} cursor;

static inline void cursor_seek(cursor *c, const layout *l, int64_t position) {
    c->layout = l;
    c->offset = 0;
    int i = 0;
    do {
        c->index[i] = position < l->axes[i].size ? position : position % l->axes[i].size;
        position = position < l->axes[i].size ? 0 : position / l->axes[i].size;
        c->offset += c->index[i] * l->axes[i].stride;
    } while (++i < l->rank);
}

/* How many elements from here on are evenly spaced. */
static inline int64_t cursor_run(const cursor *c) { return c->layout->axes[0].size - c->index[0]; }

/* Moves on by at most cursor_run elements. From the end it wraps to the start. */
static inline void cursor_advance(cursor *c, int64_t count) {
    for (int i = 0; i < c->layout->rank; i++, count = 1) {
        layout_axis axis = c->layout->axes[i];
        if (c->index[i] + count < axis.size) {
            c->index[i] += count;
            c->offset += count * axis.stride;
            return;
        }
        c->offset -= c->index[i] * axis.stride;
        c->index[i] = 0;
    }
}

/* The byte offsets of `count` elements from position `first` on. */
void layout_offsets(const layout *l, int64_t first, int64_t count, int64_t *offsets);

/* Copy those elements, of `size` bytes each, to or from adjacent memory. Nothing need be aligned.
 */
void layout_gather(const layout *l, const char *data, int size, int64_t first, int64_t count,
                   char *packed);
void layout_scatter(const layout *l, char *data, int size, int64_t first, int64_t count,
                    const char *packed);

#endif
