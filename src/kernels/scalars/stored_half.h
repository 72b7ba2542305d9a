/* float16 and bfloat16, which are only converted: regions do their arithmetic in float32. */
#include "kernels/scalars/half.h"

typedef uint16_t scalar;

#ifdef TYPE_FLOAT16
static inline scalar scalar_of_float(float x) { return float16_of_float(x); }
#else
static inline scalar scalar_of_float(float x) { return bfloat16_of_float(x); }
#endif
#ifndef LACKS_FLOAT64
static inline scalar scalar_of_double(double x) { return scalar_of_float(float_rounded_to_odd(x)); }
#endif

#ifdef ON_GPU
/* Without doubles: the bits that a float cannot hold are gathered into the last one that it can. */
static inline scalar scalar_of_unsigned(uint64_t x) {
    float unit = 1;
    for (; x >> 24; unit *= 256) x = x >> 8 | ((x & 0xFF) != 0);
    return scalar_of_float((float)x * unit);
}

static inline scalar scalar_of_signed(int64_t x) {
    return x < 0 ? (scalar)(scalar_of_unsigned(0 - (uint64_t)x) | 0x8000) : scalar_of_unsigned(x);
}
#else
static inline scalar scalar_of_signed(int64_t x) { return scalar_of_double((double)x); }
static inline scalar scalar_of_unsigned(uint64_t x) { return scalar_of_double((double)x); }
#endif

/* The one operation that depends on the format. Bits count up with the magnitude. */
static inline scalar scalar_nextafter(scalar x, scalar toward) {
    enum { SIGN = 0x8000, MAGNITUDE = 0x7FFF };
    scalar infinity = scalar_of_float(INFINITY);
    if ((x & MAGNITUDE) > infinity) return x;
    if ((toward & MAGNITUDE) > infinity || x == toward || !((x | toward) & MAGNITUDE))
        return toward;
    if (!(x & MAGNITUDE)) return (scalar)((toward & SIGN) | 1);
    bool outward = !((x ^ toward) & SIGN) && toward > x;
    return (scalar)(outward ? x + 1 : x - 1);
}

#define UNARY_OPS(X)
#define BINARY_OPS(X) X(OP_NEXTAFTER, scalar, scalar_nextafter)
