/* Holding an array between bounds, in its own dtype. */
#include "ops/literal.h"
#include "ops/unchanged.h"

typedef enum { LOWER, UPPER } side;

static lw_array *end_of_range(lw_scope *s, lw_dtype dtype, side which) {
    uint64_t highest = highest_integer(dtype);
    lw_array *end =
        which == LOWER ? lw_int(s, lowest_integer(dtype)) : array_literal(s, LW_UINT64, &highest);
    return lw_astype(s, end, dtype);
}

/* The same bound for bools or integers. A float is rounded inward, and NaN bounds nothing. */
static lw_array *exact_bound(lw_scope *s, lw_array *bound, lw_dtype dtype, side which) {
    if (dtype_is(bound->dtype, KIND_FLOAT)) {
        lw_array *whole = which == LOWER ? lw_ceil(s, bound) : lw_floor(s, bound);
        whole = lw_astype(s, whole, dtype == LW_BOOL ? LW_INT8 : dtype);
        bound = lw_where(s, lw_isnan(s, bound), end_of_range(s, dtype, which), whole);
    }
    if (bound->value) bound = lw_astype(s, bound, bound->dtype); /* not a literal */
    lw_array *result = lw_astype(s, bound, dtype);
    bool fits = bound->is_literal ? dtype != LW_BOOL && fits_dtype(bound, dtype)
                                  : dtype_promote(bound->dtype, dtype) == dtype;
    if (fits) return result;
    lw_array *lowest = end_of_range(s, dtype, LOWER), *highest = end_of_range(s, dtype, UPPER);
    result = lw_where(s, lw_less(s, bound, lowest), lowest, result);
    return lw_where(s, lw_greater(s, bound, highest), highest, result);
}

lw_array *lw_clip(lw_scope *s, lw_array *x, lw_array *low, lw_array *high) {
    if (!array_check(s, "clip", x) || !dtype_check(s, "clip", x->dtype, KINDS_ORDERED))
        return poison;
    if (!low && !high) return unchanged(s, x);
    lw_dim shape[LW_MAX_RANK];
    int rank = x->rank;
    shape_copy(shape, rank, x->shape);
    lw_dtype dtype = x->dtype;
    for (side which = LOWER; which <= UPPER; which++) {
        lw_array *bound = which == LOWER ? low : high;
        if (!bound) continue;
        if (!array_check(s, "clip", bound) || !dtype_check(s, "clip", bound->dtype, KINDS_ORDERED))
            return poison;
        if (!broadcast_into(s, "clip", &rank, shape, bound->rank, bound->shape))
            scope_fail(s, LW_ERROR_VALUE, "clip: shape %s and a bound of shape %s do not broadcast",
                       array_shape_phrase(x).chars, array_shape_phrase(bound).chars);
        bound = dtype_is(dtype, KIND_FLOAT) ? lw_astype(s, bound, dtype)
                                            : exact_bound(s, bound, dtype, which);
        x = which == LOWER ? lw_maximum(s, x, bound) : lw_minimum(s, x, bound);
    }
    return x;
}
