#include "devices/concat.h"
#include "devices/devices.h"
#include "devices/gpu/whole/launch.h"
#include "devices/gpu/whole/operands.h"
#include "devices/gpu/whole/steps.h"

static void gpu_iota(lw_scope *s, const gpu_job *job) {
    const lw_array *result = job->outputs[0];
    iota_plan plan = {array_size(result), start_of(result)};
    launch_threads(s, untyped_kernel(s, job->device, "iota"), plan.count, ARGUMENTS(plan, result));
}

void gpu_run_whole(lw_scope *s, const gpu_job *job) {
    switch (job->region->steps->kind) {
    case STEP_PRODUCT: gpu_product(s, job); break;
    case STEP_REDUCE: gpu_reduce(s, job); break;
    case STEP_CONCAT: concatenate(s, job->region, job->inputs, job->outputs[0], device_copy); break;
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
