/* Norms of vectors and of matrices. Where one has a kink because something is zero, its derivative
 * is taken to be zero. Until the end, the axes that are reduced stay, with size 1. */
#include <math.h>

#include "control/control.h"
#include "lanewise/derivatives.h"
#include "lanewise/extras.h"
#include "linalg/range.h"
#include "linalg/system.h"
#include "ops/containment.h"
#include "ops/status.h"
#include "ops/unchanged.h"

typedef struct {
    int count;
    int items[LW_MAX_RANK];
} axis_list;

static const axis_list rows_axis = {1, {-2}}, last_axis = {1, {-1}}, matrix_axes = {2, {-2, -1}};

static lw_array *total(lw_scope *s, lw_array *x, const axis_list *axes) {
    return lw_sum(s, x, axes->count, axes->items, true);
}

/* The largest or the smallest of some moduli, which is 0 or infinity if there are none. */
static lw_array *extreme(lw_scope *s, lw_array *moduli, bool largest, const axis_list *axes) {
    lw_dim before[LW_MAX_RANK] = {0}, after[LW_MAX_RANK] = {0};
    bool may_be_empty = false;
    for (int i = 0; i < axes->count && scope_ok(s); i++) {
        int axis = axes->items[i] + (axes->items[i] < 0 ? moduli->rank : 0);
        after[axis] = dim_compare(s, 1, DIM_AT_MOST, moduli->shape[axis]) != YES;
        may_be_empty |= after[axis];
    }
    if (may_be_empty)
        moduli = lw_pad(s, moduli, moduli->rank, before, after, LW_PAD_CONSTANT,
                        lw_float(s, largest ? 0 : INFINITY));
    return (largest ? lw_max : lw_min)(s, moduli, axes->count, axes->items, true);
}

static lw_array *is_zero(lw_scope *s, lw_array *x) { return lw_equal(s, x, lw_int(s, 0)); }

/* x^power for x >= 0, with a derivative of 0 at 0. */
static lw_array *raised(lw_scope *s, lw_array *x, double power) {
    lw_array *zero = is_zero(s, x), *base = lw_where(s, zero, lw_int(s, 1), x);
    lw_array *value = lw_pow(s, base, lw_float(s, power));
    return lw_where(s, zero, lw_float(s, power > 0 ? 0 : INFINITY), value);
}

/* A vector near an end of the range is scaled by a power of two, which is exact. The step is large
 * enough that the square of the least subnormal number is not lost. */
static array_list root_of_squares(lw_scope *s, array_list inputs, void *axes) {
    lw_array *x = first_of(inputs), *largest = extreme(s, lw_abs(s, x), true, axes);
    bool is_single = largest->dtype == LW_FLOAT32;
    double limit = is_single ? 0x1p40 : 0x1p400, step = is_single ? 0x1p80 : 0x1p600;
    lw_array *factor = range_factor(s, largest, limit, step);
    bool is_complex = dtype_is(x->dtype, KIND_COMPLEX);
    lw_array *squares = lw_square(s, lw_multiply(s, is_complex ? lw_real(s, x) : x, factor));
    if (is_complex)
        squares = lw_add(s, squares, lw_square(s, lw_multiply(s, lw_imag(s, x), factor)));
    return list_copy(s, LIST_OF(lw_divide(s, lw_sqrt(s, total(s, squares, axes)), factor)));
}

static lw_array *euclidean_norm(lw_scope *s, lw_array *x, const axis_list *axes);

/* d|x| = Re <x / |x|, dx>. Going back through the scaling instead could overflow. */
static array_list euclidean_rule(lw_scope *s, array_list inputs, void *self) {
    const axis_list *axes = ((const lw_function *)self)->settings;
    lw_array *x = first_of(inputs), *dx = first_of(list_tail(inputs, 1));
    lw_array *norm = euclidean_norm(s, x, axes);
    lw_array *direction = lw_divide(s, x, lw_where(s, is_zero(s, norm), lw_int(s, 1), norm));
    lw_array *terms = multiply_nonzero(s, dx, conjugate(s, direction));
    return list_copy(s, LIST_OF(norm, total(s, lw_real(s, terms), axes)));
}

static lw_array *euclidean_norm(lw_scope *s, lw_array *x, const axis_list *axes) {
    lw_function *rule =
        function_derive(s, euclidean_rule, -1, -1, (function_parts){{0}}, sizeof *axes);
    if (!scope_ok(s)) return poison;
    *(axis_list *)rule->settings = *axes;
    return first_of(
        call_custom_jvp(s, (routine){root_of_squares, rule->settings}, rule, LIST_OF(x)));
}

/* The modulus that dominates is the unit, so that no power is above 1. A norm is homogeneous, and
 * so its derivatives may take that unit for a constant. */
static lw_array *power_norm(lw_scope *s, lw_array *moduli, double order, const axis_list *axes) {
    lw_array *unit = lw_stop_gradient(s, extreme(s, moduli, order > 0, axes));
    lw_array *usable = lw_logical_and(s, lw_isfinite(s, unit), lw_greater(s, unit, lw_int(s, 0)));
    unit = lw_where(s, usable, unit, lw_int(s, 1));
    lw_array *sum = total(s, raised(s, lw_divide(s, moduli, unit), order), axes);
    return lw_multiply(s, raised(s, sum, 1 / order), unit);
}

static lw_array *norm_over(lw_scope *s, lw_array *x, double order, const axis_list *axes) {
    if (order == 2) return euclidean_norm(s, x, axes);
    lw_array *moduli = lw_abs(s, x);
    if (order == 0)
        return lw_astype(s, lw_count_nonzero(s, x, axes->count, axes->items, true), moduli->dtype);
    if (order == 1) return total(s, moduli, axes);
    return isinf(order) ? extreme(s, moduli, order > 0, axes) : power_norm(s, moduli, order, axes);
}

static lw_array *finish(lw_scope *s, lw_array *norms, const lw_array *x, const axis_list *axes,
                        bool keepdims) {
    if (!scope_ok(s)) return poison;
    norms = lw_astype(s, norms, dtype_real_part(dtype_inexact(x->dtype)));
    return keepdims ? norms : lw_squeeze(s, norms, axes->count, axes->items);
}

lw_array *lw_vector_norm(lw_scope *s, lw_array *x, double order, int axis_count, const int *axes,
                         bool keepdims) {
    if (!array_check(s, "vector_norm", x)) return poison;
    if (isnan(order)) scope_fail(s, LW_ERROR_VALUE, "vector_norm: the order cannot be NaN");
    axis_set chosen = axes_resolve(s, "vector_norm", axis_count, axes, x->rank);
    axis_list list = {0};
    for (int i = 0; i < x->rank; i++)
        if (axis_set_has(chosen, i)) list.items[list.count++] = i;
    lw_array *norms = norm_over(s, in_working_dtype(s, "vector_norm", x), order, &list);
    return finish(s, norms, x, &list, keepdims);
}

static lw_array *spectral_norm(lw_scope *s, lw_array *a, lw_matrix_norm_kind kind,
                               const lw_linalg_options *options) {
    lw_array *status = poison;
    lw_linalg_options inner = divert_status(s, "matrix_norm", options, &status);
    lw_array *values = lw_expand_dims(s, lw_svdvals(s, a, &inner), 1, (int[]){-2});
    deliver_status(s, "matrix_norm", options, status);
    if (kind != LW_NORM_NUCLEAR && scope_ok(s)) {
        lw_dim count = values->shape[values->rank - 1], one = dim_min(s, 1, count);
        lw_dim start = kind == LW_NORM_LARGEST_SINGULAR_VALUE ? 0 : dim_subtract(s, count, one);
        values = slice_axis(s, values, values->rank - 1, start, one, 1);
    }
    return total(s, lw_where(s, is_zero(s, values), lw_int(s, 0), values), &last_axis);
}

static lw_array *entrywise_norm(lw_scope *s, lw_array *a, lw_matrix_norm_kind kind) {
    if (kind == LW_NORM_FROBENIUS) return euclidean_norm(s, a, &matrix_axes);
    bool of_columns = kind == LW_NORM_LARGEST_COLUMN_SUM || kind == LW_NORM_SMALLEST_COLUMN_SUM;
    bool largest = kind == LW_NORM_LARGEST_COLUMN_SUM || kind == LW_NORM_LARGEST_ROW_SUM;
    lw_array *sums = total(s, lw_abs(s, a), of_columns ? &rows_axis : &last_axis);
    return extreme(s, sums, largest, &matrix_axes);
}

lw_array *lw_matrix_norm(lw_scope *s, lw_array *a, lw_matrix_norm_kind kind, bool keepdims,
                         const lw_linalg_options *options) {
    if (matrix_check(s, "matrix_norm", a) && (unsigned)kind > LW_NORM_SMALLEST_ROW_SUM)
        scope_fail(s, LW_ERROR_VALUE, "matrix_norm: %d is not an lw_matrix_norm_kind", (int)kind);
    lw_array *working = in_working_dtype(s, "matrix_norm", a);
    if (kind >= LW_NORM_NUCLEAR && kind <= LW_NORM_SMALLEST_SINGULAR_VALUE)
        return finish(s, spectral_norm(s, working, kind, options), a, &matrix_axes, keepdims);
    deliver_success(s, "matrix_norm", options, a);
    return finish(s, entrywise_norm(s, working, kind), a, &matrix_axes, keepdims);
}
