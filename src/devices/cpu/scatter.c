/* Writing or adding slices into a table. Every element gets its updates from one thread, in the
 * order of the list, so the result does not depend on the number of threads. */
#include <string.h>

#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/picks.h"
#include "devices/cpu/run.h"
#include "lanewise/runtime.h"

enum {
    SHORT_SLICE = 16,   /* up to this many elements, a slice is done element by element */
    WORTH_SHARING = 32, /* below this many, locating a slice costs as much as moving it */
    LARGEST_PIECE = STREAM_PIECE * 16,
    ELEMENTS_BETWEEN_POLLS = 1 << 18
};

typedef struct {
    picks picks;
    stream updates;
    const loop_table *adder; /* NULL to overwrite */
    int64_t list_length;
    /* When items are few, each is done in several parts. A part reads the whole list, and takes the
     * slices that start in its own stripes of memory. */
    int64_t part_count;
} scattering;

static inline __attribute__((always_inline)) void
store_each(char *table, const int64_t *offsets, const char *values, int64_t count, size_t size) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++, values += size)
        if (offsets[i] != NO_OFFSET) memcpy(table + offsets[i], values, size);
}

static void update_short_slices(const scattering *job, const piece *at, char *room) {
    int64_t length = job->picks.slice_length, count = at->count * length;
    int64_t expanded[STREAM_PIECE], within[SHORT_SLICE];
    const int64_t *offsets = length == 1 ? at->offsets : expanded;
    if (length > 1) layout_offsets(&job->picks.slice.elements, 0, length, within);
    for (int64_t j = 0; length > 1 && j < length; j++)
        for (int64_t i = 0; i < at->count; i++)
            expanded[i * length + j] =
                at->offsets[i] == NO_OFFSET ? NO_OFFSET : at->offsets[i] + within[j];
    const char *values = stream_read(&job->updates, at->first * length, count, room);
    if (job->adder) {
        job->adder->add_at(at->table, offsets, values, count);
        return;
    }
    switch (job->updates.size) {
    case 1: store_each(at->table, offsets, values, count, 1); break;
    case 2: store_each(at->table, offsets, values, count, 2); break;
    case 4: store_each(at->table, offsets, values, count, 4); break;
    case 8: store_each(at->table, offsets, values, count, 8); break;
    default: store_each(at->table, offsets, values, count, 16); break;
    }
}

static void update_long_slice(const scattering *job, int64_t pick, char *start, char *room) {
    stream to = {start, job->updates.size, job->picks.slice.elements};
    int64_t length = job->picks.slice_length;
    bool is_adjacent = stream_is_adjacent(&to);
    if (is_adjacent && !job->adder) {
        layout_gather(&job->updates.elements, job->updates.data, to.size, pick * length, length,
                      start);
        return;
    }
    for (int64_t first = 0; first < length; first += STREAM_PIECE) {
        int64_t count = smaller(STREAM_PIECE, length - first);
        void *values = (void *)stream_read(&job->updates, pick * length + first, count, room);
        if (job->adder) {
            void *sums = (void *)stream_read(&to, first, count, room + LARGEST_PIECE);
            job->adder->map[OP_ADD](sums, (void *[]){sums, values}, count);
            values = sums;
        }
        if (!is_adjacent) layout_scatter(&to.elements, start, to.size, first, count, values);
    }
}

static int64_t part_of(const scattering *job, const char *start) {
    uint64_t stripe_hash = ((uintptr_t)start >> 12) * UINT64_C(0x9E3779B97F4A7C15);
    return (int64_t)((stripe_hash >> 32) * (uint64_t)job->part_count >> 32);
}

static void update_picks(const scattering *job, int64_t begin, int64_t end, int64_t part,
                         worker *self) {
    int64_t length = job->picks.slice_length, unpolled = 0;
    int64_t most = length <= SHORT_SLICE ? STREAM_PIECE / length : STREAM_PIECE;
    piece at;
    for (piece_begin(&at, begin); piece_next(&at, &job->picks, end, most);) {
        if (length <= SHORT_SLICE) update_short_slices(job, &at, self->scratch);
        for (int64_t i = 0; length > SHORT_SLICE && i < at.count; i++)
            if (at.offsets[i] != NO_OFFSET && part_of(job, at.table + at.offsets[i]) == part)
                update_long_slice(job, at.first + i, at.table + at.offsets[i], self->scratch);
        unpolled += at.count * length;
        if (unpolled < ELEMENTS_BETWEEN_POLLS) continue;
        if (worker_should_stop(self)) return;
        unpolled = 0;
    }
}

static void scatter_range(const void *context, int64_t begin, int64_t end, worker *self) {
    const scattering *job = context;
    if (job->part_count == 1) {
        update_picks(job, begin * job->list_length, end * job->list_length, 0, self);
        return;
    }
    for (int64_t unit = begin; unit < end; unit++) {
        int64_t first = unit / job->part_count * job->list_length;
        update_picks(job, first, first + job->list_length, unit % job->part_count, self);
    }
}

void cpu_scatter(lw_scope *s, const scatter_job *job) {
    const lw_array *table = job->table, *updates = job->updates;
    const instruction_set *isa = isa_current(s);
    if (!scope_ok(s) || array_size(updates) == 0 || array_size(table) == 0) return;
    int rank = job->batch_rank + job->list_rank, slice_rank = updates->rank - rank;
    int64_t item_count = shape_size(s, job->batch_rank, updates->shape);
    arena memory;
    arena_init(&memory);
    scattering work = {.picks = picks_new(s, &memory, table, slice_rank, job->index_count,
                                          job->indices, rank, updates->shape, job->list_rank),
                       .updates = stream_of(s, &memory, updates, 0, updates->rank, updates->shape),
                       .adder = job->adds ? isa->loops[table->dtype] : NULL,
                       .list_length =
                           shape_size(s, job->list_rank, updates->shape + job->batch_rank),
                       .part_count = 1};
    int64_t bytes = work.picks.slice_length * dtype_size(table->dtype);
    if (work.picks.slice_length >= WORTH_SHARING && work.list_length >= STREAM_PIECE)
        work.part_count = divide_up(lw_get_num_threads(), item_count);
    double item_nanoseconds = (double)work.list_length * (2 + 0.05 * (double)bytes);
    parallel_run(s, &(parallel_loop){.count = item_count * work.part_count,
                                     .unit_nanoseconds = item_nanoseconds / (double)work.part_count,
                                     .scratch_size = (int64_t)(1 + job->adds) * LARGEST_PIECE,
                                     .run = scatter_range,
                                     .context = &work});
    arena_destroy(&memory);
}

void run_scatter(lw_scope *s, const cpu_job *job) {
    const lw_array *given = job->inputs[1];
    int core_rank = job->region->inputs[1]->rank, rank = job->batch_rank + core_rank;
    if (!rank_check(s, "scatter", rank)) return;
    int64_t shape[LW_MAX_RANK], strides[LW_MAX_RANK];
    for (int i = 0; i < rank; i++) {
        shape[i] = i < job->batch_rank ? job->batch_shape[i] : given->shape[i - rank + given->rank];
        strides[i] = broadcast_stride(given, 0, rank, i);
    }
    lw_array updates = {.dtype = given->dtype,
                        .rank = rank,
                        .data = given->data,
                        .strides = strides,
                        .shape = shape};
    if (!array_check_size(s, &updates)) return;
    if (job->inputs[0]->owner != job->outputs[0]->owner)
        cpu_copy(s, job->inputs[0], job->outputs[0]);
    cpu_scatter(s, &(scatter_job){.table = job->outputs[0],
                                  .updates = &updates,
                                  .batch_rank = job->batch_rank,
                                  .list_rank = job->region->inputs[2]->rank,
                                  .index_count = job->region->input_count - 2,
                                  .indices = job->inputs + 2,
                                  .adds = job->region->steps->kind == STEP_SCATTER_ADD});
}
