#include "ops/perturbation.h"

#include "lanewise/derivatives.h"
#include "ops/containment.h"
#include "ops/unchanged.h"

#include <float.h>
#include <math.h>

static const int down_columns[] = {-2};

lw_array *adjoint(lw_scope *s, lw_array *x) { return conjugate(s, lw_matrix_transpose(s, x)); }

lw_array *hermitian_part(lw_scope *s, lw_array *x) {
    return lw_multiply(s, lw_add(s, x, adjoint(s, x)), lw_float(s, 0.5));
}

lw_array *hermitian_read(lw_scope *s, lw_array *x, int64_t triangle) {
    x = lw_multiply(s, x, lw_float(s, 0.5)); /* first, so that nothing overflows */
    if (triangle == LW_LOWER_TRIANGLE) x = lw_add(s, lw_tril(s, x, 0), lw_tril(s, x, -1));
    if (triangle == LW_UPPER_TRIANGLE) x = lw_add(s, lw_triu(s, x, 0), lw_triu(s, x, 1));
    return lw_add(s, x, adjoint(s, x));
}

lw_array *as_row(lw_scope *s, lw_array *values) {
    return lw_expand_dims(s, values, 1, (int[]){-2});
}

lw_array *as_column(lw_scope *s, lw_array *values) {
    return lw_expand_dims(s, values, 1, (int[]){-1});
}

lw_array *column_products(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_sum(s, lw_multiply(s, conjugate(s, x), y), 1, down_columns, false);
}

double spacing_at_one(const lw_array *x) {
    return dtype_real_part(x->dtype) == LW_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
}

lw_array *column_maxima(lw_scope *s, lw_array *x) {
    if (!scope_ok(s)) return poison;
    if (dim_compare(s, 1, DIM_AT_MOST, x->shape[x->rank - 2]) != YES) {
        lw_array *zeros = lw_sum(s, slice_axis(s, x, x->rank - 2, 0, 0, 1), 1, down_columns, true);
        x = lw_concat(s, 2, (lw_array *[]){x, zeros}, -2);
    }
    return lw_max(s, x, 1, down_columns, true);
}

lw_array *largest_modulus(lw_scope *s, lw_array *x) {
    return column_maxima(s, lw_matrix_transpose(s, column_maxima(s, lw_abs(s, x))));
}

static lw_array *rounding_errors_of(lw_scope *s, lw_array *largest, lw_array *n) {
    lw_array *share = lw_multiply(s, n, lw_float(s, 8 * spacing_at_one(largest)));
    return lw_multiply(s, largest, lw_astype(s, share, largest->dtype));
}

lw_array *tie_width(lw_scope *s, lw_array *values, lw_array *n) {
    return rounding_errors_of(s, column_maxima(s, as_column(s, lw_abs(s, values))), n);
}

/* The divisor is replaced too, or else the derivative of the quotient would be 0 times infinity. */
static lw_array *reciprocal_where(lw_scope *s, lw_array *wanted, lw_array *x) {
    return lw_divide(s, lw_astype(s, wanted, x->dtype), lw_where(s, wanted, x, lw_int(s, 1)));
}

lw_array *reciprocal_beyond(lw_scope *s, lw_array *x, lw_array *width) {
    return reciprocal_where(s, lw_greater(s, lw_abs(s, x), width), x);
}

lw_array *reciprocal_gaps(lw_scope *s, lw_array *values, lw_array *width) {
    return reciprocal_beyond(s, lw_subtract(s, as_row(s, values), as_column(s, values)), width);
}

/* Clears all but the first true entry of each column. */
static lw_array *first_in_column(lw_scope *s, lw_array *marks) {
    if (!scope_ok(s)) return poison;
    lw_array *rows = iota(s, marks->shape[marks->rank - 2]);
    lw_array *countdown = as_column(s, lw_flip(s, rows, 1, (int[]){0}));
    lw_array *first = column_maxima(s, lw_where(s, marks, countdown, lw_int(s, 0)));
    return lw_logical_and(s, marks, lw_equal(s, countdown, first));
}

/* A column of NaN has no anchor. It is multiplied by 1, which keeps a zero cotangent zero. */
lw_array *with_standard_phases(lw_scope *s, lw_array *v) {
    size_t mark = lw_scope_mark(s);
    lw_array *moduli = lw_abs(s, lw_stop_gradient(s, v));
    lw_array *share = lw_float(s, 1 - sqrt(spacing_at_one(v)));
    lw_array *enough = lw_multiply(s, column_maxima(s, moduli), share);
    lw_array *anchors = first_in_column(s, lw_greater_equal(s, moduli, enough));
    lw_array *anchor = lw_sum(s, cleared(s, anchors, 0, v), 1, down_columns, true);
    lw_scope_rewind(s, mark, (lw_array *[]){anchors, anchor}, 2);
    anchor = lw_where(s, lw_equal(s, anchor, lw_int(s, 0)), lw_int(s, 1), anchor);
    lw_array *turned = lw_multiply(s, v, conjugate(s, lw_sign(s, anchor)));
    return dtype_is(v->dtype, KIND_COMPLEX) ? lw_where(s, anchors, lw_real(s, turned), turned)
                                            : turned;
}

/* Marks the component of each column that the kernel made real and positive. Turning the vector has
 * rounded the moduli that it compared, so the bound is a little lower here, but only a component
 * that is exactly real can pass. */
static lw_array *find_anchors(lw_scope *s, lw_array *v) {
    if (!scope_ok(s)) return poison;
    lw_array *share = lw_float(s, 1 - sqrt(spacing_at_one(v)) - 8 * spacing_at_one(v));
    lw_array *enough = lw_multiply(s, column_maxima(s, lw_abs(s, v)), share);
    lw_array *eligible = lw_logical_and(s, lw_greater(s, lw_real(s, v), enough),
                                        lw_equal(s, lw_imag(s, v), lw_int(s, 0)));
    return first_in_column(s, eligible);
}

/* The anchor stays real if z = i Im(dv[anchor]) / v[anchor]. */
lw_array *phase_drift(lw_scope *s, lw_array *v, lw_array *dv) {
    lw_array *weights = reciprocal_where(s, find_anchors(s, v), lw_real(s, v));
    lw_array *angles = column_products(s, weights, lw_imag(s, dv));
    return lw_multiply(s, as_row(s, angles), lw_complex(s, 0, 1));
}

lw_array *in_basis(lw_scope *s, lw_array *x, lw_array *q) {
    return full_matmul(s, adjoint(s, q), full_matmul(s, x, q));
}

lw_array *commutator(lw_scope *s, lw_array *x, lw_array *y) {
    return lw_subtract(s, full_matmul(s, x, y), full_matmul(s, y, x));
}

lw_array *skew_from_lower(lw_scope *s, lw_array *x) { return lw_subtract(s, x, adjoint(s, x)); }

lw_array *rounding_width(lw_scope *s, lw_array *t) {
    if (!scope_ok(s)) return poison;
    lw_array *n = size_value(s, t->shape[t->rank - 1], LW_FLOAT64);
    return rounding_errors_of(s, largest_modulus(s, t), n);
}

void remove_drift(lw_scope *s, lw_array *t, lw_array *q, lw_array *drift, lw_array **dt,
                  lw_array **dq) {
    lw_array *differences = lw_subtract(s, drift, lw_matrix_transpose(s, drift));
    *dt = lw_subtract(s, *dt, lw_multiply(s, t, differences));
    *dq = lw_subtract(s, *dq, lw_multiply(s, q, drift));
}
