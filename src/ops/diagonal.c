#include "ops/diagonal.h"

#include "base/checked.h"
#include "lanewise/extras.h"

/* No axis is longer, and sums of this and a size fit. */
#define FARTHEST_OFFSET (INT64_C(1) << 62)

static void diagonal_shape(lw_scope *s, call *c) {
    const lw_dim *matrix = core_shape(c, 0);
    if (!require(s, "diagonal", matrix[0], DIM_EQUAL, matrix[1]))
        scope_fail(s, LW_ERROR_VALUE, "diagonal: the matrices of shape %s are not square",
                   array_shape_phrase(c->operands[0]).chars);
    declare_result(s, c, 0, c->operands[0]->dtype, 1, matrix);
}

static bool diagonal_view(const call *c, const lw_array *x, lw_array *result) {
    int axis = c->batch_rank;
    result->strides[axis] = x->strides[axis] + x->strides[axis + 1];
    return true;
}

/* Square matrices whose column j holds element j of a vector, on the diagonal at `offset`. */
static lw_array *spread_on_diagonal(lw_scope *s, lw_array *vectors, lw_dim offset) {
    if (!scope_ok(s)) return poison;
    lw_dim size = vectors->shape[vectors->rank - 1];
    return lw_where(s, lw_eye(s, LW_BOOL, size, size, offset),
                    insert_axes(s, vectors, vectors->rank - 1, 1), lw_bool(s, false));
}

static void diagonal_transpose(lw_scope *s, const call *c, lw_array *const *result_cotangents,
                               lw_array **cotangents) {
    (void)c;
    cotangents[0] = spread_on_diagonal(s, result_cotangents[0], 0);
}

const primitive diagonal_primitive = {
    .name = "diagonal",
    .operand_count = 1,
    .result_count = 1,
    .core_rank = 2,
    .shape = diagonal_shape,
    .precision = PRECISION_WIDEST,
    .view = diagonal_view,
    .jvp = linear_jvp,
    .transpose = diagonal_transpose,
};

lw_array *diagonal_of(lw_scope *s, lw_array *x, lw_dim offset, int row_axis, int column_axis) {
    x = lw_moveaxis(s, x, 2, (int[]){row_axis, column_axis}, (int[]){-2, -1});
    if (!scope_ok(s)) return poison;
    if (!dim_is_symbolic(offset)) offset = clamp(offset, -FARTHEST_OFFSET, FARTHEST_OFFSET);
    const lw_dim *matrix = x->shape + x->rank - 2;
    lw_dim row = dim_min(s, dim_max(s, dim_multiply(s, offset, -1), 0), matrix[0]);
    lw_dim column = dim_min(s, dim_max(s, offset, 0), matrix[1]);
    lw_dim length = dim_min(s, dim_subtract(s, matrix[0], row), dim_subtract(s, matrix[1], column));
    lw_array *rows = slice_axis(s, x, x->rank - 2, row, length, 1);
    lw_array *square = slice_axis(s, rows, x->rank - 1, column, length, 1);
    return apply(s, &diagonal_primitive, NULL, &square);
}

lw_array *lw_diag(lw_scope *s, lw_array *x, lw_dim offset) {
    if (array_check(s, "diag", x) && x->rank != 1 && x->rank != 2)
        scope_fail(s, LW_ERROR_VALUE,
                   "diag: needs a vector or a matrix, but the shape is %s; for a batch, use vmap",
                   array_shape_phrase(x).chars);
    if (!scope_ok(s)) return poison;
    if (x->rank == 2) return diagonal_of(s, x, offset, 0, 1);
    if (!dim_is_symbolic(offset)) offset = clamp(offset, -FARTHEST_OFFSET, FARTHEST_OFFSET);
    lw_dim before = dim_max(s, offset, 0), after = dim_max(s, dim_multiply(s, offset, -1), 0);
    return spread_on_diagonal(s, lw_pad(s, x, 1, &before, &after, LW_PAD_CONSTANT, NULL), offset);
}

lw_array *lw_trace(lw_scope *s, lw_array *x, lw_dim offset, int row_axis, int column_axis) {
    if (!array_check(s, "trace", x)) return poison;
    axes_resolve(s, "trace", 2, (int[]){row_axis, column_axis}, x->rank);
    return lw_sum(s, diagonal_of(s, x, offset, row_axis, column_axis), 1, &(int){-1}, false);
}
