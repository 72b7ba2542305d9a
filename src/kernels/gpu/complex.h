/* complex64 and complex128 where the language has no complex numbers. Each operation means what it
 * does in kernels/scalars/complex.h, which gives the reasons for the formulas that they share. */
#define HAS_PRODUCTS
#define IS_COMPLEX

#include "kernels/scalars/inexact.h"

typedef complex_number scalar;

static inline scalar scalar_of_signed(int64_t x) { return make_complex((real)x, 0); }
static inline scalar scalar_of_unsigned(uint64_t x) { return make_complex((real)x, 0); }
static inline scalar scalar_of_float(float x) { return make_complex(x, 0); }
#ifndef LACKS_FLOAT64
static inline scalar scalar_of_double(double x) { return make_complex((real)x, 0); }
#endif

static inline bool is_zero(scalar z) { return z.re == 0 && z.im == 0; }
static inline flag scalar_equal(scalar x, scalar y) { return x.re == y.re && x.im == y.im; }
static inline flag scalar_not_equal(scalar x, scalar y) { return !scalar_equal(x, y); }
static inline flag scalar_isnan(scalar z) { return !scalar_equal(z, z); }
static inline flag scalar_isinf(scalar z) { return is_infinite(z.re) || is_infinite(z.im); }
static inline flag scalar_isfinite(scalar z) { return is_finite(z.re) && is_finite(z.im); }

static inline real scalar_real(scalar z) { return z.re; }
static inline real scalar_imag(scalar z) { return z.im; }
static inline real scalar_abs(scalar z) { return scalar_isinf(z) ? INFINITY : hypot(z.re, z.im); }
static inline scalar scalar_conj(scalar z) { return make_complex(z.re, -z.im); }
static inline scalar scalar_negative(scalar z) { return make_complex(-z.re, -z.im); }
static inline scalar scalar_round(scalar z) { return make_complex(rint(z.re), rint(z.im)); }
static inline scalar divide_parts(scalar z, real by) { return make_complex(z.re / by, z.im / by); }

static inline scalar scalar_add(scalar x, scalar y) {
    return make_complex(x.re + y.re, x.im + y.im);
}
static inline scalar scalar_subtract(scalar x, scalar y) {
    return make_complex(x.re - y.re, x.im - y.im);
}

static inline scalar scalar_multiply(scalar x, scalar y) {
    return make_complex(x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re);
}

static inline scalar scalar_multiply_add(scalar x, scalar y, scalar sum) {
    return scalar_add(scalar_multiply(x, y), sum);
}

static inline scalar scalar_multiply_nonzero(scalar x, scalar y) {
    return is_zero(x) ? make_complex(0, 0) : scalar_multiply(x, y);
}

static inline scalar times_minus_i(scalar z) { return make_complex(z.im, -z.re); }

static inline scalar scalar_divide(scalar x, scalar y) {
    if (!(fabs(y.re) >= fabs(y.im))) x = times_minus_i(x), y = times_minus_i(y);
    real ratio = y.re == 0 ? 0 : y.im / y.re;
    return divide_parts(make_complex(x.re + x.im * ratio, x.im - x.re * ratio),
                        y.re + y.im * ratio);
}

static inline scalar scalar_sign(scalar z) {
    if (scalar_isnan(z)) return make_complex(NAN, NAN);
    return is_zero(z) ? make_complex(0, 0) : divide_parts(z, scalar_abs(z));
}

#include "kernels/gpu/complex_functions.h"

#define UNARY_OPS(X)                                                                               \
    X(OP_NEGATIVE, scalar, scalar_negative)                                                        \
    X(OP_ABS, real, scalar_abs)                                                                    \
    X(OP_SIGN, scalar, scalar_sign)                                                                \
    X(OP_ROUND, scalar, scalar_round)                                                              \
    X(OP_REAL, real, scalar_real)                                                                  \
    X(OP_IMAG, real, scalar_imag)                                                                  \
    X(OP_CONJ, scalar, scalar_conj)                                                                \
    X(OP_ISNAN, flag, scalar_isnan)                                                                \
    X(OP_ISINF, flag, scalar_isinf)                                                                \
    X(OP_ISFINITE, flag, scalar_isfinite)                                                          \
    ELEMENTARY_OPS(X)

#define BINARY_OPS(X)                                                                              \
    X(OP_POW, scalar, scalar_pow)                                                                  \
    X(OP_DIVIDE, scalar, scalar_divide)                                                            \
    X(OP_MULTIPLY, scalar, scalar_multiply)                                                        \
    X(OP_MULTIPLY_NONZERO, scalar, scalar_multiply_nonzero)                                        \
    X(OP_SUBTRACT, scalar, scalar_subtract)                                                        \
    X(OP_ADD, scalar, scalar_add)                                                                  \
    X(OP_EQUAL, flag, scalar_equal)                                                                \
    X(OP_NOT_EQUAL, flag, scalar_not_equal)
