/* float32 and float64. */
#define HAS_PRODUCTS
#define IS_REAL_FLOAT

#include "kernels/scalars/inexact.h"

typedef real scalar;

#include "kernels/scalars/ordered.h"

static inline scalar scalar_of_float(float x) { return x; }
#ifndef LACKS_FLOAT64
static inline scalar scalar_of_double(double x) { return (scalar)x; }
#endif

static inline scalar scalar_negative(scalar x) { return -x; }
static inline scalar scalar_add(scalar x, scalar y) { return x + y; }
static inline scalar scalar_subtract(scalar x, scalar y) { return x - y; }
static inline scalar scalar_multiply(scalar x, scalar y) { return x * y; }
static inline scalar scalar_divide(scalar x, scalar y) { return x / y; }
static inline flag scalar_signbit(scalar x) { return copysign((scalar)1, x) < 0; }

/* Fused exactly where the lane kernels' is, so that small and large products round alike. */
static inline scalar scalar_multiply_add(scalar x, scalar y, scalar sum) {
#if defined(__FMA__) || defined(__aarch64__) || defined(FP_FAST_FMA) || defined(ON_GPU)
    return fma(x, y, sum);
#else
    return x * y + sum;
#endif
}

/* The result has the sign of the divisor. */
static inline scalar scalar_remainder(scalar x, scalar y) {
    scalar rest = fmod(x, y);
    if (rest == 0) return copysign(rest, y);
    return (rest < 0) != (y < 0) ? rest + y : rest;
}

/* x / y can round up to a whole number, so the exact remainder is taken off first. */
static inline scalar scalar_floor_divide(scalar x, scalar y) {
    if (!is_finite(x) || !is_finite(y) || y == 0) return floor(x / y);
    scalar rest = fmod(x, y);
    scalar quotient = rint((x - rest) / y) - (scalar)(rest != 0 && (rest < 0) != (y < 0));
    return quotient == 0 ? copysign(quotient, x / y) : quotient;
}

static inline scalar scalar_logaddexp(scalar x, scalar y) {
    scalar gap = x == y ? 0 : fabs(x - y); /* equal infinities are no distance apart */
    return scalar_maximum(x, y) + log1p(exp(-gap));
}

static inline scalar scalar_multiply_nonzero(scalar x, scalar y) {
    return x == 0 ? 0 : scalar_multiply(x, y);
}

#define UNARY_OPS(X)                                                                               \
    INEXACT_UNARY_OPS(X)                                                                           \
    X(OP_ABS, scalar, fabs)                                                                        \
    X(OP_FLOOR, scalar, floor)                                                                     \
    X(OP_CEIL, scalar, ceil)                                                                       \
    X(OP_TRUNC, scalar, trunc)                                                                     \
    X(OP_ROUND, scalar, rint)                                                                      \
    X(OP_EXPM1, scalar, expm1)                                                                     \
    X(OP_LOG1P, scalar, log1p)                                                                     \
    X(OP_LOG2, scalar, log2)                                                                       \
    X(OP_LOG10, scalar, log10)                                                                     \
    X(OP_ERFC, scalar, erfc)                                                                       \
    X(OP_TANH, scalar, tanh)                                                                       \
    X(OP_ISINF, flag, is_infinite)                                                                 \
    X(OP_ISFINITE, flag, is_finite)                                                                \
    X(OP_SIGNBIT, flag, scalar_signbit)

#define BINARY_OPS(X)                                                                              \
    ORDERED_BINARY_OPS(X)                                                                          \
    X(OP_MULTIPLY_NONZERO, scalar, scalar_multiply_nonzero)                                        \
    X(OP_DIVIDE, scalar, scalar_divide)                                                            \
    X(OP_POW, scalar, pow)                                                                         \
    X(OP_ATAN2, scalar, atan2)                                                                     \
    X(OP_HYPOT, scalar, hypot)                                                                     \
    X(OP_LOGADDEXP, scalar, scalar_logaddexp)                                                      \
    X(OP_COPYSIGN, scalar, copysign)                                                               \
    X(OP_NEXTAFTER, scalar, nextafter)                                                             \
    X(OP_MAKE_COMPLEX, complex_number, make_complex)
