/* Listing the true elements of a mask: count them by blocks, then let each block fill its share. */
#include <string.h>

#include "base/block.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/run.h"

enum { BLOCK_LENGTH = 4096 };

typedef struct {
    const lw_array *mask; /* row-major */
    int64_t length;
    int64_t *starts; /* in the lists, of each block and of the end */
    lw_array **coordinates;
} listing;

static void count_blocks(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const listing *job = context;
    for (int64_t b = begin; b < end; b++) {
        const char *flags = job->mask->data + b * BLOCK_LENGTH;
        int64_t length = smaller(BLOCK_LENGTH, job->length - b * BLOCK_LENGTH), total = 0;
        for (int64_t first = 0; first < length; first += 128) {
            uint8_t count = 0; /* as narrow as the flags, so that vectors are full */
            for (int64_t i = first; i < smaller(first + 128, length); i++) count += flags[i] != 0;
            total += count;
        }
        job->starts[b + 1] = total;
    }
}

/* Every position is written, and only a true one is kept: there is no branch to mispredict. */
static void list_positions(const char *flags, int64_t first, int64_t end, int64_t *positions,
                           int64_t count) {
    bool is_sparse = count < (end - first) / 32;
    int64_t listed = 0;
    for (int64_t i = first; listed < count && i < end;) {
        for (uint64_t eight; is_sparse && i + 8 <= end; i += 8) {
            memcpy(&eight, flags + i, sizeof eight);
            if (eight) break;
        }
        int64_t stop = smaller(i + smaller(count - listed, is_sparse ? 8 : count), end);
#pragma GCC unroll 4
        for (; i < stop; i++) {
            positions[listed] = i;
            listed += flags[i] != 0;
        }
    }
    while (listed < count) positions[listed++] = end - 1; /* borrowed flags changed under us */
}

/* Turns flat positions, in the last list, into coordinates. It divides only on a change of row. */
static void unravel(const listing *job, int64_t first, int64_t end) {
    int last = job->mask->rank - 1;
    const int64_t *shape = job->mask->shape;
    int64_t *flat = (int64_t *)job->coordinates[last]->data, row[LW_MAX_RANK];
    while (first < end) {
        int64_t number = flat[first] / shape[last], row_start = number * shape[last], stop = first;
        for (int axis = last - 1; axis >= 0; number /= shape[axis--])
            row[axis] = number % shape[axis];
        for (; stop < end && flat[stop] - row_start < shape[last]; stop++) flat[stop] -= row_start;
        for (int axis = 0; axis < last; axis++)
            for (int64_t i = first; i < stop; i++)
                ((int64_t *)job->coordinates[axis]->data)[i] = row[axis];
        first = stop;
    }
}

static void fill_blocks(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const listing *job = context;
    int64_t *flat = (int64_t *)job->coordinates[job->mask->rank - 1]->data;
    for (int64_t b = begin; b < end; b++) {
        int64_t first = job->starts[b], stop = job->starts[b + 1];
        list_positions(job->mask->data, b * BLOCK_LENGTH,
                       smaller((b + 1) * BLOCK_LENGTH, job->length), flat + first, stop - first);
        if (job->mask->rank > 1) unravel(job, first, stop);
    }
}

void cpu_nonzero(lw_scope *s, lw_array *mask, lw_array **coordinates) {
    listing job = {cpu_row_major(s, mask), array_size(mask), NULL, coordinates};
    int64_t block_count = divide_up(job.length, BLOCK_LENGTH), total = 0;
    block starts = block_allocate(s, (block_count + 1) * (int64_t)sizeof *job.starts);
    job.starts = (int64_t *)starts.data;
    parallel_run(s, &(parallel_loop){block_count, 0.03 * BLOCK_LENGTH, 0, count_blocks, &job});
    for (int64_t b = 0; b <= block_count && scope_ok(s); b++)
        job.starts[b] = total += b ? job.starts[b] : 0;
    for (int axis = 0; axis < mask->rank; axis++) {
        coordinates[axis] = array_new(s, LW_INT64, 1, &total);
        array_allocate(s, coordinates[axis]);
    }
    parallel_run(s, &(parallel_loop){block_count, 0.4 * BLOCK_LENGTH, 0, fill_blocks, &job});
    block_free(starts);
}
