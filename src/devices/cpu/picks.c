#include "devices/cpu/picks.h"

#include "base/checked.h"
#include "devices/cpu/isa.h"
#include "kernels/prefetch.h"

static int64_t period_of(const picks *p) {
    const layout *items = &p->items.elements;
    int64_t period = items->axes[0].size;
    bool repeats = items->rank == 2 && items->axes[0].stride == 0 && period <= STREAM_PIECE / 2;
    for (int i = 0; i < p->index_count; i++) {
        const layout *own = &p->indices[i].elements;
        repeats =
            repeats && own->rank == 2 && own->axes[0].size == period && own->axes[1].stride == 0;
    }
    return repeats ? period : 0;
}

picks picks_new(lw_scope *s, arena *memory, const lw_array *table, int slice_rank, int index_count,
                lw_array *const *indices, int rank, const int64_t *shape, int list_rank) {
    stream *streams = arena_allocate(s, memory, index_count, sizeof *streams);
    layout_axis *axes = arena_allocate(s, memory, rank + 1, sizeof *axes);
    int core_rank = index_count + slice_rank, batch_rank = rank - list_rank;
    picks p = {.loops = isa_current(s)->loops[LW_INT64]->positions,
               .index_count = index_count,
               .indices = streams,
               .sizes = table->shape + table->rank - core_rank,
               .strides = table->strides + table->rank - core_rank,
               .slice = stream_of(s, memory, table, 0, slice_rank,
                                  table->shape + table->rank - slice_rank)};
    if (!scope_ok(s)) return p;
    for (int i = 0; i < index_count; i++)
        streams[i] = stream_of(s, memory, indices[i], 0, rank, shape);
    p.items = (stream){table->data, dtype_size(table->dtype), layout_begin(axes)};
    for (int i = rank - 1; i >= 0; i--)
        layout_add_outer(&p.items.elements, shape[i],
                         i < batch_rank ? broadcast_stride(table, core_rank, batch_rank, i) : 0);
    p.slice_length = layout_size(&p.slice.elements);
    p.period = period_of(&p);
    return p;
}

static void locate(piece *at, const picks *p) {
    static const int64_t zeros[STREAM_PIECE];
    const layout *items = &p->items.elements;
    const int64_t *starts = zeros;
    cursor item;
    cursor_seek(&item, items, at->first);
    at->table = p->items.data;
    if (items->axes[0].stride == 0 && cursor_run(&item) >= at->count) {
        at->table += item.offset;
    } else {
        layout_offsets(items, at->first, at->count, at->offsets);
        starts = at->offsets;
    }
    int64_t room[STREAM_PIECE];
    for (int i = 0; i < p->index_count; i++, starts = at->offsets) {
        const int64_t *indices = stream_read(&p->indices[i], at->first, at->count, room);
        p->loops->step_offsets(at->offsets, starts, indices, at->count, p->sizes[i], p->strides[i]);
        /* Between scattered slices, the processor loses track of this stream. */
        if (indices != room)
            prefetch_run((const char *)(indices + at->count), at->count * (int64_t)sizeof *indices);
    }
}

/* Slices that are far apart are all asked for at once, so that their cache misses overlap. */
PREFETCHES void prefetch(const piece *at) {
    enum { FAR_APART = 1 << 18 };
    uint64_t first = (uint64_t)at->offsets[0], spread = 0;
    for (int64_t i = 1; i < smaller(at->count, 4); i++)
        spread |= (uint64_t)at->offsets[i] - first + FAR_APART;
    if (spread < 2 * (uint64_t)FAR_APART) return;
    for (int64_t i = 0; i < at->count; i++)
        if (at->offsets[i] != NO_OFFSET) __builtin_prefetch(at->table + at->offsets[i]);
}

/* A piece of whole periods has the same offsets as the one before it, from a later start. */
bool piece_next(piece *at, const picks *p, int64_t end, int64_t most) {
    int64_t previous = at->count;
    at->first += previous;
    if (at->first >= end) return false;
    bool repeats = p->period && p->period <= most;
    layout_axis inner = p->items.elements.axes[0];
    if (repeats)
        most -= most % p->period;
    else if (inner.stride == 0 && inner.size >= most) /* stay within one table */
        most = smaller(most, inner.size - at->first % inner.size);
    at->count = smaller(most, end - at->first);
    if (repeats && previous)
        at->table += previous / p->period * p->items.elements.axes[1].stride;
    else
        locate(at, p);
    prefetch(at);
    return true;
}
