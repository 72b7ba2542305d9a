/* Copying slices out of a table. */
#include <string.h>

#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/picks.h"
#include "devices/cpu/run.h"

typedef struct {
    picks picks;
    char *result;
} gathering;

static inline __attribute__((always_inline)) void copy_adjacent(char *to, const piece *at,
                                                                size_t bytes) {
    const char *table = at->table;
#pragma GCC unroll 4
    for (int64_t i = 0, count = at->count; i < count; i++, to += bytes) {
        if (__builtin_expect(at->offsets[i] == NO_OFFSET, 0))
            memset(to, 0, bytes);
        else
            memcpy(to, table + at->offsets[i], bytes);
    }
}

/* With its size a constant, a short slice is a load and a store. */
static void copy_by_size(char *to, const piece *at, size_t bytes) {
    switch (bytes) {
    case 1: copy_adjacent(to, at, 1); break;
    case 2: copy_adjacent(to, at, 2); break;
    case 4: copy_adjacent(to, at, 4); break;
    case 8: copy_adjacent(to, at, 8); break;
    case 12: copy_adjacent(to, at, 12); break;
    case 16: copy_adjacent(to, at, 16); break;
    case 24: copy_adjacent(to, at, 24); break;
    default: copy_adjacent(to, at, bytes); break;
    }
}

static void gather_range(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const gathering *g = context;
    const stream *slice = &g->picks.slice;
    int64_t length = g->picks.slice_length, bytes = length * slice->size;
    piece at;
    for (piece_begin(&at, begin); piece_next(&at, &g->picks, end, STREAM_PIECE);) {
        char *to = g->result + at.first * bytes;
        if (stream_is_adjacent(slice)) {
            copy_by_size(to, &at, (size_t)bytes);
            continue;
        }
        for (int64_t i = 0; i < at.count; i++, to += bytes) {
            if (at.offsets[i] == NO_OFFSET)
                memset(to, 0, (size_t)bytes);
            else
                layout_gather(&slice->elements, at.table + at.offsets[i], slice->size, 0, length,
                              to);
        }
    }
}

void run_gather(lw_scope *s, const cpu_job *job) {
    const slot *slice = job->region->outputs[0];
    gathering g = {picks_new(s, job->memory, job->inputs[0], slice->rank,
                             job->region->input_count - 1, job->inputs + 1, job->batch_rank,
                             job->batch_shape, 0),
                   job->outputs[0]->data};
    double bytes = (double)(slice->rows * dtype_size(slice->dtype));
    parallel_run(s, &(parallel_loop){.count = job->item_count,
                                     .unit_nanoseconds = 1 + 0.05 * bytes,
                                     .run = gather_range,
                                     .context = &g});
}
