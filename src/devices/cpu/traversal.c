#include "devices/cpu/traversal.h"

#include <stdlib.h>

#include "array/axis_order.h"

enum { SHORTEST_SIDE = 16, OUTGROWS_CACHE = 1 << 14 };

static bool runs_across(const cpu_job *job, const lw_array *x, int axis, int last) {
    return job->item_count >= OUTGROWS_CACHE && job->batch_shape[axis] >= SHORTEST_SIDE &&
           job->batch_shape[last] >= SHORTEST_SIDE &&
           broadcast_stride(x, 0, job->batch_rank, axis) == dtype_size(x->dtype) &&
           llabs(broadcast_stride(x, 0, job->batch_rank, last)) >= CACHE_LINE;
}

bool lies_across(const cpu_job *job, const lw_array *input) {
    return job->batch_rank > 1 && runs_across(job, input, job->batch_rank - 2, job->batch_rank - 1);
}

/* Returns whether it changed the order. */
static bool bring_crossing_axis_inward(const cpu_job *job, int *order) {
    int last = job->batch_rank - 1;
    for (int input = 0; input < job->region->input_count; input++)
        for (int i = 0; i < last; i++) {
            int axis = order[i];
            if (!runs_across(job, job->inputs[input], axis, order[last])) continue;
            for (int j = i; j < last - 1; j++) order[j] = order[j + 1];
            order[last - 1] = axis;
            return i != last - 1;
        }
    return false;
}

/* Views of the arrays, each broadcast to the whole batch, that last as long as the job. */
static lw_array *const *permuted(lw_scope *s, const cpu_job *job, int count,
                                 lw_array *const *arrays, const int *order, int64_t *shape) {
    int rank = job->batch_rank;
    lw_array **list = arena_allocate(s, job->memory, count, sizeof(lw_array *));
    lw_array *views = arena_allocate(s, job->memory, count, sizeof *views);
    int64_t *strides = arena_allocate(s, job->memory, (int64_t)count * rank, sizeof *strides);
    for (int i = 0; strides && i < count; i++, strides += rank) {
        const lw_array *x = arrays[i];
        for (int j = 0; j < rank; j++) strides[j] = broadcast_stride(x, 0, rank, order[j]);
        views[i] = (lw_array){
            .dtype = x->dtype, .rank = rank, .data = x->data, .strides = strides, .shape = shape};
        list[i] = &views[i];
    }
    return list;
}

cpu_job in_memory_order(lw_scope *s, const cpu_job *job) {
    int order[LW_MAX_RANK];
    bool moved = shared_axis_order(1, job->outputs, job->batch_rank, order);
    moved |= bring_crossing_axis_inward(job, order);
    int64_t *shape = moved ? arena_allocate(s, job->memory, job->batch_rank, sizeof *shape) : NULL;
    if (!shape) return *job;
    for (int i = 0; i < job->batch_rank; i++) shape[i] = job->batch_shape[order[i]];
    cpu_job ordered = *job;
    ordered.batch_shape = shape;
    ordered.inputs = permuted(s, job, job->region->input_count, job->inputs, order, shape);
    ordered.outputs = permuted(s, job, job->region->output_count, job->outputs, order, shape);
    return scope_ok(s) ? ordered : *job;
}
