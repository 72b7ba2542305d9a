/* Sorting elements rather than their positions: to keys, through quicksort, and back. */
#include "base/block.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/run.h"
#include "lanewise/runtime.h"

enum {
    LONG_LIST = 1 << 16,     /* shared among threads */
    LONGEST_RANGE = 1 << 20, /* for one thread between chances to cancel */
    KEYS_AT_A_TIME = 1024    /* of short lists */
};

typedef struct {
    const loop_table *loops, *key_loops;
    const char *x;
    char *result;
    bool descending;
    int64_t size, key_size, length;
} sorting;

/* Short lists, each on one thread */

static int64_t lists_at_a_time(int64_t length) { return divide_up(KEYS_AT_A_TIME, length); }

static void sort_lists(const void *context, int64_t begin, int64_t end, worker *self) {
    const sorting *job = context;
    int64_t length = job->length, most = lists_at_a_time(length), bytes = length * job->size;
    char *keys = self->scratch, *spare = keys + most * length * job->key_size;
    for (int64_t first = begin; first < end; first += most) {
        int64_t count = smaller(most, end - first);
        const char *x = job->x + first * bytes;
        char *result = job->result + first * bytes;
        bool loses_bits = job->loops->to_keys(keys, x, count * length, job->descending);
        for (int64_t i = 0; i < count; i++) {
            char *own = keys + i * length * job->key_size;
            job->key_loops->quicksort(&(sort_range){own, own, spare, length});
        }
        job->loops->from_keys(result, keys, count * length, job->descending);
        for (int64_t i = 0; loses_bits && i < count; i++)
            job->loops->restore_bits(result + i * bytes, x + i * bytes, length, job->descending);
    }
}

/* A long list. It is split in rounds, until there are ranges enough to share out. */

typedef struct {
    sorting list;
    char *keys;
    atomic_bool *loses_bits;
    sort_range *ranges;
    int64_t range_count;
    int64_t longest; /* of a range that is not split again */
} long_sorting;

static void encode(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const long_sorting *job = context;
    const sorting *list = &job->list;
    if (list->loops->to_keys(job->keys + begin * list->key_size, list->x + begin * list->size,
                             end - begin, list->descending))
        atomic_store(job->loses_bits, true);
}

static void decode(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const long_sorting *job = context;
    const sorting *list = &job->list;
    list->loops->from_keys(list->result + begin * list->size, job->keys + begin * list->key_size,
                           end - begin, list->descending);
}

static void split_ranges(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const long_sorting *job = context;
    for (int64_t i = begin; i < end; i++)
        job->list.key_loops->split(&job->ranges[i], &job->ranges[job->range_count + i]);
}

static void sort_ranges(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const long_sorting *job = context;
    for (int64_t i = begin; i < end; i++) job->list.key_loops->quicksort(&job->ranges[i]);
}

/* Moves the ranges that are still too long to the front, and counts them. */
static int64_t line_up(const long_sorting *job) {
    int64_t count = 0;
    for (int64_t i = 0; i < job->range_count; i++) {
        sort_range range = job->ranges[i];
        if (range.count <= job->longest) continue;
        job->ranges[i] = job->ranges[count];
        job->ranges[count++] = range;
    }
    return count;
}

static void sort_long_list(lw_scope *s, sorting list, char *keys, char *spare) {
    int64_t longest =
        clamp(list.length / (4 * (int64_t)lw_get_num_threads()), LONG_LIST / 8, LONGEST_RANGE);
    int64_t most_ranges = 8 * divide_up(list.length, longest);
    block ranges = block_allocate(s, most_ranges * (int64_t)sizeof(sort_range));
    if (!ranges.data) return;
    atomic_bool loses_bits = false;
    long_sorting job = {list, keys, &loses_bits, (sort_range *)ranges.data, 1, longest};
    job.ranges[0] = (sort_range){keys, keys, spare, list.length};
    parallel_run(s, &(parallel_loop){list.length, 0.3, 0, encode, &job});
    while (scope_ok(s)) {
        int64_t count = smaller(line_up(&job), most_ranges - job.range_count);
        if (count == 0) break;
        /* Priced high, so that each is claimed on its own. */
        parallel_run(s, &(parallel_loop){count, 2 * (double)list.length / (double)count, 0,
                                         split_ranges, &job});
        job.range_count += count;
    }
    parallel_run(s, &(parallel_loop){job.range_count, 5 * (double)longest, 0, sort_ranges, &job});
    parallel_run(s, &(parallel_loop){list.length, 0.3, 0, decode, &job});
    if (loses_bits && scope_ok(s))
        list.loops->restore_bits(list.result, list.x, list.length, list.descending);
    block_free(ranges);
}

/* The keys lie in the result itself if they are as wide as its elements. */
static void sort_long_lists(lw_scope *s, sorting list, int64_t item_count) {
    bool is_wider = list.key_size > list.size;
    int64_t bytes = saturating_multiply(list.length, list.key_size);
    block room = block_allocate(s, saturating_multiply(bytes, 1 + is_wider));
    for (int64_t item = 0; item < item_count && scope_ok(s); item++) {
        sort_long_list(s, list, is_wider ? room.data + bytes : list.result, room.data);
        list.x += list.length * list.size;
        list.result += list.length * list.size;
    }
    block_free(room);
}

void run_sort(lw_scope *s, const cpu_job *job) {
    const lw_array *x = cpu_row_major(s, job->inputs[0]);
    int64_t length = job->region->inputs[0]->rows;
    lw_dtype key_dtype = dtype_size(x->dtype) == 8 ? LW_INT64 : LW_INT32;
    sorting list = {.loops = job->isa->loops[x->dtype],
                    .key_loops = job->isa->loops[key_dtype],
                    .x = x->data,
                    .result = job->outputs[0]->data,
                    .descending = job->region->steps->op == OP_MAXIMUM,
                    .size = dtype_size(x->dtype),
                    .key_size = dtype_size(key_dtype),
                    .length = length};
    if (length >= LONG_LIST)
        sort_long_lists(s, list, job->item_count);
    else
        parallel_run(s, &(parallel_loop){.count = job->item_count,
                                         .unit_nanoseconds = 4 * (double)length,
                                         .scratch_size =
                                             (lists_at_a_time(length) + 1) * length * list.key_size,
                                         .run = sort_lists,
                                         .context = &list});
}
