/* Reading an array in row-major order, a piece at a time, whatever its strides. */
#ifndef LANEWISE_DEVICES_CPU_STREAM_H
#define LANEWISE_DEVICES_CPU_STREAM_H

#include "array/array.h"
#include "base/arena.h"

enum {
    STREAM_PIECE = 256
}; /* elements at a time, so that several pieces stay in the first cache */

typedef struct {
    char *data;
    int size;
    layout elements;
} stream;

/* The items of `x`, which lead a core of `core_rank` axes, broadcast to `shape`. */
static inline stream stream_of(lw_scope *s, arena *memory, const lw_array *x, int core_rank,
                               int rank, const int64_t *shape) {
    layout_axis *axes = arena_allocate(s, memory, rank + 1, sizeof *axes);
    if (!axes) return (stream){0};
    return (stream){x->data, dtype_size(x->dtype),
                    broadcast_layout(axes, x, core_rank, rank, shape)};
}

static inline bool stream_is_adjacent(const stream *from) {
    layout_axis inner = from->elements.axes[0];
    return from->elements.rank == 1 && (inner.stride == from->size || inner.size == 1);
}

/* `count` adjacent elements from position `first` on: where they lie, or else copied to `room`. */
static inline const void *stream_read(const stream *from, int64_t first, int64_t count,
                                      void *room) {
    if (stream_is_adjacent(from)) return from->data + first * from->size;
    layout_gather(&from->elements, from->data, from->size, first, count, room);
    return room;
}

#endif
