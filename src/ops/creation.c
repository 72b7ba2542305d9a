/* Making arrays. All of these are composites. */
#include <inttypes.h>
#include <math.h>

#include "base/checked.h"
#include "ops/literal.h"
#include "ops/ops.h"

lw_array *lw_bool(lw_scope *s, bool value) { return array_literal(s, LW_BOOL, &value); }
lw_array *lw_int(lw_scope *s, int64_t value) { return array_literal(s, LW_INT64, &value); }
lw_array *lw_float(lw_scope *s, double value) { return array_literal(s, LW_FLOAT64, &value); }
lw_array *lw_complex(lw_scope *s, double real, double imag) {
    return array_literal(s, LW_COMPLEX128, (double[]){real, imag});
}

static lw_array *fill(lw_scope *s, const char *operation, lw_dtype dtype, int rank,
                      const lw_dim *shape, lw_array *value) {
    if (!array_check(s, operation, value) || !dtype_check(s, operation, dtype, KINDS_ALL) ||
        !shape_check(s, operation, rank, shape))
        return poison;
    return lw_copy(s, lw_broadcast_to(s, promote(s, operation, value, dtype), rank, shape));
}

lw_array *lw_full(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape, lw_array *value) {
    return fill(s, "full", dtype, rank, shape, value);
}

lw_array *lw_zeros(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape) {
    return fill(s, "zeros", dtype, rank, shape, lw_int(s, 0));
}

lw_array *lw_ones(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape) {
    return fill(s, "ones", dtype, rank, shape, lw_int(s, 1));
}

lw_array *lw_empty(lw_scope *s, lw_dtype dtype, int rank, const lw_dim *shape) {
    return fill(s, "empty", dtype, rank, shape, lw_int(s, 0));
}

/* Diagonals */

/* A column that holds, for each row, where the diagonal at `offset` crosses it. */
static lw_array *diagonal_columns(lw_scope *s, lw_dim rows, lw_dim offset) {
    if (!dim_is_symbolic(offset)) offset = clamp(offset, INT64_MIN / 2, INT64_MAX / 2);
    return insert_axes(s, lw_add(s, iota(s, rows), size_value(s, offset, LW_INT64)), 1, 1);
}

lw_array *lw_eye(lw_scope *s, lw_dtype dtype, lw_dim rows, lw_dim columns, lw_dim offset) {
    if (!shape_check(s, "eye", 2, (lw_dim[]){rows, columns}) ||
        !dtype_check(s, "eye", dtype, KINDS_ALL))
        return poison;
    if (rows == 0 || columns == 0) return lw_zeros(s, dtype, 2, (lw_dim[]){rows, columns});
    return lw_astype(s, lw_equal(s, diagonal_columns(s, rows, offset), iota(s, columns)), dtype);
}

static lw_array *triangle(lw_scope *s, const char *operation, lw_array *x, lw_dim offset,
                          lw_array *(*keeps)(lw_scope *, lw_array *, lw_array *)) {
    if (array_check(s, operation, x) && x->rank < 2)
        scope_fail(s, LW_ERROR_VALUE, "%s: needs at least 2 axes, but the shape is %s", operation,
                   array_shape_phrase(x).chars);
    if (!scope_ok(s)) return poison;
    for (int i = 0; i < x->rank; i++)
        if (x->shape[i] == 0) return array_hold(s, x); /* however large its other sizes are */
    const lw_dim *matrix = x->shape + x->rank - 2;
    lw_array *kept = keeps(s, iota(s, matrix[1]), diagonal_columns(s, matrix[0], offset));
    return lw_where(s, kept, x, lw_bool(s, false));
}

lw_array *lw_tril(lw_scope *s, lw_array *x, lw_dim offset) {
    return triangle(s, "tril", x, offset, lw_less_equal);
}

lw_array *lw_triu(lw_scope *s, lw_array *x, lw_dim offset) {
    return triangle(s, "triu", x, offset, lw_greater_equal);
}

/* Ranges */

__extension__ typedef __int128 wide_integer;

static wide_integer read_integer(lw_scope *s, lw_array *x) {
    int64_t bits;
    read_scalar(s, "arange", x, LW_INT64, &bits);
    return x->dtype == LW_UINT64 ? (wide_integer)(uint64_t)bits : bits;
}

/* These two give the number of elements, or a negative number if there is no such thing. */
static int64_t count_integers(lw_scope *s, lw_array *const *ends_and_step) {
    wide_integer span = read_integer(s, ends_and_step[1]) - read_integer(s, ends_and_step[0]);
    wide_integer step = read_integer(s, ends_and_step[2]);
    if (step == 0) return -1;
    if ((span > 0) != (step > 0)) return 0;
    wide_integer count = span / step + (span % step != 0);
    return count <= INT64_MAX ? (int64_t)count : -1;
}

static int64_t count_reals(lw_scope *s, lw_array *const *ends_and_step) {
    double numbers[3];
    for (int i = 0; i < 3; i++) read_scalar(s, "arange", ends_and_step[i], LW_FLOAT64, &numbers[i]);
    double count = ceil((numbers[1] - numbers[0]) / numbers[2]);
    return numbers[2] != 0 && count < 0x1p63 ? (int64_t)fmax(count, 0) : -1;
}

static void require_elements_fit(lw_scope *s, lw_array *const *ends_and_step, int64_t count,
                                 lw_dtype dtype) {
    wide_integer first = read_integer(s, ends_and_step[0]);
    wide_integer ends[] = {first, first + (count - 1) * read_integer(s, ends_and_step[2])};
    for (int i = 0; i < 2; i++)
        if (ends[i] < lowest_integer(dtype) || ends[i] > highest_integer(dtype))
            scope_fail(s, LW_ERROR_VALUE,
                       "arange: %s%" PRIu64 " does not fit in %s; use a wider dtype",
                       ends[i] < 0 ? "-" : "", (uint64_t)(ends[i] < 0 ? -ends[i] : ends[i]),
                       lw_dtype_name(dtype));
}

/* The range where an end is a symbolic size. */
static lw_array *range_of_sizes(lw_scope *s, lw_dtype dtype, lw_array *const *ends_and_step) {
    lw_dim start = read_size(s, "arange", ends_and_step[0]),
           stop = read_size(s, "arange", ends_and_step[1]),
           step = read_size(s, "arange", ends_and_step[2]);
    bool forward = dim_bounds(step).high > 0;
    lw_dim stride = dim_multiply(s, step, forward ? 1 : -1);
    if (!require(s, "arange", 1, DIM_AT_MOST, stride))
        scope_fail(s, LW_ERROR_VALUE, "arange: the step must not be zero");
    lw_dim span = forward ? dim_subtract(s, stop, start) : dim_subtract(s, start, stop);
    lw_dim count = dim_max(s, dim_add(s, dim_divide(s, dim_add(s, span, -1), stride), 1), 0);
    lw_dim last = dim_add(s, start, dim_multiply(s, dim_max(s, dim_add(s, count, -1), 0), step));
    require_size_fits(s, "arange", start, dtype);
    require_size_fits(s, "arange", last, dtype);
    lw_array *numbers = iota(s, count);
    if (step != 1) numbers = lw_multiply(s, numbers, size_value(s, step, LW_INT64));
    if (start != 0) numbers = lw_add(s, numbers, size_value(s, start, LW_INT64));
    return lw_astype(s, numbers, dtype);
}

lw_array *lw_arange(lw_scope *s, lw_dtype dtype, lw_array *start, lw_array *stop, lw_array *step) {
    lw_array *given[] = {start, stop, step};
    if (!arrays_check(s, "arange", 3, given) || !dtype_check(s, "arange", dtype, KINDS_NUMBER))
        return poison;
    bool whole = true, has_size = false;
    for (int i = 0; i < 3; i++) {
        if (given[i]->is_long_integer) promote(s, "arange", given[i], dtype);
        whole &= dtype_is(given[i]->dtype, KINDS_EXACT);
        has_size |= is_symbolic_literal(given[i]);
    }
    if (has_size && !whole)
        scope_fail(s, LW_ERROR_TYPE,
                   "arange: with a symbolic size, the ends and the step must be integers; scale "
                   "the result instead");
    if (has_size) return range_of_sizes(s, dtype, given);
    int64_t count = whole ? count_integers(s, given) : count_reals(s, given);
    if (count < 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "arange: the range has no finite length; the step must not be zero, and nothing "
                   "may be NaN");
    if (whole && count > 0 && dtype_is(dtype, KINDS_INTEGER))
        require_elements_fit(s, given, count, dtype);
    /* Integers wrap around, so int64 gives the right bits for every integer dtype. */
    bool all_fit =
        fits_dtype(start, LW_INT64) && fits_dtype(stop, LW_INT64) && fits_dtype(step, LW_INT64);
    lw_dtype working = whole && (all_fit || dtype_is(dtype, KINDS_INTEGER)) ? LW_INT64 : LW_FLOAT64;
    lw_array *steps = lw_multiply(s, iota(s, count), lw_astype(s, step, working));
    return lw_astype(s, lw_add(s, steps, lw_astype(s, start, working)), dtype);
}

lw_array *lw_linspace(lw_scope *s, lw_dtype dtype, lw_array *start, lw_array *stop, lw_dim count,
                      bool endpoint) {
    lw_array *ends[] = {start, stop};
    if (!arrays_check(s, "linspace", 2, ends) || !shape_check(s, "linspace", 1, &count) ||
        !dtype_check(s, "linspace", dtype, KINDS_NUMBER))
        return poison;
    if (start->rank > 0 || stop->rank > 0)
        scope_fail(s, LW_ERROR_VALUE,
                   "linspace: the ends must be scalars, but have shapes %s and %s",
                   array_shape_phrase(start).chars, array_shape_phrase(stop).chars);
    for (int i = 0; i < 2; i++)
        if (ends[i]->is_long_integer) promote(s, "linspace", ends[i], dtype);
    lw_dtype working = dtype_promote(common_dtype(2, ends), LW_FLOAT64);
    start = lw_astype(s, start, working);
    stop = lw_astype(s, stop, working);
    lw_array *index = iota(s, count);
    lw_array *intervals = size_value(s, dim_max(s, dim_add(s, count, -endpoint), 1), LW_INT64);
    lw_array *step = lw_divide(s, lw_subtract(s, stop, start), intervals);
    lw_array *points = lw_add(s, start, lw_multiply(s, index, step));
    /* Both ends are exact, even where the step is not. */
    points = lw_where(s, lw_equal(s, index, intervals), stop, points);
    points = lw_where(s, index, points, start);
    bool rounds = dtype_is(dtype, KINDS_INTEGER) && working == LW_FLOAT64;
    return lw_astype(s, rounds ? lw_floor(s, points) : points, dtype);
}
