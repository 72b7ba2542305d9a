#include "linalg/system.h"

bool matrix_check(lw_scope *s, const char *operation, const lw_array *a) {
    if (array_check(s, operation, a) && a->rank < 2)
        scope_fail(s, LW_ERROR_VALUE, "%s: needs at least 2 axes, but the shape is %s", operation,
                   array_shape_phrase(a).chars);
    return scope_ok(s);
}

bool square_check(lw_scope *s, const char *operation, const lw_array *a) {
    if (matrix_check(s, operation, a) &&
        !require(s, operation, a->shape[a->rank - 2], DIM_EQUAL, a->shape[a->rank - 1]))
        scope_fail(s, LW_ERROR_VALUE, "%s: the last two axes must be square, but the shape is %s",
                   operation, array_shape_phrase(a).chars);
    return scope_ok(s);
}

lw_array *in_working_dtype(lw_scope *s, const char *operation, lw_array *x) {
    if (!array_check(s, operation, x)) return poison;
    return promote(s, operation, x, dtype_computed(dtype_inexact(x->dtype)));
}

static bool batches_broadcast(lw_scope *s, const char *operation, const lw_array *a,
                              const lw_array *b) {
    int rank = a->rank - 2;
    lw_dim batch[LW_MAX_RANK];
    shape_copy(batch, rank, a->shape);
    return b->rank <= 2 || broadcast_into(s, operation, &rank, batch, b->rank - 2, b->shape);
}

linear_system system_of(lw_scope *s, const char *operation, lw_array *a, lw_array *b) {
    linear_system failed = {poison, poison, false};
    if (!matrix_check(s, operation, a) || !array_check(s, operation, b)) return failed;
    bool is_vector = b->rank == 1;
    if (b->rank == 0 || !require(s, operation, a->shape[a->rank - 2], DIM_EQUAL,
                                 b->shape[is_vector ? 0 : b->rank - 2]))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: shapes %s and %s do not fit: the right-hand side must have as many rows as "
                   "the matrix%s",
                   operation, array_shape_phrase(a).chars, array_shape_phrase(b).chars,
                   b->rank > 1 ? "; give a batch of vectors a last axis of size 1" : "");
    else if (!batches_broadcast(s, operation, a, b))
        scope_fail(s, LW_ERROR_VALUE, "%s: the leading axes of shapes %s and %s do not broadcast",
                   operation, array_shape_phrase(a).chars, array_shape_phrase(b).chars);
    if (!scope_ok(s)) return failed;
    lw_dtype dtype = dtype_computed(dtype_inexact(common_dtype(2, (lw_array *[]){a, b})));
    b = promote(s, operation, b, dtype);
    return (linear_system){promote(s, operation, a, dtype), is_vector ? insert_axes(s, b, 1, 1) : b,
                           is_vector};
}

lw_array *system_result(lw_scope *s, linear_system system, lw_array *x) {
    return system.is_vector ? lw_squeeze(s, x, 1, (int[]){-1}) : x;
}
