/* The functions that pick elements by position. */
#include <inttypes.h>

#include "base/checked.h"
#include "devices/cpu/cpu.h"
#include "ops/gather.h"
#include "ops/literal.h"
#include "ops/unchanged.h"

static bool check_operands(lw_scope *s, const char *operation, lw_array *x, lw_array *other,
                           int *axis) {
    if (arrays_check(s, operation, 2, (lw_array *[]){x, other}))
        *axis = axis_resolve(s, operation, *axis, x->rank);
    return scope_ok(s);
}

static lw_array *take(lw_scope *s, lw_array *x, lw_array *indices, int axis) {
    lw_array *table = axis > 0 ? insert_axes(s, x, axis, indices->rank) : x;
    return gather(s, table, x->rank - axis - 1, (array_list){1, &indices});
}

lw_array *lw_take(lw_scope *s, lw_array *x, lw_array *indices, int axis) {
    if (!check_operands(s, "take", x, indices, &axis)) return poison;
    return take(s, x, checked_indices(s, "take", indices, axis, x->shape[axis], 1), axis);
}

lw_array *lw_take_along_axis(lw_scope *s, lw_array *x, lw_array *indices, int axis) {
    const char *name = "take_along_axis";
    if (!check_operands(s, name, x, indices, &axis)) return poison;
    bool fits = x->rank == indices->rank;
    for (int i = 0; fits && i < x->rank; i++)
        fits = i == axis || x->shape[i] == 1 || indices->shape[i] == 1 ||
               require(s, name, x->shape[i], DIM_EQUAL, indices->shape[i]);
    if (!fits)
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: shape %s and indices of shape %s must have as many axes, and broadcast on "
                   "all but axis %d",
                   name, array_shape_phrase(x).chars, array_shape_phrase(indices).chars, axis);
    return gather_along(s, x, checked_indices(s, name, indices, axis, x->shape[axis], 1), axis);
}

/* One gather, over the axes up to the last that is not taken whole. A start that counts from the
 * end is checked to stay negative throughout its slice. */
lw_array *lw_dynamic_slice(lw_scope *s, lw_array *x, int count, lw_array *const *starts,
                           const lw_dim *sizes) {
    const char *name = "dynamic_slice";
    if (array_check(s, name, x) && count != x->rank)
        scope_fail(s, LW_ERROR_VALUE, "%s: shape %s needs %d starts and sizes, not %d", name,
                   array_shape_phrase(x).chars, x->rank, count);
    if (!scope_ok(s) || !arrays_check(s, name, count, starts) ||
        !shape_check(s, name, count, sizes))
        return poison;
    int indexed = count;
    while (indexed > 0 && sizes[indexed - 1] == x->shape[indexed - 1]) indexed--;
    lw_array *indices[LW_MAX_RANK];
    for (int i = 0; i < count; i++) {
        if (starts[i]->rank != 0)
            scope_fail(s, LW_ERROR_VALUE, "%s: each start must be a scalar, but one has shape %s",
                       name, array_shape_phrase(starts[i]).chars);
        lw_array *start = checked_indices(s, name, starts[i], i, x->shape[i], sizes[i]);
        if (i < indexed)
            indices[i] = insert_axes(s, lw_add(s, start, iota(s, sizes[i])), 1, indexed - 1 - i);
    }
    if (!scope_ok(s)) return poison;
    return indexed ? gather(s, x, count - indexed, (array_list){indexed, indices})
                   : array_hold(s, x);
}

/* Repeating */

static lw_array *repeat_evenly(lw_scope *s, lw_array *x, lw_dim times, int axis) {
    lw_array *spread = insert_axes(s, x, axis + 1, 1);
    if (!scope_ok(s)) return poison;
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, spread->rank, spread->shape);
    shape[axis + 1] = times;
    spread = lw_broadcast_to(s, spread, spread->rank, shape);
    shape_copy(shape, x->rank, x->shape);
    shape[axis] = dim_multiply(s, shape[axis], times);
    return unchanged(s, lw_reshape(s, spread, x->rank, shape));
}

/* The source moves on by one wherever a run ends. */
static lw_array *repeat_unevenly(lw_scope *s, lw_array *x, lw_array *counts, int64_t total,
                                 int axis) {
    lw_array *ends = lw_cumulative_sum(s, counts, 0, false);
    lw_array *steps = scatter(s, SCATTER_ADD, uniform(s, 0, LW_INT64, 1, &total), 0,
                              (dim_list){1, counts->shape}, (array_list){1, &ends}, lw_int(s, 1));
    return take(s, x, lw_cumulative_sum(s, steps, 0, false), axis);
}

/* The sum of known counts, which are checked on the way. This works outside any trace. */
static int64_t total_of(lw_scope *s, lw_array *counts) {
    lw_array *wide = host_array(s, LW_INT64, counts->rank, counts->shape);
    int64_t total = 0, size = array_size(counts);
    if (size > 0) cpu_copy(s, on_host(s, counts), wide);
    for (int64_t i = 0; i < size && scope_ok(s); i++) {
        int64_t count = ((const int64_t *)wide->data)[i];
        if (count < 0 || !checked_add(total, count, &total))
            scope_fail(s, LW_ERROR_VALUE, "repeat: a count of %" PRId64 " is negative or too large",
                       count);
    }
    return total;
}

lw_array *lw_repeat(lw_scope *s, lw_array *x, lw_array *repeats, int axis) {
    if (!check_operands(s, "repeat", x, repeats, &axis)) return poison;
    if (is_symbolic_literal(repeats)) return repeat_evenly(s, x, repeats->literal_size, axis);
    if (!dtype_check(s, "repeat", repeats->dtype, KINDS_INTEGER) ||
        !require_known(s, "repeat", repeats, "Use counts that are the same for every item"))
        return poison;
    bool is_even = array_size(repeats) == 1;
    if (repeats->rank > 1 ||
        (!is_even && !require(s, "repeat", repeats->shape[0], DIM_EQUAL, x->shape[axis])))
        scope_fail(s, LW_ERROR_VALUE,
                   "repeat: needs one count, or one for each of %s elements, but their shape is %s",
                   dim_phrase(x->shape[axis]).chars, array_shape_phrase(repeats).chars);
    int64_t total = total_of(s, repeats);
    if (!scope_ok(s)) return poison;
    return is_even ? repeat_evenly(s, x, total, axis)
                   : repeat_unevenly(s, x, lw_astype(s, repeats, LW_INT64), total, axis);
}
