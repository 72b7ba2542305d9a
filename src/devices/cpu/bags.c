/* Adding up bags of a table's rows. Threads share the bags, and each bag is summed in order. */
#include "base/checked.h"
#include "base/parallel.h"
#include "devices/cpu/run.h"

enum { TABLE, INDICES, ENDS, WEIGHTS, OPERAND_COUNT };

typedef struct {
    void (*sum_bag)(const bag *b);
    port operands[OPERAND_COUNT]; /* the weights may have no data */
    bag model;
    int64_t index_count, bag_count, sum_bytes;
    int weight_size;
} bag_job;

static const char *item_of(const port *p, int64_t item) {
    if (!p->data) return NULL;
    cursor at;
    cursor_seek(&at, &p->items, item);
    return p->data + at.offset;
}

static void sum_item(const bag_job *job, int64_t item, int64_t first_bag, int64_t end_bag) {
    const int64_t *indices = (const int64_t *)item_of(&job->operands[INDICES], item);
    const int64_t *ends = (const int64_t *)item_of(&job->operands[ENDS], item);
    const char *weights = item_of(&job->operands[WEIGHTS], item);
    bag b = job->model;
    b.table = item_of(&job->operands[TABLE], item);
    for (int64_t i = first_bag; i < end_bag; i++) {
        int64_t start = clamp(i > 0 ? ends[i - 1] : 0, 0, job->index_count);
        b.count = clamp(ends[i], start, job->index_count) - start;
        b.listed = job->index_count - start;
        b.indices = indices ? indices + start : NULL;
        b.weights = weights ? weights + start * job->weight_size : NULL;
        b.sum = (char *)job->model.sum + (item * job->bag_count + i) * job->sum_bytes;
        job->sum_bag(&b);
    }
}

static void sum_range(const void *context, int64_t begin, int64_t end, worker *self) {
    (void)self;
    const bag_job *job = context;
    for (int64_t item = begin / job->bag_count, first; (first = item * job->bag_count) < end;
         item++)
        sum_item(job, item, larger(begin - first, 0), smaller(end - first, job->bag_count));
}

static const lw_array *with_adjacent_rows(lw_scope *s, lw_array *x) {
    int last = x->rank - 1;
    bool suits = x->strides[last] == dtype_size(x->dtype) || x->shape[last] == 1;
    return suits || array_size(x) == 0 ? x : cpu_row_major(s, x);
}

void run_sum_bags(lw_scope *s, const cpu_job *job) {
    slot *const *slots = job->region->inputs;
    const lw_array *result = job->outputs[0];
    int size = dtype_size(result->dtype);
    bag_job bags = {job->isa->loops[slots[TABLE]->dtype]->sum_bag,
                    .model = {.row_count = slots[TABLE]->shape[0],
                              .width = slots[TABLE]->shape[1],
                              .sum = result->data},
                    .index_count = slots[INDICES]->rows,
                    .bag_count = slots[ENDS]->rows,
                    .sum_bytes = slots[TABLE]->shape[1] * size,
                    .weight_size = size};
    for (int i = 0; i < job->region->input_count; i++) {
        const lw_array *x = with_adjacent_rows(s, job->inputs[i]);
        if (!scope_ok(s)) return;
        if (array_size(x) > 0) bags.operands[i] = job_port(s, job, x, slots[i]->rank);
        if (i == TABLE) bags.model.row_stride = x->strides[x->rank - 2];
    }
    double rows = 1 + (double)bags.index_count / (double)bags.bag_count;
    parallel_run(s, &(parallel_loop){.count = job->item_count * bags.bag_count,
                                     .unit_nanoseconds = rows * (4 + 0.04 * (double)bags.sum_bytes),
                                     .run = sum_range,
                                     .context = &bags});
}
