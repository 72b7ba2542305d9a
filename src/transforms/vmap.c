/* vmap traces its function once, on one item, and then runs that graph on the batch. */
#include "transforms/vmap.h"

#include "graph/function.h"
#include "graph/trace.h"
#include "ops/ops.h"
#include "transforms/batching.h"

static bool is_axis(int axis, int rank) { return axis >= -rank && axis < rank; }

/* Returns the input with its mapped axis first. */
static lw_array *bring_to_front(lw_scope *s, lw_array *x, int index, int axis) {
    if (!is_axis(axis, x->rank))
        scope_fail(s, LW_ERROR_VALUE,
                   "vmap: input %d, of shape %s, has no axis %d to map. To share it among the "
                   "items, pass it by position with None in in_axes; a list of numbers counts as "
                   "several inputs, so make it an array first",
                   index, array_shape_phrase(x).chars, axis);
    return move_axis(s, x, axis, 0);
}

vmap_trace vmap_begin(lw_scope *s, int count, lw_array *const *inputs, const int *in_axes,
                      lw_array **items) {
    arrays_check(s, "vmap", count, inputs);
    vmap_trace trace = {.batches = scope_allocate(s, 2 * (int64_t)count, sizeof(lw_array *))};
    if (!trace.batches) return trace;
    lw_array **traced = trace.batches + count;
    int mapped = 0, first = 0;
    for (int i = 0; i < count; i++) {
        items[i] = inputs[i];
        if (axis_at(in_axes, i) == LW_UNMAPPED) continue;
        lw_array *batch = bring_to_front(s, inputs[i], i, axis_at(in_axes, i));
        if (!scope_ok(s)) return trace;
        if (mapped == 0) {
            first = i;
            trace.size = batch->shape[0];
        } else if (!require(s, "vmap", trace.size, DIM_EQUAL, batch->shape[0])) {
            scope_fail(
                s, LW_ERROR_VALUE,
                "vmap: the mapped axes must have one size, but axis %d of input %d, of shape "
                "%s, has %s and axis %d of input %d, of shape %s, has %s",
                axis_at(in_axes, first), first, array_shape_phrase(inputs[first]).chars,
                dim_phrase(trace.size).chars, axis_at(in_axes, i), i,
                array_shape_phrase(inputs[i]).chars, dim_phrase(batch->shape[0]).chars);
        }
        trace.batches[mapped] = batch;
        items[i] = traced[mapped++] = array_like_item(s, batch, 1);
    }
    if (mapped == 0)
        scope_fail(s, LW_ERROR_VALUE, "vmap: no input is mapped; in_axes must name an axis of one");
    trace.graph = trace_begin(s, "vmap", TRACE_DEPENDENTS, mapped, traced);
    return trace;
}

lw_array *repeat_for_batch(lw_scope *s, lw_array *x, lw_dim size) {
    lw_dim shape[LW_MAX_RANK + 1] = {size};
    shape_copy(shape + 1, x->rank, x->shape);
    return lw_broadcast_to(s, x, x->rank + 1, shape);
}

static lw_array *place_output(lw_scope *s, lw_array *x, const value *item, lw_dim size, int index,
                              int axis) {
    if (axis == LW_UNMAPPED) {
        if (is_batched(x, item))
            scope_fail(s, LW_ERROR_VALUE,
                       "vmap: output %d differs between items, so its out_axes cannot be None",
                       index);
        return x;
    }
    if (!is_axis(axis, item->rank + 1))
        scope_fail(s, LW_ERROR_VALUE,
                   "vmap: output %d has items of shape %s, so out_axes cannot be %d", index,
                   shape_phrase(item->rank, item->shape).chars, axis);
    return move_axis(s, is_batched(x, item) ? x : repeat_for_batch(s, x, size), 0, axis);
}

void vmap_place_outputs(lw_scope *s, vmap_trace trace, int count, lw_array **outputs,
                        const int *out_axes) {
    for (int i = 0; i < count && scope_ok(s); i++)
        outputs[i] = place_output(s, outputs[i], trace.graph->outputs[i], trace.size, i,
                                  axis_at(out_axes, i));
}

array_list map_leading_axis(lw_scope *s, routine f, array_list inputs, const bool *mapped,
                            const bool *mapped_outputs) {
    int *in_axes = scope_allocate(s, inputs.count, sizeof *in_axes);
    array_list items = list_new(s, inputs.count);
    for (int i = 0; i < items.count; i++) in_axes[i] = !mapped || mapped[i] ? 0 : LW_UNMAPPED;
    vmap_trace trace = vmap_begin(s, items.count, inputs.items, in_axes, items.items);
    array_list outputs = list_copy(s, routine_run(s, f, items));
    int *out_axes = scope_allocate(s, outputs.count, sizeof *out_axes);
    for (int i = 0; out_axes && i < outputs.count; i++)
        out_axes[i] = !mapped_outputs || mapped_outputs[i] ? 0 : LW_UNMAPPED;
    trace_end(s, trace.graph, outputs.count, outputs.items);
    if (scope_ok(s)) run_batched(s, trace.graph, trace.batches, outputs.items);
    vmap_place_outputs(s, trace, outputs.count, outputs.items, out_axes);
    return scope_ok(s) ? outputs : empty_list;
}
