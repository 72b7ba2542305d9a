/* A port moves strided memory, seen as items with a core of elements each, into and out of tiles.
 * A tile is laid out [element][item]: its rows are `pitch` items long. */
#ifndef LANEWISE_DEVICES_CPU_PORT_H
#define LANEWISE_DEVICES_CPU_PORT_H

#include "array/layout.h"
#include "base/arena.h"
#include "kernels/pack_table.h"
#include "kernels/prefetch.h"

enum { TRANSPOSED_PITCH_LIMIT = 256 };

typedef struct {
    char *data;
    int size; /* of an element, in bytes */
    layout items, core;
    int64_t rows; /* the elements of one item */
    /* Whether tile rows are read straight from memory. Otherwise they are gathered across items,
     * and the pitch must be at most TRANSPOSED_PITCH_LIMIT. */
    bool moves_by_row;
    bool is_dense;        /* an item's elements are adjacent, in some order */
    const int32_t *order; /* the row of each of those; NULL when they are in row order */
    const pack_table *pack;
} port;

port port_new(lw_scope *s, arena *memory, const pack_table *pack, char *data, int size,
              layout items, layout core);

typedef struct {
    int64_t first_item, item_count;
    int64_t first_row, row_count;
    int64_t pitch; /* at least item_count */
} window;

/* Pads each row by repeating the last item. */
void port_load(const port *p, window w, char *tile);
/* The padding must still be a repeat of the last item. */
void port_store(const port *p, window w, char *tile);

/* The memory itself, where it is already laid out as the tile would be; else NULL. */
static inline char *port_in_place(const port *p, window w) {
    layout_axis run = p->items.axes[0];
    if (p->rows != 1 || run.stride != p->size || w.pitch != w.item_count) return NULL;
    if (p->items.rank == 1) return p->data + w.first_item * p->size;
    cursor c;
    cursor_seek(&c, &p->items, w.first_item);
    return cursor_run(&c) >= w.item_count ? p->data + c.offset : NULL;
}

/* The same for a window of any rows, without padding. */
char *port_rows_in_place(const port *p, window w);

/* The same for all of one item. */
static inline char *port_item_in_place(const port *p, int64_t item) {
    if (p->core.rank != 1 || p->rows == 0 || (p->rows > 1 && p->core.axes[0].stride != p->size))
        return NULL;
    if (p->items.rank == 1) return p->data + item * p->items.axes[0].stride;
    cursor c;
    cursor_seek(&c, &p->items, item);
    return p->data + c.offset;
}

/* Whether every item is the same one. */
static inline bool port_is_shared(const port *p) {
    return p->items.rank == 1 && p->items.axes[0].stride == 0;
}

#endif
