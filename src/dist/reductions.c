/* The collectives that are composites of sums and gathers. */
#include <math.h>

#include "dist/collective.h"
#include "lanewise/derivatives.h"
#include "lanewise/devices.h"
#include "lanewise/symbolic.h"
#include "ops/gather.h"
#include "ops/unchanged.h"

/* All ranks' arrays on a new first axis. MPI's own MPI_MAX may drop a NaN, and has no derivative.
 */
static lw_array *stacked(lw_scope *s, const char *operation, lw_array *x) {
    lw_dim size = place_in_job(s, operation).size;
    dtype_check(s, operation, x->dtype, KINDS_ORDERED);
    return join_shares(s, operation, insert_axes(s, x, 0, 1), 0, uniform(s, 1, LW_INT64, 1, &size),
                       size);
}

lw_array *lw_dist_all_reduce(lw_scope *s, lw_array *x, lw_dist_reduction reduction) {
    if (!array_check(s, "all_reduce", x)) return poison;
    x = lw_astype(s, x, x->dtype);
    switch (reduction) {
    case LW_DIST_SUM: return sum_over_ranks(s, "all_reduce", x);
    case LW_DIST_MEAN: return mean_over_ranks(s, "all_reduce (mean)", x);
    case LW_DIST_MIN: return lw_min(s, stacked(s, "all_reduce (min)", x), 1, (int[]){0}, false);
    case LW_DIST_MAX: return lw_max(s, stacked(s, "all_reduce (max)", x), 1, (int[]){0}, false);
    }
    scope_fail(s, LW_ERROR_VALUE, "all_reduce: there is no reduction %d", (int)reduction);
    return poison;
}

/* The ranks' agreement on a call is all that it takes. */
void lw_dist_barrier(lw_scope *s) {
    weighted_sums(s, "barrier", lw_ones(s, LW_FLOAT64, 0, NULL), empty_list);
}

/* Averages */

static const char averaging[] = "average_gradients";

/* This rank's part of the total weight. The ranks check the weights together, and so fail together.
 */
static lw_array *fraction_of(lw_scope *s, lw_array *weight) {
    int64_t size = place_in_job(s, averaging).size;
    if (!weight) return lw_full(s, LW_FLOAT64, 0, NULL, lw_float(s, 1.0 / (double)size));
    if (array_check(s, averaging, weight) &&
        dtype_check(s, "average_gradients: the weight", weight->dtype, KINDS_ORDERED) &&
        weight->rank != 0)
        scope_fail(s, LW_ERROR_VALUE, "%s: the weight must be a scalar, but its shape is %s",
                   averaging, array_shape_phrase(weight).chars);
    weight = lw_to_device(s, lw_astype(s, lw_stop_gradient(s, weight), LW_FLOAT64), "cpu");
    lw_array *zero = lw_int(s, 0);
    lw_array *valid = lw_where(s, lw_less(s, weight, zero), lw_float(s, NAN), weight);
    lw_array *total = sum_over_ranks(s, "average_gradients (its weight)", valid);
    lw_check(s, lw_isfinite(s, total), "average_gradients: a weight is negative or not finite");
    return lw_where(s, lw_equal(s, total, zero), lw_float(s, 1.0 / (double)size),
                    lw_divide(s, weight, total));
}

/* One call has one device, so each device's gradients are summed apart. */
static array_list average_by_device(lw_scope *s, array_list gradients, lw_array *fraction) {
    array_list averages = list_new(s, gradients.count);
    bool *is_there = scope_allocate(s, gradients.count, sizeof *is_there);
    for (int first = 0; first < averages.count && scope_ok(s); first++) {
        if (averages.items[first]) continue;
        for (int i = 0; i < gradients.count; i++)
            is_there[i] = gradients.items[i]->device == gradients.items[first]->device;
        array_list sums = weighted_sums(s, averaging, fraction, list_pick(s, gradients, is_there));
        for (int i = first, next = 0; next < sums.count; i++)
            if (is_there[i]) averages.items[i] = sums.items[next++];
    }
    return averages;
}

void lw_dist_average_gradients(lw_scope *s, int count, lw_array *const *gradients, lw_array *weight,
                               lw_array **averages) {
    if (count > 0 && !averages) {
        scope_fail(s, LW_ERROR_VALUE, "%s: the list of results is NULL", averaging);
        return;
    }
    array_list given =
        arrays_check(s, averaging, count, gradients) ? list_new(s, count) : empty_list;
    for (int i = 0; i < given.count; i++) {
        dtype_check(s, averaging, gradients[i]->dtype, KINDS_INEXACT);
        given.items[i] = lw_astype(s, gradients[i], gradients[i]->dtype);
    }
    lw_array *fraction = fraction_of(s, weight);
    bool is_one_rank = place_in_job(s, averaging).size == 1;
    for (int i = 0; is_one_rank && i < given.count; i++)
        given.items[i] = unchanged(s, given.items[i]);
    list_store(s, is_one_rank ? given : average_by_device(s, given, fraction), averages);
    for (int i = 0; i < count && !scope_ok(s); i++) averages[i] = poison;
}

/* The rows with one axis in place of those that they share with the indices. */
static lw_array *listed_rows(lw_scope *s, const lw_array *indices, lw_array *rows) {
    bool fits = indices->rank <= rows->rank &&
                require_equal(s, averaging, indices->rank, indices->shape, rows->shape);
    if (!fits) {
        scope_fail(s, LW_ERROR_VALUE, "%s: rows of shape %s do not go with indices of shape %s",
                   averaging, array_shape_phrase(rows).chars, array_shape_phrase(indices).chars);
        return poison;
    }
    lw_dim shape[LW_MAX_RANK + 1] = {shape_size(s, indices->rank, indices->shape)};
    shape_copy(shape + 1, rows->rank - indices->rank, rows->shape + indices->rank);
    return lw_reshape(s, rows, 1 + rows->rank - indices->rank, shape);
}

void lw_dist_average_rows(lw_scope *s, lw_array **indices, lw_array **rows, lw_array *weight) {
    if (!indices || !rows) {
        scope_fail(s, LW_ERROR_VALUE, "%s: the place of the indices or the rows is NULL",
                   averaging);
        return;
    }
    if (!arrays_check(s, averaging, 2, (lw_array *[]){*indices, *rows}) ||
        !dtype_check(s, "average_gradients: the indices", (*indices)->dtype, KINDS_INTEGER) ||
        !dtype_check(s, averaging, (*rows)->dtype, KINDS_INEXACT)) {
        *indices = *rows = poison;
        return;
    }
    lw_array *listed = listed_rows(s, *indices, *rows);
    lw_array *own = lw_astype(s, flattened(s, *indices), LW_INT64);
    lw_array *fraction = fraction_of(s, weight);
    if (place_in_job(s, averaging).size > 1)
        listed = lw_astype(s, weighted(s, fraction, listed), listed->dtype);
    lw_dim total;
    lw_array *lengths = gather_lengths(s, averaging, scope_ok(s) ? own->shape[0] : 0, &total);
    *indices = join_shares(s, "average_gradients (indices)", own, 0, lengths, total);
    *rows = join_shares(s, "average_gradients (rows)", listed, 0, lengths, total);
}
