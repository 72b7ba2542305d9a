#include "train/gradients.h"

#include "ops/gather.h"

static void check_indices(lw_scope *s, const char *operation, lw_gradient g) {
    if (!array_check(s, operation, g.indices)) return;
    if (!dtype_is(g.indices->dtype, KINDS_INTEGER))
        scope_fail(s, LW_ERROR_TYPE,
                   "%s: the indices of a row-sparse gradient must be integers, not %s", operation,
                   lw_dtype_name(g.indices->dtype));
    if (g.values->rank < g.indices->rank ||
        !require_equal(s, operation, g.indices->rank, g.indices->shape, g.values->shape))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: a row-sparse gradient needs one row for each index, but its indices have "
                   "shape %s and its rows %s",
                   operation, array_shape_phrase(g.indices).chars,
                   array_shape_phrase(g.values).chars);
}

bool gradients_check(lw_scope *s, const char *operation, int count, const lw_gradient *gradients) {
    if (count < 0 || (count > 0 && !gradients)) {
        scope_fail(s, LW_ERROR_VALUE, "%s: a list is NULL, or its length is negative", operation);
        return false;
    }
    for (const lw_gradient *g = gradients; g < gradients + count && scope_ok(s); g++)
        if (g->values && array_check(s, operation, g->values) &&
            dtype_check(s, operation, g->values->dtype, KINDS_NUMBER) && g->indices)
            check_indices(s, operation, *g);
    return scope_ok(s);
}

bool gradient_check_shape(lw_scope *s, const char *operation, int position, lw_gradient g,
                          const lw_array *like) {
    int skipped = g.indices ? g.indices->rank : 0, row_rank = like->rank - (g.indices != NULL);
    if (g.values->rank - skipped != row_rank ||
        !require_equal(s, operation, row_rank, g.values->shape + skipped,
                       like->shape + like->rank - row_rank))
        scope_fail(s, LW_ERROR_VALUE, "%s: leaf %d has shape %s, which does not match %s %s",
                   operation, position, array_shape_phrase(like).chars,
                   g.indices ? "rows of shape" : "the shape",
                   shape_phrase(g.values->rank - skipped, g.values->shape + skipped).chars);
    return scope_ok(s);
}

array_list gradients_list(lw_scope *s, int count, const lw_gradient *gradients) {
    array_list list = list_new(s, 2 * (int64_t)count);
    for (int i = 0; i < list.count; i += 2) {
        list.items[i] = gradients[i / 2].values;
        list.items[i + 1] = list.items[i] ? gradients[i / 2].indices : NULL;
    }
    return list;
}

lw_gradient gradient_as_list(lw_scope *s, lw_gradient g) {
    int row_rank = g.values->rank - g.indices->rank;
    if (!scope_ok(s) || !rank_check(s, "RowSparse", row_rank + 1))
        return (lw_gradient){poison, poison};
    lw_dim shape[LW_MAX_RANK] = {shape_size(s, g.indices->rank, g.indices->shape)};
    shape_copy(shape + 1, row_rank, g.values->shape + g.indices->rank);
    return (lw_gradient){lw_reshape(s, g.values, row_rank + 1, shape), flattened(s, g.indices)};
}

lw_gradient gradient_for_table(lw_scope *s, const char *operation, lw_gradient g,
                               const lw_array *table) {
    g = gradient_as_list(s, g);
    if (!scope_ok(s)) return g;
    lw_array *given = checked_indices(s, operation, g.indices, 0, table->shape[0], 1);
    lw_array *from_end = lw_add(s, given, size_value(s, table->shape[0], LW_INT64));
    g.indices = lw_where(s, lw_less(s, given, lw_int(s, 0)), from_end, given);
    return g;
}

/* Equal indices have the same first position in sorted order, so no shape depends on the data. */
lw_array *sum_repeated_rows(lw_scope *s, lw_gradient g, lw_array **places) {
    lw_array *firsts = lw_searchsorted(s, lw_sort(s, g.indices, 0, false), g.indices, false);
    if (places) *places = firsts;
    return scatter(s, SCATTER_ADD, zeros_view(s, g.values), g.values->rank - 1,
                   (dim_list){1, firsts->shape}, LIST_OF(firsts), g.values);
}
