/* Gathering and scattering. A pick is one set of indices, which names one slice of a table. */
#include "devices/devices.h"
#include "devices/gpu/whole/launch.h"
#include "devices/gpu/whole/operands.h"
#include "devices/gpu/whole/steps.h"

/* The number of a slice for each item of some batch, in the buffer of `numbers`. */
typedef struct {
    const lw_array *numbers;
    walk each;
    int64_t slice_count;
} picks;

/* The indices are the job's inputs from `first` on. A lone array of them serves as it is, unless
 * the picks are to be sorted: for that, -1 and the last index must be one number. */
static picks locate(lw_scope *s, const gpu_job *job, int first, bool to_be_sorted) {
    int index_count = job->region->input_count - first;
    const int64_t *sizes = job->region->inputs[0]->shape;
    int64_t slice_count = shape_size(s, index_count, sizes);
    if (index_count == 1 && !to_be_sorted) {
        const lw_array *indices = walkable(s, job, job->inputs[first], 0, 0);
        return (picks){indices, batch_walk(job, indices, 0), slice_count};
    }
    gpu_kernel *kernel = untyped_kernel(s, job->device, "locate");
    const lw_array *numbers = scratch_array(s, job->device, LW_INT64, job->item_count);
    for (int i = 0; i < index_count; i++) {
        const lw_array *indices = walkable(s, job, job->inputs[first + i], 0, 0);
        locate_plan plan = {batch_walk(job, indices, 0), job->item_count, sizes[i], i == 0,
                            slice_count};
        launch_threads(s, kernel, plan.count, ARGUMENTS(plan, indices, numbers));
    }
    return (picks){numbers, even_walk(sizeof(int64_t)), slice_count};
}

void gpu_gather(lw_scope *s, const gpu_job *job) {
    const slot *slice = job->region->outputs[0];
    int index_count = job->region->input_count - 1, core_rank = index_count + slice->rank;
    picks picked = locate(s, job, 1, false);
    const lw_array *table = walkable(s, job, job->inputs[0], core_rank, index_count);
    const lw_array *result = job->outputs[0];
    if (!scope_ok(s)) return;
    gather_plan plan = {.tables = batch_walk(job, table, core_rank),
                        .slices = core_walk(table, core_rank, index_count),
                        .elements = core_walk(table, slice->rank, slice->rank),
                        .picks = picked.each,
                        .item_count = job->item_count,
                        .slice_count = picked.slice_count,
                        .slice_length = slice->rows,
                        .size = dtype_size(result->dtype),
                        .result = start_of(result)};
    launch_threads(s, untyped_kernel(s, job->device, "gather"), array_size(result),
                   ARGUMENTS(plan, table, picked.numbers, result));
}

/* `listed` is the job with the axes of the list joined to its batch, so each item is one pick. */
static void update_slices(lw_scope *s, const gpu_job *listed, int64_t list_length, int slice_rank) {
    const lw_array *result = listed->outputs[0];
    const lw_array *updates = walkable(s, listed, listed->inputs[1], slice_rank, 0);
    picks picked = locate(s, listed, 2, list_length > 1);
    if (!scope_ok(s)) return;
    scatter_plan plan = {.picks = picked.each,
                         .update_slices = batch_walk(listed, updates, slice_rank),
                         .update_elements = core_walk(updates, slice_rank, slice_rank),
                         .item_count = listed->item_count / list_length,
                         .list_length = list_length,
                         .slice_count = picked.slice_count,
                         .slice_length = listed->region->inputs[0]->rows / picked.slice_count,
                         .size = dtype_size(result->dtype),
                         .result = start_of(result)};
    lw_array *order = NULL;
    if (list_length > 1) {
        int64_t size = sizeof(int64_t);
        list_set lists = {even_walk(list_length * size), plan.item_count, list_length, size};
        order = scratch_array(s, listed->device, LW_INT64, listed->item_count);
        argsort_lists(s, picked.numbers, lists, order);
    }
    gpu_kernel *kernel = listed->region->steps->kind == STEP_SCATTER_ADD
                             ? ring_kernel(s, listed->device, "scatter", result->dtype)
                             : untyped_kernel(s, listed->device, "scatter");
    launch_threads(s, kernel, saturating_multiply(listed->item_count, plan.slice_length),
                   ARGUMENTS(plan, picked.numbers, order, updates, result));
}

void gpu_scatter(lw_scope *s, const gpu_job *job) {
    const slot *updates = job->region->inputs[1], *list = job->region->inputs[2];
    if (job->inputs[0]->owner != job->outputs[0]->owner)
        device_copy(s, job->inputs[0], job->outputs[0]);
    gpu_job listed = *job;
    listed.batch_rank += list->rank;
    if (updates->rows == 0 || !rank_check(s, "scatter", listed.batch_rank)) return;
    int64_t shape[LW_MAX_RANK];
    shape_copy(shape, job->batch_rank, job->batch_shape);
    shape_copy(shape + job->batch_rank, list->rank, list->shape);
    listed.batch_shape = shape;
    listed.item_count = saturating_multiply(job->item_count, list->rows);
    update_slices(s, &listed, list->rows, updates->rank - list->rank);
}
