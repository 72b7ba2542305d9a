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

static inline __attribute__((always_inline)) void
copy_adjacent(char *to, const char *table, const int64_t *offsets, int64_t count, size_t bytes) {
    for (int64_t i = 0; i < count; i++, to += bytes) {
        if (offsets[i] == NO_OFFSET)
            memset(to, 0, bytes);
        else
            memcpy(to, table + offsets[i], bytes);
    }
}

/* With its size a constant, a short slice is a load and a store. */
static void copy_by_size(char *to, const char *table, const int64_t *offsets, int64_t count,
                         size_t bytes) {
    switch (bytes) {
    case 1: copy_adjacent(to, table, offsets, count, 1); break;
    case 2: copy_adjacent(to, table, offsets, count, 2); break;
    case 4: copy_adjacent(to, table, offsets, count, 4); break;
    case 8: copy_adjacent(to, table, offsets, count, 8); break;
    case 12: copy_adjacent(to, table, offsets, count, 12); break;
    case 16: copy_adjacent(to, table, offsets, count, 16); break;
    case 24: copy_adjacent(to, table, offsets, count, 24); break;
    default: copy_adjacent(to, table, offsets, count, bytes); break;
    }
}

static void gather_range(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const gathering *g = context;
    const stream *slice = &g->picks.slice;
    int64_t offsets[STREAM_PIECE], length = g->picks.slice_length, bytes = length * slice->size;
    for (int64_t first = begin; first < end; first += STREAM_PIECE) {
        int64_t count = smaller(STREAM_PIECE, end - first);
        char *to = g->result + first * bytes;
        picks_locate(&g->picks, first, count, offsets);
        if (stream_is_adjacent(slice)) {
            copy_by_size(to, slice->data, offsets, count, (size_t)bytes);
            continue;
        }
        for (int64_t i = 0; i < count; i++, to += bytes) {
            if (offsets[i] == NO_OFFSET)
                memset(to, 0, (size_t)bytes);
            else
                layout_gather(&slice->elements, slice->data + offsets[i], slice->size, 0, length,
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
