/* Comparisons and tests. */
#include <math.h>

#include "ops/elementwise.h"
#include "ops/literal.h"

/* For integers that no integer dtype holds together: a signed one and a uint64, or a literal beyond
 * its partner's range. Where the signs differ they decide, and elsewhere the bits do. */
static lw_array *compare_by_sign(lw_scope *s, const primitive *p, lw_array *x, lw_array *y) {
    lw_array *x_is_natural = lw_greater_equal(s, x, lw_bool(s, false));
    lw_array *y_is_natural = lw_greater_equal(s, y, lw_bool(s, false));
    return lw_where(s, lw_equal(s, x_is_natural, y_is_natural),
                    binary(s, p, lw_astype(s, x, LW_UINT64), lw_astype(s, y, LW_UINT64)),
                    binary(s, p, x_is_natural, y_is_natural));
}

/* Beside an exact dtype, a long integer is as good as infinite, and a traced one may not fit. */
static lw_array *comparable(lw_scope *s, lw_array *x, const lw_array *other) {
    if (!dtype_is(other->dtype, KINDS_EXACT)) return x;
    if (is_traced_number(x)) return lw_astype(s, x, x->dtype);
    if (!x->is_long_integer) return x;
    return lw_float(s, copysign(INFINITY, *(const double *)x->data));
}

/* Integers are compared exactly, whatever their dtypes. */
static lw_array *compare(lw_scope *s, const primitive *p, lw_array *x, lw_array *y) {
    lw_array *operands[] = {x, y};
    if (!arrays_check(s, p->name, 2, operands)) return poison;
    x = operands[0] = comparable(s, x, y);
    y = operands[1] = comparable(s, y, x);
    lw_dtype dtype = common_dtype(2, operands);
    bool held = dtype_is(dtype, KINDS_INTEGER) && fits_dtype(x, dtype) && fits_dtype(y, dtype);
    bool integers = dtype_is(x->dtype, KINDS_INTEGER) && dtype_is(y->dtype, KINDS_INTEGER);
    return integers && !held ? compare_by_sign(s, p, x, y) : binary(s, p, x, y);
}

const primitive equal_primitive = {ELEMENTWISE("equal", 2, OP_EQUAL, KINDS_ALL, GIVES_BOOL)};
lw_array *lw_equal(lw_scope *s, lw_array *x, lw_array *y) {
    return compare(s, &equal_primitive, x, y);
}

const primitive not_equal_primitive = {
    ELEMENTWISE("not_equal", 2, OP_NOT_EQUAL, KINDS_ALL, GIVES_BOOL)};
lw_array *lw_not_equal(lw_scope *s, lw_array *x, lw_array *y) {
    return compare(s, &not_equal_primitive, x, y);
}

const primitive less_primitive = {ELEMENTWISE("less", 2, OP_LESS, KINDS_ORDERED, GIVES_BOOL)};
lw_array *lw_less(lw_scope *s, lw_array *x, lw_array *y) {
    return compare(s, &less_primitive, x, y);
}

const primitive less_equal_primitive = {
    ELEMENTWISE("less_equal", 2, OP_LESS_EQUAL, KINDS_ORDERED, GIVES_BOOL)};
lw_array *lw_less_equal(lw_scope *s, lw_array *x, lw_array *y) {
    return compare(s, &less_equal_primitive, x, y);
}

lw_array *lw_greater(lw_scope *s, lw_array *x, lw_array *y) { return lw_less(s, y, x); }
lw_array *lw_greater_equal(lw_scope *s, lw_array *x, lw_array *y) { return lw_less_equal(s, y, x); }

const primitive isnan_primitive = {ELEMENTWISE("isnan", 1, OP_ISNAN, KINDS_INEXACT, GIVES_BOOL)};
lw_array *lw_isnan(lw_scope *s, lw_array *x) { return unary(s, &isnan_primitive, x); }

const primitive isinf_primitive = {ELEMENTWISE("isinf", 1, OP_ISINF, KINDS_INEXACT, GIVES_BOOL)};
lw_array *lw_isinf(lw_scope *s, lw_array *x) { return unary(s, &isinf_primitive, x); }

const primitive isfinite_primitive = {
    ELEMENTWISE("isfinite", 1, OP_ISFINITE, KINDS_INEXACT, GIVES_BOOL)};
lw_array *lw_isfinite(lw_scope *s, lw_array *x) { return unary(s, &isfinite_primitive, x); }

const primitive signbit_primitive = {ELEMENTWISE("signbit", 1, OP_SIGNBIT, KIND_FLOAT, GIVES_BOOL)};
lw_array *lw_signbit(lw_scope *s, lw_array *x) { return unary(s, &signbit_primitive, x); }
