#include "devices/devices.h"
#include "devices/gpu/whole/launch.h"
#include "devices/gpu/whole/operands.h"
#include "devices/gpu/whole/steps.h"

static void gpu_concat(lw_scope *s, const gpu_job *job) {
    const lw_array *whole = job->outputs[0];
    int axis = job->batch_rank;
    int64_t shape[LW_MAX_RANK];
    shape_copy(shape, whole->rank, whole->shape);
    lw_array part = {.dtype = whole->dtype,
                     .rank = whole->rank,
                     .owner = whole->owner,
                     .device = whole->device,
                     .data = whole->data,
                     .strides = whole->strides,
                     .shape = shape};
    for (int i = 0; i < job->region->input_count && scope_ok(s); i++) {
        shape[axis] = job->region->inputs[i]->shape[0];
        if (shape[axis] > 0) device_copy(s, job->inputs[i], &part);
        part.data += shape[axis] * whole->strides[axis];
    }
}

static void gpu_iota(lw_scope *s, const gpu_job *job) {
    const lw_array *result = job->outputs[0];
    iota_plan plan = {array_size(result), start_of(result)};
    launch_threads(s, untyped_kernel(s, job->device, "iota"), plan.count, ARGUMENTS(plan, result));
}

void gpu_run_whole(lw_scope *s, const gpu_job *job) {
    switch (job->region->steps->kind) {
    case STEP_PRODUCT: gpu_product(s, job); break;
    case STEP_REDUCE: gpu_reduce(s, job); break;
    case STEP_CONCAT: gpu_concat(s, job); break;
    case STEP_IOTA: gpu_iota(s, job); break;
    case STEP_GATHER: gpu_gather(s, job); break;
    case STEP_SCATTER_SET:
    case STEP_SCATTER_ADD: gpu_scatter(s, job); break;
    case STEP_SUM_BAGS: gpu_sum_bags(s, job); break;
    case STEP_SCAN:
    case STEP_RECURRENCE: gpu_scan(s, job); break;
    case STEP_SORT:
    case STEP_ARGSORT: gpu_sort(s, job); break;
    case STEP_FIND: gpu_find(s, job); break;
    default: gpu_search(s, job); break;
    }
}
