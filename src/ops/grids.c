/* Composites that repeat arrays to fill a larger shape. */
#include "ops/unchanged.h"

static void widen(lw_scope *s, const char *operation, int *rank, lw_dim *shape, int other_rank,
                  const lw_dim *other) {
    lw_dim before[LW_MAX_RANK];
    int rank_before = *rank;
    shape_copy(before, rank_before, shape);
    if (!broadcast_into(s, operation, rank, shape, other_rank, other))
        scope_fail(
            s, LW_ERROR_VALUE,
            "%s: shapes %s and %s do not broadcast; from the right, sizes must be equal or 1",
            operation, shape_phrase(rank_before, before).chars,
            shape_phrase(other_rank, other).chars);
}

int lw_broadcast_shapes(lw_scope *s, int a_rank, const lw_dim *a, int b_rank, const lw_dim *b,
                        lw_dim *result) {
    if (!result) scope_fail(s, LW_ERROR_VALUE, "broadcast_shapes: the result is NULL");
    if (!shape_check(s, "broadcast_shapes", a_rank, a) ||
        !shape_check(s, "broadcast_shapes", b_rank, b))
        return 0;
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, a_rank, a);
    widen(s, "broadcast_shapes", &a_rank, shape, b_rank, b);
    if (!scope_ok(s)) return 0;
    shape_copy(result, a_rank, shape);
    return a_rank;
}

static bool lists_check(lw_scope *s, const char *operation, int count, lw_array *const *arrays,
                        lw_array **results) {
    if (count < 0 || (count > 0 && !results))
        scope_fail(s, LW_ERROR_VALUE, "%s: there is no room for %d results", operation, count);
    return arrays_check(s, operation, count, arrays);
}

void lw_broadcast_arrays(lw_scope *s, int count, lw_array *const *arrays, lw_array **results) {
    lw_dim shape[LW_MAX_RANK];
    int rank = 0;
    lists_check(s, "broadcast_arrays", count, arrays, results);
    for (int i = 0; i < count && scope_ok(s); i++)
        widen(s, "broadcast_arrays", &rank, shape, arrays[i]->rank, arrays[i]->shape);
    for (int i = 0; results && i < count; i++)
        results[i] = scope_ok(s) ? lw_broadcast_to(s, arrays[i], rank, shape) : poison;
}

void lw_meshgrid(lw_scope *s, int count, lw_array *const *vectors, bool cartesian,
                 lw_array **results) {
    if (lists_check(s, "meshgrid", count, vectors, results)) rank_check(s, "meshgrid", count);
    lw_array *lines[LW_MAX_RANK];
    for (int i = 0; i < count && scope_ok(s); i++) {
        if (vectors[i]->rank != 1)
            scope_fail(s, LW_ERROR_VALUE, "meshgrid: array %d has shape %s, but must be a vector",
                       i, array_shape_phrase(vectors[i]).chars);
        int axis = cartesian && count > 1 && i < 2 ? 1 - i : i;
        lines[i] = insert_axes(s, unchanged(s, vectors[i]), 1, count - 1 - axis);
        lines[i] = insert_axes(s, lines[i], 0, axis);
    }
    lw_broadcast_arrays(s, count, lines, results);
}

static lw_array *tile_axis(lw_scope *s, lw_array *x, int axis, lw_dim repetitions) {
    lw_array *once = insert_axes(s, x, axis, 1);
    if (!scope_ok(s)) return poison;
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, once->rank, once->shape);
    shape[axis] = repetitions;
    lw_array *repeated = lw_broadcast_to(s, once, once->rank, shape);
    shape_copy(shape, x->rank, x->shape);
    shape[axis] = dim_multiply(s, shape[axis], repetitions);
    return lw_reshape(s, repeated, x->rank, shape);
}

/* Inner axes go first, so that the largest copies are of the longest runs. */
lw_array *lw_tile(lw_scope *s, lw_array *x, int count, const lw_dim *repetitions) {
    if (!array_check(s, "tile", x) || !shape_check(s, "tile", count, repetitions)) return poison;
    if (count > x->rank) x = insert_axes(s, x, 0, count - x->rank);
    if (!scope_ok(s)) return poison;
    int first = x->rank - count;
    /* With an axis emptied beforehand, the others cost nothing. */
    for (int i = 0; i < count; i++)
        if (repetitions[i] == 0) x = slice_axis(s, x, first + i, 0, 0, 1);
    for (int i = count - 1; i >= 0; i--)
        if (repetitions[i] != 1) x = tile_axis(s, x, first + i, repetitions[i]);
    return unchanged(s, x);
}
