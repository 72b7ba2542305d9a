/* Reductions, in passes that each leave a sixteenth. */
#include <stdlib.h>

#include "devices/devices.h"
#include "devices/gpu/whole/launch.h"
#include "devices/gpu/whole/operands.h"
#include "devices/gpu/whole/steps.h"

enum {
    WARP = 32,
    LONG_CORE = 4096 /* from here on, as on the CPU, a core is read in the order of memory */
};

static int64_t kernel_op(scalar_op op) {
    if (op == OP_ADD) return REDUCE_ADD;
    if (op == OP_MULTIPLY) return REDUCE_MULTIPLY;
    return op == OP_MAXIMUM ? REDUCE_MAXIMUM : REDUCE_MINIMUM;
}

/* Whether neighbouring threads read nearer memory by taking different items, as in a column sum. */
static bool items_are_nearer(const list_set *lists) {
    return (lists->items.sizes[0] == 0 || lists->items.sizes[0] >= WARP) &&
           llabs(lists->items.strides[0]) < llabs(lists->stride);
}

void reduce_lists(lw_scope *s, scalar_op op, const lw_array *x, list_set lists, lw_array *result) {
    int64_t size = dtype_size(result->dtype), count = lists.item_count;
    while (x != result && scope_ok(s)) {
        reduce_plan plan = {lists, kernel_op(op), {lists.length}, items_are_nearer(&lists)};
        for (int i = 0; i < REDUCE_FOLDS; i++) plan.lengths[i + 1] = divide_up(plan.lengths[i], 2);
        int64_t left = plan.lengths[REDUCE_FOLDS];
        const lw_array *folded =
            left == 1 ? result : scratch_array(s, result->device, result->dtype, count * left);
        plan.result = start_of(folded);
        gpu_kernel *kernel =
            converting_kernel(s, result->device, "reduce", x->dtype, result->dtype);
        launch_threads(s, kernel, count * left, ARGUMENTS(plan, x, folded));

        x = folded;
        lists = (list_set){even_walk(plan.items_are_inner ? size : left * size), count, left,
                           plan.items_are_inner ? count * size : size};
    }
}

void gpu_reduce(lw_scope *s, const gpu_job *job) {
    const slot *core = job->region->inputs[0];
    scalar_op op = job->region->steps->op;
    if (core->rows == 0) {
        device_copy(s, array_literal(s, LW_BOOL, &(bool){op == OP_MULTIPLY}), job->outputs[0]);
        return;
    }
    lw_array *x = job->inputs[0];
    layout_axis axes[LW_MAX_RANK + 1];
    layout terms = layout_of(axes, core->rank, core->shape, x->strides + x->rank - core->rank);
    if (core->rows >= LONG_CORE) layout_sort(&terms);
    int64_t stride = axes[0].stride;
    if (terms.rank > 1 || !has_batch_walk(job, x, core->rank)) {
        x = broadcast_copy(s, job, x, core->rank);
        stride = dtype_size(x->dtype);
    }
    if (!scope_ok(s)) return;
    list_set lists = {batch_walk(job, x, core->rank), job->item_count, core->rows, stride};
    reduce_lists(s, op, x, lists, job->outputs[0]);
}
