/* complex64 and complex128. */
#define HAS_PRODUCTS
#define IS_COMPLEX

#include "kernels/scalars/inexact.h"

typedef complex_number scalar;

static inline scalar scalar_of_signed(int64_t x) { return (real)x; }
static inline scalar scalar_of_unsigned(uint64_t x) { return (real)x; }
static inline scalar scalar_of_float(float x) { return (real)x; }
static inline scalar scalar_of_double(double x) { return (real)x; }
static inline scalar scalar_of_complex(double _Complex z) { return (scalar)z; }

static inline flag scalar_equal(scalar x, scalar y) { return x == y; }
static inline flag scalar_not_equal(scalar x, scalar y) { return x != y; }
static inline flag scalar_isnan(scalar z) { return isnan(creal(z)) || isnan(cimag(z)); }
static inline flag scalar_isinf(scalar z) { return is_infinite(creal(z)) || is_infinite(cimag(z)); }
static inline flag scalar_isfinite(scalar z) { return is_finite(creal(z)) && is_finite(cimag(z)); }

static inline scalar scalar_negative(scalar z) { return -z; }
static inline scalar scalar_add(scalar x, scalar y) { return x + y; }
static inline scalar scalar_subtract(scalar x, scalar y) { return x - y; }

/* The textbook formula. C's own operator branches to recover infinities, and does not vectorise.
 * GCC 12 fuses this pattern in vectors whatever -ffp-contract says, so where it can, we fuse it
 * everywhere: a product's bits must not depend on its place in a loop. */
static inline scalar scalar_multiply(scalar x, scalar y) {
#ifdef __FMA__
    return make_complex(fma(creal(x), creal(y), -(cimag(x) * cimag(y))),
                        fma(creal(x), cimag(y), cimag(x) * creal(y)));
#else
    return make_complex(creal(x) * creal(y) - cimag(x) * cimag(y),
                        creal(x) * cimag(y) + cimag(x) * creal(y));
#endif
}

static inline scalar scalar_multiply_add(scalar x, scalar y, scalar sum) {
    return scalar_multiply(x, y) + sum;
}

/* Smith's method: dividing through by the larger part of y keeps |y|^2 from overflowing. */
static inline scalar scalar_divide(scalar x, scalar y) {
    bool mostly_real = fabs(creal(y)) >= fabs(cimag(y));
    real large = mostly_real ? creal(y) : cimag(y), small = mostly_real ? cimag(y) : -creal(y);
    real re = mostly_real ? creal(x) : cimag(x), im = mostly_real ? cimag(x) : -creal(x);
    real ratio = large == 0 ? 0 : small / large, scale = large + small * ratio;
    return make_complex((re + im * ratio) / scale, (im - re * ratio) / scale);
}

/* Unlike hypot, this vectorises. An exact scaling keeps the larger square in range. */
static inline real scalar_abs(scalar z) {
    double x = fabs(creal(z)), y = fabs(cimag(z)), larger = x > y ? x : y;
    double scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-500 ? 0x1p600 : 1;
    double length = sqrt((x * scale) * (x * scale) + (y * scale) * (y * scale)) / scale;
    return x == INFINITY || y == INFINITY ? (real)INFINITY : (real)length;
}

static inline scalar divide_parts(scalar z, real divisor) {
    return make_complex(creal(z) / divisor, cimag(z) / divisor);
}

static inline scalar scalar_sign(scalar z) {
    if (scalar_isnan(z)) return make_complex(NAN, NAN);
    return z == 0 ? 0 : divide_parts(z, fabs(z));
}

static inline scalar scalar_round(scalar z) { return make_complex(rint(creal(z)), rint(cimag(z))); }
static inline scalar scalar_log2(scalar z) { return divide_parts(log(z), (real)log(2.0)); }
static inline scalar scalar_log10(scalar z) { return divide_parts(log(z), (real)log(10.0)); }

/* Near zero, Re(e^z - 1) = expm1(x) cos y - 2 sin^2(y / 2) avoids the cancellation. */
static inline scalar scalar_expm1(scalar z) {
    if (!(fabs(z) < 1)) return exp(z) - 1;
    if (z == 0) return make_complex(0, cimag(z));
    real x = creal(z), y = cimag(z), half_sine = sin(y / 2);
    return make_complex(expm1(x) * cos(y) - 2 * half_sine * half_sine, exp(x) * sin(y));
}

/* Near zero, |1 + z|^2 - 1 = x (2 + x) + y^2 avoids it. */
static inline scalar scalar_log1p(scalar z) {
    real x = creal(z), y = cimag(z);
    if (!(2 * fabs(z) < 1)) return log(make_complex(1 + x, y));
    return make_complex(log1p(x * (2 + x) + y * y) / 2, atan2(y, 1 + x));
}

/* At infinity the imaginary zero keeps its sign, where C gives it that of sin 2y. */
static inline scalar scalar_tanh(scalar z) {
    if (!is_infinite(creal(z))) return tanh(z);
    return make_complex(copysign((real)1, creal(z)), copysign((real)0, cimag(z)));
}

/* Small whole powers are multiplied out, which is faster and keeps (1 + i)^2 exactly 2i. */
static inline scalar scalar_pow(scalar base, scalar exponent) {
    real power = creal(exponent);
    if (cimag(exponent) != 0 || !(fabs(power) < 100) || power != trunc(power))
        return base == 0 && power > 0 ? 0 : pow(base, exponent);
    scalar result = 1;
    for (int bits = (int)fabs(power); bits; bits >>= 1, base = scalar_multiply(base, base))
        if (bits & 1) result = scalar_multiply(result, base);
    return power < 0 ? scalar_divide(1, result) : result;
}

static inline scalar scalar_multiply_nonzero(scalar x, scalar y) {
    return x == 0 ? 0 : scalar_multiply(x, y);
}

#define UNARY_OPS(X)                                                                               \
    INEXACT_UNARY_OPS(X)                                                                           \
    X(OP_ABS, real, scalar_abs)                                                                    \
    X(OP_ROUND, scalar, scalar_round)                                                              \
    X(OP_EXPM1, scalar, scalar_expm1)                                                              \
    X(OP_LOG1P, scalar, scalar_log1p)                                                              \
    X(OP_LOG2, scalar, scalar_log2)                                                                \
    X(OP_LOG10, scalar, scalar_log10)                                                              \
    X(OP_TANH, scalar, scalar_tanh)                                                                \
    X(OP_REAL, real, creal)                                                                        \
    X(OP_IMAG, real, cimag)                                                                        \
    X(OP_CONJ, scalar, conj)                                                                       \
    X(OP_ISINF, flag, scalar_isinf)                                                                \
    X(OP_ISFINITE, flag, scalar_isfinite)

#define BINARY_OPS(X)                                                                              \
    X(OP_ADD, scalar, scalar_add)                                                                  \
    X(OP_SUBTRACT, scalar, scalar_subtract)                                                        \
    X(OP_MULTIPLY, scalar, scalar_multiply)                                                        \
    X(OP_MULTIPLY_NONZERO, scalar, scalar_multiply_nonzero)                                        \
    X(OP_DIVIDE, scalar, scalar_divide)                                                            \
    X(OP_POW, scalar, scalar_pow)                                                                  \
    X(OP_EQUAL, flag, scalar_equal)                                                                \
    X(OP_NOT_EQUAL, flag, scalar_not_equal)
