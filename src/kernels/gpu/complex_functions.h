/* The elementary functions of a complex number, with the branch cuts and the special values of
 * C11's annex G. The inverse functions follow Kahan, "Branch cuts for complex elementary
 * functions". */

#ifdef TYPE_COMPLEX64
#    define EPSILON FLT_EPSILON
#    define SMALLEST FLT_MIN
#    define LARGEST_EXPONENT 88 /* whose exp is finite */
#    define CONSTANT(digits) digits##f
#else
#    define EPSILON DBL_EPSILON
#    define SMALLEST DBL_MIN
#    define LARGEST_EXPONENT 709
#    define CONSTANT(digits) digits
#endif
#define LOG_2 CONSTANT(0.69314718055994530942)
#define LOG_10 CONSTANT(2.30258509299404568402)
#define HALF_PI CONSTANT(1.57079632679489661923)

static inline scalar times_i(scalar z) { return make_complex(-z.im, z.re); }
static inline real larger_part(scalar z) { return fmax(fabs(z.re), fabs(z.im)); }
static inline real sign_of(real x) { return copysign((real)1, x); }

/* An even power of two that brings the number away from overflow and underflow. */
static inline real safe_factor(scalar z) {
    real size = larger_part(z);
    return size > 1 / SMALLEST / 4 ? (real)0.25f : size < SMALLEST / EPSILON ? (real)0x1p60f : 1;
}

static inline scalar scalar_sqrt(scalar z) {
    if (is_infinite(z.im)) return make_complex(INFINITY, z.im);
    if (is_zero(z)) return make_complex(0, z.im);
    real factor = safe_factor(z), x = z.re * factor;
    real large = sqrt((fabs(x) + hypot(x, z.im * factor)) / 2) / sqrt(factor);
    if (is_infinite(z.re)) large = INFINITY;
    real small = fabs(z.im) / (2 * large);
    return z.re < 0 ? make_complex(small, copysign(large, z.im))
                    : make_complex(large, copysign(small, z.im));
}

/* Near the unit circle, x^2 + y^2 - 1 is summed with the rounding errors of its terms. */
static inline real log_of_abs(scalar z) {
    if (!scalar_isfinite(z)) return scalar_abs(z);
    real x = larger_part(z), y = fmin(fabs(z.re), fabs(z.im)), factor = safe_factor(z);
    if (2 * x < 1 || x > 2) return log(hypot(x * factor, y * factor)) - log(factor);
    real xx = x * x, yy = y * y, sum = xx + yy;
    return log1p((sum - 1) + ((yy - (sum - xx)) + (fma(x, x, -xx) + fma(y, y, -yy)))) / 2;
}

static inline scalar scalar_log(scalar z) { return make_complex(log_of_abs(z), atan2(z.im, z.re)); }
static inline scalar scalar_log2(scalar z) { return divide_parts(scalar_log(z), LOG_2); }
static inline scalar scalar_log10(scalar z) { return divide_parts(scalar_log(z), LOG_10); }

static inline scalar scalar_log1p(scalar z) {
    if (!(2 * scalar_abs(z) < 1)) return scalar_log(make_complex(1 + z.re, z.im));
    return make_complex(log1p(z.re * (2 + z.re) + z.im * z.im) / 2, atan2(z.im, 1 + z.re));
}

/* weight e^x z, which may be finite where e^x is not. A part that is zero stays so. */
static inline scalar times_exp(scalar z, real x, real weight) {
    int stages = x > 2 * LARGEST_EXPONENT ? 4 : x > LARGEST_EXPONENT ? 2 : 1;
    real factor = exp(x / stages);
    for (int i = 0; i < stages; i++, weight = 1) {
        if (z.re != 0) z.re *= factor * weight;
        if (z.im != 0) z.im *= factor * weight;
    }
    return z;
}

static inline scalar on_circle(real angle) { return make_complex(cos(angle), sin(angle)); }

static inline scalar scalar_exp(scalar z) {
    if (is_infinite(z.re) && !is_finite(z.im))
        return z.re < 0 ? make_complex(0, copysign((real)0, z.im)) : make_complex(z.re, NAN);
    return times_exp(on_circle(z.im), z.re, 1);
}

static inline scalar scalar_expm1(scalar z) {
    if (is_zero(z)) return make_complex(0, z.im);
    scalar power = scalar_exp(z);
    if (!(scalar_abs(z) < 1)) return make_complex(power.re - 1, power.im);
    real half_sine = sin(z.im / 2);
    return make_complex(expm1(z.re) * cos(z.im) - 2 * half_sine * half_sine, power.im);
}

/* (sinh x) w.re + i (cosh x) w.im */
static inline scalar stretch(real x, scalar w) {
    if (!(fabs(x) <= LARGEST_EXPONENT))
        return times_exp(make_complex(sign_of(x) * w.re, w.im), fabs(x), 0.5f);
    return make_complex(sinh(x) * w.re, cosh(x) * w.im);
}

static inline scalar scalar_sinh(scalar z) {
    if (!is_finite(z.im) && (z.re == 0 || is_infinite(z.re))) return make_complex(z.re, NAN);
    return stretch(z.re, on_circle(z.im));
}

static inline scalar scalar_cosh(scalar z) {
    if (!is_finite(z.im) && z.re == 0) return make_complex(NAN, 0);
    if (!is_finite(z.im) && is_infinite(z.re)) return make_complex(INFINITY, NAN);
    scalar swapped = stretch(z.re, make_complex(sin(z.im), cos(z.im)));
    return make_complex(swapped.im, swapped.re);
}

/* (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing cancels. */
static inline scalar hyperbolic_tangent(scalar z) {
    if (is_infinite(z.re) && !is_finite(z.im))
        return make_complex(sign_of(z.re), copysign((real)0, z.im));
    if (z.re == 0 && !is_finite(z.im)) return make_complex(z.re, NAN);
    scalar w = on_circle(z.im);
    if (4 * fabs(z.re) > LARGEST_EXPONENT && is_finite(z.im))
        return make_complex(sign_of(z.re), 4 * w.re * w.im * exp(-2 * fabs(z.re)));
    real sine = sinh(z.re), scale = sine * sine + w.re * w.re;
    return make_complex(sine * cosh(z.re) / scale, z.im == 0 ? z.im : w.re * w.im / scale);
}

static inline scalar scalar_tanh(scalar z) {
    if (!is_infinite(z.re)) return hyperbolic_tangent(z);
    return make_complex(sign_of(z.re), copysign((real)0, z.im));
}

/* The two halves of asin(z) = pi/2 - acos(z): the real part of each, and the imaginary one. */
typedef struct {
    real sine_angle, cosine_angle, height;
} arc;

static inline arc arc_of(scalar z) {
    real x = z.re, y = z.im, opposite = x, adjacent = fabs(y), height;
    arc result;
    if (scalar_isnan(z)) {
        height = scalar_abs(z);
        if (x == 0) adjacent = 1;
    } else if (larger_part(z) > 1 / EPSILON) {
        height = log_of_abs(z) + LOG_2;
    } else {
        scalar below = scalar_sqrt(make_complex(1 - x, -y));
        scalar above = scalar_sqrt(make_complex(1 + x, y));
        adjacent = below.re * above.re - below.im * above.im;
        height = asinh(below.re * above.im - below.im * above.re);
    }
    result.sine_angle = atan2(opposite, fabs(adjacent));
    result.cosine_angle = atan2(fabs(adjacent), opposite);
    result.height = copysign(height, y);
    return result;
}

static inline scalar scalar_asin(scalar z) {
    arc a = arc_of(z);
    return make_complex(a.sine_angle, a.height);
}

static inline scalar scalar_acos(scalar z) {
    arc a = arc_of(z);
    return make_complex(a.cosine_angle, -a.height);
}

static inline scalar scalar_acosh(scalar z) {
    arc a = arc_of(z);
    return make_complex(fabs(a.height), copysign(a.cosine_angle, z.im));
}

/* The real part is log(|1 + z|^2 / |1 - z|^2) / 4. Far out, the function is 1 / z + i pi / 2. */
static inline scalar scalar_atanh(scalar z) {
    real x = fabs(z.re), y = z.im, re, im;
    if (scalar_isinf(z) || (x == 0 && y != y)) {
        re = 0;
        im = y != y ? y : HALF_PI;
    } else if (larger_part(z) > 1 / EPSILON && !scalar_isnan(z)) {
        real half_length = hypot(x / 2, y / 2);
        re = x / half_length / half_length / 4;
        im = HALF_PI;
    } else {
        re = x == 1 && fabs(y) < EPSILON ? (LOG_2 - log(fabs(y))) / 2
                                         : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
        im = atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
    }
    return make_complex(copysign(re, z.re), copysign(im, y));
}

static inline scalar scalar_sin(scalar z) { return times_minus_i(scalar_sinh(times_i(z))); }
static inline scalar scalar_cos(scalar z) { return scalar_cosh(times_i(z)); }
static inline scalar scalar_tan(scalar z) { return times_minus_i(hyperbolic_tangent(times_i(z))); }
static inline scalar scalar_asinh(scalar z) { return times_i(scalar_asin(times_minus_i(z))); }
static inline scalar scalar_atan(scalar z) { return times_minus_i(scalar_atanh(times_i(z))); }

static inline real unit_or_zero(real x) { return copysign((real)is_infinite(x), x); }
static inline real zero_for_nan(real x) { return x == x ? x : 0; }

/* C's product, in which an infinity times anything but zero is an infinity. */
static inline scalar multiply_infinities(scalar x, scalar y) {
    scalar product = scalar_multiply(x, y);
    if (product.re == product.re || product.im == product.im) return product;
    if (!scalar_isinf(x) && !scalar_isinf(y)) return product;
    x = scalar_isinf(x) ? make_complex(unit_or_zero(x.re), unit_or_zero(x.im))
                        : make_complex(zero_for_nan(x.re), zero_for_nan(x.im));
    y = scalar_isinf(y) ? make_complex(unit_or_zero(y.re), unit_or_zero(y.im))
                        : make_complex(zero_for_nan(y.re), zero_for_nan(y.im));
    product = scalar_multiply(x, y);
    return make_complex(INFINITY * product.re, INFINITY * product.im);
}

static inline scalar scalar_pow(scalar base, scalar exponent) {
    real power = exponent.re;
    if (exponent.im != 0 || !(fabs(power) < 100) || power != trunc(power)) {
        if (is_zero(base) && power > 0) return make_complex(0, 0);
        return scalar_exp(multiply_infinities(exponent, scalar_log(base)));
    }
    scalar one = make_complex(1, 0), result = one;
    for (int bits = (int)fabs(power); bits; bits >>= 1, base = scalar_multiply(base, base))
        if (bits & 1) result = scalar_multiply(result, base);
    return power < 0 ? scalar_divide(one, result) : result;
}

#define ELEMENTARY_OPS(X)                                                                          \
    X(OP_SQRT, scalar, scalar_sqrt)                                                                \
    X(OP_EXP, scalar, scalar_exp)                                                                  \
    X(OP_EXPM1, scalar, scalar_expm1)                                                              \
    X(OP_LOG, scalar, scalar_log)                                                                  \
    X(OP_LOG1P, scalar, scalar_log1p)                                                              \
    X(OP_LOG2, scalar, scalar_log2)                                                                \
    X(OP_LOG10, scalar, scalar_log10)                                                              \
    X(OP_SIN, scalar, scalar_sin)                                                                  \
    X(OP_COS, scalar, scalar_cos)                                                                  \
    X(OP_TAN, scalar, scalar_tan)                                                                  \
    X(OP_ASIN, scalar, scalar_asin)                                                                \
    X(OP_ACOS, scalar, scalar_acos)                                                                \
    X(OP_ATAN, scalar, scalar_atan)                                                                \
    X(OP_SINH, scalar, scalar_sinh)                                                                \
    X(OP_COSH, scalar, scalar_cosh)                                                                \
    X(OP_TANH, scalar, scalar_tanh)                                                                \
    X(OP_ASINH, scalar, scalar_asinh)                                                              \
    X(OP_ACOSH, scalar, scalar_acosh)                                                              \
    X(OP_ATANH, scalar, scalar_atanh)
