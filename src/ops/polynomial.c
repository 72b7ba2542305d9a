/* Polynomials, with their coefficients on the last axis, highest power first. */
#include "lanewise/extras.h"
#include "ops/ops.h"
#include "ops/placement.h"
#include "ops/unchanged.h"

/* The size of the last axis, which is looped over and so cannot be symbolic. */
static int64_t term_count(lw_scope *s, const char *operation, const char *what, lw_array *x) {
    if (array_check(s, operation, x) && (x->rank == 0 || dim_is_symbolic(x->shape[x->rank - 1])))
        scope_fail(s, LW_ERROR_VALUE,
                   "%s: the %s need a last axis of known size, but their shape is %s", operation,
                   what, array_shape_phrase(x).chars);
    return scope_ok(s) ? x->shape[x->rank - 1] : 0;
}

/* p (x - r) is p shifted up by one power, less r p. */
lw_array *lw_poly(lw_scope *s, lw_array *roots) {
    int64_t count = term_count(s, "poly", "roots", roots);
    if (!scope_ok(s)) return poison;
    lw_dtype dtype = dtype_inexact(roots->dtype), working = dtype_computed(dtype);
    int last = roots->rank - 1;
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, last, roots->shape);
    shape[last] = 1;
    lw_array *zero = lw_zeros(s, working, last + 1, shape),
             *p = lw_ones(s, working, last + 1, shape);
    size_t mark = lw_scope_mark(s);
    for (int64_t i = 0; i < count && scope_ok(s); i++) {
        lw_array *scaled =
            lw_multiply(s, p, lw_astype(s, slice_axis(s, roots, last, i, 1, 1), working));
        p = lw_subtract(s, lw_concat(s, 2, (lw_array *[]){p, zero}, last),
                        lw_concat(s, 2, (lw_array *[]){zero, scaled}, last));
        lw_scope_rewind(s, mark, &p, 1);
        scope_poll(s);
    }
    return lw_astype(s, p, dtype);
}

/* By Horner's rule. */
lw_array *lw_polyval(lw_scope *s, lw_array *coefficients, lw_array *x) {
    int64_t count = term_count(s, "polyval", "coefficients", coefficients);
    if (!array_check(s, "polyval", x)) return poison;
    int rank = x->rank;
    lw_dim shape[LW_MAX_RANK];
    shape_copy(shape, rank, x->shape);
    if (!broadcast_into(s, "polyval", &rank, shape, coefficients->rank - 1, coefficients->shape))
        scope_fail(s, LW_ERROR_VALUE,
                   "polyval: points of shape %s do not broadcast with the leading axes of "
                   "coefficients of shape %s; for every polynomial at every point, insert axes",
                   array_shape_phrase(x).chars, array_shape_phrase(coefficients).chars);
    lw_dtype dtype = common_dtype(2, (lw_array *[]){coefficients, x});
    if (count == 0) return beside(s, lw_zeros(s, dtype, rank, shape), x->device ? x : coefficients);
    x = promote(s, "polyval", x, dtype_computed(dtype));
    coefficients = lw_astype(s, coefficients, dtype_computed(dtype));
    lw_array *value = lw_select(s, coefficients, -1, 0);
    size_t mark = lw_scope_mark(s);
    for (int64_t i = 1; i < count && scope_ok(s); i++) {
        value = lw_add(s, lw_multiply(s, value, x), lw_select(s, coefficients, -1, i));
        lw_scope_rewind(s, mark, &value, 1);
        scope_poll(s);
    }
    return unchanged(s, lw_astype(s, lw_broadcast_to(s, value, rank, shape), dtype));
}
