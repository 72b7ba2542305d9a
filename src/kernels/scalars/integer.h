/* The eight integer types. Every operation is defined for every operand: arithmetic wraps around,
 * dividing by zero gives zero, and shifting too far shifts every bit out. */
#define HAS_PRODUCTS
#define IS_INTEGER

#if defined(TYPE_INT8)
typedef int8_t scalar;
#elif defined(TYPE_INT16)
typedef int16_t scalar;
#elif defined(TYPE_INT32)
typedef int32_t scalar;
#elif defined(TYPE_INT64)
typedef int64_t scalar;
#elif defined(TYPE_UINT8)
typedef uint8_t scalar;
#elif defined(TYPE_UINT16)
typedef uint16_t scalar;
#elif defined(TYPE_UINT32)
typedef uint32_t scalar;
#elif defined(TYPE_UINT64)
typedef uint64_t scalar;
#endif

/* Unsigned, and too wide for C to promote to int, so that overflow is defined. */
#if defined(TYPE_INT64) || defined(TYPE_UINT64)
typedef uint64_t wrapping;
#else
typedef uint32_t wrapping;
#endif

#include "kernels/scalars/ordered.h"

enum { SCALAR_BITS = 8 * sizeof(scalar), IS_SIGNED = (scalar)-1 < 1 };

/* What is out of range goes to the nearest limit, and NaN to zero. */
#define RETURN_SATURATED(type, x)                                                                  \
    const scalar highest = (scalar)(UINT64_MAX >> (64 - SCALAR_BITS + IS_SIGNED));                 \
    const scalar lowest = (scalar)~highest;                                                        \
    bool too_high = (x) >= (type)highest, fits = (x) > (type)lowest && !too_high;                  \
    scalar outside = too_high ? highest : (x) <= (type)lowest ? lowest : 0;                        \
    scalar inside = (scalar)(fits ? (x) : 0);                                                      \
    return fits ? inside : outside

static inline scalar scalar_of_float(float x) { RETURN_SATURATED(float, x); }
#ifndef LACKS_FLOAT64
static inline scalar scalar_of_double(double x) { RETURN_SATURATED(double, x); }
#endif

static inline bool is_negative(scalar x) { return scalar_less(x, 0); }

static inline scalar scalar_add(scalar x, scalar y) { return (scalar)((wrapping)x + (wrapping)y); }
static inline scalar scalar_subtract(scalar x, scalar y) {
    return (scalar)((wrapping)x - (wrapping)y);
}
static inline scalar scalar_multiply(scalar x, scalar y) {
    return (scalar)((wrapping)x * (wrapping)y);
}
static inline scalar scalar_multiply_add(scalar x, scalar y, scalar sum) {
    return scalar_add(scalar_multiply(x, y), sum);
}
static inline scalar scalar_negative(scalar x) { return scalar_subtract(0, x); }
static inline scalar scalar_abs(scalar x) { return is_negative(x) ? scalar_negative(x) : x; }

#if defined(TYPE_INT64) || defined(TYPE_UINT64) || defined(ON_GPU)

/* The processor traps on a zero divisor, and on the lowest value divided by -1. */
static inline bool could_trap(scalar divisor) {
    return divisor == 0 || (is_negative(divisor) && divisor == (scalar)-1);
}

/* C rounds quotients toward zero, and Python rounds them down. */
static inline bool rounds_differently(scalar x, scalar y) {
    return x % y != 0 && is_negative(x) != is_negative(y);
}

static inline scalar scalar_floor_divide(scalar x, scalar y) {
    return could_trap(y) ? scalar_multiply(x, y) : (scalar)(x / y - rounds_differently(x, y));
}

static inline scalar scalar_remainder(scalar x, scalar y) {
    return could_trap(y) ? 0 : (scalar)(x % y + (rounds_differently(x, y) ? y : 0));
}

#else

/* Vectors cannot divide integers. A quotient of these that is not whole misses the nearest whole
 * number by a part in 2^32, so a double rounds it down correctly. */
static inline scalar scalar_floor_divide(scalar x, scalar y) {
    double quotient = __builtin_floor((double)x / (double)(y == 0 ? 1 : y));
    return y == 0 ? 0 : (scalar)(int64_t)quotient;
}

static inline scalar scalar_remainder(scalar x, scalar y) {
    return y == 0 ? 0 : scalar_subtract(x, scalar_multiply(scalar_floor_divide(x, y), y));
}

#endif

/* A negative power is the true one, rounded toward zero. */
static inline scalar scalar_pow(scalar base, scalar exponent) {
    if (is_negative(exponent) && scalar_abs(base) != 1) return 0;
    scalar result = 1;
    for (wrapping bits = (wrapping)exponent; bits; bits >>= 1, base = scalar_multiply(base, base))
        if (bits & 1) result = scalar_multiply(result, base);
    return result;
}

static inline scalar scalar_invert(scalar x) { return (scalar)~x; }
static inline scalar scalar_and(scalar x, scalar y) { return (scalar)(x & y); }
static inline scalar scalar_or(scalar x, scalar y) { return (scalar)(x | y); }
static inline scalar scalar_xor(scalar x, scalar y) { return (scalar)(x ^ y); }

static inline scalar scalar_left_shift(scalar x, scalar places) {
    return (wrapping)places < SCALAR_BITS ? (scalar)((wrapping)x << places) : 0;
}

static inline scalar scalar_right_shift(scalar x, scalar places) {
    return (scalar)((wrapping)places < SCALAR_BITS ? x >> places : scalar_negative(is_negative(x)));
}

#ifdef TYPE_UINT64
#    include "kernels/scalars/threefry.h"
#    define HASH_OPS(X) X(OP_THREEFRY, scalar, threefry)
#else
#    define HASH_OPS(X)
#endif

#define UNARY_OPS(X)                                                                               \
    X(OP_NEGATIVE, scalar, scalar_negative)                                                        \
    X(OP_ABS, scalar, scalar_abs)                                                                  \
    X(OP_SIGN, scalar, scalar_sign)                                                                \
    X(OP_INVERT, scalar, scalar_invert)

#define BINARY_OPS(X)                                                                              \
    ORDERED_BINARY_OPS(X)                                                                          \
    HASH_OPS(X)                                                                                    \
    X(OP_POW, scalar, scalar_pow)                                                                  \
    X(OP_AND, scalar, scalar_and)                                                                  \
    X(OP_OR, scalar, scalar_or)                                                                    \
    X(OP_XOR, scalar, scalar_xor)                                                                  \
    X(OP_LEFT_SHIFT, scalar, scalar_left_shift)                                                    \
    X(OP_RIGHT_SHIFT, scalar, scalar_right_shift)
