/* Sums of products over chosen axes, as matrix products. */
#include "lanewise/contractions.h"
#include "ops/unchanged.h"

/* Beyond this, a pairwise sum is faster than a product with one row and one column. */
enum { LONG_VECTOR = 256 };

static bool require_pair(lw_scope *s, const char *operation, const lw_array *a, int a_axis,
                         const lw_array *b, int b_axis) {
    if (scope_ok(s) && !require(s, operation, a->shape[a_axis], DIM_EQUAL, b->shape[b_axis]))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: axis %d of shape %s and axis %d of shape %s must have the same size",
                   operation, a_axis, array_shape_phrase(a).chars, b_axis,
                   array_shape_phrase(b).chars);
    return scope_ok(s);
}

/* `x` with its other axes merged into one and then the summed ones into another; a vector if there
 * are no others. The sizes of the others are appended to `shape`. */
static lw_array *as_rows(lw_scope *s, lw_array *x, int count, const int *axes, int *rank,
                         lw_dim *shape) {
    int last[LW_MAX_RANK], others = x->rank - count;
    for (int i = 0; i < count; i++) last[i] = others + i;
    x = lw_moveaxis(s, x, count, axes, last);
    if (!scope_ok(s)) return poison;
    shape_copy(shape + *rank, others, x->shape);
    *rank += others;
    lw_dim matrix[] = {shape_size(s, others, x->shape), shape_size(s, count, x->shape + others)};
    return others > 0 ? lw_reshape(s, x, 2, matrix) : lw_reshape(s, x, 1, matrix + 1);
}

lw_array *lw_tensordot(lw_scope *s, lw_array *a, lw_array *b, int axis_count, const int *a_axes,
                       const int *b_axes) {
    lw_array *operands[] = {a, b};
    if (!arrays_check(s, "tensordot", 2, operands)) return poison;
    if (axis_count < 0 || axis_count > a->rank || axis_count > b->rank) {
        scope_fail(s, LW_ERROR_VALUE, "tensordot: cannot sum over %d axes of shapes %s and %s",
                   axis_count, array_shape_phrase(a).chars, array_shape_phrase(b).chars);
        return poison;
    }
    int last[LW_MAX_RANK], first[LW_MAX_RANK];
    for (int i = 0; i < axis_count; i++) last[i] = i - axis_count, first[i] = i;
    if (!a_axes) a_axes = last;
    if (!b_axes) b_axes = first;
    axes_resolve(s, "tensordot", axis_count, a_axes, a->rank);
    axes_resolve(s, "tensordot", axis_count, b_axes, b->rank);
    for (int i = 0; i < axis_count; i++)
        require_pair(s, "tensordot", a, axis_resolve(s, "tensordot", a_axes[i], a->rank), b,
                     axis_resolve(s, "tensordot", b_axes[i], b->rank));
    if (!rank_check(s, "tensordot", a->rank + b->rank - 2 * axis_count)) return poison;

    lw_dtype dtype = common_dtype(2, operands);
    lw_dim shape[LW_MAX_RANK];
    int rank = 0;
    a = as_rows(s, promote(s, "tensordot", a, dtype), axis_count, a_axes, &rank, shape);
    b = as_rows(s, promote(s, "tensordot", b, dtype), axis_count, b_axes, &rank, shape);
    return lw_reshape(s, lw_matmul(s, a, move_axis(s, b, 0, b->rank - 1)), rank, shape);
}

lw_array *lw_vecdot(lw_scope *s, lw_array *a, lw_array *b, int axis) {
    lw_array *operands[] = {a, b};
    if (!arrays_check(s, "vecdot", 2, operands)) return poison;
    int a_axis = axis_resolve(s, "vecdot", axis, a->rank);
    int b_axis = axis_resolve(s, "vecdot", axis, b->rank);
    if (!require_pair(s, "vecdot", a, a_axis, b, b_axis)) return poison;
    a = conjugate(s, a);
    if (!scope_ok(s)) return poison;
    if (shape_equal(a->rank, a->shape, b->rank, b->shape) && a->shape[a_axis] > LONG_VECTOR) {
        lw_dtype dtype = common_dtype(2, operands);
        lw_array *terms = lw_multiply(s, lw_astype(s, a, dtype_computed(dtype)), b);
        return lw_astype(s, lw_sum(s, terms, 1, &axis, false), dtype);
    }

    a = move_axis(s, a, a_axis, a->rank - 1);
    b = move_axis(s, b, b_axis, b->rank - 1);
    if (!scope_ok(s)) return poison;
    lw_dim batch[LW_MAX_RANK];
    int batch_rank = a->rank - 1;
    shape_copy(batch, batch_rank, a->shape);
    if (!broadcast_into(s, "vecdot", &batch_rank, batch, b->rank - 1, b->shape))
        scope_fail(s, LW_ERROR_VALUE,
                   "vecdot: apart from axis %d, shapes %s and %s do not broadcast", axis,
                   array_shape_phrase(operands[0]).chars, array_shape_phrase(operands[1]).chars);
    lw_array *rows = insert_axes(s, a, a->rank - 1, 1), *columns = insert_axes(s, b, b->rank, 1);
    return lw_squeeze(s, lw_matmul(s, rows, columns), 2, (int[]){-2, -1});
}
