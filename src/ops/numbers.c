/* Composites that look at the kind of each number. */
#include <math.h>

#include "lanewise/extras.h"
#include "ops/complex.h"
#include "ops/unchanged.h"

lw_array *lw_angle(lw_scope *s, lw_array *x) {
    return array_check(s, "angle", x) ? lw_atan2(s, lw_imag(s, x), lw_real(s, x)) : poison;
}

/* The finite neighbour of an infinity. */
static lw_array *nearest_finite(lw_scope *s, double infinity, lw_dtype dtype) {
    return lw_nextafter(s, lw_astype(s, lw_float(s, infinity), dtype), lw_int(s, 0));
}

static lw_array *made_finite(lw_scope *s, lw_array *x, lw_array *nan, lw_array *above,
                             lw_array *below) {
    lw_dtype dtype = x->dtype;
    nan = lw_astype(s, nan ? nan : lw_int(s, 0), dtype);
    above = above ? lw_astype(s, above, dtype) : nearest_finite(s, INFINITY, dtype);
    below = below ? lw_astype(s, below, dtype) : nearest_finite(s, -INFINITY, dtype);
    lw_array *result = lw_where(s, lw_isnan(s, x), nan, x);
    result = lw_where(s, lw_equal(s, x, lw_float(s, INFINITY)), above, result);
    return lw_where(s, lw_equal(s, x, lw_float(s, -INFINITY)), below, result);
}

lw_array *lw_nan_to_num(lw_scope *s, lw_array *x, lw_array *nan, lw_array *positive_infinity,
                        lw_array *negative_infinity) {
    if (!array_check(s, "nan_to_num", x)) return poison;
    if (dtype_is(x->dtype, KINDS_EXACT)) return unchanged(s, x);
    lw_array *real = made_finite(s, lw_real(s, x), nan, positive_infinity, negative_infinity);
    if (!dtype_is(x->dtype, KIND_COMPLEX)) return real;
    return make_complex(s, real,
                        made_finite(s, lw_imag(s, x), nan, positive_infinity, negative_infinity));
}

lw_array *lw_allclose(lw_scope *s, lw_array *x, lw_array *y, double rtol, double atol,
                      bool equal_nan) {
    lw_array *operands[] = {x, y};
    if (!arrays_check(s, "allclose", 2, operands)) return poison;
    int rank = x->rank;
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, rank, x->shape);
    if (!broadcast_into(s, "allclose", &rank, shape, y->rank, y->shape))
        scope_fail(s, LW_ERROR_VALUE,
                   "allclose: shapes %s and %s do not broadcast; from the right, sizes must be "
                   "equal or 1",
                   array_shape_phrase(x).chars, array_shape_phrase(y).chars);
    lw_dtype dtype = dtype_inexact(common_dtype(2, operands));
    x = lw_astype(s, lw_astype(s, x, dtype), dtype_computed(dtype));
    y = lw_astype(s, lw_astype(s, y, dtype), dtype_computed(dtype));
    lw_array *limit = lw_add(s, lw_float(s, atol), lw_multiply(s, lw_float(s, rtol), lw_abs(s, y)));
    lw_array *near = lw_less_equal(s, lw_abs(s, lw_subtract(s, x, y)), limit);
    near = lw_logical_or(s, lw_logical_and(s, near, lw_isfinite(s, y)), lw_equal(s, x, y));
    if (equal_nan) near = lw_logical_or(s, near, lw_logical_and(s, lw_isnan(s, x), lw_isnan(s, y)));
    return lw_all(s, near, LW_ALL_AXES, NULL, false);
}
