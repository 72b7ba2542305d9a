/* What gathering and scattering share. A pick is one set of indices, which names one slice of a
 * table. Picks are located a piece at a time, and then their slices are moved. */
#ifndef LANEWISE_DEVICES_CPU_PICKS_H
#define LANEWISE_DEVICES_CPU_PICKS_H

#include "devices/cpu/stream.h"
#include "kernels/loop_table.h"

typedef struct {
    const position_loops *loops;
    stream items; /* for each pick, the start of its own table */
    int index_count;
    const stream *indices;
    const int64_t *sizes, *strides; /* of the indexed axes */
    stream slice;                   /* the first one */
    int64_t slice_length;
    /* If it is not 0, every item has the same short list of this many picks, as in x[:, [2, 0]]. */
    int64_t period;
} picks;

/* There is a pick for each element of `shape`, to which the indices broadcast. The table's batch
 * broadcasts to all but the last `list_rank` axes of that. */
picks picks_new(lw_scope *s, arena *memory, const lw_array *table, int slice_rank, int index_count,
                lw_array *const *indices, int rank, const int64_t *shape, int list_rank);

/* Slice i starts at table + offsets[i], unless that offset is NO_OFFSET: it is out of range. */
typedef struct {
    int64_t first, count;
    char *table;
    int64_t offsets[STREAM_PIECE];
} piece;

static inline void piece_begin(piece *at, int64_t first) {
    at->first = first;
    at->count = 0;
}

/* Moves on to the next picks before `end`, at most `most` of them. False if there are none. */
bool piece_next(piece *at, const picks *p, int64_t end, int64_t most);

#endif
