/* Adding up bags of a table's rows. */
#include "devices/gpu/whole/launch.h"
#include "devices/gpu/whole/operands.h"
#include "devices/gpu/whole/steps.h"
#include "kernels/gpu/bags_plan.h"

void gpu_sum_bags(lw_scope *s, const gpu_job *job) {
    const lw_array *table = walkable(s, job, job->inputs[0], 2, 1), *result = job->outputs[0];
    const lw_array *indices = walkable(s, job, job->inputs[1], 1, 1);
    const lw_array *ends = walkable(s, job, job->inputs[2], 1, 1);
    const lw_array *weights =
        job->region->input_count > 3 ? walkable(s, job, job->inputs[3], 1, 1) : NULL;
    if (!scope_ok(s)) return;
    int rows = table->rank - 2, columns = rows + 1;
    bags_plan plan = {.indices = lists_of(job, indices),
                      .ends = lists_of(job, ends),
                      .tables = batch_walk(job, table, 2),
                      .row_count = table->shape[rows],
                      .row_stride = table->strides[rows],
                      .width = table->shape[columns],
                      .column_stride = table->strides[columns],
                      .result = start_of(result)};
    if (weights) plan.weights = lists_of(job, weights);
    launch_threads(s, converting_kernel(s, job->device, "bags", table->dtype, result->dtype),
                   array_size(result), ARGUMENTS(plan, table, indices, ends, weights, result));
}
