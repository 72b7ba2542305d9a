/* What gathering and scattering share. A pick is one set of indices, which names one slice of a
 * table. Picks are located a piece at a time, and then their slices are moved. */
#ifndef LANEWISE_DEVICES_CPU_PICKS_H
#define LANEWISE_DEVICES_CPU_PICKS_H

#include "devices/cpu/stream.h"
#include "kernels/loop_table.h"

typedef struct {
    stream items; /* for each pick, the start of its own table */
    int index_count;
    const stream *indices;
    const int64_t *sizes, *strides; /* of the indexed axes */
    stream slice;                   /* the first one */
    int64_t slice_length;
} picks;

/* There is a pick for each element of `shape`, to which the indices broadcast. The table's batch
 * broadcasts to all but the last `list_rank` axes of that. */
picks picks_new(lw_scope *s, arena *memory, const lw_array *table, int slice_rank, int index_count,
                lw_array *const *indices, int rank, const int64_t *shape, int list_rank);

/* The byte offsets of at most STREAM_PIECE slices, with NO_OFFSET for those out of range. */
void picks_locate(const picks *p, int64_t first, int64_t count, int64_t *offsets);

/* The last `rank` axes of `x`, at its first item. */
stream core_stream(lw_scope *s, arena *memory, const lw_array *x, int rank);

#endif
