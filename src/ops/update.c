/* Changing part of an array. With values on the host this writes through views, into the array or
 * into a copy. Otherwise it makes a new last view, and then puts each view back into its source. */
#include "devices/cpu/cpu.h"
#include "graph/trace.h"
#include "ops/index.h"

/* Arithmetic that keeps a dtype may round, but not lose a fraction or an imaginary part. */
static void check_kind(lw_scope *s, const char *operation, lw_dtype result, lw_dtype kept) {
    bool both_integers = dtype_is(result, KINDS_INTEGER) && dtype_is(kept, KINDS_INTEGER);
    if (dtypes[result].kind > dtypes[kept].kind && !both_integers)
        scope_fail(
            s, LW_ERROR_TYPE,
            "%s: the result would be %s, but the array stays %s; convert it with astype first",
            operation, lw_dtype_name(result), lw_dtype_name(kept));
}

/* The value */

/* As in NumPy, a value may have extra leading axes of size 1. */
static lw_array *without_leading_ones(lw_scope *s, lw_array *values) {
    int ones = 0;
    while (ones < values->rank && values->shape[ones] == 1) ones++;
    return lw_reshape(s, values, values->rank - ones, values->shape + ones);
}

static lw_array *fitted(lw_scope *s, lw_array *values, int rank, const lw_dim *shape) {
    if (!require_stretch(s, "assignment", values, rank, shape))
        scope_fail(s, LW_ERROR_VALUE,
                   "a value of shape %s does not broadcast to the indexed part, of shape %s",
                   array_shape_phrase(values).chars, shape_phrase(rank, shape).chars);
    return lw_broadcast_to(s, values, rank, shape);
}

/* The value in the shape that reading at the same index would give. */
static lw_array *as_updates(lw_scope *s, const lookup *found, lw_array *values) {
    const lw_array *table = found->table;
    int rank = found->batch_rank + found->list_rank;
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, found->batch_rank, table->shape);
    shape_copy(shape + found->batch_rank, found->list_rank, found->list);
    shape_copy(shape + rank, found->slice_rank, table->shape + table->rank - found->slice_rank);
    return fitted(s, values, rank + found->slice_rank, shape);
}

/* A lone mask needs no list of its places if the value is the same at each. That is the only way
 * for a traced mask, and the faster one for a mask of single elements. */
static bool is_a_choice(const parsed_index *index, const lw_array *values) {
    if (index->array_count != 1) return false;
    const lw_array *mask = index->arrays[0].array;
    int slice_rank = index->arrays[0].axis_from_end - mask->rank;
    for (int i = 0; i < mask->rank; i++)
        if (mask->shape[i] == 0 && !mask->value) return false; /* it may not broadcast */
    return mask->dtype == LW_BOOL && values->rank <= slice_rank &&
           (mask->value || mask->rank == index->view->rank);
}

/* Making new arrays */

static lw_array *updated_view(lw_scope *s, const parsed_index *index, scatter_mode mode,
                              lw_array *values) {
    lw_array *view = index->view;
    if (index->array_count == 0 || is_a_choice(index, values)) {
        values = fitted(s, values, view->rank, view->shape);
        if (mode == SCATTER_ADD) values = lw_add(s, view, values);
        if (index->array_count == 0) return values;
        lw_array *mask = index->arrays[0].array;
        mask = insert_axes(s, mask, mask->rank, index->arrays[0].axis_from_end - mask->rank);
        return lw_where(s, mask, values, view);
    }
    lookup found;
    if (!index_look_up(s, index, &found)) return poison;
    lw_array *table =
        scatter(s, mode, found.table, found.slice_rank, (dim_list){found.list_rank, found.list},
                (array_list){found.count, found.indices}, as_updates(s, &found, values));
    return lw_moveaxis(s, table, found.count, found.table_axes, found.view_axes);
}

/* `x` with `part` in place of the adjacent elements from `start` on. */
static lw_array *spliced(lw_scope *s, lw_array *x, int axis, lw_dim start, lw_array *part) {
    lw_array *before = lw_slice(s, x, axis, 0, start == LW_OPEN_END ? 0 : start, 1);
    if (!scope_ok(s)) return poison;
    if (part->shape[axis] == x->shape[axis]) return part;
    lw_dim end = dim_add(s, before->shape[axis], part->shape[axis]);
    lw_array *after = lw_slice(s, x, axis, end, LW_OPEN_END, 1);
    return lw_concat(s, 3, (lw_array *[]){before, part, after}, axis);
}

static lw_array *put_back(lw_scope *s, index_view view, lw_array *part) {
    lw_array *x = view.source;
    lw_index_item item = view.item;
    if (item.kind == LW_INDEX_NEW_AXIS) return lw_squeeze(s, part, 1, &view.axis);
    if (item.kind == LW_INDEX_POSITION)
        return spliced(s, x, view.axis, item.start, insert_axes(s, part, view.axis, 1));
    if (item.step == 1) return spliced(s, x, view.axis, item.start, part);
    lw_array *places =
        lw_slice(s, iota(s, x->shape[view.axis]), 0, item.start, item.stop, item.step);
    return scatter(s, SCATTER_SET, x, x->rank - view.axis - 1, (dim_list){1, places->shape},
                   (array_list){1, &places}, part);
}

/* Writing */

static void write_view(lw_scope *s, const parsed_index *index, scatter_mode mode,
                       lw_array *values) {
    lw_array *view = index->view;
    bool adds = mode == SCATTER_ADD,
         has_kernel = !adds || dtype_computed(view->dtype) == view->dtype;
    lookup found;
    if (index->array_count == 0 || is_a_choice(index, values) || !has_kernel) {
        lw_array *updated = updated_view(s, index, mode, values);
        if (array_size(view) > 0) cpu_copy(s, updated, view);
    } else if (index_look_up(s, index, &found)) {
        cpu_scatter(s, &(scatter_job){found.table, as_updates(s, &found, values), found.batch_rank,
                                      found.list_rank, found.count, found.indices, adds});
    }
}

static bool is_on_host(const lw_array *x) { return !x->value && !x->device; }

static bool can_write(lw_scope *s, lw_array *x, int count, const lw_index_item *items,
                      lw_array *values) {
    bool can = !trace_for(s, "assignment", 2, (lw_array *[]){x, values}) && is_on_host(x) &&
               is_on_host(values);
    for (int i = 0; items && i < count; i++)
        can &= items[i].kind != LW_INDEX_ARRAY || !items[i].array || is_on_host(items[i].array);
    return can;
}

static lw_array *update(lw_scope *s, scatter_mode mode, lw_array *x, bool may_overwrite, int count,
                        const lw_index_item *items, lw_array *values) {
    const char *name = mode == SCATTER_ADD ? "add at an index" : "assignment";
    lw_array *operands[] = {x, values};
    if (!arrays_check(s, name, 2, operands)) return poison;
    if (mode == SCATTER_ADD &&
        !(dtype_is(x->dtype, KINDS_INTEGER) && dtype_is(values->dtype, KINDS_INTEGER)))
        check_kind(s, name, common_dtype(2, operands), x->dtype);
    values = lw_astype(s, without_leading_ones(s, promote(s, name, values, x->dtype)), x->dtype);

    bool writes = can_write(s, x, count, items, values);
    if (writes && !may_overwrite) x = lw_copy(s, x);
    parsed_index index;
    if (!index_parse(s, x, count, items, &index)) return poison;
    if (writes) {
        write_view(s, &index, mode, values);
        return array_hold(s, x);
    }
    lw_array *part = updated_view(s, &index, mode, values);
    for (int i = index.view_count - 1; i >= 0; i--) part = put_back(s, index.views[i], part);
    return array_hold(s, part);
}

lw_array *lw_index_set(lw_scope *s, lw_array *x, int count, const lw_index_item *items,
                       lw_array *values) {
    return update(s, SCATTER_SET, x, false, count, items, values);
}

lw_array *lw_index_add(lw_scope *s, lw_array *x, int count, const lw_index_item *items,
                       lw_array *values) {
    return update(s, SCATTER_ADD, x, false, count, items, values);
}

lw_array *assign_index(lw_scope *s, lw_array *x, bool may_overwrite, int count,
                       const lw_index_item *items, lw_array *values) {
    return update(s, SCATTER_SET, x, may_overwrite, count, items, values);
}

/* Operators */

/* The kernel that is all there is to `f` in this dtype, or OP_COUNT. */
static scalar_op kernel_of(binary_function f, lw_dtype dtype) {
    if (dtype_is(dtype, KINDS_NUMBER) && (f == lw_add || f == lw_subtract || f == lw_multiply))
        return f == lw_add ? OP_ADD : f == lw_subtract ? OP_SUBTRACT : OP_MULTIPLY;
    if (dtype_is(dtype, KINDS_EXACT) &&
        (f == lw_bitwise_and || f == lw_bitwise_or || f == lw_bitwise_xor))
        return f == lw_bitwise_and ? OP_AND : f == lw_bitwise_or ? OP_OR : OP_XOR;
    return dtype_is(dtype, KINDS_INEXACT) && f == lw_divide ? OP_DIVIDE : OP_COUNT;
}

lw_array *assign_operation(lw_scope *s, const char *symbol, binary_function f, lw_array *x,
                           bool may_overwrite, lw_array *y) {
    lw_array *operands[] = {x, y};
    if (!arrays_check(s, symbol, 2, operands)) return poison;
    scalar_op op = kernel_of(f, x->dtype);
    if (may_overwrite && !x->device && !y->device && op != OP_COUNT &&
        common_dtype(2, operands) == x->dtype && !trace_for(s, symbol, 2, operands) &&
        require_stretch(s, "assignment", y, x->rank, x->shape)) {
        y = promote(s, symbol, y, x->dtype);
        if (array_size(x) > 0) cpu_update(s, op, x, y);
        return array_hold(s, x);
    }
    lw_array *result = f(s, x, y);
    if (!shape_equal(result->rank, result->shape, x->rank, x->shape))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: the result would have shape %s, but the array keeps its shape %s; use the "
                   "plain operator",
                   symbol, array_shape_phrase(result).chars, array_shape_phrase(x).chars);
    check_kind(s, symbol, result->dtype, x->dtype);
    return lw_astype(s, result, x->dtype);
}
