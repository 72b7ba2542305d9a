#include "devices/cpu/port.h"

#include <string.h>

#include "base/checked.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { LONG_RUN = 16, SHORT_ROW_BYTES = 256, LARGEST_REORDERED = 1 << 14, LINE_ROWS = 4 };

/* Whether the core's axes, taken in some order, step through adjacent elements. */
static bool is_dense(const port *p) {
    int64_t expected = p->size;
    for (int found = 0; found < p->core.rank; found++) {
        int axis = 0;
        while (axis < p->core.rank && p->core.axes[axis].stride != expected) axis++;
        if (axis == p->core.rank) return false;
        expected *= p->core.axes[axis].size;
    }
    return true;
}

static const int32_t *memory_order(lw_scope *s, arena *memory, const port *p) {
    int32_t *order = arena_allocate(s, memory, p->rows, sizeof *order);
    int shift = __builtin_ctz((unsigned)p->size);
    cursor c;
    cursor_seek(&c, &p->core, 0);
    for (int32_t row = 0; order && row < p->rows; row++, cursor_advance(&c, 1))
        order[c.offset >> shift] = row;
    return order;
}

port port_new(lw_scope *s, arena *memory, const pack_table *pack, char *data, int size,
              layout items, layout core) {
    port p = {data, size, items, core, layout_size(&core), .pack = pack};
    layout_axis run = items.axes[0];
    p.moves_by_row =
        p.rows <= 1 || (run.stride == size && (items.rank == 1 || run.size >= LONG_RUN));
    p.is_dense = !p.moves_by_row && (core.rank == 1 || p.rows <= LARGEST_REORDERED) && is_dense(&p);
    if (p.is_dense && core.rank > 1) p.order = memory_order(s, memory, &p);
    return p;
}

char *port_rows_in_place(const port *p, window w) {
    if (w.row_count == 0) return NULL;
    if (w.item_count > 1 && p->items.axes[0].stride != p->size) return NULL;
    if (w.row_count > 1 && p->core.axes[0].stride != w.item_count * p->size) return NULL;
    if (w.first_item + w.item_count <= p->items.axes[0].size &&
        w.first_row + w.row_count <= p->core.axes[0].size)
        return p->data + w.first_item * p->items.axes[0].stride +
               w.first_row * p->core.axes[0].stride;
    cursor item, row;
    cursor_seek(&item, &p->items, w.first_item);
    cursor_seek(&row, &p->core, w.first_row);
    bool is_whole = cursor_run(&item) >= w.item_count && cursor_run(&row) >= w.row_count;
    return is_whole ? p->data + item.offset + row.offset : NULL;
}

static void pad_row(char *row, int size, window w) {
    layout_axis repeat = {w.pitch - w.item_count, 0};
    char *end = row + w.item_count * size;
    layout_gather(&(layout){1, &repeat}, end - size, size, 0, repeat.size, end);
}

static void move_by_row(const port *p, window w, char *tile, bool loading) {
    cursor item, row;
    cursor_seek(&item, &p->items, w.first_item);
    cursor_seek(&row, &p->core, w.first_row);
    bool adjacent = p->items.axes[0].stride == p->size && cursor_run(&item) >= w.item_count;
    int64_t bytes = w.item_count * p->size;
    if (loading && adjacent && w.pitch == w.item_count && bytes <= SHORT_ROW_BYTES &&
        cursor_run(&row) >= w.row_count) {
        p->pack->copy_rows(tile, bytes, p->data + row.offset + item.offset, p->core.axes[0].stride,
                           w.row_count, bytes);
        return;
    }
    for (int64_t i = 0; i < w.row_count; i++, tile += w.pitch * p->size, cursor_advance(&row, 1)) {
        char *data = p->data + row.offset;
        if (!loading)
            layout_scatter(&p->items, data, p->size, w.first_item, w.item_count, tile);
        else if (adjacent)
            memcpy(tile, data + item.offset, (size_t)bytes);
        else
            layout_gather(&p->items, data, p->size, w.first_item, w.item_count, tile);
        if (loading && w.pitch > w.item_count) pad_row(tile, p->size, w);
    }
}

static bool fills_vectors(const port *p, window w) {
    return (w.pitch * p->size & (p->pack->vector_bytes - 1)) == 0;
}

static bool move_by_vector(const port *p, window w, const int64_t *offsets, char *tile,
                           bool loading) {
    bool suits = p->is_dense && (p->size == 4 || p->size == 8) &&
                 w.row_count * p->size >= PACK_SHORTEST_ITEM && fills_vectors(p, w) &&
                 (!p->order || w.row_count == p->rows);
    if (!suits) return false;
    pack_job job = {p->data + w.first_row * p->size, offsets, w.row_count, p->order, tile, w.pitch};
    if (p->size == 4)
        (loading ? p->pack->pack32 : p->pack->unpack32)(&job);
    else
        (loading ? p->pack->pack64 : p->pack->unpack64)(&job);
    return true;
}

/* Points in the plane or in space, which are too short for move_by_vector. */
static bool move_short_items(const port *p, window w, char *tile, bool loading) {
    int64_t item_bytes = p->rows * p->size;
    bool suits = p->is_dense && !p->order && p->size == 4 && item_bytes < PACK_SHORTEST_ITEM &&
                 p->items.rank == 1 && p->items.axes[0].stride == item_bytes &&
                 w.row_count == p->rows && w.item_count == w.pitch && fills_vectors(p, w);
    if (suits)
        p->pack->move_short_items(p->data + w.first_item * item_bytes, p->rows, tile, w.pitch,
                                  loading);
    return suits;
}

/* Moves the next `count` rows, which is a constant, and advances the cursor past them. */
ALWAYS_INLINE void move_rows(const port *p, cursor *row, int count, const int64_t *offsets,
                             int64_t pitch, char *tile, bool loading, size_t size) {
    char *data[LINE_ROWS];
    for (int k = 0; k < count; k++, cursor_advance(row, 1)) data[k] = p->data + row->offset;
    for (int64_t j = 0; j < pitch; j++)
        for (int k = 0; k < count; k++) {
            char *in_data = data[k] + offsets[j], *in_tile = tile + (k * pitch + j) * size;
            memcpy(loading ? in_tile : in_data, loading ? in_data : in_tile, size);
        }
}

/* The widest elements go a cache line of each item at a time, since the items may share a set. */
ALWAYS_INLINE void move_by_element(const port *p, window w, const int64_t *offsets, char *tile,
                                   bool loading, size_t size) {
    cursor row;
    cursor_seek(&row, &p->core, w.first_row);
    int64_t i = 0;
    for (; size == 16 && i + LINE_ROWS <= w.row_count; i += LINE_ROWS)
        move_rows(p, &row, LINE_ROWS, offsets, w.pitch, tile + i * w.pitch * size, loading, size);
    for (; i < w.row_count; i++)
        move_rows(p, &row, 1, offsets, w.pitch, tile + i * w.pitch * size, loading, size);
}

ALWAYS_INLINE void move(const port *p, window w, char *tile, bool loading) {
    if (w.row_count == 0) return;
    if (p->moves_by_row) {
        move_by_row(p, w, tile, loading);
        return;
    }
    if (move_short_items(p, w, tile, loading)) return;
    int64_t offsets[TRANSPOSED_PITCH_LIMIT];
    layout_offsets(&p->items, w.first_item, w.item_count, offsets);
    if (w.pitch == 1) {
        char *item = p->data + offsets[0];
        if (loading)
            layout_gather(&p->core, item, p->size, w.first_row, w.row_count, tile);
        else
            layout_scatter(&p->core, item, p->size, w.first_row, w.row_count, tile);
        return;
    }
    for (int64_t i = w.item_count; i < w.pitch; i++) offsets[i] = offsets[w.item_count - 1];
    if (move_by_vector(p, w, offsets, tile, loading)) return;
    switch (p->size) {
    case 1: move_by_element(p, w, offsets, tile, loading, 1); break;
    case 2: move_by_element(p, w, offsets, tile, loading, 2); break;
    case 4: move_by_element(p, w, offsets, tile, loading, 4); break;
    case 8: move_by_element(p, w, offsets, tile, loading, 8); break;
    default: move_by_element(p, w, offsets, tile, loading, 16); break;
    }
}

void port_load(const port *p, window w, char *tile) { move(p, w, tile, true); }
void port_store(const port *p, window w, char *tile) { move(p, w, tile, false); }
