#include "devices/cpu/picks.h"

stream core_stream(lw_scope *s, arena *memory, const lw_array *x, int rank) {
    return stream_of(s, memory, x, 0, rank, x->shape + x->rank - rank);
}

picks picks_new(lw_scope *s, arena *memory, const lw_array *table, int slice_rank, int index_count,
                lw_array *const *indices, int rank, const int64_t *shape, int list_rank) {
    stream *streams = arena_allocate(s, memory, index_count, sizeof *streams);
    layout_axis *axes = arena_allocate(s, memory, rank + 1, sizeof *axes);
    int core_rank = index_count + slice_rank, batch_rank = rank - list_rank;
    picks p = {.index_count = index_count,
               .indices = streams,
               .sizes = table->shape + table->rank - core_rank,
               .strides = table->strides + table->rank - core_rank,
               .slice = core_stream(s, memory, table, slice_rank)};
    if (!scope_ok(s)) return p;
    for (int i = 0; i < index_count; i++)
        streams[i] = stream_of(s, memory, indices[i], 0, rank, shape);
    p.items = (stream){table->data, dtype_size(table->dtype), layout_begin(axes)};
    for (int i = rank - 1; i >= 0; i--)
        layout_add_outer(&p.items.elements, shape[i],
                         i < batch_rank ? broadcast_stride(table, core_rank, batch_rank, i) : 0);
    p.slice_length = layout_size(&p.slice.elements);
    return p;
}

void picks_locate(const picks *p, int64_t first, int64_t count, int64_t *offsets) {
    int64_t room[STREAM_PIECE];
    layout_offsets(&p->items.elements, first, count, offsets);
    for (int axis = 0; axis < p->index_count; axis++) {
        const int64_t *indices = stream_read(&p->indices[axis], first, count, room);
        int64_t size = p->sizes[axis], stride = p->strides[axis];
        for (int64_t i = 0; i < count; i++) {
            int64_t index = indices[i] + (indices[i] < 0 ? size : 0);
            bool is_inside = (uint64_t)index < (uint64_t)size && offsets[i] != NO_OFFSET;
            offsets[i] = is_inside ? offsets[i] + index * stride : NO_OFFSET;
        }
    }
}
