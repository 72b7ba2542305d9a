/* Finding extremes, and places in sorted lists. */
#include "base/block.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/run.h"
#include "devices/cpu/stream.h"

/* Extremes. A long item is cut into blocks, each of which nominates a candidate. */

enum { BLOCK_LENGTH = 1 << 16 };

typedef struct {
    uint64_t key;
    int64_t position;
} candidate;

typedef struct {
    const loop_table *loops;
    const char *x;
    bool reversed;
    int64_t size, length, block_count;
    int64_t *positions;
    candidate *candidates;
} finding;

static void find_in_items(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const finding *f = context;
    uint64_t key;
    for (int64_t i = begin; i < end; i++)
        f->positions[i] =
            f->loops->find_largest(f->x + i * f->length * f->size, f->length, f->reversed, &key);
}

static void find_in_blocks(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const finding *f = context;
    for (int64_t unit = begin; unit < end; unit++) {
        int64_t first = unit % f->block_count * BLOCK_LENGTH;
        const char *x = f->x + (unit / f->block_count * f->length + first) * f->size;
        candidate *c = &f->candidates[unit];
        c->position = first + f->loops->find_largest(x, smaller(BLOCK_LENGTH, f->length - first),
                                                     f->reversed, &c->key);
    }
}

void run_find(lw_scope *s, const cpu_job *job) {
    const lw_array *x = cpu_row_major(s, job->inputs[0]);
    int64_t length = job->region->inputs[0]->rows;
    finding f = {.loops = job->isa->loops[x->dtype],
                 .x = x->data,
                 .reversed = job->region->steps->op == OP_MINIMUM,
                 .size = dtype_size(x->dtype),
                 .length = length,
                 .block_count = divide_up(length, BLOCK_LENGTH),
                 .positions = (int64_t *)job->outputs[0]->data};
    parallel_loop loop = {.count = job->item_count * f.block_count,
                          .unit_nanoseconds =
                              10 + 0.03 * (double)(smaller(length, BLOCK_LENGTH) * f.size),
                          .run = f.block_count == 1 ? find_in_items : find_in_blocks,
                          .context = &f};
    if (f.block_count == 1) {
        parallel_run(s, &loop);
        return;
    }
    block room = block_allocate(s, loop.count * (int64_t)sizeof(candidate));
    f.candidates = (candidate *)room.data;
    parallel_run(s, &loop);
    for (int64_t item = 0; item < job->item_count && scope_ok(s); item++) {
        const candidate *own = f.candidates + item * f.block_count, *best = own;
        for (int64_t i = 1; i < f.block_count; i++)
            if (own[i].key > best->key) best = &own[i];
        f.positions[item] = best->position;
    }
    block_free(room);
}

/* Sorted lists */

typedef struct {
    const loop_table *loops;
    stream lists, values;
    search_run model;
} searching;

static void search_range(const void *context, int64_t begin, int64_t end, worker *self) {
    const searching *job = context;
    int64_t offsets[STREAM_PIECE];
    for (int64_t first = begin; first < end; first += STREAM_PIECE) {
        search_run run = job->model;
        run.count = smaller(STREAM_PIECE, end - first);
        layout_offsets(&job->lists.elements, first, run.count, offsets);
        run.offsets = offsets;
        run.values = stream_read(&job->values, first, run.count, self->scratch);
        run.positions += first;
        job->loops->search(&run);
    }
}

void run_search(lw_scope *s, const cpu_job *job) {
    const lw_array *sorted = job->inputs[0];
    searching work = {
        job->isa->loops[sorted->dtype],
        stream_of(s, job->memory, sorted, 1, job->batch_rank, job->batch_shape),
        stream_of(s, job->memory, job->inputs[1], 0, job->batch_rank, job->batch_shape),
        {.sorted = sorted->data,
         .length = sorted->shape[sorted->rank - 1],
         .stride = sorted->strides[sorted->rank - 1],
         .passes_equals = job->region->steps->op == OP_LESS_EQUAL,
         .positions = (int64_t *)job->outputs[0]->data}};
    parallel_run(s, &(parallel_loop){.count = job->item_count,
                                     .unit_nanoseconds = 15,
                                     .scratch_size = (int64_t)STREAM_PIECE * work.values.size,
                                     .run = search_range,
                                     .context = &work});
}
