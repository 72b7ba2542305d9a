/* Functions of each element, with the meanings of the Python Array API standard. Operands broadcast
 * and are promoted to one dtype; integers given to a floating-point function become float64. */
#ifndef LANEWISE_ELEMENTWISE_H
#define LANEWISE_ELEMENTWISE_H

#include "array.h"

/* Floats convert to integers toward zero and saturate, with NaN giving 0. Complex numbers convert
 * only to complex types and to bool. */
LW_API lw_array *lw_astype(lw_scope *s, lw_array *x, lw_dtype dtype);
/* The same values in new row-major memory. */
LW_API lw_array *lw_copy(lw_scope *s, lw_array *x);
LW_API lw_array *lw_where(lw_scope *s, lw_array *condition, lw_array *x, lw_array *y);
/* The result has the dtype of `x`, and a bound beyond that dtype's range stops at its end. Either
 * bound may be NULL. */
LW_API lw_array *lw_clip(lw_scope *s, lw_array *x, lw_array *low, lw_array *high);

/* Arithmetic. Integers wrap around, and dividing one by zero gives 0. */
LW_API lw_array *lw_add(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_subtract(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_multiply(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_divide(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_floor_divide(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_remainder(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_pow(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_maximum(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_minimum(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_copysign(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_nextafter(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_negative(lw_scope *s, lw_array *x);
LW_API lw_array *lw_positive(lw_scope *s, lw_array *x);
LW_API lw_array *lw_abs(lw_scope *s, lw_array *x);
LW_API lw_array *lw_sign(lw_scope *s, lw_array *x);
LW_API lw_array *lw_square(lw_scope *s, lw_array *x);
LW_API lw_array *lw_reciprocal(lw_scope *s, lw_array *x);
LW_API lw_array *lw_floor(lw_scope *s, lw_array *x);
LW_API lw_array *lw_ceil(lw_scope *s, lw_array *x);
LW_API lw_array *lw_trunc(lw_scope *s, lw_array *x);
LW_API lw_array *lw_round(lw_scope *s, lw_array *x);
LW_API lw_array *lw_real(lw_scope *s, lw_array *x);
LW_API lw_array *lw_imag(lw_scope *s, lw_array *x);
LW_API lw_array *lw_conj(lw_scope *s, lw_array *x);

/* Elementary functions. */
LW_API lw_array *lw_sqrt(lw_scope *s, lw_array *x);
LW_API lw_array *lw_exp(lw_scope *s, lw_array *x);
LW_API lw_array *lw_expm1(lw_scope *s, lw_array *x);
LW_API lw_array *lw_log(lw_scope *s, lw_array *x);
LW_API lw_array *lw_log1p(lw_scope *s, lw_array *x);
LW_API lw_array *lw_log2(lw_scope *s, lw_array *x);
LW_API lw_array *lw_log10(lw_scope *s, lw_array *x);
LW_API lw_array *lw_sin(lw_scope *s, lw_array *x);
LW_API lw_array *lw_cos(lw_scope *s, lw_array *x);
LW_API lw_array *lw_tan(lw_scope *s, lw_array *x);
LW_API lw_array *lw_asin(lw_scope *s, lw_array *x);
LW_API lw_array *lw_acos(lw_scope *s, lw_array *x);
LW_API lw_array *lw_atan(lw_scope *s, lw_array *x);
LW_API lw_array *lw_sinh(lw_scope *s, lw_array *x);
LW_API lw_array *lw_cosh(lw_scope *s, lw_array *x);
LW_API lw_array *lw_tanh(lw_scope *s, lw_array *x);
LW_API lw_array *lw_asinh(lw_scope *s, lw_array *x);
LW_API lw_array *lw_acosh(lw_scope *s, lw_array *x);
LW_API lw_array *lw_atanh(lw_scope *s, lw_array *x);
LW_API lw_array *lw_atan2(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_hypot(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_logaddexp(lw_scope *s, lw_array *x, lw_array *y);

/* Comparisons and tests, which give bool. */
LW_API lw_array *lw_equal(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_not_equal(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_less(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_less_equal(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_greater(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_greater_equal(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_isnan(lw_scope *s, lw_array *x);
LW_API lw_array *lw_isinf(lw_scope *s, lw_array *x);
LW_API lw_array *lw_isfinite(lw_scope *s, lw_array *x);
LW_API lw_array *lw_signbit(lw_scope *s, lw_array *x);

/* Truth values and bits. */
LW_API lw_array *lw_logical_and(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_logical_or(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_logical_xor(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_bitwise_and(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_bitwise_or(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_bitwise_xor(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_bitwise_left_shift(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_bitwise_right_shift(lw_scope *s, lw_array *x, lw_array *y);
LW_API lw_array *lw_logical_not(lw_scope *s, lw_array *x);
LW_API lw_array *lw_bitwise_invert(lw_scope *s, lw_array *x);

#endif
